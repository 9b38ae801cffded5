//! Products, reduction and rounding against big integers, where random keys never go.

use std::array::from_fn;

use lattice_core::arith::Modulus;
use lattice_core::rand_core::Rng;
use lattice_core::sample::AesPrg;
use num_bigint::BigInt;
use proptest::prelude::*;

use super::support::{ENGINES, coefficient, integer, integers, packed, q, schoolbook, seeded};
use crate::arith::limbs::{Limbs, P};
use crate::expand::Noise;
use crate::params::{DEGREE, NOISE_BYTES, POLY_BYTES, PolyBytes, PolyWords, RANK};

const LARGEST_LIMB: i64 = (P / 2) as i64;

fn check_product(public: &[PolyBytes], secret: &Noise, offset: &PolyBytes) {
    let sums = schoolbook(public, secret).into_iter().zip(integers(offset));
    let expected: Vec<u8> = sums.flat_map(|(product, r)| coefficient(&(product + r))).collect();
    for engine in &*ENGINES {
        let (public, secret) = (engine.transform_public(public), engine.transform_secret(secret));
        let mut sum = Limbs::zero();
        engine.inner_product(&public, &secret, offset, &mut sum);
        assert!(packed(&sum) == *expected, "{}", engine.backend);
    }
}

#[test]
fn a_random_product_matches_the_schoolbook() {
    let mut rng = AesPrg::new(&[1; 32]);
    let (mut polys, mut secret) = (vec![[0; POLY_BYTES]; RANK + 1], [0; NOISE_BYTES]);
    rng.fill_bytes(polys.as_flattened_mut());
    rng.fill_bytes(&mut secret);
    check_product(&polys[..RANK], &secret, &polys[RANK]);
}

#[test]
fn full_limbs_times_all_plus_one_and_all_minus_one_are_exact() {
    for pairs in [0b0101_0101, 0b1010_1010] {
        check_product(&vec![[0xff; POLY_BYTES]; RANK], &[pairs; NOISE_BYTES], &[0xff; POLY_BYTES]);
    }
}

/// Reduces and rounds up to 256 values, each the sum of a product's limbs and an addend's.
fn check_reduction(values: &[([i64; 6], [i64; 6])]) {
    let p = Modulus::new(P).unwrap();
    let at = |k: usize| values[k % values.len()];
    let product: [PolyWords; 6] = from_fn(|i| from_fn(|k| p.reduce_signed(at(k).0[i].into())));
    let (low, high): (BigInt, BigInt) = ((q() - 1) / 4, 3 * (q() - 1) / 4);
    for engine in &*ENGINES {
        let (mut sum, mut bits) = (Limbs(from_fn(|i| from_fn(|k| at(k).1[i] as u64))), [0; 32]);
        engine.backend.vectorise(
            #[inline(always)]
            || {
                sum.add_product(p, product.each_ref());
                sum.round(&mut bits);
            },
        );
        for (k, actual) in packed(&sum).chunks(27).enumerate() {
            let expected = coefficient(&(value_of(at(k).0) + value_of(at(k).1)));
            assert_eq!(actual, expected, "{}: {:?}", engine.backend, at(k));
            let in_the_middle = (&low..=&high).contains(&&integer(&expected));
            assert_eq!(bits[k / 8] >> (k % 8) & 1 == 1, in_the_middle, "{:?}", at(k));
        }
    }
}

fn value_of(limbs: [i64; 6]) -> BigInt {
    limbs.iter().rev().fold(BigInt::ZERO, |value, &limb| (value << 36) + limb)
}

/// The limbs of a value, of which the top one takes the sign and the excess.
fn limbs_of(value: &BigInt) -> [i64; 6] {
    from_fn(|i| {
        let rest: BigInt = value >> (36 * i);
        if i < 5 { rest & BigInt::from((1u64 << 36) - 1) } else { rest }.try_into().unwrap()
    })
}

#[test]
fn reduction_and_rounding_are_right_at_every_edge() {
    let edges: [BigInt; 4] = [BigInt::ZERO, (q() - 1) / 4, 3 * (q() - 1) / 4, BigInt::from(255)];
    let mut values = Vec::new();
    for edge in edges {
        for step in [-1, 0, 1] {
            for multiple in [-8192, -2, -1, 0, 1, 2, 8191] {
                let value = &edge + step + q() * multiple;
                values.push((limbs_of(&value), [0; 6]));
                // The same value with no positive limb but the top one, and again with an error.
                values.push((limbs_of(&-&value).map(|limb| -limb), [0; 6]));
                values.push((limbs_of(&(value + 1)), [-1, 0, 0, 0, 0, 0]));
            }
        }
    }
    assert!(values.len() <= DEGREE);
    check_reduction(&values);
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
        check_reduction(&values);
    }
}
