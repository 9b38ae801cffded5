//! Three published elections, from the folder that `LATTICE_BALLOT_DATA` names.

use std::{env, path::Path};

use ballot_count::{Counter, Method};
use ballot_files::{BallotFile, Options};

/// What `Droop.py meek omega=6 defeat_batch=none` finds (github.com/jklundell/droop, cf58293) for
/// a file and a number of seats: who is elected or defeated in turn, and the last round's votes.
const DROOP: [(&str, u16, &str, &[f64]); 6] = [
    ("00001-00000001.soi", 1, "-10 -7 -4 -0 -2 -6 -5 -1 -11 -8 +9", &[16007.00, 21675.00]),
    (
        "00001-00000001.soi",
        4,
        "-10 -7 -4 -0 -2 -6 +9 +8 -5 +3 +11",
        &[7975.10, 8576.34, 8626.61, 8624.38, 8622.72],
    ),
    ("Anderston-City-2007.blt", 1, "-3 -8 -4 -1 -5 -7 -0 +2", &[2562.00, 2516.00]),
    (
        "Anderston-City-2007.blt",
        4,
        "+6 -3 -8 -4 +2 -1 +7 +0",
        &[1298.31, 1297.11, 1086.05, 1280.50, 1325.23],
    ),
    ("Jedburgh2012.blt", 1, "-4 -2 -6 -0 -5 +1", &[1307.00, 1174.00]),
    ("Jedburgh2012.blt", 3, "-4 -2 +1 -6 +3 +5", &[537.40, 824.49, 945.74, 775.44]),
];

#[test]
#[ignore = "needs LATTICE_BALLOT_DATA"]
fn real_data_counts_agree_with_droop() {
    let folder = env::var_os("LATTICE_BALLOT_DATA")
        .expect("LATTICE_BALLOT_DATA must name the data's folder");
    for (name, seats, events, last_votes) in DROOP {
        let file = BallotFile::open(Path::new(&folder).join(name), &Options::default()).unwrap();
        let candidates = file.header().contest.candidates.len();
        let mut counter = Counter::new(Method::Ranked, candidates, seats, &[]);
        for ballot in file.ballots().unwrap().map(Result::unwrap) {
            counter.add_many(&ballot.ranking.to_ranks(candidates), ballot.count);
        }
        let found = counter.finish();

        let ours = found.rounds.iter().flat_map(|round| {
            let elected = round.elected.iter().map(|c| format!("+{c}"));
            elected.chain(round.defeated.map(|c| format!("-{c}")))
        });
        assert_eq!(ours.collect::<Vec<_>>().join(" "), events, "{name}");
        let votes = found.rounds.last().unwrap().votes.iter().map(|v| v.millionths as f64 / 1e6);
        let votes: Vec<f64> = votes.filter(|&votes| votes > 0.).collect();
        assert_eq!(votes.len(), last_votes.len(), "{name}");
        // Droop keeps 18 places of a keep factor, and we keep six.
        let near = votes.iter().zip(last_votes).all(|(ours, droop)| (ours - droop).abs() < 0.05);
        assert!(near, "{name}: {votes:?}");
    }
}
