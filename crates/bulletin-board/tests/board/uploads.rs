//! Records with files, up to the moment that they are logged.

use std::fs;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use bulletin_board::merkle::leaf_hash;
use bulletin_board::*;
use tempfile::TempDir;

use crate::notices::*;

/// A file, with the record that promises it.
#[derive(Clone)]
pub(crate) struct Sample {
    pub(crate) file: Attachment,
    pub(crate) record: Vec<u8>,
    pub(crate) bytes: Vec<u8>,
}

/// The length of each whole piece of [`Sample::long`].
pub(crate) const STEP: u64 = 4_194_000;

impl Sample {
    pub(crate) fn new(name: &str, bytes: &[u8], item_len: usize) -> Self {
        let file = Attachment::of(name, bytes, item_len);
        Self { record: record_for(&file), file, bytes: bytes.to_vec() }
    }

    pub(crate) fn patterned(name: &str, count: usize, item_len: usize) -> Self {
        Self::new(name, &Vec::from_iter((0..count * item_len).map(|at| (at % 251) as u8)), item_len)
    }

    /// Two pieces and one item.
    pub(crate) fn long(name: &str) -> Self {
        Self::patterned(name, 2 * 4194 + 1, 1000)
    }

    /// Gives the bytes that the board had before.
    pub(crate) fn send(&self, client: &Client) -> Result<u64, Error> {
        let mut heard = Vec::new();
        let bytes = Cursor::new(&self.bytes);
        client.append_with_file(&self.record, &self.file, bytes, |done, _| heard.push(done))?;
        assert_eq!(heard.last(), Some(&self.file.byte_len()));
        Ok(heard[0])
    }

    /// The only piece of digests, which needs no proof.
    pub(crate) fn digests(&self) -> Vec<u8> {
        self.bytes.chunks(self.file.item_len).flat_map(leaf_hash).collect()
    }

    pub(crate) fn path(&self, board: impl AsRef<Path>, piece: Piece) -> PathBuf {
        board.as_ref().join("files").join(self.file.folder()).join(piece.to_string())
    }
}

pub(crate) fn record_for(Attachment { name, count, item_len, root }: &Attachment) -> Vec<u8> {
    format!("file {name} {count} {item_len} {}", hex::encode(root)).into()
}

pub(crate) fn digests(index: u64) -> Piece {
    Piece { part: Part::Digests, index }
}

pub(crate) fn items(index: u64) -> Piece {
    Piece { part: Part::Items, index }
}

#[test]
fn an_upload_goes_on_after_a_restart_with_only_the_missing_pieces() {
    let (directory, map) = (TempDir::new().unwrap(), Sample::long("map"));
    let board = open(&directory, 1);
    let Upload { token, missing, .. } = board.begin_upload(&map.record).unwrap();
    assert_eq!(missing, [digests(0), items(0), items(1), items(2)]);
    board.upload(&token, digests(0), map.digests()).unwrap();
    board.upload(&token, items(1), map.bytes[STEP as usize..][..STEP as usize].to_vec()).unwrap();
    assert_eq!(cause(board.append(map.record.clone())), Cause::OutOfStep);
    assert_eq!(cause(board.read_file("map", STEP..STEP + 1)), Cause::NotFound);
    assert_eq!(cause(board.read_digests("map", 0..1)), Cause::NotFound);
    assert_eq!(board.files().unwrap(), []);
    drop(board);

    let (_server, client) = serve(open(&directory, 1), Limits::default());
    assert_eq!(map.send(&client).unwrap(), STEP);
    assert!(client.read_file("map", 7..STEP + 7).unwrap() == map.bytes[7..][..STEP as usize]);
    assert_eq!(map.send(&client).unwrap(), map.file.byte_len());
    assert_eq!(client.files().unwrap(), [LoggedFile { position: 0, file: map.file }]);
    assert_eq!(head(&client).statement.size, 1);
}

#[test]
fn only_the_right_bytes_are_stored() {
    let (directory, map) = (TempDir::new().unwrap(), Sample::new("map", b"north", 1));
    let (board, south) = (open(&directory, 1), Sample::new("map", b"south", 1));
    let token = board.begin_upload(&map.record).unwrap().token;
    let send = |piece, bytes: &[u8]| board.upload(&token, piece, bytes.to_vec());
    assert_eq!(cause(send(items(0), b"north")), Cause::OutOfStep);
    for wrong in [south.digests(), map.file.root.to_vec(), [map.digests(), vec![0; 32]].concat()] {
        assert_eq!(cause(send(digests(0), &wrong)), Cause::WrongFile);
    }
    send(digests(0), &map.digests()).unwrap();
    for wrong in ["south", "nort", "northern", ""] {
        assert_eq!(cause(send(items(0), wrong.as_bytes())), Cause::WrongFile);
    }
    assert_eq!(cause(send(items(1), b"north")), Cause::NotFound);
    assert_eq!(cause(send(digests(u64::MAX), b"")), Cause::NotFound);
    assert_eq!(cause(board.upload(&[0; 32], items(0), b"north".into())), Cause::OutOfStep);
    assert_eq!(board.begin_upload(&map.record).unwrap().missing, [items(0)]);
}

#[test]
fn a_piece_of_digests_is_taken_only_in_its_own_place() {
    let (directory, roll) = (TempDir::new().unwrap(), Sample::patterned("roll", (2 << 16) + 1, 3));
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    roll.send(&client).unwrap();
    let stored = |index| fs::read(roll.path(&directory, digests(index))).unwrap();
    let elsewhere = TempDir::new().unwrap();
    let store = FileStore::local(&elsewhere).unwrap();
    assert_eq!(cause(store.put(&roll.file, digests(1), stored(0))), Cause::WrongFile);
    (0..3).for_each(|index| store.put(&roll.file, digests(index), stored(index)).unwrap());
    assert_eq!(store.missing(&roll.file).unwrap(), [items(0), items(1)]);
}

#[test]
fn an_author_hears_that_its_own_file_is_wrong() {
    let (directory, map) = (TempDir::new().unwrap(), Sample::new("map", b"north", 1));
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    let mistake = |sample: Sample| match sample.send(&client) {
        Err(Error::Usage(mistake)) => mistake.to_string(),
        other => panic!("{other:?}"),
    };
    let with = |bytes: &str| Sample { bytes: bytes.into(), ..map.clone() };
    assert_eq!(mistake(with("south")), "the file map does not match the record");
    assert_eq!(mistake(with("west")), "the file has 4 bytes, but its record says 5");
    let other = Sample { record: map.record.clone(), ..Sample::new("map", b"south", 1) };
    assert_eq!(mistake(other), "the attachment map does not match the record");
    assert_eq!(cause(Sample { record: "none".into(), ..map }.send(&client)), Cause::BadRequest);
    assert_eq!(client.checkpoint().unwrap(), None);
}

#[test]
fn a_rival_takes_the_place_of_an_upload_but_never_of_a_logged_file() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    let (map, rival) = (Sample::new("map", b"north", 1), Sample::new("map", b"south", 1));
    let upload = |sample: &Sample| {
        let Upload { token, missing, .. } = board.begin_upload(&sample.record).unwrap();
        assert_eq!(missing, [digests(0), items(0)]);
        board.upload(&token, digests(0), sample.digests()).unwrap();
        board.upload(&token, items(0), sample.bytes.clone()).unwrap();
        token
    };
    let rival_token = upload(&rival);
    let token = upload(&map);
    assert_eq!(cause(board.upload(&rival_token, digests(0), rival.digests())), Cause::OutOfStep);
    assert_eq!(cause(board.append(rival.record.clone())), Cause::OutOfStep);
    assert_eq!(fs::read_dir(directory.path().join("files")).unwrap().count(), 1);
    board.append(map.record).unwrap();

    assert_eq!(cause(board.upload(&token, items(0), rival.bytes)), Cause::WrongFile);
    assert_eq!(cause(board.begin_upload(&rival.record)), rule("name"));
    assert_eq!(cause(board.append(rival.record)), rule("name"));
    assert_eq!(board.read_file("map", 0..5).unwrap(), b"north");
    assert_eq!(cause(board.read_file("map", 0..6)), Cause::NotFound);
}

#[test]
fn a_file_that_cannot_be_or_cannot_fit_is_refused_before_its_first_byte() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    let record = |name: &str, count, item_len| {
        record_for(&Attachment { name: name.into(), count, item_len, root: [0; 32] })
    };
    for name in ["../board.sqlite", "", &"a".repeat(65)] {
        assert_eq!(cause(board.begin_upload(&record(name, 1, 1))), rule("name"));
    }
    for (count, item_len) in [(0, 1), (1, 0), (1, MAX_ITEM_LEN + 1), (u64::MAX, 7)] {
        assert_eq!(cause(board.begin_upload(&record("odd", count, item_len))), rule("file"));
        assert_eq!(cause(board.append(record("odd", count, item_len))), rule("file"));
    }
    let huge = board.begin_upload(&record("huge", 2 << 20, MAX_ITEM_LEN));
    let Err(Error::Storage(error)) = huge else { panic!() };
    let lattice_store::ErrorKind::Io(cause) = error.kind() else { panic!("{error}") };
    assert_eq!(cause.kind(), io::ErrorKind::StorageFull);
}

#[test]
fn uploads_at_once_need_none_of_the_memory_for_bodies() {
    let (directory, mut limits) = (TempDir::new().unwrap(), Limits::default());
    limits.body_bytes = 1000;
    let (_server, client) = serve(open(&directory, 1), limits);
    std::thread::scope(|scope| {
        for name in ["a", "b", "c"] {
            scope.spawn(|| Sample::long(name).send(&client).unwrap());
        }
    });
    assert_eq!(client.files().unwrap().len(), 3);
}

#[test]
fn a_board_keeps_its_limits_without_a_server() {
    let directory = TempDir::new().unwrap();
    let (board, empty) = (open(&directory, 1), Sample::new("empty", b"", 9));
    assert_eq!(cause(board.append(vec![b'a'; MAX_LEN + 1])), Cause::TooLarge);
    board.append(empty.record).unwrap();
    for bytes in [0..0, 0..FILE_PIECE_LEN as u64 + 1] {
        assert_eq!(cause(board.read_file("empty", bytes)), Cause::BadRequest);
    }
}
