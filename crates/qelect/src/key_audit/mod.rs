//! The key audit, which makes an abort identifiable: it opens the dealers' coins, and so the key.

pub(crate) mod judge;

use std::collections::BTreeMap;

use lattice_core::ring::{Coeff, Poly};
use lattice_store::Ledger;
use lattice_wire::PartyId;

use crate::election::Progress;
use crate::keys::dealing::CoinShare;
use crate::wire::{Coin, Envelope, read_by_party, read_coin, write_by_party};
use crate::{Error, Fault, Outgoing, Phase, Protocol, PublicKey, SecretKey, Step, Store};

const DISCLOSURE: Envelope = Envelope::new("qelect disclosure");
const COIN_SHARES: Envelope = Envelope::new("qelect coin shares");

/// One party's side of finding who voided an election. Drive it as a [`Protocol`].
///
/// Its output is every party that is blamed, in rising order. It reveals the retired key and no
/// ticket's secret. The store must hold round 1 of the void elections.
///
/// Silence is never blamed, so its two steps repeat while a [dealer's coin](Self::silent_dealers)
/// is missing. It has no stored form: after a restart, [start it again](crate::Validator::key_audit).
#[doc(alias = "identifiable abort")]
pub struct KeyAudit {
    key: PublicKey,
    own_coin: Option<Coin>,
    own_shares: Vec<(PartyId, CoinShare)>,
    disputes: Vec<Progress>,
    step: Step,
    coins: BTreeMap<PartyId, Coin>,
    /// By dealer, the proven shares of coins that are still missing.
    shares: BTreeMap<PartyId, Vec<(PartyId, Poly<Coeff>)>>,
    has_ended: bool,
}

impl KeyAudit {
    pub(crate) fn new(secret: &SecretKey, key: &PublicKey, disputes: Vec<Progress>) -> Self {
        let holding = secret.holding_of(key);
        Self {
            key: key.clone(),
            own_coin: holding.map(|holding| holding.coin.clone()),
            own_shares: holding.map_or_else(Vec::new, |holding| holding.coin_shares.clone()),
            disputes,
            step: Step { slot: Step::KEY_AUDIT, number: 0, phase: Phase::Disclose },
            coins: BTreeMap::new(),
            shares: BTreeMap::new(),
            has_ended: false,
        }
    }

    /// Numbers its steps from this one on.
    pub(crate) fn in_place_of(self, step: Step) -> Self {
        Self { step: Step { phase: Phase::Disclose, ..step }, ..self }
    }

    /// The dealers whose coins have been neither opened nor rebuilt. That proves nothing.
    pub fn silent_dealers(&self) -> Vec<PartyId> {
        self.key.holders().filter(|dealer| !self.coins.contains_key(dealer)).collect()
    }

    fn hear_disclosures(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        let opened = store.gather(self.step, self.key.committee(), |dealer, message| {
            self.key.commitment(dealer)?;
            DISCLOSURE.open(self.key.id(), message, read_coin).ok()
        })?;
        for (dealer, coin) in opened {
            self.coins.entry(dealer).or_insert(coin);
        }
        Ok(())
    }

    fn hear_coin_shares(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        let Self { key, coins, shares, .. } = self;
        let committee = key.committee();
        store.gather(self.step, committee, |holder, message| {
            let read = |reader: &mut _| read_by_party(reader, CoinShare::read);
            for (dealer, share) in COIN_SHARES.open(key.id(), message, read).ok()? {
                let Some(commitment) = key.commitment(dealer) else { continue };
                let proven = shares.entry(dealer).or_default();
                if coins.contains_key(&dealer)
                    || proven.iter().any(|(earlier, _)| *earlier == holder)
                    || !share.is_proven(committee, holder, &commitment.root)
                {
                    continue;
                }
                proven.push((holder, share.value));
                if proven.len() == committee.threshold().into() {
                    coins.insert(dealer, CoinShare::recover(committee, &std::mem::take(proven)));
                }
            }
            Some(())
        })?;
        Ok(())
    }
}

impl Protocol for KeyAudit {
    type Output = Vec<(PartyId, Fault)>;

    fn step(&self) -> Step {
        self.step
    }

    fn max_message_len(&self) -> usize {
        match self.step.phase {
            Phase::Disclose => DISCLOSURE.len(32),
            _ => COIN_SHARES.len(4 + self.silent_dealers().len() * (2 + CoinShare::MAX_LEN)),
        }
    }

    fn outgoing(&mut self, _: &mut dyn Ledger, _: &mut dyn Store) -> Result<Outgoing, Error> {
        let id = self.key.id();
        match (&self.own_coin, self.step.phase) {
            _ if self.has_ended => Err(Error::Ended),
            (None, _) => Ok(Outgoing::Nothing),
            (Some(coin), Phase::Disclose) => {
                Ok(Outgoing::Broadcast(DISCLOSURE.seal(id, 32, |writer| _ = writer.bytes(&**coin))))
            }
            _ => {
                let mut shares = self.own_shares.clone();
                shares.retain(|(dealer, _)| !self.coins.contains_key(dealer));
                let write = |writer: &mut _| write_by_party(writer, &shares, CoinShare::write);
                Ok(Outgoing::Broadcast(COIN_SHARES.seal(id, self.max_message_len(), write)))
            }
        }
    }

    fn deadline(&mut self, store: &mut dyn Store) -> Result<Option<Self::Output>, Error> {
        let next = match self.step.phase {
            _ if self.has_ended => return Err(Error::Ended),
            Phase::Disclose => self.hear_disclosures(store).map(|()| Phase::Reconstruct)?,
            _ => self.hear_coin_shares(store).map(|()| Phase::Disclose)?,
        };
        if self.coins.len() < self.key.holders().len() {
            self.step = Step { number: self.step.number + 1, phase: next, ..self.step };
            return Ok(None);
        }
        let blamed = judge::judge(&self.key, &self.coins, &self.disputes, store)?;
        self.has_ended = true;
        Ok(Some(blamed))
    }
}

lattice_core::redacted_debug!(KeyAudit, |audit| { step: audit.step });
