//! Parties on loopback.

use std::io;
use std::net::SocketAddr;

use lattice_net::{Identity, Message, Roster};
use tokio::net::TcpSocket;

use super::Scratch;

pub(crate) const NAMES: [&str; 5] = ["alice", "bob", "carol", "dave", "erin"];
/// Only an answer from every peer ends a run with this timeout.
pub(crate) const PATIENT: &str = "--timeout 600";

pub(crate) fn identity(name: &str) -> Identity {
    Identity::from_seed(&std::array::from_fn(|at| name.as_bytes()[at % name.len()]))
}

/// A command line with the flags that make it that of a party among [`NAMES`], counted from 1.
pub(crate) fn as_party(party: usize, line: &str) -> String {
    format!("{line} --roster r.toml --id {}.id", NAMES[party - 1])
}

impl Scratch {
    /// Also holds `NAME.id` and `NAME.id.pub` for each name.
    pub(crate) fn with_identities(self, names: &[&str]) -> Self {
        for name in names {
            self.write(&format!("{name}.id"), identity(name).to_bytes());
            self.write(&format!("{name}.id.pub"), identity(name).public().to_string());
        }
        self
    }

    /// Also holds the identities of these parties, and their `r.toml`.
    pub(crate) fn with_roster(mut self, names: &[&str]) -> Self {
        self.write_roster(&Vec::from_iter(names.iter().map(|&name| (name, identity(name)))));
        self.with_identities(names)
    }

    pub(crate) fn write_roster(&mut self, parties: &[(&str, Identity)]) {
        let mut roster = Roster::new();
        self.ports = parties.iter().map(|_| Port::on_loopback()).collect();
        for ((name, identity), port) in parties.iter().zip(&self.ports) {
            roster.add(name, port.address.into(), identity.public().clone()).unwrap();
        }
        self.write("r.toml", roster.to_string());
    }

    pub(crate) fn roster(&self) -> Roster {
        self.text("r.toml").parse().unwrap()
    }
}

/// A port that no other test can be given. On Linux a party can listen on it while it is held.
pub(crate) struct Port {
    pub(crate) address: SocketAddr,
    _held: Option<TcpSocket>,
}

impl Port {
    pub(crate) fn reserve(address: SocketAddr) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let address = socket.local_addr()?;
        Ok(Self { address, _held: cfg!(target_os = "linux").then_some(socket) })
    }

    pub(crate) fn on_loopback() -> Self {
        Self::reserve(([127, 0, 0, 1], 0).into()).unwrap()
    }
}
