//! Two signers with one view differ on their pad. One of them is corrupt and knew its seeds, so
//! showing those reveals nothing new.

use std::collections::BTreeSet;

use lattice_wire::{PartyId, Reader};

use super::defence::{PadHashes, pad_hash};
use crate::primitives::{Digest, Seed};
use crate::round::{Inbox, impl_round};
use crate::sign::pads::PairKey;
use crate::{Error, Fault, GroupRecord, KeyShare, Step};

/// Waits for the seeds of the disputed pads. Either party to a dispute can settle it.
pub struct Disclosures {
    inbox: Inbox,
    group: GroupRecord,
    view: Digest,
    pad_hashes: PadHashes,
}

/// Each signer with each peer that contradicts it, in order.
fn disputes(hashes: &PadHashes) -> impl Iterator<Item = (PartyId, PartyId)> {
    hashes.keys().copied().filter(|&(i, j)| hashes[&(i, j)] != hashes[&(j, i)])
}

impl Disclosures {
    pub(super) fn new(
        defences: &Inbox,
        share: &KeyShare,
        view: Digest,
        pad_hashes: PadHashes,
    ) -> Result<(Self, Option<Vec<u8>>), Error> {
        let senders: BTreeSet<PartyId> = disputes(&pad_hashes).map(|(signer, _)| signer).collect();
        let limit = 64 * senders.len();
        let inbox = defences.next(Step::Disclosure, senders, limit)?;
        let mut state = Self { inbox, group: share.group().clone(), view, pad_hashes };

        let (me, opponents) = (share.party(), state.opponents(share.party()));
        let message = (!opponents.is_empty()).then(|| {
            state.inbox.send(me, |writer| {
                for seed in opponents.iter().flat_map(|&peer| share.pair_seeds(peer)) {
                    writer.bytes(&**seed);
                }
            })
        });
        for peer in opponents {
            state.settle(me, peer, share.pair_seeds(peer));
        }
        Ok((state, message))
    }

    /// The step that two signers reach if the second has lied about their pad.
    #[cfg(feature = "fuzzing")]
    #[doc(hidden)]
    pub fn disputed(
        share: &KeyShare,
        pair: [PartyId; 2],
    ) -> Result<(Self, Option<Vec<u8>>), Error> {
        let ([first, second], view) = (pair, [0; 32]);
        let seeds = share.pair_seeds(if share.party() == first { second } else { first });
        let pad = PairKey { group: share.group(), view: &view, seeds }.commit(first, second).0;
        let hashes = PadHashes::from([((first, second), pad_hash(&pad)), ((second, first), view)]);
        let ring = share.parameters().ring();
        let envelope = crate::round::Envelope { step: Step::Defence, ring, history: view };
        Self::new(&Inbox::new(envelope, [], 0), share, view, hashes)
    }

    fn opponents(&self, party: PartyId) -> Vec<PartyId> {
        disputes(&self.pad_hashes).filter_map(|(i, j)| (i == party).then_some(j)).collect()
    }

    fn settle(&mut self, i: PartyId, j: PartyId, seeds: [&Seed; 2]) {
        let key = PairKey { group: &self.group, view: &self.view, seeds };
        let right = pad_hash(&key.commit(i, j).0);
        for (signer, peer) in [(i, j), (j, i)] {
            if self.pad_hashes[&(signer, peer)] != right {
                self.inbox.convict(signer, Fault::FalsePad);
            }
        }
    }

    pub(super) fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        for peer in self.opponents(sender) {
            let (low, high) = (sender.min(peer), sender.max(peer));
            let (up, down) = (Seed::new(*body.array()?), Seed::new(*body.array()?));
            if !self.group.is_dealt(low, high, &up) || !self.group.is_dealt(high, low, &down) {
                return Err(Fault::FalseEvidence);
            }
            self.settle(sender, peer, [&up, &down]);
        }
        Ok(())
    }

    /// Why the run failed: the cheaters, or the parties to a dispute if both are silent.
    pub fn finish(self) -> Error {
        // Valid proofs and equal pads give a valid signature, unless an assumption is broken.
        self.inbox.close().err().unwrap_or(Error::Spoiled)
    }
}

impl_round!(Disclosures);
