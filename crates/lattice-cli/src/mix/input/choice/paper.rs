//! One contest of a typed ballot.

use std::collections::HashMap;

use text_files::{excerpt, excerpts};
use tripwire_mixnet::ranked::{Contest, Kind};

use crate::mix::input::folded;

pub(super) const BLANK: &str = "blank";
/// What may stand between chosen names.
const JOINERS: [char; 2] = [',', ';'];

/// Without the quotes and empty cells that a spreadsheet adds.
pub(super) fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '“' | '”' | ',' | ';'))
}

/// One contest, as marked so far.
pub(super) struct Paper<'a> {
    contest: &'a Contest,
    /// `None` for a name that two candidates share.
    names: HashMap<String, Option<usize>>,
    pub(super) ranks: Vec<u16>,
    /// The ranks given, or the names chosen.
    places: u16,
    is_blank: bool,
}

impl<'a> Paper<'a> {
    pub(super) fn new(contest: &'a Contest) -> Self {
        let mut names = HashMap::new();
        for (index, name) in contest.candidates.iter().enumerate() {
            names.entry(folded(name)).and_modify(|one| *one = None).or_insert(Some(index));
        }
        Self {
            contest,
            ranks: vec![0; contest.candidates.len()],
            names,
            places: 0,
            is_blank: false,
        }
    }

    fn look_up(&self, name: &str) -> Option<&Option<usize>> {
        self.names.get(&folded(name)).or_else(|| self.names.get(&folded(bare(name))))
    }

    pub(super) fn is_name(&self, text: &str) -> bool {
        matches!(self.look_up(text), Some(Some(_)))
    }

    fn find(&self, name: &str) -> Result<usize, String> {
        if let Some(found) = self.look_up(name) {
            return found.ok_or_else(|| format!("two candidates are {}", excerpt(name)));
        }
        let all = excerpts(&self.contest.candidates);
        let name = excerpt(name.trim());
        Err(match self.contest.kind {
            Kind::YesNo => {
                format!("{name} is not an answer; they are {all}, or {BLANK} to abstain")
            }
            _ => format!("{name} is not a candidate; they are {all}"),
        })
    }

    /// What it still needs, once the whole ballot is read.
    pub(super) fn lack(&self) -> Option<String> {
        let (least, chosen) = (self.contest.kind.choices().map_or(1, |(min, _)| min), self.places);
        let needed = match self.contest.kind {
            _ if self.is_blank || chosen >= least => return None,
            Kind::YesNo => format!("one of {}", excerpts(&self.contest.candidates)),
            _ if least > 1 => format!("at least {least} names, not {chosen}"),
            _ => "names".to_owned(),
        };
        Some(format!("needs {needed}, or the word {BLANK}"))
    }

    /// A whole name goes before any other reading, since it may hold `>` or begin with a number.
    pub(super) fn mark(&mut self, line: &str) -> Result<(), String> {
        let names_nobody = !self.is_name(line) && folded(bare(line)) == BLANK;
        if self.is_blank || (names_nobody && self.places > 0) {
            return Err(format!("{BLANK} must stand alone"));
        }
        self.is_blank = names_nobody;
        match self.contest.kind.choices() {
            _ if names_nobody => Ok(()),
            Some((_, most)) => self.choose(line, most),
            None => self.rank(line),
        }
    }

    fn choose(&mut self, line: &str, most: u16) -> Result<(), String> {
        for name in self.joined(line)? {
            let (candidate, name) = (self.find(name)?, excerpt(name.trim()));
            if self.contest.withdrawn.contains(&(candidate as u16)) {
                return Err(format!("{name} has withdrawn"));
            } else if std::mem::replace(&mut self.ranks[candidate], 1) != 0 {
                return Err(format!("{name} is chosen twice"));
            } else if self.places == most {
                return Err(format!("{name} is one too many; choose at most {most}"));
            }
            self.places += 1;
        }
        Ok(())
    }

    /// The names on a line of a contest that is not ranked.
    fn joined<'t>(&self, line: &'t str) -> Result<Vec<&'t str>, String> {
        if self.look_up(line).is_some() {
            return Ok(vec![line]);
        }
        // Its parts could be other candidates' names.
        let squeezed = |text: &str| folded(text).replace(' ', "");
        let whole = squeezed(line);
        let is_split = |name: &&String| name.contains(JOINERS) && whole.contains(&squeezed(name));
        if let Some(name) = self.contest.candidates.iter().find(is_split) {
            return Err(format!("put {} on a line of its own", excerpt(name)));
        }
        let names = Vec::from_iter(line.split(JOINERS).filter(|name| !bare(name).is_empty()));
        let is_ranking = |name: &&str| {
            !self.is_name(name)
                && (name.contains(['>', '=']) || self.numbered(name.trim()).is_some())
        };
        if names.iter().any(is_ranking) {
            return Err(
                "this contest is not ranked; write one name a line, or join them by commas"
                    .to_owned(),
            );
        }
        Ok(names)
    }

    fn rank(&mut self, line: &str) -> Result<(), String> {
        let line = self.unnumbered(line)?;
        for place in self.split(line, '>') {
            let tied = self.split(place, '=');
            if tied.len() > 1 && !self.contest.ties {
                return Err("this contest allows no ties".to_owned());
            }
            self.places += 1;
            for name in tied {
                let candidate = self.find(name)?;
                if std::mem::replace(&mut self.ranks[candidate], self.places) != 0 {
                    return Err(format!("{} is ranked twice", excerpt(name.trim())));
                }
            }
        }
        Ok(())
    }

    fn split<'t>(&self, text: &'t str, sign: char) -> Vec<&'t str> {
        if self.is_name(text) { vec![text] } else { text.split(sign).collect() }
    }

    /// A leading `2.` or `2)`, and the rest.
    fn numbered<'t>(&self, line: &'t str) -> Option<(u64, &'t str)> {
        let (number, rest) = line.split_once(['.', ')']).filter(|_| !self.is_name(line))?;
        Some((number.parse().ok()?, rest))
    }

    /// Takes off the number, which must agree with the order of the lines.
    fn unnumbered<'t>(&self, line: &'t str) -> Result<&'t str, String> {
        match self.numbered(line) {
            None => Ok(line),
            Some((number, rest)) if number == u64::from(self.places) + 1 => Ok(rest),
            Some((number, _)) => Err(format!(
                "this is numbered {number}, but stands in place {}; put your favourite first",
                u64::from(self.places) + 1
            )),
        }
    }
}
