//! Writing a batch, which appears whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use lattice_store::{Access, AtomicDir, AtomicFile};

use super::manifest::{Manifest, checksum};
use super::{MATERIAL, at, original};
use crate::Error;
use crate::offline::material::Material;

/// A batch that is being written.
pub(super) struct NewBatch {
    manifest: Manifest,
    file: AtomicFile,
    directory: AtomicDir,
    checksum: [u8; 32],
}

impl NewBatch {
    pub(super) fn create(path: &Path, manifest: Manifest) -> Result<Self, Error> {
        lattice_store::require_modes(path)?;
        if lattice_store::available_space(path)? < manifest.plan.stored_bytes(manifest.me) {
            return Err(at(path, io::Error::from(io::ErrorKind::StorageFull)));
        }
        let directory = AtomicDir::create(path, Access::Owner)?;
        let mut file = AtomicFile::create(directory.staging().join(MATERIAL), Access::Owner)?;
        let bytes = manifest.to_bytes();
        let checksum = checksum(&[0; 32], &bytes);
        file.write_all(&[&bytes[..], &checksum].concat()).map_err(|error| at(path, error))?;
        Ok(Self { manifest, file, directory, checksum })
    }

    pub(super) fn append(&mut self, material: &Material) -> Result<(), Error> {
        let record = material.to_bytes(&self.manifest.plan, self.manifest.me);
        self.checksum = checksum(&self.checksum, &record);
        let parts = [&(record.len() as u32).to_le_bytes()[..], &record, &self.checksum];
        let written = parts.into_iter().try_for_each(|part| self.file.write_all(part));
        written.map_err(|error| at(self.directory.path(), error))
    }

    /// Does all that takes time or room, and gives the commit, which waits until every party is done.
    pub(super) fn finish(self) -> Result<impl FnOnce() -> Result<(), Error>, Error> {
        let Self { manifest, file, directory, .. } = self;
        file.commit()?;
        original::mark(directory.staging(), &manifest)?;
        Ok(move || {
            let path = directory.path().to_owned();
            directory.commit()?;
            // Where there are no birth times, the move can make the marker look like another.
            original::grant(&path, &manifest)
        })
    }
}
