//! `lattice board`

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::Subcommand;
use serde_json::json;
use tripwire_mixnet::Error;
use tripwire_mixnet::net::{Host, Limits};

use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::mix::with_progress;

/// A failing disk fails every request, and the operator needs to hear of it only now and then.
const TIME_BETWEEN_WARNINGS: Duration = Duration::from_secs(10);

/// Keep the public bulletin board of a mix-net election
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice board serve --dir board
  lattice board export --dir board --out election")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(Serve),
    Export(Export),
}

/// Serve a board over HTTP until it is stopped; stopping it in any way loses nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice board serve --dir board --listen 127.0.0.1:8750")]
struct Serve {
    /// The board's key and log; a missing or empty directory starts a new board
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// Where to listen; port 0 takes any free port
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8750")]
    listen: String,
    /// Take a manifest only from the administrator whose key has this fingerprint. A board that
    /// other machines can reach, also through a proxy, needs it until it has a manifest.
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    administrator: Option<[u8; 32]>,
    /// The most open connections; beyond it, the longest stalled is closed
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections)]
    max_connections: NonZeroUsize,
    /// Refuse a request that stalls for this long
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

/// Write the election on a stopped board as plain files, which anyone can verify
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice board export --dir board --out election")]
struct Export {
    /// The board's directory
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// A new directory, or an earlier export to bring up to date
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

fn fingerprint(text: &str) -> Result<[u8; 32], &'static str> {
    let digits: String = text.split([' ', ':', '-']).collect();
    hex::FromHex::from_hex(digits.trim()).map_err(|_| "a fingerprint is 64 hex digits")
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::Serve(arguments) => serve(&arguments, console),
        Command::Export(arguments) => export(&arguments, console),
    }
}

fn serve(arguments: &Serve, console: &Console) -> Result<Status, Failure> {
    // First, so that a wrong address leaves no new board behind.
    let public = arguments.dir.join("board.pub");
    let is_open_to_all = arguments.administrator.is_none() && !public.exists();
    let listener = listen(&arguments.listen, is_open_to_all)
        .map_err(|failure| failure.about(format_args!("--listen {}", arguments.listen)))?;
    let host = Host::open(&arguments.dir, arguments.administrator)?;
    let key = hex::encode(host.verifying_key().digest());
    let records = host.checkpoint()?.map_or(0, |head| head.size());
    let mut limits = Limits::default();
    limits.connections = arguments.max_connections;
    limits.timeout = Duration::from_secs(arguments.timeout);
    let server = host.serve(listener, limits, warn_of_faults())?;

    if !server.address().ip().is_loopback() {
        console.note("warning: this is plain HTTP; put a TLS proxy between it and the voters");
    }
    let url = server.url();
    console.event(
        format_args!(
            "Serving {records} records at {url}\nKey fingerprint: {key}\nPublic key: {}",
            public.display()
        ),
        &json!({"url": url, "fingerprint": key, "records": records}),
    )?;
    server.wait()
}

fn listen(address: &str, is_open_to_all: bool) -> Result<TcpListener, Failure> {
    let addresses: Vec<_> = address.to_socket_addrs().map_err(Failure::input)?.collect();
    let is_local = |address: &SocketAddr| address.ip().to_canonical().is_loopback();
    if is_open_to_all && !addresses.iter().all(is_local) {
        let reason = "anyone who reaches a new board could take it; add --administrator with the \
                      fingerprint that `lattice mix init administrator` printed";
        return Err(Failure::input(reason));
    }
    TcpListener::bind(&addresses[..]).map_err(|error| {
        let is_taken = error.kind() == std::io::ErrorKind::AddrInUse;
        Failure::new(if is_taken { Status::SystemFault } else { Status::BadInput }, error)
    })
}

fn warn_of_faults() -> impl Fn(&lattice_store::Error) + Send + Sync {
    let last = Mutex::new(None::<Instant>);
    move |error| {
        if let Ok(mut last) = last.lock()
            && last.is_none_or(|last| last.elapsed() >= TIME_BETWEEN_WARNINGS)
        {
            *last = Some(Instant::now());
            Console::new(false).note(format_args!("warning: a request failed: {error}"));
        }
    }
}

fn export(Export { dir, out }: &Export, console: &Console) -> Result<Status, Failure> {
    let exported = with_progress(console, |progress| Host::export(dir, out, progress));
    let (_, head) = exported.map_err(|error| match &error {
        Error::Storage(cause) if matches!(cause.kind(), lattice_store::ErrorKind::InUse) => {
            Failure::input(format_args!("{error}; stop the board first, or read it by its URL"))
        }
        _ => error.into(),
    })?;
    console.result(
        format_args!("Exported {} records to {}", head.size(), out.display()),
        &json!({"records": head.size(), "root": hex::encode(head.root())}),
    )?;
    Ok(Status::Success)
}
