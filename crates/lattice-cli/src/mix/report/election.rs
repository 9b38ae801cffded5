//! Which election the page is about.

use std::fmt::{self, Formatter};

use indicatif::HumanCount;
use tripwire_mixnet::audit::Subject;
use tripwire_mixnet::{Fingerprint, Manifest, Revoting};

use super::text::Text;
use crate::mix::figures::Counted;

pub(super) fn identity(
    f: &mut Formatter<'_>,
    subject: Option<&Subject>,
    pinned: Option<Fingerprint>,
) -> fmt::Result {
    if subject.is_none() && pinned.is_none() {
        return Ok(());
    }
    writeln!(f, "<section>\n<h2>Which election</h2>")?;
    match pinned.or(subject.and_then(|subject| subject.fingerprint)) {
        Some(fingerprint) => {
            let advice = if pinned.is_some() {
                "<p>The audit was told to accept only the election with this fingerprint. It \
                 should be the one that the officials announced.</p>"
            } else {
                "<p class='caution'><strong>Compare this fingerprint with the one that the \
                 officials announced.</strong> The audit was not given one. Anyone can make up an \
                 election, so this verdict says nothing about yours unless the two are equal.</p>"
            };
            write!(f, "{advice}\n<p class='fingerprint'><code>")?;
            // The groups have no spaces between them, so that a copy pastes as one word.
            for group in fingerprint.as_bytes().chunks(4) {
                write!(f, "<span>{}</span>", hex::encode(group))?;
            }
            writeln!(f, "</code></p>")?;
        }
        None => writeln!(
            f,
            "<p class='caution'>Voting has not started in this record, so it has no fingerprint \
             yet to compare with an announced one.</p>"
        )?,
    }
    if let Some(subject) = subject {
        terms(f, &subject.manifest)?;
    }
    writeln!(f, "</section>")
}

fn terms(f: &mut Formatter<'_>, manifest: &Manifest) -> fmt::Result {
    let (terms, officials) = (manifest.terms(), manifest.officials());
    writeln!(f, "<dl>")?;
    if let Some([contest]) = terms.style.as_ref().map(|style| style.contests.as_slice())
        && !contest.title.is_empty()
    {
        writeln!(f, "<dt>Title</dt><dd><q>{}</q></dd>", Text(&contest.title))?;
    }
    let revoting = match terms.revoting {
        Revoting::Last { cap } => {
            format!("The last ballot counts, of at most {}", HumanCount(cap.into()))
        }
        _ => "Not allowed".to_owned(),
    };
    writeln!(
        f,
        "<dt>Shuffled by</dt><dd>{} and {}</dd>\n\
         <dt>Trip wires</dt><dd>{} from each auditor</dd>\n\
         <dt>Voting again</dt><dd>{revoting}</dd>\n<dt>Encryption</dt><dd>{}</dd>\n</dl>",
        Counted(officials.auditors.len() as u64, "auditor"),
        Counted(officials.servers.len() as u64, "mix server"),
        HumanCount(terms.tripwires.into()),
        terms.suite,
    )
}

pub(super) fn contests(f: &mut Formatter<'_>, manifest: &Manifest) -> fmt::Result {
    let Some(style) = &manifest.terms().style else { return Ok(()) };
    writeln!(
        f,
        "<section>\n<h2>On the ballot paper</h2>\n<p>The titles and names are as the \
         administrator wrote them. Their order is that of the ballot paper, not a result.</p>"
    )?;
    for (contest, number) in style.contests.iter().zip(1..) {
        match contest.title.as_str() {
            "" => write!(f, "<h3>Contest {number}"),
            title => write!(f, "<h3><q>{}</q>", Text(title)),
        }?;
        if let Some(seats) = contest.seats {
            write!(f, " <span class='aside'>{}</span>", Counted(seats.into(), "seat"))?;
        }
        writeln!(f, "</h3>\n<ul class='names'>")?;
        for (index, name) in (0..=u16::MAX).zip(&contest.candidates) {
            let withdrawn = contest.withdrawn.binary_search(&index).is_ok();
            let mark = if withdrawn { " <em class='aside'>withdrawn</em>" } else { "" };
            writeln!(f, "<li>{}{mark}</li>", Text(name))?;
        }
        writeln!(f, "</ul>")?;
    }
    writeln!(f, "</section>")
}
