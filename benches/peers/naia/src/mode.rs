//! An object as naia components, in two ways: plain, and quantized by hand.

use naia_server::Server;
use naia_shared::{Property, Protocol, Replicate, Serde, SignedInteger, UnsignedInteger};
use netschema_workload::Object;

use crate::store::Store;

/// Any mutable access marks a property dirty, so compare first.
fn set<T: Serde>(property: &mut Property<T>, value: T) {
    if **property != value {
        **property = value;
    }
}

/// An object's replicated values, in a form that sorts.
pub type Values = [i64; 6];

pub trait Mode {
    fn register(protocol: &mut Protocol);
    fn spawn(server: &mut Server<u32>, store: &mut Store, object: &Object, is_static: bool) -> u32;
    fn write(store: &mut Store, id: u32, object: &Object);
    fn read(store: &Store, id: u32) -> Option<Values>;
    fn expect(object: &Object) -> Values;
}

/// Implements a mode over three components. `$fields` converts an object to their property types.
macro_rules! mode {
    ($name:ident, $pose:ident, $health:ident, $stance:ident, $fields:ident) => {
        pub struct $name;

        impl Mode for $name {
            fn register(protocol: &mut Protocol) {
                protocol.add_component::<$pose>().add_component::<$health>().add_component::<$stance>();
            }

            fn spawn(server: &mut Server<u32>, store: &mut Store, object: &Object, is_static: bool) -> u32 {
                let ([x, y, z], yaw, health, stance) = $fields(object);
                let mut spawned = server.spawn_entity(store);
                if is_static {
                    spawned.as_static();
                }
                spawned
                    .insert_component($pose::new_complete(x, y, z, yaw))
                    .insert_component($health::new_complete(health))
                    .insert_component($stance::new_complete(stance))
                    .id()
            }

            fn write(store: &mut Store, id: u32, object: &Object) {
                let ([x, y, z], yaw, health, stance) = $fields(object);
                let pose = store.get_mut::<$pose>(id).unwrap();
                set(&mut pose.x, x);
                set(&mut pose.y, y);
                set(&mut pose.z, z);
                set(&mut pose.yaw, yaw);
                set(&mut store.get_mut::<$health>(id).unwrap().value, health);
                set(&mut store.get_mut::<$stance>(id).unwrap().value, stance);
            }

            fn read(store: &Store, id: u32) -> Option<Values> {
                let p = store.get::<$pose>(id)?;
                let (health, stance) = (store.get::<$health>(id)?, store.get::<$stance>(id)?);
                Some([p.x.key(), p.y.key(), p.z.key(), p.yaw.key(), health.value.key(), stance.value.key()])
            }

            fn expect(object: &Object) -> Values {
                let ([x, y, z], yaw, health, stance) = $fields(object);
                [x.key(), y.key(), z.key(), yaw.key(), health.key(), stance.key()]
            }
        }
    };
}

trait Key {
    fn key(&self) -> i64;
}

impl Key for f32 {
    fn key(&self) -> i64 {
        self.to_bits().into()
    }
}

impl Key for u8 {
    fn key(&self) -> i64 {
        (*self).into()
    }
}

impl<const BITS: u8> Key for SignedInteger<BITS> {
    fn key(&self) -> i64 {
        self.to()
    }
}

impl<const BITS: u8> Key for UnsignedInteger<BITS> {
    fn key(&self) -> i64 {
        self.to()
    }
}

#[derive(Replicate)]
pub struct PlainPose {
    x: Property<f32>,
    y: Property<f32>,
    z: Property<f32>,
    yaw: Property<f32>,
}

#[derive(Replicate)]
pub struct PlainHealth {
    value: Property<u8>,
}

#[derive(Replicate)]
pub struct PlainStance {
    value: Property<u8>,
}

fn plain(object: &Object) -> ([f32; 3], f32, u8, u8) {
    (object.position, object.yaw, object.health, object.stance)
}

/// Centimetres: a sign and 17 bits.
type Coord = SignedInteger<17>;
type Yaw = UnsignedInteger<10>;
type Bits7 = UnsignedInteger<7>;
type Bits3 = UnsignedInteger<3>;

#[derive(Replicate)]
pub struct PackedPose {
    x: Property<Coord>,
    y: Property<Coord>,
    z: Property<Coord>,
    yaw: Property<Yaw>,
}

#[derive(Replicate)]
pub struct PackedHealth {
    value: Property<Bits7>,
}

#[derive(Replicate)]
pub struct PackedStance {
    value: Property<Bits3>,
}

fn packed(object: &Object) -> ([Coord; 3], Yaw, Bits7, Bits3) {
    (
        object.position_cm().map(Coord::new),
        Yaw::new(object.yaw_10_bits()),
        Bits7::new(object.health),
        Bits3::new(object.stance),
    )
}

mode!(Plain, PlainPose, PlainHealth, PlainStance, plain);
mode!(Packed, PackedPose, PackedHealth, PackedStance, packed);
