//! Canonical forms, and the way back to text.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use list_files::ItemType::{self, Domain, Email, Hash, Ip, Text};
use list_files::{HostBits, Options, Remedy};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{read, remedy, texts};

/// Parties of different versions compare these bytes, so they must never change.
#[test]
fn spellings_share_their_canonical_bytes() {
    let documentation_block = b"\x20\x01\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0\0\x20";
    let cases: [(ItemType, &[u8], &[&str]); 15] = [
        (
            Text,
            b"Caf\xc3\xa9\tnoir",
            &["Café\tnoir", " Cafe\u{301}\tnoir\u{a0}", "\u{feff}Café\tnoir"],
        ),
        (
            Domain,
            b"ads.example.com",
            &["ads.example.com", "ADS.Example.COM.", "ａｄｓ。example．com。"],
        ),
        (
            Domain,
            b"xn--bcher-kva.example",
            &["xn--bcher-kva.example", "Bücher.example", "bu\u{308}cher.example"],
        ),
        (Domain, b"xn--fa-hia.de", &["xn--fa-hia.de", "faß.de", "XN--FA-HIA.DE"]),
        (Domain, b"_dmarc.r3---sn-.example", &["_dmarc.r3---sn-.example"]),
        (Ip, b"\xc0\0\x02\x01", &["192.0.2.1", "192.0.2.1/32"]),
        (Ip, b"\xc0\0\x02\x80\x19", &["192.0.2.128/25", "192.0.2.128/255.255.255.128"]),
        (Ip, b"\0\0\0\0\0", &["0.0.0.0/0", "0.0.0.0/0.0.0.0"]),
        (Ip, documentation_block, &["2001:db8::/32", "2001:0DB8:0:0:0:0:0:0/32"]),
        (
            Ip,
            b"\0\0\0\0\0\0\0\0\0\0\xff\xff\xc0\0\x02\x01",
            &["::ffff:192.0.2.1", "::FFFF:c000:201/128"],
        ),
        (Email, b"Jo.Lee+x@example.org", &["Jo.Lee+x@example.org", "Jo.Lee+x@EXAMPLE.org."]),
        (
            Email,
            b"jo@example.org",
            &["jo@example.org", "Lee, Jo <jo@example.org>", "mailto:jo@example.org"],
        ),
        (
            Email,
            b"zo\xc3\xab@xn--bcher-kva.example",
            &["zoë@xn--bcher-kva.example", "zoe\u{308}@bücher.example"],
        ),
        (Hash, b"\xde\xad\xbe\xef", &["deadbeef", "DEADBEEF", "0xDeadBeef"]),
        (Hash, &[0; 8], &["0000000000000000"]),
    ];
    for (item_type, bytes, spellings) in cases {
        for spelling in spellings {
            assert_eq!(item_type.canonical(spelling).unwrap(), bytes, "{spelling}");
        }
        assert_eq!(item_type.text(bytes).unwrap(), spellings[0]);
    }
}

#[test]
fn a_refusal_says_why() {
    let (label, local) = ("a".repeat(64) + ".example", "a".repeat(65) + "@example.org");
    for (item_type, value, reason) in [
        (Text, " ", "empty"),
        (Text, "a\x1b[2J", "control character"),
        (Text, "a\u{202e}b", "direction override"),
        (Domain, "example", "no dot"),
        (Domain, "a..example", "1 to 63"),
        (Domain, &label, "1 to 63"),
        (Domain, "192.0.2.1", "IP address"),
        (Domain, "https://example.com/", "URL"),
        (Domain, "*.example.com", "wildcard"),
        (Domain, "xn--a.example", "character"),
        (Ip, "192.0.2.256", "expected"),
        (Ip, "192.0.2.010", "octal"),
        (Ip, "192.0.2.1:80", "port"),
        (Ip, "192.0.2.9/24", "host bits"),
        (Ip, "192.0.2.1-192.0.2.9", "range"),
        (Ip, "192.0.2.0/33", "after the /"),
        (Ip, "192.0.2.0/", "after the /"),
        (Ip, "192.0.2.0/0.0.0.255", "after the /"),
        (Ip, "2001:db8::/255.0.0.0", "after the /"),
        (Email, "example.org", "no @"),
        (Email, "jo..lee@example.org", "before the @"),
        (Email, "jo\u{37e}@example.org", "before the @"),
        (Email, &local, "64 bytes"),
        (Email, "jo@lee@example.org", "after the @"),
        (Email, "al@example.org, Jo <jo@example.org>", "after the @"),
        (Hash, "1.23457E+39", "more than hex"),
        (Hash, "deadbeef0", "odd"),
        (Hash, "beef", "from 8 to 128"),
    ] {
        let message = item_type.canonical(value).expect_err(value).to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn doubtful_addresses_need_their_option() {
    let mut options = Options::new(Ip);
    assert_eq!(remedy("192.000.002.010:80", &options), Some(Remedy::DropPorts));
    options.addresses.drop_ports = true;
    assert_eq!(remedy("192.000.002.010:80", &options), Some(Remedy::ZeroPadded));
    options.addresses.zero_padded = true;
    let file = "192.000.002.010:80\n[2001:db8::1]:443\n010.0.0.0/8\n";
    assert_eq!(texts(file, &options), ["192.0.2.10", "2001:db8::1", "10.0.0.0/8"]);
    for wrong in [
        "192.0.2.1:65536",
        "192.0.2.1:+80",
        "192.0.2.0:80/24",
        "192.000.002.256",
        "0192.0.2.1",
        "192.000.002.001.1",
        "192.000.002.000\t192.000.002.255\t24",
    ] {
        assert_eq!(remedy(wrong, &options), None, "{wrong}");
    }
    options.skip_invalid = true;
    assert_eq!(remedy("192.0.2.1\n192.0.2.9/24", &options), Some(Remedy::HostBits));
}

#[test]
fn the_longest_value_of_each_type_has_the_stated_length() {
    let name = |length: usize| format!("{}.", "a".repeat(49)).repeat(6)[..length].to_owned();
    for (item_type, longest) in [
        (Text, "x".repeat(255)),
        (Domain, name(253)),
        (Ip, "2001:db8::/127".into()),
        (Email, format!("jo@{}", name(251))),
        (Hash, "ab".repeat(64)),
    ] {
        assert_eq!(item_type.canonical(&longest).unwrap().len(), item_type.max_length());
        assert!(item_type.canonical(&format!("{longest}aa")).is_err());
    }
}

#[test]
fn foreign_bytes_become_a_comment() {
    let cases: [(ItemType, &[u8]); 13] = [
        (Text, b""),
        (Text, b"two\nlines"),
        (Text, b"\x1b]0;title\x07"),
        (Text, b"\xc2\x9b2J"),
        (Text, b"\xff"),
        (Text, b" padded"),
        (Domain, b"Example.com"),
        (Domain, b"a.example\n0.0.0.0 bank.example"),
        (Ip, b"\xc0\0\x02\x01\x18"),
        (Ip, b"\xc0\0\x02\x01\x20"),
        (Ip, b"\xc0\0\x02"),
        (Email, b"Jo <jo@example.org>"),
        (Hash, b"\x01"),
    ];
    for (item_type, bytes) in cases {
        assert_eq!(item_type.text(bytes), None, "{bytes:?}");
        let line = item_type.line(bytes);
        assert!(line.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{line:?}");
        assert!(read(&line, &Options::new(item_type)).is_empty(), "{line}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn serde_spells_types_as_the_command_line_does() {
    for &item_type in ItemType::ALL {
        assert_eq!(serde_json::to_value(item_type).unwrap(), item_type.name());
    }
    let summary = read("# note\n", &Options::new(Text)).summary().clone();
    let json = serde_json::to_string(&summary).unwrap();
    assert_eq!(serde_json::from_str::<list_files::Summary>(&json).unwrap(), summary);
}

fn values() -> impl Strategy<Value = (ItemType, String)> {
    prop_oneof![
        (Just(Text), "\\PC{1,12}"),
        (Just(Domain), "[a-cA-Cäßς\u{301}\u{ad}。_.-]{1,8}\\.[a-zÉ中]{1,4}\\.?"),
        (
            Just(Ip),
            "([0-9]{1,2}\\.){3}[0-9](/[0-9]{1,2})?|[0-9a-fA-F]{1,4}::[0-9a-f]{0,4}(/[0-9]{1,3})?"
        ),
        (Just(Email), "[a-cA-Cé\u{301}.+'|/=]{1,6}@[a-zÜ]{1,4}\\.[a-z]{2}"),
        (Just(Hash), "(0x)?[0-9a-fA-F]{8,40}"),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_canonical_item_has_a_text_that_reads_back((item_type, value) in values()) {
        let Ok(bytes) = item_type.canonical(&value) else { return Ok(()) };
        let text = item_type.text(&bytes).expect("canonical forms are fixed points");
        let mut options = Options::new(item_type);
        options.keep_comments = true;
        if !text.starts_with("//") {
            prop_assert_eq!(texts(&text, &options), [text]);
        }
    }

    #[test]
    fn any_bytes_give_one_harmless_line(bytes in prop::collection::vec(any::<u8>(), 0..20)) {
        for item_type in ItemType::ALL {
            prop_assert!(!item_type.line(&bytes).contains(|c: char| c.is_control() && c != '\t'));
        }
    }

    #[test]
    fn host_bits_are_found_and_cleared_as_shifts_would(bits: u128, zeros in 0_u32..128, length in 0_u32..128) {
        let bits: u128 = bits << zeros;
        let kept = bits.checked_shr(128 - length).map_or(0, |top| top << (128 - length));
        let v4 = |bits: u128| IpAddr::from(Ipv4Addr::from_bits((bits >> 96) as u32));
        let v6 = |bits| IpAddr::from(Ipv6Addr::from_bits(bits));
        let narrow = (length < 32).then(|| (v4(bits), v4(kept)));
        for (address, network) in narrow.into_iter().chain([(v6(bits), v6(kept))]) {
            let (file, block) = (format!("{address}/{length}"), format!("{network}/{length}"));
            prop_assert_eq!(Ip.canonical(&file).is_ok(), address == network);
            let mut options = Options::new(Ip);
            options.addresses.host_bits = Some(HostBits::Block);
            prop_assert_eq!(texts(&file, &options), [&*block]);
            options.addresses.host_bits = Some(HostBits::Address);
            let expected = if address == network { block } else { address.to_string() };
            prop_assert_eq!(texts(&file, &options), [expected]);
        }
    }
}
