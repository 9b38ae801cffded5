//! The ordinary signatures that authenticate the messages of signing.

use std::fmt;
use std::marker::PhantomData;

use lattice_wire::PartyId;
use signature::{SignatureEncoding, Signer, Verifier};

use crate::{Error, Misuse};

/// A party's ordinary signing key, with the public keys of the others. See [`SignerNotary`].
///
/// The two rounds of signing may cross an untrusted relay, so every message is signed. A signature
/// that convinces one party must convince all, because blame shows it around.
pub trait Notary: Send + Sync {
    /// Signs as the party that holds this notary, in at most 8,192 bytes. The statement is a
    /// domain-separated hash that covers the key, the run, the step and the message.
    fn sign(&self, statement: &[u8; 32]) -> Vec<u8>;

    /// What the rounds call, so that a key in a device can fail, or refuse to sign as this party.
    fn try_sign(&self, _me: PartyId, statement: &[u8; 32]) -> Result<Vec<u8>, Error> {
        Ok(self.sign(statement))
    }

    /// Whether `signer` made this signature on this statement.
    fn verifies(&self, signer: PartyId, statement: &[u8; 32], signature: &[u8]) -> bool;
}

/// A [`Notary`] for any scheme with the [`signature`] traits, whose signatures have the type `S`.
///
/// It signs `gks23 notary` followed by the statement, so the key may also serve purposes whose
/// messages never begin that way.
pub struct SignerNotary<K, V, S> {
    key: K,
    verifiers: Vec<V>,
    signatures: PhantomData<fn() -> S>,
}

impl<K: Signer<S>, V: Verifier<S>, S> SignerNotary<K, V, S> {
    /// `verifiers` are the public keys of parties 1 to `n` in order, our own among them.
    pub fn new(key: K, verifiers: impl IntoIterator<Item = V>) -> Self {
        Self { key, verifiers: verifiers.into_iter().collect(), signatures: PhantomData }
    }
}

fn labelled(statement: &[u8; 32]) -> Vec<u8> {
    [b"gks23 notary".as_slice(), statement].concat()
}

impl<K, V, S: SignatureEncoding> Notary for SignerNotary<K, V, S>
where
    K: Signer<S> + Send + Sync,
    V: Verifier<S> + Send + Sync,
{
    fn sign(&self, statement: &[u8; 32]) -> Vec<u8> {
        self.key.sign(&labelled(statement)).to_vec()
    }

    fn try_sign(&self, me: PartyId, statement: &[u8; 32]) -> Result<Vec<u8>, Error> {
        let signature = self.key.try_sign(&labelled(statement)).map_err(Error::Notary)?.to_vec();
        // The others would drop the message, and could only report us as silent.
        let is_ours = self.verifies(me, statement, &signature);
        is_ours.then_some(signature).ok_or(Misuse::OtherNotary(me).into())
    }

    fn verifies(&self, signer: PartyId, statement: &[u8; 32], signature: &[u8]) -> bool {
        let pair = self.verifiers.get(signer.index()).zip(S::try_from(signature).ok());
        pair.is_some_and(|(key, signature)| key.verify(&labelled(statement), &signature).is_ok())
    }
}

impl<K, V, S> fmt::Debug for SignerNotary<K, V, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SignerNotary").finish_non_exhaustive()
    }
}
