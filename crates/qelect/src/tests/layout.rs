//! Fairness and the size of the sample, against exact arithmetic.

use lattice_core::ring::Poly;
use lattice_core::sample;
use num_bigint::BigUint;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::support::{chi_square, committee, elect, group, party, rng, state_of};
use crate::election::layout::{SlotLayout, offset, owners};
use crate::keys::ticket::{Ternary, Ticket};
use crate::params::{CELLS, Q0, RINGS, TICKET_DEGREE};
use crate::{Committee, Error};

fn cells_over_all_offsets(stakes: &[u64]) -> Vec<u64> {
    let mut counts = vec![0; stakes.len()];
    for offset in 0..stakes.iter().sum::<u64>() {
        owners(stakes, offset.into()).iter().for_each(|owner| counts[owner.index()] += 1);
    }
    counts
}

#[test]
fn over_all_offsets_cells_follow_stakes_exactly() {
    let uneven = Vec::from_iter((0..1500).map(|j| j * j % 5));
    for stakes in [&[1, 0][..], &[0, 0, 7], &[1, 4099, 0, 1], &[1; 1500], &uneven, &[1; 2048]] {
        let expected = Vec::from_iter(stakes.iter().map(|stake| stake * CELLS as u64));
        assert_eq!(cells_over_all_offsets(stakes), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_stakes_get_their_cells_to_within_one(
        stakes in prop::collection::vec(prop_oneof![Just(0), Just(u64::MAX), any::<u64>()], 1..2048),
        draw: [u8; 32],
    ) {
        let stakes = [&stakes[..], &[1]].concat();
        let total: u128 = stakes.iter().map(|&stake| u128::from(stake)).sum();
        let mut counts = vec![0; stakes.len()];
        owners(&stakes, offset(&draw, total)).iter().for_each(|owner| counts[owner.index()] += 1);
        for (&stake, count) in stakes.iter().zip(counts) {
            let exact = u128::from(stake) * CELLS as u128;
            prop_assert!((exact / total..=exact.div_ceil(total)).contains(&count));
        }
    }
}

#[test]
fn offsets_are_uniform() {
    for total in [48, (1 << 74) + 12345] {
        let draws = (0..4000_u32).map(|seed| *blake3::hash(&seed.to_le_bytes()).as_bytes());
        assert!(chi_square(draws.map(|draw| offset(&draw, total)), total) < 50.0);
    }
    assert_eq!(offset(&[0; 32], 1), 0);
}

#[test]
fn the_identifier_binds_everything_and_the_draw_ignores_tickets() {
    let mut group = group(8, 2);
    let state = state_of(&group).clone();
    let (key, tickets, stakes) = (state.key(), state.tickets(1), [3, 1, 4, 1, 5, 9, 2, 6]);
    let base = SlotLayout::new(key, 1, &[0; 32], &stakes, tickets.clone()).unwrap();

    let mut swapped = tickets.clone();
    swapped.swap(0, 1);
    let other = SlotLayout::new(key, 1, &[0; 32], &stakes, swapped).unwrap();
    assert!(other.id != base.id && other.owners == base.owners && other.order == base.order);
    let other =
        SlotLayout::new(key, 1, &[0; 32], &[3, 1, 4, 1, 5, 9, 2, 7], tickets.clone()).unwrap();
    assert!(other.id != base.id);
    for (slot, beacon) in [(2, [0; 32]), (1, [1; 32])] {
        let other = SlotLayout::new(key, slot, &beacon, &stakes, tickets.clone()).unwrap();
        assert!(other.id != base.id && other.order != base.order);
    }

    let mut partial = tickets.clone();
    partial[5] = None;
    let layout = SlotLayout::new(key, 1, &[0; 32], &stakes, partial.clone()).unwrap();
    assert!(layout.stakes[5] == 0 && !layout.owners.contains(&party(6)));
    let only_six = SlotLayout::new(key, 1, &[0; 32], &[0, 0, 0, 0, 0, 1, 0, 0], partial);
    assert!(matches!(only_six, Err(Error::NoStake)));

    // The next beacon is that of the coins, and no longer the trial's.
    let stale = state_of(&group).clone().begun(2, &stakes);
    elect(&mut group, &stakes, |_| {});
    assert!(state_of(&group).clone().begun(2, &stakes).order != stale.order);
}

impl crate::State {
    fn begun(mut self, slot: u64, stakes: &[u64]) -> SlotLayout {
        self.begin(slot, stakes).unwrap();
        self.election(slot).unwrap().layout.clone()
    }
}

fn choose(n: u16, k: u16) -> BigUint {
    (0..k).fold(BigUint::from(1_u8), |product, i| product * n.saturating_sub(i) / (i + 1))
}

#[test]
fn the_number_of_mixers_is_the_least_that_is_safe() {
    let sampled = |g, t, i| committee(g, t).with_invited(i).map(|committee| committee.mixers());
    assert_eq!((sampled(2048, 1025, 128).unwrap(), sampled(2048, 683, 128).unwrap()), (102, 81));

    for (g, t) in
        [(2, 1), (2, 2), (5, 2), (100, 34), (100, 51), (333, 333), (1500, 501), (2048, 1025)]
    {
        assert_eq!(committee(g, t).mixers(), t);
        for i in [1, 3, 30, 41, 64, 99, 300].into_iter().filter(|&i| i <= g) {
            let (mut tail, all) = (BigUint::ZERO, choose(g, i));
            let likely = (0..=i).rev().find(|&k| {
                tail += choose(t - 1, k) * choose(g - t + 1, i - k);
                &tail << 40_u8 > all
            });
            match (likely.unwrap() + 1, sampled(g, t, i)) {
                (k, Ok(mixers)) => assert!(mixers == k && k <= i, "{g} {t} {i}"),
                (k, Err(Error::TooFewInvited { least, .. })) => {
                    assert!(
                        k > i && sampled(g, t, least).is_ok() && sampled(g, t, least - 1).is_err()
                    );
                }
                (_, Err(other)) => panic!("{other}"),
            }
        }
    }
}

#[test]
fn every_size_has_distinct_points_that_are_not_zero() {
    for parties in [2, 3, 5, 100, 1025, Committee::MAX_PARTIES] {
        // Dealing `0 + c·X` gives `c` times each point.
        let points = committee(parties, 2).key_points();
        let shares = points.deal(
            &Poly::<lattice_core::ring::Coeff>::zero(RINGS.token.window().ring()),
            2,
            &mut rng(1),
        );
        let shares = shares.unwrap();
        for entry in [0, 4] {
            let values = shares.iter().map(|share| share.residues()[entry]);
            let values = std::collections::BTreeSet::from_iter(values);
            assert!(values.len() == usize::from(parties) && !values.contains(&0));
        }
    }
}

#[test]
fn heads_of_products_match_the_schoolbook() {
    let mut random = (vec![0; TICKET_DEGREE], vec![0; TICKET_DEGREE]);
    sample::ternary(&mut rng(1), &mut random.0);
    sample::uniform(&mut rng(2), Q0, &mut random.1);
    let largest = |sign| (vec![sign; TICKET_DEGREE], vec![Q0 - 1; TICKET_DEGREE]);
    let full_limbs = (vec![-1; TICKET_DEGREE], vec![(1 << 49) - 1; TICKET_DEGREE]);
    for (secret, residues) in [random, largest(1), largest(-1), full_limbs] {
        let expected = [0, 1, 2, 3].map(|k| {
            let term = |i: usize| {
                let sign = if i <= k { 1 } else { -1 };
                let factor = secret[(k + TICKET_DEGREE - i) % TICKET_DEGREE];
                sign * i128::from(factor) * i128::from(residues[i])
            };
            (0..TICKET_DEGREE).map(term).sum::<i128>().rem_euclid(Q0.into()) as u64
        });
        let poly = Poly::from_residues(&RINGS.ticket, &residues).unwrap();
        assert_eq!(Ternary::new(&secret).head_of_product(&Ticket::new(&poly)), expected);
        assert_eq!(Ticket::new(&poly).to_poly(), poly);
    }
}
