//! Files that follow their records, and copies that are damaged.

use std::io::Cursor;
use std::ops::Range;

use bulletin_board::*;

use crate::mirrors::{post, post_file};
use crate::notices::{all_records, cause, head, key, open};
use crate::repairs::flip;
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

#[test]
fn a_restored_mark_keeps_its_time() {
    let (old, new) = (Site::new(Storage::default), Site::new(Storage::default));
    for (text, now) in [("mark noon", 100), ("a", 200)] {
        open(&old.directory, now).append(text.into()).unwrap();
    }
    drop(new.restore(0, &[&*old.read(0).into_replica()]).unwrap());
    assert_eq!(open(&new.directory, 300).marked("noon").unwrap().unwrap().board.time, 100);
}

#[test]
fn a_mark_that_was_never_pushed_is_not_older_than_a_shorter_log() {
    let (mut mirrors, site) = (Mirrors::new(1, Storage::default), Site::new(Storage::default));
    let mut options = Options::default();
    options.mirrors = vec![mirrors.0[0].url.clone()];
    let open = |site: &Site, now: u64| {
        Board::open_with(&site.directory, key(0), Mirrored(1), move || now, &options).unwrap()
    };
    let board = open(&site, 100);
    post(&board, "a");
    mirrors.0[0].stop();
    assert_eq!(cause(board.append("mark noon".into())), Cause::Unmirrored);
    drop(board);
    mirrors.0[0].start();
    let other = Site::new(Storage::default);
    let board = open(&other, 200);
    eventually(|| (head(&mirrors.0[0].client()).board.time == 200).then_some(()));
    drop(board);
    assert_eq!(open(&site, 300).marked("noon").unwrap().unwrap().board.time, 200);
}

#[test]
fn a_damaged_roll_is_mended_from_a_mirror_at_the_start() {
    let (mirrors, site) = (Mirrors::new(1, Storage::default), Site::new(Storage::default));
    post_file(&mirrors.open(&site), "roll");
    let folder =
        site.directory.path().join("files").join(Attachment::of("roll", b"roll", 1).folder());
    let mended = || assert_eq!(mirrors.open(&site).read_file("roll", 0..4).unwrap(), b"roll");
    for pieces in [&["items-0"][..], &["items-0", "digests-0"]] {
        pieces.iter().for_each(|piece| flip(folder.join(piece), 0));
        mended();
    }
    std::fs::remove_dir_all(&folder).unwrap();
    mended();
}

#[test]
fn a_damaged_record_is_named_and_neither_served_nor_pushed() {
    let (mut mirrors, site) = (Mirrors::new(1, Storage::default), Site::new(Storage::default));
    let (mut options, (tell, heard)) = (Options::default(), std::sync::mpsc::channel());
    options.mirrors = vec![mirrors.0[0].url.clone()];
    options.on_mirror(move |_, error| _ = tell.send(format!("{:?}", error.map(Error::to_string))));
    let board = Board::open_with(&site.directory, key(0), Mirrored(1), || 1, &options).unwrap();
    ["a", "b", "c", "d"].iter().for_each(|text| _ = post(&board, text));
    let database = rusqlite::Connection::open(site.directory.path().join("board.sqlite")).unwrap();
    database.execute_batch("UPDATE records SET bytes = x'00' WHERE position = 2").unwrap();
    assert!(board.records(1..4).unwrap_err().to_string().contains("record 3 is damaged"));
    assert_eq!(board.records(3..4).unwrap(), [b"d"]);
    mirrors.0[0].wipe(Storage::default);
    assert_eq!(cause(board.append("e".into())), Cause::Unmirrored);
    eventually(|| heard.try_iter().find(|error| error.contains("record 3 is damaged")));
}
