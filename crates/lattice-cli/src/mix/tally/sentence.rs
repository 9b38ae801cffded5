//! Our own words with strangers' names among them, kept apart until they are shown.

use std::fmt::{self, Display, Formatter};

use safe_text::printable;

pub(in crate::mix) enum Piece {
    Words(String),
    Name(String),
}

#[derive(Default)]
pub(in crate::mix) struct Sentence(pub(in crate::mix) Vec<Piece>);

impl Sentence {
    pub(super) fn new(words: impl Display) -> Self {
        Self::default().words(words)
    }

    pub(super) fn words(mut self, words: impl Display) -> Self {
        self.0.push(Piece::Words(words.to_string()));
        self
    }

    /// Adds `Ada, Brian and Chloé`. Semicolons part names that hold commas.
    pub(super) fn names(mut self, names: &[&str]) -> Self {
        let comma = if names.iter().any(|name| name.contains(',')) { "; " } else { ", " };
        for (place, &name) in names.iter().enumerate() {
            if place > 0 {
                self = self.words(if place + 1 == names.len() { " and " } else { comma });
            }
            self.0.push(Piece::Name(name.to_owned()));
        }
        self
    }
}

impl Display for Sentence {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Words(words) => f.write_str(words),
            Piece::Name(name) => f.write_str(&printable(name)),
        })
    }
}
