//! One encoding for snapshots, transactions and notes: each value's fields, in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use lattice_bft::{ChainId, Members, NodeId};
use lattice_core::ring::{Ntt, Poly};
use lattice_net::Signature;
use lattice_wire::{DecodeError, Message, PartyId, Reader, Writer};

use crate::keys::dealing::{CoinShare, Commitment, Setting};
use crate::keys::scheme;
use crate::keys::ticket::{Registered, Ticket};
use crate::params::RINGS;
use crate::wire::Digest;
use crate::{Committee, Fault, Leader, PublicKey, Record};

/// The most entries of any list.
pub(super) const MAX_ENTRIES: usize = 1024;

#[derive(Default)]
pub(super) struct Encoder {
    pub(super) writer: Writer,
    /// If present, tickets go here and only their digests are written. A state's digest then does
    /// not cost a pass over all of them after each block.
    pub(super) tickets: Option<BTreeMap<Digest, Ticket>>,
}

pub(super) struct Decoder<'a> {
    pub(super) reader: Reader<'a>,
    pub(super) tickets: Option<BTreeMap<Digest, Ticket>>,
    /// The last key that was read, which the elections after it are held under.
    pub(super) key: Option<PublicKey>,
}

pub(super) trait Field: Sized {
    fn put(&self, to: &mut Encoder);

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError>;

    fn encode(&self) -> Vec<u8> {
        let mut encoder = Encoder::default();
        self.put(&mut encoder);
        encoder.writer.finish()
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        Decoder::new(Reader::new(bytes)).finish()
    }
}

impl<'a> Decoder<'a> {
    pub(super) fn new(reader: Reader<'a>) -> Self {
        Self { reader, tickets: None, key: None }
    }

    pub(super) fn take<T: Field>(&mut self) -> Result<T, DecodeError> {
        T::take(self)
    }

    /// Reads the last value.
    pub(super) fn finish<T: Field>(mut self) -> Result<T, DecodeError> {
        let value = self.take()?;
        self.reader.finish().map(|()| value)
    }
}

/// Implements [`Field`] for a struct, from all of its fields.
macro_rules! fields {
    ($type:ty: $($field:ident),+) => {
        impl $crate::net::codec::Field for $type {
            fn put(&self, to: &mut $crate::net::codec::Encoder) {
                $($crate::net::codec::Field::put(&self.$field, to);)+
            }

            fn take(from: &mut $crate::net::codec::Decoder<'_>) -> Result<Self, $crate::DecodeError> {
                Ok(Self { $($field: from.take()?),+ })
            }
        }
    };
}

/// Implements [`Field`] for an enum without data, as a variant's place in this list.
macro_rules! variants {
    ($type:ty: $($variant:ident),+) => {
        impl $crate::net::codec::Field for $type {
            fn put(&self, to: &mut $crate::net::codec::Encoder) {
                // This stops the build if one is left out.
                let ($(Self::$variant)|+) = self;
                let place = [$(Self::$variant),+].iter().position(|each| each == self);
                to.writer.u8(place.expect("all are listed") as u8);
            }

            fn take(from: &mut $crate::net::codec::Decoder<'_>) -> Result<Self, $crate::DecodeError> {
                let variant = [$(Self::$variant),+].get(usize::from(from.reader.u8()?)).copied();
                variant.ok_or($crate::DecodeError::invalid("unknown variant"))
            }
        }
    };
}

pub(super) use {fields, variants};

/// Implements [`Field`] for types that have encodings of their own.
macro_rules! encodings {
    ($($type:ty: |$value:ident, $writer:ident| $put:expr, |$reader:ident| $take:expr;)+) => {$(
        impl Field for $type {
            fn put(&self, to: &mut Encoder) {
                let ($value, $writer) = (self, &mut to.writer);
                $put;
            }

            fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                let $reader = &mut from.reader;
                $take
            }
        }
    )+};
}

encodings! {
    bool: |value, w| w.bool(*value), |r| r.bool();
    u32: |value, w| w.u32(*value), |r| r.u32();
    u64: |value, w| w.u64(*value), |r| r.u64();
    Box<[u8]>: |bytes, w| w.prefixed(bytes), |r| r.prefixed(r.remaining()).map(Self::from);
    String: |text, w| w.prefixed(text.as_bytes()), |r| r.text(256).map(Self::from);
    PartyId: |party, w| party.write(w), |r| Self::read(r, Committee::MAX_PARTIES);
    NodeId: |id, w| w.bytes(id.as_bytes()), |r| Ok(Self::from_bytes(*r.array()?));
    ChainId: |id, w| w.bytes(id.as_bytes()), |r| Ok(Self::from_bytes(*r.array()?));
    Members: |members, w| members.write(w), |r| Self::read(r);
    Signature: |signature, w| w.bytes(signature.as_bytes()), |r| Self::read(r);
    Committee: |committee, w| committee.write(w), |r| Self::read(r);
    Commitment: |commitment, w| commitment.write(w), |r| Self::read(r);
    CoinShare: |share, w| share.write(w), |r| Self::read(r);
    Record: |record, w| record.write_body(w), |r| Self::read_body(0, r);
    Poly<Ntt>: |poly, w| poly.write(w), |r| Self::read(&RINGS.wide, r);
}

fields!(Registered: origin, ticket);
fields!(Leader: claimed, party);
variants!(Fault: WrongCoin, WrongEscrow, WrongDealing, WrongShare);

impl<const N: usize> Field for [u8; N] {
    fn put(&self, to: &mut Encoder) {
        to.writer.bytes(self);
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        from.reader.array().copied()
    }
}

impl Field for Ticket {
    fn put(&self, to: &mut Encoder) {
        let Some(tickets) = &mut to.tickets else { return self.write(&mut to.writer) };
        tickets.insert(*self.digest(), self.clone());
        self.digest().put(to);
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let Some(tickets) = &from.tickets else { return Self::read(&mut from.reader) };
        let ticket = tickets.get::<Digest>(from.reader.array()?);
        ticket.cloned().ok_or(DecodeError::invalid("a ticket is missing"))
    }
}

impl Field for PublicKey {
    fn put(&self, to: &mut Encoder) {
        self.write_body(&mut to.writer);
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Ok(from.key.insert(Self::read_body(0, &mut from.reader)?).clone())
    }
}

impl Field for Setting {
    fn put(&self, to: &mut Encoder) {
        (self.committee, self.key_id).put(to);
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let (committee, key_id) = from.take()?;
        Ok(Self { committee, key_id, scheme: scheme(&key_id) })
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn put(&self, to: &mut Encoder) {
        self.0.put(to);
        self.1.put(to);
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Ok((from.take()?, from.take()?))
    }
}

impl<T: Field> Field for Option<T> {
    fn put(&self, to: &mut Encoder) {
        self.is_some().put(to);
        self.iter().for_each(|value| value.put(to));
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        from.reader.bool()?.then(|| from.take()).transpose()
    }
}

/// Implements [`Field`] for lists, as a count and then the entries.
macro_rules! lists {
    ($($type:ident $(: $bound:ident)?),+) => {$(
        impl<T: Field $(+ $bound)?> Field for $type<T> {
            fn put(&self, to: &mut Encoder) {
                to.writer.count(self.len());
                self.iter().for_each(|entry| entry.put(to));
            }

            fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                (0..from.reader.count(MAX_ENTRIES, 1)?).map(|_| from.take::<T>()).collect()
            }
        }
    )+};
}

lists!(Vec, VecDeque, BTreeSet: Ord);

impl<K: Field + Ord, V: Field> Field for BTreeMap<K, V> {
    fn put(&self, to: &mut Encoder) {
        to.writer.count(self.len());
        for (key, value) in self {
            key.put(to);
            value.put(to);
        }
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        from.take::<Vec<(K, V)>>().map(Self::from_iter)
    }
}
