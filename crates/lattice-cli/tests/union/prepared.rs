//! Offline material, which serves one run.

use super::VARIANTS;
use super::parties::{all, all_fail, assert_fails, sites};

pub(crate) const PREPARE: &str = "prepare --out batch --type text --max-items 4 --max-length 8";
pub(crate) const RUN: &str = "run list --prepared batch";

#[test]
fn a_batch_brings_its_terms_and_serves_once_in_every_variant() {
    for variant in VARIANTS {
        let sites = sites(["192.0.2.1\n", "192.0.2.0/24\n", "192.0.2.1/32\n"]);
        let prepare = PREPARE.replace("text", "ip");
        all(&sites, &format!("{prepare} --variant {variant} --everyone"));
        for party in all(&sites, &format!("{RUN} --json")) {
            let answer = party.json();
            assert_eq!(answer["union"], serde_json::json!(["192.0.2.0/24", "192.0.2.1"]));
            assert_eq!(
                (&answer["variant"], &answer["offline"]["sent_bytes"]),
                (&variant.into(), &0.into())
            );
            assert!(answer["online"]["seconds"].is_f64());
        }
        sites
            .iter()
            .for_each(|site| assert_fails(site.start(RUN), 2, "spent: prepare a new one under"));
    }
}

#[test]
fn a_run_that_cannot_start_spends_nothing() {
    let sites = sites(["a\n", "b\n"]);
    let dir = &sites[0];
    all(&sites, PREPARE);
    all(&sites, &PREPARE.replace("batch", "other"));
    dir.write("long", "1\n2\n3\n4\n5\n");
    for (command, message) in [
        (PREPARE, "use another name, or remove it"),
        ("run long --prepared batch", "long: line 5"),
        ("run list --prepared batch --out list", "exists"),
        ("run list --prepared batch --max-length 9", "prepared for another --max-length"),
        ("run list --prepared batch --max-items 5", "prepared for another --max-items"),
        ("run list --prepared batch --no-silent-ot", "prepared for another --no-silent-ot"),
        ("run list --prepared missing", "missing"),
    ] {
        dir.refuses(command, 2, message);
    }
    for party in [sites[0].start(RUN), sites[1].start("run list --prepared other")] {
        assert_fails(party, 2, "disagrees on the prepared batch");
    }
    assert_eq!(all(&sites, RUN)[0].stdout, "a\nb\n");

    let material = dir.read("other/material");
    dir.write("other/material", &material[..material.len() - 1]);
    assert_fails(sites[0].start("run list --prepared other"), 2, "damaged");
}

#[test]
fn a_batch_without_a_type_leaves_it_to_its_run() {
    let sites = sites(["0.0.0.0 a.example # ours\n", "b.example\n"]);
    assert!(all(&sites, "prepare --out batch --max-items 4 --json")[0].json()["type"].is_null());
    all_fail(&sites, RUN, "give --type");
    assert_eq!(all(&sites, &format!("{RUN} --type domain"))[0].stdout, "a.example\nb.example\n");
}

#[test]
fn the_text_that_version_1_stored_by_default_is_no_type() {
    let [site, _] = sites(["0.0.0.0 a.example # ours\n", ""]);
    std::fs::create_dir(site.path("batch")).unwrap();
    site.write("batch/material", include_bytes!("golden/batch-v1-no-type.material"));
    site.write("batch/ledger", include_bytes!("golden/batch-v1-no-type.ledger"));
    assert_fails(site.start(RUN), 2, "give --type");
}

#[test]
fn a_run_says_if_the_bounds_of_its_batch_differ() {
    for (bounds, differ) in [("4,4", false), ("4,2", true)] {
        let sites = sites(["a\n", "b\n"]);
        all(&sites, &PREPARE.replace('4', &format!("{bounds} --announce-sizes")));
        assert_eq!(all(&sites, RUN).map(|end| end.stderr.contains("bounds differ")), [differ; 2]);
    }
}

#[test]
#[cfg(unix)]
fn of_two_processes_with_one_batch_one_spends_it() {
    let sites = sites(["a\n", "b\n"]);
    all(&sites, PREPARE);
    // These find their batches unspent, and then wait for their lists.
    let late = sites.each_ref().map(|site| {
        site.run_shell("mkfifo pipe", 0);
        let party = site.start("run pipe --prepared batch");
        (party, std::fs::File::create(site.path("pipe")).unwrap())
    });
    assert_eq!(all(&sites, RUN)[0].stdout, "a\nb\n");
    for ended in late.map(|(party, _list)| party).map(|mut party| party.finish()) {
        assert!(ended.status != Some(0) && ended.stderr.contains("is spent"), "{}", ended.stderr);
    }
}
