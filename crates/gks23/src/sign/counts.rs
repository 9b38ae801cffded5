//! Signers remember each other's counts, so that a ledger from a backup is brought up to date.

use std::collections::BTreeMap;
use std::fmt;

use lattice_store::Ledger;
use lattice_wire::{Header, Kind, PartyId, Reader, Writer};
use subtle::ConstantTimeEq;

use crate::key::account::{Account, Count};
use crate::primitives::{Digest, Fields, hash};
use crate::{Budget, Error, KeyShare, Step, StrayReason};

const KIND: Kind = Kind::new("gks23 counts");
const VERSION: u8 = 1;

/// One signer's side of an exchange of counts, which [`Budget::One`] and [`Budget::Year`] have
/// before round 1 and again after round 2.
///
/// A signer tells each other how many units it has spent, and hands back the highest count that it
/// has had from that one. A count bears its owner's authentication code, so a peer can withhold it
/// but cannot raise it. The messages are authenticated and may be replayed, so any relay will do.
pub struct Counts {
    share: KeyShare,
    spent: u64,
    pub(crate) peers: BTreeMap<PartyId, Count>,
}

impl Counts {
    /// The length of every message.
    pub const MESSAGE_LEN: usize = Header::encoded_len(KIND) + 2 * Count::LEN + 32;

    /// Reads the counts from the ledger. [`Budget::Max`] has none.
    pub fn new(
        share: &KeyShare,
        ledger: &mut (impl Ledger + ?Sized),
    ) -> Result<Option<Self>, Error> {
        let budget = share.parameters().budget();
        if budget == Budget::Max {
            return Ok(None);
        }
        let account = Account::load(share, ledger)?;
        let spent = budget.signatures().saturating_sub(account.left);
        Ok(Some(Self { share: share.clone(), spent, peers: account.counts }))
    }

    /// The message for one other signer.
    pub fn message_for(&self, peer: PartyId) -> Result<Vec<u8>, Error> {
        self.share.parameters().check_party(peer)?;
        let mut writer = Writer::with_capacity(Self::MESSAGE_LEN);
        Header::new(KIND, VERSION, 0).write(&mut writer);
        Count { spent: self.spent, code: self.own_code(self.spent) }.write(&mut writer);
        self.peers.get(&peer).copied().unwrap_or_default().write(&mut writer);
        let mut message = writer.finish();
        message.extend(self.pair_code(self.share.party(), peer, &message));
        Ok(message)
    }

    /// Takes another signer's message. One that is not authentic changes nothing, and gives
    /// [`Error::Stray`].
    pub fn absorb(&mut self, sender: PartyId, message: &[u8]) -> Result<(), Error> {
        self.share.parameters().check_party(sender)?;
        let stray = |reason| Error::Stray { step: Step::Round1, sender, reason };
        let [theirs, ours] = self.read(sender, message).map_err(stray)?;
        self.spent = self.spent.max(ours.spent);
        raise(&mut self.peers, sender, theirs);
        Ok(())
    }

    /// Stores what is new. A budget that was behind loses the units that it had forgotten.
    pub fn finish(self, ledger: &mut (impl Ledger + ?Sized)) -> Result<(), Error> {
        let left = self.share.parameters().budget().signatures().saturating_sub(self.spent);
        Account::update(&self.share, ledger, |account| {
            account.left = account.left.min(left);
            self.peers.iter().for_each(|(&peer, &count)| raise(&mut account.counts, peer, count));
            Ok(())
        })
    }

    fn read(&self, sender: PartyId, message: &[u8]) -> Result<[Count; 2], StrayReason> {
        let mut reader = Reader::new(message);
        Header::expect_plain(&mut reader, KIND, VERSION)?;
        let [theirs, ours] = [Count::read(&mut reader)?, Count::read(&mut reader)?];
        let expected = self.pair_code(sender, self.share.party(), &message[..reader.position()]);
        if !bool::from(expected.ct_eq(reader.array::<32>()?)) {
            return Err(StrayReason::ForgedCounts);
        }
        if ours.spent > 0 && !bool::from(self.own_code(ours.spent).ct_eq(&ours.code)) {
            return Err(StrayReason::RaisedCount);
        }
        Ok(reader.finish().map(|()| [theirs, ours])?)
    }

    fn own_code(&self, spent: u64) -> Digest {
        let mut code = hash("gks23 own count");
        code.field(self.share.own_seed()).field(self.share.group().id()).party(self.share.party());
        code.number(spent).public_digest()
    }

    /// Without it, a relay could fill a peer's memory with a count that its owner would refuse.
    fn pair_code(&self, sender: PartyId, receiver: PartyId, body: &[u8]) -> Digest {
        let peer = if sender == self.share.party() { receiver } else { sender };
        let ([first, second], mut code) = (self.share.pair_seeds(peer), hash("gks23 counts"));
        code.field(first).field(second).field(self.share.group().id());
        code.party(sender).party(receiver).field(body).public_digest()
    }
}

fn raise(counts: &mut BTreeMap<PartyId, Count>, peer: PartyId, count: Count) {
    if count.spent > counts.get(&peer).map_or(0, |known| known.spent) {
        counts.insert(peer, count);
    }
}

impl fmt::Debug for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Counts").field("spent", &self.spent).finish_non_exhaustive()
    }
}
