//! What the authority sends to each voter.

use std::str::FromStr;

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::onion::h;
use crate::{Error, Fingerprint, Misuse, Secret};

const PREFIX: &str = "mixvote1-";
const CHECK_LEN: usize = 4;
const DIGITS: usize = 2 * (32 + 32 + CHECK_LEN);

/// A voter's secret, with the fingerprint of the one election in which to use it.
///
/// Its text is `mixvote1-`, then the fingerprint, the secret and a checksum in hex. Parsing finds
/// that text anywhere in a message, in either case, even if it was wrapped or quoted. It may stand
/// there several times, as in a link and beside it.
#[derive(Clone, Debug)]
pub struct Credential {
    /// The election.
    pub election: Fingerprint,
    /// Behind the voter's signatures.
    pub secret: Secret,
}

impl Credential {
    /// The text to send to the voter. Whoever reads it can vote in their place.
    pub fn to_secret_text(&self) -> Zeroizing<String> {
        let mut text = Zeroizing::new(String::with_capacity(PREFIX.len() + DIGITS + 2));
        text.push_str(PREFIX);
        for part in [&self.election.as_bytes()[..], self.secret.expose(), &self.checksum()] {
            let nibbles = part.iter().flat_map(|byte| [byte >> 4, byte & 15]);
            text.extend(nibbles.map(|nibble| char::from(hex_digit(nibble))));
            text.push('-');
        }
        text.pop();
        text
    }

    /// Whether this text has the start of a credential.
    pub fn is_in(text: &str) -> bool {
        starts(text).next().is_some()
    }

    fn checksum(&self) -> [u8; CHECK_LEN] {
        let digest = h("credential checksum", &[self.election.as_bytes(), self.secret.expose()]);
        *digest.first_chunk().expect("a digest has 32 bytes")
    }
}

fn starts(text: &str) -> impl Iterator<Item = usize> {
    let windows = text.as_bytes().windows(PREFIX.len()).enumerate();
    windows.filter(|(_, window)| window.eq_ignore_ascii_case(PREFIX.as_bytes())).map(|(at, _)| at)
}

/// Without a table or a branch, as is [`nibble_of`].
fn hex_digit(nibble: u8) -> u8 {
    b'0' + nibble + (9u8.wrapping_sub(nibble) >> 7) * (b'a' - b'9' - 1)
}

/// Any other byte gives some nibble, and so fails the checksum.
fn nibble_of(digit: u8) -> u8 {
    ((digit & 15) + 9 * (digit >> 6 & 1)) & 15
}

impl FromStr for Credential {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut found = starts(text).map(|start| Self::read(&text[start + PREFIX.len()..]));
        let first = found.next().ok_or(Misuse::NoCredential)??;
        for other in found {
            let other = other?;
            let is_same = other.secret.expose().ct_eq(first.secret.expose());
            if other.election != first.election || !bool::from(is_same) {
                return Err(Misuse::TwoCredentials.into());
            }
        }
        Ok(first)
    }
}

impl Credential {
    /// From the text that follows the prefix.
    fn read(text: &str) -> Result<Self, Error> {
        let mut digits = text.bytes().filter(u8::is_ascii_alphanumeric);
        let mut bytes = Zeroizing::new([0; DIGITS / 2]);
        for byte in bytes.iter_mut() {
            let (high, low) = digits.next().zip(digits.next()).ok_or(Misuse::ShortCredential)?;
            *byte = nibble_of(high) << 4 | nibble_of(low);
        }
        let ([election, secret], checksum) = bytes.as_chunks() else { unreachable!("68 bytes") };
        let (election, secret) = (Fingerprint::from_bytes(*election), Secret::from_array(*secret));
        let credential = Self { election, secret };
        if credential.checksum() != checksum {
            return Err(Misuse::MistypedCredential.into());
        }
        Ok(credential)
    }
}
