//! `lattice board serve`

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use tripwire_mixnet::Error;
use tripwire_mixnet::net::{Host, HostOptions};

use super::fingerprint;
use super::listen::{Limiting, announce, listen, warn_of_faults};
use super::storage::Storing;
use crate::console::Console;
use crate::failure::{Failure, Status};

const ASK_MIRRORS_EVERY: Duration = Duration::from_millis(500);

/// Serve a board over HTTP until it is stopped; stopping it in any way loses nothing
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice board serve --dir board --listen 127.0.0.1:8750 --mirror https://mirror.example.org")]
pub(super) struct Serve {
    /// The board's key and log; a missing or empty directory starts a new board
    #[arg(long, value_name = "DIR")]
    #[cfg_attr(feature = "large", arg(required_unless_present = "read_only"))]
    #[cfg_attr(not(feature = "large"), arg(required = true))]
    dir: Option<PathBuf>,
    /// Where to listen; port 0 takes any free port
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8750")]
    listen: String,
    /// Take a manifest only from the administrator whose key has this fingerprint. A board that
    /// other machines can reach, also through a proxy, needs it until it has a manifest.
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    administrator: Option<[u8; 32]>,
    /// A mirror of this board; give each that the manifest names. The board waits for them all, and
    /// takes from them whatever it has lost.
    #[arg(long, value_name = "URL", num_args = 1..)]
    mirror: Vec<String>,
    /// Start without this mirror, which is gone; more than half of them must be left
    #[arg(long, value_name = "URL", num_args = 1..)]
    without: Vec<String>,
    #[command(flatten)]
    storing: Storing,
    /// Only serve reads, of what another process writes to --database and --files
    #[cfg(feature = "large")]
    #[arg(long, requires_all = ["database", "files"])]
    #[arg(conflicts_with_all = ["dir", "administrator", "mirror", "without"])]
    read_only: bool,
    #[command(flatten)]
    limiting: Limiting,
}

pub(super) fn run(arguments: &Serve, console: &Console) -> Result<Status, Failure> {
    // First, so that a wrong address leaves no new board behind.
    let public = arguments.dir.as_ref().map(|dir| dir.join("board.pub"));
    let is_new = public.as_ref().is_some_and(|public| !public.exists());
    let listener = listen(&arguments.listen, is_new && arguments.administrator.is_none())?;
    let mut options = HostOptions::default();
    options.storage = arguments.storing.open()?;
    (options.mirrors, options.without) = (arguments.mirror.clone(), arguments.without.clone());
    options.on_mirror(|url, error| {
        Console::new(false).note(match error {
            Some(error) => format!("warning: the mirror {url} is failing: {error}"),
            None => format!("the mirror {url} works again"),
        });
    });
    let host = match (&arguments.dir, &options.storage) {
        (Some(dir), _) => open(dir, arguments.administrator, &options, console)?,
        #[cfg(feature = "large")]
        (
            None,
            tripwire_mixnet::net::Storage { database: Some(database), files: Some(files), .. },
        ) => Host::follow(database, files.clone())?,
        (None, _) => unreachable!("only --read-only goes without --dir"),
    };
    let shown = (host.verifying_key().clone(), host.checkpoint()?);
    let server = host.serve(listener, arguments.limiting.limits(), warn_of_faults())?;
    announce(server, shown, public.as_deref(), console)
}

/// After a power cut, nobody is there to start the board again once its mirrors are up.
fn open(
    dir: &Path,
    administrator: Option<[u8; 32]>,
    options: &HostOptions,
    console: &Console,
) -> Result<Host, Failure> {
    let (key, mut said) = (hex::encode(Host::prepare(dir)?.digest()), String::new());
    loop {
        let reason = match Host::open_with(dir, administrator, options) {
            Err(Error::Network(reason)) if !options.mirrors.is_empty() => reason.to_string(),
            opened => return opened.map_err(Failure::from),
        };
        if reason != said {
            console.note(format_args!("waiting for a mirror: {reason}"));
        }
        if std::mem::replace(&mut said, reason).is_empty() {
            console
                .note(format_args!("to start one: lattice board mirror --dir DIR --board {key}"));
        }
        thread::sleep(ASK_MIRRORS_EVERY);
    }
}
