//! `lattice demo booth`, with the command in place of a browser.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use super::credentials::number_on_ballot;
use crate::harness::*;

/// Gives what it says once voting is open.
fn start(dir: &mut Scratch) -> (Process, Value) {
    let mut demo = Process::spawn(dir.command("demo booth --json").stdin(Stdio::piped()));
    let site = demo.await_json(|_| true);
    dir.board_url = site["board"].as_str().unwrap().to_owned();
    (demo, site)
}

fn press_enter(demo: &mut Process) {
    demo.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
}

fn hidden_files(dir: &Scratch) -> usize {
    dir.entries("").iter().filter(|name| name.starts_with('.')).count()
}

#[test]
fn its_links_vote_and_its_count_gives_the_winners() {
    let mut dir = Scratch::new();
    let (mut demo, site) = start(&mut dir);
    let [booth, fingerprint] = ["booth", "fingerprint"].map(|name| site[name].as_str().unwrap());
    let start = format!("{booth}#board={}", dir.board_url);
    assert_eq!(site["public"], format!("{start}&fingerprint={fingerprint}"));
    let mut host = TcpStream::connect(booth["http://".len()..].trim_end_matches('/')).unwrap();
    let mut page = String::new();
    host.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    host.read_to_string(&mut page).unwrap();
    assert!(page.contains("text/html") && page.ends_with(&tripwire_booth::page()));

    let usual = "[1]\nCedar > Alder\n[2]\nThe seed bank\nThe arboretum\n[3]\nNo";
    dir.write("usual", usual);
    dir.write("other", "[1]\nBirch\n[2]\nThe flower show\n[3]\nYes");
    for (voter, ballot) in [(0, "other"), (0, "usual --again"), (1, "other"), (4, "usual")] {
        let link = site["links"][voter].as_str().unwrap();
        assert!(link.starts_with(&format!("{start}&credential=")));
        dir.write("link", link);
        dir.run(&format!("mix vote $BOARD link {ballot} --state voter-{voter}"), 0);
        assert_eq!(number_on_ballot(&dir, &format!("voter-{voter}")) as usize, voter + 1);
    }
    press_enter(&mut demo);
    let count = demo.await_json(|_| true);
    let winners = [0, 1, 2].map(|contest| count["contests"][contest]["winners"].clone());
    assert_eq!(json!(winners), json!([["Cedar"], ["The arboretum", "The seed bank"], ["No"]]));

    let standing = dir.json("mix check-receipt $BOARD voter-4/receipt-1.txt", 0);
    assert_eq!(standing["ballot"], "counted");
    dir.run(&format!("mix verify {} --fingerprint {fingerprint}", site["mirror"]), 0);
    press_enter(&mut demo);
    assert_eq!(demo.ends_with(0).stdout.lines().count(), 2);
    assert_eq!(hidden_files(&dir), 0);
}

#[test]
fn it_ends_without_ballots_or_on_a_signal_and_leaves_nothing() {
    let mut dir = Scratch::new();
    let said = dir.prints("demo booth", 0);
    assert_eq!(said.matches("&credential=mixvote1-").count(), 5);
    assert_says(&said, "Nobody has voted");

    let (mut demo, _) = start(&mut dir);
    assert_eq!(hidden_files(&dir), 1);
    assert!(demo.signal("INT"));
    assert_eq!(demo.finish().status, None);
    assert!(dir.entries("").is_empty());
}
