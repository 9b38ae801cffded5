//! The sizes of a committee, and how many mixers a sample needs.

use lattice_core::threshold::Points;
use lattice_wire::{DecodeError, PartyId, Reader, Writer};

use crate::Error;
use crate::params::{MAX_PARTIES, RINGS};

/// The sizes that a key is made for.
///
/// ```
/// use qelect::Committee;
///
/// let committee = Committee::new(2048)?;
/// assert_eq!((committee.threshold(), committee.mixers()), (1025, 1025));
/// assert_eq!(committee.with_invited(128)?.mixers(), 102);
/// # Ok::<(), qelect::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Committee {
    parties: u16,
    threshold: u16,
    invited: u16,
    mixers: u16,
    lanes: u16,
}

impl Committee {
    /// The largest committee.
    pub const MAX_PARTIES: u16 = MAX_PARTIES;
    /// The most elections that can be under way at once.
    pub const MAX_LANES: u16 = 64;

    pub(crate) const ENCODED_LEN: usize = 8;

    /// From 2 to 2048 parties, with a majority as the threshold, all invited to mix, and one lane.
    pub fn new(parties: u16) -> Result<Self, Error> {
        Self::checked(parties, parties / 2 + 1, parties, 1)
    }

    /// Elections need `threshold` parties online, and withstand one fewer who are corrupt.
    pub fn with_threshold(self, threshold: u16) -> Result<Self, Error> {
        Self::checked(self.parties, threshold, self.invited, self.lanes)
    }

    /// Invites only a sample to mix, which saves traffic. **This assumes that the adversary picks
    /// its parties before it knows the sample.** Set the threshold first.
    pub fn with_invited(self, invited: u16) -> Result<Self, Error> {
        Self::checked(self.parties, self.threshold, invited, self.lanes)
    }

    /// Lets so many elections be under way at once. Each party then holds so many tickets.
    pub fn with_lanes(self, lanes: u16) -> Result<Self, Error> {
        Self::checked(self.parties, self.threshold, self.invited, lanes)
    }

    fn checked(parties: u16, threshold: u16, invited: u16, lanes: u16) -> Result<Self, Error> {
        Error::check_range("the number of parties", parties, 2, Self::MAX_PARTIES)?;
        Error::check_range("the threshold", threshold, 1, parties)?;
        Error::check_range("the number of invited mixers", invited, 1, parties)?;
        Error::check_range("the number of lanes", lanes, 1, Self::MAX_LANES)?;
        let needed = |invited| mixers_needed(parties, threshold - 1, invited);
        let mixers = needed(invited);
        if mixers > invited {
            let least = (invited..threshold).find(|&more| needed(more) <= more);
            return Err(Error::TooFewInvited { invited, least: least.unwrap_or(threshold) });
        }
        Ok(Self { parties, threshold, invited, mixers, lanes })
    }

    /// The number of parties, `G`.
    pub fn parties(&self) -> u16 {
        self.parties
    }

    /// The number of parties that decrypt, `t`.
    pub fn threshold(&self) -> u16 {
        self.threshold
    }

    /// The number of parties that are invited to mix, `I`.
    pub fn invited(&self) -> u16 {
        self.invited
    }

    /// The number of mixers that count, `K`. All are corrupt with probability at most 2^-40.
    pub fn mixers(&self) -> u16 {
        self.mixers
    }

    /// The number of lanes, `L`.
    pub fn lanes(&self) -> u16 {
        self.lanes
    }

    /// The lane of a slot: its number modulo [`lanes`](Self::lanes).
    pub fn lane(&self, slot: u64) -> u16 {
        (slot % u64::from(self.lanes)) as u16
    }

    /// Parties 1 to `G`.
    pub fn members(&self) -> impl Iterator<Item = PartyId> + Clone + use<> {
        PartyId::all(self.parties)
    }

    pub(crate) fn has(&self, party: PartyId) -> bool {
        party.number() <= self.parties
    }

    pub(crate) fn check_member(&self, party: PartyId) -> Result<(), Error> {
        Error::check_range("the party's number", party.number(), 1, self.parties)
    }

    /// Where shares of the key are taken.
    pub(crate) fn key_points(&self) -> Points {
        Points::roots_of_unity(&RINGS.narrow, self.parties.into()).expect("at most 2048 points")
    }

    /// Where shares of a dealer's coin are taken.
    pub(crate) fn coin_points(&self) -> Points {
        Points::roots_of_unity(&RINGS.coin, self.parties.into()).expect("at most 2048 points")
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.u16(self.parties).u16(self.threshold).u16(self.invited).u16(self.lanes);
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::checked(reader.u16()?, reader.u16()?, reader.u16()?, reader.u16()?)
            .map_err(Error::into_decode_error)
    }
}

/// The least `k` such that a sample holds `k` or more corrupt parties with probability at most
/// 2^-40. All parties must get the same, so it uses only operations that IEEE 754 rounds exactly.
fn mixers_needed(parties: u16, corrupt: u16, sample: u16) -> u16 {
    let (least, most) = ((sample + corrupt).saturating_sub(parties), sample.min(corrupt));
    let [g, c, n] = [parties, corrupt, sample].map(f64::from);
    // The chance of `k + 1` corrupt parties over that of `k`.
    let ratio = |k: f64| (c - k) * (n - k) / ((k + 1.0) * (g - c - n + k + 1.0));

    // Relative to the likeliest count, no weight overflows.
    let mode = (((n + 1.0) * (c + 1.0) / (g + 2.0)) as u16).clamp(least, most);
    let mut weights = vec![0.0; usize::from(most) + 1];
    weights[usize::from(mode)] = 1.0;
    for k in mode..most {
        weights[usize::from(k) + 1] = weights[usize::from(k)] * ratio(k.into());
    }
    for k in (least..mode).rev() {
        weights[usize::from(k)] = weights[usize::from(k) + 1] / ratio(k.into());
    }

    let (allowed, mut tail) = (weights.iter().sum::<f64>() / (1_u64 << 40) as f64, 0.0);
    let likely = (0..=most).rev().find(|&k| {
        tail += weights[usize::from(k)];
        tail > allowed
    });
    likely.expect("the whole distribution is above any of its tails") + 1
}
