//! Committees that are too large for each party to repeat the public work.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Mutex;
use std::time::Instant;

use lattice_core::rand_core::CryptoRng;
use lattice_core::random_seed;
use lattice_core::ring::{Ntt, Poly};
use lattice_wire::{PartyId, RunId};
use rayon::prelude::*;

use super::bus::{DIVERGED, Host};
use super::{Costs, ROSTER, Report};
use crate::election::Progress;
use crate::election::speak::Speaker;
use crate::hash::Coin;
use crate::key::Holding;
use crate::keygen::dealing::{Commitment, Dealing, Setting, pair_key};
use crate::keygen::trial;
use crate::mixer::Prepared;
use crate::params::RINGS;
use crate::ticket::{Registered, Ticket};
use crate::{Committee, Error, MemoryStore, Phase, PublicKey, SecretKey, State, Store, Verdict};

/// A committee whose parties have their own secrets, and **share one copy of the public work**.
///
/// This fits 2048 parties on one machine. The joint secret key is never formed, and elections run
/// the code and the messages of a [`Validator`](crate::Validator).
///
/// | Work | How it is done |
/// |---|---|
/// | A dealing, with its commitment | By each key holder |
/// | Sending dealt shares, checking their proofs, complaints and confirmation | **Skipped** |
/// | Tickets, recognition and the claim | By each party |
/// | Round 1 messages | By each mixer that counts; the others' would not be read, and are **skipped** |
/// | Decryption shares | By each signer |
/// | The layout, the circuit, combining shares, verifying the claim and the audit | **Once**, for all |
///
/// The trial election is held in the same way. Nobody can be offline, and there is no key audit.
pub struct Crowd {
    state: State,
    parties: Parties,
}

struct Parties {
    members: Vec<(SecretKey, Host)>,
    /// Does the public work.
    observer: Host,
    board: MemoryStore,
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
        let coins = Vec::from_iter(PartyId::all(holders).map(|dealer| (dealer, random_seed(rng))));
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
        let mut parties = Parties { members, observer, board: MemoryStore::new() };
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
        let messages = std::mem::take(&mut parties.board);
        Ok((Report { outcome, recognised_by, claims, costs: parties.end_slot(&mixers) }, messages))
    }
}

impl Parties {
    fn observe<T>(&mut self, phase: Phase, work: impl FnOnce(&mut dyn Store) -> T) -> T {
        self.observer.call(phase, &self.board, |_, store| work(store))
    }

    fn hold_trial(&mut self, mut trial: Progress) -> Result<[u8; 32], Error> {
        loop {
            self.speak(&trial)?;
            self.observe(trial.step().phase, |store| trial.deadline(store))?;
            if let Some(end) = &trial.end {
                self.end_slot(&[]);
                return matches!(end.verdict, Verdict::Final(_))
                    .then_some(end.beacon)
                    .ok_or(Error::Mismatch("the trial election of honest parties was void"));
            }
        }
    }

    fn speak(&mut self, election: &Progress) -> Result<(), Error> {
        let (step, (invited, needed), board) =
            (election.step(), election.invitation(), &self.board);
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
            let message = host.call(step.phase, board, |ledger, store| {
                Speaker { key, election }.speak(prepared.as_ref(), ledger, store)
            })?;
            host.costs.of(step.phase).sent += message.as_ref().map_or(0, |m| m.len() as u64);
            Ok((key.party(), message))
        };
        let sent: Vec<_> = self.members.par_iter_mut().map(speak).collect::<Result<_, Error>>()?;
        for (sender, message) in sent {
            message.into_iter().for_each(|message| self.board.insert(step, sender, message));
        }
        Ok(())
    }

    fn leaders(&self, election: &Progress) -> Vec<PartyId> {
        let leaders =
            self.members.par_iter().filter(|(key, _)| Speaker { key, election }.is_leader());
        leaders.map(|(key, _)| key.party()).collect()
    }

    fn end_slot(&mut self, reported: &[PartyId]) -> Vec<Costs> {
        self.board = MemoryStore::new();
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

/// What the dealings so far add up to.
struct Sums {
    public: Poly<Ntt>,
    /// Each holder's commitment, and the halves of pair keys that it dealt.
    dealers: BTreeMap<PartyId, (Commitment, Vec<Coin>)>,
}

fn deal(
    setting: &Setting,
    coins: Vec<(PartyId, Coin)>,
    on_dealt: impl Fn() + Sync,
) -> (PublicKey, Vec<Holding>) {
    const UNPOISONED: &str = "no thread has panicked";
    let shares = Vec::from_iter(coins.iter().map(|_| Mutex::new(Poly::zero(&RINGS.narrow))));
    let sums = Mutex::new(Sums { public: Poly::zero(&RINGS.wide), dealers: BTreeMap::new() });
    coins.par_iter().for_each(|(dealer, coin)| {
        let Dealing { key_piece, dealt, commitment } = Dealing::new(setting, *dealer, coin);
        for (share, dealt) in shares.iter().zip(&dealt) {
            *share.lock().expect(UNPOISONED) += &dealt.key_share;
        }
        let halves = dealt[..coins.len()].iter().map(|dealt| dealt.pair_half.clone()).collect();
        let mut sums = sums.lock().expect(UNPOISONED);
        sums.public += key_piece.public();
        sums.dealers.insert(*dealer, (commitment, halves));
        drop(sums);
        on_dealt();
    });

    let Sums { public, dealers } = sums.into_inner().expect(UNPOISONED);
    let half = |from: PartyId, to: PartyId| (from, &dealers[&from].1[to.index()]);
    let holdings = coins.into_par_iter().zip(shares).map(|((holder, coin), share)| {
        let paired = |&peer| (peer, pair_key(half(holder, peer), half(peer, holder)));
        let (share, pair_keys) =
            (share.into_inner().expect(UNPOISONED), dealers.keys().map(paired));
        let (key_id, pair_keys) = (setting.key_id, pair_keys.collect());
        Holding { key_id, share, coin, pair_keys, coin_shares: Vec::new() }
    });
    let commitments = dealers.iter().map(|(&dealer, (commitment, _))| (dealer, *commitment));
    let key = PublicKey::new(setting.committee, setting.key_id, commitments.collect(), public);
    (key, holdings.collect())
}

impl fmt::Debug for Crowd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Crowd").field("state", &self.state).finish_non_exhaustive()
    }
}
