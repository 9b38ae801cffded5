//! Shared-key derivation: an inner product, a common offset, and reconciliation by rounding.

use std::sync::OnceLock;

use lattice_core::arith::dot::DotMatrix;
use subtle::ConstantTimeEq;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::arith::Engine;
use crate::arith::limbs::Limbs;
use crate::expand::User;
use crate::{Error, ProvenKey, PublicKey, SecretKey};

/// A public key that is known to be well formed, and so is safe to derive with.
///
/// The first derivation prepares the half of the key that the pair uses. Later ones are many times
/// faster, so keep the value for a peer that you meet again.
#[derive(Clone)]
pub struct PeerKey {
    key: PublicKey,
    prepared: [OnceLock<DotMatrix>; 2],
}

impl PeerKey {
    /// Accepts a key whose proof holds, and otherwise gives [`Error::BadProof`] or [`Error::Zeroed`].
    ///
    /// A proof shows that the key is well formed, and not whose it is. Compare its
    /// [fingerprint](PublicKey::fingerprint) over a channel that you trust.
    pub fn verify(proven: ProvenKey) -> Result<Self, Error> {
        proven.check()?;
        // Zero has a proof, since its secret is zero.
        proven.key.check_not_zeroed()?;
        Ok(Self { key: proven.key, prepared: Default::default() })
    }

    /// Accepts a key **without any proof that it is well formed**, which is only passively secure.
    ///
    /// A crafted key makes the shared key depend on a few coefficients of your secret, so a peer who
    /// may choose keys and see whether each result works learns the whole secret in time. Call this
    /// only if the key's owner ran [`SecretKey::generate`], or you have verified this very key
    /// before, and nobody could replace it since.
    #[doc(alias("passive", "semi-honest"))]
    pub fn assume_honest(key: PublicKey) -> Self {
        Self { key, prepared: Default::default() }
    }

    /// The key itself.
    pub fn public_key(&self) -> &PublicKey {
        &self.key
    }
}

lattice_core::redacted_debug!(PeerKey, |peer| { key: peer.key });

impl SecretKey {
    /// The key shared with `peer`, who passes the same two identities the other way round.
    ///
    /// Identities are any bytes, and may be empty. Honest users disagree with probability under
    /// 2^-153. The only error is [`Error::DifferentSets`].
    #[doc(alias("NIKE", "key agreement"))]
    pub fn derive(
        &self,
        own_identity: &[u8],
        peer: &PeerKey,
        peer_identity: &[u8],
    ) -> Result<SharedKey, Error> {
        let (ours, theirs) = (self.public_key().set(), peer.key.set());
        if ours != theirs {
            return Err(Error::DifferentSets { ours, theirs });
        }
        let engine = Engine::active(ours);
        let (context, rounded) = self.reconcile(engine, own_identity, peer, peer_identity);
        Ok(SharedKey(Zeroizing::new(engine.oracles().shared_key(&context, &rounded))))
    }

    /// The pair's context, and the rounded bits on which they agree.
    ///
    /// The bits must stay private to the crate. Proofs bind no identity, so with the bits of a key
    /// that it had copied under another name, an attacker would learn about the owner's.
    pub(crate) fn reconcile(
        &self,
        engine: &Engine,
        own_identity: &[u8],
        peer: &PeerKey,
        peer_identity: &[u8],
    ) -> ([u8; 32], Zeroizing<[u8; 32]>) {
        let oracles = engine.oracles();
        let us = User { digest: self.public_key().fingerprint(), identity: own_identity };
        let them = User { digest: peer.key.fingerprint(), identity: peer_identity };
        let (context, ours, theirs) = if us.is_left_of(&them) {
            (oracles.context(us, them), 0, 1)
        } else {
            (oracles.context(them, us), 1, 0)
        };
        let public =
            peer.prepared[theirs].get_or_init(|| engine.transform_public(peer.key.half(theirs)));
        let (mut sum, mut rounded) = (Limbs::zero(), Zeroizing::new([0; 32]));
        sum.unpack(engine.set, &oracles.offset(&context));
        engine.add_inner_product(public, &self.halves[ours], &mut sum);
        engine.round(&sum, &mut rounded);
        (context, rounded)
    }
}

/// The 32 bytes that two users share. They are compared in constant time, and wiped on drop.
#[derive(Clone)]
pub struct SharedKey(pub(crate) Zeroizing<[u8; 32]>);

impl SharedKey {
    /// The key's bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl PartialEq for SharedKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&*other.0).into()
    }
}

impl Eq for SharedKey {}

impl ZeroizeOnDrop for SharedKey {}

lattice_core::redacted_debug!(SharedKey);
