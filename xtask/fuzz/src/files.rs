//! Damaged ledgers, batches and exports.

use std::fs;
use std::sync::LazyLock;

use lattice_store::FileLedger;
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::{Audit, Verdict};

use crate::damage::Damage;
use crate::samples::{MIX_2, golden, path};

pub(crate) fn ledgers(damage: Damage<'_>) {
    let folder = tempfile::tempdir().unwrap();
    let mut files = [
        // In this order, or the batch would be refused as a copy before its shards were read.
        ("material", "mpsu/tests/union/golden/batch-v1-party-1.material"),
        ("ledger", "mpsu/tests/union/golden/batch-v1-party-1.ledger"),
        ("other", "lattice-store/tests/store/golden/ledger-v1.hex"),
    ]
    .map(|(name, source)| (folder.path().join(name), golden(source)));
    let (_, chosen) = &mut files[damage.choice(3)];
    *chosen = damage.apply(chosen);
    for (path, bytes) in &files {
        fs::write(path, bytes).unwrap();
    }
    drop(mpsu::Batch::open(folder.path()));
    drop(FileLedger::open(folder.path().join("other")));
}

/// Whoever damages a copy has no official's key, so the audit must blame nobody.
pub(crate) fn export(damage: Damage<'_>) {
    type Files = Vec<(std::ffi::OsString, Vec<u8>)>;
    static EXPORTS: LazyLock<[Files; 2]> = LazyLock::new(|| {
        [path("tripwire-mixnet/tests/golden/export-v1"), path(MIX_2).join("export")].map(|export| {
            let read = |entry: fs::DirEntry| (entry.file_name(), fs::read(entry.path()).unwrap());
            let mut files = Vec::from_iter(fs::read_dir(export).unwrap().flatten().map(read));
            files.sort();
            files
        })
    });
    let all =
        Vec::from_iter(EXPORTS.iter().flat_map(|files| files.iter().map(move |it| (files, it))));
    let (files, (name, bytes)) = all[damage.choice(all.len())];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let damaged = damage.apply(bytes);
    fs::write(folder.path().join(name), &damaged).unwrap();

    match Directory::open(folder.path()).and_then(|export| Audit::new().verify(&export)) {
        Ok(Verdict::Blame(blame)) => panic!("damage to {name:?} is held against {blame}"),
        // A checkpoint may gain or lose the lines of witnesses that the election does not know.
        Ok(Verdict::Accept(_) | Verdict::Qualified(_)) => {
            assert!(damaged == *bytes || name.to_string_lossy().starts_with("checkpoint"));
        }
        _ => assert!(damaged != *bytes),
    }
}
