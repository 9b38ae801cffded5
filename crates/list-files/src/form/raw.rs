//! Lines of bytes, which are kept exactly.

use std::io::{BufRead, Read};

use crate::error::{Error, ErrorKind, Result};
use crate::reading::Reading;
use crate::{ItemType, NoteKind};

/// UTF-8's and UTF-16's.
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

pub(crate) struct RawLines<'a> {
    input: Box<dyn BufRead + Send + 'a>,
    offset: u64,
}

impl<'a> RawLines<'a> {
    pub(crate) fn new(input: impl BufRead + Send + 'a) -> Self {
        Self { input: Box::new(input), offset: 0 }
    }

    /// Replaces `item` with the next line that is not empty. Nothing here quotes a line, which may
    /// be a password.
    pub(crate) fn next(&mut self, reading: &mut Reading, item: &mut Vec<u8>) -> Result<bool> {
        let most = reading.options.max_length.min(ItemType::Bytes.max_length());
        item.clear();
        while item.is_empty() {
            reading.line += 1;
            let read = self.input.by_ref().take(most as u64 + 1).read_until(b'\n', item)?;
            if read == 0 {
                return Ok(false);
            }
            self.offset += read as u64;
            reading.progress.reach(reading.line, self.offset)?;
            item.pop_if(|byte| *byte == b'\n');
        }
        if item.len() > most {
            let cause = format!("the line takes more than the maximum of {most} bytes");
            return Err(Error::new(ErrorKind::TooLong, cause));
        } else if reading.line == 1 && BYTE_ORDER_MARKS.iter().any(|mark| item.starts_with(mark)) {
            reading.note(NoteKind::Marks, || "kept a byte-order mark as part of the item".into());
        } else if item.ends_with(b"\r") {
            reading.note(NoteKind::Marks, || "kept a carriage return as part of the item".into());
        }
        Ok(true)
    }
}
