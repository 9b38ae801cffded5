use std::fmt;
use std::marker::PhantomData;

use rand_core::CryptoRng;
use subtle::Choice;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::{Ring, Scalar};
use crate::arith::{Modulus, NttPlan, OutOfRange, Packing};
use crate::kernel::aligned::AlignedWords;
use crate::kernel::pointwise::{self, Operation};
use crate::sample;

/// What the entries of a polynomial are: [`Coeff`] or [`Ntt`].
pub trait Domain: sealed::Domain + Copy + Eq + fmt::Debug + Send + Sync + 'static {}

pub(super) mod sealed {
    pub trait Domain {
        /// The parameter set in the header of an encoding.
        const TAG: u8;
        const NAME: &str;
    }
}

/// The entries are coefficients, from the constant term up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coeff {}

/// The entries are values, in the order of [`NttPlan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ntt {}

impl Domain for Coeff {}
impl Domain for Ntt {}

impl sealed::Domain for Coeff {
    const TAG: u8 = 0;
    const NAME: &str = "coefficients";
}

impl sealed::Domain for Ntt {
    const TAG: u8 = 1;
    const NAME: &str = "NTT values";
}

/// An element of a [`Ring`], as one list of residues for each prime.
///
/// Coefficients do not multiply, and the two domains do not mix:
///
/// ```compile_fail,E0369
/// # use lattice_core::ring::{Coeff, Poly};
/// fn square(a: Poly<Coeff>) -> Poly<Coeff> { a.clone() * &a }
/// ```
#[derive(Clone)]
pub struct Poly<D: Domain> {
    ring: Ring,
    words: AlignedWords,
    domain: PhantomData<D>,
}

impl<D: Domain> Poly<D> {
    pub(crate) const IS_TRANSFORMED: bool = D::TAG == <Ntt as sealed::Domain>::TAG;

    /// Zero.
    pub fn zero(ring: &Ring) -> Self {
        let words = AlignedWords::zeroed(ring.degree() * ring.moduli().len());
        Self { ring: ring.clone(), words, domain: PhantomData }
    }

    /// From all residues modulo the first prime, then all modulo the second, and so on.
    ///
    /// # Panics
    /// Unless there is one residue for each entry and prime.
    pub fn from_residues(ring: &Ring, residues: &[u64]) -> Result<Self, OutOfRange> {
        let mut poly = Self::zero(ring);
        poly.words.copy_from_slice(residues);
        for (prime, (q, row)) in poly.rows().enumerate() {
            Packing::below(q.value()).check(row).map_err(|mut error| {
                error.index += prime * ring.degree();
                error
            })?;
        }
        Ok(poly)
    }

    /// A uniform element, drawn with [`sample::uniform`] prime by prime.
    pub fn uniform(ring: &Ring, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::from_rows(ring, |q, row| sample::uniform(rng, q.value(), row))
    }

    /// A uniform public element, drawn with the faster [`sample::uniform_vartime`].
    pub fn uniform_vartime(ring: &Ring, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::from_rows(ring, |q, row| sample::uniform_vartime(rng, q.value(), row))
    }

    /// The ring.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// The residues, in the order of [`from_residues`](Self::from_residues).
    pub fn residues(&self) -> &[u64] {
        &self.words
    }

    /// Multiplies by an integer.
    pub fn scale(&mut self, factor: i128) {
        self.update(|q, _| Operation::Scale(q.reduce_signed(factor)));
    }

    /// Multiplies by an integer modulo `Q`.
    pub fn scale_by(&mut self, factor: &Scalar) {
        let residues = factor.residues_for(&self.ring);
        self.update(|_, prime| Operation::Scale(residues[prime]));
    }

    /// Adds `other * factor`.
    pub fn add_scaled(&mut self, other: &Self, factor: &Scalar) {
        self.assert_same_ring(other);
        let residues = factor.residues_for(&self.ring);
        self.update(|_, prime| Operation::AddScaled(other.row(prime), residues[prime]));
    }

    /// The same element modulo some of its primes.
    ///
    /// # Panics
    /// If the degrees differ, or `to` has a prime that this ring lacks.
    #[must_use]
    pub fn restrict(&self, to: &Ring) -> Self {
        assert_eq!(self.ring.degree(), to.degree(), "the rings have different degrees");
        Self::from_rows(to, |p, row| {
            let (_, source) = self.rows().find(|(q, _)| *q == p).expect("a prime of this ring");
            row.copy_from_slice(source);
        })
    }

    /// `fill` must leave each row reduced.
    pub(crate) fn from_rows(ring: &Ring, mut fill: impl FnMut(&Modulus, &mut [u64])) -> Self {
        let mut poly = Self::zero(ring);
        poly.rows_mut().for_each(|(q, row)| fill(q, row));
        poly
    }

    /// The caller must leave each row reduced.
    pub(crate) fn residues_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    pub(crate) fn row(&self, prime: usize) -> &[u64] {
        &self.words[prime * self.ring.degree()..][..self.ring.degree()]
    }

    pub(crate) fn row_mut(&mut self, prime: usize) -> &mut [u64] {
        &mut self.words[prime * self.ring.degree()..][..self.ring.degree()]
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = (&Modulus, &[u64])> {
        self.ring.moduli().iter().enumerate().map(|(prime, q)| (q, self.row(prime)))
    }

    pub(crate) fn rows_mut(&mut self) -> impl Iterator<Item = (&Modulus, &mut [u64])> {
        let (degree, mut rest) = (self.ring.degree(), &mut self.words[..]);
        self.ring.moduli().iter().map_while(move |q| Some((q, rest.split_off_mut(..degree)?)))
    }

    /// Applies to each row the operation that its prime and number call for.
    pub(super) fn update<'a>(&mut self, operation: impl Fn(&Modulus, usize) -> Operation<'a>) {
        let backend = self.ring.0.backend;
        for (prime, (q, row)) in self.rows_mut().enumerate() {
            pointwise::apply(backend, q, row, operation(q, prime));
        }
    }

    pub(super) fn assert_same_ring(&self, other: &Self) {
        assert_eq!(self.ring, other.ring, "the polynomials are from different rings");
    }

    /// Transforms in place, unless the domain stays the same.
    pub(crate) fn into_domain<To: Domain>(mut self) -> Poly<To> {
        let ring = self.ring.clone();
        if To::TAG != D::TAG {
            let each = if Self::IS_TRANSFORMED { NttPlan::inverse } else { NttPlan::forward };
            ring.plans().iter().zip(self.rows_mut()).for_each(|(plan, (_, row))| each(plan, row));
        }
        Poly { ring, words: self.words, domain: PhantomData }
    }
}

impl Poly<Coeff> {
    /// From the lowest coefficients, which may be `i8` to `i128`. The rest are zero.
    ///
    /// # Panics
    /// If there are more than the degree.
    pub fn from_signed<T: Copy + Into<i128>>(ring: &Ring, coefficients: &[T]) -> Self {
        assert!(coefficients.len() <= ring.degree(), "more coefficients than the degree");
        Self::from_rows(ring, |q, row| {
            row.iter_mut().zip(coefficients).for_each(|(x, &c)| *x = q.reduce_signed(c.into()));
        })
    }

    /// Coefficients from [`sample::ternary`].
    pub fn ternary(ring: &Ring, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::small(ring, |coefficients| sample::ternary(rng, coefficients))
    }

    /// Coefficients from [`sample::centred_binomial`].
    ///
    /// # Panics
    /// Unless `eta` is from 1 to 32.
    pub fn centred_binomial(ring: &Ring, eta: u32, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::small(ring, |coefficients| sample::centred_binomial(rng, eta, coefficients))
    }

    fn small(ring: &Ring, draw: impl FnOnce(&mut [i8])) -> Self {
        let mut coefficients = Zeroizing::new(vec![0; ring.degree()]);
        draw(&mut coefficients);
        Self::from_small(ring, &coefficients)
    }

    /// The product with `X^exponent`. The time depends on the exponent.
    #[must_use]
    pub fn mul_monomial_vartime(&self, exponent: usize) -> Self {
        let mut product = Self::zero(&self.ring);
        product.add_rotation_vartime(self, exponent);
        product
    }

    /// Adds `other * X^exponent`. The time depends on the exponent.
    pub fn add_rotation_vartime(&mut self, other: &Self, exponent: usize) {
        self.assert_same_ring(other);
        let (degree, backend) = (self.ring.degree(), self.ring.0.backend);
        let (shift, negated) = (exponent & (degree - 1), exponent & degree != 0);
        for (prime, (q, row)) in self.rows_mut().enumerate() {
            // What passes `X^degree` an odd number of times changes sign.
            let (low, high) = row.split_at_mut(shift);
            let (kept, wrapped) = other.row(prime).split_at(degree - shift);
            for (target, source, negated) in [(high, kept, negated), (low, wrapped, !negated)] {
                let operation = if negated { Operation::Sub } else { Operation::Add };
                let whole_vectors = source.len() & !7;
                let (front, back) = target.split_at_mut(whole_vectors);
                pointwise::apply(backend, q, front, operation(&source[..whole_vectors]));
                pointwise::apply(backend, q, back, operation(&source[whole_vectors..]));
            }
        }
    }

    /// Transforms in place.
    pub fn into_ntt(self) -> Poly<Ntt> {
        self.into_domain()
    }
}

impl Poly<Ntt> {
    /// The polynomial at `1 / X`. A product with it is the transpose of a product with `self`.
    #[must_use]
    pub fn conjugate(mut self) -> Self {
        // Opposite ends of a transform hold the values at inverse roots.
        self.rows_mut().for_each(|(_, row)| row.reverse());
        self
    }

    /// Adds `a * b`.
    pub fn add_product(&mut self, a: &Self, b: &Self) {
        self.assert_same_ring(a);
        self.assert_same_ring(b);
        self.update(|_, prime| Operation::AddProduct(a.row(prime), b.row(prime)));
    }

    /// Transforms back in place.
    pub fn into_coeff(self) -> Poly<Coeff> {
        self.into_domain()
    }
}

crate::secret::constant_time_equality!(Poly<D: Domain>, |this, other| {
    let pairs = this.words.iter().zip(other.words.iter());
    let difference = pairs.fold(0, |bits, (a, b)| bits | (a ^ b));
    Choice::from(u8::from(this.ring == other.ring)) & difference.ct_eq(&0)
});

impl<D: Domain> ZeroizeOnDrop for Poly<D> {}

crate::redacted_debug!(Poly<D: Domain>, |poly| { ring: poly.ring, holds: D::NAME });
