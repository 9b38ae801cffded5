//! The closed steps of an election, from which all else about it follows.

use lattice_wire::{DecodeError, Kind, Message, PartyId, Reader, Writer};

use crate::Committee;
use crate::keys::ticket::Ticket;
use crate::wire::{Digest, read_by_party, read_parties, write_by_party, write_parties};

/// What is left of round 1 once the circuit has run. Every share is bound to it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct MixSummary {
    /// The mixers that count, with the digests of their messages, by number.
    pub(crate) mixers: Vec<(PartyId, Digest)>,
    /// The key holders that sent anything, by number.
    pub(crate) ready: Vec<PartyId>,
    pub(crate) sample_sum: Ticket,
    /// The digest of the circuit's result, which the mixers' digests fix. A log of validators does
    /// without it, since only signers run the circuit there.
    pub(crate) ciphertext: Option<Digest>,
}

impl MixSummary {
    pub(crate) fn encoded_len(&self) -> usize {
        8 + self.mixers.len() * (2 + 32)
            + self.ready.len() * 2
            + Ticket::ENCODED_LEN
            + self.ciphertext.map_or(0, |digest| digest.len())
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        write_by_party(writer, &self.mixers, |digest, writer| _ = writer.bytes(digest));
        write_parties(writer, &self.ready);
        self.sample_sum.write(writer);
        writer.bytes(self.ciphertext.as_slice().as_flattened());
    }

    fn read(reader: &mut Reader<'_>, has_digest: bool) -> Result<Self, DecodeError> {
        Ok(Self {
            mixers: read_by_party(reader, |reader| reader.array().copied())?,
            ready: read_parties(reader)?,
            sample_sum: Ticket::read(reader)?,
            ciphertext: has_digest.then(|| reader.array().copied()).transpose()?,
        })
    }
}

/// Messages by sender, in rising order.
pub(crate) type Heard = Vec<(PartyId, Vec<u8>)>;

/// How one step ended.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Closed {
    TooFewMixers,
    Mixed(Box<MixSummary>),
    /// The valid messages of any step after round 1.
    Heard(Heard),
}

/// An election so far, or a whole one, without the mixers' large messages.
///
/// With it a party [catches up](crate::Validator::catch_up) on a slot that it missed, or
/// [follows](crate::Election::follow) one without fetching round 1. Honest parties at the same step
/// hold the same bytes. **It carries no signatures**: to catch up, take it from a source that you
/// trust, or from enough parties that one is honest.
#[derive(Clone, PartialEq, Eq)]
pub struct Record {
    pub(crate) id: Digest,
    pub(crate) slot: u64,
    pub(crate) stakes: Vec<u64>,
    pub(crate) steps: Vec<Closed>,
}

impl Record {
    /// Names the election: a hash of its key, slot, beacon, stakes and tickets.
    pub fn id(&self) -> &[u8; 32] {
        &self.id
    }

    /// The slot.
    pub fn slot(&self) -> u64 {
        self.slot
    }

    /// The stakes that counted. A party without a ticket had none.
    pub fn stakes(&self) -> &[u64] {
        &self.stakes
    }

    /// How many steps are closed. An election in which nobody fails has four.
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// The record as it was when round 1 ended, if it has.
    pub(crate) fn until_mixed(&self) -> Option<Self> {
        let last = self.steps.iter().position(|step| matches!(step, Closed::Mixed(_)))?;
        Some(Self { stakes: self.stakes.clone(), steps: self.steps[..=last].to_vec(), ..*self })
    }
}

impl Message for Record {
    const KIND: Kind = Kind::new("qelect record");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        let step_len = |step: &Closed| match step {
            Closed::TooFewMixers => 1,
            Closed::Mixed(summary) => 1 + summary.encoded_len(),
            Closed::Heard(heard) => 5 + heard.iter().map(|(_, m)| 6 + m.len()).sum::<usize>(),
        };
        32 + 8 + 4 + 8 * self.stakes.len() + 4 + self.steps.iter().map(step_len).sum::<usize>()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.id).u64(self.slot).count(self.stakes.len());
        self.stakes.iter().for_each(|&stake| _ = writer.u64(stake));
        writer.count(self.steps.len());
        for step in &self.steps {
            match step {
                Closed::TooFewMixers => _ = writer.u8(0),
                Closed::Mixed(summary) => {
                    summary.write(writer.u8(if summary.ciphertext.is_some() { 1 } else { 3 }));
                }
                Closed::Heard(heard) => {
                    write_by_party(writer.u8(2), heard, |m, writer| _ = writer.prefixed(m));
                }
            }
        }
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        // Above the longest share of escrows, which is the longest message after round 1.
        const MESSAGE_LIMIT: usize = 1 << 20;

        let (id, slot) = (*reader.array()?, reader.u64()?);
        let parties = reader.count(Committee::MAX_PARTIES.into(), 8)?;
        let stakes = (0..parties).map(|_| reader.u64()).collect::<Result<_, _>>()?;
        let steps = (0..reader.count(i32::MAX as usize, 1)?).map(|_| match reader.u8()? {
            0 => Ok(Closed::TooFewMixers),
            kind @ (1 | 3) => Ok(Closed::Mixed(Box::new(MixSummary::read(reader, kind == 1)?))),
            2 => read_by_party(reader, |reader| Ok(reader.prefixed(MESSAGE_LIMIT)?.to_vec()))
                .map(Closed::Heard),
            other => Err(DecodeError::invalid(format!("unknown kind of step {other}"))),
        });
        Ok(Self { id, slot, stakes, steps: steps.collect::<Result<_, _>>()? })
    }
}

lattice_core::redacted_debug!(Record, |record| { slot: record.slot, steps: record.steps.len() });
