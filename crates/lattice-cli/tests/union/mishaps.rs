//! A full disk, a lost output and an interrupt cost neither the union nor the next attempt.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::parties::{PARTY, all, sites};
use super::prepared::{PREPARE, RUN};
use crate::harness::*;

/// Reads the file that the notes name, which only its owner may be able to.
#[track_caller]
fn kept(notes: &str) -> String {
    let place = notes.lines().find_map(|line| line.split_once("the union is kept in "));
    let path = Path::new(place.unwrap_or_else(|| panic!("{notes}")).1);
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
    fs::read_to_string(path).unwrap()
}

fn hidden_files(site: &Scratch) -> String {
    site.run_shell("find . -name '.?*'", 0).stdout
}

#[test]
fn no_room_at_out_spends_nothing() {
    let list: String = (1000..1600).map(|number| format!("{number}\n")).collect();
    let sites = sites([&list, ""]);
    all(&sites, "prepare --out batch --type text --max-items 600 --max-length 4");
    let (bob, run) = (sites[1].start(RUN), format!("{RUN} --out all"));
    // A limit on the size of files stands in for the full disk.
    sites[0].run_shell(&format!("trap '' XFSZ; ulimit -f 2; exec lattice union {run} {PARTY}"), 3);
    sites[0].run(&run, 0);
    bob.ends_with(0);
    assert_eq!(sites[0].text("all"), list);
}

#[test]
fn a_write_protected_batch_spends_nothing() {
    let sites = sites(["a\n", "b\n"]);
    all(&sites, PREPARE);
    // Root gives up its right to ignore modes.
    let user = "$([ $(id -u) = 0 ] && echo setpriv --bounding-set=-dac_override)";
    let run = format!("{user} lattice union {RUN} --roster r.toml --id me.id --timeout 1");
    for folder in ["batch", "batch/unspent"] {
        let notes = sites[0].run_shell(&format!("chmod a-w {folder} && {run}"), 2).stderr;
        assert_says(&notes, &format!("{folder}: a run must be able to write"));
        sites[0].run_shell(&format!("chmod u+w {folder}"), 0);
    }
    assert_eq!(all(&sites, RUN)[0].stdout, "a\nb\n");
}

#[test]
fn a_union_that_cannot_reach_out_after_all_is_kept() {
    let ([alice, bob], run) = (sites(["a\n", "b\n"]), "run list --type text --max-items 1");
    let mut leader = alice.start(&format!("{run} --out all"));
    leader.await_note("waits on");
    alice.write("all", "taken");
    bob.run(run, 0);
    assert_eq!(kept(&leader.ends_with(2).stderr), "a\nb\n");
    assert_eq!(alice.text("all"), "taken");
}

#[test]
fn a_union_that_standard_output_does_not_take_is_kept() {
    let broken_pipe = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-;";
    for (before, after, status) in [
        ("", ">/dev/full", 3),
        ("", "--json >/dev/full", 3),
        (broken_pipe, ">&4", 3),
        ("", ">&-", 0),
    ] {
        let sites = sites(["a\n", "b\n"]);
        all(&sites, PREPARE);
        let _bob = sites[1].start(RUN);
        let script = format!("{before} exec lattice union {RUN} {PARTY} {after}");
        let notes = sites[0].run_shell(&script, status).stderr;
        assert_eq!(kept(&notes), "a\nb\n");
        assert!(notes.contains("batch/union-"), "{notes}");
    }
}

/// Runs a command, and sends it a signal once it has a hidden file of some size.
fn interrupt(site: &Scratch, command: &str, signal: &str) {
    let is_writing = "[ -n \"$(find . -name '.lattice-*' -type f -size +1)\" ]";
    let watch = format!("while kill -0 $$ && ! {is_writing}; do sleep 0.02; done");
    let script = format!("({watch}; kill -{signal} $$) & exec lattice union {command} {PARTY}");
    assert_ne!(Process::spawn(&mut site.shell(&script)).finish().status, Some(0));
}

#[test]
fn an_interrupted_preparation_leaves_nothing_in_the_way() {
    for signal in ["INT", "KILL"] {
        let sites = sites(["a\n", "b\n"]);
        let long = "prepare --out batch --max-items 1048576 --max-length 8";
        let bob = sites[1].start(long);
        interrupt(&sites[0], long, signal);
        bob.ends_with(3);
        assert_eq!(hidden_files(&sites[0]).is_empty(), signal == "INT");
        all(&sites, PREPARE);
        assert_eq!(sites.each_ref().map(hidden_files), ["", ""]);
    }
}

#[test]
fn an_interrupted_run_leaves_nothing_at_out() {
    for signal in ["INT", "KILL"] {
        let (sites, run) = (sites(["a\n", "b\n"]), "run list --type text --max-items 9 --everyone");
        interrupt(&sites[0], &format!("{run} --out all"), signal);
        assert_eq!(hidden_files(&sites[0]).is_empty(), signal == "INT");
        all(&sites, &format!("{run} --out all"));
        assert_eq!((&*sites[0].text("all"), &*hidden_files(&sites[0])), ("a\nb\n", ""));
    }
}
