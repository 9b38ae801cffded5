//! `lattice elect local` and `lattice demo elect`.

use serde_json::{Value, json};

use crate::committee::Committee;

#[test]
fn leaders_follow_stake_and_an_offline_one_misses_its_slot() {
    let desk = Committee::new(0);
    desk.write("s.csv", "party,stake\n1,0\n2,0\n3,9\n");
    for (flags, claimed) in [("--lanes 2", true), ("--offline 3", false)] {
        let line = format!("elect local --parties 3 --elections 3 --stakes s.csv --json {flags}");
        let result: Value = desk.expect(0, &line).parse().unwrap();
        assert_eq!(result["leaders"], json!([3, 3, 3]));
        assert_eq!(result["claimed"], json!(vec![claimed; 3]));
    }
}

#[test]
fn bad_sizes_are_refused_by_their_flag() {
    let desk = Committee::new(0);
    for (status, flags, expected) in [
        (2, "--parties 1", "--parties: "),
        (2, "--parties 257", "--parties: "),
        (2, "--elections 0", "--elections"),
        (2, "--threshold 9", "--threshold: "),
        (2, "--invited 2", "--invited: all of 2 invited mixers might be corrupt"),
        (2, "--lanes 0", "--lanes: "),
        (2, "--offline 9", "--offline: "),
        (3, "--parties 2 --offline 2", "party 2"),
    ] {
        let error = desk.expect(status, &format!("elect local {flags}"));
        assert!(error.contains(expected), "{flags}: {error}");
    }
}

#[test]
fn the_demonstration_passes_its_checks() {
    assert!(Committee::new(0).expect(0, "demo elect").contains("ok: all eight agree"));
}
