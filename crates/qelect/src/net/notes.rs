//! What validators tell each other between broadcasts.

use lattice_net::{Bytes, Signature};
use lattice_wire::{DecodeError, Reader, Writer};

use super::checkpoint::{
    Certified, Position, Seats, Signatures, Word, read_seats, read_signatures, write_seats,
    write_signatures,
};
use crate::wire::{Digest, read_option, write_option};

/// Where a validator is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Seating {
    /// It wants a seat. Its checkpoint has this position, and it has sat in no later epoch.
    Lobby { position: Position, promised: u64 },
    /// It has taken one in this epoch.
    Seated(u64),
}

/// An offer of a seat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Welcome {
    pub(super) certified: Certified,
    /// After a standstill: the new epoch, and its seats in place of the checkpoint's.
    pub(super) founding: Option<(u64, Seats)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Signal {
    Presence {
        visit: u64,
        seating: Seating,
    },
    Welcome(Box<Welcome>),
    Signed(Word, Position, Signature),
    /// A quorum's [`Word::Go`].
    Release(Position, Signatures),
    /// Asks for a kept broadcast.
    Want(Digest),
    /// That broadcast, or nothing.
    Parcel(Digest, Bytes),
}

impl Signal {
    pub(super) fn to_bytes(&self) -> Bytes {
        let mut writer = Writer::new();
        match self {
            Self::Presence { visit, seating: Seating::Lobby { position, promised } } => {
                position.write(writer.u8(0).u64(*visit).u64(*promised));
            }
            Self::Presence { visit, seating: Seating::Seated(epoch) } => {
                writer.u8(1).u64(*visit).u64(*epoch);
            }
            Self::Welcome(welcome) => {
                welcome.certified.write(writer.u8(2));
                write_option(&mut writer, welcome.founding.as_ref(), |(epoch, seats), writer| {
                    write_seats(writer.u64(*epoch), seats);
                });
            }
            Self::Signed(word, position, signature) => {
                position.write(writer.u8(3).bool(*word == Word::Go));
                writer.bytes(signature.as_bytes());
            }
            Self::Release(position, signatures) => {
                position.write(writer.u8(4));
                write_signatures(&mut writer, signatures);
            }
            Self::Want(digest) => _ = writer.u8(5).bytes(digest),
            Self::Parcel(digest, broadcast) => _ = writer.u8(6).bytes(digest).bytes(broadcast),
        }
        writer.finish().into()
    }

    pub(super) fn from_bytes(bytes: &Bytes) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let r = &mut reader;
        let note = match r.u8()? {
            0 => Self::Presence {
                visit: r.u64()?,
                seating: Seating::Lobby { promised: r.u64()?, position: Position::read(r)? },
            },
            1 => Self::Presence { visit: r.u64()?, seating: Seating::Seated(r.u64()?) },
            2 => Self::Welcome(Box::new(Welcome {
                certified: Certified::read(r)?,
                founding: read_option(r, |r| Ok((r.u64()?, read_seats(r)?)))?,
            })),
            3 => {
                let word = if r.bool()? { Word::Go } else { Word::Vote };
                Self::Signed(word, Position::read(r)?, Signature::read(r)?)
            }
            4 => Self::Release(Position::read(r)?, read_signatures(r)?),
            5 => Self::Want(*r.array()?),
            6 => Self::Parcel(*r.array()?, bytes.slice_ref(r.bytes(r.remaining())?)),
            other => return Err(DecodeError::invalid(format!("unknown kind of note {other}"))),
        };
        reader.finish().map(|()| note)
    }
}
