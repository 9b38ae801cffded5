//! Each question's totals and rounds.

use indicatif::HumanCount;
use maud::{Markup, html};

use super::text::{description, isolated, question_title};
use crate::mix::figures::Share;
use crate::mix::tally::rounds::{self, Fate, Table};
use crate::mix::tally::{Question, Tally, outcome};

/// As many as fit beside the names on a phone. A wider page sets such tables side by side.
fn rounds_abreast(question: &Question) -> usize {
    if question.answered < 100_000 { 3 } else { 2 }
}

pub(super) fn counts(tally: &Tally) -> Markup {
    html! { @if !tally.questions.is_empty() { section {
        h2 { "The count" }
        (description(&tally.description))
        @for question in &tally.questions { section {
            h3 { (question_title(question)) }
            (description(&question.contest.description))
            p { (outcome::method(question)) }
            (totals(question))
            p.aside { @for remark in outcome::remarks(question) { (remark) " " } }
            @if !question.count.rounds.is_empty() {
                h4 { "Round by round" }
                p.aside { (rounds::LEGEND) }
                div.rounds { @for table in rounds::tables(question, rounds_abreast(question)) {
                    (some_rounds(question, &table))
                } }
            }
        } }
    } } }
}

/// A full bar is every ballot that answered.
fn totals(question: &Question) -> Markup {
    html! { table.totals {
        thead { tr { td {} th scope="col" { (outcome::unit(question)) } } }
        tbody { @for (candidate, total) in question.totals() {
            @let share = Share(total, question.answered);
            @let has_won = question.count.winners.contains(&candidate);
            tr.won[has_won] {
                th scope="row" {
                    (isolated(question.name(candidate)))
                    @if has_won { " " span.mark { "won" } }
                    span.bar { span style={ "width:" (share) } {} }
                }
                td { (HumanCount(total)) " " small { (share) } }
            }
        } }
    } }
}

fn some_rounds(question: &Question, table: &Table) -> Markup {
    html! { div {
        table {
            thead { tr {
                th scope="col" { "Round" }
                @for index in table.rounds.clone() { th scope="col" { (index + 1) } }
            } }
            tbody { @for (candidate, cells) in &table.candidates { tr {
                th scope="row" { (isolated(question.name(*candidate))) }
                @for cell in cells { @match cell.fate {
                    Some(Fate::Elected) => td.elected { (cell.votes) " " small { "elected" } },
                    Some(Fate::Defeated) => td.defeated { (cell.votes) " " small { "defeated" } },
                    None => td { (cell.votes) },
                } }
            } } }
            tfoot { @for (name, figures) in [("Exhausted", &table.exhausted), ("Quota", &table.quota)] {
                tr { th scope="row" { (name) } @for figure in figures { td { (figure) } } }
            } }
        }
        ol start=(table.rounds.start + 1) { @for index in table.rounds.clone() {
            li { (rounds::story(question, index)) }
        } }
    } }
}
