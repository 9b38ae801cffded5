//! The spend-once record, and the three rules that protocols build on it.

#[cfg(test)]
mod crash_tests;
mod file;
mod journal;
mod memory;

use std::path::Path;

pub use file::FileLedger;
use lattice_wire::{Blake3, Transcript};
pub use memory::MemoryLedger;

use crate::{Error, ErrorKind};

/// The longest value that a slot can be bound to. Bind the digest of anything longer.
pub const MAX_VALUE_LEN: usize = 1 << 16;

// A record's first byte says which rule made it.
const USED: u8 = 1;
const BOUND: u8 = 2;
const BUDGET: u8 = 3;

/// The name of one record in a [`Ledger`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot([u8; 32]);

impl Slot {
    /// Names a slot by its purpose, and by the key, party, run and so on that it belongs to.
    pub fn new(purpose: &str, fields: &[&[u8]]) -> Self {
        let mut transcript = Transcript::<Blake3>::new("lattice-store ledger slot");
        transcript.field(purpose);
        for field in fields {
            transcript.field(field);
        }
        Self(transcript.digest())
    }

    /// The digest that stands for the name.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// Remembers what a party has done, so that it never does it twice.
///
/// | Rule | Call | Typical use |
/// |---|---|---|
/// | Exactly once | [`use_once`](Self::use_once) | A run identifier, a batch of offline material |
/// | One value for ever | [`bind`](Self::bind) | A mixer's input, an issued share |
/// | At most so many times | [`grant`](Self::grant), [`spend`](Self::spend) | A signing budget |
///
/// Call the rule first, and act only on `Ok`. After any error the slot may or may not be spent.
///
/// Another kind of storage needs only [`load`](Self::load) and
/// [`compare_and_swap`](Self::compare_and_swap). Those two bypass the rules, so a protocol calls
/// them only for a record of its own, which must not begin with a byte below 4.
#[doc(alias = "replay protection", alias = "spend-once")]
pub trait Ledger {
    /// The slot's record, which must already be on stable storage. `None` means that the slot was
    /// never written: storage that is missing or damaged must give an error.
    fn load(&mut self, slot: &Slot) -> Result<Option<Vec<u8>>, Error>;

    /// Stores `new` if the slot's record is still `old`, and says whether it was. The two steps are
    /// one for all users of the storage, and `true` means that `new` is on stable storage.
    fn compare_and_swap(
        &mut self,
        slot: &Slot,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, Error>;

    /// The path that refusals name.
    fn path(&self) -> Option<&Path> {
        None
    }

    /// Succeeds once for each slot, and then fails with [`ErrorKind::AlreadyUsed`].
    fn use_once(&mut self, slot: &Slot) -> Result<(), Error> {
        write_first(self, slot, &[USED])
    }

    /// Binds a slot to a value, which is stored in the clear. The same value again succeeds, and
    /// any other fails with [`ErrorKind::BoundToAnother`].
    fn bind(&mut self, slot: &Slot, value: &[u8]) -> Result<(), Error> {
        if value.len() > MAX_VALUE_LEN {
            return Err(refusal(self, ErrorKind::TooLarge { limit: MAX_VALUE_LEN }));
        }
        let record = [&[BOUND], value].concat();
        if self.compare_and_swap(slot, None, &record)? || self.load(slot)? == Some(record) {
            return Ok(());
        }
        Err(refusal(self, ErrorKind::BoundToAnother))
    }

    /// The value that a slot is bound to, so that a party can resend the same bytes.
    fn bound_value(&mut self, slot: &Slot) -> Result<Option<Vec<u8>>, Error> {
        match self.load(slot)?.as_deref() {
            None => Ok(None),
            Some([BOUND, value @ ..]) => Ok(Some(value.to_vec())),
            Some(_) => Err(refusal(self, ErrorKind::AlreadyUsed)),
        }
    }

    /// Opens a budget, when the key that it limits is made. It can never be refilled: a second
    /// grant fails with [`ErrorKind::AlreadyUsed`].
    fn grant(&mut self, slot: &Slot, units: u64) -> Result<(), Error> {
        write_first(self, slot, &budget_record(units))
    }

    /// The units left in a budget, or [`ErrorKind::NoBudget`].
    fn remaining(&mut self, slot: &Slot) -> Result<u64, Error> {
        let units = self.load(slot)?.as_deref().and_then(budget_units);
        units.ok_or_else(|| refusal(self, ErrorKind::NoBudget))
    }

    /// Takes one unit from a budget, or fails with [`ErrorKind::Exhausted`].
    fn spend(&mut self, slot: &Slot) -> Result<(), Error> {
        take_up_to(self, slot, 1).map(drop)
    }
}

/// Spends a budget with one write for many units. Those still held when it is dropped, or when its
/// process ends, are forfeited.
#[derive(Debug)]
pub struct Reservation {
    slot: Slot,
    units_per_write: u64,
    held: u64,
}

impl Reservation {
    /// Prepares to reserve `units_per_write` units at a time, and at least one. It holds none yet.
    pub fn new(slot: Slot, units_per_write: u64) -> Self {
        Self { slot, units_per_write: units_per_write.max(1), held: 0 }
    }

    /// Spends one unit, first reserving more from `ledger` if none is held.
    pub fn spend<L: Ledger + ?Sized>(&mut self, ledger: &mut L) -> Result<(), Error> {
        if self.held == 0 {
            self.held = take_up_to(ledger, &self.slot, self.units_per_write)?;
        }
        self.held -= 1;
        Ok(())
    }

    /// The units that are reserved and not yet spent.
    pub fn held(&self) -> u64 {
        self.held
    }
}

fn write_first<L: Ledger + ?Sized>(
    ledger: &mut L,
    slot: &Slot,
    record: &[u8],
) -> Result<(), Error> {
    if ledger.compare_and_swap(slot, None, record)? {
        return Ok(());
    }
    Err(refusal(ledger, ErrorKind::AlreadyUsed))
}

/// Takes between one and `most` units, and says how many.
fn take_up_to<L: Ledger + ?Sized>(ledger: &mut L, slot: &Slot, most: u64) -> Result<u64, Error> {
    // A swap fails only when someone else has spent, so some spender always makes progress.
    loop {
        let units = ledger.remaining(slot)?;
        if units == 0 {
            return Err(refusal(ledger, ErrorKind::Exhausted));
        }
        let taken = units.min(most);
        let (old, new) = (budget_record(units), budget_record(units - taken));
        if ledger.compare_and_swap(slot, Some(&old), &new)? {
            return Ok(taken);
        }
    }
}

/// The units in a record that [`Ledger::grant`] wrote, for a protocol that replaces it with its own.
pub fn budget_units(record: &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(record.strip_prefix(&[BUDGET])?.try_into().ok()?))
}

fn budget_record(units: u64) -> Vec<u8> {
    [&[BUDGET][..], &units.to_le_bytes()].concat()
}

fn refusal<L: Ledger + ?Sized>(ledger: &L, kind: ErrorKind) -> Error {
    match ledger.path() {
        Some(path) => Error::from(kind).at(path),
        None => kind.into(),
    }
}
