//! Decides which lanes of an object a client is sent.
//!
//! Each group of lanes has a [`Reach`], which comes from its field's `audience` and `level`. Each client has a [`View`]
//! of each object, and is sent the groups whose reach that view includes.

use netschema_layout::{Level, limits};

use crate::value::layout::{Audience, ProtocolTables, TypeDescriptor};

/// Every level, nearest first, so that `level as usize` is a level's index.
pub(crate) const LEVELS: [Level; 3] = [Level::Foreground, Level::Midground, Level::Background];

/// A set of relations between a client and an object: owner, not owner, and member of each named audience.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Roles(pub u32);

impl Roles {
    pub(crate) const OWNER: Self = Self(1);
    pub(crate) const OTHERS: Self = Self(2);
    pub(crate) const ALL: Self = Self(Self::OWNER.0 | Self::OTHERS.0);

    /// Membership of the protocol's `index`th named audience, of which there are at most 30.
    pub(crate) const fn named(index: usize) -> Self {
        debug_assert!(index < limits::MAX_AUDIENCES);
        Self(4 << index)
    }

    /// Whether these are the roles of the object's owner. A spectator who views as the owner has both `OWNER` and `OTHERS`, so
    /// it is sent the owner's fields and also those that the owner writes.
    pub(crate) const fn is_owner(self) -> bool {
        self.0 & Self::ALL.0 == Self::OWNER.0
    }

    /// Whether a client can have one of these roles for an object that it owns.
    pub(crate) const fn may_include_owner(self) -> bool {
        self.0 & !Self::OTHERS.0 != 0
    }

    pub(crate) const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The clients that are sent a lane: those that have one of its roles, and have the object at its level or nearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reach {
    pub audience: Roles,
    /// The farthest level at which the lane is sent.
    pub level: Level,
    /// Whether the object's owner is left out, whatever its roles, because it writes the lane itself.
    pub spares_owner: bool,
}

impl Reach {
    pub(crate) const EVERYONE: Self = Self::at_any_level(Roles::ALL);
    pub(crate) const OWNER: Self = Self::at_any_level(Roles::OWNER);
    pub(crate) const NO_ONE: Self = Self::at_any_level(Roles(0));

    pub(crate) const fn at_any_level(audience: Roles) -> Self {
        Self { audience, level: Level::Background, spares_owner: false }
    }

    /// The reach that a state's own attributes give it.
    pub(crate) fn of_type(tables: &ProtocolTables, state: &TypeDescriptor) -> Self {
        Self::declared(tables, state.audience, state.level)
    }

    /// The reach of the field at `index`. An enum has no fields, and its lanes have the reach of the state.
    pub(crate) fn of_field(tables: &ProtocolTables, state: &TypeDescriptor, index: u16) -> Self {
        match state.fields().get(usize::from(index)) {
            Some(field) => Self::declared(tables, state.audience_of(field), state.level_of(field)),
            None => Self::of_type(tables, state),
        }
    }

    fn declared(tables: &ProtocolTables, audience: &[Audience], level: Level) -> Self {
        let roles = audience.iter().map(|audience| match audience {
            Audience::All => Roles::ALL,
            Audience::Owner => Roles::OWNER,
            Audience::Others => Roles::OTHERS,
            // Generated tables list every audience that they use. If one is missing all the same, nobody is in it.
            Audience::Named(name) => tables.audiences.binary_search(name).map_or(Roles(0), Roles::named),
        });
        let roles = roles.fold(Roles(0), Roles::union);
        // "Everyone" has one spelling, so that reaches can be compared with `==`.
        let is_everyone = Roles::ALL.without(roles) == Roles(0);
        Self { audience: if is_everyone { Roles::ALL } else { roles }, level, spares_owner: false }
    }

    /// This reach in a state that its owner writes. The owner is left out, so that it gets no echo of its own writes.
    pub(crate) const fn without_echo(self) -> Self {
        Self { spares_owner: self.audience.intersects(Roles::OWNER), ..self }
    }
}

/// One client's roles for one object, and the level at which it has the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct View {
    pub roles: Roles,
    pub level: Level,
}

impl View {
    /// The view of a foreground object that the client does not own and shares no named audience with.
    pub(crate) const BYSTANDER: Self = Self::bystander(Level::Foreground);
    /// The view that includes every lane that anyone is sent.
    pub(crate) const WHOLE: Self = Self { roles: Roles(u32::MAX), level: Level::Foreground };

    /// Like [`Self::BYSTANDER`], at another level.
    #[inline]
    pub(crate) const fn bystander(level: Level) -> Self {
        Self { roles: Roles::OTHERS, level }
    }

    #[inline]
    pub(crate) fn includes(self, reach: Reach) -> bool {
        self.roles.intersects(reach.audience)
            && self.level <= reach.level
            && (!reach.spares_owner || self.roles.intersects(Roles::OTHERS))
    }

    /// Whether this view is sure to include every lane that `other` includes.
    #[inline]
    pub(crate) fn covers(self, other: Self) -> bool {
        other.roles.0 & !self.roles.0 == 0 && self.level <= other.level
    }
}
