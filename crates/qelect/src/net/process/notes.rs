//! What validators tell each other on their links, outside the log.

use lattice_net::{Bytes, Signature};
use lattice_wire::{DecodeError, PartyId, Reader};

use crate::net::codec::{Decoder, Field, fields};
use crate::net::machine::step::Subject;

/// Names a mixer's large message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::net) struct MixId {
    pub(in crate::net) epoch: u64,
    pub(in crate::net) slot: u64,
    pub(in crate::net) mixer: PartyId,
}

fields!(MixId: epoch, slot, mixer);

#[derive(Clone, Debug)]
pub(in crate::net) enum Note {
    /// A large message, from its mixer or from whoever was asked for it.
    Mix(MixId, Bytes),
    /// "I have parsed it, and have it on disk."
    Receipt(MixId, Signature),
    Want(MixId),
    /// "Do not wait for me in this step."
    Pass(Subject),
}

impl Note {
    pub(in crate::net) fn to_bytes(&self) -> Bytes {
        let (tag, name, rest) = match self {
            Self::Mix(id, message) => (0, id.encode(), &message[..]),
            Self::Receipt(id, signature) => (1, id.encode(), signature.as_bytes()),
            Self::Want(id) => (2, id.encode(), &[][..]),
            Self::Pass(subject) => (3, subject.encode(), &[][..]),
        };
        [&[tag], &name[..], rest].concat().into()
    }

    pub(in crate::net) fn parse(bytes: &Bytes) -> Result<Self, DecodeError> {
        let mut from = Decoder::new(Reader::new(bytes));
        match from.reader.u8()? {
            0 => Ok(Self::Mix(from.take()?, bytes.slice(from.reader.position()..))),
            1 => Ok(Self::Receipt(from.take()?, from.finish()?)),
            2 => from.finish().map(Self::Want),
            3 => from.finish().map(Self::Pass),
            _ => Err(DecodeError::invalid("unknown kind of note")),
        }
    }
}
