//! A board whose answers a test can change.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::Mutex;

use bulletin_board::{self as board, Client, Hash, Published};

use super::Served;

/// Changes one byte. In a checkpoint, it lies within the board's signature.
pub(super) fn spoil(bytes: &mut [u8]) {
    let at = 300.min(bytes.len() - 1);
    bytes[at] = b'A' + u8::from(bytes[at] == b'A');
}

/// Passes on a board's answers, each after a hook has seen its name and may have changed its bytes.
pub(super) struct Relay<F>(Client, Mutex<F>);

impl<F: FnMut(&str, &mut Vec<u8>) -> bool> Relay<F> {
    pub(super) fn to(served: &Served, hook: F) -> Self {
        Self(served.remote.client.clone(), hook.into())
    }

    fn pass(&self, name: &str, mut bytes: Vec<u8>) -> Result<Vec<u8>, board::Error> {
        let arrives = self.1.lock().unwrap()(name, &mut bytes);
        let fault =
            board::NetworkFault::Unreachable { proxy: None, cause: "the line is cut".into() };
        if arrives { Ok(bytes) } else { Err(board::Error::Network { url: name.into(), fault }) }
    }

    fn note(
        &self,
        name: &str,
        note: Option<board::Checkpoint>,
    ) -> Answer<Option<board::Checkpoint>> {
        let text = self.pass(name, note.unwrap().to_string().into())?;
        Ok(board::Checkpoint::from_bytes(&text).ok())
    }
}

type Answer<T> = Result<T, board::Error>;

impl<F: FnMut(&str, &mut Vec<u8>) -> bool + Send> Published for Relay<F> {
    fn key(&self) -> Answer<board::VerifyingKey> {
        self.0.key()
    }

    fn checkpoint(&self) -> Answer<Option<board::Checkpoint>> {
        self.note("head", self.0.checkpoint()?)
    }

    fn ask(&self, path: &str) -> Answer<Option<String>> {
        self.0.ask(path)
    }

    fn marked(&self, mark: &str) -> Answer<Option<board::Checkpoint>> {
        self.note(mark, self.0.marked(mark)?)
    }

    fn records(&self, Range { start, .. }: Range<u64>) -> Answer<Vec<Vec<u8>>> {
        let record = self.0.records(start..start + 1).unwrap_or_default().concat();
        Ok(vec![self.pass(&format!("record {start}"), record)?])
    }

    fn files(&self) -> Answer<Vec<board::LoggedFile>> {
        self.0.files()
    }

    fn read_digests(&self, name: &str, bytes: Range<u64>) -> Answer<Vec<u8>> {
        self.pass(&format!("digests of {name}"), self.0.read_digests(name, bytes)?)
    }

    fn recheck(&self, name: &str, piece: board::Piece) -> Answer<()> {
        self.0.recheck(name, piece)
    }

    fn read_file(&self, name: &str, bytes: Range<u64>) -> Answer<Vec<u8>> {
        self.pass(&format!("{name} from {}", bytes.start), self.0.read_file(name, bytes)?)
    }

    fn inclusion_proof(&self, position: u64, size: u64) -> Answer<Vec<Hash>> {
        let proof = self.pass("proof", self.0.inclusion_proof(position, size)?.concat())?;
        Ok(proof.as_chunks().0.to_vec())
    }

    fn consistency_proof(&self, old: u64, new: u64) -> Answer<board::Consistency> {
        self.0.consistency_proof(old, new)
    }
}

/// Gives these bytes for every answer whose name starts so.
pub(super) fn replacing(served: &Served, start: &str, forged: &[u8]) -> impl Published {
    Relay::to(served, move |name, bytes| {
        if name.starts_with(start) {
            *bytes = forged.to_vec();
        }
        true
    })
}

/// The URL of a board that is `first` until it has answered one `request` with a lie, and `then` after.
pub(super) fn lie_once(
    first: &Served,
    request: &'static str,
    lie: String,
    then: &Served,
) -> String {
    let [mut board, then] = [first, then].map(|it| it.server.as_ref().unwrap().address());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let mut answer = move |mut client: TcpStream| -> io::Result<()> {
        let lines = BufReader::new(&client).lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\r\n");
        if board != then && head.starts_with(request) {
            board = then;
            return write!(client, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{lie}");
        }
        let mut upstream = TcpStream::connect(board)?;
        write!(upstream, "{head}\r\nconnection: close\r\n\r\n")?;
        io::copy(&mut upstream, &mut client).map(drop)
    };
    std::thread::spawn(move || listener.incoming().try_for_each(|client| answer(client?)));
    url
}

/// Changes a byte of every answer of this name.
pub(super) fn spoiling(served: &Served, faulty: &str) -> impl Published {
    Relay::to(served, move |name, bytes| {
        if name == faulty {
            spoil(bytes);
        }
        true
    })
}
