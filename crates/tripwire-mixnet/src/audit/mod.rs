//! The auditing phase (Section 4.2), which needs only public data.
//!
//! Damage is tested first, and then the rules in order. The first that fails gives the verdict.
//! The rules need only the log, the lists' digests and the last list, which is all that a
//! [short](Audit::short) audit reads. A full one first hashes every file.
//!
//! | Rule | Check | Blamed |
//! |---|---|---|
//! | 1 | Checkpoints agree, and every record was admissible where it stands. | The board, or an official with two records for one step |
//! | 2 | Parents, item sizes, order, counts and the gate's root are right. | The author |
//! | 3 | Public gate and mixing secrets give the posted keys. | Their owner |
//! | 4 | Public wire secrets give the posted wires. | Their owner |
//! | 5 | Each step whose secret is public can be repeated. | The list's author |
//! | 6 | Each opened wire, or item of a complaint, that enters a step leaves it. | The mix server |
//! | 7 | Public repetition secrets give the posted keys. | Their owner |
//! | 8 | The result is the last list, opened and without its wires, and its count. | Its author |
//!
//! A secret is public once its owner posts it, or enough of its shares are posted.

mod contests;
mod evidence;
mod excerpt;
mod files;
mod passed;
mod posted;
mod receipt;
mod repeat;
mod report;
mod result;
mod rules;
mod saved;
mod status;
mod trace;
mod view;
mod wires;

pub use contests::{Assurance, ContestReport};
pub use evidence::Evidence;
pub use posted::PostedResult;
pub use receipt::{Followed, Receipt, Standing};
pub use report::{LayerKind, LayerReport, Report};
#[cfg(feature = "fuzzing")]
pub(crate) use saved::fuzz_saved_view;
pub use status::{ElectionStatus, Subject};
pub use trace::{Complaint, Trace};
pub(crate) use view::View;

pub use crate::error::{Aborted, Awaited, Blame, Damage, Fault, Waiting};
use crate::params::Seed;
pub use crate::sizing::Escape;
use crate::storage::Archive;
use crate::{Checkpoint, Error, Fingerprint, Progress, Record, RecordType, Secret};

/// The outcome of an audit. Its JSON form names the variant in `verdict`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(tag = "verdict", rename_all = "lowercase"))]
#[must_use]
pub enum Verdict {
    /// The election is finished and every rule holds.
    Accept(Box<Report>),
    /// Every rule holds, but a contest is narrow, or a share of a mixer's seed is public.
    Qualified(Box<Report>),
    /// A party's own signatures show that it broke a rule.
    Blame(Blame),
    /// The copy does not match its signatures. That blames nobody.
    Damaged(Damage),
    /// No rule is broken so far, but the election is unfinished or aborted. That blames nobody.
    Incomplete(Waiting),
}

impl Verdict {
    /// The report, if the election is finished and every rule holds.
    pub fn report(&self) -> Option<&Report> {
        match self {
            Self::Accept(report) | Self::Qualified(report) => Some(report),
            _ => None,
        }
    }
}

/// What a verifier knows apart from the export.
#[derive(Clone, Debug, Default)]
#[must_use]
#[doc(alias("verifier", "universal verifiability"))]
pub struct Audit {
    fingerprint: Option<Fingerprint>,
    evidence: Evidence,
    excuse_result_cosignatures: bool,
    short: bool,
    progress: Progress,
}

impl Audit {
    /// An audit of whichever election an export holds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Pins the election. Without this, an export shows only that it agrees with its own keys.
    pub fn fingerprint(mut self, fingerprint: Fingerprint) -> Self {
        self.fingerprint = Some(fingerprint);
        self
    }

    /// Adds a checkpoint from someone else, which the log must extend. One that the board did not
    /// sign for this election does not change the verdict, and the report lists it.
    pub fn checkpoint(mut self, checkpoint: Checkpoint) -> Self {
        self.evidence.checkpoints.push(checkpoint);
        self
    }

    /// Adds a receipt, whose record the log must hold. One that does not verify is passed over.
    pub fn receipt(mut self, receipt: Receipt) -> Self {
        self.evidence.receipts.push(receipt);
        self
    }

    /// Adds a voter's complaint. One that proves nothing does not change the verdict.
    pub fn complaint(mut self, complaint: Complaint) -> Self {
        self.evidence.complaints.push(complaint);
        self
    }

    /// Adds a record that the board may have left out. A true share qualifies the verdict.
    pub fn record(mut self, record: Record) -> Self {
        self.evidence.records.push(record);
        self
    }

    /// Accepts an election that lacks only cosignatures on its result, and names the silent
    /// auditors in the report. The result follows from the cosigned close, and is public by then.
    /// From version 2 these are never awaited.
    pub fn excuse_result_cosignatures(mut self) -> Self {
        self.excuse_result_cosignatures = true;
        self
    }

    /// Reads only what the rules need, and takes a list's digests from the archive if it has them.
    /// It finds every cheat that the full audit finds, but no damage to a file that it passes over.
    pub fn short(mut self) -> Self {
        self.short = true;
        self
    }

    /// Reports long work to `progress`.
    pub fn progress(mut self, progress: &Progress) -> Self {
        self.progress = progress.clone();
        self
    }

    /// Judges an export. An error means that its storage failed.
    pub fn verify(&self, archive: &dyn Archive) -> Result<Verdict, Error> {
        self.conclude(View::new(self.progress.clone()), archive, None)
    }

    /// Judges an export, and shows `visit` every message of the last list, the spoilt too.
    ///
    /// They are the true messages if the verdict has a report, or blames [`Fault::Result`]. After
    /// any other verdict, use nothing that `visit` was shown.
    pub fn open_ballots(
        &self,
        archive: &dyn Archive,
        mut visit: impl FnMut(&[u8]),
    ) -> Result<Verdict, Error> {
        self.conclude(View::new(self.progress.clone()), archive, Some(&mut visit))
    }

    /// Follows the ballot that was sealed from this secret and message through the lists so far.
    /// Whoever holds the secret can prove the vote, so a voter keeps it only by choice.
    pub fn trace(
        &self,
        archive: &dyn Archive,
        secret: &Secret,
        message: &[u8],
    ) -> Result<Trace, Error> {
        self.read_form(archive)?.trace(secret, message, archive)
    }

    /// Says where an election stands, without the costly rules 4 to 8.
    pub fn status(&self, archive: &dyn Archive) -> Result<ElectionStatus, Error> {
        Ok(self.read_form(archive)?.status())
    }

    /// Says what became of the ballot with this receipt, in a log that passes rule 1. After an
    /// abort no ballot counts, and the answer is [`Error::NotReady`].
    pub fn check_receipt(
        &self,
        archive: &dyn Archive,
        receipt: &Receipt,
    ) -> Result<Standing, Error> {
        Ok(self.follow_receipt(archive, receipt)?.standing)
    }

    /// The same, with the trackers by which its voter knows it.
    pub fn follow_receipt(
        &self,
        archive: &dyn Archive,
        receipt: &Receipt,
    ) -> Result<Followed, Error> {
        self.read(archive)?.follow_receipt(receipt, archive)
    }

    /// Judges an export, without checking again what this view of it has passed.
    pub(crate) fn conclude(
        &self,
        view: View,
        archive: &dyn Archive,
        visit: Visitor<'_>,
    ) -> Result<Verdict, Error> {
        match self.run(view, archive, visit) {
            Ok(report) => Ok(report.into_verdict()),
            Err(Error::Blame(blame)) => Ok(Verdict::Blame(*blame)),
            Err(Error::Damaged(damage)) => Ok(Verdict::Damaged(damage)),
            Err(Error::NotReady(waiting)) => Ok(Verdict::Incomplete(waiting)),
            Err(error) => Err(error),
        }
    }

    fn read(&self, archive: &dyn Archive) -> Result<View, Error> {
        self.update(View::new(self.progress.clone()), archive)
    }

    /// Damage, and rule 1 within the export.
    fn update(&self, mut view: View, archive: &dyn Archive) -> Result<View, Error> {
        let updated = view.update(archive, self.fingerprint);
        let is_full = !self.short && archive.excerpt().is_none();
        if is_full && matches!(updated, Ok(()) | Err(Error::Blame(_))) {
            view.check_files(archive)?;
        }
        updated?;
        view.check_names(archive)?;
        Ok(view)
    }

    /// The same, the evidence, and rules 2 and 3 as far as the files that were read show them.
    fn read_form(&self, archive: &dyn Archive) -> Result<View, Error> {
        let view = self.read(archive)?;
        view.check_shown(&self.evidence.checkpoints, &self.evidence.receipts)?;
        view.check_form()?;
        if !self.short && archive.excerpt().is_none() {
            view.check_order(archive)?;
        }
        Ok(view)
    }

    fn run(&self, view: View, archive: &dyn Archive, visit: Visitor<'_>) -> Result<Report, Error> {
        let view = self.update(view, archive)?;
        view.log.require_whole()?;
        match view.check_shown(&self.evidence.checkpoints, &self.evidence.receipts) {
            // The copy is only behind that checkpoint, so a cheat that it shows still stands.
            Err(behind @ Error::Damaged(_)) => match self.judge(&view, archive, visit) {
                Ok(_) | Err(Error::NotReady(_)) => Err(behind),
                Err(error) => Err(error),
            },
            shown => shown.and_then(|()| self.judge(&view, archive, visit)),
        }
    }

    /// Rules 2 to 8.
    fn judge(
        &self,
        view: &View,
        archive: &dyn Archive,
        visit: Visitor<'_>,
    ) -> Result<Report, Error> {
        view.check_form()?;
        view.check_mixing(archive)?;
        view.check_complaints(&self.evidence.complaints, archive)?;
        view.check_keys(Seed::Repetition)?;

        let waiting = view.status().waiting;
        if view.log.sole(RecordType::Result).is_none() {
            return Err(Error::NotReady(waiting));
        }
        if let Some(visit) = visit {
            view.open_last_list(archive, |messages| {
                messages.chunks(view.log.shape().message_len).for_each(&mut *visit);
                Ok(())
            })?;
        }
        let opened = view.check_result(archive)?;
        let excused = |awaited: &Awaited| {
            self.excuse_result_cosignatures && awaited.record == RecordType::Result
        };
        if !waiting.awaited.iter().all(excused) {
            return Err(Error::NotReady(waiting));
        }
        let mut report = Report::new(view, opened.decrypted, &opened.counts, &self.evidence)?;
        report.short = self.short;
        Ok(report)
    }
}

/// Who is shown the messages, if anyone is.
type Visitor<'a> = Option<&'a mut dyn FnMut(&[u8])>;
