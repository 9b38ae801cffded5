//! Stands at each validator's address in the roster, and can cut the link between two of them.

use std::collections::BTreeMap;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{fs, io, thread};

#[derive(Clone, Default)]
pub(crate) struct Relay(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// Each party's process.
    processes: BTreeMap<usize, u32>,
    cut: Option<[usize; 2]>,
    /// Each with its two parties, in order.
    connections: Vec<([usize; 2], TcpStream)>,
    refused: usize,
}

impl Relay {
    /// Gives the address at which it takes the calls for this party.
    pub(crate) fn front(&self, party: usize, behind: SocketAddr) -> SocketAddr {
        let (listener, relay) = (TcpListener::bind("127.0.0.1:0").unwrap(), self.clone());
        let address = listener.local_addr().unwrap();
        thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|caller| _ = relay.connect(caller, party, behind));
        });
        address
    }

    pub(crate) fn register(&self, party: usize, process: u32) {
        self.0.lock().unwrap().processes.insert(party, process);
    }

    /// Mends any earlier cut.
    pub(crate) fn cut(&self, pair: Option<[usize; 2]>) {
        let mut state = self.0.lock().unwrap();
        state.cut = pair;
        let severed = state.connections.extract_if(.., |(parties, _)| Some(*parties) == pair);
        severed.for_each(|(_, socket)| _ = socket.shutdown(Shutdown::Both));
    }

    /// How many calls it has refused because of a cut.
    pub(crate) fn refused(&self) -> usize {
        self.0.lock().unwrap().refused
    }

    fn connect(&self, near: TcpStream, callee: usize, behind: SocketAddr) -> io::Result<()> {
        let mut state = self.0.lock().unwrap();
        let caller = state.caller(&near)?;
        let pair = [caller.min(callee), caller.max(callee)];
        if state.cut == Some(pair) {
            state.refused += 1;
            return Ok(());
        }
        let far = TcpStream::connect(behind)?;
        state.connections.push((pair, near.try_clone()?));
        for (mut from, mut to) in [(near.try_clone()?, far.try_clone()?), (far, near)] {
            to.set_nodelay(true)?;
            thread::spawn(move || {
                let _ = io::copy(&mut from, &mut to);
                let _ = to.shutdown(Shutdown::Both);
            });
        }
        Ok(())
    }
}

impl State {
    /// TLS hides who calls, so this asks Linux which of our validators holds the other end.
    fn caller(&self, near: &TcpStream) -> io::Result<usize> {
        let [theirs, ours] =
            [near.peer_addr()?, near.local_addr()?].map(|it| format!(":{:04X}", it.port()));
        let table = fs::read_to_string("/proc/net/tcp")?;
        let mut rows = table.lines().map(|row| Vec::from_iter(row.split_whitespace()));
        let row = rows.find(|row| row[1].ends_with(&theirs) && row[2].ends_with(&ours));
        let socket = format!("socket:[{}]", row.ok_or(io::ErrorKind::NotFound)?[9]);
        let holds = |process: u32| {
            let files = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
            files
                .flat_map(|file| file.path().read_link())
                .any(|target| target.as_os_str() == &*socket)
        };
        let found = self.processes.iter().find(|(_, process)| holds(**process));
        found.map(|(party, _)| *party).ok_or(io::ErrorKind::NotFound.into())
    }
}
