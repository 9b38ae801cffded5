//! Products, reduction and rounding against big integers, where random keys never go.

use std::array::from_fn;

use lattice_core::arith::Modulus;
use lattice_core::rand_core::Rng;
use lattice_core::sample::AesPrg;
use num_bigint::BigInt;
use proptest::prelude::*;

use super::support::{ENGINES, Model, integer, packed, seeded, ternary};
use crate::ParameterSet;
use crate::arith::limbs::{Limbs, P};
use crate::expand::Noise;
use crate::params::{DEGREE, NOISE_BYTES, PolyWords, RANK};

const LARGEST_LIMB: i64 = (P / 2) as i64;
/// A vector and an offset, in either set.
const ENOUGH_BYTES: usize = (RANK + 1) * DEGREE * 27;

fn check_product(bytes: &[u8], secret: &Noise) {
    for engine in &*ENGINES {
        let (set, model) = (engine.set, Model::of(engine.set));
        let (public, offset) = bytes.split_at(set.vector_bytes());
        let sums =
            model.schoolbook(public, &ternary(secret)).into_iter().zip(model.integers(offset));
        let expected: Vec<u8> =
            sums.flat_map(|(product, r)| model.coefficient(&(product + r))).collect();

        let (public, secret) = (engine.transform_public(public), engine.transform_secret(secret));
        let mut sum = Limbs::zero();
        sum.unpack(set, offset);
        engine.add_inner_product(&public, &secret, &mut sum);
        assert!(packed(set, &sum) == expected, "set {set}, {}", engine.backend);
    }
}

#[test]
fn a_random_product_matches_the_schoolbook() {
    let mut rng = AesPrg::new(&[1; 32]);
    let (mut bytes, mut secret) = (vec![0; ENOUGH_BYTES], [0; NOISE_BYTES]);
    rng.fill_bytes(&mut bytes);
    rng.fill_bytes(&mut secret);
    check_product(&bytes, &secret);
}

#[test]
fn full_limbs_times_all_plus_one_and_all_minus_one_are_exact() {
    for pairs in [0b0101_0101, 0b1010_1010] {
        check_product(&vec![0xff; ENOUGH_BYTES], &[pairs; NOISE_BYTES]);
    }
}

/// Reduces and rounds up to 256 values, each the sum of a product's limbs and an addend's.
fn check_reduction(set: ParameterSet, values: &[([i64; 6], [i64; 6])]) {
    let (p, model) = (Modulus::new(P).unwrap(), Model::of(set));
    let at = |k: usize| values[k % values.len()];
    let value_of = |limbs: [i64; 6]| {
        limbs[..set.limbs()].iter().rev().fold(BigInt::ZERO, |value, &limb| (value << 36) + limb)
    };
    let product: [PolyWords; 6] = from_fn(|i| from_fn(|k| p.reduce_signed(at(k).0[i].into())));
    let (low, high): (BigInt, BigInt) = ((&model.q - 1) / 4, 3 * (&model.q - 1) / 4);
    for engine in ENGINES.iter().filter(|engine| engine.set == set) {
        let (mut sum, mut bits) = (Limbs(from_fn(|i| from_fn(|k| at(k).1[i] as u64))), [0; 32]);
        engine.backend.vectorise(
            #[inline(always)]
            || sum.add_product(set, p, &product.each_ref()),
        );
        engine.round(&sum, &mut bits);
        for (k, actual) in packed(set, &sum).chunks(model.len).enumerate() {
            let expected = model.coefficient(&(value_of(at(k).0) + value_of(at(k).1)));
            assert_eq!(actual, expected, "{}: {:?}", engine.backend, at(k));
            let in_the_middle = (&low..=&high).contains(&&integer(&expected));
            assert_eq!(bits[k / 8] >> (k % 8) & 1 == 1, in_the_middle, "{:?}", at(k));
        }
    }
}

/// The limbs of a value, of which the top one takes the sign and the excess.
fn limbs_of(set: ParameterSet, value: &BigInt) -> [i64; 6] {
    from_fn(|i| {
        let rest: BigInt = value >> (36 * i);
        let is_top = i + 1 == set.limbs();
        if is_top { rest } else { rest & BigInt::from((1u64 << 36) - 1) }.try_into().unwrap()
    })
}

#[test]
fn reduction_and_rounding_are_right_at_every_edge() {
    for set in ParameterSet::ALL {
        let (q, mut values) = (Model::of(set).q, Vec::new());
        for edge in [BigInt::ZERO, (&q - 1) / 4, 3 * (&q - 1) / 4, set.q_gap().into()] {
            for step in [-1, 0, 1] {
                for multiple in [-8192, -2, -1, 0, 1, 2, 8191] {
                    let value = &edge + step + &q * multiple;
                    values.push((limbs_of(set, &value), [0; 6]));
                    // The same value with no positive limb but the top one, and again with an error.
                    values.push((limbs_of(set, &-&value).map(|limb| -limb), [0; 6]));
                    values.push((limbs_of(set, &(value + 1)), [-1, 0, 0, 0, 0, 0]));
                }
            }
        }
        assert!(values.len() <= DEGREE);
        check_reduction(set, &values);
    }
}

#[test]
fn the_moduli_are_primes_of_the_classes_that_the_fold_needs() {
    for (set, modulo_512) in ParameterSet::ALL.into_iter().zip([257, 69]) {
        let q = Model::of(set).q;
        assert_eq!((integer(&set.q().to_le_bytes()), &q % 512), (q.clone(), modulo_512.into()));
        assert!((2..50).all(|base| BigInt::from(base).modpow(&(&q - 1), &q) == 1.into()));
    }
}

fn limb(largest: i64) -> impl Strategy<Value = i64> {
    prop_oneof![-largest..=largest, Just(largest), Just(-largest), -1..=1i64]
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn any_limbs_reduce_as_big_integers_do(
        values in prop::collection::vec(
            (prop::array::uniform(limb(LARGEST_LIMB)), prop::array::uniform(limb(1 << 36))),
            DEGREE,
        ),
    ) {
        ParameterSet::ALL.into_iter().for_each(|set| check_reduction(set, &values));
    }
}
