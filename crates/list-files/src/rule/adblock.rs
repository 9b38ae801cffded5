//! Filters of Adblock Plus, uBlock Origin and AdGuard.

use text_files::excerpt;

use super::{ALLOWS, NO_WHOLE_NAME, Reach, Rule};
use crate::error::{Result, invalid};

/// What follows the sites in a rule that changes their pages.
const ELEMENT_MARKS: [&str; 12] =
    ["##", "#@#", "#?#", "#@?#", "#$#", "#@$#", "#$?#", "#@$?#", "#%#", "#@%#", "$$", "$@$"];
/// The options that do not narrow a rule. `badfilter` switches off the same rule without it.
const WHOLE_OPTIONS: [&str; 3] = ["all", "badfilter", "important"];

/// As in `[Adblock Plus 2.0]`.
pub(super) fn is_header(line: &str) -> bool {
    let names = ["[adblock", "[adguard", "[ublock"];
    let starts_with =
        |name: &str| line.get(..name.len()).is_some_and(|s| s.eq_ignore_ascii_case(name));
    line.ends_with(']') && names.into_iter().any(starts_with)
}

pub(super) fn read(line: &str) -> Result<Option<Rule<'_>>> {
    if line.starts_with('!') {
        return Ok(Some(Rule::Nothing));
    }
    let (is_exception, rule) = line.strip_prefix("@@").map_or((false, line), |rule| (true, rule));
    if !is_exception && !rule.starts_with('|') {
        return Ok(None);
    }
    let (pattern, options) = rule.split_once('$').unwrap_or((rule, ""));
    let mut options = options.split_terminator(',');
    let is_disabling = options.clone().any(|option| option == "badfilter");
    // An exception for `document` lets the whole site through.
    let is_whole =
        |option| WHOLE_OPTIONS.contains(&option) || (is_exception && option == "document");
    if !options.all(is_whole) || (is_exception && is_disabling) {
        return Ok(Some(Rule::Other(NO_WHOLE_NAME)));
    } else if is_exception {
        return exception(line, pattern).map(Some);
    }
    let pattern = pattern.strip_suffix('|').unwrap_or(pattern);
    let name = pattern.strip_prefix("||").and_then(|rest| rest.strip_suffix('^'));
    Ok(Some(match name.filter(|name| is_literal(name)) {
        Some(name) if is_disabling => Rule::Allows(name.into(), Reach::Name, ALLOWS),
        Some(name) => Rule::Blocks(name.into()),
        None => Rule::Other(NO_WHOLE_NAME),
    }))
}

/// Any spelling counts here, since missing an exception would pool a name that the list allows.
fn exception<'a>(line: &str, pattern: &'a str) -> Result<Rule<'a>> {
    let is_exact = pattern.starts_with('|') && !pattern.starts_with("||");
    let name = pattern.trim_start_matches('|').trim_end_matches(['^', '|', '/']);
    let name = name.split_once("://").map_or(name, |(_, rest)| rest);
    let is_expression = pattern.starts_with('/') && pattern.ends_with('/');
    if is_literal(name) {
        Ok(Rule::Allows(
            name.into(),
            if is_exact { Reach::Name } else { Reach::Subdomains },
            ALLOWS,
        ))
    } else if name.contains(['/', '^', '?']) && !is_expression {
        Ok(Rule::Other(NO_WHOLE_NAME))
    } else {
        let what = "is an exception with a pattern, which may cover names that the list blocks";
        Err(invalid(format!("{} {what}", excerpt(line))))
    }
}

fn is_literal(name: &str) -> bool {
    let is_special =
        |c: char| c.is_whitespace() || (c.is_ascii_punctuation() && !".-_".contains(c));
    !name.is_empty() && !name.starts_with('.') && !name.ends_with('.') && !name.contains(is_special)
}

/// As in `a.example,b.example##.banner`.
pub(super) fn changes_pages(line: &str) -> bool {
    let Some(at) = line.bytes().position(|byte| byte == b'#' || byte == b'$') else { return false };
    let is_site = |site: &str| !site.trim_start().contains([' ', '\t', '"']);
    ELEMENT_MARKS.iter().any(|mark| line[at..].starts_with(mark))
        && line[..at].split(',').all(is_site)
}
