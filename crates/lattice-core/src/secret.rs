//! What every protocol does with its secrets.

use std::hint::black_box;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use rand_core::CryptoRng;
use zeroize::{Zeroize, Zeroizing};

/// Draws 32 bytes that are wiped on drop.
pub fn random_seed(rng: &mut (impl CryptoRng + ?Sized)) -> Zeroizing<[u8; 32]> {
    let mut seed = Zeroizing::new([0; 32]);
    rng.fill_bytes(&mut *seed);
    seed
}

/// Overwrites a large secret at the speed of `memset`, where [`zeroize`] writes one element at a time.
#[inline]
pub fn wipe<T: bytemuck::Zeroable + Copy>(values: &mut [T]) {
    bytemuck::fill_zeroes(values);
    zeroize::optimization_barrier(values);
}

/// A vector that is wiped when it is dropped or moves to a larger allocation.
///
/// `Zeroizing` writes one element at a time, which would cost more than making these secrets.
#[derive(Clone)]
#[expect(missing_debug_implementations, reason = "it holds secrets")]
pub struct SecretVec<T: Pod = u8>(Vec<T>);

impl<T: Pod> SecretVec<T> {
    /// `len` zeros.
    pub fn zeroed(len: usize) -> Self {
        Self(bytemuck::zeroed_vec(len))
    }

    /// An empty vector with room for `capacity` values.
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    /// `len` uniform values.
    pub fn random(len: usize, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        let mut secret = Self::zeroed(len);
        rng.fill_bytes(bytemuck::cast_slice_mut(&mut secret));
        secret
    }

    /// The parts, end to end.
    pub fn concat(parts: &[&[T]]) -> Self {
        Self(parts.concat())
    }

    /// Appends a value.
    #[inline]
    pub fn push(&mut self, value: T) {
        self.extend_from_slice(&[value]);
    }

    /// Appends values.
    #[inline]
    pub fn extend_from_slice(&mut self, values: &[T]) {
        if self.0.capacity() - self.0.len() < values.len() {
            self.grow(2 * self.0.len() + values.len());
        }
        self.0.extend_from_slice(values);
    }

    #[cold]
    fn grow(&mut self, capacity: usize) {
        let mut larger = Self::with_capacity(capacity);
        larger.0.extend_from_slice(self);
        *self = larger;
    }
}

impl<T: Pod> Default for SecretVec<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Pod> From<Vec<T>> for SecretVec<T> {
    /// Wipes the spare capacity, which may hold values that were removed.
    fn from(mut values: Vec<T>) -> Self {
        values.spare_capacity_mut().zeroize();
        Self(values)
    }
}

impl<T: Pod> FromIterator<T> for SecretVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let values = values.into_iter();
        let (least, most) = values.size_hint();
        let mut secret = Self::with_capacity(least);
        match most == Some(least) {
            true => secret.0.extend(values),
            false => values.for_each(|value| secret.push(value)),
        }
        secret
    }
}

impl<T: Pod> Deref for SecretVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl AsRef<[u8]> for SecretVec {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl<T: Pod> DerefMut for SecretVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Pod> Drop for SecretVec<T> {
    #[inline]
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// Marks a verdict on secrets as one that is made public, so that code may branch on it.
///
/// The search for secret branches excuses this function by name. The result comes out of a branch,
/// so that it no longer counts as derived from a secret.
#[doc(hidden)]
#[inline(never)]
pub fn declassify(verdict: bool) -> bool {
    // Arms of one type would be merged into a copy of the verdict.
    if verdict { black_box(1_u8) == 1 } else { black_box(0_u32) == 1 }
}

/// [`declassify`] for a digest or another value that is about to be published.
#[doc(hidden)]
pub fn declassify_bytes<const N: usize>(bytes: [u8; N]) -> [u8; N] {
    bytes.map(|byte| {
        (0..8).fold(0, |bits, at| bits | u8::from(declassify(byte >> at & 1 == 1)) << at)
    })
}

/// Implements `Debug` with only the fields that are listed, for a type that is secret or large.
#[doc(hidden)]
#[macro_export]
macro_rules! redacted_debug {
    ($name:ident $(<$t:ident: $bound:path>)? $(, |$this:ident| { $($field:ident: $value:expr),+ $(,)? })?) => {
        impl$(<$t: $bound>)? ::std::fmt::Debug for $name$(<$t>)? {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $(let $this = self;)?
                f.debug_struct(stringify!($name))
                    $($(.field(stringify!($field), &$value))+)?
                    .finish_non_exhaustive()
            }
        }
    };
}

/// Implements `ConstantTimeEq` by a comparison, and `==` by that.
macro_rules! constant_time_equality {
    ($name:ident $(<$t:ident: $bound:path>)?, |$this:ident, $other:ident| $is_equal:expr) => {
        impl$(<$t: $bound>)? subtle::ConstantTimeEq for $name$(<$t>)? {
            fn ct_eq(&self, $other: &Self) -> subtle::Choice {
                let $this = self;
                $is_equal
            }
        }

        impl$(<$t: $bound>)? PartialEq for $name$(<$t>)? {
            fn eq(&self, other: &Self) -> bool {
                subtle::ConstantTimeEq::ct_eq(self, other).into()
            }
        }

        impl$(<$t: $bound>)? Eq for $name$(<$t>)? {}
    };
}
pub(crate) use constant_time_equality;
