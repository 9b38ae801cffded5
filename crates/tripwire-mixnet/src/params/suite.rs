use std::fmt;
use std::str::FromStr;

use lattice_core::encryption::lwe1024;
use lattice_wire::DecodeError;

use super::ParamsError;

pub(crate) const TAG_LEN: usize = 16;

/// The key encapsulation mechanism of every layer of an election.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
#[doc(alias = "KEM")]
pub enum Suite {
    /// Unstructured LWE in dimension 1024. It is not a standard, and has had no outside review.
    #[default]
    Lwe1024 = 1,
    /// ML-KEM-768 of FIPS 203, which gives the smallest board.
    MlKem768 = 2,
    /// ML-KEM-1024 of FIPS 203.
    MlKem1024 = 3,
}

impl Suite {
    /// Every suite.
    pub const ALL: &[Self] = &[Self::Lwe1024, Self::MlKem768, Self::MlKem1024];

    /// The name that [`FromStr`] reads.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Lwe1024 => "lwe1024",
            Self::MlKem768 => "mlkem768",
            Self::MlKem1024 => "mlkem1024",
        }
    }

    /// The bytes of one ciphertext.
    pub const fn ciphertext_len(self) -> usize {
        match self {
            Self::Lwe1024 => lwe1024::CIPHERTEXT_LEN,
            Self::MlKem768 => 1088,
            Self::MlKem1024 => 1568,
        }
    }

    /// The bytes of one public key, without a header.
    pub const fn public_key_len(self) -> usize {
        match self {
            Self::Lwe1024 => lwe1024::PUBLIC_KEY_LEN,
            Self::MlKem768 => 1184,
            Self::MlKem1024 => 1568,
        }
    }

    /// The bytes that a layer of so many keys adds.
    pub(crate) const fn overhead(self, keys: usize) -> usize {
        keys * self.ciphertext_len() + TAG_LEN
    }

    pub(crate) fn from_number(number: u8) -> Result<Self, DecodeError> {
        let found = Self::ALL.iter().find(|&&suite| suite as u8 == number);
        found.copied().ok_or(DecodeError::UnknownParameterSet(number))
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Suite {
    type Err = ParamsError;

    fn from_str(name: &str) -> Result<Self, ParamsError> {
        let found = Self::ALL.iter().find(|suite| suite.name().eq_ignore_ascii_case(name));
        found.copied().ok_or(ParamsError::UnknownSuite)
    }
}
