//! Quotes in files, and users' text in messages.

use safe_text::revealing;

const EXCERPT_CHARS: usize = 40;
const LISTED_TEXTS: usize = 8;

/// The start of a user's text, quoted for a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("`{}...`", revealing(&text[..end])),
        None => format!("`{}`", revealing(text)),
    }
}

/// The first few of some texts, quoted for a message.
pub fn excerpts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut texts = texts.into_iter();
    let shown: Vec<_> = texts.by_ref().take(LISTED_TEXTS).map(|it| excerpt(it.as_ref())).collect();
    match texts.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Moves text up to its closing quote into `field`, reading `""` as a quote. Returns what follows,
/// or `None` if the quote stays open.
pub fn take_quoted<'a>(mut text: &'a str, field: &mut String) -> Option<&'a str> {
    loop {
        let Some((before, after)) = text.split_once('"') else {
            field.push_str(text);
            return None;
        };
        field.push_str(before);
        let Some(rest) = after.strip_prefix('"') else { return Some(after) };
        field.push('"');
        text = rest;
    }
}
