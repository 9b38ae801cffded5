//! The posted result, which `status` passes on without checking it.

use safe_text::printable;
use serde_json::{Value, json};
use tripwire_mixnet::Terms;
use tripwire_mixnet::audit::{Assurance, ContestReport, PostedResult};
use tripwire_mixnet::ranked::{Contest, Kind};

use crate::console::table;
use crate::mix::input::choice::heading;

fn counted<'a>(
    result: &'a PostedResult,
    terms: &'a Terms,
) -> impl Iterator<Item = (&'a Contest, &'a ContestReport)> {
    terms.style.iter().flat_map(|style| &style.contests).zip(&result.contests)
}

fn winners<'a>(contest: &'a Contest, count: &ContestReport) -> Vec<&'a str> {
    count.winners.iter().map(|&winner| contest.candidates[usize::from(winner)].as_str()).collect()
}

/// `None` if it states no count, as in version 1.
pub(super) fn text(result: &PostedResult, terms: &Terms) -> Option<String> {
    let style = terms.style.as_ref().filter(|_| !result.contests.is_empty())?;
    let rows = counted(result, terms).enumerate().map(|(index, (contest, count))| {
        let names = winners(contest, count);
        let names = if names.is_empty() { "nobody".to_owned() } else { names.join("; ") };
        let remark = match (count.lead, count.assurance) {
            (Some(0), _) if contest.kind != Kind::Ranked || count.winners.is_empty() => {
                " (there is a tie)"
            }
            (Some(0), _) => " (there may have been a tie)",
            (_, Assurance::Narrow) => " (the lead is narrow)",
            _ => "",
        };
        vec![printable(&heading(style, index)), printable(&names) + remark]
    });
    let cosigners = Vec::from_iter(result.cosigners.iter().map(ToString::to_string));
    Some(format!(
        "The result as {} posted it, not audited here. Cosigned by {}.\n{}",
        result.author,
        if cosigners.is_empty() { "no auditor so far".to_owned() } else { cosigners.join(", ") },
        table(&["Contest", "Won by"], rows)
    ))
}

pub(super) fn json(result: &PostedResult, terms: &Terms) -> Value {
    let contests = counted(result, terms).map(|(contest, count)| {
        let mut json = json!(count);
        (json["title"], json["winners"]) = (json!(contest.title), json!(winners(contest, count)));
        json
    });
    let mut json = json!(result);
    (json["audited"], json["contests"]) = (false.into(), contests.collect());
    json
}
