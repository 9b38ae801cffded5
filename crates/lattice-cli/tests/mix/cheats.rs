//! A board that rewrites its log, a server that drops ballots, and a wrong result.

use std::io::Cursor;
use std::thread::sleep;
use std::time::Duration;

use sha3::{Digest, Sha3_256};
use tripwire_mixnet::onion::Listing;
use tripwire_mixnet::{Record, RecordType};

use super::election::*;
use crate::harness::assert_says;

/// Ada has a receipt, which the auditor and an observer have seen the log hold. Then the board goes
/// back to before her ballot.
fn after_rollback() -> TestElection {
    let mut test = TestElection::voting(REVOTING);
    test.clone_board("past");
    test.vote("ada", "alder");
    test.all(&["cosign $BOARD --state auditor-1", "fetch $BOARD seen"]);
    test.switch_board("past");
    test
}

fn evidence_files(said: &str) -> (&str, &str) {
    let names = said.split_once("evidence is in ").unwrap().1.lines().next().unwrap();
    names.trim_end_matches('.').split_once(" and ").unwrap()
}

#[test]
fn a_fork_is_reported_with_evidence_that_convinces_anyone() {
    let mut test = after_rollback();
    test.vote("bo", "birch");
    test.vote("cy", "birch");
    let fork = "the board broke rule 1: two signed checkpoints cannot be of one log";
    let said = test.refuses("cosign $BOARD --state auditor-1", 1, fork);
    let (held, _) = evidence_files(&said);
    test.copy("admin", "offline");
    test.all(&["fetch $BOARD forked", "close seen --state offline --out close.bundle"]);
    test.refuses("check-key forked --state offline", 1, fork);
    let offline = test.refuses("close forked --state offline --out close.bundle", 1, fork);
    test.refuses("close seen --state offline --out close.bundle", 1, "suspended");
    assert_eq!(test.json("verify $BOARD", 4)["verdict"], "incomplete");
    for evidence in [held, evidence_files(&offline).0, "ada/receipt-1.txt"] {
        assert_eq!(test.json(&format!("verify $BOARD --evidence {evidence}"), 1)["fault"], "fork");
    }
    assert_eq!(test.json("check-receipt $BOARD ada/receipt-1.txt", 1)["ballot"], "missing");
    test.refuses(&(vote("ada", "cedar") + " --again"), 1, fork);
    test.refuses("verify $BOARD --mirror seen", 1, fork);
    assert_eq!(test.json("status seen", 4)["ballots"], 1);

    test.switch_board("board");
    test.run("close $BOARD --state admin", 0);
    test.refuses(COUNT[1], 1, "suspended");
    test.run("check-key $BOARD --state auditor-1", 0);
}

#[test]
fn a_truncation_is_reported_with_evidence() {
    let mut test = after_rollback();
    test.switch_board("board");
    test.vote("bo", "birch");
    test.run("fetch $BOARD seen", 0);
    // A checkpoint's time is in seconds, and only a later one proves that the log has shrunk.
    sleep(Duration::from_millis(1100));
    test.switch_board("past");
    test.vote("cy", "cedar");
    let said = test.refuses("fetch $BOARD seen", 1, "the log is shorter than an earlier signed");
    let verdict = test.json(&format!("verify $BOARD --evidence {}", evidence_files(&said).0), 1);
    assert_eq!(
        (&verdict["fault"], &verdict["party"]["role"]),
        (&"truncation".into(), &"board".into())
    );
}

#[test]
fn a_receipt_from_a_hidden_log_stops_the_release() {
    let mut test = TestElection::voting("");
    test.clone_board("hidden");
    test.vote("bo", "birch");
    test.all(&COUNT[..5]);
    test.switch_board("hidden");
    test.vote("ada", "alder");
    test.switch_board("board");
    assert_eq!(test.json("check-receipt $BOARD ada/receipt-1.txt", 1)["ballot"], "missing");
    let shown = format!("{} --evidence bo/receipt-1.txt ada/receipt-1.txt", COUNT[5]);
    test.refuses(&shown, 1, "the board broke rule 1");
    test.refuses(COUNT[5], 1, "suspended");
}

/// Posts a record with one item and these counts, built from the documented formats.
fn post_forged(test: &TestElection, state: &str, kind: RecordType, item: &[u8], counts: &[u64]) {
    let remote = &test.board.remote;
    let log = (0..remote.checkpoint().unwrap().unwrap().size()).rev();
    let mut log = log.map(|position| remote.record(position).unwrap());
    let list = log.find(|record| record.record_type() == RecordType::List).unwrap();
    let Listing { count, item_len, root } = Listing::of(item, item.len());
    let mut body = [&count.to_le_bytes()[..], &(item_len as u32).to_le_bytes(), &root].concat();
    body.extend(counts.iter().flat_map(|count| count.to_le_bytes()));

    // The role and the signing secret follow the header, with two flags between them.
    let keyring = test.read(&format!("{state}/keyring"));
    let (role, signing) = (keyring[18], &keyring[21..][..32]);
    let (context, length) = (&list.as_bytes()[2..34], (body.len() as u32).to_le_bytes());
    let (start, author, parent) = ([2, kind as u8], [role, 0, 0, 0, 0], list.id());
    let mut bytes = [&start, context, &author, parent.as_bytes(), &length, &body].concat();
    let seed = Sha3_256::digest([b"\x07signing", signing].concat());
    bytes.extend(bulletin_board::SigningKey::from_seed(&seed.into()).sign(&bytes));
    remote.post_file(&Record::try_from(bytes).unwrap(), Cursor::new(item.to_vec())).unwrap();
}

#[test]
fn after_a_wrong_result_the_true_ballots_are_exported() {
    let test = TestElection::voting("");
    test.vote("ada", "alder");
    test.all(&COUNT[..6]);
    let cedar = [1, 0, 0, 0, 0, 1, 0];
    post_forged(&test, "auditor-1", RecordType::Result, &cedar, &[0, 0]);
    assert_says(&test.prints("verify $BOARD", 1), "auditor 1 broke rule 8");
    let export = test.run("export $BOARD", 1);
    assert!(export.stdout.starts_with("3 1\n1 1 0\n0\n"), "{}", export.stdout);
    assert_says(&export.stderr, "These are the true ballots");
    let count = test.run("count $BOARD --json", 1);
    assert_eq!(count.json()["contests"][0]["winners"][0], "Alder");
    assert_says(&count.stderr, "warning: auditor 1 broke rule 8");
}

#[test]
fn a_server_that_drops_ballots_is_blamed_by_a_complaint_and_by_the_wires() {
    let test = TestElection::voting("");
    test.run(&(vote("ada", "alder") + " --keep-secret"), 0);
    test.all(&COUNT[..3]);
    post_forged(&test, "server-1", RecordType::List, &[0; 1088 + 16 + 7], &[2, 0]);
    let trace = test.json("trace $BOARD ada/trace-1.secret --complaint complaint.txt", 1);
    assert_eq!(trace["trace"], "vanished");
    assert_eq!(test.json("verify $BOARD --evidence complaint.txt", 1)["fault"], "ballot_lost");
    test.run(COUNT[4], 0);
    test.refuses(COUNT[5], 1, "mix server 1 broke rule 6");
    test.refuses(COUNT[6], 4, "waiting for auditor 1 to post `release`");
    test.refuses("export $BOARD", 1, "nothing is exported");
    test.refuses("count $BOARD", 1, "nothing is counted");
}
