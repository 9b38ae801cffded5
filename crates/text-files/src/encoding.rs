//! Bytes to text. `encoding_rs` decodes, and heeds byte-order marks.
//!
//! Two kinds of file state no encoding and are not UTF-8, and both are known here by a fixed rule.
//! Statistical detectors such as `chardetng` do not look for UTF-16, and take a few accented names
//! in Windows-1252 for another language's letters.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::{fmt, str::FromStr};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_rw::{DecodingReader, MalformedError};

use crate::error::{Error, ErrorKind, Result};
use crate::quoting::excerpt;

/// Zip and newer Office files, older Office files, and gzip.
const ARCHIVE_MARKS: [&[u8]; 3] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"];

/// A text encoding, parsed from a WHATWG label such as `macintosh`, `koi8-r` or `shift_jis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "charset")]
pub struct Encoding(&'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        known.map(Self).ok_or_else(|| {
            let examples = "utf-8, utf-16le, windows-1250, iso-8859-15, macintosh or shift_jis";
            let cause = format!("{} is not a known encoding, such as {examples}", excerpt(label));
            Error::new(ErrorKind::Encoding, cause)
        })
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

/// How one file's bytes become text.
pub(crate) struct Decoding {
    /// `None` while the file states none and all of it has been ASCII.
    encoding: Option<&'static encoding_rs::Encoding>,
    pub(crate) is_guess: bool,
    pub(crate) fell_back_at: Option<u64>,
}

impl Decoding {
    /// Also returns the bytes to split into lines, which are UTF-8 if the encoding is known.
    pub(crate) fn start<'a>(
        mut bytes: impl BufRead + Send + 'a,
        chosen: Option<Encoding>,
    ) -> Result<(Self, Box<dyn BufRead + Send + 'a>)> {
        // A pipe may hand over even a byte-order mark in pieces.
        let mut first = Vec::new();
        bytes.by_ref().take(4).read_to_end(&mut first)?;
        if ARCHIVE_MARKS.iter().any(|mark| first.starts_with(mark)) {
            let cause = "this is a workbook or an archive; save it as CSV, or unpack it";
            return Err(Error::new(ErrorKind::Format, cause).at(1));
        }
        let marked = encoding_rs::Encoding::for_bom(&first).map(|(marked, _)| marked);
        let stated = marked.or(chosen.map(|chosen| chosen.0));
        let encoding = stated.or(match first[..] {
            [1..=255, 0, ..] => Some(UTF_16LE),
            [0, 1..=255, ..] => Some(UTF_16BE),
            _ => None,
        });
        let bytes = Cursor::new(first).chain(bytes);
        let bytes: Box<dyn BufRead + Send> = match encoding {
            Some(one) => Box::new(BufReader::new(DecodingReader::new(bytes, one.new_decoder()))),
            None => Box::new(bytes),
        };
        Ok((Self { encoding, is_guess: encoding != stated, fell_back_at: None }, bytes))
    }

    /// How many of these bytes can neither fail to decode nor decide the encoding.
    pub(crate) fn sure_up_to(&self, bytes: &[u8]) -> usize {
        match (self.encoding, self.fell_back_at) {
            (None, _) => encoding_rs::Encoding::ascii_valid_up_to(bytes),
            (_, None) => encoding_rs::Encoding::utf8_valid_up_to(bytes),
            _ => bytes.len(),
        }
    }

    /// Decodes whole lines, from the one with this `number`.
    ///
    /// The first character beyond ASCII decides between UTF-8 and Windows-1252, so a file that
    /// starts in UTF-8 and goes on in something else is refused, not garbled.
    pub(crate) fn decode<'b>(&mut self, bytes: &'b [u8], number: u64) -> Result<Cow<'b, str>> {
        if self.encoding.is_none() && !bytes.is_ascii() {
            self.is_guess = bytes.utf8_chunks().next().is_some_and(|it| it.valid().is_ascii());
            self.encoding = Some(if self.is_guess { WINDOWS_1252 } else { UTF_8 });
            self.fell_back_at = self.is_guess.then_some(number);
        }
        // Any other encoding has already become UTF-8.
        let encoding = if self.fell_back_at.is_some() { WINDOWS_1252 } else { UTF_8 };
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
        text.ok_or_else(|| self.malformed())
    }

    /// Tells the decoder's refusal from a fault of the disk.
    pub(crate) fn explain(&self, error: io::Error) -> Error {
        if MalformedError::wrapped_in(&error).is_some() { self.malformed() } else { error.into() }
    }

    fn malformed(&self) -> Error {
        let name = self.encoding.unwrap_or(UTF_8).name();
        let cause = format!("this is not valid {name}; name the file's encoding");
        Error::new(ErrorKind::Encoding, cause)
    }
}
