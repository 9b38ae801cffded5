//! What each step and the short audit read, and what they make of damage to it.

use super::scene::*;
use super::watched::Watched;
use crate::RecordType::{Close, Gate, List, Open, Release, Wires};
use crate::archive::{FileName, Memory};
use crate::audit::{Evidence, View};
use crate::*;

const DIGESTS: &str = "#list-auditor-2 #list-server-1 #list-server-2";

fn finished() -> Scene {
    let mut scene = Scene::new(current_terms(), PARTIES, 1);
    scene.play_on().unwrap();
    scene
}

fn flipped(export: &Memory, kind: RecordType, author: Party) -> Memory {
    let mut copy = export.clone();
    *copy.get_mut(FileName::Items(kind, author)).unwrap().last_mut().unwrap() ^= 1;
    copy
}

/// Has an official start again from its saved view, as each command does.
pub(super) fn restart(scene: &mut Scene, party: Party, export: &Memory) {
    let (id, official) = (scene.manifest.id(), scene.official(party));
    official.view.update(export, None).unwrap();
    let saved = official.save_view();
    official.view = View::of_manifest(id);
    assert!(official.load_view(&saved, export).unwrap());
}

#[test]
fn each_step_touches_only_its_own_files() {
    let mut scene = Scene::new(current_terms(), PARTIES, 1).until(Gate, AUDITOR_1);
    let result = RecordType::Result;
    for (kind, party, files, reads_ballots) in [
        (Gate, AUDITOR_1, "", false),
        (Gate, AUDITOR_2, "", false),
        (List, AUDITOR_1, "wires-auditor-1 wires-auditor-2", true),
        (List, AUDITOR_2, "list-auditor-1", false),
        (List, SERVER_1, "list-auditor-2", false),
        (List, SERVER_2, "list-server-1", false),
        (Open, AUDITOR_1, "#wires-auditor-1 list-server-2", false),
        (Open, AUDITOR_2, "#wires-auditor-2 list-server-2", false),
        (Release, AUDITOR_1, DIGESTS, true),
        (Release, AUDITOR_2, DIGESTS, true),
        // A second time, there is nothing left to check.
        (Release, AUDITOR_2, "", false),
        (result, AUDITOR_1, "list-server-2", false),
        // This one cosigns.
        (result, AUDITOR_2, "list-server-2", false),
    ] {
        let export = scene.board.store().clone();
        restart(&mut scene, party, &export);
        let (watched, mut file, at) = (Watched::new(&export), Vec::new(), party.index as usize);
        let record = match (kind, party) {
            (Gate, _) => Some(scene.auditors[at].gate(&watched)),
            (List, _) => {
                let seed = scene.seeds(party).remove(0);
                Some(scene.official(party).mix(&seed, &watched, &mut file))
            }
            (Open, _) => Some(scene.auditors[at].open(&watched)),
            (Release, _) => Some(scene.auditors[at].release(&watched, &Evidence::default())),
            (_, AUDITOR_1) => Some(scene.official(party).result(&watched, &mut file)),
            _ => scene.auditors[at].cosign(&watched, Milestone::Result, 0).err().map(Err),
        };
        let read = (watched.touched(), watched.log_bytes() > 0);
        assert_eq!(read, (files.to_owned(), reads_ballots), "{kind} of {party}");
        if let Some(record) = record {
            scene.post(&(record.unwrap(), file)).unwrap();
        }
    }
    assert_eq!(scene.accepted().0.valid, 5);
}

#[test]
fn the_short_audit_reads_the_log_twice_the_main_digests_and_the_last_list() {
    for terms in both_versions() {
        let mut scene = Scene::new(terms, PARTIES, 1);
        assert!(!scene.accepted().0.short);
        let watched = Watched::new(scene.board.store());
        assert!(Audit::new().short().verify(&watched).unwrap().report().unwrap().short);
        assert_eq!(watched.touched(), format!("{DIGESTS} list-server-2"));
        let log_len = bytes_of(scene.board.store(), FileName::Log).len() as u64;
        assert!(watched.log_bytes() < 2 * log_len);
    }
}

#[test]
fn the_file_decides_when_its_digest_file_is_wrong() {
    let scene = finished();
    let garbles: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[40] ^= 1, |bytes| bytes.truncate(32), |bytes| bytes.rotate_left(32)];
    for garble in garbles {
        let mut watched = Watched::new(scene.board.store());
        watched.garble = garble;
        assert!(matches!(Audit::new().short().verify(&watched).unwrap(), Verdict::Accept(_)));
        assert!(watched.touched().contains(" list-server-1"));
    }
}

#[test]
fn damage_blames_nobody_and_the_short_audit_sees_it_only_in_what_it_reads() {
    let scene = finished();
    for (kind, author, is_read) in [
        (Wires, AUDITOR_1, false),
        (List, AUDITOR_1, false),
        (List, SERVER_1, true),
        (List, SERVER_2, true),
        (RecordType::Result, ADMINISTRATOR, false),
    ] {
        let export = flipped(scene.board.store(), kind, author);
        assert!(matches!(Audit::new().verify(&export).unwrap(), Verdict::Damaged(_)));
        match Audit::new().short().verify(&Watched::new(&export)).unwrap() {
            Verdict::Damaged(_) => assert!(is_read),
            verdict => assert!(!is_read && verdict.report().is_some(), "{verdict:?}"),
        }
    }
}

#[test]
fn no_step_acts_on_a_damaged_input() {
    for (kind, party, file, author) in [
        (List, AUDITOR_1, Wires, AUDITOR_2),
        (List, AUDITOR_2, List, AUDITOR_1),
        (List, SERVER_2, List, SERVER_1),
        (Open, AUDITOR_1, List, SERVER_2),
        (Release, AUDITOR_1, List, SERVER_1),
        (RecordType::Result, AUDITOR_1, List, SERVER_2),
    ] {
        let mut scene = Scene::new(current_terms(), PARTIES, 1).until(kind, party);
        let damaged = flipped(scene.board.store(), file, author);
        assert_fails!(scene.act(kind, party, Some(&damaged)), Damaged(_));
        assert_eq!(scene.accepted().0.valid, 5);
    }
}

/// Three copies of one piece of junk are removed at different steps, and it is rejected once.
#[test]
fn copies_that_collapse_between_layers_count_as_each_step_counts_them() {
    for terms in both_versions() {
        let parties = Parties { auditors: 3, servers: 1, voters: 6 };
        let mut scene = Scene::new(terms, parties, 1).until(Close, ADMINISTRATOR);
        let junk = vec![1; scene.board.log.shape().item_len(2)];
        let [twice, once] = [(); 2].map(|()| scene.wrap(2..=2, &junk));
        let mut items = [&twice, &twice, &once].map(|inner| scene.wrap(1..=1, inner)).to_vec();
        // The first step does see equal inputs, and rejects each.
        items.extend(std::iter::repeat_n(vec![2; items[0].len()], 2));
        items.push(scene.file(Wires, AUDITOR_2)[..items[0].len()].to_vec());
        for (voter, item) in items.iter().enumerate() {
            scene.cast_item(voter, item).unwrap();
        }
        let steps = scene.accepted().0.layers.into_iter().filter(|layer| layer.party.is_some());
        let drops: Vec<_> = steps.map(|layer| (layer.rejected, layer.duplicates)).collect();
        assert_eq!(drops, [(2, 2), (0, 1), (1, 0), (0, 0)]);
    }
}

#[test]
fn a_local_election_concludes_as_a_new_audit_does() {
    for terms in [terms(), current_terms(), recovery_terms()] {
        let (progress, rng) = (Progress::default(), &mut system_rng());
        let mut local =
            LocalElection::start(Memory::new(), terms, PARTIES, &progress, rng).unwrap();
        local.cast([b"aye", b"nay"], rng).unwrap();
        let (export, verdict) = local.conclude().unwrap();
        assert_eq!(verdict.report().unwrap().valid, 2);
        assert_eq!(format!("{verdict:?}"), format!("{:?}", verdict_of(Audit::new(), &export)));
    }
}

#[test]
fn a_local_election_does_each_long_task_of_the_audit_once() {
    let begun = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let heard = begun.clone();
    let progress = Progress::new(move |task, done, _| {
        heard.lock().unwrap().extend((done == 0).then(|| task.to_owned()));
    });
    let rng = &mut system_rng();
    let mut local =
        LocalElection::start(Memory::new(), current_terms(), PARTIES, &progress, rng).unwrap();
    local.cast([b"aye"], rng).unwrap();
    assert!(local.conclude().unwrap().1.report().is_some());
    let count = |part| begun.lock().unwrap().iter().filter(|task| task.contains(part)).count();
    let counts = ["repeating the steps", "opening the ballots", "sealing the wires"].map(count);
    assert_eq!(counts, [1, 1, 2 * PARTIES.auditors]);
}
