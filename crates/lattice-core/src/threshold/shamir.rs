//! Shamir sharing of polynomials, entry by entry and prime by prime.

use rand_core::CryptoRng;

use crate::arith::{Modulus, NttPlan};
use crate::kernel::aligned::AlignedWords;
use crate::ring::{Domain, Poly, Ring, Scalar};
use crate::{ParameterError, sample};

/// Entries that are dealt together, so that whole cache lines are written to each share.
const BLOCK: usize = 16;

/// The points at which shares are taken: distinct and non-zero modulo every prime of a ring.
///
/// They are indexed from 0, and serve every ring with the same primes.
#[derive(Clone, Debug)]
#[doc(alias("Shamir", "secret sharing"))]
pub struct Points {
    moduli: Vec<Modulus>,
    /// One list for each prime.
    residues: Vec<Vec<u64>>,
    /// If the points are those of a transform, that transform for each prime.
    plans: Option<Vec<NttPlan>>,
}

impl Points {
    /// The most points.
    pub const MAX: usize = NttPlan::MAX_DEGREE;

    /// These integers.
    pub fn new(ring: &Ring, points: &[u64]) -> Result<Self, ParameterError> {
        check_count(points.len())?;
        let reduce = |q: &Modulus| {
            let residues: Vec<u64> = points.iter().map(|&x| q.reduce(x.into())).collect();
            check_points(q, &residues).map(|()| residues)
        };
        let residues = ring.moduli().iter().map(reduce).collect::<Result<_, _>>()?;
        Ok(Self { moduli: ring.moduli().to_vec(), residues, plans: None })
    }

    /// The integers from 1 to `count`.
    pub fn consecutive(ring: &Ring, count: usize) -> Result<Self, ParameterError> {
        check_count(count)?;
        Self::new(ring, &Vec::from_iter(1..=count as u64))
    }

    /// The first `count` entries of the [transform](NttPlan) of `X`, at the least length that has
    /// so many. Dealing then takes one transform for each entry, in place of `count * t` products.
    pub fn roots_of_unity(ring: &Ring, count: usize) -> Result<Self, ParameterError> {
        check_count(count)?;
        let length = count.next_power_of_two().max(2);
        let plan = |&q| NttPlan::with_backend(q, length, ring.backend());
        let plans: Vec<NttPlan> = ring.moduli().iter().map(plan).collect::<Result<_, _>>()?;
        let roots = |plan: &NttPlan| {
            let mut x = vec![0; length];
            x[1] = 1;
            plan.forward(&mut x);
            x.truncate(count);
            x
        };
        let residues = plans.iter().map(roots).collect();
        Ok(Self { moduli: ring.moduli().to_vec(), residues, plans: Some(plans) })
    }

    /// The number of points.
    pub fn count(&self) -> usize {
        self.residues[0].len()
    }

    /// One share for each point. Any `threshold` of them give the secret, and fewer give nothing.
    ///
    /// Prime by prime and entry by entry, the coefficients of degree 1 to `threshold - 1` come from
    /// [`sample::uniform`]. That holds in every release, so a seed can stand for a dealing.
    pub fn deal<D: Domain>(
        &self,
        secret: &Poly<D>,
        threshold: usize,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Vec<Poly<D>>, ParameterError> {
        assert_eq!(self.moduli, secret.ring().moduli(), "the points are for other primes");
        ParameterError::check_range("the threshold", threshold, 1, self.count())?;
        let (block, drawn) = (BLOCK.min(secret.ring().degree()), threshold - 1);
        let length = self.count().next_power_of_two().max(2);
        let mut shares = vec![Poly::zero(secret.ring()); self.count()];
        let mut coefficients = AlignedWords::zeroed(block * drawn);
        let mut values = AlignedWords::zeroed(block * length);
        for (prime, (q, row)) in secret.rows().enumerate() {
            for first in (0..row.len() >> block.ilog2()).map(|number| number * block) {
                sample::uniform(rng, q.value(), &mut coefficients);
                for entry in 0..block {
                    let higher = &coefficients[entry * drawn..][..drawn];
                    let values = &mut values[entry * length..][..length];
                    self.evaluate(prime, row[first + entry], higher, values);
                }
                for (point, share) in shares.iter_mut().enumerate() {
                    for (entry, x) in share.row_mut(prime)[first..][..block].iter_mut().enumerate()
                    {
                        *x = values[entry * length + point];
                    }
                }
            }
        }
        Ok(shares)
    }

    /// The factor of share `index` in the sum that gives the secret from the shares in `set`.
    ///
    /// The set must hold `index` exactly once.
    pub fn lagrange(&self, index: usize, set: &[usize]) -> Result<Scalar, ParameterError> {
        let mut seen = vec![false; self.count()];
        for &member in set {
            ParameterError::check_range("a point's index", member, 0, self.count() - 1)?;
            if std::mem::replace(&mut seen[member], true) {
                return Err(ParameterError::NotOnceInSet(member));
            }
        }
        if seen.get(index) != Some(&true) {
            return Err(ParameterError::NotOnceInSet(index));
        }
        Ok(Scalar::from_fn(&self.moduli, |prime, q| {
            let (x, mut numerator, mut denominator) = (&self.residues[prime], 1, 1);
            for &other in set.iter().filter(|&&other| other != index) {
                numerator = q.mul(numerator, x[other]);
                denominator = q.mul(denominator, q.sub(x[other], x[index]));
            }
            q.mul(numerator, q.inverse(denominator))
        }))
    }

    /// The secret behind these shares, each with its point's index. Too few give a wrong value.
    pub fn interpolate<D: Domain>(
        &self,
        shares: &[(usize, &Poly<D>)],
    ) -> Result<Poly<D>, ParameterError> {
        ParameterError::check_range("the number of shares", shares.len(), 1, self.count())?;
        let set: Vec<usize> = shares.iter().map(|&(index, _)| index).collect();
        let mut secret = Poly::zero(shares[0].1.ring());
        for &(index, share) in shares {
            secret.add_scaled(share, &self.lagrange(index, &set)?);
        }
        Ok(secret)
    }

    /// Starts `values` with the polynomial's value at each point.
    fn evaluate(&self, prime: usize, constant: u64, higher: &[u64], values: &mut [u64]) {
        if let Some(plans) = &self.plans {
            values.fill(0);
            values[0] = constant;
            values[1..=higher.len()].copy_from_slice(higher);
            return plans[prime].forward(values);
        }
        let q = &self.moduli[prime];
        for (value, &x) in values.iter_mut().zip(&self.residues[prime]) {
            *value = q.add(constant, higher.iter().rfold(0, |sum, &c| q.mul(q.add(sum, c), x)));
        }
    }
}

fn check_count(count: usize) -> Result<(), ParameterError> {
    ParameterError::check_range("the number of points", count, 1, Points::MAX)
}

fn check_points(q: &Modulus, residues: &[u64]) -> Result<(), ParameterError> {
    let (prime, mut indices) = (q.value(), std::collections::BTreeMap::new());
    for (index, &x) in residues.iter().enumerate() {
        if x == 0 {
            return Err(ParameterError::ZeroPoint { index, prime });
        }
        if let Some(first) = indices.insert(x, index) {
            return Err(ParameterError::RepeatedPoint { first, second: index, prime });
        }
    }
    Ok(())
}
