//! Finds the value on a line of a list that has no chosen column.

use text_files::{excerpt, is_one_of};

use crate::error::{Result, invalid};
use crate::rule::hosts;
use crate::text::{trim, without_comment};
use crate::{ItemType, Options};

const HASH_NAMES: [&str; 6] = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

/// Splits a trimmed line that is no comment or rule into its value and the columns after it.
pub(crate) fn split<'a>(options: &Options, line: &'a str) -> Result<(&'a str, &'a str)> {
    let item_type = options.item_type;
    let line = match item_type {
        ItemType::Text | ItemType::Bytes => return Ok((line, "")),
        ItemType::Ip if hosts::blocks_names(line) => {
            return Err(invalid("this is a hosts entry, whose items are domains"));
        }
        ItemType::Domain | ItemType::Ip => line,
        ItemType::Email => match without_comment(line) {
            named if ends_in_brackets(named) => return Ok((named, "")),
            _ => line.strip_prefix("mailto:").unwrap_or(line),
        },
        ItemType::Hash => match checksum(line) {
            Some(digits) => return Ok((digits, "")),
            None => without_hash_name(line),
        },
    };
    let (value, rest) = field(item_type, without_comment(line));
    let columns = rest.trim_start_matches(|c| separates(item_type, c));
    let (next, _) = field(item_type, columns);
    let continues =
        item_type == ItemType::Ip && (next.starts_with(['/', '-', '–']) || next == "to");
    // A count can pass for a short hash.
    let is_count = next.len() < 16 && next.bytes().all(|byte| byte.is_ascii_digit());
    // Spares dates and categories the cost of parsing.
    let is_word = item_type == ItemType::Domain && next.is_ascii() && !next.contains('.');
    let is_another = !is_count && !is_word && next != value && options.accepts(next);
    if (continues || is_another) && options.accepts(value) {
        let what = "a range or several items; put one on each line, or choose a column";
        return Err(invalid(format!("{} is {what}", excerpt(line))));
    }
    // After a space, a semicolon starts a comment, as in Spamhaus's lists.
    let is_comment = rest.starts_with(char::is_whitespace) && rest.trim_start().starts_with(';');
    Ok((value, if is_comment { "" } else { columns }))
}

/// As in `Jo Lee <jo@example.org>`.
fn ends_in_brackets(line: &str) -> bool {
    line.rsplit_once('<').is_some_and(|(_, inside)| inside.contains('@') && inside.ends_with('>'))
}

/// The digits of `sha256sum`'s output, plain or with `--tag`. The file's name can be anything.
fn checksum(line: &str) -> Option<&str> {
    // The backslash says that the name has escapes.
    let line = line.strip_prefix('\\').unwrap_or(line);
    let plain = line.split_once(' ').filter(|(_, name)| name.starts_with([' ', '*']));
    let plain = plain.map(|(digits, _)| digits).filter(|digits| ItemType::Hash.accepts(digits));
    plain.or_else(|| {
        let (start, digits) = line.rsplit_once("= ")?;
        let (algorithm, name) = start.split_once('(')?;
        let is_word = algorithm.trim_end().chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let is_tagged = is_word && name.trim_end().ends_with(')');
        (is_tagged && !ItemType::Hash.accepts(algorithm.trim_end())).then_some(digits)
    })
}

fn without_hash_name(line: &str) -> &str {
    let named = line.split_once(':').filter(|(name, _)| is_one_of(name, &HASH_NAMES));
    named.map_or(line, |(_, rest)| trim(rest))
}

/// The first field, without its quotes, and the rest.
fn field(item_type: ItemType, text: &str) -> (&str, &str) {
    let ends_field = |c| separates(item_type, c);
    match text.strip_prefix('"').and_then(|inside| inside.split_once('"')) {
        Some((value, rest)) if rest.chars().next().is_none_or(ends_field) => (trim(value), rest),
        _ => text.split_at(text.find(ends_field).unwrap_or(text.len())),
    }
}

fn separates(item_type: ItemType, c: char) -> bool {
    match c {
        ',' | ';' => true,
        ':' => matches!(item_type, ItemType::Hash | ItemType::Email),
        '|' => matches!(item_type, ItemType::Hash | ItemType::Ip),
        _ => c.is_whitespace(),
    }
}
