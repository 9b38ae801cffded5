//! What the parties agree on.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Quantity, SettingsError};

/// The most parties in a run.
pub const MAX_PARTIES: usize = 10;
/// The largest bound on one party's set.
pub const MAX_ITEMS: usize = 1 << 20;
/// The most bytes in an item.
pub const MAX_ITEM_LEN: usize = 255;

pub(crate) const MAX_LABEL_LEN: usize = 64;
pub(crate) const DIGEST_BITS: usize = 72;
pub(crate) const VERSION: u32 = 2;
/// Each shard has a channel to each peer, so one channel needs only a small window.
pub(crate) const WINDOW: usize = 4 << 20;

/// The options for a union's [`Network`](lattice_net::Network), to which a timeout, a shape or an
/// address may be added.
///
/// The timeout limits how long the whole run may stand still, and should be a second or more.
pub fn options() -> lattice_net::Options {
    lattice_net::Options::new("mpsu", VERSION).window(WINDOW)
}

/// Which protocol runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Variant {
    /// `sk`: oblivious transfer and symmetric keys only. It is post-quantum, and the fastest.
    #[default]
    #[doc(alias = "SK-MPSU")]
    Sk,
    /// `pk`: multi-key ElGamal on ristretto255, which is **not** post-quantum. It needs the `pk`
    /// feature.
    #[doc(alias = "PK-MPSU")]
    Pk,
    /// `sk-paper`: the published logic of `sk`, as a baseline.
    #[doc(alias = "mss-ROT")]
    SkPaper,
}

impl Variant {
    /// Every variant, whether this build can run it or not.
    pub const ALL: &[Self] = &[Self::Sk, Self::Pk, Self::SkPaper];

    /// `sk`, `pk` or `sk-paper`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sk => "sk",
            Self::Pk => "pk",
            Self::SkPaper => "sk-paper",
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Variant {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|variant| variant.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| SettingsError::UnknownVariant { name: name.into() }.into())
    }
}

/// Who learns the union.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Recipients {
    /// The first party alone.
    #[default]
    Leader,
    /// The leader sorts the union and sends it to all. That message's length shows its size.
    Everyone,
}

/// The public bound on each set, from 1 to [`MAX_ITEMS`].
///
/// Every set is padded to its bound, and costs as much as a set of that size would. Use
/// [`Same`](Self::Same). Under bounds that differ, whoever gets the union can tell that the items
/// beyond the smaller ones belong to the party with the largest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Bounds {
    /// We announce our set's size, rounded up to a power of two. A prepared batch brings its own
    /// bounds instead.
    NextPowerOfTwo,
    /// We announce this bound, and the others announce theirs in either of these two ways.
    Own(usize),
    /// All parties have agreed on one bound. Choose it from the kind of set, and not from your
    /// own: a bound that just fits a set marks its owner.
    Same(usize),
    /// All parties have agreed on a bound for each, in their order.
    Each(Vec<usize>),
    /// A prepared batch brings its bounds, and [`local`](crate::local) picks one for all. Any other
    /// call is refused.
    #[default]
    Unstated,
}

impl Bounds {
    /// Whether all parties have one bound, so that the bounds attribute no item.
    pub fn is_common(&self) -> bool {
        match self {
            Self::Each(each) => each.iter().all(|&bound| bound == each[0]),
            other => matches!(other, Self::Same(_)),
        }
    }
}

/// The settings of a union. Parties whose settings differ all stop, and name the one that does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[must_use]
pub struct Settings {
    /// What the items are, such as `domain`, in at most 64 bytes. It is only compared.
    pub item_type: String,
    /// The most bytes in an item, up to [`MAX_ITEM_LEN`]. Every item costs this much.
    ///
    /// Never measure it from the sets: a longest item would mark its owner.
    pub max_length: usize,
    /// Which protocol runs.
    pub variant: Variant,
    /// The bound on each set.
    pub bounds: Bounds,
    /// Who learns the union.
    pub recipients: Recipients,
    /// Whether large runs use silent oblivious transfer. Without it nothing rests on LPN, but a
    /// run sends 4 bytes for each OT and holds far more in memory.
    pub silent_ot: bool,
}

impl Settings {
    /// For [`Variant::Sk`] and [`Recipients::Leader`]. A run also needs [`bounds`](Self::bounds).
    pub fn new(item_type: &str, max_length: usize) -> Self {
        let (variant, bounds, recipients) = Default::default();
        let item_type = item_type.to_owned();
        Self { item_type, max_length, variant, bounds, recipients, silent_ot: true }
    }

    /// Chooses the protocol.
    pub fn variant(self, variant: Variant) -> Self {
        Self { variant, ..self }
    }

    /// Chooses the bounds.
    pub fn bounds(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    /// Chooses who learns the union.
    pub fn recipients(self, recipients: Recipients) -> Self {
        Self { recipients, ..self }
    }

    /// Allows or forbids silent oblivious transfer. It is allowed by default.
    pub fn silent_ot(self, silent_ot: bool) -> Self {
        Self { silent_ot, ..self }
    }

    /// Refuses what a run among this many parties would refuse, before any link is made.
    pub fn check(&self, parties: usize) -> Result<(), Error> {
        check_range(Quantity::Parties, parties, 2, MAX_PARTIES)?;
        check_range(Quantity::MaxLength, self.max_length, 1, MAX_ITEM_LEN)?;
        check_range(Quantity::ItemType, self.item_type.len(), 0, MAX_LABEL_LEN)?;
        if self.variant == Variant::Pk && !cfg!(feature = "pk") {
            return Err(SettingsError::PkDisabled.into());
        }
        match &self.bounds {
            Bounds::Unstated | Bounds::NextPowerOfTwo => Ok(()),
            Bounds::Own(bound) | Bounds::Same(bound) => check_bound(*bound),
            Bounds::Each(bounds) if bounds.len() == parties => {
                bounds.iter().copied().try_for_each(check_bound)
            }
            Bounds::Each(each) => {
                Err(SettingsError::BoundCount { bounds: each.len(), parties }.into())
            }
        }
    }

    /// Everyone's bounds, if they are agreed and not announced.
    pub(crate) fn agreed_bounds(&self, parties: usize) -> Option<Vec<usize>> {
        match &self.bounds {
            Bounds::Unstated | Bounds::NextPowerOfTwo | Bounds::Own(_) => None,
            Bounds::Same(bound) => Some(vec![*bound; parties]),
            Bounds::Each(bounds) => Some(bounds.clone()),
        }
    }

    /// The bound of the party at this position, with its set's size if it has one yet.
    pub(crate) fn bound_for(&self, position: usize, size: Option<usize>) -> Result<usize, Error> {
        let announced = size.filter(|_| self.bounds == Bounds::NextPowerOfTwo).map(rounded_size);
        self.stated_bound(position).or(announced).ok_or(SettingsError::NoBound.into())
    }

    /// The bound of the party at this position, if the settings give it. [`Bounds::Own`] is taken
    /// to be that party's.
    pub fn stated_bound(&self, position: usize) -> Option<usize> {
        match &self.bounds {
            Bounds::Unstated | Bounds::NextPowerOfTwo => None,
            Bounds::Own(bound) | Bounds::Same(bound) => Some(*bound),
            Bounds::Each(bounds) => bounds.get(position).copied(),
        }
    }
}

pub(crate) fn rounded_size(size: usize) -> usize {
    size.next_power_of_two().min(MAX_ITEMS)
}

pub(crate) fn check_bound(bound: usize) -> Result<(), Error> {
    check_range(Quantity::Bound, bound, 1, MAX_ITEMS)
}

fn check_range(quantity: Quantity, value: usize, least: usize, most: usize) -> Result<(), Error> {
    let error = SettingsError::OutOfRange { quantity, value, least, most };
    if (least..=most).contains(&value) { Ok(()) } else { Err(error.into()) }
}
