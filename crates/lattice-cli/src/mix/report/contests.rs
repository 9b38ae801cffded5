//! How safe each contest's lead is, and what else qualifies a verdict.

use indicatif::HumanCount;
use maud::{Markup, html};
use tripwire_mixnet::audit::{Assurance, Report};

use super::accepted::headings;
use super::text::isolated;
use crate::mix::figures::{AtMost, Counted};
use crate::mix::verdict::{assurance, lead, winners};

pub(super) fn reservations(report: &Report) -> Markup {
    html! {
        @for (contest, number) in report.contests.iter().zip(1_usize..) {
            @if let (Assurance::Narrow, Some(delta)) = (contest.assurance, contest.delta) { p {
                strong { "The lead in contest " (number) " is narrow." }
                " Enough changes to undo it would pass with a chance of at most " (AtMost(delta))
                ", and this election allows " (AtMost(report.risk)) "."
            } }
        }
        @for dealer in &report.shared { p {
            strong { "Other officials published shares of the keys of " (dealer) "." }
            " They do that to finish without an absent official. Its part then protects neither \
             the result nor the secrecy of the votes, and both rest on the others."
        } }
    }
}

pub(super) fn leads(report: &Report) -> Markup {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "–".to_owned());
    html! { @if !report.contests.is_empty() { section {
        h2 { "How safe each lead is" }
        p { "A lead is confirmed if the changes that would undo it pass the audit with a chance \
             of at most " (AtMost(report.risk)) ", and otherwise narrow. It is unknown where the \
             count gives no lead, or only a lower bound that is too small."
            @if let Some(covered) = report.covered {
                " That chance covers " (Counted(covered, "change")) " or more."
            }
            @if report.amended > 0 {
                " " (Counted(report.amended, "ballot")) " came from late or replaced credentials, \
                 which count as changes already made."
            }
        }
        div.wide { table {
            (headings(&["Contest", "Lead", "Changes to undo it", "Chance, at most", "Outcome"]))
            tbody { @for (index, contest) in report.contests.iter().enumerate() { tr {
                @let winners = winners(report, index);
                th scope="row" {
                    "Contest " (index + 1)
                    @if !winners.is_empty() { " " small {
                        "Won by "
                        @for (place, name) in winners.iter().enumerate() {
                            @if place > 0 { ", " } (isolated(name))
                        }
                    } }
                }
                td { (or_dash(lead(report, index))) }
                td { (or_dash(contest.changes.map(|it| HumanCount(it).to_string()))) }
                td { (or_dash(contest.delta.map(|it| AtMost(it).to_string()))) }
                td { (assurance(contest)) }
            } } }
        } }
    } } }
}
