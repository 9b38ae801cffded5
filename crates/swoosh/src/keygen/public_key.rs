//! The public key, and its encoding.

use std::fmt;

use lattice_core::Backend;
use lattice_wire::{DecodeError, Header, Kind, Message, Reader, Writer};

use crate::params::{COEFFICIENT_BYTES, DEGREE, PolyBytes, Q_BITS, Q_GAP, RANK, VECTOR_BYTES};
use crate::{Error, expand};

/// A user's public key, on the heap. It holds both roles, so users need not agree on who is left.
///
/// Decoding checks that each coefficient is reduced. That does not show that the key was generated
/// honestly, so deriving takes a [`PeerKey`](crate::PeerKey).
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey {
    pub(super) digest: [u8; 32],
    /// The left half, and then the right half.
    pub(super) coefficients: Box<[u8]>,
}

impl PublicKey {
    /// The length of the encoding, header included.
    pub const ENCODED_LEN: usize = Header::encoded_len(Self::KIND) + 2 * VECTOR_BYTES;

    /// A collision-resistant digest of the key, for people to compare.
    pub fn fingerprint(&self) -> &[u8; 32] {
        &self.digest
    }

    /// Half 0 is the left one.
    pub(crate) fn half(&self, half: usize) -> &[PolyBytes] {
        &self.coefficients.as_chunks().0[half * RANK..][..RANK]
    }
}

impl Message for PublicKey {
    const KIND: Kind = Kind::new("swoosh public key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        self.coefficients.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.coefficients);
    }

    fn read_body(_parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let coefficients = reader.bytes(2 * VECTOR_BYTES)?;
        // Hashing comes first, because it is slow enough to hide the wait for memory.
        let digest = expand::key_digest(Backend::active(), coefficients);
        check_reduced(coefficients)?;
        Ok(Self { digest, coefficients: coefficients.into() })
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
/// The time depends on the coefficients only if one is above `q - 2^152`.
pub(crate) fn check_reduced(coefficients: &[u8]) -> Result<(), Error> {
    let reaches_q = |bytes: &[u8; COEFFICIENT_BYTES]| {
        let low = u128::from_le_bytes(*bytes.first_chunk().expect("27 bytes hold 16"));
        let high = u128::from_le_bytes(*bytes.last_chunk().expect("27 bytes hold 16")) >> 40;
        let carry = low.overflowing_add(Q_GAP.into()).1;
        (high + u128::from(carry)) >> (Q_BITS - 128) != 0
    };
    let coefficients = coefficients.as_chunks::<COEFFICIENT_BYTES>().0;
    // The top 64 bits of `q` are 2^62 - 1, so they clear nearly every honest key by themselves.
    let tops =
        coefficients.iter().map(|bytes| u64::from_le_bytes(*bytes.last_chunk().expect("8 fit")));
    if tops.fold(0, |all, top| all | top | top.wrapping_add(1)) >> 62 == 0 {
        return Ok(());
    }
    match coefficients.iter().position(reaches_q) {
        None => Ok(()),
        Some(index) => Err(Error::Unreduced {
            polynomial: index >> DEGREE.ilog2(),
            coefficient: index & (DEGREE - 1),
        }),
    }
}
