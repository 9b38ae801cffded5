//! Titles and descriptions. Each official reads its own copy, and all must come to the same bytes.

use toml::Spanned;
use tripwire_mixnet::ranked::{MAX_DESCRIPTION_LEN, MAX_TEXT_LEN};
use unicode_normalization::UnicodeNormalization;

use super::DescriptionText;
use crate::failure::Failure;

/// Without what editors differ in: line ends, space around a line, and how an accent is encoded.
pub(super) fn clean(text: &str) -> String {
    text.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n").nfc().collect()
}

impl DescriptionText<'_> {
    pub(super) fn title(&self, title: &Spanned<String>) -> Result<String, Failure> {
        let text = self.plain(title, "title", MAX_TEXT_LEN)?;
        if text.contains('\n') {
            return Err(self.refuse(title.span(), "a title has one line; add a `description`"));
        }
        Ok(text)
    }

    pub(super) fn description(&self, text: &Option<Spanned<String>>) -> Result<String, Failure> {
        let read = |text| self.plain(text, "description", MAX_DESCRIPTION_LEN);
        text.as_ref().map_or(Ok(String::new()), read)
    }

    fn plain(&self, typed: &Spanned<String>, what: &str, limit: usize) -> Result<String, Failure> {
        let text = clean(typed.get_ref()).replace('\t', " ");
        let reason = if let Some(odd) = text.chars().find(|&it| it.is_control() && it != '\n') {
            format!("this {what} holds the control character {odd:?}")
        } else if text.len() > limit {
            format!("this {what} has {} bytes, and the most is {limit}", text.len())
        } else {
            return Ok(text);
        };
        Err(self.refuse(typed.span(), reason))
    }
}
