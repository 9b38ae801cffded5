//! Two of three, where party 2 cheats.

mod mutations;

use lattice_core::ring::{Coeff, Poly};
use lattice_core::sample::AesPrg;

use super::*;
use crate::proof::reckless::recklessly;
use crate::sign::tests::assert_signs_exactly;
use crate::tests::{
    assert_misses, assert_names, deliver, exchange, golden, nudged, party, rng, signing_key,
};
use crate::{Budget, Fault, MemoryLedger, Misuse, ProofKind, Round};

const CHEATER: usize = 1;
const HONEST: [usize; 2] = [0, 2];

fn dkg(setup: Setup) -> Dkg {
    let parameters = Parameters::new(2, 3, Budget::Year).unwrap();
    Dkg::new(parameters, setup, &["a", "b", "c"], RunId::from_bytes([1; 32])).unwrap()
}

fn toss_hashes(seeds: [u8; 3]) -> impl Iterator<Item = (TossHashes, Vec<u8>)> {
    PartyId::all(3).zip(seeds).map(|(me, seed)| {
        match dkg(Setup::CoinToss).start(me, &mut rng(seed)).unwrap() {
            (Start::CoinToss(state), message) => (state, message),
            _ => panic!("the wrong set-up"),
        }
    })
}

fn tosses(seeds: [u8; 3]) -> impl Iterator<Item = (Tosses, Vec<u8>)> {
    exchange(toss_hashes(seeds)).into_iter().map(|state| state.finish().unwrap())
}

/// The commitment step, after `cheat` has had the cheater's state. It commits to what is left.
fn commitments(cheat: impl FnOnce(&mut vss::Dealer)) -> Vec<Commitments> {
    let started = exchange(tosses([1, 2, 3])).into_iter().map(|state| state.finish().unwrap());
    let mut started: Vec<_> = started.collect();
    let (Commitments { inbox, dealer }, message) = &mut started[CHEATER];
    cheat(dealer);
    let hash = dealer.public.hash(&dealer.participant.crs, party(2));
    *message = inbox.send(party(2), |writer| _ = writer.bytes(&hash));
    exchange(started)
}

fn deal(states: Vec<Commitments>) -> Vec<(Dealings, Vec<u8>)> {
    recklessly(|| states.into_iter().map(|state| state.finish().unwrap()).collect())
}

/// Delivers the dealings, and then each opening that `post` lets through.
fn dealings(
    started: Vec<(Dealings, Vec<u8>)>,
    post: impl Fn(u16, u16, Vec<u8>) -> Option<Vec<u8>>,
) -> Vec<Dealings> {
    let mut states = exchange(started);
    for (from, to) in [(1, 2), (1, 3), (2, 1), (2, 3), (3, 1), (3, 2)] {
        let opening = states[party(from).index()].opening_for(party(to)).unwrap().to_vec();
        assert!(opening.len() <= Dealings::MAX_OPENING_LEN);
        golden::note(opening.clone());
        if let Some(opening) = post(from, to, opening) {
            states[party(to).index()].absorb_opening(party(from), &opening).unwrap();
        }
    }
    states
}

fn faithfully(_: u16, _: u16, opening: Vec<u8>) -> Option<Vec<u8>> {
    Some(opening)
}

fn spoiling(pairs: &[(u16, u16)]) -> impl Fn(u16, u16, Vec<u8>) -> Option<Vec<u8>> {
    move |from, to, mut opening| {
        *opening.last_mut().unwrap() ^= u8::from(pairs.contains(&(from, to)));
        Some(opening)
    }
}

fn answers(states: Vec<Dealings>) -> Vec<(Answers, Option<Vec<u8>>)> {
    let complaints = exchange(states.into_iter().map(|state| state.finish().unwrap()));
    complaints.into_iter().map(|state| state.finish().unwrap()).collect()
}

#[track_caller]
fn assert_honest_name<S, T>(states: Vec<S>, finish: fn(S) -> Result<T, Error>, fault: Fault) {
    for (_, state) in states.into_iter().enumerate().filter(|(index, _)| HONEST.contains(index)) {
        assert_names(finish(state), 2, fault.clone());
    }
}

#[track_caller]
fn assert_dealing_fails(started: Vec<(Dealings, Vec<u8>)>, fault: Fault) {
    assert_honest_name(dealings(started, faithfully), Dealings::finish, fault);
}

#[test]
fn every_toss_changes_the_common_elements() {
    let crs = |seeds| {
        let states = exchange(tosses(seeds)).into_iter().map(|state| state.finish().unwrap().0);
        let digests: HashSet<Digest> = states.map(|s| s.dealer.participant.crs.digest).collect();
        assert_eq!(digests.len(), 1);
        digests
    };
    let all = [[1, 2, 3], [4, 2, 3], [1, 4, 3], [1, 2, 4]].into_iter().flat_map(crs);
    assert_eq!(all.collect::<HashSet<_>>().len(), 4);
}

#[test]
fn no_toss_is_sent_before_all_hashes_are_in() {
    let (mut states, messages): (Vec<_>, Vec<_>) = toss_hashes([1, 2, 3]).unzip();
    states[0].absorb(party(3), &messages[2]).unwrap();
    assert_misses(states.swap_remove(0).finish(), 2);
}

#[test]
fn messages_of_the_wrong_length_or_in_two_versions() {
    let right = toss_hashes([1, 2, 3]).nth(CHEATER).unwrap().1;
    let fresh = || toss_hashes([1, 2, 3]).next().unwrap().0;
    for wrong in [&right[..right.len() - 1], &[&right[..], &[0]].concat()] {
        let error = fresh().absorb(party(2), wrong).unwrap_err().to_string();
        assert!(error.starts_with("toss hash: party 2 sent a malformed message"), "{error}");
    }
    let (mut state, other) = (fresh(), toss_hashes([1, 4, 3]).nth(CHEATER).unwrap().1);
    state.absorb(party(2), &right).unwrap();
    assert_names(state.absorb(party(2), &other), 2, Fault::TwoMessages);
}

#[test]
fn a_broadcast_that_differs_between_honest_parties_makes_neither_name_the_other() {
    let toss = |seeds, index| tosses(seeds).nth(index).unwrap();
    let echo = |seeds, index: usize| exchange(toss_hashes(seeds))[index].echo().unwrap();
    assert!(echo([1, 2, 3], 0) == echo([1, 2, 3], 2) && echo([1, 2, 3], 0) != echo([1, 4, 3], 2));
    let ((mut first, _), (_, from_third)) = (toss([1, 2, 3], 0), toss([1, 4, 3], 2));
    assert!(matches!(first.absorb(party(3), &from_third), Err(Error::Stray { .. })));
    assert_eq!(first.finish().unwrap_err().culprits(), []);
}

#[test]
fn a_toss_that_differs_from_its_hash() {
    let mut started: Vec<_> = tosses([1, 2, 3]).collect();
    *started[CHEATER].1.last_mut().unwrap() ^= 1;
    assert_honest_name(exchange(started), Tosses::finish, Fault::BrokenCommitment);
}

#[test]
fn pieces_that_differ_from_their_hash() {
    let mut states = commitments(|_| ());
    let public = &mut states[CHEATER].dealer.public;
    public.y = nudged(&public.y);
    assert_dealing_fails(deal(states), Fault::BrokenCommitment);
}

#[test]
fn a_long_piece_of_the_decryption_key() {
    let states = commitments(|dealer| {
        dealer.decryption_piece[8192] = 1 << 30;
        let (crs, (k, e)) = (&dealer.participant.crs, dealer.decryption_piece.split_at(8192));
        dealer.public.b = crs.rlwe_sample(crs.lift(k).into_ntt(), e);
    });
    assert_dealing_fails(deal(states), Fault::BadProof(ProofKind::Key));
}

#[test]
fn a_commitment_key_of_the_dealers_own() {
    let states = commitments(|dealer| {
        let crs = &mut dealer.participant.crs;
        let mut own = Crs::expand(crs.parameters, [6; 32]);
        (own.digest, own.scheme) = (crs.digest, crs.scheme.clone());
        *crs = own;
    });
    assert_dealing_fails(deal(states), Fault::BadProof(ProofKind::Key));
}

#[track_caller]
fn assert_shares_fail(shares: fn(&Crs, &Poly<Coeff>, &mut AesPrg) -> Vec<Poly<Coeff>>) {
    let started = commitments(|_| ()).into_iter().enumerate().map(|(index, state)| {
        if index == CHEATER { state.deal(shares) } else { state.finish() }.unwrap()
    });
    assert_dealing_fails(started.collect(), Fault::BadProof(ProofKind::Degree));
}

#[test]
fn a_share_off_the_polynomial_in_one_residue() {
    assert_shares_fail(|crs, secret, rng| {
        let mut shares = crs.points.deal(secret, 2, rng).unwrap();
        shares[2] = nudged(&shares[2]);
        shares
    });
}

#[test]
fn a_polynomial_of_too_high_a_degree() {
    assert_shares_fail(|crs, secret, rng| crs.points.deal(secret, 3, rng).unwrap());
}

#[test]
fn shares_of_another_secret() {
    assert_shares_fail(|crs, secret, rng| crs.points.deal(&nudged(secret), 2, rng).unwrap());
}

#[test]
fn a_withheld_opening_is_missed_and_never_made_public() {
    let post = |from, to, opening| ((from, to) != (2, 3)).then_some(opening);
    assert_misses(dealings(deal(commitments(|_| ())), post).swap_remove(2).finish(), 2);
}

#[test]
fn an_opening_for_another_party_is_dropped() {
    let mut states = exchange(deal(commitments(|_| ())));
    assert!(matches!(
        states[1].opening_for(party(4)),
        Err(Error::Misuse(Misuse::UnknownParty { .. }))
    ));
    let for_three = states[1].opening_for(party(3)).unwrap();
    assert!(matches!(states[0].absorb_opening(party(2), &for_three), Err(Error::Stray { .. })));
}

#[test]
fn a_short_opening_draws_a_complaint_which_only_its_dealer_may_answer() {
    let post = |from, to, mut opening: Vec<u8>| {
        opening.pop_if(|_| (from, to) == (2, 3));
        Some(opening)
    };
    let (mut state, _) = answers(dealings(deal(commitments(|_| ())), post)).swap_remove(0);
    assert_eq!(state.senders(), [party(2)]);
    let uncalled = state.inbox.envelope.writer(party(3), 0).finish();
    assert!(matches!(state.absorb(party(3), &uncalled), Err(Error::Stray { .. })));
    assert_misses(state.finish(), 2);
}

#[test]
fn a_bad_opening_that_is_bad_in_public_too() {
    let mut started = answers(dealings(deal(commitments(|_| ())), spoiling(&[(2, 3)])));
    assert!(HONEST.iter().all(|&index| started[index].1.is_none()));
    *started[CHEATER].1.as_mut().unwrap().last_mut().unwrap() ^= 1;
    assert_honest_name(exchange(started), Answers::finish, Fault::BadOpening);
}

/// The dealer's commitments and its hash of the seed for party 3 disagree. It then hands over the
/// seed that fits the one or the other.
#[test]
fn an_opening_must_fit_both_the_hash_and_the_commitment() {
    for fits_the_hash in [false, true] {
        let mut started = deal(commitments(|_| ()));
        let (state, message) = &mut started[CHEATER];
        let receiver = &mut state.receiver;
        let other = crate::primitives::Seed::new([6; 32]);
        let hash = receiver.participant.crs.opening_hash(party(2), party(3), &other);
        let old = std::mem::replace(&mut receiver.sums.opening_hashes[1][2], hash);
        let at = message.windows(32).position(|window| window == old).unwrap();
        let start = state.inbox.envelope.len();
        message[at..at + 32].copy_from_slice(&hash);
        *message = state.inbox.send(party(2), |writer| _ = writer.bytes(&message[start..]));
        if fits_the_hash {
            receiver.seeds.sent[2] = other;
        }
        let states = exchange(answers(dealings(started, faithfully)));
        assert_honest_name(states, Answers::finish, Fault::BadOpening);
    }
}

#[test]
fn a_complaint_against_nobody() {
    for accused in [0b1000, 0b010] {
        let states = dealings(deal(commitments(|_| ())), faithfully);
        let mut started: Vec<_> = states.into_iter().map(|state| state.finish().unwrap()).collect();
        *started[CHEATER].1.iter_mut().nth_back(3).unwrap() = accused;
        let fault = Fault::Malformed("it accuses itself, or a party that is not here".into());
        assert_honest_name(exchange(started), Complaints::finish, fault);
    }
}

#[track_caller]
fn assert_piece_fails(answers: Vec<Answers>, statement: ProofKind) {
    let started = answers.into_iter().map(|state| recklessly(|| state.finish().unwrap()));
    let (mut states, messages): (Vec<_>, Vec<_>) = started.unzip();
    deliver(&mut states[0], &messages);
    assert_names(states.swap_remove(0).finish(), 2, Fault::BadProof(statement));
}

#[test]
fn a_long_piece_of_the_signing_key() {
    let states = commitments(|dealer| {
        dealer.signing_piece.iter_mut().for_each(|s| *s *= 4);
        dealer.public.y = dealer.participant.crs.public_half(&dealer.signing_piece);
    });
    assert_piece_fails(exchange(answers(dealings(deal(states), faithfully))), ProofKind::Piece);
}

#[test]
fn a_party_that_does_not_hold_its_share() {
    let mut states = exchange(answers(dealings(deal(commitments(|_| ())), faithfully)));
    states[CHEATER].receiver.seeds.received[0][0] ^= 1;
    assert_piece_fails(states, ProofKind::Opening);
}

/// Party 2 sends party 3 a bad opening and mends it, and complains of party 1, whose opening it has
/// spoiled itself. Nobody is named, and the key is good.
#[test]
fn complaints_that_are_answered_name_nobody() {
    let mut shares = Vec::new();
    golden::assert_pinned(0..9, || {
        let started = answers(dealings(deal(commitments(|_| ())), spoiling(&[(2, 3), (1, 2)])));
        assert_eq!(started[2].0.senders(), [party(1), party(2)]);
        let pieces = exchange(exchange(started).into_iter().map(|state| state.finish().unwrap()));
        let mut ledger = MemoryLedger::new();
        let mut confirm = |state: Pieces| state.finish().unwrap().confirm(&mut ledger);
        let (mut states, messages): (Vec<_>, Vec<_>) =
            pieces.into_iter().map(|state| confirm(state).unwrap()).unzip();
        golden::note(messages[0].clone());

        // Party 3 is told of another key by party 2, and so releases nothing.
        let (mut last, mut other_key) = (states.pop().unwrap(), messages[1].clone());
        *other_key.last_mut().unwrap() ^= 1;
        last.absorb(party(1), &messages[0]).unwrap();
        assert!(matches!(last.absorb(party(2), &other_key), Err(Error::Stray { .. })));
        assert_misses(last.finish(&mut ledger), 2);

        states.iter_mut().for_each(|state| deliver(state, &messages));
        shares.extend(states.into_iter().map(|state| state.finish(&mut ledger).unwrap()));
    });
    let s = signing_key(&[&shares[0], &shares[1]]);
    let s: Vec<i128> = s.iter().flat_map(|part| part.centred().unwrap().to_vec()).collect();
    let s: Vec<i64> = s.into_iter().map(|s| s as i64).collect();
    let variance = s.iter().map(|s| s * s).sum::<i64>() / 2048;
    assert!((3 * 169 - variance).abs() < 50, "the key is not the sum of three pieces");
    assert!(shares[0].group().crs().public_half(&s) == shares[0].public_key().0.y);
    assert_signs_exactly(&shares);
}
