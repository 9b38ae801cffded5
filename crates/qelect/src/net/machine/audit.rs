//! A key audit in the log. It orders the dealers' coins, and then each validator's verdict, since
//! to judge takes the mixers' large messages.

use std::collections::BTreeMap;

use lattice_wire::PartyId;

use super::step::{Awaited, Kind, Now, Tries};
use crate::keys::dealing::CoinShare;
use crate::net::codec::{Field, fields};
use crate::net::terms::witnesses;
use crate::wire::{Coin, Digest};
use crate::{Fault, PublicKey};

/// The contents of a `Disclose`: a holder's coin, and its shares of the others' coins. The key is
/// about to be public, so nothing is gained by holding those back for a second step.
pub(in crate::net) type Disclosure = (Digest, BTreeMap<PartyId, CoinShare>);
/// The contents of a `Verdict`.
pub(in crate::net) type Blamed = Vec<(PartyId, Fault)>;

#[derive(Clone)]
pub(in crate::net) struct Audit {
    pub(super) kind: Kind,
    pub(super) tries: Tries,
    disclosures: BTreeMap<PartyId, Disclosure>,
    verdicts: BTreeMap<PartyId, Blamed>,
}

fields!(Audit: kind, tries, disclosures, verdicts);

impl Audit {
    pub(super) fn new(now: Now) -> Self {
        let (disclosures, verdicts) = Default::default();
        Self { kind: Kind::Disclose, tries: Tries::new(now), disclosures, verdicts }
    }

    /// The coins that are known: from their dealers, or else from `t` shares.
    pub(in crate::net) fn coins(&self, key: &PublicKey) -> BTreeMap<PartyId, Coin> {
        let threshold = key.committee().threshold().into();
        let coin = |dealer| {
            if let Some((coin, _)) = self.disclosures.get(&dealer) {
                return Some((dealer, Coin::new(*coin)));
            }
            let shares = self.disclosures.iter().filter_map(|(&holder, (_, shares))| {
                Some((holder, shares.get(&dealer)?.value.clone()))
            });
            let shares = Vec::from_iter(shares.take(threshold));
            (shares.len() == threshold)
                .then(|| (dealer, CoinShare::recover(key.committee(), &shares)))
        };
        key.holders().filter_map(coin).collect()
    }

    /// The verdict that most have given, and how many.
    fn leading(&self) -> Option<(usize, &Blamed)> {
        let count = |verdict| self.verdicts.values().filter(|other| *other == verdict).count();
        self.verdicts.values().map(|verdict| (count(verdict), verdict)).max()
    }

    pub(super) fn awaited(&self, key: &PublicKey) -> Awaited {
        let committee = key.committee();
        if self.kind == Kind::Disclose {
            let needed = usize::from(committee.threshold()).saturating_sub(self.disclosures.len());
            let silent = key.holders().filter(|holder| !self.disclosures.contains_key(holder));
            return Awaited::any(needed.max(1), silent);
        }
        let needed =
            witnesses(committee).saturating_sub(self.leading().map_or(0, |(count, _)| count));
        Awaited::any(needed, committee.members().filter(|party| !self.verdicts.contains_key(party)))
    }

    pub(super) fn verify(&self, key: &PublicKey, author: PartyId, contents: &[u8]) -> bool {
        if self.kind == Kind::Verdict {
            let is_of_holders =
                |blamed: Blamed| blamed.iter().all(|&(party, _)| key.is_holder(party));
            return Blamed::decode(contents).is_ok_and(is_of_holders);
        }
        Disclosure::decode(contents).is_ok_and(|(_, shares)| {
            shares.iter().all(|(&dealer, share)| {
                key.commitment(dealer)
                    .is_some_and(|it| share.is_proven(key.committee(), author, &it.root))
            })
        })
    }

    pub(super) fn hear(&mut self, author: PartyId, contents: &[u8]) -> Option<()> {
        match self.kind {
            Kind::Verdict => _ = self.verdicts.insert(author, Field::decode(contents).ok()?),
            _ => _ = self.disclosures.insert(author, Field::decode(contents).ok()?),
        }
        Some(())
    }

    /// Gives the verdict once `w` validators have given the same.
    pub(super) fn close(&mut self, key: &PublicKey, now: Now, is_counted: bool) -> Option<Blamed> {
        if self.kind == Kind::Disclose && self.coins(key).len() == key.holders().len() {
            (self.kind, self.tries) = (Kind::Verdict, Tries::new(now));
        } else if self.tries.has_expired(now) {
            self.tries.retry(now, is_counted);
        }
        let (count, verdict) = self.leading()?;
        (count >= witnesses(key.committee())).then(|| verdict.clone())
    }
}
