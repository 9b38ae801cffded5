//! The count of each contest, which a `result` states and rule 8 repeats.

use ballot_count::{Count, Counter, Method};

use crate::Terms;
use crate::board::record::Tally;
use crate::ranked::{BallotStyle, Contest, Kind};

/// What a result's messages come to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub(crate) spoilt: u64,
    pub(crate) blank: u64,
    /// One for each contest. An election of version 1 has none.
    pub(crate) tallies: Vec<Tally>,
}

impl Contest {
    /// Starts the count that the `result` must state for this contest.
    pub fn counter(&self) -> Counter {
        let method = if self.kind == Kind::Ranked { Method::Ranked } else { Method::Totals };
        Counter::new(method, self.candidates.len(), self.seats.unwrap_or(1), &self.withdrawn)
    }
}

impl Tally {
    pub(crate) fn of(count: &Count) -> Self {
        Self {
            totals: count.totals.clone(),
            winners: count.winners.clone(),
            lead: count.lead.votes(),
        }
    }
}

/// Counts messages as they are opened.
pub(crate) struct Tallier<'a> {
    style: Option<&'a BallotStyle>,
    message_len: usize,
    counters: Vec<Counter>,
    counts: Counts,
}

impl<'a> Tallier<'a> {
    pub(crate) fn new(terms: &'a Terms) -> Self {
        let (style, message_len) = (terms.style.as_ref(), terms.message_len);
        let counted = style.filter(|_| terms.version() > 1);
        let counters =
            counted.into_iter().flat_map(|it| &it.contests).map(Contest::counter).collect();
        Self { style, message_len, counters, counts: Counts::default() }
    }

    /// Takes messages that lie end to end.
    pub(crate) fn add(&mut self, messages: &[u8]) {
        let Some(style) = self.style else { return };
        for message in messages.chunks(self.message_len) {
            let Some(ranks) = style.decode(message) else {
                self.counts.spoilt += 1;
                continue;
            };
            self.counts.blank += u64::from(ranks.iter().all(|&rank| rank == 0));
            let mut rest = ranks.as_slice();
            for (counter, contest) in self.counters.iter_mut().zip(&style.contests) {
                let own;
                (own, rest) = rest.split_at(contest.candidates.len());
                counter.add(own);
            }
        }
    }

    pub(crate) fn finish(self) -> Counts {
        let tally = |counter: Counter| Tally::of(&counter.finish());
        Counts { tallies: self.counters.into_iter().map(tally).collect(), ..self.counts }
    }
}
