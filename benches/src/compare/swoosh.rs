//! `cargo xtask compare swoosh`

use super::Row;
use crate::swoosh::{Pair, x25519_exchange};
use crate::timing::least_ns_in_turns;

pub(super) const METHOD: &str = "\
The default parameters on one core, with the public matrix already expanded. No peer does this job,
so the yardstick is one X25519 exchange. `keygen` leaves the proof to `prove`, and `verify` starts from
a proven key's bytes. `derive-new` starts from the bare key's bytes, and `derive-prepared` from a key
that has been parsed, hashed and transformed. Times are the least seen.";

const PEER: &str = "x25519-dalek";

pub(super) fn run(report: &mut dyn FnMut(Row)) {
    let pair = Pair::default();
    let times = least_ns_in_turns(Pair::keygen, x25519_exchange());
    report(Row::new("keygen", PEER, times).target(16.0, 36.0));
    let times = least_ns_in_turns(|| pair.prove(), x25519_exchange());
    report(Row::new("prove", PEER, times).target(230.0, 370.0));
    let times = least_ns_in_turns(|| pair.verify(), x25519_exchange());
    report(Row::new("verify", PEER, times).target(140.0, 250.0));
    let times = least_ns_in_turns(|| pair.derive_new(), x25519_exchange());
    report(Row::new("derive-new", PEER, times).target(6.0, 16.0));
    let times = least_ns_in_turns(|| pair.derive_prepared(), x25519_exchange());
    report(Row::new("derive-prepared", PEER, times).target(0.25, 0.55));
}
