//! Comparing what people type with the words that a reader knows.

/// Drops the case, spaces and punctuation that vary between spellings of one heading.
pub fn heading_key(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the text is one of some ASCII words, in any letter case.
#[inline]
pub fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}
