//! All parties on one machine, and verification.

use gks23::MessageDigest;

use super::keys::create;
use crate::harness::*;

const SMALL: &str = "-t 2 -n 2 --budget year";

fn verify(file: &str, public: &str, signature: &str) -> String {
    format!("sign verify {file} --public {public} --signature {signature}")
}

#[test]
fn every_pair_of_three_signs_under_both_set_ups() {
    for setup in ["common-string", "coin-toss"] {
        let dir = Scratch::with_key(&format!("-t 2 -n 3 --budget year --setup {setup}"));
        for (shares, out) in [([1, 2], "a"), ([3, 1], "b"), ([2, 3], "c")] {
            dir.run(&create(&shares, out), 0);
            dir.assert_verifies(out);
        }
        assert_eq!(dir.json(&create(&[3, 2, 1], "d"), 0)["signers"], serde_json::json!([2, 3]));
        assert_eq!([1, 2, 3].map(|party| dir.remaining(party)), [363, 362, 362]);
    }
}

#[test]
fn any_change_to_the_file_key_or_signature_gives_status_1() {
    let dir = Scratch::with_key(SMALL);
    dir.run(&create(&[1, 2], "sig"), 0);
    dir.write("other", "release 1.1");
    let ended = dir.run(&verify("other", "keys/public.key", "sig --json"), 1);
    assert_eq!(ended.json()["ok"], false);

    for (name, line) in [
        ("keys/public.key", verify("app", "changed", "sig")),
        ("sig", verify("app", "keys/public.key", "changed")),
    ] {
        let good = dir.read(name);
        dir.write("changed", &good);
        dir.run(&line, 0);
        // Every byte of the header and parameters, and a spread of the rest.
        let places = (0..30).chain((30..good.len()).step_by(499)).chain([good.len() - 1]);
        let flipped = places.map(|place| {
            let mut bytes = good.clone();
            bytes[place] ^= 1;
            bytes
        });
        let resized = [Vec::new(), good[..good.len() - 1].to_vec(), [&good[..], b"\n"].concat()];
        for bytes in flipped.chain(resized) {
            dir.write("changed", bytes);
            assert_eq!(dir.run(&line, 1).stdout, "");
        }
    }
}

#[test]
fn a_missing_file_or_one_of_another_kind_is_bad_input() {
    let dir = Scratch::with_key(SMALL);
    dir.run(&create(&[1, 2], "sig"), 0);
    dir.refuses(&verify("app", "sig", "keys/public.key"), 2, "gks23 signature");
    dir.refuses(&verify("app", "keys/share-1.key", "sig"), 2, "gks23 key share");
    dir.refuses(&verify("app", "keys/public.key", "absent"), 2, "absent");
    dir.refuses(&verify("keys", "keys/public.key", "sig"), 2, "keys");
    dir.refuses(&verify("-", "-", "sig"), 2, "only one file");
    dir.refuses("sign create app --share keys/public.key --out x", 2, "gks23 public key");
}

#[test]
fn every_failure_is_one_json_object_with_its_reason() {
    let dir = Scratch::with_key(SMALL);
    dir.run(&create(&[1, 2], "sig"), 0);
    for (line, status, reason) in [
        (verify("sig", "keys/public.key", "sig"), 1, "not valid"),
        (verify("app", "keys/public.key", "absent"), 2, "absent"),
        (create(&[1], "other"), 2, "too few signers"),
        ("sign confirm absent".into(), 2, "absent"),
        (format!("sign keygen --local --out keys {SMALL}"), 2, "not empty"),
    ] {
        let report = dir.run(&format!("{line} --json"), status).json();
        assert!(report["ok"] == false && report["error"].as_str().unwrap().contains(reason));
    }
}

#[test]
fn refusals_spend_no_budget_and_overwrite_nothing() {
    let dir = Scratch::with_key(SMALL);
    dir.run(&format!("sign keygen --local --out other {SMALL}"), 0);
    dir.write("taken", "mine");
    let key = dir.read("keys/public.key");
    for (line, message) in [
        (create(&[1], "sig"), "needs 2 shares, not 1"),
        (create(&[1, 1], "sig"), "given twice"),
        (create(&[1], "sig --share other/share-2.key"), "another key"),
        (create(&[1], "sig --share -"), "cannot come from standard input"),
        (create(&[1, 2], "taken"), "already exists"),
        (create(&[1, 2], "nowhere/sig"), "no such file or directory"),
        (create(&[1, 2], "-"), "--out"),
        (create(&[1, 2], "sig --signers 1,2"), "--roster"),
        (create(&[1, 2], "sig").replace("app", "absent"), "absent"),
        (format!("sign keygen --local --out keys {SMALL}"), "not empty"),
        ("sign keygen --local --out new -t 1 -n 3".into(), "threshold"),
        ("sign keygen --local --out new -t 2 -n 33".into(), "32"),
        ("sign keygen --local --out new -t 2 -n 3 --ring small".into(), "ring"),
        ("sign keygen --local --out new -t 2".into(), "--shares"),
        ("sign keygen --out new -t 2 -n 3".into(), "--local"),
        ("sign show keys/share-1.key --public-out taken".into(), "already exists"),
    ] {
        dir.refuses(&line, 2, message);
    }
    assert_eq!([dir.remaining(1), dir.remaining(2)], [365, 365]);
    assert!(dir.text("taken") == "mine" && dir.read("keys/public.key") == key);
    assert!(!dir.exists("sig") && !dir.exists("new"));
}

#[test]
fn standard_input_is_signed_as_a_file_is() {
    let (dir, large) = (Scratch::with_key(SMALL), vec![7; 20 << 20]);
    let signed = dir.run_with_input(&create(&[1, 2], "sig").replace("app", "-"), &large, 0);
    assert_says(&signed.stderr, &MessageDigest::of(&large).to_string());
    dir.write("app", &large);
    dir.assert_verifies("sig");
    dir.run_with_input(&verify("-", "keys/public.key", "sig"), &large[1..], 1);
}

#[test]
fn encrypted_shares_sign_only_with_their_passphrase() {
    let dir = Scratch::new()
        .with("app", "release 1.0")
        .with("right", "correct horse\r\n")
        .with("wrong", "battery staple");
    dir.run(&format!("sign keygen --local --out keys {SMALL} --passphrase-file right"), 0);
    assert!(dir.read("keys/share-2.key")[5..].starts_with(b"passphrase-sealed secret"));
    dir.refuses(&create(&[1, 2], "sig"), 2, "a passphrase is needed");
    dir.refuses(&create(&[1, 2], "sig --passphrase-file wrong"), 2, "wrong passphrase");
    dir.run_with_input(&create(&[1, 2], "sig --passphrase-file -"), b"correct horse", 0);
    dir.assert_verifies("sig");
}

#[cfg(unix)]
#[test]
fn shares_and_ledgers_are_for_their_owner_alone() {
    let dir = Scratch::with_key(SMALL);
    for name in ["keys", "keys/share-1.key", "keys/share-1.key.ledger"] {
        assert_eq!(dir.mode(name) & 0o077, 0, "{name}");
    }
}

#[test]
fn the_demonstration_passes_its_checks() {
    let report = Scratch::new().json("demo sign", 0);
    assert!(report["ok"] == true && report["demos"][0]["protocol"] == "sign", "{report}");
}
