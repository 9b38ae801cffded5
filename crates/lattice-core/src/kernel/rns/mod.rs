//! Exact RNS base conversion: changes of the primes that integers are held modulo.
//!
//! An integer is `d0 + q0 (d1 + q1 (d2 + ...))` with each digit in `(-qi/2, qi/2)`. As all primes
//! are odd, these sums are exactly the integers in `(-Q/2, Q/2)`, so no comparison is needed.
//! Garner's algorithm finds the digits, and Horner's rule sums them modulo another prime.
//!
//! Slices hold one row of residues for each prime. A row's length is a power of two or a multiple
//! of 32.

mod portable;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vector;

use crate::Backend;
use crate::modulus::Modulus;

/// The most primes on either side, so that the digits fit on the stack.
pub(crate) const MAX_PRIMES: usize = 32;

/// A constant modulo a prime, ready for products in words and in doubles.
#[derive(Clone, Copy)]
struct Factor {
    value: u64,
    /// Shoup's `floor(value * 2^64 / q)`.
    quotient: u64,
    /// The centred value, and that over `q`.
    #[cfg(target_arch = "x86_64")]
    doubles: [f64; 2],
}

impl Factor {
    fn new(q: &Modulus, value: u64) -> Self {
        Self {
            value,
            quotient: q.divide(u128::from(value) << 64).0,
            #[cfg(target_arch = "x86_64")]
            doubles: [q.centre(value) as f64, q.centre(value) as f64 / q.value() as f64],
        }
    }
}

/// A prime, with a constant for each of some others.
#[derive(Clone)]
struct Prime {
    modulus: Modulus,
    factors: Vec<Factor>,
}

impl Prime {
    /// Each constant is a function of another prime's residue.
    fn new(modulus: Modulus, others: &[Modulus], function: impl Fn(u64) -> u64) -> Self {
        let factor =
            |q: &Modulus| Factor::new(&modulus, function(modulus.reduce(q.value().into())));
        Self { modulus, factors: others.iter().map(factor).collect() }
    }
}

/// The primes that integers start from, each with the inverses of those before it.
#[derive(Clone)]
pub(crate) struct Radix {
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "there is one back end"))]
    backend: Backend,
    primes: Vec<Prime>,
}

impl Radix {
    pub(crate) fn new(backend: Backend, moduli: &[Modulus]) -> Self {
        let prime = |(i, &q): (usize, &Modulus)| Prime::new(q, &moduli[..i], |x| q.inverse(x));
        Self { backend, primes: moduli.iter().enumerate().map(prime).collect() }
    }

    /// Writes a row of digits for each prime, in two's complement.
    pub(crate) fn digits(&self, from: &[u64], digits: &mut [u64], len: usize) {
        self.run(from, digits, len, Output::Digits);
    }

    /// Writes the centred integers modulo each target.
    pub(crate) fn lift(&self, from: &[u64], targets: &Targets, to: &mut [u64], len: usize) {
        self.run(from, to, len, Output::Residues(&targets.0, None));
    }

    /// Divides by `Q` and rounds, given the same integers modulo `Q` and modulo other primes.
    pub(crate) fn divide(&self, from: &[u64], divisor: &Divisor, to: &mut [u64], len: usize) {
        self.run(from, to, len, Output::Residues(&divisor.targets.0, Some(&divisor.inverses)));
    }

    fn run(&self, from: &[u64], to: &mut [u64], len: usize, output: Output<'_>) {
        let rows = match output {
            Output::Digits => self.primes.len(),
            Output::Residues(targets, _) => targets.len(),
        };
        assert!(from.len() == self.primes.len() * len && to.len() == rows * len);
        #[cfg(target_arch = "x86_64")]
        if super::simd::on_widest!(self.backend, |s| {
            vector::run(s, self, from, to, len, output).is_some()
        }) {
            return;
        }
        portable::run(self, from, to, len, output);
    }
}

/// The primes that integers are lifted to, each with the residues of those they start from.
#[derive(Clone)]
pub(crate) struct Targets(Vec<Prime>);

impl Targets {
    pub(crate) fn new(from: &[Modulus], to: &[Modulus]) -> Self {
        Self(to.iter().map(|&p| Prime::new(p, from, |x| x)).collect())
    }
}

/// Targets that share no prime with `Q`, each with `1 / Q`.
#[derive(Clone)]
pub(crate) struct Divisor {
    targets: Targets,
    inverses: Vec<Factor>,
}

impl Divisor {
    pub(crate) fn new(from: &[Modulus], to: &[Modulus]) -> Self {
        let inverse = |p: &Modulus| Factor::new(p, p.inverse(product_modulo(p, from)));
        Self { targets: Targets::new(from, to), inverses: to.iter().map(inverse).collect() }
    }
}

/// The product of some primes, modulo another.
pub(crate) fn product_modulo(p: &Modulus, primes: &[Modulus]) -> u64 {
    primes.iter().fold(1, |product, q| p.mul(product, q.value()))
}

#[derive(Clone, Copy)]
enum Output<'a> {
    Digits,
    /// With inverses, each lifted value is subtracted from what its place held, which makes a
    /// multiple of `Q`, and that is divided.
    Residues(&'a [Prime], Option<&'a [Factor]>),
}
