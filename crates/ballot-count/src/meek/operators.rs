//! The operators that `stv-rs` asks of a number.
//!
//! Only products and the assigning forms are charged as work. It uses the others for its log too,
//! and a count must not depend on whether a logger listens.

use std::cmp::Ordering;
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

use num::{BigInt, One, Zero};
use stv_rs::arithmetic::RationalRef;

use super::number::Number;

macro_rules! binary {
    ($name:ident $method:ident, $(($left:ty, $right:ty))*, |$x:ident, $y:ident| $body:expr) => {$(
        impl $name<$right> for $left {
            type Output = Number;

            #[inline]
            fn $method(self, other: $right) -> Number {
                let ($x, $y) = (&self, &other);
                $body
            }
        }
    )*};
}

macro_rules! assign {
    ($name:ident $method:ident, $($right:ty),*; |$x:ident, $y:ident| $body:expr) => {$(
        impl $name<$right> for Number {
            #[inline]
            fn $method(&mut self, other: $right) {
                let ($x, $y) = (&*self, &other);
                *self = $body.charged();
            }
        }
    )*};
}

fn divided(number: &Number, by: &BigInt) -> Number {
    number.times(&Number::fraction(&BigInt::one(), by))
}

binary!(Add add, (Number, Number) (Number, &Number) (&Number, &Number), |x, y| x.plus(1, y));
binary!(Sub sub, (Number, Number) (Number, &Number) (&Number, &Number), |x, y| x.plus(-1, y));
binary!(Mul mul, (Number, Number) (Number, &Number) (&Number, &Number), |x, y| x.times(y).charged());
binary!(Mul mul, (Number, BigInt) (&Number, &BigInt), |x, y| x.times(&Number::whole(y)).charged());
binary!(Div div, (Number, BigInt) (&Number, &BigInt), |x, y| divided(x, y));
assign!(AddAssign add_assign, Number, &Number; |x, y| x.plus(1, y));
assign!(SubAssign sub_assign, Number, &Number; |x, y| x.plus(-1, y));
assign!(MulAssign mul_assign, Number, &Number; |x, y| x.times(y));
assign!(DivAssign div_assign, &BigInt; |x, y| divided(x, y));

impl RationalRef<&BigInt, Number> for &Number {}

impl Zero for Number {
    #[inline]
    fn zero() -> Self {
        Self::ZERO
    }

    #[inline]
    fn is_zero(&self) -> bool {
        self.is_nothing()
    }
}

impl One for Number {
    #[inline]
    fn one() -> Self {
        Self::ONE
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.compare(other).is_eq()
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.compare(other))
    }
}

impl Sum for Number {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl<'a> Sum<&'a Self> for Number {
    fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl Product for Number {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(Self::ONE, Mul::mul)
    }
}
