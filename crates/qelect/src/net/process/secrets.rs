//! A validator's seeds, one for each epoch that it enrolled in, and the shares sealed to them.
//!
//! Every ticket, table, share and dealing follows from a seed and the log, so nothing else is
//! stored, and a restart says the same again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use lattice_bft::{NodeId, Storage};
use lattice_core::rand_core::CryptoRng;
use lattice_store::{Cost, Sealed};
use lattice_wire::{Message, PartyId};
use zeroize::Zeroizing;

use crate::SecretKey;
use crate::dkg::dealer::Dealer;
use crate::dkg::sealed::{OpeningKey, sealed_digest};
use crate::keys::dealing::Setting;
use crate::net::error::Error;
use crate::net::machine::Machine;
use crate::net::machine::dkg::{Dkg, SealedShare};
use crate::net::machine::epoch::Epoch;

pub(super) const SHARES: &str = "shares";

pub(in crate::net) struct Secrets {
    me: NodeId,
    storage: Arc<dyn Storage>,
    passphrase: Option<Zeroizing<Vec<u8>>>,
    rng: Box<dyn CryptoRng + Send>,
    /// By the epoch that each was drawn for.
    pub(in crate::net) seeds: BTreeMap<u64, SecretKey>,
    /// Once worked out, by epoch and by the seed that it names for us. That changes after the trial
    /// if we keep our old tickets.
    parts: BTreeMap<(u64, Option<u64>), Part>,
    /// The epochs and dealers whose sealed shares are on disk.
    shares: BTreeSet<(u64, u64)>,
}

/// What we have of one key.
#[derive(Default)]
pub(in crate::net) struct Part {
    /// None if we never had its seed, or have lost it. It has a holding only if all shares were right.
    pub(in crate::net) key: Option<SecretKey>,
    pub(super) complaint: Option<Vec<u8>>,
}

fn seed_name(epoch: u64) -> String {
    format!("seed-{epoch}.key")
}

fn share_name((epoch, dealer): (u64, u64)) -> String {
    format!("{SHARES}/{epoch}-{dealer}")
}

/// The numbers in a file's name.
pub(super) fn numbers<const N: usize>(name: &str) -> Option<[u64; N]> {
    name.split('-').map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub(in crate::net) fn dealer_of(setting: Setting, key: &SecretKey) -> Dealer {
    let coin = key.dealing_coin(&setting.key_id);
    Dealer::new(setting, key.party(), coin)
}

impl Secrets {
    /// Reads every seed, so that a wrong passphrase or a damaged file is refused at once.
    pub(super) fn open(
        path: &Path,
        me: NodeId,
        storage: Arc<dyn Storage>,
        passphrase: Option<&[u8]>,
        rng: Box<dyn CryptoRng + Send>,
    ) -> Result<Self, Error> {
        let read = |name: &str| {
            let at = |error: lattice_store::Error| error.at(path.join(name));
            let mut bytes = storage.read(name)?.unwrap_or_default();
            if let Some(passphrase) = passphrase {
                let sealed = Sealed::from_bytes(&bytes).map_err(|error| at(error.into()))?;
                bytes = sealed.open(passphrase).map_err(at)?;
            }
            SecretKey::from_bytes(&bytes).map_err(|error| at(error.into()))
        };
        let mut seeds = BTreeMap::new();
        for name in storage.list("")? {
            let stem = name.strip_suffix(".key").unwrap_or_default();
            if let Some([epoch]) = stem.strip_prefix("seed-").and_then(numbers) {
                seeds.insert(epoch, read(&name)?);
            } else if stem.starts_with("secret-") && passphrase.is_some() {
                // A key of release 0.1.0. New seeds must not be stored under a mistyped passphrase.
                read(&name)?;
            }
        }
        let shares = storage.list(SHARES)?;
        let shares =
            shares.iter().filter_map(|name| numbers(name).map(<(u64, u64)>::from)).collect();
        let passphrase = passphrase.map(|passphrase| passphrase.to_vec().into());
        Ok(Self { me, storage, passphrase, rng, seeds, parts: BTreeMap::new(), shares })
    }

    /// Our seed for an attempt at a key. A new one is on disk before anything comes of it.
    pub(super) fn draw(&mut self, epoch: u64, party: PartyId) -> Result<&SecretKey, Error> {
        if self.seeds.get(&epoch).is_none_or(|seed| seed.party() != party) {
            let seed = SecretKey::without_share(party, &mut *self.rng);
            let mut bytes = seed.to_secret_bytes();
            if let Some(passphrase) = &self.passphrase {
                bytes = Sealed::seal(&bytes, passphrase, Cost::default(), &mut *self.rng)?
                    .to_secret_bytes();
            }
            self.storage.write_secret(&seed_name(epoch), &bytes)?;
            self.seeds.insert(epoch, seed);
        }
        Ok(&self.seeds[&epoch])
    }

    /// Our dealing, if the log has our enrolment, and not that of a seed that we have lost.
    pub(super) fn enrolled(&self, dkg: &Dkg) -> Option<(Dealer, &SecretKey)> {
        let seed = self.seeds.get(&dkg.number)?;
        let mut dealer = dealer_of(dkg.setting.clone(), seed);
        (dkg.enrolled.get(&seed.party())?.commitment == dealer.commitment())
            .then_some((dealer, seed))
    }

    pub(super) fn keep(&mut self, share: &SealedShare) -> Result<(), Error> {
        let name = (share.epoch, share.dealer.number().into());
        if share.holder == self.me && self.seeds.contains_key(&share.epoch) {
            let is_kept = self.shares.contains(&name)
                && self.storage.read(&share_name(name))?.is_some_and(|kept| *kept == share.bytes);
            if !is_kept {
                self.storage.write(&share_name(name), &share.bytes)?;
                self.shares.insert(name);
            }
        }
        Ok(())
    }

    pub(in crate::net) fn part(&mut self, epoch: &Epoch) -> Result<&Part, Error> {
        let party = epoch.terms.members.party(self.me);
        let name = (epoch.number, party.and_then(|party| epoch.seeds.get(&party).copied()));
        if !self.parts.contains_key(&name) {
            let seed = name.1.and_then(|number| self.seeds.get(&number));
            let seed = seed.filter(|seed| Some(seed.party()) == party);
            let part = seed.map(|seed| self.work_out(epoch, seed)).transpose()?;
            self.parts.insert(name, part.unwrap_or_default());
        }
        Ok(&self.parts[&name])
    }

    pub(super) fn has_share(&mut self, epoch: &Epoch) -> Result<bool, Error> {
        Ok(self.part(epoch)?.key.as_ref().is_some_and(|key| key.has_share_of(&epoch.key)))
    }

    fn work_out(&self, epoch: &Epoch, seed: &SecretKey) -> Result<Part, Error> {
        let (me, mut key) = (seed.party(), seed.seed_only());
        let Some(&commitment) = epoch.key.commitment(me) else {
            return Ok(Part { key: Some(key), complaint: None });
        };
        let mut ours = dealer_of(Setting::of(&epoch.key), seed);
        // With another seed than we enrolled with, whatever we opened would get us blamed.
        if ours.commitment() != commitment {
            return Ok(Part::default());
        }
        let (mut receiver, mut has_all) = (ours.receiver(seed), true);
        for (&dealer, digests) in &epoch.sealed {
            let sealing_key = OpeningKey::new(&ours.setting, seed, dealer).sealing_key();
            let file = self.storage.read(&share_name((epoch.number, dealer.number().into())))?;
            let sealed = file.as_ref().and_then(|file| file[..].as_array());
            let sealed = sealed
                .filter(|sealed| digests.get(&me) == Some(&sealed_digest(&sealing_key, sealed)));
            match sealed.zip(epoch.key.commitment(dealer)) {
                Some((sealed, commitment)) => receiver.open(dealer, commitment, sealed),
                None => has_all = false,
            }
        }
        let received = receiver.finish();
        let complaint = received.as_ref().err().cloned();
        key.holding = received.ok().filter(|_| has_all);
        Ok(Part { key: Some(key), complaint })
    }

    /// Erases the seeds and shares of the epochs that are over, which gives forward secrecy.
    pub(super) fn erase_old(&mut self, machine: &Machine) -> Result<(), Error> {
        let attempt = machine.dkg.as_ref().map(|dkg| dkg.number);
        let is_over = |epoch| {
            epoch <= machine.epochs && machine.epoch(epoch).is_none() && attempt != Some(epoch)
        };
        let of_tickets = machine
            .live
            .as_ref()
            .and_then(|live| live.seeds.get(&live.terms.members.party(self.me)?));
        self.parts.retain(|&(epoch, _), _| !is_over(epoch));
        for (epoch, _) in
            self.seeds.extract_if(.., |epoch, _| is_over(*epoch) && of_tickets != Some(epoch))
        {
            self.storage.remove(&seed_name(epoch))?;
            tracing::debug!(epoch, "erased a seed");
        }
        for name in self.shares.extract_if(.., |&(epoch, _)| is_over(epoch)) {
            self.storage.remove(&share_name(name))?;
        }
        Ok(())
    }
}
