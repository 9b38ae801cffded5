//! A board across HTTP.

use std::io::{Read, Seek};
use std::path::Path;
use std::time::Duration;

use bulletin_board::{Cause, Client, Published};

use super::{Posted, Replica, Wanted, mirror};
use crate::archive::Directory;
use crate::audit::{Fault, Receipt, Subject, View};
use crate::board::record::SigningKey;
use crate::light::index::Index;
use crate::light::reading;
use crate::light::{Cast, Followed, LightClient};
use crate::roles::{Election, LastBallot};
use crate::{
    Checkpoint, Cosignature, Error, Manifest, Milestone, Misuse, Party, Progress, Record, RecordId,
    Secret, VerifyingKey,
};

/// A blocking client of a board. Clones share its connections.
///
/// Every call may be repeated. [`Error::Refused`] carries the board's reason. After an
/// [`Error::Network`] a post may or may not be in the log, so send the same bytes again.
#[derive(Clone, Debug)]
pub struct Remote {
    pub(crate) client: Client,
    pub(super) progress: Progress,
    pub(super) log_id: Option<RecordId>,
}

/// What [`Remote::news`] gives, to be compared with an earlier one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct News(Result<Index, Option<u64>>);

impl Remote {
    /// A client of the board at this `http://` or `https://` URL. It does not connect yet.
    pub fn new(url: &str) -> Result<Self, Error> {
        Ok(Self { client: Client::new(url)?, progress: Progress::default(), log_id: None })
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

    /// Makes [`Remote::mirror`] refuse any election but the one with this [log](Manifest::log_id).
    /// Otherwise an empty mirror takes what it is served, and an [`Error::Conflict`] may be
    /// a stranger's work.
    pub fn set_manifest(&mut self, log_id: RecordId) {
        self.log_id = Some(log_id);
    }

    /// The key that the board claims. Compare its digest with the operator's out of band.
    pub fn board_key(&self) -> Result<VerifyingKey, Error> {
        Ok(VerifyingKey(self.client.key()?))
    }

    /// Appends a record that has no file. A known ID keeps its position, so for a ballot use
    /// [`Remote::cast`], which also finds out whether it still counts.
    pub fn post(&self, record: &Record) -> Result<Posted, Error> {
        self.light().post(record)
    }

    /// The same board, for what a voter asks of it.
    pub fn light(&self) -> LightClient {
        LightClient { client: self.client.clone() }
    }

    /// The last ballot that the board shows for this credential's place on the roll.
    ///
    /// Asking tells the board which voter is at this address, as posting a ballot does. So ask only
    /// on the way to posting one.
    pub fn last_ballot(
        &self,
        election: &Election,
        credential: &Secret,
    ) -> Result<Option<LastBallot>, Error> {
        let key = SigningKey::from_secret(credential);
        self.light().last_of(election.roll_index(&key)?, &key.verifying_key(), election.manifest())
    }

    /// As [`LightClient::cast`].
    pub fn cast(&self, ballot: &Record, manifest: &Manifest) -> Result<Cast, Error> {
        self.light().cast(ballot, manifest)
    }

    /// Appends a record with its file, of which it sends only what the board lacks.
    pub fn post_file(
        &self,
        record: &Record,
        file: impl Read + Seek + Send,
    ) -> Result<Posted, Error> {
        let report = |done, total| self.progress.report("receiving the file", done, total);
        let Some(attachment) = reading::attachment_of(record) else {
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

    /// The checkpoint over the whole log, once there is a manifest. Its signatures are not
    /// checked: see [`Checkpoint::is_held`].
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        self.client.checkpoint()?.map(reading::of_election).transpose()
    }

    /// Refuses a mistyped URL before anything from it is stored, or sent to it.
    pub(super) fn require_election(&self, manifest: &Manifest) -> Result<(), Error> {
        let url = self.url().to_owned();
        match self.checkpoint()? {
            Some(head) if head.is_from(&manifest.officials().board, manifest.log_id()) => Ok(()),
            Some(_) => Err(Misuse::OtherElection { url }.into()),
            None => Err(Misuse::NoElection { url }.into()),
        }
    }

    /// The checkpoint over the whole log, if it is held and extends `held`. A held one that is
    /// proved not to is an [`Error::Conflict`].
    pub fn checkpoint_after(
        &self,
        held: &Checkpoint,
        manifest: &Manifest,
    ) -> Result<Checkpoint, Error> {
        reading::head_after(&self.client, held, manifest)
    }

    /// A small answer that changes with each official's record, but not with a ballot, an `amend` or
    /// a cosignature. At a mirror it changes with every record. It is only the board's word.
    pub fn news(&self) -> Result<News, Error> {
        Ok(News(match Index::ask(&self.client)? {
            Some(Index { entries, .. }) => Ok(Index { entries, ..Index::default() }),
            None => Err(self.checkpoint()?.map(|head| head.size())),
        }))
    }

    /// The record at `position`, from 0. Nothing about it is checked but its frame.
    pub fn record(&self, position: u64) -> Result<Record, Error> {
        reading::record(&self.client, position)
    }

    /// What a voter needs: the [excerpt](Wanted::Voter) with the keys, and without the roll.
    /// [`Election::read`](crate::roles::Election::read) checks it. Before `start` this gives
    /// [`Error::NotReady`].
    pub fn setup(&self) -> Result<Replica, Error> {
        let copy = Replica::of_excerpt(self, None, Wanted::Voter)?;
        if Subject::read(&copy)?.fingerprint.is_none() {
            let mut view = View::default();
            view.update(&copy, None)?;
            return Err(view.log.not_ready());
        }
        Ok(copy)
    }

    /// Brings the export in `directory` up to date, and makes it if need be. Only what is new or
    /// damaged is fetched, and it must extend what is there: a fork or truncation is an
    /// [`Error::Conflict`]. After any error the export holds what it did. After a kill, the next
    /// call carries on.
    pub fn mirror(&self, directory: impl AsRef<Path>) -> Result<Directory, Error> {
        mirror::update(&self.client, directory.as_ref(), self.log_id, &self.progress)
    }
}

impl Receipt {
    /// What [`LightClient::check_receipt`] finds, or `None` if any answer of the board is amiss.
    /// [`Audit::check_receipt`](crate::Audit::check_receipt) then tells why.
    pub fn check_briefly(
        &self,
        board: &Remote,
        manifest: &Manifest,
    ) -> Result<Option<Followed>, Error> {
        self.verify(manifest)?;
        match board.light().check_receipt(self, manifest) {
            Err(Error::NotReady(waiting)) if !waiting.aborted.is_empty() => {
                Err(Error::NotReady(waiting))
            }
            found => Ok(found.ok().flatten()),
        }
    }
}
