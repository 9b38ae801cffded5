//! Finds one member's value in each line of JSON.

use std::borrow::Cow;

use serde_json::{Map, Value};
use text_files::{Lines, excerpt, excerpts};

use super::heading;
use super::remarks;
use crate::error::{Error, ErrorKind, Remedy, Result, ambiguous, invalid};
use crate::reading::Reading;
use crate::text::{is_plain_comment, trim};
use crate::{Addresses, Column, HostBits, NoteKind};

type Object = Map<String, Value>;

/// With these, a doubtful address still shows which member holds the items.
const ANY_SPELLING: Addresses =
    Addresses { drop_ports: true, zero_padded: true, host_bits: Some(HostBits::Block) };

/// Whether a trimmed line opens a JSON object, or an array of them.
/// A brace is not enough, since a GUID or an e-mail address may start with one.
pub(crate) fn is_object(line: &str) -> bool {
    let inside = line.strip_prefix('[').unwrap_or(line).strip_prefix('{').map(str::trim_start);
    inside.is_some_and(|inside| matches!(inside, "" | "}") || inside.starts_with('"'))
}

/// Whether the first line that is no comment opens an object. Faults are left for the real pass.
pub(crate) fn starts(lines: &mut Lines<'_>) -> bool {
    while lines.advance_to_text().unwrap_or(false) && is_plain_comment(trim(lines.current())) {}
    is_object(trim(lines.current()))
}

/// Adds the line's value to `values`, if it has one.
pub(crate) fn read(line: &str, reading: &mut Reading, values: &mut String) -> Result<()> {
    if line == "{" || line.starts_with('[') || line.ends_with("},") {
        let cause = "JSON must have one whole object on each line, as `jq -c` writes it";
        return Err(Error::new(ErrorKind::Malformed, cause));
    }
    let object: Object = serde_json::from_str(line)
        .map_err(|_| invalid(format!("{} is not a JSON object", excerpt(line))))?;
    let mut filtered = Vec::new();
    for filter in &reading.options.filters {
        let found = member(&object, &filter.column)?;
        let cell = found.map_or("".into(), |(_, value)| text_of(value));
        if !filter.passes(&cell) {
            reading.note(NoteKind::Filtered, || format!("{} was not chosen", excerpt(line)));
            return Ok(());
        }
        filtered.extend(found.map(|(name, _)| name));
    }
    let found = match &reading.options.column {
        Some(column) => member(&object, column)?,
        None => only_member(&object, reading)?,
    };
    let found = found.map(|(name, value)| (name, value, text_of(value)));
    let Some((name, value, text)) = found.filter(|(.., text)| !trim(text).is_empty()) else {
        reading.note(NoteKind::EmptyCells, || format!("{} has no item", excerpt(line)));
        return Ok(());
    };
    if heading::is_vague(name, &reading.options)
        && let Some((other, kind)) = object.iter().find(|one| heading::is_type_heading(one.0))
        && !filtered.contains(&other)
    {
        heading::check_row_type(other, &text_of(kind), reading)?;
    }
    if !value.is_string() {
        return Err(invalid(format!("the member {} is not a string", excerpt(name))));
    }
    let others = object.iter().filter(|(other, value)| {
        (value.is_string() || value.is_u64()) && *other != name && !filtered.contains(other)
    });
    remarks::check(&text, others.map(|(_, value)| text_of(value)), reading)?;
    values.push_str(trim(&text));
    Ok(())
}

/// The one member that is of the type, which must be named for it and the same in every object.
fn only_member<'a>(
    object: &'a Object,
    reading: &mut Reading,
) -> Result<Option<(&'a String, &'a Value)>> {
    let item_type = reading.options.item_type;
    let fits = |text| item_type.accepts_with(trim(text), ANY_SPELLING);
    let others = object.iter().filter(|(name, value)| {
        reading.member.as_ref() != Some(name) && value.as_str().is_some_and(fits)
    });
    let names: Vec<&str> =
        reading.member.iter().chain(others.map(|one| one.0)).map(String::as_str).collect();
    let (name, noun) = (names.first().copied(), item_type.noun());
    let Some(name) = name else {
        let cause = format!("no member is {noun}: the object has {}", excerpts(object.keys()));
        return Err(invalid(cause).settled_by([Remedy::Column]));
    };
    if names.len() > 1 {
        let cause = format!("each of the members {} can be {noun}", excerpts(&names));
        return Err(ambiguous(cause, Remedy::Column));
    }
    let found = object.get_key_value(name);
    if reading.member.is_none() {
        if !heading::is_type_word(name, item_type) {
            let cause =
                format!("the member {} can be {noun}, but may not be the item", excerpt(name));
            return Err(ambiguous(cause, Remedy::Column));
        }
        let message = format!("took the member {}", excerpt(name));
        reading.note(NoteKind::Member, || message);
        reading.member = found.map(|(name, _)| name.clone());
    }
    Ok(found)
}

/// A name is matched as a heading is, unless a member has it exactly.
fn member<'a>(object: &'a Object, column: &Column) -> Result<Option<(&'a String, &'a Value)>> {
    let Column::Name(name) = column else {
        let cause = "a member of a JSON object is chosen by its name, not by a number";
        return Err(Error::new(ErrorKind::Options, cause));
    };
    Ok(object.get_key_value(name).or_else(|| {
        let wanted = heading::key(name);
        object.iter().find(|(other, _)| heading::key(other) == wanted)
    }))
}

fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        _ => value.to_string().into(),
    }
}
