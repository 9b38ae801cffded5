//! BLT's dialects and faults.

use ballot_files::{BallotFile, ErrorKind, Options};

use crate::support::{assert_noted, assert_refused, ballots, open, profile, try_open};

const NAMES: &str = "0\n\"Ada\"\n\"Bo\"\n\"Cy\"\n\"Club\"\n";

fn with_ballots(lines: &str) -> String {
    format!("3 1\n{lines}\n{NAMES}")
}

#[test]
fn reads_the_header_and_every_kind_of_ballot() {
    let file = open("a.blt", with_ballots("-3 -2\n4 1 3 0\n2 3=2 1 0\n5 0\n1 - 2 - 1 0\n2.0 3 0"));
    let header = file.header();
    assert_eq!((header.ballots, header.has_ties), (14, true));
    assert_eq!((header.contest.title.as_str(), header.contest.seats), ("Club", Some(1)));
    assert_eq!(header.contest.candidates, ["Ada", "Bo", "Cy"]);
    assert_eq!(header.contest.withdrawn, [1, 2]);
    assert_eq!(ballots(&file), "4:A>C 2:B=C>A 5: 1:B>A 2:C");
    assert_noted(&file, 6, "skipped");
}

#[test]
fn layouts_of_one_election_agree() {
    let plain = with_ballots("-2\n4 1 3 0\n2 3 0");
    assert!(open("a.blt", &plain).notes().is_empty());
    for text in [
        plain.trim_end().to_owned(),
        plain.replace('\n', "\r\n") + "\x1a",
        plain.replace('\n', "\r"),
        plain.replace('\n', " \n\n\t"),
        plain.replace(' ', "\t"),
        plain.replace('\n', " # remark\n"),
        plain.replace('\n', " /* remark */\n"),
        plain.replace('\n', " "),
        plain.replace("\"\n", "\" "),
        plain.replace('"', ""),
        plain.replace('"', "").replace('\n', ",\n"),
        format!(";;\n{}", plain.replace('\n', ";;\r\n")),
        plain.replace("-2", "[withdrawn 2]\n[tie 3 2 1]"),
        format!("# remark\n/* a /* nested */\n\"long\" remark */\n{plain}"),
        format!("{plain}\"Source\"\nCounted on 3 May\n"),
        format!("{plain}\x1a\x1a\0\0"),
    ] {
        assert_eq!(profile("a.blt", &text), profile("a.blt", &plain), "{text}");
    }
}

#[test]
fn names_are_read_as_councils_write_them() {
    for (line, name) in [
        (r#""Ann LEE" "Green Party (GP)""#, "Ann LEE (Green Party (GP))"),
        (r#""Ann LEE","Green""#, "Ann LEE (Green)"),
        (r#""Ann LEE" Green"#, "Ann LEE (Green)"),
        (r#"Ann LEE "Green""#, "Ann LEE (Green)"),
        (r#""Ann LEE" """#, "Ann LEE"),
        (r#""Ann LEE",,"#, "Ann LEE"),
        (r#""Ann LEE ""Green""""#, r#"Ann LEE "Green""#),
        (r#""Ann "Nan" LEE""#, r#"Ann "Nan" LEE"#),
        (r#"Ann "Nan" LEE"#, r#"Ann "Nan" LEE"#),
        ("Ann LEE,Grn", "Ann LEE,Grn"),
        ("Ann LEE;", "Ann LEE;"),
        ("List #3", "List #3"),
        (r#""No # /* remark */""#, "No # /* remark */"),
    ] {
        let file = open("a.blt", format!("2 1\n1 1 0\n0\n{line}\n{line}\nWard 4\n"));
        assert_eq!(file.header().contest.candidates, [name, name]);
        assert_eq!(file.header().contest.title, "Ward 4");
    }
}

#[test]
fn ballot_ids_come_with_a_weight_or_without() {
    let weighted = open("a.blt", with_ballots("(box 1/7) 1 2 3 0\n(b) 1 1 0\n(c) 1 0"));
    assert_eq!(ballots(&weighted), "1:B>C 1:A 1:");
    assert_noted(&weighted, 2, "as its weight");
    let bare = open("a.blt", with_ballots("(a) 1 2 3 0\n(b) 1 0\n(c) 3 1 0"));
    assert_eq!(ballots(&bare), "1:A>B>C 1:A 1:C>A");
    assert_noted(&bare, 2, "no weight");
}

#[test]
fn a_repeated_candidate_is_dropped_only_on_request() {
    let text = with_ballots("1 2 2 1 2 0");
    assert_eq!(try_open("a.blt", &text).unwrap_err().kind(), ErrorKind::RepeatedCandidate);
    let mut options = Options::default();
    options.keep_first_of_repeats = true;
    let file = BallotFile::from_bytes("a.blt", text.as_bytes(), &options).unwrap();
    assert_eq!(ballots(&file), "1:B>A");
    assert_noted(&file, 2, "twice");
}

#[test]
fn too_many_names_do_not_pass_unremarked() {
    assert_noted(&open("a.blt", format!("2 1\n{NAMES}")), 6, "after the title");
}

#[test]
fn faulty_ballots_name_their_line() {
    let cases = [
        ("1.5 1 0", 3, "not a whole number"),
        ("1/2 1 0", 3, "not a whole number"),
        ("1.000 1 0", 3, "not a whole number"),
        ("-2", 3, "not a whole number"),
        ("1 4 0", 3, "no candidate `4`"),
        ("1 1=0 0", 3, "no candidate `0`"),
        ("1 65537 0", 3, "no candidate"),
        ("1 1= 0", 3, "expected a candidate"),
        ("1 1 x 0", 3, "found `x`"),
        ("1 1 2\n1 3 0", 3, "does not end with 0"),
        ("1 2 0 3 0", 3, "follows the 0"),
        ("0 1 2 0", 3, "weight 0"),
        ("0\n1 2 0", 4, "looks like a ballot"),
        ("(a 1 2 0", 3, "not closed"),
        ("/* remark", 3, "never closed"),
        ("4294967295 1 0", 3, "more than 4294967295 ballots"),
        ("99999999999999999999999 1 0", 3, "more than 4294967295 ballots"),
    ];
    let cases =
        cases.map(|(text, line, words)| (with_ballots(&format!("1 1 0\n{text}")), line, words));
    assert_refused("a.blt", &cases);
}

#[test]
fn faulty_headers_and_names_name_their_line() {
    assert_refused(
        "a.blt",
        &[
            ("", 1, "ends before the number of candidates"),
            ("0 1\n", 1, "no candidates"),
            ("2 3\n", 1, "3 seats"),
            ("2 1\n-3\n", 2, "no candidate `3`"),
            ("2 1\n[weights 3]\n", 2, "not a known option"),
            ("2 1\n1 1 0\n", 2, "cut short"),
            ("2 1\n1 1 0\n\"A\"\n", 3, "the 0 that closes"),
            ("2 1\n0\n\"A\"\n\"T\"\n", 4, "after 2 of them"),
            ("3 1\n0\n\"A\" \"P\"\n\"B\" \"Q\"\n", 4, "after 2 of them"),
            ("2 1\n0\n\"A\n\"B\"\n\"T\"\n", 3, "do not pair up"),
            ("2 1\n0\n\"A\"\n\"\"\n\"T\"\n", 4, "no name"),
            ("2 1\n0\n\"A\" \"B\" \"C\" \"T\"\n", 3, "more names"),
            ("1 1\n0\nA\nT\n1 1\n1 1 0\n", 6, "looks like a ballot"),
            ("1 1\n0\nA\nT\n\x1a\nmore\n", 6, "DOS end-of-file"),
        ],
    );
}
