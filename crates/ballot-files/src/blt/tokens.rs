//! BLT's words, without its comments.

use std::ops::Range;

use text_files::Lines;

use crate::error::{Result, malformed, refuse};
use crate::text::without_padding;

/// Splits lines at white space. `(...)` and `[...]` are single tokens, `#` starts a comment that
/// ends with the line, and `/* ... */` comments nest and may span lines.
#[derive(Default)]
pub(super) struct Tokens {
    line: String,
    token: Range<usize>,
    comment_depth: u64,
    comment_line: u64,
    /// Whether the first line ends in a spreadsheet's empty cells, as the others then may.
    is_padded: Option<bool>,
}

impl Tokens {
    pub(super) fn current(&self) -> &str {
        &self.line[self.token.clone()]
    }

    pub(super) fn rest_of_line(&self) -> &str {
        &self.line[self.token.end..]
    }

    /// Makes the current token the next one too.
    pub(super) fn put_back(&mut self) {
        self.token.end = self.token.start;
    }

    /// Moves to the next token, on any line.
    pub(super) fn advance(&mut self, lines: &mut Lines<'_>) -> Result<bool> {
        Ok(self.seek(lines)? && self.advance_in_line()?)
    }

    pub(super) fn advance_in_line(&mut self) -> Result<bool> {
        if !self.skip_comments() {
            return Ok(false);
        }
        let rest = self.rest_of_line();
        let length = match rest.as_bytes()[0] {
            opening @ (b'(' | b'[') => match rest.find(if opening == b'(' { ')' } else { ']' }) {
                Some(closing) => closing + 1,
                None => refuse!("the `{}` is not closed on its line", char::from(opening)),
            },
            _ => rest.find(|c: char| c.is_whitespace() || c == '#').unwrap_or(rest.len()),
        };
        self.token = self.token.end..self.token.end + length;
        Ok(true)
    }

    /// Takes everything from the next token to the end of its line.
    pub(super) fn next_line(&mut self, lines: &mut Lines<'_>) -> Result<Option<&str>> {
        if !self.seek(lines)? {
            return Ok(None);
        }
        self.token = self.token.end..self.line.len();
        Ok(Some(self.current().trim_end()))
    }

    /// Stops just before the next token, if the file has one.
    fn seek(&mut self, lines: &mut Lines<'_>) -> Result<bool> {
        while !self.skip_comments() {
            if !lines.advance()? {
                if self.comment_depth > 0 {
                    return Err(malformed("the comment is never closed").at(self.comment_line));
                }
                return Ok(false);
            }
            if self.comment_depth == 0 {
                self.comment_line = lines.number();
            }
            let mut line = lines.current();
            if self.is_padded != Some(false) {
                let bare = without_padding(line);
                if bare.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
                    self.is_padded.get_or_insert(bare.len() < line.trim_end().len());
                }
                line = bare;
            }
            line.clone_into(&mut self.line);
            self.token = 0..0;
        }
        Ok(true)
    }

    /// Stops just before the next token, if the line has one.
    fn skip_comments(&mut self) -> bool {
        let mut rest = &self.line[self.token.end..];
        loop {
            rest = rest.trim_start();
            if let Some(inside) = rest.strip_prefix("/*") {
                self.comment_depth += 1;
                rest = inside;
            } else if self.comment_depth == 0 || rest.is_empty() {
                break;
            } else if let Some(outside) = rest.strip_prefix("*/") {
                self.comment_depth -= 1;
                rest = outside;
            } else {
                rest = &rest[rest.ceil_char_boundary(1)..];
            }
        }
        self.token.end = self.line.len() - rest.len();
        !rest.is_empty() && !rest.starts_with('#')
    }
}
