//! One honest process for each party, on loopback.

use serde_json::json;

use super::faults::{assert_missing, pair};
use super::keys::create;
use super::released;
use crate::harness::*;

fn parties_without_a_key(count: usize) -> Scratch {
    Scratch::new().with_roster(&NAMES[..count]).with("app", "release 1.0")
}

#[test]
fn five_processes_make_a_key_and_every_three_sign() {
    let dir = parties_without_a_key(5);
    let everyone = [1, 2, 3, 4, 5];
    let keygen =
        |i| dir.start(&as_party(i, &format!("sign keygen -t 3 --out k{i} --json {PATIENT}")));
    let reports = everyone.map(keygen).map(|party| party.ends_with(0).json());
    for (i, report) in everyone.iter().zip(&reports) {
        assert!(report["budget"] == "max" && report["parties"] == 5, "{report}");
        assert_eq!(report["shares"], json!([format!("k{i}/share-{i}.key")]));
        assert_eq!(dir.read(&format!("k{i}/public.key")), dir.read("k1/public.key"));
    }

    let sign = |i, signers: &str| {
        format!(
            "sign create app --share k{i}/share-{i}.key --signers {signers} --out {signers}.{i}"
        )
    };
    let subsets = (0..32_u32).filter(|subset| subset.count_ones() == 3);
    for subset in subsets.map(|bits| Vec::from_iter((1..=5).filter(|i| bits >> (i - 1) & 1 == 1))) {
        let list = format!("{},{},{}", subset[0], subset[1], subset[2]);
        let start = |&i: &usize| dir.start(&as_party(i, &format!("{} {PATIENT}", sign(i, &list))));
        for signer in Vec::from_iter(subset.iter().map(start)) {
            signer.ends_with(0);
        }
        let first = format!("{list}.{}", subset[0]);
        assert!(subset.iter().all(|i| dir.read(&format!("{list}.{i}")) == dir.read(&first)));
        dir.run(&format!("sign verify app --public k1/public.key --signature {first}"), 0);
    }

    let refusal = |signers, message| dir.refuses(&as_party(1, &sign(1, signers)), 2, message);
    refusal("alice,bob", "too few signers: this key needs exactly 3, not 2");
    refusal("1,2,3,4", "too many signers");
    refusal("2,3,4", "must include you");
    dir.refuses(&as_party(2, &sign(1, "bob,1,3")), 2, "the share of party 1");
    // Each party is in six of the ten subsets.
    assert_eq!(dir.json("sign show k1/share-1.key", 0)["remaining"], (1_u64 << 48) - 6);
    for i in 1..=3 {
        dir.write(&format!("{i}.key"), dir.read(&format!("k{i}/share-{i}.key")));
    }
    dir.run("sign create app --share 1.key --share 2.key --share 3.key --out from-backups", 0);
}

#[test]
fn a_coin_toss_key_with_an_encrypted_share_signs() {
    let dir = parties_without_a_key(2);
    dir.write("phrase", "correct horse");
    let flags = ["--passphrase-file phrase", ""];
    let both = |command: &dyn Fn(usize) -> String| {
        let start =
            |i| dir.start(&as_party(i, &format!("{} {} {PATIENT} -vv", command(i), flags[i - 1])));
        [1, 2].map(start).map(|party| party.ends_with(0))
    };
    let [keygen, _] =
        both(&|i| format!("sign keygen -t 2 --budget year --setup coin-toss --out k{i}"));
    dir.refuses("sign show k1/share-1.key", 2, "a passphrase is needed");
    let [alice, bob] =
        both(&|i| format!("sign create app --share k{i}/share-{i}.key --out {i}.sig"));
    let digest = gks23::MessageDigest::of(b"release 1.0");
    assert!(alice.stderr.contains(&format!("signing app, whose digest is {digest}")));
    keygen.assert_events(&["all parties confirmed the key"], &[b"correct horse"]);
    alice.assert_events(&["the signature is valid"], &[b"correct horse"]);
    bob.assert_events(&["exchange begins", "message came"], &[&dir.read("k2/share-2.key")]);
    dir.run("sign verify app --public k2/public.key --signature 1.sig", 0);
}

#[test]
fn signers_of_different_files_spend_nothing_and_blame_nobody() {
    let dir = pair("one");
    dir.write("trojan", "release 1.O");
    let signers = [(1, "app"), (2, "trojan")].map(|(i, file)| {
        dir.start(&as_party(
            i,
            &create(&[i], &format!("sig --json {PATIENT}")).replace("app", file),
        ))
    });
    for ended in signers.map(|signer| signer.ends_with(2)) {
        assert_says(&ended.stderr, "files differ, so nothing was signed");
        assert_eq!(ended.json()["cheaters"], json!([]));
    }
    assert_eq!([1, 2].map(|party| dir.remaining(party)), [1, 1]);
    assert!(!dir.exists("sig"));
}

#[test]
fn parties_that_differ_on_the_parameters_make_no_key() {
    let dir = parties_without_a_key(2);
    let parties = [(1, "one"), (2, "year")].map(|(i, budget)| {
        dir.start(&as_party(i, &format!("sign keygen -t 2 --budget {budget} --out k{i} {PATIENT}")))
    });
    for ended in parties.map(|party| party.ends_with(2)) {
        assert_says(&ended.stderr, "disagrees on the parameter set");
    }
    assert_eq!(dir.entries("k1").len(), 0);
    let wrong_count = as_party(1, "sign keygen -t 2 -n 3 --out k1");
    dir.refuses(&wrong_count, 2, "the roster has 2 parties");
}

#[test]
fn a_signer_that_never_starts_is_missing() {
    let dir = pair("one");
    let ended = dir.run(&as_party(1, &create(&[1], "sig --json --timeout 0.5")), 3);
    assert_missing(&ended, &[2], "party 2 (bob) has not connected");
    assert_eq!(dir.remaining(1), 1);
}

#[test]
fn parties_on_one_machine_can_share_a_directory() {
    let dir = parties_without_a_key(2);
    let start =
        |i| dir.start(&as_party(i, &format!("sign keygen -t 2 --budget one --out keys {PATIENT}")));
    for party in [1, 2].map(start) {
        party.ends_with(0);
    }
    dir.run(&create(&[1, 2], "sig"), 0);
    dir.assert_verifies("sig");
}

#[test]
fn a_stale_roster_is_bad_input_and_nobody_has_cheated() {
    let dir = pair("one").with_identities(&["carol"]);
    let roster = dir.roster();
    // One party has a new identity, Carol's, and only its own roster says so.
    for (changed, name) in ["alice", "bob"].into_iter().enumerate() {
        for (at, member) in roster.members().iter().enumerate() {
            let key = if at == changed { "carol" } else { &member.name };
            let party = format!("--name {} --address {}", member.name, member.address);
            dir.run(&format!("roster add {name}.toml {party} --public {key}.id.pub"), 0);
        }
        let start = |at: usize| {
            let line = create(&[at + 1], &format!("sig --json {PATIENT}"));
            if at == changed {
                dir.start(&format!("{line} --roster {name}.toml --id carol.id"))
            } else {
                dir.start(&as_party(at + 1, &line))
            }
        };
        // Alice is called, and goes on waiting, since anyone could be the caller.
        let [_alice, bob] = [0, 1].map(start);
        let ended = bob.ends_with(2);
        assert_says(&ended.stderr, "once all have the same roster");
        assert_eq!(ended.json()["cheaters"], json!([]));
    }
    assert_eq!([1, 2].map(|party| dir.remaining(party)), [1, 1]);
}

#[test]
fn a_restored_ledger_is_refused_before_its_peer_spends() {
    let dir = Scratch::with_key("-t 2 -n 3 --budget year").with_roster(&NAMES[..3]);
    let name = "keys/share-1.key.ledger";
    let sign = |out: &str| {
        let line = |i| create(&[i], &format!("{out} --signers 1,2 --json {PATIENT}"));
        [1, 2].map(|i| dir.start(&as_party(i, &line(i))))
    };
    dir.write(name, released::ledger(&dir.share(1), 363));
    let backup = dir.read(name);
    for out in ["a", "b"] {
        drop(sign(out).map(|signer| signer.ends_with(0)));
    }
    dir.write(name, backup);
    let [alice, bob] = sign("c");
    assert!(alice.ends_with(2).stderr.contains("that the other signers remember"));
    assert_eq!(bob.ends_with(3).json()["cheaters"], json!([]));
    assert_eq!([1, 2].map(|party| dir.remaining(party)), [0, 363]);
}
