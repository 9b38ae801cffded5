//! With `--json`, every failure prints one object that says why.

use serde_json::json;

use crate::harness::*;

#[test]
fn bad_input_and_wrong_usage_print_an_error() {
    let dir = Scratch::new();
    for (line, reason) in [
        ("id show absent", "absent"),
        ("roster show absent", "absent"),
        ("swoosh derive --secret absent --peer absent", "absent"),
        ("mix local absent --out election", "absent"),
        ("mix verify absent", "absent"),
        ("sign show absent", "absent"),
        ("elect local --parties 3 --offline 9", "no party 9"),
        ("union local absent absent --type domain", "absent"),
        ("sign keygen --no-such-flag", "--no-such-flag"),
        ("swoosh keygen", "--secret"),
    ] {
        let object = dir.json(line, 2);
        assert!(object["error"].as_str().unwrap().contains(reason), "{line}: {object}");
        assert_eq!(object["ok"], false);
        assert_eq!(dir.prints(line, 2), "");
    }
}

#[test]
fn an_absent_party_is_listed_as_missing() {
    let dir = Scratch::new().with_roster(&NAMES[..2]).with("list", "a.example\n");
    for line in [
        "net check",
        "sign keygen -t 2 --out keys",
        "elect run --state state",
        "union run list --type domain --max-items 4",
        "union prepare --out batch --type domain --max-items 4",
    ] {
        let party = "--roster r.toml --id alice.id --timeout 0.2 --json";
        let object = dir.run(&format!("{line} {party}"), 3).json();
        assert!(object["error"].as_str().unwrap().contains("bob"), "{line}: {object}");
        assert_eq!(object["missing"], json!([2]), "{line}");
    }
}
