//! A batch that is copied, restored or old is refused, and one that is moved or read is not.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use lattice_net::Identity;

use super::parties::{all, all_fail, sites, sites_of};
use super::prepared::{PREPARE, RUN};
use crate::harness::*;

const COPY: &str = "a copy, or was restored";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[track_caller]
fn everywhere(sites: &[Scratch], script: &str) {
    for site in sites {
        site.run_shell(script, 0);
    }
}

fn backdate(sites: &[Scratch], days: u32) {
    for site in sites {
        let material = File::open(site.path("batch/material")).unwrap();
        material.set_modified(SystemTime::now() - days * DAY).unwrap();
    }
}

#[test]
fn a_copy_is_refused_and_the_original_may_move() {
    let sites = sites(["a\n", "b\n"]);
    all(&sites, PREPARE);
    for copy in [
        "cp -a batch copy",
        "cp -R batch copy",
        "cp -al batch copy",
        "mkdir copy && tar cf - -C batch . | tar xf - -C copy",
        "mkdir copy && cp batch/material batch/ledger copy",
    ] {
        everywhere(&sites, &format!("rm -rf copy && {copy}"));
        all_fail(&sites, "run list --prepared copy", COPY);
    }
    everywhere(&sites, "find batch -empty -delete");
    everywhere(&sites, "cp -al batch links && mkdir elsewhere && mv batch elsewhere/moved");
    assert_eq!(all(&sites, "run list --prepared elsewhere/moved")[0].stdout, "a\nb\n");
}

#[test]
fn a_batch_that_all_parties_restore_is_refused() {
    let sites = sites(["a\n", "b\n"]);
    everywhere(&sites, "mkdir batch");
    all(&sites, PREPARE);
    everywhere(&sites, "cp -a batch saved && cp -al batch links && tar cf saved.tar batch");
    all(&sites, RUN);
    for restore in [
        // These two write into the files that are there, as `rsync --inplace` does.
        "ln links/material batch && cp -a saved/. batch",
        "cp -R saved/. batch",
        "tar xf saved.tar",
        "rm -r batch && tar xf saved.tar",
        "rm -r batch && cp -a saved batch",
        "rm -r batch && mv links batch && cp saved/ledger batch",
    ] {
        // Without the record of spent batches, the batch alone has to show it.
        everywhere(&sites, &format!("rm -rf state && {restore}"));
        all_fail(&sites, RUN, COPY);
    }
}

#[test]
fn a_batch_expires() {
    let sites = sites(["a\n", "b\n"]);
    all(&sites, PREPARE);
    backdate(&sites, 8);
    all_fail(&sites, RUN, "has expired");
    backdate(&sites, 6);
    all(&sites, RUN);
}

#[test]
fn an_account_that_can_keep_no_record_still_runs() {
    let sites = sites(["a\n", "b\n"]);
    sites[0].write("state", "not a directory");
    all(&sites, PREPARE);
    let ended = all(&sites, RUN);
    assert_eq!(ended[0].stdout, "a\nb\n");
    assert_eq!(ended.map(|party| party.stderr.contains("record of spent batches")), [true, false]);
}

/// Writes the golden batches of version 1, in the order in which they were first written.
fn write_golden(sites: &[Scratch]) {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../mpsu/tests/union/golden");
    for (site, number) in sites.iter().zip(1..) {
        fs::create_dir_all(site.path("batch")).unwrap();
        for name in ["material", "ledger"] {
            let bytes = fs::read(golden.join(format!("batch-v1-party-{number}.{name}"))).unwrap();
            site.write(&format!("batch/{name}"), bytes);
        }
    }
}

#[test]
fn a_batch_of_version_1_runs_once() {
    let parties =
        [("p1", 1), ("p2", 2)].map(|(name, seed)| (name, Identity::from_seed(&[seed; 32])));
    let (sites, run) = (sites_of(parties, ["a\n", "b\n"]), &format!("{RUN} --type text"));
    write_golden(&sites);
    everywhere(&sites, "cp -a batch saved && cp -al batch links");
    for copy in ["saved", "links"] {
        all_fail(&sites, &run.replace("batch", copy), COPY);
    }
    backdate(&sites, 31);
    all_fail(&sites, run, "has expired");
    backdate(&sites, 29);
    everywhere(&sites, "rm -rf state && touch state");
    all_fail(&sites, run, "needs the record of spent batches");
    everywhere(&sites, "rm state");
    assert_eq!(all(&sites, run)[0].stdout, "a\nb\n");

    // With fresh times, as after `cp -r`, the material is younger than a ledger that stayed.
    everywhere(&sites, "mv state record");
    write_golden(&sites);
    all_fail(&sites, run, COPY);
    everywhere(&sites, "rm -rf state batch/material && cp -a saved/. batch");
    all_fail(&sites, run, COPY);
    // In a new directory such files show nothing, so only the record can tell.
    everywhere(&sites, "rm -rf state batch && mv record state");
    write_golden(&sites);
    all_fail(&sites, run, COPY);
}
