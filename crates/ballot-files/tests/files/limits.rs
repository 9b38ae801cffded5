//! The stated limits, and memory that does not follow the input.

use std::fmt::Write;

use ballot_files::{
    Contest, ErrorKind, Format, MAX_BALLOTS, MAX_CANDIDATES, MAX_LINE_LEN, MAX_NAME_LEN, Profile,
    Ranking,
};

use crate::support::{FORMATS, as_kept, open, profile, try_open, written};

#[test]
fn a_contest_at_every_limit_round_trips() {
    let mut contest = Contest::new("", vec!["\"".repeat(MAX_NAME_LEN); MAX_CANDIDATES]);
    contest.seats = Some(MAX_CANDIDATES as u16);
    contest.withdrawn = (0..MAX_CANDIDATES as u16).collect();
    let mut largest = Profile::new(contest).unwrap();
    let ranks: Vec<_> = (1..=MAX_CANDIDATES as u16).rev().collect();
    largest.add(Ranking::from_ranks(&ranks).unwrap(), MAX_BALLOTS).unwrap();
    for format in FORMATS {
        assert!(
            profile("largest", written(&largest, format)) == as_kept(&largest, format),
            "{format}"
        );
    }
    assert_eq!(largest.add(Ranking::default(), 1).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn one_past_a_limit_is_refused() {
    let names = (0..=MAX_CANDIDATES).map(|index| format!("c{index}\n")).collect::<String>();
    for (name, text, line) in [
        ("a.blt", format!("{} 1\n", MAX_CANDIDATES + 1), 1),
        ("a.blt", format!("1 1\n#{}\n", "x".repeat(MAX_LINE_LEN)), 2),
        ("a.blt", format!("1 1\n0\n{}\nT\n", "x".repeat(MAX_NAME_LEN + 1)), 3),
        ("a.blt", format!("1 1\n1 {}1 0\n", "- ".repeat(1 << 16)), 2),
        ("a.csv", names.replace('\n', ","), 1),
        ("a.csv", format!("Rank 1\n{names}"), MAX_CANDIDATES as u64 + 2),
        ("a.csv", ",".repeat(1 << 20), 1),
        ("a.json", format!("{{\"title\":{}", "[".repeat(1 << 20)), 1),
    ] {
        let error = try_open(name, text).unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::Limit, Some(line)), "{error}");
    }
}

#[test]
fn a_claimed_size_reserves_no_memory() {
    for (name, text) in [
        ("a.blt", "4294967295 1\n"),
        ("a.blt", "4096 1\n0\n"),
        ("a.soi", "4294967295\n"),
        ("a.soi", "# NUMBER ALTERNATIVES: 4294967295\n"),
        ("a.csv", "Rank 4294967295\nA\n"),
    ] {
        let used = allocation_counter::measure(|| assert!(try_open(name, text).is_err()));
        assert!(used.bytes_total < 64 << 10, "{text}: {used:?}");
    }
}

#[test]
fn memory_does_not_grow_with_the_ballots() {
    let mut contest = Contest::new("", ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]);
    contest.seats = Some(1);
    let mut many = Profile::new(contest).unwrap();
    let mut by_name = String::from("Rank 1,Rank 2\n");
    for number in 0..40_320 {
        let (mut left, mut code): (Vec<u16>, usize) = ((0..8).collect(), number);
        let order = (1..=8).rev().map(|size| {
            let candidate = left.remove(code % size);
            code /= size;
            [candidate]
        });
        many.add(Ranking::from_groups(order).unwrap(), 1).unwrap();
        writeln!(by_name, "Candidate {},Nobody", number % 7).unwrap();
    }
    let texts = FORMATS.map(|format| (format, written(&many, format)));
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("many");
    for (format, text) in texts.into_iter().chain([(Format::Csv, by_name)]) {
        assert!(text.len() > 640 << 10);
        std::fs::write(&path, text).unwrap();
        let used = allocation_counter::measure(|| {
            let file = ballot_files::BallotFile::open(&path, &Default::default()).unwrap();
            assert_eq!(file.ballots().unwrap().map(Result::unwrap).count(), 40_320);
        });
        assert!(used.bytes_max < 64 << 10, "{format}: {used:?}");
    }
}

#[test]
fn small_stack_reads_and_writes() {
    let convert = || {
        let club = Profile::read(&open("a.blt", include_str!("golden/club.blt"))).unwrap();
        FORMATS
            .iter()
            .all(|&format| profile("club", written(&club, format)) == as_kept(&club, format))
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(convert);
    assert!(thread.unwrap().join().unwrap());
}
