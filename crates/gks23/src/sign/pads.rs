//! The pairwise pads, or one-time masks, on decryption shares.
//!
//! Without them, `t - 1` corrupt signers could decrypt from one honest share. With them, only the
//! sum of all honest shares for one view means anything.

use lattice_core::threshold::Pad;
use lattice_wire::{Blake3, PartyId, Transcript};

use crate::GroupRecord;
use crate::primitives::{Digest, Fields, OPENING_LEN, SecretVec, Seed, hash, ternary};
use crate::proof::relations::PadCommitment;

/// What two signers share for one view of one run.
pub(crate) struct PairKey<'a> {
    pub(crate) group: &'a GroupRecord,
    pub(crate) view: &'a Digest,
    /// The seed that the lower number dealt to the higher, and then the other.
    pub(crate) seeds: [&'a Seed; 2],
}

impl PairKey<'_> {
    fn derive(&self, label: &'static str) -> Transcript<Blake3> {
        let mut transcript = hash(label);
        let [first, second] = self.seeds;
        transcript.field(self.group.id()).field(first).field(second).field(self.view);
        transcript
    }

    pub(crate) fn pad(&self, signer: PartyId, peer: PartyId) -> Pad {
        let stream = &mut self.derive("gks23 pad").expand();
        self.group.samplers().decryption.pad(signer.index(), peer.index(), stream)
    }

    /// The commitment to the pad, which is the same for both, and its randomness.
    pub(crate) fn commit(&self, signer: PartyId, peer: PartyId) -> (PadCommitment, SecretVec<i64>) {
        let crs = self.group.crs();
        let opening = ternary(OPENING_LEN, &mut self.derive("gks23 pad opening").expand());
        let (mask, second) = crs.rows(&opening);
        let body = crs.rings.window.cut(&second.into_coeff());
        (PadCommitment { mask, body: body + self.pad(signer, peer).value() }, opening)
    }
}
