//! Digests of the messages that are signed.

use std::{fmt, io};

/// The digest `μ` of a message. Signers and verifiers see nothing else of it.
///
/// ```
/// use gks23::MessageDigest;
///
/// let file: &[u8] = b"release 1.0";
/// assert_eq!(MessageDigest::of_reader(file)?, MessageDigest::of(b"release 1.0"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct MessageDigest([u8; 32]);

impl MessageDigest {
    /// Hashes a message that is in memory.
    pub fn of(message: &[u8]) -> Self {
        MessageHasher::new().update(message).finish()
    }

    /// Hashes a stream of any length.
    pub fn of_reader(reader: impl io::Read) -> io::Result<Self> {
        let mut hasher = MessageHasher::new();
        hasher.0.update_reader(reader)?;
        Ok(hasher.finish())
    }

    /// Takes a digest that was computed elsewhere. Whoever signs it signs a message unseen.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for MessageDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}

impl fmt::Debug for MessageDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MessageDigest({self})")
    }
}

/// Hashes a message piece by piece, with BLAKE3 under the key-derivation context `gks23 message`.
#[derive(Clone, Debug)]
pub struct MessageHasher(blake3::Hasher);

impl MessageHasher {
    /// Starts an empty message.
    pub fn new() -> Self {
        Self(blake3::Hasher::new_derive_key("gks23 message"))
    }

    /// Appends bytes.
    pub fn update(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(bytes);
        self
    }

    /// The digest of the bytes so far.
    pub fn finish(&self) -> MessageDigest {
        MessageDigest(self.0.finalize().into())
    }
}

impl Default for MessageHasher {
    fn default() -> Self {
        Self::new()
    }
}

impl io::Write for MessageHasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
