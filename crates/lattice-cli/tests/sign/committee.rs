//! Keys, rosters and command lines that the tests share.

use gks23::KeyShare;
use lattice_net::{Message, Roster};
use tokio::net::TcpSocket;

use crate::desk::{Desk, Process, identity};

const NAMES: [&str; 5] = ["alice", "bob", "carol", "dave", "erin"];

/// Only an answer from every peer ends a run with this timeout.
pub(crate) const PATIENT: &str = "--timeout 600";

impl Desk {
    /// Holds the file `app`, and a key in `keys` that was made with these flags.
    pub(crate) fn with_key(flags: &str) -> Self {
        let desk = Self::new();
        desk.write("app", "release 1.0");
        desk.output(&format!("sign keygen --local --out keys {flags}"));
        desk
    }

    pub(crate) fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(crate) fn share(&self, party: usize) -> KeyShare {
        KeyShare::from_bytes(&self.read(&format!("keys/share-{party}.key"))).unwrap()
    }

    pub(crate) fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(name)).unwrap();
    }

    /// Every name in a folder, hidden ones too.
    pub(crate) fn entries(&self, folder: &str) -> Vec<String> {
        let names = self.path(folder).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn remaining(&self, party: usize) -> u64 {
        self.json(&format!("sign show keys/share-{party}.key"))["remaining"].as_u64().unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_verifies(&self, signature: &str) {
        self.output(&format!("sign verify app --public keys/public.key --signature {signature}"));
    }
}

/// The command that signs `app` with these shares on one machine.
pub(crate) fn create(shares: &[usize], out: &str) -> String {
    let shares: String = shares.iter().map(|i| format!(" --share keys/share-{i}.key")).collect();
    format!("sign create app --out {out}{shares}")
}

/// A desk with `r.toml`, whose ports no other test can be given.
pub(crate) struct Committee {
    pub(crate) desk: Desk,
    pub(crate) roster: Roster,
    /// On Linux a party can listen on a port while it is held.
    _ports: Vec<TcpSocket>,
}

impl Committee {
    pub(crate) fn new(desk: Desk, count: usize) -> Self {
        let (mut roster, mut ports) = (Roster::new(), Vec::new());
        for name in &NAMES[..count] {
            let port = TcpSocket::new_v4().unwrap();
            port.set_reuseaddr(true).unwrap();
            port.bind(([127, 0, 0, 1], 0).into()).unwrap();
            let (address, identity) = (port.local_addr().unwrap(), identity(name));
            desk.write(&format!("{name}.id"), identity.to_bytes());
            desk.write(&format!("{name}.id.pub"), identity.public().to_string());
            desk.output(&format!(
                "roster add r.toml --name {name} --address {address} --public {name}.id.pub"
            ));
            roster.add(name, address.into(), identity.public().clone()).unwrap();
            ports.extend(cfg!(target_os = "linux").then_some(port));
        }
        Self { desk, roster, _ports: ports }
    }

    /// A command line with the flags that make it one party's.
    pub(crate) fn line(&self, party: usize, command: &str) -> String {
        format!("{command} --roster r.toml --id {}.id", NAMES[party - 1])
    }

    pub(crate) fn start(&self, party: usize, command: &str) -> Process {
        self.desk.start(&self.line(party, command))
    }
}
