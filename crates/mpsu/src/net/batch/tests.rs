use std::fs;

use futures_util::future::try_join_all;
use lattice_net::{Network, tokio};
use tempfile::TempDir;

use super::*;
use crate::{Party, Set};

/// The golden batch of the party at this position, as if it had been prepared here.
fn adopted(position: usize) -> (TempDir, Batch) {
    let (folder, name) = (TempDir::new().unwrap(), format!("batch-v2-party-{}", position + 1));
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/union/golden").join(name);
    fs::copy(golden.with_extension("material"), folder.path().join(MATERIAL)).unwrap();
    let mut file = File::open(folder.path().join(MATERIAL)).unwrap();
    let (manifest, checksum) = read_manifest(&mut file).unwrap();
    original::mark(folder.path(), &manifest).unwrap();
    let (directory, slot) =
        (folder.path().to_owned(), original::slot(folder.path(), &manifest).unwrap());
    let ledger = FileLedger::open(directory.join(LEDGER)).unwrap();
    let (record, has_record) = (SpentRecord(None), false);
    (folder, Batch { manifest, directory, file, ledger, slot, record, has_record, checksum })
}

#[test]
fn the_golden_batches_of_version_2_give_a_union() {
    let [(_first, first), (_second, second)] = [0, 1].map(adopted);
    let party = Party::new(first.settings().clone());
    let run = async |((network, mut batch), item): ((Network, Batch), &str)| {
        let stored = fs::read(batch.directory.join(MATERIAL)).unwrap();
        assert!(stored.starts_with(&batch.manifest.to_bytes()));
        batch.manifest.parties = parties_digest(&network);
        batch.manifest.prepared = Some(lattice_wire::now());
        original::grant(&batch.directory, &batch.manifest)?;
        batch.slot = original::slot(&batch.directory, &batch.manifest)?;
        party.run_prepared(network, &Set::new([item])?, batch).await
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let outcomes = runtime.block_on(async {
        let networks = Network::in_memory(2, &crate::options()).unwrap();
        try_join_all(networks.into_iter().zip([first, second]).zip(["a", "b"]).map(run)).await
    });
    assert_eq!(outcomes.unwrap()[0].union, Some(Set::new(["a", "b"]).unwrap()));
}

#[test]
fn a_batch_lasts_for_seven_days_however_new_its_file_looks() {
    let (_folder, batch) = adopted(0);
    let prepared = SystemTime::UNIX_EPOCH + Duration::from_secs(batch.manifest.prepared.unwrap());
    let (week, second) = (Duration::from_secs(7 * DAY), Duration::from_secs(1));
    batch.file.set_modified(prepared + week).unwrap();
    assert!(batch.check_age(prepared).is_ok() && batch.check_age(prepared + week).is_ok());
    for now in [prepared + week + second, prepared - week - second] {
        assert!(matches!(batch.check_age(now), Err(Error::Expired { days: 7 })));
    }
}
