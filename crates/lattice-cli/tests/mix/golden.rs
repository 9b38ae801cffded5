//! The files of an election that was stopped before its mix, as the first release stored them.

use super::election::*;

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
    assert!(test.text("credentials.csv").contains(&test.text("ada.txt")));
    test.run("shuffle export --state server-1 --out again.bundle", 0);
    assert_eq!(test.json("show again.bundle", 0), test.json("show list.bundle", 0));
    // They differ only in the last signature, which is randomised.
    let [old, new] = ["list.bundle", "again.bundle"].map(|name| test.read(name));
    assert!(old[..old.len() - 2420] == new[..new.len() - 2420]);
}
