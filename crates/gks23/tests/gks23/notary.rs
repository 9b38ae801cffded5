//! [`SignerNotary`] with Ed25519 from `aws-lc-rs`.

use std::sync::Arc;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use gks23::sign::{Notary, Request, Round1, SignerNotary};
use gks23::signature::{self, Signer, Verifier};
use gks23::{Budget, Error, Fault, MemoryLedger, Misuse, Round, RunId, Setup, StrayReason};

use crate::{digest, keygen, misuse, party, rng};

/// A seed, and the length to which its signatures are padded. The seed 0 fails to sign.
struct Key(u8, usize);

#[derive(Clone)]
struct Encoded(Vec<u8>);

impl signature::SignatureEncoding for Encoded {
    type Repr = Vec<u8>;
}

impl From<&[u8]> for Encoded {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl From<Encoded> for Vec<u8> {
    fn from(signature: Encoded) -> Self {
        signature.0
    }
}

impl Key {
    fn pair(&self) -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&[self.0; 32]).unwrap()
    }
}

impl Signer<Encoded> for Key {
    fn try_sign(&self, message: &[u8]) -> Result<Encoded, signature::Error> {
        let mut bytes = self.pair().sign(message).as_ref().to_vec();
        bytes.resize(self.1, 0);
        (self.0 != 0).then_some(Encoded(bytes)).ok_or_else(signature::Error::new)
    }
}

impl Verifier<Encoded> for Key {
    fn verify(&self, message: &[u8], signature: &Encoded) -> Result<(), signature::Error> {
        let public = UnparsedPublicKey::new(&ED25519, self.pair().public_key().clone());
        public.verify(message, &signature.0).map_err(|_| signature::Error::new())
    }
}

fn notary(key: Key, parties: [u8; 3]) -> Arc<dyn Notary> {
    Arc::new(SignerNotary::new(key, parties.map(|seed| Key(seed, 64))))
}

#[test]
fn honest_parties_sign_a_forger_is_dropped_and_a_cheater_is_named() {
    let parties = keygen(2, 3, Budget::Max, Setup::CommonString);
    let (group, run) = (parties[0].share.group(), RunId::from_bytes([1; 32]));
    let request = Request::new(group, run, [party(1), party(2)], digest()).unwrap();
    let start = |me: usize, notary, ledger: &mut MemoryLedger| {
        Round1::new(&parties[me].share, &request, notary, ledger, &mut rng(1))
    };
    let honest = |me: usize| notary(Key(me as u8 + 1, 64), [1, 2, 3]);
    let afresh = |me, notary| start(me, notary, &mut MemoryLedger::new());

    assert_eq!(misuse(afresh(2, honest(2))), Misuse::NotASigner(party(3)));
    assert_eq!(misuse(afresh(0, honest(1))), Misuse::OtherNotary(party(1)));
    let long = afresh(0, notary(Key(1, 8193), [1, 2, 3]));
    assert_eq!(misuse(long), Misuse::LongSignature { len: 8193, limit: 8192 });
    assert!(matches!(afresh(0, notary(Key(0, 64), [0, 2, 3])), Err(Error::Notary(_))));

    let [ours, theirs] = &mut [MemoryLedger::new(), MemoryLedger::new()];
    let (mut alice, from_alice) = start(0, honest(0), ours).unwrap();
    let (mut bob, from_bob) = start(1, honest(1), theirs).unwrap();
    let by_carol = afresh(1, notary(Key(3, 64), [1, 3, 2])).unwrap().1;
    let refusal = alice.absorb(party(2), &by_carol);
    assert!(matches!(refusal, Err(Error::Stray { reason: StrayReason::Unsigned, .. })));
    alice.absorb(party(2), &from_bob).unwrap();
    bob.absorb(party(1), &from_alice).unwrap();
    let (mut alice, _) = alice.finish(ours).unwrap();
    alice.absorb(party(2), &bob.finish(theirs).unwrap().1).unwrap();
    group.public_key().verify_digest(&digest(), &alice.combine().unwrap()).unwrap();

    // Bob answers again from another nonce, and his own signatures convict him.
    *theirs = MemoryLedger::new();
    let (mut bob, _) = start(1, honest(1), theirs).unwrap();
    bob.absorb(party(1), &from_alice).unwrap();
    alice.absorb(party(2), &bob.finish(theirs).unwrap().1).unwrap_err();
    assert_eq!(alice.culprits(), [(party(2), Fault::TwoMessages)]);
}
