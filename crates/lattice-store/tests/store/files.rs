//! Files appear whole, with the right mode, and over nothing.

use std::fs;
use std::io::{Seek, SeekFrom, Write};

use lattice_store::Access::{Owner, Public};
use lattice_store::{AtomicFile, create_file, create_pair, replace_file};
use tempfile::tempdir;

use crate::support::{assert_fails, entries, race};

#[test]
fn a_file_appears_only_when_committed() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("list");
    AtomicFile::create(&path, Public).unwrap().write_all(b"dropped").unwrap();
    assert!(entries(dir.path()).is_empty());

    let mut file = AtomicFile::create(&path, Public).unwrap();
    file.write_all(b"?? items").unwrap();
    file.seek(SeekFrom::Start(0)).unwrap();
    file.write_all(b"12").unwrap();
    assert!(!path.exists());
    file.commit().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"12 items");
    assert_fails!(AtomicFile::create(&path, Public), Exists);
    assert_eq!(entries(dir.path()), ["list"]);
}

#[test]
fn room_is_reserved_ahead_and_what_is_unused_is_given_back() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("list");
    let mut file = AtomicFile::create(&path, Public).unwrap();
    assert!(file.reserve(1 << 60).unwrap_err().is_system_fault());
    file.reserve(1 << 20).unwrap();
    #[cfg(target_os = "linux")]
    assert_eq!(fs::metadata(dir.path().join(&entries(dir.path())[0])).unwrap().len(), 1 << 20);
    file.write_all(b"?? item").unwrap();
    file.rewind().unwrap();
    file.write_all(b"12").unwrap();
    file.seek(SeekFrom::End(0)).unwrap();
    file.write_all(b"s").unwrap();
    file.commit().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"12 items");
}

#[test]
fn of_racing_creators_exactly_one_wins() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("key");
    let results = race(|number, start| {
        let mut file = AtomicFile::create(&path, Owner).unwrap();
        file.write_all(&[number; 999]).unwrap();
        start.wait();
        file.commit().map(|()| number)
    });
    let (won, lost): (Vec<_>, Vec<_>) = results.into_iter().partition(Result::is_ok);
    assert_eq!(won.len(), 1);
    assert_eq!(fs::read(&path).unwrap(), [*won[0].as_ref().unwrap(); 999]);
    lost.into_iter().for_each(|result| assert_fails!(result, Exists));
    assert_eq!(entries(dir.path()), ["key"]);
}

#[test]
fn readers_never_see_half_a_replacement() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("state");
    replace_file(&path, &[9; 50_000], Public).unwrap();
    race(|number, start| {
        start.wait();
        for _ in 0..5 {
            replace_file(&path, &[number; 50_000], Public).unwrap();
            let seen = fs::read(&path).unwrap();
            assert!(seen[0] < 4 && seen == [seen[0]; 50_000]);
        }
    });
}

#[test]
fn a_pair_is_written_wholly_or_not_at_all() {
    let dir = tempdir().unwrap();
    let (secret, public) = (dir.path().join("key"), dir.path().join("key.pub"));
    assert_fails!(create_pair(&secret, b"s", dir.path().join("./key"), b"p"), Io(_));
    assert_fails!(create_pair(&secret, b"s", dir.path().join("absent/key"), b"p"), Missing);
    let first = || AtomicFile::create(&secret, Owner).unwrap();
    let replacement = AtomicFile::replace(&public, Public).unwrap();
    assert_fails!(AtomicFile::commit_pair(first(), replacement), Io(_));

    let second = AtomicFile::create(&public, Public).unwrap();
    fs::write(&public, b"someone else's").unwrap();
    assert_fails!(AtomicFile::commit_pair(first(), second), Exists);
    assert_eq!(entries(dir.path()), ["key.pub"]);
    assert_eq!(fs::read(&public).unwrap(), b"someone else's");

    fs::remove_file(&public).unwrap();
    create_pair(&secret, b"s", &public, b"p").unwrap();
    assert_eq!([fs::read(secret).unwrap(), fs::read(public).unwrap()], [b"s", b"p"]);
}

#[test]
fn unusable_paths_are_the_users_fault_and_are_named_safely() {
    let dir = tempdir().unwrap();
    create_file(dir.path().join("file"), b"", Public).unwrap();
    for name in ["new/", "new/.", "absent/key", "file/key", "."] {
        let path = dir.path().join(name);
        for error in [create_file(&path, b"", Public), replace_file(&path, b"", Public)] {
            let error = error.unwrap_err();
            assert!(!error.is_system_fault() && error.path() == Some(&path), "{name}: {error}");
        }
    }
    let message = create_file(dir.path().join("\x1b[2J/key"), b"", Public).unwrap_err().to_string();
    assert!(message.contains(r"\u{1b}[2J") && !message.contains('\x1b'), "{message}");
    assert_eq!(entries(dir.path()), ["file"]);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::support::mode;

    #[test]
    fn secrets_are_owner_only_from_the_first_byte() {
        let dir = tempdir().unwrap();
        let path = |name: &str| dir.path().join(name);
        let unfinished = AtomicFile::create(path("key"), Owner).unwrap();
        assert_eq!(mode(path(&entries(dir.path())[0])), 0o600);
        drop(unfinished);

        fs::write(path("plain"), b"").unwrap();
        create_pair(path("key"), b"s", path("key.pub"), b"p").unwrap();
        assert_eq!((mode(path("key")), mode(path("key.pub"))), (0o600, mode(path("plain"))));
        replace_file(path("plain"), b"s", Owner).unwrap();
        assert_eq!(mode(path("plain")), 0o600);
    }

    #[test]
    fn a_link_is_never_created_through_and_is_replaced_behind() {
        let dir = tempdir().unwrap();
        let (link, target) = (dir.path().join("link"), dir.path().join("target"));
        symlink(&target, &link).unwrap();
        assert_fails!(create_file(&link, b"new", Owner), Exists);
        assert_fails!(replace_file(&link, b"new", Owner), Io(_));
        assert!(!target.exists());

        fs::write(&target, b"old").unwrap();
        replace_file(&link, b"new", Owner).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"new");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_write_whose_failure_went_unseen_stops_the_commit() {
        let dir = tempdir().unwrap();
        let mut file = AtomicFile::create(dir.path().join("list"), Public).unwrap();
        // The furthest offset that the file system allows has no room for another byte.
        (0..63).rev().fold(0, |far, bit| file.seek(SeekFrom::Start(far | 1 << bit)).unwrap_or(far));
        std::io::BufWriter::new(&mut file).write_all(b"lost when the buffer is dropped").unwrap();
        assert_fails!(file.commit(), Io(_));
        assert!(entries(dir.path()).is_empty());
    }
}
