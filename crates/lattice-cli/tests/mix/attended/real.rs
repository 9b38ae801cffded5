//! Jedburgh's ballots through a board that is wiped, and past officials who are gone.

use ballot_files::{BallotFile, Options, Profile};
use serde_json::json;
use tripwire_mixnet::audit::{Receipt, Standing};
use tripwire_mixnet::net::{Choice, Remote, Wallet};
use tripwire_mixnet::roles::{Credential, Election};
use tripwire_mixnet::{Manifest, Message};

use super::hall::*;
use super::survival::{finish_without_each, run_with_wipes};

const VOTERS_AT_ONCE: usize = 4;

/// A name, and a rank for each candidate.
type Voter = (String, Vec<u16>);

/// An election with three auditors and three servers, its voters, and the test of its outcome.
fn jedburgh() -> (Hall, Vec<Voter>, impl Fn(&str)) {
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
        let ranks = ballot.ranking.to_ranks(contest.candidates.len());
        let voter = |copy| (format!("voter-{kind}-{copy}"), ranks.clone());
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

/// Votes through the library, since a process for each voter would take most of the test's time.
fn vote(hall: &Hall, voters: &[Voter]) -> Vec<Receipt> {
    let credential = |name: &str| hall.text(&format!("{name}.txt")).parse::<Credential>().unwrap();
    let board = Remote::new(&hall.board_url).unwrap();
    let election =
        Election::read(&board.setup().unwrap(), credential(&voters[0].0).election).unwrap();
    let style = election.manifest().terms().style.as_ref().unwrap();
    let cast = &|(name, ranks): &Voter| {
        let (credential, message) =
            (credential(name), style.encode(ranks, style.encoded_len()).unwrap());
        let mut wallet = Wallet::open(hall.path(name), &credential, &election).unwrap();
        wallet.vote(Choice::new(&message), &board).unwrap().receipt
    };
    std::thread::scope(|scope| {
        let queues = voters.chunks(voters.len().div_ceil(VOTERS_AT_ONCE));
        let threads: Vec<_> =
            queues.map(|it| scope.spawn(move || Vec::from_iter(it.iter().map(cast)))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_of_jedburgh_survives_a_board_that_is_wiped_after_each_post() {
    let (mut hall, voters, assert_same) = jedburgh();
    let mut receipts = Vec::new();
    run_with_wipes(&mut hall, |hall| {
        for batch in voters.chunks(500) {
            receipts.extend(vote(hall, batch));
            hall.wipe_board();
        }
    });
    assert_same(&hall.ballots("accept"));
    let board = Remote::new(&hall.board_url).unwrap();
    let manifest = Manifest::from_bytes(&hall.read("admin/manifest")).unwrap();
    for receipt in receipts {
        let standing = receipt.check_briefly(&board, &manifest).unwrap().map(|it| it.standing);
        assert!(matches!(standing, Some(Standing::Counted { closed: true, .. })), "{standing:?}");
    }
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_of_jedburgh_comes_out_the_same_with_any_one_official_gone() {
    let (mut hall, voters, assert_same) = jedburgh();
    let mixers = hall.open_vote();
    vote(&hall, &voters);
    drop(mixers);
    finish_without_each(&mut hall, assert_same);
}
