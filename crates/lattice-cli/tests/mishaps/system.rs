//! A generator of zeros and a disk without modes are refused, before they can expose a secret.

use crate::port::Port;
use crate::site::Site;

const NEW_SECRETS: [&str; 5] = [
    "id new --out out/key",
    "swoosh keygen --secret out/key --public out/key.pub",
    "sign keygen --local -t 2 -n 2 --out out/keys",
    "elect run --roster r.toml --id alice.id --timeout 0.2 --state out/state",
    "union prepare --roster r.toml --id alice.id --timeout 0.2 --type ip --max-items 4 --out out/batch",
];

fn site_with_shim(ports: &[Port; 2]) -> Site {
    let site = Site::new().with_roster(ports);
    site.write("shim.c", include_str!("shim.c"));
    site.run("mkdir out && cc -shared -fPIC shim.c -o shim.so", 0);
    site
}

fn broken(fault: &str, line: &str) -> String {
    format!("SHIM={fault} LD_PRELOAD=$PWD/shim.so lattice {line}")
}

#[test]
fn a_generator_of_zeros_makes_no_key() {
    let ports = [Port::on_loopback(), Port::on_loopback()];
    let site = site_with_shim(&ports);
    for line in NEW_SECRETS {
        site.assert_fails(&broken("zeros", line), 3, "returns only zeros");
    }
    assert!(site.entries("out").is_empty());
}

#[test]
fn a_secret_needs_a_passphrase_where_modes_are_ignored() {
    let ports = [Port::on_loopback(), Port::on_loopback()];
    let site = site_with_shim(&ports);
    for fault in ["fat", "private-fat"] {
        for line in NEW_SECRETS {
            site.assert_fails(&broken(fault, line), 2, "ignores file modes");
            assert!(site.entries("out").is_empty(), "{line}");
        }
    }
    site.write("passphrase", "plum orchard");
    site.run(&broken("fat", "id new --out out/id --passphrase-file passphrase"), 0);
    site.run(&broken("fat", &format!("{} --passphrase-file passphrase", NEW_SECRETS[2])), 0);
    let validator = format!("{} --state-passphrase-file passphrase", NEW_SECRETS[3]);
    site.assert_fails(&broken("fat", &validator), 3, "bob");
}

#[test]
fn a_write_past_the_size_limit_is_a_disk_fault_and_leaves_nothing() {
    let site = Site::new();
    site.run("ulimit -f 8; lattice swoosh keygen --secret key --public key.pub", 3);
    assert!(site.entries("").is_empty());
}
