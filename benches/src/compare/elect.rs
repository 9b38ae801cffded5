//! `cargo xtask compare elect`
//!
//! Our times are the least CPU time of a party that mixes and signs, at the default threshold.
//! `per-mixer` is the close of round 1 at 128 parties over its 65 mixers: both passes, with parsing,
//! hashing, sums and products, and a share of what is done once. The messages come from memory,
//! being too many for the caches.

use super::{Row, SETTING};
use crate::elect::{Held, Times};
use crate::ntt::peer_forward;
use crate::timing::{least_ns_between, on_one_core};

const PEER: &str = "tfhe-ntt";
const PREPROCESSING_LIMIT_NS: f64 = 5e6;
const TURNS: u32 = 24;

pub(super) fn run(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let mut elections = [Held::new(32)?, Held::new(128)?];
    let mut least = [Times::UNMEASURED; 2];
    let ours = || {
        let mut both = least.iter_mut().zip(&mut elections);
        both.try_for_each(|(least, election)| election.time().map(|new| least.keep_least(new)))
    };
    let peer = on_one_core(|| least_ns_between(TURNS, ours, peer_forward(50, 8192)))?;

    let [small, large] = least;
    let row = |case: &str, seconds: f64| Row::new(case, PEER, (seconds * 1e9, peer));
    let mixers = f64::from(elections[1].committee().mixers());
    report(row("per-mixer", large.circuit / mixers).target(120.0, 22.0));
    report(row("online-32", small.online));
    report(row("online-128", large.online));
    report(row("audit-128", large.audit));
    let times = (large.preprocessing * 1e9, PREPROCESSING_LIMIT_NS);
    report(Row::new("preprocessing", SETTING, times).at_most(1.0));
    Ok(())
}
