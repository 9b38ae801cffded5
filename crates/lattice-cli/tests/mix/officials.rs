//! The officials' commands, online and offline.

use super::election::*;

/// Runs whatever `status` proposes to an official until it proposes nothing, and gives the steps.
fn follow_status(test: &TestElection, mut take: impl FnMut(&str)) -> Vec<String> {
    let mut steps = Vec::new();
    loop {
        let output = test.start("status $BOARD --mirror watched --json").finish();
        let status = output.json();
        let Some(next) = status["next"].get(0) else {
            assert!(output.status == Some(0) && status["phase"] == "finished", "{status}");
            return steps;
        };
        assert_eq!(output.status, Some(4));
        let (step, command) = (next["step"].as_str().unwrap(), next["command"].as_str().unwrap());
        let line = command.strip_prefix("lattice mix ").unwrap().replace(&test.board_url, "$BOARD");
        if step == "credentials" {
            test.run(&line, 0);
            test.hand_out_credentials();
            test.vote("ada", "birch");
        } else {
            take(&line);
        }
        steps.push(step.to_owned());
    }
}

#[test]
fn the_commands_of_status_finish_an_election_and_each_can_be_repeated() {
    let test = TestElection::new(REVOTING);
    test.all(&[INIT, INIT].concat());
    let steps = follow_status(&test, |line| {
        test.run(line, 0);
        let records = || test.board.remote.checkpoint().unwrap().unwrap().size();
        let (before, again) = (records(), test.prints(line, 0));
        assert_eq!(records(), before);
        assert!(again.contains("in the log") || line.starts_with("manifest"), "{again}");
    });
    assert_eq!(
        steps.join(" "),
        "manifest roll keys keys start wires credentials close gate shuffle shuffle open release \
         result"
    );
    assert_eq!(test.tally(), ["1 2 0"]);
}

#[test]
fn every_official_can_work_offline() {
    let test = TestElection::new(REVOTING);
    test.all(&INIT);
    follow_status(&test, |line| {
        let offline = if line.starts_with("manifest") {
            line.replace("$BOARD ", "")
        } else {
            test.run("fetch $BOARD export", 0);
            line.replace("$BOARD", "export")
        };
        test.run(&format!("{offline} --out step.bundle"), 0);
        assert_eq!(
            test.json("post $BOARD step.bundle", 0),
            test.json("post $BOARD step.bundle", 0)
        );
    });
    assert_eq!(test.tally(), ["1 2 0"]);
    assert!(!test.exists("server-1/board"));

    test.run("check-key export --state server-1", 0);
    test.run("shuffle export --state server-1 --out step.bundle", 0);
    test.refuses("check-key export --state server-1", 1, "erased");
    test.refuses("shuffle export --state server-1 --out export/step.bundle", 2, "outside it");
    test.refuses("vote export ada.txt alder --state ada --out export/b.bundle", 2, "outside it");
    test.write("late-phrase", "correct horse");
    let encrypt = "init server --state server-1 --passphrase-file late-phrase";
    test.refuses(encrypt, 2, "made without a passphrase");
    test.refuses("shuffle export --state server-1", 2, "add --out");
    test.refuses("cosign export --state auditor-1 --out auditor-1/keyring", 2, "never overwritten");
    test.refuses("post $BOARD auditor-1/keyring", 2, "mix keyring");
    test.refuses("status board", 2, "a board's own directory");
}

#[test]
fn nobody_joins_an_election_that_is_not_the_one_described() {
    let test = TestElection::new("");
    test.all(&INIT);
    test.run("init server --state puppet", 0);
    let agreed = test.text("election.toml");
    test.write("wrong.toml", agreed.replace("board/board.pub", "puppet/key.pub"));
    test.refuses("manifest $BOARD wrong.toml --state admin", 2, "this board's key is not");
    test.refuses("manifest $BOARD election.toml --state puppet", 2, "not the administrator's");
    test.refuses(SETUP[2], 4, "waiting for the administrator to post `manifest`");
    test.run(SETUP[0], 0);
    for (ours, theirs, difference) in [
        ("server-1/", "puppet/", "the key of mix server 1"),
        ("tripwires = 2", "tripwires = 200", "the trip wires"),
        ("Cedar", "Cypress", "the candidates of contest 1"),
    ] {
        test.write("wrong.toml", agreed.replace(ours, theirs));
        test.refuses("roll $BOARD wrong.toml voters.csv --state authority", 1, difference);
    }
    test.refuses("keys $BOARD election.toml --state puppet", 2, "does not give this key this role");
    test.refuses("wires $BOARD --state auditor-1", 2, "begin with `lattice mix keys`");
    test.all(&SETUP[1..4]);

    let other = TestElection::voting("");
    let strayed = format!("wires {} --state auditor-1", other.board_url);
    test.refuses(&strayed, 2, "this board holds another election");
    test.write("fewer.csv", "name\nada\n");
    test.refuses("roll $BOARD election.toml fewer.csv --state authority", 2, "manifest --again");
    test.all(&SETUP[4..]);
    test.refuses("manifest $BOARD wrong.toml --state admin", 1, "the candidates of contest 1");
    test.refuses("close $BOARD --state server-1", 2, "not for mix server 1");
    test.refuses("shuffle $BOARD --state server-1", 4, "waiting for an auditor");
}

#[test]
fn a_backup_is_checked_and_a_servers_key_is_erased_after_its_list() {
    let test = TestElection::new("");
    test.write("phrase", "correct horse\n");
    let locked = |line: &str| format!("{line} --passphrase-file phrase");
    test.all(&[&INIT[..3], &[&locked(INIT[3])], &SETUP[..3]].concat());
    test.copy("server-1", "early");
    test.refuses(SETUP[3], 2, "a passphrase is needed");
    test.run(&locked(SETUP[3]), 0);
    test.run(&locked("check-key $BOARD --state early"), 0);
    test.copy("server-1", "backup");
    assert!(test.prints(&locked("check-key $BOARD --state backup"), 0).contains("mix server 1"));
    test.refuses("init auditor --state admin", 2, "another role");
    test.refuses("init auditor --state board", 2, "not empty");

    test.all(&SETUP[4..]);
    test.hand_out_credentials();
    test.vote("ada", "cedar");
    test.all(&COUNT[..3]);
    test.run(&locked(COUNT[3]), 0);
    test.refuses(&locked("check-key $BOARD --state server-1"), 1, "erased");
    #[cfg(unix)]
    for (name, mode) in [("admin", 0o700), ("admin/keyring", 0o600), ("credentials.csv", 0o600)] {
        assert_eq!(test.mode(name), mode);
    }
}

#[test]
fn an_abort_holds_without_the_board_and_halts_everyone_who_sees_it() {
    let mut test = TestElection::voting("");
    test.vote("ada", "alder");
    test.all(&COUNT[..3]);
    let abort = "abort $BOARD --state auditor-1 --reason fire\x1b[2J";
    test.board.kill();
    assert!(test.refuses(abort, 3, "are erased").contains("halted for good"));
    test.switch_board("board");
    test.refuses(COUNT[5], 4, "waiting for mix server 1");
    test.run(abort, 0);
    assert!(
        test.prints("status $BOARD", 4).starts_with("aborted: aborted by auditor 1 (\"fire\\u")
    );
    test.refuses("check-receipt $BOARD ada/receipt-1.txt", 4, "aborted by auditor 1");
    test.refuses(COUNT[3], 4, "are erased");
    test.refuses("check-key $BOARD --state server-1", 1, "erased");
}

#[test]
fn names_stay_text_among_the_credentials() {
    let test = TestElection::new("");
    test.write("voters.csv", "name\n=1+1\n\"Lee, \"\"Jo\"\"\"\n\"Bo;@A1\"\n＝2\n");
    test.all(&[&INIT[..], &SETUP, &SETUP[5..6]].concat());
    let table = test.text("credentials.csv");
    let names: Vec<_> = table.lines().map(|row| row.rsplit_once(',').unwrap().0).collect();
    assert_eq!(names, ["voter", "'=1+1", "\"Lee, \"\"Jo\"\"\"", "\"Bo;'@A1\"", "'＝2"]);
    test.write("voters.csv", "name\n=1+1\n");
    test.refuses(SETUP[5], 2, "never overwritten");
}
