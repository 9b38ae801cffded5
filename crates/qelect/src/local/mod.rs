//! Whole committees in one process, for trials, tests and measurement.
//!
//! One process holds every secret here, so **none of this protects a real election**.
//!
//! ```
//! use qelect::local::Group;
//! use qelect::{Committee, PartyId};
//!
//! let mut group = Group::generate(Committee::new(3)?, &mut qelect::system_rng())?;
//! group.set_online(PartyId::from_number(2).unwrap(), false)?;
//!
//! let report = group.elect(&[0, 0, 5])?;
//! assert_eq!(report.outcome.leader().unwrap().party().number(), 3);
//! # Ok::<(), qelect::Error>(())
//! ```

pub(crate) mod bus;
mod costs;
mod crowd;

use std::time::Instant;

use lattice_core::rand_core::CryptoRng;
use lattice_core::random_seed;
use lattice_core::sample::AesPrg;
use lattice_wire::{Message, PartyId, RunId};
use rayon::prelude::*;

use self::bus::{Bus, DIVERGED, Host, Sent};
pub use self::costs::{Costs, PhaseCost};
pub use self::crowd::Crowd;
use crate::wire::Coin;
use crate::{
    Committee, Election, Error, KeyGeneration, MemoryStore, Outcome, Phase, ProvisionalClaim,
    Record, SecretKey, State, Validator,
};

/// The roster of a committee whose parties have no identities.
const ROSTER: &[u8] = b"one process";

/// One election, as seen from above.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// What every party that was online concluded.
    pub outcome: Outcome,
    /// The parties that were online and found that they had won.
    pub recognised_by: Vec<PartyId>,
    /// The claims that were accepted before the audit.
    pub claims: Vec<ProvisionalClaim>,
    /// One for each party that was online.
    pub costs: Vec<Costs>,
}

/// Separate [`Validator`]s that share nothing but the bytes that they send.
///
/// Each does all of its own work, so time grows with the square of the size. So does the memory
/// of key generation, which is 2 GB for 128 parties. For more, there is [`Crowd`].
pub struct Group {
    committee: Committee,
    pub(crate) members: Vec<HostedValidator>,
    pub(crate) broadcasts: MemoryStore,
}

pub(crate) struct HostedValidator {
    pub(crate) validator: Validator,
    pub(crate) host: Host,
    /// While it is offline, the encoded records of the slots that it has missed.
    missed: Option<Vec<Vec<u8>>>,
}

impl Group {
    /// Runs key generation and its trial election.
    pub fn generate(
        committee: Committee,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Self, Error> {
        Self::generate_without(committee, &[], rng)
    }

    /// The same, while these parties are offline. They get no share and no ticket, and stay offline
    /// until they are [let in](Self::set_online).
    pub fn generate_without(
        committee: Committee,
        offline: &[PartyId],
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Self, Error> {
        offline.iter().try_for_each(|&party| committee.check_member(party))?;
        let run = RunId::from_bytes(*random_seed(rng));
        let online = committee.members().filter(|party| !offline.contains(party));
        let seeds = Vec::from_iter(online.map(|party| (party, random_seed(rng))));
        let start = |(party, seed): &(PartyId, Coin)| {
            let mut host = Host::new(*party);
            let machine = host.call(Phase::Enrol, &MemoryStore::new(), |_, _| {
                KeyGeneration::new(committee, ROSTER, run, *party, &mut AesPrg::new(seed))
            })?;
            Ok((machine, host))
        };
        let started = seeds.par_iter().map(start).collect::<Result<_, Error>>()?;
        Self::from_key_generations(committee, started, |_, _| {}, rng)
    }

    pub(crate) fn from_key_generations(
        committee: Committee,
        started: Vec<(KeyGeneration, Host)>,
        watch: impl FnMut(&Bus<'_, KeyGeneration>, &mut Sent),
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Self, Error> {
        if started.is_empty() {
            return Err(Error::missing("key generation", committee.members().collect()));
        }
        let (machines, mut hosts): (Vec<_>, Vec<_>) = started.into_iter().unzip();
        let seats = machines.into_iter().zip(&mut hosts).collect();
        let validators =
            Bus { seats, broadcasts: &mut MemoryStore::new() }.run(&committee, watch)?;
        hosts.iter_mut().for_each(|host| drop(host.take_costs()));

        let state = validators[0].state().to_bytes();
        let mut present = validators.into_iter().zip(hosts).peekable();
        let members = committee.members().map(|party| {
            if let Some((validator, host)) = present.next_if(|(v, _)| v.party() == party) {
                return Ok(HostedValidator { validator, host, missed: None });
            }
            let state = State::from_bytes(&state).map_err(|_| DIVERGED)?;
            let validator = Validator::new(SecretKey::without_share(party, rng), state)?;
            Ok(HostedValidator { validator, host: Host::new(party), missed: Some(Vec::new()) })
        });
        let members = members.collect::<Result<_, Error>>()?;
        Ok(Self { committee, members, broadcasts: MemoryStore::new() })
    }

    /// The sizes.
    pub fn committee(&self) -> &Committee {
        &self.committee
    }

    /// The validators, by number.
    pub fn validators(&self) -> impl ExactSizeIterator<Item = &Validator> {
        self.members.iter().map(|member| &member.validator)
    }

    /// The validators, for a host of your own.
    pub fn into_validators(self) -> Vec<Validator> {
        self.members.into_iter().map(|member| member.validator).collect()
    }

    /// Takes a party offline, or lets it back in. It then catches up from the slots' records.
    pub fn set_online(&mut self, party: PartyId, is_online: bool) -> Result<(), Error> {
        self.committee.check_member(party)?;
        let member = &mut self.members[party.index()];
        if !is_online {
            member.missed.get_or_insert_default();
            return Ok(());
        }
        for record in member.missed.take().unwrap_or_default() {
            member.validator.catch_up(&Record::from_bytes(&record).map_err(|_| DIVERGED)?)?;
        }
        Ok(())
    }

    /// Holds the next slot's election and audits it, with one stake for each party.
    ///
    /// It refuses to start with fewer key holders online than the threshold, since it could not end.
    pub fn elect(&mut self, stakes: &[u64]) -> Result<Report, Error> {
        let (online, offline): (Vec<_>, Vec<_>) =
            self.members.iter().partition(|member| member.missed.is_none());
        let signs = |v: &Validator| v.secret_key().has_share_of(v.state().key());
        let signers = online.iter().filter(|member| signs(&member.validator)).count();
        if signers < self.committee.threshold().into() {
            let step = format!("an election needs {} key holders", self.committee.threshold());
            let absent = offline.iter().map(|member| member.validator.party()).collect();
            return Err(Error::missing(step, absent));
        }
        self.elect_watched(online[0].validator.state().next_slot(), stakes, |_, _| {})
    }

    /// Begins or resumes a slot's election at each party that is online.
    pub(crate) fn bus(
        &mut self,
        slot: u64,
        stakes: &[u64],
    ) -> Result<Bus<'_, Election<'_>>, Error> {
        let online = self.members.par_iter_mut().filter(|member| member.missed.is_none());
        let seats = online.map(|HostedValidator { validator, host, .. }| {
            if validator.election(slot).is_err() {
                let start = Instant::now();
                validator.prepare(slot);
                host.costs.preprocessing += start.elapsed();
            }
            let start = Instant::now();
            let election = validator.begin(slot, stakes)?;
            host.costs.of(Phase::Mix).time += start.elapsed();
            Ok((election, host))
        });
        Ok(Bus { seats: seats.collect::<Result<_, Error>>()?, broadcasts: &mut self.broadcasts })
    }

    pub(crate) fn elect_watched(
        &mut self,
        slot: u64,
        stakes: &[u64],
        mut watch: impl FnMut(&Bus<'_, Election<'_>>, &mut Sent),
    ) -> Result<Report, Error> {
        let (committee, mut recognised_by, mut claims) = (self.committee, Vec::new(), Vec::new());
        let mut bus = self.bus(slot, stakes)?;
        let mut outcomes = bus.run(&committee, |bus, sent| {
            if bus.step().phase == Phase::Open {
                let leaders = bus.seats.iter().filter(|(e, _)| e.is_leader() == Some(true));
                recognised_by = leaders.map(|(election, _)| election.validator().party()).collect();
                claims = bus.seats[0].0.claims().to_vec();
            }
            watch(bus, sent);
        })?;
        let costs = bus.seats.iter_mut().map(|(_, host)| host.take_costs()).collect();

        outcomes.dedup();
        let [outcome] = <[Outcome; 1]>::try_from(outcomes).map_err(|_| DIVERGED)?;
        for missed in self.members.iter_mut().filter_map(|member| member.missed.as_mut()) {
            missed.push(outcome.record.to_bytes());
        }
        if outcome.leader().is_some() {
            self.broadcasts.forget(slot);
        }
        Ok(Report { outcome, recognised_by, claims, costs })
    }
}

lattice_core::redacted_debug!(Group, |group| { committee: group.committee });
