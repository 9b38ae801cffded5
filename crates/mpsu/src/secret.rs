//! Buffers that are wiped, and the generators that fill them.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use lattice_core::rand_core::{Rng, SeedableRng};
use lattice_core::sample::AesPrg;

/// A vector that is wiped when it is dropped or moves to a larger allocation.
///
/// `Zeroizing` writes one element at a time, which would cost more than making these secrets.
#[derive(Clone)]
pub(crate) struct Secret<T: Copy + Default = u8>(Vec<T>);

impl<T: Copy + Default> Secret<T> {
    pub(crate) fn zeroed(len: usize) -> Self {
        Self(vec![T::default(); len])
    }

    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    pub(crate) fn random(len: usize) -> Self
    where
        T: Pod,
    {
        let mut secret = Self::zeroed(len);
        fresh_rng().fill_bytes(bytemuck::cast_slice_mut(&mut secret));
        secret
    }

    pub(crate) fn concat(parts: &[&[T]]) -> Self {
        Self(parts.concat())
    }

    #[inline]
    pub(crate) fn push(&mut self, value: T) {
        self.extend_from_slice(&[value]);
    }

    #[inline]
    pub(crate) fn extend_from_slice(&mut self, values: &[T]) {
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

impl<T: Copy + Default> Default for Secret<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + Default> From<Vec<T>> for Secret<T> {
    fn from(values: Vec<T>) -> Self {
        Self(values)
    }
}

impl<T: Copy + Default> FromIterator<T> for Secret<T> {
    /// For iterators that know their length, so that the vector never moves.
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(Vec::from_iter(values))
    }
}

impl<T: Copy + Default> Deref for Secret<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl AsRef<[u8]> for Secret {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl<T: Copy + Default> DerefMut for Secret<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Copy + Default> Drop for Secret<T> {
    fn drop(&mut self) {
        self.0.fill(T::default());
        zeroize::optimization_barrier(self.0.as_slice());
    }
}

/// A fast generator with a seed of its own from the operating system.
pub(crate) fn fresh_rng() -> AesPrg {
    AesPrg::from_rng(&mut lattice_core::system_rng())
}
