//! Logged files that are lost or damaged, and files of the first layout.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use bulletin_board::*;
use tempfile::TempDir;

use crate::downloads::fetch;
use crate::notices::*;
use crate::uploads::{STEP, Sample, digests, items};

pub(crate) fn flip(path: impl AsRef<Path>, at: u64) {
    let mut bytes = fs::read(&path).unwrap();
    bytes[at as usize] ^= 1;
    fs::write(path, bytes).unwrap();
}

#[track_caller]
fn assert_lacks(board: &dyn Published, sample: &Sample, piece: Piece) {
    let Err(Error::Refused(refusal)) = fetch(board, &sample.file) else { panic!() };
    let words = format!("lacks {piece} of the file {}", sample.file.name);
    assert!(refusal.cause == Cause::Missing && refusal.reason.contains(&words), "{refusal}");
}

/// A board's directory that has logged this file.
fn logged(sample: &Sample) -> TempDir {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    board.file_store().import(&sample.file, Cursor::new(&sample.bytes)).unwrap();
    board.append(sample.record.clone()).unwrap();
    directory
}

/// The same in the first layout.
fn logged_whole(sample: &Sample) -> TempDir {
    let directory = logged(sample);
    let files = directory.path().join("files");
    fs::remove_dir_all(files.join(sample.file.folder())).unwrap();
    fs::write(files.join(&sample.file.name), &sample.bytes).unwrap();
    directory
}

#[test]
fn a_reader_finds_the_damage_and_anyone_sends_that_piece_again() {
    let map = Sample::long("map");
    let (directory, total) = (logged(&map), map.file.byte_len());
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    for (piece, there) in [(items(1), total - STEP), (digests(0), total)] {
        client.recheck("map", piece).unwrap();
        flip(map.path(&directory, piece), 5);
        assert_lacks(&client, &map, piece);
        assert!(map.path(&directory, piece).with_extension("damaged").exists());
        assert_eq!(map.send(&client).unwrap(), there);
        assert!(fetch(&client, &map.file).unwrap() == map.bytes);
    }
    assert_eq!(head(&client).statement.size, 1);
}

#[test]
fn damaged_digests_never_condemn_sound_items_or_keep_them_out() {
    let map = Sample::new("map", b"north", 1);
    let directory = logged(&map);
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    flip(map.path(&directory, digests(0)), 0);
    assert_eq!(cause(client.recheck("map", items(0))), Cause::Missing);
    assert_eq!(client.read_file("map", 0..5).unwrap(), b"north");
    map.send(&client).unwrap();

    flip(map.path(&directory, digests(0)), 0);
    fs::write(map.path(&directory, items(0)), "nor").unwrap();
    assert_eq!(map.send(&client).unwrap(), 0);
    assert_eq!(fetch(&client, &map.file).unwrap(), b"north");
}

#[test]
fn a_board_starts_without_a_file_unless_its_rules_read_it() {
    let map = Sample::new("map", b"north", 1);
    let directory = logged(&map);
    fs::remove_dir_all(directory.path().join("files")).unwrap();
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    assert_lacks(&client, &map, digests(0));
    assert_eq!(cause(client.read_file("map", 0..5)), Cause::Missing);
    map.send(&client).unwrap();
    assert_eq!(fetch(&client, &map.file).unwrap(), b"north");

    let roll = Sample::new("roll", b"voters", 2);
    let directory = logged(&roll);
    flip(roll.path(&directory, items(0)), 0);
    for _ in 0..2 {
        assert!(try_open(&directory, 1).unwrap_err().to_string().contains("the file roll"));
    }
    let store = FileStore::local(directory.path().join("files")).unwrap();
    store.import(&roll.file, Cursor::new(&roll.bytes)).unwrap();
    open(&directory, 1);
}

#[test]
fn a_whole_file_is_served_and_repaired_without_being_changed() {
    let map = Sample::long("roll");
    let directory = logged_whole(&map);
    assert!(fetch(&open(&directory, 1), &map.file).unwrap() == map.bytes);
    assert!(!map.path(&directory, items(0)).exists());

    let (server, client) = serve(open(&directory, 1), Limits::default());
    let whole = directory.path().join("files/roll");
    flip(&whole, STEP);
    assert_lacks(&client, &map, items(1));
    assert_eq!(map.send(&client).unwrap(), map.file.byte_len() - STEP);
    drop(server);
    assert!(fetch(&open(&directory, 1), &map.file).unwrap() == map.bytes);
    flip(&whole, STEP);
    assert!(fs::read(whole).unwrap() == map.bytes);
}

#[test]
fn a_whole_file_that_never_matched_counts_for_nothing() {
    let map = Sample::new("map", b"north", 1);
    let directory = logged_whole(&map);
    flip(directory.path().join("files/map"), 0);
    fs::write(directory.path().join("files/left"), "south").unwrap();
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    assert_eq!(cause(client.read_file("map", 0..5)), Cause::Missing);
    let left = Sample::new("left", b"north", 1);
    assert_eq!(cause(client.append(&left.record)), Cause::OutOfStep);
    for sample in [map, left] {
        assert_eq!(sample.send(&client).unwrap(), 0);
        assert_eq!(fetch(&client, &sample.file).unwrap(), b"north");
    }
}

#[test]
fn a_store_copies_one_file_from_two_damaged_boards() {
    let (map, directory) = (Sample::long("map"), TempDir::new().unwrap());
    let (boards, store) = ([logged(&map), logged(&map)], FileStore::local(&directory).unwrap());
    flip(map.path(&boards[0], items(0)), 0);
    flip(map.path(&boards[1], items(1)), 0);
    assert_eq!(cause(store.copy_from(&open(&boards[0], 1), &map.file)), Cause::Missing);
    assert_eq!(store.missing(&map.file).unwrap(), [items(0)]);
    flip(directory.path().join(map.file.folder()).join("digests-0"), 0);
    store.copy_from(&open(&boards[1], 1), &map.file).unwrap();
    assert_eq!(store.scrub(&map.file).unwrap(), []);
}

#[test]
fn the_layout_is_golden() {
    let map = Sample::new("map", b"abcd", 2);
    let (directory, golden) = (logged(&map), include_str!("golden/files-v2.txt"));
    let line = |piece| {
        let bytes = hex::encode(fs::read(map.path(&directory, piece)).unwrap());
        format!("{}/{piece} {bytes}\n", map.file.folder())
    };
    assert_eq!([digests(0), items(0)].map(line).concat(), golden);
}
