//! Tests that read secrets, and what they share with those of each protocol.

mod forgeries;
pub(crate) mod golden;
pub(crate) mod mutations;
mod params;

use lattice_core::random_seed;
use lattice_core::ring::{Coeff, Ntt, Poly, Vector};
use lattice_core::sample::AesPrg;

use crate::key::group::Contents;
use crate::key::share::Seeds;
use crate::params::KEY_WIDTH;
use crate::primitives::{Ciphertext, Crs, Seed, gaussian, sampler};
use crate::{
    Abort, Budget, Error, Fault, GroupRecord, KeyShare, Ledger, MemoryLedger, Parameters, PartyId,
    PublicKey, Round,
};

pub(crate) fn rng(seed: u8) -> AesPrg {
    AesPrg::new(&[seed; 32])
}

pub(crate) fn party(number: u16) -> PartyId {
    PartyId::from_number(number).unwrap()
}

/// A ledger with the share's whole budget.
pub(crate) fn ledger(share: &KeyShare) -> MemoryLedger {
    let mut ledger = MemoryLedger::new();
    ledger.grant(&share.budget_slot(), share.parameters().budget().signatures()).unwrap();
    ledger
}

/// Gives each sender's message, by its index, to the state. What that finds is left for `finish`.
/// It comes twice, as over a link that was made again, and must count once.
pub(crate) fn deliver<M: Clone + Into<Option<Vec<u8>>>>(state: &mut impl Round, messages: &[M]) {
    for sender in state.missing() {
        let Some(message) = messages[sender.index()].clone().into() else { continue };
        assert!(message.len() <= state.max_len());
        for result in [(); 2].map(|()| state.absorb(sender, &message)) {
            assert!(!matches!(result, Err(Error::Stray { .. })), "{result:?}");
        }
    }
}

/// Gives every message to every party.
pub(crate) fn exchange<R: Round, M: Clone + Into<Option<Vec<u8>>>>(
    started: impl IntoIterator<Item = (R, M)>,
) -> Vec<R> {
    let (mut states, messages): (Vec<R>, Vec<M>) = started.into_iter().unzip();
    messages.iter().filter_map(|message| message.clone().into()).for_each(golden::note);
    states.iter_mut().for_each(|state| deliver(state, &messages));
    states
}

#[track_caller]
pub(crate) fn assert_names<T>(result: Result<T, Error>, cheater: u16, fault: Fault) {
    match result.err() {
        Some(Error::Aborted(Abort::Cheated { culprits, .. })) => {
            assert_eq!(culprits, [(party(cheater), fault)]);
        }
        other => panic!("nobody was named: {other:?}"),
    }
}

#[track_caller]
pub(crate) fn assert_misses<T>(result: Result<T, Error>, silent: u16) {
    match result.err() {
        Some(Error::Aborted(Abort::Missing { parties, .. })) => {
            assert_eq!(parties, [party(silent)])
        }
        other => panic!("nobody was missed: {other:?}"),
    }
}

/// The polynomial with 1 added to one residue.
pub(crate) fn nudged(poly: &Poly<Coeff>) -> Poly<Coeff> {
    let mut residues = poly.residues().to_vec();
    residues[5] = poly.ring().moduli()[0].add(residues[5], 1);
    Poly::from_residues(poly.ring(), &residues).unwrap()
}

/// The integers of a pair modulo `Q`, reduced modulo `q`.
pub(crate) fn decode(crs: &Crs, pair: &Vector<Coeff>) -> Vector<Coeff> {
    pair.clone().map(|part| part.lift(&crs.rings.signature))
}

/// An element of `R_q²`.
pub(crate) fn pair_mod_q(crs: &Crs, pair: &[i64]) -> Vector<Coeff> {
    decode(crs, &crs.lift_pair(pair))
}

pub(crate) fn interpolate(shares: &[&KeyShare]) -> Poly<Ntt> {
    let points: Vec<_> = shares.iter().map(|s| (s.party().index(), &s.inner.value)).collect();
    shares[0].group().crs().points.interpolate(&points).unwrap()
}

/// `v - cut(u·key)`
pub(crate) fn phase(crs: &Crs, ciphertext: &Ciphertext, key: &Poly<Ntt>) -> Vector<Coeff> {
    let product = (ciphertext.mask.clone().into_ntt() * key).into_coeff();
    &ciphertext.body - &crs.rings.window.cut(&product)
}

/// What these shares take for the signing key.
pub(crate) fn signing_key(shares: &[&KeyShare]) -> Vector<Coeff> {
    let group = shares[0].group();
    let (crs, encrypted) = (group.crs(), &group.0.contents.encrypted_key);
    decode(crs, &phase(crs, encrypted, &interpolate(shares)))
}

/// Shares with the distribution that key generation gives, made in a hundredth of its time.
pub(crate) fn dealt_key(t: u16, n: u16, budget: Budget) -> Vec<KeyShare> {
    let parameters = Parameters::new(t, n, budget).unwrap();
    let (crs, rng) = (Crs::expand(parameters, [9; 32]), &mut rng(9));
    let (rings, everyone) = (crs.rings, parameters.everyone());

    let (mut k, mut b) = (Poly::zero(&rings.bgv), Poly::zero(&rings.bgv));
    for piece in everyone.clone().map(|_| crs.scheme.key_piece(rng)) {
        k += &Poly::from_small(&rings.bgv, piece.secret());
        b += piece.public();
    }
    let key = lattice_core::threshold::PublicKey::new(crs.scheme.clone(), b.clone());
    let (mut y, mut encrypted_key) = (Poly::zero(&rings.signature), Ciphertext::zero(rings));
    for _ in everyone.clone() {
        let s = gaussian(&sampler(KEY_WIDTH), crs.pair_len(), rng);
        y += &crs.public_half(&s);
        encrypted_key.increase(&Ciphertext::encrypt(&crs, &key, &s, rng).0);
    }

    let dealt: Vec<Vec<Seed>> =
        (0..n).map(|_| (0..n).map(|_| random_seed(rng)).collect()).collect();
    let seeds = |me: PartyId| Seeds {
        sent: dealt[me.index()].clone(),
        received: dealt.iter().map(|sent| sent[me.index()].clone()).collect(),
    };
    let values = everyone.clone().zip(crs.points.deal(&k, t.into(), rng).unwrap());
    let commit = |(j, value)| crs.commit(&value, &seeds(j).opening(&crs, j));
    let hash = |i: PartyId, j: PartyId| crs.opening_hash(i, j, &dealt[i.index()][j.index()]);
    let hashes = |i| everyone.clone().map(|j| hash(i, j)).collect();
    let contents = Contents {
        public_key: PublicKey::new(parameters, crs.digest, y),
        history: [0; 32],
        encryption_key: b.into_coeff(),
        encrypted_key,
        commitments: values.map(commit).collect(),
        opening_hashes: everyone.clone().map(hashes).collect(),
    };
    let group = GroupRecord::new(crs, contents);
    everyone.map(|me| KeyShare::new(group.clone(), me, seeds(me))).collect()
}
