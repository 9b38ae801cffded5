//! The frame of the page, and the sections that every verdict has.

use maud::{Markup, PreEscaped, Render, html};
use safe_text::printable;
use tripwire_mixnet::Verdict;
use tripwire_mixnet::audit::Subject;

use super::command::{self, Request};
use super::text::isolated;
use super::{counts, detail, election, findings, result};
use crate::mix::show::REHEARSAL;
use crate::mix::tally::{self, Tally};

/// How every report starts, by which a later one knows that it may take its place.
pub(super) const OPENING: &str = "<!doctype html>\n<!-- lattice mix report -->\n";

/// The rules of the audit in plain words, from rule 1.
const RULES: [&str; 8] = [
    "The board kept a single history, and every entry in it was signed by someone who was \
     allowed to post it then.",
    "Each step worked on the right input, and its counts add up.",
    "The keys that the auditors revealed for the early layers are the ones that they announced.",
    "The trip wires that the auditors revealed are the ones that they planted.",
    "Each auditor’s shuffle gives the same output when it is repeated.",
    "Every trip wire that went into a mix server came out again, as did any ballot that a voter \
     complained of.",
    "The keys that the auditors revealed for the last layer are the ones that they announced.",
    "The published ballots are what the last shuffle held, without the trip wires, and any count \
     of them is right.",
];

const WORDS: [(&str, &str); 5] = [
    ("Board", "The public record of the election, to which everyone posts signed entries."),
    (
        "Layer",
        "A voter seals a ballot in several layers of encryption, like envelopes within \
         envelopes. Different officials can open different layers.",
    ),
    (
        "Mix server",
        "An official who takes off one layer and shuffles the ballots in secret, so that nobody \
         can tell whose ballot is whose.",
    ),
    (
        "Trip wire",
        "A dummy ballot that a mix server cannot tell from a real one. A server that tampers with \
         ballots risks hitting one, and is then exposed.",
    ),
    ("Auditor", "An official who plants trip wires, and reveals them once the shuffling is over."),
];

pub(super) struct Page<'a> {
    pub(super) verdict: &'a Verdict,
    pub(super) subject: Option<&'a Subject>,
    /// Empty unless the verdict has a report, and the messages are ballots.
    pub(super) tally: &'a Tally,
    pub(super) request: &'a Request<'a>,
}

impl Render for Page<'_> {
    fn render(&self) -> Markup {
        let Self { verdict, subject, tally, request } = *self;
        let (report, terms) = (verdict.report(), subject.map(|subject| subject.manifest.terms()));
        let is_rehearsal = terms.is_some_and(|terms| terms.rehearsal);
        let label = match (report.is_some(), is_rehearsal) {
            (true, false) => "Election result",
            (true, true) => "Result of a rehearsal",
            (false, false) => "Election audit",
            (false, true) => "Audit of a rehearsal",
        };
        let title = terms.and_then(|terms| terms.style.as_ref()).map_or("", tally::title);
        html! {
            (PreEscaped(OPENING))
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy"
                        content="default-src 'none'; style-src 'unsafe-inline'";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (label) @if !title.is_empty() { ": " (printable(title)) } }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { main {
                    header {
                        @if title.is_empty() { h1 { (label) } }
                        @else { p.label { (label) } h1 { (isolated(title)) } }
                        @if is_rehearsal { p.caution { strong { (REHEARSAL) } } }
                    }
                    @if let Some(report) = report { (result::winners(tally, report)) }
                    (self.verdict())
                    (counts::counts(tally))
                    section {
                        h2 { "The audit in detail" }
                        @if let Some(report) = report { (detail::scope(report)) }
                        (election::identity(subject, request.pinned))
                        @if let Some(report) = report {
                            (detail::balance(report))
                            (detail::layers(report))
                            @if report.mixed > 0 { (detail::risk(report)) }
                        } @else if let Some(subject) = subject {
                            (election::contests(&subject.manifest))
                        }
                        (rules(verdict))
                        section {
                            h3 { "Words on this page" }
                            dl { @for (word, meaning) in WORDS { dt { (word) } dd { (meaning) } } }
                        }
                    }
                    (command::repeat(request, subject))
                    p.aside { "Written by lattice " (env!("CARGO_PKG_VERSION")) ". Neither this \
                               software nor the design of its mix net has had outside review." }
                } }
            }
        }
    }
}

impl Page<'_> {
    fn verdict(&self) -> Markup {
        let is_pinned = self.request.pinned.is_some();
        let sureness = |headline, report| result::sureness(headline, self.tally, report, is_pinned);
        let (mood, headline, findings) = match self.verdict {
            Verdict::Accept(report) => return sureness("Accepted: every check passed", report),
            Verdict::Qualified(report) => {
                return sureness("Qualified: every check passed, with reservations", report);
            }
            Verdict::Blame(blame) => ("bad", "Rejected: a rule was broken", findings::blame(blame)),
            Verdict::Damaged(damage) => {
                ("wary", "Not checked: this copy is damaged or wrong", findings::damage(damage))
            }
            Verdict::Incomplete(waiting) if waiting.aborted.is_empty() => {
                ("wary", "Incomplete: the election is not finished", findings::next(waiting))
            }
            Verdict::Incomplete(waiting) => {
                ("wary", "Incomplete: the election was stopped", findings::aborts(waiting))
            }
        };
        html! { section.verdict.(mood) { h2.headline { (headline) } (findings) } }
    }
}

fn rules(verdict: &Verdict) -> Markup {
    html! { section {
        h3 { "What the audit checks" }
        p { @match verdict {
            Verdict::Accept(_) | Verdict::Qualified(_) => "All eight rules hold.",
            Verdict::Blame(_) => "The audit stops at the first broken rule that it finds.",
            Verdict::Damaged(_) => "These rules can be judged only on a sound copy.",
            Verdict::Incomplete(_) => "What has been posted so far breaks none of these rules.",
        } }
        ol { @for (rule, number) in RULES.iter().zip(1..) {
            @let is_broken = matches!(verdict, Verdict::Blame(blame) if blame.rule == number);
            li { @if is_broken { strong.broken { "Broken:" } " " } (rule) }
        } }
        p { "It cannot tell whether the right people were given credentials, whether a voter’s \
             device sealed the vote that the voter chose, or whether the board turned voters away." }
    } }
}
