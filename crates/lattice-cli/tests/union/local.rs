//! All parties in one process, and the handling of files and flags.

use serde_json::json;

use super::VARIANTS;
use crate::harness::*;

fn with_lists(lists: &[&str]) -> Scratch {
    let dir = Scratch::new();
    ["a", "b", "c"].iter().zip(lists).for_each(|(name, list)| dir.write(name, list));
    dir
}

#[test]
fn repeats_and_empty_lists_give_the_plain_union_in_every_variant() {
    let dir = with_lists(&[&("a\n".repeat(1000) + "b"), "b\r\nc\r\n", ""]);
    for variant in VARIANTS {
        let flags = format!("--variant {variant} --max-length 8");
        assert_eq!(dir.prints(&format!("union local c a b {flags}"), 0), "a\nb\nc\n");
        assert_eq!(dir.prints(&format!("union local c c {flags}"), 0), "");
    }
    assert_eq!(dir.prints("union local a b", 0), "a\nb\nc\n");
}

#[test]
fn each_type_meets_in_its_canonical_form() {
    for (flags, a, b, union) in [
        (
            "domain",
            "::1 localhost\n0.0.0.0 Bücher.example\n",
            "xn--bcher-kva.example.\n",
            "xn--bcher-kva.example\n",
        ),
        ("ip", "192.0.2.0/24 ; SBL1\n::1\n", "192.0.2.0/24\n0:0::1/128\n", "::1\n192.0.2.0/24\n"),
        (
            "email",
            "Jo@Example.org\n",
            "Jo@example.org\njo@example.org\n",
            "Jo@example.org\njo@example.org\n",
        ),
        ("hash", "DEADBEEF:3\n", "deadbeef  a.iso\n00000000 *b.iso\n", "00000000\ndeadbeef\n"),
        ("text --column name", "id,name\n1,\"Lee, Jo\"\n", "Name;Town\nAl;Rome\n", "Al\nLee, Jo\n"),
    ] {
        assert_eq!(
            with_lists(&[a, b]).prints(&format!("union local a b --type {flags}"), 0),
            union
        );
    }
}

#[test]
fn json_holds_the_union_the_counts_and_the_cost() {
    let dir = with_lists(&["a.example\n?\n%\n", "b.example\na.example\nc.example\n"]);
    let command = "union local a b --type domain --skip-invalid --max-length 9 --json";
    let ended = dir.run(command, 0);
    assert_says(&ended.stderr, "a: skipped 2 lines, the first line 2");
    assert!(ended.stderr.contains("offline:") && ended.stderr.contains("online:"));
    let answer = ended.json();
    assert_eq!(answer["union"], json!(["a.example", "b.example", "c.example"]));
    assert_eq!((&answer["count"], &answer["max_items"]), (&json!(3), &json!([4, 4])));
    assert_eq!(answer["inputs"][0]["skipped"], 2);
    assert!(answer["online"]["sent_bytes"].as_u64().unwrap() > 0);
}

#[test]
fn out_makes_a_new_file_and_replaces_none() {
    let dir = with_lists(&["x\n", "y\n"]);
    let answer = dir.json("union local a b --out all", 0);
    assert_eq!(
        (dir.text("all"), &answer["union"], &answer["count"]),
        ("x\ny\n".into(), &json!(null), &json!(2))
    );
    dir.refuses("union local a b --out a", 2, "exists");
    assert_eq!(dir.text("a"), "x\n");
}

#[test]
fn one_list_may_be_standard_input() {
    let dir = with_lists(&["x\n"]);
    assert_eq!(dir.run_with_input("union local - a", b"y\n", 0).stdout, "x\ny\n");
    dir.refuses("union local - -", 2, "only one file");
    dir.refuses("union run - --roster - --id alice.id", 2, "only one file");
}

#[test]
fn bad_lists_and_flags_are_refused_with_their_cause() {
    let dir = with_lists(&["a.example\n", "a.example\nlonger.example\nnot a name\n", "\x1b[2J\n"]);
    for (line, message) in [
        ("a b --type domain", "b: line 3: `not` is not a domain name"),
        ("a b --max-length 9 --skip-invalid", "b: line 2: `longer.example` takes 14 bytes"),
        ("a b --max-items 3,2", "b: line 3: this is distinct item 3"),
        ("a c", "c: line 1: `\\u{1b}[2J`"),
        ("a b --column host", "no column is named `host`"),
        ("a missing", "missing: "),
        ("a .", ".: "),
        ("a", "2 values required"),
        ("a a a a a a a a a a a", "unexpected value"),
        ("a b --max-items 1,2,3", "3 bounds do not fit 2 parties"),
        ("a b --max-items 1048577", "1..=1048576"),
        ("a b --max-length 256", "1..=255"),
        ("a b --type url", "not one of"),
    ] {
        dir.refuses(&format!("union local {line}"), 2, message);
    }
}

#[test]
fn the_demo_checks_every_variant() {
    let said = Scratch::new().prints("demo union", 0);
    assert_eq!(said.matches("ok: the leader has exactly the 1400 names").count(), 3, "{said}");
}
