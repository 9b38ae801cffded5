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
use crate::mix::start_election;

const PARTIES: Parties = Parties { auditors: 2, servers: 1, voters: 7 };
/// Every element that a page may have. None of them runs or fetches anything.
const ELEMENTS: &str = "html head meta title style body main section h1 h2 h3 p strong em small q \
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
        "Of 6 ballots posted, 3 came out valid",
        "does not rule out that some ballots were changed",
        // δ(1) = 6/36, δ(2) = 1/42 and δ(3) = 1/357.
        "single ballot would pass with a chance of at most 16.7%, and an attempt on 3 or more",
        "at most 1 16.7% 3 0.29%",
        "Compare this fingerprint",
        &fingerprint,
        "7 voters, of whom 6 voted",
        "counted 3 Blank Opened, and ranked nobody 2 Spoilt",
        "election 1 Superseded",
        "Posted in all 6",
        "Outer layer repeated 6 0 0 6 60 trip wires added Auditor 1 repeated 66 0 0 66",
        "Mix server 1 claimed 66 0 0 66 60 trip wires taken out Last layer repeated 6 0 0 6",
        "Chair Ada Brian withdrawn",
        "Audit of a rehearsal",
        "This is a rehearsal, and not a binding election.",
    ]);

    // The plot's dots, read against its own axes: five grid lines, then a tick for each ballot.
    let axes = page.coordinates(r#"class="grid" d="M"#);
    let (bottom, top) = (axes[0].1, axes[4].1);
    let dots = page.coordinates("<circle ");
    for (changed, delta) in [(1, 6.0 / 36.0), (2, 1.0 / 42.0), (3, 1.0 / 357.0)] {
        let (x, y) = dots[changed - 1];
        assert_eq!(x, axes[5 + changed].0);
        assert!(((bottom - y) / (bottom - top) - delta).abs() < 1e-3);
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
        "The lead in contest 2 is narrow. Enough changes to undo it would pass with a chance of at \
         most 16.7%, and this election allows 1%.",
        "That chance covers 3 changes or more.",
        "Contest 1 Won by Yes 6 3 0.29% confirmed",
        "Contest 2 Won by No 2 1 16.7% narrow",
        "Contest 3 Won by Yes at least 2 1 16.7% unknown",
    ]);
    let text = Vec::from_iter(dir.prints("verify board", 0).split_whitespace()).join(" ");
    let rows = "1 6 3 0.29% confirmed Yes 2 2 1 16.7% narrow No 3 at least 2 1 16.7% unknown Yes";
    assert!(text.contains(rows), "{text}");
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
        "Title Chair",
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
