//! Files that follow their records, and copies that are damaged.

use std::io::Cursor;
use std::ops::Range;

use bulletin_board::*;

use crate::mirrors::{post, post_file};
use crate::notices::{all_records, cause};
use crate::sites::*;

#[test]
fn a_long_file_follows_its_record_and_a_long_roll_goes_ahead_of_it() {
    let (mirrors, site) = (Mirrors::new(1, Storage::default), Site::new(Storage::default));
    let (board, mirror) = (mirrors.open(&site), mirrors.0[0].client());
    let bytes = vec![7; 9 << 20];
    let end = bytes.len() as u64 - 1..bytes.len() as u64;
    for name in ["roll", "map"] {
        let file = Attachment::of(name, &bytes, 1 << 20);
        board.file_store().import(&file, Cursor::new(&bytes)).unwrap();
        let record = format!("file {name} 9 {} {}", file.item_len, hex::encode(file.root));
        eventually(|| board.append(record.clone().into()).ok());
        assert!(name != "roll" || mirror.read_file(name, end.clone()).is_ok());
    }
    assert_eq!(eventually(|| mirror.read_file("map", end.clone()).ok()), [7]);
}

/// A copy that lacks the file `map`, and may have a flipped byte in each record.
struct Worn(Box<dyn Replica>, bool);

impl Replica for Worn {
    fn name(&self) -> String {
        "worn".to_owned()
    }

    fn last(&self) -> Result<Option<Checkpoint>, Error> {
        self.0.last()
    }

    fn held(&self, mark: Option<&str>) -> Result<Option<Checkpoint>, Error> {
        self.0.held(mark)
    }

    fn read(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        let mut records = self.0.read(positions)?;
        records.iter_mut().for_each(|record| record[0] ^= u8::from(self.1));
        Ok(records)
    }

    fn prove(&self, old: u64, new: u64) -> Result<Consistency, Error> {
        self.0.prove(old, new)
    }

    fn fill(&self, files: &FileStore, file: &Attachment) -> Result<(), Error> {
        match &*file.name {
            "map" => Err(Cause::Missing.because("it is lost").into()),
            _ => self.0.fill(files, file),
        }
    }
}

#[test]
fn what_one_copy_has_lost_comes_from_another_or_stays_missing() {
    let (mirrors, site) = (Mirrors::new(1, Storage::default), Site::new(Storage::default));
    let board = mirrors.open(&site);
    let _ = (post_file(&board, "roll"), post_file(&board, "map"), post(&board, "a"));
    let sound = || replica_at(&mirrors.0[0].url).unwrap();
    let (flipped, lacking) = (Worn(sound(), true), Worn(sound(), false));

    let site = Site::new(Storage::default);
    let error = site.restore(1, &[&flipped]).unwrap_err().to_string();
    assert!(error.starts_with("worn gives records or proofs that do not match"), "{error}");
    let restored = site.restore(1, &[&flipped, &lacking]).unwrap();
    assert_eq!(all_records(&restored), all_records(&board));
    assert_eq!(cause(restored.read_file("map", 0..3)), Cause::Missing);
    drop(restored);
    let restored = site.restore(1, &[&lacking, &*sound()]).unwrap();
    assert_eq!(restored.read_file("map", 0..3).unwrap(), b"map");
}

#[test]
fn version_2_of_the_database_stays_as_it_is() {
    let mirrors = Mirrors::new(1, Storage::default);
    let [board, mirror] =
        [include_str!("golden/board-v2.sql"), include_str!("golden/mirror-v2.sql")];
    let restore = |sql: &str| {
        let site = Site::new(Storage::default);
        let path = site.directory.path().join("board.sqlite");
        rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap();
        site
    };
    let (board, mut standby) = (restore(board), Standby::new(0, Storage::default));
    standby.stop();
    standby.site = restore(mirror);
    for shown in [&board.read(1) as &dyn Published, standby.open().published()] {
        assert!(mirrors.hold(&shown.marked("noon").unwrap().unwrap()));
        assert!(mirrors.hold(&shown.checkpoint().unwrap().unwrap()));
        assert_eq!((all_records(shown).len(), &*shown.files().unwrap()[0].file.name), (3, "map"));
    }
}
