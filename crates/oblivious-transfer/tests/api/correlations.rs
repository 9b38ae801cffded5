use std::collections::HashSet;

use lattice_core::Backend;
use lattice_core::rand_core::Rng;
use oblivious_transfer::{Block, Mode, field};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::pair::*;

fn quick(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// What callers get from a round of silent COT, and from one of VOLE.
pub(crate) const COT_ROUND: usize = 2644 * 4096;
pub(crate) const VOLE_ROUND: usize = 566 * 2048;

#[test]
fn cots_hold_for_requests_of_every_size() {
    for mode in MODES {
        let mut pair = Pair::new(mode);
        let counts = [0, 1, 7, 4088, 4096, 4097, 0, 63, 100_000];
        let deltas: HashSet<_> = counts.iter().map(|&count| check_cots(pair.cots(count))).collect();
        assert_eq!(deltas.len(), 1);
        assert_eq!(pair.traffic, mode.traffic(counts.iter().sum::<usize>() as u64, 0));
    }
}

#[test]
fn silent_cots_hold_across_three_rounds() {
    let mut pair = Pair::new(Mode::Silent);
    let total = 2 * COT_ROUND + 50_000;
    // A request that ends with a round does not start the next.
    let mut batches = vec![pair.cots(COT_ROUND)];
    assert_eq!(pair.traffic, 2800 * 640);
    batches.push(pair.cots(total - COT_ROUND));
    assert_eq!(pair.traffic, Mode::Silent.traffic(total as u64, 0));
    drop(pair);

    // A batch outlives its rounds and its ends.
    for (mut sent, mut received) in batches {
        while !sent.is_empty() {
            let count = sent.len().min(99_991);
            check_cots((sent.take(count), received.take(count)));
        }
    }
}

#[test]
fn draining_shows_the_same_cots_in_order() {
    let (sent, received) = Pair::new(Mode::Silent).cots(9000);
    let ((delta, keys), (_, macs)) = (sent.into_keys(), received.into_macs());
    let (mut sent, mut received) = Pair::new(Mode::Silent).cots(9000);
    let mut drained = (Vec::new(), Vec::new());
    for count in [5, 0, 8995] {
        sent.drain_keys(count, |shown, keys| {
            assert_eq!(shown, *delta);
            drained.0.extend_from_slice(keys);
        });
        received.drain_macs(count, |macs| drained.1.extend_from_slice(macs));
    }
    assert!(drained.0 == *keys && drained.1 == *macs && sent.is_empty() && received.is_empty());
}

#[test]
fn traffic_is_as_stated() {
    let bits_each = |bytes: u64| 8.0 * bytes as f64 / 1e10;
    let many = 10_000_000_000;
    assert_eq!(format!("{:.2}", bits_each(Mode::Silent.traffic(many, 0))), "1.32");
    assert_eq!(format!("{:.2}", bits_each(Mode::Silent.traffic(0, many))), "2.68");
    assert_eq!(format!("{:.2}", bits_each(Mode::SoftSpoken.traffic(many, 0))), "31.00");
    assert_eq!([(1 << 18) - 1, 1 << 18].map(Mode::for_cots), MODES);
}

#[test]
fn silent_voles_hold_across_three_rounds_between_cots() {
    let mut pair = Pair::new(Mode::Silent);
    let counts = [0, 1, 22_000, VOLE_ROUND - 22_001, 5, VOLE_ROUND + 3000];
    for count in counts {
        let delta = check_cots(pair.cots(1000));
        let voles = pair.voles(count);
        check_voles(&voles, 128);
        assert_eq!(voles.0.delta(), delta);
    }
    assert_eq!(pair.traffic, Mode::Silent.traffic(6000, counts.iter().sum::<usize>() as u64));
}

#[test]
fn packed_voles_hold_at_every_width() {
    for mode in MODES {
        let mut pair = Pair::new(mode);
        for bits in (8..=128).step_by(8) {
            let (sent, received) = pair.cots(101 * bits);
            check_voles(&(sent.into_voles(bits), received.into_voles(bits)), bits);
        }
    }
    let mut pair = Pair::new(Mode::SoftSpoken);
    check_voles(&pair.voles(1000), 128);
    assert_eq!(pair.traffic, Mode::SoftSpoken.traffic(0, 1000));
}

#[test]
fn a_vole_hash_agrees_at_the_scalar_and_nowhere_else() {
    let mut pair = Pair::new(Mode::SoftSpoken);
    drop(pair.voles(77));
    let (sent, received) = pair.cots(72 * 700);
    let mut seen = HashSet::new();
    for (sent, received) in [(sent.into_voles(72), received.into_voles(72)), pair.voles(700)] {
        let mut rng = rng(4);
        let positions: Vec<u32> = (0..3001).map(|_| rng.next_u32() % 700).collect();
        let points: Vec<Block> = (positions.iter().enumerate())
            .map(|(i, &position)| received.scalars()[position as usize] ^ (i * (i % 2)) as Block)
            .collect();
        let mut values = vec![0; 3001];
        sent.hash_at(&positions, &points, &mut values);

        let hashes = received.hashes();
        assert!(hashes.iter().all(|&hash| seen.insert(hash)));
        for (i, (&value, &position)) in values.iter().zip(&positions).enumerate() {
            assert!(if i % 2 == 0 {
                value == hashes[position as usize]
            } else {
                seen.insert(value)
            });
        }
        sent.hash_at(&[], &[], &mut []);
    }
}

#[test]
fn random_ots_hold_at_every_width() {
    for mode in MODES {
        let mut batch = Pair::new(mode).cots(260 * 301);
        for width in 1..=260 {
            check_random_ots(&mut batch, 301, width);
        }
        assert!(batch.0.is_empty() && batch.1.is_empty());
    }
}

#[test]
fn messages_share_no_block_and_do_not_show_delta() {
    let mut pair = Pair::new(Mode::Silent);
    let mut seen = HashSet::new();
    for count in [1, 5000, 300] {
        let [m0, m1] = check_random_ots(&mut pair.cots(count), count, 48);
        for (&a, &b) in m0.as_chunks().0.iter().zip(m1.as_chunks().0) {
            let [a, b] = [a, b].map(Block::from_le_bytes);
            assert!([a, b, a ^ b].into_iter().all(|block| seen.insert(block)));
        }
    }
}

#[test]
fn the_opposite_direction_works_under_its_own_delta() {
    for forward in MODES {
        let mut pair = Pair::new(forward);
        let mut deltas = HashSet::from([check_cots(pair.cots(10))]);
        for backward in MODES {
            let mut reversed = pair.reversed(backward);
            assert_eq!((reversed.sender.mode(), reversed.receiver.mode()), (backward, backward));
            assert!(deltas.insert(check_cots(reversed.cots(10_000))));
            check_random_ots(&mut reversed.cots(100), 100, 9);
        }
    }
}

#[test]
fn two_setups_for_one_run_share_nothing() {
    for mode in MODES {
        let mut seen = HashSet::new();
        for seed in [1, 2] {
            let (sent, _) = Pair::seeded(mode, [Backend::active(); 2], seed).cots(10_000);
            let (delta, keys) = sent.into_keys();
            assert!(seen.insert(*delta) && keys.iter().all(|&key| seen.insert(key)));
        }
    }
}

#[test]
#[should_panic(expected = "11 COTs are needed, but the batch holds 10")]
fn a_batch_cannot_be_overspent() {
    Pair::new(Mode::SoftSpoken).cots(10).1.random_ots(2, &mut [0; 22]);
}

proptest! {
    #![proptest_config(quick(12))]

    #[test]
    fn messages_do_not_depend_on_how_cots_are_split(
        mode in prop::sample::select(&MODES[..]),
        steps in prop::collection::vec((0..6000usize, 1..=40usize, any::<bool>()), 1..8),
    ) {
        let total = steps.iter().map(|step| step.0).sum();
        let whole = check_random_ots(&mut Pair::new(mode).cots(total), total, 40);
        let mut batch = Pair::new(mode).cots(total);
        let mut done = 0;
        for (count, width, split) in steps {
            let part = match split {
                true => check_random_ots(&mut (batch.0.take(count), batch.1.take(count)), count, width),
                false => check_random_ots(&mut batch, count, width),
            };
            for (part, whole) in part.iter().zip(&whole) {
                let prefixes = whole[40 * done..].chunks(40).map(|message| &message[..width]);
                prop_assert!(part.chunks(width).eq(prefixes.take(count)));
            }
            done += count;
        }
    }
}

proptest! {
    #![proptest_config(quick(200))]

    #[test]
    fn field_products_match_the_schoolbook(values: Vec<Block>, factor: Block) {
        let expected: Vec<_> = values.iter().map(|&value| schoolbook(value, factor)).collect();
        prop_assert!(values.iter().map(|&value| field::mul(value, factor)).eq(expected.clone()));
        for backend in Backend::available() {
            let mut scaled = values.clone();
            field::scale(backend, &mut scaled, factor);
            prop_assert_eq!(&scaled, &expected);
        }
    }
}
