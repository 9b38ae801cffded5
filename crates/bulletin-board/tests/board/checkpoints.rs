//! What a later checkpoint proves about an earlier one.

use std::ops::Range;

use bulletin_board::*;
use proptest::prelude::*;
use tempfile::TempDir;

use crate::notices::*;

fn board_with(records: &str, now: u64) -> (Board<Notices>, TempDir) {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, now);
    for record in records.split_whitespace() {
        post(&board, record);
    }
    (board, directory)
}

fn after(held: &str, shown: &str, now: u64) -> Result<Checkpoint, Error> {
    let held = head(&board_with(held, 100).0);
    board_with(shown, now).0.checkpoint_after(&held, &key(0).verifying_key())
}

#[test]
fn a_log_that_only_grew_passes() {
    assert_eq!(after("a b c", "a b c", 100).unwrap().statement.size, 3);
    assert_eq!(after("a b c", "a b c d e", 200).unwrap().statement.size, 5);
}

#[test]
fn a_fork_or_truncation_leaves_evidence_that_stands_alone() {
    for (old, new) in [("a b c", "a x c"), ("a b c", "a x c d"), ("a b", "x b c"), ("a b c", "a b")]
    {
        let Err(Error::Conflict(conflict)) = after(old, new, 101) else { panic!("{old}, {new}") };
        let Conflict { held, shown, proof } = *conflict;
        assert!(held.is_from(&key(0).verifying_key()) && shown.is_from(&key(0).verifying_key()));
        let (old, new) = (&held.statement, &shown.statement);
        assert!(match proof {
            Some(Consistency { old_root, path }) => {
                old_root != old.root
                    && merkle::verify_consistency(old.size, &old_root, new.size, &new.root, &path)
            }
            None if old.size == new.size => old.root != new.root,
            None => new.size < old.size && shown.board.time > held.board.time,
        });
    }
}

/// An honest board behind someone who changes its answers.
struct Meddler {
    board: Board<Notices>,
    checkpoint: fn(&mut Checkpoint),
    proof: fn(&mut Consistency),
}

impl Published for Meddler {
    fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        let mut checkpoint = head(&self.board);
        (self.checkpoint)(&mut checkpoint);
        Ok(Some(checkpoint))
    }

    fn consistency_proof(&self, old: u64, new: u64) -> Result<Consistency, Error> {
        let mut proof = self.board.consistency_proof(old, new)?;
        (self.proof)(&mut proof);
        Ok(proof)
    }

    fn key(&self) -> Result<VerifyingKey, Error> {
        self.board.key()
    }

    fn ask(&self, path: &str) -> Result<Option<String>, Error> {
        self.board.ask(path)
    }

    fn marked(&self, mark: &str) -> Result<Option<Checkpoint>, Error> {
        self.board.marked(mark)
    }

    fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        self.board.records(positions)
    }

    fn files(&self) -> Result<Vec<LoggedFile>, Error> {
        self.board.files()
    }

    fn read_digests(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        self.board.read_digests(name, bytes)
    }

    fn recheck(&self, name: &str, piece: Piece) -> Result<(), Error> {
        self.board.recheck(name, piece)
    }

    fn read_file(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        self.board.read_file(name, bytes)
    }

    fn inclusion_proof(&self, position: u64, size: u64) -> Result<Vec<Hash>, Error> {
        self.board.inclusion_proof(position, size)
    }
}

#[track_caller]
fn unproven(answer: Result<Checkpoint, Error>) -> Unproven {
    let Err(Error::Unproven { reason, .. }) = answer else { panic!("{answer:?}") };
    reason
}

#[test]
fn nothing_that_a_stranger_can_cause_convicts_the_board() {
    assert_eq!(unproven(after("a b c", "a b", 100)), Unproven::Stale { size: 2 });
    let (timeless, short) = (head(&board_with("a b c", 0).0), board_with("a b", 100));
    let answer = short.0.checkpoint_after(&timeless, &key(0).verifying_key());
    assert_eq!(unproven(answer), Unproven::Stale { size: 2 });
    assert_eq!(unproven(after("a b c", "", 200)), Unproven::EmptyLog);

    let (board, _directory) = board_with("a b c", 100);
    let held = head(&board);
    post(&board, "d");
    let mut meddler = Meddler { board, checkpoint: |_| (), proof: |_| () };
    let check = |meddler: &Meddler| meddler.checkpoint_after(&held, &key(0).verifying_key());
    check(&meddler).unwrap();
    let proofs: [fn(&mut Consistency); 3] =
        [|it| it.old_root[0] ^= 1, |it| it.path[0][0] ^= 1, |it| it.path.clear()];
    for proof in proofs {
        meddler.proof = proof;
        assert_eq!(unproven(check(&meddler)), Unproven::BadProof);
    }
    meddler.proof = |_| ();
    let checkpoints: [fn(&mut Checkpoint); 4] = [
        |it| it.statement.size = 3,
        |it| it.board.time += 1,
        |it| *it = Checkpoint::sign(it.statement.clone(), &key(9), 200),
        |it| {
            let other = Statement { origin: "another".into(), size: 3, root: [0; 32] };
            *it = Checkpoint::sign(other, &key(0), 200);
        },
    ];
    for checkpoint in checkpoints {
        meddler.checkpoint = checkpoint;
        assert_eq!(unproven(check(&meddler)), Unproven::OtherLog);
    }
    let framed = Checkpoint::sign(Statement { root: [0; 32], ..held.statement }, &key(9), 1);
    let answer = meddler.board.checkpoint_after(&framed, &key(0).verifying_key());
    assert!(matches!(answer, Err(Error::Usage(UsageError::ForeignCheckpoint))));
}

#[test]
fn no_changed_checkpoint_passes() {
    let statement = Statement { origin: ORIGIN.into(), size: 10, root: [3; 32] };
    let text = Checkpoint::sign(statement, &key(0), 100).to_string().into_bytes();
    let board = key(0).verifying_key();
    let passes = |text: &[u8]| Checkpoint::from_bytes(text).is_ok_and(|it| it.is_from(&board));
    assert!(passes(&text));
    let config = ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(at in prop_oneof![0..120usize, 0..text.len()], flip in 1..=255u8)| {
        let (mut flipped, mut longer) = (text.clone(), text.clone());
        flipped[at] ^= flip;
        longer.insert(at, flip);
        prop_assert!(!passes(&flipped) && !passes(&longer) && !passes(&text[..at]));
    });
}

#[test]
fn a_name_that_the_standard_forbids_is_neither_read_nor_signed() {
    let statement = Statement { origin: ORIGIN.into(), size: 10, root: [3; 32] };
    let line = statement.sign("witness", &key(1), 100);
    let text = Checkpoint::sign(statement.clone(), &key(0), 100).to_string();
    for name in ["", "a+b", "a\x1b[2J", "a\u{a0}b", &"a".repeat(256)] {
        assert!(line.to_string().replace("witness", name).parse::<Cosignature>().is_err());
        assert!(Checkpoint::from_bytes(text.replacen(ORIGIN, name, 1).as_bytes()).is_err());
        let renamed = Statement { origin: name.into(), ..statement.clone() };
        assert!(std::panic::catch_unwind(|| renamed.sign("witness", &key(1), 100)).is_err());
        assert!(std::panic::catch_unwind(|| statement.sign(name, &key(1), 100)).is_err());
    }
    let line = line.to_string();
    assert!(line[..line.len() - 4].parse::<Cosignature>().is_err());
}

/// A line that is well formed by `signed-note`, with a key ID and so many bytes of signature.
fn foreign_line(name: &str, signature_len: usize) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    format!("\u{2014} {name} {}\n", BASE64_STANDARD.encode(vec![0xff; 4 + signature_len]))
}

#[test]
fn unknown_lines_are_ignored_within_the_limit_but_malformed_ones_are_not() {
    let statement = Statement { origin: ORIGIN.into(), size: 10, root: [3; 32] };
    let plain = Checkpoint::sign(statement, &key(0), 100);
    let with = |lines: &str| {
        let note = plain.to_string().replace("\n\n", &format!("\n\n{lines}"));
        Checkpoint::from_bytes(note.as_bytes())
    };
    // The standard asks for 16 lines, and expects signatures of nearly 5 kB.
    for lines in [foreign_line(ORIGIN, 64), foreign_line(&"w".repeat(300), 5000).repeat(16)] {
        assert_eq!(with(&lines).unwrap(), plain);
    }
    let unsigned = foreign_line("w", 0);
    for lines in
        [&foreign_line("w", 5000).repeat(20), &foreign_line("a+b", 64), &unsigned, "\n", "w\n"]
    {
        assert!(with(lines).is_err());
    }
    let mut forged = plain.board.clone();
    forged.time += 1;
    let spoilt = Checkpoint { cosignatures: vec![forged], ..plain };
    assert!(!spoilt.is_from(&key(0).verifying_key()));
}

#[test]
fn a_strangers_line_in_the_boards_name_makes_no_conflict() {
    let (board, _directory) = board_with("a b c", 100);
    let (same, longer) = (head(&board), head(&board_with("a b c d", 100).0));
    let checkpoint = |it: &mut Checkpoint| {
        let namesake = it.statement.sign(ORIGIN, &key(9), 200);
        it.cosignatures.push(std::mem::replace(&mut it.board, namesake));
    };
    let meddler = Meddler { board, checkpoint, proof: |_| () };
    let after = |held| meddler.checkpoint_after(held, &key(0).verifying_key());
    assert_eq!(after(&same).unwrap().board, same.board);
    assert_eq!(unproven(after(&longer)), Unproven::Stale { size: 3 }, "its time proves nothing");
}
