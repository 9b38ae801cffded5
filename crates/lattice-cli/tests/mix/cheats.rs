//! A board that rewrites its log, and a server that drops ballots.

use std::io::Cursor;
use std::thread::sleep;
use std::time::Duration;

use sha3::{Digest, Sha3_256};
use tripwire_mixnet::Record;
use tripwire_mixnet::net::Remote;
use tripwire_mixnet::onion::Listing;

use crate::hall::*;

/// Ada has a receipt, which the auditor and an observer have seen the log hold. Then the board goes
/// back to before her ballot.
fn after_rollback() -> Hall {
    let mut hall = Hall::voting(REVOTING);
    hall.clone_board("past");
    hall.vote("ada", "alder");
    hall.all(&["cosign $BOARD --state auditor-1", "fetch $BOARD seen"]);
    hall.switch_board("past");
    hall
}

fn evidence_files(said: &str) -> (&str, &str) {
    let names = said.split_once("evidence is in ").unwrap().1.lines().next().unwrap();
    names.trim_end_matches('.').split_once(" and ").unwrap()
}

#[test]
fn a_fork_is_reported_with_evidence_that_convinces_anyone() {
    let mut hall = after_rollback();
    hall.vote("bo", "birch");
    hall.vote("cy", "birch");
    let fork = "the board broke rule 1: two signed checkpoints cannot be of one log";
    let said = hall.refuses("cosign $BOARD --state auditor-1", 1, fork);
    let (held, _) = evidence_files(&said);
    hall.copy("admin", "offline");
    hall.all(&["fetch $BOARD forked", "close seen --state offline --out close.bundle"]);
    hall.refuses("check-key forked --state offline", 1, fork);
    let offline = hall.refuses("close forked --state offline --out close.bundle", 1, fork);
    hall.refuses("check-key seen --state offline", 1, "halted for good");
    assert_eq!(hall.json("verify $BOARD", 4)["verdict"], "incomplete");
    for evidence in [held, evidence_files(&offline).0, "ada/receipt-1.txt"] {
        assert_eq!(hall.json(&format!("verify $BOARD --evidence {evidence}"), 1)["fault"], "fork");
    }
    assert_eq!(hall.json("check-receipt $BOARD ada/receipt-1.txt", 1)["ballot"], "missing");
    hall.refuses(&(vote("ada", "cedar") + " --again"), 1, fork);
    hall.refuses("verify $BOARD --mirror seen", 1, fork);
    assert_eq!(hall.json("status seen", 4)["ballots"], 1);

    hall.switch_board("board");
    hall.run(COUNT[0], 0);
    hall.refuses("gate $BOARD --state auditor-1", 1, "halted for good");
}

#[test]
fn a_truncation_is_reported_with_evidence() {
    let mut hall = after_rollback();
    hall.switch_board("board");
    hall.vote("bo", "birch");
    hall.run("fetch $BOARD seen", 0);
    // A checkpoint's time is in seconds, and only a later one proves that the log has shrunk.
    sleep(Duration::from_millis(1100));
    hall.switch_board("past");
    hall.vote("cy", "cedar");
    let said = hall.refuses("fetch $BOARD seen", 1, "the log is shorter than an earlier signed");
    let verdict = hall.json(&format!("verify $BOARD --evidence {}", evidence_files(&said).0), 1);
    assert_eq!(
        (&verdict["fault"], &verdict["party"]["role"]),
        (&"truncation".into(), &"board".into())
    );
}

#[test]
fn a_receipt_from_a_hidden_log_stops_the_release() {
    let mut hall = Hall::voting("");
    hall.clone_board("hidden");
    hall.vote("bo", "birch");
    hall.all(&COUNT[..4]);
    hall.switch_board("hidden");
    hall.vote("ada", "alder");
    hall.switch_board("board");
    assert_eq!(hall.json("check-receipt $BOARD ada/receipt-1.txt", 1)["ballot"], "missing");
    let shown = format!("{} --evidence bo/receipt-1.txt ada/receipt-1.txt", COUNT[4]);
    hall.refuses(&shown, 1, "the board broke rule 1");
    hall.refuses(COUNT[4], 1, "halted for good");
}

/// Posts the server's list with one junk item in place of all, built from the documented formats.
fn post_cheating_list(hall: &Hall) {
    let remote = Remote::new(&hall.board.url).unwrap();
    let before = remote.record(remote.checkpoint().unwrap().unwrap().size() - 1).unwrap();
    let item = vec![0; 1088 + 16 + 7];
    let Listing { count, item_len, root } = Listing::of(&item, item.len());
    let (rejected, duplicates) = (2u64.to_le_bytes(), 0u64.to_le_bytes());
    let item_len = (item_len as u32).to_le_bytes();
    let body = [&count.to_le_bytes()[..], &item_len, &root, &rejected, &duplicates].concat();
    let (start, author, parent) = (&before.as_bytes()[..34], [4, 0, 0, 0, 0], before.id());
    let length = (body.len() as u32).to_le_bytes();
    let mut bytes = [start, &author, parent.as_bytes(), &length, &body].concat();

    let keyring = std::fs::read(hall.path("server-1/keyring")).unwrap();
    let signing = &keyring[keyring.len() - 3 * 32..][..32];
    let seed = Sha3_256::digest([b"\x07signing", signing].concat());
    bytes.extend(bulletin_board::SigningKey::from_seed(&seed.into()).sign(&bytes));
    remote.post_file(&Record::try_from(bytes).unwrap(), Cursor::new(item)).unwrap();
}

#[test]
fn a_server_that_drops_ballots_is_blamed_by_a_complaint_and_by_the_wires() {
    let hall = Hall::voting("");
    hall.run(&(vote("ada", "alder") + " --keep-secret"), 0);
    hall.all(&COUNT[..2]);
    post_cheating_list(&hall);
    let trace = hall.json("trace $BOARD ada/trace-1.secret --complaint complaint.txt", 1);
    assert_eq!(trace["trace"], "vanished");
    assert_eq!(hall.json("verify $BOARD --evidence complaint.txt", 1)["fault"], "ballot_lost");
    hall.run(COUNT[3], 0);
    hall.refuses(COUNT[4], 1, "mix server 1 broke rule 6");
    hall.refuses(COUNT[5], 4, "waiting for auditor 1 to post `release`");
}
