//! The agreed bounds, and memory.

use std::io::{self, Read};

use list_files::ItemType::{self, Domain, Hash, Text};
use list_files::{ErrorKind, List, MAX_LINE_LEN, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{assert_refused, read, texts};

#[test]
fn items_past_the_bounds_are_refused_by_line_even_when_skipping() {
    let mut options = Options::new(Domain);
    (options.max_length, options.max_items, options.skip_invalid) = (9, 2, true);
    let file = "a.example\n".repeat(1000) + "B.example.\nb.example\n";
    assert_eq!(texts(&file, &options), ["a.example", "b.example"]);
    let too_many = (ErrorKind::TooMany, 1003, "item 3, and the maximum is 2");
    assert_refused(file.clone() + "c.example\n", &options, too_many);
    let too_long = (ErrorKind::TooLong, 1003, "10 bytes, and the maximum is 9");
    assert_refused(file + "aa.example\n", &options, too_long);

    let mut options = Options::new(Text);
    options.max_length = 1000;
    assert_refused("x".repeat(256), &options, (ErrorKind::TooLong, 1, "the maximum is 255"));
}

#[test]
fn an_endless_line_is_refused_in_bounded_memory() {
    let used = allocation_counter::measure(|| {
        let error = List::read("pipe", io::repeat(b'a'), &Options::new(Text)).unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::Malformed, Some(1)));
    });
    assert!(used.bytes_max < 4 * MAX_LINE_LEN as u64, "{used:?}");
}

#[test]
fn a_million_items_take_little_more_than_their_bytes() {
    const COUNT: u64 = 1 << 20;
    let file: String = (0..COUNT).map(|number| format!("{number:016x}\n")).collect();
    let mut list = None;
    let used = allocation_counter::measure(|| list = Some(read(&file, &Options::new(Hash))));
    assert!(used.bytes_current < 10 * COUNT as i64 && used.bytes_max < 25 * COUNT, "{used:?}");
    assert!(list.unwrap().iter().eq((0..COUNT).map(u64::to_be_bytes)));
}

#[test]
fn a_fault_of_the_disk_is_not_the_end_of_the_list() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::TimedOut.into())
        }
    }
    let error = List::read("disk", b"one\ntwo\n".chain(Broken), &Options::new(Text)).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Io(io::ErrorKind::TimedOut), Some(3)));
}

#[test]
fn reading_fits_a_small_stack() {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let names = thread.spawn(|| texts("0.0.0.0 bücher.example", &Options::new(Domain)));
    assert_eq!(names.unwrap().join().unwrap(), ["xn--bcher-kva.example"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_file_gives_canonical_items_or_a_line(
        file in "(0\\.0\\.0\\.0|::1|deadbeef|a\\.é|[ \t\n\r\"#;,:/@<>()=*%\\\\\u{a0}\u{feff}\x1b]){0,24}",
        column in prop::option::of("[12a]"),
        skip_invalid: bool,
    ) {
        for &item_type in ItemType::ALL {
            let mut options = Options::new(item_type);
            options.column = column.as_ref().map(|column| column.parse().unwrap());
            options.skip_invalid = skip_invalid;
            match List::read("list", file.as_bytes(), &options) {
                Ok(list) => prop_assert!(list.iter().all(|item| item_type.text(item).is_some())),
                Err(error) => prop_assert!(error.line().is_some() && !error.to_string().contains(char::is_control)),
            }
        }
    }
}
