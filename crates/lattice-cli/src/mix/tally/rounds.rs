//! The rounds of a ranked count, as tables of a few rounds each and in words.

use std::cmp::Reverse;
use std::ops::Range;

use ballot_count::{Round, Votes};
use indicatif::HumanCount;

use super::Question;
use super::sentence::Sentence;

pub(in crate::mix) const MILLION: u64 = 1_000_000;

/// What the tables' last two rows mean.
pub(in crate::mix) const LEGEND: &str = "A candidate who passes the quota is elected. Votes that \
    a candidate cannot use pass to later preferences. A vote is exhausted \
    once its ballot names nobody who can still take it.";

/// What a round did to a candidate.
#[derive(Clone, Copy)]
pub(in crate::mix) enum Fate {
    Elected,
    Defeated,
}

pub(in crate::mix) struct Cell {
    /// Empty after the candidate's defeat.
    pub(in crate::mix) votes: String,
    pub(in crate::mix) fate: Option<Fate>,
}

/// Some consecutive rounds, with a column for each.
pub(in crate::mix) struct Table {
    /// Their indices.
    pub(in crate::mix) rounds: Range<usize>,
    /// Those who are left in the first of them. Whoever lasts longest comes first.
    pub(in crate::mix) candidates: Vec<(u16, Vec<Cell>)>,
    pub(in crate::mix) exhausted: Vec<String>,
    pub(in crate::mix) quota: Vec<String>,
}

/// The votes that no candidate holds, apart from blank ballots.
pub(in crate::mix) fn exhausted(question: &Question, round: &Round) -> Votes {
    let held: u64 = round.votes.iter().map(|votes| votes.millionths).sum();
    Votes { millionths: (question.answered * MILLION).saturating_sub(held) }
}

/// Every round, in tables of at most `width` and of much the same size.
pub(in crate::mix) fn tables(question: &Question, width: usize) -> Vec<Table> {
    let (rounds, winners) = (&question.count.rounds, &question.count.winners);
    let Some(last) = rounds.last() else { return Vec::new() };
    let defeat = |it: u16| rounds.iter().position(|round| round.defeated == Some(it));
    let mut order = Vec::from_iter(
        question.standing().into_iter().map(|it| (it, defeat(it).unwrap_or(usize::MAX))),
    );
    order.sort_by_key(|&(candidate, defeat)| {
        let place = winners.iter().position(|&it| it == candidate).unwrap_or(usize::MAX);
        (place, Reverse(defeat), Reverse(last.votes[usize::from(candidate)]))
    });

    let mut all_votes = rounds.iter().flat_map(|round| &round.votes);
    let has_parts = all_votes.any(|&votes| !hundredths(votes).is_multiple_of(100));
    let shown = |votes| match (hundredths(votes) / 100, hundredths(votes) % 100) {
        (whole, 0) if !has_parts => HumanCount(whole).to_string(),
        (whole, part) => format!("{}.{part:02}", HumanCount(whole)),
    };
    let cell = |candidate: u16, defeat: usize, index: usize| {
        let round = &rounds[index];
        let votes = (index <= defeat).then(|| shown(round.votes[usize::from(candidate)]));
        let elected = round.elected.contains(&candidate).then_some(Fate::Elected);
        let fate = elected.or((index == defeat).then_some(Fate::Defeated));
        Cell { votes: votes.unwrap_or_default(), fate }
    };
    let width = rounds.len().div_ceil(rounds.len().div_ceil(width));
    let table = |first: usize| {
        let indices = first..rounds.len().min(first + width);
        let left = order.iter().filter(|&&(_, defeat)| defeat >= first);
        let row = |&(it, defeat): &(u16, usize)| {
            (it, indices.clone().map(|index| cell(it, defeat, index)).collect())
        };
        let own = &rounds[indices.clone()];
        Table {
            candidates: left.map(row).collect(),
            exhausted: own.iter().map(|round| shown(exhausted(question, round))).collect(),
            quota: own.iter().map(|round| shown(round.quota)).collect(),
            rounds: indices,
        }
    };
    (0..rounds.len()).step_by(width).map(table).collect()
}

fn hundredths(votes: Votes) -> u64 {
    (votes.millionths + MILLION / 200) / (MILLION / 100)
}

/// What happened in the round with this index.
pub(in crate::mix) fn story(question: &Question, index: usize) -> Sentence {
    let rounds = &question.count.rounds;
    let round = &rounds[index];
    let named = |candidates: &[u16]| Sentence::default().names(&question.names(candidates));
    match (round.defeated, round.tied.as_slice()) {
        (Some(lowest), []) => named(&[lowest]).words(" is defeated."),
        (Some(lowest), tied) => named(tied)
            .words(" are tied for the fewest votes. ")
            .names(&[question.name(lowest)])
            .words(" is defeated, as the first of them on the ballot paper."),
        (None, _) => {
            let defeats = rounds[..index].iter().filter(|it| it.defeated.is_some()).count();
            let are_rest = question.standing().len() - defeats == usize::from(question.seats());
            let verb = if round.elected.len() == 1 { " is" } else { " are" };
            let why = if are_rest { ", as no rival is left" } else { "" };
            named(&round.elected).words(format_args!("{verb} elected{why}."))
        }
    }
}
