//! One honest process for each party, on loopback.

use serde_json::json;

use crate::committee::{Committee, PATIENT, create};
use crate::desk::Desk;
use crate::faults::{assert_missing, pair};
use crate::released;

fn empty_committee(count: usize) -> Committee {
    let committee = Committee::new(Desk::new(), count);
    committee.desk.write("app", "release 1.0");
    committee
}

#[test]
fn five_processes_make_a_key_and_every_three_sign() {
    let committee = empty_committee(5);
    let (desk, everyone) = (&committee.desk, [1, 2, 3, 4, 5]);
    let keygen = |i| committee.start(i, &format!("sign keygen -t 3 --out k{i} --json {PATIENT}"));
    let reports = everyone.map(keygen).map(|party| party.ends_with(0).json());
    for (i, report) in everyone.iter().zip(&reports) {
        assert!(report["budget"] == "max" && report["parties"] == 5, "{report}");
        assert_eq!(report["shares"], json!([format!("k{i}/share-{i}.key")]));
        assert_eq!(desk.read(&format!("k{i}/public.key")), desk.read("k1/public.key"));
    }

    let sign = |i, signers: &str| {
        format!(
            "sign create app --share k{i}/share-{i}.key --signers {signers} --out {signers}.{i}"
        )
    };
    let subsets = (0..32_u32).filter(|subset| subset.count_ones() == 3);
    for subset in subsets.map(|bits| Vec::from_iter((1..=5).filter(|i| bits >> (i - 1) & 1 == 1))) {
        let list = format!("{},{},{}", subset[0], subset[1], subset[2]);
        let start = |&i: &usize| committee.start(i, &format!("{} {PATIENT}", sign(i, &list)));
        for signer in Vec::from_iter(subset.iter().map(start)) {
            signer.ends_with(0);
        }
        let first = format!("{list}.{}", subset[0]);
        assert!(subset.iter().all(|i| desk.read(&format!("{list}.{i}")) == desk.read(&first)));
        desk.output(&format!("sign verify app --public k1/public.key --signature {first}"));
    }

    let refusal =
        |signers, message| desk.assert_refused(&committee.line(1, &sign(1, signers)), message);
    refusal("alice,bob", "too few signers: this key needs exactly 3, not 2");
    refusal("1,2,3,4", "too many signers");
    refusal("2,3,4", "must include you");
    desk.assert_refused(&committee.line(2, &sign(1, "bob,1,3")), "the share of party 1");
    // Each party is in six of the ten subsets.
    assert_eq!(desk.json("sign show k1/share-1.key")["remaining"], (1_u64 << 48) - 6);
    for i in 1..=3 {
        desk.write(&format!("{i}.key"), desk.read(&format!("k{i}/share-{i}.key")));
    }
    desk.output("sign create app --share 1.key --share 2.key --share 3.key --out from-backups");
}

#[test]
fn a_coin_toss_key_with_an_encrypted_share_signs() {
    let committee = empty_committee(2);
    committee.desk.write("phrase", "correct horse");
    let flags = ["--passphrase-file phrase", ""];
    let both = |command: &dyn Fn(usize) -> String| {
        let start = |i| committee.start(i, &format!("{} {} {PATIENT}", command(i), flags[i - 1]));
        [1, 2].map(start).map(|party| party.ends_with(0))
    };
    both(&|i| format!("sign keygen -t 2 --budget year --setup coin-toss --out k{i}"));
    committee.desk.assert_refused("sign show k1/share-1.key", "a passphrase is needed");
    let [alice, _] = both(&|i| format!("sign create app --share k{i}/share-{i}.key --out {i}.sig"));
    let digest = gks23::MessageDigest::of(b"release 1.0");
    assert!(alice.notes.contains(&format!("signing app, whose digest is {digest}")));
    committee.desk.output("sign verify app --public k2/public.key --signature 1.sig");
}

#[test]
fn signers_of_different_files_spend_nothing_and_blame_nobody() {
    let committee = pair("one");
    committee.desk.write("trojan", "release 1.O");
    let signers = [(1, "app"), (2, "trojan")].map(|(i, file)| {
        committee.start(i, &create(&[i], &format!("sig --json {PATIENT}")).replace("app", file))
    });
    for ended in signers.map(|signer| signer.ends_with(2)) {
        assert!(ended.notes.contains("files differ, so nothing was signed"), "{}", ended.notes);
        assert_eq!(ended.json()["cheaters"], json!([]));
    }
    assert_eq!([1, 2].map(|party| committee.desk.remaining(party)), [1, 1]);
    assert!(!committee.desk.exists("sig"));
}

#[test]
fn parties_that_differ_on_the_parameters_make_no_key() {
    let committee = empty_committee(2);
    let parties = [(1, "one"), (2, "year")].map(|(i, budget)| {
        committee.start(i, &format!("sign keygen -t 2 --budget {budget} --out k{i} {PATIENT}"))
    });
    for ended in parties.map(|party| party.ends_with(2)) {
        assert!(ended.notes.contains("disagrees on the parameter set"), "{}", ended.notes);
    }
    assert_eq!(committee.desk.path("k1").read_dir().unwrap().count(), 0);
    let wrong_count = committee.line(1, "sign keygen -t 2 -n 3 --out k1");
    committee.desk.assert_refused(&wrong_count, "the roster has 2 parties");
}

#[test]
fn a_signer_that_never_starts_is_missing() {
    let committee = pair("one");
    let ended = committee.start(1, &create(&[1], "sig --json --timeout 0.5")).ends_with(3);
    assert_missing(&ended, &[2], "party 2 (bob) has not connected");
    assert_eq!(committee.desk.remaining(1), 1);
}

#[test]
fn parties_on_one_machine_can_share_a_directory() {
    let committee = empty_committee(2);
    let start =
        |i| committee.start(i, &format!("sign keygen -t 2 --budget one --out keys {PATIENT}"));
    for party in [1, 2].map(start) {
        party.ends_with(0);
    }
    committee.desk.output(&create(&[1, 2], "sig"));
    committee.desk.assert_verifies("sig");
}

#[test]
fn a_stale_roster_is_bad_input_and_nobody_has_cheated() {
    let committee = pair("one");
    let (desk, members) = (&committee.desk, committee.roster.members());
    // One party has a new identity, Carol's, and only its own roster says so.
    for (changed, name) in ["alice", "bob"].into_iter().enumerate() {
        for (at, member) in members.iter().enumerate() {
            let key = if at == changed { "carol" } else { &member.name };
            let party = format!("--name {} --address {}", member.name, member.address);
            desk.output(&format!("roster add {name}.toml {party} --public {key}.id.pub"));
        }
        let start = |at: usize| {
            let line = create(&[at + 1], &format!("sig --json {PATIENT}"));
            if at == changed {
                desk.start(&format!("{line} --roster {name}.toml --id carol.id"))
            } else {
                committee.start(at + 1, &line)
            }
        };
        // Alice is called, and goes on waiting, since anyone could be the caller.
        let [_alice, bob] = [0, 1].map(start);
        let ended = bob.ends_with(2);
        assert!(ended.notes.contains("once all have the same roster"), "{}", ended.notes);
        assert_eq!(ended.json()["cheaters"], json!([]));
    }
    assert_eq!([1, 2].map(|party| desk.remaining(party)), [1, 1]);
}

#[test]
fn a_restored_ledger_is_refused_before_its_peer_spends() {
    let committee = Committee::new(Desk::with_key("-t 2 -n 3 --budget year"), 3);
    let (desk, name) = (&committee.desk, "keys/share-1.key.ledger");
    let sign = |out: &str| {
        let line = |i| create(&[i], &format!("{out} --signers 1,2 --json {PATIENT}"));
        [1, 2].map(|i| committee.start(i, &line(i)))
    };
    desk.write(name, released::ledger(&desk.share(1), 363));
    let backup = desk.read(name);
    for out in ["a", "b"] {
        drop(sign(out).map(|signer| signer.ends_with(0)));
    }
    desk.write(name, backup);
    let [alice, bob] = sign("c");
    assert!(alice.ends_with(2).notes.contains("that the other signers remember"));
    assert_eq!(bob.ends_with(3).json()["cheaters"], json!([]));
    assert_eq!([1, 2].map(|party| desk.remaining(party)), [0, 363]);
}
