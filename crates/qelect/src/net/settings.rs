//! What validators must agree on, and what each may choose.

use std::time::Duration;

use lattice_bft::{Config, Keys, Members};
use lattice_net::{Address, Options, Roster, Shape};

use super::machine::BUDGET;
use super::terms::{MAX_VALIDATORS, Terms, check_sizes};
use crate::{Committee, Error, Step};

const PROTOCOL_VERSION: u32 = 2;
/// Longer times are cut to this, so that no deadline overflows the clock.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);
const NEVER: u64 = Step::KEY_AUDIT - 1;

/// How to run a validator.
///
/// All must give the same committee, stakes, last slot, slot time, step timeout and `payloads`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    pub(super) committee: Committee,
    pub(super) stakes: Vec<u64>,
    pub(super) last_slot: u64,
    pub(super) slot_time: Duration,
    pub(super) step_timeout: Duration,
    pub(super) payloads: bool,
    pub(super) change: Option<Terms>,
    pub(super) timeout: Duration,
    listen: Option<Address>,
    shape: Option<Shape>,
    pub(super) memory: usize,
    /// Tests lower these two, to see a key wear out and old blocks go.
    pub(super) budget: u32,
    pub(super) snapshot_interval: u64,
}

impl Settings {
    /// The most validators. Votes grow with the square of their number, and a new key with the cube.
    pub const MAX_VALIDATORS: u16 = MAX_VALIDATORS;

    /// With one stake for each party.
    ///
    /// The threshold must be at least 2, and above the number that may be faulty, which is under a
    /// third. Validators times lanes is at most 256. The committee's invited mixers are ignored,
    /// since only a threshold of validators mix.
    pub fn new(committee: Committee, stakes: Vec<u64>) -> Result<Self, Error> {
        Ok(Self {
            committee: check_sizes(committee, &stakes)?,
            stakes,
            last_slot: NEVER,
            slot_time: Duration::ZERO,
            step_timeout: Duration::from_secs(10),
            payloads: false,
            change: None,
            timeout: Duration::from_secs(60),
            listen: None,
            shape: None,
            memory: 64 << 20,
            budget: BUDGET,
            snapshot_interval: 256,
        })
    }

    /// Stops after this slot. By default the slots never end.
    pub fn last_slot(self, slot: u64) -> Self {
        Self { last_slot: slot.min(NEVER), ..self }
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

    /// Whether a leader claims only once its host has given it a [payload](super::Handle::payload).
    /// A slot whose leader is away then takes the whole step timeout.
    pub fn payloads(self, payloads: bool) -> Self {
        Self { payloads, ..self }
    }

    /// Votes for another roster, threshold or stakes, which take over once a quorum has voted for
    /// the same and they have made a key. The threshold is a majority by default. A restart
    /// without a change takes the vote back, unless a quorum has been reached.
    ///
    /// A validator that joins gives the present roster to [`Node::open`](super::Node::open), and the
    /// one that names it here.
    pub fn change(
        self,
        roster: Roster,
        threshold: Option<u16>,
        stakes: Vec<u64>,
    ) -> Result<Self, Error> {
        let members = members_of(&roster)?;
        let committee =
            Committee::new(members.count() as u16)?.with_lanes(self.committee.lanes())?;
        let committee = committee.with_threshold(threshold.unwrap_or(committee.threshold()))?;
        Ok(Self { change: Some(Terms::new(members, committee, stakes)?), ..self })
    }

    /// How long the first start looks for the other validators, a minute by default. Up to half of
    /// it is spent waiting for all. Later on, a standstill of this length only brings a warning.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST_WAIT), ..self }
    }

    /// Listens here instead of at our address in the roster.
    pub fn listen(self, address: Address) -> Self {
        Self { listen: Some(address), ..self }
    }

    /// Gives the links a delay and a bandwidth, for measurements.
    pub fn shape(self, shape: Shape) -> Self {
        Self { shape: Some(shape), ..self }
    }

    /// The bytes of other mixers' messages that stay in memory, 64 MiB by default. The rest are read
    /// from disk again.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// How long anything may wait that closes no step.
    pub(super) fn linger(&self) -> Duration {
        self.step_timeout / 10
    }

    pub(super) fn terms(&self, roster: &Roster) -> Result<Terms, Error> {
        Terms::new(members_of(roster)?, self.committee, self.stakes.clone())
    }

    pub(super) fn log(&self, keys: Keys, terms: &Terms, seed: [u8; 32]) -> Config {
        let mut config = Config::new(keys, terms.members.clone(), seed);
        config.guests = self.change.as_ref().map(|change| change.members.clone());
        config.founding = terms.named().map(|(name, value)| (name.to_owned(), value)).into();
        (config.linger, config.patience) = (self.linger(), self.timeout);
        config.snapshot_interval = self.snapshot_interval;
        config.round_timeout = config.round_timeout.min(self.step_timeout / 2);
        config
    }

    /// The roster, threshold and stakes can change, so the log compares those.
    pub(super) fn links(&self) -> Options {
        let last_slot = match self.last_slot {
            NEVER => "none".to_owned(),
            slot => slot.to_string(),
        };
        let options = Options::new("qelect", PROTOCOL_VERSION)
            .parameter("lanes", self.committee.lanes())
            .parameter("last slot", last_slot)
            .parameter("slot time", format_args!("{:?}", self.slot_time))
            .parameter("step timeout", format_args!("{:?}", self.step_timeout))
            .parameter("use of payloads", self.payloads)
            .timeout(self.timeout);
        let options = self.listen.iter().cloned().fold(options, Options::listen);
        self.shape.iter().cloned().fold(options, Options::shape)
    }
}

fn members_of(roster: &Roster) -> Result<Members, Error> {
    let count = roster.members().len() as u64;
    Error::check_range("the number of validators", count, 2, MAX_VALIDATORS)?;
    Ok(Members::new(roster).expect("a log takes more members than that"))
}
