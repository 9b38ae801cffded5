//! The frame of the page, and the sections that every verdict has.

use std::fmt::{self, Display, Formatter};

use tripwire_mixnet::audit::Subject;
use tripwire_mixnet::{Fingerprint, Verdict};

use super::{accepted, election, findings};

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
    "The published ballots are what the last shuffle held, without the trip wires.",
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

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (class, headline) = match self.verdict {
            Verdict::Accept(_) => ("accept", "Accepted: every check passed"),
            Verdict::Blame(_) => ("blame", "Rejected: a rule was broken"),
            Verdict::Damaged(_) => ("damaged", "Not checked: this copy is damaged or wrong"),
            Verdict::Incomplete(waiting) if waiting.aborted.is_empty() => {
                ("incomplete", "Incomplete: the election is not finished")
            }
            Verdict::Incomplete(_) => ("incomplete", "Incomplete: the election was stopped"),
        };
        writeln!(
            f,
            "{OPENING}<html lang='en'>\n<head>\n<meta charset='utf-8'>\n\
             <meta http-equiv='Content-Security-Policy' \
             content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
             <title>Election audit. {headline}</title>\n<style>\n{}</style>\n</head>\n<body>\n\
             <main>\n<section class='verdict {class}'>\n<p class='label'>Election audit</p>\n\
             <h1>{headline}</h1>",
            include_str!("style.css")
        )?;
        match self.verdict {
            Verdict::Accept(report) => accepted::summary(f, report),
            Verdict::Blame(blame) => findings::blame(f, blame),
            Verdict::Damaged(damage) => findings::damage(f, damage),
            Verdict::Incomplete(waiting) => findings::waiting(f, waiting),
        }?;
        writeln!(f, "</section>")?;

        election::identity(f, self.subject, self.pinned)?;
        if let Verdict::Accept(report) = self.verdict {
            accepted::balance(f, report)?;
            accepted::layers(f, report)?;
            accepted::risk(f, report)?;
        }
        if let Some(subject) = self.subject {
            election::contests(f, &subject.manifest)?;
        }
        self.rules(f)?;
        self.closing(f)?;
        writeln!(f, "</main>\n</body>\n</html>")
    }
}

impl Page<'_> {
    fn rules(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let outcome = match self.verdict {
            Verdict::Accept(_) => "All eight rules hold.",
            Verdict::Blame(_) => "The audit stops at the first broken rule that it finds.",
            Verdict::Damaged(_) => "These rules can be judged only on a sound copy.",
            Verdict::Incomplete(_) => "What has been posted so far breaks none of these rules.",
        };
        writeln!(f, "<section>\n<h2>What the audit checks</h2>\n<p>{outcome}</p>\n<ol>")?;
        for (rule, number) in RULES.iter().zip(1..) {
            match self.verdict {
                Verdict::Blame(blame) if blame.rule == number => {
                    writeln!(f, "<li><strong class='broken'>Broken:</strong> {rule}</li>")
                }
                _ => writeln!(f, "<li>{rule}</li>"),
            }?;
        }
        writeln!(
            f,
            "</ol>\n<p>It cannot tell whether the right people were given credentials, whether a \
             voter’s device sealed the vote that the voter chose, or whether the board turned \
             voters away. It does not count the votes.</p>\n</section>"
        )
    }

    fn closing(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "<section>\n<h2>Words on this page</h2>\n<dl>")?;
        for (word, meaning) in WORDS {
            writeln!(f, "<dt>{word}</dt><dd>{meaning}</dd>")?;
        }
        writeln!(
            f,
            "</dl>\n</section>\n<section>\n<h2>Check it yourself</h2>\n\
             <p>This page is not signed, so it is only as trustworthy as whoever gave it to you. \
             The audit needs no secret. With a copy of the board and the announced fingerprint, \
             anyone can repeat it:</p>\n\
             <p><code>lattice mix verify COPY --fingerprint FINGERPRINT</code></p>\n\
             <p class='aside'>Written by lattice {}. Neither this software nor the design of its \
             mix net has had outside review.</p>\n</section>",
            env!("CARGO_PKG_VERSION")
        )
    }
}
