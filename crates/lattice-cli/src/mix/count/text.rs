//! A count for a terminal.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;
use safe_text::printable;
use tripwire_mixnet::audit::Report;
use unicode_width::UnicodeWidthStr;

use super::Results;
use crate::mix::figures::{Counted, Share};
use crate::mix::show::REHEARSAL;
use crate::mix::tally::rounds::{self, Cell, Fate, Table};
use crate::mix::tally::{Question, assurance, outcome, turnout};

const LINE: usize = 80;
/// In the rounds, a longer name is cut short.
const NAME: usize = 24;
/// Room for `Round 100`, or for a figure in the hundreds with its two decimals.
const LEAST_COLUMN: usize = 9;

impl Display for Results<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (tally, report) = (&self.tally, self.board.and_then(|it| it.judged.verdict.report()));
        if !tally.title.is_empty() {
            writeln!(f, "{}", printable(&tally.title))?;
        }
        if self.board.is_some_and(|board| board.judged.is_rehearsal()) {
            writeln!(f, "{REHEARSAL}")?;
        }
        if self.is_hypothetical {
            writeln!(f, "This is not the election's result, as --seats changes its seats.")?;
        }
        let remarks = if let Some(report) = report {
            write!(f, "Turnout: {}", turnout::turnout(report))?;
            turnout::remarks(report)
        } else {
            write!(f, "Turnout: {}", Counted(tally.ballots + tally.spoilt, "ballot"))?;
            Vec::from_iter(turnout::spoilt(tally.spoilt))
        };
        remarks.iter().try_for_each(|remark| write!(f, "\n{remark}"))?;

        for question in &tally.questions {
            writeln!(f, "\n")?;
            let title = printable(&question.contest.title);
            match (tally.has_several, title.is_empty()) {
                (true, true) => writeln!(f, "Question {}", question.number)?,
                (true, false) => writeln!(f, "Question {}: {title}", question.number)?,
                (false, false) if question.contest.title != tally.title => writeln!(f, "{title}")?,
                (false, _) => {}
            }
            write_winners(question, f)?;
            if self.board.is_none() && question.contest.seats.is_none() {
                write!(f, "\nThe file states no seats. For more than 1, add --seats N.")?;
            }
            write_totals(question, f)?;
            write_rounds(question, f)?;
        }

        let Some(board) = self.board else { return Ok(()) };
        write!(f, "\n\nHow sure the result is\n{}", wrapped(board.judged.headline()))?;
        match report {
            Some(report) => self.write_assurance(report, f),
            None => f.write_str("\nThis is the true count, and not the posted one."),
        }
    }
}

impl Results<'_> {
    fn write_assurance(&self, report: &Report, f: &mut Formatter<'_>) -> fmt::Result {
        for question in &self.tally.questions {
            let assurance::Standing { label, reason, .. } = assurance::standing(question, report);
            let which = self.tally.has_several.then(|| format!("Question {}: ", question.number));
            let words = format!("{}{label}. {reason}", which.unwrap_or_default());
            write!(f, "\n\n{}", wrapped(words))?;
        }
        let reservations = assurance::reservations(report).into_iter();
        let reservations = reservations.map(|(fact, meaning)| format!("{fact} {meaning}"));
        (reservations.chain(assurance::in_general(report)))
            .try_for_each(|paragraph| write!(f, "\n\n{}", wrapped(paragraph)))
    }
}

fn write_winners(question: &Question, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str(outcome::label(question))?;
    match question.names(&question.count.winners).as_slice() {
        [] => {}
        [winner] => write!(f, ": {}", printable(winner))?,
        several => {
            f.write_str(":")?;
            several.iter().try_for_each(|winner| write!(f, "\n  {}", printable(winner)))?;
        }
    }
    outcome::caveat(question).iter().try_for_each(|caveat| write!(f, "\n{}", wrapped(caveat)))?;
    write!(f, "\n{}", wrapped(outcome::method(question)))
}

fn write_totals(question: &Question, f: &mut Formatter<'_>) -> fmt::Result {
    let mut rows = vec![vec![String::new(), outcome::unit(question).into(), "Share".into()]];
    rows.extend(question.totals().into_iter().map(|(candidate, total)| {
        let (name, share) = (printable(question.name(candidate)), Share(total, question.answered));
        vec![name, HumanCount(total).to_string(), share.to_string()]
    }));
    write!(f, "\n\n{}", figures(&rows))?;
    outcome::remarks(question).iter().try_for_each(|remark| write!(f, "\n{}", wrapped(remark)))
}

fn write_rounds(question: &Question, f: &mut Formatter<'_>) -> fmt::Result {
    if question.count.rounds.is_empty() {
        return Ok(());
    }
    let names = short_names(question);
    let first = names.iter().map(|name| name.width()).fold("Exhausted".len(), usize::max);
    let figure = format!("{}.00 +", HumanCount(question.answered)).len().max(LEAST_COLUMN);
    for table in rounds::tables(question, (LINE.saturating_sub(first) / (figure + 2)).max(1)) {
        write!(f, "\n\n{}", figures(&rows(&table, &names)))?;
        for index in table.rounds {
            let story = format!("Round {}: {}", index + 1, rounds::story(question, index));
            write!(f, "\n{}", wrapped(story))?;
        }
    }
    write!(f, "\n\n{}", wrapped(format_args!("+ is elected, and - defeated. {}", rounds::LEGEND)))
}

fn rows(table: &Table, names: &[String]) -> Vec<Vec<String>> {
    let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
    let cell = |Cell { votes, fate }: &Cell| match fate {
        Some(Fate::Elected) => format!("{votes} +"),
        Some(Fate::Defeated) => format!("{votes} -"),
        None => format!("{votes}  "),
    };
    let unmarked = |figures: &[String]| figures.iter().map(|it| format!("{it}  ")).collect();
    let numbers = table.rounds.clone().map(|index| format!("Round {}  ", index + 1));
    let mut rows = vec![row("", numbers.collect())];
    rows.extend(table.candidates.iter().map(|(candidate, cells)| {
        row(&names[usize::from(*candidate)], cells.iter().map(cell).collect())
    }));
    rows.extend([
        row("Exhausted", unmarked(&table.exhausted)),
        row("Quota", unmarked(&table.quota)),
    ]);
    rows
}

/// Each candidate's name, cut short unless two would then read the same.
fn short_names(question: &Question) -> Vec<String> {
    let whole = Vec::from_iter(question.contest.candidates.iter().map(|name| printable(name)));
    let short = |name: &String| match name.width() {
        ..=NAME => name.clone(),
        _ => {
            let starts = name.char_indices().map(|(end, _)| &name[..end]);
            let start = starts.take_while(|start| start.width() < NAME).last();
            format!("{}…", start.unwrap_or_default())
        }
    };
    let short = Vec::from_iter(whole.iter().map(short));
    if BTreeSet::from_iter(&short).len() == short.len() { short } else { whole }
}

/// Rows of equal length: a name on the left, and figures flush right.
fn figures(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows[0].len()).map(width));
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let room = " ".repeat(width - cell.width());
            if column == 0 { format!("{cell}{room}") } else { format!("  {room}{cell}") }
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    Vec::from_iter(rows.iter().map(line)).join("\n")
}

/// Breaks a paragraph at spaces.
fn wrapped(paragraph: impl Display) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.to_string().split(' ') {
        match lines.last_mut().filter(|line| line.width() + 1 + word.width() <= LINE) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
