//! Writing a batch, which appears whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use lattice_store::{Access, AtomicDir, AtomicFile};

use super::{MATERIAL, Manifest, at, checksum, original};
use crate::Error;
use crate::material::Material;

/// A batch that is being written.
pub(crate) struct NewBatch {
    manifest: Manifest,
    file: AtomicFile,
    directory: AtomicDir,
    checksum: [u8; 32],
}

/// A whole batch that is not in its place yet.
pub(crate) struct StagedBatch {
    manifest: Manifest,
    directory: AtomicDir,
}

impl NewBatch {
    pub(crate) fn create(path: &Path, manifest: Manifest) -> Result<Self, Error> {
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

    pub(crate) fn append(&mut self, material: &Material) -> Result<(), Error> {
        let record = material.to_bytes(&self.manifest.plan, self.manifest.me);
        self.checksum = checksum(&self.checksum, &record);
        let parts = [&(record.len() as u32).to_le_bytes()[..], &record, &self.checksum];
        let written = parts.into_iter().try_for_each(|part| self.file.write_all(part));
        written.map_err(|error| at(self.directory.path(), error))
    }

    /// Does all that takes time or room, so that the commit can wait until every party is done.
    pub(crate) fn finish(self) -> Result<StagedBatch, Error> {
        let Self { manifest, file, directory, .. } = self;
        file.commit()?;
        original::mark(directory.staging(), &manifest)?;
        Ok(StagedBatch { manifest, directory })
    }
}

impl StagedBatch {
    pub(crate) fn commit(self) -> Result<(), Error> {
        let path = self.directory.path().to_owned();
        self.directory.commit()?;
        // Where there are no birth times, the move can make the marker look like another.
        original::grant(&path, &self.manifest)
    }
}
