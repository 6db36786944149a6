//! A `nats-server` that lasts as long as one test.

use std::io::Write;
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
}

impl NatsServer {
    /// Starts one with these lines of configuration, unless the program is missing.
    pub fn start(settings: &str) -> Option<Self> {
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
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("nats.conf"), settings).unwrap();
        let mut server = Self { program, folder, process: None, port: -1 };
        server.resume();
        Some(server)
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

    pub fn url(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }
}

impl Drop for NatsServer {
    fn drop(&mut self) {
        self.kill();
    }
}
