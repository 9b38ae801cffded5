//! What stops a validator, and what it then says.

use std::fs;

use super::committee::{Committee, PATIENT};
use crate::harness::assert_says;

#[test]
fn a_minority_ends_with_status_3_and_names_the_silent() {
    let committee = Committee::new(3);
    let error = committee.dir.run(&Committee::run_line(2, "--timeout 0.5"), 3).stderr;
    assert_says(&error, "party 1 (v1) cannot be reached");
    assert_says(&error, "party 3 (v3) has not connected");
}

#[test]
fn a_majority_below_the_threshold_ends_with_status_3_and_names_the_silent() {
    let (mut committee, flags) = (Committee::new(3), "--threshold 3 --step-timeout 600");
    committee.start(1..=3, &format!("{flags} --timeout 600"));
    committee.wait_for_all(1);
    committee.kill([1, 3]);
    committee.start([1], &format!("{flags} --timeout 4"));
    assert_says(&committee.ends_with(1, 3), "party 3 (v3)");

    // Party 2 has waited all along.
    committee.start([1, 3], &format!("{flags} --timeout 600"));
    committee.wait_for_all(0);
    assert!(committee.agreed().len() >= 2);
}

#[test]
fn other_stakes_or_settings_are_named() {
    let mut committee = Committee::new(2);
    committee.dir.write("s.csv", "v1,1\nv2,2\n");
    committee.start([1], "--timeout 600");
    committee.wait_until(|committee| committee.log("1.err").contains("listens on"));
    for (flags, expected) in [
        ("--stakes s.csv", "party 1 (v1) disagrees on the parameter stakes: it has 2 in all"),
        (
            "--slots 5",
            "party 1 (v1) disagrees on the parameter last slot: it has none, and we have 5",
        ),
    ] {
        let line = Committee::run_line(2, &format!("--timeout 4 {flags}"));
        assert_says(&committee.dir.run(&line, 2).stderr, expected);
        fs::remove_dir_all(committee.dir.path("2.state")).unwrap();
    }
    let second = committee.dir.run(&Committee::run_line(1, ""), 2).stderr;
    assert_says(&second, "1.state: in use by another process");
}

#[test]
fn a_damaged_or_foreign_state_directory_is_refused() {
    let mut committee = Committee::new(2);
    committee.start(1..=2, &format!("{PATIENT} --slots 1"));
    committee.finish();
    let refusal = |flags| committee.dir.run(&Committee::run_line(1, flags), 2).stderr;

    let key = committee.dir.entries("1.state").into_iter().find(|name| name.ends_with(".key"));
    for name in ["state", "ledger", &key.unwrap()].map(|name| format!("1.state/{name}")) {
        let whole = committee.dir.read(&name);
        #[cfg(unix)]
        assert_eq!(committee.dir.mode(&name), 0o600);
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [&flipped, &whole[..whole.len() / 2], &[]] {
            committee.dir.write(&name, damaged);
            assert_says(&refusal(""), &name);
        }
        committee.dir.remove(&name);
        assert_says(&refusal(""), &format!("{name}: no such file"));
        committee.dir.write(&name, whole);
    }

    committee.dir.write("s.csv", "v1,1\nv2,2\n");
    assert_says(&refusal("--lanes 2"), "1.state: it was made with the lanes 1, not 2");
    assert_says(&refusal("--stakes s.csv"), "it was made with the stakes 2 in all");
    assert_says(&refusal("--state-passphrase-file 1.out"), "it was made without a passphrase");
    let line = "elect run --roster r.toml --id v2.id --state";
    assert_says(&committee.dir.run(&format!("{line} 1.state"), 2).stderr, "it belongs to party 1");
    assert_says(&committee.dir.run(&format!("{line} ."), 2).stderr, "is not empty");
    assert_eq!(committee.dir.prints(&Committee::run_line(1, "--slots 1"), 0), "");
    committee.dir.write("r.toml", committee.dir.text("r.toml").replace("\"v2\"", "\"other\""));
    assert_says(&refusal(""), "it was made with the roster");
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
