//! PrefLib's two headers and its declared counts.

use crate::support::{assert_noted, assert_refused, ballots, open, profile};

const CURRENT: &str = "\
# FILE NAME: club.toi
# TITLE: Club: 2024
# DATA TYPE: toi
# NUMBER ALTERNATIVES: 3
# NUMBER VOTERS: 7
# NUMBER UNIQUE ORDERS: 2
# ALTERNATIVE NAME 1: Ada
# ALTERNATIVE NAME 2: Bo, Jr
# ALTERNATIVE NAME 3: Cy
5: 3,{1,2}
2: 2
";
const LEGACY: &str = "3\n1,Ada \n2,Bo, Jr \n3,Cy \n7,7,2\n5,3,{1,2}\n2,2\n";

#[test]
fn reads_both_headers() {
    for (text, title) in [(CURRENT, "Club: 2024"), (LEGACY, "")] {
        let file = open("a.toi", text);
        let header = file.header();
        assert_eq!((header.ballots, header.has_ties), (7, true));
        assert_eq!((header.contest.title.as_str(), header.contest.seats), (title, None));
        assert_eq!(header.contest.candidates, ["Ada", "Bo, Jr", "Cy"]);
        assert_eq!(ballots(&file), "5:C>A=B 2:B");
        assert!(file.notes().is_empty());
    }
}

#[test]
fn spacing_case_and_numbering_from_zero_change_nothing() {
    let from_zero = CURRENT.replace("NAME 1", "NAME 0").replace("NAME 2", "NAME 1");
    for text in [
        CURRENT.replace("3,{1,2}", " {3} , { 2, 1 } "),
        CURRENT.replace("Bo, Jr", "\"Bo, Jr\" "),
        CURRENT.replace("# NUMBER VOTERS", "#number  voters "),
        CURRENT.replace('\n', "\r\n\r\n# remark\r\n"),
        from_zero.replace("NAME 3", "NAME 2").replace("3,{1,2}\n2: 2", "2,{0,1}\n2: 1"),
    ] {
        assert_eq!(profile("a.toi", &text), profile("a.toi", CURRENT), "{text}");
    }
}

#[test]
fn doubtful_files_are_noted() {
    assert_noted(&open("a.toi", CURRENT.trim_end()), 11, "cut short");
    assert_noted(&open("a.toi", LEGACY.replace("7,7", "9,7")), 5, "not the sum");
}

#[test]
fn faults_name_their_line() {
    let current = [
        ("2: 2\n", "", 10, "5 ballots, but line 5 declares 7"),
        ("2: 2\n", "1: 2\n1: 1\n", 12, "3 orders, but line 6 declares 2"),
        ("ALTERNATIVES: 3", "ALTERNATIVES: 4", 10, "line 4 declares 4"),
        ("VOTERS: 7", "VOTERS: many", 5, "found `many`"),
        ("# NUMBER VOTERS: 7\n", "", 9, "NUMBER VOTERS"),
        ("NAME 3", "NAME 4", 10, "alternative 3"),
        ("NAME 3", "NAME 2", 9, "named twice"),
        ("FILE NAME", "TITLE", 2, "already stated on line 1"),
        ("TYPE: toi", "TYPE: wmd", 3, "data type `wmd`"),
        ("TYPE: toi", "TYPE: soi", 10, "strict"),
        ("TYPE: toi", "TYPE: soc", 10, "strict"),
        ("TYPE: toi", "TYPE: toc", 11, "incomplete"),
        ("{1,2}", "{1,2", 10, "not closed"),
        ("{1,2}", "1,2}", 10, "found `2}`"),
        ("{1,2}", "{1,{2}}", 10, "expected a candidate"),
        ("{1,2}", "3", 10, "twice"),
        ("{1,2}", "", 10, "expected a candidate"),
        ("2: 2", "2: 0", 11, "no candidate `0`"),
        ("2: 2", "1.5: 2", 11, "not a whole number"),
        ("2: 2", "2,2", 11, "count:order"),
    ];
    let legacy = [
        ("2,2\n", "", 6, "line 5 declares 7"),
        ("7,7,2", "7,7", 5, "voters,sum"),
        ("3,Cy", "Cy", 4, "number,name"),
    ];
    for (text, edits) in [(CURRENT, &current[..]), (LEGACY, &legacy)] {
        for &(old, new, line, words) in edits {
            assert_refused("a.toi", &[(text.replace(old, new), line, words)]);
        }
    }
}
