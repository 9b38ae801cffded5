use unicode_normalization::UnicodeNormalization;

use super::Parsed;

pub(super) fn parse(value: &str, bytes: &mut Vec<u8>) -> Parsed {
    if value.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        bytes.extend_from_slice(value.as_bytes());
    } else if value.contains(steers) {
        return Err("it holds a line break, a control character or a direction override");
    } else {
        bytes.extend_from_slice(value.nfc().collect::<String>().as_bytes());
    }
    Ok(())
}

/// Whether a terminal or an editor would obey the character instead of showing it.
pub(super) fn steers(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
