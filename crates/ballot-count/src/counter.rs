//! Takes the ballots, and picks the way to count them.

use crate::count::{Count, Lead, Outcome};
use crate::limits::{self, Limit, MAX_BALLOTS, MAX_CANDIDATES, MAX_RANKED_CANDIDATES, MAX_WORK};
use crate::rankings::Rankings;
use crate::{lead, meek, totals};

/// How a contest is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Meek STV, which for one seat is instant runoff.
    Ranked,
    /// The highest totals win. A chosen name has rank 1, and any other rank counts for nothing.
    Totals,
}

/// The ballots of one contest so far.
#[derive(Clone, Debug)]
pub struct Counter {
    method: Method,
    seats: usize,
    /// The candidates who have not withdrawn, in order.
    standing: Vec<u16>,
    ballots: u64,
    totals: Vec<u64>,
    /// Only a contested ranked count needs them.
    rankings: Option<Rankings>,
}

impl Counter {
    /// Starts a count. A number in `withdrawn` that is no candidate's is ignored.
    pub fn new(method: Method, candidates: usize, seats: u16, withdrawn: &[u16]) -> Self {
        // `finish` sees that a contest is too large by the one candidate too many.
        let mut stands = vec![true; candidates.min(MAX_CANDIDATES + 1)];
        for &candidate in withdrawn {
            if let Some(stands) = stands.get_mut(usize::from(candidate)) {
                *stands = false;
            }
        }
        let standing: Vec<u16> =
            (0..=u16::MAX).zip(&stands).filter(|(_, stands)| **stands).map(|(c, _)| c).collect();
        let seats = usize::from(seats);
        let rankings = (method == Method::Ranked
            && (1..standing.len()).contains(&seats)
            && standing.len() <= MAX_RANKED_CANDIDATES)
            .then(|| Rankings::new(limits::max_rankings(standing.len())));
        Self { method, seats, standing, ballots: 0, totals: vec![0; stands.len()], rankings }
    }

    /// Adds a ballot: a rank for each candidate, with 1 for the favourite and 0 for none.
    ///
    /// Equal ranks are ties, and gaps close up. Missing ranks are 0, and extra ones are ignored.
    pub fn add(&mut self, ranks: &[u16]) {
        self.add_many(ranks, 1);
    }

    /// Adds the same ballot `times` times.
    pub fn add_many(&mut self, ranks: &[u16], times: u64) {
        self.ballots = self.ballots.saturating_add(times);
        let rank = |&candidate: &u16| ranks.get(usize::from(candidate)).copied().unwrap_or(0);
        let add = |total: &mut u64| *total = total.saturating_add(times);
        match self.method {
            Method::Totals => {
                let pairs = self.totals.iter_mut().zip(ranks);
                pairs.filter(|(_, rank)| **rank == 1).for_each(|(total, _)| add(total));
            }
            Method::Ranked => {
                let ranks = self.standing.iter().map(rank);
                let Some(best) = ranks.clone().filter(|&rank| rank != 0).min() else { return };
                for &candidate in self.standing.iter().filter(|c| rank(c) == best) {
                    add(&mut self.totals[usize::from(candidate)]);
                }
                if let Some(rankings) = &mut self.rankings {
                    rankings.add(ranks, times);
                }
            }
        }
    }

    /// Counts, on the calling thread.
    pub fn finish(self) -> Count {
        let Self { method, seats, standing, ballots, totals, rankings } = self;
        if totals.len() > MAX_CANDIDATES {
            return Count::new(Vec::new(), Outcome::Failed(Limit::Candidates));
        }
        if ballots > MAX_BALLOTS {
            return Count::new(totals, Outcome::Failed(Limit::Ballots));
        }
        if seats == 0 || seats >= standing.len() {
            let mut winners = totals::best_first(&totals, standing);
            winners.truncate(seats);
            return Count { winners, ..Count::new(totals, Outcome::Uncontested) };
        }
        match (method, rankings) {
            (Method::Totals, _) => totals::count(totals, standing, seats),
            (Method::Ranked, Some(rankings)) => ranked(totals, standing, seats, rankings),
            (Method::Ranked, None) => Count::new(totals, Outcome::Failed(Limit::Candidates)),
        }
    }
}

fn ranked(totals: Vec<u64>, standing: Vec<u16>, seats: usize, rankings: Rankings) -> Count {
    if rankings.overflowed() {
        return Count::new(totals, Outcome::Failed(Limit::Rankings));
    }
    // The order for ties alone would elect people for whom nobody voted.
    if rankings.is_empty() {
        return Count::new(totals, Outcome::Tied(standing));
    }
    let has_bound = seats == 1 && !rankings.has_ties();
    let election = meek::election(rankings, &standing, seats);
    match meek::count(&election, totals.len(), MAX_WORK) {
        Ok(rounds) => {
            let winners = rounds.iter().flat_map(|round| &round.elected).copied().collect();
            let lead = match has_bound {
                true => Lead::AtLeast(lead::bound(&election.ballots, &standing, &rounds)),
                false => Lead::Unknown,
            };
            Count { totals, winners, lead, outcome: Outcome::Decided, rounds }
        }
        Err(limit) => Count::new(totals, Outcome::Failed(limit)),
    }
}
