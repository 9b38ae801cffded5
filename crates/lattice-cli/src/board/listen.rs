//! What serving a board and serving a mirror share.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::json;
use tripwire_mixnet::net::{Limits, Server};
use tripwire_mixnet::{Checkpoint, VerifyingKey};

use crate::console::Console;
use crate::failure::{Failure, Status};

/// A failing disk fails every request, and the operator needs to hear of it only now and then.
const TIME_BETWEEN_WARNINGS: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(super) struct Limiting {
    /// The most open connections; beyond it, the longest stalled is closed
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections)]
    max_connections: NonZeroUsize,
    /// Refuse a request that stalls for this long
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl Limiting {
    pub(super) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.connections = self.max_connections;
        limits.timeout = Duration::from_secs(self.timeout);
        limits
    }
}

pub(super) fn listen(address: &str, is_open_to_all: bool) -> Result<TcpListener, Failure> {
    let bind = || {
        let addresses: Vec<_> = address.to_socket_addrs().map_err(Failure::input)?.collect();
        let is_local = |address: &SocketAddr| address.ip().to_canonical().is_loopback();
        if is_open_to_all && !addresses.iter().all(is_local) {
            let reason = "anyone who reaches a new board could take it; add --administrator with \
                          the fingerprint that `lattice mix init administrator` printed";
            return Err(Failure::input(reason));
        }
        TcpListener::bind(&addresses[..]).map_err(|error| {
            let is_taken = error.kind() == std::io::ErrorKind::AddrInUse;
            Failure::new(if is_taken { Status::SystemFault } else { Status::BadInput }, error)
        })
    };
    bind().map_err(|failure| failure.about(format_args!("--listen {address}")))
}

pub(crate) fn warn_of_faults() -> impl Fn(&lattice_store::Error) + Send + Sync {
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

/// Says what is served, and then serves it until the process ends.
pub(super) fn announce(
    server: Server,
    (key, head): (VerifyingKey, Option<Checkpoint>),
    public: Option<&Path>,
    console: &Console,
) -> Result<Status, Failure> {
    if !server.address().ip().is_loopback() {
        console.note("warning: this is plain HTTP; put a TLS proxy between it and the voters");
    }
    let (url, key) = (server.url(), hex::encode(key.digest()));
    let records = head.map_or(0, |head| head.size());
    let mut lines = format!("Serving {records} records at {url}\nKey fingerprint: {key}");
    if let Some(public) = public {
        lines += &format!("\nPublic key: {}", public.display());
    }
    if let Some(directory) = public.and_then(Path::parent)
        && !tripwire_mixnet::net::is_key_copied(directory)
    {
        let command = format!("lattice board backup-key --dir {} --out FILE", directory.display());
        lines += &format!("\nNext, copy the secret key to another disk: {command}");
    }
    console.event(lines, &json!({"url": url, "fingerprint": key, "records": records}))?;
    server.wait()
}
