//! What the page opens with: the turnout, the winners, and how sure they are.

use maud::{Markup, html};
use tripwire_mixnet::audit::Report;

use super::text::{isolated, question_title};
use crate::mix::tally::assurance::{self, Standing};
use crate::mix::tally::{Question, Tally, outcome, turnout};

fn mood(is_safe: bool) -> &'static str {
    if is_safe { "good" } else { "wary" }
}

/// An only question goes by the page's own heading, unless it has another.
fn needs_title(tally: &Tally, question: &Question) -> bool {
    tally.has_several || ![&tally.title, ""].contains(&question.contest.title.as_str())
}

pub(super) fn winners(tally: &Tally, report: &Report) -> Markup {
    html! {
        p.turnout { "Turnout: " strong { (turnout::turnout(report)) } }
        @for remark in turnout::remarks(report) { p.aside.tight { (remark) } }
        div.results { @for question in &tally.questions { section.result {
            @let Standing { is_safe, label, .. } = assurance::standing(question, report);
            @let winners = question.names(&question.count.winners);
            @if needs_title(tally, question) { h2 { (question_title(question)) } }
            @if winners.is_empty() {
                p.winners { (outcome::label(question)) }
            } @else {
                p.label { (outcome::label(question)) }
                ul.winners { @for winner in winners { li { (isolated(winner)) } } }
            }
            @if let Some(caveat) = outcome::caveat(question) { p { (caveat) } }
            p.badge.(mood(is_safe)) { (label) }
        } } }
    }
}

/// `is_pinned` says whether the audit was given a fingerprint.
pub(super) fn sureness(headline: &str, tally: &Tally, report: &Report, is_pinned: bool) -> Markup {
    let standings =
        Vec::from_iter(tally.questions.iter().map(|it| assurance::standing(it, report)));
    let is_safe = report.shared.is_empty() && standings.iter().all(|standing| standing.is_safe);
    html! { section {
        h2 { "How sure is this result?" }
        div.verdict.(mood(is_safe)) {
            p.headline { (headline) }
            p { "The election’s public record breaks no rule. "
                @if report.mixed > 0 { "That does not rule out that some ballots were changed, \
                                        but the more of them, the likelier it is to show." } }
            @for (question, standing) in tally.questions.iter().zip(&standings) {
                @if needs_title(tally, question) { h3 { (question_title(question)) } }
                p { strong.(mood(standing.is_safe)) { (standing.label) "." } " " (standing.reason) }
            }
        }
        @for (fact, meaning) in assurance::reservations(report) {
            p.caution { strong { (fact) } " " (meaning) }
        }
        @if let Some(words) = assurance::in_general(report) { p { (words) } }
        @if !is_pinned { p {
            "Anyone can make up an election that passes, so compare the fingerprint below with \
             the one that the officials announced."
        } }
    } }
}
