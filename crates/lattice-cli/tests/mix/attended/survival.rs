//! Lost disks, wrong clocks and absent officials.

use std::io::{BufRead, BufReader, Write};

use super::hall::*;
use crate::harness::*;

/// Takes every step by its own command, and wipes the board after each. `vote` casts the ballots.
pub(super) fn run_with_wipes(hall: &mut Hall, vote: impl FnOnce(&mut Hall)) {
    let (mixers, auditors) = (hall.mixers.clone(), hall.auditors().to_vec());
    let each = |step: &str, states: &[String]| -> Vec<_> {
        states.iter().map(|state| format!("{step} --state {state}")).collect()
    };
    let servers = &mixers[auditors.len()..];
    let mut with_files = Vec::new();
    let mut take = |hall: &mut Hall, lines: Vec<String>| {
        for line in lines {
            hall.run(&line, 0);
            if ["roll", "wires", "shuffle", "result"].iter().any(|step| line.starts_with(step)) {
                with_files.push(line);
            }
            // The mirror copies files in the background, so only an author is sure to have one.
            if hall.wipe_board().contains("its author must send it again") {
                with_files.iter().for_each(|line| drop(hall.run(line, 0)));
            }
        }
    };
    let setup = [
        each("manifest $BOARD election.toml", &["admin".into()]),
        each("roll $BOARD election.toml voters.csv", &["authority".into()]),
        each("keys $BOARD election.toml", &mixers),
        each("start $BOARD", &["admin".into()]),
        each("wires $BOARD", &auditors),
        each("deal $BOARD", servers),
    ];
    take(hall, setup.concat());
    hall.run("credentials $BOARD voters.csv --state authority --out credentials.csv", 0);
    hall.hand_out_credentials();
    vote(hall);
    hall.set_clocks(VOTING);
    let count = [
        each("close $BOARD", &auditors),
        each("gate $BOARD", &auditors),
        each("shuffle $BOARD", &mixers),
        each("open $BOARD", &auditors),
        each("release $BOARD", &auditors),
        each("result $BOARD", &auditors[1..]),
        each("finish $BOARD", &mixers),
    ];
    take(hall, count.concat());
}

/// From a vote that is over, finishes the election without each official in turn.
pub(super) fn finish_without_each(hall: &mut Hall, check: impl Fn(&str)) {
    hall.save("voted", &[hall.officials(), vec!["board".into(), "mirror".into()]].concat());
    // Neither the administrator nor the authority takes part in any of these.
    for gone in [vec!["admin".to_owned()], hall.mixers.clone()].concat() {
        hall.set_clocks(VOTING);
        hall.go_back_to("voted");
        let (present, is_mixer) = (hall.mixers.iter().filter(|&it| *it != gone), gone != "admin");
        let mut holders: Vec<_> =
            present.map(|it| (it, hall.attend(it, "--summon-after 0s"))).collect();
        if is_mixer {
            confirm_absence(hall, &gone, &mut holders);
        }
        holders.into_iter().for_each(|(_, holder)| drop(holder.ends_with(0)));
        check(&hall.ballots(if is_mixer { "qualified" } else { "accept" }));
    }
}

fn confirm_absence(hall: &Hall, gone: &str, holders: &mut [(&String, Process)]) {
    let (fingerprint, name) = (hall.fingerprint(gone), gone.replace('-', " "));
    for (state, _) in holders.iter() {
        // The grace runs from when each holder first sees the summons.
        let share = format!("share $BOARD {gone} --state {state} --confirm {fingerprint}");
        let is_early = || hall.start(&share).finish().stderr.contains("to answer its summons");
        let mut tries = 0..;
        while !is_early() {
            assert!(tries.next() < Some(2000), "nobody summons {gone}");
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
    }
    hall.set_clocks(VOTING + 2 * DAY);
    // An auditor is sought for its gate, its step and its release.
    for _ in 0..if gone.starts_with("auditor") { 3 } else { 1 } {
        for (_, holder) in holders.iter_mut() {
            let asked = await_event(holder, "confirm", &format!("{name} outside the board"));
            let line = asked["command"].as_str().unwrap().strip_prefix("lattice mix ").unwrap();
            assert_says(&hall.run(line, 2).stderr, "with --confirm");
            let wrong = format!("{line} --confirm {}", hall.fingerprint("admin"));
            assert_says(&hall.run(&wrong, 2).stderr, "not the fingerprint");
            hall.run(&format!("{line} --confirm {fingerprint}"), 0);
        }
    }
}

#[test]
fn every_receipt_counts_with_the_board_wiped_after_each_post() {
    let mut hall = Hall::small();
    run_with_wipes(&mut hall, |hall| {
        for (voter, tree) in VOTES {
            hall.vote(voter, tree);
            hall.wipe_board();
        }
    });
    assert_eq!(tally(&hall.ballots("accept")), TALLY);
    VOTES.iter().for_each(|(voter, _)| hall.assert_counted(voter));
}

#[test]
fn the_ballots_come_out_the_same_with_any_one_official_gone() {
    let mut hall = Hall::small();
    drop(hall.open_vote());
    hall.vote_all();
    finish_without_each(&mut hall, |ballots| assert_eq!(tally(ballots), TALLY));
}

#[test]
fn attend_rides_out_stale_disks_and_a_clock_a_year_ahead() {
    let mut hall = Hall::small();
    let mut mixers = hall.open_vote();
    let disks = ["board".to_owned(), "mirror".to_owned()];
    hall.vote("ada", "alder");
    hall.set_clock("board", 365 * DAY);
    assert_says(&hall.run("vote $BOARD bo.txt birch --state bo", 1).stderr, "closed");
    hall.set_clock("board", 0);
    hall.save("stale", &disks);
    hall.run("vote $BOARD bo.txt --state bo --resend", 0);
    VOTES[2..].iter().for_each(|(voter, tree)| hall.vote(voter, tree));
    hall.run("follow $BOARD --state auditor-1", 0);
    hall.save("whole", &disks);

    hall.set_clock("board", DAY);
    hall.go_back_to("stale");
    await_event(&mut mixers[0], "trouble", "Your keys are kept");
    hall.go_back_to("whole");
    hall.set_clocks(VOTING);
    mixers.into_iter().for_each(|mixer| drop(mixer.ends_with(0)));
    assert_eq!(tally(&hall.ballots("accept")), TALLY);
}

#[test]
fn attend_uploads_a_list_again_that_the_board_has_damaged() {
    let mut hall = Hall::small();
    let mut mixers = hall.open_vote();
    hall.vote_all();
    mixers.pop();
    hall.set_clocks(VOTING);
    await_event(&mut mixers[2], "erased", "mix server 1");
    mixers.pop();
    hall.stop_servers();
    let is_list = |name: &String| name.starts_with("list-server-1");
    let folder = hall.entries("board/files").into_iter().find(is_list).unwrap();
    let piece = format!("board/files/{folder}/items-0");
    let mut bytes = hall.read(&piece);
    bytes[40] ^= 1;
    hall.write(&piece, &bytes);
    // The board would otherwise mend it from the mirror, unless that has yet to copy it.
    if hall.exists(&piece.replace("board/", "mirror/")) {
        hall.write(&piece.replace("board/", "mirror/"), bytes);
    }
    hall.start_servers();
    mixers.push(hall.attend("server-2", ""));
    await_event(&mut mixers[2], "trouble", "list-server-1");
    mixers.push(hall.attend("server-1", ""));
    mixers.into_iter().for_each(|mixer| drop(mixer.ends_with(0)));
    assert_eq!(tally(&hall.ballots("accept")), TALLY);
}

#[test]
fn attend_asks_at_a_terminal_for_the_fingerprint_of_a_missing_mixer() {
    let hall = Hall::small();
    let mut mixers = hall.open_vote();
    hall.vote_all();
    mixers.truncate(2);
    hall.set_clocks(VOTING);
    await_event(&mut mixers[1], "posted", "`list`");
    hall.run("summon $BOARD server-1 --state server-2", 0);
    let fingerprint = hall.fingerprint("server-1");
    hall.run(&format!("share $BOARD server-1 --state server-2 --confirm {fingerprint}"), 2);
    hall.set_clocks(VOTING + 2 * DAY);

    let (terminal, line_end) = pty_process::blocking::open().unwrap();
    let command = pty_process::blocking::Command::new(LATTICE).envs(hall.clock("people"));
    let command = command.args(["mix", "attend", &hall.board_url, "--state", "server-2"]);
    let mut child = command.current_dir(hall.path("")).spawn(line_end).unwrap();
    let mut screen = BufReader::new(&terminal).lines().map_while(Result::ok);
    let mut answer = |awaited: &str, typed: &str| {
        let is_seen = screen.any(|line| line.contains(awaited));
        writeln!(&terminal, "{typed}").is_ok() && is_seen
    };
    let dialogue = [
        answer("type the fingerprint", "yes"),
        answer("64 hex digits", &hall.fingerprint("admin")),
        answer("not the fingerprint of mix server 1", &fingerprint),
        answer("The `share` for mix server 1 is record", ""),
    ];
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(dialogue, [true; 4]);
}

#[test]
fn an_old_receipt_suspends_once_board_and_mirror_are_rolled_back() {
    let mut hall = Hall::small();
    drop(hall.open_vote());
    VOTES[..3].iter().for_each(|(voter, tree)| hall.vote(voter, tree));
    hall.save("stale", &["board".into(), "mirror".into()]);
    hall.vote("di", "cedar");
    hall.go_back_to("stale");
    hall.set_clocks(VOTING);
    hall.run("close $BOARD --state auditor-1", 0);
    hall.auditors().iter().for_each(|it| drop(hall.run(&format!("gate $BOARD --state {it}"), 0)));
    hall.mixers.iter().for_each(|it| drop(hall.run(&format!("shuffle $BOARD --state {it}"), 0)));
    assert_eq!(hall.json("check-receipt $BOARD di/receipt-1.txt", 1)["ballot"], "missing");

    let mut auditor = hall.attend("auditor-1", "--evidence di/receipt-1.txt");
    await_event(&mut auditor, "trouble", "Your keys are kept");
    hall.refuses("open $BOARD --state auditor-1", 1, "suspended");
    hall.run("follow $BOARD --state auditor-2 --evidence di/receipt-1.txt", 1);
    hall.refuses("open $BOARD --state auditor-2", 1, "suspended");
    assert!(hall.entries("auditor-2").iter().any(|name| name.starts_with("evidence-")));
    hall.run("check-key $BOARD --state auditor-2", 0);
    assert_eq!(hall.json("verify $BOARD", 4)["verdict"], "incomplete");
    assert_eq!(hall.json("verify $BOARD --evidence di/receipt-1.txt", 1)["verdict"], "blame");
    hall.run("abort $BOARD --state auditor-2 --reason 'a lost ballot'", 0);
    auditor.ends_with(4);
    hall.refuses("check-key $BOARD --state auditor-1", 1, "erased");
}
