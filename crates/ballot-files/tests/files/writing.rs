//! The exact output of each writer.

use std::io;

use ballot_files::{Contest, ErrorKind, Format, Profile, Ranking};

use crate::support::{FORMATS, profile, try_open, written};

const GOLDEN: [&str; 4] = [
    include_str!("golden/club.blt"),
    include_str!("golden/club.toi"),
    include_str!("golden/club.csv"),
    include_str!("golden/club.json"),
];

fn club() -> Profile {
    let names = ["Ada \"Countess\" King", "Chloé, Jr", "=1+1", "Count"];
    let mut contest = Contest::new("Club committee", names);
    (contest.seats, contest.withdrawn) = (Some(2), vec![1, 3]);
    let mut club = Profile::new(contest).unwrap();
    for (ranks, count) in [
        ([0, 0, 0, 1], 2),
        ([1, 0, 2, 0], 3),
        ([2, 2, 1, 0], 4),
        ([0, 1, 0, 0], 0),
        ([0, 0, 0, 0], 1),
        ([1, 0, 2, 0], 4),
    ] {
        club.add(Ranking::from_ranks(&ranks).unwrap(), count).unwrap();
    }
    club
}

#[test]
fn output_is_merged_sorted_and_pinned() {
    for (format, golden) in FORMATS.into_iter().zip(GOLDEN) {
        assert_eq!(written(&club(), format), golden);
        assert_eq!(profile(&format!("a.{}", club().extension(format)), golden), club());
    }
}

#[test]
fn no_formula_follows_a_semicolon() {
    let names = ["Ada;=1+1;", "=2; @SUM(A1)", "Bo;\"-3", "Cy;'+4", "Di; 't Hart"];
    let election = Profile::new(Contest::new("Chair;=5", names)).unwrap();
    let text = written(&election, Format::Csv);
    let headings = r#"count,"Ada;'=1+1;","'=2;' @SUM(A1)","Bo;'""-3","Cy;''+4","Di; 't Hart""#;
    assert_eq!(text, format!("# title,\"Chair;'=5\"\n# total ballots,0\n{headings}\n"));
    assert_eq!(profile("a.csv", text), election);
}

#[test]
fn no_truncation_passes_for_another_election() {
    for (format, golden) in FORMATS.into_iter().zip(GOLDEN) {
        for length in 0..golden.len() {
            let name = format!("a.{}", club().extension(format));
            match try_open(&name, &golden.as_bytes()[..length]) {
                Err(error) => assert!(error.line().is_some(), "{error}"),
                Ok(file) if Profile::read(&file).unwrap() == club() => {}
                // Nothing in a table says how its last cell was to end.
                Ok(file) => {
                    assert_eq!((format, length), (Format::Csv, golden.len() - 2));
                    assert!(file.notes().iter().any(|note| note.message.contains("cut short")));
                }
            }
        }
    }
}

#[test]
fn blt_does_not_invent_a_number_of_seats() {
    let no_seats = Profile::new(Contest::new("", ["Ada"])).unwrap();
    assert_eq!(no_seats.extension(Format::PrefLib), "soi");
    let mut out = Vec::new();
    assert_eq!(no_seats.write(Format::Blt, &mut out).unwrap_err().kind(), ErrorKind::SeatsNeeded);
    assert!(out.is_empty());
}

#[test]
fn a_failed_write_is_reported() {
    for format in FORMATS {
        let error = club().write(format, &mut [0; 10][..]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::WriteZero));
    }
}
