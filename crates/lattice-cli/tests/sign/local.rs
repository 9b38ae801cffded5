//! All parties on one machine, and verification.

use assert_cmd::Command;
use gks23::MessageDigest;

use crate::committee::create;
use crate::desk::Desk;

const SMALL: &str = "-t 2 -n 2 --budget year";

fn verify(file: &str, public: &str, signature: &str) -> String {
    format!("sign verify {file} --public {public} --signature {signature}")
}

fn piped(desk: &Desk, line: &str, input: impl Into<Vec<u8>>) -> assert_cmd::assert::Assert {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lattice"));
    command.current_dir(desk.path(".")).args(line.split_whitespace()).write_stdin(input).assert()
}

#[test]
fn every_pair_of_three_signs_under_both_set_ups() {
    for setup in ["common-string", "coin-toss"] {
        let desk = Desk::with_key(&format!("-t 2 -n 3 --budget year --setup {setup}"));
        for (shares, out) in [([1, 2], "a"), ([3, 1], "b"), ([2, 3], "c")] {
            desk.output(&create(&shares, out));
            desk.assert_verifies(out);
        }
        assert_eq!(desk.json(&create(&[3, 2, 1], "d"))["signers"], serde_json::json!([2, 3]));
        assert_eq!([1, 2, 3].map(|party| desk.remaining(party)), [363, 362, 362]);
    }
}

#[test]
fn any_change_to_the_file_key_or_signature_gives_status_1() {
    let desk = Desk::with_key(SMALL);
    desk.output(&create(&[1, 2], "sig"));
    desk.write("other", "release 1.1");
    let ended = desk.start(&verify("other", "keys/public.key", "sig --json")).ends_with(1);
    assert_eq!(ended.json()["ok"], false);

    for (name, line) in [
        ("keys/public.key", verify("app", "changed", "sig")),
        ("sig", verify("app", "keys/public.key", "changed")),
    ] {
        let good = desk.read(name);
        desk.write("changed", &good);
        desk.output(&line);
        // Every byte of the header and parameters, and a spread of the rest.
        let places = (0..30).chain((30..good.len()).step_by(499)).chain([good.len() - 1]);
        let flipped = places.map(|place| {
            let mut bytes = good.clone();
            bytes[place] ^= 1;
            bytes
        });
        let resized = [Vec::new(), good[..good.len() - 1].to_vec(), [&good[..], b"\n"].concat()];
        for bytes in flipped.chain(resized) {
            desk.write("changed", bytes);
            assert_eq!(desk.start(&line).ends_with(1).result, "");
        }
    }
}

#[test]
fn a_missing_file_or_one_of_another_kind_is_bad_input() {
    let desk = Desk::with_key(SMALL);
    desk.output(&create(&[1, 2], "sig"));
    desk.assert_refused(&verify("app", "sig", "keys/public.key"), "gks23 signature");
    desk.assert_refused(&verify("app", "keys/share-1.key", "sig"), "gks23 key share");
    desk.assert_refused(&verify("app", "keys/public.key", "absent"), "absent");
    desk.assert_refused(&verify("keys", "keys/public.key", "sig"), "keys");
    desk.assert_refused(&verify("-", "-", "sig"), "only one file");
    desk.assert_refused("sign create app --share keys/public.key --out x", "gks23 public key");
}

#[test]
fn every_failure_is_one_json_object_with_its_reason() {
    let desk = Desk::with_key(SMALL);
    desk.output(&create(&[1, 2], "sig"));
    for (line, status, reason) in [
        (verify("alice.id", "keys/public.key", "sig"), 1, "not valid"),
        (verify("app", "keys/public.key", "absent"), 2, "absent"),
        (create(&[1], "other"), 2, "too few signers"),
        ("sign confirm absent".into(), 2, "absent"),
        (format!("sign keygen --local --out keys {SMALL}"), 2, "not empty"),
    ] {
        let report = desk.start(&format!("{line} --json")).ends_with(status).json();
        assert!(report["ok"] == false && report["error"].as_str().unwrap().contains(reason));
    }
}

#[test]
fn refusals_spend_no_budget_and_overwrite_nothing() {
    let desk = Desk::with_key(SMALL);
    desk.output(&format!("sign keygen --local --out other {SMALL}"));
    desk.write("taken", "mine");
    let key = desk.read("keys/public.key");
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
        desk.assert_refused(&line, message);
    }
    assert_eq!([desk.remaining(1), desk.remaining(2)], [365, 365]);
    assert!(desk.text("taken") == "mine" && desk.read("keys/public.key") == key);
    assert!(!desk.exists("sig") && !desk.exists("new"));
}

#[test]
fn standard_input_is_signed_as_a_file_is() {
    let (desk, large) = (Desk::with_key(SMALL), vec![7; 20 << 20]);
    let signed = piped(&desk, &create(&[1, 2], "sig").replace("app", "-"), large.clone()).success();
    let notes = String::from_utf8_lossy(&signed.get_output().stderr);
    assert!(notes.contains(&MessageDigest::of(&large).to_string()), "{notes}");
    desk.write("app", &large);
    desk.assert_verifies("sig");
    piped(&desk, &verify("-", "keys/public.key", "sig"), &large[1..]).code(1);
}

#[test]
fn encrypted_shares_sign_only_with_their_passphrase() {
    let desk = Desk::new();
    desk.write("app", "release 1.0");
    desk.write("right", "correct horse\r\n");
    desk.write("wrong", "battery staple");
    desk.output(&format!("sign keygen --local --out keys {SMALL} --passphrase-file right"));
    assert!(desk.read("keys/share-2.key")[5..].starts_with(b"passphrase-sealed secret"));
    desk.assert_refused(&create(&[1, 2], "sig"), "a passphrase is needed");
    desk.assert_refused(&create(&[1, 2], "sig --passphrase-file wrong"), "wrong passphrase");
    piped(&desk, &create(&[1, 2], "sig --passphrase-file -"), "correct horse").success();
    desk.assert_verifies("sig");
}

#[cfg(unix)]
#[test]
fn shares_and_ledgers_are_for_their_owner_alone() {
    use std::os::unix::fs::PermissionsExt;

    let desk = Desk::with_key(SMALL);
    for name in ["keys", "keys/share-1.key", "keys/share-1.key.ledger"] {
        assert_eq!(desk.path(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[test]
fn the_demonstration_passes_its_checks() {
    let report = Desk::new().json("demo sign");
    assert!(report["ok"] == true && report["demos"][0]["protocol"] == "sign", "{report}");
}
