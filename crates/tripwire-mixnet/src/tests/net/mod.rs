//! Elections on a durable board, across loopback HTTP.

mod chains;
mod excerpts;
mod held;
mod lies;
mod mirrors;
mod officials;
mod poll;
mod refusals;
mod relay;
mod replicas;
mod traffic;
mod usurped;
mod wallets;
mod wiretap;

use std::collections::BTreeMap;
use std::fs;
use std::io::Cursor;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bulletin_board::Published;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use tempfile::TempDir;

use super::scene::*;
use crate::archive::{Archive, FileName};
use crate::board::record::RecordHeader;
use crate::net::{Host, Limits, Location, Posted, Remote, Server};
use crate::roles::Election;
use crate::*;

/// A served board with the key of the board in a [`Scene`] of seed 1.
struct Served {
    server: Option<Server>,
    remote: Remote,
    clock: Arc<AtomicU64>,
    directory: TempDir,
}

impl Served {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let secret = Secret::generate(&mut ChaCha8Rng::seed_from_u64(1));
        fs::write(directory.path().join("board.key"), secret.to_bytes()).unwrap();
        let clock = Arc::new(AtomicU64::new(1000));
        let (server, remote) = serve(directory.path(), clock.clone());
        Self { server: Some(server), remote, clock, directory }
    }

    /// A board that holds what the scene's does.
    fn like(scene: &Scene) -> Self {
        let served = Self::new();
        served.catch_up(scene);
        served
    }

    fn restart(&mut self) {
        self.server = None;
        let (server, remote) = serve(self.directory.path(), self.clock.clone());
        (self.server, self.remote) = (Some(server), remote);
    }

    fn location(&self) -> Location {
        Location::Url(self.remote.url().to_owned())
    }

    fn set_clock(&self, now: u64) {
        self.clock.store(now, Ordering::Relaxed);
    }

    fn size(&self) -> u64 {
        self.remote.checkpoint().unwrap().map_or(0, |head| head.size())
    }

    /// Posts the scene's records that this board lacks, and all its cosignatures.
    fn catch_up(&self, scene: &Scene) {
        for record in records_of(scene).iter().skip(self.size() as usize) {
            self.post(scene, record).unwrap();
        }
        for (entry, text) in scene.board.store().entries() {
            if let FileName::Checkpoint(at) = entry {
                let lines = Checkpoint::from_bytes(text).unwrap().cosignatures;
                lines.iter().rev().for_each(|line| self.remote.add_cosignature(at, line).unwrap());
            }
        }
    }

    fn post(&self, scene: &Scene, record: &Record) -> Result<Posted, Error> {
        let entry = FileName::Items(record.record_type(), record.author());
        match scene.board.store().entries().find(|&(found, _)| found == entry) {
            Some((_, file)) => self.remote.post_file(record, Cursor::new(file)),
            None => self.remote.post(record),
        }
    }
}

fn serve(directory: &Path, clock: Arc<AtomicU64>) -> (Server, Remote) {
    let host = Host::with_clock(directory, None, move || clock.load(Ordering::Relaxed)).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = host.serve(listener, Limits::default(), |fault| panic!("{fault}")).unwrap();
    let remote = Remote::new(&server.url()).unwrap();
    (server, remote)
}

fn records_of(scene: &Scene) -> Vec<Record> {
    let (mut log, mut records) = (bytes_of(scene.board.store(), FileName::Log), Vec::new());
    while !log.is_empty() {
        let (record, rest) = log.split_at(RecordHeader::read(log).unwrap().1);
        records.push(record.to_vec().try_into().unwrap());
        log = rest;
    }
    records
}

/// A free path, and what removes it.
fn scratch() -> (PathBuf, TempDir) {
    let parent = TempDir::new().unwrap();
    (parent.path().join("mirror"), parent)
}

fn contents(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(directory).unwrap().map(|found| found.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// The checkpoints in the files that a conflict names.
#[track_caller]
fn saved_evidence<T>(result: Result<T, Error>) -> Vec<Checkpoint> {
    let Err(Error::Conflict(conflict)) = result else { panic!("{:?}", result.err()) };
    let read = |file| Checkpoint::from_bytes(&fs::read(file).unwrap()).unwrap();
    conflict.saved.unwrap().unwrap().into_iter().map(read).collect()
}

#[test]
fn an_election_survives_a_restart_after_every_step() {
    let (mut scene, mut served) = (Scene::new(revoting_terms(), PARTIES, 1), Served::new());
    let (path, _parent) = scratch();
    assert_eq!(served.remote.board_key().unwrap(), scene.board.verifying_key());
    assert!(matches!(served.remote.mirror(&path), Err(Error::NotReady(_))) && !path.exists());
    while !scene.board.log.due().is_empty() {
        scene.advance().unwrap();
        served.catch_up(&scene);
        served.restart();
        let mirror = served.remote.mirror(&path).unwrap();
        let verdict = Audit::new().verify(&mirror).unwrap();
        assert_eq!(format!("{verdict:?}"), format!("{:?}", scene.verdict()));
    }
    assert!(matches!(scene.verdict(), Verdict::Accept(_)));

    // A backup that is exported must not sign the old log anew.
    served.server = None;
    let (out, _parent) = scratch();
    let (export, head) = Host::export(&served.directory, out, &Progress::default()).unwrap();
    assert!(matches!(Audit::new().verify(&export).unwrap(), Verdict::Accept(_)));
    assert_eq!((head.root(), head.board.time), (scene.board.checkpoint().unwrap().root(), 1000));
}

#[test]
fn a_voter_fetches_only_the_setup() {
    let scene = Scene::before(RecordType::Start, ADMINISTRATOR);
    let served = Served::like(&scene);
    let early = served.remote.setup().unwrap_err();
    assert_eq!(early.to_string(), "waiting for the administrator to post `start`");

    let scene = scene.until(RecordType::List, AUDITOR_1);
    served.catch_up(&scene);
    let (setup, fingerprint) = (served.remote.setup().unwrap(), scene.election().fingerprint());
    let mut names = setup.names().unwrap();
    names.sort();
    assert_eq!(names, ["checkpoint", "checkpoint-close", "checkpoint-start", "log"]);
    assert!(setup.open(FileName::Items(RecordType::Roll, Party::AUTHORITY)).unwrap().is_none());
    assert_eq!(Election::read(&setup, fingerprint).unwrap().manifest(), &scene.manifest);
}

#[test]
fn a_record_that_is_signed_again_keeps_its_place_and_gets_a_true_proof() {
    let mut scene = Scene::before(RecordType::Wires, AUDITOR_1);
    let served = Served::like(&scene);
    let (again, _) = scene.act(RecordType::Start, ADMINISTRATOR, None).unwrap();
    let (posted, logged) = (served.remote.post(&again).unwrap(), served.remote.record(6).unwrap());
    assert!(logged != again && logged.id() == again.id());
    assert_eq!((posted.position, posted.repeated, served.size()), (6, true, 7));
    assert_eq!(posted.leaf, lattice_wire::merkle::leaf_hash(logged.as_bytes()));
    assert_eq!(posted.proof, served.remote.client.inclusion_proof(6, 7).unwrap());
}

#[test]
fn a_board_moves_into_no_directory_with_other_files() {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join(".lattice-killed.tmp"), "").unwrap();
    fs::write(directory.path().join("notes"), "mine").unwrap();
    let open = || Host::with_clock(directory.path(), None, || 0);
    assert_misuse!(open(), NotABoard(_));
    fs::remove_file(directory.path().join("notes")).unwrap();
    open().unwrap();
}
