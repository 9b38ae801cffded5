//! Ring arithmetic that counts itself, so that [`local`](crate::local) can report what a step costs.

use std::cell::Cell;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

use lattice_core::ring::{Coeff, Domain, Ntt, Poly, Scalar, Vector};

use crate::proof::Integer;

/// Time and arithmetic, counted as it is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// By the wall clock.
    pub time: Duration,
    /// Products of two ring elements, in any of the rings. Those with an integer or a monomial
    /// are not counted.
    pub products: u64,
    /// Sums and differences of two ring elements.
    pub sums: u64,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.time += other.time;
        self.products += other.products;
        self.sums += other.sums;
    }
}

/// The work of one party, with the proofs apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// Everything but the proofs.
    pub protocol: Work,
    /// Making proofs, rejected attempts included.
    pub proving: Work,
    /// Checking the proofs of others.
    pub checking: Work,
}

impl Cost {
    /// The sum of the three parts.
    pub fn total(&self) -> Work {
        let mut total = self.protocol;
        total += self.proving;
        total += self.checking;
        total
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.protocol += other.protocol;
        self.proving += other.proving;
        self.checking += other.checking;
    }
}

thread_local! {
    /// `None` outside [`measure`], where no clock is read.
    static COST: Cell<Option<Cost>> = const { Cell::new(None) };
}

/// Runs `work` on this thread, and says what it cost.
pub(crate) fn measure<T>(work: impl FnOnce() -> T) -> (T, Cost) {
    let outer = COST.replace(Some(Cost::default()));
    let start = Instant::now();
    let result = work();
    let mut cost = COST.replace(outer).unwrap_or_default();
    cost.protocol.time = start.elapsed().saturating_sub(cost.proving.time + cost.checking.time);
    (result, cost)
}

/// Books all of `work` to one part of the cost.
pub(crate) fn book<T>(part: fn(&mut Cost) -> &mut Work, work: impl FnOnce() -> T) -> T {
    let Some(mut cost) = COST.get() else { return work() };
    let (result, inner) = measure(work);
    *part(&mut cost) += inner.total();
    COST.set(Some(cost));
    result
}

pub(crate) fn count(products: usize, sums: usize) {
    if let Some(mut cost) = COST.get() {
        cost.protocol.products += products as u64;
        cost.protocol.sums += sums as u64;
        COST.set(Some(cost));
    }
}

/// Counted sums, of polynomials or of vectors.
pub(crate) trait Sums: Sized {
    fn increase(&mut self, other: &Self);
    fn minus(self, other: &Self) -> Self;

    fn plus(mut self, other: &Self) -> Self {
        self.increase(other);
        self
    }
}

impl<D: Domain> Sums for Poly<D> {
    fn increase(&mut self, other: &Self) {
        count(0, 1);
        *self += other;
    }

    fn minus(self, other: &Self) -> Self {
        count(0, 1);
        self - other
    }
}

impl<D: Domain> Sums for Vector<D> {
    fn increase(&mut self, other: &Self) {
        count(0, other.len());
        *self += other;
    }

    fn minus(self, other: &Self) -> Self {
        count(0, other.len());
        self - other
    }
}

/// Counted products.
pub(crate) trait Products {
    fn times(self, other: &Self) -> Self;
    fn plus_product(self, a: &Self, b: &Self) -> Self;
}

impl Products for Poly<Ntt> {
    fn times(self, other: &Self) -> Self {
        count(1, 0);
        self * other
    }

    fn plus_product(mut self, a: &Self, b: &Self) -> Self {
        count(1, 1);
        self.add_product(a, b);
        self
    }
}

/// Counted sums with a multiple of another polynomial.
pub(crate) trait Multiples {
    fn plus_scaled(self, other: &Self, factor: &Scalar) -> Self;
    fn plus_short<I: Integer>(self, coefficients: &[I]) -> Self;
    fn plus_scaled_short(self, coefficients: &[i64], factor: &Scalar) -> Self;

    /// Adds `X^exponent · other`, where `X` is the variable of the signature ring, whose degree is
    /// given. In a larger ring it acts as a power of that ring's variable.
    fn add_shifted(&mut self, other: &Self, exponent: usize, degree: usize);
}

impl Multiples for Poly<Coeff> {
    fn plus_scaled(mut self, other: &Self, factor: &Scalar) -> Self {
        count(0, 1);
        self.add_scaled(other, factor);
        self
    }

    fn plus_short<I: Integer>(mut self, coefficients: &[I]) -> Self {
        count(0, 1);
        I::add_to(&mut self, coefficients);
        self
    }

    fn plus_scaled_short(mut self, coefficients: &[i64], factor: &Scalar) -> Self {
        count(0, 1);
        self.add_scaled_small(coefficients, factor);
        self
    }

    fn add_shifted(&mut self, other: &Self, exponent: usize, degree: usize) {
        count(0, 1);
        let stride = self.ring().degree() / degree;
        self.add_rotation_vartime(other, exponent % (2 * degree) * stride);
    }
}
