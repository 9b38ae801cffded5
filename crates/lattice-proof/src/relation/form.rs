//! The left side of an equation, and the operators that build it.

use std::borrow::Cow;
use std::ops::{Add, Mul, Neg, Sub};

use lattice_core::ring::{Ntt, Poly, Ring, Window};
use lattice_wire::{Blake3, Message, Transcript};

use crate::StatementError;

/// A secret polynomial, as [`Relation::unknown`](crate::Relation::unknown) declared it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub(super) relation: usize,
    pub(super) index: usize,
}

/// A linear form in the unknowns, such as `&a * s + e * 257 - m`.
///
/// Forms and unknowns add and subtract. They multiply by an integer on the right, and by a public
/// polynomial, owned or borrowed, on the left.
#[derive(Clone, Debug)]
pub struct Form<'a>(pub(super) Vec<Term<'a>>);

#[derive(Clone, Debug)]
pub(super) enum Term<'a> {
    Unknown(Unknown),
    Multiple(i128, Form<'a>),
    Product(Cow<'a, Poly<Ntt>>, Form<'a>),
    Cut(Window, usize, Form<'a>),
}

impl<'a> Form<'a> {
    /// One part of [`Window::cut`] on this form's value, as a form over the window's ring.
    #[must_use]
    pub fn cut(self, window: &Window, part: usize) -> Self {
        Self(vec![Term::Cut(window.clone(), part, self)])
    }

    /// Checks that the form lies in this ring, and hashes all of it.
    pub(super) fn check_and_hash(
        &self,
        ring: &Ring,
        degree_of: &impl Fn(&Unknown) -> Option<usize>,
        hash: &mut Transcript<Blake3>,
    ) -> Result<(), StatementError> {
        hash.number(self.0.len() as u64);
        self.0.iter().try_for_each(|term| match term {
            Term::Unknown(unknown) => {
                hash.field("unknown").number(unknown.index as u64);
                let fits = degree_of(unknown) == Some(ring.degree());
                fits.then_some(()).ok_or(StatementError::Unknown)
            }
            Term::Multiple(factor, form) => {
                hash.field("multiple").field(factor.to_le_bytes());
                form.check_and_hash(ring, degree_of, hash)
            }
            Term::Product(factor, form) if factor.ring() == ring => {
                hash.field("product").field(factor.to_bytes());
                form.check_and_hash(ring, degree_of, hash)
            }
            Term::Cut(window, part, form) if window.ring() == ring && *part < window.parts() => {
                hash.field("cut").field(window.whole_ring().to_bytes());
                hash.number(window.step() as u64).number(*part as u64);
                form.check_and_hash(window.whole_ring(), degree_of, hash)
            }
            Term::Product(..) | Term::Cut(..) => Err(StatementError::Ring),
        })
    }
}

impl From<Unknown> for Form<'_> {
    fn from(unknown: Unknown) -> Self {
        Self(vec![Term::Unknown(unknown)])
    }
}

impl<'a> std::iter::Sum for Form<'a> {
    fn sum<I: Iterator<Item = Self>>(forms: I) -> Self {
        Self(forms.flat_map(|form| form.0).collect())
    }
}

/// Implements the operators on a form or an unknown, whose results have this lifetime.
macro_rules! operators {
    ([$($generic:lifetime)?] $type:ty => $life:lifetime) => {
        impl<'b, $($generic: 'b)?> Add<Form<'b>> for $type {
            type Output = Form<'b>;

            fn add(self, other: Form<'b>) -> Form<'b> {
                let mut sum: Form<'b> = Form::from(self);
                sum.0.extend(other.0);
                sum
            }
        }

        impl<'b, $($generic: 'b)?> Sub<Form<'b>> for $type {
            type Output = Form<'b>;

            fn sub(self, other: Form<'b>) -> Form<'b> {
                self + -other
            }
        }

        impl<$($generic)?> Add<Unknown> for $type {
            type Output = Form<$life>;

            fn add(self, other: Unknown) -> Form<$life> {
                self + Form::from(other)
            }
        }

        impl<$($generic)?> Sub<Unknown> for $type {
            type Output = Form<$life>;

            fn sub(self, other: Unknown) -> Form<$life> {
                self + -other
            }
        }

        impl<$($generic)?> Mul<i128> for $type {
            type Output = Form<$life>;

            fn mul(self, factor: i128) -> Form<$life> {
                Form(vec![Term::Multiple(factor, self.into())])
            }
        }

        impl<$($generic)?> Neg for $type {
            type Output = Form<$life>;

            fn neg(self) -> Form<$life> {
                self * -1
            }
        }

        impl<'b, $($generic: 'b)?> Mul<$type> for &'b Poly<Ntt> {
            type Output = Form<'b>;

            fn mul(self, form: $type) -> Form<'b> {
                Form(vec![Term::Product(Cow::Borrowed(self), Form::from(form))])
            }
        }

        impl<$($generic)?> Mul<$type> for Poly<Ntt> {
            type Output = Form<$life>;

            fn mul(self, form: $type) -> Form<$life> {
                Form(vec![Term::Product(Cow::Owned(self), form.into())])
            }
        }
    };
}

operators!(['a] Form<'a> => 'a);
operators!([] Unknown => 'static);
