//! Sealed shares, and the complaints that open a wrong one.
//!
//! A party has one ML-KEM-768 key for each dealer, which serves one joint key. A complaint gives
//! that key away, and so shows only what its dealer knew.

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce};
use lattice_core::SecretVec;
use lattice_core::rand_core::Rng;
use lattice_wire::{DecodeError, PartyId, Reader, Writer};
use ml_kem::ml_kem_768::{DecapsulationKey, EncapsulationKey};
use ml_kem::{Decapsulate, KeyExport};
use zeroize::Zeroizing;

use crate::SecretKey;
use crate::keys::dealing::{Commitment, Dealt, Setting};
use crate::wire::{Digest, Envelope, Expand, hash};

const COMPLAINT: Envelope = Envelope::new("qelect complaint");

const ENCAPSULATION_LEN: usize = 1088;
const TAG_LEN: usize = 16;
pub(crate) const SEALED_LEN: usize = ENCAPSULATION_LEN + Dealt::MAX_LEN + TAG_LEN;

/// The ML-KEM key to which one dealer seals one party's shares.
pub(crate) type SealingKey = [u8; 1184];
pub(crate) type SealedShare = [u8; SEALED_LEN];

/// The seed of an ML-KEM key.
#[derive(Clone)]
pub(crate) struct OpeningKey(pub(crate) Zeroizing<[u8; 64]>);

impl OpeningKey {
    /// It comes from the party's seed, which no key audit opens.
    pub(crate) fn new(setting: &Setting, holder: &SecretKey, dealer: PartyId) -> Self {
        let mut seed = Zeroizing::new([0; 64]);
        let mut source = holder.derive("qelect v2 opening key");
        source.field(setting.key_id).party(dealer).expand().fill_bytes(&mut *seed);
        Self(seed)
    }

    /// The search for secret branches excuses it by name, since ML-KEM samples a public matrix.
    #[inline(never)]
    fn expanded(&self) -> Box<DecapsulationKey> {
        DecapsulationKey::from_seed((*self.0).into()).into()
    }

    pub(crate) fn sealing_key(&self) -> SealingKey {
        self.expanded().encapsulation_key().to_bytes().into()
    }
}

/// The way of one dealer's shares to one party.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    pub(crate) setting: &'a Setting,
    pub(crate) dealer: PartyId,
    pub(crate) holder: PartyId,
}

impl Route<'_> {
    /// Its key seals one plaintext, so the nonce is fixed.
    fn cipher(&self, shared: &[u8]) -> ChaCha20Poly1305 {
        let mut key = hash("qelect v2 sealed share");
        key.field(shared).field(self.setting.key_id).party(self.dealer).party(self.holder);
        ChaCha20Poly1305::new((&*key.coin()).into())
    }

    /// A party that enrolled a malformed key gets zeros. No seed gives such a key, so it cannot
    /// complain of them.
    pub(crate) fn seal(&self, dealer: &SecretKey, to: &SealingKey, dealt: &Dealt) -> Vec<u8> {
        let Ok(key) = EncapsulationKey::new(to.into()) else { return vec![0; SEALED_LEN] };
        let mut randomness = dealer.derive("qelect v2 encapsulation");
        randomness.field(self.setting.key_id).party(self.holder).field(to);
        let (encapsulation, shared) = key.encapsulate_deterministic((&*randomness.coin()).into());
        let shared = Zeroizing::new(<[u8; 32]>::from(shared));

        let mut writer = Writer::with_capacity(SEALED_LEN);
        dealt.write(writer.bytes(&encapsulation));
        let mut sealed = writer.finish();
        sealed.resize(SEALED_LEN - TAG_LEN, 0);
        let plaintext = (&mut sealed[ENCAPSULATION_LEN..]).into();
        let tag = self.cipher(&*shared).encrypt_inout_detached(&Nonce::default(), &[], plaintext);
        sealed.extend(tag.expect("a share is within the cipher's limit"));
        sealed
    }

    /// `None` if the share fails its tag, its parsing or its Merkle path.
    pub(crate) fn open(
        &self,
        key: &OpeningKey,
        commitment: &Commitment,
        sealed: &SealedShare,
    ) -> Option<Dealt> {
        let (encapsulation, rest) = sealed.split_first_chunk::<ENCAPSULATION_LEN>()?;
        let shared = key.expanded().decapsulate(encapsulation.into());
        let cipher = self.cipher(&*Zeroizing::new(<[u8; 32]>::from(shared)));
        self.parse(commitment, &decrypt(&cipher, rest)?)
    }

    /// The search for secret branches excuses this and [`decrypt`] by name. A complaint publishes
    /// their verdicts.
    #[inline(never)]
    fn parse(&self, commitment: &Commitment, plaintext: &[u8]) -> Option<Dealt> {
        Dealt::read(&self.setting.committee, self.holder, commitment, &mut Reader::new(plaintext))
            .ok()
    }
}

#[inline(never)]
fn decrypt(cipher: &ChaCha20Poly1305, tagged: &[u8]) -> Option<SecretVec> {
    let (ciphertext, tag) = tagged.split_last_chunk::<TAG_LEN>()?;
    let mut plaintext = SecretVec::from(ciphertext.to_vec());
    let buffer = (&mut plaintext[..]).into();
    cipher.decrypt_inout_detached(&Nonce::default(), &[], buffer, tag.into()).ok()?;
    Some(plaintext)
}

/// Stands for a sealed share and the key that it was to be sealed to.
pub(crate) fn sealed_digest(key: &SealingKey, sealed: &SealedShare) -> Digest {
    hash("qelect v2 sealed digest").field(key).field(sealed).digest()
}

/// A sealed share, with the means to open it. Nobody answers one, so lateness publishes nothing.
pub(crate) struct Complaint<'a> {
    pub(crate) dealer: PartyId,
    pub(crate) key: OpeningKey,
    pub(crate) sealed: &'a SealedShare,
}

impl<'a> Complaint<'a> {
    const BODY_LEN: usize = 2 + 64 + SEALED_LEN;
    pub(crate) const MESSAGE_LEN: usize = COMPLAINT.len(Self::BODY_LEN);

    pub(crate) fn message(&self, setting: &Setting) -> Vec<u8> {
        COMPLAINT.seal(&setting.key_id, Self::BODY_LEN, |writer| {
            self.dealer.write(writer);
            writer.bytes(&*self.key.0).bytes(self.sealed);
        })
    }

    pub(crate) fn parse(setting: &Setting, message: &'a [u8]) -> Result<Self, DecodeError> {
        COMPLAINT.open(&setting.key_id, message, |reader| {
            Ok(Self {
                dealer: PartyId::read(reader, setting.committee.parties())?,
                key: OpeningKey(Zeroizing::new(*reader.array()?)),
                sealed: reader.array()?,
            })
        })
    }

    /// Whether it proves its dealer wrong. `posted` is the [`sealed_digest`] of what `holder`
    /// enrolled and of what the dealer sealed for it.
    pub(crate) fn is_founded(
        &self,
        setting: &Setting,
        holder: PartyId,
        commitment: &Commitment,
        posted: &Digest,
    ) -> bool {
        let route = Route { setting, dealer: self.dealer, holder };
        sealed_digest(&self.key.sealing_key(), self.sealed) == *posted
            && route.open(&self.key, commitment, self.sealed).is_none()
    }
}
