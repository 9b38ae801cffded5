//! Dolev-Strong broadcast: authenticated Byzantine broadcast in a synchronous network.
//!
//! In step 0 the senders send their signed messages. Then come `f` relays of two steps. First all
//! list the digests that they hold. Then the holders of a message that they got in the step before
//! send it to whoever lacks it, with their own signature added. Relay `k` takes a message only with
//! `k` such signatures, so one taken in the last relay has had an honest signer, and all who lacked
//! it have been sent it.
//!
//! Of `f + 1` parties that say they hold a message, one is honest, so only that many send it.
//!
//! In a last step all send a hash of their result. Those in time agree already; this is for a party
//! that was late without knowing it, and so holds too little or too much.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use lattice_wire::{Blake3, DecodeError, PartyId, Reader, Transcript, Writer};

use super::{Agreed, Steps, Store, Transport};
use crate::equivocation::Claim;
use crate::{Digest, Error, Fault, Signature};

/// Beyond this, the steps could not be numbered.
pub(super) const MAX_FAULTS: usize = u16::MAX as usize / 2 - 1;

/// The messages that a party holds.
type DigestList = BTreeSet<(PartyId, Digest)>;
const LIST_ENTRY_LEN: usize = 2 + 32;
const ENDORSEMENT_LEN: usize = 2 + Signature::LEN;

struct Held {
    claim: Claim,
    /// Those who relayed it to us: one for each relay that it took.
    endorsements: Vec<(PartyId, Signature)>,
}

pub(super) struct DolevStrong<'a, T, S> {
    steps: Steps<'a, T>,
    store: &'a mut S,
    faults: usize,
    /// At most two for each sender.
    held: BTreeMap<PartyId, Vec<Held>>,
    failed: BTreeMap<PartyId, Fault>,
    /// A sender that was merely late stays here, so that it learns the result too.
    listening: BTreeSet<PartyId>,
    /// Each party's latest list, ours too. Lists only grow, so an empty message can stand for that.
    listed: BTreeMap<PartyId, Bytes>,
}

impl<'a, T: Transport, S: Store> DolevStrong<'a, T, S> {
    pub(super) fn new(steps: Steps<'a, T>, store: &'a mut S, faults: usize) -> Self {
        let listening = steps.transport.group().peers().collect();
        let (held, failed, listed) = Default::default();
        Self { steps, store, faults, held, failed, listening, listed }
    }

    pub(super) async fn agree(mut self, message: Option<&[u8]>) -> Result<Agreed, Error> {
        self.send_and_receive(message).await?;
        for relay in 1..=self.faults as u16 {
            let lists = self.compare_lists(relay).await;
            self.supply(relay, &lists)?;
            self.take_supplies(relay, lists.into_keys()).await?;
        }
        self.confirm().await.inspect(|_| self.steps.log_end())
    }

    async fn send_and_receive(&mut self, message: Option<&[u8]>) -> Result<(), Error> {
        let group = self.steps.transport.group();
        if let Some((claim, message)) = message.map(|message| self.steps.announce(message)) {
            self.keep(Held { claim, endorsements: Vec::new() }, message)?;
        } else if self.steps.round.is_sender(group.me()) {
            self.steps.post(group.peers(), 0, Bytes::new());
        }
        let limit = Signature::LEN + self.steps.round.limit;
        let mut inbox = self.steps.gather(self.steps.other_senders(), 0, limit);
        while let Some((sender, signed)) = inbox.next().await {
            if signed.as_ref().is_ok_and(Bytes::is_empty) {
                continue;
            }
            match signed.and_then(|signed| self.steps.open(sender, &signed)) {
                Ok((claim, message)) => {
                    self.keep(Held { claim, endorsements: Vec::new() }, message)?
                }
                Err(fault) => drop(self.failed.insert(sender, fault)),
            }
        }
        Ok(())
    }

    fn keep(&mut self, held: Held, message: Bytes) -> Result<(), Error> {
        self.store.put(held.claim.digest, message).map_err(Error::Store)?;
        self.held.entry(held.claim.sender).or_default().push(held);
        Ok(())
    }

    fn drop_peer(&mut self, peer: PartyId, fault: Fault) {
        self.listening.remove(&peer);
        self.failed.entry(peer).or_insert(fault);
    }

    /// Gives the lists that differ from ours.
    async fn compare_lists(&mut self, relay: u16) -> BTreeMap<PartyId, DigestList> {
        let (group, step) = (self.steps.transport.group(), 2 * relay - 1);
        let claims = self.held.values().flatten().map(|held| &held.claim);
        let ours: DigestList = claims.map(|claim| (claim.sender, claim.digest)).collect();
        let mut writer = Writer::new();
        for (sender, digest) in &ours {
            writer.u16(sender.number()).bytes(&digest.0);
        }
        let encoded = Bytes::from(writer.finish());
        let known =
            self.listed.insert(group.me(), encoded.clone()).is_some_and(|last| last == encoded);
        self.steps.post(group.peers(), step, if known { Bytes::new() } else { encoded.clone() });

        // Those who hold what we hold need nothing from us, and have nothing for us.
        let mut lists = BTreeMap::new();
        let limit = 2 * group.parties().len() * LIST_ENTRY_LEN;
        let mut inbox = self.steps.gather(self.listening.clone(), step, limit);
        while let Some((peer, list)) = inbox.next().await {
            let differing = list.and_then(|list| {
                let latest = self.listed.entry(peer).or_default();
                if !list.is_empty() {
                    // Most lists are equal, and can share their memory.
                    *latest = if list == encoded { encoded.clone() } else { list };
                }
                Ok((*latest != encoded).then(|| read_list(latest)).transpose()?)
            });
            match differing {
                Ok(list) => lists.extend(list.map(|list| (peer, list))),
                Err(fault) => self.drop_peer(peer, fault),
            }
        }
        lists
    }

    /// Sends each peer whose list differs what it lacks, and then an empty message.
    fn supply(&mut self, relay: u16, lists: &BTreeMap<PartyId, DigestList>) -> Result<(), Error> {
        let me = self.steps.transport.group().me();
        // A peer in time lacks only the messages of faulty senders. To serve one that asks for more
        // would let it spend our memory and bandwidth.
        let in_time = |(_, list): &(&PartyId, &DigestList)| {
            let lacks = |held: &Held| wants(list, &held.claim);
            self.held.values().filter(|held| held.iter().any(lacks)).count() <= self.faults
        };
        let served: Vec<(&PartyId, &DigestList)> = lists.iter().filter(in_time).collect();
        let fresh = |held: &&Held| {
            held.endorsements.len() + 1 == usize::from(relay) && held.claim.sender != me
        };
        for held in self.held.values().flatten().filter(fresh) {
            let Claim { sender, digest, .. } = held.claim;
            let holds = |party: &&PartyId| {
                **party != sender
                    && lists.get(party).is_none_or(|list| list.contains(&(sender, digest)))
            };
            let holders: Vec<PartyId> = self.listening.iter().filter(holds).copied().collect();
            let ours_to_serve = |&(&peer, list): &(&PartyId, &DigestList)| {
                // Counting on from the peer spreads the work over the holders.
                let rank = |party: PartyId| party.number().wrapping_sub(peer.number());
                let ahead = holders.iter().filter(|&&holder| rank(holder) < rank(me));
                (wants(list, &held.claim) && ahead.count() <= self.faults).then_some(peer)
            };
            let recipients: Vec<PartyId> = served.iter().filter_map(ours_to_serve).collect();
            if !recipients.is_empty() {
                let mut writer = Writer::new();
                held.claim.write(&mut writer);
                for (signer, signature) in
                    held.endorsements.iter().chain([&(me, self.steps.endorse(&held.claim))])
                {
                    writer.u16(signer.number()).bytes(signature.as_bytes());
                }
                writer.bytes(&self.store.get(digest).map_err(Error::Store)?);
                self.steps.post(recipients, 2 * relay, writer.finish().into());
            }
        }
        self.steps.post(lists.keys().copied(), 2 * relay, Bytes::new());
        Ok(())
    }

    async fn take_supplies(
        &mut self,
        relay: u16,
        suppliers: impl Iterator<Item = PartyId>,
    ) -> Result<(), Error> {
        let limit = Claim::LEN + usize::from(relay) * ENDORSEMENT_LEN + self.steps.round.limit;
        let mut inbox = self.steps.gather(suppliers, 2 * relay, limit);
        let mut counts = BTreeMap::<PartyId, usize>::new();
        while let Some((peer, supply)) = inbox.next().await {
            if supply.as_ref().is_ok_and(Bytes::is_empty) {
                continue;
            }
            let count = *counts.entry(peer).and_modify(|count| *count += 1).or_insert(1);
            match supply.and_then(|supply| self.check_supply(relay, count, &supply)) {
                Ok(new) => {
                    new.map_or(Ok(()), |(held, message)| self.keep(held, message))?;
                    inbox.expect([peer]);
                }
                Err(fault) => self.drop_peer(peer, fault),
            }
        }
        Ok(())
    }

    /// Checks a peer's `count`-th message of a relay. `None` if it would change nothing.
    fn check_supply(
        &self,
        relay: u16,
        count: usize,
        supply: &Bytes,
    ) -> Result<Option<(Held, Bytes)>, Fault> {
        if count > 2 * self.faults {
            return Err(Fault::malformed("it relayed more messages than we can lack"));
        }
        let mut reader = Reader::new(supply);
        let claim = Claim::read(&mut reader)?;
        let known = self.held.get(&claim.sender).map_or(&[][..], Vec::as_slice);
        if known.len() >= 2 || known.iter().any(|held| held.claim.digest == claim.digest) {
            return Ok(None);
        }

        self.steps.check_claim(&claim)?;
        let (mut signers, mut endorsements) = (BTreeSet::from([claim.sender]), Vec::new());
        for _ in 0..relay {
            let (signer, signature) =
                (PartyId::read(&mut reader, u16::MAX)?, Signature::read(&mut reader)?);
            if !signers.insert(signer) {
                return Err(Fault::malformed("a party signed one relayed message twice"));
            }
            self.steps.check_signature(&claim, signer, &signature)?;
            endorsements.push((signer, signature));
        }
        let message = supply.slice(reader.position()..);
        if Digest::of(&message) != claim.digest {
            return Err(Fault::malformed("a relayed message is not the one that was signed"));
        }
        Ok(Some((Held { claim, endorsements }, message)))
    }

    /// Takes a result once all but `faults` parties have it. If they are over half, one of them was
    /// honest and in time.
    async fn confirm(&mut self) -> Result<Agreed, Error> {
        let (group, step) = (self.steps.transport.group(), 2 * self.faults as u16 + 1);
        let result = self.result();
        // We hold our own message even if it reached nobody in time.
        self.held.remove(&group.me());
        let without_ours = self.result();
        let (hash, hash_without_ours) = (summary(&result), summary(&without_ours));
        self.steps.post(group.peers(), step, Bytes::copy_from_slice(&hash));

        let needed = group.parties().len() - 1 - self.faults;
        let (mut votes, mut votes_without_ours) = (0, 0);
        let mut inbox = self.steps.gather(self.listening.clone(), step, hash.len());
        while votes < needed {
            match inbox.next().await {
                Some((_, Ok(theirs))) if *theirs == hash => votes += 1,
                Some((peer, Ok(theirs))) => {
                    votes_without_ours += usize::from(*theirs == hash_without_ours);
                    self.drop_peer(peer, disagreement(&hash, &theirs));
                }
                Some((peer, Err(fault))) => self.drop_peer(peer, fault),
                None if votes_without_ours >= needed => return Ok(without_ours),
                None => return Err(self.steps.error(self.failed.clone())),
            }
        }
        Ok(result)
    }

    fn result(&self) -> Agreed {
        let (group, mut agreed) = (self.steps.transport.group(), Agreed::default());
        for &sender in group.parties().iter().filter(|&&party| self.steps.round.is_sender(party)) {
            match self.held.get(&sender).map_or(&[][..], Vec::as_slice) {
                [] => agreed.missing.push(sender),
                [only] => drop(agreed.delivered.insert(sender, only.claim.digest)),
                [first, second, ..] => agreed
                    .equivocations
                    .push(self.steps.evidence([first, second].map(|held| held.claim.clone()))),
            }
        }
        agreed
    }
}

/// Whether the holder of a list has any use for this message.
fn wants(list: &DigestList, &Claim { sender, digest, .. }: &Claim) -> bool {
    let of_sender = list.range((sender, Digest([0; 32]))..=(sender, Digest([u8::MAX; 32])));
    !list.contains(&(sender, digest)) && of_sender.take(2).count() < 2
}

/// Covers what honest parties agree on, and so not which two messages convict an equivocator.
fn summary(agreed: &Agreed) -> [u8; 32] {
    let mut transcript = Transcript::<Blake3>::new("lattice-net result");
    transcript.number(agreed.delivered.len() as u64);
    for (sender, digest) in &agreed.delivered {
        transcript.party(*sender).field(digest.0);
    }
    for sender in &agreed.missing {
        transcript.party(*sender);
    }
    transcript.digest()
}

/// Either of us may have been late, so this is no charge of cheating.
fn disagreement(ours: &[u8], theirs: &[u8]) -> Fault {
    let shown = |hash: &[u8]| hash.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
    Fault::Mismatch { field: "result".to_owned(), ours: shown(ours), theirs: shown(theirs) }
}

pub(crate) fn read_list(bytes: &[u8]) -> Result<DigestList, DecodeError> {
    let (mut reader, mut list) = (Reader::new(bytes), DigestList::new());
    while reader.remaining() > 0 {
        let entry = (PartyId::read(&mut reader, u16::MAX)?, Digest(*reader.array()?));
        if list.last().is_some_and(|last| *last >= entry) {
            return Err(DecodeError::invalid("a list of digests is out of order"));
        }
        list.insert(entry);
    }
    Ok(list)
}
