//! All that is public after a round, and the signatures that vouch for it.

use std::collections::VecDeque;

use lattice_net::{Bytes, Group, Signature};
use lattice_wire::{DecodeError, PartyId, Reader, Writer};

use super::{Ending, SlotResult};
use crate::wire::{Digest, find, hash, read_by_party, read_option, write_by_party, write_option};
use crate::{Committee, Fault, Leader};

/// How many slots a validator may miss and still learn their leaders.
pub(super) const KEPT_RESULTS: usize = 1024;

const FAULTS: [Fault; 4] =
    [Fault::WrongCoin, Fault::WrongEscrow, Fault::WrongDealing, Fault::WrongShare];

/// Orders all rounds, across restarts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    /// When the validators last came together from a standstill, in microseconds since 1970.
    pub(super) epoch: u64,
    /// How many rounds they have closed since.
    pub(super) round: u64,
}

impl Position {
    pub(super) fn write(self, writer: &mut Writer) {
        writer.u64(self.epoch).u64(self.round);
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { epoch: reader.u64()?, round: reader.u64()? })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    /// It has yet to see a round through, so it only listens.
    New,
    /// It has no share of the key, or there is no key.
    Member,
    Holder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Seat {
    /// When its validator asked for it. A later request shows that it has left.
    pub(super) visit: u64,
    pub(super) standing: Standing,
}

/// By party, in rising order.
pub(super) type Seats = Vec<(PartyId, Seat)>;

pub(super) fn write_seats(writer: &mut Writer, seats: &Seats) {
    write_by_party(writer, seats, |seat, writer| {
        _ = writer.u64(seat.visit).u8(seat.standing as u8)
    });
}

pub(super) fn read_seats(reader: &mut Reader<'_>) -> Result<Seats, DecodeError> {
    read_by_party(reader, |reader| {
        let visit = reader.u64()?;
        let standing = one_of(&[Standing::New, Standing::Member, Standing::Holder], reader)?;
        Ok(Seat { visit, standing })
    })
}

fn one_of<T: Copy>(values: &[T], reader: &mut Reader<'_>) -> Result<T, DecodeError> {
    values.get(usize::from(reader.u8()?)).copied().ok_or(DecodeError::invalid("unknown variant"))
}

/// The broadcasts that hold the mixers' messages of an election that still needs them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Kept {
    pub(super) slot: u64,
    pub(super) step: u32,
    pub(super) digests: Vec<(PartyId, Digest)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Checkpoint {
    pub(super) position: Position,
    /// Who takes part in the next round.
    pub(super) seats: Seats,
    /// The encoded [`State`](crate::State), or nothing until there is a key.
    pub(super) state: Bytes,
    pub(super) kept: Vec<Kept>,
    pub(super) results: VecDeque<SlotResult>,
    pub(super) blamed: Vec<(PartyId, Fault)>,
    /// Whether the key is retired, and its elections and audits have ended.
    pub(super) is_closed: bool,
}

impl Checkpoint {
    pub(super) fn seat(&self, party: PartyId) -> Option<Seat> {
        find(&self.seats, party).copied()
    }

    pub(super) fn seated(&self) -> impl Iterator<Item = PartyId> + Clone {
        self.seats.iter().map(|(party, _)| *party)
    }

    pub(super) fn count(&self, standing: Standing) -> usize {
        self.seats.iter().filter(|(_, seat)| seat.standing == standing).count()
    }

    pub(super) fn last_result(&self) -> u64 {
        self.results.back().map_or(0, |result| result.slot)
    }

    pub(super) fn ending(&self, last_slot: u64) -> Option<Ending> {
        if self.is_closed {
            return Some(Ending::Retired(self.blamed.clone()));
        }
        let is_sound = self.results.iter().all(|result| result.leader.is_some());
        let is_over = !self.state.is_empty() && self.last_result() >= last_slot;
        (is_over && is_sound).then_some(Ending::Finished)
    }

    pub(super) fn digest(&self) -> Digest {
        let mut writer = Writer::new();
        self.write(&mut writer);
        hash("qelect v1 net checkpoint").field(writer.finish()).digest()
    }

    fn write(&self, writer: &mut Writer) {
        self.position.write(writer);
        write_seats(writer, &self.seats);
        writer.prefixed(&self.state).count(self.kept.len());
        for Kept { slot, step, digests } in &self.kept {
            write_by_party(writer.u64(*slot).u32(*step), digests, |d, writer| _ = writer.bytes(d));
        }
        writer.count(self.results.len());
        for result in &self.results {
            let writer = writer.u64(result.slot).bytes(&result.election);
            write_option(writer, result.leader, |leader, w| {
                leader.party.write(w.bool(leader.claimed))
            });
        }
        writer.count(self.blamed.len());
        for (party, fault) in &self.blamed {
            let code = FAULTS.iter().position(|known| known == fault).expect("all are listed");
            party.write(writer.u8(code as u8));
        }
        writer.bool(self.is_closed);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let read_party = |reader: &mut Reader<'_>| PartyId::read(reader, Committee::MAX_PARTIES);
        let (position, seats) = (Position::read(reader)?, read_seats(reader)?);
        let state = Bytes::copy_from_slice(reader.prefixed(reader.remaining())?);
        let kept = read_list(reader, Committee::MAX_LANES.into(), |reader| {
            let (slot, step) = (reader.u64()?, reader.u32()?);
            Ok(Kept { slot, step, digests: read_by_party(reader, |r| r.array().copied())? })
        })?;
        let results = read_list(reader, KEPT_RESULTS, |reader| {
            let (slot, election) = (reader.u64()?, *reader.array()?);
            let leader =
                read_option(reader, |r| Ok(Leader { claimed: r.bool()?, party: read_party(r)? }))?;
            Ok(SlotResult { slot, election, leader, audited_here: false })
        })?;
        let most_blamed = FAULTS.len() * usize::from(Committee::MAX_PARTIES);
        let blamed = read_list(reader, most_blamed, |reader| {
            let fault = one_of(&FAULTS, reader)?;
            Ok((read_party(reader)?, fault))
        })?;
        let (results, is_closed) = (results.into(), reader.bool()?);
        Ok(Self { position, seats, state, kept, results, blamed, is_closed })
    }
}

pub(super) fn read_list<'a, T>(
    reader: &mut Reader<'a>,
    limit: usize,
    mut read: impl FnMut(&mut Reader<'a>) -> Result<T, DecodeError>,
) -> Result<Vec<T>, DecodeError> {
    (0..reader.count(limit, 1)?).map(|_| read(reader)).collect()
}

/// What a validator signs about a checkpoint's digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    /// "I closed the round with this result."
    Vote,
    /// "I have stored it, and wait for nobody."
    Go,
}

/// By signer, in rising order.
pub(super) type Signatures = Vec<(PartyId, Signature)>;

impl Word {
    fn label(self) -> &'static str {
        match self {
            Self::Vote => "qelect v1 net vote",
            Self::Go => "qelect v1 net go",
        }
    }

    pub(super) fn sign(self, signer: &Group, digest: &Digest) -> Signature {
        signer.sign(self.label(), digest)
    }

    pub(super) fn is_signed(
        self,
        group: &Group,
        digest: &Digest,
        by: &(PartyId, Signature),
    ) -> bool {
        group.verifies(by.0, self.label(), digest, &by.1)
    }
}

pub(super) fn write_signatures(writer: &mut Writer, signatures: &Signatures) {
    write_by_party(writer, signatures, |signature, writer| _ = writer.bytes(signature.as_bytes()));
}

pub(super) fn read_signatures(reader: &mut Reader<'_>) -> Result<Signatures, DecodeError> {
    read_by_party(reader, Signature::read)
}

/// A checkpoint that anybody may pass on. The default is the one before the first round.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Certified {
    pub(super) checkpoint: Checkpoint,
    pub(super) votes: Signatures,
}

impl Certified {
    /// Whether more than `faults` voted for it, so that an honest validator did.
    pub(super) fn is_valid(&self, group: &Group, faults: usize) -> bool {
        let digest = self.checkpoint.digest();
        let is_signed = |vote| Word::Vote.is_signed(group, &digest, vote);
        *self == Self::default() || (self.votes.len() > faults && self.votes.iter().all(is_signed))
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        self.checkpoint.write(writer);
        write_signatures(writer, &self.votes);
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { checkpoint: Checkpoint::read(reader)?, votes: read_signatures(reader)? })
    }
}
