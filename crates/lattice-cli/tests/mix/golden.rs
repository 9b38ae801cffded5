//! The files of an election that was stopped before its mix, as the first release stored them.

use std::path::Path;

use crate::hall::*;

#[test]
fn stored_files_still_open_and_their_server_gives_the_same_list() {
    let hall = Hall::new("");
    copy_tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mix/golden-v1"), &hall.path(""));
    assert_eq!(hall.json("show election.toml", 0), hall.json("show server-1/manifest", 0));
    assert_eq!(
        hall.json("show ada.txt", 0)["fingerprint"],
        hall.json("status export", 4)["fingerprint"]
    );
    assert_eq!(hall.json("check-receipt export ada/receipt-1.txt", 0)["ballot"], "counted");
    assert_eq!(hall.json("trace export ada/trace-1.secret", 4)["trace"], "awaiting");
    let resent = hall.json("vote export ada.txt --state ada --resend --out ballot.bundle", 0);
    assert_eq!(resent["record"], hall.json("show ada/receipt-1.txt", 0)["record"]);

    hall.run("credentials export voters.csv --state authority --out credentials.csv", 0);
    assert!(hall.read("credentials.csv").contains(&hall.read("ada.txt")));
    hall.run("shuffle export --state server-1 --out again.bundle", 0);
    assert_eq!(hall.json("show again.bundle", 0), hall.json("show list.bundle", 0));
    // They differ only in the last signature, which is randomised.
    let [old, new] =
        ["list.bundle", "again.bundle"].map(|name| std::fs::read(hall.path(name)).unwrap());
    assert!(old[..old.len() - 2420] == new[..new.len() - 2420]);
}
