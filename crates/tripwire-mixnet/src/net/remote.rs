//! A board across HTTP.

use std::io::{Read, Seek};
use std::path::Path;
use std::time::Duration;

use bulletin_board::{Cause, Client, Published};

use super::{Posted, mirror, reading};
use crate::archive::{Directory, Memory};
use crate::audit::Fault;
use crate::{
    Checkpoint, Cosignature, Error, Manifest, Milestone, Misuse, Party, Progress, Record, RecordId,
    VerifyingKey,
};

/// A blocking client of a board. Clones share its connections.
///
/// Every call may be repeated. [`Error::Refused`] carries the board's reason. After an
/// [`Error::Network`] a post may or may not be in the log, so send the same bytes again.
#[derive(Clone, Debug)]
pub struct Remote {
    pub(crate) client: Client,
    progress: Progress,
    manifest: Option<RecordId>,
}

impl Remote {
    /// A client of the board at this `http://` or `https://` URL. It does not connect yet.
    pub fn new(url: &str) -> Result<Self, Error> {
        Ok(Self { client: Client::new(url)?, progress: Progress::default(), manifest: None })
    }

    /// The board's URL, without a final slash.
    pub fn url(&self) -> &str {
        self.client.url()
    }

    /// How long the board may be silent: a minute by default.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.client.set_timeout(timeout);
    }

    /// Reports uploads and downloads to `progress`.
    pub fn set_progress(&mut self, progress: &Progress) {
        self.progress = progress.of(Party::BOARD);
    }

    /// Makes [`Remote::mirror`] refuse any election but the one with this manifest. Otherwise an
    /// empty mirror takes what it is served, and an [`Error::Conflict`] may be a stranger's work.
    pub fn set_manifest(&mut self, manifest: RecordId) {
        self.manifest = Some(manifest);
    }

    /// The key that the board claims. Compare its digest with the operator's out of band.
    pub fn board_key(&self) -> Result<VerifyingKey, Error> {
        Ok(VerifyingKey(self.client.key()?))
    }

    /// Appends a record that has no file. A known ID keeps its position, so for a ballot use
    /// [`Remote::cast`], which also finds out whether it still counts.
    pub fn post(&self, record: &Record) -> Result<Posted, Error> {
        Posted::confirm(&self.client, record, self.client.append(record.as_bytes())?)
    }

    /// Appends a record with its file, of which it sends only what the board lacks.
    pub fn post_file(
        &self,
        record: &Record,
        file: impl Read + Seek + Send,
    ) -> Result<Posted, Error> {
        let report = |done, total| self.progress.report("receiving the file", done, total);
        let Some(attachment) = super::reading::attachment_of(record) else {
            return self.post(record);
        };
        let answer = self.client.append_with_file(record.as_bytes(), &attachment, file, report)?;
        Posted::confirm(&self.client, record, answer)
    }

    /// Adds an auditor's line to a milestone's checkpoint.
    pub fn add_cosignature(&self, at: Milestone, line: &Cosignature) -> Result<(), Error> {
        match self.client.cosign(at.record_type().name(), line) {
            Err(error) if error.cause() == Some(&Cause::NotFound) => Err(Fault::Phase.into()),
            answer => Ok(answer?),
        }
    }

    /// The checkpoint over the whole log, once there is a manifest. Its signature is not checked:
    /// see [`Checkpoint::is_from`].
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        self.client.checkpoint()?.map(reading::of_election).transpose()
    }

    /// Refuses a mistyped URL before anything from it is stored, or sent to it.
    pub(super) fn require_election(&self, manifest: &Manifest) -> Result<(), Error> {
        let url = self.url().to_owned();
        match self.checkpoint()? {
            Some(head) if head.is_from(&manifest.officials().board, manifest.id()) => Ok(()),
            Some(_) => Err(Misuse::OtherElection { url }.into()),
            None => Err(Misuse::NoElection { url }.into()),
        }
    }

    /// The checkpoint over the whole log, if `board` signed it and it extends `held`. Proof that it
    /// does not is an [`Error::Conflict`].
    pub fn checkpoint_after(
        &self,
        held: &Checkpoint,
        board: &VerifyingKey,
    ) -> Result<Checkpoint, Error> {
        reading::of_election(self.client.checkpoint_after(&held.to_note(), &board.0)?)
    }

    /// The record at `position`, from 0. Nothing about it is checked but its frame.
    pub fn record(&self, position: u64) -> Result<Record, Error> {
        reading::record(&self.client, position)
    }

    /// What a voter needs: the export as it stood just after `start`, without ballots or wires.
    /// [`Election::read`](crate::roles::Election::read) checks it. Before `start` this gives
    /// [`Error::NotReady`].
    pub fn setup(&self) -> Result<Memory, Error> {
        reading::setup(&self.client)
    }

    /// Brings the export in `directory` up to date, and makes it if need be. Only what is new is
    /// fetched, and it must extend what is there: a fork or truncation is an [`Error::Conflict`].
    /// After any error the export is as it was. After a kill, the next call carries on.
    pub fn mirror(&self, directory: impl AsRef<Path>) -> Result<Directory, Error> {
        mirror::update(&self.client, directory.as_ref(), self.manifest, &self.progress)
    }
}
