//! The file of credentials, as a mail merge reads it.

use tripwire_mixnet::net::Bundle;

use super::election::{INIT, SETUP, TestElection};
use crate::harness::Scratch;

const ISSUE: &str = "credentials $BOARD voters.csv --state authority";

fn started(list: &str) -> TestElection {
    let test = TestElection::new("");
    test.write("voters.csv", list);
    test.all(&[&INIT[..], &SETUP].concat());
    test
}

/// With the headings, as the `csv` crate reads them.
pub(super) fn rows(test: &TestElection, name: &str) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_path(test.path(name));
    reader.unwrap().deserialize().map(Result::unwrap).collect()
}

/// The number, from 1, under which the board took this voter's first ballot.
pub(super) fn number_on_ballot(test: &Scratch, voter: &str) -> u32 {
    let bundle = Bundle::open(&test.path(&format!("{voter}/ballot-1.bundle"))).unwrap();
    bundle.ballot().unwrap().author().index + 1
}

#[test]
fn each_row_has_a_link_that_votes_and_the_lists_other_columns() {
    let test = started(
        "Name;E-mail;Link;voter;;name;Town\n\
         \"Chloé \"\"C\"\", B\";chloe@example.org;=1+1;yes;x;\"two\nlines\"\n\
         Bo;bo@example.org\n",
    );
    let booth = "http://localhost:1/a,b.html";
    let said = test.json(&format!("{ISSUE} --out links.csv --booth {booth}"), 0);
    let start = format!("{booth}#board={}", test.board_url);
    let fingerprint = said["fingerprint"].as_str().unwrap();
    assert_eq!(said["public"], format!("{start}&fingerprint={fingerprint}"));

    let table = rows(&test, "links.csv");
    let others = ["Name", "Link 3", "voter 4", "column 5", "name 6", "Town"];
    assert_eq!(table[0], [&["voter", "credential", "voter_number", "link"][..], &others].concat());
    assert_eq!(table[1][4..], ["Chloé \"C\", B", "'=1+1", "yes", "x", "two\nlines", ""]);
    assert_eq!((&*table[2][0], &*table[2][4], table.len()), ("bo@example.org", "Bo", 3));
    for (row, plain) in table.iter().zip(rows(&test, "credentials.csv")).skip(1) {
        assert_eq!(row[3], format!("{start}&credential={}", row[1]));
        assert_eq!([&row[..2], &row[4..]].concat(), plain);
    }
    // Excel needs the mark, and scripts that read the file without links have never had one.
    assert!(test.text("links.csv").starts_with('\u{feff}'));
    assert!(test.text("credentials.csv").starts_with("voter,credential,"));

    test.write("link.txt", &table[1][3]);
    test.write("row.txt", table[2].join(","));
    for (voter, row) in [("link", &table[1]), ("row", &table[2])] {
        test.vote(voter, "alder");
        assert_eq!(row[2], number_on_ballot(&test, voter).to_string());
    }
    test.refuses("vote $BOARD links.csv alder --state both", 2, "more than one credential");
}

#[test]
fn a_file_is_never_overwritten_and_passes_no_secret_on() {
    let test = started("name\nada\nbo\n");
    assert!(test.prints(SETUP[5], 0).contains("give --booth URL"));
    let whole = test.text("credentials.csv");
    for other in [&whole[..whole.len() - 1], &format!("{whole}\n"), &whole.replace("bo", "Bo")] {
        test.write("other.csv", other);
        test.refuses(&format!("{ISSUE} --out other.csv"), 2, "never overwritten");
        assert_eq!(test.text("other.csv"), other);
    }
    test.run(&format!("{ISSUE} --out links.csv --booth http://localhost:1"), 0);
    test.run("credentials $BOARD links.csv --state authority --out again.csv", 0);
    assert_eq!(test.text("again.csv"), whole);
}

#[test]
fn links_name_a_board_that_voters_can_reach() {
    let test = started("name\nada\n");
    test.run("fetch $BOARD export", 0);
    let line = format!("{ISSUE} --out links.csv --booth https://booth.example");
    let offline = line.replace("$BOARD", "export");
    test.refuses(&line, 2, "--public-board");
    test.refuses(&offline, 2, "--public-board");
    test.refuses(&format!("{ISSUE} --out links.csv --booth $BOARD/booth"), 2, "can read votes");
    assert!(!test.exists("links.csv"));
    for line in [line, offline] {
        test.run(&format!("{line} --public-board https://board.example/"), 0);
    }
    let start = "https://booth.example/#board=https://board.example&credential=mixvote1-";
    assert!(rows(&test, "links.csv")[1][3].starts_with(start));
}

#[test]
fn a_long_file_is_whole_and_every_stranger_is_named() {
    let names = Vec::from_iter((0..40).map(|number| format!("voter {number}")));
    let note = "n".repeat(70_000);
    let test = started(&format!("name,note\n{},{note}\n", names.join(&format!(",{note}\n"))));
    test.run(SETUP[5], 0);
    let table = rows(&test, "credentials.csv");
    assert!(table[1..].iter().map(|row| (&row[0], &row[2])).eq(names.iter().zip([&note; 40])));

    test.write("voters.csv", "name\nvoter 1\nada\n\nvoter 2\nbo\n");
    let said = test.refuses(SETUP[5], 2, "line 3: `ada` is not on the roll");
    assert!(said.contains("line 6: `bo` is not on the roll"), "{said}");
}
