//! Constant-time arithmetic modulo one prime, on which the kernels build.

use std::fmt;
use std::hint::black_box;
use std::iter::successors;

use crate::ParameterError;

/// An odd prime `q` below 2^62, with constant-time arithmetic on residues in `[0, q)`.
///
/// ```
/// use lattice_core::arith::Modulus;
///
/// let q = Modulus::new(12289)?;
/// assert_eq!(q.mul(q.inverse(3), 3), 1);
/// assert_eq!(q.centre(q.reduce_signed(-5)), -5);
/// # Ok::<(), lattice_core::ParameterError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Modulus {
    value: u64,
    /// `floor(2^128 / q)`, for Barrett's division.
    reciprocal: u128,
    /// Always 63, but hidden from the optimiser. With a literal it would see that a shifted sign
    /// is a mask, turn the mask into a selection, and at times the selection into a branch.
    sign_shift: u32,
}

impl Modulus {
    /// Checks that `value` is an odd prime below 2^62.
    pub fn new(value: u64) -> Result<Self, ParameterError> {
        let candidate = (value & 1 == 1 && (3..1 << 62).contains(&value)).then(|| Self {
            value,
            reciprocal: public_reciprocal(value),
            sign_shift: black_box(63),
        });
        candidate.filter(is_prime).ok_or(ParameterError::Modulus(value))
    }

    /// The prime.
    #[inline]
    pub fn value(&self) -> u64 {
        self.value
    }

    /// The number of bits that a residue needs.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.value.ilog2() + 1
    }

    /// `a + b`
    #[inline]
    pub fn add(&self, a: u64, b: u64) -> u64 {
        self.subtract_if_reached(a + b, self.value)
    }

    /// `a - b`
    #[inline]
    pub fn sub(&self, a: u64, b: u64) -> u64 {
        self.subtract_if_reached(a + self.value - b, self.value)
    }

    /// `-a`
    #[inline]
    pub fn neg(&self, a: u64) -> u64 {
        self.sub(0, a)
    }

    /// `a * b`
    #[inline]
    pub fn mul(&self, a: u64, b: u64) -> u64 {
        self.reduce(u128::from(a) * u128::from(b))
    }

    /// `base^exponent`. The time depends on the exponent, but not on the base.
    pub fn pow(&self, base: u64, exponent: u64) -> u64 {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
            let square = self.mul(power, power);
            if exponent >> bit & 1 == 1 { self.mul(square, base) } else { square }
        })
    }

    /// `1 / a`, or 0 for 0.
    pub fn inverse(&self, a: u64) -> u64 {
        self.pow(a, self.value - 2)
    }

    /// The residue of any unsigned integer.
    #[inline]
    pub fn reduce(&self, x: u128) -> u64 {
        self.divide(x).1
    }

    /// The residue of any signed integer.
    #[inline]
    pub fn reduce_signed(&self, x: i128) -> u64 {
        // Read as unsigned, a negative number is too large by 2^128.
        let wrap = (self.reciprocal as u64).wrapping_mul(self.value).wrapping_neg();
        self.sub(self.reduce(x as u128), wrap & self.sign_mask((x >> 64) as u64))
    }

    /// The representative of `a` in `(-q/2, q/2)`.
    #[inline]
    pub fn centre(&self, a: u64) -> i64 {
        let above_half = self.sign_mask((self.value >> 1).wrapping_sub(a));
        a.wrapping_sub(self.value & above_half) as i64
    }

    /// Rounds `a` to `bits` bits: `round(a * 2^bits / q) mod 2^bits`, for `bits` up to 62.
    #[inline]
    pub fn compress(&self, a: u64, bits: u32) -> u64 {
        let scaled = (u128::from(a) << bits) + u128::from(self.value >> 1);
        self.divide(scaled).0 & ((1 << bits) - 1)
    }

    /// Spreads a value of `bits` bits over the residues: `round(x * q / 2^bits)`, for `2^bits < q`.
    #[inline]
    pub fn decompress(&self, x: u64, bits: u32) -> u64 {
        ((u128::from(x) * u128::from(self.value) + (1 << bits >> 1)) >> bits) as u64
    }

    /// The low 64 bits of `floor(x / q)`, and `x mod q`, without a division instruction.
    #[inline]
    pub(crate) fn divide(&self, x: u128) -> (u64, u64) {
        let halves = |x: u128| (x >> 64, u128::from(x as u64));
        let ((x1, x0), (r1, r0)) = (halves(x), halves(self.reciprocal));
        let middle = (x1 * r0).wrapping_add(x0 * r1).wrapping_add((x0 * r0) >> 64);
        // This is `x * reciprocal / 2^128`, which falls short of the quotient by at most one.
        let estimate = ((x1 * r1) as u64).wrapping_add((middle >> 64) as u64);
        let excess = (x as u64).wrapping_sub(estimate.wrapping_mul(self.value));
        let excess = excess.wrapping_sub(self.value);
        let exact = self.sign_mask(excess);
        (estimate.wrapping_add(1).wrapping_add(exact), excess.wrapping_add(self.value & exact))
    }

    /// Takes `[0, 2 * bound)` to `[0, bound)`, for a bound below 2^63.
    #[inline]
    pub(crate) fn subtract_if_reached(&self, x: u64, bound: u64) -> u64 {
        let difference = x.wrapping_sub(bound);
        difference.wrapping_add(bound & self.sign_mask(difference))
    }

    /// All ones if the top bit is set, and zero if not.
    #[inline]
    pub(crate) fn sign_mask(&self, x: u64) -> u64 {
        (x as i64).wrapping_shr(self.sign_shift) as u64
    }
}

/// Miller and Rabin's test, with bases that no composite below 2^64 passes.
fn is_prime(candidate: &Modulus) -> bool {
    let minus_one = candidate.value() - 1;
    let twos = minus_one.trailing_zeros();
    let bases = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37].map(|base| candidate.reduce(base));
    bases.into_iter().filter(|&base| base != 0).all(|base| {
        let start = candidate.pow(base, minus_one >> twos);
        let squares = successors(Some(start), |&x| Some(candidate.mul(x, x)));
        start == 1 || squares.take(twos as usize).any(|x| x == minus_one)
    })
}

/// Kept out of line, so that the search for divisions in compiled code can excuse it by name.
#[inline(never)]
#[allow(clippy::integer_division_remainder_used, reason = "the modulus is public")]
fn public_reciprocal(odd: u64) -> u128 {
    u128::MAX / u128::from(odd)
}

impl fmt::Debug for Modulus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Modulus({})", self.value)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Modulus {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.value)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Modulus {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(u64::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
