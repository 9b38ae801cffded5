//! The types of item, with their canonical bytes and the way back to text.

mod domain;
mod email;
mod hash;
mod ip;
mod text;

use std::fmt;
use std::str::FromStr;

use text_files::excerpt;

use crate::error::{Error, ErrorKind, Result};

/// Canonical bytes are appended to a buffer. A refusal gives the reason, and may leave some there.
type Parsed = std::result::Result<(), &'static str>;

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
    /// An address in 4 or 16 bytes. A CIDR block has its host bits cleared and its length appended.
    Ip,
    /// An e-mail address, whose domain alone is folded.
    Email,
    /// From 8 to 128 hex digits, as raw bytes.
    Hash,
}

impl ItemType {
    /// Every type.
    pub const ALL: &[Self] = &[Self::Text, Self::Domain, Self::Ip, Self::Email, Self::Hash];

    /// `text`, `domain`, `ip`, `email` or `hash`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Domain => "domain",
            Self::Ip => "ip",
            Self::Email => "email",
            Self::Hash => "hash",
        }
    }

    /// The most bytes in a canonical item, which is never above 255.
    pub fn max_length(self) -> usize {
        match self {
            Self::Text => 255,
            Self::Domain => 253,
            Self::Ip => 17,
            Self::Email => 254,
            Self::Hash => 64,
        }
    }

    /// The canonical bytes of one value. Space around it is ignored.
    ///
    /// # Errors
    /// If it is not of this type, or is too long.
    pub fn canonical(self, value: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read(trim(value), self.max_length(), &mut bytes).map(|()| bytes)
    }

    /// The text of a canonical item, or `None` for any other bytes.
    ///
    /// The text is safe for a terminal, fits on one line, and has these bytes as its canonical form.
    pub fn text(self, item: &[u8]) -> Option<String> {
        let text = match self {
            Self::Text | Self::Domain | Self::Email => str::from_utf8(item).ok()?.to_owned(),
            Self::Ip => ip::text(item)?,
            Self::Hash => hex::encode(item),
        };
        self.canonical(&text).is_ok_and(|bytes| bytes == item).then_some(text)
    }

    /// One line for any bytes, without its line break: the [`text`](Self::text) of a canonical item,
    /// and otherwise a comment in printable ASCII, which readers of the file pass over.
    pub fn line(self, item: &[u8]) -> String {
        self.text(item)
            .unwrap_or_else(|| format!("# not canonical {self}: {}", item.escape_ascii()))
    }

    /// Replaces `bytes` with the canonical form of a trimmed value.
    pub(crate) fn read(self, value: &str, max_length: usize, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.clear();
        self.parse(value, bytes).map_err(|reason| {
            Error::invalid(format!("{} is not {}: {reason}", excerpt(value), self.noun()))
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
        self.parse(value, &mut Vec::new()).is_ok()
    }

    fn parse(self, value: &str, bytes: &mut Vec<u8>) -> Parsed {
        match self {
            _ if value.is_empty() => Err("it is empty"),
            Self::Text => text::parse(value, bytes),
            Self::Domain => domain::parse(value, bytes),
            Self::Ip => ip::parse(value, bytes),
            Self::Email => email::parse(value, bytes),
            Self::Hash => hash::parse(value, bytes),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Text => "plain text",
            Self::Domain => "a domain name",
            Self::Ip => "an IP address or block",
            Self::Email => "an e-mail address",
            Self::Hash => "a hash",
        }
    }
}

/// Also drops the invisible characters that pasting and joining files leave at a value's ends.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

impl fmt::Display for ItemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for ItemType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|known| known.name().eq_ignore_ascii_case(name)).ok_or_else(
            || {
                let cause =
                    format!("{} is not one of text, domain, ip, email and hash", excerpt(name));
                Error::new(ErrorKind::Options, cause)
            },
        )
    }
}
