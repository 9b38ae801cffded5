use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command, Stdio};

use lattice_net::{Identity, Message};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const NAMES: [&str; 4] = ["alice", "bob", "carol", "dave"];

pub(crate) fn identity(name: &str) -> Identity {
    Identity::from_seed(&[name.as_bytes()[0]; 32])
}

/// A directory to run commands in.
pub(crate) struct Desk(TempDir);

impl Desk {
    /// Holds `NAME.id` and `NAME.id.pub` for each of [`NAMES`].
    pub(crate) fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        for name in NAMES {
            desk.write(&format!("{name}.id"), identity(name).to_bytes());
            desk.write(&format!("{name}.id.pub"), identity(name).public().to_string());
        }
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn start(&self, line: &str) -> Process {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lattice"));
        command.current_dir(&self.0).args(line.split_whitespace()).stdin(Stdio::null());
        command.env("XDG_STATE_HOME", self.path("state"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Process { notes: BufReader::new(child.stderr.take().unwrap()), child }
    }

    #[track_caller]
    pub(crate) fn output(&self, line: &str) -> String {
        self.start(line).ends_with(0).result
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        self.start(&format!("{line} --json")).ends_with(0).json()
    }

    /// Gives all that the command said.
    #[track_caller]
    pub(crate) fn assert_refused(&self, line: &str, message: &str) -> String {
        let Ended { result, notes } = self.start(line).ends_with(2);
        assert!(result.is_empty() && notes.contains(message), "`{line}` said: {result}{notes}");
        notes
    }
}

/// Killed when dropped, so that a failed test leaves none behind.
pub(crate) struct Process {
    child: Child,
    notes: BufReader<ChildStderr>,
}

pub(crate) struct Ended {
    pub(crate) result: String,
    pub(crate) notes: String,
}

impl Process {
    pub(crate) fn next_note(&mut self) -> String {
        let mut line = String::new();
        self.notes.read_line(&mut line).unwrap();
        line
    }

    #[track_caller]
    pub(crate) fn ends_with(self, status: i32) -> Ended {
        let (found, ended) = self.finish();
        assert_eq!(found, Some(status), "{}{}", ended.result, ended.notes);
        ended
    }

    pub(crate) fn finish(mut self) -> (Option<i32>, Ended) {
        let (mut result, mut notes) = (String::new(), String::new());
        self.child.stdout.take().unwrap().read_to_string(&mut result).unwrap();
        self.notes.read_to_string(&mut notes).unwrap();
        (self.child.wait().unwrap().code(), Ended { result, notes })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Ended {
    pub(crate) fn json(&self) -> Value {
        self.result.parse().unwrap()
    }
}
