//! `lattice mix local`, `verify` and `export`.

use std::fs;

use ballot_files::{BallotFile, Options, Profile};
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::ranked::{BallotStyle, Contest};
use tripwire_mixnet::{LocalElection, Parties, Suite, Terms, system_rng};

use super::start_election;
use crate::harness::*;

/// It has a withdrawal, a tie and a blank ballot, and is spelt as `export` spells it.
const CLUB: &str = "\
3 2
-2
1 0
3 1 2 0
2 3 1=2 0
0
\"Ada\"
\"Brian\"
\"Chloé\"
\"Treasurer\"
";
pub(crate) const SMALL: &str = "--servers 1 --auditors 1 --tripwires 2 --suite mlkem768";

/// A directory that holds `club.blt`, and whose command lines follow `lattice mix`.
pub(crate) fn with_club() -> Scratch {
    Scratch::with_template("mix {}").with("club.blt", CLUB)
}

/// Also holds that file's election, in `board`.
fn after_election() -> Scratch {
    let dir = with_club();
    dir.run(&format!("local club.blt --out board {SMALL}"), 0);
    dir
}

/// Also holds the files of `brought/`, which have the forms that other programs write.
pub(crate) fn with_brought_files() -> Scratch {
    let dir = with_club();
    dir.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mix/brought"), "");
    dir
}

/// Starts an election in `board` that no ballot file could describe.
fn start(dir: &Scratch, mut terms: Terms, voters: u32) -> LocalElection<Directory> {
    terms.suite = Suite::MlKem768;
    start_election(dir, "board", &terms, Parties { auditors: 1, servers: 1, voters })
}

fn profile(name: &str, bytes: &[u8]) -> Profile {
    Profile::read(&BallotFile::from_bytes(name, bytes, &Options::default()).unwrap()).unwrap()
}

#[test]
fn an_election_with_the_defaults_verifies_and_gives_back_its_file() {
    let dir = with_club();
    let local = dir.run("local club.blt --out deep/board --json", 0);
    assert!(local.stderr.contains("MB of disk"));
    let report = local.json();
    assert_eq!((&report["verdict"], &report["suite"]), (&"accept".into(), &"lwe1024".into()));
    let counts = ["auditors", "servers", "tripwires", "posted", "blank", "valid"];
    assert_eq!(counts.map(|name| report[name].as_u64().unwrap()), [3, 3, 100, 6, 1, 5]);

    let pinned = format!("deep/board --fingerprint {}", report["fingerprint"].as_str().unwrap());
    assert_eq!(dir.json(&format!("verify {pinned}"), 0), report);
    assert_eq!(dir.prints(&format!("export {pinned}"), 0), CLUB);
}

#[test]
fn every_format_round_trips_and_is_the_default_for_its_own_election() {
    let dir = after_election();
    let original = profile("club.blt", CLUB.as_bytes());
    for (format, name) in [("preflib", "a.toi"), ("csv", "b.csv"), ("json", "c.json")] {
        let text = dir.prints(&format!("export board --format {format}"), 0);
        assert!(profile(name, text.as_bytes()).rankings().eq(original.rankings()));
        dir.write(name, &text);
        dir.run(&format!("local {name} --out {format} {SMALL}"), 0);
        assert_eq!(dir.prints(&format!("export {format}"), 0), text);
    }
    assert_eq!(dir.prints("export board --json", 0), dir.prints("export json", 0));
    let refusal = dir.json("export board --format csv", 2);
    assert!(refusal["error"].as_str().unwrap().contains("different formats"));
}

#[test]
fn blt_gets_its_seats_from_the_flag_or_with_a_warning() {
    let dir = with_club();
    dir.run_with_input(
        &format!("local - --out board --format csv {SMALL}"),
        b"Ada,Brian\n1,2\n2,1\n",
        0,
    );
    assert!(dir.prints("export board --format blt --seats 2", 0).starts_with("2 2\n"));
    let guessed = dir.run("export board --format blt", 0);
    assert!(guessed.stdout.starts_with("2 1\n"));
    assert!(guessed.stderr.contains("--seats"));
    dir.refuses("export board --seats 3", 2, "3 seats");
}

#[test]
fn more_than_255_candidates_keep_their_ranks() {
    let dir = with_club();
    let order: Vec<_> = (1..=300).rev().map(|number| number.to_string()).collect();
    let names: String = (1..=300).map(|number| format!("\"No. {number}\"\n")).collect();
    let text = format!("300 1\n1 {} 0\n0\n{names}\"Many\"\n", order.join(" "));
    dir.write("many.blt", &text);
    dir.run(&format!("local many.blt --out board {SMALL}"), 0);
    assert_eq!(dir.prints("export board", 0), text);
}

#[test]
fn a_changed_missing_or_extra_file_is_damage_and_exports_nothing() {
    let dir = after_election();
    let assert_damaged = || {
        assert_eq!(dir.json("verify board", 1)["verdict"], "damaged");
        dir.refuses("export board", 1, "damaged");
    };
    let paths: Vec<_> =
        fs::read_dir(dir.path("board")).unwrap().map(|f| f.unwrap().path()).collect();
    assert_eq!(paths.len(), 10);
    for path in paths {
        let mut bytes = fs::read(&path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(&path, &bytes).unwrap();
        assert_damaged();
        fs::remove_file(&path).unwrap();
        assert_damaged();
        fs::create_dir(&path).unwrap();
        assert_damaged();
        fs::remove_dir(&path).unwrap();
        bytes[middle] ^= 1;
        fs::write(&path, &bytes).unwrap();
    }
    assert!(dir.prints("verify board", 0).starts_with("accept"));
    let other = format!("verify board --fingerprint {}", "0".repeat(64));
    assert!(dir.prints(&other, 1).contains("not of the election"));
    dir.write("board/notes\x1b[2J\naccept", "");
    assert!(dir.prints("verify board", 1).starts_with("damaged: notes\\u{1b}[2J\\naccept: "));
}

#[test]
fn an_unfinished_election_has_status_4() {
    let dir = with_club();
    drop(start(&dir, Terms::opaque(1, 1), 1));
    let verdict = dir.json("verify board", 4);
    assert_eq!(verdict["verdict"], "incomplete");
    assert_eq!(verdict["awaited"][0]["party"]["role"], "auditor");
    dir.refuses("export board", 4, "waiting for an auditor to post `close`");
}

#[test]
fn export_warns_of_no_fingerprint_and_of_a_withheld_last_cosignature() {
    let dir = after_election();
    let withhold = |name: &str| {
        let text = dir.text(name);
        dir.write(name, &text[..text.rfind('\u{2014}').unwrap()]);
    };
    withhold("board/checkpoint-result");
    assert_eq!(dir.json("verify board", 0)["missing_cosigners"][0]["number"], 1);
    let output = dir.run("export board", 0);
    let said = &output.stderr;
    assert!(said.contains("auditor 1 has not cosigned") && said.contains("--fingerprint"));
    assert_eq!(output.stdout, CLUB);
    withhold("board/checkpoint-close");
    dir.refuses("export board", 4, "auditor 1 to cosign `close`");
}

#[test]
fn a_strangers_title_and_names_forge_no_line_of_an_export() {
    let dir = with_club();
    let contest = Contest::new("Chair\n9: 2,1\x1b[2J", ["Ada\n9: 2,1", "Brian"]);
    let mut election = start(&dir, Terms::ranked(BallotStyle::new(vec![contest]), 1), 1);
    election.cast([[1, 1, 0, 2, 0]], &mut system_rng()).unwrap();
    election.finish().unwrap();
    for format in ["preflib", "blt", "csv", "json"] {
        let output = dir.start(&format!("export board --format {format}")).finish();
        let text = output.stdout + &output.stderr;
        assert!(!text.contains("\n9: 2,1") && !text.contains('\x1b'), "{text}");
    }
}

#[test]
fn export_chooses_a_contest_and_leaves_out_the_spoilt() {
    let dir = with_club();
    let contests =
        vec![Contest::new("Chair", ["Ada", "Brian"]), Contest::new("Levy", ["Yes", "No"])];
    let mut election = start(&dir, Terms::ranked(BallotStyle::new(contests), 1), 2);
    election.cast([[1, 1, 0, 0, 0, 2, 0, 1, 0], [9; 9]], &mut system_rng()).unwrap();
    election.finish().unwrap();
    dir.refuses("export board", 2, "--contest must be from 1 to 2");
    dir.refuses("export board --contest 3", 2, "--contest must be from 1 to 2");
    let levy = dir.run("export board --contest 2 --format preflib", 0);
    assert!(levy.stdout.ends_with("No\n1: 2,1\n"));
    assert!(levy.stderr.contains("1 spoilt"));
}

#[test]
fn nothing_is_overwritten() {
    let dir = after_election();
    let log = dir.read("board/log");
    dir.refuses("local club.blt --out board", 2, "board: the directory already exists");
    dir.refuses("local club.blt --out club.blt", 2, "club.blt: it already exists");
    dir.refuses("local club.blt --out .", 2, "already exists");
    assert!(dir.read("board/log") == log);
    assert_eq!(dir.text("club.blt"), CLUB);
}

#[test]
fn a_refused_run_leaves_nothing_behind() {
    let dir = with_club();
    dir.write("bad.blt", CLUB.replace("3 1 2 0", "3 1 9 0"));
    dir.write("none.blt", "1 1\n0\n\"Ada\"\n\"Nobody came\"\n");
    dir.write("many.blt", CLUB.replace("3 1 2 0", "16777214 1 2 0"));
    let vast = "club.blt --tripwires 4000000000 --auditors 32 --servers 32";
    for (input, status, reason) in [
        ("bad.blt", 2, "bad.blt: line 4"),
        ("none.blt", 2, "no ballots"),
        ("many.blt", 2, "at most 16777216 ballots"),
        ("missing.blt", 2, "missing.blt"),
        ("club.blt --servers 0", 2, "--servers"),
        ("club.blt --auditors 33", 2, "--auditors"),
        ("club.blt --tripwires 0", 2, "--tripwires"),
        ("club.blt --suite rsa", 2, "lwe1024"),
        (vast, 3, "EB of disk"),
    ] {
        dir.refuses(&format!("local {input} --out board"), status, reason);
        assert!(!dir.exists("board"), "{input}");
    }
    dir.refuses("verify board", 2, "board: no such file");
    dir.refuses("verify . --fingerprint abc", 2, "64 hex digits");

    fs::create_dir(dir.path("board")).unwrap();
    dir.refuses(&format!("local {vast} --out board"), 3, "of disk");
    assert_eq!(dir.entries("board").len(), 0);
    dir.run(&format!("local club.blt --out board {SMALL}"), 0);
}

#[cfg(unix)]
#[test]
fn an_interrupted_or_killed_run_does_not_block_the_next() {
    for (signal, exists) in [("INT", false), ("TERM", true), ("KILL", false), ("KILL", true)] {
        let dir = with_club();
        dir.write("club.blt", CLUB.replace("3 1 2 0", "30000 1 2 0"));
        if exists {
            fs::create_dir(dir.path("board")).unwrap();
        }
        let mut local = dir.start(&format!("local club.blt --out board {SMALL}"));
        local.await_note("This needs");
        assert!(local.signal(signal) && local.finish().status != Some(0));
        if signal != "KILL" {
            assert_eq!(dir.entries("").len(), 1 + usize::from(exists));
            assert!(!exists || dir.entries("board").is_empty());
        }

        dir.write("club.blt", CLUB);
        dir.run(&format!("local club.blt --out board {SMALL}"), 0);
        assert_eq!(dir.prints("export board", 0), CLUB);
        assert_eq!((dir.entries("").len(), dir.entries("board").len()), (2, 10));
    }
}

#[test]
fn the_demonstration_passes_its_checks() {
    let result = Scratch::new().json("demo mix", 0);
    assert_eq!(result["demos"][0]["steps"].as_array().unwrap().len(), 4);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_round_trips() {
    for name in ["Jedburgh2012.blt", "Anderston-City-2007.blt", "00001-00000001.soi"] {
        let (dir, input) = (with_club(), fs::read(super::real_ballots(name)).unwrap());
        dir.write(name, &input);
        dir.run(&format!("local {name} --out board --tripwires 5000"), 0);
        assert!(profile(name, dir.prints("export board", 0).as_bytes()) == profile(name, &input));
    }
}
