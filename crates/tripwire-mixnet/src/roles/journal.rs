//! What an official remembers across restarts.

use lattice_store::{ErrorKind, Ledger, Slot};
use lattice_wire::merkle::Hash;

use crate::board::record::RecordHeader;
use crate::{
    Checkpoint, Error, HaltCause, MAX_PER_ROLE, Party, RecordId, RecordType, VerifyingKey,
};

/// The first conflict has what keeps a party suspended, so later ones need not fill the disk.
const MAX_CONFLICTING: usize = 32;

/// An official's slots in its ledger. They name the signing key and not the election, so that no
/// second election frees them.
pub(super) struct Journal {
    ledger: Box<dyn Ledger + Send>,
    owner: Hash,
    /// How many checkpoints are stored. Each has a slot of its own, as a slot is bound only once.
    checkpoints: u64,
    latest: Option<Checkpoint>,
}

/// What a holder knows of a summons apart from the log.
#[derive(Clone, Copy)]
pub(super) enum Noted {
    /// Its operator has sought the dealer in vain, for a record of this type. A dealer whose slot
    /// shares have filled cannot answer the summons, so a graver seed takes a new enquiry.
    Confirmed(RecordType),
    /// It was shown the missing record.
    Answered,
}

impl Noted {
    fn purpose(self) -> &'static str {
        match self {
            Self::Confirmed(RecordType::Gate) => "confirmed for the gate",
            Self::Confirmed(RecordType::Release) => "confirmed for the release",
            Self::Confirmed(_) => "confirmed for the mix",
            Self::Answered => "answered",
        }
    }
}

/// The secret that is released must guard the very list whose wires were opened.
fn pinned_as(kind: RecordType) -> RecordType {
    if kind == RecordType::Release { RecordType::Open } else { kind }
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

    pub(super) fn is_halted(&mut self) -> Result<bool, Error> {
        Ok(self.ledger.bound_value(&self.slot("halted", &[]))?.is_some())
    }

    /// Suspends this party for a cause that nothing excuses. The first is the one that is kept.
    pub(super) fn suspend_for_good(&mut self, cause: &str) -> Result<(), Error> {
        match self.bind(self.slot("suspended", &[]), cause.as_bytes(), "cause") {
            Err(Error::Pinned(_)) => Ok(()),
            other => other,
        }
    }

    pub(super) fn lasting_suspension(&mut self) -> Result<Option<String>, Error> {
        let cause = self.ledger.bound_value(&self.slot("suspended", &[]))?;
        Ok(cause.map(|text| String::from_utf8_lossy(&text).into_owned()))
    }

    /// The checkpoints of past conflicts. This party is suspended while its log lacks any.
    pub(super) fn conflicting(&mut self) -> Result<Vec<Checkpoint>, Error> {
        let texts = self.entries("conflict", &[])?;
        let read = |text: &Vec<u8>| {
            Checkpoint::from_bytes(text).map_err(|it| Error::damaged("the ledger", it))
        };
        texts.iter().map(read).collect()
    }

    pub(super) fn add_conflicting(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        let known = self.conflicting()?;
        if known.iter().any(|it| it.statement == checkpoint.statement) {
            Ok(())
        } else if known.len() < MAX_CONFLICTING {
            self.add_entry("conflict", &[], checkpoint.to_string().as_bytes())
        } else {
            self.suspend_for_good("the board has shown it too many logs that conflict")
        }
    }

    /// When this party first saw this summons, which is `now` if it is new. A time that is still
    /// to come was read from a wrong clock, and does not count.
    pub(super) fn first_seen(&mut self, summons: RecordId, now: u64) -> Result<u64, Error> {
        let times = self.entries("seen", summons.as_bytes())?;
        let last = times.last().and_then(|bytes| bytes.as_array().copied()).map(u64::from_le_bytes);
        match last.filter(|&time| time <= now) {
            Some(time) => Ok(time),
            None => self.add_entry("seen", summons.as_bytes(), &now.to_le_bytes()).map(|()| now),
        }
    }

    /// Notes a fact about a summons.
    pub(super) fn note(&mut self, summons: RecordId, fact: Noted) -> Result<(), Error> {
        self.bind(self.slot(fact.purpose(), summons.as_bytes()), &[1], "note")
    }

    pub(super) fn has_noted(&mut self, summons: RecordId, fact: Noted) -> Result<bool, Error> {
        Ok(self.ledger.bound_value(&self.slot(fact.purpose(), summons.as_bytes()))?.is_some())
    }

    /// The steps of the mixers of whom this party has signed a share, on any log.
    pub(super) fn shared(&mut self) -> Result<Vec<u16>, Error> {
        let steps = self.entries("shared", &[])?;
        Ok(steps
            .iter()
            .filter_map(|bytes| bytes.as_array().copied())
            .map(u16::from_le_bytes)
            .collect())
    }

    /// Notes a share of this dealer, for its record of this type on this input.
    pub(super) fn pin_share(
        &mut self,
        dealer: u16,
        kind: RecordType,
        parent: &Hash,
    ) -> Result<(), Error> {
        let which = [&dealer.to_le_bytes(), pinned_as(kind).name().as_bytes()].concat();
        self.bind(self.slot("dealer's parent", &which), parent, "input")?;
        if self.shared()?.contains(&dealer) {
            Ok(())
        } else {
            self.add_entry("shared", &[], &dealer.to_le_bytes())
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
        self.bind(self.slot("parent", pinned_as(kind).name().as_bytes()), parent, "input")
    }

    pub(super) fn pin_record(&mut self, header: &RecordHeader, id: RecordId) -> Result<(), Error> {
        // An abort that `start` overtook must be signed again. No log can admit both.
        let slot = match header.kind {
            RecordType::Abort => self.slot("abort", &header.context),
            kind if !kind.is_signed_once() => return Ok(()),
            // Each manifest has a setup of its own, and no log takes two that correct the same.
            RecordType::Manifest if header.version > 1 => return Ok(()),
            kind if kind.is_setup() && header.version > 1 => {
                self.slot("setup", &[&header.context, kind.name().as_bytes()].concat())
            }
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

    /// The serial number at which this order last began, and whether it was seen through.
    pub(super) fn amendment(&mut self, order: &Hash) -> Result<Option<(u32, bool)>, Error> {
        Ok(match self.entries("amendment", order)?.last().map(Vec::as_slice) {
            Some(&[a, b, c, d, ended]) => Some((u32::from_le_bytes([a, b, c, d]), ended == 1)),
            _ => None,
        })
    }

    pub(super) fn note_amendment(
        &mut self,
        order: &Hash,
        first: u32,
        has_ended: bool,
    ) -> Result<(), Error> {
        if self.amendment(order)? == Some((first, has_ended)) {
            return Ok(());
        }
        let entry = [&first.to_le_bytes()[..], &[has_ended.into()]].concat();
        self.add_entry("amendment", order, &entry)
    }

    /// A list that only grows. Each entry has a slot of its own, as a slot is bound only once.
    fn entries(&mut self, purpose: &str, which: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
        let mut entries = Vec::new();
        while let Some(entry) =
            self.ledger.bound_value(&self.entry(purpose, which, entries.len()))?
        {
            entries.push(entry);
        }
        Ok(entries)
    }

    fn add_entry(
        &mut self,
        purpose: &'static str,
        which: &[u8],
        value: &[u8],
    ) -> Result<(), Error> {
        let count = self.entries(purpose, which)?.len();
        self.bind(self.entry(purpose, which, count), value, "ledger")
    }

    fn entry(&self, purpose: &str, which: &[u8], number: usize) -> Slot {
        self.slot(purpose, &[which, &(number as u64).to_le_bytes()].concat())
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
