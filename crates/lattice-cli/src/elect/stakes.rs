//! Stakes, from the roster or a CSV file, and `lattice elect stakes`.

use std::path::{Path, PathBuf};

use lattice_net::{Member, PartyId, Roster};
use serde_json::json;
use text_files::{Lines, Rows};

use crate::console::{Console, table};
use crate::failure::{Failure, Status};
use crate::{files, roster};

const FILE_LIMIT: usize = 4 << 20;
const PARTY_TITLES: [&str; 3] = ["name", "validator", "party"];
const STAKE_TITLES: [&str; 3] = ["stake", "stakes", "weight"];

/// Print each validator's stake and chance, as `lattice elect run` would take them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice elect stakes --roster roster.toml --stakes stakes.csv")]
pub(super) struct Arguments {
    /// The roster (- for standard input)
    #[arg(long, value_name = "FILE")]
    roster: PathBuf,
    /// A CSV file of names and stakes (- for standard input) [default: the roster's, or equal ones]
    #[arg(long, value_name = "FILE")]
    stakes: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let file = arguments.stakes.as_deref();
    files::check_inputs([arguments.roster.as_path()].into_iter().chain(file))?;
    let roster = roster::read(&arguments.roster)?;
    let stakes = of_roster(&roster, file)?;
    let total = stakes.iter().map(|&stake| stake as f64).sum::<f64>();
    let members = || roster.members().iter().zip(&stakes);
    let row = |(Member { party, name, .. }, &stake): (&Member, &u64)| {
        let chance = match 100.0 * stake as f64 / total {
            ..0.01 if stake > 0 => "<0.01%".to_owned(),
            percent => format!("{percent:.2}%"),
        };
        vec![party.number().to_string(), name.clone(), stake.to_string(), chance]
    };
    let entry = |(member, stake): (&Member, _)| json!({ "party": member.party.number(), "name": member.name, "stake": stake });
    console.result(
        table(&["party", "name", "stake", "chance"], members().map(row)),
        &json!({ "parties": Vec::from_iter(members().map(entry)) }),
    )?;
    Ok(Status::Success)
}

/// Those of the file, or else the roster's own, or else equal ones.
pub(super) fn of_roster(roster: &Roster, file: Option<&Path>) -> Result<Vec<u64>, Failure> {
    let (parties, members) = (Validators::Named(roster), roster.members());
    match file {
        Some(path) => read(path, &parties),
        None if members.iter().all(|member| member.stake.is_none()) => Ok(vec![1; members.len()]),
        None => complete(members.iter().map(|member| member.stake).collect(), &parties)
            .map_err(|reason| Failure::input(reason).about("the roster")),
    }
}

/// The stakes after a change. Unequal ones never become equal because a file was forgotten.
pub(super) fn next(
    present: Vec<u64>,
    next_roster: Option<&Roster>,
    roster: &Roster,
    file: Option<&Path>,
) -> Result<Vec<u64>, Failure> {
    let has_none = |roster: &Roster| roster.members().iter().all(|member| member.stake.is_none());
    match (next_roster, file) {
        (None, None) => Ok(present),
        (Some(next), None)
            if has_none(next) && present.iter().any(|&stake| stake != present[0]) =>
        {
            let reason = "it has no stakes, and the present ones are not equal; give --next-stakes";
            Err(Failure::input(reason).about("--next-roster"))
        }
        _ => of_roster(next_roster.unwrap_or(roster), file),
    }
}

/// Whom a file may name.
pub(super) enum Validators<'a> {
    Numbered(u16),
    Named(&'a Roster),
}

impl Validators<'_> {
    fn count(&self) -> u16 {
        match self {
            Self::Numbered(count) => *count,
            Self::Named(roster) => roster.members().len() as u16,
        }
    }

    fn find(&self, cell: &str) -> Result<PartyId, String> {
        let numbered =
            || PartyId::all(self.count()).find(|p| Ok(p.number().into()) == number(cell));
        match self {
            _ if cell.is_empty() => Err("it names no party".to_owned()),
            Self::Numbered(count) => numbered()
                .ok_or_else(|| format!("{cell:?} is not a party's number, from 1 to {count}")),
            Self::Named(roster) => (roster.find(cell).map(|member| member.party))
                .or_else(numbered)
                .ok_or_else(|| format!("the roster has no party {cell:?}")),
        }
    }

    fn name(&self, party: PartyId) -> String {
        match self {
            Self::Numbered(_) => party.to_string(),
            Self::Named(roster) => roster.members()[party.index()].to_string(),
        }
    }
}

pub(super) fn read(path: &Path, parties: &Validators<'_>) -> Result<Vec<u64>, Failure> {
    parse(&files::read(path, FILE_LIMIT)?, parties).map_err(|reason| files::refuse(path, reason))
}

/// A forgotten validator must not silently get no chance.
fn complete(stakes: Vec<Option<u64>>, parties: &Validators<'_>) -> Result<Vec<u64>, String> {
    if let Some(party) = PartyId::all(parties.count()).find(|party| stakes[party.index()].is_none())
    {
        return Err(format!(
            "{} has no stake; give it 0 if it is never to lead",
            parties.name(party)
        ));
    }
    if stakes.iter().all(|&stake| stake == Some(0)) {
        return Err("every stake is 0, so nobody can win".to_owned());
    }
    Ok(stakes.into_iter().flatten().collect())
}

/// The rows that hold anything, with their line numbers.
fn rows(bytes: &[u8]) -> Result<Vec<(u64, Vec<String>)>, text_files::Error> {
    let (mut row, mut lines) =
        (Rows::detect(&mut Lines::new(bytes, None)?), Lines::new(bytes, None)?);
    let mut found = Vec::new();
    while let Some(line) = row.advance_to_data(&mut lines)? {
        found.push((line, row.cells().map(str::to_owned).collect()));
    }
    Ok(found)
}

/// The columns of the party and the stake, if this row is a header.
fn header(row: &[String], parties: &Validators<'_>) -> Option<(usize, usize)> {
    let column = |title: &&str| row.iter().position(|cell| cell.eq_ignore_ascii_case(title));
    let party = match parties {
        Validators::Named(_) => PARTY_TITLES.iter().find_map(column),
        Validators::Numbered(_) => PARTY_TITLES.iter().rev().find_map(column),
    };
    party.zip(STAKE_TITLES.iter().find_map(column))
}

fn parse(bytes: &[u8], parties: &Validators<'_>) -> Result<Vec<u64>, String> {
    let rows = rows(bytes).map_err(|error| error.to_string())?;
    let mut rest = rows.iter();
    let titled = rest.find_map(|(_, row)| Some((header(row, parties)?, row.len())));
    let ((party_column, stake_column), width) = titled.unwrap_or(((0, 1), 2));
    let (rows, hint) = match titled {
        Some(_) => (rest.as_slice(), ""),
        None => (rows.as_slice(), "; a header names the columns party and stake"),
    };

    let mut found = vec![None::<(u64, u64)>; parties.count().into()];
    for (line, row) in rows {
        if row.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| cell.starts_with('#')) {
            continue;
        }
        let at = |reason| format!("line {line}: {reason}");
        if row.iter().skip(width).any(|cell| !cell.is_empty()) {
            let reason =
                format!("it has more than {width} cells; write stakes without commas{hint}");
            return Err(at(reason));
        }
        let cell = |column: usize| row.get(column).map_or("", String::as_str);
        let party = parties.find(cell(party_column)).map_err(|reason| at(reason + hint))?;
        let stake = number(cell(stake_column)).map_err(at)?;
        if let Some((first, _)) = found[party.index()].replace((*line, stake)) {
            return Err(at(format!(
                "{} already has a stake, on line {first}",
                parties.name(party)
            )));
        }
    }
    complete(found.iter().map(|entry| entry.map(|(_, stake)| stake)).collect(), parties)
}

/// A whole number as a spreadsheet shows it. `1,000` is a thousand in one country and one in
/// another, so it is refused.
fn number(cell: &str) -> Result<u64, String> {
    let whole = match cell.rsplit_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole,
        _ => cell,
    };
    let groups = Vec::from_iter(whole.split([' ', '\u{a0}', '\u{202f}', '\'', '’', '_']));
    let digits = groups.concat();
    if cell.is_empty() {
        Err("the stake is missing".to_owned())
    } else if groups[1..].iter().any(|group| group.len() != 3)
        || digits.is_empty()
        || !digits.bytes().all(|byte| byte.is_ascii_digit())
    {
        Err(format!("{cell:?} is not a stake; write a whole number from 0, in digits only"))
    } else {
        digits.parse().map_err(|_| format!("{cell:?} is above the largest stake, {}", u64::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_two(text: &str) -> Result<Vec<u64>, String> {
        parse(text.as_bytes(), &Validators::Numbered(2))
    }

    #[test]
    fn a_spreadsheets_forms_give_the_same_stakes() {
        for text in [
            "1,5\n2,1200",
            "party,stake\r\n2,1200\r\n1,5\r\n",
            "sep=;\n1;5,00\n2;1 200\n",
            "Stakes, March\r\r# comment\rName\t Weight \tPARTY\ra\t5.0\t1\r\t\t\rb\t1'200\t2",
            "\"party\",\"stake\",\n\"1\",\"5\",\n,,\n2,1200,\n",
            "# as agreed,\"for now\n1,5\n#3,9\n2,1200",
            "#,Party,Stake\n7,1,5\n8,2,1200",
        ] {
            assert_eq!(of_two(text), Ok(vec![5, 1200]), "{text:?}");
        }
        let windows_1252 = b"party;town;stake\r\n1;Orl\xe9ans;5\r\n2;;1\xa0200\r\n";
        assert_eq!(parse(windows_1252, &Validators::Numbered(2)), Ok(vec![5, 1200]));
    }

    #[test]
    fn a_doubtful_row_is_refused_by_its_line() {
        for (row, reason) in [
            ("2,1,200", "more than 2 cells"),
            ("2,\"1,200\"", "is not a stake"),
            ("2,1.000", "is not a stake"),
            ("2,1.5", "is not a stake"),
            ("2,1 2", "is not a stake"),
            ("2,1.2E+18", "is not a stake"),
            ("2,-1", "is not a stake"),
            ("2,18446744073709551616", "above the largest"),
            ("2", "missing"),
            (",7", "names no party"),
            ("2,\"7", "never closed"),
            ("3,1", "not a party's number"),
            ("1,1", "already has a stake, on line 2"),
        ] {
            let error = of_two(&format!("party,stake\r\n1,5\r\n\r\n{row}\r\n")).unwrap_err();
            assert!(error.starts_with("line 4: ") && error.contains(reason), "{row}: {error}");
        }
        assert!(of_two("1,5").unwrap_err().starts_with("party 2 has no stake"));
        assert!(of_two("1,0\n2,0").unwrap_err().starts_with("every stake is 0"));
    }
}
