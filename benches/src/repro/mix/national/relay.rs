//! A relay on loopback that counts one role's bytes.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

/// Bytes of HTTP, as the client sees them.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub(super) down: u64,
    pub(super) up: u64,
}

impl Traffic {
    pub(super) fn add(&mut self, more: Self) {
        self.down += more.down;
        self.up += more.up;
    }

    /// As the server sees them.
    pub(super) fn reversed(self) -> Self {
        Self { down: self.up, up: self.down }
    }
}

#[derive(Default)]
struct Shared {
    down: AtomicU64,
    up: AtomicU64,
    stopped: AtomicBool,
}

pub(super) struct Relay {
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl Relay {
    pub(super) fn to(server: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let relay = Self { address: listener.local_addr()?, shared: Arc::default() };
        let shared = relay.shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().take_while(|_| !shared.stopped.load(Relaxed)) {
                let shared = shared.clone();
                // A failure closes the connection, and the client reports that.
                thread::spawn(move || join(&client?, &TcpStream::connect(server)?, &shared));
            }
        });
        Ok(relay)
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(super) fn traffic(&self) -> Traffic {
        Traffic { down: self.shared.down.load(Relaxed), up: self.shared.up.load(Relaxed) }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Relaxed);
        // This wakes the listener.
        drop(TcpStream::connect(self.address));
    }
}

fn join(client: &TcpStream, server: &TcpStream, shared: &Shared) -> io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| copy(client, server, &shared.up));
        copy(server, client, &shared.down);
    });
    Ok(())
}

fn copy(mut from: &TcpStream, mut to: &TcpStream, count: &AtomicU64) {
    let mut buffer = vec![0; 256 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        count.fetch_add(length as u64, Relaxed);
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    drop(to.shutdown(Shutdown::Write));
}
