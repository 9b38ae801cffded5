//! Voting, voting again, receipts, and each refusal while honest voting goes on.

use tripwire_mixnet::roles::Credential;
use tripwire_mixnet::{Secret, system_rng};

use crate::hall::*;

fn standing(hall: &Hall, place: &str, receipt: &str) -> serde_json::Value {
    hall.json(&format!("check-receipt {place} {receipt}"), 0)
}

#[test]
fn strangers_second_ballots_and_late_ones_are_refused() {
    let hall = Hall::voting("");
    hall.refuses(COUNT[0], 2, "0 voter(s) have voted, and the minimum is 1");
    let mut forged: Credential = hall.read("ada.txt").parse().unwrap();
    forged.secret = Secret::generate(&mut system_rng());
    hall.write("eve.txt", &forged.to_secret_text());
    hall.refuses(&vote("eve", "alder"), 2, "not on the roll");
    hall.write("oak", "Oak");
    hall.refuses(&vote("ada", "oak"), 2, "oak: line 1: `Oak` is not a candidate");
    assert_eq!(hall.prints("vote $BOARD ada.txt birch --dry-run", 0), "1. Birch\n");

    hall.vote("ada", "alder");
    hall.refuses(&vote("ada", "birch"), 2, "you have already voted");
    hall.refuses(&(vote("ada", "birch") + " --again"), 2, "allows no second");
    hall.refuses("vote $BOARD ada.txt birch --state phone", 1, "credential has already voted");
    hall.refuses("vote $BOARD bo.txt birch --state ada", 2, "another credential");
    hall.refuses("vote $BOARD bo.txt birch --state admin", 2, "not empty");
    let replayed = hall.json("post $BOARD ada/ballot-1.bundle", 0);
    assert_eq!(replayed["position"], hall.json("show ada/receipt-1.txt", 0)["position"]);
    hall.vote("bo", "birch");
    assert_eq!(standing(&hall, "$BOARD", "bo/receipt-1.txt")["closed"], false);

    hall.run(COUNT[0], 0);
    hall.refuses(&vote("cy", "cedar"), 1, "voting has closed");
    assert!(!hall.path("cy/unconfirmed").exists());
    hall.all(&COUNT[1..]);
    assert_eq!(hall.tally(), ["1 1 0", "1 2 0"]);

    // The few proofs from a URL must say what the whole export says.
    hall.run("fetch $BOARD export", 0);
    let quoted: String =
        hall.read("bo/receipt-1.txt").lines().map(|l| format!("> {l}\r\n")).collect();
    hall.write("mail", &format!("Is this counted?\r\n{quoted}Bo"));
    let counted = standing(&hall, "$BOARD", "mail");
    assert_eq!(
        (&counted["ballot"], &counted["cosigners"][0]["number"]),
        (&"counted".into(), &1.into())
    );
    assert_eq!(standing(&hall, "export", "mail"), counted);
    hall.refuses("check-receipt export admin/receipt-close.txt", 2, "for the `close`");
    hall.refuses("check-receipt $BOARD auditor-1/receipt-wires.txt", 2, "for the `wires`");
}

#[test]
fn the_last_ballot_counts_up_to_the_cap_and_an_old_one_cannot_be_replayed() {
    let hall = Hall::voting(REVOTING);
    let again = |voter, tree| vote(voter, tree) + " --again";
    hall.vote("ada", "alder");
    hall.refuses(&vote("ada", "birch"), 2, "add --again");
    hall.run(&(again("ada", "birch") + " --keep-secret"), 0);
    hall.refuses(&again("ada", "cedar"), 1, "A voter may post 2");

    hall.run(&(vote("bo", "alder") + " --keep-secret --out withheld.bundle"), 0);
    hall.run(&again("bo", "cedar"), 0);
    hall.refuses("post $BOARD withheld.bundle", 1, "sequence number does not rise");
    hall.run(&(vote("cy", "cedar") + " --out carried.bundle"), 0);
    hall.run("post $BOARD carried.bundle", 0);

    hall.all(&[COUNT[0], "gate $BOARD --state auditor-1", COUNT[1]]);
    assert!(hall.prints("trace $BOARD ada/trace-2.secret", 4).contains("as far as mix server 1"));
    hall.all(&COUNT[2..]);
    assert_eq!(hall.tally(), ["1 2 0", "2 3 0"]);
    let receipts = ["ada/receipt-1.txt", "ada/receipt-2.txt", "carried.bundle.receipt.txt"];
    let standings = receipts.map(|receipt| standing(&hall, "$BOARD", receipt)["ballot"].clone());
    assert_eq!(standings, ["superseded", "counted", "counted"]);
    assert_eq!(hall.json("trace $BOARD ada/trace-2.secret", 0)["trace"], "arrived");
    assert_eq!(hall.json("trace $BOARD bo/trace-1.secret", 1)["trace"], "unmixed");
    assert!(!hall.path("ada/trace-1.secret").exists() && !hall.path("ada/unconfirmed").exists());
}

#[test]
fn a_sealed_ballot_is_sent_unchanged_and_never_passed_off_as_another() {
    let hall = Hall::voting("");
    let sealed = hall.json(&(vote("ada", "alder") + " --out lost.bundle"), 0);
    hall.refuses(&vote("ada", "birch"), 2, "--resend sends it");
    assert_eq!(hall.json(&vote("ada", "alder"), 0)["record"], sealed["record"]);
    assert_eq!(
        hall.json("vote $BOARD ada.txt --state ada --resend", 0)["record"],
        sealed["record"]
    );
    hall.refuses("vote $BOARD bo.txt --state bo --resend", 2, "no ballot to send");
    assert_eq!(hall.json("status $BOARD", 4)["ballots"], 1);
}

#[test]
fn the_times_of_the_manifest_bind_voters_and_the_administrator() {
    let early = Hall::voting("opens = 2098-01-01T09:00:00+01:00");
    early.refuses(&vote("ada", "alder"), 2, "voting opens at 2098-01-01T08:00:00Z");
    let open = Hall::voting("closes = 2099-01-01T00:00:00Z");
    open.vote("ada", "alder");
    open.refuses(COUNT[0], 2, "too early to close");
    open.vote("bo", "birch");
    let late = Hall::voting("closes = 2001-01-01T00:00:00Z");
    late.refuses(&vote("ada", "alder"), 1, "voting has closed");
    late.refuses(
        &format!("vote {} bo.txt alder --state bo", open.board.url),
        1,
        "not of the election",
    );
}
