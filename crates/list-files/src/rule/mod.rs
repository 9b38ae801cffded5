//! What a line of a blocklist says about domain names, in each program's syntax.
//!
//! Only a rule that blocks a whole name gives an item.

mod adblock;
mod dnsmasq;
pub(crate) mod hosts;
mod zone;

use std::borrow::Cow;

use text_files::excerpt;

use self::zone::Zone;
use crate::error::{Error, ErrorKind, Remedy, Result, ambiguous, invalid};
use crate::text::without_comment;
use crate::{ItemType, Options};

const ALLOWS: &str = "allows a name";
const REAL_ADDRESS: &str = "gives a name a real address, and does not block it";
const NO_WHOLE_NAME: &str = "does not block one whole name";
/// How the lines of Unbound and BIND start.
const SERVER_SETTINGS: [&str; 4] = ["server:", "local-zone:", "local-data:", "zone \""];

/// Names stand between spaces. A reason follows the line in a note.
pub(crate) enum Rule<'a> {
    /// A comment, a header or a setting.
    Nothing,
    Blocks(Cow<'a, str>),
    /// The names are not blocked, whatever other lines say.
    Allows(Cow<'a, str>, Reach, &'static str),
    /// A rule about something other than whole names.
    Other(&'static str),
}

/// What an exception covers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Name,
    /// The name, and all names under it.
    Subdomains,
}

impl Reach {
    /// The canonical form of an allowed name, unless it can cover no item.
    pub(crate) fn key(self, name: &str) -> Option<Vec<u8>> {
        match self {
            Self::Name => ItemType::Domain.canonical(name).ok(),
            // A top-level domain is no item, but the names under it are.
            Self::Subdomains => {
                Some(ItemType::Domain.canonical(&format!("a.{name}")).ok()?.split_off(2))
            }
        }
    }
}

/// What earlier lines have said about the file.
#[derive(Default)]
pub(crate) struct Rules {
    zone: Zone,
    is_adblock: bool,
    /// The first line in AdBlock's syntax, and the first that would then be a URL pattern.
    first_filter: Option<u64>,
    first_bare_name: Option<u64>,
}

impl Rules {
    /// Reads a trimmed line, or gives `None` for one that is no rule, such as a name and remarks.
    pub(crate) fn read<'a>(
        &mut self,
        line: &'a str,
        is_indented: bool,
        number: u64,
    ) -> Result<Option<Rule<'a>>> {
        if self.zone.has_begun() {
            return self.zone.read(line, is_indented, number);
        } else if let Some(name) = plain_name(line).filter(|_| !self.is_adblock) {
            if self.first_bare_name.is_none() && line.starts_with(name) {
                self.first_bare_name = Some(number);
            }
            return Ok(Some(Rule::Blocks(name.into())));
        } else if let Some(rule) = hosts::read(line) {
            return Ok(Some(rule));
        } else if adblock::is_header(line) {
            self.is_adblock = true;
            return Ok(Some(Rule::Nothing));
        }
        let rule = without_comment(line);
        if !rule.starts_with('!') && adblock::changes_pages(rule) {
            Ok(Some(Rule::Other("changes a site's pages, and does not block it")))
        } else if let Some(rule) = adblock::read(rule)? {
            self.first_filter.get_or_insert(number);
            Ok(Some(rule))
        } else if let Some(rule) = dnsmasq::read(rule) {
            Ok(Some(rule))
        } else if self.is_adblock {
            let what = "matches a part of a URL in an AdBlock list, where a name is `||name^`";
            Err(invalid(format!("{} {what}", excerpt(line))))
        } else if SERVER_SETTINGS.iter().any(|start| rule.starts_with(start)) {
            let cause = "the settings of Unbound and BIND are not read; list one name a line";
            Err(Error::new(ErrorKind::Malformed, cause))
        } else {
            let record = self.zone.read(rule, is_indented, number)?;
            let is_name = |word| ItemType::Domain.accepts(word);
            if record.is_none() && self.first_bare_name.is_none() {
                let word = rule.split([' ', '\t', ',', ';']).next();
                self.first_bare_name = word.is_some_and(is_name).then_some(number);
            }
            Ok(record)
        }
    }

    pub(crate) fn finish(&self, options: &Options) -> Result<()> {
        if let Some((filter, name)) = self.first_filter.zip(self.first_bare_name)
            && !options.all_rows
        {
            let cause = format!(
                "line {filter} is in AdBlock's syntax, so this bare name may be a part of a URL; \
                 if it is, start the file with the line `[Adblock]` and skip invalid lines"
            );
            return Err(ambiguous(cause, Remedy::AllRows).at(name));
        }
        self.zone.finish()
    }
}

/// Spares the commonest lines the other tests: one ASCII name, which may follow one of the usual
/// sinks and come before a comment.
fn plain_name(line: &str) -> Option<&str> {
    let text = line.strip_prefix("0.0.0.0 ").or(line.strip_prefix("127.0.0.1 ")).unwrap_or(line);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_');
    let (name, rest) = text.split_at(text.bytes().take_while(|&byte| is_plain(byte)).count());
    let is_name = name.ends_with(|c: char| c.is_ascii_alphabetic());
    (is_name && (rest.is_empty() || rest.starts_with(" #"))).then_some(name)
}
