//! Offline material, which serves one run.

use std::fs;

use crate::VARIANTS;
use crate::port::Port;
use crate::site::{PARTY, all, assert_fails, await_note, sites};

const PREPARE: &str = "prepare --out batch --max-items 4 --max-length 8";
const RUN: &str = "run list --prepared batch";

#[test]
fn a_batch_brings_its_terms_and_serves_once_in_every_variant() {
    for variant in VARIANTS {
        let sites = sites(["192.0.2.1\n", "192.0.2.0/24\n", "192.0.2.1/32\n"]);
        all(&sites, &format!("{PREPARE} --type ip --variant {variant} --everyone"));
        for party in all(&sites, &format!("{RUN} --json")) {
            let answer = party.json();
            assert_eq!(answer["union"], serde_json::json!(["192.0.2.0/24", "192.0.2.1"]));
            assert_eq!(
                (&answer["variant"], &answer["offline"]["sent_bytes"]),
                (&variant.into(), &0.into())
            );
            assert!(answer["online"]["seconds"].is_f64());
        }
        sites.iter().for_each(|site| assert_fails(site.start(RUN), 2, "spent"));
    }
}

#[test]
fn a_run_that_cannot_start_spends_nothing() {
    let sites = sites(["a\n", "b\n"]);
    let desk = &sites[0].desk;
    desk.assert_refused(&format!("union prepare --out batch {PARTY}"), "give --max-items");
    all(&sites, PREPARE);
    all(&sites, "prepare --out other --max-items 4 --max-length 8");
    desk.write("long", "1\n2\n3\n4\n5\n");
    for (command, message) in [
        (PREPARE, "batch"),
        ("run long --prepared batch", "long: line 5"),
        ("run list --prepared batch --out list", "exists"),
        ("run list --prepared batch --max-length 9", "prepared for another --max-length"),
        ("run list --prepared batch --max-items 5", "prepared for another --max-items"),
        ("run list --prepared batch --no-silent-ot", "prepared for another --no-silent-ot"),
        ("run list --prepared missing", "missing"),
    ] {
        desk.assert_refused(&format!("union {command} {PARTY}"), message);
    }
    for party in [sites[0].start(RUN), sites[1].start("run list --prepared other")] {
        assert_fails(party, 2, "disagrees on the prepared batch");
    }
    assert_eq!(all(&sites, RUN)[0].result, "a\nb\n");

    let material = desk.read("other/material");
    desk.write("other/material", &material[..material.len() - 1]);
    assert_fails(sites[0].start("run list --prepared other"), 2, "damaged");
}

/// Bob has copied his batch, so only Alice's record stands between hers and a second use.
#[test]
fn of_two_processes_with_one_batch_one_spends_it() {
    let sites = sites(["a\n", "b\n"]);
    all(&sites, PREPARE);
    let [alice, bob] = &sites;
    fs::create_dir(bob.desk.path("copy")).unwrap();
    for entry in fs::read_dir(bob.desk.path("batch")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), bob.desk.path("copy").join(entry.file_name())).unwrap();
    }
    let (ports, mut roster) =
        ([Port::on_loopback(), Port::on_loopback()], alice.desk.text("roster.toml"));
    for (site, port) in sites.iter().zip(&ports) {
        roster = roster.replace(&site.port.address.to_string(), &port.address.to_string());
    }
    sites.iter().for_each(|site| site.desk.write("second.toml", &roster));
    let second =
        |batch| format!("union run list --prepared {batch} --roster second.toml --id me.id");

    // Both have found the batch unspent before either can use it.
    let mut leaders = [alice.start(RUN), alice.desk.start(&second("batch"))];
    leaders.iter_mut().for_each(|leader| await_note(leader, "waits on"));
    let _peers = [bob.start(RUN), bob.desk.start(&second("copy"))];
    let mut ends = leaders.map(|leader| leader.finish());
    ends.sort_by_key(|(status, _)| *status);
    let [(won, winner), (lost, loser)] = ends;
    assert_eq!((won, &*winner.result, lost, &*loser.result), (Some(0), "a\nb\n", Some(2), ""));
    assert!(loser.notes.contains("spent"), "{}", loser.notes);
}
