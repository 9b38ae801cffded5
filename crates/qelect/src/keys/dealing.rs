//! A dealing: committed Shamir sharing, in the place of verifiable secret sharing (VSS).
//!
//! It is a fixed function of its dealer's coin, and nothing proves it right when it is made. The
//! dealer commits to all of it, and shares the coin too, so that a key audit can replay it with or
//! without the dealer.

use std::collections::BTreeMap;
use std::sync::Mutex;

use lattice_core::ring::{Coeff, Ntt, Poly};
use lattice_core::threshold::{KeyPiece, Scheme};
use lattice_core::{SecretVec, random_seed};
use lattice_wire::merkle::{self, Tree};
use lattice_wire::{DecodeError, PartyId, Reader, RunId, Writer};
use rayon::prelude::*;
use zeroize::Zeroizing;

use super::scheme;
use crate::params::{DEGREE, RINGS, packed_len};
use crate::wire::{Coin, Digest, Expand, hash, read_coin};
use crate::{Committee, PublicKey};

/// The longest Merkle path.
const MAX_PATH: usize = Committee::MAX_PARTIES.ilog2() as usize;

/// What all dealings of one key have in common.
#[derive(Clone)]
pub(crate) struct Setting {
    pub(crate) committee: Committee,
    pub(crate) key_id: Digest,
    pub(crate) scheme: Scheme,
}

impl Setting {
    pub(crate) fn new(committee: Committee, roster: &[u8], run: &RunId) -> Self {
        let mut id = hash("qelect v1 key");
        id.field(roster).number(committee.parties().into()).number(committee.threshold().into());
        id.number(committee.invited().into()).number(committee.lanes().into());
        let key_id = id.field(run.as_bytes()).digest();
        Self { committee, key_id, scheme: scheme(&key_id) }
    }

    pub(crate) fn of(key: &PublicKey) -> Self {
        Self { committee: *key.committee(), key_id: *key.id(), scheme: key.wide().scheme().clone() }
    }
}

/// What a dealer is bound to before it sees anything of the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Commitment {
    pub(crate) key_piece: Digest,
    pub(crate) root: Digest,
}

impl Commitment {
    pub(crate) const ENCODED_LEN: usize = 64;

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.bytes(&self.key_piece).bytes(&self.root);
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { key_piece: *reader.array()?, root: *reader.array()? })
    }
}

pub(crate) fn key_piece_digest(key_id: &Digest, dealer: PartyId, packed: &[u8]) -> Digest {
    hash("qelect v1 key piece").field(key_id).party(dealer).field(packed).digest()
}

/// One party's share of a dealer's coin, with its proof under the dealer's root.
#[derive(Clone)]
pub(crate) struct CoinShare {
    pub(crate) value: Poly<Coeff>,
    /// The digest of the rest of what that party was dealt.
    rest: Digest,
    path: Vec<merkle::Hash>,
}

impl CoinShare {
    pub(crate) const MAX_LEN: usize = packed_len(8) + 32 + 4 + 32 * MAX_PATH;

    fn leaf(&self, holder: PartyId) -> merkle::Hash {
        let mut leaf = hash("qelect v1 dealt leaf");
        self.value.residues().iter().for_each(|&word| _ = leaf.number(word));
        merkle::leaf_hash(&leaf.party(holder).field(self.rest).digest())
    }

    pub(crate) fn is_proven(&self, committee: &Committee, holder: PartyId, root: &Digest) -> bool {
        let (index, size) = (holder.index() as u64, committee.parties().into());
        merkle::verify_inclusion(&self.leaf(holder), index, size, &self.path, root)
    }

    pub(crate) fn encoded_len(&self) -> usize {
        Self::MAX_LEN - 32 * (MAX_PATH - self.path.len())
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        self.value.write(writer);
        writer.bytes(&self.rest).count(self.path.len()).bytes(self.path.as_flattened());
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (value, rest) = (Poly::read(&RINGS.coin, reader)?, *reader.array()?);
        let path = (0..reader.count(MAX_PATH, 32)?).map(|_| reader.array().copied());
        Ok(Self { value, rest, path: path.collect::<Result<_, _>>()? })
    }

    /// The coin behind `t` shares. Those of a cheating dealer give one that its replay refutes.
    pub(crate) fn recover(committee: &Committee, shares: &[(PartyId, Poly<Coeff>)]) -> Coin {
        let shares = Vec::from_iter(shares.iter().map(|(holder, value)| (holder.index(), value)));
        let words = committee.coin_points().interpolate(&shares).expect("distinct members");
        let mut coin = Coin::default();
        for (bytes, &word) in coin.as_chunks_mut().0.iter_mut().zip(words.residues()) {
            *bytes = (word as u32).to_le_bytes();
        }
        coin
    }
}

/// All that one dealer gives one party.
pub(crate) struct Dealt {
    pub(crate) key_share: Poly<Ntt>,
    /// The dealer's half of the key that the two of them will pad their shares with.
    pub(crate) pair_half: Coin,
    pub(crate) coin_share: CoinShare,
}

impl Dealt {
    const SECRETS_LEN: usize = packed_len(2 * DEGREE) + 32;
    pub(crate) const MAX_LEN: usize = Self::SECRETS_LEN + CoinShare::MAX_LEN;

    fn write_secrets(key_share: &Poly<Ntt>, pair_half: &Coin, writer: &mut Writer) {
        key_share.write(writer);
        writer.bytes(&**pair_half);
    }

    fn secrets_digest(packed: &[u8]) -> Digest {
        hash("qelect v1 dealt secrets").field(packed).digest()
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        Self::write_secrets(&self.key_share, &self.pair_half, writer);
        self.coin_share.write(writer);
    }

    /// Refuses anything but what the dealer committed to for this party.
    pub(crate) fn read(
        committee: &Committee,
        holder: PartyId,
        commitment: &Commitment,
        reader: &mut Reader<'_>,
    ) -> Result<Self, DecodeError> {
        let (secrets, coin_share) = (reader.bytes(Self::SECRETS_LEN)?, CoinShare::read(reader)?);
        if coin_share.rest != Self::secrets_digest(secrets)
            || !coin_share.is_proven(committee, holder, &commitment.root)
        {
            return Err(DecodeError::invalid("the shares are not those that were committed to"));
        }
        let mut secrets = Reader::new(secrets);
        let key_share = Poly::read(&RINGS.narrow, &mut secrets)?;
        Ok(Self { key_share, pair_half: read_coin(&mut secrets)?, coin_share })
    }
}

pub(crate) struct Dealing {
    pub(crate) key_piece: KeyPiece,
    /// By party.
    pub(crate) dealt: Vec<Dealt>,
    pub(crate) commitment: Commitment,
}

impl Dealing {
    pub(crate) fn new(setting: &Setting, dealer: PartyId, coin: &[u8; 32]) -> Self {
        let Setting { committee, key_id, scheme } = setting;
        let mut rng = hash("qelect v1 deal").field(key_id).party(dealer).field(coin).expand();
        let (key_piece, threshold) = (scheme.key_piece(&mut rng), committee.threshold().into());

        let words = coin.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let words = Poly::from_signed(&RINGS.coin, &Zeroizing::new(Vec::from_iter(words)));
        let coin_shares = committee.coin_points().deal(&words, threshold, &mut rng);
        let key_shares = committee.key_points().deal(&secret_of(&key_piece), threshold, &mut rng);
        let shares = key_shares.and_then(|key_shares| Ok(key_shares.into_iter().zip(coin_shares?)));

        let dealt = shares.expect("the threshold is in range").map(|(key_share, value)| Dealt {
            key_share,
            pair_half: random_seed(&mut rng),
            coin_share: CoinShare { value, rest: Digest::default(), path: Vec::new() },
        });
        Self::commit(setting, dealer, key_piece, dealt.collect())
    }

    /// Fills in the proofs.
    pub(crate) fn commit(
        setting: &Setting,
        dealer: PartyId,
        key_piece: KeyPiece,
        mut dealt: Vec<Dealt>,
    ) -> Self {
        let mut tree = Tree::new();
        for (holder, dealt) in setting.committee.members().zip(&mut dealt) {
            let mut secrets = Writer::with_capacity(Dealt::SECRETS_LEN);
            Dealt::write_secrets(&dealt.key_share, &dealt.pair_half, &mut secrets);
            dealt.coin_share.rest = Dealt::secrets_digest(&SecretVec::from(secrets.finish()));
            tree.push(dealt.coin_share.leaf(holder));
        }
        for (index, dealt) in (0..).zip(&mut dealt) {
            dealt.coin_share.path = tree.inclusion_proof(index, tree.len()).expect("a leaf");
        }
        let mut packed = Writer::with_capacity(RINGS.wide.poly_len());
        key_piece.public().write(&mut packed);
        let digest = key_piece_digest(&setting.key_id, dealer, &packed.finish());
        Self { key_piece, dealt, commitment: Commitment { key_piece: digest, root: tree.root() } }
    }
}

/// A dealer's term of the joint secret key.
pub(crate) fn secret_of(key_piece: &KeyPiece) -> Poly<Ntt> {
    Poly::from_small(&RINGS.narrow, key_piece.secret()).into_ntt()
}

/// The key with which two holders pad their shares, from the halves that they dealt each other.
pub(crate) fn pair_key(one: (PartyId, &Coin), other: (PartyId, &Coin)) -> Coin {
    let (low, high) = if one.0 < other.0 { (one, other) } else { (other, one) };
    hash("qelect v1 pair key").field(low.1.as_slice()).field(high.1.as_slice()).coin()
}

/// What dealings add up to, for whoever knows all of their coins.
pub(crate) struct DealingSum {
    pub(crate) commitments: Vec<(PartyId, Commitment)>,
    pub(crate) key_shares: BTreeMap<PartyId, Poly<Ntt>>,
    /// By dealer, and then by the party that it was dealt to.
    pair_halves: BTreeMap<PartyId, Vec<Coin>>,
}

impl DealingSum {
    /// Keeps the secrets of `holders` alone, and one dealing on each thread. `each` sees them all.
    pub(crate) fn new(
        setting: &Setting,
        coins: &BTreeMap<PartyId, Coin>,
        holders: impl Iterator<Item = PartyId>,
        each: impl Fn(&KeyPiece) + Sync,
    ) -> Self {
        let zero = |holder| (holder, Mutex::new(Poly::zero(&RINGS.narrow)));
        let sums = BTreeMap::from_iter(holders.map(zero));
        let reach = sums.last_key_value().map_or(0, |(last, _)| last.index() + 1);
        let deal = |(&dealer, coin): (&PartyId, &Coin)| {
            let Dealing { key_piece, dealt, commitment } = Dealing::new(setting, dealer, coin);
            for (holder, sum) in &sums {
                *sum.lock().expect(UNPOISONED) += &dealt[holder.index()].key_share;
            }
            each(&key_piece);
            let kept = if sums.contains_key(&dealer) { &dealt[..reach] } else { &[] };
            let halves = Vec::from_iter(kept.iter().map(|dealt| dealt.pair_half.clone()));
            ((dealer, commitment), (dealer, halves))
        };
        let (commitments, pair_halves) = coins.par_iter().map(deal).unzip();
        let sums = sums.into_iter().map(|(j, sum)| (j, sum.into_inner().expect(UNPOISONED)));
        Self { commitments, key_shares: sums.collect(), pair_halves }
    }

    /// The keys that a holder shares with these others.
    pub(crate) fn pair_keys(&self, holder: PartyId, peers: &[PartyId]) -> Vec<(PartyId, Coin)> {
        let half = |from: PartyId, to: PartyId| (from, &self.pair_halves[&from][to.index()]);
        peers.iter().map(|&peer| (peer, pair_key(half(holder, peer), half(peer, holder)))).collect()
    }
}

pub(crate) const UNPOISONED: &str = "no thread has panicked";
