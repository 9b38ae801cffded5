//! A mirror against a board that cheats, and against strangers.

use tempfile::TempDir;

use super::*;
use crate::{Cause, Checkpoint, Cosignature, Statement, merkle, note_key_copied};

fn key(number: u8) -> SigningKey {
    SigningKey::from_seed(&[number; 32])
}

fn open(directory: &TempDir) -> Mirror {
    let follows = |board: &VerifyingKey| *board == key(0).verifying_key();
    Mirror::open(directory, key(9), follows, &Storage::default()).unwrap()
}

/// Each letter is a record.
fn statement(log: &str) -> Statement {
    let leaves = Vec::from_iter(log.as_bytes().chunks(1).map(leaf_hash));
    Statement { origin: "letters".to_owned(), size: log.len() as u64, root: merkle::root(&leaves) }
}

fn body(old: u64, new: &str, checkpoint: Checkpoint, sender: u8) -> Vec<u8> {
    let push = Push { old, checkpoint: Some(checkpoint), is_alone: true, ..Push::default() };
    Signed::write(&push, &key(sender), &Vec::from_iter(new.as_bytes().chunks(1)))
}

fn push(old: u64, new: &str, log: &str) -> Vec<u8> {
    body(old, new, Checkpoint::sign(statement(log), &key(0), 5), 0)
}

#[test]
fn a_mirror_cosigns_only_its_boards_word_on_a_log_that_extends_its_own() {
    let directory = TempDir::new().unwrap();
    let refusal = |mirror: &Mirror, body: &[u8]| match mirror.0.take_push(body) {
        Err(Error::Refused(refusal)) => crate::protocol::write_refusal(&refusal),
        other => panic!("{other:?}"),
    };
    let signed = |log, signer| Checkpoint::sign(statement(log), &key(signer), 5);
    let mirror = open(&directory);
    assert!(refusal(&mirror, &push(0, "ab", "ab")).1.starts_with("key-not-copied"));
    note_key_copied(&directory).unwrap();
    assert!(refusal(&mirror, &body(0, "x", signed("x", 1), 1)).1.starts_with("other-board"));
    let line: Cosignature =
        mirror.0.take_push(&push(0, "ab", "ab")).unwrap().trim().parse().unwrap();
    assert!(statement("ab").is_signed(&line, "letters/mirror", &key(9).verifying_key()));
    drop(mirror);

    let mirror = open(&directory);
    let mut forged = push(2, "c", "abc");
    forged[1 + VerifyingKey::LEN + 4 + 8] ^= 1;
    let renamed = Statement { origin: "other".to_owned(), ..statement("abc") };
    for (body, status, start) in [
        (push(1, "xc", "axc"), 409, "out-of-step: 2 records"),
        (push(3, "d", "abcd"), 409, "out-of-step: 2 records"),
        (push(2, "c", "axc"), 422, "fork"),
        (push(2, "", "ax"), 422, "fork"),
        (push(2, "", "a"), 422, "fork"),
        (push(2, "x", "abc"), 422, "fork"),
        (push(2, "c", "abcd"), 422, "fork"),
        (body(2, "c", Checkpoint::sign(renamed, &key(0), 5), 0), 422, "fork"),
        (body(2, "c", signed("abc", 1), 0), 422, "signature"),
        (body(2, "c", signed("abc", 0), 1), 422, "other-board"),
        (forged, 422, "signature"),
        (b"\x02".to_vec(), 400, "bad-request"),
    ] {
        let found = refusal(&mirror, &body);
        assert!(found.0 == status && found.1.starts_with(start), "{found:?}, not {start}");
    }
    let head = mirror.published().checkpoint().unwrap().unwrap();
    assert_eq!((head.statement, head.cosignatures), (statement("ab"), vec![line]));
    assert_eq!(mirror.0.append(b"c".into()).unwrap_err().cause(), Some(&Cause::ReadOnly));
    mirror.0.take_push(&push(2, "c", "abc")).unwrap();
    drop(mirror);

    let error = Mirror::open(&directory, key(9), |_| false, &Storage::default()).unwrap_err();
    assert!(error.to_string().contains("another board"), "{error}");
}

#[test]
fn version_1_of_a_push_stays_as_it_is() {
    let golden = include_bytes!("../../../tests/board/golden/push-v1.bin");
    let Signed { board, push, records } = Signed::read(golden).unwrap();
    assert_eq!((board, &records[..]), (key(0).verifying_key(), &[&b"c"[..]][..]));
    assert_eq!((push.old, push.is_alone, push.mark.as_deref()), (2, true, Some("noon")));
    assert_eq!(push.checkpoint.as_ref().unwrap().statement, statement("abc"));
    assert_eq!((&*push.held[0].0, &push.held[0].1.statement), ("dawn", &statement("ab")));
    assert_eq!(push.files[0].file, crate::Attachment::of("map", b"xy", 1));
    let unsigned = golden.len() - 5 - SigningKey::SIGNATURE_LEN;
    assert!(Signed::write(&push, &key(0), &records)[..unsigned] == golden[..unsigned]);
}

#[test]
fn a_wiped_board_starts_from_the_highest_time_that_its_mirror_has_seen() {
    let (directory, wiped) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    note_key_copied(&directory).unwrap();
    for (old, time) in [900, 0, 7, 0].into_iter().enumerate() {
        let checkpoint = Checkpoint::sign(statement(&"abcd"[..=old]), &key(0), time);
        let body = body(old as u64, &"abcd"[old..=old], checkpoint, 0);
        open(&directory).0.take_push(&body).unwrap();
    }
    let mirror = open(&directory);
    let status = Status::read(&mirror.0.mirror_status().unwrap().write()).unwrap();
    assert_eq!([status.last, status.latest].map(|it| it.unwrap().board.time), [0, 900]);
    let sources = [&*mirror.into_replica()];
    let board = Board::restore(&wiped, key(0), Blind, &Storage::default(), &sources).unwrap();
    assert_eq!(board.checkpoint().unwrap().unwrap().board.time, 900);
}

#[cfg(feature = "server")]
#[test]
fn only_the_head_of_the_next_push_earns_room_and_a_forged_one_is_dropped_at_once() {
    use std::io::{Read, Write};
    use std::net::{TcpListener, TcpStream};

    let directory = TempDir::new().unwrap();
    note_key_copied(&directory).unwrap();
    let (mirror, first) = (open(&directory), push(0, "ab", "ab"));
    let awaits = |body: &[u8]| mirror.0.awaits_push(Signed::head_of(body).unwrap().unwrap());
    assert!(awaits(&first).unwrap());
    mirror.0.take_push(&first).unwrap();
    assert!(!awaits(&first).unwrap() && !awaits(&push(2, "", "ab")).unwrap());

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = crate::Server::start_mirror(mirror, listener, Default::default(), |_| ()).unwrap();
    let foreign = body(2, "c", Checkpoint::sign(statement("abc"), &key(1), 5), 1);
    for (start, status) in [(foreign, b"HTTP/1.1 422"), (vec![0xff; 2000], b"HTTP/1.1 400")] {
        let (mut stream, mut answer) = (TcpStream::connect(server.address()).unwrap(), [0; 12]);
        let head = b"POST /v1/mirror HTTP/1.1\r\nhost: mirror\r\ncontent-length: 4000000\r\n\r\n";
        stream.write_all(&[&head[..], &start].concat()).unwrap();
        stream.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, status);
    }
}
