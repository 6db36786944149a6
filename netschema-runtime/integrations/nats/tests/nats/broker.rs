//! A `nats-server` that lasts as long as one test.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use netschema_nats::Nats;
use netschema_runtime::mirror::MirrorConfig;
use netschema_tests::cluster::{Cluster, PATIENCE, TICK, config};
use tempfile::TempDir;

pub(crate) struct Broker {
    program: PathBuf,
    folder: TempDir,
    process: Option<Child>,
    /// Until it has first run, -1, which has it pick a free one.
    port: i32,
    pub(crate) mirror: MirrorConfig,
}

impl Broker {
    /// Starts one with these lines of configuration, unless the program is missing.
    pub(crate) fn start(settings: &str) -> Option<Self> {
        // Debian puts it in a folder that is not on every user's path.
        let mut folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        folders.push("/usr/sbin".into());
        let name = format!("nats-server{}", env::consts::EXE_SUFFIX);
        let Some(program) = folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file()) else {
            assert!(env::var_os("NETSCHEMA_REQUIRE_NATS").is_none_or(|value| value != "1"), "{name} is not installed");
            // The test harness would swallow `eprintln!`.
            _ = writeln!(std::io::stderr(), "skipped: this test needs {name}, which is not installed");
            return None;
        };
        let (folder, mirror) = (TempDir::new().unwrap(), MirrorConfig::new().timeout(PATIENCE / 2));
        fs::write(folder.path().join("nats.conf"), settings).unwrap();
        let mut broker = Self { program, folder, process: None, port: -1, mirror };
        broker.resume();
        Some(broker)
    }

    pub(crate) fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = process.kill();
            _ = process.wait();
        }
    }

    /// Runs the program, on the port that it had before, and waits until it listens.
    pub(crate) fn resume(&mut self) {
        let mut command = Command::new(&self.program);
        command.args(["-c", "nats.conf", "-a", "127.0.0.1", "-p", &self.port.to_string(), "--ports_file_dir", "."]);
        let process = self.process.insert(command.current_dir(&self.folder).stderr(Stdio::null()).spawn().unwrap());
        let (suffix, started) = (format!("_{}.ports", process.id()), Instant::now());
        self.port = loop {
            let mut files = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
            let text = files.find(|path| path.to_string_lossy().ends_with(&suffix)).map(fs::read_to_string);
            let port = |text: String| text.split_once("127.0.0.1:")?.1.split_once('"')?.0.parse().ok();
            if let Some(port) = text.and_then(Result::ok).and_then(port) {
                break port;
            }
            assert!(process.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE, "nats-server did not start");
            thread::sleep(Duration::from_millis(20));
        };
    }

    pub(crate) fn world(&self, name: &str) -> Nats {
        Nats::new(&format!("127.0.0.1:{}", self.port), name).mirror(self.mirror)
    }

    /// An origin with two edges.
    pub(crate) fn cluster(&self, world: &str) -> Cluster {
        cluster_on(|| self.world(world))
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.kill();
    }
}

/// An origin with two edges, which run by the real clock.
pub(crate) fn cluster_on(nats: impl Fn() -> Nats) -> Cluster {
    let mut cluster = Cluster::new(nats().origin(config()).unwrap(), |last| {
        thread::sleep(TICK.saturating_sub(last.elapsed()));
        Instant::now()
    });
    (0..2).for_each(|_| _ = cluster.add_edge(nats().edge(config()).unwrap()));
    cluster
}

/// Has `count` players join the edges in turn.
pub(crate) fn fill(cluster: &mut Cluster, count: usize) {
    let players: Vec<usize> = (0..count).map(|player| cluster.connect(player % 2)).collect();
    cluster.until("all have joined", |cluster| players.iter().all(|&player| cluster.has_hero(player)));
}
