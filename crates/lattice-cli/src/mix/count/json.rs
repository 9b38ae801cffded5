//! A count for programs.

use ballot_count::{Outcome, Round, Votes};
use serde_json::{Value, json};
use tripwire_mixnet::audit::Report;

use super::Results;
use crate::mix::tally::rounds::{MILLION, exhausted};
use crate::mix::tally::{Question, turnout};

impl Results<'_> {
    pub(super) fn to_json(&self) -> Value {
        let (tally, report) = (&self.tally, self.board.and_then(|it| it.judged.verdict.report()));
        let contests = Vec::from_iter(tally.questions.iter().map(|it| contest(it, report)));
        let mut object = json!({
            "title": tally.title, "description": tally.description,
            "ballots": tally.ballots, "spoilt": tally.spoilt, "contests": contests,
        });
        if let Some(input) = &self.input {
            object["input"] = input.clone();
        }
        if let Some(board) = self.board {
            object["verdict"] = board.judged.name().into();
            object["fingerprint"] = json!(board.fingerprint);
            object["rehearsal"] = board.judged.is_rehearsal().into();
            object["hypothetical"] = self.is_hypothetical.into();
        }
        if let Some(report) = report {
            object["turnout"] = json!({
                "roll": report.roll, "voted": turnout::voted(report),
                "superseded": report.superseded, "dropped": turnout::dropped(report),
            });
            object["risk"] = report.risk.into();
            object["covered"] = report.covered.into();
        }
        object
    }
}

fn contest(question: &Question, report: Option<&Report>) -> Value {
    let Question { number, contest, blank, count, .. } = question;
    let (outcome, tied) = match &count.outcome {
        Outcome::Decided => ("decided", &[][..]),
        Outcome::Uncontested => ("uncontested", &[][..]),
        Outcome::Tied(level) => ("tied", &level[..]),
        Outcome::Failed(_) => ("failed", &[][..]),
    };
    let mut object = json!({
        "number": number, "title": contest.title, "description": contest.description,
        "kind": contest.kind, "seats": question.seats(), "outcome": outcome,
        "winners": question.names(&count.winners), "tied": question.names(tied),
        "candidates": contest.candidates, "withdrawn": question.names(&contest.withdrawn),
        "totals": count.totals, "blank": blank, "lead": count.lead.votes(),
        "rounds": Vec::from_iter(count.rounds.iter().map(|it| round(question, it))),
    });
    if let Some(assessed) = report.map(|report| report.assess(contest, count)) {
        object["assurance"] = json!(assessed.assurance);
        object["changes"] = assessed.changes.into();
        object["delta"] = assessed.delta.into();
    }
    object
}

fn round(question: &Question, round: &Round) -> Value {
    let number = |votes: Votes| votes.millionths as f64 / MILLION as f64;
    json!({
        "votes": Vec::from_iter(round.votes.iter().copied().map(number)),
        "quota": number(round.quota), "exhausted": number(exhausted(question, round)),
        "elected": question.names(&round.elected),
        "defeated": question.names(round.defeated.as_slice()),
        "tied": question.names(&round.tied),
    })
}
