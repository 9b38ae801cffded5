//! The shape of the noise and of the code, which the correlations' equations do not show.

use std::array;
use std::collections::HashSet;
use std::sync::Arc;

use lattice_core::sample::AesPrg;
use lattice_wire::{PartyId, RunId};

use super::lpn::{Code, Tile};
use super::{cot, vole};
use crate::block::bit;
use crate::correlation::GROUP;
use crate::generator::Extension;
use crate::hash::Domain;
use crate::kernel::gather::{ROWS, WEIGHT};
use crate::passive::{Receiver, Sender};
use crate::{Config, Mode, field};

fn ends() -> (Sender, Receiver) {
    let [first, second] = [1, 2].map(|number| PartyId::from_number(number).unwrap());
    let config = Config::new(RunId::from_bytes([0; 32]), first, second, Mode::Silent);
    let mut rng = AesPrg::new(&[1; 32]);
    let (offered, offer) = Sender::offer(config, &mut rng);
    let (receiver, answer) = Receiver::answer(config, &offer, &mut rng).unwrap();
    (offered.finish(&answer).unwrap(), receiver)
}

/// The positions of `count` rows from row `first`, which starts a tile.
fn rows(code: &Code, first: usize, count: usize) -> Vec<[usize; WEIGHT]> {
    let mut tile = Tile::new();
    let mut rows = Vec::new();
    for number in first / ROWS..(first + count) / ROWS {
        let positions = code.positions(number, &mut tile);
        rows.extend((0..ROWS).map(|row| array::from_fn(|k| positions[k][row] as usize)));
    }
    rows
}

/// Checks that each of a group's four trees has one noisy output, and returns its leaf.
fn holes(is_noisy: &[bool]) -> [usize; 4] {
    array::from_fn(|tree| {
        let leaves = is_noisy[tree..].iter().step_by(4).enumerate();
        let noisy: Vec<_> = leaves.filter(|(_, noisy)| **noisy).map(|(leaf, _)| leaf).collect();
        assert_eq!(noisy.len(), 1, "a tree must have one unit of noise");
        noisy[0]
    })
}

fn assert_uniform(values: impl Iterator<Item = usize>, range: usize) {
    let mut counts = vec![0.0; range];
    values.for_each(|value| counts[value] += 1.0);
    let expected = counts.iter().sum::<f64>() / range as f64;
    let chi_squared: f64 = counts.iter().map(|n| (n - expected).powi(2) / expected).sum();
    assert!(
        (chi_squared - range as f64).abs() < 6.0 * (2.0 * range as f64).sqrt(),
        "{chi_squared}"
    );
}

#[test]
fn the_parameters_are_the_stated_ones() {
    let shape = |lpn: &super::Lpn| (lpn.trees, lpn.dimension, lpn.trees << lpn.depth);
    assert_eq!(shape(&cot::LPN), (2800, 1 << 17, 2_867_200));
    assert_eq!(shape(&vole::LPN), (2400, 1 << 16, 1_228_800));
    // No round hands out more samples than its instances have.
    assert_eq!((cot::SCHEDULE.served + cot::SCHEDULE.reserved) * GROUP, 4 * 2_867_200);
    assert_eq!((vole::SCHEDULE.served + vole::SCHEDULE.reserved) * vole::GROUP, 1_228_800);
}

#[test]
fn rows_have_ten_distinct_uniform_positions() {
    for dimension in [32, cot::LPN.dimension] {
        let rows = rows(&Code::new(&Domain::example(), dimension), 0, 1 << 17);
        assert!(rows.iter().all(|row| (1..WEIGHT).all(|k| !row[..k].contains(&row[k]))));
        assert_eq!(rows.iter().collect::<HashSet<_>>().len(), rows.len());
        (0..WEIGHT).for_each(|k| assert_uniform(rows.iter().map(|row| row[k]), dimension));
    }
}

#[test]
fn choices_are_a_code_word_plus_one_noise_bit_for_each_tree() {
    let (mut sender, mut receiver) = ends();
    let count = (cot::SCHEDULE.served + 50) * GROUP;
    let (_, message) = sender.cots(count, &[]).unwrap();
    let (received, _) = receiver.cots(count, &message).unwrap();
    let choices = received.choices();

    let (mut rounds, mut all_holes) = (Vec::new(), Vec::new());
    for (index, group) in received.cots.deferred::<cot::SilentGroup>().enumerate() {
        let secrets = group.round.choices.as_ref().unwrap();
        let rows = rows(&group.round.code, group.number * GROUP / 4, GROUP / 4);
        let words = rows.iter().map(|row| row.iter().fold(0, |sum, &at| sum ^ secrets[at]));
        let code_word = words.flat_map(|word| [0, 1, 2, 3].map(|instance| word >> instance & 1));
        let is_noisy = code_word.zip(index * GROUP..).map(|(word, i)| word != bit(&choices, i));
        all_holes.push(holes(&is_noisy.collect::<Vec<_>>()));
        if group.number == 0 {
            // The four instances have independent secrets.
            assert_uniform(secrets.iter().map(|&bits| bits.into()), 16);
            rounds.push((Arc::clone(&group.round), rows));
        }
    }
    assert_uniform(all_holes.iter().flatten().copied(), 1 << cot::LPN.depth);
    assert_eq!(all_holes.iter().collect::<HashSet<_>>().len(), all_holes.len());

    let [(first, first_rows), (second, second_rows)] = &rounds[..] else { panic!("two rounds") };
    assert_ne!(first_rows, second_rows);
    assert!(first.choices.as_deref() != second.choices.as_deref());
}

#[test]
fn no_cot_that_feeds_a_round_is_handed_out() {
    let (mut sender, _) = ends();
    let (mut earlier, _) = sender.cots(cot::SCHEDULE.served * GROUP, &[]).unwrap();
    let (later, _) = sender.cots(1, &[]).unwrap();
    let group: &cot::SilentGroup = later.cots.deferred().next().unwrap();
    // A reuse would take whole groups, so a few secrets from each stand for it.
    let mut secrets: Vec<_> = group.round.secrets.iter().step_by(500).map(|s| s.0[0]).collect();
    secrets.sort_unstable();
    earlier.cots.drain(earlier.len(), |_, keys| {
        assert!(keys.iter().step_by(4).all(|key| secrets.binary_search(key).is_err()));
    });
}

#[test]
fn scalars_are_a_code_word_plus_one_field_element_for_each_tree() {
    let (mut sender, mut receiver) = ends();
    let (mut elements, mut seen_coefficients) = (HashSet::new(), HashSet::new());
    for (count, round_number) in [(1, 0), (1, 0), (vole::SCHEDULE.served, 1), (1, 1)] {
        let (_, message) = sender.voles(count * vole::GROUP, &[]).unwrap();
        let (received, _) = receiver.voles(count * vole::GROUP, &message).unwrap();
        let Extension::Silent { voles: Some(voles), .. } = &receiver.0.extension else {
            panic!("silent")
        };
        let round = &voles.round;
        assert_eq!(round.number, round_number);

        let first = (round.made - 1) * vole::GROUP;
        let secrets = round.spent.scalars.as_ref().unwrap();
        let mut noise = received.scalars()[(count - 1) * vole::GROUP..].to_vec();
        let mut coefficients = vec![[0; ROWS]; WEIGHT];
        for (i, row) in rows(&round.code, first, vole::GROUP).iter().enumerate() {
            if i % ROWS == 0 {
                round
                    .code
                    .coefficients((first + i) / ROWS, coefficients.first_chunk_mut().unwrap());
            }
            for (&at, entry) in row.iter().zip(&coefficients) {
                assert!(seen_coefficients.insert(entry[i % ROWS]));
                noise[i] ^= field::mul(secrets[at], entry[i % ROWS]);
            }
        }
        holes(&noise.iter().map(|&element| element != 0).collect::<Vec<_>>());
        for element in noise.into_iter().filter(|&element| element != 0) {
            assert!(elements.insert(element) && !secrets[..vole::LPN.dimension].contains(&element));
        }
    }
}
