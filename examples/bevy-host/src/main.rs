//! A host and a guest race in two headless Bevy apps, which run the same systems.

mod race {
    netschema_runtime::include_schema!("race");
}

use std::time::{Duration, Instant};

use bevy_app::{App, FixedUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use netschema_bevy::{
    ClientCall, Kind, Mine, NetClock, NetEntity, NetPlugin, NetServerEvent, NetWorld, Owner, Replicate, is_client,
    is_server,
};
use netschema_runtime::sim::{Link, Network};
use netschema_runtime::{Client, ClientConfig, Server, ServerConfig, ServerEvent};

use race::{Controls, FINISH, Finished, Progress, Race, RaceKind, Runner};

const METRES_PER_TICK: f32 = 0.25;

const FRAME: Duration = Duration::from_millis(16);

/// Who has finished, as this app's player heard it.
#[derive(Resource, Default)]
struct Results(Vec<&'static str>);

fn game() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, NetPlugin::<Race>::new()))
        .init_resource::<Results>()
        .add_systems(FixedUpdate, (welcome, run).run_if(is_server))
        .add_systems(Update, (press, cheer).run_if(is_client));
    app
}

fn welcome(mut events: MessageReader<NetServerEvent<Race>>, mut commands: Commands) {
    for event in events.read() {
        if let ServerEvent::Joined { client, .. } = event.0 {
            commands.spawn((Replicate, Kind(RaceKind::Runner), Owner(client), Runner::default()));
        }
    }
}

fn run(mut server: NonSendMut<Server<Race>>, mut runners: Query<(&NetEntity, &Owner, &mut Progress)>) -> Result {
    for (object, owner, mut progress) in runners.iter_mut().filter(|(.., progress)| progress.metres < FINISH) {
        let effort = server.input::<Controls>(owner.0).map_or(0.0, |input| input.value.effort);
        progress.metres = (progress.metres + effort * METRES_PER_TICK).min(FINISH);
        if progress.metres >= FINISH {
            Finished.send(&mut server, object.id())?;
        }
    }
    Ok(())
}

fn press(mut client: NonSendMut<Client<Race>>, _: Single<(), With<Mine>>) -> Result {
    client.input(&Controls { effort: 1.0 })?;
    Ok(())
}

fn cheer(mut finishes: MessageReader<ClientCall<Finished>>, mine: Query<(), With<Mine>>, mut results: ResMut<Results>) {
    for finish in finishes.read() {
        results.0.push(if finish.entity.is_some_and(|runner| mine.contains(runner)) { "me" } else { "the other" });
    }
}

fn main() -> Result {
    let start = Instant::now();
    let network = Network::new(1, start);
    let mut server = Server::<Race>::new(ServerConfig::new());
    server.listen(network.server_transport())?;
    let (_, link) = network.connect(Link::new().latency(Duration::from_millis(75)).loss(0.05));

    let (mut host, mut guest) = (game(), game());
    host.world_mut().host(server, ClientConfig::new())?;
    guest.world_mut().join(Client::<Race>::connect(link, ClientConfig::new()));

    // A game sets neither resource, and both clocks are then the real one.
    for frame in 0..400 {
        for app in [&mut host, &mut guest] {
            app.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
            app.insert_resource(NetClock::Manual(start + FRAME * frame)).update();
        }
    }

    let [at_host, at_guest] = [&host, &guest].map(|app| &app.world().resource::<Results>().0);
    println!("the host heard {at_host:?} finish, and the guest {at_guest:?}");
    if *at_host != ["me", "the other"] || *at_guest != ["the other", "me"] {
        return Err("the host has the shorter link, and should have won".into());
    }
    Ok(())
}

#[test]
fn the_host_wins() -> Result {
    main()
}
