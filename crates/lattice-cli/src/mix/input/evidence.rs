//! What voters and observers hand to an auditor or a verifier.

use std::path::{Path, PathBuf};

use lattice_wire::Message;
use tripwire_mixnet::audit::{Complaint, Evidence, Receipt};
use tripwire_mixnet::net::Bundle;
use tripwire_mixnet::{Audit, Checkpoint, Manifest, Record};

use super::{TEXT_LIMIT, armor, text_of};
use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, refuse};

#[derive(clap::Args, Default)]
pub(in crate::mix) struct Files {
    /// Receipts or checkpoints that the log must extend, complaints of lost ballots, and records or
    /// bundles that the board left out. A folder stands for the files in it.
    #[arg(long, value_name = "FILE", num_args = 1..)]
    evidence: Vec<PathBuf>,
}

/// Evidence, with the file of each checkpoint and record.
#[derive(Default)]
pub(in crate::mix) struct Shown {
    pub(in crate::mix) evidence: Evidence,
    checkpoint_files: Vec<PathBuf>,
    record_files: Vec<PathBuf>,
}

impl Files {
    pub(in crate::mix) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.evidence.iter().map(PathBuf::as_path)
    }

    pub(in crate::mix) fn read(&self) -> Result<Shown, Failure> {
        let mut shown = Shown::default();
        for path in self.paths() {
            let files = if path.is_dir() { files_in(path)? } else { vec![path.to_owned()] };
            files.into_iter().try_for_each(|file| shown.add(file))?;
        }
        Ok(shown)
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let names = folder.read_dir().and_then(|all| all.map(|it| Ok(it?.file_name())).collect());
    let mut names: Vec<_> = names.map_err(|error| Failure::io(folder, &error))?;
    names.retain(|name| !lattice_store::is_litter(name));
    names.sort();
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

impl Shown {
    fn add(&mut self, path: PathBuf) -> Result<(), Failure> {
        if Bundle::is_at(&path) {
            let record = Bundle::open(&path)?.contribution.record;
            return self.add_record(record, path);
        }
        let bytes = files::read(&path, TEXT_LIMIT)?;
        if let Ok(record) = Record::try_from(bytes.to_vec()) {
            return self.add_record(Some(record), path);
        }
        let checkpoint = match armor::unwrap(&path, &bytes)? {
            Some(message) if files::kind_of(&message) == Some(Complaint::KIND.name()) => {
                self.evidence.complaints.push(files::decode(&path, &message)?);
                return Ok(());
            }
            Some(message) => {
                let receipt: Receipt = files::decode(&path, &message)?;
                self.evidence.receipts.push(receipt.clone());
                receipt.checkpoint().clone()
            }
            None => {
                let text = text_of(&path, &bytes)?;
                let text: String = text.trim().lines().flat_map(|it| [it.trim(), "\n"]).collect();
                Checkpoint::from_bytes(text.as_bytes()).map_err(|_| {
                    refuse(&path, "it is no receipt, checkpoint, complaint, record or bundle")
                })?
            }
        };
        self.evidence.checkpoints.push(checkpoint);
        self.checkpoint_files.push(path);
        Ok(())
    }

    fn add_record(&mut self, record: Option<Record>, path: PathBuf) -> Result<(), Failure> {
        self.evidence.records.push(record.ok_or_else(|| refuse(&path, "it holds no record"))?);
        self.record_files.push(path);
        Ok(())
    }

    pub(in crate::mix) fn audit(&self) -> Audit {
        let Evidence { checkpoints, receipts, complaints, records, .. } = self.evidence.clone();
        let audit = checkpoints.into_iter().fold(Audit::new(), Audit::checkpoint);
        let audit = receipts.into_iter().fold(audit, Audit::receipt);
        let audit = records.into_iter().fold(audit, Audit::record);
        complaints.into_iter().fold(audit, Audit::complaint)
    }

    pub(in crate::mix) fn warn_of_ignored(&self, manifest: &Manifest, console: &Console) {
        let warn = |path: &Path, reason| {
            console.note(format_args!("warning: {} is passed over, as {reason}", path.display()));
        };
        let unsigned = if manifest.terms().mirrors.is_empty() {
            "the board did not sign it for this election"
        } else {
            "the board and its mirrors did not sign it for this election"
        };
        for index in self.evidence.ignored_checkpoints(manifest) {
            warn(&self.checkpoint_files[index], unsigned);
        }
        for index in self.evidence.ignored_records(manifest) {
            warn(&self.record_files[index], "no official of this election signed it");
        }
    }
}
