//! The header that opens every key and message:
//! `"LTWK" || u8 length || kind || u8 version || u8 parameter set`.

use std::fmt;

use crate::{DecodeError, Reader, Writer};

const MAGIC: &[u8; 4] = b"LTWK";
const MAX_KIND_LEN: usize = 40;

/// What an encoding holds, such as `swoosh public key`.
///
/// The header spells the kind out, so any reader can name a file that it was not expecting, and
/// a new protocol needs no entry in a central table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(&'static str);

impl Kind {
    /// Names a kind.
    ///
    /// # Panics
    /// Unless `name` is 1 to 40 lower-case ASCII letters, digits, hyphens and spaces. In a
    /// constant, that is a compile-time error.
    pub const fn new(name: &'static str) -> Self {
        assert!(is_kind_name(name.as_bytes()), "a kind is 1 to 40 of a-z, 0-9, hyphen and space");
        Self(name)
    }

    /// The name, as it stands in the header.
    pub const fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// The alphabet is narrow because error messages print the kinds of untrusted files.
const fn is_kind_name(name: &[u8]) -> bool {
    let mut rest = name;
    while let [b'a'..=b'z' | b'0'..=b'9' | b'-' | b' ', tail @ ..] = rest {
        rest = tail;
    }
    rest.is_empty() && !name.is_empty() && name.len() <= MAX_KIND_LEN
}

/// A parsed header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header<'a> {
    /// The name of the [`Kind`].
    pub kind: &'a str,
    /// The version of that kind's format, from 1.
    pub version: u8,
    /// The parameter set, numbered by the crate that owns the kind.
    pub parameter_set: u8,
}

impl<'a> Header<'a> {
    /// The length of the longest header.
    pub const MAX_LEN: usize = MAGIC.len() + MAX_KIND_LEN + 3;

    /// The header for one object.
    pub const fn new(kind: Kind, version: u8, parameter_set: u8) -> Self {
        Self { kind: kind.0, version, parameter_set }
    }

    /// The length of a header of this kind.
    pub const fn encoded_len(kind: Kind) -> usize {
        MAGIC.len() + kind.0.len() + 3
    }

    /// Appends the header.
    pub fn write(&self, writer: &mut Writer) {
        writer.bytes(MAGIC).u8(self.kind.len() as u8).bytes(self.kind.as_bytes());
        writer.u8(self.version).u8(self.parameter_set);
    }

    /// Reads a header of any kind.
    pub fn read(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        // Byte by byte, so that a short foreign file is not mistaken for a truncated key.
        for &expected in MAGIC {
            if reader.u8()? != expected {
                return Err(DecodeError::NoHeader);
            }
        }
        let length = reader.u8()?;
        let kind = str::from_utf8(reader.bytes(length.into())?)
            .ok()
            .filter(|name| is_kind_name(name.as_bytes()))
            .ok_or(DecodeError::NoHeader)?;
        Ok(Self { kind, version: reader.u8()?, parameter_set: reader.u8()? })
    }

    /// Reads a header, and refuses any other kind and any version outside `1..=newest`.
    pub fn expect(reader: &mut Reader<'a>, kind: Kind, newest: u8) -> Result<Self, DecodeError> {
        let header = Self::read(reader)?;
        if header.kind != kind.0 {
            return Err(DecodeError::WrongKind { expected: kind.0, found: header.kind.to_owned() });
        }
        if !(1..=newest).contains(&header.version) {
            return Err(DecodeError::UnknownVersion {
                kind: kind.0,
                found: header.version,
                newest,
            });
        }
        Ok(header)
    }

    /// As [`expect`](Self::expect), for a kind whose only parameter set is 0.
    pub fn expect_plain(
        reader: &mut Reader<'a>,
        kind: Kind,
        newest: u8,
    ) -> Result<Self, DecodeError> {
        let header = Self::expect(reader, kind, newest)?;
        match header.parameter_set {
            0 => Ok(header),
            other => Err(DecodeError::UnknownParameterSet(other)),
        }
    }
}
