//! `cargo xtask compare proof`

mod kyber;

use lattice_core::arith::ntt_primes;
use lattice_core::ring::{Ntt, Poly, Ring};
use lattice_core::{sample, system_rng};
use lattice_proof::{Relation, prove, verify};

use super::Row;
use crate::timing::least_ns_in_turns;

pub(super) const METHOD: &str = "\
One core. The `kyber` rows prove `A·w = t` modulo 3329 for a ternary `w`, with a matrix of 4 by 8
polynomials of degree 256. The peer has its own parameters for that shape, at about 101 bits by its
account, and shows only a bound on the length of `w`. Its statement is compiled beforehand, and ours
is hashed beforehand. Those times are means, since the peer retries at random. The other rows prove a
Ring-LWE relation with 2^k ternary digits. Their yardstick is the time for 2^14 digits, scaled up by
`N log N`, and their times are the least seen.";

pub(super) fn run(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    kyber::run(report)?;
    let smallest = RingLwe::new(14)?;
    let (base, base_witness) = (smallest.relation()?, smallest.witness());
    let base_proof = prove(&base, &base_witness, &mut system_rng())?;
    for log_digits in [16, 18, 20] {
        let instance = RingLwe::new(log_digits)?;
        let (relation, witness) = (instance.relation()?, instance.witness());
        let proof = prove(&relation, &witness, &mut system_rng())?;
        verify(&relation, &proof)?;
        let growth = f64::from(log_digits << (log_digits - 14)) / 14.0;
        let mut row = |case, (ours, base): (f64, f64)| {
            report(
                Row::new(format!("{case}-2^{log_digits}"), "N log N", (ours, base * growth))
                    .at_most(1.0),
            );
        };
        let proving = |relation, witness| move || prove(relation, witness, &mut system_rng());
        row(
            "prove",
            least_ns_in_turns(proving(&relation, &witness[..]), proving(&base, &base_witness[..])),
        );
        row(
            "verify",
            least_ns_in_turns(|| verify(&relation, &proof), || verify(&base, &base_proof)),
        );
    }
    Ok(())
}

/// Independent samples `a·s + e` of degree 8,192, with a ternary `s` and `e` for each.
struct RingLwe {
    a: Poly<Ntt>,
    samples: Vec<Poly<Ntt>>,
    secrets: Vec<[i8; Self::DEGREE]>,
}

impl RingLwe {
    const DEGREE: usize = 8192;

    fn new(log_digits: u32) -> anyhow::Result<Self> {
        let ring = Ring::new(Self::DEGREE, ntt_primes(50, Self::DEGREE).take(1))?;
        let mut secrets = vec![[0; Self::DEGREE]; (1 << log_digits) / Self::DEGREE];
        sample::ternary(&mut system_rng(), secrets.as_flattened_mut());
        let a = Poly::uniform_vartime(&ring, &mut system_rng());
        let lift = |small: &[i8]| Poly::from_small(&ring, small).into_ntt();
        let samples = secrets.chunks(2).map(|pair| lift(&pair[0]) * &a + &lift(&pair[1])).collect();
        Ok(Self { a, samples, secrets })
    }

    fn relation(&self) -> anyhow::Result<Relation<'_>> {
        let mut relation = Relation::new("benchmark", b"");
        for sample in &self.samples {
            let [s, e] = [(); 2].map(|()| relation.unknown(Self::DEGREE, 1));
            relation = relation.require(self.a.ring(), &self.a * s + e, sample)?;
        }
        Ok(relation)
    }

    fn witness(&self) -> Vec<&[i8]> {
        self.secrets.iter().map(|secret| &secret[..]).collect()
    }
}
