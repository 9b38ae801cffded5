//! All that is wrong with a list, so that one round of corrections will do.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use crate::failure::Failure;
use crate::files;

/// Each kind of slip gets its own room, so that a million of one do not hide the next.
const MOST_REASONS: usize = 100;
const MOST_LINES_OF_A_REASON: usize = 30;

#[derive(Default)]
pub(super) struct Faults {
    /// The first lines of each reason, and how many more it has.
    kept: HashMap<String, (Vec<u64>, u64)>,
    /// Those with any further reason.
    others: u64,
}

impl Faults {
    pub(super) fn add(&mut self, line: u64, reason: String) {
        if self.kept.len() == MOST_REASONS && !self.kept.contains_key(&reason) {
            self.others += 1;
            return;
        }
        match self.kept.entry(reason).or_default() {
            (lines, _) if lines.len() < MOST_LINES_OF_A_REASON => lines.push(line),
            (_, more) => *more += 1,
        }
    }

    /// Fails if there are any, with one line for each reason.
    pub(super) fn require_none(self, path: &Path) -> Result<(), Failure> {
        let (name, mut kept) = (files::name(path).display(), Vec::from_iter(self.kept));
        kept.sort_by(|one, other| (one.1.0[0], &one.0).cmp(&(other.1.0[0], &other.0)));
        let (mut said, mut listed, mut unlisted) = (Vec::new(), Vec::new(), self.others);
        for (reason, (lines, more)) in &kept {
            let mut text = format!("{name}: line {}: {reason}", lines[0]);
            if lines.len() > 1 {
                let rest = Vec::from_iter(lines[1..].iter().map(u64::to_string)).join(", ");
                let more = if *more > 0 { format!(" and {more} more") } else { String::new() };
                let _ = write!(text, " (also on line(s) {rest}{more})");
            }
            said.push(text);
            listed.extend(lines.iter().map(|&line| (line, reason)));
            unlisted += more;
        }
        if said.is_empty() {
            return Ok(());
        } else if self.others > 0 {
            said.push(format!("{name}: {} more fault(s) are not shown", self.others));
        }
        listed.sort();
        let listed = listed.iter().map(|(line, reason)| json!({ "line": line, "reason": reason }));
        let failure = Failure::input(said.join("\n"));
        Err(failure.with("faults", Vec::from_iter(listed)).with("more_faults", unlisted))
    }
}
