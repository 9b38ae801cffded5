//! The roster as TOML.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::{Member, Roster, RosterError};
use crate::PublicIdentity;

const VERSION: u64 = 1;

/// The parser's memory follows its tokens, not its bytes. A party takes about 30.
const MAX_TOKENS: usize = 128 * Roster::MAX_PARTIES;

/// Read first and alone, since another version may have other fields.
#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u64,
    #[serde(default)]
    party: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: Spanned<String>,
    address: Spanned<String>,
    public: Spanned<String>,
    stake: Option<Spanned<toml::Value>>,
}

impl Roster {
    /// The most bytes of text that are parsed.
    pub const MAX_TEXT_LEN: usize = 16 << 20;
}

impl FromStr for Roster {
    type Err = RosterError;

    fn from_str(text: &str) -> Result<Self, RosterError> {
        if text.len() > Self::MAX_TEXT_LEN {
            return Err(RosterError::new("a roster has at most 16 MiB".to_owned()));
        }
        let text = text.trim_start_matches('\u{feff}');
        let at = |span: Option<Range<usize>>, reason: &dyn fmt::Display| RosterError {
            line: span.map(|span| {
                1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count()
            }),
            ..RosterError::new(reason.to_string())
        };
        if let Some(excess) = Source::new(text).lex().nth(MAX_TOKENS) {
            let reason = format!("a roster has at most {MAX_TOKENS} words, marks and line ends");
            return Err(at(Some(excess.span().start()..text.len()), &reason));
        }
        if let Some(span) = deep_nesting(text) {
            return Err(at(Some(span), &"a roster's brackets do not nest this deeply"));
        }
        let syntax = |error: toml::de::Error| at(error.span(), &error.message());
        let explained = |error: toml::de::Error| {
            let error = syntax(error);
            error.line.and_then(|line| pasting_slip(text, line)).unwrap_or(error)
        };
        match toml::from_str::<Versioned>(text).map_err(explained)?.version {
            None => return Err(at(None, &"a roster must begin with the line `version = 1`")),
            Some(version) if *version.get_ref() != VERSION => {
                let reason = format!(
                    "the roster has version {version}, but this release reads only version {VERSION}"
                );
                return Err(at(Some(version.span()), &reason));
            }
            Some(_) => {}
        }

        let mut roster = Self::new();
        for Entry { name, address, public, stake } in
            toml::from_str::<File>(text).map_err(syntax)?.party
        {
            let place =
                address.get_ref().parse().map_err(|error| at(Some(address.span()), &error))?;
            let key = public
                .get_ref()
                .parse::<PublicIdentity>()
                .map_err(|error| at(Some(public.span()), &error))?;
            let party = roster
                .add(name.get_ref().trim(), place, key)
                .map_err(|error| at(Some(name.span()), &error))?;
            let whole = |stake: Spanned<toml::Value>| {
                let number = stake.get_ref().as_integer().and_then(|n| u64::try_from(n).ok());
                let reason = "a stake is a whole number from 0, without quotes";
                number.ok_or_else(|| at(Some(stake.span()), &reason))
            };
            Arc::make_mut(&mut roster.0)[party.index()].stake = stake.map(whole).transpose()?;
        }
        Ok(roster)
    }
}

/// The TOML parser recurses up to 80 levels, which overflows a small stack in a debug build.
fn deep_nesting(text: &str) -> Option<Range<usize>> {
    const MAX_DEPTH: usize = 8;
    let mut open = Vec::new();
    let token = Source::new(text).lex().find(|token| {
        match token.kind() {
            TokenKind::LeftSquareBracket => open.push(TokenKind::RightSquareBracket),
            TokenKind::LeftCurlyBracket => open.push(TokenKind::RightCurlyBracket),
            other => drop(open.pop_if(|closer| *closer == other)),
        }
        open.len() > MAX_DEPTH
    })?;
    Some(token.span().start()..token.span().end())
}

/// What mail, chat or a word processor did near a line, which TOML's own error hides.
fn pasting_slip(text: &str, near: usize) -> Option<RosterError> {
    let slip = |(number, line): (usize, &str)| {
        let line = line.split('#').next()?;
        let reason = if line.matches('"').count() == 1 && !line.contains(['“', '”']) {
            r#"a quote is not closed; a key on several lines needs """ at both ends"#
        } else if number < near {
            // Only an open quote is noticed a line late.
            return None;
        } else if line.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{feff}']) {
            "it has a no-break or zero-width space; type the line again"
        } else if line.contains(['“', '”', '„', '‘', '’']) {
            "it has curly quotes; use straight ones"
        } else if line.starts_with("```") {
            "it is a Markdown fence; remove it"
        } else {
            return None;
        };
        Some(RosterError { line: Some(number), ..RosterError::new(reason.to_owned()) })
    };
    (1..=near).zip(text.lines()).skip(near.saturating_sub(2)).find_map(slip)
}

impl fmt::Display for Roster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "version = {VERSION}")?;
        self.members().iter().try_for_each(|member| write!(f, "\n{}", member.to_toml()))
    }
}

impl Member {
    /// Its `[[party]]` table, for appending to a file whose comments should stay.
    pub fn to_toml(&self) -> String {
        // None of these can hold a double quote, a backslash or a control character.
        let Self { name, address, public, .. } = self;
        let stake = self.stake.map(|stake| format!("stake = {stake}\n")).unwrap_or_default();
        format!(
            "[[party]]\nname = \"{name}\"\naddress = \"{address}\"\npublic = \"{public}\"\n{stake}"
        )
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Roster {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> Deserialize<'de> for Roster {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
