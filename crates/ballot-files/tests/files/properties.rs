//! Round trips of arbitrary elections, and arbitrary damage to them.

use ballot_files::{Contest, Format, Profile, Ranking};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;

use crate::support::{FORMATS, as_kept, open, try_open, written};

/// Pieces of text that mean something to one of the formats.
fn syntax() -> impl Strategy<Value = &'static str> {
    let words = "\" ' # , ; | : = - + @ \\ { } [ ] ( ) /* */ 0 1 2 7 65536 . é \u{feff} \u{202e} \
                 count id Id Ward Rank 1st total sep= title";
    select(words.split(' ').chain([" "]).collect::<Vec<_>>())
}

fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![4 => syntax().prop_map(String::from), 1 => "\\PC"];
    vec(piece, 0..5)
        .prop_map(|pieces| pieces.concat().replace(['\u{2028}', '\u{2029}'], "").trim().to_owned())
}

fn election() -> impl Strategy<Value = Profile> {
    let name = text().prop_map(|name| if name.is_empty() { "Ada".into() } else { name });
    (text(), vec(name, 1..7)).prop_flat_map(|(title, names)| {
        let count = names.len() as u16;
        let withdrawn = subsequence((0..count).collect::<Vec<_>>(), 0..=names.len());
        let ballots = vec((vec(0..=count, names.len()), 1..2000_u64), 0..12);
        (1..=count, withdrawn, ballots).prop_map(move |(seats, withdrawn, ballots)| {
            let mut contest = Contest::new(&title, &names);
            (contest.seats, contest.withdrawn) = (Some(seats), withdrawn);
            let mut profile = Profile::new(contest).unwrap();
            for (scores, voters) in ballots {
                let tied_at =
                    |score| (0..count).filter(|&c| scores[usize::from(c)] == score).collect();
                let groups = (1..=count).map(tied_at).filter(|group: &Vec<_>| !group.is_empty());
                profile.add(Ranking::from_groups(groups).unwrap(), voters).unwrap();
            }
            profile
        })
    })
}

/// Whatever the bytes, there is a safe message with a line, or ballots that fit their header.
fn assert_handled(name: &str, bytes: &[u8]) {
    let messages = match try_open(name, bytes) {
        Err(error) => {
            assert!(error.line().is_some(), "{error}");
            vec![error.to_string()]
        }
        Ok(file) => {
            assert_eq!(Profile::read(&file).unwrap().ballots(), file.header().ballots);
            file.notes().iter().map(ToString::to_string).collect()
        }
    };
    assert!(!messages.concat().contains(|c: char| c.is_control() || c == '\u{202e}'));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_format_reads_back(election in election()) {
        for format in FORMATS {
            let file = open("no extension", written(&election, format));
            prop_assert_eq!(file.header().format, format);
            prop_assert_eq!(file.header().has_ties, election.has_ties());
            prop_assert_eq!(Profile::read(&file).unwrap(), as_kept(&election, format));
        }
    }

    #[test]
    fn other_readers_find_no_formula_and_the_same_ballots(election in election()) {
        let text = written(&election, Format::Csv);
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        prop_assert!(rows.iter().flatten().all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
        let mut at_semicolons = text.split([';', '\n']).map(|cell| cell.trim_start_matches([' ', '"']));
        prop_assert!(at_semicolons.all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
        let candidates = election.contest().candidates.len();
        let ballots = &rows[rows.len() - election.rankings().len()..];
        for (row, (ranking, count)) in ballots.iter().zip(election.rankings()) {
            let ranks: Vec<u16> = row.iter().skip(1).map(|cell| cell.parse().unwrap_or(0)).collect();
            prop_assert_eq!((row[0].parse(), ranks), (Ok(count), ranking.to_ranks(candidates)));
        }
        let json: serde_json::Value = serde_json::from_str(&written(&election, Format::Json))?;
        prop_assert_eq!(&json["candidates"], &serde_json::json!(election.contest().candidates));
    }

    /// OpenSTV's pattern for each name and the title is `^\s*"([^"]+)"\s*(?:#.*)?$`.
    #[test]
    fn blt_has_only_strings_that_openstv_takes(election in election()) {
        let text = written(&election, Format::Blt);
        for line in text.lines().rev().take(election.contest().candidates.len() + 1) {
            let parts: Vec<_> = line.split('"').collect();
            prop_assert!(matches!(parts[..], ["", inside, ""] if !inside.is_empty()), "{line}");
        }
    }

    #[test]
    fn damaged_files_are_handled(
        election in election(),
        edits in vec((any::<Index>(), 0..3_usize, prop_oneof![syntax(), Just("\n"), Just("")]), 1..4),
    ) {
        for format in FORMATS {
            let mut bytes = written(&election, format).into_bytes();
            for (place, removed, inserted) in &edits {
                let start = place.index(bytes.len());
                bytes.splice(start..bytes.len().min(start + removed), inserted.bytes());
            }
            assert_handled(&format!("a.{}", election.extension(format)), &bytes);
        }
    }

    #[test]
    fn garbage_is_handled(
        bytes in vec(any::<u8>(), 0..60),
        pieces in vec(prop_oneof![4 => syntax(), 1 => Just("\n"), 1 => Just(",")], 0..40),
    ) {
        for name in ["a.blt", "a.soi", "a.csv", "a.json", "a"] {
            assert_handled(name, &bytes);
            for start in ["", "2 1\n", "2 1\n0\n", "1\n1,A\n", "Rank 1,Rank 2\n", "{\"ballots\":["] {
                assert_handled(name, (start.to_owned() + &pieces.concat()).as_bytes());
            }
        }
    }
}
