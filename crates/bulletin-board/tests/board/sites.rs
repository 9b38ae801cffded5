//! Boards and mirrors that can be stopped, wiped and put back, on either kind of storage.

use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fs, io, thread};

use bulletin_board::*;
use tempfile::TempDir;

use crate::notices::{Notices, key};

/// The notices' rules, for a log that this many mirrors hold.
pub(crate) struct Mirrored(pub(crate) u8);

impl Rules for Mirrored {
    type Facts = String;

    fn inspect(record: &[u8]) -> Result<Inspection<String>, Refusal> {
        Notices::inspect(record)
    }

    fn admit(&self, text: &String, past: &Past<'_>) -> Result<(), Refusal> {
        Notices.admit(text, past)
    }

    fn apply(&mut self, record: &Logged<'_>) -> Result<(), Error> {
        let is_cut = record.bytes.len() < record.length;
        assert!(!is_cut || record.bytes.starts_with(b"long"), "the rules need all of this record");
        Notices.apply(record)
    }

    fn needed_len(prefix: &[u8]) -> usize {
        if prefix.starts_with(b"long") { 4 } else { usize::MAX }
    }

    fn origin(&self) -> String {
        Notices.origin()
    }

    fn max_record_len(&self) -> usize {
        Notices.max_record_len()
    }

    fn cosigner(&self, statement: &Statement, line: &Cosignature) -> Result<u32, Refusal> {
        Notices.cosigner(statement, line)
    }

    fn answer(&self, question: &[&str]) -> Option<String> {
        (question[0] == "echo").then(|| question.join(" "))
    }

    fn mirrors(&self) -> Vec<VerifyingKey> {
        (0..self.0).map(|number| mirror_key(number).verifying_key()).collect()
    }
}

fn mirror_key(number: u8) -> SigningKey {
    key(10 + number)
}

/// Makes empty storage.
pub(crate) type Kind = fn() -> Storage;

/// A directory with its storage.
pub(crate) struct Site {
    pub(crate) directory: TempDir,
    pub(crate) storage: Storage,
}

impl Site {
    pub(crate) fn new(kind: Kind) -> Self {
        Self { directory: TempDir::new().unwrap(), storage: kind() }
    }

    /// A backup of a stopped site that keeps all in its directory.
    pub(crate) fn copy(&self) -> Self {
        fn copy(from: &Path, to: &Path) {
            fs::create_dir_all(to).unwrap();
            for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
                let (from, to) = (entry.path(), to.join(entry.file_name()));
                if from.is_dir() { copy(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
            }
        }
        let site = Self::new(Storage::default);
        copy(self.directory.path(), site.directory.path());
        site
    }

    pub(crate) fn read(&self, mirrors: u8) -> Board<Mirrored> {
        Board::read(&self.directory, key(0), Mirrored(mirrors), &self.storage).unwrap()
    }

    pub(crate) fn restore(
        &self,
        mirrors: u8,
        from: &[&dyn Replica],
    ) -> Result<Board<Mirrored>, Error> {
        Board::restore(&self.directory, key(0), Mirrored(mirrors), &self.storage, from)
    }
}

/// A mirror behind an address that lasts while it is stopped.
pub(crate) struct Standby {
    number: u8,
    pub(crate) site: Site,
    pub(crate) url: String,
    server: Option<Server>,
    behind: Arc<Mutex<Option<SocketAddr>>>,
}

impl Standby {
    pub(crate) fn new(number: u8, kind: Kind) -> Self {
        let (front, behind) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::default());
        let url = format!("http://{}", front.local_addr().unwrap());
        let mut standby = Self { number, site: Site::new(kind), url, server: None, behind };
        let behind = standby.behind.clone();
        thread::spawn(move || front.incoming().flatten().for_each(|it| _ = relay(it, &behind)));
        standby.start();
        standby
    }

    pub(crate) fn open(&self) -> Mirror {
        let (Site { directory, storage }, own) = (&self.site, mirror_key(self.number));
        note_key_copied(directory).unwrap();
        Mirror::open(directory, own, |board| *board == key(0).verifying_key(), storage).unwrap()
    }

    pub(crate) fn start(&mut self) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server::start_mirror(self.open(), listener, Limits::default(), |_| ());
        *self.behind.lock().unwrap() = Some(self.server.insert(server.unwrap()).address());
    }

    pub(crate) fn stop(&mut self) {
        *self.behind.lock().unwrap() = None;
        self.server = None;
    }

    pub(crate) fn wipe(&mut self, kind: Kind) {
        self.stop();
        self.site = Site::new(kind);
        self.start();
    }

    pub(crate) fn client(&self) -> Client {
        Client::new(&self.url).unwrap()
    }
}

fn relay(front: TcpStream, behind: &Mutex<Option<SocketAddr>>) -> io::Result<()> {
    let Some(address) = *behind.lock().unwrap() else { return Ok(()) };
    let back = TcpStream::connect(address)?;
    for (mut from, mut to) in [(front.try_clone()?, back.try_clone()?), (back, front)] {
        to.set_nodelay(true)?;
        thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
    }
    Ok(())
}

/// The mirrors of one log.
pub(crate) struct Mirrors(pub(crate) Vec<Standby>);

impl Mirrors {
    pub(crate) fn new(count: u8, kind: Kind) -> Self {
        Self((0..count).map(|number| Standby::new(number, kind)).collect())
    }

    pub(crate) fn try_open(
        &self,
        site: &Site,
        without: &[usize],
    ) -> Result<Board<Mirrored>, Error> {
        let mut options = Options::default();
        options.storage = site.storage.clone();
        options.mirrors = self.0.iter().map(|it| it.url.clone()).collect();
        options.without = without.iter().map(|&at| self.0[at].url.clone()).collect();
        Board::open_with(&site.directory, key(0), self.rules(), system_time, &options)
    }

    pub(crate) fn open(&self, site: &Site) -> Board<Mirrored> {
        self.try_open(site, &[]).unwrap()
    }

    fn rules(&self) -> Mirrored {
        Mirrored(self.0.len() as u8)
    }

    pub(crate) fn hold(&self, checkpoint: &Checkpoint) -> bool {
        checkpoint.held(&key(0).verifying_key(), &self.rules().mirrors()).is_some()
    }

    /// The receipt is held, and `board` shows a held log that extends it.
    #[track_caller]
    pub(crate) fn assert_honoured(&self, board: &dyn Published, receipt: &Posted) {
        let head = board.checkpoint_after(&receipt.checkpoint, &key(0).verifying_key()).unwrap();
        assert!(self.hold(&receipt.checkpoint) && self.hold(&head));
    }
}

/// Waits for work in the background.
#[track_caller]
pub(crate) fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let pause = || thread::sleep(std::time::Duration::from_millis(20));
    (0..6000).find_map(|_| look().or_else(|| (pause(), None).1)).expect("it never happened")
}
