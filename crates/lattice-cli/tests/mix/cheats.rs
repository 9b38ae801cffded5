//! A board that rewrites its log, and a server that drops ballots.

use std::io::Cursor;
use std::thread::sleep;
use std::time::Duration;

use sha3::{Digest, Sha3_256};
use tripwire_mixnet::Record;
use tripwire_mixnet::onion::Listing;

use super::election::*;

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
    test.refuses("check-key seen --state offline", 1, "halted for good");
    assert_eq!(test.json("verify $BOARD", 4)["verdict"], "incomplete");
    for evidence in [held, evidence_files(&offline).0, "ada/receipt-1.txt"] {
        assert_eq!(test.json(&format!("verify $BOARD --evidence {evidence}"), 1)["fault"], "fork");
    }
    assert_eq!(test.json("check-receipt $BOARD ada/receipt-1.txt", 1)["ballot"], "missing");
    test.refuses(&(vote("ada", "cedar") + " --again"), 1, fork);
    test.refuses("verify $BOARD --mirror seen", 1, fork);
    assert_eq!(test.json("status seen", 4)["ballots"], 1);

    test.switch_board("board");
    test.run(COUNT[0], 0);
    test.refuses("gate $BOARD --state auditor-1", 1, "halted for good");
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
    test.refuses(COUNT[5], 1, "halted for good");
}

/// Posts the server's list with one junk item in place of all, built from the documented formats.
fn post_cheating_list(test: &TestElection) {
    let remote = &test.board.remote;
    let before = remote.record(remote.checkpoint().unwrap().unwrap().size() - 1).unwrap();
    let item = vec![0; 1088 + 16 + 7];
    let Listing { count, item_len, root } = Listing::of(&item, item.len());
    let (rejected, duplicates) = (2u64.to_le_bytes(), 0u64.to_le_bytes());
    let item_len = (item_len as u32).to_le_bytes();
    let body = [&count.to_le_bytes()[..], &item_len, &root, &rejected, &duplicates].concat();
    let (start, author, parent) = (&before.as_bytes()[..34], [4, 0, 0, 0, 0], before.id());
    let length = (body.len() as u32).to_le_bytes();
    let mut bytes = [start, &author, parent.as_bytes(), &length, &body].concat();

    let keyring = test.read("server-1/keyring");
    let signing = &keyring[keyring.len() - 3 * 32..][..32];
    let seed = Sha3_256::digest([b"\x07signing", signing].concat());
    bytes.extend(bulletin_board::SigningKey::from_seed(&seed.into()).sign(&bytes));
    remote.post_file(&Record::try_from(bytes).unwrap(), Cursor::new(item)).unwrap();
}

#[test]
fn a_server_that_drops_ballots_is_blamed_by_a_complaint_and_by_the_wires() {
    let test = TestElection::voting("");
    test.run(&(vote("ada", "alder") + " --keep-secret"), 0);
    test.all(&COUNT[..3]);
    post_cheating_list(&test);
    let trace = test.json("trace $BOARD ada/trace-1.secret --complaint complaint.txt", 1);
    assert_eq!(trace["trace"], "vanished");
    assert_eq!(test.json("verify $BOARD --evidence complaint.txt", 1)["fault"], "ballot_lost");
    test.run(COUNT[4], 0);
    test.refuses(COUNT[5], 1, "mix server 1 broke rule 6");
    test.refuses(COUNT[6], 4, "waiting for auditor 1 to post `release`");
}
