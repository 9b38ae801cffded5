//! Three published elections, from the folder that `LATTICE_BALLOT_DATA` names.

use std::collections::BTreeMap;
use std::{env, fs, path::Path};

use ballot_files::{BallotFile, Format, Options, Profile};

use crate::support::{FORMATS, profile, written};

/// These files are plain enough to be read by splitting each line into its numbers.
fn naive_counts(text: &str) -> BTreeMap<Vec<u16>, u64> {
    let mut counts = BTreeMap::new();
    let lines = text.lines().skip(1).filter(|line| !line.starts_with('#'));
    for line in lines.take_while(|line| *line != "0") {
        let mut numbers = line.split([' ', ':', ',']).filter_map(|word| word.parse::<u16>().ok());
        let count = numbers.next().unwrap();
        let order = numbers.filter_map(|number| number.checked_sub(1)).collect();
        *counts.entry(order).or_default() += u64::from(count);
    }
    counts
}

#[test]
#[ignore = "needs LATTICE_BALLOT_DATA"]
fn real_data_elections_read_and_round_trip() {
    let folder = env::var_os("LATTICE_BALLOT_DATA")
        .expect("LATTICE_BALLOT_DATA must name the data's folder");
    for (name, title, ballots, candidates, seats) in [
        ("00001-00000001.soi", "2002 Dublin North", 43_942, 12, None),
        ("Anderston-City-2007.blt", "ANDERSTON-CITY", 6_900, 9, Some(4)),
        ("Jedburgh2012.blt", "Jedburgh and District", 3_238, 7, Some(3)),
    ] {
        let path = Path::new(&folder).join(name);
        let file = BallotFile::open(&path, &Options::default()).unwrap();
        let (header, contest) = (file.header(), &file.header().contest);
        assert_eq!((header.ballots, header.has_ties, file.notes()), (ballots, false, &[][..]));
        assert_eq!(
            (&*contest.title, contest.candidates.len(), contest.seats),
            (title, candidates, seats)
        );

        let election = Profile::read(&file).unwrap();
        let orders = election.rankings().map(|(r, count)| (r.groups().flatten().collect(), count));
        assert!(naive_counts(&fs::read_to_string(&path).unwrap()) == orders.collect());
        for format in FORMATS.into_iter().filter(|&f| f != Format::Blt || seats.is_some()) {
            assert!(profile("copy", written(&election, format)) == election, "{name} as {format}");
        }
    }
}
