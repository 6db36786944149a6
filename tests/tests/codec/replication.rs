//! Each kind of value at its edges, from a server to a client.

use std::collections::BTreeMap;
use std::time::Duration;

use netschema_runtime::sim::{Direction, Link};
use netschema_runtime::{Replicated, State, protocol};

use crate::Watched;

/// A state of many fields.
macro_rules! wide {
    ($name:ident $($field:ident)*) => {
        #[derive(Replicated, Clone, Debug, Default, PartialEq)]
        struct $name { $($field: u16),* }

        impl Wide for $name {
            fn fields(&mut self) -> Vec<&mut u16> {
                vec![$(&mut self.$field),*]
            }
        }
    };
}

trait Wide: State<Edges> + Clone + Default + PartialEq + std::fmt::Debug {
    fn fields(&mut self) -> Vec<&mut u16>;
}

wide! {
    Wide32 a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 b10 b11 c0 c1 c2 c3 c4 c5 c6 c7
}
wide! {
    Wide33 a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 b10 b11 c0 c1 c2 c3 c4 c5 c6 c7 c8
}
wide! {
    Wide64 a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 b10 b11 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9
    c10 c11 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 e10 e11 f0 f1 f2 f3
}
wide! {
    Wide65 a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 b10 b11 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9
    c10 c11 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 e10 e11 f0 f1 f2 f3 f4
}
wide! {
    Wide300 a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 b10 b11 c0 c1 c2 c3 c4 c5 c6 c7 c8
    c9 c10 c11 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 e10 e11 f0 f1 f2 f3 f4 f5 f6 f7
    f8 f9 f10 f11 g0 g1 g2 g3 g4 g5 g6 g7 g8 g9 g10 g11 h0 h1 h2 h3 h4 h5 h6 h7 h8 h9 h10 h11 i0 i1 i2 i3 i4 i5 i6
    i7 i8 i9 i10 i11 j0 j1 j2 j3 j4 j5 j6 j7 j8 j9 j10 j11 k0 k1 k2 k3 k4 k5 k6 k7 k8 k9 k10 k11 l0 l1 l2 l3 l4 l5
    l6 l7 l8 l9 l10 l11 m0 m1 m2 m3 m4 m5 m6 m7 m8 m9 m10 m11 n0 n1 n2 n3 n4 n5 n6 n7 n8 n9 n10 n11 o0 o1 o2 o3 o4
    o5 o6 o7 o8 o9 o10 o11 p0 p1 p2 p3 p4 p5 p6 p7 p8 p9 p10 p11 q0 q1 q2 q3 q4 q5 q6 q7 q8 q9 q10 q11 r0 r1 r2 r3
    r4 r5 r6 r7 r8 r9 r10 r11 s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t0 t1 t2 t3 t4 t5 t6 t7 t8 t9 t10 t11 u0 u1 u2
    u3 u4 u5 u6 u7 u8 u9 u10 u11 v0 v1 v2 v3 v4 v5 v6 v7 v8 v9 v10 v11 w0 w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 x0 x1
    x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 y0 y1 y2 y3 y4 y5 y6 y7 y8 y9 y10 y11
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Pose {
    #[net(range = -1000.3..=77.7, step = 0.01)]
    at: [f32; 3],
    #[net(quat, bits = 9)]
    turn: [f32; 4],
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Sign {
    #[net(max = 1000)]
    a_text: String,
    b_follows: u32,
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Bulk {
    #[net(max = 2000)]
    list: Vec<u32>,
    #[net(max = 2000)]
    map: BTreeMap<u16, u32>,
    array: [u32; 1000],
}

#[derive(Replicated, Clone, PartialEq)]
struct Megabyte(#[net(max = 1 << 20)] Vec<u8>, bool);

protocol!(Edges { states: [Wide32, Wide33, Wide64, Wide65, Wide300, Pose, Sign, Bulk, Megabyte] });

impl Watched<Edges> {
    fn bytes_sent(&mut self) -> u64 {
        self.sim.traffic(self.client, Direction::Down).bytes
    }
}

#[test]
fn in_a_wide_state_each_field_changes_alone() {
    fn check<S: Wide>(count: usize) {
        let (mut watched, mut state) = (Watched::new(S::default()), S::default());
        assert_eq!(state.fields().len(), count);
        for index in 0..count {
            *state.fields()[index] = 1 + index as u16;
            assert_eq!(watched.send(&state), state);
        }
    }
    check::<Wide32>(32);
    check::<Wide33>(33);
    check::<Wide64>(64);
    check::<Wide65>(65);
    check::<Wide300>(300);
}

#[test]
fn zero_both_ends_and_the_identity_come_back_exactly() {
    let mut watched = Watched::<Edges>::new(Pose { at: [1.0; 3], turn: [0.5; 4] });
    watched.assert_exact(&Pose { at: [0.0, -1000.3, 77.7], turn: [0.0, 0.0, 0.0, 1.0] });
}

#[test]
fn a_value_between_two_steps_rests_and_a_creeping_one_is_followed() {
    let pose = |x| Pose { at: [x, 0.0, 0.0], turn: [0.1, 0.2, 0.3, 0.9] };
    let mut watched = Watched::<Edges>::new(pose(0.015));
    let updated = watched.sim.client(watched.client).updated_at(watched.id);
    for _ in 0..20 {
        watched.send(&pose(0.015));
        watched.sim.step();
    }
    assert_eq!(watched.sim.client(watched.client).updated_at(watched.id), updated);

    for tenths in 15..100u8 {
        let x = f32::from(tenths) * 0.001;
        assert!((watched.send(&pose(x)).at[0] - x).abs() <= 0.005_001);
    }
}

#[test]
fn strings_of_every_boundary_length_are_exact() {
    let mut watched = Watched::<Edges>::new(Sign::wire_default());
    for len in [0, 127, 128, 255, 256, 1000] {
        for letter in ["a", "é", "語", "🦀"] {
            let a_text = letter.repeat(len / letter.len()) + &"z".repeat(len % letter.len());
            watched.assert_exact(&Sign { a_text, b_follows: !0 - len as u32 });
        }
    }
}

fn bulk(rng: &mut fastrand::Rng) -> Bulk {
    let array = std::array::from_fn(|_| rng.u32(..));
    Bulk { list: array.to_vec(), map: (0..).step_by(2).zip(array).collect(), array }
}

#[test]
fn one_edit_of_a_thousand_elements_costs_under_forty_bytes() {
    let mut state = bulk(&mut fastrand::Rng::with_seed(1));
    let mut watched = Watched::<Edges>::new(state.clone());
    let edits: [fn(&mut Bulk); 7] = [
        |bulk| bulk.list[500] ^= !0,
        |bulk| bulk.list.insert(3, 12345),
        |bulk| _ = bulk.list.remove(0),
        |bulk| _ = bulk.map.insert(501, 12345),
        |bulk| _ = bulk.map.insert(500, 12345),
        |bulk| _ = bulk.map.remove(&2),
        |bulk| bulk.array[999] ^= !0,
    ];
    for edit in edits {
        edit(&mut state);
        watched.sim.server().set(watched.id, &state).unwrap();
        // The first packet is lost, and none after it may be any larger.
        watched.sim.drop_next(watched.client, Direction::Down, 1);
        for _ in 0..30 {
            let before = watched.bytes_sent();
            watched.sim.step();
            assert!(watched.bytes_sent() - before < 40);
        }
        assert_eq!(watched.seen::<Bulk>(), state);
    }
}

#[test]
fn a_list_edited_at_random_under_loss_is_always_one_that_the_server_had() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut state = Bulk::wire_default();
    let mut watched = Watched::<Edges>::new(state.clone());
    let link = Link::new().latency(Duration::from_millis(60)).jitter(Duration::from_millis(40)).loss(0.25);
    watched.sim.set_link(watched.client, link, link);
    let mut history = vec![Vec::new()];
    for _ in 0..200 {
        for _ in 0..rng.usize(..5) {
            let (list, len) = (&mut state.list, history.len());
            match (rng.usize(..100), rng.usize(..=list.len())) {
                (0, _) => list.clear(),
                (1..30, _) => list.push(len as u32),
                (30..60, index) => list.insert(index, rng.u32(..)),
                (60..80, index) if index < list.len() => _ = list.remove(index),
                (_, index) if index < list.len() => list.swap(index, index / 2),
                _ => {}
            }
        }
        history.push(state.list.clone());
        watched.sim.server().set(watched.id, &state).unwrap();
        watched.sim.step();
        assert!(history.contains(&watched.seen::<Bulk>().list));
    }
    assert_eq!(watched.send(&state), state);
}

#[test]
fn a_state_holds_a_megabyte() {
    let mut state = Megabyte(vec![0; 1 << 20], true);
    fastrand::Rng::with_seed(3).fill(&mut state.0);
    assert!(Watched::<Edges>::new(state.clone()).seen::<Megabyte>() == state);
}
