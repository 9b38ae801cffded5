//! The secret side of the DKG: what one party posts, and what it makes of its sealed shares.

use lattice_core::ring::{Ntt, Poly};
use lattice_wire::PartyId;

use super::messages::{Deal, Enrolment};
use super::sealed::{Complaint, OpeningKey, Route, SealedShare, SealingKey};
use crate::SecretKey;
use crate::keys::Holding;
use crate::keys::dealing::{CoinShare, Commitment, Dealing, Dealt, Setting, pair_key};
use crate::keys::ticket::Ticket;
use crate::params::RINGS;
use crate::wire::Coin;

/// One party's dealing. Its messages are fixed by the coin and the secret key.
pub(crate) struct Dealer {
    pub(crate) setting: Setting,
    me: PartyId,
    coin: Coin,
    /// While it is likely to be needed. It is large, and the coin gives it again.
    pub(crate) dealing: Option<Dealing>,
    /// What we deal to each party for our pair key.
    pair_halves: Vec<Coin>,
}

impl Dealer {
    pub(crate) fn new(setting: Setting, me: PartyId, coin: Coin) -> Self {
        let dealing = Dealing::new(&setting, me, &coin);
        let pair_halves = dealing.dealt.iter().map(|dealt| dealt.pair_half.clone()).collect();
        Self { setting, me, coin, dealing: Some(dealing), pair_halves }
    }

    pub(crate) fn commitment(&mut self) -> Commitment {
        let again = || Dealing::new(&self.setting, self.me, &self.coin);
        self.dealing.get_or_insert_with(again).commitment
    }

    pub(crate) fn enrol(&mut self, key: &SecretKey) -> Vec<u8> {
        let commitment = self.commitment();
        let Setting { committee, key_id, .. } = &self.setting;
        Enrolment::ENVELOPE.seal(key_id, Enrolment::body_len(committee), |writer| {
            commitment.write(writer);
            for lane in 0..committee.lanes() {
                Ticket::from_coin(self.me, lane, &key.ticket_coin(lane, key_id)).0.write(writer);
            }
            for dealer in committee.members() {
                writer.bytes(&OpeningKey::new(&self.setting, key, dealer).sealing_key());
            }
        })
    }

    /// `enrolled` has the key that each enrolled party made for us.
    pub(crate) fn deal(&mut self, key: &SecretKey, enrolled: &[(PartyId, SealingKey)]) -> Vec<u8> {
        let (setting, dealer) = (&self.setting, self.me);
        let dealing = self.dealing.take();
        let dealing = dealing.unwrap_or_else(|| Dealing::new(setting, dealer, &self.coin));
        Deal::ENVELOPE.seal(&setting.key_id, Deal::body_len(enrolled.len()), |writer| {
            dealing.key_piece.public().write(writer);
            for &(holder, ref to) in enrolled {
                let route = Route { setting, dealer, holder };
                writer.bytes(&route.seal(key, to, &dealing.dealt[holder.index()]));
            }
        })
    }

    pub(crate) fn receiver<'a>(&'a self, key: &'a SecretKey) -> Receiver<'a> {
        let parties = self.setting.committee.parties().into();
        Receiver {
            dealer: self,
            key,
            share: Poly::zero(&RINGS.narrow),
            // A list that grew would leave copies of the keys behind.
            pair_keys: Vec::with_capacity(parties),
            coin_shares: Vec::with_capacity(parties),
            complaint: None,
        }
    }
}

/// Adds up one party's shares, a dealer at a time.
pub(crate) struct Receiver<'a> {
    dealer: &'a Dealer,
    key: &'a SecretKey,
    share: Poly<Ntt>,
    pair_keys: Vec<(PartyId, Coin)>,
    coin_shares: Vec<(PartyId, CoinShare)>,
    complaint: Option<Vec<u8>>,
}

impl Receiver<'_> {
    /// Takes the dealers in rising order.
    pub(crate) fn open(&mut self, dealer: PartyId, commitment: &Commitment, sealed: &SealedShare) {
        let Dealer { setting, me, pair_halves, .. } = self.dealer;
        let key = OpeningKey::new(setting, self.key, dealer);
        match (Route { setting, dealer, holder: *me }).open(&key, commitment, sealed) {
            Some(Dealt { key_share, pair_half, coin_share }) => {
                self.share += &key_share;
                let ours = (*me, &pair_halves[dealer.index()]);
                self.pair_keys.push((dealer, pair_key(ours, (dealer, &pair_half))));
                self.coin_shares.push((dealer, coin_share));
            }
            None => self.complaint = Some(Complaint { dealer, key, sealed }.message(setting)),
        }
    }

    /// Our part of the key, or else our complaint.
    pub(crate) fn finish(self) -> Result<Holding, Vec<u8>> {
        let Self { dealer, share, pair_keys, coin_shares, complaint, .. } = self;
        let (key_id, coin) = (dealer.setting.key_id, dealer.coin.clone());
        complaint.map_or(Ok(Holding { key_id, share, coin, pair_keys, coin_shares }), Err)
    }
}
