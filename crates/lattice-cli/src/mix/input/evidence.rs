//! What voters and observers hand to an auditor or a verifier.

use std::path::{Path, PathBuf};

use lattice_wire::Message;
use tripwire_mixnet::audit::{Complaint, Evidence, Receipt};
use tripwire_mixnet::{Audit, Checkpoint, Manifest};

use super::{TEXT_LIMIT, armor, text_of};
use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, refuse};

#[derive(clap::Args)]
pub(in crate::mix) struct Files {
    /// Receipts or checkpoints that the log must extend, and complaints of lost ballots
    #[arg(long, value_name = "FILE", num_args = 1..)]
    evidence: Vec<PathBuf>,
}

/// Evidence, with the file of each checkpoint.
pub(in crate::mix) struct Shown<'a> {
    pub(in crate::mix) evidence: Evidence,
    sources: Vec<&'a Path>,
}

impl Files {
    pub(in crate::mix) fn read(&self) -> Result<Shown<'_>, Failure> {
        let (mut evidence, mut sources) = (Evidence::default(), Vec::new());
        for path in &self.evidence {
            let bytes = files::read(path, TEXT_LIMIT)?;
            let checkpoint = match armor::unwrap(path, &bytes)? {
                Some(message) if files::kind_of(&message) == Some(Complaint::KIND.name()) => {
                    evidence.complaints.push(files::decode(path, &message)?);
                    continue;
                }
                Some(message) => {
                    let receipt: Receipt = files::decode(path, &message)?;
                    evidence.receipts.push(receipt.clone());
                    receipt.checkpoint().clone()
                }
                None => {
                    let text = text_of(path, &bytes)?;
                    let text: String =
                        text.trim().lines().flat_map(|it| [it.trim(), "\n"]).collect();
                    Checkpoint::from_bytes(text.as_bytes())
                        .map_err(|_| refuse(path, "it is no receipt, checkpoint or complaint"))?
                }
            };
            evidence.checkpoints.push(checkpoint);
            sources.push(path.as_path());
        }
        Ok(Shown { evidence, sources })
    }
}

impl Shown<'_> {
    pub(in crate::mix) fn audit(&self) -> Audit {
        let Evidence { checkpoints, receipts, complaints, .. } = self.evidence.clone();
        let audit = checkpoints.into_iter().fold(Audit::new(), Audit::checkpoint);
        let audit = receipts.into_iter().fold(audit, Audit::receipt);
        complaints.into_iter().fold(audit, Audit::complaint)
    }

    pub(in crate::mix) fn warn_of_ignored(&self, manifest: &Manifest, console: &Console) {
        for index in self.evidence.ignored_checkpoints(manifest) {
            console.note(format_args!(
                "warning: {} is passed over, as the board did not sign it for this election",
                self.sources[index].display()
            ));
        }
    }
}
