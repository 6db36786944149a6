//! A crate of a user's, outside this workspace, that Cargo really builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::ROOT;

pub struct Project {
    directory: PathBuf,
}

impl Project {
    /// A library that depends on the runtime under the name `runtime`, and on the compiler to build.
    pub fn new(name: &str, edition: u32, runtime: &str) -> Self {
        let project = Self { directory: Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects").join(name) };
        _ = fs::remove_dir_all(&project.directory);
        let (runtime_path, compiler_path) = (format!("{ROOT}/netschema-runtime"), format!("{ROOT}/netschema-compiler"));
        let manifest = format!(
            r#"
            package = {{ name = "{name}", edition = "{edition}" }}
            workspace = {{ resolver = "3" }}
            profile.dev.debug = false
            dependencies.{runtime} = {{ package = "netschema-runtime", path = {runtime_path:?}, default-features = false }}
            build-dependencies.netschema-compiler.path = {compiler_path:?}
            "#
        );
        project.write("Cargo.toml", &manifest);
        // The versions that this workspace has already downloaded.
        project.write("Cargo.lock", &fs::read_to_string(format!("{ROOT}/Cargo.lock")).unwrap());
        project
    }

    /// Adds a line to the manifest.
    pub fn configure(&self, line: &str) {
        self.write("Cargo.toml", &(fs::read_to_string(self.path("Cargo.toml")).unwrap() + line + "\n"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    pub fn write(&self, name: &str, contents: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Runs Cargo and returns all that it printed, as an error if it failed.
    pub fn try_cargo(&self, arguments: &str) -> Result<String, String> {
        let output = Command::new(env!("CARGO"))
            .args(arguments.split(' '))
            .args(["--offline", "--color=never"])
            .current_dir(&self.directory)
            // All projects share their dependencies' builds.
            .env("CARGO_TARGET_DIR", self.path("../target"))
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        if output.status.success() { Ok(printed) } else { Err(printed) }
    }

    #[track_caller]
    pub fn cargo(&self, arguments: &str) -> String {
        match self.try_cargo(arguments) {
            Ok(printed) => printed,
            Err(printed) => panic!("`cargo {arguments}` failed in {}:\n{printed}", self.directory.display()),
        }
    }
}
