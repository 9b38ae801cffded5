//! A ledger's file is rewritten, with others at work on it, and loses nothing.

use std::fs::{self, File};
use std::path::Path;
use std::thread;
use std::time::Duration;

use lattice_store::{FileLedger, Ledger, Slot};

use crate::ledger::{documented_file, scratch, slot};
use crate::support::{assert_fails, entries, race};

const UNITS: u64 = 1 << 40;

fn budget(left: u64) -> ([u8; 32], Vec<u8>) {
    (*slot("budget").as_bytes(), [&[3], &left.to_le_bytes()[..]].concat())
}

fn input() -> ([u8; 32], Vec<u8>) {
    (*slot("input").as_bytes(), b"\x02list A".to_vec())
}

fn generation(number: u64) -> ([u8; 32], Vec<u8>) {
    let slot = Slot::new("lattice-store ledger generation", &[]);
    (*slot.as_bytes(), number.to_le_bytes().to_vec())
}

/// A bound value, and a budget with a marked run for each unit that was spent.
fn after_runs(runs: u64) -> Vec<u8> {
    let run = |run: u64| [(*slot(&run.to_string()).as_bytes(), vec![1]), budget(UNITS - run)];
    documented_file([input(), budget(UNITS)].into_iter().chain((1..=runs).flat_map(run)))
}

/// Adds one to a counter whose record is so long that a few changes call for a rewrite.
fn count(ledger: &mut FileLedger) -> u8 {
    loop {
        let old = ledger.load(&slot("counter")).unwrap();
        let new = old.as_ref().map_or(4, |record| record[0] + 1);
        if ledger.compare_and_swap(&slot("counter"), old.as_deref(), &vec![new; 60_000]).unwrap() {
            return new - 3;
        }
    }
}

fn len(path: &Path) -> u64 {
    path.metadata().unwrap().len()
}

#[test]
fn a_long_history_shrinks_to_its_last_records() {
    let (dir, path) = scratch();
    fs::write(&path, after_runs(4000)).unwrap();
    let mut ledger = FileLedger::open(&path).unwrap();
    assert!(len(&path) < 4010 * 69);
    assert_eq!(ledger.remaining(&slot("budget")).unwrap(), UNITS - 4000);
    assert_eq!(ledger.bound_value(&slot("input")).unwrap().unwrap(), b"list A");
    for run in 1..=4000 {
        assert_fails!(ledger.use_once(&slot(&run.to_string())), AlreadyUsed);
    }
    assert_eq!(entries(dir.path()), ["ledger"]);
}

#[test]
fn pruning_keeps_all_but_the_marks_and_needs_no_memory_for_them() {
    let (_dir, path) = scratch();
    fs::write(&path, after_runs(20_000)).unwrap();
    let used = allocation_counter::measure(|| FileLedger::prune(&path).unwrap());
    assert!(used.bytes_max < 64 << 10, "{used:?}");
    let mut kept = [input(), budget(UNITS - 20_000)];
    kept.sort();
    assert_eq!(fs::read(&path).unwrap(), documented_file([generation(1)].into_iter().chain(kept)));
}

#[test]
fn a_damaged_ledger_is_not_rewritten() {
    let (_dir, path) = scratch();
    let mut damaged = after_runs(4000);
    *damaged.last_mut().unwrap() ^= 1;
    fs::write(&path, &damaged).unwrap();
    assert_fails!(FileLedger::prune(&path), Malformed(_));
    assert!(fs::read(&path).unwrap() == damaged);
}

#[test]
fn racing_handles_lose_no_change_across_rewrites() {
    let (_dir, path) = scratch();
    FileLedger::create(&path).unwrap();
    let mut counts = race(|_, start| {
        let mut ledger = FileLedger::open(&path).unwrap();
        start.wait();
        [(); 15].map(|()| count(&mut ledger))
    })
    .concat();
    counts.sort_unstable();
    assert!(counts.into_iter().eq(1..=60));
    assert!(len(&path) < 400_000);
}

#[test]
fn an_earlier_generation_is_refused_while_a_later_one_is_in_use() {
    let (_dir, path) = scratch();
    let mut ledger = FileLedger::create(&path).unwrap();
    count(&mut ledger);
    let older = fs::read(&path).unwrap();
    assert_eq!((0..10).map(|_| count(&mut ledger)).last(), Some(11));
    fs::write(&path, older).unwrap();
    assert_fails!(ledger.load(&slot("counter")), Malformed(_));
}

/// The test is a process that dies just after it has moved the new file into place.
#[cfg(unix)]
#[test]
fn a_handle_that_waited_for_the_old_file_writes_to_the_new_one() {
    let (dir, path) = scratch();
    fs::write(&path, documented_file([budget(5)])).unwrap();
    let (mut ledger, old) = (FileLedger::open(&path).unwrap(), File::open(&path).unwrap());
    old.lock().unwrap();
    let waiter = thread::spawn(move || ledger.use_once(&slot("run")).unwrap());
    thread::sleep(Duration::from_millis(200));
    fs::write(dir.path().join("new"), documented_file([generation(1), budget(5)])).unwrap();
    fs::rename(dir.path().join("new"), &path).unwrap();
    old.unlock().unwrap();
    waiter.join().unwrap();
    assert_fails!(FileLedger::open(&path).unwrap().use_once(&slot("run")), AlreadyUsed);
}

#[cfg(unix)]
#[test]
fn no_link_becomes_a_second_ledger() {
    let (dir, path) = scratch();
    let [soft, hard] = ["soft", "hard"].map(|name| dir.path().join(name));
    fs::write(&path, after_runs(4000)).unwrap();
    std::os::unix::fs::symlink(&path, &soft).unwrap();
    fs::hard_link(&path, &hard).unwrap();
    FileLedger::open(&soft).unwrap().spend(&slot("budget")).unwrap();
    assert_eq!(FileLedger::open(&path).unwrap().remaining(&slot("budget")).unwrap(), UNITS - 4001);
    assert_eq!(FileLedger::open(&hard).unwrap().remaining(&slot("budget")).unwrap(), UNITS - 4001);
}

#[cfg(unix)]
#[test]
fn a_rewrite_keeps_the_owner_and_the_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let (_dir, path) = scratch();
    fs::write(&path, after_runs(4000)).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o660)).unwrap();
    // Only root can give it away. For others, the mode alone is put to the test.
    let _ = chown(&path, Some(65534), Some(65534));
    let before = fs::metadata(&path).unwrap();
    FileLedger::prune(&path).unwrap();
    let after = fs::metadata(&path).unwrap();
    assert!(after.len() < before.len());
    let access = |found: &fs::Metadata| (found.uid(), found.gid(), found.mode());
    assert_eq!(access(&after), access(&before));
}
