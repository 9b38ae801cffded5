//! What a question asked and how it came out, in words.

use ballot_count::{Lead, Outcome};
use tripwire_mixnet::ranked::Kind;

use super::Question;
use super::sentence::Sentence;
use crate::mix::figures::Counted;

/// How voters answered, and how that was counted.
pub(in crate::mix) fn method(question: &Question) -> String {
    let seats = Counted(question.seats().into(), "seat");
    match question.contest.kind {
        Kind::YesNo => "Voters chose one of two answers.".to_owned(),
        Kind::Choose { min, max } if min == max => {
            format!("Voters chose {max}. The most votes win, for {seats}.")
        }
        Kind::Choose { min, max } => {
            format!("Voters chose from {min} to {max}. The most votes win, for {seats}.")
        }
        _ if question.seats() == 1 => format!("Ranked, and counted by instant runoff for {seats}."),
        _ => format!("Ranked, and counted by single transferable vote (Meek) for {seats}."),
    }
}

/// What goes before the winners' names, or stands alone if there are none.
pub(in crate::mix) fn label(question: &Question) -> &'static str {
    match (question.contest.kind, question.count.winners.len()) {
        (Kind::YesNo, 0) => "No decision",
        (Kind::YesNo, _) => "Answer",
        (_, 0) => "No winner",
        (_, 1) => "Winner",
        _ => "Winners",
    }
}

/// What must be said beside the winners: ties, broken or not, and a count that was none.
pub(in crate::mix) fn caveat(question: &Question) -> Option<Sentence> {
    let count = &question.count;
    match &count.outcome {
        Outcome::Decided => broken_ties(question),
        Outcome::Uncontested if count.winners.is_empty() => {
            Some(Sentence::new("Every candidate has withdrawn."))
        }
        Outcome::Uncontested => Some(Sentence::new("There is a seat for everyone who stood.")),
        Outcome::Tied(_) if question.answered == 0 => Some(Sentence::new("Nobody answered.")),
        Outcome::Tied(_) if question.is_ranked() => {
            Some(Sentence::new("No ballot names a candidate who has not withdrawn."))
        }
        Outcome::Tied(level) => {
            let each = Counted(count.totals[usize::from(level[0])], "vote");
            let left = u64::from(question.seats()) - count.winners.len() as u64;
            let prize = match question.contest.kind {
                Kind::YesNo => String::new(),
                _ => format!(", for {}", Counted(left, "seat")),
            };
            let tie = Sentence::default().names(&question.names(level));
            Some(tie.words(format_args!(" are tied on {each} each{prize}. The tie is not broken.")))
        }
        Outcome::Failed(limit) => Some(Sentence::new(format_args!("The count failed: {limit}."))),
    }
}

/// With a lead above 0, no other way to break them elects anyone else, so the rounds alone tell.
fn broken_ties(question: &Question) -> Option<Sentence> {
    if matches!(question.count.lead, Lead::AtLeast(1..)) {
        return None;
    }
    let rounds = question.count.rounds.iter().zip(1_usize..);
    let tied = Vec::from_iter(rounds.filter(|(round, _)| !round.tied.is_empty()).map(|it| it.1));
    let ties = match tied.as_slice() {
        [] => return None,
        [round] => format!("A tie in round {round} was"),
        several => format!("Ties in {} rounds were", several.len()),
    };
    Some(Sentence::new(format_args!(
        "{ties} broken by the order of the ballot paper. Another order might change who wins."
    )))
}

/// The heading of a question's totals.
pub(in crate::mix) fn unit(question: &Question) -> &'static str {
    if question.is_ranked() { "First preferences" } else { "Votes" }
}

/// What a reader needs in order to add up a question's totals.
pub(in crate::mix) fn remarks(question: &Question) -> Vec<Sentence> {
    let Question { contest, answered, blank, .. } = question;
    let mut remarks = vec![Sentence::new(format_args!(
        "{} answered, and {} blank.",
        Counted(*answered, "ballot"),
        Counted(*blank, "").were(),
    ))];
    let sum: u64 = question.totals().iter().map(|&(_, total)| total).sum();
    if sum > *answered {
        remarks.push(Sentence::new(match question.is_ranked() {
            true => "A ballot that ranks several names first is shown for each of them.",
            false => "A ballot counts for each name that it chose.",
        }));
    }
    if !contest.withdrawn.is_empty() {
        let names = question.names(&contest.withdrawn);
        remarks.push(Sentence::new("Withdrawn, and so passed over: ").names(&names).words("."));
    }
    remarks
}
