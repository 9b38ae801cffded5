//! The hash tables, and the chances of failure that their sizes rest on.

use lattice_core::rand_core::Rng;
use lattice_core::sample::AesPrg;

use super::*;
use crate::plan::failure::{CUCKOO_LOG2, OKVS_LOG2, bins};
use crate::primitives::cuckoo::{EMPTY, place};
use crate::primitives::okvs::Okvs;

/// Natural logarithms of factorials.
struct Factorials(Vec<f64>);

impl Factorials {
    fn up_to(most: usize) -> Self {
        let sums = (0..=most).scan(0.0, |sum, next| {
            *sum += (next.max(1) as f64).ln();
            Some(*sum)
        });
        Self(sums.collect())
    }

    fn choose(&self, all: usize, some: usize) -> f64 {
        self.0[all] - self.0[some] - self.0[all - some]
    }
}

/// The union bound over least sets of bins that hold more items than they have room for. Each bin
/// of such a set is chosen by two of those items or more.
fn cuckoo_bound(items: usize, bins: usize) -> f64 {
    let ln = Factorials::up_to(bins.max(3 * items));
    let term = |size: usize, inside: usize| {
        let within = ln.choose(size, 3) - ln.choose(bins, 3);
        // Chernoff's bound holds for any x, and is best near this fixed point.
        let (picks, twice) = (3 * inside, |x: f64| x.exp_m1() - x);
        let mean = (picks as f64 / size as f64).min(100.0);
        let x = (0..6).fold(mean, |x, _| mean * twice(x) / x.exp_m1());
        let covering = ln.0[picks] + size as f64 * twice(x).ln() - picks as f64 * x.ln();
        let covers = covering - inside as f64 * (6f64.ln() + ln.choose(size, 3));
        ln.choose(bins, size)
            + ln.choose(items, inside)
            + inside as f64 * within
            + covers.min(0.0)
            + (items - inside) as f64 * (-within.exp()).ln_1p()
    };
    let of_size = |size: usize| {
        let (mut sum, mut previous) = (0.0, f64::NEG_INFINITY);
        for term in (size + 1..=items).map(|inside| term(size, inside)) {
            sum += term.exp();
            if term < previous && term < -100.0 {
                break;
            }
            previous = term;
        }
        sum
    };
    (3..items).map(of_size).sum()
}

fn assert_cuckoo_bound(capacities: impl IntoIterator<Item = usize>) {
    for capacity in capacities {
        let bound = cuckoo_bound(capacity, bins(capacity)).log2();
        assert!(bound < CUCKOO_LOG2, "2^{bound} for {capacity} items");
    }
}

#[test]
fn cuckoo_tables_keep_to_their_bound() {
    assert_cuckoo_bound((1..40).chain([100, 1000, 1600, 2000, 4096, 1 << 14, 17_470]));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn cuckoo_tables_keep_to_their_bound_on_a_fine_grid() {
    assert_cuckoo_bound((40..3000).step_by(7).chain((3000..=17_500).step_by(250)));
}

/// Hall's condition, by trying every set of bins.
fn can_be_placed(choices: &[[u16; 3]], bins: usize) -> bool {
    let sets: Vec<u32> =
        choices.iter().map(|three| three.iter().map(|bin| 1 << bin).sum()).collect();
    (0..1u32 << bins).all(|room| {
        sets.iter().filter(|&set| set & !room == 0).count() <= room.count_ones() as usize
    })
}

#[test]
fn cuckoo_hashing_fails_only_when_it_must_and_as_often_as_bounded() {
    const TRIALS: usize = 20_000;
    let (items, bins, mut failures) = (7, 8, 0);
    for trial in 0..TRIALS {
        let item = |at: usize| hashed(&[3; 32], &(trial * items + at).to_le_bytes());
        let choices: Vec<_> = (0..items).map(|at| choices(&item(at), bins)).collect();
        let table = place(&choices, bins);
        assert_eq!(table.is_ok(), can_be_placed(&choices, bins));
        let Ok(table) = table else {
            failures += 1;
            continue;
        };
        assert_eq!(table.iter().filter(|&&item| item != EMPTY).count(), items);
        for (item, choices) in (0..).zip(&choices) {
            assert!(choices.iter().any(|&bin| table[usize::from(bin)] == item));
        }
    }
    let (rate, bound) = (failures as f64 / TRIALS as f64, cuckoo_bound(items, bins));
    assert!(bound / 8.0 < rate && rate < bound, "{rate} against {bound}");
}

fn random_words(rng: &mut AesPrg, count: usize) -> Vec<u128> {
    (0..count).map(|_| u128::from(rng.next_u64()) << 32 ^ u128::from(rng.next_u32())).collect()
}

#[test]
fn a_store_gives_back_its_values_and_takes_a_key_twice() {
    let mut rng = AesPrg::new(&[4; 32]);
    for (count, value_bits) in [(0, 41), (1, 63), (3000, 64), (3000, 67)] {
        let (keys, values) = (random_words(&mut rng, count), random_words(&mut rng, count));
        let okvs = Okvs::new(&[5; 32], Okvs::cells_for(count), value_bits);
        let table = okvs.encode(&keys.repeat(2), &values.repeat(2), &mut rng).unwrap();
        let expected: Vec<_> = values.iter().map(|value| value % (1 << value_bits)).collect();
        assert_eq!(*okvs.decode(&table, &keys), expected);
        let clash = okvs.encode(&[1, 1], &[2, 3], &mut rng);
        assert!(matches!(clash, Err(Error::Unlucky(crate::HashTable::Okvs))));
    }
}

#[test]
fn a_store_looks_uniform_whether_it_is_empty_or_full() {
    let (cells, mut rng) = (Okvs::cells_for(3200), AesPrg::new(&[6; 32]));
    for count in [0, 3200] {
        let (keys, values) = (random_words(&mut rng, count), random_words(&mut rng, count));
        let okvs = Okvs::new(&[7; 32], cells, 67);
        let table = okvs.encode(&keys, &values, &mut rng).unwrap();
        for place in 0..67 {
            let ones = (0..cells).filter(|cell| bit(&table, 67 * cell + place) == 1);
            assert!(ones.count().abs_diff(cells / 2) < 220, "bit {place} of {count} keys");
        }
        assert_ne!(table, okvs.encode(&keys, &values, &mut rng).unwrap());
    }
}

/// The bound for a full table with bands of 128 bits assumes 0.62 bits for each bit of a band.
fn assert_store_failures(keys: usize, trials: usize, widths: &[usize]) {
    let mut rng = AesPrg::new(&[8; 32]);
    for &width in widths {
        let mut okvs = Okvs::new(&[9; 32], Okvs::cells_for(keys), 64);
        okvs.band_bits = width;
        let fails = |_: &usize| {
            let [keys, values] = [(); 2].map(|()| random_words(&mut rng, keys));
            okvs.encode(&keys, &values, &mut rng).is_err()
        };
        let rate = (0..trials).filter(fails).count() as f64 / trials as f64;
        let full_table = (OKVS_LOG2 + 0.62 * (128 - width) as f64).exp2();
        let predicted = -(-full_table * keys as f64 / (3.0 * 17_430.0)).exp_m1();
        assert!(
            predicted / 8.0 < rate && rate < 1.5 * predicted,
            "{rate} for {predicted} at {width}"
        );
    }
}

#[test]
fn stores_with_narrow_bands_fail_as_often_as_bounded() {
    assert_store_failures(2000, 1000, &[20, 24]);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn full_stores_with_narrow_bands_fail_as_often_as_bounded() {
    assert_store_failures(3 * 17_430, 2000, &[28, 32]);
}

#[test]
fn each_capacity_is_the_least_that_overflows_rarely_enough() {
    let ln = Factorials::up_to(1 << 20);
    for bounds in [&[1 << 20; 3][..], &[1 << 20; 10], &[(1 << 14) + 1, 40, 100], &[1 << 16; 2]] {
        let plan = Plan::new(&Settings::new("test", 8), bounds).unwrap();
        let (shards, chance) = (plan.shards as f64, 1.0 / plan.shards as f64);
        for (party, &bound) in bounds.iter().enumerate() {
            let exactly = |count: usize| {
                let misses = (bound - count) as f64 * (-chance).ln_1p();
                (ln.choose(bound, count) + count as f64 * chance.ln() + misses).exp()
            };
            let any_above = |capacity: usize| {
                let tail: f64 = (capacity + 1..=bound).take(2000).map(exactly).sum();
                (bounds.len() as f64 * shards * tail).log2()
            };
            assert!(any_above(plan.capacity(party)) <= -43.0);
            assert!(any_above(plan.capacity(party) - 1) > -43.0);
        }
    }
}

#[test]
fn the_chances_of_failure_sum_to_less_than_two_to_the_minus_40() {
    let sizes = [1, 2, 1000, 1 << 14, (1 << 14) + 1, 699_050, 1 << 20];
    for parties in 2..=10 {
        for (first, others) in sizes.iter().flat_map(|&first| sizes.map(|others| (first, others))) {
            let bounds = Vec::from_iter([first].into_iter().chain([others; 9]).take(parties));
            let plan =
                Plan::new(&Settings::new("test", 8).variant(Variant::SkPaper), &bounds).unwrap();
            // False matches alone come to more than half of their share.
            assert!((-42.0..-40.0).contains(&plan.failure_log2()), "{bounds:?}");
        }
    }
}

#[test]
fn labels_and_tags_grow_with_the_run() {
    let settings = Settings::new("test", 8).variant(Variant::SkPaper);
    for (bounds, lens) in
        [(&[1 << 16; 3][..], (59, 8)), (&[1 << 20; 3], (63, 9)), (&[1 << 20; 10], (67, 9))]
    {
        let plan = Plan::new(&settings, bounds).unwrap();
        assert_eq!((plan.label_bits, plan.tag_len), lens);
    }
}
