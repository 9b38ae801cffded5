//! A seated validator's rounds.

use std::collections::BTreeMap;

use lattice_net::{Agreed, Bytes, Round};
use lattice_wire::{DecodeError, PartyId, Reader, Writer};
use tokio::runtime::Runtime;
use tokio::time::Instant;
use zeroize::Zeroizing;

use super::checkpoint::{Checkpoint, Seat, Seats, Standing, read_list};
use super::lobby::GRACE;
use super::notes::{Signal, Welcome};
use super::peers::{Peers, SeatedTopic, TICK};
use super::work::{DueStep, Work};
use super::{Ending, Error, Event, Host, Node, Setback, barrier};
use crate::wire::{read_by_party, write_by_party};
use crate::{Committee, Outgoing, Phase, Step};

/// What each seated validator broadcasts in each round, if only to keep its seat.
pub(super) struct Speech<'a> {
    has_share: bool,
    /// The visitors that it is linked to: the visit, and whether that has lasted long.
    visitors: Vec<(PartyId, (u64, bool))>,
    /// Its message for each slot's step.
    parts: Vec<(u64, &'a [u8])>,
}

impl<'a> Speech<'a> {
    fn max_len(committee: &Committee, tasks: &[DueStep]) -> usize {
        let parts = tasks.iter().filter(|(step, _)| !step.phase.is_private());
        9 + 11 * usize::from(committee.parties()) + parts.map(|(_, len)| 12 + len).sum::<usize>()
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        write_by_party(writer.bool(self.has_share), &self.visitors, |&(visit, is_long), writer| {
            writer.u64(visit).bool(is_long);
        });
        writer.count(self.parts.len());
        self.parts.iter().for_each(|(slot, part)| _ = writer.u64(*slot).prefixed(part));
        writer.finish()
    }

    fn from_bytes(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let (mut reader, lanes) = (Reader::new(bytes), Committee::MAX_LANES.into());
        let speech = Self {
            has_share: reader.bool()?,
            visitors: read_by_party(&mut reader, |r| Ok((r.u64()?, r.bool()?)))?,
            parts: read_list(&mut reader, lanes, |r| Ok((r.u64()?, r.prefixed(bytes.len())?)))?,
        };
        reader.finish().map(|()| speech)
    }

    fn part(&self, slot: u64) -> Option<&'a [u8]> {
        self.parts.iter().find(|(of, _)| *of == slot).map(|(_, part)| *part)
    }

    pub(super) fn part_of(bytes: &'a [u8], slot: u64) -> Option<&'a [u8]> {
        Self::from_bytes(bytes).ok()?.part(slot)
    }
}

pub(super) struct SeatedNode<'a> {
    node: &'a mut Node,
    runtime: &'a Runtime,
    peers: &'a Peers<'a>,
    checkpoint: Checkpoint,
    work: Work,
    /// When this round began. It is the same for all, up to one delivery.
    start: Instant,
}

impl<'a> SeatedNode<'a> {
    pub(super) fn new(
        node: &'a mut Node,
        runtime: &'a Runtime,
        peers: &'a Peers<'a>,
        checkpoint: Checkpoint,
    ) -> Result<Self, Error> {
        let start = Instant::now();
        node.spool.resume(&checkpoint.kept);
        let work = Work::resume(node, &checkpoint)?;
        Ok(Self { node, runtime, peers, checkpoint, work, start })
    }

    pub(super) fn run(mut self, host: Host<'_>) -> Result<Ending, Setback> {
        let (mut told_seats, mut told_key, mut last_busy) = (Vec::new(), false, Instant::now());
        loop {
            self.fetch_lacking()?;
            let tasks = self.work.plan(self.node, &self.checkpoint)?;
            self.watch_progress(&tasks, &mut last_busy)?;
            let mut events = self.hold_round(&tasks)?;

            if !self.checkpoint.seated().eq(told_seats.iter().copied()) {
                told_seats = self.checkpoint.seated().collect();
                events.push(Event::Seated(told_seats.clone()));
                let absent = self.peers.all().filter(|peer| !told_seats.contains(peer));
                let fault =
                    |peer| Some(Event::Absent(peer, self.peers.network.status(peer).err()?));
                events.extend(absent.filter_map(fault));
            }
            if let Some(validator) = self.work.validator.as_ref().filter(|_| !told_key) {
                let (key, has_share) = (validator.state().key().clone(), self.work.has_share());
                events.push(Event::Key { key, has_share });
                told_key = true;
            }
            self.report(events, host).map_err(Error::Host)?;
            // Those who came at the last moment get one more round, to learn the results.
            let ending = self.checkpoint.ending(self.node.settings.last_slot);
            if let Some(ending) = ending.filter(|_| self.checkpoint.count(Standing::New) == 0) {
                return Ok(self.node.directory.save().map(|()| ending)?);
            }
        }
    }

    fn report(&mut self, events: Vec<Event>, host: Host<'_>) -> std::io::Result<()> {
        events.into_iter().try_for_each(&mut *host)?;
        let reported = &mut self.node.directory.stored.reported;
        for result in &self.checkpoint.results {
            if result.slot > *reported + 1 && self.checkpoint.results.front() == Some(result) {
                host(Event::Skipped(*reported + 1..result.slot))?;
            }
            if result.slot > *reported {
                host(Event::Slot(*result))?;
                *reported = result.slot;
            }
        }
        Ok(())
    }

    /// Rounds without steps only let visitors in, and steps repeat while signers fail. Neither
    /// may go on for ever.
    fn watch_progress(&mut self, tasks: &[DueStep], last_busy: &mut Instant) -> Result<(), Error> {
        let (committee, checkpoint) = (self.node.settings.committee, &self.checkpoint);
        if let Some((step, _)) = tasks.first() {
            (*last_busy, self.node.fruitless_steps) =
                (Instant::now(), self.node.fruitless_steps + 1);
            // Each failed attempt moves at least one signer to the back of a queue.
            if self.node.fruitless_steps > 4 * u32::from(committee.parties()) + 64 {
                let what =
                    format_args!("{step}: too few signers answer, or have the mixers' messages");
                return Err(self.node.stalled(what, |party| checkpoint.seat(party).is_some()));
            }
        } else if checkpoint.count(Standing::New) == 0 {
            if last_busy.elapsed() > self.node.settings.timeout {
                let counts =
                    |seat: Seat| checkpoint.state.is_empty() || seat.standing == Standing::Holder;
                let what =
                    format!("{} validators with key shares are needed", committee.threshold());
                return Err(self
                    .node
                    .stalled(what, |party| checkpoint.seat(party).is_some_and(counts)));
            }
            std::thread::sleep(TICK.min(self.node.settings.step_timeout / 4));
        }
        Ok(())
    }

    /// Gets the mixers' messages that we missed, as far as a part of the round's time allows.
    fn fetch_lacking(&mut self) -> Result<(), Error> {
        let until = self.start + self.node.settings.step_timeout / 4;
        let mut sources = Vec::from_iter(self.checkpoint.seated());
        // One that never answers must not be the first each time.
        let first = self.checkpoint.position.round as usize % sources.len();
        sources.rotate_left(first);
        for digest in self.node.spool.lacking(&self.checkpoint.kept) {
            let ask = |&peer: &PartyId| self.runtime.block_on(self.peers.ask(peer, digest, until));
            if let Some(broadcast) = sources.iter().find_map(ask) {
                self.node.spool.write(digest, &broadcast)?;
            }
        }
        Ok(())
    }

    fn hold_round(&mut self, tasks: &[DueStep]) -> Result<Vec<Event>, Setback> {
        let settings = self.node.settings.clone();
        let due = self.start + settings.longest_round();
        let speech = self.speak(tasks)?;
        let agreed = self.broadcast(tasks, &speech)?;
        let (mut next, mut events) = (self.checkpoint.clone(), Vec::new());
        next.position.round += 1;
        let mut visitors;
        (next.seats, visitors) = self.hear(tasks, &agreed)?;
        if next.seat(self.node.signer.me()).is_none() {
            return Err(Setback::Unseated(
                self.node.stalled("our message came too late", |_| true),
            ));
        }
        self.work.close(self.node, tasks, &mut next, &mut events)?;
        events.extend(agreed.equivocations.into_iter().map(Event::Equivocated));

        // A key generation cannot be joined, and one that is about to start must not be put off.
        let is_about_to_start = tasks.is_empty()
            && next.state.is_empty()
            && next.seats.len() >= settings.committee.threshold().into();
        let has_ended = self.checkpoint.ending(settings.last_slot).is_some();
        // A visitor makes the key audit start again. If one could come between its two steps, a
        // cheater would keep its coin from being rebuilt by coming and going.
        let is_mid_audit =
            tasks.iter().any(|(step, _)| step.phase == Phase::Disclose) && !next.is_closed;
        if self.work.is_generating() || is_about_to_start || is_mid_audit || has_ended {
            visitors.clear();
        }
        visitors.retain(|(party, _)| next.seat(*party).is_none());
        let hosts = Vec::from_iter(next.seated().take(settings.faults() + 1));
        next.seats.extend(&visitors);
        next.seats.sort_by_key(|(party, _)| *party);

        self.runtime.block_on(barrier::commit(self.node, self.peers, &next, due))?;
        tracing::debug!(round = next.position.round, seated = next.seats.len(), "closed a round");
        (self.start, self.checkpoint) = (Instant::now(), next);
        if !visitors.is_empty() {
            self.work.restart_audit();
        }
        if !visitors.is_empty() && hosts.contains(&self.node.signer.me()) {
            let certified = self.node.directory.stored.certified.clone();
            let welcome = Signal::Welcome(Box::new(Welcome { certified, founding: None }));
            self.peers.tell(visitors.iter().map(|(party, _)| *party), &welcome);
        }
        let generation = self.work.is_generating().then_some(Step::KEY_GENERATION);
        self.node.spool.retain(&self.checkpoint.kept, generation);
        self.node.spool.sweep();
        self.node.setbacks = 0;
        Ok(events)
    }

    fn speak(&mut self, tasks: &[DueStep]) -> Result<Vec<u8>, Error> {
        // The checkpoint that gave us our seat may not be one that a majority has stored.
        let seat = self.checkpoint.seat(self.node.signer.me());
        let may_act = seat.is_some_and(|seat| seat.standing != Standing::New);
        // The slot lies between its claim and its audit, so this round starts later for all.
        if tasks
            .iter()
            .any(|(step, _)| step.phase == Phase::Open && step.slot != Step::KEY_GENERATION)
        {
            self.start += self.node.settings.slot_time;
            std::thread::sleep(self.start.saturating_duration_since(Instant::now()));
        }
        let mut parts = Vec::new();
        for &(step, limit) in tasks {
            let outgoing =
                if may_act { self.work.speak(self.node, step)? } else { Outgoing::Nothing };
            #[cfg(test)]
            let outgoing = super::tests::tampered(self.node, step, outgoing);
            match outgoing {
                Outgoing::Broadcast(message) => parts.push((step.slot, message)),
                Outgoing::Private(messages) => self.deal(step, limit, messages)?,
                Outgoing::Nothing if step.phase.is_private() => {
                    self.deal(step, limit, Vec::new())?
                }
                Outgoing::Nothing => {}
            }
        }
        let visitors = self.peers.visitors().into_iter();
        let speech = Speech {
            has_share: self.work.has_share(),
            visitors: visitors.map(|v| (v.party, (v.visit, v.since.elapsed() > GRACE))).collect(),
            parts: parts.iter().map(|(slot, part)| (*slot, part.as_slice())).collect(),
        };
        Ok(speech.to_bytes())
    }

    /// Sends each share over its holder's own link. Nobody relays it, and it never reaches a disk.
    fn deal(
        &mut self,
        step: Step,
        limit: usize,
        messages: Vec<(PartyId, Zeroizing<Vec<u8>>)>,
    ) -> Result<(), Error> {
        let (mut messages, me) = (BTreeMap::from_iter(messages), self.node.signer.me());
        let (position, timeout) = (self.checkpoint.position, self.node.settings.step_timeout);
        let topic = self.peers.network.topic(&format!("qelect shares {}", position.epoch))?;
        let table = SeatedTopic { topic, peers: self.peers, checkpoint: &self.checkpoint };
        let private = &mut self.node.spool.private;
        if let Some(mut own) = messages.remove(&me) {
            private.insert(step, me, std::mem::take(&mut *own));
        }
        self.start += timeout;
        let left = self.start.saturating_duration_since(Instant::now());
        let share_of = |peer| messages.remove(&peer).map_or_else(Bytes::new, Bytes::from_owner);
        let mut inbox =
            Round::new(position.round, limit).timeout(left).exchange(&table, share_of)?;
        while let Some((dealer, share)) = self.runtime.block_on(inbox.next_or_fault()) {
            share.into_iter().for_each(|share| private.insert(step, dealer, share.into()));
        }
        Ok(())
    }

    fn broadcast(&mut self, tasks: &[DueStep], speech: &[u8]) -> Result<Agreed, Setback> {
        let (node, position) = (&mut *self.node, self.checkpoint.position);
        let speech = node.directory.claim_round(position)?.then_some(speech);
        let topic = self.peers.network.topic(&format!("qelect rounds {}", position.epoch))?;
        let table = SeatedTopic { topic, peers: self.peers, checkpoint: &self.checkpoint };
        let round = Round::new(position.round, Speech::max_len(&node.settings.committee, tasks))
            .senders(self.checkpoint.seated())
            .timeout(node.settings.step_timeout);
        let faults = node.settings.faults();
        let agreed =
            round.broadcast_by_deadline(&table, speech, self.start, faults, &mut node.spool);
        self.runtime.block_on(agreed).map_err(|error| match error {
            lattice_net::Error::Store(_) => Setback::Fatal(error.into()),
            error => Setback::Unseated(error.into()),
        })
    }

    /// Files the round's messages. Gives the seats that stay, and the visitors that may be let in.
    fn hear(&mut self, tasks: &[DueStep], agreed: &Agreed) -> Result<(Seats, Seats), Error> {
        let (mut seats, mut vouched) = (Seats::new(), BTreeMap::<_, (usize, usize)>::new());
        for (&sender, digest) in &agreed.delivered {
            let bytes = self.node.spool.read(digest.as_bytes()).map_err(crate::Error::Store)?;
            let (Ok(speech), Some(seat)) =
                (Speech::from_bytes(&bytes), self.checkpoint.seat(sender))
            else {
                continue;
            };
            let standing = if speech.has_share { Standing::Holder } else { Standing::Member };
            seats.push((sender, Seat { standing, ..seat }));
            for &(step, _) in tasks.iter().filter(|(step, _)| speech.part(step.slot).is_some()) {
                self.node.spool.insert(step, sender, *digest.as_bytes());
            }
            for (party, (visit, is_long)) in speech.visitors {
                let (all, long) = vouched.entry((party, visit)).or_default();
                (*all, *long) = (*all + 1, *long + usize::from(is_long));
            }
        }
        // A visitor that is not yet linked to all would be late. But no few may keep it out.
        let faults = self.node.settings.faults();
        vouched.retain(|_, &mut (all, long)| all > faults && (all == seats.len() || long > faults));
        let latest = BTreeMap::from_iter(vouched.into_keys()).into_iter();
        let visitors =
            latest.map(|(party, visit)| (party, Seat { visit, standing: Standing::New }));
        Ok((seats, visitors.collect()))
    }
}
