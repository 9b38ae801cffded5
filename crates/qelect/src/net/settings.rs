//! What validators must agree on, and what each may choose.

use std::time::Duration;

use lattice_net::{Address, Options, Roster};
use lattice_wire::{DecodeError, Reader, Writer};

use crate::wire::{Digest, hash};
use crate::{Committee, Error, Step};

const PROTOCOL_VERSION: u32 = 1;
/// Longer times are cut to this, so that no deadline overflows the clock.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

/// How to run a validator. All but the last three settings must be the same for all.
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    pub(super) committee: Committee,
    pub(super) stakes: Vec<u64>,
    pub(super) last_slot: u64,
    pub(super) slot_time: Duration,
    pub(super) step_timeout: Duration,
    pub(super) timeout: Duration,
    listen: Option<Address>,
    pub(super) memory: usize,
}

impl Settings {
    /// With one stake for each party. A state directory keeps both for good, because stakes that
    /// changed after a lane's coins were opened could steer its next election.
    pub fn new(committee: Committee, stakes: Vec<u64>) -> Result<Self, Error> {
        if stakes.len() != committee.parties().into() {
            return Err(Error::StakeCount { found: stakes.len(), parties: committee.parties() });
        }
        if stakes.iter().all(|&stake| stake == 0) {
            return Err(Error::NoStake);
        }
        Ok(Self {
            committee,
            stakes,
            last_slot: Step::KEY_AUDIT - 1,
            slot_time: Duration::ZERO,
            step_timeout: Duration::from_secs(10),
            timeout: Duration::from_secs(60),
            listen: None,
            memory: 64 << 20,
        })
    }

    /// Stops after this slot. By default the slots never end.
    pub fn last_slot(self, slot: u64) -> Self {
        Self { last_slot: slot.min(Step::KEY_AUDIT - 1), ..self }
    }

    /// How long a leader has between its claim and the audit. The default is no time.
    pub fn slot_time(self, time: Duration) -> Self {
        Self { slot_time: time.min(LONGEST_WAIT), ..self }
    }

    /// The time for one step's work and delivery, ten seconds by default. Nobody waits it out once
    /// all have spoken or lost their links.
    pub fn step_timeout(self, timeout: Duration) -> Self {
        Self { step_timeout: timeout.min(LONGEST_WAIT), ..self }
    }

    /// The longest wait for enough validators, or for a sign of life on a link: a minute by default.
    /// Before key generation, up to half of it is spent waiting for all.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST_WAIT), ..self }
    }

    /// Listens here instead of at our address in the roster.
    pub fn listen(self, address: Address) -> Self {
        Self { listen: Some(address), ..self }
    }

    /// The bytes of received broadcasts that stay in memory, 64 MiB by default. The rest go to disk.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// The most validators that may be faulty. Below half, a late one cannot get another result.
    pub(super) fn faults(&self) -> usize {
        (usize::from(self.committee.parties()) - 1) / 2
    }

    pub(super) fn quorum(&self) -> usize {
        usize::from(self.committee.parties()) - self.faults()
    }

    /// By then an honest validator has voted: the broadcast's timeouts, one for a private exchange,
    /// one for closing the steps, and one for the skew of the start.
    pub(super) fn longest_round(&self) -> Duration {
        self.step_timeout * (2 * self.faults() as u32 + 5) + self.slot_time
    }

    pub(super) fn terms(&self, roster: &Roster) -> KeyBinding {
        let mut stakes = hash("qelect v1 net stakes");
        self.stakes.iter().for_each(|&stake| _ = stakes.number(stake));
        let total = self.stakes.iter().map(|&stake| u128::from(stake)).sum::<u128>();
        KeyBinding([
            roster.fingerprint().to_string(),
            self.committee.threshold().to_string(),
            self.committee.invited().to_string(),
            self.committee.lanes().to_string(),
            format!("{total} in all (digest {})", hex::encode(&stakes.digest()[..16])),
        ])
    }

    pub(super) fn options(&self, roster: &Roster) -> Options {
        let last_slot = match self.last_slot {
            slot if slot == Step::KEY_AUDIT - 1 => "none".to_owned(),
            slot => slot.to_string(),
        };
        let mut options = Options::new("qelect", PROTOCOL_VERSION)
            .parameter("last slot", last_slot)
            .parameter("slot time", format_args!("{:?}", self.slot_time))
            .parameter("step timeout", format_args!("{:?}", self.step_timeout))
            .quorum(self.quorum())
            .timeout(self.timeout);
        // The network compares the rosters itself.
        for (name, value) in self.terms(roster).named().skip(1) {
            options = options.parameter(name, value);
        }
        self.listen.iter().cloned().fold(options, Options::listen)
    }
}

/// What a key and its state directory are bound to, in the words that an error shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct KeyBinding([String; 5]);

impl KeyBinding {
    pub(super) fn named(&self) -> impl Iterator<Item = (&'static str, &String)> {
        ["roster", "threshold", "invited mixers", "lanes", "stakes"].into_iter().zip(&self.0)
    }

    pub(super) fn digest(&self) -> Digest {
        let mut digest = hash("qelect v1 net terms");
        self.0.iter().for_each(|term| _ = digest.field(term));
        digest.digest()
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        self.0.iter().for_each(|term| _ = writer.prefixed(term.as_bytes()));
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut next = || reader.text(255).map(str::to_owned);
        Ok(Self([next()?, next()?, next()?, next()?, next()?]))
    }
}
