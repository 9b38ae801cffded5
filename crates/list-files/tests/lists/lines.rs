//! Files of one item a line, hosts files and published feeds.

use std::io::{self, Read};

use list_files::ItemType::{Domain, Email, Hash, Ip, Text};
use list_files::{ErrorKind, List, Options, Reader};

use crate::support::{assert_refused, notes, read, texts};

const HOSTS: &str = "\
# A hosts file
127.0.0.1\tlocalhost localhost.localdomain
255.255.255.255 broadcasthost
fe80::1%lo0 localhost
ff02::1 ip6-allnodes
0.0.0.0 0.0.0.0

0.0.0.0 a.example  B.example\tbücher.example#three
:: a.example
c.example. # bare
";
const NAMES: [&str; 4] = ["a.example", "b.example", "xn--bcher-kva.example", "c.example"];

#[test]
fn a_hosts_file_gives_its_names_with_their_lines() {
    let options = Options::new(Domain);
    assert_eq!(texts(HOSTS, &options), NAMES);
    assert_eq!(notes(HOSTS, &options), [""; 0]);
    let (mut reader, mut lines) =
        (Reader::new("hosts", HOSTS.as_bytes(), &options).unwrap(), Vec::new());
    while let Some(item) = reader.next_item().unwrap() {
        lines.push(item.line);
    }
    assert_eq!(lines, [8, 8, 8, 9, 10]);
}

/// A pipe at its worst.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Read::take(&mut self.0, 1).read(buffer)
    }
}

#[test]
fn files_saved_on_other_systems_give_the_same_items() {
    let (windows, options) = (HOSTS.replace('\n', "\r\n"), Options::new(Domain));
    let marked = format!("\u{feff}{windows}");
    for file in [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.repeat(2).into_bytes(),
        HOSTS.replace('\n', "\r").into_bytes(),
        format!("{windows}\x1a").into_bytes(),
    ] {
        assert_eq!(texts(&file, &options), NAMES);
        assert!(
            List::read("pipe", Trickle(&file), &options)
                .unwrap()
                .iter()
                .eq(NAMES.map(str::as_bytes))
        );
    }
}

#[test]
fn an_item_beyond_ascii_needs_a_certain_encoding() {
    let unmarked = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (item_type, column, file) in [
        (Text, None, &b"a\n\xc4\xc1\n"[..]),
        (Text, None, b"a\nol\xa0\n"),
        (Text, None, b"# caf\xe9\ncaf\xc3\xa9\n"),
        (Text, None, &unmarked("a\nda\u{434}\n")),
        (Text, Some("a"), b"a,b\nol\xa0,x\n"),
        (Domain, None, b"a.example\n0.0.0.0 b\xfccher.example\n"),
        (Domain, None, b"a.example\n@@||b\xfccher.example^\n"),
        (Domain, Some("a"), b"a,b\nb\xfccher.example,x\n"),
        (Email, None, b"a@example.org\nZoe <zo\xeb@example.org>\n"),
    ] {
        let mut options = Options::new(item_type);
        (options.column, options.skip_invalid) = (column.map(|name| name.parse().unwrap()), true);
        assert_refused(file, &options, (ErrorKind::Encoding, 2, "name its encoding"));
    }
    let mut options = Options::new(Text);
    options.encoding = Some("koi8-r".parse().unwrap());
    assert_eq!(texts(b"\xc4\xc1", &options), ["да"]);

    let (file, options) =
        (b"# caf\xe9\n0.0.0.0 a.example # \xa9\nb.example,Orl\xe9ans\n", Options::new(Domain));
    assert_eq!(texts(file, &options), ["a.example", "b.example"]);
    assert_eq!(notes(file, &options)[1], "line 1: this is not UTF-8, but every item is ASCII");
    assert_eq!(texts(unmarked("# é\na.example\n"), &options), ["a.example"]);
    assert_eq!(texts(b"Zo\xeb <zoe@example.org>", &Options::new(Email)), ["zoe@example.org"]);
}

#[test]
fn feeds_lose_their_comments_and_extra_columns() {
    let drop = "; DROP List\n192.0.2.0/24 ; SBL1\n#\n# netset\n198.51.100.7\t9\n\"2001:db8::1\",x\n// end\n";
    assert_eq!(texts(drop, &Options::new(Ip)), ["192.0.2.0/24", "198.51.100.7", "2001:db8::1"]);
    assert_eq!(
        notes(drop, &Options::new(Ip)),
        ["line 5 and 1 more: ignored the columns after `198.51.100.7`"]
    );

    for line in [
        "DEADBEEF:12345678",
        "deadbeef  cafebabe",
        "deadbeef *a # b.iso",
        "\\deadbeef  two\\nlines",
        "deadbeef  x (1) = cafebabe",
        "SHA256 (a (1).iso) = deadbeef",
        "SHA2-256(a.iso)= deadbeef",
        "sha256:deadbeef",
        "deadbeef;Some malware",
    ] {
        assert_eq!(texts(line, &Options::new(Hash)), ["deadbeef"], "{line}");
    }
    let accounts = "jo@example.org:pass<word>\nLee, Al <al@Example.org> # left\n";
    assert_eq!(texts(accounts, &Options::new(Email)), ["jo@example.org", "al@example.org"]);
    assert!(!notes(accounts, &Options::new(Email)).concat().contains("pass"));
}

#[test]
fn text_is_the_whole_line_and_comments_are_reported() {
    let (file, mut options) = ("# Our list\n a, b # c \n\n#tag\n;d\n", Options::new(Text));
    assert_eq!(texts(file, &options), ["a, b # c", "#tag", ";d"]);
    let said = notes(file, &options);
    assert!(
        said[0] == "line 1: took `# Our list` for a comment" && said[1].contains("`#tag`"),
        "{said:?}"
    );
    options.keep_comments = true;
    assert_eq!(texts(file, &options), ["# Our list", "a, b # c", "#tag", ";d"]);
}

#[test]
fn a_line_that_could_be_misread_is_refused() {
    for (item_type, line, cause) in [
        (Domain, "not a domain", "`not` is not a domain name"),
        (Domain, "a.example b.example", "several items"),
        (Domain, "example.com^", "filter rule"),
        (Domain, "192.0.2.0 ; SBL1", "IP address"),
        (Domain, "0.0.0.0", "IP address"),
        (Domain, ",a.example", "first column"),
        (Ip, "192.0.2.0\t192.0.2.255\t24", "a range"),
        (Ip, "192.0.2.0 - 192.0.2.255", "a range"),
        (Ip, "192.0.2.0 /24", "a range"),
        (Ip, "0.0.0.0 a.example", "hosts entry"),
        (Email, "a@example.org; b@example.org", "several items"),
        (Hash, "20240102,deadbeef", "several items"),
        (Text, "a\x1b[2Jb", "\\u{1b}"),
    ] {
        let file = format!("# first\r\n\r\n{line}\r\n");
        assert_refused(file, &Options::new(item_type), (ErrorKind::Invalid, 3, cause));
    }
}

#[test]
fn skipping_counts_lines_and_keeps_their_good_names() {
    let mut options = Options::new(Domain);
    options.skip_invalid = true;
    let file = "a.example\n0.0.0.0 bad b.example worse\n?\n";
    assert_eq!(texts(file, &options), ["a.example", "b.example"]);
    assert_eq!(read(file, &options).summary().skipped(), 2);
    assert!(notes(file, &options)[0].starts_with("skipped 2 lines, the first line 2: `bad`"));
    assert_refused(b"a.example\nb\0", &options, (ErrorKind::Encoding, 2, "not text"));
    assert_refused(b"\x1f\x8b\x08\0", &options, (ErrorKind::Malformed, 1, "archive"));
}

#[test]
fn a_list_whose_every_entry_was_skipped_is_refused() {
    let mut options = Options::new(Domain);
    options.skip_invalid = true;
    for file in ["192.0.2.1\n?", "192.0.2.1 a.example", "@@||a.example^\n||a.example^"] {
        let file = format!("# first\n{file}");
        assert_refused(&file, &options, (ErrorKind::AllSkipped, 2, "no item is left"));
        let mut reader = Reader::new("list", file.as_bytes(), &options).unwrap();
        assert_eq!(reader.next_item().unwrap_err().kind(), ErrorKind::AllSkipped);
    }
    for empty in ["", "# none today\n", "127.0.0.1 localhost\n", "[Adblock Plus]\n! none\n"] {
        assert!(read(empty, &options).is_empty());
    }
    options.column = Some("b".parse().unwrap());
    assert_refused("a,b\nx,\n", &options, (ErrorKind::AllSkipped, 2, "the cell is empty"));
}
