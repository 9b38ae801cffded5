//! Words on the page. The templates escape whatever they are given.

use std::fmt::Display;

use maud::{Markup, html};
use safe_text::is_unseen;

/// Text that someone else chose, which cannot change the direction of what is around it. Characters
/// that steer or hide are shown by their code points.
pub(super) fn isolated(text: impl Display) -> Markup {
    html! {
        bdi {
            @for character in text.to_string().chars() {
                @if is_unseen(character) {
                    span.unseen { (format!("U+{:04X}", u32::from(character))) }
                } @else {
                    (character)
                }
            }
        }
    }
}

/// Our own words at the start of a sentence.
pub(super) fn capitalised(words: impl Display) -> String {
    let mut words = words.to_string();
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    words
}
