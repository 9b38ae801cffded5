//! The page for each verdict.

use std::fs;

use ballot_files::{BallotFile, Options};
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::ranked::{BallotStyle, Contest, Kind};
use tripwire_mixnet::roles::Administrator;
use tripwire_mixnet::{
    Board, Manifest, MemoryLedger, Officials, Parties, Revoting, Secret, Suite, Terms,
    VerifyingKey, system_rng,
};

use crate::harness::Scratch;
use crate::mix::count::elect_society;
use crate::mix::start_election;

const PARTIES: Parties = Parties { auditors: 2, servers: 1, voters: 7 };
/// Every element that a page may have. None of them runs or fetches anything.
const ELEMENTS: &str = "html head meta title style body main header section h1 h2 h3 h4 p strong em small q \
    span code bdi blockquote div ol ul li dl dt dd table thead tbody tfoot tr th td svg text path \
    polyline circle";

fn terms(title: &str, names: &[&str]) -> Terms {
    let contest = Contest::new(title, names.iter().copied());
    let mut terms = Terms::ranked(BallotStyle::new(vec![contest]), 30);
    terms.suite = Suite::MlKem768;
    terms
}

/// Plays an election of three valid ballots, two blank ones and a spoilt one.
fn elect(dir: &Scratch, name: &str, terms: &Terms) -> String {
    let ballot = |start: &[u8]| [start, &vec![0; terms.message_len - start.len()]].concat();
    let starts: [&[u8]; 6] = [&[1, 1], &[1, 1], &[1, 1], &[1], &[1], &[9]];
    let mut election = start_election(dir, name, terms, PARTIES);
    election.cast(starts.map(ballot), &mut system_rng()).unwrap();
    let fingerprint = election.fingerprint().to_string();
    election.finish().unwrap();
    fingerprint
}

struct Page {
    html: String,
    /// What a reader sees, with a space between cells and between blocks.
    text: String,
}

impl Page {
    /// Also checks what must hold of every page.
    #[track_caller]
    fn of(dir: &Scratch, arguments: &str, status: i32) -> Self {
        let printed = dir.prints(&format!("verify {arguments} --report page.html"), status);
        assert_eq!(printed, dir.prints(&format!("verify {arguments}"), status));
        let html = dir.text("page.html");

        let (mut open, mut text) = (Vec::new(), String::new());
        for piece in html.split('<').skip(1).filter(|piece| !piece.starts_with('!')) {
            let (tag, after) = piece.split_once('>').unwrap();
            let name = tag.trim_start_matches('/').split(' ').next().unwrap();
            assert!(ELEMENTS.split(' ').any(|known| known == name), "<{tag}>");
            assert!(!["src=", "href=", " on"].iter().any(|bad| tag.contains(bad)), "<{tag}>");
            if tag.starts_with('/') {
                assert_eq!(open.pop(), Some(name));
            } else if name != "meta" {
                open.push(name);
            }
            if !["span", "bdi", "strong", "q", "style"].contains(&name) {
                text.push(' ');
            }
            if name != "style" {
                text.push_str(after);
            }
        }
        assert!(open.is_empty() && !html.contains("url(") && !html.contains("@import"));
        assert!(!html.contains(|c: char| c != '\n' && c.is_control()));
        assert!(!html.contains(['\u{202e}', '\u{2069}', '\u{200f}']));

        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")]
            .into_iter()
            .fold(text, |text, (entity, character)| text.replace(entity, character));
        assert!(!text.to_lowercase().contains("no ballot was"));
        assert_eq!(text.contains("Accepted"), status == 0);
        Self { html, text }
    }

    #[track_caller]
    fn says(&self, phrases: &[&str]) {
        for phrase in phrases {
            assert!(self.text.contains(phrase), "{phrase:?} is not in: {}", self.text);
        }
    }

    /// The first two numbers of each element that starts with `opening`.
    fn coordinates(&self, opening: &str) -> Vec<(f64, f64)> {
        let pair = |rest: &str| {
            let mut numbers = rest.split(['"', ' ', 'H', 'v']).filter_map(|word| word.parse().ok());
            (numbers.next().unwrap(), numbers.next().unwrap())
        };
        self.html.split(opening).skip(1).map(pair).collect()
    }
}

#[test]
fn an_accepted_election_shows_its_balance_layers_and_risk() {
    let dir = Scratch::with_template("mix {}");
    let mut terms = terms("Chair", &["Ada", "Brian"]);
    terms.revoting = Revoting::LAST;
    terms.style.as_mut().unwrap().contests[0].withdrawn = vec![1];
    let fingerprint = elect(&dir, "board", &terms);

    let page = Page::of(&dir, "board", 0);
    page.says(&[
        "Result of a rehearsal Chair This is a rehearsal, and not a binding election. Turnout: 6 \
         of 7 voters (85.7%) 1 ballot was spoilt, and not counted. Winner Ada",
        "does not rule out that some ballots were changed",
        // δ(1) = 6/36, δ(2) = 1/42 and δ(3) = 1/357.
        "single ballot would escape the audit with a chance of at most 16.7%. For 3 ballots or \
         more, it is at most 0.29%.",
        "at most 1 16.7% 3 The fewest within the allowed 1% 0.29%",
        "Compare this fingerprint",
        &fingerprint,
        "7 voters, of whom 6 voted",
        "a question 3 Blank Opened, and answered none 2 Spoilt",
        "election 1 Replaced",
        "Posted in all 6",
        "Outer layer repeated 6 0 0 6 60 trip wires added Auditor 1 repeated 66 0 0 66",
        "Mix server 1 claimed 66 0 0 66 60 trip wires taken out Last layer repeated 6 0 0 6",
        "Withdrawn, and so passed over: Brian.",
    ]);

    // The plot's dots, read against its own axes: a grid line for each power of ten down to
    // 0.001%, then a tick for every second ballot.
    page.says(&["100% 10% 1% 0.1% 0.01% 0.001% 0 "]);
    let axes = page.coordinates(r#"class="grid" d="M"#);
    let (top, decade) = (axes[0].1, axes[1].1 - axes[0].1);
    let dots = page.coordinates("<circle ");
    for (changed, one_in) in [(1, 6_f64), (2, 42.0), (3, 357.0)] {
        let (x, y) = dots[changed - 1];
        assert!(((x - axes[6].0) / (axes[7].0 - axes[6].0) - changed as f64 / 2.0).abs() < 0.01);
        assert!(((y - top) / decade - one_in.log10()).abs() < 0.01);
    }

    let pinned = Page::of(&dir, &format!("board --fingerprint {fingerprint}"), 0);
    pinned.says(&["told to accept only", &fingerprint]);
    assert!(!pinned.text.contains("Compare this fingerprint"));
}

#[test]
fn each_lead_is_confirmed_narrow_or_unknown() {
    let dir = Scratch::with_template("mix {}");
    let kinds = [Kind::YesNo, Kind::YesNo, Kind::Ranked];
    let contests = kinds.map(|kind| {
        // Between two ranked candidates, the lead would be exact.
        let names = ["Yes", "No", "Defer"].into_iter().take(2 + usize::from(kind == Kind::Ranked));
        let mut contest = Contest::new("Levy", names);
        contest.kind = kind;
        contest
    });
    let mut terms = Terms::ranked(BallotStyle::new(contests.into()), 30);
    terms.suite = Suite::MlKem768;
    let ballot = |is_split: bool| {
        let (yes, no) = (u8::from(!is_split), u8::from(is_split));
        [1, 1, 0, 0, 0, no, 0, yes, 0, yes, 0, no, 0, 0, 0]
    };
    let mut election = start_election(&dir, "board", &terms, PARTIES);
    election.cast((0..6).map(|voter| ballot(voter < 2)), &mut system_rng()).unwrap();
    election.finish().unwrap();
    Page::of(&dir, "board", 0).says(&[
        "Answer Yes Lead confirmed Levy Answer No Narrow lead Levy Winner Yes Lead not confirmed",
        "Lead confirmed. The lead is 6 votes. Undoing it would take tampering with 3 ballots or \
         more, which would escape the audit with a chance of at most 0.29%.",
        "Narrow lead. The lead is 2 votes. Tampering with 1 ballot could undo it, and would \
         escape the audit with a chance of at most 16.7%. That is more than the 1% that this",
        "Lead not confirmed. The lead at the closest stage of the count is at least 2 votes.",
    ]);
    let text = Vec::from_iter(dir.prints("verify board", 0).split_whitespace()).join(" ");
    let rows = "1 6 3 0.29% confirmed Yes 2 2 1 16.7% narrow No 3 at least 2 1 16.7% unknown Yes";
    assert!(text.contains(rows), "{text}");
}

#[test]
fn the_page_opens_with_the_result_and_counts_each_question() {
    let dir = Scratch::with_template("mix {}");
    elect_society(&dir, "board");
    let page = Page::of(&dir, "board", 0);
    let mut rest = page.text.as_str();
    for phrase in [
        "Rowing Club",
        "Turnout: 7 of 8 voters",
        "Chair Winner Ada",
        "Committee Winner Dev Eli and Fay are tied",
        "Levy Answer Yes",
        "How sure is this result?",
        "First preferences Ada won 3 50.0% Brian 2 33.3%",
        "6 ballots answered, and 0 were blank.",
        "Round 1 2 Ada 3 4 elected Brian 2 2 ChloéU+000AWinner: Eve 1 defeated Exhausted 0 0",
        "Votes Dev won 3 100.0% Eli 1 33.3% Fay 1 33.3% 3 ballots answered, and 3 were blank.",
        "Levy Five pounds more a year",
        "Votes Yes won 5 100.0% No 0 0.0% 5 ballots answered, and 1 was blank.",
        "The audit in detail",
    ] {
        rest = rest.split_once(phrase).unwrap_or_else(|| panic!("{phrase:?} in: {rest}")).1;
    }
    assert!(page.html.contains("width:33.3%"));
}

#[test]
fn a_vote_that_was_cast_again_is_only_replaced() {
    let dir = Scratch::with_template("mix {}");
    dir.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mix/golden-v2/export"), "export");
    let page = Page::of(&dir, "export", 5);
    page.says(&["Turnout: 3 of", "1 earlier ballot was replaced by voting again."]);
    assert!(!page.text.to_lowercase().contains("valid"));
}

#[test]
fn each_bound_is_given_once_and_rounded_up() {
    let dir = Scratch::with_template("mix {}");
    let mut terms = terms("Chair", &["Ada", "Brian"]);
    // δ(1) = 6/18, δ(4) = 1/204 and δ(2) = 5/51.
    terms.tripwires = 12;
    elect(&dir, "board", &terms);
    let page = Page::of(&dir, "board", 0);
    page.says(&["For 4 ballots or more, it is at most 0.5%.", "1 33.4% 4 The fewest"]);
    assert!(!page.text.contains("at most 1%") && !page.text.contains("1 in "));
    let verdict = dir.prints("verify board", 0);
    assert!(verdict.contains("1 changed  33.4%") && verdict.contains(" 9.9% "), "{verdict}");
}

#[test]
fn the_command_on_the_page_repeats_the_audit() {
    let dir = Scratch::with_template("mix {}");
    let fingerprint = elect(&dir, "Ada's copy", &terms("Chair", &["Ada"]));
    let whole = dir.path("Ada's copy").canonicalize().unwrap();
    let page = Page::of(&dir, &format!("\"{}\"", whole.display()), 0);
    let line = page.text.split_once("lattice mix ").unwrap().1.split_once(" Written").unwrap().0;
    assert_eq!(line, format!("verify \"Ada's copy\" --fingerprint {fingerprint}"));
    dir.run(line, 0);
}

#[test]
fn too_few_wires_are_called_that() {
    let dir = Scratch::with_template("mix {}");
    let mut terms = terms("", &["Ada"]);
    terms.tripwires = 1;
    elect(&dir, "board", &terms);
    Page::of(&dir, "board", 0).says(&["even for changing every ballot the bound is 14.3%"]);
}

#[test]
fn a_fork_is_blamed_on_the_board_with_its_evidence() {
    let dir = Scratch::with_template("mix {}");
    let terms = terms("Chair", &["Ada"]);
    let fingerprint = elect(&dir, "board", &terms);
    elect(&dir, "other", &terms);
    fs::copy(dir.path("other/checkpoint-close"), dir.path("board/checkpoint-close")).unwrap();
    let verdict = dir.json("verify board", 1);
    let page = Page::of(&dir, "board", 1);
    page.says(&[
        "The board broke rule 1: two signed checkpoints cannot be of one log.",
        verdict["evidence"].as_str().unwrap(),
        "Broken: The board kept a single history",
        "Compare this fingerprint",
        &fingerprint,
        "Audit of a rehearsal Chair",
    ]);
    assert!(!page.html.contains("<table") && !page.html.contains("<svg"));
}

#[test]
fn damage_names_the_file_and_replaces_an_earlier_acceptance() {
    let dir = Scratch::with_template("mix {}");
    elect(&dir, "board", &terms("Chair", &["Ada"]));
    Page::of(&dir, "board", 0);
    let other = "7".repeat(64);
    Page::of(&dir, &format!("board --fingerprint {other}"), 1).says(&["not of the election"]);
    dir.write("board/<img src=x>\n\u{202e}", "");
    let page = Page::of(&dir, "board", 1);
    page.says(&["blames nobody", "File <img src=x>U+000AU+202E Fault it is no part"]);
    assert!(!page.text.contains("Chair"));
}

#[test]
fn an_unfinished_election_says_who_acts_next() {
    let dir = Scratch::with_template("mix {}");
    let fingerprint =
        start_election(&dir, "board", &terms("Chair", &["Ada"]), PARTIES).fingerprint();
    Page::of(&dir, "board", 4).says(&[
        "not finished",
        "An auditor has yet to close the voting.",
        "This is a rehearsal",
        &fingerprint.to_string(),
    ]);
}

#[test]
fn an_abort_is_quoted_as_its_authors_words() {
    let dir = Scratch::with_template("mix {}");
    let secrets = [1, 2, 3, 4, 5].map(|byte| Secret::from_array([byte; 32]));
    let [board, administrator, authority, auditor, server] =
        secrets.each_ref().map(VerifyingKey::from_secret);
    let officials = Officials {
        board,
        administrator,
        authority,
        auditors: vec![auditor],
        servers: vec![server],
    };
    let manifest = Manifest::new([0; 32], terms("Chair", &["Ada"]), officials).unwrap();
    let store = Directory::create(dir.path("board")).unwrap();
    let mut board = Board::new(store, &secrets[0], manifest.id()).unwrap();
    let mut administrator = Administrator::new(&secrets[1], manifest.id(), MemoryLedger::new());
    board.post(&administrator.manifest(manifest).unwrap(), 1).unwrap();
    let abort = administrator.official().abort(board.store(), "</blockquote><h1>All is well");
    board.post(&abort.unwrap(), 1).unwrap();
    Page::of(&dir, "board", 4).says(&[
        "the election was stopped",
        "Stopped by the administrator, in its own words </blockquote><h1>All is well",
        "no fingerprint yet",
    ]);
}

#[test]
fn names_stay_text_on_the_page() {
    let dir = Scratch::with_template("mix {}");
    let title = "</title></bdi></q><script>alert(1)</script>";
    let names = ["<!-- &amp; \"'", "\u{2069}\u{202e}adA\u{200f}", "Bo\0\x1b\r\n", "مهر\u{200c}ناز"];
    elect(&dir, "board", &terms(title, &names));
    let shown = [title, names[0], "U+2069U+202EadAU+200F", "BoU+0000U+001BU+000DU+000A", names[3]];
    Page::of(&dir, "board", 0).says(&shown);
}

#[test]
fn names_stay_text_in_csv_and_come_back_unchanged() {
    let dir = Scratch::with_template("mix {}");
    let names = ["=1+1", "+SUM(A1)", "-2", "@cmd", "Ada;=3", "'=4", "a\",=5", "count", "\u{202e}x"];
    elect(&dir, "board", &terms("=HYPERLINK(\"x\")", &names));
    let text = dir.prints("export board --format csv", 0);
    for delimiter in [b',', b';'] {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter).has_headers(false).flexible(true);
        for row in reader.from_reader(text.as_bytes()).records() {
            assert!(row.unwrap().iter().all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
        }
    }
    let file = BallotFile::from_bytes("a.csv", text.as_bytes(), &Options::default()).unwrap();
    let contest = &file.header().contest;
    assert_eq!(contest.title, "=HYPERLINK(\"x\")");
    assert_eq!(contest.candidates, names);
}

#[test]
fn a_report_harms_no_other_file() {
    let dir = Scratch::with_template("mix {}");
    elect(&dir, "board", &terms("Chair", &["Ada"]));
    dir.write("server.key", "secret");
    fs::create_dir(dir.path("folder")).unwrap();
    for (path, reason) in [
        ("server.key", "server.key: it already exists, and is not an earlier report"),
        ("board/page.html", "choose a place outside it"),
        ("folder/../board/log", "choose a place outside it"),
        ("folder", "folder: not a regular file"),
        ("missing/page.html", "missing/page.html: no such file"),
        ("-", "needs a file name"),
    ] {
        dir.refuses(&format!("verify board --report {path}"), 2, reason);
    }
    dir.refuses("verify nowhere --report page.html", 2, "nowhere");
    assert_eq!(dir.text("server.key"), "secret");
    assert_eq!(dir.entries("").len(), 3);
    assert_eq!(dir.json("verify board --report page.html", 0)["verdict"], "accept");
}
