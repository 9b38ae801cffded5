//! The ring `Z_q[X] / (X^256 + 1)`, the rank, and the two moduli.

use std::fmt;

use crypto_bigint::U256;
use lattice_wire::DecodeError;

pub(crate) const DEGREE: usize = 256;
pub(crate) const RANK: usize = 32;
/// Two random bits for each coefficient of a vector.
pub(crate) const NOISE_BYTES: usize = (RANK * DEGREE) >> 2;

/// One word for each coefficient of a polynomial.
pub(crate) type PolyWords = [u64; DEGREE];

/// The modulus of a key. Only keys of one set derive with each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParameterSet {
    /// The paper's modulus, `2^214 - 255`. It is **below NIST level 1**.
    Set0,
    /// The modulus `2^168 - 1467`, which is above NIST level 1. Its keys are smaller and faster too.
    #[default]
    Set1,
}

impl ParameterSet {
    /// Every set, by number.
    pub const ALL: [Self; 2] = [Self::Set0, Self::Set1];

    /// The number that headers and the command use.
    pub const fn number(self) -> u8 {
        self as u8
    }

    pub(crate) const fn q_bits(self) -> u32 {
        match self {
            Self::Set0 => 214,
            Self::Set1 => 168,
        }
    }

    /// How far `q` is below a power of two.
    pub(crate) const fn q_gap(self) -> u64 {
        match self {
            Self::Set0 => 255,
            Self::Set1 => 1467,
        }
    }

    pub(crate) const fn q(self) -> U256 {
        U256::ONE.shl_vartime(self.q_bits()).wrapping_sub(&U256::from_u64(self.q_gap()))
    }

    /// A coefficient is encoded as its residue, little-endian.
    pub(crate) const fn coefficient_bytes(self) -> usize {
        self.q_bits().div_ceil(8) as usize
    }

    pub(crate) const fn poly_bytes(self) -> usize {
        DEGREE * self.coefficient_bytes()
    }

    pub(crate) const fn vector_bytes(self) -> usize {
        RANK * self.poly_bytes()
    }

    /// Compiles `work` once for each set, so that its sizes are constants and its loops unroll.
    #[inline(always)]
    pub(crate) fn specialise<T>(self, work: impl FnOnce(Self) -> T) -> T {
        match self {
            Self::Set0 => work(Self::Set0),
            Self::Set1 => work(Self::Set1),
        }
    }
}

impl TryFrom<u8> for ParameterSet {
    type Error = DecodeError;

    fn try_from(number: u8) -> Result<Self, DecodeError> {
        Self::ALL.get(usize::from(number)).copied().ok_or(DecodeError::UnknownParameterSet(number))
    }
}

impl fmt::Display for ParameterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
