//! All that is public and changes: the lanes' beacons and tickets, and the elections under way.

use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use crate::election::Progress;
use crate::election::layout::SlotLayout;
use crate::keys::ticket::{Registered, Tickets};
use crate::wire::{Digest, read_option, read_with_checksum, write_option, write_with_checksum};
use crate::{Committee, Error, Mismatch, Outcome, PublicKey, Record, Step, Store, Verdict};

/// What a committee knows under one key. It holds no secret.
///
/// Honest parties that have closed the same steps hold the same bytes, so one that lost its state,
/// or never had one, can take another's. Store it as often as you like: from an older copy,
/// [records](Record) lead to the present.
#[derive(Clone)]
pub struct State {
    key: PublicKey,
    lanes: Vec<LaneState>,
}

#[derive(Clone)]
struct LaneState {
    /// The slot of its last final election.
    reached: u64,
    beacon: Digest,
    tickets: Tickets,
    /// One that is under way, or a void one, which stays for the key audit.
    election: Option<Progress>,
}

impl State {
    pub(crate) fn new(key: PublicKey, beacon: Digest, tickets: Vec<Tickets>) -> Self {
        let lane = |tickets| LaneState { reached: 0, beacon, tickets, election: None };
        Self { key, lanes: tickets.into_iter().map(lane).collect() }
    }

    /// The joint key.
    pub fn key(&self) -> &PublicKey {
        &self.key
    }

    /// The slot after the latest that has begun. It is 1 for a new key.
    pub fn next_slot(&self) -> u64 {
        let begun = self.elections().map(|election| election.layout.slot);
        begun.chain(self.lanes.iter().map(|lane| lane.reached)).max().unwrap_or(0) + 1
    }

    /// The slots whose elections are under way, in rising order.
    pub fn open_slots(&self) -> Vec<u64> {
        let open = self.elections().filter(|election| election.end.is_none());
        let mut slots = Vec::from_iter(open.map(|election| election.layout.slot));
        slots.sort_unstable();
        slots
    }

    /// The closed steps of an election that is under way or was void.
    pub fn record(&self, slot: u64) -> Option<Record> {
        self.elections().find(|election| election.layout.slot == slot).map(Progress::record)
    }

    /// Whether an election was void. Those that had a token then go on, and the others are dropped.
    pub fn is_retired(&self) -> bool {
        self.elections().any(|election| election.end.is_some())
    }

    /// Whether a void election has a cheater that only a [`KeyAudit`](crate::KeyAudit) can name.
    pub fn needs_key_audit(&self) -> bool {
        self.disputes().next().is_some()
    }

    /// The void elections that call for a key audit.
    pub(crate) fn disputes(&self) -> impl Iterator<Item = &Progress> {
        self.elections().filter(|election| {
            let verdict = election.end.as_ref().map(|end| &end.verdict);
            matches!(verdict, Some(Verdict::Void { needs_key_audit: true, .. }))
        })
    }

    /// Each lane's tickets, with those that its unfinished or void election has replaced.
    pub(crate) fn latest_tickets(&self) -> Vec<Tickets> {
        let latest = |lane: &LaneState| match &lane.election {
            Some(election) => election.next_tickets(),
            None => lane.tickets.clone(),
        };
        self.lanes.iter().map(latest).collect()
    }

    pub(crate) fn tickets(&self, slot: u64) -> &Tickets {
        &self.lane(slot).tickets
    }

    fn elections(&self) -> impl Iterator<Item = &Progress> {
        self.lanes.iter().filter_map(|lane| lane.election.as_ref())
    }

    fn lane(&self, slot: u64) -> &LaneState {
        &self.lanes[usize::from(self.key.committee().lane(slot))]
    }

    fn lane_mut(&mut self, slot: u64) -> &mut LaneState {
        &mut self.lanes[usize::from(self.key.committee().lane(slot))]
    }

    /// The election that is under way for a slot.
    pub(crate) fn election(&self, slot: u64) -> Result<&Progress, Error> {
        let election = self.lane(slot).election.as_ref();
        election
            .filter(|election| election.layout.slot == slot && election.end.is_none())
            .ok_or(if self.is_retired() { Error::Retired } else { Error::NoElection(slot) })
    }

    /// Refuses a slot that its lane has passed, or cannot start yet.
    pub(crate) fn check_slot(&self, slot: u64) -> Result<(), Error> {
        Error::check_range("the slot", slot, 1, Step::KEY_AUDIT - 1)?;
        match self.lane(slot) {
            &LaneState { reached, .. } if slot <= reached => {
                Err(Error::SlotPassed { slot, reached })
            }
            LaneState { election: Some(void), .. } if void.end.is_some() => Err(Error::Retired),
            LaneState { election: Some(open), .. } if open.layout.slot != slot => {
                Err(Error::Unfinished(open.layout.slot))
            }
            _ => Ok(()),
        }
    }

    fn lay_out(&self, slot: u64, stakes: &[u64]) -> Result<Progress, Error> {
        self.check_slot(slot)?;
        let LaneState { beacon, tickets, .. } = self.lane(slot);
        let layout = SlotLayout::new(&self.key, slot, beacon, stakes, tickets.clone())?;
        Ok(Progress::new(self.key.clone(), layout))
    }

    pub(crate) fn begin(&mut self, slot: u64, stakes: &[u64]) -> Result<(), Error> {
        if self.is_retired() && self.election(slot).is_err() {
            return Err(Error::Retired);
        }
        let election = self.lay_out(slot, stakes)?;
        let id = election.layout.id;
        if self.lane_mut(slot).election.get_or_insert(election).layout.id != id {
            return Err(Mismatch::OtherStakes.into());
        }
        Ok(())
    }

    pub(crate) fn deadline(
        &mut self,
        slot: u64,
        store: &mut dyn Store,
    ) -> Result<Option<Outcome>, Error> {
        self.election(slot)?;
        self.lane_mut(slot).election.as_mut().expect("it was just found").deadline(store)?;
        Ok(self.settle(slot))
    }

    pub(crate) fn catch_up(&mut self, record: &Record) -> Result<Option<Outcome>, Error> {
        let fresh = self.lay_out(record.slot, &record.stakes)?;
        let present = self.election(record.slot).ok();
        if present.is_some_and(|e| e.layout.id == record.id && e.log.starts_with(&record.steps)) {
            return Ok(None);
        }
        let mut election = fresh.replay(record)?;
        if self.is_retired() && election.token.is_none() {
            return Err(Error::Retired);
        }
        present.inspect(|present| election.keep_target_of(present));
        self.lane_mut(record.slot).election = Some(election);
        Ok(self.settle(record.slot))
    }

    /// If the slot's election has ended, moves its lane on or retires the key.
    fn settle(&mut self, slot: u64) -> Option<Outcome> {
        let election = self.lane(slot).election.as_ref()?;
        let end = election.end.as_ref()?;
        let outcome = Outcome { verdict: end.verdict.clone(), record: election.record() };
        if outcome.leader().is_some() {
            let (beacon, tickets) = (end.beacon, election.next_tickets());
            *self.lane_mut(slot) = LaneState { reached: slot, beacon, tickets, election: None };
        } else {
            for lane in &mut self.lanes {
                lane.election.take_if(|election| election.token.is_none());
            }
        }
        Some(outcome)
    }

    fn records(&self) -> Vec<Option<Record>> {
        self.lanes.iter().map(|lane| lane.election.as_ref().map(Progress::record)).collect()
    }
}

impl Message for State {
    const KIND: Kind = Kind::new("qelect state");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        let tickets = self.lanes.iter().flat_map(|lane| &lane.tickets);
        let tickets =
            tickets.map(|entry| 1 + entry.as_ref().map_or(0, |_| Registered::ENCODED_LEN));
        let records = self.records().into_iter().flatten().map(|record| record.body_len());
        let lanes = self.lanes.len() * (8 + 32 + 1) + tickets.chain(records).sum::<usize>();
        self.key.body_len() + lanes + 32
    }

    // Without the checksum, a damaged beacon or ticket would quietly cut its party off.
    fn write_body(&self, writer: &mut Writer) {
        write_with_checksum(Self::KIND, self.body_len(), writer, |writer| {
            self.key.write_body(writer);
            for (lane, record) in self.lanes.iter().zip(self.records()) {
                writer.u64(lane.reached).bytes(&lane.beacon);
                for entry in &lane.tickets {
                    write_option(writer, entry.as_ref(), Registered::write);
                }
                write_option(writer, record.as_ref(), Record::write_body);
            }
        });
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut records = Vec::new();
        let mut state = read_with_checksum(Self::KIND, reader, |reader| {
            let (key, mut lanes) = (PublicKey::read_body(0, reader)?, Vec::new());
            for _ in 0..key.committee().lanes() {
                lanes.push(LaneState::read(key.committee(), reader)?);
                records.push(read_option(reader, |reader| Record::read_body(0, reader))?);
            }
            Ok(Self { key, lanes })
        })?;
        for record in records.iter().flatten() {
            state.catch_up(record).map_err(Error::into_decode_error)?;
        }
        if state.records() != records {
            return Err(DecodeError::invalid("the state holds an election that cannot be there"));
        }
        Ok(state)
    }
}

impl LaneState {
    /// Reads all but its election.
    fn read(committee: &Committee, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (reached, beacon) = (reader.u64()?, *reader.array()?);
        Error::check_range("a lane's last slot", reached, 0, Step::KEY_AUDIT - 1)
            .map_err(Error::into_decode_error)?;
        let tickets = committee.members().map(|_| read_option(reader, Registered::read));
        Ok(Self { reached, beacon, tickets: tickets.collect::<Result<_, _>>()?, election: None })
    }
}

lattice_core::redacted_debug!(State, |state| {
    key: state.key,
    next_slot: state.next_slot(),
    open_slots: state.open_slots(),
    is_retired: state.is_retired(),
});
