//! What the server does with writes that a correct client would not send. They are put straight into the client's
//! stream.

use crate::replicate::owner_write::{FieldSet, Write};
use crate::sim::{Link, Simulation};
use crate::value::codec::{QuantizeBuffer, quantize_into};
use crate::value::heap::{Heap, Row};
use crate::value::snapshot::Snapshot;
use crate::world::store::WriteEpoch;
use crate::{ClientId, Error, NetId, Replicated, ServerEvent, State, WriteRefusal};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(crate = crate, authority = owner)]
struct Badge {
    #[net(once)]
    number: u8,
    #[net(max = 1_000_000)]
    picture: Vec<u8>,
    #[net(audience = others)]
    warning: u8,
    #[net(conditional)]
    code: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(crate = crate)]
struct Score {
    points: u8,
}

crate::protocol! { #[net(crate = crate)] Club { states: [Badge, Score] } }

struct Scene {
    sim: Simulation<Club>,
    owner: ClientId,
    other: ClientId,
    id: NetId,
    write_epoch: WriteEpoch,
}

impl Scene {
    fn new() -> Self {
        let mut sim = Simulation::<Club>::new(1);
        let [owner, other] = [(); 2].map(|()| sim.connect(Link::new()).unwrap());
        let id = sim.server().spawn(&(Badge::default(), Score::default())).unwrap();
        sim.server().set_owner(id, Some(owner)).unwrap();
        sim.settle().unwrap();
        while sim.server().poll_event().is_some() {}
        let newest = sim.client(owner).core.replica().get(id).unwrap().object.newest();
        let write_epoch = newest.write_epoch_for(<Badge as State<Club>>::ID, owner).unwrap();
        Self { sim, owner, other, id, write_epoch }
    }

    /// Makes a client send a write, and returns the server's events.
    fn forge<S: State<Club>>(
        &mut self,
        client: ClientId,
        write_epoch: WriteEpoch,
        state: &S,
    ) -> Vec<ServerEvent<Club>> {
        let now = self.sim.now();
        let client = self.sim.client(client);
        let (session, tables) = client.core.session_mut().unwrap();
        let mut buffer = QuantizeBuffer::default();
        let format = &tables.state(S::ID).format;
        let defaults = Row { lanes: &format.defaults, heap: &Heap::default() };
        quantize_into(&mut buffer, state, format).unwrap();

        let covered: FieldSet = tables.state(S::ID).switchable.iter().copied().collect();
        let write = Write { value: Snapshot::of_buffer(&buffer, defaults, format), edited: covered.clone(), covered };
        session.writes_mut().sender_mut().set(self.id, S::ID, write_epoch, write);
        session.send(&mut *client.transport, tables, now);
        self.sim.settle().unwrap();
        std::iter::from_fn(|| self.sim.server().poll_event()).collect()
    }

    fn is_untouched(&mut self) -> bool {
        let server = self.sim.server();
        server.get(self.id) == Some(Badge::default()) && server.get(self.id) == Some(Score::default())
    }
}

#[test]
fn only_the_owner_behind_the_current_write_epoch_is_heard() {
    let (mut scene, badge) = (Scene::new(), Badge { picture: vec![1], ..Badge::default() });
    assert!(scene.forge(scene.other, scene.write_epoch, &badge).is_empty());
    assert!(scene.forge(scene.owner, WriteEpoch(scene.write_epoch.0 + 4), &badge).is_empty());
    assert!(scene.is_untouched());
    scene.forge(scene.owner, scene.write_epoch, &badge);
    assert_eq!(scene.sim.server().get(scene.id), Some(badge));
}

#[test]
fn a_write_cannot_reach_a_field_that_its_owner_is_not_sent() {
    let mut scene = Scene::new();
    scene.sim.server().set_condition::<Badge>(scene.id, "code", false).unwrap();
    scene.forge(scene.owner, scene.write_epoch, &Badge { number: 0, picture: vec![1], warning: 7, code: 7 });
    assert_eq!(scene.sim.server().get(scene.id), Some(Badge { picture: vec![1], ..Badge::default() }));
}

#[test]
fn a_change_of_a_once_field_is_refused() {
    let mut scene = Scene::new();
    let events =
        scene.forge(scene.owner, scene.write_epoch, &Badge { number: 1, picture: vec![1], ..Badge::default() });
    let [ServerEvent::WriteRefused { reason, .. }] = &events[..] else { panic!("{events:?}") };
    assert_eq!(*reason, WriteRefusal::Invalid(Error::Once { state: "Badge", field: "number" }));
    assert!(scene.is_untouched());
}

#[test]
fn a_write_to_a_state_of_the_servers_breaks_the_protocol() {
    let mut scene = Scene::new();
    let events = scene.forge(scene.owner, scene.write_epoch, &Score { points: 9 });
    assert!(matches!(events[..], [ServerEvent::Left { .. }]), "{events:?}");
    assert!(scene.is_untouched());
}

#[test]
fn small_edits_of_a_large_value_are_decoded_only_so_fast() {
    let Scene { mut sim, owner, id, .. } = Scene::new();
    let mut badge = Badge { picture: vec![0; 600_000], ..Badge::default() };
    sim.client(owner).set(id, &badge).unwrap();
    sim.settle().unwrap();
    for byte in 1..=4 {
        badge.picture[0] = byte;
        let now = sim.now();
        sim.client(owner).set(id, &badge).unwrap();
        sim.client(owner).send(now);
    }
    sim.step();
    assert_eq!(sim.server().get::<Badge>(id).unwrap().picture[0], 2);
    sim.settle().unwrap();
    assert!(sim.server().get(id) == Some(badge));
}
