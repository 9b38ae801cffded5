//! The short name by which a voter knows a sealed ballot.

use std::fmt;

use super::{BallotBody, Record};
use crate::onion::h;
use crate::{Fingerprint, RecordType};

/// Crockford's, which has no letter that passes for a digit.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const DIGITS: usize = 26;

/// The first 130 bits of `H("tracker", F, u32 index, onion)`. It is known before the ballot is
/// signed, and shows nothing of the vote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tracker([u8; DIGITS]);

impl Tracker {
    pub(crate) fn of(election: Fingerprint, voter: u32, onion: &[u8]) -> Self {
        let digest = h("tracker", &[election.as_bytes(), &voter.to_le_bytes(), onion]);
        Self(std::array::from_fn(|digit| {
            let (byte, bit) = (5 * digit / 8, 5 * digit % 8);
            (u16::from_be_bytes([digest[byte], digest[byte + 1]]) >> (11 - bit)) as u8 & 31
        }))
    }
}

/// In groups of five digits, and a last one of six.
impl fmt::Display for Tracker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, &digit)| {
            let gap = if [5, 10, 15, 20].contains(&at) { "-" } else { "" };
            write!(f, "{gap}{}", char::from(ALPHABET[usize::from(digit)]))
        })
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Tracker {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Record {
    /// The tracker, if this is a ballot.
    pub fn tracker(&self) -> Option<Tracker> {
        let (header, ballot) = (self.header, BallotBody::decode(self.body()).ok()?);
        let election = Fingerprint::from_bytes(header.context);
        (header.kind == RecordType::Ballot)
            .then(|| Tracker::of(election, header.author.index, ballot.onion))
    }
}

/// The value is from Python's `hashlib.sha3_256` and `base64.b32encode`.
#[cfg(test)]
#[test]
fn a_tracker_is_base32_of_its_hash() {
    let tracker = Tracker::of(Fingerprint::from_bytes([1; 32]), 258, b"onion");
    assert_eq!(tracker.to_string(), "HHXW9-PMZ9A-PW8N1-8SKBG-S42AE7");
}
