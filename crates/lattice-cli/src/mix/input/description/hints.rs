//! What to do about the slips that people make in TOML, which its parser names only in its own terms.

use super::File;

const UNKNOWN: &str = "unknown field";

/// Advice in brackets, or nothing, for a fault with this message at this offset.
pub(super) fn of(text: &str, offset: usize, message: &str) -> String {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default().trim();
    advice(line, message).map(|advice| format!(" ({advice})")).unwrap_or_default()
}

fn advice(line: &str, message: &str) -> Option<&'static str> {
    let (key, value) = line.split_once('=').unwrap_or((line, ""));
    let value = value.split('#').next().unwrap_or_default().trim();
    let is_numeric = |text: &str| text.starts_with(|it: char| it.is_ascii_digit());
    let is_top_level =
        || toml::from_str::<File>(line).is_err_and(|error| !error.message().starts_with(UNKNOWN));
    Some(if line.contains(['“', '”', '‘', '’', '\u{a0}']) {
        "the line has curly quotes or a no-break space; type plain ones"
    } else if line.contains('\\') {
        "write a path with / instead of \\, and any other \\ twice"
    } else if line.starts_with("[contest]") {
        "begin each question with [[contest]]"
    } else if message.starts_with(UNKNOWN) {
        return is_top_level().then_some("move this line above the first that begins with [");
    } else if key.trim() == "revoting" {
        "revoting is \"none\" or \"last\""
    } else if message.starts_with("invalid type: string") && is_numeric(value.trim_matches('"')) {
        "write the number without quotes"
    } else if is_numeric(value) && value.contains([',', '%', ' ']) {
        "a number has only digits, and any other value goes in quotes"
    } else {
        return None;
    })
}
