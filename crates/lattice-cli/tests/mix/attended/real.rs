//! Jedburgh's ballots through a board that is wiped, and past officials who are gone.

use ballot_files::{BallotFile, Options, Profile};
use serde_json::json;

use super::hall::*;
use super::survival::{finish_without_each, run_with_wipes};

const VOTERS_AT_ONCE: usize = 4;

/// An election with three auditors and three servers, and each voter with its ballot's file.
fn jedburgh() -> (Hall, Vec<(String, String)>, impl Fn(&str)) {
    let path = crate::mix::real_ballots("Jedburgh2012.blt");
    let file = BallotFile::open(path, &Options::default()).unwrap();
    let contest = &file.header().contest;
    let terms = format!(
        "voters = 3238\nmin-ballots = 3238\nmargin = 60\n\
         [[contest]]\ntitle = {}\nseats = {}\ncandidates = {}\n",
        json!(contest.title),
        json!(contest.seats),
        json!(contest.candidates),
    );
    let (hall, mut voters) = (Hall::new(3, &terms), Vec::new());
    for (ballot, kind) in file.ballots().unwrap().map(Result::unwrap).zip(0..) {
        let name = |index: u16| contest.candidates[usize::from(index)].as_str();
        let names: Vec<_> = ballot.ranking.groups().flatten().map(name).collect();
        hall.write(&format!("ballot-{kind}"), names.join("\n"));
        let voter = |copy| (format!("voter-{kind}-{copy}"), format!("ballot-{kind}"));
        voters.extend((0..ballot.count).map(voter));
    }
    let names: String = voters.iter().map(|(name, _)| format!("{name}\n")).collect();
    hall.write("voters.csv", format!("voter\n{names}"));
    let cast = Profile::read(&file).unwrap();
    (hall, voters, move |exported: &str| {
        let mixed = BallotFile::from_bytes("mixed.blt", exported.as_bytes(), &Options::default());
        assert!(Profile::read(&mixed.unwrap()).unwrap() == cast);
    })
}

fn at_once(voters: &[(String, String)], work: impl Fn(&(String, String)) + Sync) {
    std::thread::scope(|scope| {
        for queue in voters.chunks(voters.len().div_ceil(VOTERS_AT_ONCE)) {
            scope.spawn(|| queue.iter().for_each(&work));
        }
    });
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_of_jedburgh_survives_a_board_that_is_wiped_after_each_post() {
    let (mut hall, voters, assert_same) = jedburgh();
    run_with_wipes(&mut hall, |hall| {
        for batch in voters.chunks(500) {
            at_once(batch, |(voter, ballot)| hall.vote(voter, ballot));
            hall.wipe_board();
        }
    });
    assert_same(&hall.ballots("accept"));
    at_once(&voters, |(voter, _)| hall.assert_counted(voter));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_of_jedburgh_comes_out_the_same_with_any_one_official_gone() {
    let (mut hall, voters, assert_same) = jedburgh();
    let mixers = hall.open_vote();
    at_once(&voters, |(voter, ballot)| hall.vote(voter, ballot));
    drop(mixers);
    finish_without_each(&mut hall, assert_same);
}
