//! A generator of zeros and a disk without modes are refused, before they can expose a secret.

use crate::harness::*;

const NEW_SECRETS: [&str; 5] = [
    "id new --out out/key",
    "swoosh keygen --secret out/key --public out/key.pub",
    "sign keygen --local -t 2 -n 2 --out out/keys",
    "elect run --roster r.toml --id alice.id --timeout 0.2 --state out/state",
    "union prepare --roster r.toml --id alice.id --timeout 0.2 --type ip --max-items 4 --out out/batch",
];

fn with_shim() -> Scratch {
    let dir = Scratch::new().with_roster(&NAMES[..2]);
    dir.build_shim();
    dir.run_shell("mkdir out", 0);
    dir
}

fn broken(fault: &str, line: &str) -> String {
    format!("SHIM={fault} LD_PRELOAD=$PWD/shim.so lattice {line}")
}

#[test]
fn a_generator_of_zeros_makes_no_key() {
    let dir = with_shim();
    for line in NEW_SECRETS {
        assert_says(&dir.run_shell(&broken("zeros", line), 3).stderr, "returns only zeros");
    }
    assert!(dir.entries("out").is_empty());
}

#[test]
fn a_secret_needs_a_passphrase_where_modes_are_ignored() {
    let dir = with_shim();
    for fault in ["fat", "private-fat"] {
        for line in NEW_SECRETS {
            assert_says(&dir.run_shell(&broken(fault, line), 2).stderr, "ignores file modes");
            assert!(dir.entries("out").is_empty(), "{line}");
        }
    }
    dir.write("passphrase", "plum orchard");
    dir.run_shell(&broken("fat", "id new --out out/id --passphrase-file passphrase"), 0);
    dir.run_shell(&broken("fat", &format!("{} --passphrase-file passphrase", NEW_SECRETS[2])), 0);
    let validator = format!("{} --state-passphrase-file passphrase", NEW_SECRETS[3]);
    assert_says(&dir.run_shell(&broken("fat", &validator), 3).stderr, "bob");
}

#[test]
fn a_write_past_the_size_limit_is_a_disk_fault_and_leaves_nothing() {
    let dir = Scratch::new();
    dir.run_shell("ulimit -f 8; lattice swoosh keygen --secret key --public key.pub", 3);
    assert!(dir.entries("").is_empty());
}
