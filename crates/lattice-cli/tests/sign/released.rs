//! Shares and ledgers as the first release stored them.

use std::thread::sleep;
use std::time::Duration;

use gks23::{KeyShare, Message};
use lattice_store::{Cost, Sealed, Slot, system_rng};
use lattice_wire::{Blake3, Transcript};

use crate::committee::create;
use crate::desk::Desk;

const WHOLE: u64 = 1 << 48;
const CONFIRM: &str = "sign confirm keys/share-1.key";
const LEDGER: &str = "keys/share-1.key.ledger";

/// Version 1, which the golden files of `gks23` pin.
pub(crate) fn share(share: &KeyShare) -> Vec<u8> {
    let bytes = share.to_bytes();
    [&bytes[..20], &[1, bytes[21]], &bytes[23..bytes.len() - 33]].concat()
}

/// The mark of key generation, the budget, and two entries for each signature.
fn entries(share: &KeyShare) -> impl Iterator<Item = (Slot, Vec<u8>)> {
    let number = share.party().number().to_le_bytes();
    let budget = Slot::new("gks23 budget", &[share.group().id(), &number]);
    let whole = share.parameters().budget().signatures();
    (0..=whole).flat_map(move |spent| {
        let mark = match spent {
            0 => (Slot::new("gks23 stored share", &[budget.as_bytes()]), vec![2]),
            _ => (Slot::new("gks23 run", &[budget.as_bytes(), &spent.to_le_bytes()]), vec![1]),
        };
        [mark, (budget, [&[3], &(whole - spent).to_le_bytes()[..]].concat())]
    })
}

fn file_of(entries: impl Iterator<Item = (Slot, Vec<u8>)>) -> Vec<u8> {
    let (header, mut body, mut link) = (b"LTWK\x11spend-once ledger\x01\x00", Vec::new(), [0; 32]);
    for (slot, record) in entries {
        let mut hash = Transcript::<Blake3>::new("lattice-store ledger entry");
        link = hash.field(link).field(slot.as_bytes()).field(&record).digest();
        let len = (record.len() as u32).to_le_bytes();
        body.extend([&slot.as_bytes()[..], &len, &record, &link].concat());
    }
    let end = (header.len() + 40 + body.len()) as u64;
    let check = Transcript::<Blake3>::new("lattice-store ledger mark").number(end).digest();
    [&header[..], &end.to_le_bytes(), &check, &body].concat()
}

pub(crate) fn ledger(share: &KeyShare, signatures: usize) -> Vec<u8> {
    file_of(entries(share).take(2 + 2 * signatures))
}

/// A 2-of-2 key whose first share is a released one that has signed so often.
fn desk(signatures: usize) -> Desk {
    let desk = Desk::with_key("-t 2 -n 2");
    desk.write(LEDGER, ledger(&desk.share(1), signatures));
    desk.write("keys/share-1.key", share(&desk.share(1)));
    desk
}

#[test]
fn a_share_signs_with_its_ledger_and_alone_once_it_is_confirmed() {
    let desk = desk(7);
    let stored = desk.read("keys/share-1.key");
    assert!(desk.start(&create(&[1, 2], "a")).ends_with(0).notes.contains(CONFIRM));
    assert!(desk.remaining(1) == WHOLE - 8 && desk.read("keys/share-1.key") == stored);
    desk.output(CONFIRM);
    assert_eq!(desk.remaining(1), WHOLE - 8);
    desk.remove(LEDGER);
    desk.output(&create(&[1, 2], "b"));
    desk.assert_verifies("b");
}

#[test]
fn a_share_that_nothing_confirms_neither_signs_nor_exports_until_a_party_vouches_for_it() {
    let desk = desk(0);
    let stored = desk.read("keys/share-1.key");
    let unconfirmed = file_of(entries(&desk.share(1)).take(1));
    let foreign = desk.read("keys/share-2.key.ledger");
    for ledger in [None, Some(unconfirmed), Some(foreign), Some(b"damaged".to_vec())] {
        desk.write("keys/share-1.key", &stored);
        match ledger {
            Some(ledger) => desk.write(LEDGER, ledger),
            None => desk.remove(LEDGER),
        }
        for line in
            ["sign show keys/share-1.key --public-out out", &create(&[1, 2], "sig"), CONFIRM]
        {
            desk.assert_refused(line, "run `lattice sign confirm` with its public.key");
        }
        assert!(!desk.exists("out") && desk.read("keys/share-1.key") == stored);
        desk.output(&format!("{CONFIRM} --public keys/public.key"));
        desk.output(&create(&[1, 2], "sig"));
        desk.assert_verifies("sig");
        desk.remove("sig");
    }
}

#[test]
fn an_encrypted_share_comes_back_under_its_passphrase() {
    let desk = desk(0);
    let (stored, cost) = (desk.read("keys/share-1.key"), Cost::new(8, 1, 1).unwrap());
    let sealed = Sealed::seal(&stored, b"correct horse", cost, &mut system_rng()).unwrap();
    desk.write("keys/share-1.key", sealed.to_bytes());
    desk.write("phrase", "correct horse");
    desk.remove(LEDGER);
    desk.output(&format!("{CONFIRM} --public keys/public.key --passphrase-file phrase"));
    let sealed = Sealed::from_bytes(&desk.read("keys/share-1.key")).unwrap();
    let opened = KeyShare::from_bytes(&sealed.open(b"correct horse").unwrap()).unwrap();
    assert!(opened.is_confirmed() && share(&opened) == stored);
}

fn assert_migrates(signatures: usize) {
    let desk = desk(signatures);
    // Killed at any moment, a process leaves the old file or the new one.
    for millis in [5, 20, 40, 80] {
        let _killed = desk.start("sign show keys/share-1.key");
        sleep(Duration::from_millis(millis));
    }
    for racer in ["a", "b", "c"].map(|out| desk.start(&create(&[1, 2], out))) {
        racer.ends_with(0);
    }
    assert_eq!(desk.remaining(1), WHOLE - signatures as u64 - 3);
    assert!(desk.read(LEDGER).len() < 4096);
}

#[test]
fn a_long_ledger_shrinks_once_under_kills_and_races_and_keeps_its_count() {
    assert_migrates(100_000);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_ledger_of_a_million_signatures_does_too() {
    assert_migrates(1_000_000);
}
