//! Blocklists in the syntax of hosts files, AdBlock, dnsmasq and response policy zones.

use std::collections::BTreeSet;

use list_files::ItemType::Domain;
use list_files::{ErrorKind, NoteKind, Options, Reader};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{assert_refused, notes, read, texts};

const BLOCKS: [&str; 20] = [
    "SITE",
    "SITE A tracker",
    "SITE,costs $$",
    "0.0.0.0 SITE",
    "127.0.0.1 SITE ## remark",
    "||SITE^",
    "||SITE^|",
    "||SITE^$important",
    "address=/SITE/",
    "address=/SITE/#",
    "address=/.SITE/:: # remark",
    "address=/SITE/SITE/0.0.0.0",
    "server=/SITE/",
    "local=/SITE/",
    "SITE CNAME .",
    "SITE. cname *.",
    "SITE 1h IN CNAME rpz-drop. ; remark",
    "SITE IN 300 A 0.0.0.0",
    "SITE AAAA ::1",
    "  SITE CNAME .",
];
const ALLOWS: [&str; 16] = [
    "192.168.1.10 SITE",
    "203.0.113.5 host SITE",
    "127.0.1.1 SITE",
    "fe80::1%eth0 SITE",
    "@@||SITE^",
    "@@|SITE^|",
    "@@||SITE^$important",
    "@@||SITE^$document",
    "||SITE^$badfilter",
    "address=/SITE/192.168.1.10",
    "server=/SITE/#",
    "server=/SITE/127.0.0.1",
    "SITE CNAME rpz-passthru.",
    "SITE CNAME rpz-tcp-only.",
    "SITE CNAME garden.example.",
    "SITE 60 A 10.0.0.1",
];
const OTHERS: [&str; 17] = [
    "SITE##.promo",
    "SITE,b.example##.promo",
    "SITE, b.example#@#.promo",
    "SITE,~b.example#?#div:has(> a)",
    "SITE,b.example$$script",
    "||SITE/banner.gif",
    "||SITE^$third-party",
    "||SITE^$important,dnsrewrite=192.0.2.1",
    "||*.SITE^",
    "||SITE",
    "|https://SITE/",
    "@@||SITE^$script",
    "@@||SITE/good.js",
    "@@||SITE^$badfilter",
    "*.SITE CNAME .",
    "SITE.rpz-nsdname CNAME .",
    "SITE TXT \"listed\"",
];

fn line(form: &str, name: &str) -> String {
    form.replace("SITE", name) + "\n"
}

/// Bare names may stand among AdBlock rules.
fn mixed() -> Options {
    let mut options = Options::new(Domain);
    options.all_rows = true;
    options
}

#[test]
fn only_a_rule_that_blocks_a_whole_name_gives_it() {
    let mut options = mixed();
    for skip_invalid in [false, true] {
        options.skip_invalid = skip_invalid;
        for form in BLOCKS {
            assert_eq!(texts(line(form, "A.example"), &options), ["a.example"], "{form}");
        }
        for form in ALLOWS.iter().chain(&OTHERS) {
            let file = "ads.example\n".to_owned() + &line(form, "a.example");
            assert_eq!(texts(&file, &options), ["ads.example"], "{form}");
            let list = read(&file, &options);
            let kinds: Vec<_> =
                list.summary().notes().iter().map(|note| (note.kind, note.line)).collect();
            assert_eq!(kinds, [(NoteKind::LeftOut, 2)], "{form}");
        }
    }
}

#[test]
fn only_an_adblock_exception_covers_the_names_under_it() {
    let blocks = "||a.example^\n||x.a.example^\n||xa.example^\n||ads.test^\n";
    for (exception, left) in [
        ("@@||a.example^", &["xa.example", "ads.test"][..]),
        ("server=/a.example/#\n@@||a.example^", &["xa.example", "ads.test"]),
        ("@@||example^", &["ads.test"]),
        ("@@||x.a.example^", &["a.example", "xa.example", "ads.test"]),
        ("@@|a.example^", &["x.a.example", "xa.example", "ads.test"]),
        ("server=/a.example/#", &["x.a.example", "xa.example", "ads.test"]),
    ] {
        assert_eq!(texts(format!("{blocks}{exception}"), &Options::new(Domain)), left);
    }
    let said = notes(format!("{blocks}@@||a.example^"), &Options::new(Domain));
    assert!(said[1].starts_with("line 5 and 1 more: left out `a.example`"), "{said:?}");
}

#[test]
fn a_reader_refuses_an_exception_that_comes_too_late() {
    let file = "@@||a.example^\n||a.example^\n||b.example^\n@@||b.example^\n";
    let mut reader = Reader::new("list", file.as_bytes(), &Options::new(Domain)).unwrap();
    assert_eq!(reader.next_item().unwrap().unwrap().bytes, b"b.example");
    assert_eq!(reader.next_item().unwrap_err().kind(), ErrorKind::LateException);
}

#[test]
fn a_zone_gives_its_names_without_its_own() {
    for zone in [
        "$TTL 2h\n@ IN SOA ns. root. (\n 1 ; serial (a date)\n 2 3 4 5 )\n IN NS ns.\nads.example CNAME .",
        "$ORIGIN RPZ.test.\n@ SOA ns. root. 1 2 3 4 5\nads.example.rpz.test. CNAME .",
        "rpz.test. 60 IN SOA ns. root. 1 2 3 4 5\nrpz.test. NS ns.\nads.example.rpz.test. CNAME .",
        "$ORIGIN .\nrpz.test SOA ns. root. 1 2 3 4 5\n$ORIGIN example.rpz.test.\nads CNAME .",
        "@ SOA ns. root. 1 2 3 4 5\n$ORIGIN example\nads TXT listed\n\t60 A 0.0.0.0\nns A 10.0.0.1",
    ] {
        assert_eq!(texts(zone, &Options::new(Domain)), ["ads.example"], "{zone}");
    }
}

#[test]
fn a_rule_that_could_be_misread_is_refused() {
    let long = format!("$TTL 1\n$ORIGIN {}", "a".repeat(1025));
    for (file, kind, cause) in [
        ("[Adblock Plus 2.0]\n-banner.gif", ErrorKind::Invalid, "a part of a URL"),
        ("||ads.example^\n@@||ad*.example^", ErrorKind::Invalid, "with a pattern"),
        ("||ads.example^\n@@/^ads/", ErrorKind::Invalid, "with a pattern"),
        ("$TTL 1\n$INCLUDE more.zone", ErrorKind::Invalid, "not a record"),
        ("$TTL 1\nads.example", ErrorKind::Invalid, "not a record"),
        ("$ORIGIN rpz.test.\nads.example. CNAME .", ErrorKind::Invalid, "the zone's name"),
        ("@ SOA a. b. 1 2 3 4 5\nads.example.rpz. CNAME .", ErrorKind::Invalid, "the zone's name"),
        ("$TTL 1\n@ SOA a. b. ( 1\nads.example CNAME .", ErrorKind::Malformed, "never closed"),
        ("$TTL 1\n@ SOA a. b. ( 1\na.example TXT ( x )", ErrorKind::Malformed, "never closed"),
        (&long, ErrorKind::Malformed, "too long"),
    ] {
        assert_refused(file, &Options::new(Domain), (kind, 2, cause));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_list_is_what_it_blocks_less_what_it_allows_in_any_order(
        rules in prop::collection::vec((0..3_usize, any::<prop::sample::Index>(), "[a-f]\\.example"), 0..12),
    ) {
        let (mut file, mut named) = ("ads.example\n".to_owned(), [const { BTreeSet::new() }; 3]);
        named[0].insert("ads.example".to_owned());
        for (kind, form, name) in rules {
            file += &line(form.get::<&str>([&BLOCKS[..], &ALLOWS, &OTHERS][kind]), &name);
            named[kind].insert(name);
        }
        let items = BTreeSet::from_iter(texts(&file, &mixed()));
        prop_assert_eq!(items, &named[0] - &named[1], "{}", file);
    }
}
