//! Committees that are too large for each party to repeat the public work.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

use lattice_core::rand_core::CryptoRng;
use lattice_core::random_seed;
use lattice_core::ring::Poly;
use lattice_wire::{PartyId, RunId};
use rayon::prelude::*;

use super::bus::{DIVERGED, Host};
use super::{Costs, ROSTER, Report};
use crate::dkg::trial;
use crate::election::Progress;
use crate::election::mixer::Prepared;
use crate::election::speak::Speaker;
use crate::keys::Holding;
use crate::keys::dealing::{DealingSum, Setting, UNPOISONED};
use crate::keys::ticket::{Registered, Ticket};
use crate::params::RINGS;
use crate::wire::Coin;
use crate::{Committee, Error, MemoryStore, Phase, PublicKey, SecretKey, State, Store, Verdict};

/// A committee whose parties have their own secrets, and **share one copy of the public work**.
///
/// This fits 2048 parties on one machine. The joint secret key is never formed, and elections run
/// the code and the messages of a [`Validator`](crate::Validator).
///
/// | Work | How it is done |
/// |---|---|
/// | A dealing, with its commitment | By each key holder |
/// | Sealing dealt shares, checking their proofs, and complaints | **Skipped** |
/// | Tickets, recognition and the claim | By each party |
/// | Round 1 messages | By each mixer that counts; the others' would not be read, and are **skipped** |
/// | Decryption shares | By each signer |
/// | The layout, the circuit, combining shares, verifying the claim and the audit | **Once**, for all |
///
/// The trial election is held in the same way. Nobody can be offline, and there is no key audit.
pub struct Crowd {
    state: State,
    parties: CrowdMembers,
}

struct CrowdMembers {
    members: Vec<(SecretKey, Host)>,
    /// Does the public work.
    observer: Host,
    broadcasts: MemoryStore,
}

impl Crowd {
    /// Makes a key that the first `holders` parties deal and hold, as if the rest had kept only
    /// their tickets from an earlier key. That is from the threshold to all of them.
    ///
    /// `on_dealt` is called after each dealing. With 2048 parties, one takes 270 MB on each thread.
    pub fn generate(
        committee: Committee,
        holders: u16,
        rng: &mut (impl CryptoRng + ?Sized),
        on_dealt: impl Fn() + Sync,
    ) -> Result<Self, Error> {
        let (least, most) = (committee.threshold().into(), committee.parties());
        Error::check_range("the number of key holders", holders, least, most)?;
        let setting = Setting::new(committee, ROSTER, &RunId::from_bytes(*random_seed(rng)));
        let coins = PartyId::all(holders).map(|dealer| (dealer, random_seed(rng))).collect();
        let (key, holdings) = deal(&setting, coins, on_dealt);

        let mut holdings = holdings.into_iter();
        let members = Vec::from_iter(committee.members().map(|party| {
            let mut secret = SecretKey::without_share(party, rng);
            secret.holding = holdings.next();
            (secret, Host::new(party))
        }));
        let register = |secret: &SecretKey, lane| {
            let coin = secret.ticket_coin(lane, key.id());
            let (ticket, _) = Ticket::from_coin(secret.party(), lane, &coin);
            Some(Registered { ticket, origin: *key.id() })
        };
        let lane = |lane| members.par_iter().map(|(secret, _)| register(secret, lane)).collect();
        let tickets = (0..committee.lanes()).map(lane).collect();

        let observer = Host::new(PartyId::from_number(u16::MAX).expect("not zero"));
        let mut parties = CrowdMembers { members, observer, broadcasts: MemoryStore::new() };
        let beacon = parties.hold_trial(trial(&key))?;
        Ok(Self { state: State::new(key, beacon, tickets), parties })
    }

    /// What all parties know.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The parties' secrets, by number. With the state, one makes a [`Validator`](crate::Validator).
    pub fn secret_keys(&self) -> impl ExactSizeIterator<Item = &SecretKey> {
        self.parties.members.iter().map(|(key, _)| key)
    }

    /// Holds the next slot's election and audits it. The mixers' messages take 1.14 MB each.
    ///
    /// The report has the costs of the mixers that counted. Each is charged all the public work.
    pub fn elect(&mut self, stakes: &[u64]) -> Result<Report, Error> {
        self.elect_keeping_messages(stakes).map(|(report, _)| report)
    }

    /// The same, and gives what was sent, with an empty message in round 1 from each party that did
    /// not count as a mixer. A validator with the state from before can then go through it alone.
    pub fn elect_keeping_messages(
        &mut self,
        stakes: &[u64],
    ) -> Result<(Report, MemoryStore), Error> {
        let (Self { state, parties }, mut seen) = (self, None);
        let slot = state.next_slot();
        parties.observe(Phase::Mix, |_| state.begin(slot, stakes))?;
        let outcome = loop {
            let election = state.election(slot)?;
            let phase = election.step().phase;
            if phase == Phase::Open {
                let mixers = Vec::from_iter(election.mixed().mixers());
                seen = Some((parties.leaders(election), election.claims.clone(), mixers));
            }
            parties.speak(election)?;
            if let Some(outcome) = parties.observe(phase, |store| state.deadline(slot, store))? {
                break outcome;
            }
        };
        let (recognised_by, claims, mixers) = seen.ok_or(DIVERGED)?;
        let messages = std::mem::take(&mut parties.broadcasts);
        Ok((Report { outcome, recognised_by, claims, costs: parties.end_slot(&mixers) }, messages))
    }
}

impl CrowdMembers {
    fn observe<T>(&mut self, phase: Phase, work: impl FnOnce(&mut dyn Store) -> T) -> T {
        self.observer.call(phase, &self.broadcasts, |_, store| work(store))
    }

    fn hold_trial(&mut self, mut trial: Progress) -> Result<[u8; 32], Error> {
        loop {
            self.speak(&trial)?;
            self.observe(trial.step().phase, |store| trial.deadline(store))?;
            if let Some(end) = &trial.end {
                self.end_slot(&[]);
                return matches!(end.verdict, Verdict::Final(_))
                    .then_some(end.beacon)
                    .ok_or(DIVERGED);
            }
        }
    }

    fn speak(&mut self, election: &Progress) -> Result<(), Error> {
        let (step, (invited, needed), broadcasts) =
            (election.step(), election.invitation(), &self.broadcasts);
        let speak = |(key, host): &mut (SecretKey, Host)| {
            let mut prepared = None;
            if step.phase == Phase::Mix {
                if !invited[..needed].contains(&key.party()) {
                    // It is ready, which is all that anybody would read of its message.
                    return Ok((key.party(), Some(Vec::new())));
                }
                let (start, coin) = (Instant::now(), key.mixing_coin(&election.key, step.slot));
                prepared = Some(Prepared::new(&election.key, key.party(), &coin));
                host.costs.preprocessing = start.elapsed();
            }
            let message = host.call(step.phase, broadcasts, |ledger, store| {
                Speaker { key, election }.speak(prepared.as_ref(), ledger, store)
            })?;
            host.costs.of(step.phase).sent += message.as_ref().map_or(0, |m| m.len() as u64);
            Ok((key.party(), message))
        };
        let sent: Vec<_> = self.members.par_iter_mut().map(speak).collect::<Result<_, Error>>()?;
        for (sender, message) in sent {
            message.into_iter().for_each(|message| self.broadcasts.insert(step, sender, message));
        }
        Ok(())
    }

    fn leaders(&self, election: &Progress) -> Vec<PartyId> {
        let leaders =
            self.members.par_iter().filter(|(key, _)| Speaker { key, election }.is_leader());
        leaders.map(|(key, _)| key.party()).collect()
    }

    fn end_slot(&mut self, reported: &[PartyId]) -> Vec<Costs> {
        self.broadcasts = MemoryStore::new();
        let public = self.observer.take_costs();
        let mut all = Vec::from_iter(self.members.iter_mut().map(|(_, host)| host.take_costs()));
        all.retain(|costs| reported.binary_search(&costs.party).is_ok());
        for costs in &mut all {
            for (&phase, shared) in &public.phases {
                let own = costs.of(phase);
                own.time += shared.time;
                own.received += shared.received - own.sent;
            }
        }
        all
    }
}

fn deal(
    setting: &Setting,
    coins: BTreeMap<PartyId, Coin>,
    on_dealt: impl Fn() + Sync,
) -> (PublicKey, Vec<Holding>) {
    let Setting { committee, key_id, .. } = *setting;
    let holders = Vec::from_iter(coins.keys().copied());
    let public = Mutex::new(Poly::zero(&RINGS.wide));
    let mut dealt = DealingSum::new(setting, &coins, holders.iter().copied(), |piece| {
        *public.lock().expect(UNPOISONED) += piece.public();
        on_dealt();
    });
    let holdings = std::mem::take(&mut dealt.key_shares).into_par_iter().map(|(holder, share)| {
        let (coin, pair_keys) = (coins[&holder].clone(), dealt.pair_keys(holder, &holders));
        Holding { key_id, share, coin, pair_keys, coin_shares: Vec::new() }
    });
    let (holdings, public) = (holdings.collect(), public.into_inner().expect(UNPOISONED));
    (PublicKey::new(committee, key_id, dealt.commitments, public), holdings)
}

lattice_core::redacted_debug!(Crowd, |crowd| { state: crowd.state });
