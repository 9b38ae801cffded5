//! [`SignerNotary`] with Ed25519 from `aws-lc-rs`.

use std::sync::Arc;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use gks23::blame::{Progress, Testimonies};
use gks23::sign::{Notary, Request, Round1, SignerNotary};
use gks23::signature::{self, Signer, Verifier};
use gks23::{
    Budget, Error, Fault, MemoryLedger, Misuse, PartyId, Round, RunId, Setup, StrayReason,
};

use crate::{digest, keygen, misuse, party, rng};

/// A seed. The seed 0 fails to sign.
struct Key(u8);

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
        let bytes = self.pair().sign(message).as_ref().to_vec();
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
    Arc::new(SignerNotary::new(key, parties.map(Key)))
}

/// Holds the public keys of the others alone, and pads its signatures to a length.
struct OfOthers {
    me: u8,
    len: usize,
}

impl Notary for OfOthers {
    fn sign(&self, statement: &[u8; 32]) -> Vec<u8> {
        let mut signature = Key(self.me).sign(statement).0;
        signature.resize(self.len, 0);
        signature
    }

    fn verifies(&self, signer: PartyId, statement: &[u8; 32], signature: &[u8]) -> bool {
        let signer = signer.number() as u8;
        signer != self.me && Key(signer).verify(statement, &signature.into()).is_ok()
    }
}

fn exchange<R: Round>([(mut alice, hers), (mut bob, his)]: [(R, Vec<u8>); 2]) -> [R; 2] {
    alice.absorb(party(2), &his).unwrap();
    bob.absorb(party(1), &hers).unwrap();
    [alice, bob]
}

#[test]
fn a_notary_without_its_own_public_key_signs_and_frames_nobody() {
    let (parties, ledger) =
        (keygen(2, 2, Budget::Max, Setup::CommonString), &mut MemoryLedger::new());
    let run = RunId::from_bytes([1; 32]);
    let request = Request::new(parties[0].share.group(), run, PartyId::all(2), digest()).unwrap();
    let firsts = exchange([1, 2].map(|me| {
        let (share, notary) = (&parties[usize::from(me) - 1].share, OfOthers { me, len: 64 });
        Round1::new(share, &request, Arc::new(notary), ledger, &mut rng(me)).unwrap()
    }));
    let seconds = exchange(firsts.map(|state| state.finish(ledger).unwrap()));
    for state in exchange(seconds.map(|state| Testimonies::new(state).unwrap())) {
        assert!(
            matches!(state.finish(), Ok(Progress::Signed { culprits, .. }) if culprits.is_empty())
        );
    }
}

#[test]
fn honest_parties_sign_a_forger_is_dropped_and_a_cheater_is_named() {
    let parties = keygen(2, 3, Budget::Max, Setup::CommonString);
    let (group, run) = (parties[0].share.group(), RunId::from_bytes([1; 32]));
    let request = Request::new(group, run, [party(1), party(2)], digest()).unwrap();
    let start = |me: usize, notary, ledger: &mut MemoryLedger| {
        Round1::new(&parties[me].share, &request, notary, ledger, &mut rng(1))
    };
    let honest = |me: usize| notary(Key(me as u8 + 1), [1, 2, 3]);
    let afresh = |me, notary| start(me, notary, &mut MemoryLedger::new());

    assert_eq!(misuse(afresh(2, honest(2))), Misuse::NotASigner(party(3)));
    assert_eq!(misuse(afresh(0, honest(1))), Misuse::OtherNotary(party(1)));
    let long = afresh(0, Arc::new(OfOthers { me: 1, len: 8193 }));
    assert_eq!(misuse(long), Misuse::LongSignature { len: 8193, limit: 8192 });
    assert!(matches!(afresh(0, notary(Key(0), [0, 2, 3])), Err(Error::Notary(_))));

    let [ours, theirs] = &mut [MemoryLedger::new(), MemoryLedger::new()];
    let (mut alice, from_alice) = start(0, honest(0), ours).unwrap();
    let (mut bob, from_bob) = start(1, honest(1), theirs).unwrap();
    let by_carol = afresh(1, notary(Key(3), [1, 3, 2])).unwrap().1;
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
