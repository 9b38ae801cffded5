//! A description's `[[contest]]`.

use std::collections::HashMap;
use std::ops::Range;

use serde::Deserialize;
use toml::{Spanned, Value};
use tripwire_mixnet::ranked::{Contest, Kind};

use super::DescriptionText;
use super::wording::clean;
use crate::failure::Failure;
use crate::mix::input::folded;

type Names = Spanned<Vec<Spanned<String>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Question {
    title: Spanned<String>,
    description: Option<Spanned<String>>,
    kind: Option<Spanned<String>>,
    #[serde(alias = "answers")]
    candidates: Option<Names>,
    seats: Option<Spanned<u16>>,
    min: Option<Spanned<u16>>,
    max: Option<Spanned<Value>>,
    ties: Option<Spanned<bool>>,
    withdrawn: Option<Names>,
}

fn span<T>(term: &Option<Spanned<T>>) -> Option<Range<usize>> {
    term.as_ref().map(Spanned::span)
}

impl Question {
    /// Where it has terms that version 1 lacks.
    pub(super) fn later_terms(&self) -> impl Iterator<Item = Range<usize>> {
        [span(&self.description), span(&self.kind), span(&self.min), span(&self.max)]
            .into_iter()
            .flatten()
    }
}

impl DescriptionText<'_> {
    pub(super) fn contest(&self, spanned: &Spanned<Question>) -> Result<Contest, Failure> {
        let question = spanned.get_ref();
        let kind = self.kind(question)?;
        let names = match &question.candidates {
            None if kind == Kind::YesNo => vec!["Yes".to_owned(), "No".to_owned()],
            None => {
                let reason = "this contest needs `candidates`, or kind = \"yes-no\"";
                return Err(self.refuse(spanned.span(), reason));
            }
            Some(names) if kind == Kind::YesNo && names.get_ref().len() != 2 => {
                let reason = "a yes-no question has two answers, and a voter may always abstain; \
                              for more, write kind = \"choose\"";
                return Err(self.refuse(names.span(), reason));
            }
            Some(names) => names.get_ref().iter().map(|name| clean(name.get_ref())).collect(),
        };
        let mut exported = ballot_files::Contest::new(self.title(&question.title)?, names);
        exported.seats = question.seats.as_ref().map(|seats| *seats.get_ref());
        exported.withdrawn = self.withdrawn(question)?;
        exported.validate().map_err(|error| self.refuse(spanned.span(), error))?;

        let mut contest = Contest::new(exported.title, exported.candidates);
        (contest.seats, contest.withdrawn) = (exported.seats, exported.withdrawn);
        contest.description = self.description(&question.description)?;
        contest.ties = question.ties.as_ref().is_some_and(|ties| *ties.get_ref());
        contest.kind = match kind {
            Kind::Choose { .. } => self.choices(spanned, &contest)?,
            other => other,
        };
        Ok(contest)
    }

    /// Refuses the terms that mean nothing for this kind. [`Self::choices`] fills in `Choose`.
    fn kind(&self, question: &Question) -> Result<Kind, Failure> {
        let Question { seats, min, max, ties, withdrawn, .. } = question;
        let kind = match &question.kind {
            None => Kind::Ranked,
            Some(word) => match folded(word.get_ref()).as_str() {
                "ranked" => Kind::Ranked,
                "choose" => Kind::Choose { min: 1, max: 1 },
                "yes-no" => Kind::YesNo,
                _ => {
                    let reason = "kind is \"ranked\", \"choose\" or \"yes-no\"; approval voting is \
                                  \"choose\" with max = \"all\"";
                    return Err(self.refuse(word.span(), reason));
                }
            },
        };
        let (chooses, elects) = (matches!(kind, Kind::Choose { .. }), kind != Kind::YesNo);
        let terms = [
            (span(seats), elects, "a yes-no question has no `seats`"),
            (span(withdrawn), elects, "no answer of a yes-no question can be withdrawn"),
            (span(ties), kind == Kind::Ranked, "`ties` needs kind = \"ranked\""),
            (span(min), chooses, "`min` needs kind = \"choose\""),
            (span(max), chooses, "`max` needs kind = \"choose\""),
        ];
        let senseless = terms.into_iter().filter(|&(_, makes_sense, _)| !makes_sense);
        match senseless.filter_map(|(span, _, why)| Some((span?, why))).min_by_key(|it| it.0.start)
        {
            Some((span, reason)) => Err(self.refuse(span, reason)),
            None => Ok(kind),
        }
    }

    /// Also refuses two candidates with one name.
    fn withdrawn(&self, question: &Question) -> Result<Vec<u16>, Failure> {
        let mut indices = HashMap::new();
        for name in question.candidates.iter().flat_map(Spanned::get_ref) {
            if indices.insert(folded(name.get_ref()), indices.len() as u16).is_some() {
                let twin = name.get_ref();
                let reason = format_args!("voters could not tell {twin:?} from another candidate");
                return Err(self.refuse(name.span(), reason));
            }
        }
        let index = |name: &Spanned<String>| {
            let stranger = || self.refuse(name.span(), "only a candidate can be withdrawn");
            indices.get(&folded(name.get_ref())).copied().ok_or_else(stranger)
        };
        let names = question.withdrawn.iter().flat_map(Spanned::get_ref);
        let mut withdrawn = names.map(index).collect::<Result<Vec<_>, _>>()?;
        withdrawn.sort_unstable();
        Ok(withdrawn)
    }

    fn choices(&self, spanned: &Spanned<Question>, contest: &Contest) -> Result<Kind, Failure> {
        let (question, count) = (spanned.get_ref(), contest.candidates.len() as u16);
        let max = match question.max.as_ref().map(|max| (max.get_ref(), max.span())) {
            None => contest.seats.unwrap_or(1),
            Some((Value::String(word), _)) if folded(word) == "all" => count,
            Some((&Value::Integer(max), span)) if (1..=count.into()).contains(&max) => {
                // Whoever writes "choose up to three" may well expect three winners.
                if max > 1 && contest.seats.is_none() {
                    let reason = format_args!("say how many win too, such as `seats = {max}`");
                    return Err(self.refuse(span, reason));
                }
                max as u16
            }
            Some((_, span)) => {
                let reason = format_args!("`max` is a number from 1 to {count}, or \"all\"");
                return Err(self.refuse(span, reason));
            }
        };
        let Some(min) = &question.min else { return Ok(Kind::Choose { min: 1, max }) };
        // Choosing nobody is a blank answer, which is always allowed, so 0 means the same as 1.
        let (least, standing) = (1.max(*min.get_ref()), count - contest.withdrawn.len() as u16);
        let reason = if least > max {
            format!("`min` is above `max`, which is {max}")
        } else if least > standing {
            format!("`min` is above the number of candidates who stand, which is {standing}")
        } else {
            return Ok(Kind::Choose { min: least, max });
        };
        Err(self.refuse(min.span(), reason))
    }
}
