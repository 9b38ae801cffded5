//! `lattice elect local` and `lattice demo elect`.

use serde_json::json;

use crate::harness::*;

#[test]
fn leaders_follow_stake_and_an_offline_one_misses_its_slot() {
    let dir = Scratch::new().with("s.csv", "party,stake\n1,0\n2,0\n3,9\n");
    for (flags, claimed) in [("--lanes 2", true), ("--offline 3", false)] {
        let line = format!("elect local --parties 3 --elections 3 --stakes s.csv {flags}");
        let result = dir.json(&line, 0);
        assert_eq!(result["leaders"], json!([3, 3, 3]));
        assert_eq!(result["claimed"], json!(vec![claimed; 3]));
    }
}

#[test]
fn bad_sizes_are_refused_by_their_flag() {
    let dir = Scratch::new();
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
        assert_says(&dir.run(&format!("elect local {flags}"), status).stderr, expected);
    }
}

#[test]
fn the_demonstration_passes_its_checks() {
    assert!(Scratch::new().prints("demo elect", 0).contains("ok: all eight agree"));
}
