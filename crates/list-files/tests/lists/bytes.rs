//! Lines that are kept exactly.

use std::collections::BTreeSet;

use list_files::ItemType::Bytes;
use list_files::{ErrorKind, List, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{assert_refused, notes, read, texts};

#[test]
fn nothing_is_trimmed_composed_decoded_or_taken_for_a_comment() {
    let file = b"\xef\xbb\xbfa\n a \n\n# b\ne\xcc\x81\n\xe9\0\x1a\nc\r\n$HEX[00]";
    let options = Options::new(Bytes);
    let hex = ["$HEX[e9001a]", "$HEX[630d]", "$HEX[244845585b30305d]"];
    assert_eq!(
        texts(file, &options),
        [&["\u{feff}a", " a ", "# b", "e\u{301}"][..], &hex].concat()
    );
    assert_eq!(
        notes(file, &options),
        ["line 1 and 1 more: kept a byte-order mark as part of the item"]
    );
    assert_eq!(Bytes.canonical(" a ").unwrap(), b" a ");
}

#[test]
fn a_long_line_is_refused_without_being_shown() {
    let mut options = Options::new(Bytes);
    assert_eq!(read("x".repeat(255) + "\n", &options).len(), 1);
    assert_refused("x".repeat(256), &options, (ErrorKind::TooLong, 1, "of 255 bytes"));
    options.max_length = 6;
    let error = List::read("list", &b"secret\nsecrets\n"[..], &options).unwrap_err();
    assert_eq!(error.to_string(), "list: line 2: the line takes more than the maximum of 6 bytes");
}

#[test]
fn options_that_would_decode_are_refused() {
    let (mut table, mut decoded) = (Options::new(Bytes), Options::new(Bytes));
    (table.column, decoded.encoding) = ("1".parse().ok(), "utf-8".parse().ok());
    for options in [table, decoded] {
        assert_eq!(List::read("list", &b"a"[..], &options).unwrap_err().kind(), ErrorKind::Options);
    }
}

#[test]
fn a_foreign_item_cannot_add_lines() {
    let mut written = Vec::new();
    Bytes.write_line(b"a\nb", &mut written).unwrap();
    assert_eq!((Bytes.text(b"a\nb"), written), (None, Vec::new()));
    assert!(Bytes.canonical("a\nb").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_file_is_split_at_line_feeds_and_written_back(
        file in prop::collection::vec(prop_oneof![1 => Just(b'\n'), 4 => any::<u8>()], 0..200),
    ) {
        let (mut seen, mut expected, mut written) = (BTreeSet::new(), Vec::new(), Vec::new());
        for line in file.split(|&byte| byte == b'\n').filter(|line| !line.is_empty() && seen.insert(*line)) {
            expected.extend([line, b"\n"].concat());
        }
        read(&file, &Options::new(Bytes)).iter().for_each(|item| Bytes.write_line(item, &mut written).unwrap());
        prop_assert_eq!(written, expected);
    }
}
