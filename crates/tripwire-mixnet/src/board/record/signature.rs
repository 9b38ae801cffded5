//! The ML-DSA-44 keys of the parties.

use std::fmt;

use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use crate::{Secret, VerifyingKey};

pub(crate) const SIGNATURE_LEN: usize = bulletin_board::SigningKey::SIGNATURE_LEN;
pub(crate) const VERIFYING_KEY_LEN: usize = bulletin_board::VerifyingKey::LEN;

#[derive(Debug)]
pub(crate) struct SigningKey(pub(crate) bulletin_board::SigningKey);

impl SigningKey {
    pub(crate) fn from_secret(secret: &Secret) -> Self {
        let seed = Secret::derive("signing", &[secret.expose()]);
        Self(bulletin_board::SigningKey::from_seed(seed.expose()))
    }

    pub(crate) fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey(self.0.verifying_key())
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message)
    }
}

impl VerifyingKey {
    /// The key of the party that signs with `secret`.
    pub fn from_secret(secret: &Secret) -> Self {
        SigningKey::from_secret(secret).verifying_key()
    }

    /// The hash that stands for this key on a roll, and that officials compare out of band.
    pub fn digest(&self) -> [u8; 32] {
        crate::onion::h("verifying key", &[self.as_raw()])
    }

    pub(crate) fn as_raw(&self) -> &[u8] {
        self.0.as_raw()
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        reader.array().map(bulletin_board::VerifyingKey::from_raw).map(Self)
    }

    #[must_use]
    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        self.0.verifies(message, signature)
    }
}

impl Message for VerifyingKey {
    const KIND: Kind = Kind::new("mix verifying key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        VERIFYING_KEY_LEN
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(self.as_raw());
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::read(reader)
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(VerifyingKey);

impl fmt::Debug for VerifyingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VerifyingKey({})", hex::encode(self.digest()))
    }
}
