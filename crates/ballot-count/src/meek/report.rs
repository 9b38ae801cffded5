//! Reads the rounds from the report of `stv-rs`, which gives them in no other way.

use crate::count::{Round, Votes};

/// Candidates are named by their numbers, and votes are in millionths.
pub(super) fn rounds(report: &str, candidates: usize) -> Option<Vec<Round>> {
    let mut rounds: Vec<Round> = Vec::new();
    let mut tied = Vec::new();
    // Those elected together make one round, with the votes at the first one's election.
    let mut last_verb = "";
    for action in report.split("\nAction: ").skip(1) {
        let (title, table) = action.split_once('\n')?;
        let (verb, subject) = title.rsplit_once(": ").unwrap_or((title, ""));
        match verb {
            "Elect" | "Elect remaining" => {
                if verb != last_verb {
                    rounds.push(standings(table, candidates)?);
                }
                rounds.last_mut()?.elected.push(subject.parse().ok()?);
            }
            "Break tie (defeat)" => {
                let names = subject.strip_prefix('[')?.split_once(']')?.0.split(", ");
                tied = names.map(|name| name.parse().ok()).collect::<Option<_>>()?;
            }
            _ if verb.starts_with("Defeat (") => rounds.push(Round {
                defeated: Some(subject.parse().ok()?),
                tied: std::mem::take(&mut tied),
                ..standings(table, candidates)?
            }),
            _ => {}
        }
        last_verb = verb;
    }
    Some(rounds)
}

fn standings(table: &str, candidates: usize) -> Option<Round> {
    let votes = |text: &str| text.parse().ok().map(|millionths| Votes { millionths });
    let mut round = Round { votes: vec![Votes::default(); candidates], ..Round::default() };
    for (label, rest) in table.lines().filter_map(|line| line.trim().split_once(": ")) {
        match label {
            "Quota" => round.quota = votes(rest)?,
            "Elected" | "Hopeful" | "Defeated" => {
                let (names, number) = rest.trim().strip_suffix(')')?.split_once(" (")?;
                for name in names.split(", ") {
                    *round.votes.get_mut(name.parse::<usize>().ok()?)? = votes(number)?;
                }
            }
            _ => {}
        }
    }
    Some(round)
}
