//! The demonstration's servers and officials, all in this process.

use std::ffi::OsString;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Parser;
use lattice_store::{Access, ScratchDir, create_file};
use tripwire_mixnet::Error;
use tripwire_mixnet::net::{Host, HostOptions, Limits, MirrorHost, Server, Storage, back_up_key};

use crate::board::warn_of_faults;
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::http::Page;
use crate::mix::{self, attend};

pub(super) const ORGANISERS: [&str; 2] = ["administrator", "authority"];
pub(super) const MIXERS: [&str; 4] = ["auditor-1", "auditor-2", "server-1", "server-2"];
const VOTERS: &str = "voter\nmember 1\nmember 2\nmember 3\nmember 4\nmember 5\n";

/// The fields are dropped in this order, so that nothing outlives what it writes to.
pub(super) struct Site {
    pub(super) board: Server,
    pub(super) mirror: Server,
    pub(super) booth: String,
    /// Sends the officials home.
    stop: AtomicBool,
    dir: ScratchDir,
}

#[derive(Parser)]
struct Line<A: clap::Args> {
    #[command(flatten)]
    arguments: A,
}

impl Site {
    /// Starts the servers, makes the officials' keys and posts the manifest.
    pub(super) fn start() -> Result<Self, Failure> {
        let dir = ScratchDir::new_in(std::env::temp_dir())?;
        let path = |name| dir.path().join(name);
        let key = Host::prepare(path("board"))?.digest();
        let mirror = MirrorHost::open(path("mirror"), key, &Storage::default())?;
        // Nothing here is to outlast the process, so the keys' backups go nowhere.
        for name in ["board", "mirror"] {
            back_up_key(path(name), |_| Ok::<_, Error>(()))?;
        }
        let mirror = mirror.serve(listen()?, Limits::default(), warn_of_faults())?;
        let mut options = HostOptions::default();
        options.mirrors = vec![mirror.url()];
        let board = Host::open_with(path("board"), None, &options)?;
        let board = board.serve(listen()?, Limits::default(), warn_of_faults())?;
        let page = Page {
            path: "/",
            content_type: "text/html; charset=utf-8",
            text: Box::new(tripwire_booth::page),
        };
        let booth = format!("http://{}/", page.serve(listen()?).map_err(Failure::system)?);
        create_file(path("election.toml"), include_bytes!("election.toml"), Access::Public)?;
        create_file(path("voters.csv"), VOTERS.as_bytes(), Access::Public)?;

        let site = Self { board, mirror, booth, stop: AtomicBool::new(false), dir };
        let quiet = &Console::quiet();
        for state in ORGANISERS.into_iter().chain(MIXERS) {
            let role = state.split('-').next().unwrap_or(state);
            site.mix(&format!("init {role} --state ./{state}"), quiet)?;
        }
        site.mix("manifest BOARD ./election.toml --state ./administrator", quiet)?;
        Ok(site)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// Runs `lattice mix` with these words.
    pub(super) fn mix(&self, line: &str, console: &Console) -> Result<Status, Failure> {
        mix::run(self.parse(line), console)
    }

    /// Runs `lattice mix attend`, until this official is done or all are dismissed.
    pub(super) fn attend(&self, state: &str) -> Result<(), Failure> {
        let mut line = format!("BOARD ./election.toml --state ./{state}");
        if state == "authority" {
            line += " --voters ./voters.csv --credentials ./credentials.csv --booth BOOTH";
        }
        let done = attend::run_until(&self.parse(&line), Some(&self.stop), &Console::quiet());
        // The others would wait for it for ever.
        done.inspect_err(|_| self.dismiss()).map_err(|failure| failure.about(state))
    }

    pub(super) fn dismiss(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_dismissed(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn parse<A: clap::Args>(&self, line: &str) -> A {
        let words = line.split(' ').map(|word| match (word, word.strip_prefix("./")) {
            ("BOARD", _) => self.board.url().into(),
            ("BOOTH", _) => self.booth.clone().into(),
            (_, Some(name)) => self.path(name).into(),
            _ => OsString::from(word),
        });
        Line::parse_from([OsString::new()].into_iter().chain(words)).arguments
    }
}

fn listen() -> Result<TcpListener, Failure> {
    let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    bound.map_err(|error| Failure::system(error).about("listening on loopback"))
}
