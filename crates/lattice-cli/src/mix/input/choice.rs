//! A voter's ballot as typed: names in order of preference.

use std::collections::HashMap;

use text_files::{excerpt, excerpts};
use tripwire_mixnet::ranked::{BallotStyle, Contest};

use super::folded;

const BLANK: &str = "blank";

/// One rank for each candidate of each contest. A vote is never guessed at: whatever could mean
/// something else is refused.
pub(in crate::mix) fn parse(text: &str, style: &BallotStyle) -> Result<Vec<u16>, String> {
    let mut papers: Vec<_> = style.contests.iter().map(Paper::new).collect();
    let titles = titles(style);
    let mut current = (papers.len() == 1).then_some(0);
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let at = |reason| format!("line {number}: {reason}");
        let is_name = current.is_some_and(|index: usize| papers[index].is_name(line));
        let title = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        match title {
            _ if !is_name && (bare(line).is_empty() || line.starts_with('#')) => {}
            Some(title) if !is_name => current = Some(find_contest(title, &titles).map_err(at)?),
            _ => {
                let unplaced = || at(format!("begin with {}", heading(style, 0)));
                papers[current.ok_or_else(unplaced)?].mark(line).map_err(at)?;
            }
        }
    }
    match papers.iter().position(|paper| paper.places == 0 && !paper.is_blank) {
        Some(_) if papers.len() == 1 => {
            Err(format!("it ranks nobody; to mean that, write {BLANK}"))
        }
        Some(index) => Err(format!("{} needs names, or the word {BLANK}", heading(style, index))),
        None => Ok(papers.into_iter().flat_map(|paper| paper.ranks).collect()),
    }
}

/// The ballot with these ranks, in a form that [`parse`] reads.
pub(in crate::mix) fn spell(mut ranks: &[u16], style: &BallotStyle) -> String {
    let mut lines = Vec::new();
    for (index, contest) in style.contests.iter().enumerate() {
        let own = ranks.split_off(..contest.candidates.len()).unwrap_or_default();
        lines.extend((style.contests.len() > 1).then(|| heading(style, index)));
        let last = own.iter().copied().max().unwrap_or(0);
        lines.extend((last == 0).then(|| BLANK.to_owned()));
        for rank in 1..=last {
            let tied = contest.candidates.iter().zip(own).filter(|&(_, &theirs)| theirs == rank);
            let names: Vec<_> = tied.map(|(name, _)| name.as_str()).collect();
            lines.push(format!("{rank}. {}", names.join(" = ")));
        }
    }
    lines.join("\n")
}

pub(in crate::mix) fn heading(style: &BallotStyle, index: usize) -> String {
    let title = &style.contests[index].title;
    let is_clear = find_contest(title, &titles(style)) == Ok(index) && !title.is_empty();
    if is_clear { format!("[{title}]") } else { format!("[{}]", index + 1) }
}

fn titles(style: &BallotStyle) -> Vec<String> {
    style.contests.iter().map(|contest| folded(&contest.title)).collect()
}

fn find_contest(title: &str, titles: &[String]) -> Result<usize, String> {
    let (count, wanted) = (titles.len(), folded(title));
    let mut named = (0..count).filter(|&at| titles[at] == wanted);
    let number = title.trim().parse().ok().filter(|number| (1..=count).contains(number));
    match (named.next(), named.next(), number) {
        (_, _, Some(number)) => Ok(number - 1),
        (Some(index), None, _) => Ok(index),
        _ => Err(format!("{} is not the title or the number of one contest", excerpt(title))),
    }
}

/// Without the quotes and empty cells that a spreadsheet adds.
fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '“' | '”' | ',' | ';'))
}

/// One contest, as marked so far.
struct Paper<'a> {
    contest: &'a Contest,
    /// `None` for a name that two candidates share.
    names: HashMap<String, Option<usize>>,
    ranks: Vec<u16>,
    places: u16,
    is_blank: bool,
}

impl<'a> Paper<'a> {
    fn new(contest: &'a Contest) -> Self {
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

    fn is_name(&self, text: &str) -> bool {
        matches!(self.look_up(text), Some(Some(_)))
    }

    fn find(&self, name: &str) -> Result<usize, String> {
        if let Some(found) = self.look_up(name) {
            return found.ok_or_else(|| format!("two candidates are {}", excerpt(name)));
        }
        let all = excerpts(&self.contest.candidates);
        Err(format!("{} is not a candidate; they are {all}", excerpt(name.trim())))
    }

    /// A whole name goes before any other reading, since it may hold `>` or begin with a number.
    fn mark(&mut self, line: &str) -> Result<(), String> {
        let names_nobody = !self.is_name(line) && folded(bare(line)) == BLANK;
        if self.is_blank || (names_nobody && self.places > 0) {
            return Err(format!("{BLANK} must stand alone"));
        }
        self.is_blank = names_nobody;
        if names_nobody {
            return Ok(());
        }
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

    /// Takes off a leading `2.` or `2)`, which must agree with the order of the lines.
    fn unnumbered<'t>(&self, line: &'t str) -> Result<&'t str, String> {
        let numbered = line.split_once(['.', ')']).filter(|_| !self.is_name(line));
        match numbered.and_then(|(number, rest)| Some((number.parse::<u64>().ok()?, rest))) {
            None => Ok(line),
            Some((number, rest)) if number == u64::from(self.places) + 1 => Ok(rest),
            Some((number, _)) => Err(format!(
                "this is numbered {number}, but stands in place {}; put your favourite first",
                u64::from(self.places) + 1
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn style(contests: usize) -> BallotStyle {
        let mut chair = Contest::new("Chair", ["Ada", "Lee, Bo", "Chloé", "1. FC > All"]);
        chair.ties = true;
        BallotStyle::new([chair, Contest::new("Levy", ["Yes", "No"])][..contests].to_vec())
    }

    #[test]
    fn every_spelling_gives_the_same_ranks() {
        for text in [
            "Chloé > Ada = Lee, Bo\n1. FC > All",
            "# mine\n\n CHLOE\u{301} ,,\n\"lee,  bo\"=ada\n,,\n1. fc > all",
            "[chair]\n1. Chloé\n2) Ada = Lee, Bo\n3. 1. FC > All",
        ] {
            assert_eq!(parse(text, &style(1)), Ok(vec![2, 2, 1, 3]), "{text:?}");
        }
        assert_eq!(parse("[2]\nNo\n[Chair]\nBlank", &style(2)), Ok(vec![0, 0, 0, 0, 0, 1]));
    }

    #[test]
    fn what_is_spelt_reads_back() {
        for ranks in [vec![2, 2, 1, 3, 0, 0], vec![0, 0, 0, 0, 2, 1]] {
            assert_eq!(parse(&spell(&ranks, &style(2)), &style(2)), Ok(ranks));
        }
    }

    #[test]
    fn a_doubtful_ballot_is_refused() {
        for (contests, text, reason) in [
            (1, "\n", "it ranks nobody"),
            (1, "Ada\nAdda", "line 2: `Adda` is not a candidate; they are `Ada`"),
            (1, "Ada, Chloé", "line 1: `Ada, Chloé` is not a candidate"),
            (1, "Ada > ada", "line 1: `ada` is ranked twice"),
            (1, "2. Ada\n1. Chloé", "line 1: this is numbered 2"),
            (1, "Ada\nblank", "line 2: blank must stand alone"),
            (1, "blank\nAda", "line 2: blank must stand alone"),
            (2, "Ada", "line 1: begin with [Chair]"),
            (2, "[Chair]\nAda", "[Levy] needs names"),
            (2, "[Levy]\nYes = No", "line 2: this contest allows no ties"),
            (2, "[Tax]", "line 1: `Tax` is not the title"),
        ] {
            let error = parse(text, &style(contests)).unwrap_err();
            assert!(error.starts_with(reason), "{text:?}: {error}");
        }
    }
}
