//! `--certificates`: a folder with a file for each slot and for each handover.

use std::fs;
use std::path::{Path, PathBuf};

use lattice_bft::{Certificate, ChainId, Handover};
use lattice_store::{Access, ErrorKind, create_file};
use lattice_wire::Message;

use crate::failure::Failure;
use crate::files;

pub(super) const EXTENSION: &str = "cert";
/// Far above a handover among the most validators.
pub(super) const MAX_FILE_LEN: usize = 4 << 20;

pub(super) struct Folder(PathBuf);

impl Folder {
    /// Makes it if it is missing. It may hold an earlier start's files.
    pub(super) fn open(path: &Path) -> Result<Self, Failure> {
        if path.is_file() {
            return Err(files::refuse(path, "it is a file, and --certificates takes a folder"));
        }
        fs::create_dir_all(path).map_err(|error| Failure::io(path, &error))?;
        Ok(Self(path.to_owned()))
    }

    pub(super) fn save_certificate(
        &self,
        slot: u64,
        certificate: &Certificate,
    ) -> Result<(), Failure> {
        self.save(&format!("slot-{slot:010}"), certificate, Certificate::chain)
    }

    pub(super) fn save_handover(&self, handover: &Handover) -> Result<(), Failure> {
        self.save(&format!("handover-{:010}", handover.height()), handover, Handover::chain)
    }

    /// A restart brings some again, perhaps with other signers. Another log's are never replaced.
    fn save<M: Message>(
        &self,
        name: &str,
        value: &M,
        chain: fn(&M) -> ChainId,
    ) -> Result<(), Failure> {
        let path = self.0.join(name).with_extension(EXTENSION);
        match create_file(&path, &value.to_bytes(), Access::Public) {
            Err(error) if matches!(error.kind(), ErrorKind::Exists) => {
                let found = files::decode(&path, &files::read(&path, MAX_FILE_LEN)?)?;
                let reason =
                    "it is from another run of validators; give --certificates a new folder";
                if chain(&found) == chain(value) {
                    Ok(())
                } else {
                    Err(files::refuse(&path, reason))
                }
            }
            created => Ok(created?),
        }
    }
}
