//! Files and records in bulk, from boards that lie, stall and break off.

use std::fs::File;
use std::io::{Cursor, Read, Write};
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use bulletin_board::*;
use tempfile::{TempDir, tempfile};

use crate::notices::*;
use crate::uploads::{STEP, Sample};

pub(crate) fn fetch(board: &dyn Published, file: &Attachment) -> Result<Vec<u8>, Error> {
    fetch_into(board, file, &tempfile().unwrap())
}

fn fetch_into(board: &dyn Published, file: &Attachment, mut out: &File) -> Result<Vec<u8>, Error> {
    let (digests, mut bytes) = (tempfile().unwrap(), Vec::new());
    fetch_digests(board, file, &digests)?;
    fetch_file(board, file, &digests, out, |_, _| ())?;
    out.read_to_end(&mut bytes).unwrap();
    Ok(bytes)
}

/// A board whose hook sees each answer, with its kind and start, and may change or fail it.
struct Hooked<'a, F>(&'a Board<Notices>, F);

type Answer<T> = Result<T, Error>;

impl<F: Fn(&str, u64, &mut Vec<Vec<u8>>) -> Answer<()>> Hooked<'_, F> {
    fn pass(&self, kind: &str, start: u64, mut answer: Vec<Vec<u8>>) -> Answer<Vec<Vec<u8>>> {
        self.1(kind, start, &mut answer).map(|()| answer)
    }
}

fn hooked<F>(board: &Board<Notices>, hook: F) -> Hooked<'_, F>
where
    F: Fn(&str, u64, &mut Vec<Vec<u8>>) -> Answer<()>,
{
    Hooked(board, hook)
}

impl<F: Fn(&str, u64, &mut Vec<Vec<u8>>) -> Answer<()> + Sync> Published for Hooked<'_, F> {
    fn key(&self) -> Answer<VerifyingKey> {
        self.0.key()
    }

    fn checkpoint(&self) -> Answer<Option<Checkpoint>> {
        self.0.checkpoint()
    }

    fn marked(&self, mark: &str) -> Answer<Option<Checkpoint>> {
        self.0.marked(mark)
    }

    fn records(&self, positions: Range<u64>) -> Answer<Vec<Vec<u8>>> {
        self.pass("records", positions.start, self.0.records(positions)?)
    }

    fn files(&self) -> Answer<Vec<LoggedFile>> {
        self.0.files()
    }

    fn read_file(&self, name: &str, bytes: Range<u64>) -> Answer<Vec<u8>> {
        Ok(self.pass("items", bytes.start, vec![self.0.read_file(name, bytes)?])?.concat())
    }

    fn read_digests(&self, name: &str, bytes: Range<u64>) -> Answer<Vec<u8>> {
        Ok(self.pass("digests", bytes.start, vec![self.0.read_digests(name, bytes)?])?.concat())
    }

    fn recheck(&self, name: &str, piece: Piece) -> Answer<()> {
        self.0.recheck(name, piece)
    }

    fn ask(&self, path: &str) -> Answer<Option<String>> {
        self.0.ask(path)
    }

    fn inclusion_proof(&self, position: u64, size: u64) -> Answer<Vec<Hash>> {
        self.0.inclusion_proof(position, size)
    }

    fn consistency_proof(&self, old: u64, new: u64) -> Answer<Consistency> {
        self.0.consistency_proof(old, new)
    }
}

fn board_with(directory: &TempDir, sample: &Sample) -> Board<Notices> {
    let board = open(directory, 1);
    board.file_store().import(&sample.file, Cursor::new(&sample.bytes)).unwrap();
    board.append(sample.record.clone()).unwrap();
    board
}

fn network(fault: NetworkFault) -> Error {
    Error::Network { url: "board".into(), fault }
}

#[test]
fn files_of_every_shape_come_back() {
    let directory = TempDir::new().unwrap();
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    for (count, item_len) in [(0, 7), (1, 1), (1 << 16, 1), ((3 << 16) + 1, 32), (3, MAX_ITEM_LEN)]
    {
        let sample = Sample::patterned(&format!("f{count}"), count, item_len);
        sample.send(&client).unwrap();
        assert!(fetch(&client, &sample.file).unwrap() == sample.bytes, "{count}");
    }
}

#[test]
fn a_download_keeps_only_the_pieces_that_are_right() {
    let (directory, map) = (TempDir::new().unwrap(), Sample::long("map"));
    let (board, asked) = (board_with(&directory, &map), Mutex::new(Vec::new()));
    let counting = hooked(&board, |kind, start, _| {
        asked.lock().unwrap().extend((kind == "items").then_some(start));
        Ok(())
    });
    let (mut out, mut held) = (tempfile().unwrap(), [&map.bytes[..], b"more"].concat());
    held[STEP as usize] ^= 1;
    out.write_all(&held).unwrap();
    assert!(fetch_into(&counting, &map.file, &out).unwrap() == map.bytes);
    assert_eq!(*asked.lock().unwrap(), [STEP]);
}

#[test]
fn a_lie_is_never_written_and_costs_the_board_no_piece() {
    let (directory, map) = (TempDir::new().unwrap(), Sample::new("map", b"north", 1));
    let board = board_with(&directory, &map);
    let lies: [fn(&mut Vec<u8>); 3] = [|it| it[0] ^= 1, |it| it.push(0), Vec::clear];
    for (lied_about, lie) in ["digests", "items"].into_iter().flat_map(|it| lies.map(|l| (it, l))) {
        let liar = hooked(&board, |kind, _, answer| {
            answer.iter_mut().filter(|_| kind == lied_about).for_each(lie);
            Ok(())
        });
        let out = tempfile().unwrap();
        let error = fetch_into(&liar, &map.file, &out).unwrap_err();
        assert!(matches!(error, Error::WrongBytes { file } if file == "map"));
        assert_eq!(out.metadata().unwrap().len(), 0);
    }
    assert_eq!(fetch(&board, &map.file).unwrap(), b"north");

    let mut foreign = tempfile().unwrap();
    foreign.write_all(&Sample::new("map", b"south", 1).digests()).unwrap();
    let fetched = fetch_file(&board, &map.file, &foreign, &tempfile().unwrap(), |_, _| ());
    assert!(matches!(fetched, Err(Error::Usage(UsageError::OtherFile(_)))));
}

#[test]
fn a_piece_that_timed_out_is_asked_for_once_more_and_no_other_failure_is() {
    let (directory, map) = (TempDir::new().unwrap(), Sample::long("map"));
    let board = board_with(&directory, &map);
    let silent = NetworkFault::Silent(Duration::ZERO);
    for (fault, times, ends_well) in
        [(&silent, 1, true), (&silent, 2, false), (&NetworkFault::Garbled, 1, false)]
    {
        let failures = Mutex::new(0..times);
        let failing = hooked(&board, |_, start, _| {
            let fails = start == STEP && failures.lock().unwrap().next().is_some();
            if fails { Err(network(fault.clone())) } else { Ok(()) }
        });
        assert_eq!(fetch(&failing, &map.file).is_ok_and(|it| it == map.bytes), ends_well);
    }
}

#[test]
fn records_come_in_order_whatever_their_sizes_and_however_answers_are_cut() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    let length = |at: usize| if (10..70).contains(&at) { 60_000 } else { 3 };
    let all = Vec::from_iter((0..90).map(|at| format!("{at:0width$}", width = length(at))));
    all.iter().for_each(|text| drop(post(&board, text)));
    let read = |board: &dyn Published, positions| {
        let mut seen = Vec::new();
        let outcome = fetch_records(board, positions, |record| {
            seen.push(String::from_utf8(record).unwrap());
            Ok::<_, Error>(())
        });
        (seen, outcome)
    };
    let cutting = hooked(&board, |_, start, answer| {
        answer.truncate(1 + start as usize % 5);
        Ok(())
    });
    for board in [&board as &dyn Published, &cutting] {
        for Range { start, end } in [0..90, 7..71, 5..5] {
            let (seen, outcome) = read(board, start..end);
            assert!(outcome.is_ok() && seen == all[start as usize..end as usize]);
        }
        let (seen, outcome) = read(board, 0..u64::MAX);
        assert!(seen == all && cause(outcome) == Cause::NotFound);
    }
    for count in [0, 4] {
        let liar = hooked(&board, |_, _, answer| {
            answer.resize(count, Vec::new());
            Ok(())
        });
        assert!(
            matches!(read(&liar, 0..3), (seen, Err(Error::WrongBytes { .. })) if seen.is_empty())
        );
    }
    let stopped = fetch_records(&board, 0..90, |_| Err(network(NetworkFault::TooLong)));
    assert!(matches!(stopped, Err(Error::Network { .. })));
}
