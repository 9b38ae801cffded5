//! What the words in headings and cells mean, and how a name avoids meaning anything.

use std::borrow::Cow;

use safe_text::{guard_formulas, unguard_formulas};
use text_files::{heading_key, is_one_of};

use crate::text::{digits, whole_number};

// Each list is parted by spaces, and all but the last are spelled as `heading_key` spells them.
const COUNTS: &str = "count counts ballotcount votecount weight votes voters ballots frequency \
    freq multiplicity quantity qty numberofballots numberofvotes numberofvoters ofballots \
    ofvotes ofvoters";
const LABELS: &str = "id ballot ballotid ballotno ballotnumber ballotpaper voter voterid \
    votername voteid respondent respondentid responseid cvr cvrid castvoterecord row index serial \
    name email emailaddress timestamp date time starttime completiontime precinct ward wardid \
    district batch ballotstyle comment comments note notes remarks unnamed0";
const RANK_WORDS: &str = "preference pref choice ranking rank place";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth";
const MAYBE_NO_PREFERENCE: &str = "blank none empty skip abstain abstention spoilt spoiled \
    invalid novote nochoice noselection na nan";
const NO_PREFERENCE: &str = "skipped undervote unranked notranked nopreference null";
/// Spelled exactly, since `Nan` and `Blank` are also names.
const NO_VALUE: &str = "0 - – — NA na N/A n/a N/a #N/A #n/a NaN nan NAN (blank) (Blank) (BLANK)";

/// What a column holds, to judge by its heading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Empty,
    Count,
    /// An id, a time or the like.
    Label,
    /// The names given one rank, under `Choice 2` or `2nd`.
    Rank(u64),
    /// A bare number, which is a rank if the cells are names.
    Number(u64),
    Other,
}

impl Meaning {
    pub(super) fn of(text: &str) -> Self {
        let key = heading_key(text);
        match text {
            "" => Self::Empty,
            "#" => Self::Label,
            _ if text.starts_with('\'') => Self::Other,
            _ if COUNTS.split(' ').any(|word| key == word) => Self::Count,
            _ if LABELS.split(' ').any(|word| key == word) => Self::Label,
            _ => match whole_number(text) {
                Some(number) => Self::Number(number),
                None => worded_rank(bracketed(text).map_or(text, |(_, inside)| inside))
                    .map_or(Self::Other, Self::Rank),
            },
        }
    }
}

/// Survey tools write `Question [1st choice]` or `Question [Ada]`.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(']')?.rsplit_once('[')
}

/// The text at the top of a column. In a table without headings it is empty.
#[derive(Clone)]
pub(super) struct Heading {
    pub(super) text: String,
    pub(super) meaning: Meaning,
}

impl Heading {
    pub(super) fn is_rank(&self) -> bool {
        matches!(self.meaning, Meaning::Rank(_))
    }

    /// The rank that it names, or would name over a column of names.
    pub(super) fn number(&self) -> Option<u64> {
        match self.meaning {
            Meaning::Rank(number) | Meaning::Number(number) => Some(number),
            _ => None,
        }
    }

    pub(super) fn question(&self) -> Option<&str> {
        self.bracketed().map(|(question, _)| question.trim())
    }

    pub(super) fn answer(&self) -> Option<&str> {
        self.bracketed().map(|(_, answer)| answer.trim())
    }

    fn bracketed(&self) -> Option<(&str, &str)> {
        bracketed(&self.text).filter(|_| !self.text.starts_with('\''))
    }

    /// Whether its last word is `id`, as in `Batch Id` or `ResponseID`.
    pub(super) fn names_an_id(&self) -> bool {
        let parted = |rest: &str| rest.ends_with([' ', '_', '-', '.']);
        let capital = self.text.strip_suffix("Id").or(self.text.strip_suffix("ID"));
        !self.text.starts_with('\'')
            && (self.text.strip_suffix("id").is_some_and(parted)
                || capital.is_some_and(|rest| parted(rest) || rest.ends_with(char::is_lowercase)))
    }
}

/// Whether a longer heading speaks of write-ins or of a rank, as `Third choice (optional)` does.
/// For the rank after those taken, its number is enough, since the rest may be misspelt.
pub(super) fn hints_at_preferences(heading: &str, next_rank: Option<u64>) -> bool {
    let words: Vec<_> = heading.split_whitespace().collect();
    heading_key(heading).contains("writein")
        || next_rank.is_some() && words.iter().any(|word| rank_in(word) == next_rank)
        || words.windows(2).any(|pair| worded_rank(&pair.join(" ")).is_some())
}

/// Whether the cell is a number in any style, as `1,200`, `0.5`, `42%` and `3 shares` are.
pub(super) fn is_amount(cell: &str) -> bool {
    let is_sign = |c: char| c.is_whitespace() || "%$€£".contains(c);
    let number = cell.trim_start_matches(is_sign).trim_end_matches(char::is_alphabetic);
    // Dates and IP addresses have dots too, but not between thousands.
    number.contains(|c: char| c.is_ascii_digit())
        && number.chars().all(|c| c.is_ascii_digit() || is_sign(c) || ".,'’".contains(c))
        && (number.matches('.').count() < 2
            || number.split('.').nth(1).is_some_and(|group| group.len() == 3))
}

/// Reads `2nd`, `second`, `Rank 2` or `2nd choice`.
pub(super) fn worded_rank(text: &str) -> Option<u64> {
    // `heading_key` would join the digits of `1.5` or `1 or 2`.
    if text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count() > 1 {
        return None;
    }
    let key = heading_key(text);
    let bare =
        RANK_WORDS.split(' ').find_map(|word| key.strip_prefix(word).or(key.strip_suffix(word)));
    let ordinal = bare.unwrap_or(&key);
    let in_digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| ordinal.strip_suffix(ending));
    let in_words = ORDINALS.split(' ').zip(1..).find(|(word, _)| *word == ordinal);
    in_words.map(|(_, rank)| rank).or_else(|| in_digits.or(bare).and_then(digits))
}

pub(super) fn rank_in(cell: &str) -> Option<u64> {
    whole_number(cell).or_else(|| worded_rank(cell))
}

pub(super) fn is_no_preference(cell: &str) -> bool {
    cell.is_empty()
        || says(cell, NO_PREFERENCE)
        || NO_VALUE.split_ascii_whitespace().any(|word| cell == word)
}

pub(super) fn may_be_no_preference(cell: &str) -> bool {
    says(cell, MAYBE_NO_PREFERENCE)
        || cell.split_once(' ').is_some_and(|(first, _)| is_one_of(first, &["no", "not"]))
}

pub(super) fn is_overvote(cell: &str) -> bool {
    says(cell, "overvote")
}

/// Whether the cell's [`heading_key`] is one of `words`. It allocates nothing, since every cell comes here.
fn says(cell: &str, words: &str) -> bool {
    let letters = || cell.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    words.split_ascii_whitespace().any(|word| letters().eq(word.chars()))
}

/// Whether the reader would take this text for more than a name.
fn is_reserved(text: &str) -> bool {
    !matches!(Meaning::of(text), Meaning::Other | Meaning::Empty)
}

/// Marks text as text with apostrophes, where a spreadsheet or the reader needs them.
pub(super) fn guard(text: &str) -> String {
    guard_formulas(text, is_reserved)
}

pub(super) fn unguard(text: &str) -> Cow<'_, str> {
    unguard_formulas(text, is_reserved)
}
