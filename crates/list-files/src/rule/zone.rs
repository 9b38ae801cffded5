//! Response policy zones (RPZ), which are DNS zone files whose records stand for actions.

use std::net::IpAddr;

use text_files::{excerpt, is_one_of};

use super::hosts::is_sink;
use super::{ALLOWS, NO_WHOLE_NAME, REAL_ADDRESS, Reach, Rule};
use crate::error::{Error, ErrorKind, Result, invalid};

/// The types by which a record is known when the file lacks a zone's header.
const TYPES: [&str; 10] = ["a", "aaaa", "cname", "dname", "mx", "ns", "ptr", "soa", "srv", "txt"];
/// The targets of a CNAME that answer "no such name", "no such data", or not at all.
const BLOCKING_TARGETS: [&str; 3] = [".", "*.", "rpz-drop."];
/// The last labels of owners that match an address or a name server, and not the name asked for.
const OTHER_TRIGGERS: [&str; 4] = ["rpz-client-ip", "rpz-ip", "rpz-nsdname", "rpz-nsip"];
/// Far above any name, and a bound on what each record copies from earlier lines.
const MAX_NAME_BYTES: usize = 1024;

/// Names are in lower case. One without a final dot is relative to a zone that is not named.
#[derive(Default)]
pub(super) struct Zone {
    /// The zone's own name, once a header has shown that this is a zone.
    apex: Option<String>,
    origin: String,
    /// The owner of the last record, which an indented one shares.
    owner: String,
    has_directive: bool,
    /// The line of an SOA record whose bracket is still open.
    open_since: Option<u64>,
}

impl Zone {
    /// From here on, every line must be a record.
    pub(super) fn has_begun(&self) -> bool {
        self.has_directive || self.apex.is_some()
    }

    pub(super) fn read(
        &mut self,
        line: &str,
        is_indented: bool,
        number: u64,
    ) -> Result<Option<Rule<'static>>> {
        let text = line.split(';').next().unwrap_or(line);
        if self.open_since.is_some() {
            if text.contains('(') {
                self.finish()?;
            }
            self.open_since.take_if(|_| text.contains(')'));
            return Ok(Some(Rule::Nothing));
        }
        let rule = if text.starts_with('$') {
            self.directive(text)?
        } else {
            self.record(text, is_indented, number)?
        };
        if rule.is_none() && self.has_begun() {
            return Err(invalid(format!("{} is not a record of the zone", excerpt(line))));
        }
        Ok(rule)
    }

    pub(super) fn finish(&self) -> Result<()> {
        let unclosed =
            |line| Error::new(ErrorKind::Malformed, "the bracket is never closed").at(line);
        self.open_since.map(unclosed).map_or(Ok(()), Err)
    }

    fn directive(&mut self, text: &str) -> Result<Option<Rule<'static>>> {
        let mut words = text.split_whitespace();
        match (words.next().map(str::to_ascii_lowercase).as_deref(), words.next()) {
            (Some("$ttl"), Some(_)) => {}
            (Some("$origin"), Some(name)) => {
                self.origin = self.full_name(name)?;
                if self.origin.ends_with('.') && self.origin != "." {
                    self.apex.get_or_insert_with(|| self.origin.clone());
                }
            }
            _ => return Ok(None),
        }
        self.has_directive = true;
        Ok(Some(Rule::Nothing))
    }

    /// Reads `[OWNER] [TTL] [IN] TYPE DATA`.
    fn record(
        &mut self,
        text: &str,
        is_indented: bool,
        number: u64,
    ) -> Result<Option<Rule<'static>>> {
        let is_type = |word: &str| is_one_of(word, &TYPES);
        let mut words = text.split_whitespace().peekable();
        let owner =
            words.next_if(|word| !(is_indented && (is_type(word) || is_ttl_or_class(word))));
        let (Some(kind), Some(data)) = (words.find(|word| !is_ttl_or_class(word)), words.next())
        else {
            return Ok(None);
        };
        let address = data.parse::<IpAddr>().ok();
        // Outside a zone, `ads.example A tracker` is a name and a remark.
        let is_remark = !is_type(kind) || (kind.len() == 1 && address.is_none());
        if is_remark && !(self.has_begun() && kind.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            return Ok(None);
        }
        if let Some(owner) = owner {
            self.owner = self.full_name(owner)?;
        }
        let (kind, data) = (kind.to_ascii_lowercase(), data.to_ascii_lowercase());
        if kind == "soa" {
            self.apex = Some(self.owner.clone());
            self.open_since = (text.contains('(') && !text.contains(')')).then_some(number);
        }
        if self.owner.is_empty() || self.apex.as_ref() == Some(&self.owner) {
            return Ok(Some(Rule::Nothing));
        }
        let name = self.trigger()?;
        let last_label = name.rsplit('.').next().unwrap_or(name);
        if name.starts_with('*') || OTHER_TRIGGERS.contains(&last_label) {
            return Ok(Some(Rule::Other(NO_WHOLE_NAME)));
        }
        let name = name.to_owned().into();
        Ok(Some(match &*kind {
            "cname" if BLOCKING_TARGETS.contains(&&*data) => Rule::Blocks(name),
            "cname" if data.starts_with("rpz-") => Rule::Allows(name, Reach::Name, ALLOWS),
            "a" | "aaaa" if address.is_some_and(is_sink) => Rule::Blocks(name),
            "a" | "aaaa" | "cname" => Rule::Allows(name, Reach::Name, REAL_ADDRESS),
            _ => Rule::Other(NO_WHOLE_NAME),
        }))
    }

    fn full_name(&self, name: &str) -> Result<String> {
        let mut full = match &*self.origin {
            origin if name == "@" => origin.to_owned(),
            origin if origin.is_empty() || name.ends_with('.') => name.to_owned(),
            origin => format!("{name}.{}", origin.trim_start_matches('.')),
        };
        if full.len() > MAX_NAME_BYTES {
            let cause = format!("{} is too long for a name in a zone", excerpt(&full));
            return Err(Error::new(ErrorKind::Malformed, cause));
        }
        full.make_ascii_lowercase();
        Ok(full)
    }

    /// The name that the current owner's records are about: the owner without the zone's name.
    fn trigger(&self) -> Result<&str> {
        let name = match self.apex.as_deref() {
            None | Some(".") => Some(self.owner.strip_suffix('.').unwrap_or(&self.owner)),
            Some("") => Some(&*self.owner).filter(|owner| !owner.ends_with('.')),
            Some(apex) => self.owner.strip_suffix(apex).and_then(|rest| rest.strip_suffix('.')),
        };
        name.ok_or_else(|| {
            let what = "does not end in the zone's name, as `$ORIGIN` or the SOA record gives it";
            invalid(format!("{} {what}", excerpt(&self.owner)))
        })
    }
}

fn is_ttl_or_class(word: &str) -> bool {
    let is_ttl = word.starts_with(|c: char| c.is_ascii_digit())
        && word.bytes().all(|byte| byte.is_ascii_digit() || b"smhdwSMHDW".contains(&byte));
    is_ttl || word.eq_ignore_ascii_case("in")
}
