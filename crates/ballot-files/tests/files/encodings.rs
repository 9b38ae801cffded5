//! From bytes to text, and from text to a terminal.

use ballot_files::{BallotFile, ErrorKind, Options};

use crate::support::{assert_noted, assert_refused, open, try_open};

fn named(name: &[u8]) -> Vec<u8> {
    [b"1 1\r\n1 1 0\r\n0\r\n\"", name, b"\"\r\n\"Club\"\r\n"].concat()
}

fn name_in(file: &BallotFile) -> &str {
    &file.header().contest.candidates[0]
}

fn open_as(label: &str, bytes: &[u8]) -> Result<BallotFile, ballot_files::Error> {
    let mut options = Options::default();
    options.encoding = Some(label.parse()?);
    BallotFile::from_bytes("a.blt", bytes, &options)
}

#[test]
fn unicode_is_found_with_a_mark_or_without() {
    let text = String::from_utf8(named("Zoë 李 🗳".as_bytes())).unwrap();
    for text in [format!("\u{feff}{text}"), text] {
        let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            let file = open("ballots", bytes);
            assert_eq!(name_in(&file), "Zoë 李 🗳");
            assert!(file.notes().is_empty());
        }
    }
}

#[test]
fn other_bytes_are_windows_1252_unless_the_caller_knows_better() {
    let file = open("a.blt", named(b"Se\xe1n O\x92Neil"));
    assert_eq!(name_in(&file), "Seán O’Neil");
    assert_noted(&file, 4, "Windows-1252");
    for (label, bytes, name) in [
        ("ISO-8859-2", &b"\xa3ukasz"[..], "Łukasz"),
        ("macintosh", b"Se\x87n", "Seán"),
        ("shift_jis", b"\x95\x5c", "表"),
    ] {
        assert_eq!(name_in(&open_as(label, &named(bytes)).unwrap()), name);
    }
    assert_eq!(open_as("utf-8", &named(b"Se\xe1n")).unwrap_err().line(), Some(4));
    assert_eq!(open_as("runes", b"").unwrap_err().kind(), ErrorKind::Encoding);
}

#[test]
fn characters_and_line_breaks_may_straddle_a_buffer() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("a.blt");
    for padding in 8160..8200 {
        let comment = format!("#{}\r\n", "x".repeat(padding));
        let bytes = [comment.as_bytes(), &named("🗳é".as_bytes()), b"more"].concat();
        for mark in ["", "\u{feff}"] {
            std::fs::write(&path, [mark.as_bytes(), &bytes].concat()).unwrap();
            let file = BallotFile::open(&path, &Options::default()).unwrap();
            assert_eq!(name_in(&file), "🗳é");
            assert_noted(&file, 7, "after the title");
        }
    }
}

#[test]
fn what_is_not_text_names_its_line() {
    assert_refused(
        "a.blt",
        &[
            (&b"1 1\n0\nZo\xc3\xab\nCaf\xe9\n"[..], 4, "not valid UTF-8"),
            (b"1 1\n0\nZo\xc3\xab Caf\xe9\nT\n", 3, "not valid UTF-8"),
            (b"\xef\xbb\xbf1 1\n0\nZo\xeb\nT\n", 3, "not valid UTF-8"),
            (b"\xff\xfe1\0 \x001\0\n\x000", 2, "not valid UTF-16LE"),
            (b"1 1\n0\nA\x81\nT\n", 3, "control character"),
            (b"1 1\n\0\0\0\0", 2, "not text"),
            (b"PK\x03\x04", 1, "workbook"),
        ],
    );
}

#[test]
fn messages_are_short_and_safe_for_a_terminal() {
    let text = format!("1 1\n1 \x1b[2J\u{202e}\u{9b}{} 0\n", "x".repeat(9000));
    let message = try_open("\x1b]0;a\x07.blt", text).unwrap_err().to_string();
    assert!(message.starts_with(r"\u{1b}]0;a\u{7}.blt: line 2: "), "{message}");
    assert!(message.contains(r"`\u{1b}[2J\u{202e}\u{9b}xxx") && message.len() < 200, "{message}");
}
