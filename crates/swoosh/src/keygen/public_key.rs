//! The public key, and its encoding.

use std::fmt;

use lattice_core::Backend;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use crate::Error;
use crate::expand::Oracles;
use crate::params::{DEGREE, ParameterSet, RANK};

/// A user's bare public key, on the heap. It holds both roles, so users need not agree on who is left.
///
/// Nothing in it shows that it was generated honestly. That takes a [`ProvenKey`](crate::ProvenKey).
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey {
    pub(super) set: ParameterSet,
    pub(super) digest: [u8; 32],
    /// The left half, and then the right half.
    pub(super) coefficients: Box<[u8]>,
}

impl PublicKey {
    /// The key's parameter set.
    pub fn set(&self) -> ParameterSet {
        self.set
    }

    /// A collision-resistant digest of the key and its set, for people to compare.
    pub fn fingerprint(&self) -> &[u8; 32] {
        &self.digest
    }

    /// Half 0 is the left one.
    pub(crate) fn half(&self, half: usize) -> &[u8] {
        &self.coefficients[half * self.set.vector_bytes()..][..self.set.vector_bytes()]
    }

    /// Looks for the zeros that a broken copy leaves, eight coefficients at a time. A few give a wrong
    /// shared key, and a whole half one that anyone can compute.
    pub(crate) fn check_not_zeroed(&self) -> Result<(), Error> {
        let len = 8 * self.set.coefficient_bytes();
        let is_zero = |run: &usize| self.coefficients[run * len..][..len].iter().all(|&b| b == 0);
        let found = (0..(2 * RANK * DEGREE) >> 3).find(is_zero);
        found.map_or(Ok(()), |run| Err(Error::Zeroed { polynomial: (8 * run) >> DEGREE.ilog2() }))
    }

    /// From the encodings of both halves.
    pub(crate) fn decode(set: ParameterSet, coefficients: &[u8]) -> Result<Self, Error> {
        // Hashing comes first, because it is slow enough to hide the wait for memory.
        let digest = Oracles { set, backend: Backend::active() }.key_digest(coefficients);
        check_reduced(set, coefficients)?;
        Ok(Self { set, digest, coefficients: coefficients.into() })
    }
}

impl Message for PublicKey {
    const KIND: Kind = Kind::new("swoosh public key");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.set.number()
    }

    fn body_len(&self) -> usize {
        self.coefficients.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.coefficients);
    }

    fn read_body(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let set = ParameterSet::try_from(parameter_set)?;
        let key = Self::decode(set, reader.bytes(2 * set.vector_bytes())?)?;
        key.check_not_zeroed()?;
        Ok(key)
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PublicKey(")?;
        self.digest.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str(")")
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(PublicKey);

/// Refuses a coefficient of `q` or more, so that a key has one encoding.
///
/// The time depends on the coefficients only if the top 64 bits of one reach those of `q`.
pub(crate) fn check_reduced(set: ParameterSet, coefficients: &[u8]) -> Result<(), Error> {
    const BYTES_0: usize = ParameterSet::Set0.coefficient_bytes();
    const BYTES_1: usize = ParameterSet::Set1.coefficient_bytes();
    let unreduced = match set {
        ParameterSet::Set0 => first_unreduced::<BYTES_0>(set, coefficients.as_chunks().0),
        ParameterSet::Set1 => first_unreduced::<BYTES_1>(set, coefficients.as_chunks().0),
    };
    unreduced.map_or(Ok(()), |index| {
        let (polynomial, coefficient) = (index >> DEGREE.ilog2(), index & (DEGREE - 1));
        Err(Error::Unreduced { polynomial, coefficient })
    })
}

fn first_unreduced<const N: usize>(set: ParameterSet, coefficients: &[[u8; N]]) -> Option<usize> {
    let top = |bytes: &[u8]| u64::from_le_bytes(*bytes.last_chunk().expect("8 fit"));
    let q = &set.q().to_le_bytes()[..N];
    // The top words clear nearly every honest key by themselves.
    if coefficients.iter().fold(true, |all, bytes| all & (top(bytes) < top(q))) {
        return None;
    }
    coefficients.iter().position(|bytes| bytes.iter().rev().ge(q.iter().rev()))
}
