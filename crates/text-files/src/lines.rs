//! Bytes to numbered lines of bounded length.

use std::fmt;
use std::io::{self, BufRead, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Error, ErrorKind, Result};
use crate::{Encoding, MAX_LINE_LEN};

/// How much text is decoded at a time.
const CHUNK_BYTES: usize = 8 << 10;
const DOS_END_OF_FILE: char = '\x1a';
/// Zip and newer Office files, older Office files, and gzip.
const ARCHIVE_MARKS: [&[u8]; 3] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"];

/// A cursor over lines that end in LF, CRLF or CR.
pub struct Lines<'a> {
    bytes: Box<dyn BufRead + Send + 'a>,
    decoder: Decoder,
    /// While only ASCII has been seen, UTF-8 is a guess that can be revised without starting over.
    may_fall_back: bool,
    fell_back_at: Option<u64>,
    is_guess: bool,
    decoded: String,
    position: usize,
    state: State,
    after_carriage_return: bool,
    past_dos_end: bool,
    line: String,
    number: u64,
    offset: u64,
    terminated: bool,
}

/// What follows the decoded text.
#[derive(Clone, Copy)]
enum State {
    More,
    Undecodable,
    End,
}

impl<'a> Lines<'a> {
    /// Starts before the first line. A byte-order mark overrides `chosen`. With neither, the text
    /// is UTF-8, UTF-16 or Windows-1252, as its bytes show.
    pub fn new(mut bytes: impl BufRead + Send + 'a, chosen: Option<Encoding>) -> Result<Self> {
        // A pipe may hand over even a byte-order mark in pieces.
        let mut first = Vec::new();
        bytes.by_ref().take(4).read_to_end(&mut first)?;
        let start = &first[..];
        if ARCHIVE_MARKS.iter().any(|mark| start.starts_with(mark)) {
            let cause = "this is a workbook or an archive; save it as CSV, or unpack it";
            return Err(Error::new(ErrorKind::Format, cause).at(1));
        }
        let (marked, mark_length) = encoding_rs::Encoding::for_bom(start).unzip();
        let stated = marked.or(chosen.map(|chosen| chosen.0));
        let known = stated.or(match start {
            [1..=255, 0, ..] => Some(UTF_16LE),
            [0, 1..=255, ..] => Some(UTF_16BE),
            _ => None,
        });
        first.drain(..mark_length.unwrap_or(0));
        Ok(Self {
            bytes: Box::new(Cursor::new(first).chain(bytes)),
            decoder: known.unwrap_or(UTF_8).new_decoder_without_bom_handling(),
            may_fall_back: known.is_none(),
            fell_back_at: None,
            is_guess: known != stated,
            decoded: String::with_capacity(CHUNK_BYTES),
            position: 0,
            state: State::More,
            after_carriage_return: false,
            past_dos_end: false,
            line: String::new(),
            number: 0,
            offset: 0,
            terminated: true,
        })
    }

    /// The current line, without its line break.
    pub fn current(&self) -> &str {
        &self.line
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
        self.fell_back_at
    }

    /// Whether characters beyond ASCII may be wrong, because the text so far has no byte-order
    /// mark, no chosen encoding, and is not UTF-8.
    pub fn is_guess(&self) -> bool {
        self.is_guess
    }

    /// Moves to the next line that is not blank, if there is one.
    pub fn advance_to_text(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.line.trim_start().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let number = self.number + 1;
        let terminated = self.read_line().map_err(|error| error.at(number))?;
        if !terminated && self.line.is_empty() {
            return Ok(false);
        }
        (self.number, self.terminated) = (number, terminated);
        self.offset += self.line.len() as u64 + 1;
        self.check_text().map_err(|error| error.at(number))?;
        Ok(true)
    }

    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        while self.position < self.decoded.len() || self.refill()? {
            let rest = &self.decoded[self.position..];
            if std::mem::take(&mut self.after_carriage_return) && rest.starts_with('\n') {
                self.position += 1;
                continue;
            }
            let end = rest.bytes().position(|byte| byte == b'\n' || byte == b'\r');
            let piece = &rest[..end.unwrap_or(rest.len())];
            if self.line.len() + piece.len() > MAX_LINE_LEN {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("the line is longer than {MAX_LINE_LEN} bytes"),
                ));
            }
            self.line.push_str(piece);
            self.position += piece.len();
            if let Some(end) = end {
                self.after_carriage_return = rest.as_bytes()[end] == b'\r';
                self.position += 1;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn check_text(&mut self) -> Result<()> {
        let end = if self.past_dos_end { Some(0) } else { self.line.find(DOS_END_OF_FILE) };
        if let Some(end) = end {
            let is_padding = |c: char| c == DOS_END_OF_FILE || c == '\0' || c.is_whitespace();
            if !self.line[end..].chars().all(is_padding) {
                let cause = "there is text after the DOS end-of-file mark";
                return Err(Error::new(ErrorKind::Malformed, cause));
            }
            self.line.truncate(end);
            self.past_dos_end = true;
        }
        if self.line.contains('\0') {
            return Err(Error::new(ErrorKind::Encoding, "a zero byte shows that this is not text"));
        }
        Ok(())
    }

    /// Decodes more text. A fault is reported only once the text before it is used up, so that it
    /// gets the right line.
    fn refill(&mut self) -> Result<bool> {
        self.decoded.clear();
        self.position = 0;
        while self.decoded.is_empty() {
            match self.state {
                State::More => self.decode()?,
                State::End => return Ok(false),
                State::Undecodable => {
                    let name = self.decoder.encoding().name();
                    let cause = format!("this is not valid {name}; name the file's encoding");
                    return Err(Error::new(ErrorKind::Encoding, cause));
                }
            }
        }
        Ok(true)
    }

    fn decode(&mut self) -> Result<()> {
        if self.may_fall_back {
            let bytes = self.bytes.fill_buf()?;
            let bytes = &bytes[..bytes.len().min(CHUNK_BYTES)];
            let ascii = encoding_rs::Encoding::ascii_valid_up_to(bytes);
            if ascii > 0 {
                self.decoded.push_str(str::from_utf8(&bytes[..ascii]).expect("ASCII is UTF-8"));
                self.bytes.consume(ascii);
                return Ok(());
            }
            self.settle_encoding()?;
        }
        let bytes = self.bytes.fill_buf()?;
        let last = bytes.is_empty();
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut self.decoded, last);
        self.bytes.consume(read);
        self.state = match result {
            DecoderResult::Malformed(..) => State::Undecodable,
            DecoderResult::InputEmpty if last => State::End,
            _ => State::More,
        };
        Ok(())
    }

    /// The first character beyond ASCII decides between UTF-8 and Windows-1252. A file that mixes
    /// them after starting in UTF-8 is refused, not garbled.
    fn settle_encoding(&mut self) -> Result<()> {
        let mut first = Vec::new();
        self.bytes.by_ref().take(4).read_to_end(&mut first)?;
        if first.utf8_chunks().next().is_some_and(|chunk| chunk.valid().is_empty()) {
            self.decoder = WINDOWS_1252.new_decoder_without_bom_handling();
            (self.fell_back_at, self.is_guess) = (Some(self.number + 1), true);
        }
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        self.bytes = Box::new(Cursor::new(first).chain(rest));
        self.may_fall_back = false;
        Ok(())
    }
}

impl fmt::Debug for Lines<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lines").field("number", &self.number).finish_non_exhaustive()
    }
}
