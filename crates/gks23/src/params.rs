//! The parameter sets, and every width and bound that follows from them, in exact integers.

use std::fmt;
use std::str::FromStr;

use lattice_wire::{DecodeError, Kind, Message, PartyId, Reader, Writer};

use crate::error::{Error, Misuse};

/// `M`, the degree of the ring of encryption and of the share commitments.
pub(crate) const BGV_DEGREE: usize = 8192;
/// `σs`, the width of a piece of the signing key.
pub(crate) const KEY_WIDTH: u64 = 13;

const fn prime_below_2_50(j: u64) -> u64 {
    (1 << 50) - (j << 14) + 1
}

/// The factors of `Q`. The small ring takes the first three.
const BGV_PRIMES: [u64; 4] =
    [prime_below_2_50(1), prime_below_2_50(13), prime_below_2_50(67), prime_below_2_50(91)];

/// What a [`RingSize`] fixes.
pub(crate) struct Constants {
    /// `N`
    pub(crate) degree: usize,
    /// `q`
    pub(crate) modulus: u64,
    /// `κ`
    pub(crate) challenge_weight: usize,
    /// `σρ`
    pub(crate) blinding_width: u64,
    pub(crate) bgv_primes: &'static [u64],
    /// `σE`
    pub(crate) flooding_width: u128,
    /// `ℓ`, the repetitions of a relaxed proof.
    pub(crate) repetitions: usize,
    /// The largest `B` at which forging costs 2^128.
    pub(crate) largest_bound: u64,
}

const SMALL: Constants = Constants {
    degree: 1024,
    modulus: (1 << 28) - 65535,
    challenge_weight: 23,
    blinding_width: 26_215,
    bgv_primes: BGV_PRIMES.split_at(3).0,
    flooding_width: 1 << 76,
    repetitions: 12,
    largest_bound: 56_500_000,
};

const LARGE: Constants = Constants {
    degree: 2048,
    modulus: prime_below_2_50(99),
    challenge_weight: 20,
    blinding_width: 53_687_092,
    bgv_primes: &BGV_PRIMES,
    flooding_width: 1 << 100,
    repetitions: 11,
    largest_bound: 250_000_000_000_000,
};

impl Constants {
    /// `T(σ) = ⌈5.5 σ √(2N)⌉`, the longest response for a Gaussian witness of this width.
    pub(crate) fn hint_bound(&self, width: u64) -> u64 {
        self.scaled_norm(11, 2, width)
    }

    /// `Bρ = ⌈1.15 σρ √(2N)⌉`, the longest opening of a nonce commitment.
    pub(crate) fn blinding_bound(&self) -> u64 {
        self.scaled_norm(23, 20, self.blinding_width)
    }

    fn scaled_norm(&self, numerator: u64, denominator: u64, width: u64) -> u64 {
        let square = u128::from(numerator * width).pow(2) * 2 * self.degree as u128;
        ceil_sqrt(square).div_ceil(denominator)
    }
}

fn ceil_sqrt(x: u128) -> u64 {
    let root = x.isqrt();
    (root + u128::from(root * root < x)) as u64
}

/// Gives a choice its list of values, its names and its number in encodings.
macro_rules! choice {
    ($type:ident, $what:literal, $($variant:ident = $number:literal $name:literal),+) => {
        impl $type {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that `FromStr` reads and `Display` writes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }

            pub(crate) fn number(self) -> u8 {
                match self {
                    $(Self::$variant => $number),+
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                let named = |value: &Self| value.name().eq_ignore_ascii_case(name.trim());
                Self::ALL.iter().copied().find(named).ok_or_else(|| {
                    let choices = &[$($name),+];
                    Misuse::UnknownName { name: name.to_owned(), what: $what, choices }.into()
                })
            }
        }
    };
}

/// How many signatures each party may contribute to. Signatures grow with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Budget {
    /// One.
    One,
    /// 365.
    Year,
    /// 2^48.
    #[default]
    Max,
}

choice!(Budget, "a budget", One = 1 "one", Year = 2 "year", Max = 3 "max");

impl Budget {
    /// The number of signatures.
    pub fn signatures(self) -> u64 {
        match self {
            Self::One => 1,
            Self::Year => 365,
            Self::Max => 1 << 48,
        }
    }
}

/// The ring in which signatures live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum RingSize {
    /// Degree 1024 and a 28-bit prime.
    Small,
    /// Degree 2048 and a 50-bit prime.
    Large,
}

choice!(RingSize, "a ring", Small = 1 "small", Large = 2 "large");

impl RingSize {
    pub(crate) fn constants(self) -> &'static Constants {
        match self {
            Self::Small => &SMALL,
            Self::Large => &LARGE,
        }
    }

    pub(crate) fn from_number(number: u8) -> Result<Self, DecodeError> {
        let ring = Self::ALL.iter().copied().find(|ring| ring.number() == number);
        ring.ok_or(DecodeError::UnknownParameterSet(number))
    }
}

/// Where key generation gets its common random string (thesis, section 5.1). Neither way needs trust.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
#[doc(alias = "CRS")]
pub enum Setup {
    /// From a hash of the run's terms.
    #[default]
    CommonString,
    /// From a coin toss, which takes two more exchanges. Nobody knows the elements in advance.
    CoinToss,
}

choice!(Setup, "a set-up", CommonString = 1 "common-string", CoinToss = 2 "coin-toss");

/// A threshold, a number of parties, a budget and a ring that together are secure.
///
/// ```
/// use gks23::{Budget, Parameters, RingSize};
///
/// assert_eq!(Parameters::new(3, 5, Budget::Year)?.ring(), RingSize::Small);
/// assert_eq!(Parameters::new(3, 5, Budget::Max)?.ring(), RingSize::Large);
/// assert!(Parameters::new(6, 5, Budget::Max).is_err());
/// # Ok::<(), gks23::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameters {
    threshold: u16,
    parties: u16,
    budget: Budget,
    ring: RingSize,
}

impl Parameters {
    /// The most parties that may share a key.
    pub const MAX_PARTIES: u16 = 32;

    /// Any `threshold` of the `parties` can sign. Takes the small ring if it is secure.
    pub fn new(threshold: u16, parties: u16, budget: Budget) -> Result<Self, Error> {
        Self::with_ring(threshold, parties, budget, RingSize::Small)
            .or_else(|_| Self::with_ring(threshold, parties, budget, RingSize::Large))
    }

    /// As [`new`](Self::new), in a chosen ring. Refuses a ring too small to be secure.
    pub fn with_ring(
        threshold: u16,
        parties: u16,
        budget: Budget,
        ring: RingSize,
    ) -> Result<Self, Error> {
        if threshold < 2 || threshold > parties || parties > Self::MAX_PARTIES {
            return Err(Misuse::Threshold { threshold, parties, most: Self::MAX_PARTIES }.into());
        }
        let parameters = Self { threshold, parties, budget, ring };
        if parameters.signature_bound() > ring.constants().largest_bound {
            let (ring, budget) = (ring.name(), budget.name());
            return Err(Misuse::InsecureRing { ring, threshold, parties, budget }.into());
        }
        Ok(parameters)
    }

    /// How many parties sign together.
    pub fn threshold(&self) -> u16 {
        self.threshold
    }

    /// How many parties hold a share.
    pub fn parties(&self) -> u16 {
        self.parties
    }

    /// How many signatures each may contribute to.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The ring.
    pub fn ring(&self) -> RingSize {
        self.ring
    }

    /// `σr`, the standard deviation of a nonce. It covers the runs that all subsets can finish
    /// together, which are `n - t + 1` budgets.
    pub(crate) fn nonce_width(&self) -> u64 {
        let runs = u64::from(self.parties - self.threshold + 1) * self.budget.signatures();
        KEY_WIDTH * self.constants().challenge_weight as u64 * ceil_sqrt(runs.into())
    }

    /// `B`, the longest valid signature. No set of valid proofs can push one past it.
    pub fn signature_bound(&self) -> u64 {
        let ring = self.constants();
        let per_signer = 2 * ring.hint_bound(self.nonce_width()) + ring.blinding_bound();
        let per_party = 2 * ring.challenge_weight as u64 * ring.hint_bound(KEY_WIDTH);
        u64::from(self.threshold) * per_signer + u64::from(self.parties) * per_party
    }

    pub(crate) fn constants(&self) -> &'static Constants {
        self.ring.constants()
    }

    pub(crate) fn everyone(&self) -> impl Iterator<Item = PartyId> + Clone + use<> {
        PartyId::all(self.parties)
    }

    pub(crate) fn check_party(&self, party: PartyId) -> Result<(), Error> {
        if party.number() <= self.parties {
            return Ok(());
        }
        Err(Misuse::UnknownParty { party, parties: self.parties }.into())
    }
}

impl fmt::Display for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { threshold, parties, budget, ring } = self;
        write!(f, "{threshold} of {parties}, budget {budget}, {ring} ring")
    }
}

impl Message for Parameters {
    const KIND: Kind = Kind::new("gks23 parameters");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.ring.number()
    }

    fn body_len(&self) -> usize {
        3
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.u8(self.budget.number()).u8(self.threshold as u8).u8(self.parties as u8);
    }

    fn read_body(ring: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let ring = RingSize::from_number(ring)?;
        let &[number, threshold, parties] = reader.array()?;
        let budget = Budget::ALL.iter().find(|budget| budget.number() == number);
        let budget =
            budget.ok_or_else(|| DecodeError::invalid(format!("unknown budget {number}")))?;
        Self::with_ring(threshold.into(), parties.into(), *budget, ring)
            .map_err(|error| DecodeError::invalid(error.to_string()))
    }
}
