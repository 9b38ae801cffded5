//! The ledger's rules, and its file under races and damage.

use std::fs;
use std::path::PathBuf;

use lattice_store::{FileLedger, Ledger, MAX_VALUE_LEN, MemoryLedger, Reservation, Slot};
use proptest::collection::vec;
use proptest::prelude::*;
use tempfile::{TempDir, tempdir};

use crate::support::{assert_fails, digest, from_hex, race, seeded};

const HEADER: &[u8] = b"LTWK\x11spend-once ledger\x01\x00";
const ENTRIES_START: usize = HEADER.len() + 40;

pub(crate) fn slot(name: &str) -> Slot {
    Slot::new("test", &[name.as_bytes()])
}

pub(crate) fn scratch() -> (TempDir, PathBuf) {
    let dir = tempdir().unwrap();
    let path = dir.path().join("ledger");
    (dir, path)
}

fn golden() -> Vec<u8> {
    from_hex(include_str!("golden/ledger-v1.hex"))
}

/// The file with these slots and records, by the documented layout.
pub(crate) fn documented_file(records: impl IntoIterator<Item = ([u8; 32], Vec<u8>)>) -> Vec<u8> {
    let (mut entries, mut link) = (Vec::new(), [0; 32]);
    for (slot, record) in records {
        link = digest("lattice-store ledger entry", &[&link, &slot, &record]);
        entries.extend([&slot[..], &(record.len() as u32).to_le_bytes(), &record, &link].concat());
    }
    let end = ((ENTRIES_START + entries.len()) as u64).to_le_bytes();
    let check = digest("lattice-store ledger mark", &[&end]);
    [HEADER, &end, &check, &entries].concat()
}

fn assert_holds_the_golden_records(ledger: &mut FileLedger) {
    assert_fails!(ledger.use_once(&slot("run")), AlreadyUsed);
    assert_eq!(ledger.bound_value(&slot("input")).unwrap().unwrap(), b"list A");
    assert_eq!(ledger.remaining(&slot("budget")).unwrap(), 4);
}

#[test]
fn the_file_is_pinned_and_follows_the_documented_layout() {
    let (_dir, path) = scratch();
    let mut ledger = FileLedger::create(&path).unwrap();
    ledger.use_once(&slot("run")).unwrap();
    ledger.bind(&slot("input"), b"list A").unwrap();
    ledger.grant(&slot("budget"), 5).unwrap();
    ledger.spend(&slot("budget")).unwrap();
    assert_eq!(hex::encode(fs::read(&path).unwrap()), hex::encode(golden()));
    #[cfg(unix)]
    assert_eq!(crate::support::mode(&path), 0o600);

    let records = [
        ("run", &b"\x01"[..]),
        ("input", b"\x02list A"),
        ("budget", &[3, 5, 0, 0, 0, 0, 0, 0, 0]),
        ("budget", &[3, 4, 0, 0, 0, 0, 0, 0, 0]),
    ];
    let entry = |(name, record): (&str, &[u8])| {
        (digest("lattice-store ledger slot", &[b"test", name.as_bytes()]), record.to_vec())
    };
    assert_eq!(documented_file(records.map(entry)), golden());
}

#[test]
fn slots_keep_their_fields_apart() {
    let fields: [&[&[u8]]; 5] = [&[b"ab", b"c"], &[b"a", b"bc"], &[b"abc"], &[b"abc", b""], &[]];
    let slots =
        fields.map(|fields| Slot::new("", fields)).into_iter().chain([Slot::new("abc", &[])]);
    assert_eq!(slots.collect::<std::collections::HashSet<_>>().len(), 6);
}

#[test]
fn each_refusal_has_its_own_kind() {
    let (_dir, path) = scratch();
    let ledgers: [&mut dyn Ledger; 2] =
        [&mut MemoryLedger::new(), &mut FileLedger::create(&path).unwrap()];
    for ledger in ledgers {
        let (input, budget) = (slot("input"), slot("budget"));
        assert_fails!(ledger.bind(&input, &[0; MAX_VALUE_LEN + 1]), TooLarge { .. });
        assert_eq!(ledger.bound_value(&input).unwrap(), None);
        ledger.bind(&input, &[0; MAX_VALUE_LEN]).unwrap();
        assert_fails!(ledger.bind(&input, b""), BoundToAnother);
        assert_fails!(ledger.spend(&budget), NoBudget);
        ledger.grant(&budget, 0).unwrap();
        assert_fails!(ledger.spend(&budget), Exhausted);
        assert_fails!(ledger.grant(&budget, 9), AlreadyUsed);
        assert_fails!(ledger.bound_value(&budget), AlreadyUsed);
    }
    let mut reopened = FileLedger::open(&path).unwrap();
    assert_eq!(reopened.use_once(&slot("input")).unwrap_err().path(), Some(&*path));
}

#[test]
fn a_dropped_reservation_forfeits_its_units() {
    let (mut ledger, budget) = (MemoryLedger::new(), slot("budget"));
    ledger.grant(&budget, 10).unwrap();
    Reservation::new(budget, 4).spend(&mut ledger).unwrap();
    Reservation::new(budget, 0).spend(&mut ledger).unwrap();
    assert_eq!(ledger.remaining(&budget).unwrap(), 5);
    let mut rest = Reservation::new(budget, 4);
    for held in [3, 2, 1, 0, 0] {
        rest.spend(&mut ledger).unwrap();
        assert_eq!(rest.held(), held);
    }
    assert_fails!(rest.spend(&mut ledger), Exhausted);
}

#[test]
fn racing_handles_spend_nothing_twice() {
    let (_dir, path) = scratch();
    FileLedger::create(&path).unwrap().grant(&slot("budget"), 40).unwrap();
    let outcomes = race(|number, start| {
        let mut ledger = FileLedger::open(&path).unwrap();
        let mut reservation = Reservation::new(slot("budget"), number.into());
        start.wait();
        let used = ledger.use_once(&slot("run")).is_ok();
        let bound = ledger.bind(&slot("input"), &[number]).is_ok();
        let spent = (0..50).take_while(|_| reservation.spend(&mut ledger).is_ok()).count();
        [used.into(), bound.into(), spent]
    });
    let totals = [0, 1, 2].map(|rule| outcomes.iter().map(|outcome| outcome[rule]).sum::<usize>());
    assert_eq!(totals, [1, 1, 40]);
}

#[test]
fn no_flipped_byte_or_truncation_gives_anything_back() {
    let (_dir, path) = scratch();
    for index in 0..golden().len() {
        fs::write(&path, &golden()[..index]).unwrap();
        assert_fails!(FileLedger::open(&path), Malformed(_));

        let mut damaged = golden();
        damaged[index] ^= 1;
        fs::write(&path, &damaged).unwrap();
        // A bad mark looks like a torn one, and the entries are enough to rebuild it.
        if (HEADER.len()..ENTRIES_START).contains(&index) {
            assert_holds_the_golden_records(&mut FileLedger::open(&path).unwrap());
            assert_eq!(fs::read(&path).unwrap(), golden());
        } else {
            assert_fails!(FileLedger::open(&path), Malformed(_));
            assert_eq!(fs::read(&path).unwrap(), damaged);
        }
    }
}

#[test]
fn a_ledger_is_never_made_afresh_or_rolled_back_in_use() {
    let (_dir, path) = scratch();
    assert_fails!(FileLedger::open(&path), Missing);
    fs::write(&path, golden()).unwrap();
    assert_fails!(FileLedger::create(&path), Exists);

    let mut ledger = FileLedger::open(&path).unwrap();
    ledger.spend(&slot("budget")).unwrap();
    fs::write(&path, golden()).unwrap();
    assert_fails!(ledger.spend(&slot("budget")), Malformed(_));
    FileLedger::open(&path).unwrap().bind(&slot("other"), &[0; 50]).unwrap();
    assert_fails!(ledger.spend(&slot("budget")), Malformed(_));
    fs::remove_file(&path).unwrap();
    assert_fails!(ledger.use_once(&slot("new")), Missing);
}

#[test]
fn a_claimed_length_reserves_no_memory() {
    let (_dir, path) = scratch();
    for length in [u32::MAX, MAX_VALUE_LEN as u32] {
        fs::write(&path, [&golden()[..ENTRIES_START + 32], &length.to_le_bytes()].concat())
            .unwrap();
        let used = allocation_counter::measure(|| assert!(FileLedger::open(&path).is_err()));
        assert!(used.bytes_total < 64 << 10, "{used:?}");
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Modelled {
    Used,
    Bound(u8),
    Budget(u8),
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn handles_and_restarts_agree_with_a_model(
        steps in vec((0..5, 0..4_usize, 0..3_u8, 0..2_usize), 0..40),
    ) {
        let (_dir, path) = scratch();
        let mut handles = [FileLedger::create(&path)?, FileLedger::open(&path)?];
        let (mut memory, mut model) = (MemoryLedger::new(), [None; 4]);
        for (rule, index, value, handle) in steps {
            let before = model[index];
            let after = match (rule, before) {
                (0, None) => Some(Modelled::Used),
                (1, _) if before.is_none_or(|r| r == Modelled::Bound(value)) => Some(Modelled::Bound(value)),
                (2, None) => Some(Modelled::Budget(value)),
                (3, Some(Modelled::Budget(units))) => units.checked_sub(1).map(Modelled::Budget),
                (4, _) => {
                    handles[handle] = FileLedger::open(&path)?;
                    continue;
                }
                _ => None,
            };
            model[index] = after.or(before);
            let slot = slot(&index.to_string());
            for ledger in [&mut handles[handle] as &mut dyn Ledger, &mut memory] {
                let result = match rule {
                    0 => ledger.use_once(&slot),
                    1 => ledger.bind(&slot, &[value]),
                    2 => ledger.grant(&slot, value.into()),
                    _ => ledger.spend(&slot),
                };
                prop_assert_eq!(result.is_ok(), after.is_some());
            }
        }
    }
}
