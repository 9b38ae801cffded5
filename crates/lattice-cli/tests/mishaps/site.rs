use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::port::Port;

/// A directory to run shell lines in, with `lattice` on the path.
pub(crate) struct Site(TempDir);

pub(crate) struct Ended {
    pub(crate) result: String,
    pub(crate) notes: String,
}

impl Site {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Every name in a folder, hidden ones too.
    pub(crate) fn entries(&self, folder: &str) -> Vec<String> {
        let names =
            fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn shell(&self, line: &str) -> Command {
        let programs = PathBuf::from(env!("CARGO_BIN_EXE_lattice")).with_file_name("");
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(&self.0).env("PATH", path).stdin(Stdio::null());
        command.env("XDG_STATE_HOME", self.0.path());
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> Ended {
        let output = self.shell(line).output().unwrap();
        let [result, notes] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert_eq!(output.status.code(), Some(status), "`{line}` said: {result}{notes}");
        Ended { result, notes }
    }

    #[track_caller]
    pub(crate) fn assert_fails(&self, line: &str, status: i32, message: &str) {
        let notes = self.run(line, status).notes;
        assert!(notes.contains(message), "`{line}` said: {notes}");
    }

    /// Makes `r.toml` with alice and bob, and their identities.
    pub(crate) fn with_roster(self, ports: &[Port; 2]) -> Self {
        for (name, Port { address, .. }) in ["alice", "bob"].into_iter().zip(ports) {
            self.run(&format!("lattice id new --out {name}.id"), 0);
            let party = format!("--name {name} --address {address} --public {name}.id.pub");
            self.run(&format!("lattice roster add r.toml {party}"), 0);
        }
        self
    }
}

impl Ended {
    /// The one object that was printed.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.result).unwrap_or_else(|_| panic!("not JSON: {}", self.result))
    }
}
