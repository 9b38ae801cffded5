//! What the tests share.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;
use std::{env, fs, thread};

use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};
use proptest::test_runner::{Config, RngSeed};

/// Checks that a call failed, and how.
macro_rules! assert_fails {
    ($call:expr, $kind:pat) => {{
        #[allow(unused_imports, reason = "some patterns name their kind in full")]
        use lattice_store::ErrorKind::*;
        let Err(error): Result<_, lattice_store::Error> = $call else { panic!("it succeeded") };
        assert!(matches!(error.kind(), $kind), "{error:?}");
    }};
}
pub(crate) use assert_fails;

#[derive(Debug, PartialEq)]
pub(crate) struct Key(pub(crate) u64);

impl Message for Key {
    const KIND: Kind = Kind::new("test key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        8
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.u64(self.0);
    }

    fn read_body(_parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        reader.u64().map(Self)
    }
}

pub(crate) fn entries(directory: &Path) -> Vec<String> {
    let names = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[cfg(unix)]
pub(crate) fn mode(path: impl AsRef<Path>) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777
}

/// Runs four numbered racers. Each prepares, waits for the others at the barrier, and then acts.
pub(crate) fn race<T: Send>(racer: impl Fn(u8, &Barrier) -> T + Sync) -> Vec<T> {
    let (racer, start) = (&racer, &Barrier::new(4));
    thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|number| scope.spawn(move || racer(number, start)));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Set for a test that runs again in a process of its own, to the directory that it works in.
pub(crate) const CHILD_IN: &str = "LATTICE_STORE_TEST_CHILD_IN";

/// Starts such a process, and waits until it prints `ready`.
pub(crate) fn rerun(test: &str, directory: &Path) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([test, "--nocapture"]).env(CHILD_IN, directory);
    command.env("TMPDIR", directory.parent().unwrap());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("ready")));
    child
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn from_hex(text: &str) -> Vec<u8> {
    hex::decode(text.split_whitespace().collect::<String>()).unwrap()
}

/// A transcript's digest, straight from BLAKE3.
pub(crate) fn digest(label: &str, fields: &[&[u8]]) -> [u8; 32] {
    let framed = fields.iter().map(|field| [&(field.len() as u64).to_le_bytes(), *field].concat());
    blake3::derive_key(label, &framed.collect::<Vec<_>>().concat())
}
