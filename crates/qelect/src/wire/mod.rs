//! What the encodings and hashes share.
//!
//! A message of a step is a header, the digest of the key or election that it belongs to, and a
//! body.

mod hash;

use lattice_core::SecretVec;
use lattice_wire::{DecodeError, Header, Kind, PartyId, Reader, Writer};

pub(crate) use self::hash::{Coin, Digest, Expand, hash};
use crate::params::MAX_PARTIES;

const VERSION: u8 = 1;

/// One kind of message.
#[derive(Clone, Copy)]
pub(crate) struct Envelope(Kind);

impl Envelope {
    pub(crate) const fn new(kind: &'static str) -> Self {
        Self(Kind::new(kind))
    }

    /// The length of a message whose body has this length.
    pub(crate) const fn len(self, body_len: usize) -> usize {
        Header::encoded_len(self.0) + size_of::<Digest>() + body_len
    }

    /// A message whose body takes at most `body_len` bytes, so that its buffer never moves.
    pub(crate) fn seal(
        self,
        context: &Digest,
        body_len: usize,
        write_body: impl FnOnce(&mut Writer),
    ) -> Vec<u8> {
        let mut writer = Writer::with_capacity(self.len(body_len));
        Header::new(self.0, VERSION, 0).write(&mut writer);
        write_body(writer.bytes(context));
        writer.finish()
    }

    /// Reads a whole message of this kind and context.
    pub(crate) fn open<'a, T>(
        self,
        context: &Digest,
        bytes: &'a [u8],
        read_body: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let mut reader = Reader::new(bytes);
        Header::expect_plain(&mut reader, self.0, VERSION)?;
        if reader.array()? != context {
            return Err(DecodeError::invalid("it belongs to another key, election or attempt"));
        }
        let body = read_body(&mut reader)?;
        reader.finish().map(|()| body)
    }
}

pub(crate) fn read_coin(reader: &mut Reader<'_>) -> Result<Coin, DecodeError> {
    Ok(Coin::new(*reader.array()?))
}

fn checksum(kind: Kind, contents: &[u8]) -> Digest {
    hash("qelect v1 checksum").field(kind.name()).field(contents).digest()
}

/// Writes contents, which may be secret, and then their checksum. Together they take `len` bytes.
pub(crate) fn write_with_checksum(
    kind: Kind,
    len: usize,
    writer: &mut Writer,
    write_contents: impl FnOnce(&mut Writer),
) {
    let mut contents = Writer::with_capacity(len);
    write_contents(&mut contents);
    let contents = SecretVec::from(contents.finish());
    writer.bytes(&contents).bytes(&checksum(kind, &contents));
}

pub(crate) fn read_with_checksum<'a, T>(
    kind: Kind,
    reader: &mut Reader<'a>,
    read_contents: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
) -> Result<T, DecodeError> {
    let mut start = reader.clone();
    let value = read_contents(reader)?;
    let contents = start.bytes(reader.position() - start.position())?;
    if *reader.array()? != checksum(kind, contents) {
        return Err(DecodeError::invalid(format!("the {kind} is damaged: its checksum is wrong")));
    }
    Ok(value)
}

pub(crate) fn write_option<T>(
    writer: &mut Writer,
    value: Option<T>,
    write: impl FnOnce(T, &mut Writer),
) {
    writer.bool(value.is_some());
    if let Some(value) = value {
        write(value, writer);
    }
}

pub(crate) fn read_option<'a, T>(
    reader: &mut Reader<'a>,
    read: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
) -> Result<Option<T>, DecodeError> {
    reader.bool()?.then(|| read(reader)).transpose()
}

/// Writes a count, and then each party with its value.
pub(crate) fn write_by_party<T>(
    writer: &mut Writer,
    entries: &[(PartyId, T)],
    mut write: impl FnMut(&T, &mut Writer),
) {
    writer.count(entries.len());
    for (party, value) in entries {
        party.write(writer);
        write(value, writer);
    }
}

/// Reads what [`write_by_party`] wrote, and refuses parties that are not in rising order.
pub(crate) fn read_by_party<'a, T>(
    reader: &mut Reader<'a>,
    mut read: impl FnMut(&mut Reader<'a>) -> Result<T, DecodeError>,
) -> Result<Vec<(PartyId, T)>, DecodeError> {
    let count = reader.count(MAX_PARTIES.into(), 2)?;
    // A list that grew would leave copies of secret values behind.
    let mut entries: Vec<(PartyId, T)> = Vec::with_capacity(count);
    for _ in 0..count {
        let party = PartyId::read(reader, MAX_PARTIES)?;
        if entries.last().is_some_and(|(last, _)| *last >= party) {
            return Err(DecodeError::invalid(format!("{party} is repeated or out of order")));
        }
        entries.push((party, read(reader)?));
    }
    Ok(entries)
}

/// Writes a list of parties in rising order.
pub(crate) fn write_parties(writer: &mut Writer, parties: &[PartyId]) {
    writer.count(parties.len());
    parties.iter().for_each(|party| party.write(writer));
}

pub(crate) fn read_parties(reader: &mut Reader<'_>) -> Result<Vec<PartyId>, DecodeError> {
    Ok(read_by_party(reader, |_| Ok(()))?.into_iter().map(|(party, ())| party).collect())
}

/// The value of a party in a list that is in rising order.
pub(crate) fn find<T>(entries: &[(PartyId, T)], party: PartyId) -> Option<&T> {
    let index = entries.binary_search_by_key(&party, |(party, _)| *party).ok()?;
    Some(&entries[index].1)
}
