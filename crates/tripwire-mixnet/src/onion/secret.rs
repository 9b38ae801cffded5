use lattice_core::rand_core::CryptoRng;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::h;
use crate::{Error, Misuse};

/// The 32 bytes from which one key, one onion or one auditor's wires derive.
///
/// Each use needs a secret of its own, because some are published during the audit.
// Boxed, since moving a secret out of a vector would leave its bytes there.
#[derive(Clone)]
pub struct Secret(Box<Zeroizing<[u8; 32]>>);

impl Secret {
    /// Draws a new secret.
    pub fn generate(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        let mut secret = Self::from_array([0; 32]);
        rng.fill_bytes(secret.0.as_mut_slice());
        secret
    }

    /// Wraps bytes that are uniformly random.
    pub fn from_array(bytes: [u8; 32]) -> Self {
        Self(Box::new(Zeroizing::new(bytes)))
    }

    pub(crate) fn derive(label: &str, fields: &[&[u8]]) -> Self {
        Self::from_array(h(label, fields))
    }

    /// Refuses a party's secrets if two are equal, since publishing one would give away the other.
    pub(crate) fn require_distinct(secrets: &[&Self]) -> Result<(), Error> {
        for (at, secret) in secrets.iter().enumerate() {
            if secrets[..at].iter().any(|earlier| earlier.expose().ct_eq(secret.expose()).into()) {
                return Err(Misuse::EqualSecrets.into());
            }
        }
        Ok(())
    }

    pub(crate) fn expose(&self) -> &[u8; 32] {
        &self.0
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        reader.array().map(|bytes| Self::from_array(*bytes))
    }
}

impl Message for Secret {
    const KIND: Kind = Kind::new("mix secret");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        32
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(self.expose());
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::read(reader)
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Secret);

terse_debug!(Secret);
