//! Rules whose records are lines of text.
//!
//! | Record | Meaning |
//! |---|---|
//! | `file NAME COUNT ITEM-LENGTH ROOT` | It has this file. The rules read one that is named `roll`. |
//! | `mark NAME` | Its checkpoint is kept for witnesses. |
//! | `after SIZE ROOT` | It is taken only if the log had this root at this size. |
//! | `from TIME` | It is taken only from this time on. |
//! | `panic` | The rules panic. |

use std::net::TcpListener;
use std::path::Path;

use bulletin_board::merkle::leaf_hash;
use bulletin_board::*;

pub(crate) const ORIGIN: &str = "example.org/notices";
pub(crate) const MAX_LEN: usize = 100_000;

pub(crate) struct Notices;

impl Rules for Notices {
    type Facts = String;

    fn inspect(record: &[u8]) -> Result<Inspection<String>, Refusal> {
        let text = str::from_utf8(record).map_err(|_| Refusal::rule("binary", "it is not text"))?;
        let mut inspection = Inspection::new(leaf_hash(record), text.to_owned());
        match words(text)[..] {
            ["file", name, count, item_len, root] => {
                let (count, item_len) = (count.parse().unwrap(), item_len.parse().unwrap());
                let root = hex::FromHex::from_hex(root).unwrap();
                inspection.file = Some(Attachment { name: name.to_owned(), count, item_len, root });
            }
            ["mark", name, ..] => inspection.mark = Some(name.to_owned()),
            _ => {}
        }
        Ok(inspection)
    }

    fn admit(&self, text: &String, past: &Past<'_>) -> Result<(), Refusal> {
        let root_at = |size: &str| past.root_at(size.parse().unwrap()).map(hex::encode);
        match words(text)[..] {
            ["after", size, root] if root_at(size).as_deref() != Some(root) => {
                Err(Refusal::rule("root", "the log never had this root"))
            }
            ["from", time] if past.now() < time.parse().unwrap() => {
                Err(Refusal::rule("early", "it is too early"))
            }
            ["panic"] => panic!("the rules were asked to"),
            _ => Ok(()),
        }
    }

    fn apply(&mut self, record: &Logged<'_>) -> Result<(), Error> {
        let roll = record.file.filter(|file| file.attachment().name == "roll");
        roll.map_or(Ok(()), |roll| roll.read(|_| Ok(())))
    }

    fn origin(&self) -> String {
        ORIGIN.to_owned()
    }

    fn max_record_len(&self) -> usize {
        MAX_LEN
    }

    fn cosigner(&self, statement: &Statement, line: &Cosignature) -> Result<u32, Refusal> {
        let signed = |&at: &u8| statement.is_signed(line, "witness", &key(at).verifying_key());
        (1..=2).find(signed).map(u32::from).ok_or_else(|| Refusal::rule("stranger", "who?"))
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split(' ').take(5).collect()
}

/// Key 0 is the board's, and keys 1 and 2 are the witnesses'.
pub(crate) fn key(number: u8) -> SigningKey {
    SigningKey::from_seed(&[number; 32])
}

pub(crate) fn try_open(directory: impl AsRef<Path>, now: u64) -> Result<Board<Notices>, Error> {
    Board::open(directory, key(0), Notices, move || now)
}

pub(crate) fn open(directory: impl AsRef<Path>, now: u64) -> Board<Notices> {
    try_open(directory, now).unwrap()
}

pub(crate) fn post(board: &Board<Notices>, text: &str) -> Posted {
    board.append(text.into()).unwrap()
}

pub(crate) fn head(board: &dyn Published) -> Checkpoint {
    board.checkpoint().unwrap().unwrap()
}

pub(crate) fn serve(board: Board<Notices>, limits: Limits) -> (Server, Client) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server::start(board, listener, limits, |_| ()).unwrap();
    let client = Client::new(&server.url()).unwrap();
    (server, client)
}

pub(crate) fn all_records(board: &dyn Published) -> Vec<Vec<u8>> {
    let (mut records, size) = (Vec::new(), head(board).statement.size);
    while (records.len() as u64) < size {
        records.extend(board.records(records.len() as u64..size).unwrap());
    }
    records
}

#[track_caller]
pub(crate) fn cause<T: std::fmt::Debug>(answer: Result<T, Error>) -> Cause {
    match answer {
        Err(Error::Refused(refusal)) => refusal.cause,
        other => panic!("expected a refusal, found {other:?}"),
    }
}

pub(crate) fn rule(code: &str) -> Cause {
    Cause::Rule(code.to_owned())
}
