//! The `approx` arithmetic of `stv-rs`: exact fractions, with keep factors rounded up to six places.
//!
//! Its own `ApproxRational` gives the same values, but allocates at each step, cannot be stopped,
//! and panics once a ballot passes through about 42 elected candidates.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use num::{BigInt, BigRational, Integer, One, ToPrimitive, Zero};
use stv_rs::arithmetic::Rational;

use super::work;

const MILLION: u32 = 1_000_000;

/// A numerator and a positive denominator. They are not reduced: most denominators are powers of
/// a million, so one divides the other.
#[derive(Clone, Debug)]
pub(super) enum Number {
    Small(i128, i128),
    Big(Box<(BigInt, BigInt)>),
}

use Number::{Big, Small};

impl Number {
    pub(super) const ZERO: Self = Small(0, 1);
    pub(super) const ONE: Self = Small(1, 1);

    pub(super) fn fraction(top: &BigInt, bottom: &BigInt) -> Self {
        match (top.to_i128(), bottom.to_i128()) {
            (Some(top), Some(bottom)) => Small(top, bottom),
            _ => Big(Box::new((top.clone(), bottom.clone()))),
        }
    }

    #[inline]
    pub(super) fn whole(value: &BigInt) -> Self {
        value.to_i64().map_or_else(|| Self::fraction(value, &BigInt::one()), |v| Small(v.into(), 1))
    }

    fn big(&self) -> Cow<'_, (BigInt, BigInt)> {
        match self {
            Small(top, bottom) => Cow::Owned(((*top).into(), (*bottom).into())),
            Big(parts) => Cow::Borrowed(parts),
        }
    }

    #[inline]
    pub(super) fn is_nothing(&self) -> bool {
        match self {
            Small(top, _) => *top == 0,
            Big(parts) => parts.0.is_zero(),
        }
    }

    /// Charges for having computed this number, roughly by the time that took.
    #[inline]
    pub(super) fn charged(self) -> Self {
        work::spend(match &self {
            Small(..) => 1,
            Big(parts) => 16 + parts.1.bits() / 32,
        });
        self
    }

    #[inline]
    pub(super) fn times(&self, other: &Self) -> Self {
        if self.is_nothing() || other.is_nothing() {
            return Self::ZERO;
        }
        if let (Small(a, b), Small(c, d)) = (self, other)
            && let (Some(top), Some(bottom)) = (a.checked_mul(*c), b.checked_mul(*d))
        {
            return Small(top, bottom);
        }
        self.big_times(other)
    }

    fn big_times(&self, other: &Self) -> Self {
        let (x, y) = (self.big(), other.big());
        Big(Box::new((&x.0 * &y.0, &x.1 * &y.1)))
    }

    /// `self + sign × other`, where `sign` is 1 or -1.
    #[inline]
    pub(super) fn plus(&self, sign: i8, other: &Self) -> Self {
        if other.is_nothing() {
            return self.clone();
        }
        if let (&Small(a, b), &Small(c, d)) = (self, other)
            && let Some(sum) = c.checked_mul(sign.into()).and_then(|c| small_sum(a, b, c, d))
        {
            return sum;
        }
        self.big_plus(sign, other)
    }

    fn big_plus(&self, sign: i8, other: &Self) -> Self {
        let (x, y) = (self.big(), other.big());
        // Euclid's way ends at once when one divides the other, and `num`'s binary way does not.
        let (mut common, mut rest) = (y.1.clone(), &x.1 % &y.1);
        while !rest.is_zero() {
            common %= &rest;
            std::mem::swap(&mut common, &mut rest);
        }
        let (for_x, for_y) = (&y.1 / &common, &x.1 / &common);
        Big(Box::new((&x.0 * &for_x + &y.0 * for_y * sign, &x.1 * for_x)))
    }

    pub(super) fn compare(&self, other: &Self) -> Ordering {
        let (x, y) = (self.big(), other.big());
        (&x.0 * &y.1).cmp(&(&y.0 * &x.1))
    }
}

/// `a/b + c/d`, if it fits.
#[inline]
fn small_sum(a: i128, b: i128, c: i128, d: i128) -> Option<Number> {
    let (for_a, for_c) = if b == d {
        return Some(Small(a.checked_add(c)?, b));
    } else if d == 1 {
        (1, b)
    } else if b == 1 {
        (d, 1)
    } else {
        let (mut common, mut rest) = (b.min(d), b.max(d) % b.min(d));
        while rest != 0 {
            (common, rest) = (rest, common % rest);
        }
        (d / common, b / common)
    };
    Some(Small(a.checked_mul(for_a)?.checked_add(c.checked_mul(for_c)?)?, b.checked_mul(for_a)?))
}

/// In millionths, rounded down, as the report's reader wants it.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.big();
        (&parts.0 * MILLION / &parts.1).fmt(f)
    }
}

impl Rational<BigInt> for Number {
    #[inline]
    fn from_int(value: BigInt) -> Self {
        Self::whole(&value)
    }

    #[inline]
    fn from_usize(value: usize) -> Self {
        Small(value as i128, 1)
    }

    fn ratio_i(top: BigInt, bottom: BigInt) -> Self {
        Self::fraction(&top, &bottom)
    }

    fn to_f64(&self) -> f64 {
        let (top, bottom) = self.big().into_owned();
        ToPrimitive::to_f64(&BigRational::new_raw(top, bottom)).unwrap_or(f64::NAN)
    }

    fn epsilon() -> Self {
        Self::ZERO
    }

    fn is_exact() -> bool {
        true
    }

    fn description() -> &'static str {
        "approx"
    }

    // The divisor is an elected candidate's votes, which never fall below the positive quota.
    fn div_up_as_keep_factor(&self, votes: &Self) -> Self {
        // This also pays for comparing every candidate with the quota.
        work::spend(4096);
        let (x, y) = (self.big(), votes.big());
        let millionths = Integer::div_ceil(&(&x.0 * &y.1 * MILLION), &(&x.1 * &y.0));
        Self::fraction(&millionths, &MILLION.into())
    }
}
