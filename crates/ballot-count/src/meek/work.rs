//! Stops a count after a fixed number of steps.
//!
//! `stv-rs` offers no way out of its loops, so the arithmetic keeps the tally and unwinds.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use crate::limits::Limit;

thread_local! {
    static LEFT: Cell<u64> = const { Cell::new(u64::MAX) };
}

struct Spent;

pub(super) fn within<T>(steps: u64, count: impl FnOnce() -> T) -> Result<T, Limit> {
    LEFT.set(steps);
    let result = panic::catch_unwind(AssertUnwindSafe(count));
    LEFT.set(u64::MAX);
    result.map_err(|cause| if cause.is::<Spent>() { Limit::Work } else { Limit::Fault })
}

#[inline]
pub(super) fn spend(steps: u64) {
    match LEFT.get().checked_sub(steps) {
        Some(left) => LEFT.set(left),
        // Unlike `panic!`, this calls no hook, and so prints nothing.
        None => panic::resume_unwind(Box::new(Spent)),
    }
}
