//! Text in a cell of a CSV file, guarded against formula injection.

use std::borrow::Cow;

const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// A whole cell that no spreadsheet runs as a formula, in quotes if it needs them.
#[doc(alias = "CSV injection")]
pub fn csv_cell(text: &str) -> String {
    // A spreadsheet may drop the space before a formula.
    let text = guard_formulas(text, |text| text.starts_with(char::is_whitespace));
    if text.contains([',', ';', '"', '\t', '\r', '\n']) { in_quotes(&text) } else { text }
}

/// In double quotes, with each quote inside doubled.
pub fn in_quotes(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// Puts an apostrophe before each formula in a trimmed text, and before a text that `is_reserved`
/// for another meaning in the caller's format.
pub fn guard_formulas(text: &str, is_reserved: fn(&str) -> bool) -> String {
    let text = edit_after_semicolons(text, |part| {
        if needs_guard_after_semicolon(part) { format!("'{part}").into() } else { part.into() }
    });
    if needs_guard(&text, is_reserved) { format!("'{text}") } else { text.into_owned() }
}

/// Undoes [`guard_formulas`], and leaves a name such as `'t Hart` alone.
pub fn unguard_formulas(text: &str, is_reserved: fn(&str) -> bool) -> Cow<'_, str> {
    let bare = text.strip_prefix('\'').filter(|rest| needs_guard(rest, is_reserved));
    edit_after_semicolons(bare.unwrap_or(text), |part| {
        let bare = part.strip_prefix('\'').filter(|rest| needs_guard_after_semicolon(rest));
        bare.unwrap_or(part).into()
    })
}

/// Leading apostrophes are looked through, which makes the guard reversible.
fn needs_guard(text: &str, is_reserved: fn(&str) -> bool) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(FORMULA_STARTS) || is_reserved(text)
}

/// A spreadsheet that parts cells at semicolons, as in much of Europe, heeds no quote after a
/// comma. So it starts a cell at each semicolon within a name, and may drop its spaces and quotes.
fn needs_guard_after_semicolon(text: &str) -> bool {
    let unseen = |c: char| c.is_whitespace() || matches!(c, '\'' | '"');
    text.trim_start_matches(unseen).starts_with(FORMULA_STARTS)
}

fn edit_after_semicolons<'a>(text: &'a str, edit: fn(&str) -> Cow<'_, str>) -> Cow<'a, str> {
    let Some((first, rest)) = text.split_once(';') else { return text.into() };
    rest.split(';').fold(first.to_owned(), |text, part| text + ";" + &edit(part)).into()
}
