//! What observers are told of a recovery, of a rehearsal, and of how much was checked.

use serde_json::json;

use super::election::*;
use crate::harness::assert_says;

const AUDITORS: [&str; 2] = ["auditor-1", "auditor-2"];
const PRESENT: [&str; 3] = ["auditor-1", "auditor-2", "server-1"];

fn each(test: &TestElection, step: &str, states: &[&str]) {
    states.iter().for_each(|state| drop(test.run(&format!("{step} --state {state}"), 0)));
}

/// Two auditors and two servers, with all lists in but that of the second server.
fn awaiting_the_last_server() -> TestElection {
    let test = TestElection::new("grace = 0");
    let doubled = (test.text("election.toml"))
        .replace("auditor-1/key.pub", "auditor-1/key.pub\", \"auditor-2/key.pub")
        .replace("server-1/key.pub", "server-1/key.pub\", \"server-2/key.pub");
    test.write("election.toml", doubled);
    test.all(&INIT);
    test.all(&["init auditor --state auditor-2", "init server --state server-2"]);
    test.all(&SETUP[..4]);
    each(&test, "keys $BOARD election.toml", &["auditor-2", "server-2"]);
    test.all(&SETUP[4..]);
    test.hand_out_credentials();
    let early = test.json("status $BOARD", 4);
    let steps = Vec::from_iter(early["next"].as_array().unwrap().iter().map(|it| &it["step"]));
    assert_eq!(json!([early["phase"], steps]), json!(["setup", ["wires", "deal", "deal", "deal"]]));
    test.refuses(&vote("ada", "alder"), 1, "Run the same command");
    test.run("wires $BOARD --state auditor-2", 0);
    each(&test, "deal $BOARD", &["server-1", "server-2"]);
    test.vote("ada", "alder");
    test.vote("bo", "cedar");
    test.all(&COUNT[..2]);
    test.run("gate $BOARD --state auditor-2", 0);
    each(&test, "shuffle $BOARD", &PRESENT);
    test
}

/// Summons the second server, and gives the command that shares its seed.
fn summon(test: &TestElection) -> String {
    assert_says(&test.prints("status $BOARD", 4), "lattice mix summon");
    test.run("summon $BOARD server-2 --state auditor-1", 0);
    let key = test.json("show server-2/key.pub", 0)["fingerprint"].take();
    format!("share $BOARD server-2 --confirm {}", key.as_str().unwrap())
}

fn finish(test: &TestElection) {
    each(test, "open $BOARD", &AUDITORS);
    each(test, "release $BOARD", &AUDITORS);
    test.run(COUNT[6], 0);
}

#[test]
fn a_recovery_shows_in_the_status_and_qualifies_the_verdict() {
    let test = awaiting_the_last_server();
    let (share, absent) = (summon(&test), json!([{ "role": "server", "number": 2 }]));
    let status = test.prints("status $BOARD", 4);
    assert_says(&status, "Summoned     mix server 2");
    assert_says(&status, "3 others each run `lattice mix share");
    each(&test, &share, &PRESENT);
    let status = test.json("status $BOARD", 4);
    assert_eq!((&status["summoned"], &status["shared"]), (&absent, &absent));
    let proxy = status["next"][0]["command"].as_str().unwrap();
    test.run(proxy.strip_prefix("lattice mix ").unwrap(), 0);
    finish(&test);
    assert_eq!(test.json("status $BOARD", 0)["summoned"], json!([]));

    let verdict = test.json("verify $BOARD --report page.html", 5);
    assert_eq!((&verdict["verdict"], &verdict["shared"]), (&"qualified".into(), &absent));
    assert_eq!(verdict["error"], "seeds of mix server 2 were shared");
    assert!(test.prints("verify $BOARD", 5).starts_with("qualified: "));
    let page = test.text("page.html");
    assert_says(&page, "Qualified: every check passed");
    assert_says(&page, "shares of the keys of mix server 2");
    let export = test.run("export $BOARD", 5);
    assert!(export.stdout.starts_with("3 1\n1 1 0\n1 3 0\n0\n"), "{}", export.stdout);
    assert_says(&export.stderr, "the verdict is qualified");
}

#[test]
fn a_share_that_the_board_left_out_qualifies_the_verdict_once_it_is_shown() {
    let test = awaiting_the_last_server();
    std::fs::create_dir(test.path("inbox")).unwrap();
    test.run(&format!("{} --state server-1 --out inbox/share.bundle", summon(&test)), 0);
    test.run("shuffle $BOARD --state server-2", 0);
    finish(&test);
    test.run("verify $BOARD", 0);

    test.write("inbox/.DS_Store", "litter");
    let bundle = tripwire_mixnet::net::Bundle::open(&test.path("inbox/share.bundle")).unwrap();
    let mut record = Vec::from(bundle.contribution.record.unwrap());
    test.write("share.record", &record);
    for shown in ["inbox/share.bundle", "inbox", "share.record"] {
        let verdict = test.json(&format!("verify $BOARD --evidence {shown}"), 5);
        assert_eq!(verdict["shared"][0]["number"], 2);
    }
    test.run("export $BOARD --evidence inbox", 5);
    *record.last_mut().unwrap() ^= 1;
    test.write("forged.record", record);
    let forged = test.run("verify $BOARD --evidence forged.record", 0);
    assert_says(&forged.stderr, "forged.record is passed over");
    test.refuses("verify $BOARD --evidence voters.csv", 2, "voters.csv: it is no receipt");
}

#[test]
fn a_rehearsal_and_a_short_audit_say_what_they_are() {
    let test = TestElection::voting("");
    let says_rehearsal = |command: &str, status| {
        assert_says(&test.prints(&format!("{command} $BOARD"), status), "This is a rehearsal");
        assert_eq!(test.json(&format!("{command} $BOARD"), status)["rehearsal"], true);
    };
    test.vote("ada", "alder");
    says_rehearsal("status", 4);
    says_rehearsal("verify", 4);
    test.all(&COUNT);
    says_rehearsal("status", 0);
    says_rehearsal("verify", 0);
    assert_says(&test.run("export $BOARD", 0).stderr, "This is a rehearsal");

    test.run("fetch $BOARD export", 0);
    for (board, is_short) in [("$BOARD", true), ("$BOARD --full", false), ("export", false)] {
        let said = test.prints(&format!("verify {board} --report page.html"), 0);
        assert_eq!(said.contains("the short audit"), is_short);
        assert_eq!(test.text("page.html").contains("the short audit"), is_short);
    }
}
