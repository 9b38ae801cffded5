//! PrefLib's orders, under the `# KEY: value` header or the older one of bare numbers.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;

use crate::error::{Result, malformed, refuse};
use crate::parser::{Declared, Input, Metadata, Parser};
use crate::text::{
    ballot_count, candidate_count, candidate_index, clean_name, excerpt, in_quotes, number,
    numbered, take_quoted,
};
use crate::{Contest, Format, Kind, Profile};

#[derive(Default)]
pub(crate) struct Reader {
    contest: Contest,
    /// The first alternative's number: 1, or 0 in some generated files.
    first: u64,
    is_legacy: bool,
    is_strict: bool,
    is_complete: bool,
    voters: Option<Declared>,
    unique_orders: Option<Declared>,
    orders: u64,
    /// The line that ended the header is the first order, still to be read.
    has_pending_line: bool,
    line: String,
}

type Names = BTreeMap<u64, String>;

impl Reader {
    pub(crate) fn start(input: &mut Input) -> Result<Self> {
        let mut reader = Self::default();
        let (mut metadata, mut names) = (Metadata::default(), Names::new());
        let (mut alternatives, mut data_type) = (None, None);
        while input.lines.advance_to_text()? {
            let Some(comment) = input.lines.current().trim().strip_prefix('#') else {
                reader.has_pending_line = true;
                break;
            };
            let Some((key, value)) = comment.split_once(':') else { continue };
            let key = key.split_whitespace().take(4).collect::<Vec<_>>().join(" ").to_uppercase();
            let slot = match key.as_str() {
                "TITLE" => &mut metadata.title,
                "KIND" => &mut metadata.kind,
                "NUMBER SEATS" => &mut metadata.seats,
                "WITHDRAWN" => &mut metadata.withdrawn,
                "DATA TYPE" => &mut data_type,
                "NUMBER ALTERNATIVES" => &mut alternatives,
                "NUMBER VOTERS" => &mut reader.voters,
                "NUMBER UNIQUE ORDERS" => &mut reader.unique_orders,
                _ => {
                    if let Some(number) = key.strip_prefix("ALTERNATIVE NAME") {
                        add_name(&mut names, number, value)?;
                    }
                    continue;
                }
            };
            Declared::set(slot, input.lines.number(), value)?;
        }
        if let Some(data_type) = data_type {
            (reader.is_strict, reader.is_complete) = data_type.read(read_data_type)?;
        }
        match alternatives {
            Some(declared) => declared.check(names.len() as u64, "named alternatives")?,
            None if reader.has_pending_line && names.is_empty() => {
                names = reader.read_legacy_header(input)?;
            }
            None => refuse!("the header has no `# NUMBER ALTERNATIVES:` line"),
        }
        if reader.voters.is_none() {
            refuse!("the header has no `# NUMBER VOTERS:` line");
        }
        let count = candidate_count(names.len() as u64)? as u64;
        reader.first = u64::from(!names.contains_key(&0));
        if let Some(missing) = (reader.first..reader.first + count).find(|n| !names.contains_key(n))
        {
            refuse!("the header does not name alternative {missing}");
        }
        reader.contest = metadata.contest(names.into_values().collect())?;
        Ok(reader)
    }

    fn read_legacy_header(&mut self, input: &mut Input) -> Result<Names> {
        (self.is_legacy, self.has_pending_line) = (true, false);
        let what = "a PrefLib header or the number of alternatives";
        let count = candidate_count(number(input.lines.current(), what)?)?;
        let mut names = Names::new();
        while names.len() < count && next_line(input)? {
            let line = input.lines.current();
            let Some((number, name)) = line.split_once(',') else {
                refuse!("expected `number,name`, found {}", excerpt(line));
            };
            add_name(&mut names, number, name)?;
        }
        if !next_line(input)? {
            refuse!("the file ends inside its header");
        }
        let line = input.lines.current();
        let [voters, sum, unique] = line.splitn(4, ',').collect::<Vec<_>>()[..] else {
            refuse!("expected `voters,sum of counts,unique orders`, found {}", excerpt(line));
        };
        Declared::set(&mut self.voters, input.lines.number(), sum)?;
        Declared::set(&mut self.unique_orders, input.lines.number(), unique)?;
        if number(voters, "the number of voters")? != number(sum, "the sum of the counts")? {
            input.note("the number of voters is not the sum of the counts; the counts are used");
        }
        Ok(names)
    }

    /// Reads `1,{2,3},4`.
    fn read_order(&self, order: &str, input: &mut Input) -> Result<()> {
        let candidates = self.contest.candidates.len();
        let (mut rank, mut ranked, mut in_tie) = (0, 0, false);
        for item in order.split(',').filter(|_| !matches!(order.trim(), "" | "{}")) {
            let mut item = item.trim();
            if !in_tie {
                rank += 1;
                if let Some(inside) = item.strip_prefix('{') {
                    (item, in_tie) = (inside, true);
                }
            }
            if let Some(inside) = item.strip_suffix('}').filter(|_| in_tie) {
                (item, in_tie) = (inside, false);
            }
            input.mark(rank, candidate_index(item, self.first, candidates)?, item)?;
            ranked += 1;
        }
        if in_tie {
            refuse!("the `{{` is not closed");
        }
        if self.is_strict && ranked > rank {
            refuse!("the order has a tie, but the data type says that orders are strict");
        }
        if self.is_complete && ranked < candidates {
            refuse!("the order is incomplete, but the data type says that orders are complete");
        }
        Ok(())
    }
}

fn next_line(input: &mut Input) -> Result<bool> {
    while input.lines.advance_to_text()? {
        if !input.lines.current().trim_start().starts_with('#') {
            return Ok(true);
        }
    }
    Ok(false)
}

fn add_name(names: &mut Names, key: &str, name: &str) -> Result<()> {
    let key = number(key, "an alternative's number")?;
    candidate_count(names.len() as u64 + 1)?;
    match names.insert(key, clean_name(unquoted(name).as_deref().unwrap_or(name))?) {
        Some(_) => refuse!("alternative {key} is named twice"),
        None => Ok(()),
    }
}

/// What a name holds, if all of it is in quotes.
fn unquoted(name: &str) -> Option<String> {
    let mut inside = String::new();
    take_quoted(name.trim().strip_prefix('"')?, &mut inside)?.is_empty().then_some(inside)
}

/// Whether orders are strict, and whether they are complete.
fn read_data_type(name: &str) -> Result<(bool, bool)> {
    match name.to_ascii_lowercase().as_str() {
        "soc" => Ok((true, true)),
        "soi" => Ok((true, false)),
        "toc" => Ok((false, true)),
        "toi" | "" => Ok((false, false)),
        _ => refuse!("the data type {} is not one of soi, toi, soc and toc", excerpt(name)),
    }
}

impl Parser for Reader {
    fn next_ballot(&mut self, input: &mut Input) -> Result<Option<u64>> {
        if !std::mem::take(&mut self.has_pending_line) && !next_line(input)? {
            return Ok(None);
        }
        input.lines.current().clone_into(&mut self.line);
        let separator = if self.is_legacy { ',' } else { ':' };
        let (count, order) = self.line.split_once(separator).ok_or_else(|| {
            malformed(format!("expected `count{separator}order`, found {}", excerpt(&self.line)))
        })?;
        let count = ballot_count(count.trim())?;
        self.read_order(order, input)?;
        self.orders += 1;
        if !input.lines.terminated() {
            input.note("the last order has no line break after it, so it may be cut short");
        }
        Ok(Some(count))
    }

    fn finish(&mut self, _input: &mut Input, total: u64) -> Result<Contest> {
        self.voters.iter().try_for_each(|voters| voters.check(total, "ballots"))?;
        self.unique_orders.iter().try_for_each(|orders| orders.check(self.orders, "orders"))?;
        Ok(std::mem::take(&mut self.contest))
    }
}

pub(crate) fn write(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    let contest = profile.contest();
    let mut rankings: Vec<_> = profile.rankings().collect();
    rankings.sort_by_key(|&(_, count)| Reverse(count));

    // The specification wants every one of these keys. The dates are those of publication by
    // PrefLib itself, so they stay empty.
    let data_type = profile.extension(Format::PrefLib);
    for (key, value) in [
        ("FILE NAME", &*format!("ballots.{data_type}")),
        ("TITLE", &contest.title),
        ("DESCRIPTION", ""),
        ("DATA TYPE", data_type),
        ("MODIFICATION TYPE", "original"),
        ("RELATES TO", ""),
        ("RELATED FILES", ""),
        ("PUBLICATION DATE", ""),
        ("MODIFICATION DATE", ""),
        ("NUMBER ALTERNATIVES", &contest.candidates.len().to_string()),
        ("NUMBER VOTERS", &profile.ballots().to_string()),
        ("NUMBER UNIQUE ORDERS", &rankings.len().to_string()),
    ] {
        writeln!(out, "# {key}: {value}")?;
    }
    if contest.kind != Kind::Ranked {
        writeln!(out, "# KIND: {}", contest.kind)?;
    }
    if let Some(seats) = contest.seats {
        writeln!(out, "# NUMBER SEATS: {seats}")?;
    }
    if !contest.withdrawn.is_empty() {
        writeln!(out, "# WITHDRAWN: {}", numbered(contest.withdrawn.iter().copied(), " "))?;
    }
    for (name, number) in contest.candidates.iter().zip(1..) {
        let name = if unquoted(name).is_some() { &in_quotes(name) } else { name };
        writeln!(out, "# ALTERNATIVE NAME {number}: {name}")?;
    }
    for (ranking, count) in rankings {
        let groups = ranking.groups().map(|group| match group.len() {
            1 => numbered(group, ","),
            _ => format!("{{{}}}", numbered(group, ",")),
        });
        writeln!(out, "{count}: {}", groups.collect::<Vec<_>>().join(","))?;
    }
    Ok(())
}
