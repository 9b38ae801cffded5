//! Records with files.

use std::fs;
use std::io::{self, Cursor};

use bulletin_board::merkle::leaf_hash;
use bulletin_board::*;
use tempfile::TempDir;

use crate::notices::*;

pub(crate) fn record_for(name: &str, file: &[u8]) -> Vec<u8> {
    format!("file {name} {} {}", file.len(), hex::encode(leaf_hash(file))).into()
}

pub(crate) fn long_file() -> Vec<u8> {
    (0..2 * PIECE_LEN + 5).map(|at| (at % 251) as u8).collect()
}

/// Gives the offsets that progress was reported at.
fn send(client: &Client, record: &[u8], file: &[u8]) -> Result<Vec<usize>, Error> {
    let mut offsets = Vec::new();
    client.append_with_file(record, Cursor::new(file), |done, _| offsets.push(done as usize))?;
    Ok(offsets)
}

#[test]
fn an_upload_goes_on_after_a_restart() {
    let (directory, file) = (TempDir::new().unwrap(), long_file());
    let (board, record) = (open(&directory, 1), record_for("map", &file));
    let token = board.begin_upload(&record).unwrap().token;
    board.upload(&token, 0, &file[..PIECE_LEN]).unwrap();
    assert_eq!(cause(board.append(record.clone())), Cause::OutOfStep);
    assert_eq!(cause(board.read_file("map", 0..1)), Cause::NotFound);
    drop(board);

    let (_server, client) = serve(open(&directory, 1), Limits::default());
    assert_eq!(send(&client, &record, &file).unwrap(), [PIECE_LEN, 2 * PIECE_LEN, file.len()]);
    assert_eq!(client.read_file("map", 7..PIECE_LEN as u64 + 7).unwrap(), file[7..][..PIECE_LEN]);
    assert_eq!(send(&client, &record, &file).unwrap(), [file.len()]);
    assert_eq!(head(&client).statement.size, 1);
}

#[test]
fn a_wrong_file_is_discarded_and_a_damaged_start_is_sent_again() {
    let (directory, record) = (TempDir::new().unwrap(), record_for("map", b"north"));
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    assert_eq!(cause(send(&client, &record, b"south")), Cause::WrongFile);
    assert!(matches!(
        send(&client, &record, b"west"),
        Err(Error::Usage(UsageError::FileLength { .. }))
    ));
    assert_eq!(cause(send(&client, b"no file", b"west")), Cause::BadRequest);
    assert_eq!(client.checkpoint().unwrap(), None);

    fs::write(directory.path().join("files/map"), "\0\0").unwrap();
    assert_eq!(send(&client, &record, b"north").unwrap(), [2, 5, 0, 5]);
    assert_eq!(client.read_file("map", 0..5).unwrap(), b"north");
}

#[test]
fn pieces_keep_to_their_upload_and_a_logged_file_never_changes() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    let (record, rival) = (record_for("map", b"north"), record_for("map", b"east"));
    let rival_token = board.begin_upload(&rival).unwrap().token;
    board.upload(&rival_token, 0, b"eas").unwrap();

    let Upload { token, received, length, .. } = board.begin_upload(&record).unwrap();
    assert_eq!((received, length), (0, 5));
    assert_eq!(cause(board.upload(&rival_token, 0, b"e")), Cause::OutOfStep);
    assert_eq!(cause(board.upload(&token, 1, b"o")), Cause::OutOfStep);
    assert_eq!(cause(board.upload(&token, 0, b"northern")), Cause::TooLarge);
    assert_eq!(cause(board.upload(&[0; 32], 0, b"n")), Cause::OutOfStep);
    board.upload(&token, 0, b"north").unwrap();
    board.append(record).unwrap();

    assert_eq!(cause(board.upload(&token, 5, b"")), Cause::OutOfStep);
    assert_eq!(cause(board.begin_upload(&rival)), rule("name"));
    assert_eq!(cause(board.append(rival)), rule("name"));
    for name in ["../board.sqlite", "", &"a".repeat(65)] {
        assert_eq!(cause(board.begin_upload(&record_for(name, b""))), rule("name"));
    }
    assert_eq!(board.read_file("map", 0..5).unwrap(), b"north");
    assert_eq!(cause(board.read_file("map", 0..6)), Cause::NotFound);
}

#[test]
fn a_file_that_cannot_fit_is_refused_before_its_first_byte() {
    let directory = TempDir::new().unwrap();
    let record = format!("file huge {} 00", u64::MAX);
    let board = open(&directory, 1);
    let Err(Error::Storage(error)) = board.begin_upload(record.as_bytes()) else { panic!() };
    let lattice_store::ErrorKind::Io(cause) = error.kind() else { panic!("{error}") };
    assert_eq!(cause.kind(), io::ErrorKind::StorageFull);
}

#[test]
fn a_board_keeps_its_limits_without_a_server() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    assert_eq!(cause(board.append(vec![b'a'; MAX_LEN + 1])), Cause::TooLarge);
    for bytes in [0..0, 0..PIECE_LEN as u64 + 1] {
        assert_eq!(cause(board.read_file("map", bytes)), Cause::BadRequest);
    }
}
