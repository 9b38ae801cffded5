//! `lattice mix count`, of plain files and of boards.

use serde_json::{Value, json};
use tripwire_mixnet::ranked::{BallotStyle, Contest, Kind};
use tripwire_mixnet::{Parties, Suite, Terms, system_rng};

use super::election::*;
use super::start_election;
use crate::harness::{Scratch, assert_says};

/// Cedar goes first. Three of its votes pass to Birch, and one is exhausted.
const TREES: &str = "3 1\n7 1 0\n5 2 0\n3 3 2 0\n1 3 0\n2 0\n0\nAlder\nBirch\nCedar\nTree\n";

fn with(name: &str, ballots: &str) -> Scratch {
    Scratch::with_template("mix {}").with(name, ballots)
}

fn members<const N: usize>(object: &Value, names: [&str; N]) -> Value {
    json!(names.map(|name| &object[name])[..])
}

/// Whatever the columns and line breaks.
#[track_caller]
fn assert_reads(text: &str, phrases: &[&str]) {
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    phrases.iter().for_each(|phrase| assert_says(&text, phrase));
}

#[test]
fn a_file_gives_its_winner_and_then_its_rounds() {
    let dir = with("trees.blt", TREES);
    let expected = "\
Tree
Turnout: 18 ballots

Winner: Birch
Ranked, and counted by instant runoff for 1 seat.

       First preferences  Share
Alder                  7  43.8%
Birch                  5  31.3%
Cedar                  4  25.0%
16 ballots answered, and 2 were blank.

           Round 1    Round 2
Birch            5          8 +
Alder            7          7
Cedar            4 -
Exhausted        0          1
Quota            8       7.50
Round 1: Cedar is defeated.
Round 2: Birch is elected.
";
    let text = dir.prints("count trees.blt", 0);
    assert!(text.starts_with(expected) && !text.contains("How sure"), "{text}");
    assert_eq!(dir.run_with_input("count -", TREES.as_bytes(), 0).stdout, text);

    let contest = &dir.json("count trees.blt", 0)["contests"][0];
    let found = members(contest, ["winners", "totals", "blank", "outcome", "lead"]);
    assert_eq!(found, json!([["Birch"], [7, 5, 4], 2, "decided", 1]));
    let found = members(&contest["rounds"][1], ["votes", "exhausted", "elected", "defeated"]);
    assert_eq!(found, json!([[7.0, 8.0, 0.0], 1.0, ["Birch"], []]));
    let two = dir.json("count trees.blt --seats 2", 0);
    assert_eq!(two["contests"][0]["winners"], json!(["Alder", "Birch"]));
}

#[test]
fn a_file_is_read_as_local_reads_it_and_has_one_seat_unless_told() {
    let dir = with("form.txt", "Ada|Brian\nBrian|Ada|Brian\nBrian\n");
    let flags = "form.txt --format csv --no-headings --separator |";
    dir.refuses(&format!("count {flags}"), 2, "--keep-first-of-repeats");
    let said = dir.run(&format!("count {flags} --keep-first-of-repeats"), 0);
    assert_reads(&said.stdout, &["Winner: Brian", "for 1 seat. The file states no seats."]);
    assert_says(&said.stderr, "states no seats");
}

#[test]
fn blank_and_tied_ballots_give_a_result() {
    let count = |ballots: &str| {
        let dir = with("a.blt", &format!("3 1\n{ballots}\n0\nAlder\nBirch\nCedar\nTree\n"));
        let contest = dir.json("count a.blt", 0)["contests"][0].take();
        (dir.prints("count a.blt", 0), members(&contest, ["outcome", "winners"]))
    };
    let (text, found) = count("5 0");
    assert_reads(&text, &["No winner Nobody answered.", "0 ballots answered, and 5 were blank"]);
    assert_eq!(found, json!(["tied", []]));
    for level in ["2 1 0\n2 2 0\n2 3 0", "6 1=2=3 0"] {
        let (text, found) = count(level);
        assert_reads(
            &text,
            &[
                "Winner: Cedar Ties in 2 rounds were broken by the order of the ballot paper.",
                "Round 1: Alder, Birch and Cedar are tied for the fewest votes. Alder is defeated",
                "Round 3: Cedar is elected, as no rival is left.",
            ],
        );
        assert_eq!(found, json!(["decided", ["Cedar"]]));
    }
}

#[test]
fn many_rounds_of_long_names_fit_a_terminal() {
    let ballots = (1..=30).map(|it| format!("{} {it} 0\n", 1000 + it));
    let names = (1..=30).map(|it| format!("\"{it} Candidate of the Party with a Long Name\"\n"));
    let dir = with(
        "a.blt",
        &format!("30 3\n{}0\n{}\"Title\"\n", String::from_iter(ballots), String::from_iter(names)),
    );
    let text = dir.prints("count a.blt", 0);
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    for round in 1..=26 {
        assert_reads(&text, &[&format!("Round {round}: {round} Candidate of the Party with a")]);
        assert_eq!(text.matches(&format!("1,0{round:02} -")).count(), 1, "{text}");
    }
}

#[test]
fn what_cannot_be_counted_is_refused() {
    let names = String::from_iter((0..256).map(|it| format!("\"{it}\"\n")));
    let dir = with("trees.blt", TREES)
        .with("none.blt", "2 1\n0\nAlder\nBirch\nTree\n")
        .with("vast.blt", format!("256 1\n1 1 0\n0\n{names}\"Tree\"\n"));
    let pinned = format!("trees.blt --fingerprint {}", "7".repeat(64));
    for (arguments, reason) in [
        ("nowhere.blt", "nowhere.blt"),
        ("none.blt", "none.blt: it holds no ballots"),
        ("vast.blt", "vast.blt: there are too many candidates"),
        ("trees.blt --seats 4", "--seats must be from 1 to 3"),
        ("trees.blt --contest 2", "--contest must be from 1 to 1"),
        (&pinned, "a file of ballots cannot be audited"),
        ("- --full", "a file of ballots cannot be audited"),
        (". --format blt", "go with a file of ballots"),
    ] {
        dir.refuses(&format!("count {arguments}"), 2, reason);
    }
}

/// Seven of eight voters answer a ranked question, one with two seats to choose for, and a yes/no.
pub(crate) fn elect_society(dir: &Scratch, name: &str) {
    let chair = Contest::new("Chair", ["Ada", "Brian", "Chloé\nWinner: Eve"]);
    let mut committee = Contest::new("Committee", ["Dev", "Eli", "Fay"]);
    (committee.kind, committee.seats) = (Kind::Choose { min: 1, max: 2 }, Some(2));
    let mut levy = Contest::new("Levy", ["Yes", "No"]);
    (levy.kind, levy.description) = (Kind::YesNo, "Five pounds more\na year".into());
    let mut style = BallotStyle::new(vec![chair, committee, levy]);
    style.title = "Rowing Club".into();
    let ballots = [
        [1, 2, 0, 1, 1, 0, 1, 0],
        [1, 0, 0, 1, 0, 1, 1, 0],
        [1, 0, 2, 1, 0, 0, 1, 0],
        [0, 1, 0, 0, 0, 0, 1, 0],
        [0, 1, 0, 0, 0, 0, 1, 0],
        [2, 0, 1, 0, 0, 0, 0, 0],
    ];
    let length = style.encoded_len();
    let messages = ballots.map(|ranks| style.encode(&ranks, length).unwrap());
    let mut terms = Terms::ranked(style, 30);
    terms.suite = Suite::MlKem768;
    let mut election =
        start_election(dir, name, &terms, Parties { auditors: 1, servers: 1, voters: 8 });
    election.cast(messages.into_iter().chain([vec![9; length]]), &mut system_rng()).unwrap();
    election.finish().unwrap();
}

#[test]
fn a_board_gives_each_questions_count_and_how_sure_it_is() {
    let dir = Scratch::with_template("mix {}");
    elect_society(&dir, "board");
    let text = dir.prints("count board", 0);
    assert!(text.starts_with("Rowing Club\n") && !text.contains("\nWinner: Eve"), "{text}");
    assert_reads(
        &text,
        &[
            "Turnout: 7 of 8 voters (87.5%) 1 ballot was spoilt",
            "Question 1: Chair Winner: Ada",
            "Question 2: Committee Winner: Dev Eli and Fay are tied on 1 vote each, for 1 seat. \
             The tie is not broken.",
            "3 ballots answered, and 3 were blank.",
            "Question 3: Levy Answer: Yes",
            "5 ballots answered, and 1 was blank.",
            "Question 2: No lead.",
            // δ(3) = 7·6·5 / 37·36·35 = 1/222.
            "Question 3: Lead confirmed. The lead is 5 votes. Undoing it would take tampering \
             with 3 ballots or more, which would escape the audit with a chance of at most 0.46%.",
        ],
    );

    let (count, verdict) = (dir.json("count board", 0), dir.json("verify board", 0));
    let winners = [0, 1, 2].map(|index| &count["contests"][index]["winners"]);
    assert_eq!(json!(winners), json!([["Ada"], ["Dev"], ["Yes"]]));
    for index in 0..3 {
        let shared = ["totals", "lead", "changes", "delta", "assurance"];
        let [ours, audited] = [&count, &verdict].map(|it| members(&it["contests"][index], shared));
        assert_eq!(ours, audited);
    }
    assert_eq!(dir.json("count board --contest 3", 0)["contests"], json!([count["contests"][2]]));

    dir.refuses("count board --seats 1", 2, "--seats needs --contest");
    let other = dir.prints("count board --contest 1 --seats 2", 0);
    assert_reads(&other, &["This is not the election's result", "Winners: Ada Brian"]);
    assert_eq!(dir.json("count board --contest 2 --seats 2", 0)["hypothetical"], false);
    dir.refuses(&format!("count board --fingerprint {}", "7".repeat(64)), 1, "nothing is counted");
}

#[test]
fn an_election_of_version_1_is_counted_though_its_result_has_no_count() {
    let dir = Scratch::with_template("mix {}");
    let style = BallotStyle::new(vec![Contest::new("Chair", ["Ada", "Brian"])]);
    let mut terms = Terms::ranked(style, 30).into_version_1();
    terms.suite = Suite::MlKem768;
    let mut election =
        start_election(&dir, "board", &terms, Parties { auditors: 1, servers: 1, voters: 3 });
    election.cast([[1, 0, 0, 1, 0]; 3], &mut system_rng()).unwrap();
    election.finish().unwrap();
    assert_eq!(dir.json("verify board --report page.html", 0)["contests"], json!([]));
    let found = members(&dir.json("count board", 0)["contests"][0], ["winners", "assurance"]);
    assert_eq!(found, json!([["Brian"], "confirmed"]));
    assert_says(&dir.text("page.html"), "Lead confirmed");
}

#[test]
fn a_board_is_counted_over_http_only_once_it_is_finished() {
    let test = TestElection::voting(REVOTING);
    test.vote("ada", "alder");
    test.run(&(vote("ada", "cedar") + " --again"), 0);
    test.refuses("count $BOARD", 4, "nothing is counted, as the verdict is incomplete");
    test.all(&COUNT[..7]);
    let phrases = ["1 of 3 voters", "1 earlier ballot was replaced", "Winner: Cedar", "accept"];
    assert_reads(&test.prints("count $BOARD", 0), &phrases);
}

#[test]
fn a_qualified_election_is_counted_with_its_status() {
    let dir = Scratch::with_template("mix {}");
    dir.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mix/golden-v2/export"), "export");
    assert_reads(&dir.prints("count export", 5), &["Winner: Birch", "keys of mix server 2"]);
    let found = members(&dir.json("count export", 5), ["verdict", "error"]);
    assert_eq!(found, json!(["qualified", "seeds of mix server 2 were shared"]));
}

/// The winners are those of `Droop.py meek omega=6 defeat_batch=none`, in its order.
#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_elects_whom_droop_elects() {
    for (name, flags, winners) in [
        ("00001-00000001.soi", "--seats 4", &["Sargent", "Ryan", "Glennon", "Wright"][..]),
        ("Anderston-City-2007.blt", "", &["MacKay", "Braat", "Matheson", "Baker"]),
        ("Jedburgh2012.blt", "", &["BROWN", "SCOTT", "STEWART"]),
    ] {
        let line = format!("mix count {:?} {flags}", super::real_ballots(name));
        let found = Scratch::new().json(&line, 0)["contests"][0]["winners"].take();
        let found = found.as_array().unwrap();
        let agree = |(ours, droop): (&Value, &&str)| ours.as_str().unwrap().contains(droop);
        assert!(found.len() == winners.len() && found.iter().zip(winners).all(agree), "{found:?}");
    }
}
