//! What a description must say, and what follows for the terms that it leaves out.

use serde_json::{Value, json};

use super::election::*;
use crate::harness::{Process, assert_says};

const BINDING: &str = r#"version = 2
closes = 2099-05-06T22:00:00+01:00
voters = 300
min-ballots = 10
margin = 10
mirrors = ["mirror/key.pub"]

[officials]
board = "board/board.pub"
administrator = "admin/key.pub"
authority = "authority/key.pub"
auditors = ["auditor-1/key.pub", "auditor-2/key.pub"]
servers = ["server-1/key.pub", "server-2/key.pub"]

[[contest]]
title = "Tree"
seats = 1
candidates = ["Alder", "Birch", "Cedar"]
"#;
const MIRRORS: &str = "mirrors = [\"mirror/key.pub\"]\n";

/// Any key will do for a mirror that is only named.
fn with_keys() -> TestElection {
    let test = TestElection::new("");
    test.all(&INIT);
    test.all(&["init auditor --state auditor-2", "init server --state server-2"]);
    test.run("init server --state mirror", 0);
    test
}

#[track_caller]
fn terms(test: &TestElection, text: &str) -> Value {
    test.write("a.toml", text);
    test.json("show a.toml", 0)["terms"].take()
}

fn adding(lines: &str) -> String {
    BINDING.replace("\n\n[officials]", &format!("\n{lines}\n[officials]"))
}

#[test]
fn the_other_terms_follow_from_the_required_ones() {
    let test = with_keys();
    let plain = terms(&test, BINDING);
    let names = ["closes_at", "tripwires", "risk", "recovery", "grace", "amendments", "rehearsal"];
    let pick = |terms: &Value| json!(names.map(|name| &terms[name]));
    assert_eq!(pick(&plain), json!([4_081_784_400u64, 451, 10_000, 3, 86_400, 3, false]));
    assert_eq!(test.json("plan --voters 300 --margin 10", 0)["tripwires"], 451);
    let shown = test.run("show a.toml", 0);
    assert_eq!(shown.stderr, "");
    let mirror = test.json("show mirror/key.pub", 0)["fingerprint"].take();
    for words in ["451 from", "at most 300", "10 vote(s)", "1%", "3 of the 4", "24h", "mirror 1"] {
        assert_says(&shown.stdout, words);
    }
    assert_says(&shown.stdout, mirror.as_str().unwrap());

    let moved = BINDING.replace(MIRRORS, "").replace("board =", &format!("{MIRRORS}board ="));
    assert_eq!(terms(&test, &moved), plain);
    assert_eq!(terms(&test, &format!("\u{feff}{}", BINDING.replace('\n', "\r\n"))), plain);
    let set = "tripwires = 900\nrisk = '0.1%'\nrecovery = 0\ngrace = '3 days'\namendments = 0";
    let expected = json!([4_081_784_400u64, 900, 1000, 0, 259_200, 0, false]);
    assert_eq!(pick(&terms(&test, &adding(set))), expected);
    for risk in ["0.001", "0.05"] {
        let planned = test.json(&format!("plan --voters 300 --margin 10 --risk {risk}"), 0);
        let described = terms(&test, &adding(&format!("risk = {risk}")));
        assert_eq!(described["tripwires"], planned["tripwires"]);
    }
}

#[test]
fn all_missing_terms_are_named_at_once_and_weak_ones_draw_a_warning() {
    let test = with_keys();
    let officials = &BINDING[BINDING.find("[officials]").unwrap()..];
    test.write("a.toml", format!("version = 2\ntripwires = 5000\n{officials}"));
    let said = test.refuses("show a.toml", 2, "these terms are missing");
    for term in ["closes =", "voters =", "min-ballots =", "margin =", "mirrors ="] {
        assert_says(&said, term);
    }
    test.write("a.toml", BINDING.replace(MIRRORS, ""));
    assert!(!test.refuses("show a.toml", 2, "mirrors =").contains("margin"));

    let weak = BINDING.replace(MIRRORS, "mirrors = []\n").replace("ballots = 10", "ballots = 9");
    test.write("a.toml", weak);
    let backup = "board backup-key --dir board --out board.key";
    Process::spawn(&mut test.lattice(backup)).ends_with(0);
    for line in ["show a.toml", "manifest $BOARD a.toml --state admin"] {
        let said = test.run(line, 0).stderr;
        assert_says(&said, "warning: there is no mirror");
        assert_says(&said, "warning: min-ballots is 9");
    }
    test.write("past.toml", BINDING.replace("2099", "2001"));
    assert_says(&test.run("show past.toml", 0).stderr, "warning: the closing time has passed");
    assert!(test.prints("show election.toml", 0).starts_with("This is a rehearsal"));
}

#[test]
fn a_description_is_refused_by_its_line() {
    let test = with_keys();
    let replaced = [
        ("+01:00", "", "line 2: write a time with its offset"),
        ("margin", "margins", "line 5: unknown field"),
        ("ballots = 10", "ballots = 2", "line 4: below 3 ballots"),
        ("ballots = 10", "ballots = 301", "must be from 3 to 300"),
        ("margin = 10", "margin = 0", "raise `margin`"),
        ("\"mirror/key.pub\"", "'a', 'b'", "line 6: name 1, 3 or 5 mirrors, not 2"),
        ("mirror/key.pub", "board/board.pub", "mirror"),
        ("board =", "mirrors = []\nboard =", "line 9: `mirrors` is given twice"),
        ("server-1/key.pub", "server-1/keyring", "line 13: server-1/keyring"),
        ("server-1/", "auditor-1/", "mix server 1 has the key of another"),
        ("\"Tree\"", "“Tree”", "curly quotes"),
        ("[[contest]]", "[contest]", "begin each question with [[contest]]"),
        ("voters = 300", "voters = 1,000", "a number has only digits"),
        ("margin = 10", "margin = 5%", "a number has only digits"),
        ("margin = 10", "margin = 10\nrevoting = true", "revoting is \"none\" or \"last\""),
        ("version = 2", "version = \"2\"", "write the number without quotes"),
        ("board/board.pub", "board\\board.pub", "write a path with /"),
        ("seats = 1", "seats = 1\namendments = 5", "move this line above"),
        ("Cedar", "ALDER ", "line 18: voters could not tell"),
        ("seats = 1", "seats = 4", "cannot stand for 4 seats"),
        ("version = 2", "version = 3", "version 3 is not known"),
        ("version = 2", "version = 1", "line 3: this term needs `version = 2`"),
    ];
    let added = [
        ("tripwires = 450", "line 7: a margin of 10 among 300 voters needs 451"),
        ("ballots-per-voter = 3", "line 7: this needs revoting"),
        ("grace = 24", "line 7: write a length of time with its unit"),
        ("grace = '-1h'", "line 7: write a length of time"),
        ("grace = '1 month'", "line 7: write a length of time"),
        ("risk = 1", "line 7: a risk is"),
        ("risk = 1e-7", "line 7: a risk is"),
        ("recovery = 2", "recovery is 2, but must be from 3 to 3"),
    ];
    let replaced = replaced.map(|(old, new, reason)| (BINDING.replace(old, new), reason));
    for (text, reason) in replaced.into_iter().chain(added.map(|(it, why)| (adding(it), why))) {
        test.write("bad.toml", text);
        test.refuses("show bad.toml", 2, reason);
    }
}

#[test]
fn a_new_election_refuses_version_1_and_gives_the_lines_to_add() {
    let test = with_keys();
    let old = test.text("election.toml").replace("2\nrehearsal = true", "1");
    assert_eq!(terms(&test, &old)["version"], 1);
    let said = test.refuses("manifest $BOARD a.toml --state admin", 2, "version = 2");
    for term in ["closes =", "voters =", "min-ballots =", "margin =", "mirrors ="] {
        assert_says(&said, term);
    }
    test.refuses("manifest a.toml --state admin --out a.bundle", 2, "version = 2");
    test.run(SETUP[0], 0);
    test.refuses("keys $BOARD a.toml --state server-1", 1, "the version");
}
