//! Which candidate a name stands for.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::words::unguard;
use crate::MAX_NAME_LEN;
use crate::error::{Result, refuse};
use crate::text::{candidate_count, clean_name, excerpt, whole_number};

pub(super) struct Candidates {
    by_name: HashMap<String, u16>,
    /// `None` where two candidates are alike.
    by_likeness: HashMap<String, Option<u16>>,
}

impl Candidates {
    pub(super) fn new(names: &[String]) -> Result<Self> {
        candidate_count(names.len() as u64)?;
        let mut by_likeness = HashMap::new();
        for (name, index) in names.iter().zip(0..) {
            by_likeness.entry(likeness(name)).and_modify(|one| *one = None).or_insert(Some(index));
        }
        Ok(Self { by_name: names.iter().cloned().zip(0..).collect(), by_likeness })
    }

    /// How many different names there are.
    pub(super) fn len(&self) -> usize {
        self.by_name.len()
    }

    pub(super) fn exact(&self, name: &str) -> Option<u16> {
        self.by_name.get(name).copied()
    }

    pub(super) fn alike(&self, name: &str) -> Option<u16> {
        self.exact(name).or_else(|| *self.by_likeness.get(&likeness(name))?)
    }
}

/// The caller's candidates, spelled as cells are.
pub(super) fn given(names: &[String]) -> Result<Vec<String>> {
    let names: Vec<_> =
        names.iter().map(|name| spelling(name).map(Cow::into_owned)).collect::<Result<_>>()?;
    let mut seen = HashSet::new();
    if let Some(twin) = names.iter().find(|name| !seen.insert(*name)) {
        refuse!("the candidate {} is given twice", excerpt(twin));
    }
    Ok(names)
}

/// A name without differences that cannot be seen.
pub(super) fn spelling(text: &str) -> Result<Cow<'_, str>> {
    if let Some(number) = whole_number(text) {
        return Ok(number.to_string().into());
    }
    // Nearly every cell is plain words, which need no copy.
    let is_plain = |word: &[u8]| !word.is_empty() && word.iter().all(u8::is_ascii_alphanumeric);
    if text.len() <= MAX_NAME_LEN && text.as_bytes().split(|&byte| byte == b' ').all(is_plain) {
        return Ok(text.into());
    }
    let name = clean_name(&unguard(text))?;
    if name.is_ascii() && !name.contains("  ") {
        return Ok(name.into());
    }
    let spaced = name.split_whitespace().collect::<Vec<_>>().join(" ");
    clean_name(&spaced.nfc().collect::<String>()).map(Cow::from)
}

/// What two spellings of one name share. Symbols stay, since `C` and `C++` differ.
pub(super) fn likeness(name: &str) -> String {
    name.nfkc().filter(|c| !" .,'’-".contains(*c)).flat_map(char::to_lowercase).collect()
}
