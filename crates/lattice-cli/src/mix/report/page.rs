//! The frame of the page, and the sections that every verdict has.

use maud::{Markup, PreEscaped, Render, html};
use tripwire_mixnet::audit::Subject;
use tripwire_mixnet::{Fingerprint, Verdict};

use super::{accepted, contests, election, findings};
use crate::mix::show::REHEARSAL;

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
    /// The fingerprint that the audit was told to expect.
    pub(super) pinned: Option<Fingerprint>,
}

impl Render for Page<'_> {
    fn render(&self) -> Markup {
        let (class, headline, findings) = match self.verdict {
            Verdict::Accept(report) => {
                ("accept", "Accepted: every check passed", accepted::summary(report))
            }
            Verdict::Qualified(report) => {
                let headline = "Qualified: every check passed, with reservations";
                ("incomplete", headline, accepted::summary(report))
            }
            Verdict::Blame(blame) => {
                ("blame", "Rejected: a rule was broken", findings::blame(blame))
            }
            Verdict::Damaged(damage) => {
                ("damaged", "Not checked: this copy is damaged or wrong", findings::damage(damage))
            }
            Verdict::Incomplete(waiting) if waiting.aborted.is_empty() => {
                ("incomplete", "Incomplete: the election is not finished", findings::next(waiting))
            }
            Verdict::Incomplete(waiting) => {
                ("incomplete", "Incomplete: the election was stopped", findings::aborts(waiting))
            }
        };
        let is_rehearsal = self.subject.is_some_and(|it| it.manifest.terms().rehearsal);
        let label = if is_rehearsal { "Audit of a rehearsal" } else { "Election audit" };
        html! {
            (PreEscaped(OPENING))
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy"
                        content="default-src 'none'; style-src 'unsafe-inline'";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (label) ". " (headline) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { main {
                    section.verdict.(class) {
                        p.label { (label) }
                        h1 { (headline) }
                        @if is_rehearsal { p { strong { (REHEARSAL) } } }
                        (findings)
                    }
                    (election::identity(self.subject, self.pinned))
                    @if let Some(report) = self.verdict.report() {
                        (contests::leads(report))
                        (accepted::balance(report))
                        (accepted::layers(report))
                        @if report.mixed > 0 { (accepted::risk(report)) }
                    }
                    @if let Some(subject) = self.subject { (election::contests(&subject.manifest)) }
                    (rules(self.verdict))
                    (closing())
                } }
            }
        }
    }
}

fn rules(verdict: &Verdict) -> Markup {
    html! { section {
        h2 { "What the audit checks" }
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

fn closing() -> Markup {
    html! {
        section {
            h2 { "Words on this page" }
            dl { @for (word, meaning) in WORDS { dt { (word) } dd { (meaning) } } }
        }
        section {
            h2 { "Check it yourself" }
            p { "This page is not signed, so it is only as trustworthy as whoever gave it to you. \
                 The audit needs no secret. With a copy of the board and the announced \
                 fingerprint, anyone can repeat it:" }
            p { code { "lattice mix verify COPY --fingerprint FINGERPRINT" } }
            p.aside { "Written by lattice " (env!("CARGO_PKG_VERSION")) ". Neither this software \
                       nor the design of its mix net has had outside review." }
        }
    }
}
