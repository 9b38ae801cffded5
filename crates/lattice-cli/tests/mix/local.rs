//! `lattice mix local`, `verify` and `export`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use assert_cmd::Command;
use ballot_files::{BallotFile, Options, Profile};
use serde_json::Value;
use tempfile::TempDir;
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::ranked::{BallotStyle, Contest};
use tripwire_mixnet::{LocalElection, Parties, Progress, Suite, Terms, system_rng};

use crate::harness::copy_tree;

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

/// A directory to run commands in, which holds `club.blt`.
pub(crate) struct TestDir(TempDir);

impl TestDir {
    pub(crate) fn new() -> Self {
        let dir = Self(TempDir::new().unwrap());
        fs::write(dir.path("club.blt"), CLUB).unwrap();
        dir
    }

    /// Also holds that file's election, in `board`.
    fn after_election() -> Self {
        let dir = Self::new();
        dir.prints(&format!("local club.blt --out board {SMALL}"), 0);
        dir
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Also holds the files of `brought/`, which have the forms that other programs write.
    pub(crate) fn with_brought_files() -> Self {
        let (dir, brought) = (Self::new(), "/tests/mix/brought");
        copy_tree(Path::new(&(env!("CARGO_MANIFEST_DIR").to_owned() + brought)), dir.0.path());
        dir
    }

    pub(crate) fn mix(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lattice"));
        command.arg("mix").args(shlex::split(line).unwrap()).current_dir(&self.0);
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> Output {
        self.mix(line).assert().code(status).get_output().clone()
    }

    #[track_caller]
    pub(crate) fn prints(&self, line: &str, status: i32) -> String {
        String::from_utf8(self.run(line, status).stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.prints(&format!("{line} --json"), status)).unwrap()
    }

    /// The command must print no result, and give this reason.
    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, status: i32, reason: &str) {
        let output = self.run(line, status);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.stdout.is_empty() && said.contains(reason), "{said}");
    }

    /// Starts an election in `board` that no ballot file could describe.
    fn start(&self, mut terms: Terms, voters: u32) -> LocalElection<Directory> {
        terms.suite = Suite::MlKem768;
        let store = Directory::create(self.path("board")).unwrap();
        let parties = Parties { auditors: 1, servers: 1, voters };
        LocalElection::start(store, terms, parties, &Progress::default(), &mut system_rng())
            .unwrap()
    }
}

fn profile(name: &str, bytes: &[u8]) -> Profile {
    Profile::read(&BallotFile::from_bytes(name, bytes, &Options::default()).unwrap()).unwrap()
}

#[test]
fn an_election_with_the_defaults_verifies_and_gives_back_its_file() {
    let dir = TestDir::new();
    let local = dir.run("local club.blt --out deep/board --json", 0);
    assert!(String::from_utf8_lossy(&local.stderr).contains("MB of disk"));
    let report: Value = serde_json::from_slice(&local.stdout).unwrap();
    assert_eq!((&report["verdict"], &report["suite"]), (&"accept".into(), &"lwe1024".into()));
    let counts = ["auditors", "servers", "tripwires", "posted", "blank", "valid"];
    assert_eq!(counts.map(|name| report[name].as_u64().unwrap()), [3, 3, 100, 6, 1, 5]);

    let pinned = format!("deep/board --fingerprint {}", report["fingerprint"].as_str().unwrap());
    assert_eq!(dir.json(&format!("verify {pinned}"), 0), report);
    assert_eq!(dir.prints(&format!("export {pinned}"), 0), CLUB);
}

#[test]
fn every_format_round_trips_and_is_the_default_for_its_own_election() {
    let dir = TestDir::after_election();
    let original = profile("club.blt", CLUB.as_bytes());
    for (format, name) in [("preflib", "a.toi"), ("csv", "b.csv"), ("json", "c.json")] {
        let text = dir.prints(&format!("export board --format {format}"), 0);
        assert!(profile(name, text.as_bytes()).rankings().eq(original.rankings()));
        fs::write(dir.path(name), &text).unwrap();
        dir.prints(&format!("local {name} --out {format} {SMALL}"), 0);
        assert_eq!(dir.prints(&format!("export {format}"), 0), text);
    }
    assert_eq!(dir.prints("export board --json", 0), dir.prints("export json", 0));
    let refusal = dir.json("export board --format csv", 2);
    assert!(refusal["error"].as_str().unwrap().contains("different formats"));
}

#[test]
fn blt_gets_its_seats_from_the_flag_or_with_a_warning() {
    let dir = TestDir::new();
    let mut local = dir.mix(&format!("local - --out board --format csv {SMALL}"));
    local.write_stdin("Ada,Brian\n1,2\n2,1\n").assert().success();
    assert!(dir.prints("export board --format blt --seats 2", 0).starts_with("2 2\n"));
    let guessed = dir.run("export board --format blt", 0);
    assert!(guessed.stdout.starts_with(b"2 1\n"));
    assert!(String::from_utf8_lossy(&guessed.stderr).contains("--seats"));
    dir.refuses("export board --seats 3", 2, "3 seats");
}

#[test]
fn more_than_255_candidates_keep_their_ranks() {
    let dir = TestDir::new();
    let order: Vec<_> = (1..=300).rev().map(|number| number.to_string()).collect();
    let names: String = (1..=300).map(|number| format!("\"No. {number}\"\n")).collect();
    let text = format!("300 1\n1 {} 0\n0\n{names}\"Many\"\n", order.join(" "));
    fs::write(dir.path("many.blt"), &text).unwrap();
    dir.prints(&format!("local many.blt --out board {SMALL}"), 0);
    assert_eq!(dir.prints("export board", 0), text);
}

#[test]
fn a_changed_missing_or_extra_file_is_damage_and_exports_nothing() {
    let dir = TestDir::after_election();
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
    fs::write(dir.path("board/notes\x1b[2J\naccept"), "").unwrap();
    assert!(dir.prints("verify board", 1).starts_with("damaged: notes\\u{1b}[2J\\naccept: "));
}

#[test]
fn an_unfinished_election_has_status_4() {
    let dir = TestDir::new();
    drop(dir.start(Terms::opaque(1, 1), 1));
    let verdict = dir.json("verify board", 4);
    assert_eq!(verdict["verdict"], "incomplete");
    assert_eq!(verdict["awaited"][0]["party"]["role"], "administrator");
    dir.refuses("export board", 4, "waiting for the administrator to post `close`");
}

#[test]
fn export_warns_of_no_fingerprint_and_of_a_withheld_last_cosignature() {
    let dir = TestDir::after_election();
    let withhold = |name: &str| {
        let text = fs::read_to_string(dir.path(name)).unwrap();
        fs::write(dir.path(name), &text[..text.rfind('\u{2014}').unwrap()]).unwrap();
    };
    withhold("board/checkpoint-result");
    assert!(dir.prints("verify board", 4).contains("auditor 1 to cosign `result`"));
    let output = dir.run("export board", 0);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("auditor 1 has not cosigned") && said.contains("--fingerprint"));
    assert_eq!(output.stdout, CLUB.as_bytes());
    withhold("board/checkpoint-close");
    dir.refuses("export board", 4, "auditor 1 to cosign `close`");
}

#[test]
fn a_strangers_title_and_names_forge_no_line_of_an_export() {
    let dir = TestDir::new();
    let contest = Contest::new("Chair\n9: 2,1\x1b[2J", ["Ada\n9: 2,1", "Brian"]);
    let mut election = dir.start(Terms::ranked(BallotStyle::new(vec![contest]), 1), 1);
    election.cast([[1, 1, 0, 2, 0]], &mut system_rng()).unwrap();
    election.finish().unwrap();
    for format in ["preflib", "blt", "csv", "json"] {
        let output = dir.mix(&format!("export board --format {format}")).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!text.contains("\n9: 2,1") && !text.contains('\x1b'), "{text}");
    }
}

#[test]
fn export_chooses_a_contest_and_leaves_out_the_spoilt() {
    let dir = TestDir::new();
    let contests =
        vec![Contest::new("Chair", ["Ada", "Brian"]), Contest::new("Levy", ["Yes", "No"])];
    let mut election = dir.start(Terms::ranked(BallotStyle::new(contests), 1), 2);
    election.cast([[1, 1, 0, 0, 0, 2, 0, 1, 0], [9; 9]], &mut system_rng()).unwrap();
    election.finish().unwrap();
    dir.refuses("export board", 2, "--contest must be from 1 to 2");
    dir.refuses("export board --contest 3", 2, "--contest must be from 1 to 2");
    let levy = dir.run("export board --contest 2 --format preflib", 0);
    assert!(levy.stdout.ends_with(b"No\n1: 2,1\n"));
    assert!(String::from_utf8_lossy(&levy.stderr).contains("1 spoilt"));
}

#[test]
fn nothing_is_overwritten() {
    let dir = TestDir::after_election();
    let log = fs::read(dir.path("board/log")).unwrap();
    dir.refuses("local club.blt --out board", 2, "board: the directory already exists");
    dir.refuses("local club.blt --out club.blt", 2, "club.blt: it already exists");
    dir.refuses("local club.blt --out .", 2, "already exists");
    assert!(fs::read(dir.path("board/log")).unwrap() == log);
    assert_eq!(fs::read_to_string(dir.path("club.blt")).unwrap(), CLUB);
}

#[test]
fn a_refused_run_leaves_nothing_behind() {
    let dir = TestDir::new();
    fs::write(dir.path("bad.blt"), CLUB.replace("3 1 2 0", "3 1 9 0")).unwrap();
    fs::write(dir.path("none.blt"), "1 1\n0\n\"Ada\"\n\"Nobody came\"\n").unwrap();
    dir.write("many.blt", &CLUB.replace("3 1 2 0", "16777214 1 2 0"));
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
        assert!(!dir.path("board").exists(), "{input}");
    }
    dir.refuses("verify board", 2, "board: no such file");
    dir.refuses("verify . --fingerprint abc", 2, "64 hex digits");

    fs::create_dir(dir.path("board")).unwrap();
    dir.refuses(&format!("local {vast} --out board"), 3, "of disk");
    assert_eq!(fs::read_dir(dir.path("board")).unwrap().count(), 0);
    dir.prints(&format!("local club.blt --out board {SMALL}"), 0);
}

#[cfg(unix)]
#[test]
fn an_interrupted_or_killed_run_does_not_block_the_next() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    for (signal, exists) in [("INT", false), ("TERM", true), ("KILL", false), ("KILL", true)] {
        let dir = TestDir::new();
        let names = |folder| -> Vec<_> {
            let entries = fs::read_dir(dir.path(folder)).into_iter().flatten();
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
        };
        dir.write("club.blt", &CLUB.replace("3 1 2 0", "30000 1 2 0"));
        if exists {
            fs::create_dir(dir.path("board")).unwrap();
        }
        let mut local = Command::new(env!("CARGO_BIN_EXE_lattice"));
        local.args(format!("mix local club.blt --out board {SMALL}").split(' '));
        let mut child = local.current_dir(&dir.0).stderr(Stdio::piped()).spawn().unwrap();
        let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(notes.any(|note| note.unwrap().starts_with("This needs")));
        let kill =
            Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status();
        assert!(kill.unwrap().success() && !child.wait().unwrap().success());
        if signal != "KILL" {
            assert_eq!((names("").len(), names("board").len()), (1 + usize::from(exists), 0));
        }

        dir.write("club.blt", CLUB);
        dir.prints(&format!("local club.blt --out board {SMALL}"), 0);
        assert_eq!(dir.prints("export board", 0), CLUB);
        assert_eq!((names("").len(), names("board").len()), (2, 10));
    }
}

#[test]
fn the_demonstration_passes_its_checks() {
    let mut demo = Command::new(env!("CARGO_BIN_EXE_lattice"));
    let passed = demo.args(["demo", "mix", "--json"]).assert().success();
    let result: Value = serde_json::from_slice(&passed.get_output().stdout).unwrap();
    assert_eq!(result["demos"][0]["steps"].as_array().unwrap().len(), 4);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_round_trips() {
    for name in ["Jedburgh2012.blt", "Anderston-City-2007.blt", "00001-00000001.soi"] {
        let (dir, input) = (TestDir::new(), fs::read(crate::real_ballots(name)).unwrap());
        fs::write(dir.path(name), &input).unwrap();
        dir.prints(&format!("local {name} --out board --tripwires 5000"), 0);
        assert!(profile(name, dir.prints("export board", 0).as_bytes()) == profile(name, &input));
    }
}
