//! Spaces and comments, as every form of list has them.

/// Also drops the invisible characters that pasting and joining files leave at a value's ends.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

/// Whether a trimmed line is a comment in a file where an item could start with `#`.
pub(crate) fn is_plain_comment(line: &str) -> bool {
    let text = line.trim_start_matches('#');
    text.len() < line.len() && text.chars().next().is_none_or(char::is_whitespace)
}

/// Whether a trimmed line is a comment among items that are not text.
pub(crate) fn is_comment(line: &str) -> bool {
    line.starts_with(['#', ';']) || line.starts_with("//")
}

/// A comment needs a space before it: `example.com##.banner` is a filter rule, and blocks no name.
pub(crate) fn without_comment(line: &str) -> &str {
    let starts_comment = |&(at, byte): &(usize, u8)| {
        (byte == b'#' || (byte == b'/' && line[at..].starts_with("//")))
            && line[..at].ends_with(char::is_whitespace)
    };
    line.bytes().enumerate().find(starts_comment).map_or(line, |(at, _)| trim(&line[..at]))
}
