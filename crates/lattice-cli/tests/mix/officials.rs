//! The officials' commands, online and offline.

use std::fs;

use crate::hall::*;

/// Runs whatever `status` proposes to an official until it proposes nothing, and gives the steps.
fn follow_status(hall: &Hall, mut take: impl FnMut(&str)) -> Vec<String> {
    let mut steps = Vec::new();
    loop {
        let output = hall.command("status $BOARD --mirror watched --json").output().unwrap();
        let status: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let Some(next) = status["next"].get(0) else {
            assert!(output.status.success() && status["phase"] == "finished", "{status}");
            return steps;
        };
        assert_eq!(output.status.code(), Some(4));
        let (step, command) = (next["step"].as_str().unwrap(), next["command"].as_str().unwrap());
        let line = command.strip_prefix("lattice mix ").unwrap().replace(&hall.board.url, "$BOARD");
        if step == "credentials" {
            hall.run(&line, 0);
            hall.hand_out_credentials();
            hall.vote("ada", "birch");
        } else {
            take(&line);
        }
        steps.push(step.to_owned());
    }
}

#[test]
fn the_commands_of_status_finish_an_election_and_each_can_be_repeated() {
    let hall = Hall::new(REVOTING);
    hall.all(&[INIT, INIT].concat());
    let steps = follow_status(&hall, |line| {
        hall.run(line, 0);
        let again = hall.prints(line, 0);
        assert!(again.contains("already") || line.starts_with("manifest"), "{again}");
    });
    assert_eq!(
        steps.join(" "),
        "manifest roll keys keys start wires credentials close gate shuffle shuffle open release \
         result cosign"
    );
    assert_eq!(hall.tally(), ["1 2 0"]);
}

#[test]
fn every_official_can_work_offline() {
    let hall = Hall::new(REVOTING);
    hall.all(&INIT);
    follow_status(&hall, |line| {
        let offline = if line.starts_with("manifest") {
            line.replace("$BOARD ", "")
        } else {
            hall.run("fetch $BOARD export", 0);
            line.replace("$BOARD", "export")
        };
        hall.run(&format!("{offline} --out step.bundle"), 0);
        assert_eq!(
            hall.json("post $BOARD step.bundle", 0),
            hall.json("post $BOARD step.bundle", 0)
        );
    });
    assert_eq!(hall.tally(), ["1 2 0"]);
    assert!(!hall.path("server-1/board").exists());

    hall.run("check-key export --state server-1", 0);
    hall.run("shuffle export --state server-1 --out step.bundle", 0);
    hall.refuses("check-key export --state server-1", 1, "erased");
    hall.refuses("shuffle export --state server-1", 2, "add --out");
    hall.refuses("cosign export --state auditor-1 --out auditor-1/keyring", 2, "never overwritten");
    hall.refuses("post $BOARD auditor-1/keyring", 2, "mix keyring");
    hall.refuses("status board", 2, "a board's own directory");
}

#[test]
fn nobody_joins_an_election_that_is_not_the_one_described() {
    let hall = Hall::new("");
    hall.all(&INIT);
    hall.run("init server --state puppet", 0);
    let agreed = hall.read("election.toml");
    hall.write("wrong.toml", &agreed.replace("board/board.pub", "puppet/key.pub"));
    hall.refuses("manifest $BOARD wrong.toml --state admin", 2, "this board's key is not");
    hall.refuses("manifest $BOARD election.toml --state puppet", 2, "not the administrator's");
    hall.refuses(SETUP[2], 4, "waiting for the administrator to post `manifest`");
    hall.run(SETUP[0], 0);
    for (ours, theirs, difference) in [
        ("server-1/", "puppet/", "the key of mix server 1"),
        ("tripwires = 2", "tripwires = 200", "the trip wires"),
        ("Cedar", "Cypress", "the contests"),
    ] {
        hall.write("wrong.toml", &agreed.replace(ours, theirs));
        hall.refuses("roll $BOARD wrong.toml voters.csv --state authority", 1, difference);
        hall.refuses("manifest $BOARD wrong.toml --state admin", 1, difference);
    }
    hall.refuses("keys $BOARD election.toml --state puppet", 2, "does not give this key this role");
    hall.refuses("wires $BOARD --state auditor-1", 2, "begin with `lattice mix keys`");
    hall.all(&SETUP[1..4]);

    let other = Hall::voting("");
    let strayed = format!("wires {} --state auditor-1", other.board.url);
    hall.refuses(&strayed, 2, "this board holds another election");
    hall.write("fewer.csv", "name\nada\n");
    hall.refuses("roll $BOARD election.toml fewer.csv --state authority", 1, "already acted");
    hall.all(&SETUP[4..]);
    hall.refuses("close $BOARD --state server-1", 2, "not for mix server 1");
    hall.refuses("shuffle $BOARD --state server-1", 4, "waiting for the administrator");
}

#[test]
fn a_description_is_refused_by_its_line() {
    let hall = Hall::new("closes = 2099-05-06T22:00:00+01:00");
    hall.all(&INIT);
    let good = hall.read("election.toml");
    let shown = hall.json("show election.toml", 0);
    assert_eq!(shown["terms"]["closes_at"], 4_081_784_400u64);
    assert_eq!(shown["officials"][4]["fingerprint"], hall.json(INIT[3], 0)["fingerprint"]);
    hall.write("saved.toml", &format!("\u{feff}{}", good.replace('\n', "\r\n")));
    assert_eq!(hall.json("show saved.toml", 0), shown);
    for (old, new, reason) in [
        ("+01:00", "", "line 2: write a time with its offset"),
        ("tripwires", "trip-wires", "line 3: unknown field"),
        ("tripwires = 2", "tripwires = 0", "the number of trip wires is 0"),
        ("mlkem768\"", "mlkem768\"\nballots-per-voter = 3", "line 6: this needs revoting"),
        ("server-1/key.pub", "server-1/keyring", "line 12: server-1/keyring"),
        ("server-1/", "auditor-1/", "mix server 1 has the key of another"),
        ("\"Tree\"", "“Tree”", "curly quotes"),
        ("Cedar", "ALDER ", "line 17: voters could not tell"),
        ("seats = 1", "seats = 4", "cannot stand for 4 seats"),
        ("version = 1", "version = 2", "version 2 is not known"),
    ] {
        hall.write("bad.toml", &good.replace(old, new));
        hall.refuses("show bad.toml", 2, reason);
    }
}

#[test]
fn a_backup_is_checked_and_a_servers_key_is_erased_after_its_list() {
    let hall = Hall::new("");
    hall.write("phrase", "correct horse\n");
    let locked = |line: &str| format!("{line} --passphrase-file phrase");
    hall.all(&[&INIT[..3], &[&locked(INIT[3])], &SETUP[..3]].concat());
    hall.copy("server-1", "early");
    hall.refuses(SETUP[3], 2, "a passphrase is needed");
    hall.run(&locked(SETUP[3]), 0);
    hall.refuses(&locked("check-key $BOARD --state early"), 2, "make the backup after");
    hall.copy("server-1", "backup");
    assert!(hall.prints(&locked("check-key $BOARD --state backup"), 0).contains("mix server 1"));
    hall.refuses("init auditor --state admin", 2, "another role");
    hall.refuses("init auditor --state board", 2, "not empty");

    hall.all(&SETUP[4..]);
    hall.hand_out_credentials();
    hall.vote("ada", "cedar");
    hall.all(&COUNT[..2]);
    hall.run(&locked(COUNT[2]), 0);
    hall.refuses(&locked("check-key $BOARD --state server-1"), 1, "erased");
    #[cfg(unix)]
    for (name, mode) in [("admin", 0o700), ("admin/keyring", 0o600), ("credentials.csv", 0o600)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(hall.path(name)).unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn an_abort_holds_without_the_board_and_halts_everyone_who_sees_it() {
    let mut hall = Hall::voting("");
    hall.vote("ada", "alder");
    hall.all(&COUNT[..2]);
    let abort = "abort $BOARD --state auditor-1 --reason fire\x1b[2J";
    hall.board.kill();
    hall.refuses(abort, 3, "are erased");
    hall.switch_board("board");
    hall.refuses(COUNT[4], 4, "waiting for mix server 1");
    hall.run(abort, 0);
    assert!(
        hall.prints("status $BOARD", 4).starts_with("aborted: aborted by auditor 1 (\"fire\\u")
    );
    hall.refuses("check-receipt $BOARD ada/receipt-1.txt", 4, "aborted by auditor 1");
    hall.refuses(COUNT[2], 4, "are erased");
    hall.refuses("check-key $BOARD --state server-1", 1, "erased");
}

#[test]
fn names_stay_text_among_the_credentials() {
    let hall = Hall::new("");
    hall.write("voters.csv", "name\n=1+1\n\"Lee, \"\"Jo\"\"\"\n\"Bo;@A1\"\n＝2\n");
    hall.all(&[&INIT[..], &SETUP, &SETUP[5..6]].concat());
    let table = hall.read("credentials.csv");
    let names: Vec<_> = table.lines().map(|row| row.rsplit_once(',').unwrap().0).collect();
    assert_eq!(names, ["voter", "'=1+1", "\"Lee, \"\"Jo\"\"\"", "\"Bo;'@A1\"", "'＝2"]);
    hall.write("voters.csv", "name\n=1+1\n");
    hall.refuses(SETUP[5], 2, "never overwritten");
}
