//! The sections that only an accepted election has.

use std::fmt::{self, Formatter};

use indicatif::HumanCount;
use tripwire_mixnet::audit::{LayerKind, LayerReport, Report};
use tripwire_mixnet::sizing;

use super::plot::Plot;
use super::text::capitalised;
use crate::mix::figures::{AtMost, Counted};

/// The chance of escape that the page quotes first.
const UNLIKELY: f64 = 0.01;

fn escape(report: &Report, changed: u64) -> f64 {
    sizing::delta(report.mixed, report.tripwires.into(), changed)
}

/// The fewest changes that are unlikely to escape, if there are ballots enough.
fn unlikely_changes(report: &Report) -> Option<u64> {
    sizing::changes(report.mixed, report.tripwires.into(), UNLIKELY)
}

fn dropped(layer: &LayerReport) -> u64 {
    layer.rejected + layer.duplicates
}

pub(super) fn summary(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    writeln!(
        f,
        "<p>The election is finished, and its public record breaks no rule. Of {} posted, {} came \
         out valid.</p>",
        Counted(report.posted, "ballot"),
        HumanCount(report.valid),
    )?;
    if report.mixed > 0 {
        write!(
            f,
            "<p><strong>Passing does not rule out that some ballots were changed.</strong> "
        )?;
        write!(
            f,
            "If at least one auditor was honest, an attempt to change a single ballot would pass \
             with a chance of at most {}",
            AtMost(escape(report, 1))
        )?;
        match unlikely_changes(report) {
            Some(1) => writeln!(f, ".</p>"),
            Some(many) => writeln!(
                f,
                ", and an attempt on {} or more with a chance of at most {}.</p>",
                HumanCount(many),
                AtMost(UNLIKELY)
            ),
            None => writeln!(
                f,
                ". This election had so few trip wires that even for changing every ballot the \
                 bound is {}.</p>",
                AtMost(escape(report, report.mixed))
            ),
        }?;
    }
    if report.unproven_drops > 0 {
        writeln!(
            f,
            "<p><strong>The mix servers dropped {} on their own word.</strong> They say that each \
             was unreadable or a copy, which the audit cannot check. Dropping as many good ballots \
             would pass with a chance of at most {}.</p>",
            Counted(report.unproven_drops, "ballot"),
            AtMost(escape(report, report.unproven_drops)),
        )?;
    }
    for &auditor in &report.missing_cosigners {
        writeln!(f, "<p>{} has not countersigned the result.</p>", capitalised(auditor))?;
    }
    if let ignored @ 1.. = report.ignored_checkpoints.len() as u64 {
        let ignored = Counted(ignored, "checkpoint");
        writeln!(f, "<p>The audit passed over {ignored} not signed by this board.</p>")?;
    }
    Ok(())
}

pub(super) fn balance(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    writeln!(
        f,
        "<section>\n<h2>Where every ballot went</h2>\n<p>The roll has {}, of whom {} voted.</p>\n\
         <table>\n<thead><tr><th scope='col'>Outcome</th><th scope='col'>Ballots</th></tr></thead>\n\
         <tbody>",
        Counted(report.roll, "voter"),
        HumanCount(report.posted - report.superseded),
    )?;
    let recomputed = report.layers.iter().filter(|layer| layer.kind != LayerKind::Main);
    for (name, meaning, count) in [
        ("Valid", "Opened, and fit to be counted", report.valid),
        ("Blank", "Opened, and ranked nobody", report.blank),
        ("Spoilt", "Opened, but was no ballot of this election", report.spoilt),
        ("Superseded", "Replaced by the same voter’s later ballot", report.superseded),
        (
            "Dropped, confirmed",
            "Unreadable or a copy, as the audit found too",
            recomputed.map(dropped).sum(),
        ),
        ("Dropped, unconfirmed", "Unreadable or a copy, says a mix server", report.unproven_drops),
    ] {
        row(f, name, meaning, &[count])?;
    }
    writeln!(f, "</tbody>\n<tfoot>")?;
    row(f, "Posted in all", "", &[report.posted])?;
    writeln!(f, "</tfoot>\n</table>\n</section>")
}

pub(super) fn layers(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    writeln!(
        f,
        "<section>\n<h2>Layer by layer</h2>\n<p>The layers came off in this order. The audit \
         repeated the auditors’ work in full. A mix server’s work stays secret, to protect the \
         voters, so its counts are claims that only the trip wires test.</p>\n\
         <div class='wide'><table>\n<thead><tr><th scope='col'>Layer</th><th scope='col'>In</th>\
         <th scope='col'>Would not open</th><th scope='col'>Copies</th><th scope='col'>Out</th>\
         </tr></thead>\n<tbody>"
    )?;
    let wires = Counted(u64::from(report.tripwires) * report.auditors as u64, "trip wire");
    let mut wires_are_in = false;
    for layer in &report.layers {
        if layer.party.is_some() != wires_are_in {
            wires_are_in = !wires_are_in;
            let change = if wires_are_in { "added" } else { "taken out" };
            writeln!(f, "<tr class='between'><td colspan='5'>{wires} {change}</td></tr>")?;
        }
        let name = match (layer.party, layer.kind) {
            (Some(party), _) => capitalised(party),
            (None, LayerKind::Gate) => "Outer layer".to_owned(),
            (None, _) => "Last layer".to_owned(),
        };
        let standing = if layer.kind == LayerKind::Main { "claimed" } else { "repeated" };
        let out = layer.inputs - dropped(layer);
        row(f, &name, standing, &[layer.inputs, layer.rejected, layer.duplicates, out])?;
    }
    writeln!(f, "</tbody>\n</table></div>\n</section>")
}

pub(super) fn risk(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    if report.mixed == 0 {
        return Ok(());
    }
    let (ballots, tripwires) = (report.mixed, report.tripwires.into());
    let marked = unlikely_changes(report);
    writeln!(
        f,
        "<section>\n<h2>Could cheating have passed?</h2>\n<p>Each auditor hid {} among the {} \
         that entered the mix. The more ballots a mix server drops or replaces, the likelier it \
         is to hit one. δ (delta) is the most that its chance of hitting none can be, if at least \
         one auditor kept its trip wires secret.</p>\n{}\n\
         <table>\n<thead><tr><th scope='col'>Ballots changed</th>\
         <th scope='col'>Chance of passing, at most</th></tr></thead>\n<tbody>",
        Counted(tripwires, "trip wire"),
        Counted(ballots, "ballot"),
        Plot { ballots, tripwires, marked },
    )?;
    let mut changes: Vec<_> = report.delta.iter().map(|row| row.changed).chain(marked).collect();
    changes.sort_unstable();
    changes.dedup();
    for changed in changes {
        let claimed = changed == report.unproven_drops;
        writeln!(
            f,
            "<tr><th scope='row'>{}{}</th><td>{}</td></tr>",
            HumanCount(changed),
            if claimed { " <small>As many as the unconfirmed drops</small>" } else { "" },
            AtMost(escape(report, changed)),
        )?;
    }
    writeln!(
        f,
        "</tbody>\n</table>\n<p>To judge a close result, look up half of the winning margin, since \
         one replaced ballot can narrow a margin by two. δ is the chance that a cheat would go \
         unnoticed, not the chance that there was one.</p>\n</section>"
    )
}

fn row(f: &mut Formatter<'_>, name: &str, remark: &str, counts: &[u64]) -> fmt::Result {
    write!(f, "<tr><th scope='row'>{name}")?;
    if !remark.is_empty() {
        write!(f, " <small>{remark}</small>")?;
    }
    write!(f, "</th>")?;
    counts.iter().try_for_each(|&count| write!(f, "<td>{}</td>", HumanCount(count)))?;
    writeln!(f, "</tr>")
}

#[cfg(test)]
mod tests {
    use tripwire_mixnet::archive::Memory;
    use tripwire_mixnet::{
        Audit, LocalElection, Parties, Progress, Suite, Terms, Verdict, system_rng,
    };

    use crate::mix::report::page::Page;

    /// No honest party makes a server drop a ballot, so the drops are put into a real report.
    #[test]
    fn a_servers_drops_are_kept_apart_and_get_their_own_delta() {
        let (mut terms, rng) = (Terms::opaque(1, 4), &mut system_rng());
        terms.suite = Suite::MlKem768;
        let parties = Parties { auditors: 1, servers: 1, voters: 6 };
        let mut election =
            LocalElection::start(Memory::new(), terms, parties, &Progress::default(), rng).unwrap();
        election.cast([[1]; 6], rng).unwrap();
        let mut verdict = Audit::new().verify(&election.finish().unwrap()).unwrap();
        let Verdict::Accept(report) = &mut verdict else { panic!("everyone was honest") };
        (report.layers[1].rejected, report.layers[1].duplicates) = (1, 1);
        (report.unproven_drops, report.delta[0].changed) = (2, 2);
        report.layers[2].rejected = 3;

        let page = Page { verdict: &verdict, subject: None, pinned: None }.to_string();
        for phrase in [
            "dropped 2 ballots on their own word",
            "good ballots would pass with a chance of at most 33.4%",
            "as the audit found too</small></th><td>3<",
            "says a mix server</small></th><td>2<",
            "claimed</small></th><td>10</td><td>1</td><td>1</td><td>8<",
            "unconfirmed drops</small></th><td>33.4%<",
        ] {
            assert!(page.contains(phrase), "{phrase}");
        }
    }
}
