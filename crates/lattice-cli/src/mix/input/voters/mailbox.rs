//! The mailbox behind an address, however it is spelled.

use std::borrow::Cow;

use list_files::ItemType;
use unicode_normalization::UnicodeNormalization;

pub(super) fn is_address(cell: &str) -> bool {
    cell.contains('@') && ItemType::Email.canonical(cell).is_ok()
}

/// Every address in a cell, without case, display name, `mailto:` and its query, quotes, invisible
/// characters or a final dot, and with the domain in ASCII. This serves only to find repeats, so it
/// takes more spellings than [`is_address`] does.
pub(super) fn all_in(cell: &str) -> Vec<String> {
    if !cell.contains(['@', '＠']) {
        return Vec::new();
    }
    let is_unseen =
        |c: &char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    let text: Cow<'_, str> =
        if cell.is_ascii() { cell.into() } else { cell.nfkc().filter(|c| !is_unseen(c)).collect() };
    let parts = |c: char| c.is_whitespace() || "<>()[],;:".contains(c);
    text.split(parts).filter_map(mailbox).collect()
}

pub(super) fn are_several(cell: &str) -> bool {
    cell.matches('@').count() > 1 && all_in(cell).windows(2).any(|pair| pair[0] != pair[1])
}

fn mailbox(word: &str) -> Option<String> {
    let (local, domain) = word.split_once('@')?;
    let is_wrapping = |c: char| "\"'“”‘’".contains(c);
    let domain = domain.split('?').next()?.trim_end_matches(|c| c == '.' || is_wrapping(c));
    let local = local.trim_matches(is_wrapping);
    if local.is_empty() || domain.is_empty() {
        return None;
    }
    let ascii = (!domain.is_ascii()).then(|| ItemType::Domain.canonical(domain).ok()).flatten();
    let domain = ascii.as_deref().map_or(domain.into(), String::from_utf8_lossy);
    Some([local, "@", &domain].concat().to_lowercase().replace('’', "'"))
}
