//! A board on loopback must answer or close on every request, and its storage must not fail.

use std::io::{Cursor, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::LazyLock;
use std::time::Duration;

use bulletin_board::merkle::leaf_hash;
use bulletin_board::{
    Attachment, Board, Cosignature, Error, Inspection, Limits, Logged, Past, Refusal, Rules,
    Server, SigningKey, Statement,
};
use tempfile::TempDir;

use crate::damage::Damage;

const ITEMS: &[u8] = b"01234567";

/// A record that begins with `f` has a file, and one that begins with `m` has a mark.
struct Anything;

impl Rules for Anything {
    type Facts = ();

    fn inspect(record: &[u8]) -> Result<Inspection<()>, Refusal> {
        let mut inspection = Inspection::new(leaf_hash(record), ());
        match *record {
            [b'f', name] => {
                inspection.file = Some(Attachment::of(&format!("f{name}"), ITEMS, 4));
            }
            [b'm', name] => inspection.mark = Some(format!("m{name}")),
            [_] => {}
            _ => return Err(Refusal::rule("shape", "the log would grow without end")),
        }
        Ok(inspection)
    }

    fn admit(&self, (): &(), _: &Past<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    fn apply(&mut self, _: &Logged<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn origin(&self) -> String {
        "example.org/fuzz".to_owned()
    }

    fn max_record_len(&self) -> usize {
        64
    }

    fn cosigner(&self, _: &Statement, _: &Cosignature) -> Result<u32, Refusal> {
        Ok(1)
    }
}

struct Served {
    server: Server,
    /// Each request without its version and length: the method and path, headers, and a body.
    samples: Vec<String>,
    _directory: TempDir,
}

static SERVED: LazyLock<Served> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    let board = Board::open(&directory, SigningKey::from_seed(&[1; 32]), Anything, || 1).unwrap();
    board.file_store().import(&Attachment::of("f48", ITEMS, 4), Cursor::new(ITEMS)).unwrap();
    let posted = [&b"a"[..], b"f0", b"m0"].map(|record| board.append(record.to_vec()).unwrap());
    let token = hex::encode(board.begin_upload(b"f1").unwrap().token);
    let checkpoint = posted[2].checkpoint.to_string();
    let signature = checkpoint.lines().last().unwrap();
    let samples = [
        "GET /v1/key",
        "GET /v1/checkpoint",
        "GET /v1/checkpoint/m48",
        &format!("POST /v1/checkpoint/m48\n\n{signature}"),
        "POST /v1/records\n\nf1",
        "GET /v1/records/0/2",
        "GET /v1/latest/voter-1",
        "POST /v1/uploads\n\nf1",
        &format!("PUT /v1/uploads/{token}/items-0\n\n01234567"),
        &format!("PUT /v1/uploads/{token}/digests-0\n\n{token}"),
        "GET /v1/files",
        "GET /v1/digests/f48\nRange: bytes=2-40",
        "POST /v1/recheck/f48/items-0",
        "GET /v1/files/f48\nRange: bytes=2-5",
        "GET /v1/inclusion/1/3",
        "GET /v1/consistency/1/3",
    ];
    let mut limits = Limits::default();
    limits.timeout = Duration::from_millis(50);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server::start(board, listener, limits, |fault| panic!("{fault}")).unwrap();
    Served { server, samples: samples.map(str::to_owned).to_vec(), _directory: directory }
});

pub(crate) fn run(damage: Damage<'_>) {
    let Served { server, samples, .. } = &*SERVED;
    let sample = damage.apply(samples[damage.choice(samples.len())].as_bytes());
    let text = String::from_utf8_lossy(&sample);
    let (head, body) = text.split_once("\n\n").unwrap_or((&text, ""));
    let mut lines = head.split('\n');
    let mut request = format!("{} HTTP/1.1\r\nHost: board\r\n", lines.next().unwrap_or_default());
    lines.for_each(|line| request.extend([line, "\r\n"]));
    request += &format!("Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());

    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    let outcome =
        stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_end(&mut Vec::new()));
    assert!(!outcome.is_err_and(|error| error.kind() == ErrorKind::WouldBlock), "the board hangs");
}
