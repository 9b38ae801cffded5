//! The encodings that a user can name.

use std::{fmt, str::FromStr};

use crate::{Error, ErrorKind, excerpt};

/// A text encoding, parsed from a WHATWG label such as `macintosh`, `koi8-r` or `shift_jis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self, Error> {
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
