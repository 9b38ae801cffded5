//! Elections whose officials type `init`, `backup` and `attend`.

mod backups;
mod hall;
mod real;
mod survival;

use self::hall::*;
use crate::harness::*;

#[test]
fn attend_alone_runs_a_whole_election_with_a_mirror() {
    let mut hall = Hall::small();
    let mut mixers = hall.open_vote();
    hall.vote("ada", "alder");
    hall.stop_servers();
    await_event(&mut mixers[0], "trouble", "Will try again");
    hall.start_servers();
    VOTES[1..].iter().for_each(|(voter, tree)| hall.vote(voter, tree));
    // The directory is free between rounds, and a stopped attendant carries on.
    assert_eq!(hall.json("follow $BOARD --state auditor-1", 0)["records"], 21);
    mixers[2] = hall.start("attend $BOARD --state server-1 --json");
    hall.set_clocks(VOTING);
    for mixer in mixers {
        let said = mixer.ends_with(0).stdout;
        ["\"finished\"", "\"done\""].iter().for_each(|event| assert_says(&said, event));
    }
    assert_eq!(tally(&hall.ballots("accept")), TALLY);
    VOTES.iter().for_each(|(voter, _)| hall.assert_counted(voter));
    assert_eq!(hall.json("status $BOARD", 0)["phase"], "finished");
    for state in &hall.mixers {
        hall.refuses(&format!("check-key $BOARD --state {state}"), 1, "erased");
        hall.run(&format!("finish $BOARD --state {state}"), 0);
    }
    hall.officials().iter().for_each(|state| drop(hall.attend(state, "").ends_with(0)));
}

#[test]
fn a_typo_in_the_manifest_needs_no_new_board() {
    let hall = Hall::small();
    let right = hall.text("election.toml");
    hall.write("typo.toml", right.replace("Cedar", "Ceder"));
    let attend = |state| hall.start(&format!("attend $BOARD typo.toml --state {state} --json"));
    let (mut admin, mut careless) = (attend("admin"), attend("server-1"));
    await_event(&mut careless, "posted", "`keys`");
    let mut careful = hall.attend("auditor-1", "");
    await_event(&mut careful, "trouble", "differs from it in the candidates of contest 1");
    hall.write("typo.toml", right);
    await_event(&mut admin, "posted", "`manifest`");
    let rest = ["authority", "auditor-2", "server-2"].map(|state| hall.attend(state, ""));
    admin.ends_with(0);
    let [authority, auditor, server] = rest;
    authority.ends_with(0);

    hall.write("late.toml", hall.text("election.toml").replace("Cedar", "Cypress"));
    hall.refuses("manifest $BOARD late.toml --state admin", 1, "the candidates of contest 1");
    hall.refuses("manifest $BOARD election.toml --state admin --again", 2, "has started");
    hall.refuses("attend $BOARD late.toml --state server-2", 1, "the candidates of contest 1");
    hall.hand_out_credentials();
    hall.vote_all();
    hall.set_clocks(VOTING);
    [careless, careful, auditor, server].into_iter().for_each(|it| drop(it.ends_with(0)));
    let ballots = hall.ballots("accept");
    assert!(tally(&ballots) == TALLY && ballots.contains("Cedar"));
}

#[test]
fn a_wrong_roll_is_replaced() {
    let hall = Hall::small();
    hall.write("wrong.csv", "name\nada\nbo\neve\n");
    let first = hall.json("manifest $BOARD election.toml --state admin", 0);
    hall.run("roll $BOARD election.toml wrong.csv --state authority", 0);
    hall.run("keys $BOARD election.toml --state server-1", 0);
    assert_eq!(hall.json("manifest $BOARD election.toml --state admin", 0), first);
    assert_ne!(hall.json("manifest $BOARD election.toml --state admin --again", 0), first);
    drop(hall.open_vote());
    hall.vote("di", "cedar");
}

#[test]
fn the_authority_notices_a_changed_list_and_writes_links() {
    let hall = Hall::small();
    hall.write("voters.csv", "name\nada\nbo\neve\n");
    let mut authority = hall.attend("authority", "--booth http://localhost:1");
    hall.run("manifest $BOARD election.toml --state admin", 0);
    await_event(&mut authority, "posted", "`roll`");
    hall.write("voters.csv", "name\nada\nbo\n");
    await_event(&mut authority, "warning", "1 voter(s) whom the list lacks");
    hall.write("voters.csv", "name\nada\nbo\ncy\n");
    await_event(&mut authority, "trouble", "line 4: `cy` is not on the posted roll");
    hall.run("manifest $BOARD election.toml --state admin --again", 0);
    await_event(&mut authority, "posted", "`roll`");

    hall.write("voters.csv", "name,town\nada,Ayr\nbo,Ayr\ncy,Ayr\ndi,Ely\n");
    await_event(&mut authority, "trouble", "manifest --again");
    let _mixers: Vec<_> = hall.mixers.iter().map(|state| hall.attend(state, "")).collect();
    hall.attend("admin", "").ends_with(0);
    await_event(&mut authority, "trouble", "amend --add");
    hall.run("amend $BOARD voters.csv --add --state authority --out late.csv", 0);
    authority.ends_with(0);
    let table = hall.text("credentials.csv");
    assert!(
        table.starts_with("voter,credential,voter_number,link,town\n") && table.ends_with(",Ely\n")
    );
    hall.hand_out_credentials();
    hall.vote("di", "cedar");
}

#[test]
fn an_abort_has_every_attendant_erase_and_too_few_voters_need_a_person() {
    let hall = Hall::small();
    let mut mixers = hall.open_vote();
    hall.vote("ada", "alder");
    hall.refuses("finish $BOARD --state server-1", 4, "waiting for an auditor");
    hall.set_clocks(VOTING);
    await_event(&mut mixers[1], "turnout", "1 voter(s), and the close needs 3");
    hall.run("abort $BOARD --state auditor-2 --reason few", 0);
    for (mixer, state) in mixers.into_iter().zip(&hall.mixers) {
        assert_says(&mixer.ends_with(4).stderr, "aborted");
        hall.refuses(&format!("check-key $BOARD --state {state}"), 1, "erased");
    }
}

#[test]
fn evidence_that_arrives_before_the_release_is_read() {
    let mut hall = Hall::small();
    let mut mixers = hall.open_vote();
    std::fs::create_dir(hall.path("inbox")).unwrap();
    mixers[0] = hall.attend("auditor-1", "--evidence inbox --release-after 1h");
    hall.vote_all();
    hall.set_clocks(VOTING);
    await_event(&mut mixers[0], "waiting", "3600 second(s) for evidence");
    await_event(&mut mixers[1], "posted", "`release`");
    assert_eq!(hall.json("status $BOARD", 4)["missing"][0]["number"], 1);

    // It has looked into the folder once by the time that it finds the board gone.
    hall.stop_servers();
    mixers[0] = hall.attend("auditor-1", "--evidence inbox");
    await_event(&mut mixers[0], "trouble", "Will try again");
    hall.write("inbox/letter.txt", "Dear auditor");
    hall.start_servers();
    await_event(&mut mixers[0], "trouble", "letter.txt: it is no receipt");
    std::fs::copy(hall.path("ada/receipt-1.txt"), hall.path("inbox/letter.txt")).unwrap();
    mixers.into_iter().for_each(|mixer| drop(mixer.ends_with(0)));
    assert_eq!(tally(&hall.ballots("accept")), TALLY);
}

#[test]
fn attend_refuses_at_once_what_would_fail_later() {
    let hall = Hall::small();
    for (line, reason) in [
        ("--state server-1", "give its description"),
        ("election.toml --state authority", "needs --voters and --credentials"),
        ("election.toml --state admin --voters voters.csv --credentials out", "for the credential"),
        ("election.toml --state authority --voters voters.csv --credentials no/out", "no: "),
        ("election.toml --state admin --booth http://localhost:1", "for the credential"),
        ("election.toml --state auditor-1 --evidence nowhere", "nowhere"),
        ("election.toml --state auditor-1 --evidence -", "read again later"),
        ("election.toml --state server-1 --release-after 1h", "for an auditor"),
        ("election.toml --state server-1 --summon-after 10", "with its unit"),
    ] {
        hall.refuses(&format!("attend $BOARD {line}"), 2, reason);
    }
    hall.refuses("summon $BOARD voter-1 --state auditor-1", 2, "such as auditor-1");
}
