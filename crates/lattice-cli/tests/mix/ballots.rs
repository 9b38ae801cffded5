//! Ballots as forms, tabulators and spreadsheets save them, through `mix local` and `export`.

use std::fs;

use serde_json::{Value, json};

use super::local::{SMALL, with_brought_files, with_club};
use crate::harness::Scratch;

/// Runs an election, and returns its ballots as in `Ada,Bo 2:Bo>Ada`.
#[track_caller]
fn counted(dir: &Scratch, input: &str) -> String {
    dir.run(&format!("local {input} --out board {SMALL}"), 0);
    let export = dir.json("export board", 0);
    fs::remove_dir_all(dir.path("board")).unwrap();
    let items = |list: &Value| list.as_array().unwrap().clone();
    let names: Vec<String> = serde_json::from_value(export["candidates"].clone()).unwrap();
    let group = |tied: &Value| {
        let name = |number: &Value| &*names[number.as_u64().unwrap() as usize - 1];
        Vec::from_iter(items(tied).iter().map(name)).join("=")
    };
    items(&export["ballots"]).iter().fold(names.join(","), |text, ballot| {
        let ranking = Vec::from_iter(items(&ballot["ranking"]).iter().map(group)).join(">");
        format!("{text} {}:{ranking}", ballot["count"])
    })
}

/// A test for each file: the words of its refusal if it needs flags, the flags, and its ballots.
macro_rules! cases {
    ($($test:ident: $file:literal $(refused $words:literal, with $flags:literal)? => $right:literal;)*) => {$(
        #[test]
        fn $test() {
            let dir = with_brought_files();
            $(
                for words in $words.split('|') {
                    dir.refuses(&format!("local {} --out board {SMALL}", $file), 2, words);
                }
            )?
            assert_eq!(counted(&dir, concat!($file $(, " ", $flags)?)), $right);
        }
    )*};
}

cases! {
    two_questions_are_not_one_contest: "form-two-questions.csv"
        refused "`Chair`, `Treasurer`|--question", with "--question treasurer"
        => "Chloe,Dev 2:Dev>Chloe";
    a_question_is_no_part_of_a_name: "form-question-in-names.csv"
        => "Ada,Brian 1:Ada>Brian 1:Brian>Ada";
    a_forms_other_answers_are_ignored: "form-extra-columns.csv"
        => "Ada,Brian 1:Ada>Brian 1:Brian>Ada";
    a_ranking_in_one_cell_is_no_name: "form-ranking-in-one-cell.csv"
        => "Ada,Brian,Chloe 2:Ada>Brian>Chloe 2:Chloe>Ada>Brian";
    a_ranking_under_any_heading_can_be_chosen: "form-ranking-question.csv"
        refused "`Order the candidates`|--column", with "--column 'Order the candidates'"
        => "Ada,Brian,Chloe 1:Ada>Brian>Chloe 1:Chloe>Ada>Brian";
    an_empty_column_is_no_candidate: "form-empty-metadata-column.csv"
        refused "`Last modified time`|--ignore-column", with "--ignore-column 'last modified time'"
        => "Ada,Brian 1:Ada>Brian 1:Brian>Ada";
    one_of_several_rows_of_headings_can_be_chosen: "survey-three-heading-rows.csv"
        refused "--heading-line|--first-ballot-line|--column",
        with "--heading-line 2 --first-ballot-line 4 --column 4-5"
        => "Ada,Brian 1:Ada>Brian";
    a_tabulators_ids_are_ignored: "tabulator-export.csv" => "Ada,Brian 1:Ada 1:Brian>Ada";
    words_for_no_preference_are_no_names: "no-preference-words.csv"
        refused "line 4|--overvote", with "--overvote end" => "Ada,Brian 2: 2:Ada 2:Brian";
    an_overvote_can_be_skipped: "overvote.csv"
        refused "line 2|--overvote", with "--overvote skip" => "Ada,Brian 1:Ada>Brian 1:Brian>Ada";
    a_file_without_headings_loses_no_ballot: "no-headings.csv"
        refused "line 1 may be a ballot|--no-headings", with "--no-headings"
        => "Ada,Brian,Chloe 1:Ada>Brian>Chloe 1:Brian>Ada 1:Chloe>Ada>Brian";
    a_spreadsheets_padding_is_no_part_of_blt: "blt-saved-by-spreadsheet.blt"
        => "Ada KING,Brian LEE,Chloe RAO 4:Ada KING>Brian LEE 1:Chloe RAO";
    quotes_are_no_part_of_a_preflib_name: "preflib-quoted-names.soi"
        => "Ada King,Brian Lee 2:Ada King>Brian Lee 1:Brian Lee";
}

#[test]
fn no_slip_or_stray_column_is_counted() {
    let dir = with_club();
    for (text, flag, flags, right) in [
        (
            "Rank 1,Rank 2\nAda,Brian\nBrian,Ada\nBrain,Ada\n",
            "--candidate",
            "--candidate Ada --candidate Brian --skip-write-ins",
            "Ada,Brian 1:Ada 1:Ada>Brian 1:Brian>Ada",
        ),
        ("Year,Ada,Bo\n1,1,2\n2,1,2\n", "--column", "--column Ada --column Bo", "Ada,Bo 2:Ada>Bo"),
        ("Rank 1,Rnak 2\nAda,Bo\nBo,\n", "--column", "--column 1-2", "Ada,Bo 1:Ada>Bo 1:Bo"),
        ("Anzahl,Rank 1\n3,Ada\n", "--count-column", "--count-column Anzahl", "Ada 3:Ada"),
        ("Rank 1\nAda>Bo\n", "--separator", "--separator >", "Ada,Bo 1:Ada>Bo"),
    ] {
        dir.write("a.csv", text);
        dir.refuses(&format!("local a.csv --out board {SMALL}"), 2, flag);
        assert_eq!(counted(&dir, &format!("a.csv {flags}")), right);
    }
}

#[test]
fn the_columns_and_candidates_are_told() {
    let dir = with_brought_files();
    let output = dir.run(&format!("local form-extra-columns.csv --out board {SMALL} --json"), 0);
    let said = &output.stderr;
    for words in
        ["ranks: `Chair [Ada]`, `Chair [Brian]`", "Candidates: `Ada`, `Brian`", "`Username`"]
    {
        assert!(said.contains(words), "{said}");
    }
    let mut result = output.json();
    let input = result.as_object_mut().unwrap().remove("input").unwrap();
    assert_eq!(result, dir.json("verify board", 0));
    assert_eq!(input["candidates"], json!(["Ada", "Brian"]));
    assert_eq!(input["columns"]["preferences"], json!(["Chair [Ada]", "Chair [Brian]"]));
    assert_eq!(input["columns"]["ignored"], json!(["Timestamp", "Username", "Are you a member?"]));
    assert_eq!(dir.json("local form-extra-columns.csv --dry-run --out unused", 0), input);
    assert!(!dir.exists("unused"));
}

#[test]
fn exports_suit_other_programs() {
    let dir = with_club();
    dir.write("a.csv", "\"Ada \"\"Countess\"\" King\",Bo\n1,2\n");
    dir.run(&format!("local a.csv --out board {SMALL}"), 0);
    let blt = dir.run("export board --format blt --seats 1", 0);
    assert_eq!(blt.stdout, "2 1\n1 1 2 0\n0\n\"Ada 'Countess' King\"\n\"Bo\"\n\"Untitled\"\n");
    assert!(blt.stderr.contains("BLT cannot hold"));
    let preflib = dir.prints("export board --format preflib", 0);
    assert!(preflib.starts_with("# FILE NAME: ballots.soc\n") && preflib.contains("TYPE: soc\n"));
}
