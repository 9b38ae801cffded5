//! Stored elections: one of version 1 that stopped before its mix, and a finished one of version 2.

use serde_json::json;

use super::election::*;
use crate::harness::Scratch;

#[test]
fn stored_files_still_open_and_their_server_gives_the_same_list() {
    let test = TestElection::new("");
    test.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mix/golden-v1"), "");
    assert_eq!(test.json("show election.toml", 0), test.json("show server-1/manifest", 0));
    assert_eq!(
        test.json("show ada.txt", 0)["fingerprint"],
        test.json("status export", 4)["fingerprint"]
    );
    assert_eq!(test.json("check-receipt export ada/receipt-1.txt", 0)["ballot"], "counted");
    assert_eq!(test.json("trace export ada/trace-1.secret", 4)["trace"], "awaiting");
    let resent = test.json("vote export ada.txt --state ada --resend --out ballot.bundle", 0);
    assert_eq!(resent["record"], test.json("show ada/receipt-1.txt", 0)["record"]);

    test.run("credentials export voters.csv --state authority --out credentials.csv", 0);
    assert!(test.text("credentials.csv").contains(test.text("ada.txt").trim_end()));
    test.run("shuffle export --state server-1 --out again.bundle", 0);
    assert_eq!(test.json("show again.bundle", 0), test.json("show list.bundle", 0));
    // They differ only in the last signature, which is randomised.
    let [old, new] = ["list.bundle", "again.bundle"].map(|name| test.read(name));
    assert!(old[..old.len() - 2420] == new[..new.len() - 2420]);
}

/// It is binding and has a mirror, and its second server was recovered.
#[test]
fn an_election_of_version_2_still_verifies_with_its_recovery() {
    let dir = Scratch::with_template("mix {}");
    dir.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mix/golden-v2"), "");
    assert_eq!(dir.json("show election.toml", 0), dir.json("show server-2/manifest", 0));
    let pinned = format!("export --fingerprint {}", dir.text("server-2/fingerprint"));
    let verdict = dir.json(&format!("verify {pinned} --evidence share.bundle receipt.txt"), 5);
    let found = json!(["shared", "rehearsal", "superseded"].map(|name| &verdict[name]));
    assert_eq!(found, json!([[{ "role": "server", "number": 2 }], false, 1]));
    let contest = &verdict["contests"][0];
    let found = json!(["totals", "winners", "assurance"].map(|name| &contest[name]));
    assert_eq!(found, json!([[0, 3, 0], [1], "confirmed"]));
    assert!(dir.prints(&format!("export {pinned}"), 5).starts_with("3 1\n1 2 0\n2 2 1 0\n0\n"));
    assert_eq!(dir.json("check-receipt export receipt.txt", 0)["ballot"], "counted");
    dir.run("check-key export --state server-2", 0);
}
