//! What stops a validator, and what it then says.

use serde_json::json;

use super::committee::{Committee, PATIENT};
use crate::harness::assert_says;

#[test]
fn a_first_start_without_a_quorum_ends_with_status_3_and_names_the_silent() {
    let committee = Committee::new(3);
    let output = committee.dir.run(&Committee::run_line(2, "--timeout 3 --json"), 3);
    assert_says(&output.stderr, "all 3 validators must be up; with four, one may be down");
    assert_says(&output.stderr, "party 1 (v1) ");
    assert_says(&output.stderr, "party 3 (v3) ");
    assert_eq!(output.json()["missing"], json!([1, 3]));
}

#[test]
fn other_stakes_or_settings_are_named() {
    let mut committee = Committee::new(2);
    committee.dir.write("s.csv", "v1,1\nv2,2\n");
    committee.start([1], "--timeout 600");
    committee.wait_until(|committee| committee.log("1.err").contains("to listen on"));
    for (flags, expected) in [
        ("--stakes s.csv", "party 1 (v1) differs in the stakes: it has 2 in all"),
        (
            "--slots 5",
            "party 1 (v1) differs in the parameter last slot: it has none, and we have 5",
        ),
    ] {
        let line = Committee::run_line(2, &format!("--timeout 4 {flags}"));
        assert_says(&committee.dir.run(&line, 2).stderr, expected);
    }
    let second = committee.dir.run(&Committee::run_line(1, ""), 2).stderr;
    assert_says(&second, "1.state: in use by another process");

    let line = "elect run --roster r.toml --id v1.id --state other.state";
    assert_says(&committee.dir.run(line, 3).stderr, "stop the process that has it");

    // The one that waited is none the worse for it.
    committee.start([2], "--timeout 600");
    committee.wait_for_all(1);
}

#[test]
fn a_joiner_that_nobody_expects_is_told_how_to_join() {
    let mut committee = Committee::new(3);
    committee.write_roster("two.toml", &committee.dir.roster(), 1..=2);
    committee.start([1], "--timeout 600 --roster two.toml");
    committee.wait_until(|committee| committee.log("1.err").contains("to listen on"));
    let said = committee.dir.run(&Committee::run_line(3, "--timeout 5"), 2).stderr;
    assert_says(&said, "first restart the others with --next-roster");
}

#[cfg(unix)]
#[test]
fn a_closed_standard_output_is_a_fault() {
    let mut committee = Committee::new(2);
    committee.start([2], PATIENT);
    let script =
        format!("{{ lattice {}; echo status $? >&2; }} | head -1", Committee::run_line(1, PATIENT));
    let said = committee.dir.run_shell(&script, 0).stderr;
    assert!(said.contains("error: standard output: ") && said.ends_with("status 3\n"), "{said}");
}

#[test]
fn flags_that_cannot_work_are_refused_before_anything_is_written() {
    let committee = Committee::new(5);
    let (dir, all) = (&committee.dir, committee.dir.roster());
    committee.write_roster("r.toml", &all, 1..=4);
    committee.write_roster("three.toml", &all, 1..=3);
    dir.write("s.csv", "v1,1\nv2,2\nv3,3\nv4,4\n");
    for (party, flags, reason) in [
        (1, "--threshold 1", "the threshold"),
        (1, "--payloads --stakes -", "--payloads reads standard input"),
        (1, "--stakes s.csv --next-roster three.toml", "give --next-stakes"),
        (
            1,
            "--next-roster three.toml --next-stakes s.csv",
            "line 4: the roster has no party \"v4\"",
        ),
        (1, "--threshold 4 --next-roster three.toml", "the next roster, stakes and threshold: "),
        (1, "--certificates s.csv", "s.csv: it is a file"),
        (1, "--state-passphrase", "use --state-passphrase-file"),
        (5, "--next-roster three.toml", "is not in r.toml"),
    ] {
        dir.refuses(&Committee::run_line(party, flags), 2, reason);
        assert!(!dir.exists(&format!("{party}.state")), "{flags}");
    }
}

#[test]
fn a_damaged_or_foreign_state_directory_is_refused() {
    let mut committee = Committee::new(2);
    committee.start(1..=2, &format!("{PATIENT} --slots 1"));
    committee.finish();
    let refusal = |flags| committee.dir.run(&Committee::run_line(1, flags), 2).stderr;

    let files = committee.dir.entries("1.state").into_iter().filter(|name| name != ".lock");
    let files = files.filter(|name| committee.dir.path("1.state").join(name).is_file());
    for name in files.chain(["log/snapshot".to_owned()]) {
        let (path, whole) =
            (format!("1.state/{name}"), committee.dir.read(&format!("1.state/{name}")));
        #[cfg(unix)]
        assert_eq!(committee.dir.mode(&path), 0o600);
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [&flipped, &whole[..whole.len() / 2], &[]] {
            committee.dir.write(&path, damaged);
            let said = refusal("");
            assert!(said.contains("1.state") && said.contains(&name), "{said}");
        }
        committee.dir.write(&path, whole);
    }

    committee.dir.write("s.csv", "v1,1\nv2,2\n");
    assert_says(&refusal("--lanes 2"), "1.state: it runs with the lanes 1, not 2");
    assert_says(&refusal("--stakes s.csv"), "it runs with the stakes 2 in all");
    assert_says(&refusal("--state-passphrase-file 1.out"), "it was made without a passphrase");
    let line = "elect run --roster r.toml --id v2.id --state";
    committee.dir.refuses(&format!("{line} 1.state"), 2, "it belongs to another validator");
    committee.dir.refuses(&format!("{line} ."), 2, "state");
    assert!(!committee.dir.exists("log"));
    assert_eq!(committee.dir.prints(&Committee::run_line(1, "--slots 1"), 0), "");
    committee.dir.write("r.toml", committee.dir.text("r.toml").replace("\"v2\"", "\"other\""));
    assert_says(&refusal(""), "it runs with the roster");
}

#[test]
fn stakes_come_from_the_file_or_else_the_roster() {
    let committee = Committee::new(2);
    let (plain, line) = (committee.dir.text("r.toml"), "elect stakes --roster r.toml");
    let stakes = |flags| {
        let json = committee.dir.json(&format!("{line} {flags}"), 0);
        [0, 1].map(|index| json["parties"][index]["stake"].as_u64().unwrap())
    };
    let give = |first: &str, second: &str| {
        let roster = plain.replace("\"v1\"", &format!("\"v1\"\n{first}"));
        committee.dir.write("r.toml", roster.replace("\"v2\"", &format!("\"v2\"\n{second}")));
    };
    assert_eq!(stakes(""), [1, 1]);
    give("stake = 3_000", "stake = 0");
    assert_eq!(stakes(""), [3000, 0]);
    committee.dir.write("s.csv", "validator,weight\nV2,18446744073709551615\n1,4\n");
    assert_eq!(stakes("--stakes s.csv"), [4, u64::MAX]);
    assert_says(&committee.dir.prints(&format!("{line} --stakes s.csv"), 0), "<0.01%");

    committee.dir.write("s.csv", "name,stake\nv1,1\nv3,1\n");
    let error = committee.dir.run(&format!("{line} --stakes s.csv"), 2).stderr;
    assert_says(&error, "s.csv: line 3: the roster has no party \"v3\"");
    give("stake = 3", "");
    assert_says(&committee.dir.run(line, 2).stderr, "party 2 (v2) has no stake");
    give("stake = -3", "stake = 1");
    assert_says(&committee.dir.run(line, 2).stderr, "r.toml: line 5: a stake is a whole number");
}
