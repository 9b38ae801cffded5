//! New directories, locks and free space.

use std::io::Read;
use std::{env, fs};

use lattice_store::Access::{Owner, Public};
use lattice_store::{DirLock, available_space, create_dir};
use tempfile::tempdir;

use crate::support::{CHILD_IN, assert_fails, race, rerun};

#[test]
fn only_a_new_or_empty_directory_is_accepted() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("a/b/c");
    create_dir(path.join("."), Public).unwrap();
    create_dir(&path, Public).unwrap();
    fs::write(path.join(".DS_Store"), b"").unwrap();
    fs::create_dir(path.join("System Volume Information")).unwrap();
    create_dir(&path, Public).unwrap();
    fs::write(path.join(".hidden"), b"").unwrap();
    assert_fails!(create_dir(&path, Public), NotEmpty);
    assert_fails!(create_dir(path.join(".hidden"), Public), Exists);
}

#[cfg(unix)]
#[test]
fn only_the_directory_itself_becomes_owner_only() {
    use crate::support::mode;
    let dir = tempdir().unwrap();
    let path = |name: &str| dir.path().join(name);
    fs::create_dir(path("plain")).unwrap();
    let usual = mode(path("plain"));
    create_dir(path("parent/state"), Owner).unwrap();
    assert_fails!(create_dir(path("parent"), Owner), NotEmpty);
    assert_eq!((mode(path("parent")), mode(path("parent/state"))), (usual, 0o700));
    create_dir(path("plain"), Owner).unwrap();
    assert_eq!(mode(path("plain")), 0o700);
}

#[test]
fn a_lock_has_one_holder_until_it_is_dropped() {
    let dir = tempdir().unwrap();
    let locks = race(|_, start| {
        start.wait();
        DirLock::acquire(dir.path())
    });
    assert_eq!(locks.iter().flatten().count(), 1);
    assert_fails!(DirLock::acquire(dir.path()), InUse);
    drop(locks);
    drop(DirLock::acquire(dir.path()).unwrap());
    assert_fails!(DirLock::acquire(dir.path().join("absent")), Missing);
}

#[test]
fn a_killed_process_leaves_no_stale_lock() {
    // The test runs itself again, as the process that holds the lock until it is killed.
    if let Some(directory) = env::var_os(CHILD_IN) {
        let _lock = DirLock::acquire(directory).unwrap();
        println!("ready");
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let dir = tempdir().unwrap();
    let mut holder = rerun("a_killed_process_leaves_no_stale_lock", dir.path());
    assert_fails!(DirLock::acquire(dir.path()), InUse);
    holder.kill().unwrap();
    holder.wait().unwrap();
    drop(DirLock::acquire(dir.path()).unwrap());
}

#[test]
fn space_is_measured_where_a_path_would_be_made() {
    let dir = tempdir().unwrap();
    assert!(available_space(dir.path().join("not/yet")).unwrap() > 0);
    assert!(available_space("not-yet").is_ok());
}
