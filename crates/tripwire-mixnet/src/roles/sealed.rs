//! Cast or audit, after Benaloh: a device seals a ballot and shows its tracker before it learns
//! whether the voter will cast it or have it opened on another device.

use std::str::FromStr;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use lattice_core::SecretVec;
use lattice_core::rand_core::CryptoRng;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use super::{Election, LastBallot};
use crate::board::record::{NONE, SigningKey};
use crate::onion::Filling;
use crate::submission::sign_ballot;
use crate::{Error, Fingerprint, MAX_MESSAGE_LEN, Misuse, Record, Secret, Tracker};

const PREFIX: &str = "mixaudit1-";

/// A ballot that is not yet signed. It is either cast or disclosed, and never both.
pub struct SealedBallot {
    contents: Disclosure,
    onion: Vec<u8>,
}

terse_debug!(SealedBallot, tracker());

/// All that went into a ballot that will not be cast. Its text begins with `mixaudit1-`, and
/// parsing finds that anywhere in a link.
pub struct Disclosure {
    /// The election.
    pub election: Fingerprint,
    /// The voter's index on the roll, from 0.
    pub voter: u32,
    /// What was sealed.
    pub message: SecretVec,
    onion_secret: Secret,
}

terse_debug!(Disclosure, election);

impl Election {
    /// Seals a message for the voter at this index of the roll. It refuses an election of version 1,
    /// in which a second sealing of one vote can expose it.
    pub fn seal(
        &self,
        voter: u32,
        message: &[u8],
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<SealedBallot, Error> {
        let (message, onion_secret) = (SecretVec::concat(&[message]), Secret::generate(rng));
        let contents = Disclosure { election: self.fingerprint(), voter, message, onion_secret };
        Ok(SealedBallot { onion: self.onion_of(&contents)?, contents })
    }

    /// The tracker of the ballot that holds what was disclosed. If it is not the one that was shown,
    /// the device sealed something else.
    pub fn reseal(&self, disclosure: &Disclosure) -> Result<Tracker, Error> {
        Ok(Tracker::of(self.fingerprint(), disclosure.voter, &self.onion_of(disclosure)?))
    }

    fn onion_of(&self, contents: &Disclosure) -> Result<Vec<u8>, Error> {
        let (terms, found) = (self.manifest().terms(), contents.message.len());
        if contents.election != self.fingerprint() {
            return Err(Misuse::OtherFingerprint.into());
        } else if terms.version() == 1 {
            return Err(Misuse::NoBooth.into());
        } else if found != terms.message_len {
            return Err(Misuse::MessageLength { found, count: 1, length: terms.message_len }.into());
        }
        let Disclosure { voter, message, onion_secret: secret, .. } = contents;
        let mut onion = vec![0; self.route.onion_len()];
        self.route.seal_batch(&[Filling { secret, message, voter: *voter }], &mut onion, |_, _| ());
        Ok(onion)
    }
}

impl SealedBallot {
    /// What the voter is shown before choosing to cast or audit.
    pub fn tracker(&self) -> Tracker {
        Tracker::of(self.contents.election, self.contents.voter, &self.onion)
    }

    /// Signs it, to follow the voter's last ballot, and wipes what could open it.
    pub fn sign(self, credential: &Secret, last: Option<&LastBallot>) -> Record {
        let after = |last: &LastBallot| (last.sequence.saturating_add(1), *last.id.as_bytes());
        let (link, key) = (last.map_or((0, NONE), after), SigningKey::from_secret(credential));
        sign_ballot(2, self.contents.election, &key, self.contents.voter, link, &self.onion)
    }

    /// Gives it up for an audit.
    pub fn disclose(self) -> Disclosure {
        self.contents
    }
}

impl Disclosure {
    /// The text for a link. It shows the choice to whoever reads it.
    pub fn to_text(&self) -> String {
        format!("{PREFIX}{}", BASE64.encode(self.to_bytes()))
    }
}

impl FromStr for Disclosure {
    type Err = DecodeError;

    fn from_str(text: &str) -> Result<Self, DecodeError> {
        let absent =
            || DecodeError::invalid("it holds no audited ballot, which begins with `mixaudit1-`");
        let (_, rest) = text.split_once(PREFIX).ok_or_else(absent)?;
        let mut words = rest.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it));
        let bytes = BASE64.decode(words.next().unwrap_or_default());
        Self::from_bytes(&bytes.map_err(|_| DecodeError::invalid("it is changed or cut short"))?)
    }
}

impl Message for Disclosure {
    const KIND: Kind = Kind::new("mix audited ballot");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        32 + 4 + 32 + 4 + self.message.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(self.election.as_bytes()).u32(self.voter);
        writer.bytes(self.onion_secret.expose()).prefixed(&self.message);
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self {
            election: Fingerprint::from_bytes(*reader.array()?),
            voter: reader.u32()?,
            onion_secret: Secret::read(reader)?,
            message: SecretVec::concat(&[reader.prefixed(MAX_MESSAGE_LEN)?]),
        })
    }
}
