//! `cargo xtask compare elect`

use super::{Row, SETTING};
use crate::elect::{Held, Times};
use crate::ntt::{self, Direction, largest_prime};
use crate::timing::{least_ns_between, on_one_core};

pub(super) const METHOD: &str = "\
The least CPU time of a party that mixes and signs, at the default threshold, with the messages in
memory and no network. An election costs a party both its `online` and its `audit` time. No peer
does this job, so the yardstick is one transform of 8,192 points. `per-mixer` is the close of round 1
at 128 parties, divided by its 65 mixers.";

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
    let transform = || ntt::peer(largest_prime(50, 8192), 8192, Direction::Forward);
    let peer = on_one_core(|| least_ns_between(TURNS, ours, transform()))?;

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
