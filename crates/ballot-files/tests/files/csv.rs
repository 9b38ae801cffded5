//! Tables as spreadsheets and survey tools save them.

use crate::support::{assert_noted, assert_refused, ballots, open, profile};

const RANKS: &str = "Ada,Bo,Cy\n1,2,3\n,1,2\n2,,1\n";
const NAMES: &str = "Rank 1,Rank 2,Rank 3\nCy,Ada,\nAda,Bo,Cy\nBo,Cy,\n";

#[test]
fn both_layouts_give_the_same_election() {
    assert_eq!(ballots(&open("a.csv", RANKS)), "1:A>B>C 1:B>C 1:C>A");
    assert_eq!(open("a.csv", RANKS).header().contest.candidates, ["Ada", "Bo", "Cy"]);
    assert_eq!(profile("a.csv", NAMES), profile("a.csv", RANKS));
    assert!(open("a.csv", RANKS).notes().is_empty() && open("a.csv", NAMES).notes().is_empty());
}

#[test]
fn spreadsheet_habits_change_nothing() {
    for plain in [RANKS, NAMES] {
        let each_line = |edit: fn(&str) -> String| plain.lines().map(edit).collect::<String>();
        for text in [
            plain.replace(',', ";"),
            plain.replace(',', "\t"),
            plain.replace(',', " , "),
            plain.replace('\n', ",,\r\n,,,,\r\n"),
            plain.trim_end().to_owned(),
            format!("\u{feff}sep=;\n{}", plain.replace(',', ";")),
            format!("Ward 3, May;;\n;;\n{}", plain.replace(',', ";")),
            format!("Results\n\n# by hand, twice\n{plain}# end, at last\n"),
            each_line(|line| format!("\"{}\"\n", line.replace(',', "\", \""))),
            each_line(|line| format!(",{line}\n")),
        ] {
            assert_eq!(profile("a.csv", &text), profile("a.csv", plain), "{text}");
        }
    }
}

#[test]
fn other_spellings_of_the_same_ballots_agree() {
    for text in [
        "Ada;Bo;Cy\n1.0;2,0;3.00\n0;1;2\n2;-;1\n",
        "Ada,Bo,Cy\n1st,Second choice,Rank 3\nN/A,1,3\n3,,2\n",
        ",Timestamp,Ada,Bo,Cy,Notes\n0,9:00,1,2,3,\"a\n\"\"b\"\", c\"\n1,9:01,,1,2,\n2,9:02,2,,1,\n",
        "1st choice,2nd choice,3rd choice\nCy,Ada\nAda,Bo,Cy\nBo,undervote,Cy\n",
        "1,2,3\nCy,Ada,\nAda,Bo,Cy\nBo,Cy,\n",
        "#,Team,Who? [Third],Who? [Second],Who? [First]\n1,x,,Ada,Cy\n2,y,Cy,Bo,Ada\n3,z,,Cy,Bo\n",
    ] {
        assert_eq!(profile("a.csv", text), profile("a.csv", RANKS), "{text}");
    }
}

#[test]
fn counts_ties_and_blank_ballots() {
    let file = open("a.csv", "Ballot ID,Ada,Bo,# of votes\nx,1,1,40\ny,,,2\nz,1,,0\n,,,\n");
    assert_eq!(ballots(&file), "40:A=B 2:");
    assert!(file.header().has_ties);
    assert_noted(&file, 1, "ignored: `Ballot ID`");
    assert_noted(&file, 3, "blank ballot");
    assert_noted(&file, 5, "empty rows");
}

#[test]
fn names_in_cells_are_sorted_and_compared_as_they_look() {
    let text = "Choice 1\nZoe\u{308} Li\n't Hart\nZoë\u{a0}Li\nC++\nC\n10\n9.0\n9\n";
    let file = open("a.csv", text);
    assert_eq!(file.header().contest.candidates, ["C", "C++", "'t Hart", "Zoë Li", "9", "10"]);
    assert_noted(&file, 3, "named once: `C`, `C++`, `'t Hart`, `10`");
}

#[test]
fn an_apostrophe_makes_any_heading_a_candidate() {
    let file = open("a.csv", "'Ward,'Count,'t Hart\n1,2,3\n");
    assert_eq!(file.header().contest.candidates, ["Ward", "Count", "'t Hart"]);
}

#[test]
fn faults_and_ambiguities_name_their_line() {
    assert_refused(
        "a.csv",
        &[
            ("", 1, "headings"),
            ("1,2,3\n2,1,3\n", 2, "could be a rank"),
            ("id,count\n1,2\n", 1, "must name the candidates"),
            ("Rank 1,Rank 3\nA,B\n", 1, "each rank once"),
            ("count,weight,A\n", 1, "second column of counts"),
            ("A,B\n1,2\n1,3\n", 3, "`3` under `B`"),
            ("A,B\n1,x\n", 2, "`x` under `B`"),
            ("A,B\n1,1.5\n", 2, "`1.5` under `B`"),
            ("A,B\n1,-1\n", 2, "`-1` under `B`"),
            ("A,B,C\n1,2\n", 2, "2 cells"),
            ("A,B\n1,2,3\n", 2, "no heading"),
            ("A,B\n1,2\nA,B\n", 3, "repeated"),
            ("A,B\n1,\"2\n2,1\n", 2, "never closed"),
            ("A,B\n1,\"2\"1\n", 2, "follows a closing quote"),
            ("Lee,Ward\n1,1\n", 1, "may hold a candidate's ranks"),
            ("count,A\n1.200,1\n", 2, "not a whole number"),
            ("count,A\n1\u{a0}200,1\n", 2, r"`1\u{a0}200` is not a whole number"),
            ("count,A\n,1\n", 2, "not a whole number"),
            ("A,B,Total\n2,2,4\n", 2, "under `Total`"),
            ("id,A\nx,1\nTotal,1\n", 3, "totals"),
            ("# total ballots,2\nA,B\n1,2\n", 3, "line 1 declares 2"),
            ("# seats,3\nA,B\n1,2\n", 1, "3 seats"),
            ("# seats,1\nA;B\n1;2\n", 1, "another delimiter"),
            ("Anzahl,Rank 1\n12,A\n", 1, "may be counts"),
            ("id,Rank 1\n1,A\nend of report\n", 3, "1 cells"),
            ("Rank 1,Rank 2\nA,A\n", 2, "twice"),
            ("Rank 1,Rank 2\nA,overvote\n", 2, "overvote"),
            ("Rank 1,Rank 2\nAda,Bo\nADA.,\n", 3, "spelled `Ada` on line 2"),
            ("Rank 1,Rank 2\nAda,Bo\nBo,Ad", 3, "cut short"),
            ("Rank 1,Rank 2\nAda,Bo\nBo", 3, "1 cells"),
        ],
    );
}
