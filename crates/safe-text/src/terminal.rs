//! Text on one line of a terminal.

/// Escapes each character that [`is_unseen`], and leaves every script as it is written.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unseen(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// As [`printable`], for quoting bad input. It also escapes what could pass for plain ASCII: odd
/// spaces, joiners, and a combining mark on an ASCII character.
pub fn revealing(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    // `escape_debug` escapes a combining mark only at the start, but quotes everywhere.
    for piece in text.split_inclusive(|character: char| character.is_ascii()) {
        let run = piece.trim_end_matches(['"', '\'', '\\']);
        shown.extend(run.escape_debug());
        shown.push_str(&piece[run.len()..]);
    }
    shown
}

/// Whether a character steers a display, breaks a line, reorders its neighbours or hides.
///
/// The joiners U+200C and U+200D do not count, since Persian and Indic names need them.
pub fn is_unseen(character: char) -> bool {
    let directs = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{206f}'
    );
    let breaks = matches!(character, '\u{2028}' | '\u{2029}');
    let hides = matches!(
        character,
        '\u{ad}' | '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}'
    );
    character.is_control() || directs || breaks || hides
}

#[test]
fn controls_are_escaped_and_scripts_are_not() {
    assert_eq!(printable("\r\n\t\u{9b}\u{202e}\u{200b}"), r"\r\n\t\u{9b}\u{202e}\u{200b}");
    let names = "O'Hare \"Jo\" C:\\ Rene\u{301} हिन्दी علی\u{200c}رضا 山田\u{3000}花子";
    assert_eq!(printable(names), names);
}

#[test]
fn what_passes_for_ascii_is_revealed() {
    assert_eq!(
        revealing("1\u{a0}2e\u{301}\u{200d}\u{202e}\n"),
        r"1\u{a0}2e\u{301}\u{200d}\u{202e}\n"
    );
    let names = "O'Hare \"Jo\" C:\\ Chloé हिन्दी 山田";
    assert_eq!(revealing(names), names);
}
