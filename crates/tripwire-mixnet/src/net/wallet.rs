//! A voter's state directory: each ballot as it was sealed, and its receipt.

use std::path::{Path, PathBuf};

use lattice_store::{Access, read_file, replace_file};
use lattice_wire::{Blake3, Transcript};
use zeroize::Zeroizing;

use super::bundle::Draft;
use super::state::{
    EVIDENCE, FILE_LIMIT, StateDir, keep_first, keep_receipt, read_receipt, secret_bytes,
};
use super::{Bundle, Cast, Remote, TraceSecret};
use crate::audit::Fault;
use crate::roles::{Contribution, Credential, Election, LastBallot, Vote};
use crate::{Error, Misuse, Record, RecordId, Revoting, Secret, Terms, system_rng};

const OWNER: &str = "voter";
/// A keyed hash of the latest choice. It is kept only until the ballot is settled, to tell a
/// repeated call from a change of mind.
const UNCONFIRMED: &str = "unconfirmed";

/// What a voter asks of a [`Wallet`]. The default sends the ballot that is already sealed.
#[derive(Clone, Copy, Default)]
pub struct Choice<'a> {
    /// A message of the election's length.
    pub message: Option<&'a [u8]>,
    /// Whether it may replace an earlier ballot from any device, where the election allows that. In
    /// version 2 it may always take the place of a sealed ballot that the board does not have.
    pub again: bool,
    /// Whether to keep a new ballot's [`TraceSecret`], which proves the vote.
    pub keep_secret: bool,
    /// Gives the passphrase that encrypts that secret, or `None` to cast nothing. It is called only
    /// once a new ballot is to be sealed, so that nobody types one only to be refused.
    pub passphrase: Option<&'a dyn Fn() -> Option<Zeroizing<String>>>,
}

terse_debug!(Choice<'_>, again);

impl<'a> Choice<'a> {
    /// This message, as a first ballot whose secret is dropped.
    pub fn new(message: &'a [u8]) -> Self {
        Self { message: Some(message), ..Self::default() }
    }
}

/// A voter with a state directory, which it locks.
///
/// Without the gate, sealing one vote twice can expose it. So a ballot is saved before it is sent, a repeated call
/// sends the same bytes, and another choice is refused unless it is meant to replace the first.
/// To tell the two apart, the directory holds a keyed hash of the choice, which shows the vote to
/// whoever has the credential. A wallet whose ballot counts removes that when it is dropped.
pub struct Wallet<'a> {
    dir: StateDir,
    credential: &'a Credential,
    election: &'a Election,
    /// How many ballots have been sealed. They are numbered from 1.
    sealed: u32,
    /// Whether the board has shown that the latest counts.
    is_settled: bool,
    pub(crate) clock: fn() -> u64,
}

terse_debug!(Wallet<'_>, sealed);

impl<'a> Wallet<'a> {
    /// Makes the directory if need be. It refuses that of another credential, and an election that
    /// is not the credential's own.
    pub fn open(
        path: impl AsRef<Path>,
        credential: &'a Credential,
        election: &'a Election,
    ) -> Result<Self, Error> {
        // A stranger's election could copy the roll, and put its own keys on every layer.
        if election.fingerprint() != credential.election {
            return Err(Misuse::OtherFingerprint.into());
        }
        let (path, owner) = (path.as_ref(), path.as_ref().join(OWNER));
        let dir = if owner.exists() { StateDir::lock(path) } else { StateDir::create(path, &[]) }?;
        let clock = lattice_wire::now;
        let mut wallet = Self { dir, credential, election, sealed: 0, is_settled: false, clock };
        keep_first(&owner, &wallet.tag(OWNER, &[]), Access::PreferOwner)?;
        if *read_file(&owner, FILE_LIMIT)? != wallet.tag(OWNER, &[]) {
            return Err(Misuse::OtherCredential(path.to_owned()).into());
        }
        while wallet.ballot_path(wallet.sealed + 1).exists() {
            wallet.sealed += 1;
        }
        Ok(wallet)
    }

    /// Succeeds only if the board shows this choice as the one that counts, and keeps the receipt.
    /// The log must extend the last receipt, or the proof that it does not is saved here.
    pub fn vote(&mut self, choice: Choice<'_>, board: &Remote) -> Result<Cast, Error> {
        board.require_election(self.election.manifest())?;
        let mut receipts = (1..=self.sealed).rev().map(|number| self.receipt_of(number));
        if let Some(path) = receipts.find(|path| path.exists()) {
            let manifest = self.election.manifest();
            let extends = board.checkpoint_after(read_receipt(&path)?.checkpoint(), manifest);
            extends.map_err(|error| error.save_evidence(&self.dir.join(EVIDENCE)))?;
        }
        let cast = self.prepare(choice, Some(board))?.cast(board).map_err(|it| self.settle(it))?;
        keep_receipt(&self.receipt_path(), &cast.receipt)?;
        self.is_settled = true;
        Ok(cast)
    }

    /// Writes the ballot to `out` instead. It counts only once [`Bundle::cast`] has succeeded.
    pub fn vote_offline(&mut self, choice: Choice<'_>, out: &Path) -> Result<Bundle, Error> {
        // First, so that a path that cannot be written costs no ballot.
        let draft = Draft::start(out)?;
        let bundle = self.prepare(choice, None)?;
        draft.finish(&bundle.manifest, &bundle.contribution).map(|()| bundle)
    }

    /// Whether it has sealed no ballot yet.
    pub fn is_empty(&self) -> bool {
        self.sealed == 0
    }

    /// Whether the latest ballot awaits the board's answer, and holds this message.
    pub fn is_unconfirmed(&self, message: &[u8]) -> Result<bool, Error> {
        let path = self.dir.join(UNCONFIRMED);
        Ok(path.exists() && *read_file(&path, FILE_LIMIT)? == self.choice_tag(self.sealed, message))
    }

    /// Where the latest ballot's receipt is kept, once it has one.
    pub fn receipt_path(&self) -> PathBuf {
        self.receipt_of(self.sealed)
    }

    /// The file with the latest ballot's [`TraceSecret`], if one was kept.
    pub fn trace_path(&self) -> Option<PathBuf> {
        Some(self.dir.join(trace_name(self.sealed))).filter(|path| path.exists())
    }

    /// Does what dropping it does, and says if that fails.
    pub fn close(&mut self) -> Result<(), Error> {
        if self.is_settled { self.dir.remove(UNCONFIRMED) } else { Ok(()) }
    }

    /// The ballot to send: the saved one, or else a new one, which is saved first.
    fn prepare(&mut self, choice: Choice<'_>, board: Option<&Remote>) -> Result<Bundle, Error> {
        let (terms, now) = (self.election.manifest().terms(), (self.clock)());
        match (choice.message, terms.opens_at) {
            (None, _) if self.sealed == 0 => return Err(Misuse::NoBallot.into()),
            (Some(_), Some(opens)) if now < opens => return Err(Misuse::NotOpen(opens).into()),
            _ => {}
        }
        // The question names the voter, so only a board that is about to get the ballot hears it.
        let last = match board {
            Some(board) => board.last_ballot(self.election, &self.credential.secret)?,
            None => self.election.last_ballot(&self.credential.secret)?,
        };
        let saved =
            (self.sealed > 0).then(|| Bundle::open(&self.ballot_path(self.sealed))).transpose()?;
        let saved = saved.as_ref().and_then(Bundle::ballot);
        let is_excluded = last.zip(saved).is_some_and(|(last, saved)| last.excludes(saved));
        // A ballot under a replaced credential may be a thief's, and is no reason to stop.
        let own = last.filter(|last| last.is_own);
        let is_another = own.zip(saved).is_some_and(|(last, saved)| !last.is(saved));
        let replaces = choice.again && terms.revoting != Revoting::None;
        // Away from the board, a saved ballot may have been replaced unseen. A later clock then
        // helps in version 1, but no ballot can follow one that it does not name.
        let must_renew = replaces && (is_excluded || (board.is_none() && terms.version() == 1));
        match choice.message {
            Some(message) if must_renew || !self.is_unconfirmed(message)? => {
                self.require_may_cast(choice.again, own)?;
                // An export may be older than the receipt.
                let has_receipt = board.is_none() && self.receipt_path().exists();
                let saved = saved.filter(|_| terms.version() == 1 || (has_receipt && !is_excluded));
                self.seal(message, next_link(terms, last, saved, now), choice)?;
            }
            _ if is_excluded => return Err(self.settle(Error::Superseded)),
            // Only a directory's first ballot can have been sealed without `again`.
            _ if is_another && self.sealed == 1 => self.require_may_cast(choice.again, own)?,
            _ => {}
        }
        Bundle::open(&self.ballot_path(self.sealed))
    }

    /// A ballot is replaced only on request, and without the gate a second must never exist.
    fn require_may_cast(&self, again: bool, last: Option<LastBallot>) -> Result<(), Error> {
        let manifest = self.election.manifest();
        let is_final = manifest.terms().revoting == Revoting::None;
        Err(match last {
            _ if again && !is_final => return Ok(()),
            None if self.sealed == 0 => return Ok(()),
            _ if self.sealed == 0 && is_final => self.settle(Error::Superseded),
            _ if self.receipt_path().exists() => Misuse::HasReceipt(self.receipt_path()).into(),
            Some(LastBallot { position, .. }) => Misuse::HasVoted { position }.into(),
            None if again && manifest.shape().gated => return Ok(()),
            None => Misuse::HasSealed.into(),
        })
    }

    /// Stores the next ballot. Until its bundle appears, a later run takes the rest for nothing.
    fn seal(
        &mut self,
        message: &[u8],
        (sequence, parent): (u32, Option<RecordId>),
        choice: Choice<'_>,
    ) -> Result<(), Error> {
        let (number, secret) = (self.sealed + 1, Secret::generate(&mut system_rng()));
        let (credential, onion_secret) = (&self.credential.secret, &secret);
        let vote = Vote { credential, sequence, message, onion_secret };
        let record = Some(match parent {
            Some(parent) => self.election.ballot_after(vote, parent),
            None => self.election.ballot(vote),
        }?);
        if choice.keep_secret {
            let path = self.dir.join(trace_name(number));
            let typed =
                choice.passphrase.map(|ask| ask().ok_or(Misuse::NoPassphrase(path.clone())));
            let (election, message) = (self.credential.election, message.to_vec().into());
            let trace = TraceSecret { election, secret, message };
            let bytes = secret_bytes(&trace, typed.transpose()?.as_deref().map(String::as_str))?;
            replace_file(path, &bytes, Access::Owner)?;
        } else {
            self.dir.remove(&trace_name(number))?;
        }
        self.is_settled = false;
        let tag = self.choice_tag(number, message);
        replace_file(self.dir.join(UNCONFIRMED), &tag, Access::PreferOwner)?;
        let made = Contribution { record, ..Contribution::default() };
        Draft::start(&self.ballot_path(number))?.finish(self.election.manifest(), &made)?;
        self.sealed = number;
        tracing::info!(number, "ballot sealed and saved");
        Ok(())
    }

    /// After a refusal that stands for good, the next ballot is a new one whatever it says.
    fn settle(&self, error: Error) -> Error {
        use Fault::{Cap, LateBallot, Sequence};
        let is_final =
            matches!(error, Error::Superseded | Error::Refused(Sequence | Cap | LateBallot));
        is_final.then(|| self.dir.remove(UNCONFIRMED).err()).flatten().unwrap_or(error)
    }

    fn receipt_of(&self, number: u32) -> PathBuf {
        self.dir.join(format!("receipt-{number}.txt"))
    }

    fn ballot_path(&self, number: u32) -> PathBuf {
        self.dir.join(format!("ballot-{number}.bundle"))
    }

    fn choice_tag(&self, number: u32, message: &[u8]) -> [u8; 32] {
        self.tag(UNCONFIRMED, &[&number.to_le_bytes(), message])
    }

    fn tag(&self, purpose: &str, fields: &[&[u8]]) -> [u8; 32] {
        let mut transcript = Transcript::<Blake3>::new("lattice mix voter state v1");
        transcript.field(&*self.credential.to_secret_text()).field(purpose);
        fields.iter().fold(&mut transcript, |transcript, field| transcript.field(field)).digest()
    }
}

impl Drop for Wallet<'_> {
    fn drop(&mut self) {
        self.close().unwrap_or_else(|error| tracing::warn!(%error, "the choice's hash is left"));
    }
}

/// The sequence number and the parent of a ballot that comes after both of these.
fn next_link(
    terms: &Terms,
    last: Option<LastBallot>,
    saved: Option<&Record>,
    now: u64,
) -> (u32, Option<RecordId>) {
    let saved = saved.and_then(|saved| Some((saved.sequence()?, saved.id())));
    let before = last.map(|last| (last.sequence, last.id)).into_iter().chain(saved);
    let (sequence, parent) = before.max_by_key(|&(sequence, _)| sequence).unzip();
    match (terms.version(), terms.revoting) {
        (1, Revoting::None) => (0, None),
        // The clock puts it after another device's ballot that the board does not show.
        (1, _) => (
            u32::try_from(now).unwrap_or(u32::MAX).max(sequence.unwrap_or(0).saturating_add(1)),
            None,
        ),
        _ => (sequence.map_or(0, |sequence| sequence.saturating_add(1)), parent),
    }
}

fn trace_name(number: u32) -> String {
    format!("trace-{number}.secret")
}
