//! What both profiles share: the ring `Z_q[X] / (X^256 + 1)` for `q = 2^214 - 255`, the rank, and
//! the encoding of coefficients.

pub(crate) const DEGREE: usize = 256;
pub(crate) const RANK: usize = 32;
pub(crate) const Q_BITS: u32 = 214;
/// `2^214 - q`
pub(crate) const Q_GAP: u64 = 255;

pub(crate) const COEFFICIENT_BYTES: usize = 27;
pub(crate) const POLY_BYTES: usize = DEGREE * COEFFICIENT_BYTES;
pub(crate) const VECTOR_BYTES: usize = RANK * POLY_BYTES;
/// Two random bits for each coefficient of a vector.
pub(crate) const NOISE_BYTES: usize = (RANK * DEGREE) >> 2;

/// One word for each coefficient of a polynomial.
pub(crate) type PolyWords = [u64; DEGREE];
/// A polynomial's coefficients in index order, each little-endian.
pub(crate) type PolyBytes = [u8; POLY_BYTES];
