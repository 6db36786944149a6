//! Keeps a `ref` field and a Bevy relationship in step.

use std::fmt;
use std::marker::PhantomData;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use netschema_runtime::NetId;

use crate::client::Releases;
use crate::schedule::{ServerSchedule, Step};
use crate::unfiltered::unfiltered;
use crate::{NetEntities, NetEntity, NetSystems, Role};

/// The type of a field that holds one `ref`.
pub trait RefField: 'static {
    /// The object, if there is one.
    fn get(&self) -> Option<NetId>;

    /// Names an object, or none.
    fn set(&mut self, id: Option<NetId>);
}

impl RefField for NetId {
    fn get(&self) -> Option<NetId> {
        (!self.is_none()).then_some(*self)
    }

    fn set(&mut self, id: Option<NetId>) {
        *self = id.unwrap_or_default();
    }
}

impl RefField for Option<NetId> {
    fn get(&self) -> Option<NetId> {
        self.as_ref().and_then(NetId::get)
    }

    fn set(&mut self, id: Option<NetId>) {
        *self = id;
    }
}

/// Mirrors a `ref` field of the state `S` as the relationship `R`, so that the game can work with entities. Add it
/// after the [`NetPlugin`](crate::NetPlugin).
///
/// On a server, change either the field or `R`, and the other follows at the end of the tick. On a client, an entity
/// has `R` whenever the field's object has an entity, whichever arrives first.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use netschema_bevy::{NetPlugin, RelationPlugin};
/// # use netschema_runtime::{NetId, Replicated, protocol};
/// #[derive(Component, Replicated)]
/// struct Turret {
///     target: Option<NetId>,
/// }
///
/// #[derive(Component)]
/// #[relationship(relationship_target = AimedAtBy)]
/// struct AimsAt(Entity);
///
/// #[derive(Component)]
/// #[relationship_target(relationship = AimsAt)]
/// struct AimedAtBy(Vec<Entity>);
///
/// # protocol! { Game { states: [Turret] } }
/// # let mut app = bevy_app::App::new();
/// app.add_plugins((NetPlugin::<Game>::new(), RelationPlugin::<Turret, AimsAt>::new(|turret| &mut turret.target)));
/// ```
pub struct RelationPlugin<S, R> {
    field: Field<S>,
    relationship: PhantomData<fn() -> R>,
}

type Field<S> = fn(&mut S) -> &mut dyn RefField;

impl<S, R> RelationPlugin<S, R> {
    /// Mirrors the field of `S` that `field` returns.
    pub fn new(field: fn(&mut S) -> &mut dyn RefField) -> Self {
        Self { field, relationship: PhantomData }
    }
}

impl<S, R> fmt::Debug for RelationPlugin<S, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<Self>())
    }
}

impl<S: Component<Mutability = Mutable>, R: Relationship> Plugin for RelationPlugin<S, R> {
    fn build(&self, app: &mut App) {
        use NetSystems::ClientReceive;
        let releases = app.world_mut().get_resource_mut::<Releases>();
        releases.expect("add the `NetPlugin` before a `RelationPlugin`").add::<R>();
        let field = self.field;
        let [on_server, on_client] = [(); 2]
            .map(|()| (unfiltered(app, reconcile::<S, R>.with_input(field)), unfiltered(app, forget::<S, R>)).chain());
        app.add_systems(ServerSchedule::Relate, on_server);
        let on_client = on_client.run_if(resource_equals(Role::Client));
        app.add_systems(PreUpdate, on_client.in_set(ClientReceive).after(Step::After(ClientReceive)));
    }
}

/// The entity that the field and `R` last agreed on. Comparing with it shows which of the two has changed since.
#[derive(Component)]
struct Agreed<R: Relationship>(Entity, PhantomData<R>);

type Referrers<'w, 's, S, R> =
    Query<'w, 's, (Entity, &'static mut S, Option<&'static R>, Option<&'static Agreed<R>>), With<NetEntity>>;

fn reconcile<S: Component<Mutability = Mutable>, R: Relationship>(
    InMut(field): InMut<Field<S>>,
    mut referrers: Referrers<S, R>,
    entities: Res<NetEntities>,
    role: Res<Role>,
    mut commands: Commands,
) {
    for (entity, mut state, related, agreed) in &mut referrers {
        let (related, agreed) = (related.map(R::get), agreed.map(|agreed| agreed.0));
        if related == agreed && !state.is_changed() && !entities.is_changed() {
            continue;
        }
        let id = field(state.bypass_change_detection()).get();
        let mut target =
            id.and_then(|id| entities.entity(id)).filter(|&target| target != entity || R::ALLOW_SELF_REFERENTIAL);
        let related_id = related.and_then(|related| entities.id(related));
        let relationship_leads = match related {
            // The game may point at an entity before it is replicated, or after.
            Some(_) => related != agreed || related_id.is_none(),
            // Bevy removes the relationship when its target is despawned. That is not a change by the game.
            None => agreed.is_some() && target == agreed,
        };
        if role.is_server() && relationship_leads {
            target = related_id.and(related);
            if id != related_id {
                field(&mut state).set(related_id);
            }
        } else if related != target {
            put(commands.entity(entity), target.map(<R as Relationship>::from));
        }
        if agreed != target {
            put(commands.entity(entity), target.map(|target| Agreed::<R>(target, PhantomData)));
        }
    }
}

fn put<C: Component>(mut entity: EntityCommands, component: Option<C>) {
    match component {
        Some(component) => entity.try_insert(component),
        None => entity.try_remove::<C>(),
    };
}

type Stateless<S, R> = (With<Agreed<R>>, Without<S>);

/// Removes the relationship when its state is removed.
fn forget<S: Component, R: Relationship>(stateless: Query<Entity, Stateless<S, R>>, mut commands: Commands) {
    for entity in &stateless {
        commands.entity(entity).try_remove::<(R, Agreed<R>)>();
    }
}
