//! The exact output of each writer.

use std::io;

use ballot_files::{Contest, ErrorKind, Format, Kind, Profile, Ranking};

use crate::support::{FORMATS, as_kept, profile, try_open, written};

/// As the first release wrote them.
const GOLDEN: [&str; 4] = [
    include_str!("golden/club.blt"),
    include_str!("golden/club.toi"),
    include_str!("golden/club.csv"),
    include_str!("golden/club.json"),
];

const CURRENT: [&str; 4] =
    [include_str!("golden/club-2.blt"), include_str!("golden/club-2.toi"), GOLDEN[2], GOLDEN[3]];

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
    for (format, golden) in FORMATS.into_iter().zip(CURRENT) {
        assert_eq!(written(&club(), format), golden);
        assert_eq!(profile("a", golden), as_kept(&club(), format));
    }
}

#[test]
fn preflib_states_the_narrowest_type() {
    for (ranks, data_type) in [([2, 1], "soc"), ([0, 1], "soi"), ([1, 1], "toc")] {
        let mut election = Profile::new(Contest::new("", ["Ada", "Bo"])).unwrap();
        for ranks in [[1, 2], ranks] {
            election.add(Ranking::from_ranks(&ranks).unwrap(), 1).unwrap();
        }
        let text = written(&election, Format::PrefLib);
        assert!(text.starts_with(&format!("# FILE NAME: ballots.{data_type}\n")), "{text}");
        assert!(text.contains(&format!("\n# DATA TYPE: {data_type}\n")), "{text}");
        assert_eq!(profile("a", text), election);
    }
}

#[test]
fn an_export_keeps_candidates_that_would_be_in_doubt_elsewhere() {
    let text =
        "# total ballots,2\ncount,Chair [Ada],Chair [Bo],Amr Id,Cy,Cy\n1,1,2,1,,\n1,2,1,1,,\n";
    let names = ["Chair [Ada]", "Chair [Bo]", "Amr Id", "Cy", "Cy"];
    assert_eq!(profile("a.csv", text).contest().candidates, names);
}

#[test]
fn earlier_output_is_still_read() {
    for (format, golden) in FORMATS.into_iter().zip(GOLDEN) {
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

fn chosen(kind: Kind, ballots: &[&[u16]]) -> Profile {
    let mut contest = Contest::new("Board", ["Yes", "No", "Count"][..ballots[0].len()].to_vec());
    (contest.kind, contest.seats) = (kind, Some(1));
    let mut election = Profile::new(contest).unwrap();
    ballots.iter().for_each(|ranks| election.add(Ranking::from_ranks(ranks).unwrap(), 3).unwrap());
    election
}

#[test]
fn chosen_names_keep_their_kind_in_every_format_but_blt() {
    for election in [
        chosen(Kind::Choose { min: 1, max: 3 }, &[&[1, 1, 0], &[1, 0, 1], &[1, 0, 0], &[0; 3]]),
        chosen(Kind::Choose { min: 3, max: 3 }, &[&[1; 3]]),
        chosen(Kind::YesNo, &[&[1, 0], &[0, 1], &[0, 0]]),
        chosen(Kind::YesNo, &[&[1, 0]]),
    ] {
        for format in [Format::PrefLib, Format::Csv, Format::Json] {
            assert_eq!(profile("a", written(&election, format)), election, "{format}");
        }
        assert_eq!(election.write(Format::Blt, io::sink()).unwrap_err().kind(), ErrorKind::Format);
    }
}

#[test]
fn a_ballot_must_fit_the_stated_kind() {
    let mut election = chosen(Kind::Choose { min: 2, max: 2 }, &[&[1, 1, 0], &[0, 1, 1]]);
    assert!(election.add(Ranking::from_ranks(&[1, 2, 0]).unwrap(), 1).is_err());
    let text = written(&election, Format::Csv);
    for (old, new, line, words) in [
        ("3,,1,1", "3,,1,2", 7, "a rank beyond 1"),
        ("3,,1,1", "3,1,1,1", 7, "chooses 3, but the contest is `choose 2 to 2`"),
        ("3,1,1,", "3,1,,", 6, "chooses 1"),
        ("2 to 2", "2 to 4", 2, "does not fit 3 candidates"),
        ("choose 2 to 2", "yes-no", 2, "does not fit"),
        ("choose 2 to 2", "approval", 2, "not `approval`"),
    ] {
        let error = try_open("a.csv", text.replace(old, new).as_bytes()).unwrap_err();
        assert!(error.line() == Some(line) && error.to_string().contains(words), "{error}");
    }
}
