//! Folds equations by a uniform polynomial `σ` for each.
//!
//! The constant term of `σ·y` is the inner product of `y` with `σ(1/X)`. Pushing `σ` through each
//! form down to its unknowns therefore gives their coefficients, and `σ·target` gives the target.

use std::collections::BTreeMap;

use crypto_bigint::U256;
use lattice_core::arith::Modulus;
use lattice_core::ring::{Ntt, Poly, Vector};
use lattice_core::sample::Blake3Prg;

use super::form::{Form, Term};
use crate::params::FOLD_BITS;
use crate::{Block, Sum};

/// The equations whose rings have the same primes. They share their sums.
#[derive(Clone)]
pub(super) struct System<'a>(Vec<(Form<'a>, Poly<Ntt>)>);

/// What each unknown has been multiplied by so far, if it has appeared.
type Factors = BTreeMap<usize, Poly<Ntt>>;

impl<'a> System<'a> {
    pub(super) fn new(form: Form<'a>, target: Poly<Ntt>) -> Self {
        Self(vec![(form, target)])
    }

    pub(super) fn push(&mut self, form: Form<'a>, target: Poly<Ntt>) {
        self.0.push((form, target));
    }

    pub(super) fn primes(&self) -> &[Modulus] {
        self.0[0].1.ring().moduli()
    }

    /// An equation may be false modulo one prime only, so the least decides.
    pub(super) fn repeats(&self) -> usize {
        let least = self.primes().iter().map(Modulus::value).fold(u64::MAX, u64::min);
        let next = |power: &U256| Some(power.wrapping_mul(&U256::from_u64(least)));
        let powers = std::iter::successors(Some(U256::ONE), next);
        powers.take_while(|power| power.bit_width() <= FOLD_BITS).count()
    }

    /// One sum for each prime.
    pub(super) fn fold(&self, unknowns: &[Block], challenge: &mut Blake3Prg) -> Vec<Sum> {
        let (mut factors, mut targets) = (Factors::new(), vec![0; self.primes().len()]);
        for (form, target) in &self.0 {
            let sigma = Poly::uniform_vartime(target.ring(), challenge);
            push_down(form, &sigma, &mut factors);
            let (product, degree) = (sigma * target, target.ring().degree());
            for (prime, (q, total)) in self.primes().iter().zip(&mut targets).enumerate() {
                *total = q
                    .add(*total, constant_term(q, &product.residues()[prime * degree..][..degree]));
            }
        }

        let integers = unknowns.iter().map(|block| block.len).sum();
        let (mut coefficients, mut start) = (vec![vec![0; integers]; targets.len()], 0);
        for (index, Block { len, .. }) in unknowns.iter().enumerate() {
            if let Some(factor) = factors.remove(&index) {
                let factor = factor.conjugate().into_coeff();
                for (prime, sum) in coefficients.iter_mut().enumerate() {
                    sum[start..][..*len].copy_from_slice(&factor.residues()[prime * len..][..*len]);
                }
            }
            start += len;
        }
        let sums = coefficients.into_iter().zip(targets);
        sums.map(|(coefficients, target)| Sum::Narrow { coefficients, target }).collect()
    }
}

/// It is the mean of the values.
fn constant_term(q: &Modulus, values: &[u64]) -> u64 {
    let total = values.iter().fold(0, |total: u128, &value| total.wrapping_add(value.into()));
    q.mul(q.reduce(total), q.inverse(values.len() as u64))
}

fn push_down(form: &Form<'_>, sigma: &Poly<Ntt>, factors: &mut Factors) {
    for term in &form.0 {
        match term {
            Term::Unknown(unknown) => {
                *factors.entry(unknown.index).or_insert_with(|| Poly::zero(sigma.ring())) += sigma;
            }
            Term::Multiple(factor, form) => {
                let mut sigma = sigma.clone();
                sigma.scale(*factor);
                push_down(form, &sigma, factors);
            }
            Term::Product(factor, form) => push_down(form, &(sigma * factor.as_ref()), factors),
            Term::Cut(window, part, form) => {
                // The transpose of cutting is embedding.
                let parts = Vector::from_fn(window.parts(), |index| match index == *part {
                    true => sigma.clone().conjugate().into_coeff(),
                    false => Poly::zero(sigma.ring()),
                });
                push_down(form, &window.embed(&parts).into_ntt().conjugate(), factors);
            }
        }
    }
}
