//! A real election, with a process for the board, for each step and for each voter.

use ballot_files::{BallotFile, Options, Profile};
use serde_json::json;

use super::election::*;

const MIXERS: [&str; 6] =
    ["auditor-1", "auditor-2", "auditor-3", "server-1", "server-2", "server-3"];
const VOTERS_AT_ONCE: usize = 4;

fn describe(file: &BallotFile) -> String {
    let (contest, keys) = (&file.header().contest, MIXERS.map(|state| format!("{state}/key.pub")));
    format!(
        "version = 2\nrehearsal = true\ntripwires = 500\nmin-ballots = {}\n\
         [officials]\nboard = 'board/board.pub'\nadministrator = 'admin/key.pub'\n\
         authority = 'authority/key.pub'\nauditors = {}\nservers = {}\n\
         [[contest]]\ntitle = {}\nseats = {}\ncandidates = {}\n",
        file.header().ballots,
        json!(keys[..3]),
        json!(keys[3..]),
        json!(contest.title),
        json!(contest.seats),
        json!(contest.candidates),
    )
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_of_jedburgh_goes_through_separate_processes() {
    let options = Options::default();
    let file = BallotFile::open(super::real_ballots("Jedburgh2012.blt"), &options).unwrap();
    let (test, mut voters) = (TestElection::new(""), Vec::new());
    for (ballot, kind) in file.ballots().unwrap().map(Result::unwrap).zip(0..) {
        let name = |index: u16| file.header().contest.candidates[usize::from(index)].as_str();
        let names: Vec<_> = ballot.ranking.groups().flatten().map(name).collect();
        test.write(&format!("ballot-{kind}"), names.join("\n"));
        voters.extend((0..ballot.count).map(|copy| (format!("voter-{kind}-{copy}"), kind)));
    }
    assert_eq!(voters.len(), 3238);
    let names: String = voters.iter().map(|(name, _)| format!("{name}\n")).collect();
    test.write("voters.csv", format!("voter\n{names}"));
    test.write("election.toml", describe(&file));

    let each = |step: &str, states: &[&str]| {
        states.iter().for_each(|state| drop(test.run(&format!("{step} --state {state}"), 0)));
    };
    let (auditors, servers) = MIXERS.split_at(3);
    test.all(&INIT[..2]);
    each("init auditor", auditors);
    each("init server", servers);
    test.all(&SETUP[..2]);
    each("keys $BOARD election.toml", &MIXERS);
    test.all(&SETUP[4..6]);
    test.hand_out_credentials();
    each("wires $BOARD", auditors);
    each("deal $BOARD", servers);
    std::thread::scope(|scope| {
        for queue in voters.chunks(voters.len().div_ceil(VOTERS_AT_ONCE)) {
            let cast = |(voter, kind): &(String, _)| test.vote(voter, &format!("ballot-{kind}"));
            scope.spawn(move || queue.iter().for_each(cast));
        }
    });
    test.run(COUNT[0], 0);
    each("gate $BOARD", auditors);
    each("shuffle $BOARD", &MIXERS);
    each("open $BOARD", auditors);
    each("release $BOARD", auditors);
    test.run(COUNT[6], 0);
    each("cosign $BOARD", auditors);

    let report = test.json("verify $BOARD --mirror export", 0);
    let counts = ["auditors", "servers", "valid"].map(|name| report[name].as_u64().unwrap());
    assert_eq!(counts, [3, 3, 3238]);
    let exported = test.prints("export $BOARD --mirror export", 0);
    let mixed = BallotFile::from_bytes("mixed.blt", exported.as_bytes(), &options).unwrap();
    assert!(Profile::read(&mixed).unwrap() == Profile::read(&file).unwrap());
}
