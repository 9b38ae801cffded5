//! What an official remembers across restarts.

use lattice_store::{ErrorKind, Ledger, Slot};
use lattice_wire::merkle::Hash;

use crate::board::record::RecordHeader;
use crate::{
    Checkpoint, Error, HaltCause, MAX_PER_ROLE, Party, RecordId, RecordType, VerifyingKey,
};

/// An official's slots in its ledger. They name the signing key and not the election, so that no
/// second election frees them.
pub(super) struct Journal {
    ledger: Box<dyn Ledger + Send>,
    owner: Hash,
    /// How many checkpoints are stored. Each has a slot of its own, as a slot is bound only once.
    checkpoints: u64,
    latest: Option<Checkpoint>,
}

impl Journal {
    pub(super) fn new(owner: &VerifyingKey, ledger: impl Ledger + Send + 'static) -> Self {
        Self { ledger: Box::new(ledger), owner: owner.digest(), checkpoints: 0, latest: None }
    }

    /// The latest checkpoint that passed every check, in this process or any other.
    pub(super) fn latest(&mut self) -> Result<Option<&Checkpoint>, Error> {
        while let Some(text) = self.ledger.bound_value(&self.next_checkpoint())? {
            let checkpoint = Checkpoint::from_bytes(&text);
            self.latest = Some(checkpoint.map_err(|error| Error::damaged("the ledger", error))?);
            self.checkpoints += 1;
        }
        Ok(self.latest.as_ref())
    }

    /// Stores a checkpoint that extends the one that [`Journal::latest`] just gave.
    pub(super) fn advance(&mut self, head: &Checkpoint) -> Result<(), Error> {
        if self.latest.as_ref().is_some_and(|latest| latest.size() == head.size()) {
            return Ok(());
        }
        self.bind(self.next_checkpoint(), head.to_string().as_bytes(), "log")
    }

    /// Stops this party for good. The first cause is the one that is kept.
    pub(super) fn halt(&mut self, cause: &HaltCause) -> Result<(), Error> {
        match self.bind(self.slot("halted", &[]), cause.to_string().as_bytes(), "cause") {
            Err(Error::Pinned(_)) => Ok(()),
            other => other,
        }
    }

    pub(super) fn require_not_halted(&mut self) -> Result<(), Error> {
        let Some(text) = self.ledger.bound_value(&self.slot("halted", &[]))? else { return Ok(()) };
        let text = String::from_utf8_lossy(&text);
        let mixers =
            (0..MAX_PER_ROLE as u32).flat_map(|at| [Party::auditor(at), Party::server(at)]);
        let seen = mixers.chain([Party::ADMINISTRATOR, Party::AUTHORITY]).map(HaltCause::SawAbort);
        let abort = seen.chain([HaltCause::Aborted]).find(|cause| cause.to_string() == text);
        Err(Error::Halted(abort.unwrap_or_else(|| HaltCause::SawCheat(text.into()))))
    }

    pub(super) fn pin_parent(&mut self, kind: RecordType, parent: &Hash) -> Result<(), Error> {
        self.bind(self.slot("parent", kind.name().as_bytes()), parent, "input")
    }

    pub(super) fn pin_record(&mut self, header: &RecordHeader, id: RecordId) -> Result<(), Error> {
        // An abort that `start` overtook must be signed again. No log can admit both.
        let slot = match header.kind {
            RecordType::Abort => self.slot("abort", &header.context),
            kind => self.slot("record", kind.name().as_bytes()),
        };
        self.bind(slot, id.as_bytes(), "record of this type")
    }

    /// Whether this party noted that it signed this record, which must not be an abort.
    pub(super) fn has_signed(&mut self, kind: RecordType, id: RecordId) -> Result<bool, Error> {
        let pinned = self.ledger.bound_value(&self.slot("record", kind.name().as_bytes()))?;
        Ok(pinned.is_some_and(|pinned| pinned == id.as_bytes()))
    }

    /// Notes that this auditor cosigns the close that leaves the log with this root.
    pub(super) fn pin_close(&mut self, root: &Hash) -> Result<(), Error> {
        self.bind(self.slot("close", &[]), root, "log")
    }

    pub(super) fn has_cosigned_close(&mut self) -> Result<bool, Error> {
        Ok(self.ledger.bound_value(&self.slot("close", &[]))?.is_some())
    }

    fn next_checkpoint(&self) -> Slot {
        self.slot("checkpoint", &self.checkpoints.to_le_bytes())
    }

    fn slot(&self, purpose: &str, which: &[u8]) -> Slot {
        Slot::new("tripwire-mixnet", &[&self.owner, purpose.as_bytes(), which])
    }

    fn bind(&mut self, slot: Slot, value: &[u8], what: &'static str) -> Result<(), Error> {
        self.ledger.bind(&slot, value).map_err(|error| match error.kind() {
            ErrorKind::BoundToAnother => Error::Pinned(what),
            _ => error.into(),
        })
    }
}
