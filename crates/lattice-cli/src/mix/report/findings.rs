//! The three verdicts that accept nothing, each with its evidence.

use std::fmt::{self, Formatter};

use tripwire_mixnet::RecordType;
use tripwire_mixnet::audit::{Awaited, Blame, Damage, Waiting};

use super::text::{Text, capitalised};

pub(super) fn blame(f: &mut Formatter<'_>, blame: &Blame) -> fmt::Result {
    writeln!(
        f,
        "<p><strong>{} broke rule {}:</strong> {}.</p>\n\
         <p>Its own signatures show this, so a faulty copy cannot be the cause. The audit cannot \
         tell cheating from a malfunction or a stolen key. Do not rely on a result of this \
         election.</p>\n<h2>Evidence</h2>\n<p class='evidence'>{}</p>",
        capitalised(blame.party),
        blame.rule,
        blame.fault,
        Text(&blame.evidence),
    )?;
    if !blame.records.is_empty() {
        writeln!(f, "<p>These signed entries on the board show it:</p>\n<ul>")?;
        blame.records.iter().try_for_each(|id| writeln!(f, "<li><code>{id}</code></li>"))?;
        writeln!(f, "</ul>")?;
    }
    Ok(())
}

pub(super) fn damage(f: &mut Formatter<'_>, damage: &Damage) -> fmt::Result {
    writeln!(
        f,
        "<p>The files that were checked are not what the board and the officials signed, or are \
         of another election. <strong>This blames nobody,</strong> since a bad download would \
         look the same, and it confirms nothing. Get a fresh copy and check again.</p>\n\
         <h2>Evidence</h2>\n<dl>\n<dt>File</dt><dd class='evidence'>{}</dd>\n\
         <dt>Fault</dt><dd class='evidence'>{}</dd>\n</dl>",
        Text(&damage.file),
        Text(&damage.reason),
    )
}

pub(super) fn waiting(f: &mut Formatter<'_>, waiting: &Waiting) -> fmt::Result {
    if waiting.aborted.is_empty() {
        writeln!(
            f,
            "<p>No rule is broken so far, but no result can be confirmed yet. <strong>This blames \
             nobody:</strong> the copy may be old, or the board may be holding an entry back.</p>\n\
             <h2>Who acts next</h2>\n<ul>"
        )?;
        for awaited in &waiting.awaited {
            writeln!(f, "<li>{} has yet to {}.</li>", capitalised(awaited.party), duty(awaited))?;
        }
        return writeln!(f, "</ul>");
    }
    writeln!(
        f,
        "<p>An official stopped this election, so it has no result and the voters must vote again. \
         <strong>This blames nobody.</strong> The audit does not check the reason given.</p>"
    )?;
    waiting.aborted.iter().try_for_each(|aborted| {
        writeln!(
            f,
            "<h2>Stopped by {}, in its own words</h2>\n<blockquote>{}</blockquote>",
            aborted.party,
            Text(&aborted.reason)
        )
    })
}

fn duty(awaited: &Awaited) -> String {
    let words = match (awaited.record, awaited.cosignature) {
        (RecordType::Start, true) => "countersign the start of voting",
        (RecordType::Close, true) => "countersign the close of voting",
        (RecordType::Result, true) => "countersign the result",
        (RecordType::Roll, _) => "post the roll of voters",
        (RecordType::Keys, _) => "announce its keys",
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
