//! A directory to run commands in, and small elections to put there.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use serde_json::Value;
use tempfile::TempDir;
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::{LocalElection, Parties, Progress, Terms};

pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Standard output and standard error.
    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> (String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lattice"));
        command.arg("mix").args(line.split(' ')).current_dir(&self.0);
        let output = command.assert().code(status).get_output().clone();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), status).0).unwrap()
    }

    /// The command must print no result, and give this reason.
    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, reason: &str) {
        let (result, said) = self.run(line, 2);
        assert!(result.is_empty() && said.contains(reason), "{line}: {said}");
    }

    /// Equal terms and parties give the same keys and the same fingerprint.
    pub(crate) fn start(
        &self,
        name: &str,
        terms: &Terms,
        parties: Parties,
    ) -> LocalElection<Directory> {
        let (store, mut rng) =
            (Directory::create(self.path(name)).unwrap(), ChaCha8Rng::seed_from_u64(1));
        LocalElection::start(store, terms.clone(), parties, &Progress::default(), &mut rng).unwrap()
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}
