//! The GKS23 operations that are timed, and their peers.

pub(crate) mod frost;

use std::hint::black_box;

use anyhow::{Context, ensure};
use aws_lc_rs::signature::{
    KeyPair, ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey,
};
use gks23::local::{self, Observer, Shareholder};
use gks23::{
    MemoryLedger, Message, MessageDigest, Parameters, PublicKey, Setup, Signature, system_rng,
};

/// A message, and the encoding of a signature on it.
#[derive(Debug)]
pub struct Signed {
    pub(crate) message: [u8; 8],
    pub(crate) signature: Vec<u8>,
}

impl Signed {
    /// Hashes the message, decodes the signature and checks it.
    pub fn verify(&self, key: &PublicKey) -> anyhow::Result<()> {
        let Self { message, signature } = black_box(self);
        Ok(key.verify_digest(&MessageDigest::of(message), &Signature::from_bytes(signature)?)?)
    }
}

/// All parties of one key, with their budgets in memory.
#[derive(Debug)]
pub struct Signers {
    parties: Vec<Shareholder<MemoryLedger>>,
    signed: u64,
}

impl Signers {
    /// Every party does all of its own work, and sees only the others' bytes.
    pub fn generate(
        parameters: Parameters,
        setup: Setup,
        observer: &mut dyn Observer,
    ) -> anyhow::Result<Self> {
        let ledger = |_| Ok(MemoryLedger::new());
        let parties = local::keygen(parameters, setup, ledger, &mut system_rng(), observer)?;
        let signers = Self { parties, signed: 0 };
        let agrees = |party: &Shareholder<_>| party.share.public_key() == signers.public_key();
        ensure!(signers.parties.iter().all(agrees), "the parties have different keys");
        Ok(signers)
    }

    /// The key.
    pub fn public_key(&self) -> &PublicKey {
        self.parties[0].share.public_key()
    }

    /// The first `t` parties sign a new message. Each of them combines the shares and verifies.
    pub fn sign(&mut self, observer: &mut dyn Observer) -> anyhow::Result<Signed> {
        self.signed += 1;
        let message = self.signed.to_le_bytes();
        let threshold = self.public_key().parameters().threshold().into();
        let (signers, digest) = (&mut self.parties[..threshold], MessageDigest::of(&message));
        let signature = local::sign(signers, digest, &mut system_rng(), observer)?.to_bytes();
        Ok(Signed { message, signature })
    }
}

/// The yardstick: one party that signs with ML-DSA-65.
pub(crate) struct MlDsa {
    pair: PqdsaKeyPair,
    signed: u64,
    signature: Vec<u8>,
}

impl MlDsa {
    pub(crate) fn new() -> anyhow::Result<Self> {
        let pair = PqdsaKeyPair::generate(&ML_DSA_65_SIGNING).context("an ML-DSA key")?;
        Ok(Self { pair, signed: 0, signature: vec![0; ML_DSA_65_SIGNING.signature_len()] })
    }

    /// Signs a new message.
    pub(crate) fn sign(&mut self) -> anyhow::Result<()> {
        self.signed += 1;
        self.pair.sign(&self.signed.to_le_bytes(), &mut self.signature).context("ML-DSA")?;
        Ok(())
    }

    pub(crate) fn verify_last(&self) -> anyhow::Result<()> {
        let key = UnparsedPublicKey::new(&ML_DSA_65, self.pair.public_key().as_ref());
        key.verify(&self.signed.to_le_bytes(), &self.signature).context("an ML-DSA signature")
    }
}
