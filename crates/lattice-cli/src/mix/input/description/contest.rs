//! A description's `[[contest]]`.

use std::collections::HashMap;

use serde::Deserialize;
use toml::Spanned;
use tripwire_mixnet::ranked::Contest;
use unicode_normalization::UnicodeNormalization;

use super::DescriptionText;
use crate::failure::Failure;
use crate::mix::input::folded;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Question {
    title: String,
    candidates: Vec<Spanned<String>>,
    seats: Option<u16>,
    #[serde(default)]
    ties: bool,
    #[serde(default)]
    withdrawn: Vec<Spanned<String>>,
}

impl DescriptionText<'_> {
    pub(super) fn contest(&self, question: &Spanned<Question>) -> Result<Contest, Failure> {
        let Question { title, candidates, seats, ties, withdrawn } = question.get_ref();
        let mut indices = HashMap::new();
        let is_twin = |name: &&Spanned<String>| {
            indices.insert(folded(name.get_ref()), indices.len() as u16).is_some()
        };
        if let Some(twin) = candidates.iter().find(is_twin) {
            let reason = format!(
                "voters could not tell {twin:?} from another candidate",
                twin = twin.get_ref()
            );
            return Err(self.refuse(twin.span(), reason));
        }
        // Each official reads its own copy, and all must come to the same bytes.
        let clean = |text: &str| text.trim().nfc().collect::<String>();
        let names: Vec<_> = candidates.iter().map(|name| clean(name.get_ref())).collect();
        let mut exported = ballot_files::Contest::new(clean(title), &names);
        exported.seats = *seats;
        for name in withdrawn {
            let stranger = || self.refuse(name.span(), "only a candidate can be withdrawn");
            exported.withdrawn.push(*indices.get(&folded(name.get_ref())).ok_or_else(stranger)?);
        }
        exported.withdrawn.sort_unstable();
        exported.validate().map_err(|error| self.refuse(question.span(), error))?;
        let mut contest = Contest::new(exported.title, names);
        (contest.seats, contest.ties, contest.withdrawn) = (*seats, *ties, exported.withdrawn);
        Ok(contest)
    }
}
