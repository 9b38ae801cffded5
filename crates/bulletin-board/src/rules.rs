//! How an application tells a board what may be posted.

use std::path::Path;

use crate::merkle::Tree;
use crate::{Attachment, Cosignature, Error, FileReader, Hash, Refusal, Statement, VerifyingKey};

/// What may be posted, as a state machine over the log. A board that reopens starts from fresh
/// rules and [applies](Rules::apply) every record again.
pub trait Rules: Send + 'static {
    /// What [`Rules::inspect`] hands on.
    type Facts;

    /// Parses a record, and does the costly checks that need no log. Many run at once.
    fn inspect(record: &[u8]) -> Result<Inspection<Self::Facts>, Refusal>;

    /// Whether a record with a new ID may come next.
    fn admit(&self, record: &Self::Facts, past: &Past<'_>) -> Result<(), Refusal>;

    /// Takes note of a record that was admitted. An error must leave the rules as they were.
    fn apply(&mut self, record: &Logged<'_>) -> Result<(), Error>;

    /// How many bytes [`Rules::apply`] needs of a record that begins with `prefix`, which has
    /// [`PREFIX_LEN`](crate::PREFIX_LEN) bytes. If those are enough, a board that reopens need not
    /// read the rest.
    fn needed_len(_prefix: &[u8]) -> usize {
        usize::MAX
    }

    /// The log's name in checkpoints, within the limits of [`Statement::sign`]. It is asked for
    /// only once there is a record, and must never change.
    fn origin(&self) -> String;

    /// The longest request that is worth reading now. It should cover the records that are in the
    /// log already, since authors post them again after an error.
    fn max_record_len(&self) -> usize;

    /// Checks a cosignature on a marked checkpoint, and gives its signer's number. The board keeps
    /// one line for each number, in their order.
    fn cosigner(&self, _statement: &Statement, _line: &Cosignature) -> Result<u32, Refusal> {
        Err(Refusal::rule("no-cosigners", "these rules take no cosignatures"))
    }

    /// The answer to `GET /v1/TOPIC` or `GET /v1/TOPIC/SUBJECT`, given as one or two words, in at
    /// most [`MAX_ANSWER_LEN`](crate::MAX_ANSWER_LEN) bytes. The board gives it out only once every
    /// record that was applied is durable and held. Posts wait while this runs.
    fn answer(&self, _question: &[&str]) -> Option<String> {
        None
    }

    /// The keys of the mirrors that must hold the log. It is asked for only once there is a record,
    /// and must never change.
    fn mirrors(&self) -> Vec<VerifyingKey> {
        Vec::new()
    }

    /// Whether posts may now come from other machines. Rules that give the log to whoever posts
    /// first refuse until someone has.
    fn admit_strangers(&self) -> Result<(), Refusal> {
        Ok(())
    }
}

/// What the board needs to know of a record.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection<F> {
    /// Records with one ID are the same record, and only the first is logged.
    pub id: Hash,
    /// The file that must be uploaded before the record is logged.
    pub file: Option<Attachment>,
    /// A name under which the checkpoint just after this record is kept for cosigning. Marks and
    /// names of files have 1 to 64 lower-case letters, digits and hyphens, and each is used once.
    pub mark: Option<String>,
    /// What [`Rules::admit`] gets.
    pub facts: F,
}

impl<F> Inspection<F> {
    /// A record with no file and no mark.
    pub fn new(id: Hash, facts: F) -> Self {
        Self { id, file: None, mark: None, facts }
    }
}

/// The log that a record would follow.
#[derive(Debug)]
pub struct Past<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) now: u64,
    pub(crate) mirrors: &'a [VerifyingKey],
    pub(crate) directory: &'a Path,
}

impl Past<'_> {
    /// The number of records.
    pub fn size(&self) -> u64 {
        self.tree.len()
    }

    /// The root when the log had `size` records, if it has had that many.
    pub fn root_at(&self, size: u64) -> Option<Hash> {
        self.tree.root_at(size)
    }

    /// The POSIX time by the system's clock, which may be set back.
    pub fn now(&self) -> u64 {
        self.now
    }

    /// The keys of the mirrors that this board was started with, in no special order. Those that
    /// it [skipped](crate::Options::without) are not among them.
    pub fn mirrors(&self) -> &[VerifyingKey] {
        self.mirrors
    }

    /// Whether the board's key has a backup. Each call looks on the disk.
    pub fn is_key_copied(&self) -> bool {
        crate::is_key_copied(self.directory)
    }
}

/// A record that enters the log.
#[derive(Debug)]
#[non_exhaustive]
pub struct Logged<'a> {
    /// The record as it was posted, or at least as much of it as [`Rules::needed_len`] asks for.
    pub bytes: &'a [u8],
    /// The length of the whole record.
    pub length: usize,
    /// Its [ID](Inspection::id).
    pub id: Hash,
    /// Its leaf hash.
    pub leaf: Hash,
    /// Its file, if it has one. A board does not start while one that the rules read is damaged.
    pub file: Option<FileReader<'a>>,
}
