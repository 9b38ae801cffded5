//! Numbers, names and quoting, as every format needs them.

pub(crate) use safe_text::{in_quotes, printable};
pub(crate) use text_files::{excerpt, excerpts, take_quoted};

use crate::error::{Error, Result, malformed, over_limit, refuse};
use crate::{MAX_BALLOTS, MAX_CANDIDATES, MAX_NAME_LEN};

/// Reads plain digits. A value beyond `u64` saturates, and so exceeds every limit.
pub(crate) fn digits(text: &str) -> Option<u64> {
    let append = |value: u64, byte: u8| {
        byte.is_ascii_digit().then(|| value.saturating_mul(10).saturating_add((byte - b'0').into()))
    };
    text.bytes().try_fold(0, append).filter(|_| !text.is_empty())
}

/// Reads `7`, `7.0` or `7,00`, but not `7.000`, which is seven thousand in much of the world.
pub(crate) fn whole_number(text: &str) -> Option<u64> {
    digits(text).or_else(|| {
        let (whole, fraction) = text.split_once(['.', ','])?;
        digits(whole).filter(|_| fraction.len() != 3 && digits(fraction) == Some(0))
    })
}

/// Reads how many ballots a line stands for.
pub(crate) fn ballot_count(text: &str) -> Result<u64> {
    match whole_number(text) {
        Some(count) if count > MAX_BALLOTS => Err(too_many_ballots()),
        Some(count) => Ok(count),
        None => {
            refuse!("the count {} is not a whole number of ballots in plain digits", excerpt(text))
        }
    }
}

pub(crate) fn too_many_ballots() -> Error {
    over_limit(format!("there are more than {MAX_BALLOTS} ballots"))
}

/// Reads the number that `what` describes.
pub(crate) fn number(text: &str, what: &str) -> Result<u64> {
    digits(text.trim())
        .ok_or_else(|| malformed(format!("expected {what}, found {}", excerpt(text))))
}

pub(crate) fn candidate_count(count: u64) -> Result<usize> {
    match usize::try_from(count) {
        Ok(0) => refuse!("there are no candidates"),
        Ok(count @ ..=MAX_CANDIDATES) => Ok(count),
        _ => Err(over_limit(format!("there are more than {MAX_CANDIDATES} candidates"))),
    }
}

/// Turns a candidate's number in a file that counts from `first` into an index.
pub(crate) fn candidate_index(text: &str, first: u64, candidates: usize) -> Result<u16> {
    match number(text, "a candidate's number")?.checked_sub(first) {
        Some(index) if index < candidates as u64 => Ok(index as u16),
        _ => refuse!(
            "there is no candidate {}: they are numbered {first} to {}",
            excerpt(text.trim()),
            first + candidates as u64 - 1
        ),
    }
}

/// Trims a title and turns its tabs and line breaks into spaces.
pub(crate) fn clean_title(text: &str) -> Result<String> {
    let text = text.trim();
    if text.len() > MAX_NAME_LEN {
        let cause = format!("{} is longer than {MAX_NAME_LEN} bytes", excerpt(text));
        return Err(over_limit(cause));
    }
    let text = text.replace(['\t', '\n', '\r', '\u{2028}', '\u{2029}'], " ");
    if text.contains(char::is_control) {
        refuse!("{} holds a control character; is the encoding right?", excerpt(&text));
    }
    Ok(text)
}

/// As [`clean_title`], but a name may not be empty.
pub(crate) fn clean_name(text: &str) -> Result<String> {
    if text.trim().is_empty() {
        refuse!("a candidate has no name");
    }
    clean_title(text)
}

/// Without the empty cells that a spreadsheet adds to make every row as wide as the widest.
pub(crate) fn without_padding(line: &str) -> &str {
    line.trim_end_matches(|c: char| c.is_whitespace() || c == ',' || c == ';')
}

/// Candidates as files number them, from 1.
pub(crate) fn numbered(candidates: impl IntoIterator<Item = u16>, separator: &str) -> String {
    let numbers: Vec<_> = candidates.into_iter().map(|index| (index + 1).to_string()).collect();
    numbers.join(separator)
}
