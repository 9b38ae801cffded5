//! Late voters and exposed credentials, in the hands of a careless officer.

use serde_json::json;

use super::credentials::{number_on_ballot, rows};
use super::election::{COUNT, REVOTING, TestElection, vote};

fn election(voters: u32, amendments: u32) -> TestElection {
    TestElection::voting(&format!("voters = {voters}\namendments = {amendments}\n{REVOTING}"))
}

/// The command for a list of these names.
fn amend(test: &TestElection, names: &str, flags: &str) -> String {
    test.write("list.csv", format!("name\n{}\n", names.replace(' ', "\n")));
    format!("amend $BOARD list.csv --state authority {flags}")
}

/// Saves the file's only credential as `NAME.txt`.
fn hand_out(test: &TestElection, file: &str, name: &str) {
    let table = rows(test, file);
    assert_eq!(table.len(), 2);
    test.write(&format!("{name}.txt"), table[1].join(","));
}

#[test]
fn an_updated_list_adds_only_the_late_and_then_gives_everyones_credentials() {
    let test = election(9, 4);
    let line = amend(&test, "ada Di bo cy", "--add --out late.csv --booth http://localhost:1");
    assert!(test.prints(&line, 0).starts_with("Di: added (voter 4)\nThe other 3 were on the roll"));
    let again = test.json(&line, 0);
    let di = json!({ "voter": "Di", "voter_number": 4, "change": "added", "earlier": true });
    assert_eq!((&again["voters"], &*rows(&test, "late.csv")[1][2]), (&json!([di]), "4"));
    assert_eq!(again["left"], 3);
    test.refuses(&line.replace("late.csv", "later.csv"), 2, "on the roll already");
    hand_out(&test, "late.csv", "di");

    // The next late voter's file has no earlier one, from either sort of list.
    test.run(&amend(&test, "di ed", "--add --out ed.csv"), 0);
    test.run(&amend(&test, "ada bo cy di ed flo", "--add --out flo.csv"), 0);
    hand_out(&test, "ed.csv", "ed");
    hand_out(&test, "flo.csv", "flo");

    test.run("credentials $BOARD list.csv --state authority --out all.csv", 0);
    let all = rows(&test, "all.csv");
    assert_eq!(all[..4], rows(&test, "credentials.csv"));
    assert_eq!(all[4][1], rows(&test, "late.csv")[1][1]);
    for voter in ["ada", "di", "flo"] {
        test.vote(voter, "alder");
    }
    test.all(&COUNT);
    assert_eq!(test.tally(), ["3 1 0"]);
}

#[test]
fn a_credential_is_replaced_once_for_each_exposure() {
    let test = election(9, 3);
    test.vote("ada", "alder");
    let line = amend(&test, "ADA", "--replace --out new.csv");
    let replaced = format!("replaced (voter {})\n", number_on_ballot(&test, "ada"));
    assert!(test.prints(&line, 0).starts_with(&format!("ADA: {replaced}")));
    assert!(test.prints(&line, 0).starts_with(&format!("ADA: already {replaced}")));
    test.refuses(&format!("{} --again", vote("ada", "birch")), 2, "has been replaced");
    hand_out(&test, "new.csv", "second");

    // With the file destroyed, this may be a slip or a second exposure.
    test.refuses(&format!("{line} --again"), 2, "never overwritten");
    test.remove("new.csv");
    test.refuses(&line, 2, "line 2: `ADA` has had a new credential already");
    for _ in 0..2 {
        assert_eq!(test.json(&format!("{line} --again"), 0)["left"], 1);
    }
    hand_out(&test, "new.csv", "third");
    test.refuses(&format!("{} --again", vote("second", "birch")), 2, "has been replaced");
    test.run(&format!("{} --again", vote("third", "cedar")), 0);
    test.all(&COUNT);
    assert_eq!(test.tally(), ["1 3 0"]);
}

#[test]
fn an_amendment_that_stopped_before_its_file_is_finished_and_not_repeated() {
    let test = election(9, 4);
    for (flags, left) in [("--replace", 3), ("--replace --again", 2)] {
        // No file can have this name, which shows only once the record is posted.
        let line = amend(&test, "bo", &format!("{flags} --out new.csv"));
        test.refuses(&format!("{line}/"), 2, "The amendment is posted");
        assert_eq!(test.json(&line, 0)["left"], left);
        hand_out(&test, "new.csv", "bo");
        test.remove("new.csv");
    }
    test.vote("bo", "alder");
}

#[test]
fn no_slip_changes_the_roll() {
    let test = election(5, 3);
    let before = test.prints("status $BOARD", 4);
    for (names, flags, reason) in [
        ("di", "", "--add|--replace"),
        ("adda", "--replace", "line 2: `adda` is not on the roll"),
        ("ada bo cy", "--replace", "3 of the roll's 3 voters"),
        ("ada bo cy di", "--replace", "line 5: `di` is not on the roll"),
        ("adda bo cy", "--add", "would get a second vote"),
        ("ada", "--add", "on the roll already"),
        ("di Di", "--add", "already on line 2"),
        ("di ed flo gus", "--add", "`amendments` allows 3 in all"),
        ("di ed flo", "--add", "the 5 that the election's `voters` allows"),
        ("di", "--add --booth http://booth.example", "https://"),
    ] {
        test.refuses(&amend(&test, names, &format!("{flags} --out new.csv")), 2, reason);
    }
    let line = amend(&test, "di", "--add --out new.csv");
    test.refuses(&line.replace("new.csv", "credentials.csv"), 2, "never overwritten");
    test.refuses(&line.replace("authority", "server-1"), 2, "it is not for mix server 1");
    assert_eq!(test.prints("status $BOARD", 4), before);
    test.vote("ada", "alder");
    test.run(COUNT[0], 0);
    test.refuses(&line, 2, "voting has ended");
    assert!(!test.exists("new.csv"));
}

#[test]
fn an_offline_authority_gives_no_credential_before_its_record_is_posted() {
    let test = election(1004, 1001);
    let names = Vec::from_iter((0..1001).map(|number| format!("late{number}"))).join(" ");
    let line = amend(&test, &names, "--add --out late.csv").replace("$BOARD", "export");
    test.run("fetch $BOARD export", 0);
    test.refuses(&line, 2, "--bundle");
    // A record holds 1,000 voters.
    for bundle in ["first", "second"] {
        assert_eq!(test.json(&format!("{line} --bundle {bundle}"), 0)["bundle"], bundle);
        assert!(!test.exists("late.csv"));
        test.all(&[&format!("post $BOARD {bundle}"), "fetch $BOARD export"]);
    }
    assert_eq!(test.json(&format!("{line} --bundle third"), 0)["credentials"], 1001);
    test.write("last.txt", &rows(&test, "late.csv")[1001][1]);
    test.vote("last", "alder");
}
