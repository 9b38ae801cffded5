//! Who voted, in words.

use indicatif::HumanCount;
use tripwire_mixnet::audit::Report;

use crate::mix::figures::{Counted, Share};

/// The voters who cast any ballot.
pub(in crate::mix) fn voted(report: &Report) -> u64 {
    report.posted - report.superseded
}

/// The ballots that did not open or were copies, at any layer.
pub(in crate::mix) fn dropped(report: &Report) -> u64 {
    report.layers.iter().map(|layer| layer.rejected + layer.duplicates).sum()
}

pub(in crate::mix) fn turnout(report: &Report) -> String {
    let (voted, roll) = (voted(report), report.roll);
    format!("{} of {} ({})", HumanCount(voted), Counted(roll, "voter"), Share(voted, roll))
}

pub(in crate::mix) fn spoilt(ballots: u64) -> Option<String> {
    (ballots > 0).then(|| format!("{} spoilt, and not counted.", Counted(ballots, "ballot").were()))
}

/// Why the ballots that were posted, the voters and the ballots that were counted differ in number.
pub(in crate::mix) fn remarks(report: &Report) -> Vec<String> {
    let replaced = (report.superseded > 0).then(|| {
        let earlier = Counted(report.superseded, "earlier ballot").were();
        format!("{earlier} replaced by voting again. Each voter counts once.")
    });
    let dropped = Some(dropped(report)).filter(|&dropped| dropped > 0).map(|dropped| {
        format!("{} dropped as unreadable or a copy.", Counted(dropped, "ballot").were())
    });
    [replaced, spoilt(report.spoilt), dropped].into_iter().flatten().collect()
}
