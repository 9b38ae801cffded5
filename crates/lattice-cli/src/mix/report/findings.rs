//! The three verdicts that accept nothing, each with its evidence.

use maud::{Markup, html};
use tripwire_mixnet::RecordType;
use tripwire_mixnet::audit::{Awaited, Blame, Damage, Fault, Waiting};

use super::text::{capitalised, isolated};

pub(super) fn blame(blame: &Blame) -> Markup {
    html! {
        p { strong { (capitalised(blame.party)) " broke rule " (blame.rule) ":" }
            " " (blame.fault) "." }
        p { "Its own signatures show this, so a faulty copy cannot be the cause. The audit cannot \
             tell cheating from a malfunction or a stolen key. Do not rely on a result of this \
             election." }
        @if blame.fault == Fault::Result {
            p { "Only the posted result is wrong, so " code { "lattice mix count" }
                " can still give the true one." }
        }
        h3 { "Evidence" }
        p.evidence { (isolated(&blame.evidence)) }
        @if !blame.records.is_empty() {
            p { "These signed entries on the board show it:" }
            ul { @for id in &blame.records { li { code { (id) } } } }
        }
    }
}

pub(super) fn damage(damage: &Damage) -> Markup {
    html! {
        p { "The files that were checked are not what the board and the officials signed, or are \
             of another election. " strong { "This blames nobody," } " since a bad download would \
             look the same, and it confirms nothing. Get a fresh copy and check again." }
        h3 { "Evidence" }
        dl {
            dt { "File" } dd.evidence { (isolated(&damage.file)) }
            dt { "Fault" } dd.evidence { (isolated(&damage.reason)) }
        }
    }
}

pub(super) fn next(waiting: &Waiting) -> Markup {
    html! {
        p { "No rule is broken so far, but no result can be confirmed yet. "
            strong { "This blames nobody:" }
            " the copy may be old, or the board may be holding an entry back." }
        h3 { "Who acts next" }
        ul { @for awaited in &waiting.awaited {
            li { (capitalised(awaited.party)) " has yet to " (duty(awaited)) "." }
        } }
    }
}

pub(super) fn aborts(waiting: &Waiting) -> Markup {
    html! {
        p { "An official stopped this election, so it has no result and the voters must vote again. "
            strong { "This blames nobody." } " The audit does not check the reason given." }
        @for aborted in &waiting.aborted {
            h3 { "Stopped by " (aborted.party) ", in its own words" }
            blockquote { (isolated(&aborted.reason)) }
        }
    }
}

fn duty(awaited: &Awaited) -> String {
    let words = match (awaited.record, awaited.cosignature) {
        (RecordType::Start, true) => "countersign the start of voting",
        (RecordType::Close, true) => "countersign the close of voting",
        (RecordType::Result, true) => "countersign the result",
        (RecordType::Roll, _) => "post the roll of voters",
        (RecordType::Keys, _) => "announce its keys",
        (RecordType::Escrow, _) => "announce its key for the others’ shares",
        (RecordType::Deal, _) => "give the others shares of its keys",
        (RecordType::Start, _) => "start the voting",
        (RecordType::Wires, _) => "plant its trip wires",
        (RecordType::Close, _) => "close the voting",
        (RecordType::Gate, _) => "reveal its key for the outer layer",
        (RecordType::List, _) => "shuffle the ballots",
        (RecordType::Open, _) => "reveal its trip wires",
        (RecordType::Release, _) => "reveal its key for the last layer",
        (RecordType::Result, _) => "post the result",
        (other, _) => return format!("post its {other}"),
    };
    words.to_owned()
}
