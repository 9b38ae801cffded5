//! The agreed bounds, and memory.

use std::io::{self, Read};

use list_files::ItemType::{self, Bytes, Domain, Hash, Text};
use list_files::{
    ErrorKind, List, MAX_EXCEPTIONS, MAX_IDLE_BYTES, MAX_IDLE_LINES, MAX_LINE_LEN, Options,
};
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

/// The same bytes for ever, as `yes` writes them.
struct Endless(io::Cursor<String>);

impl Endless {
    fn new(text: &str) -> Self {
        Self(io::Cursor::new(text.repeat(1 + 8192 / text.len())))
    }
}

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.set_position(self.0.position() % self.0.get_ref().len() as u64);
        self.0.read(buffer)
    }
}

#[test]
fn endless_lines_without_a_new_item_are_refused() {
    let long = format!("#{}\n", "x".repeat((1 << 20) - 2));
    for (item_type, column, text, line) in [
        (Bytes, None, "y\n", MAX_IDLE_LINES + 3),
        (Bytes, None, "\n", MAX_IDLE_LINES + 2),
        (Text, Some("name"), "\n", MAX_IDLE_LINES + 2),
        (Hash, None, "#\n", MAX_IDLE_LINES + 2),
        (Hash, None, &long, (MAX_IDLE_BYTES >> 20) + 2),
        (Domain, None, &format!("::{}\n", " local".repeat(1000)), MAX_IDLE_LINES / 1000 + 2),
    ] {
        let mut options = Options::new(item_type);
        options.column = column.map(|name| name.parse().unwrap());
        let error = List::read("pipe", Endless::new(text), &options).unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::Limit, Some(line)), "{error}");
    }
}

#[test]
fn each_new_item_starts_the_count_again() {
    let gap = || io::repeat(b'\n').take(MAX_IDLE_LINES);
    let file = gap().chain(&b"a\n"[..]).chain(gap()).chain(&b"b\n"[..]);
    assert_eq!(List::read("pipe", file, &Options::new(Bytes)).unwrap().len(), 2);
}

#[test]
fn exceptions_are_bounded() {
    let file: String =
        (0..=MAX_EXCEPTIONS).map(|number| format!("@@||{number}.example^\n")).collect();
    let refusal = (ErrorKind::Limit, MAX_EXCEPTIONS as u64 + 1, "names are allowed");
    assert_refused(file, &Options::new(Domain), refusal);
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
        file in "(0\\.0\\.0\\.0|::1|deadbeef|@@|\\|\\||\\^|address=/| CNAME \\.|\\$ORIGIN | SOA |\\{\"a\":|\\}|a\\.é|[ \t\n\r\"#;,:/@<>()=*%\\\\\u{a0}\u{feff}\x1b]){0,24}",
        column in prop::option::of("[12a]"),
        skip_invalid: bool,
    ) {
        for &item_type in ItemType::ALL {
            let mut options = Options::new(item_type);
            options.column = column.as_ref().filter(|_| item_type != Bytes).map(|column| column.parse().unwrap());
            options.skip_invalid = skip_invalid;
            match List::read("list", file.as_bytes(), &options) {
                Ok(list) => prop_assert!(list.iter().all(|item| item_type.text(item).is_some())),
                Err(error) => prop_assert!(error.line().is_some() && !error.to_string().contains(char::is_control)),
            }
        }
    }
}
