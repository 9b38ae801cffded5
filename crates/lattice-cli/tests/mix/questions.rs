//! Each kind of question, from the description to the export.

use serde_json::{Value, json};

use super::election::*;
use crate::harness::assert_says;

const TITLES: &str = r#"title = "Annual meeting"
description = """
  Chloé counts.

  Ask at C:\\office."""
"#;
const QUESTIONS: &str = r#"
[[contest]]
title = "Board"
kind = "choose"
seats = 2
candidates = ["Ada", "Bo", "Cy", "Di"]

[[contest]]
title = "Levy"
description = "Raise it?"
kind = "yes-no"
"#;

fn described() -> TestElection {
    let test = TestElection::new(TITLES);
    test.write("election.toml", test.text("election.toml") + QUESTIONS);
    test.all(&INIT);
    test
}

#[track_caller]
fn style(test: &TestElection, text: &str) -> Value {
    test.write("a.toml", text);
    test.json("show a.toml", 0)["terms"]["style"].take()
}

#[test]
fn every_copy_of_a_description_gives_the_same_ballot_paper() {
    let test = described();
    let text = test.text("election.toml");
    let plain = style(&test, &text);
    assert_eq!(plain["description"], "Chloé counts.\n\nAsk at C:\\office.");
    for (old, new) in [("\n", "\r\n"), ("\n", "\r"), ("\n", " \n"), ("é", "e\u{301}"), ("  ", "\t")]
    {
        assert_eq!(style(&test, &text.replace(old, new)), plain, "{new:?}");
    }
    assert_says(
        &test.prints("show a.toml", 0),
        "Annual meeting\n# Chloé counts.\n#\n# Ask at C:\\office.\n\n\
         [Tree]  1 seat(s), ranked, no ties\n  Alder\n  Birch\n  Cedar\n\
         [Board]  2 seat(s), choose 1 to 2\n  Ada\n  Bo\n  Cy\n  Di\n\
         [Levy]  yes-no\n  # Raise it?\n  Yes\n  No\n",
    );
    for (terms, min, max) in [
        ("", 1, 1),
        ("max = 'All'", 1, 4),
        ("seats = 3\nmin = 0\nmax = 2", 1, 2),
        ("seats = 2\nmin = 2", 2, 2),
    ] {
        let kind = &style(&test, &text.replace("seats = 2", terms))["contests"][1]["kind"];
        assert_eq!(*kind, json!({ "choose": { "min": min, "max": max } }), "{terms}");
    }
    let custom = style(&test, &format!("{text}answers = ['For', 'Against']"));
    assert_eq!(custom["contests"][2]["candidates"], json!(["For", "Against"]));
}

#[test]
fn a_senseless_question_is_refused_by_its_line() {
    let test = described();
    let text = test.text("election.toml");
    let (ranked, choose, yes_no) = ("seats = 1", "seats = 2", "kind = \"yes-no\"");
    let long = format!("title = '{}'", "a".repeat(4097));
    // The last line of each replacement is the one at fault.
    for (old, new, reason) in [
        (ranked, "min = 1", "`min` needs kind = \"choose\""),
        (ranked, "max = 2", "`max` needs kind = \"choose\""),
        (ranked, "kind = 'approval'", "kind is \"ranked\", \"choose\" or \"yes-no\""),
        (choose, "ties = true", "`ties` needs kind = \"ranked\""),
        (choose, "max = 3", "say how many win too, such as `seats = 3`"),
        (choose, "max = 5", "`max` is a number from 1 to 4, or \"all\""),
        (choose, "max = 0", "`max` is a number from 1 to 4"),
        (choose, "max = 'any'", "`max` is a number from 1 to 4"),
        (choose, "seats = 2\nmin = 3", "`min` is above `max`, which is 2"),
        (choose, "max = 'all'\nwithdrawn = ['Di']\nmin = 4", "`min` is above the number of"),
        (yes_no, "kind = 'yes-no'\nseats = 1", "a yes-no question has no `seats`"),
        (yes_no, "kind = 'yes-no'\nwithdrawn = ['No']", "no answer of a yes-no question"),
        (yes_no, "kind = 'yes-no'\nanswers = ['A', 'B', 'C']", "a yes-no question has two"),
        (yes_no, "kind = 'yes-no'\nanswers = ['A', 'a']", "voters could not tell"),
        ("title = \"Annual meeting\"", "title = \"A\\nB\"", "a title has one line"),
        ("title = \"Annual meeting\"", &long, "this title has 4097 bytes"),
        ("description = \"Raise it?\"", "description = \"\\u001b[2J\"", "this description holds"),
    ] {
        let line = text[..text.find(old).unwrap()].lines().count() + new.lines().count();
        test.write("bad.toml", text.replace(old, new));
        test.refuses("show bad.toml", 2, &format!("line {line}: {reason}"));
    }
    test.write("bad.toml", text.replace(yes_no, ""));
    test.refuses("show bad.toml", 2, "this contest needs `candidates`");
    let old = text.replace("2\nrehearsal = true", "1");
    for (text, line) in [(old.clone(), 2), (old.replace(TITLES, ""), 21)] {
        test.write("bad.toml", text);
        test.refuses("show bad.toml", 2, &format!("line {line}: this term needs `version = 2`"));
    }
}

#[test]
fn each_kind_is_cast_reported_and_exported() {
    let test = described();
    test.run(SETUP[0], 0);
    test.write("other.toml", test.text("election.toml").replace("Raise", "Lower"));
    test.refuses("keys $BOARD other.toml --state server-1", 1, "the description of contest 3");
    test.all(&SETUP[1..]);
    test.hand_out_credentials();
    let mark = |board: &str, levy: &str| {
        test.write("ballot", format!("[Tree]\nBirch\n[Board]\n{board}\n[Levy]\n{levy}"));
    };
    mark("Ada, Bo, Cy", "yes");
    test.refuses(&vote("ada", "ballot"), 2, "line 4: `Cy` is one too many; choose at most 2");
    mark("cy, ada", "YES");
    let understood = test.prints("vote $BOARD ada.txt ballot --dry-run", 0);
    assert_eq!(understood, "[Tree]\n1. Birch\n[Board]\nAda\nCy\n[Levy]\nYes\n");
    for (voter, board, levy) in
        [("ada", "cy, ada", "YES"), ("bo", "Ada\nCy", "no"), ("cy", "Di", "blank")]
    {
        mark(board, levy);
        test.vote(voter, "ballot");
    }
    let status = test.json("status $BOARD", 4);
    assert_eq!((&status["title"], &status["result"]), (&json!("Annual meeting"), &Value::Null));
    test.all(&COUNT[..7]);
    assert_says(&test.prints("status $BOARD", 0), "not audited here. Cosigned by");
    test.run(COUNT[7], 0);

    let said = test.prints("status $BOARD", 0);
    assert_says(&said, "Election     Annual meeting");
    assert_says(&said, "Cosigned by auditor 1.");
    assert_says(&said, "[Board]  Ada; Cy (the lead is narrow)\n[Levy]   nobody (there is a tie)");
    let result = test.json("status $BOARD", 0)["result"].take();
    let pick = |name: &str| json!([0, 1, 2].map(|at| &result["contests"][at][name]));
    assert_eq!(pick("winners"), json!([["Birch"], ["Ada", "Cy"], []]));
    assert_eq!(pick("totals"), json!([[0, 3, 0], [2, 0, 2, 1], [1, 1]]));
    assert_eq!((&result["audited"], &result["mixed"]), (&json!(false), &json!(3)));
    test.run("fetch $BOARD export", 0);
    assert_eq!(test.json("status export", 0)["result"], result);

    assert!(test.prints("export export --contest 1", 0).starts_with("3 1\n3 2 0\n0\n"));
    let board = "# title,\"Board\"\n# kind,choose 1 to 2\n# seats,2\n# total ballots,3\n\
                 count,\"Ada\",\"Bo\",\"Cy\",\"Di\"\n2,1,,1,\n1,,,,1\n";
    assert_eq!(test.prints("export export --contest 2", 0), board);
    assert_says(&test.prints("export export --contest 2 --format preflib", 0), "\n2: {1,3}\n");
    let levy = test.json("export export --contest 3", 0);
    let ballots =
        [json!([]), json!([[1]]), json!([[2]])].map(|it| json!({ "count": 1, "ranking": it }));
    assert_eq!((&levy["kind"], &levy["ballots"]), (&json!("yes-no"), &json!(ballots)));
    for contest in [2, 3] {
        let line = format!("export export --contest {contest} --format blt");
        test.refuses(&line, 2, "BLT holds only rankings");
    }

    // An exported file keeps its kind through another mix.
    test.write("board.csv", board);
    test.run("local board.csv --out again --auditors 1 --servers 1 --tripwires 1", 0);
    assert_eq!(test.prints("export again", 0), board);
}
