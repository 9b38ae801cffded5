//! The equality test and the permutation network, against what they are meant to compute.

use std::collections::HashMap;

use lattice_core::rand_core::Rng;
use lattice_core::sample::AesPrg;
use lattice_wire::{PartyId, RunId};
use oblivious_transfer::passive::{Receiver, Sender};
use oblivious_transfer::{Config, Mode, ReceiverCots, SenderCots};
use proptest::prelude::{any, proptest};

use super::*;
use crate::primitives::bits::field;
use crate::primitives::peqt::{self, cots_per_test};
use crate::primitives::waksman::{Waksman, random_order};

fn cots(count: usize) -> (SenderCots, ReceiverCots) {
    let [sender, receiver] = [0, 1].map(|index| PartyId::from_index(index).unwrap());
    let config = Config::new(RunId::from_bytes([1; 32]), sender, receiver, Mode::SoftSpoken);
    let (offered, offer) = Sender::offer(config, &mut system_rng());
    let (mut receiver, answer) = Receiver::answer(config, &offer, &mut system_rng()).unwrap();
    let (chosen, message) = receiver.cots(count, &[]).unwrap();
    (offered.finish(&answer).unwrap().cots(count, &message).unwrap().0, chosen)
}

#[test]
fn labels_are_equal_at_distance_zero_and_at_no_other() {
    const TESTS: usize = 520;
    let mut rng = AesPrg::new(&[1; 32]);
    for label_bits in [41, 56, 63, 64, 67] {
        let (sent, chosen) = cots(TESTS * cots_per_test(label_bits));
        let (sender, corrections) = peqt::Sender::prepare(sent, label_bits);
        let receiver = peqt::Receiver::prepare(chosen, label_bits, &corrections);
        let distance = |test: usize| test % (label_bits + 1);
        let guess = |test| {
            let flips = random_order(label_bits, &mut rng);
            let flips = flips[..distance(test)].iter().fold(0, |flips, at| flips | 1 << at);
            field(&sender.labels, label_bits, test)
                ^ flips
                ^ u128::from(rng.next_u32()) << label_bits
        };
        let query = receiver.query(label_bits, &(0..TESTS).map(guess).collect::<Vec<_>>());
        let (ours, reply) = sender.reply(label_bits, &query, &mut rng);
        let theirs = receiver.finish(label_bits, &reply);
        for test in 0..TESTS {
            assert_eq!(bit(&ours, test) != bit(&theirs, test), distance(test) == 0, "{label_bits}");
        }
    }
}

#[test]
fn with_five_bit_labels_one_item_in_32_matches_falsely() {
    let sets = [items(0..8000), items(8000..16_000)];
    let tap = |_| Tap { label_bits: Some(5), ..Tap::stepped() };
    let (union, _) = views(&announced(), &sets, tap);
    assert!(union.iter().all(|item| sets.iter().any(|set| set.contains(item))));
    // The mean is 250, and the standard deviation 16.
    assert!((155..345).contains(&(16_000 - union.len())), "{}", union.len());
}

#[test]
fn the_longest_labels_give_the_union() {
    let tap = |_| Tap { label_bits: Some(67), ..Tap::stepped() };
    let sets = [0..200, 100..300, 150..400].map(items);
    assert_eq!(views(&announced(), &sets, tap).0, items(0..400));
}

fn assert_routes(order: &[u32]) {
    let network = Waksman::new(order.len());
    let (settings, mut rows) = (network.route(order), Vec::from_iter(0..order.len() as u32));
    // Pieces begin and end anywhere in a layer.
    for start in (0..network.switches()).step_by(7) {
        network.walk(start..network.switches().min(start + 7), |switch, first, second| {
            if bit(&settings, start + switch) == 1 {
                rows.swap(first, second);
            }
        });
    }
    assert_eq!(rows, order);
}

#[test]
fn every_permutation_of_up_to_eight_rows_is_routed() {
    let mut orders = vec![Vec::new()];
    for rows in 1..=8 {
        let insert =
            |order: &Vec<u32>, at| [&order[..at], &[rows as u32 - 1], &order[at..]].concat();
        orders =
            orders.iter().flat_map(|order| (0..rows).map(move |at| insert(order, at))).collect();
        orders.iter().for_each(|order| assert_routes(order));
    }
    assert_eq!(orders.len(), 40_320);
}

proptest! {
    #![proptest_config(quick(32))]

    #[test]
    fn longer_permutations_are_routed(keys in proptest::collection::vec(any::<u32>(), 9..3000)) {
        let mut order = Vec::from_iter(0..keys.len() as u32);
        order.sort_by_key(|&row| keys[row as usize]);
        assert_routes(&order);
    }
}

#[test]
fn the_network_has_waksmans_number_of_switches() {
    for rows in (1..3000).chain([43_840, 197_280]) {
        let power = usize::next_power_of_two(rows);
        assert_eq!(Waksman::new(rows).switches(), rows * power.ilog2() as usize + 1 - power);
    }
}

#[test]
fn a_generator_that_repeats_itself_repeats_no_draw() {
    let party = Party::new(announced()).rng(Constant(3));
    assert_ne!((party.randomness)("okvs").next_u64(), (party.randomness)("okvs").next_u64());
}

#[test]
fn every_order_is_equally_likely() {
    let (mut counts, mut rng) = (HashMap::<_, usize>::new(), AesPrg::new(&[2; 32]));
    (0..24_000).for_each(|_| *counts.entry(random_order(4, &mut rng).to_vec()).or_default() += 1);
    assert_eq!(counts.len(), 24);
    assert!(counts.values().all(|count| (800..1200).contains(count)), "{counts:?}");
}
