//! Shares and ledgers as the first release stored them.

use std::thread::sleep;
use std::time::Duration;

use gks23::{KeyShare, Message};
use lattice_store::{Cost, Sealed, Slot, system_rng};
use lattice_wire::{Blake3, Transcript};

use super::keys::create;
use crate::harness::*;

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
fn released_key(signatures: usize) -> Scratch {
    let dir = Scratch::with_key("-t 2 -n 2");
    dir.write(LEDGER, ledger(&dir.share(1), signatures));
    dir.write("keys/share-1.key", share(&dir.share(1)));
    dir
}

#[test]
fn a_share_signs_with_its_ledger_and_alone_once_it_is_confirmed() {
    let dir = released_key(7);
    let stored = dir.read("keys/share-1.key");
    assert!(dir.run(&create(&[1, 2], "a"), 0).stderr.contains(CONFIRM));
    assert!(dir.remaining(1) == WHOLE - 8 && dir.read("keys/share-1.key") == stored);
    dir.run(CONFIRM, 0);
    assert_eq!(dir.remaining(1), WHOLE - 8);
    dir.remove(LEDGER);
    dir.run(&create(&[1, 2], "b"), 0);
    dir.assert_verifies("b");
}

#[test]
fn a_share_that_nothing_confirms_neither_signs_nor_exports_until_a_party_vouches_for_it() {
    let dir = released_key(0);
    let stored = dir.read("keys/share-1.key");
    let unconfirmed = file_of(entries(&dir.share(1)).take(1));
    let foreign = dir.read("keys/share-2.key.ledger");
    for ledger in [None, Some(unconfirmed), Some(foreign), Some(b"damaged".to_vec())] {
        dir.write("keys/share-1.key", &stored);
        match ledger {
            Some(ledger) => dir.write(LEDGER, ledger),
            None => dir.remove(LEDGER),
        }
        for line in
            ["sign show keys/share-1.key --public-out out", &create(&[1, 2], "sig"), CONFIRM]
        {
            dir.refuses(line, 2, "run `lattice sign confirm` with its public.key");
        }
        assert!(!dir.exists("out") && dir.read("keys/share-1.key") == stored);
        dir.run(&format!("{CONFIRM} --public keys/public.key"), 0);
        dir.run(&create(&[1, 2], "sig"), 0);
        dir.assert_verifies("sig");
        dir.remove("sig");
    }
}

#[test]
fn an_encrypted_share_comes_back_under_its_passphrase() {
    let dir = released_key(0);
    let (stored, cost) = (dir.read("keys/share-1.key"), Cost::new(8, 1, 1).unwrap());
    let sealed = Sealed::seal(&stored, b"correct horse", cost, &mut system_rng()).unwrap();
    dir.write("keys/share-1.key", sealed.to_bytes());
    dir.write("phrase", "correct horse");
    dir.remove(LEDGER);
    dir.run(&format!("{CONFIRM} --public keys/public.key --passphrase-file phrase"), 0);
    let sealed = Sealed::from_bytes(&dir.read("keys/share-1.key")).unwrap();
    let opened = KeyShare::from_bytes(&sealed.open(b"correct horse").unwrap()).unwrap();
    assert!(opened.is_confirmed() && share(&opened) == stored);
}

fn assert_migrates(signatures: usize) {
    let dir = released_key(signatures);
    // Killed at any moment, a process leaves the old file or the new one.
    for millis in [5, 20, 40, 80] {
        let _killed = dir.start("sign show keys/share-1.key");
        sleep(Duration::from_millis(millis));
    }
    for racer in ["a", "b", "c"].map(|out| dir.start(&create(&[1, 2], out))) {
        racer.ends_with(0);
    }
    assert_eq!(dir.remaining(1), WHOLE - signatures as u64 - 3);
    assert!(dir.read(LEDGER).len() < 4096);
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
