//! `cargo xtask compare core`

use lattice_core::Backend;

use super::Row;
use crate::ntt::{Direction, against_peer, largest_prime, middling_prime};

pub(super) const METHOD: &str = "\
One transform in place on one core, from reduced residues to reduced residues. Both inverses scale,
except the peer's in `unscaled-peer`. The peer gets its best plan for each prime. `ntt` uses the
largest 50-bit prime, which suits our fastest kernel; `any49`, `wide60` and `narrow30` use a prime
from the middle of that width. Times are the least seen.";

const PEER: &str = "tfhe-ntt";
const DIRECTIONS: [(&str, Direction); 2] =
    [("forward", Direction::Forward), ("inverse", Direction::Inverse)];

pub(super) fn run(report: &mut dyn FnMut(Row)) {
    let row = |case: String, modulus, degree, direction| {
        Row::new(case, PEER, against_peer(Backend::active(), modulus, degree, direction))
    };
    for degree in [1024, 4096, 8192, 32768] {
        let prime = largest_prime(50, degree);
        for (name, direction) in DIRECTIONS {
            let case = format!("ntt-{name}-{degree}");
            report(row(case, prime, degree, direction).target(0.8, 1.0 / 2.4));
        }
        report(row(format!("unscaled-peer-{degree}"), prime, degree, Direction::UnscaledInverse));
    }
    let degree = 4096;
    for (kind, bits) in [("any", 49), ("wide", 60), ("narrow", 30)] {
        let prime = middling_prime(bits, degree);
        for (name, direction) in DIRECTIONS {
            report(row(format!("{kind}{bits}-{name}-{degree}"), prime, degree, direction));
        }
    }
}
