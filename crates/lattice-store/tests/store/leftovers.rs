//! Directories appear whole, and an interrupted or killed writer leaves nothing in the way.

use std::io::{Read, Write};
use std::path::Path;
use std::process::Child;
use std::{env, fs, io, process};

use lattice_store::Access::{Owner, Public};
use lattice_store::{
    AtomicDir, AtomicFile, ScratchDir, create_dir, create_file, discard_unfinished,
};
use tempfile::tempdir;

use crate::support::{CHILD_IN, assert_fails, entries, rerun};

fn filled(path: &Path) -> AtomicDir {
    let directory = AtomicDir::create(path, Owner).unwrap();
    create_file(directory.staging().join("share"), b"secret", Owner).unwrap();
    directory
}

#[test]
fn a_directory_appears_only_when_committed() {
    let dir = tempdir().unwrap();
    let (new, empty) = (dir.path().join("a/new"), dir.path().join("a/empty"));
    create_dir(&empty, Public).unwrap();
    for path in [&new, &empty] {
        drop(filled(path));
        assert!(!new.exists() || path == &empty);
        let directory = filled(path);
        assert!(!path.join("share").exists());
        directory.commit().unwrap();
        assert_eq!(entries(path), ["share"]);
        #[cfg(unix)]
        assert_eq!(crate::support::mode(path), 0o700);
        assert_fails!(AtomicDir::create(path, Owner), NotEmpty);
    }
    assert_eq!(entries(&dir.path().join("a")), ["empty", "new"]);
}

#[test]
fn a_commit_overwrites_nothing_that_came_meanwhile() {
    let dir = tempdir().unwrap();
    let (new, empty) = (dir.path().join("new"), dir.path().join("empty"));
    create_dir(&empty, Public).unwrap();
    for path in [new, empty] {
        let directory = filled(&path);
        fs::create_dir_all(&path).unwrap();
        fs::write(path.join("share"), b"theirs").unwrap();
        assert_fails!(directory.commit(), NotEmpty);
        assert_eq!(fs::read(path.join("share")).unwrap(), b"theirs");
    }
}

/// Runs the calling test again, as a process that starts one of each kind of unfinished thing, and
/// discards them once its input ends.
fn writer(test: &str, parent: &Path) -> Child {
    if let Some(parent) = env::var_os(CHILD_IN) {
        let parent = Path::new(&parent);
        let _held = (filled(parent), ScratchDir::new_in(parent).unwrap());
        let mut file = AtomicFile::create(parent.join("credentials"), Owner).unwrap();
        file.write_all(b"secret").unwrap();
        println!("ready");
        io::stdin().read_to_end(&mut Vec::new()).unwrap();
        discard_unfinished();
        process::exit(0);
    }
    let child = rerun(test, parent);
    assert_eq!(entries(parent).len(), 3);
    child
}

#[test]
fn an_interrupted_writer_leaves_nothing() {
    let dir = tempdir().unwrap();
    let out = dir.path().join("out");
    create_dir(&out, Public).unwrap();
    assert!(writer("an_interrupted_writer_leaves_nothing", &out).wait().unwrap().success());
    assert!(entries(&out).is_empty());
}

#[test]
fn what_a_killed_writer_left_goes_with_the_next_and_what_a_live_one_holds_stays() {
    let retries: [fn(&Path); 2] = [
        |out| filled(out).commit().unwrap(),
        |out| create_file(out.join("share"), b"", Owner).unwrap(),
    ];
    for retry in retries {
        let dir = tempdir().unwrap();
        let out = dir.path().join("out");
        create_dir(&out, Public).unwrap();
        let mut writer = writer("what_a_killed_writer_left", &out);
        assert_fails!(create_dir(&out, Owner), NotEmpty);
        assert_eq!(entries(&out).len(), 3);
        writer.kill().unwrap();
        writer.wait().unwrap();
        retry(&out);
        assert_eq!(entries(&out), ["share"]);
    }
}

#[cfg(unix)]
#[test]
fn a_sweep_follows_no_link_and_takes_no_other_name() {
    let dir = tempdir().unwrap();
    let path = |name: &str| dir.path().join(name);
    fs::create_dir(path("kept")).unwrap();
    fs::write(path("kept/key"), b"").unwrap();
    fs::write(path(".lattice-my-notes.tmp"), b"").unwrap();
    std::os::unix::fs::symlink(path("kept"), path(".lattice-abcdef.tmp")).unwrap();
    create_file(path("new"), b"", Public).unwrap();
    assert_eq!(entries(dir.path()).len(), 4);
    assert!(path("kept/key").exists());
}
