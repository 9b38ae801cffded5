//! The types of item, with their canonical bytes and the way back to text.

mod bytes;
mod domain;
mod email;
mod hash;
mod ip;
mod text;

use std::str::FromStr;
use std::{fmt, io};

use text_files::excerpt;

pub use self::ip::{Addresses, HostBits};
use crate::error::{Error, ErrorKind, Remedy, Result, ambiguous, invalid};
use crate::text::trim;

/// Canonical bytes are appended to a buffer. A refusal gives the reason, and may leave some there.
type Parsed = std::result::Result<(), &'static str>;

/// Why a value was refused, and the option that would read it.
struct Fault(&'static str, Option<Remedy>);

impl From<&'static str> for Fault {
    fn from(reason: &'static str) -> Self {
        Self(reason, None)
    }
}

/// What a list holds. Each value has one canonical form of at least one byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum ItemType {
    /// Trimmed UTF-8 in Unicode's composed form (NFC), without control characters other than tab.
    #[default]
    Text,
    /// A name of two labels or more, in lower-case ASCII (UTS 46), without a final dot.
    Domain,
    /// An address in 4 or 16 bytes. A CIDR block has no host bits set, and its length appended.
    Ip,
    /// An e-mail address, whose domain alone is folded.
    Email,
    /// From 8 to 128 hex digits, as raw bytes.
    Hash,
    /// Any bytes but a line feed, exactly as they are. This is the type for passwords.
    Bytes,
}

impl ItemType {
    /// Every type.
    pub const ALL: &[Self] =
        &[Self::Text, Self::Domain, Self::Ip, Self::Email, Self::Hash, Self::Bytes];

    /// `text`, `domain`, `ip`, `email`, `hash` or `bytes`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Domain => "domain",
            Self::Ip => "ip",
            Self::Email => "email",
            Self::Hash => "hash",
            Self::Bytes => "bytes",
        }
    }

    /// The most bytes in a canonical item, which is never above 255.
    pub fn max_length(self) -> usize {
        match self {
            Self::Text | Self::Bytes => 255,
            Self::Domain => 253,
            Self::Ip => 17,
            Self::Email => 254,
            Self::Hash => 64,
        }
    }

    /// The canonical bytes of one value. Space around it is ignored, except by `Bytes`.
    ///
    /// # Errors
    /// If it is not of this type, or is too long.
    pub fn canonical(self, value: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let value = if self == Self::Bytes { value } else { trim(value) };
        self.read(value, self.max_length(), Addresses::default(), &mut bytes).map(|()| bytes)
    }

    /// The text of a canonical item, or `None` for any other bytes.
    ///
    /// The text is safe for a terminal, fits on one line, and has these bytes as its canonical form.
    /// The exception is an item of `Bytes` that is not such text, which is spelt `$HEX[ff00]`.
    pub fn text(self, item: &[u8]) -> Option<String> {
        let text = match self {
            Self::Text | Self::Domain | Self::Email => str::from_utf8(item).ok()?.to_owned(),
            Self::Ip => ip::text(item)?,
            Self::Hash => hex::encode(item),
            Self::Bytes => return bytes::text(item),
        };
        self.canonical(&text).is_ok_and(|bytes| bytes == item).then_some(text)
    }

    /// One line for any bytes, without its line break: the [`text`](Self::text) of a canonical item,
    /// and otherwise a comment in printable ASCII, which readers of the file pass over.
    pub fn line(self, item: &[u8]) -> String {
        self.text(item)
            .unwrap_or_else(|| format!("# not canonical {self}: {}", item.escape_ascii()))
    }

    /// Writes an item's [`line`](Self::line) to a file or a pipe, with a line feed.
    ///
    /// An item of `Bytes` is written exactly, which is not safe for a terminal. That type has no
    /// comments, so nothing is written for what is not canonical.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_line(self, item: &[u8], out: &mut (impl io::Write + ?Sized)) -> io::Result<()> {
        match self {
            Self::Bytes if bytes::is_item(item) => out.write_all(item).and_then(|()| writeln!(out)),
            Self::Bytes => Ok(()),
            _ => writeln!(out, "{}", self.line(item)),
        }
    }

    /// Replaces `bytes` with the canonical form of a trimmed value.
    pub(crate) fn read(
        self,
        value: &str,
        max_length: usize,
        addresses: Addresses,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        bytes.clear();
        self.parse(value, addresses, bytes).map_err(|Fault(reason, remedy)| match remedy {
            Some(remedy @ Remedy::HostBits) => {
                ambiguous(format!("{} {reason}", excerpt(value)), remedy)
            }
            _ => {
                let cause = format!("{} is not {}: {reason}", excerpt(value), self.noun());
                invalid(cause).settled_by(remedy)
            }
        })?;
        let (length, most) = (bytes.len(), max_length.min(self.max_length()));
        if length > most {
            let cause =
                format!("{} takes {length} bytes, and the maximum is {most}", excerpt(value));
            return Err(Error::new(ErrorKind::TooLong, cause));
        }
        Ok(())
    }

    pub(crate) fn accepts(self, value: &str) -> bool {
        self.accepts_with(value, Addresses::default())
    }

    pub(crate) fn accepts_with(self, value: &str, addresses: Addresses) -> bool {
        self.parse(value, addresses, &mut Vec::new()).is_ok()
    }

    fn parse(
        self,
        value: &str,
        addresses: Addresses,
        bytes: &mut Vec<u8>,
    ) -> std::result::Result<(), Fault> {
        let parsed = match self {
            _ if value.is_empty() => Err("it is empty"),
            Self::Text => text::parse(value, bytes),
            Self::Domain => domain::parse(value, bytes),
            Self::Ip => return ip::parse(value, addresses, bytes),
            Self::Email => email::parse(value, bytes),
            Self::Hash => hash::parse(value, bytes),
            Self::Bytes => bytes::parse(value, bytes),
        };
        Ok(parsed?)
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Text => "plain text",
            Self::Domain => "a domain name",
            Self::Ip => "an IP address or block",
            Self::Email => "an e-mail address",
            Self::Hash => "a hash",
            Self::Bytes => "a line",
        }
    }
}

impl fmt::Display for ItemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for ItemType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL.iter().find(|known| known.name().eq_ignore_ascii_case(name));
        known.copied().ok_or_else(|| {
            let types = "text, domain, ip, email, hash and bytes";
            Error::new(ErrorKind::Options, format!("{} is not one of {types}", excerpt(name)))
        })
    }
}
