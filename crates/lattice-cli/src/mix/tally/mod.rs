//! The count of each question, and what `count` and the report both say of it.

pub(super) mod assurance;
pub(super) mod outcome;
pub(super) mod rounds;
pub(super) mod sentence;
pub(super) mod turnout;

use std::cmp::Reverse;

use ballot_count::{Count, Counter};
use ballot_files::BallotFile;
use rayon::prelude::*;
use tripwire_mixnet::ranked::{BallotStyle, Contest, Kind};

use crate::failure::Failure;

/// The questions that were counted.
#[derive(Default)]
pub(super) struct Tally {
    /// The election's, or else that of its only question.
    pub(super) title: String,
    pub(super) description: String,
    /// Whether the ballot paper has more than one question, counted here or not.
    pub(super) has_several: bool,
    /// Those that were counted, the blank ones too.
    pub(super) ballots: u64,
    pub(super) spoilt: u64,
    pub(super) questions: Vec<Question>,
}

pub(super) struct Question {
    /// Its place on the ballot paper, from 1.
    pub(super) number: usize,
    pub(super) contest: Contest,
    /// The ballots that name anyone in this question.
    pub(super) answered: u64,
    pub(super) blank: u64,
    pub(super) count: Count,
}

/// The ballots so far.
struct Counting<'a> {
    style: &'a BallotStyle,
    /// For each contest that is counted, its counter and its blank ballots.
    counters: Vec<Option<(Counter, u64)>>,
    ballots: u64,
}

impl<'a> Counting<'a> {
    fn new(style: &'a BallotStyle, only: Option<usize>) -> Self {
        let start = |(index, contest): (usize, &Contest)| {
            only.is_none_or(|only| only == index).then(|| (contest.counter(), 0))
        };
        Self { style, counters: style.contests.iter().enumerate().map(start).collect(), ballots: 0 }
    }

    fn add(&mut self, mut ranks: &[u16], times: u64) {
        self.ballots += times;
        for (counter, contest) in self.counters.iter_mut().zip(&self.style.contests) {
            let own;
            (own, ranks) = ranks.split_at(contest.candidates.len());
            let Some((counter, blank)) = counter else { continue };
            counter.add_many(own, times);
            if own.iter().all(|&rank| rank == 0) {
                *blank += times;
            }
        }
    }

    fn finish(self, spoilt: u64) -> Tally {
        let Self { style, counters, ballots } = self;
        let questions = counters.into_par_iter().enumerate().filter_map(|(index, counter)| {
            let ((counter, blank), contest) = (counter?, style.contests[index].clone());
            let (answered, count) = (ballots - blank, counter.finish());
            Some(Question { number: index + 1, contest, answered, blank, count })
        });
        Tally {
            title: title(style).to_owned(),
            description: style.description.clone(),
            has_several: style.contests.len() > 1,
            ballots,
            spoilt,
            questions: questions.collect(),
        }
    }
}

/// The election's title, or else that of its only question. It may be empty.
pub(super) fn title(style: &BallotStyle) -> &str {
    match style.contests.as_slice() {
        [contest] if style.title.is_empty() => &contest.title,
        _ => &style.title,
    }
}

impl Tally {
    /// Counts the messages that `read` shows, for the contest with the index `only` or for all.
    pub(super) fn of_messages(
        style: &BallotStyle,
        only: Option<usize>,
        read: impl FnOnce(&mut dyn FnMut(&[u8])) -> Result<(), Failure>,
    ) -> Result<Self, Failure> {
        let (mut counting, mut spoilt) = (Counting::new(style, only), 0);
        read(&mut |message| match style.decode(message) {
            Some(ranks) => counting.add(&ranks, 1),
            None => spoilt += 1,
        })?;
        Ok(counting.finish(spoilt))
    }

    /// `style` has the file's one contest.
    pub(super) fn of_file(style: &BallotStyle, file: &BallotFile) -> Result<Self, Failure> {
        let mut counting = Counting::new(style, None);
        let candidates = file.header().contest.candidates.len();
        for ballot in file.ballots()? {
            let ballot = ballot?;
            counting.add(&ballot.ranking.to_ranks(candidates), ballot.count);
        }
        Ok(counting.finish(0))
    }
}

impl Question {
    pub(super) fn name(&self, candidate: u16) -> &str {
        &self.contest.candidates[usize::from(candidate)]
    }

    pub(super) fn names(&self, candidates: &[u16]) -> Vec<&str> {
        candidates.iter().map(|&candidate| self.name(candidate)).collect()
    }

    pub(super) fn seats(&self) -> u16 {
        self.contest.seats.unwrap_or(1)
    }

    pub(super) fn is_ranked(&self) -> bool {
        self.contest.kind == Kind::Ranked
    }

    /// The candidates who have not withdrawn, in the order of the ballot paper.
    pub(super) fn standing(&self) -> Vec<u16> {
        let all = (0..=u16::MAX).take(self.contest.candidates.len());
        all.filter(|candidate| self.contest.withdrawn.binary_search(candidate).is_err()).collect()
    }

    /// Those standing with their votes or first preferences, from the most down.
    pub(super) fn totals(&self) -> Vec<(u16, u64)> {
        let total = |it: u16| Some((it, *self.count.totals.get(usize::from(it))?));
        let mut totals = Vec::from_iter(self.standing().into_iter().filter_map(total));
        totals.sort_by_key(|&(_, total)| Reverse(total));
        totals
    }
}
