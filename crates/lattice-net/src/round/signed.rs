//! The signed messages that both broadcasts begin with.

use bytes::Bytes;
use lattice_wire::{PartyId, Reader};

use super::{Steps, Transport};
use crate::equivocation::{Claim, Signable};
use crate::{Digest, Equivocation, Fault, Signature};

impl<T: Transport> Steps<'_, T> {
    fn signable(&self, sender: PartyId, digest: Digest) -> Signable {
        Signable::broadcast(self.transport.name(), self.round.number, sender, digest)
    }

    /// Signs our message and sends it to all, as `signature ‖ message`. Gives our copy of it.
    pub(super) fn announce(&self, message: &[u8]) -> (Claim, Bytes) {
        let (group, digest) = (self.transport.group(), Digest::of(message));
        let signature = group.sign_digest(self.signable(group.me(), digest));
        let signed = Bytes::from([signature.as_bytes(), message].concat());
        self.post(group.peers(), 0, signed.clone());
        (Claim { sender: group.me(), digest, signature }, signed.slice(Signature::LEN..))
    }

    /// Checks what a peer announced.
    pub(super) fn open(&self, sender: PartyId, signed: &Bytes) -> Result<(Claim, Bytes), Fault> {
        let signature = Signature::read(&mut Reader::new(signed))?;
        let message = signed.slice(Signature::LEN..);
        let claim = Claim { sender, digest: Digest::of(&message), signature };
        self.check_claim(&claim).map(|()| (claim, message))
    }

    pub(super) fn check_claim(&self, claim: &Claim) -> Result<(), Fault> {
        if !self.round.is_sender(claim.sender) {
            return Err(Fault::malformed("it passed on a message from a party that is no sender"));
        }
        self.check_signature(claim, claim.sender, &claim.signature)
    }

    pub(super) fn endorse(&self, claim: &Claim) -> Signature {
        self.transport.group().sign_digest(self.signable(claim.sender, claim.digest))
    }

    pub(super) fn check_signature(
        &self,
        claim: &Claim,
        signer: PartyId,
        signature: &Signature,
    ) -> Result<(), Fault> {
        let signed = self.signable(claim.sender, claim.digest);
        let valid = self.transport.group().verifies_digest(signer, signed, signature);
        valid.then_some(()).ok_or_else(|| Fault::malformed("a signature is not valid"))
    }

    /// Both claims must have been checked, be of one sender, and differ in their digests.
    pub(super) fn evidence(&self, mut claims: [Claim; 2]) -> Equivocation {
        claims.sort_by_key(|claim| claim.digest);
        let (run, topic) = (self.transport.group().run(), self.transport.name().to_owned());
        Equivocation { run, topic, round: self.round.number, claims }
    }
}
