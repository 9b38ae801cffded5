//! The audit's detail, which only an accepted or qualified election has.

use std::collections::BTreeSet;

use indicatif::HumanCount;
use maud::{Markup, html};
use tripwire_mixnet::audit::{LayerKind, LayerReport, Report};

use super::plot::plot;
use super::text::{capitalised, headings};
use crate::mix::figures::{AtMost, Counted, Risk};
use crate::mix::tally::assurance::escape;
use crate::mix::tally::turnout::voted;

fn dropped(layer: &LayerReport) -> u64 {
    layer.rejected + layer.duplicates
}

/// What this audit did not cover.
pub(super) fn scope(report: &Report) -> Markup {
    html! {
        @if report.short { p {
            "This was the short audit. It checked the shuffled lists by their digests, and read \
             only the last in full."
        } }
        @for auditor in &report.missing_cosigners {
            p { (capitalised(auditor)) " has not countersigned the result." }
        }
        @if let ignored @ 1.. = report.ignored_checkpoints.len() {
            p { "The audit passed over " (Counted(ignored as u64, "checkpoint"))
                " not signed by this board." }
        }
    }
}

pub(super) fn balance(report: &Report) -> Markup {
    let recomputed = report.layers.iter().filter(|layer| layer.kind != LayerKind::Main);
    let (confirmed, claimed) = (recomputed.map(dropped).sum(), report.unproven_drops);
    html! { section {
        h3 { "Where every ballot went" }
        p { "The roll has " (Counted(report.roll, "voter")) ", of whom "
            (HumanCount(voted(report))) " voted." }
        table {
            (headings(&["Outcome", "Ballots"]))
            tbody {
                (row("Counted", "Opened, and answered a question", &[report.valid]))
                (row("Blank", "Opened, and answered none", &[report.blank]))
                (row("Spoilt", "Opened, but was no ballot of this election", &[report.spoilt]))
                (row("Replaced", "The same voter’s later ballot took its place",
                     &[report.superseded]))
                (row("Dropped, confirmed", "Unreadable or a copy, as the audit found too",
                     &[confirmed]))
                (row("Dropped, unconfirmed", "Unreadable or a copy, says a mix server", &[claimed]))
            }
            tfoot { (row("Posted in all", "", &[report.posted])) }
        }
    } }
}

pub(super) fn layers(report: &Report) -> Markup {
    let wires = Counted(u64::from(report.tripwires) * report.auditors as u64, "trip wire");
    let mut wires_are_in = false;
    html! { section {
        h3 { "Layer by layer" }
        p { "The layers came off in this order. The audit repeated the auditors’ work in full. A \
             mix server’s work stays secret, to protect the voters, so its counts are claims that \
             only the trip wires test." }
        div.wide tabindex="0" role="group" aria-label="The layers" { table {
            (headings(&["Layer", "In", "Would not open", "Copies", "Out"]))
            tbody { @for layer in &report.layers {
                @let were_in = std::mem::replace(&mut wires_are_in, layer.party.is_some());
                @if wires_are_in != were_in {
                    @let change = if wires_are_in { "added" } else { "taken out" };
                    tr.between { td colspan="5" { (wires) " " (change) } }
                }
                (layer_row(layer))
            } }
        } }
    } }
}

fn layer_row(layer: &LayerReport) -> Markup {
    let name = match (layer.party, layer.kind) {
        (Some(party), _) => capitalised(party),
        (None, LayerKind::Gate) => "Outer layer".to_owned(),
        (None, _) => "Last layer".to_owned(),
    };
    let standing = if layer.kind == LayerKind::Main { "claimed" } else { "repeated" };
    let out = layer.inputs - dropped(layer);
    row(&name, standing, &[layer.inputs, layer.rejected, layer.duplicates, out])
}

/// At least one ballot must have been mixed.
pub(super) fn risk(report: &Report) -> Markup {
    let (ballots, tripwires) = (report.mixed, report.tripwires.into());
    let marked = report.covered;
    let changes: BTreeSet<_> = report.delta.iter().map(|row| row.changed).chain(marked).collect();
    html! { section {
        h3 { "Could cheating have passed?" }
        p { "Each auditor hid " (Counted(tripwires, "trip wire")) " among the "
            (Counted(ballots, "ballot")) " that entered the mix. The more ballots a mix server \
             drops or changes, the likelier it is to hit one. δ (delta) is the most that its \
             chance of hitting none can be, if at least one auditor kept its trip wires secret." }
        (plot(ballots, tripwires, report.risk))
        table {
            (headings(&["Ballots changed", "Chance of passing, at most"]))
            tbody { @for changed in changes { tr {
                th scope="row" {
                    (HumanCount(changed))
                    @if changed == report.unproven_drops {
                        " " small { "As many as the unconfirmed drops" }
                    }
                    @if Some(changed) == marked {
                        " " small { "The fewest within the allowed " (Risk(report.risk)) }
                    }
                }
                td { (AtMost(escape(report, changed))) }
            } } }
        }
        p { "One changed ballot can narrow a lead by two, so half as many ballots as the lead \
             can undo it. δ is the chance that a cheat would go unnoticed, \
             not the chance that there was one." }
    } }
}

fn row(name: &str, remark: &str, counts: &[u64]) -> Markup {
    html! { tr {
        th scope="row" { (name) @if !remark.is_empty() { " " small { (remark) } } }
        @for &count in counts { td { (HumanCount(count)) } }
    } }
}

#[cfg(test)]
mod tests {
    use maud::Render;
    use tripwire_mixnet::archive::Memory;
    use tripwire_mixnet::net::Location;
    use tripwire_mixnet::ranked::{BallotStyle, Contest};
    use tripwire_mixnet::{
        Audit, LocalElection, Parties, Progress, Suite, Terms, Verdict, system_rng,
    };

    use crate::mix::report::Request;
    use crate::mix::report::page::Page;
    use crate::mix::tally::Tally;

    /// No honest party makes a server drop a ballot, so drops and amendments are put into a real
    /// report.
    #[test]
    fn a_servers_drops_and_amended_ballots_are_kept_apart() {
        let (mut terms, rng) = (Terms::opaque(1, 4), &mut system_rng());
        terms.suite = Suite::MlKem768;
        let parties = Parties { auditors: 1, servers: 1, voters: 6 };
        let mut election =
            LocalElection::start(Memory::new(), terms, parties, &Progress::default(), rng).unwrap();
        election.cast([[1]; 6], rng).unwrap();
        let mut verdict = Audit::new().verify(&election.finish().unwrap()).unwrap();
        let Verdict::Accept(report) = &mut verdict else { panic!("everyone was honest") };
        (report.layers[2].rejected, report.layers[2].duplicates) = (1, 1);
        (report.unproven_drops, report.delta[0].changed) = (2, 2);
        report.layers[3].rejected = 3;
        report.amended = 3;

        let location = &Location::Export("board".into());
        let request = &Request { location, pinned: None, full: false, evidence: Vec::new() };
        let style = BallotStyle::new(vec![Contest::new("Chair", ["Ada", "Brian"])]);
        let tally = &Tally::of_messages(&style, None, |visit| {
            [[1, 1, 0, 0, 0]; 6].iter().for_each(|message| visit(message));
            Ok(())
        })
        .unwrap();
        let page = Page { verdict: &verdict, subject: None, tally, request }.render().0;
        for phrase in [
            "3 ballots came from late or replaced credentials",
            "The lead is 6 votes. The ballots from late or replaced credentials could account",
            "dropped 2 ballots on their own word",
            "good ballots would escape it with a chance of at most 33.4%",
            "as the audit found too</small></th><td>3<",
            "says a mix server</small></th><td>2<",
            "claimed</small></th><td>10</td><td>1</td><td>1</td><td>8<",
            "unconfirmed drops</small></th><td>33.4%<",
        ] {
            assert!(page.contains(phrase), "{phrase}");
        }
    }
}
