//! Finds the values on a line of a list that has no chosen column.

use std::net::IpAddr;

use text_files::excerpt;

use crate::error::{Error, Result};
use crate::item::{ItemType, trim};

/// What systems put in every hosts file, and published lists copy.
const BOILERPLATE: [&str; 17] = [
    "0.0.0.0",
    "broadcasthost",
    "ip6-allhosts",
    "ip6-allnodes",
    "ip6-allrouters",
    "ip6-localhost",
    "ip6-localnet",
    "ip6-loopback",
    "ip6-mcastprefix",
    "local",
    "localhost",
    "localhost.localdomain",
    "localhost4",
    "localhost4.localdomain4",
    "localhost6",
    "localhost6.localdomain6",
    "loopback",
];
const HASH_NAMES: [&str; 6] = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

/// What a line holds.
pub(crate) enum Found<'a> {
    /// One value, and the columns after it, which may be empty.
    One(&'a str, &'a str),
    /// The names of a hosts entry, between spaces.
    Names(&'a str),
}

/// Whether a trimmed line is a comment in a file where an item could start with `#`.
pub(crate) fn is_plain_comment(line: &str) -> bool {
    let text = line.trim_start_matches('#');
    text.len() < line.len() && text.chars().next().is_none_or(char::is_whitespace)
}

/// Whether a trimmed line is a comment among items that are not text.
pub(crate) fn is_comment(line: &str) -> bool {
    line.starts_with(['#', ';']) || line.starts_with("//")
}

pub(crate) fn is_boilerplate(name: &str) -> bool {
    let name = name.strip_suffix('.').unwrap_or(name);
    BOILERPLATE.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Splits a trimmed line that is not a comment.
pub(crate) fn split(item_type: ItemType, line: &str) -> Result<Found<'_>> {
    let line = match item_type {
        ItemType::Text => return Ok(Found::One(line, "")),
        ItemType::Domain => match hosts_entry(line) {
            Some((_, names)) => return Ok(Found::Names(names)),
            None => line,
        },
        ItemType::Ip => match hosts_entry(line) {
            Some((address, names)) if is_sink(address) && names.split_whitespace().all(is_name) => {
                return Err(Error::invalid("this is a hosts entry, whose items are domains"));
            }
            _ => line,
        },
        ItemType::Email => match without_comment(line) {
            named if ends_in_brackets(named) => return Ok(Found::One(named, "")),
            _ => line.strip_prefix("mailto:").unwrap_or(line),
        },
        ItemType::Hash => match checksum(line) {
            Some(digits) => return Ok(Found::One(digits, "")),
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
    let is_another = !is_count && next != value && item_type.accepts(next);
    if (continues || is_another) && item_type.accepts(value) {
        let what = "a range or several items; put one on each line, or choose a column";
        return Err(Error::invalid(format!("{} is {what}", excerpt(line))));
    }
    // After a space, a semicolon starts a comment, as in Spamhaus's lists.
    let is_comment = rest.starts_with(char::is_whitespace) && rest.trim_start().starts_with(';');
    Ok(Found::One(value, if is_comment { "" } else { columns }))
}

/// The address and the names, if the line starts with an address and has more.
fn hosts_entry(line: &str) -> Option<(IpAddr, &str)> {
    let (first, rest) = line.split_once(char::is_whitespace)?;
    let address = first.split('%').next()?.parse().ok()?;
    let names = trim(rest.split(['#', ';']).next()?);
    (!names.is_empty()).then_some((address, names))
}

fn is_sink(address: IpAddr) -> bool {
    address.is_unspecified() || address.is_loopback()
}

fn is_name(text: &str) -> bool {
    is_boilerplate(text) || ItemType::Domain.accepts(text)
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
    let is_known = |name: &str| HASH_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name));
    line.split_once(':').filter(|(name, _)| is_known(name)).map_or(line, |(_, rest)| trim(rest))
}

/// A comment needs a space before it: `example.com##.banner` is a filter rule, and blocks no name.
fn without_comment(line: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, _)| {
        line[..at].ends_with(char::is_whitespace)
            && (line[at..].starts_with('#') || line[at..].starts_with("//"))
    };
    line.match_indices(['#', '/']).find(starts_comment).map_or(line, |(at, _)| trim(&line[..at]))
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
