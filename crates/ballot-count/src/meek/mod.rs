//! Meek STV by `stv-rs`, kept within its limits.

mod number;
mod operators;
mod report;
#[cfg(test)]
mod tests;
mod work;

use std::io;

use num::BigInt;
use stv_rs::arithmetic::{Rational, RationalRef};
use stv_rs::cli::Parallel;
use stv_rs::types::{Candidate, Election, ElectionResult};

use self::number::Number;
use crate::count::Round;
use crate::limits::Limit;
use crate::rankings::Rankings;

/// A round's transfers end once the surplus is at most 10^-6.
const OMEGA_EXPONENT: usize = 6;

/// `stv-rs` lets a withdrawn candidate keep votes, so it hears only of those standing. Each is
/// named by its number in the contest.
pub(crate) fn election(rankings: Rankings, standing: &[u16], seats: usize) -> Election {
    let candidates: Vec<_> =
        standing.iter().map(|number| Candidate::new(number.to_string(), false)).collect();
    let election = Election::builder().title("").num_seats(seats).candidates(candidates);
    election.ballots(rankings.into_ballots()).build()
}

/// The rounds, with votes for each of the contest's `candidates`.
pub(crate) fn count(
    election: &Election,
    candidates: usize,
    max_work: u64,
) -> Result<Vec<Round>, Limit> {
    let mut text = Vec::new();
    let result = work::within(max_work, || run::<Number>(election, &mut text))?;
    let elected = result.map_err(|_| Limit::Fault)?.elected;
    let rounds = str::from_utf8(&text).ok().and_then(|text| report::rounds(text, candidates));
    let rounds = rounds.ok_or(Limit::Fault)?;
    // The winners are taken from the rounds, so a misread report must not pass.
    let read = rounds.iter().flat_map(|round| &round.elected).map(u16::to_string);
    let agrees = read.eq(elected.iter().map(|&i| election.candidates[i].name.as_str()));
    agrees.then_some(rounds).ok_or(Limit::Fault)
}

fn run<R>(election: &Election, report: &mut Vec<u8>) -> io::Result<ElectionResult>
where
    R: Rational<BigInt> + Send + Sync,
    for<'a> &'a R: RationalRef<&'a BigInt, R>,
{
    let (threads, no_stealing, positive_surplus, equalize) = (None, false, true, true);
    stv_rs::meek::stv_droop::<BigInt, R>(
        report,
        election,
        "",
        OMEGA_EXPONENT,
        Parallel::No,
        threads,
        no_stealing,
        positive_surplus,
        equalize,
    )
}
