//! Bytes to numbered lines of bounded length.

use std::fmt;
use std::io::BufRead;
use std::ops::Range;

use memchr::{memchr2, memrchr2};

use crate::MAX_LINE_LEN;
use crate::encoding::{Decoding, Encoding};
use crate::error::{Error, ErrorKind, Result};

/// How much text is decoded at a time, unless one line is longer.
const CHUNK_BYTES: usize = 8 << 10;
const DOS_END_OF_FILE: char = '\x1a';

/// A cursor over lines that end in LF, CRLF or CR.
pub struct Lines<'a> {
    bytes: Box<dyn BufRead + Send + 'a>,
    decoding: Decoding,
    /// Whole lines, of which those before `position` have been given.
    text: String,
    position: usize,
    line: Range<usize>,
    /// Whether the text so far has had a zero byte or a DOS end-of-file mark.
    needs_checks: bool,
    past_dos_end: bool,
    number: u64,
    offset: u64,
    terminated: bool,
}

impl<'a> Lines<'a> {
    /// Starts before the first line. A byte-order mark overrides `chosen`. With neither, the text
    /// is UTF-8, UTF-16 or Windows-1252, as its bytes show.
    pub fn new(bytes: impl BufRead + Send + 'a, chosen: Option<Encoding>) -> Result<Self> {
        let (decoding, bytes) = Decoding::start(bytes, chosen)?;
        Ok(Self {
            bytes,
            decoding,
            text: String::new(),
            position: 0,
            line: 0..0,
            needs_checks: false,
            past_dos_end: false,
            number: 0,
            offset: 0,
            terminated: true,
        })
    }

    /// The current line, without its line break.
    pub fn current(&self) -> &str {
        &self.text[self.line.clone()]
    }

    /// The current line's number, or the last line's once the text has ended.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The bytes of UTF-8 in the lines so far, with one for each line's end.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether the latest line ended in a line break.
    pub fn terminated(&self) -> bool {
        self.terminated
    }

    /// The line from which the text was taken for Windows-1252.
    pub fn fell_back_at(&self) -> Option<u64> {
        self.decoding.fell_back_at
    }

    /// Whether characters beyond ASCII may be wrong, because the text so far has no byte-order
    /// mark, no chosen encoding, and is not UTF-8.
    pub fn is_guess(&self) -> bool {
        self.decoding.is_guess
    }

    /// Moves to the next line that is not blank, if there is one.
    pub fn advance_to_text(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.current().trim_start().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let number = self.number + 1;
        if self.position == self.text.len() {
            self.refill().map_err(|error| error.at(number))?;
        }
        let rest = &self.text.as_bytes()[self.position..];
        if rest.is_empty() {
            return Ok(false);
        }
        let end = memchr2(b'\n', b'\r', rest);
        self.line = self.position..self.position + end.unwrap_or(rest.len());
        let break_length = end.map_or(0, |end| 1 + usize::from(rest[end..].starts_with(b"\r\n")));
        (self.number, self.terminated) = (number, end.is_some());
        self.position = self.line.end + break_length;
        self.offset += self.line.len() as u64 + 1;
        self.check_line().map(|()| true).map_err(|error| error.at(number))
    }

    /// Decodes many lines if nothing can go wrong in them, and otherwise one, so that a fault gets
    /// the right line.
    fn refill(&mut self) -> Result<()> {
        let mut after_carriage_return = self.text.ends_with('\r');
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.clear();
        (self.position, self.line) = (0, 0..0);
        loop {
            let rest = self.bytes.fill_buf().map_err(|error| self.decoding.explain(error))?;
            let rest = &rest[..rest.len().min(CHUNK_BYTES)];
            if std::mem::take(&mut after_carriage_return) && rest.starts_with(b"\n") {
                self.bytes.consume(1);
                continue;
            }
            let sure = if bytes.is_empty() { self.decoding.sure_up_to(rest) } else { 0 };
            let end = memrchr2(b'\n', b'\r', &rest[..sure]).or_else(|| memchr2(b'\n', b'\r', rest));
            check_length(bytes.len() + end.unwrap_or(rest.len()))?;
            let length = end.map_or(rest.len(), |end| end + 1);
            bytes.extend_from_slice(&rest[..length]);
            self.bytes.consume(length);
            if end.is_some() || length == 0 {
                break;
            }
        }
        self.needs_checks |= memchr2(0, DOS_END_OF_FILE as u8, &bytes).is_some();
        self.text = self.decoding.decode(&bytes, self.number + 1)?.into_owned();
        Ok(())
    }

    fn check_line(&mut self) -> Result<()> {
        check_length(self.line.len())?;
        if !self.needs_checks {
            return Ok(());
        }
        let end = if self.past_dos_end { Some(0) } else { self.current().find(DOS_END_OF_FILE) };
        if let Some(end) = end {
            let is_padding = |c: char| c == DOS_END_OF_FILE || c == '\0' || c.is_whitespace();
            if !self.current()[end..].chars().all(is_padding) {
                let cause = "there is text after the DOS end-of-file mark";
                return Err(Error::new(ErrorKind::Malformed, cause));
            }
            (self.line.end, self.past_dos_end) = (self.line.start + end, true);
        }
        if self.current().contains('\0') {
            return Err(Error::new(ErrorKind::Encoding, "a zero byte shows that this is not text"));
        }
        Ok(())
    }
}

fn check_length(length: usize) -> Result<()> {
    if length > MAX_LINE_LEN {
        let cause = format!("the line is longer than {MAX_LINE_LEN} bytes");
        return Err(Error::new(ErrorKind::Limit, cause));
    }
    Ok(())
}

impl fmt::Debug for Lines<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lines").field("number", &self.number).finish_non_exhaustive()
    }
}
