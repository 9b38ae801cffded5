//! Words on the page. The templates escape whatever they are given.

use std::fmt::Display;

use maud::{Markup, Render, html};
use safe_text::is_unseen;

use crate::mix::tally::Question;
use crate::mix::tally::sentence::{Piece, Sentence};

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

impl Render for Sentence {
    fn render(&self) -> Markup {
        html! { @for piece in &self.0 { @match piece {
            Piece::Words(words) => (words),
            Piece::Name(name) => (isolated(name)),
        } } }
    }
}

/// The administrator's description of an election or a question, line by line.
pub(super) fn description(text: &str) -> Markup {
    html! { @for line in text.lines().filter(|line| !line.trim().is_empty()) {
        p.description { (isolated(line)) }
    } }
}

pub(super) fn question_title(question: &Question) -> Markup {
    match question.contest.title.as_str() {
        "" => html! { "Question " (question.number) },
        title => isolated(title),
    }
}

pub(super) fn headings(names: &[&str]) -> Markup {
    html! { thead { tr { @for name in names { th scope="col" { (name) } } } } }
}

/// Our own words at the start of a sentence.
pub(super) fn capitalised(words: impl Display) -> String {
    let mut words = words.to_string();
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    words
}
