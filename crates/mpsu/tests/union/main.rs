//! The crate as its users see it.

mod batches;
mod refusals;
mod results;
mod sets;

use std::collections::BTreeSet;

use futures_util::future::join_all;
use mpsu::lattice_net::{Fault, Network, tokio};
use mpsu::{Bounds, Error, Local, LocalOutcome, Party, Set, Settings, SettingsError, Variant};

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

fn variants() -> impl Iterator<Item = Variant> {
    Variant::ALL.iter().copied().filter(|&variant| variant != Variant::Pk || cfg!(feature = "pk"))
}

fn numbers(range: std::ops::Range<u64>) -> Set {
    Set::new(range.map(u64::to_le_bytes)).unwrap()
}

/// Sets of one size, each sharing a half with the next.
fn overlapping(parties: u64, size: u64) -> Vec<Set> {
    (0..parties).map(|party| numbers(party * size / 2..party * size / 2 + size)).collect()
}

fn assert_is_union(union: &Set, sets: &[Set]) {
    let expected: BTreeSet<&[u8]> = sets.iter().flat_map(Set::iter).collect();
    assert_eq!(union.len(), expected.len());
    assert!(union.iter().eq(expected));
}

/// Runs all parties, and checks their union.
fn unite(settings: Settings, sets: &[Set], how: &Local) -> LocalOutcome {
    let outcome = block_on(mpsu::local(&Party::new(settings), sets, how)).unwrap();
    assert_is_union(&outcome.union, sets);
    outcome
}

fn disagreement(error: &Error) -> Option<&str> {
    match error {
        Error::Peer { fault: Fault::Mismatch { field, .. }, .. } => Some(field),
        _ => None,
    }
}
