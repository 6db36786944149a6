//! Which lanes of an object a client gets.
//!
//! The lanes that share a [`Reach`] are a section. A client has a [`View`] of each object, which includes some sections.

use netschema_layout::Level;

/// Nearest first, so that `level as usize` is a level's place.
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
        Self(4 << index)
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

/// Who is sent a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reach {
    pub audience: Roles,
    /// The farthest level.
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

    /// Who is sent a lane of this reach in a state that its owner writes.
    pub(crate) const fn without_echo(self) -> Self {
        Self { spares_owner: self.audience.intersects(Roles::OWNER), ..self }
    }
}

/// How one client stands to one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct View {
    pub roles: Roles,
    pub level: Level,
}

impl View {
    /// The view of a nearby object that the client has no part in.
    pub(crate) const BYSTANDER: Self = Self::bystander(Level::Foreground);
    /// Includes every section that anyone is sent.
    pub(crate) const WHOLE: Self = Self { roles: Roles(u32::MAX), level: Level::Foreground };

    /// The same at any level.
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

    /// Whether every section in `other` is sure to be in this view.
    #[inline]
    pub(crate) fn covers(self, other: Self) -> bool {
        other.roles.0 & !self.roles.0 == 0 && self.level <= other.level
    }
}
