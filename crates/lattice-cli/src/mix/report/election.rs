//! Which election the page is about.

use indicatif::HumanCount;
use maud::{Markup, html};
use tripwire_mixnet::audit::Subject;
use tripwire_mixnet::{Fingerprint, Manifest, Revoting};

use super::text::isolated;
use crate::mix::figures::Counted;

pub(super) fn identity(subject: Option<&Subject>, pinned: Option<Fingerprint>) -> Markup {
    if subject.is_none() && pinned.is_none() {
        return Markup::default();
    }
    let fingerprint = pinned.or(subject.and_then(|subject| subject.fingerprint));
    html! { section {
        h3 { "Which election" }
        @if pinned.is_some() {
            p { "The audit was told to accept only the election with this fingerprint. It should \
                 be the one that the officials announced." }
        } @else if fingerprint.is_some() {
            p.caution {
                strong { "Compare this fingerprint with the one that the officials announced." }
                " The audit was not given one. Anyone can make up an election, so this verdict \
                 says nothing about yours unless the two are equal."
            }
        } @else {
            p.caution { "Voting has not started in this record, so it has no fingerprint yet to \
                         compare with an announced one." }
        }
        @if let Some(fingerprint) = fingerprint {
            // The groups have no spaces between them, so that a copy pastes as one word.
            p.fingerprint { code {
                @for group in fingerprint.as_bytes().chunks(4) { span { (hex::encode(group)) } }
            } }
        }
        @if let Some(subject) = subject { (terms(&subject.manifest)) }
    } }
}

fn terms(manifest: &Manifest) -> Markup {
    let (terms, officials) = (manifest.terms(), manifest.officials());
    html! { dl {
        dt { "Shuffled by" }
        dd { (Counted(officials.auditors.len() as u64, "auditor")) " and "
             (Counted(officials.servers.len() as u64, "mix server")) }
        dt { "Trip wires" } dd { (HumanCount(terms.tripwires.into())) " from each auditor" }
        @if terms.version() > 1 {
            dt { "Mirrors of the board" } dd { (terms.mirrors.len()) }
            dt { "Recovery of an absent official" }
            dd { @if terms.recovery == 0 { "None" } @else { "By " (terms.recovery) " others" } }
        }
        dt { "Voting again" }
        @if let Revoting::Last { cap } = terms.revoting {
            dd { "The last ballot counts, of at most " (HumanCount(cap.into())) }
        } @else {
            dd { "Not allowed" }
        }
        dt { "Encryption" } dd { (terms.suite) }
    } }
}

/// For a page that has no count.
pub(super) fn contests(manifest: &Manifest) -> Markup {
    let Some(style) = &manifest.terms().style else { return Markup::default() };
    html! { section {
        h3 { "On the ballot paper" }
        p { "The titles and names are as the administrator wrote them. Their order is that of the \
             ballot paper, not a result." }
        @for (contest, number) in style.contests.iter().zip(1_usize..) {
            h4 {
                @if contest.title.is_empty() { "Question " (number) }
                @else { q { (isolated(&contest.title)) } }
                @if let Some(seats) = contest.seats {
                    " " span.aside { (Counted(seats.into(), "seat")) }
                }
            }
            ul.names { @for (index, name) in (0..=u16::MAX).zip(&contest.candidates) {
                @let is_withdrawn = contest.withdrawn.binary_search(&index).is_ok();
                li { (isolated(name)) @if is_withdrawn { " " em.aside { "withdrawn" } } }
            } }
        }
    } }
}
