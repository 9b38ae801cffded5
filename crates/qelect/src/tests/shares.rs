//! Flooding and pads.

use lattice_core::ring::{Coeff, Poly};

use super::support::{StepView, chi_square, elect, group, party};
use crate::election::decryption::{Attempt, only_part};
use crate::election::speak::TicketOpening;
use crate::election::token::Token;
use crate::params::{FLOOD, Q0, Q1, RINGS, centred};
use crate::{PartyId, Phase, Store};

fn attempt(view: &StepView<'_, '_>, number: u32, signers: &[PartyId]) -> Attempt {
    Attempt::new(&view.election.mixed().digest, number, signers, &[])
}

/// What a signer would really send.
fn honest_share(view: &StepView<'_, '_>, attempt: &Attempt, signer: PartyId) -> Vec<u8> {
    let (key, store): (_, &mut dyn Store) = (view.key(signer), &mut crate::MemoryStore::new());
    let target = |_| view.election.token_target(store);
    attempt.sign(view.election.key.committee(), key, key.holding.as_ref().unwrap(), target).unwrap()
}

/// The parties whose tickets match what this set decrypts.
fn matches(view: &StepView<'_, '_>, signers: &[PartyId]) -> Vec<PartyId> {
    let (election, attempt) = (view.election, attempt(view, 1, signers));
    let mut heard = signers.iter().map(|&j| (j, honest_share(view, &attempt, j))).collect();
    let value = attempt.combine(&mut heard).unwrap().remove(0);
    let (committee, sample_sum) =
        (election.key.committee(), election.mixed().summary.sample_sum.clone());
    let tags = election.layout.tags(&sample_sum);
    let token = Token { sample_sum, tags, value, signers: committee.threshold() };
    let secret = |j| TicketOpening::find(view.key(j), 0, &election.layout.tickets).unwrap().secret;
    committee.members().filter(|&j| token.matches(j, &secret(j)).into()).collect()
}

#[test]
fn every_set_of_the_threshold_gives_one_leader_and_no_smaller_set_gives_any() {
    let mut found = Vec::new();
    let report = elect(&mut group(6, 3), &[1; 6], |view| {
        for members in (1..64_u32).filter(|_| view.phase == Phase::Decrypt) {
            let set = Vec::from_iter(PartyId::all(6).filter(|j| members >> j.index() & 1 == 1));
            match set.len() {
                1 | 2 => assert_eq!(matches(view, &set), []),
                3 => found.push(matches(view, &set)),
                _ => {}
            }
        }
    });
    assert_eq!(found, vec![vec![report.outcome.leader().unwrap().party()]; 20]);
}

#[test]
fn floods_fill_their_range_and_pads_hide_the_rest() {
    let (mut floods, mut beside_product) = (Vec::new(), Vec::new());
    elect(&mut group(3, 2), &[1; 3], |view| {
        let (Phase::Decrypt, signer) = (view.phase, party(3)) else { return };
        let holding = view.key(signer).holding.as_ref().unwrap();
        let target = view.election.token_target(&mut view.round_one()).unwrap();
        let product = (&target.mask * &holding.share).into_coeff();
        let mut product: Poly<Coeff> = only_part(RINGS.token.window().cut(&product));
        let committee = view.election.key.committee();
        product.scale_by(&committee.key_points().lagrange(2, &[0, 2]).unwrap());

        for number in 0..250 {
            let attempt = attempt(view, number, &[party(1), signer]);
            let sent = attempt.parse(&honest_share(view, &attempt, signer)).unwrap().remove(0);
            let unflooded = attempt.signer(committee, signer, &holding.share, &holding.pair_keys);
            floods.extend(&*centred(&(&sent - &attempt.share(&unflooded, 0, &target, &[0; 4]))));
            beside_product.extend(&*centred(&(sent - &product)));
        }
    });
    let shifted = |values: &[i128], by| {
        Vec::from_iter(values.iter().map(|x| u128::try_from(x + by).unwrap()))
    };
    assert!(chi_square(shifted(&floods, FLOOD), 2 * FLOOD as u128) < 50.0);
    let low_bits = floods.iter().map(|flood| flood.rem_euclid(16) as u128);
    assert!(chi_square(low_bits, 16) < 50.0);
    let modulus = i128::from(Q0) * i128::from(Q1);
    assert!(chi_square(shifted(&beside_product, modulus / 2), modulus as u128) < 50.0);
}

#[test]
fn extreme_floods_change_nothing() {
    let mut group = group(4, 4);
    for flood in [FLOOD - 1, -FLOOD] {
        let report = elect(&mut group, &[1; 4], |view| {
            if view.phase == Phase::Decrypt {
                PartyId::all(4).for_each(|signer| view.sign_with_flood(signer, flood));
            }
        });
        let leader = report.outcome.leader().unwrap();
        assert!(leader.claimed() && report.recognised_by == [leader.party()]);
    }
}
