//! The pairwise pads on decryption shares.
//!
//! Without them, `t - 1` corrupt signers could decrypt from one honest share. With them, only the
//! sum of all honest shares for one view means anything.

use lattice_core::threshold::Pad;
use lattice_wire::{Blake3, PartyId, Transcript};

use crate::GroupRecord;
use crate::context::OPENING_LEN;
use crate::hash::{Digest, Fields, Seed, hash};
use crate::meter::Sums;
use crate::proof::relations::PadCommitment;
use crate::secret::{Secret, ternary};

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
        transcript
            .field(self.group.id())
            .field(self.seeds[0])
            .field(self.seeds[1])
            .field(self.view);
        transcript
    }

    pub(crate) fn pad(&self, holder: PartyId, peer: PartyId) -> Pad {
        let stream = &mut self.derive("gks23 pad").expand();
        self.group.samplers().decryption.pad(holder.index(), peer.index(), stream)
    }

    /// The commitment to the pad, which is the same for both, and its randomness.
    pub(crate) fn commit(&self, holder: PartyId, peer: PartyId) -> (PadCommitment, Secret) {
        let context = self.group.context();
        let opening = ternary(OPENING_LEN, &mut self.derive("gks23 pad opening").expand());
        let (mask, second) = context.rows(&opening);
        let body = context.rings.window.cut(&second.into_coeff());
        (PadCommitment { mask, body: body.plus(self.pad(holder, peer).value()) }, opening)
    }
}
