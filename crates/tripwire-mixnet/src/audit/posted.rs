//! What the `result` record says, read without repeating its count.

use std::collections::HashSet;

use super::{ContestReport, View};
use crate::board::record::{Body, Tally};
use crate::ranked::Contest;
use crate::{Party, RecordType};

/// The result as its author signed it. It comes from the officials' records alone, so it is no
/// verdict: only an [audit](super::Audit::verify) checks it against the ballots.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct PostedResult {
    /// The ballots that entered the mix: the `N` of δ.
    pub mixed: u64,
    /// Those under keys that an amendment gave.
    pub amended: u64,
    /// The messages that came out, the spoilt and the blank too.
    pub messages: u64,
    /// Each contest's count, in the manifest's order. An election of version 1 has none.
    pub contests: Vec<ContestReport>,
    /// Who posted it.
    pub author: Party,
    /// The auditors who have cosigned the checkpoint just after it.
    pub cosigners: Vec<Party>,
}

impl View {
    /// `None` too if no count could give this result, for which rule 8 blames its author.
    pub(super) fn posted_result(&self) -> Option<PostedResult> {
        let (log, post) = (&self.log, self.log.sole(RecordType::Result)?);
        let Body::Result(decrypted, count) = &post.body else { return None };
        let (terms, mixed, messages) =
            (log.manifest().terms(), log.mixed(), decrypted.messages.count);
        let (amended, tallies) =
            count.as_ref().map_or((0, &[][..]), |it| (it.amended, &it.tallies));
        let counted = terms.style.as_ref().filter(|_| count.is_some());
        let contests = counted.map_or(&[][..], |style| &style.contests);
        let is_possible = mixed <= terms.voters.into()
            && messages.max(amended) <= mixed
            && tallies.len() == contests.len()
            && tallies.iter().zip(contests).all(|(tally, contest)| fits(tally, contest, messages));
        let has_cosigned = |auditor: &Party| !self.lacks(*auditor, RecordType::Result);
        is_possible.then(|| PostedResult {
            mixed,
            amended,
            messages,
            contests: ContestReport::all(terms, tallies, mixed, amended),
            author: post.header.author,
            cosigners: log.shape().auditors().filter(has_cosigned).collect(),
        })
    }
}

fn fits(Tally { totals, winners, lead }: &Tally, contest: &Contest, messages: u64) -> bool {
    let mut seen = HashSet::<u16>::from_iter(contest.withdrawn.iter().copied());
    totals.len() == contest.candidates.len()
        && totals.iter().chain(lead).all(|&votes| votes <= messages)
        && winners.len() <= contest.seats.unwrap_or(1).into()
        && winners.iter().all(|&winner| usize::from(winner) < totals.len() && seen.insert(winner))
}
