//! Copies that differ from what was signed. None verifies, and none blames anybody.

use rayon::prelude::*;

use super::scene::*;
use crate::archive::{ArchiveMut, FileName, Memory};
use crate::board::record::{HEADER_LEN, RecordHeader, SigningKey, TreeHead};
use crate::*;

fn small_export() -> Memory {
    let parties = Parties { auditors: 2, servers: 1, voters: 1 };
    let mut scene = Scene::new(Terms { tripwires: 1, ..revoting_terms() }, parties, 1);
    scene.accepted();
    scene.board.into_store()
}

#[track_caller]
fn assert_damaged(export: &Memory, what: impl std::fmt::Debug) {
    let verdict = Audit::new().verify(export).unwrap();
    assert!(matches!(verdict, Verdict::Damaged(_)), "{what:?}: {verdict:?}");
}

fn record_starts(log: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| Some(at + RecordHeader::read(&log[at..]).ok()?.1);
    std::iter::successors(Some(0), next).collect()
}

/// Flips a bit in every `stride`-th byte, and in each byte that gives a file its structure.
fn flip_bytes(stride: usize) {
    let export = small_export();
    let mut places = Vec::new();
    for (entry, bytes) in export.entries() {
        let structure: Vec<usize> = match entry {
            FileName::Log => {
                let fields = [0, 1, 2, 34, 35, 39, 71, 74, HEADER_LEN, HEADER_LEN + 8];
                record_starts(bytes)
                    .into_iter()
                    .flat_map(|at| fields.map(|field| at + field))
                    .collect()
            }
            FileName::Head => (0..240).chain(bytes.len() - 4..bytes.len()).collect(),
            _ => vec![bytes.len() - 1],
        };
        let chosen = (0..bytes.len()).step_by(stride).chain(structure);
        places.extend(chosen.filter(|&at| at < bytes.len()).map(|at| (entry, at)));
    }
    places.into_par_iter().for_each_with(export, |export, (entry, at)| {
        export.get_mut(entry).unwrap()[at] ^= 1 << (at % 8);
        let verdict = Audit::new().verify(export).unwrap();
        // With another name or key ID, a cosignature is a stranger's, and its auditor is awaited.
        let is_awaited =
            matches!((entry, &verdict), (FileName::Checkpoint(_), Verdict::Incomplete(_)));
        assert!(is_awaited || matches!(verdict, Verdict::Damaged(_)), "{entry} {at}: {verdict:?}");
        export.get_mut(entry).unwrap()[at] ^= 1 << (at % 8);
    });
}

#[test]
fn flipped_bits_never_verify() {
    flip_bytes(251);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_flipped_bit_in_any_byte_never_verifies() {
    flip_bytes(1);
}

#[test]
fn a_missing_or_extra_byte_or_file_never_verifies() {
    let export = small_export();
    let edits: [fn(&mut Vec<u8>); 7] = [
        |bytes| bytes.truncate(bytes.len() - 1),
        |bytes| _ = bytes.remove(0),
        |bytes| bytes.push(0),
        |bytes| bytes.push(b'\n'),
        |bytes| bytes.insert(bytes.len() / 2, b' '),
        |bytes| bytes.extend_from_within(..),
        Vec::clear,
    ];
    for (entry, _) in export.entries() {
        for (number, edit) in edits.iter().enumerate() {
            let mut copy = export.clone();
            edit(copy.get_mut(entry).unwrap());
            assert_damaged(&copy, (entry, number));
        }
        let mut copy = export.clone();
        copy.remove(entry).unwrap();
        assert_damaged(&copy, entry);
        for (other, bytes) in export.entries().filter(|&(other, _)| other != entry) {
            put(&mut copy, entry, bytes);
            let verdict = Audit::new().verify(&copy).unwrap();
            // The last milestone is the head itself, with cosignatures.
            let is_same =
                (entry, other) == (FileName::Head, FileName::Checkpoint(Milestone::Result));
            let is_refused = matches!(verdict, Verdict::Damaged(_) | Verdict::Incomplete(_));
            assert_ne!(is_refused, is_same, "{other} as {entry}");
        }
    }
    let mut copy = export.clone();
    put(&mut copy, FileName::Items(RecordType::List, SERVER_2), b"");
    assert_damaged(&copy, "an extra file");
}

#[test]
fn whole_records_cannot_be_dropped_or_swapped() {
    let export = small_export();
    let starts = record_starts(bytes_of(&export, FileName::Log));
    for ends in starts.windows(3) {
        let [mut dropped, mut swapped, mut cut] = [(); 3].map(|()| export.clone());
        dropped.get_mut(FileName::Log).unwrap().drain(ends[0]..ends[1]);
        swapped.get_mut(FileName::Log).unwrap()[ends[0]..ends[2]].rotate_left(ends[1] - ends[0]);
        cut.get_mut(FileName::Log).unwrap().truncate(ends[1]);
        [dropped, swapped, cut].iter().for_each(|copy| assert_damaged(copy, ends));
    }
}

#[test]
fn a_checkpoints_text_has_one_spelling() {
    let (export, entry) = (small_export(), FileName::Checkpoint(Milestone::Result));
    let text = str::from_utf8(bytes_of(&export, entry)).unwrap();
    let edits: [fn(&mut Vec<String>); 5] = [
        |lines| _ = lines.remove(4),
        |lines| lines.push("a remark".to_owned()),
        |lines| lines[1].insert(0, '0'),
        |lines| lines[0].push(' '),
        |lines| lines.insert(3, "an extension".to_owned()),
    ];
    for (number, edit) in edits.iter().enumerate() {
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        edit(&mut lines);
        let mut copy = export.clone();
        put(&mut copy, entry, (lines.join("\n") + "\n").as_bytes());
        assert_damaged(&copy, number);
    }
}

#[test]
fn an_auditors_line_counts_in_any_place_but_never_with_a_bad_signature() {
    let (mut export, entry) = (small_export(), FileName::Checkpoint(Milestone::Result));
    let mut checkpoint = Checkpoint::from_bytes(bytes_of(&export, entry)).unwrap();
    let mut verdict = |checkpoint: &Checkpoint| {
        put(&mut export, entry, checkpoint.to_string().as_bytes());
        Audit::new().verify(&export).unwrap()
    };
    std::mem::swap(&mut checkpoint.board, &mut checkpoint.cosignatures[1]);
    assert!(matches!(verdict(&checkpoint), Verdict::Accept(_)));
    checkpoint.cosignatures[0].time += 1;
    assert!(matches!(verdict(&checkpoint), Verdict::Damaged(_)));
    checkpoint.cosignatures[0].name.push('0');
    assert!(matches!(verdict(&checkpoint), Verdict::Incomplete(_)));
}

#[test]
fn a_strangers_line_in_the_boards_name_proves_no_truncation() {
    let mut scene = Scene::before(RecordType::Wires, AUDITOR_1);
    let earlier = scene.board.store().clone();
    scene.advance().unwrap();
    let mut later = scene.board.checkpoint().unwrap().clone();
    let stranger = SigningKey::from_secret(&scene.secret());
    let backdated = later.statement.sign(Party::BOARD, &stranger, 1);
    later.cosignatures.push(std::mem::replace(&mut later.board, backdated));
    let verdict = Audit::new().checkpoint(later).verify(&earlier).unwrap();
    assert!(matches!(verdict, Verdict::Damaged(_)), "{verdict:?}");
}

#[test]
fn a_pinned_audit_refuses_any_other_election() {
    let [mut ours, mut theirs] = [1, 2].map(|seed| Scene::new(terms(), PARTIES, seed));
    let audit = Audit::new().fingerprint(ours.accepted().0.fingerprint);
    theirs.accepted();
    assert!(matches!(audit.verify(ours.board.store()).unwrap(), Verdict::Accept(_)));
    assert!(matches!(audit.verify(theirs.board.store()).unwrap(), Verdict::Damaged(_)));

    // Copying the true `start` into a log of one's own does not make it the pinned election.
    let log = bytes_of(ours.board.store(), FileName::Log);
    let starts = record_starts(log);
    let start = Record::try_from(log[starts[6]..starts[7]].to_vec()).unwrap();
    assert_eq!(start.record_type(), RecordType::Start);
    let impostor = Scene::new(terms(), PARTIES, 2).until(RecordType::Start, ADMINISTRATOR);
    let verdict = audit.verify(&impostor.forced(&[(start, Vec::new())])).unwrap();
    assert!(matches!(verdict, Verdict::Damaged(_)));
}

#[test]
fn a_foreign_or_endless_checkpoint_and_a_log_without_a_manifest_are_named() {
    let scene = Scene::before(RecordType::Wires, AUDITOR_1);
    let manifest = RecordId::from_bytes([1; 32]);
    let foreign = TreeHead { manifest, ..scene.board.log.head().unwrap() };
    let foreign = Checkpoint::sign(foreign, &scene.board.key, scene.now).to_string();
    let log = bytes_of(scene.board.store(), FileName::Log);
    for (entry, bytes, reason) in [
        (FileName::Checkpoint(Milestone::Start), foreign.as_bytes(), "of another election"),
        (FileName::Head, &vec![b'a'; Checkpoint::MAX_LEN + 1], "too long"),
        (FileName::Log, &log[record_starts(log)[1]..], "a valid manifest"),
    ] {
        let mut export = scene.board.store().clone();
        *export.get_mut(entry).unwrap() = bytes.to_vec();
        let Ok(Verdict::Damaged(damage)) = Audit::new().verify(&export) else { panic!("{reason}") };
        assert!(damage.to_string().contains(reason), "{damage}");
    }
}

#[test]
fn a_directory_in_place_of_a_file_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["log", "checkpoint"] {
        std::fs::create_dir(folder.path().join(name)).unwrap();
    }
    let verdict = Audit::new().verify(&archive::Directory::open(folder.path()).unwrap()).unwrap();
    assert!(format!("{verdict:?}").contains("not a regular file"), "{verdict:?}");
}
