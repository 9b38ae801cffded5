//! Voting, voting again, receipts, and each refusal while honest voting goes on.

use tripwire_mixnet::roles::Credential;
use tripwire_mixnet::{Message, Secret, system_rng};

use super::election::*;

fn standing(test: &TestElection, place: &str, receipt: &str) -> serde_json::Value {
    test.json(&format!("check-receipt {place} {receipt}"), 0)
}

#[test]
fn strangers_second_ballots_and_late_ones_are_refused() {
    let test = TestElection::voting("");
    test.refuses(COUNT[0], 2, "0 voter(s) have voted, and the minimum is 1");
    let mut forged: Credential = test.text("ada.txt").parse().unwrap();
    forged.secret = Secret::generate(&mut system_rng());
    test.write("eve.txt", forged.to_secret_text());
    test.refuses(&vote("eve", "alder"), 2, "not on the roll");
    test.write("oak", "Oak");
    test.refuses(&vote("ada", "oak"), 2, "oak: line 1: `Oak` is not a candidate");
    assert_eq!(test.prints("vote $BOARD ada.txt birch --dry-run", 0), "1. Birch\n");

    test.vote("ada", "alder");
    test.refuses(&vote("ada", "birch"), 2, "you have already voted");
    test.refuses(&(vote("ada", "birch") + " --again"), 2, "allows no second");
    test.refuses("vote $BOARD ada.txt birch --state phone", 1, "credential has already voted");
    test.refuses("vote $BOARD bo.txt birch --state ada", 2, "another credential");
    test.refuses("vote $BOARD bo.txt birch --state admin", 2, "not empty");
    let replayed = test.json("post $BOARD ada/ballot-1.bundle", 0);
    assert_eq!(replayed["position"], test.json("show ada/receipt-1.txt", 0)["position"]);
    test.vote("bo", "birch");
    assert_eq!(standing(&test, "$BOARD", "bo/receipt-1.txt")["closed"], false);

    test.run(COUNT[0], 0);
    test.refuses(&vote("cy", "cedar"), 1, "voting has closed");
    assert!(!test.exists("cy/unconfirmed"));
    test.all(&COUNT[1..]);
    assert_eq!(test.tally(), ["1 1 0", "1 2 0"]);

    // The few proofs from a URL must say what the whole export says.
    test.run("fetch $BOARD export", 0);
    let quoted: String =
        test.text("bo/receipt-1.txt").lines().map(|l| format!("> {l}\r\n")).collect();
    test.write("mail", format!("Is this counted?\r\n{quoted}Bo"));
    let counted = standing(&test, "$BOARD", "mail");
    assert_eq!(
        (&counted["ballot"], &counted["cosigners"][0]["number"]),
        (&"counted".into(), &1.into())
    );
    assert_eq!(standing(&test, "export", "mail"), counted);
    test.refuses("check-receipt export auditor-1/receipt-close.txt", 2, "for the `close`");
    test.refuses("check-receipt $BOARD auditor-1/receipt-wires.txt", 2, "for the `wires`");
}

#[test]
fn the_last_ballot_counts_up_to_the_cap_and_an_old_one_cannot_be_replayed() {
    let test = TestElection::voting(REVOTING);
    let again = |voter, tree| vote(voter, tree) + " --again";
    test.vote("ada", "alder");
    test.refuses(&vote("ada", "birch"), 2, "add --again");
    test.run(&(again("ada", "birch") + " --keep-secret"), 0);
    test.refuses(&again("ada", "cedar"), 1, "A voter may post 2");

    test.run(&(vote("bo", "alder") + " --keep-secret --out withheld.bundle"), 0);
    test.run(&again("bo", "cedar"), 0);
    test.refuses("post $BOARD withheld.bundle", 1, "does not follow its voter's last");
    test.run(&(vote("cy", "cedar") + " --out carried.bundle"), 0);
    test.run("post $BOARD carried.bundle", 0);

    test.all(&COUNT[..3]);
    assert!(test.prints("trace $BOARD ada/trace-2.secret", 4).contains("as far as mix server 1"));
    test.all(&COUNT[3..]);
    assert_eq!(test.tally(), ["1 2 0", "2 3 0"]);
    let receipts = ["ada/receipt-1.txt", "ada/receipt-2.txt", "carried.bundle.receipt.txt"];
    let standings = receipts.map(|receipt| standing(&test, "$BOARD", receipt)["ballot"].clone());
    assert_eq!(standings, ["superseded", "counted", "counted"]);
    assert_eq!(test.json("trace $BOARD ada/trace-2.secret", 0)["trace"], "arrived");
    assert_eq!(test.json("trace $BOARD bo/trace-1.secret", 1)["trace"], "unmixed");
    assert!(!test.exists("ada/trace-1.secret") && !test.exists("ada/unconfirmed"));
}

#[test]
fn a_ballot_keeps_its_tracker_and_is_only_recorded_until_an_auditor_vouches() {
    let test = TestElection::voting(REVOTING);
    let first = test.json(&(vote("ada", "alder") + " --out first.bundle"), 0)["tracker"].take();
    assert_eq!(test.json("post $BOARD first.bundle", 0)["tracker"], first);
    let said = test.prints(&(vote("ada", "birch") + " --again"), 0);
    let second = test.json("vote $BOARD ada.txt --state ada --resend", 0)["tracker"].take();
    let named = format!("Its tracker is {}.", second.as_str().unwrap());
    assert!(said.contains(&named) && first != second, "{said}");

    for (steps, word) in [(&COUNT[..0], "recorded"), (&COUNT[..2], "counted")] {
        test.all(steps);
        test.run("fetch $BOARD export", 0);
        for place in ["$BOARD", "export"] {
            let said = test.prints(&format!("check-receipt {place} ada/receipt-2.txt"), 0);
            assert!(said.starts_with(word) && said.contains(&named), "{said}");
            assert_eq!(standing(&test, place, "ada/receipt-2.txt")["ballot"], "counted");
            let old = standing(&test, place, "first.bundle.receipt.txt");
            assert_eq!((&old["tracker"], &old["later_tracker"]), (&first, &second));
        }
    }
}

#[test]
fn events_follow_an_election_and_hold_no_credential_choice_or_passphrase() {
    let mut test = TestElection::new("");
    test.switch_board("board -vv");
    test.write("phrase", "correct horse\n");
    test.all(&INIT);
    let run = |line: &str| test.run(&format!("{line} -vv --json"), 0);
    let mut steps = Vec::from(SETUP.map(run));
    test.hand_out_credentials();
    let voter = run(&(vote("ada", "cedar") + " --keep-secret --passphrase-file phrase"));
    steps.extend(COUNT.map(run));

    let credential = test.text("ada.txt");
    let secret = credential.parse::<Credential>().unwrap().secret.to_bytes();
    let keyring = test.read("auditor-1/keyring");
    let secrets: [&[u8]; 5] =
        [credential.as_bytes(), &secret, &keyring, b"cedar", b"correct horse"];
    for output in steps.iter().chain([&voter]) {
        output.assert_events(&[], &secrets);
        assert!(output.json().is_object());
    }
    let shuffle = &steps[SETUP.len() + 3];
    shuffle.assert_events(&["step begun party=mix server 1", "keys erased"], &[]);
    let events = ["serving address=127.0.0.1:", "record appended position=6", "checkpoint signed"];
    test.board.kill().assert_events(&events, &secrets);
}

#[test]
fn a_sealed_ballot_is_sent_unchanged_and_never_passed_off_as_another() {
    let test = TestElection::voting("");
    let sealed = test.json(&(vote("ada", "alder") + " --out lost.bundle"), 0);
    test.refuses(&vote("ada", "birch"), 2, "--resend sends it");
    let traced = vote("ada", "alder") + " --keep-secret --out lost.bundle";
    assert!(test.prints(&traced, 0).contains("cannot be traced"));
    assert_eq!(test.json(&vote("ada", "alder"), 0)["record"], sealed["record"]);
    assert_eq!(
        test.json("vote $BOARD ada.txt --state ada --resend", 0)["record"],
        sealed["record"]
    );
    test.refuses(&(vote("bo", "alder") + " --out voters.csv"), 2, "never overwritten");
    test.refuses("vote $BOARD bo.txt --state bo --resend", 2, "no ballot to send");
    assert_eq!(test.json("status $BOARD", 4)["ballots"], 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_vote_that_could_not_print_is_repeated_and_a_refusal_asks_no_passphrase() {
    let test = TestElection::voting("");
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    assert_eq!(
        test.command(&vote("ada", "alder")).stdout(full).output().unwrap().status.code(),
        Some(3)
    );
    test.vote("ada", "alder");
    test.refuses(&(vote("ada", "birch") + " --keep-secret --passphrase"), 2, "already voted");
}

#[test]
fn the_times_of_the_manifest_bind_voters_and_auditors() {
    let early = TestElection::voting("opens = 2098-01-01T09:00:00+01:00");
    early.refuses(&vote("ada", "alder"), 2, "voting opens at 2098-01-01T08:00:00Z");
    let open = TestElection::voting("closes = 2099-01-01T00:00:00Z");
    open.vote("ada", "alder");
    open.refuses(COUNT[0], 2, "too early to close");
    open.vote("bo", "birch");
    let late = TestElection::voting("closes = 2001-01-01T00:00:00Z");
    late.refuses(&vote("ada", "alder"), 1, "voting has closed");
    late.refuses(
        &format!("vote {} bo.txt alder --state bo", open.board_url),
        1,
        "not of the election",
    );
}
