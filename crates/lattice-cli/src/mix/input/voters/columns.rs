//! Which column names the voters, and whether a row is one voter with one vote.

use serde::Serialize;
use text_files::{Encoding, Rows, excerpt, heading_key, is_one_of};

use super::faults::Faults;
use super::file::ListFile;
use super::mailbox::{self, is_address};
use crate::failure::Failure;
use crate::mix::input::folded;

/// In order of preference, without spaces or punctuation. Credentials derive from this column, so
/// a new word here could leave a posted roll without them.
const HEADINGS: [&str; 6] = ["email", "emailaddress", "voter", "voterid", "id", "name"];
/// With `--column NUMBER`, these too mark a row as the headings. Any other may be a voter's.
const OTHER_HEADINGS: [&str; 6] = ["mail", "address", "adresse", "contact", "correo", "courriel"];
/// Any heading with one of these in it.
const WEIGHTS: [&str; 4] = ["weight", "votes", "shares", "votingpower"];
/// The weights that mean one vote.
const ONES: [&str; 6] = ["", "1", "1.0", "1,0", "1.00", "1,00"];
/// How many rows of titles may come before the headings.
const MAX_TITLE_ROWS: usize = 20;
const REMARK: &str =
    "this looks like a total or a remark, and not a voter; remove the row or fill it in";

#[derive(clap::Args, Default)]
pub(in crate::mix) struct ListFlags {
    /// The heading or number of the column that tells voters apart [default: email, voter, id or
    /// name]
    #[arg(long)]
    pub(super) column: Option<String>,
    /// A column whose weights or repeated addresses do not matter; may be repeated
    #[arg(long, value_name = "COLUMN")]
    pub(super) ignore_column: Vec<String>,
    /// The list has no headings, and every row is a voter
    #[arg(long)]
    pub(super) no_headings: bool,
    /// The list's encoding, such as windows-1250 [default: UTF-8, or else Windows-1252]
    #[arg(long)]
    pub(super) encoding: Option<Encoding>,
}

/// What a list is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::mix) enum Purpose {
    /// It decides who votes.
    Roll,
    /// The roll has decided that, and with what weight.
    Credentials,
}

/// Each column is called by its heading, or else `column N`.
#[derive(Serialize)]
pub(in crate::mix) struct Taken {
    pub(in crate::mix) column: String,
    pub(in crate::mix) ignored: Vec<String>,
}

pub(super) struct VoterColumns {
    heading: Option<Heading>,
    /// `None` for each row's first cell that holds anything.
    pub(super) key: Option<usize>,
    ignored: Vec<usize>,
    /// Whether the user vouched that a list without headings has none.
    takes_any_name: bool,
    /// The line of each checked column's first filled cell, and whether that holds an address.
    filled: Vec<Option<(u64, bool)>>,
    first_key: Option<usize>,
}

struct Heading {
    line: u64,
    texts: Vec<String>,
    /// The voters' column's, made [`plain`].
    title: String,
    weights: Vec<usize>,
}

impl VoterColumns {
    pub(super) fn find(flags: &ListFlags, file: &ListFile) -> Result<Self, Failure> {
        let mut columns = Self {
            heading: None,
            key: flags.column.as_deref().and_then(number),
            ignored: flags.ignore_column.iter().filter_map(|name| number(name)).collect(),
            takes_any_name: flags.no_headings,
            filled: Vec::new(),
            first_key: None,
        };
        let named = flags.column.as_ref().filter(|_| columns.key.is_none());
        let wanted = named.map_or(HEADINGS.map(str::to_owned).to_vec(), |name| vec![plain(name)]);
        let unwanted: Vec<_> =
            flags.ignore_column.iter().filter(|name| number(name).is_none()).collect();
        let (mut seen, mut faults, mut is_settled) = (0, Faults::default(), false);
        file.each_row(flags.encoding, &mut faults, |line, row| {
            if !is_settled && !flags.no_headings && !row.cells().any(is_address) {
                is_settled = true;
                columns.try_heading(line, row, &wanted, &unwanted)?;
                is_settled = columns.heading.is_some();
            }
            seen += 1;
            Ok(!is_settled && seen <= MAX_TITLE_ROWS)
        })?;
        // With the headings in doubt, whatever else is said would be a guess.
        if columns.heading.is_none() {
            faults.require_none(&file.path)?;
        }
        if columns.key.is_some_and(|key| columns.is_ignored(key)) {
            return Err(Failure::input("--column and --ignore-column name the same column"));
        }
        let is_absent =
            |name: &&String| columns.texts().iter().all(|text| plain(text) != plain(name));
        match named.into_iter().chain(unwanted).find(is_absent) {
            Some(name) => Err(file.refuse(format_args!("no column is headed {}", excerpt(name)))),
            None => Ok(columns),
        }
    }

    fn try_heading(
        &mut self,
        line: u64,
        row: &Rows,
        wanted: &[String],
        unwanted: &[&String],
    ) -> Result<(), String> {
        let titles: Vec<_> = row.cells().map(plain).collect();
        let is_other = |title: &str| title.starts_with("email") || OTHER_HEADINGS.contains(&title);
        let is_numbered = self.key.is_some_and(|key| !row.cell(key).is_empty());
        if !titles.iter().any(|title| wanted.contains(title) || is_numbered && is_other(title)) {
            return Ok(());
        }
        let unwanted: Vec<_> = unwanted.iter().map(|name| plain(name)).collect();
        self.ignored.extend((0..titles.len()).filter(|&at| unwanted.contains(&titles[at])));
        let heeded: Vec<_> = (0..titles.len()).filter(|&at| !self.is_ignored(at)).collect();
        let headed =
            |title: &String| heeded.iter().filter(|&&at| titles[at] == *title).collect::<Vec<_>>();
        let best = wanted.iter().map(headed).find(|columns| !columns.is_empty());
        let key = match (self.key, best.as_deref()) {
            (Some(key), _) | (None, Some(&[&key])) => key,
            (None, Some(&[&twin, ..])) => {
                let title = excerpt(row.cell(twin));
                return Err(format!("two columns are headed {title}; give --column its number"));
            }
            _ => return Err("the voters' column is ignored; choose one with --column".to_owned()),
        };
        let title = titles.get(key).ok_or_else(|| format!("there is no column {}", key + 1))?;
        let is_weight = |&at: &usize| at != key && WEIGHTS.iter().any(|w| titles[at].contains(w));
        self.key = Some(key);
        self.heading = Some(Heading {
            line,
            texts: row.cells().map(str::to_owned).collect(),
            title: title.clone(),
            weights: heeded.into_iter().filter(is_weight).collect(),
        });
        Ok(())
    }

    pub(super) fn texts(&self) -> &[String] {
        self.heading.as_ref().map_or(&[], |heading| &heading.texts)
    }

    /// 0 if there are no headings.
    pub(super) fn heading_line(&self) -> u64 {
        self.heading.as_ref().map_or(0, |heading| heading.line)
    }

    pub(super) fn is_ignored(&self, column: usize) -> bool {
        self.ignored.contains(&column)
    }

    pub(super) fn taken(&self) -> Taken {
        let texts = self.texts();
        let text = |column: usize| texts.get(column).filter(|text| !text.is_empty());
        let label = |column| text(column).cloned().unwrap_or(format!("column {}", column + 1));
        let key = self.first_key.unwrap_or(0);
        let others = (0..texts.len().max(self.filled.len())).filter(|&column| {
            column != key
                && (text(column).is_some() || matches!(self.filled.get(column), Some(Some(_))))
        });
        Taken { column: label(key), ignored: others.map(label).collect() }
    }

    pub(super) fn key_of(&self, row: &Rows) -> usize {
        let is_filled = |&column: &usize| !row.cell(column).is_empty() && !self.is_ignored(column);
        self.key.or_else(|| (0..row.width()).find(is_filled)).unwrap_or(row.width())
    }

    /// The column that names this row's voter, or `None` for the headings and the titles above.
    pub(super) fn voter_in(
        &mut self,
        line: u64,
        row: &Rows,
        purpose: Purpose,
    ) -> Result<Option<usize>, String> {
        let key = self.key_of(row);
        let cell = row.cell(key);
        if line <= self.heading_line() {
            if purpose == Purpose::Roll && is_address(cell) {
                return Err(format!(
                    "{} is above the headings; move it down, or if it is no voter's begin the \
                     line with `# `",
                    excerpt(cell)
                ));
            }
            return Ok(None);
        }
        match &self.heading {
            Some(heading) => heading.check(row, cell),
            None => self.check_unheaded(row, key),
        }?;
        if cell.contains(char::is_control) {
            return Err("the voter's name holds a line break or another control character".into());
        } else if purpose == Purpose::Roll {
            self.check_new_voter(row, key)?;
        }
        self.check_addresses(line, row, key, purpose)?;
        self.first_key.get_or_insert(key);
        Ok(Some(key))
    }

    /// A roll that is already posted may hold any of these, and must still get its credentials.
    fn check_new_voter(&self, row: &Rows, key: usize) -> Result<(), String> {
        let is_not_one = |&at: &usize| !self.is_ignored(at) && !ONES.contains(&row.cell(at));
        let weight = match &self.heading {
            Some(heading) => heading.weights.iter().copied().find(is_not_one),
            None => (key + 1..row.width()).filter(is_not_one).find(|&at| is_number(row.cell(at))),
        };
        let cell = row.cell(key);
        if let Some(column) = weight {
            let (weight, number) = (excerpt(row.cell(column)), column + 1);
            Err(format!(
                "{weight} may be a weight, but each voter gets one vote; if that is right, give \
                 --ignore-column {number}"
            ))
        } else if is_comment(cell) || !self.is_ignored(0) && is_comment(row.cell(0)) {
            let advice = "begin the line with `# `, with the space, or remove the `#`";
            Err(format!("this may be a comment; {advice}"))
        } else if mailbox::are_several(cell) {
            let advice = "give each voter a line, and one address";
            Err(format!("{} holds several addresses; {advice}", excerpt(cell)))
        } else {
            Ok(())
        }
    }

    /// A column that has addresses in only some rows may have a heading among its voters.
    fn check_addresses(
        &mut self,
        line: u64,
        row: &Rows,
        key: usize,
        purpose: Purpose,
    ) -> Result<(), String> {
        let checked = match &self.heading {
            Some(heading) if HEADINGS.contains(&&*heading.title) => return Ok(()),
            Some(_) => key..key + 1,
            None => 0..row.width(),
        };
        self.filled.resize(self.filled.len().max(checked.end), None);
        for column in checked.filter(|&column| !row.cell(column).is_empty()) {
            let is_address = row.cell(column).contains('@');
            let (first, was_address) = *self.filled[column].get_or_insert((line, is_address));
            // Where voters go by name, only the addresses beside them can betray a heading.
            let matters = column == key || !row.cell(key).contains('@') && !self.is_ignored(column);
            if purpose == Purpose::Roll && matters && is_address != was_address {
                return Err(format!(
                    "column {} holds addresses, but not on line {}; correct or remove that row, or \
                     if it has the headings give --column the voters' heading and no --no-headings",
                    column + 1,
                    if is_address { first } else { line }
                ));
            }
        }
        Ok(())
    }

    fn check_unheaded(&self, row: &Rows, key: usize) -> Result<(), String> {
        let (cell, is_address) = (row.cell(key), is_address(row.cell(key)));
        let mut others = (0..row.width())
            .filter(|&column| column != key && !self.is_ignored(column))
            .map(|column| row.cell(column));
        let is_someone_else = |other: &str| match is_address {
            true => mailbox::all_in(other).iter().any(|one| !mailbox::all_in(cell).contains(one)),
            false => !other.is_empty(),
        };
        let is_unsure = !is_address && !self.takes_any_name;
        let reason = if is_unsure && self.key.is_some() {
            "this is no e-mail address; if the row has the headings, give --column the heading \
             instead of its number, and if every row is a voter, add --no-headings"
        } else if is_unsure {
            "this is no e-mail address, and no heading is email, voter, id or name; give --column \
             the voters' heading or the addresses' number, or --no-headings if every row is a voter"
        } else if !is_address && is_remark(row, cell) {
            REMARK
        } else if self.key.is_none() && others.any(is_someone_else) {
            "the row may name several voters; give each a line, or choose one with --column"
        } else {
            return Ok(());
        };
        Err(reason.to_owned())
    }
}

impl Heading {
    fn check(&self, row: &Rows, cell: &str) -> Result<(), String> {
        let width = self.texts.len();
        let reason = if row.cells().skip(width).any(|cell| !cell.is_empty()) {
            "the row has more cells than there are headings; put a name with a comma in quotes"
        } else if cell.is_empty() {
            "the cell that names the voter is empty"
        } else if !cell.contains('@') && plain(cell) == self.title {
            "the headings are repeated"
        } else if self.title.starts_with("email") && !is_address(cell) {
            return Err(format!("{} is not an e-mail address", excerpt(cell)));
        } else if is_remark(row, cell) || (row.width() == 1 && width > 1 && !is_address(cell)) {
            REMARK
        } else {
            return Ok(());
        };
        Err(reason.to_owned())
    }
}

fn is_remark(row: &Rows, cell: &str) -> bool {
    let first = row.filled().next().unwrap_or_default();
    let word = first.split([' ', ':']).next().unwrap_or_default();
    is_one_of(word, &["total", "totals", "subtotal"]) || !cell.contains(char::is_alphanumeric)
}

/// `#1042` may be a member's number.
fn is_comment(cell: &str) -> bool {
    let is_id = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()) && !rest.contains('@');
    cell.strip_prefix('#').is_some_and(|rest| !is_id(rest))
}

fn is_number(cell: &str) -> bool {
    cell.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ',' | '-'))
}

/// A column's index, if this is its number. A longer number is a heading, such as a year.
fn number(name: &str) -> Option<usize> {
    name.trim().parse::<usize>().ok().filter(|&number| number < 1000)?.checked_sub(1)
}

fn plain(heading: &str) -> String {
    let letters = heading_key(&folded(heading));
    if letters.is_empty() { heading.to_owned() } else { letters }
}
