//! What the headings of a table, or the names in JSON objects, say about the values.

use text_files::excerpt;

use crate::error::{Remedy, Result, ambiguous};
use crate::reading::Reading;
use crate::text::trim;
use crate::{ItemType, NoteKind, Options};

/// What may stand before `type` in the heading of a column that says what each row holds.
const TYPE_PREFIXES: [&str; 7] =
    ["", "attribute", "data", "indicator", "ioc", "observable", "value"];

/// A heading without what its spellings differ in.
pub(crate) fn key(cell: &str) -> String {
    let words =
        trim(cell).trim_start_matches('#').split(|c: char| c.is_whitespace() || "\"_-".contains(c));
    words.collect::<String>().to_lowercase()
}

/// Tells `SHA-256` and `e-mail` from a mistyped first item, which has to be refused.
pub(crate) fn is_like_heading(cell: &str) -> bool {
    !cell.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !cell.contains(['.', ':', '@'])
        && cell.contains(|c: char| c.is_alphabetic())
        && cell.bytes().filter(u8::is_ascii_digit).count() <= 4
}

pub(crate) fn is_type_heading(heading: &str) -> bool {
    key(heading).strip_suffix("type").is_some_and(|prefix| TYPE_PREFIXES.contains(&prefix))
}

/// Whether it takes a type column to tell what the column with this heading holds.
pub(crate) fn is_vague(heading: &str, options: &Options) -> bool {
    let (key, words) = (key(heading), type_words(options.item_type));
    let says_type = words.iter().any(|word| key.starts_with(word) || key.ends_with(word));
    !(says_type || words.is_empty() || options.all_rows)
}

/// Whether a heading is a word for the type and no more, as `sha256` is and `sensor_ip` is not.
pub(crate) fn is_type_word(heading: &str, item_type: ItemType) -> bool {
    let key = key(heading);
    let mut rests = type_words(item_type).iter().filter_map(|word| key.strip_prefix(word));
    rests.any(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
}

fn type_words(item_type: ItemType) -> &'static [&'static str] {
    match item_type {
        ItemType::Text | ItemType::Bytes => &[],
        ItemType::Domain => &["domain", "host", "hostname", "fqdn"],
        ItemType::Ip => &["ip", "cidr"],
        ItemType::Email => &["email", "mail"],
        ItemType::Hash => &["hash", "md5", "sha"],
    }
}

/// Holds a type column to one value, since a file's name passes for a domain.
pub(crate) fn check_row_type(heading: &str, cell: &str, reading: &mut Reading) -> Result<()> {
    match &reading.row_type {
        None => {
            let message = || format!("took rows whose {} is {}", excerpt(heading), excerpt(cell));
            reading.note(NoteKind::RowType, message);
            reading.row_type = Some(cell.to_owned());
        }
        Some(first) if first.eq_ignore_ascii_case(cell) => {}
        Some(first) => {
            let [heading, cell, first] = [heading, cell, first].map(excerpt);
            let cause = format!("{heading} is {cell} here, and {first} above");
            return Err(ambiguous(
                format!("the rows hold different things: {cause}"),
                Remedy::Filters,
            ));
        }
    }
    Ok(())
}
