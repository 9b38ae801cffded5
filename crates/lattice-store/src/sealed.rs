//! Secrets under a passphrase: Argon2id, then XChaCha20-Poly1305.

use std::{fmt, io};

use argon2::{Algorithm, Argon2, Block, Params, Version};
use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use lattice_wire::{Blake3, DecodeError, Header, Kind, Message, Reader, Transcript, Writer};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::{Error, ErrorKind};

const SALT_LEN: usize = 16;
const NONCE_LEN: usize = 24;
const TAG_LEN: usize = 16;
const CHECKSUM_LEN: usize = 32;
/// The cost, the salt, the nonce and the ciphertext's length.
const PREAMBLE_LEN: usize = 3 * 4 + SALT_LEN + NONCE_LEN + 4;

/// The work that Argon2id spends on each guess at a passphrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Cost {
    memory_kib: u32,
    passes: u32,
    lanes: u32,
}

impl Cost {
    /// The most memory that a sealed file may ask for: 2 GiB.
    pub const MAX_MEMORY_KIB: u32 = 1 << 21;
    /// The most passes over that memory.
    pub const MAX_PASSES: u32 = 16;
    /// The most lanes.
    pub const MAX_LANES: u32 = 16;

    /// A cost, or `None` above a limit or below Argon2's least: a pass, a lane and 8 KiB per lane.
    pub fn new(memory_kib: u32, passes: u32, lanes: u32) -> Option<Self> {
        let allowed = (1..=Self::MAX_PASSES).contains(&passes)
            && (1..=Self::MAX_LANES).contains(&lanes)
            && (8 * lanes..=Self::MAX_MEMORY_KIB).contains(&memory_kib);
        allowed.then_some(Self { memory_kib, passes, lanes })
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Cost {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(rename = "Cost")]
        struct Unchecked {
            memory_kib: u32,
            passes: u32,
            lanes: u32,
        }
        let Unchecked { memory_kib, passes, lanes } = Unchecked::deserialize(deserializer)?;
        Self::new(memory_kib, passes, lanes)
            .ok_or_else(|| serde::de::Error::custom("the passphrase cost is out of bounds"))
    }
}

impl Default for Cost {
    /// 64 MiB, three passes and four lanes.
    fn default() -> Self {
        Self { memory_kib: 1 << 16, passes: 3, lanes: 4 }
    }
}

/// A secret encrypted under a passphrase.
///
/// ```
/// use lattice_store::{Cost, Sealed, system_rng};
///
/// let sealed = Sealed::seal(b"a secret key", b"plum orchard", Cost::default(), &mut system_rng())?;
/// assert_eq!(*sealed.open(b"plum orchard")?, b"a secret key");
/// assert!(sealed.open(b"pear orchard").is_err());
/// # Ok::<(), lattice_store::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Sealed {
    cost: Cost,
    salt: [u8; SALT_LEN],
    nonce: [u8; NONCE_LEN],
    ciphertext: Vec<u8>,
    tag: [u8; TAG_LEN],
}

impl Sealed {
    /// The longest secret: 1 GiB.
    pub const MAX_SECRET_LEN: usize = 1 << 30;
    /// How much longer the encoding is than the secret.
    pub const OVERHEAD: usize =
        Header::encoded_len(Self::KIND) + PREAMBLE_LEN + TAG_LEN + CHECKSUM_LEN;

    /// Encrypts `secret`. The passphrase is taken byte for byte, and must not be empty.
    pub fn seal<R: CryptoRng + ?Sized>(
        secret: &[u8],
        passphrase: &[u8],
        cost: Cost,
        rng: &mut R,
    ) -> Result<Self, Error> {
        if passphrase.is_empty() {
            return Err(Error::invalid_input("the passphrase is empty"));
        }
        if secret.len() > Self::MAX_SECRET_LEN {
            return Err(ErrorKind::TooLarge { limit: Self::MAX_SECRET_LEN }.into());
        }
        let (mut salt, mut nonce) = ([0; SALT_LEN], [0; NONCE_LEN]);
        rng.fill_bytes(&mut salt);
        rng.fill_bytes(&mut nonce);
        // Before the secret is copied, so that a failure leaves no copy behind.
        let cipher = derive_cipher(passphrase, &salt, cost)?;
        let mut sealed = Self { cost, salt, nonce, ciphertext: secret.to_vec(), tag: [0; TAG_LEN] };
        let associated = sealed.associated_data();
        sealed.tag = cipher
            .encrypt_inout_detached(
                &nonce.into(),
                &associated,
                sealed.ciphertext.as_mut_slice().into(),
            )
            .expect("the secret is within the cipher's limit")
            .into();
        Ok(sealed)
    }

    /// What [`open`](Self::open) will spend, and what to seal with again under a new passphrase.
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// Decrypts the secret, or fails with [`ErrorKind::WrongPassphrase`].
    pub fn open(&self, passphrase: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        let mut secret = Zeroizing::new(self.ciphertext.clone());
        derive_cipher(passphrase, &self.salt, self.cost)?
            .decrypt_inout_detached(
                &self.nonce.into(),
                &self.associated_data(),
                secret.as_mut_slice().into(),
                &self.tag.into(),
            )
            .map_err(|_| ErrorKind::WrongPassphrase)?;
        Ok(secret)
    }

    pub(crate) fn is_sealed(bytes: &[u8]) -> bool {
        Header::read(&mut Reader::new(bytes)).is_ok_and(|header| header.kind == Self::KIND.name())
    }

    fn write_preamble(&self, writer: &mut Writer) {
        writer.u32(self.cost.memory_kib).u32(self.cost.passes).u32(self.cost.lanes);
        writer.bytes(&self.salt).bytes(&self.nonce).count(self.ciphertext.len());
    }

    /// Every byte of the encoding that comes before the ciphertext.
    fn associated_data(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        Header::new(Self::KIND, Self::VERSION, self.parameter_set()).write(&mut writer);
        self.write_preamble(&mut writer);
        writer.finish()
    }

    /// The tag cannot tell a damaged file from a wrong passphrase. This needs no key, so it can.
    fn checksum(&self) -> [u8; CHECKSUM_LEN] {
        Transcript::<Blake3>::new("lattice-store sealed secret checksum")
            .field(self.associated_data())
            .field(&self.ciphertext)
            .field(self.tag)
            .digest()
    }
}

fn derive_cipher(passphrase: &[u8], salt: &[u8], cost: Cost) -> Result<XChaCha20Poly1305, Error> {
    let params = Params::new(cost.memory_kib, cost.passes, cost.lanes, None)
        .expect("every `Cost` is within Argon2's limits");
    // Our own memory, so that it is wiped: the key follows from its last blocks.
    let mut memory = Zeroizing::new(Vec::new());
    memory.try_reserve_exact(params.block_count()).map_err(io::Error::from)?;
    memory.resize(params.block_count(), Block::new());
    let mut key = Zeroizing::new([0; 32]);
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
        .hash_password_into_with_memory(passphrase, salt, &mut *key, memory.as_mut_slice())
        .map_err(|_| Error::invalid_input("the passphrase is too long"))?;
    Ok(XChaCha20Poly1305::new((&*key).into()))
}

impl Message for Sealed {
    const KIND: Kind = Kind::new("passphrase-sealed secret");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        PREAMBLE_LEN + self.ciphertext.len() + TAG_LEN + CHECKSUM_LEN
    }

    fn write_body(&self, writer: &mut Writer) {
        self.write_preamble(writer);
        writer.bytes(&self.ciphertext).bytes(&self.tag).bytes(&self.checksum());
    }

    fn read_body(_parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (memory_kib, passes, lanes) = (reader.u32()?, reader.u32()?, reader.u32()?);
        let cost = Cost::new(memory_kib, passes, lanes).ok_or_else(|| {
            DecodeError::invalid(format!(
                "the passphrase cost of {memory_kib} KiB, {passes} passes and {lanes} lanes \
                 is out of bounds"
            ))
        })?;
        let sealed = Self {
            cost,
            salt: *reader.array()?,
            nonce: *reader.array()?,
            ciphertext: reader.prefixed(Self::MAX_SECRET_LEN)?.to_vec(),
            tag: *reader.array()?,
        };
        if *reader.array()? != sealed.checksum() {
            return Err(DecodeError::invalid("damaged: the sealed secret fails its checksum"));
        }
        Ok(sealed)
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Sealed);

impl fmt::Debug for Sealed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sealed").field("cost", &self.cost).finish_non_exhaustive()
    }
}
