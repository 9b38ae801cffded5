//! `lattice mix booth` and `lattice mix audit-ballot`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use serde_json::json;
use sha2::{Digest, Sha256};
use tripwire_mixnet::net::Location;
use tripwire_mixnet::roles::{Credential, Election};
use tripwire_mixnet::system_rng;

use super::election::TestElection;
use crate::harness::*;

/// Answers one request. Gives the page's URL, and then the head of that request.
fn host(status: &'static str, body: Vec<u8>) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/vote/booth.html", listener.local_addr().unwrap());
    let answer = move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
        let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n", body.len());
        // The client may hang up on a body that is too long.
        let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        request
    };
    (url, thread::spawn(answer))
}

#[test]
fn the_booth_is_written_twice_and_over_no_other_file() {
    let dir = Scratch::with_template("mix booth {}");
    let said = dir.json("--out booth.html", 0);
    let page = dir.text("booth.html");
    assert_eq!(said, json!({ "sha256": hex::encode(Sha256::digest(&page)), "bytes": page.len() }));
    assert!(page == tripwire_booth::page() && page.len() < 1_000_000);
    assert_eq!(dir.json("--out booth.html", 0), said);
    for other in ["notes", &page[1..], &format!("{page}\n")] {
        dir.write("other.html", other);
        dir.refuses("--out other.html", 2, "never overwritten");
        assert!(dir.text("other.html") == other);
    }
    dir.refuses("", 2, "--out");
}

#[test]
fn a_host_passes_only_with_the_very_page_and_hears_no_credential() {
    let (dir, page) = (Scratch::with_template("mix booth {}"), tripwire_booth::page().into_bytes());
    let (url, request) = host("200 OK", page.clone());
    let said = dir.prints(&format!("--check '{url}#board=b&credential=mixvote1-00'"), 0);
    let request = request.join().unwrap();
    assert_says(&said, &format!("{url} serves the booth of this release."));
    assert!(request.starts_with("GET /vote/booth.html HTTP/1.1"), "{request}");
    assert!(!(said + &request).contains("mixvote1"));

    let mut altered = page.clone();
    altered[page.len() / 2] ^= 1;
    for (answer, body, status, reason) in [
        ("200 OK", altered, 1, "this is not the booth of this release"),
        ("200 OK", page.repeat(8), 1, "far too long"),
        ("404 Not Found", page, 3, "HTTP status 404"),
        ("302 Found", vec![], 2, "it redirects"),
    ] {
        dir.refuses(&format!("--check {}", host(answer, body).0), status, reason);
    }
    dir.refuses("--check booth.html", 2, "needs a URL");
}

#[test]
fn an_audit_shows_what_a_booth_sealed_and_so_exposes_a_lie() {
    let (test, other) = (TestElection::voting(""), TestElection::voting(""));
    let fingerprint = test.text("ada.txt").parse::<Credential>().unwrap().election;
    let setup = Location::Url(test.board_url.clone()).setup().unwrap();
    let election = Election::read(&*setup, fingerprint).unwrap();
    let terms = election.manifest().terms();
    let message = |ranks| terms.style.as_ref().unwrap().encode(ranks, terms.message_len).unwrap();
    let sealed = election.seal(2, &message(&[2, 1, 0]), &mut system_rng()).unwrap();
    let (tracker, mut disclosure) = (sealed.tracker().to_string(), sealed.disclose());
    let link = format!("https://vote.example.org/#board=b&audit={}", disclosure.to_text());
    let audit = format!("audit-ballot $BOARD '{link}'");

    let shown = format!("Tracker   {tracker}\nVoter     3\n\n1. Birch\n2. Alder\n");
    assert_eq!(test.prints(&audit, 0), format!("Election  {fingerprint}\n{shown}"));
    test.write("link.txt", format!("\u{feff}See <{link}>.\r\n"));
    test.run("fetch $BOARD export", 0);
    assert_eq!(
        test.json(&format!("audit-ballot export link.txt --fingerprint {fingerprint}"), 0),
        json!({ "fingerprint": fingerprint, "tracker": tracker, "voter": 3, "ranks": [2, 1, 0] })
    );

    // A booth that sealed Birch cannot disclose Cedar under the same tracker.
    disclosure.message = message(&[0, 0, 1]).into();
    let lie = test.json(&format!("audit-ballot $BOARD {}", disclosure.to_text()), 0);
    assert!(lie["ranks"] == json!([0, 0, 1]) && lie["tracker"] != tracker, "{lie}");
    disclosure.message = vec![0xff; terms.message_len].into();
    test.refuses(&format!("audit-ballot $BOARD {}", disclosure.to_text()), 1, "a spoilt ballot");

    test.refuses(&format!("{audit} --fingerprint {}", "7".repeat(64)), 1, "another election");
    other.refuses(&audit, 1, "fingerprint");
    test.refuses(&format!("audit-ballot $BOARD '{}'", &link[..link.len() - 8]), 2, "the link");
    let said = test.refuses("audit-ballot $BOARD ada.txt", 2, "no audited ballot");
    assert!(!said.contains("mixvote1"));
}
