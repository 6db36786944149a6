//! A `nats-server` that lasts as long as one test.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;

use crate::cluster::PATIENCE;

pub struct NatsServer {
    program: PathBuf,
    folder: TempDir,
    process: Option<Child>,
    /// Until it has first run, -1, which has it pick a free one.
    port: i32,
    /// Where other servers of its cluster reach it.
    cluster_port: Option<i32>,
}

impl NatsServer {
    /// Starts one with these lines of configuration, which fails if the program is missing.
    pub fn start(settings: &str) -> Self {
        // Debian puts it in a folder that is not on every user's path.
        let mut folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        folders.push("/usr/sbin".into());
        let name = format!("nats-server{}", env::consts::EXE_SUFFIX);
        let program = folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file());
        let (program, folder) = (program.expect("this test needs nats-server"), TempDir::new().unwrap());
        let mut server = Self { program, folder, process: None, port: -1, cluster_port: None };
        server.configure(settings);
        server.resume();
        server
    }

    /// Starts two that form a cluster.
    pub fn start_cluster() -> [Self; 2] {
        let settings = |routes: &str| format!("cluster {{ name: test, listen: \"127.0.0.1:-1\", routes: [{routes}] }}");
        let first = Self::start(&settings(""));
        let second = Self::start(&settings(&format!("\"nats://127.0.0.1:{}\"", first.cluster_port.unwrap())));
        [first, second]
    }

    /// Replaces its configuration, for the next time that it runs.
    pub fn configure(&self, settings: &str) {
        fs::write(self.folder.path().join("nats.conf"), settings).unwrap();
    }

    /// Replaces its configuration while it runs.
    pub fn reload(&self, settings: &str) {
        self.configure(settings);
        self.signal("HUP");
    }

    /// Stops the process, whose connections stay open.
    pub fn freeze(&self) {
        self.signal("STOP");
    }

    fn signal(&self, name: &str) {
        let command = format!("kill -{name} {}", self.process.as_ref().expect("it runs").id());
        assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = process.kill();
            _ = process.wait();
        }
    }

    /// Runs the program, on the port that it had before, and waits until it listens.
    pub fn resume(&mut self) {
        let mut command = Command::new(&self.program);
        command.args(["-c", "nats.conf", "-a", "127.0.0.1", "-p", &self.port.to_string(), "--ports_file_dir", "."]);
        let process = self.process.insert(command.current_dir(&self.folder).stderr(Stdio::null()).spawn().unwrap());
        let (suffix, started) = (format!("_{}.ports", process.id()), Instant::now());
        (self.port, self.cluster_port) = loop {
            let mut files = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
            let text = files.find(|path| path.to_string_lossy().ends_with(&suffix)).map(fs::read_to_string);
            let text = text.and_then(Result::ok).unwrap_or_default();
            let port = |key| text.split_once(key)?.1.split_once("127.0.0.1:")?.1.split_once('"')?.0.parse().ok();
            if let Some(clients) = port("\"nats\"") {
                break (clients, port("\"cluster\""));
            }
            assert!(process.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE, "nats-server did not start");
            thread::sleep(Duration::from_millis(20));
        };
    }

    pub fn url(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }
}

impl Drop for NatsServer {
    fn drop(&mut self) {
        self.kill();
    }
}
