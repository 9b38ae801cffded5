//! A mirror never leaves the log that it has seen, and is whole after any error.

use bulletin_board::Unproven;

use super::relay::{Relay, lie_once, replacing, spoil, spoiling};
use super::*;
use crate::audit::Fault;
use crate::board::record::TreeHead;
use crate::net::{Conflict, mirror};

/// A board with the scene's log, and then ballots of these voters.
fn after_votes(scene: &Scene, voters: &[usize], now: u64) -> Served {
    let (served, election) = (Served::new(), scene.election());
    served.set_clock(now);
    served.catch_up(scene);
    for &voter in voters {
        served.remote.post(&scene.ballot(&election, voter, 0, b"aye")).unwrap();
    }
    served
}

#[test]
fn a_fork_or_truncation_is_evidence_and_leaves_the_mirror_whole() {
    let scene = Scene::before(RecordType::Close, ADMINISTRATOR);
    let (honest, (path, _parent)) = (after_votes(&scene, &[0, 1], 1000), scratch());
    let mirror = honest.remote.mirror(&path).unwrap();
    let (before, head) = (contents(&path), honest.remote.checkpoint().unwrap().unwrap());

    for (voters, now, expected) in [
        (&[0, 2][..], 1000, Fault::Fork),
        (&[0, 2, 1], 1000, Fault::Fork),
        (&[2], 1000, Fault::Fork),
        (&[], 1001, Fault::Truncation),
    ] {
        let corrupt = after_votes(&scene, voters, now);
        let Err(Error::Conflict(conflict)) = corrupt.remote.mirror(&path) else { panic!() };
        assert!(contents(&path) == before);
        let [held, shown] = conflict.checkpoints().try_into().unwrap();
        let Conflict { blame: audit::Blame { fault, .. }, proof, .. } = *conflict;
        assert_eq!((fault, &held, proof.is_empty()), (expected, &head, voters.len() < 3));
        assert_eq!(Some(&shown), corrupt.remote.checkpoint().unwrap().as_ref());

        // An observer reaches the same verdict from one side's export and the other's checkpoint.
        let (other, _parent) = scratch();
        let verdict = match voters.len() {
            1 => Audit::new().checkpoint(shown).verify(&mirror),
            _ => Audit::new().checkpoint(held).verify(&corrupt.remote.mirror(other).unwrap()),
        };
        assert_blames(verdict.unwrap(), Party::BOARD, 1, expected);
    }

    let stale = after_votes(&scene, &[], 1000);
    let error = stale.remote.mirror(&path).unwrap_err();
    let Error::Network(NetworkFault::Request(why)) = error else { panic!("{error:?}") };
    assert!(matches!(why, bulletin_board::Error::Unproven { reason: Unproven::Stale { .. }, .. }));
    assert!(contents(&path) == before);
}

#[test]
fn a_mirror_that_knows_its_manifest_takes_no_other() {
    let scene = Scene::before(RecordType::Close, ADMINISTRATOR);
    let (served, (path, _parent)) = (Served::like(&scene), scratch());
    let mut remote = served.remote.clone();
    remote.set_manifest(RecordId::from_bytes([1; 32]));
    assert_fails!(remote.mirror(&path), Network(NetworkFault::Inconsistent(_)));
    remote.set_manifest(scene.manifest.id());
    remote.mirror(&path).unwrap();
    remote.set_manifest(RecordId::from_bytes([1; 32]));
    assert!(matches!(remote.mirror(&path), Err(Error::Damaged(_))));
}

/// A mirror of nine records, of a board that has since taken five ballots, the close and a list.
fn behind(path: &Path) -> Served {
    let scene = Scene::before(RecordType::Close, ADMINISTRATOR);
    let served = Served::like(&scene);
    served.remote.mirror(path).unwrap();
    served.catch_up(&scene.until(RecordType::List, AUDITOR_2));
    served
}

fn update(relay: &dyn Published, path: &Path) -> Result<(), Error> {
    mirror::update(relay, path, None, &Progress::default()).map(drop)
}

#[track_caller]
fn assert_current(served: &Served, path: &Path) {
    let verdict = Audit::new().verify(&served.remote.mirror(path).unwrap()).unwrap();
    let Verdict::Incomplete(waiting) = verdict else { panic!("{verdict:?}") };
    assert_eq!(waiting.to_string(), "waiting for auditor 2 to post `list`");
}

#[test]
fn only_what_is_new_is_fetched_and_no_faulty_answer_gets_in() {
    let (path, _parent) = scratch();
    let (served, before) = (behind(&path), contents(&path));
    let records = (9..16).map(|at| format!("record {at}"));
    let rest =
        ["start", "close", "digests of list-auditor-1", "list-auditor-1 from 0"].map(String::from);
    let expected: Vec<_> = ["head".to_owned()].into_iter().chain(records).chain(rest).collect();
    for faulty in &expected {
        let cut = Relay::to(&served, |name, _| name != faulty);
        let errors = [update(&cut, &path), update(&spoiling(&served, faulty), &path)];
        assert!(format!("{:?}", errors[0]).contains("the line is cut"), "{errors:?}");
        for error in errors {
            assert!(matches!(error, Err(Error::Network(_) | Error::Damaged(_))), "{error:?}");
            assert!(contents(&path) == before, "{faulty}");
        }
    }
    let mut asked = Vec::new();
    let listening = Relay::to(&served, |name, _| {
        asked.push(name.to_owned());
        true
    });
    update(&listening, &path).unwrap();
    assert_eq!(asked, expected);
    assert_current(&served, &path);

    // A board that drops the cosignatures does not take them from the mirror.
    let current = contents(&path);
    let forgetful = Relay::to(&served, |_, text| {
        *text = text.split_inclusive(|&byte| byte == b'\n').take(5).flatten().copied().collect();
        true
    });
    update(&forgetful, &path).unwrap();
    assert!(contents(&path) == current);
}

#[test]
fn an_update_that_was_killed_carries_on() {
    let (path, _parent) = scratch();
    let served = behind(&path);
    let (file, (whole, _parent)) = ("list-auditor-1", scratch());
    served.remote.mirror(&whole).unwrap();
    let list = fs::read(whole.join(file)).unwrap();
    for (start, expected) in
        [(&list[..], &[][..]), (&list[..100], &[0]), (&vec![0; list.len()], &[0])]
    {
        // What is on disk at the moment of the last request is what a kill then would leave.
        let (killed, _parent) = scratch();
        let dying = Relay::to(&served, |name, _| {
            if name.starts_with("list") {
                fs::create_dir_all(killed.join(".incoming")).unwrap();
                for found in fs::read_dir(&path).unwrap().map(Result::unwrap) {
                    if found.path().is_file() {
                        fs::copy(found.path(), killed.join(found.file_name())).unwrap();
                    }
                }
            }
            !name.starts_with("list")
        });
        update(&dying, &path).unwrap_err();
        fs::write(killed.join(".incoming/list-auditor-1"), start).unwrap();

        let mut offsets = Vec::new();
        let listening = Relay::to(&served, |name, _| {
            offsets.extend(
                name.strip_prefix("list-auditor-1 from ").map(|at| at.parse::<u64>().unwrap()),
            );
            true
        });
        update(&listening, &killed).unwrap();
        assert_eq!(offsets, expected);
        assert_current(&served, &killed);
    }
}

#[test]
fn a_mirror_overwrites_nothing_that_is_not_its_own() {
    let (path, _parent) = scratch();
    let served = behind(&path);
    for name in ["log", "notes"] {
        let other = TempDir::new().unwrap();
        fs::write(other.path().join(name), "mine").unwrap();
        let refusal = served.remote.mirror(&other).unwrap_err();
        assert!(refusal.to_string().ends_with("is not empty"), "{refusal}");
        assert_eq!(contents(other.path()).into_values().collect::<Vec<_>>(), [b"mine"]);
    }
}

#[test]
fn a_mirror_builds_on_no_checkpoint_that_the_board_did_not_sign() {
    let ((path, _parent), (fresh, _other)) = (scratch(), scratch());
    let (served, mut asked) = (behind(&path), Vec::new());
    let unsigned = Relay::to(&served, |name, bytes| {
        asked.push(name.to_owned());
        if name == "head" {
            spoil(bytes);
        }
        true
    });
    update(&unsigned, &fresh).unwrap_err();
    assert_eq!(asked.last().unwrap(), "record 0");
}

#[test]
fn a_milestone_of_another_log_is_a_fork() {
    let (scene, (path, _parent)) = (Scene::before(RecordType::Wires, AUDITOR_1), scratch());
    let statement = TreeHead { root: [1; 32], ..scene.board.log.head().unwrap() };
    let forked = Checkpoint::sign(statement, &scene.board.key, 1000).to_string();
    let served = Served::like(&scene);
    let answer = update(&replacing(&served, "start", forked.as_bytes()), &path);
    assert!(matches!(answer, Err(Error::Conflict(it)) if it.blame.fault == Fault::Fork));
}

#[test]
fn only_the_pinned_elections_board_is_blamed_for_a_conflict() {
    let scene = Scene::before(RecordType::Close, ADMINISTRATOR);
    let (ours, other) = (scene.election().fingerprint(), RecordId::from_bytes([1; 32]));
    let (path, _parent) = scratch();
    after_votes(&scene, &[0], 1000).remote.mirror(&path).unwrap();
    let fork = after_votes(&scene, &[1], 1000);
    let copy = |pinned| fork.location().copy(Some(pinned), Some(&path), &Progress::default());
    assert_fails!(copy(ours), Conflict(_));
    assert_fails!(copy(other), Damaged(_));
}

#[test]
fn a_conflict_in_a_first_download_must_be_of_the_pinned_election() {
    let scenes = [terms(), revoting_terms()]
        .map(|terms| Scene::new(terms, PARTIES, 1).until(RecordType::Wires, AUDITOR_1));
    let (honest, pinned) = (Served::like(&scenes[0]), scenes[0].election().fingerprint());
    let [ours, strangers] = scenes.map(|scene| {
        let (liar, head) = (Served::like(&scene), scene.board.log.head().unwrap());
        let forked = Checkpoint::sign(TreeHead { root: [1; 32], ..head }, &scene.board.key, 1000);
        let url = lie_once(&liar, "GET /v1/checkpoint/start ", forked.to_string(), &honest);
        Location::Url(url).copy(Some(pinned), None, &Progress::default())
    });
    assert_fails!(ours, Conflict(_));
    assert_misuse!(strangers, OtherElection { .. });
}
