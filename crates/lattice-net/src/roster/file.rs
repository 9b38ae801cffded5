//! The roster as TOML.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;
use toml_parser::lexer::Token;
use toml_parser::parser::{RecursionGuard, parse_document};
use toml_parser::{ParseError, Source};

use super::RosterErrorKind::{Key, NoVersion, Stake, Syntax, TooLarge, UnknownVersion};
use super::{Member, Roster, RosterError, redacted};

const VERSION: u64 = 1;

/// The parser's memory follows its tokens, not its bytes. A party takes about 30.
const MAX_TOKENS: usize = 128 * Roster::MAX_PARTIES;
/// The parser's own limit of 80 overflows a small stack in a debug build.
const MAX_DEPTH: u32 = 8;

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
    party: Vec<PartyTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PartyTable {
    name: Spanned<String>,
    address: Spanned<String>,
    public: Spanned<String>,
    stake: Option<Spanned<toml::Value>>,
}

impl FromStr for Roster {
    type Err = RosterError;

    fn from_str(text: &str) -> Result<Self, RosterError> {
        if text.len() > Self::MAX_TEXT_LEN {
            return Err(TooLarge { limit: Self::MAX_TEXT_LEN >> 20, unit: "MiB" }.into());
        }
        let text = text.trim_start_matches('\u{feff}');
        let line_of = |offset| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let at = |span: Range<usize>, kind| RosterError { line: Some(line_of(span.start)), kind };
        let syntax = |error: toml::de::Error| RosterError {
            line: error.span().map(|span| line_of(span.start)),
            kind: Syntax(redacted(error.message())),
        };
        // `toml` has no setting for either limit, so its own lexer and recursion guard go first.
        let tokens: Vec<Token> = Source::new(text).lex().take(MAX_TOKENS + 1).collect();
        if tokens.len() > MAX_TOKENS {
            return Err(TooLarge { limit: MAX_TOKENS, unit: "words, marks and line ends" }.into());
        } else if let Some(error) = error_if_too_deep(&tokens) {
            let line = error.unexpected().map(|span| line_of(span.start()));
            return Err(RosterError { line, kind: Syntax(error.description().to_owned()) });
        }
        let version =
            toml::from_str::<Versioned>(text).map_err(syntax)?.version.ok_or(NoVersion)?;
        if *version.get_ref() != VERSION {
            return Err(at(version.span(), UnknownVersion(*version.get_ref())));
        }

        let (file, mut roster) = (toml::from_str::<File>(text).map_err(syntax)?, Self::new());
        for PartyTable { name, address, public, stake } in file.party {
            let parsed = address.get_ref().parse();
            let address = parsed.map_err(|error: RosterError| at(address.span(), error.kind))?;
            let key = public.get_ref().parse().map_err(|error| at(public.span(), Key(error)))?;
            let party = roster.add(name.get_ref().trim(), address, key);
            let party = party.map_err(|error| at(name.span(), error.kind))?;
            let whole = |stake: Spanned<toml::Value>| {
                let number = stake.get_ref().as_integer().and_then(|n| u64::try_from(n).ok());
                number.ok_or_else(|| at(stake.span(), Stake))
            };
            Arc::make_mut(&mut roster.0)[party.index()].stake = stake.map(whole).transpose()?;
        }
        Ok(roster)
    }
}

/// The first error of a text that `toml` would recurse too deeply into. It goes on after an error.
fn error_if_too_deep(tokens: &[Token]) -> Option<ParseError> {
    let mut errors: Vec<ParseError> = Vec::new();
    parse_document(tokens, &mut RecursionGuard::new(&mut (), MAX_DEPTH), &mut errors);
    let too_deep = errors.iter().any(|error| error.description().contains("recursion"));
    errors.into_iter().next().filter(|_| too_deep)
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
