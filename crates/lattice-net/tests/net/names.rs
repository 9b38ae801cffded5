//! Identities and rosters.
//!
//! The golden files and their fingerprints were computed apart from this crate, with the Python
//! packages dilithium-py 1.5.1 (ML-DSA-65 from the seed) and blake3.

use std::net::SocketAddr;
use std::thread;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lattice_net::{
    Address, Identity, Message, PublicIdentity, Roster, RosterErrorKind, system_rng,
};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{identity, party, seeded};

const SECRET: &[u8] = include_bytes!("../golden/secret-identity-v1.bin");
const PUBLIC: &str = include_str!("../golden/public-identity-v1.txt");
const ROSTER: &str = include_str!("../golden/roster-v1.toml");
const KEY_FINGERPRINT: &str = "MW7X-4PGQ-W178-K492-9VT7-A2SF-V36F-PX1K";
const ROSTER_FINGERPRINT: &str = "7NTY-0G6W-6WT3-ZFDA-ECNE-QHH0-SNJK-YDQX";

fn alice() -> Identity {
    Identity::from_seed(&std::array::from_fn(|index| index as u8))
}

fn golden_roster() -> Roster {
    let mut roster = Roster::new();
    for (name, address, identity) in [
        ("alice", "alice.example:7000", alice()),
        ("Seán", "192.0.2.1:7001", identity(2)),
        ("carol", "[2001:db8::1]:7002", identity(3)),
    ] {
        roster.add(name, address.parse().unwrap(), identity.public().clone()).unwrap();
    }
    roster
}

fn wrapped(text: &str, line_end: &str) -> String {
    let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    lines.join(line_end)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl ToString>, reason: &str) {
    let said = result.unwrap_err().to_string();
    assert!(said.contains(reason), "expected {reason:?} in {said:?}");
}

#[test]
fn identities_match_their_golden_files() {
    assert_eq!(*alice().to_secret_bytes(), SECRET);
    assert_eq!(format!("{}\n", alice().public()), PUBLIC);
    assert_eq!(Identity::from_bytes(SECRET).unwrap().public(), &PUBLIC.parse().unwrap());
    assert_eq!(alice().public().fingerprint().to_string(), KEY_FINGERPRINT);
}

#[test]
fn a_roster_matches_its_golden_file() {
    assert_eq!(golden_roster().to_string(), ROSTER);
    assert_eq!(ROSTER.parse(), Ok(golden_roster()));
    assert_eq!(golden_roster().fingerprint().to_string(), ROSTER_FINGERPRINT);
}

#[test]
fn debug_output_has_only_the_fingerprint() {
    let expected = format!("Identity {{ public: PublicIdentity({KEY_FINGERPRINT}), .. }}");
    assert_eq!(format!("{:?}", alice()), expected);
}

#[test]
fn a_public_identity_survives_mail_and_editors() {
    let key = PUBLIC.trim();
    for text in [
        format!("\u{feff}{key}\r\n\r\n"),
        format!("# Alice\r  {} # laptop\n", wrapped(key, "\r\n  ")),
        key.trim_end_matches('=').to_owned(),
    ] {
        assert_eq!(&text.parse::<PublicIdentity>().unwrap(), alice().public());
    }
}

#[test]
fn text_that_is_no_public_identity_is_refused() {
    for (text, reason) in [
        ("# nothing\n", "it is empty"),
        ("ssh-ed25519 AAAA", "not Base64"),
        ("AAAAAAAA", "not a Latticework key"),
        (&PUBLIC[..2000], "truncated"),
        (&PUBLIC.repeat(2), "more than the key"),
        (&PUBLIC.replace(&PUBLIC[100..140], &PUBLIC[100..140].to_lowercase()), "damaged"),
        (&STANDARD.encode(SECRET), "found secret identity"),
    ] {
        assert_refused(text.parse::<PublicIdentity>(), reason);
    }
}

#[test]
fn each_address_has_one_spelling() {
    for (text, spelling) in [
        (" Node_1.Example.ORG:07000 ", "node_1.example.org:7000"),
        ("3com.example.:1", "3com.example.:1"),
        ("192.0.2.1:65535", "192.0.2.1:65535"),
        ("[2001:DB8:0:0::0001]:7000", "[2001:db8::1]:7000"),
        ("[fe80::1%2]:7000", "[fe80::1%2]:7000"),
    ] {
        assert_eq!(text.parse::<Address>().unwrap().as_str(), spelling);
    }
}

#[test]
fn bad_addresses_are_refused() {
    let (long_label, long_name) = ("a".repeat(64) + ":1", "abc.".repeat(64) + "org:1");
    let bad_hosts = [":1", "10.1:1", "010.0.0.1:1", "0x7f:1", "256.0.0.1:1", "a..b:1", "a b:1"];
    for (texts, reason) in [
        (&["", "host", "192.0.2.1", "[::1]"][..], "needs a port, as in"),
        (&["host:", "host:0", "host:65536", "host:http", "[::1]:0"], "port from 1 to 65535"),
        (&["::1", "2001:db8::1:7000"], "needs brackets"),
        (&["tcp://host:7000", "https://host"], "is a URL"),
        (&bad_hosts, "neither an IP address nor"),
        (&["bücher.example:1", "a\"b:1", "[host]:1", &long_label, &long_name], "neither an IP"),
    ] {
        texts.iter().for_each(|text| assert_refused(text.parse::<Address>(), reason));
    }
}

#[test]
fn names_are_checked_and_a_refusal_changes_nothing() {
    let mut roster = golden_roster();
    let mut add =
        |name: &str| roster.add(name, "d:1".parse().unwrap(), identity(4).public().clone());
    for (names, reason) in [
        (&["", &"é".repeat(65)][..], "1 to 64 characters"),
        (&[" a", "a ", "a,b", "a\"b", "a\\b", "a\nb", "a\u{202e}", "\u{301}a"], "may only have"),
        (&["\x1b[2J"], r#""\u{1b}[2J" may only have"#),
        (&["7", "007"], "would pass for a party's number"),
        (&["SEÁN", "Sea\u{301}n"], "same name as party 2 (Seán)"),
    ] {
        names.iter().for_each(|name| assert_refused(add(name), reason));
    }
    assert_eq!(add("लक्ष्मी O'Neil-2@x.y_z"), Ok(party(4)));
}

#[test]
fn parties_are_found_by_name_number_or_key() {
    let roster = golden_roster();
    let find = |text| roster.find(text).map(|member| member.party);
    assert_eq!(["2", " SEÁN ", "sea\u{301}n"].map(find), [Some(party(2)); 3]);
    assert_eq!(["0", "4", "", "sean"].map(find), [None; 4]);
    assert_eq!(roster.holder_of(identity(3).public()).unwrap().name, "carol");
    assert_eq!(roster.holder_of(identity(4).public()), None);
}

#[test]
fn a_roster_has_a_largest_size() {
    let mut roster = Roster::new();
    let mut add = |number: usize| {
        let key = Identity::generate(&mut system_rng()).public().clone();
        roster.add(&format!("p{number}"), format!("host:{number}").parse().unwrap(), key)
    };
    assert!((1..=Roster::MAX_PARTIES).all(|number| add(number).is_ok()));
    assert_refused(add(Roster::MAX_PARTIES + 1), "at most 2048 parties");
    // Even as UTF-16, the largest roster is within the limit on text.
    assert!(2 * roster.to_string().len() < Roster::MAX_TEXT_LEN);
    assert_refused(" ".repeat(Roster::MAX_TEXT_LEN + 1).parse::<Roster>(), "at most 16 MiB");
}

#[test]
fn layout_does_not_change_a_roster() {
    let key = PUBLIC.trim();
    for text in [
        format!("\u{feff}{}", ROSTER.replace('\n', "\r\n")),
        ROSTER.replace('\n', "  # \"why\n\n\t"),
        ROSTER.replace(key, &format!("\"\"\n{}\n\"\"", wrapped(key, "\n"))),
        ROSTER.replace("alice.example", "Alice.EXAMPLE").replace("db8::1", "DB8:0::1"),
        ROSTER.replace("Seán", " Sea\u{301}n "),
    ] {
        assert_eq!(text.parse(), Ok(golden_roster()));
    }
}

#[test]
fn the_fingerprint_covers_names_addresses_keys_and_order() {
    let tables: Vec<&str> = ROSTER.split("\n\n").collect();
    for text in [
        ROSTER.replace("\"carol\"", "\"Carol\""),
        ROSTER.replace(":7001", ":7003"),
        ROSTER.replace(PUBLIC.trim(), &identity(4).public().to_string()),
        [0, 2, 1, 3].map(|index| tables[index]).join("\n"),
        tables[..3].join("\n"),
    ] {
        assert_ne!(text.parse::<Roster>().unwrap().fingerprint().to_string(), ROSTER_FINGERPRINT);
    }
}

#[test]
fn bad_roster_files_are_refused_with_their_line() {
    let (key, second_key) = (PUBLIC.trim(), identity(2).public().to_string());
    for (old, new, line, reason) in [
        ("version = 1", "", None, "must begin with the line `version = 1`"),
        ("version = 1", "version = 2\nnew = 1", Some(1), "has version 2"),
        ("version = 1", "version = \"1\"", Some(1), "invalid type"),
        ("version = 1", "```toml\nversion = 1", Some(1), "key with no value"),
        ("[[party]]", "[[Party]]", Some(3), "unknown field `Party`"),
        ("name = \"Seán\"", "Name = \"Seán\"", Some(9), "unknown field `Name`"),
        ("name = \"Seán\"", "", Some(8), "missing field `name`"),
        ("name = \"Seán\"", "name = \"a\"\nname = \"b\"", Some(10), "duplicate key"),
        ("\"Seán\"", "Seán", Some(9), "must be quoted"),
        ("\"Seán\"", "“Seán”", Some(9), "must be quoted"),
        (" \"Seán\"", "\u{a0}\"Seán\"", Some(9), "missing opening quote"),
        ("\"Seán\"", "\"2\"", Some(9), "would pass for a party's number"),
        ("\"Seán\"", "\"ALICE\"", Some(9), "same name as party 1 (alice)"),
        ("192.0.2.1:7001", "192.0.2.1", Some(10), "needs a port"),
        ("192.0.2.1:7001", "ALICE.example:7000", Some(9), "same address as party 1"),
        (&second_key, key, Some(9), "same key as party 1"),
        (key, &key[..2000], Some(6), "truncated"),
        (key, &wrapped(key, "\n"), Some(7), "key with no value"),
        (key, "alice.id.pub", Some(6), "not Base64"),
        (key, &STANDARD.encode(SECRET), Some(6), "found secret identity"),
    ] {
        let parsed = ROSTER.replacen(old, new, 1).parse::<Roster>();
        assert_refused(parsed.clone(), reason);
        assert_eq!(parsed.unwrap_err().line(), line, "{reason}");
    }
}

#[test]
fn a_secret_that_is_pasted_anywhere_is_not_repeated() {
    let secret = STANDARD.encode(SECRET);
    for old in ["1", "version", "name", "alice", "alice.example:7000", PUBLIC.trim(), "[[party]]"] {
        for pasted in [secret.clone(), format!("'{secret}'")] {
            let error = ROSTER.replacen(old, &pasted, 1).parse::<Roster>().unwrap_err();
            let said = format!("{error} {error:?}");
            assert!((0..80).all(|start| !said.contains(&secret[start..start + 12])), "{said}");
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn serde_round_trips_and_checks() {
    let json = serde_json::to_string(&(alice(), alice().public(), golden_roster())).unwrap();
    type All = (Identity, PublicIdentity, Roster);
    let (secret, public, roster): All = serde_json::from_str(&json).unwrap();
    assert_eq!(*secret.to_secret_bytes(), SECRET);
    assert_eq!((&public, roster), (alice().public(), golden_roster()));
    assert_refused(serde_json::from_str::<All>(&json.replace("carol", "alice")), "same name");
}

#[test]
fn identities_and_rosters_work_on_a_small_stack() {
    let work = || {
        let identity = Identity::generate(&mut system_rng());
        let copy = Identity::from_bytes(&identity.clone().to_secret_bytes()).unwrap();
        assert_eq!(copy.public(), &identity.public().to_string().parse().unwrap());
        assert_eq!(ROSTER.parse::<Roster>().unwrap().fingerprint().to_string(), ROSTER_FINGERPRINT);
        for opener in ["[", "{a=", "[}"] {
            let error = format!("a = {}", opener.repeat(999)).parse::<Roster>().unwrap_err();
            assert!(matches!(error.kind(), RosterErrorKind::Syntax(_)), "{error}");
        }
        // This is within the library's own limit, which a debug build has no stack for.
        let deep = format!("version = 1\na = {}{}", "[".repeat(70), "]".repeat(70));
        assert_refused(deep.parse::<Roster>(), "line 2: cannot recurse further");
        assert!(format!("version = 1\n{}a = 1", "a.".repeat(78)).parse::<Roster>().is_err());
    };
    thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_identity_round_trips_and_no_flipped_bit_passes(seed: [u8; 32], at: Index, bit in 0..8u8) {
        let identity = Identity::from_seed(&seed);
        let (mut secret, mut public) = (identity.to_bytes(), identity.public().to_bytes());
        prop_assert_eq!(Identity::from_bytes(&secret)?.public().to_string(), STANDARD.encode(&public));
        prop_assert_eq!(&STANDARD.encode(&public).parse::<PublicIdentity>()?, identity.public());
        *at.get_mut(&mut secret) ^= 1 << bit;
        *at.get_mut(&mut public) ^= 1 << bit;
        prop_assert!(Identity::from_bytes(&secret).is_err());
        prop_assert!(PublicIdentity::from_bytes(&public).is_err());
    }

    #[test]
    fn any_roster_round_trips(
        name in r"\p{L}[\p{L}\p{Mn}0-9 _.@'-]{0,20}\p{L}",
        address in prop_oneof![
            any::<SocketAddr>().prop_map(|address| address.to_string()),
            "([a-zA-Z0-9_-]{1,9}\\.){0,3}[a-zA-Z]{1,9}:[1-9][0-9]{0,3}",
        ],
    ) {
        let mut roster = golden_roster();
        roster.add(&name, address.parse()?, identity(4).public().clone())?;
        prop_assert_eq!(roster.to_string().parse(), Ok(roster));
    }

    #[test]
    fn garbage_is_refused_or_has_one_spelling(text in r#"[\[\]:.%0-9a-fX"\\ é]{0,12}(:[0-9]{1,5})?"#) {
        prop_assert!(text.parse::<PublicIdentity>().is_err());
        prop_assert!(text.parse::<Roster>().is_err());
        if let Ok(address) = text.parse::<Address>() {
            prop_assert_eq!(address.as_str().parse(), Ok(address));
        }
    }

    #[test]
    fn a_damaged_roster_round_trips_or_gets_a_printable_error(at: Index, damage in "(?s).{1,4}") {
        let starts: Vec<usize> = ROSTER.match_indices(['\n', '"', '=', ':']).map(|(at, _)| at).collect();
        let mut text = ROSTER.to_owned();
        text.insert_str(*at.get(&starts), &damage);
        match text.parse::<Roster>() {
            Ok(roster) => prop_assert_eq!(roster.to_string().parse(), Ok(roster)),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }
}
