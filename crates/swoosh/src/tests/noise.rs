//! Keys without noise would also agree, so these tests look for the noise itself.

use super::support::{Model, matrix_lines, packed, ternary};
use crate::arith::Engine;
use crate::arith::limbs::Limbs;
use crate::params::RANK;
use crate::{ParameterSet, SecretKey};

/// Checks `u - A s = e` at the given indices of both halves.
fn check_errors(indices: impl IntoIterator<Item = usize> + Clone) {
    for set in ParameterSet::ALL {
        let (engine, model, seed) = (Engine::active(set), Model::of(set), [7; 32]);
        let (key, noise) = (SecretKey::from_seed_in(set, &seed), engine.oracles().noise(&seed));
        let lines = matrix_lines(engine);
        for index in indices.clone() {
            for (half, line) in lines(index).iter().enumerate() {
                let public =
                    model.integers(&key.public_key().half(half)[index * set.poly_bytes()..]);
                let product = model.schoolbook(line, &ternary(&noise[2 * half]));
                let found =
                    public.iter().zip(product).map(|(u, product)| model.centred(&(u - product)));
                let error = &ternary(&noise[2 * half + 1])[256 * index..][..256];
                assert!(
                    found.eq(error.iter().map(|&e| i64::from(e))),
                    "half {half}, index {index}"
                );
            }
        }
    }
}

#[test]
fn a_public_key_is_the_product_plus_the_error() {
    check_errors([0, 13, 31]);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn every_polynomial_of_a_public_key_is_the_product_plus_the_error() {
    check_errors(0..RANK);
}

#[test]
fn the_four_noise_vectors_are_ternary_and_unrelated() {
    let vectors =
        Engine::active(ParameterSet::Set1).oracles().noise(&[9; 32]).each_ref().map(ternary);
    for (n, vector) in vectors.iter().enumerate() {
        // Each bound is about five deviations wide.
        for (value, expected) in [(-1, 2048), (0, 4096), (1, 2048)] {
            let count = vector.iter().filter(|&&x| x == value).count();
            assert!(count.abs_diff(expected) < 220, "{count} of vector {n} are {value}");
        }
        for other in &vectors[..n] {
            let equal = vector.iter().zip(other).filter(|(a, b)| a == b).count();
            assert!(equal.abs_diff(8192 * 3 / 8) < 220, "{equal} coefficients coincide");
        }
    }
}

#[test]
fn the_two_sides_differ_with_a_deviation_of_64() {
    let set = ParameterSet::Set1;
    let (engine, model) = (Engine::active(set), Model::of(set));
    let keys = [1, 2, 3, 4].map(|byte| SecretKey::from_seed_in(set, &[byte; 32]));
    let side = |ours: &SecretKey, half: usize, theirs: &SecretKey| {
        let public = engine.transform_public(theirs.public_key().half(1 - half));
        let mut sum = Limbs::zero();
        engine.add_inner_product(&public, &ours.halves[half], &mut sum);
        model.integers(&packed(set, &sum))
    };
    let mut gaps = Vec::new();
    for left in &keys {
        for right in &keys {
            let sides = side(left, 0, right).into_iter().zip(side(right, 1, left));
            gaps.extend(sides.map(|(a, b)| model.centred(&(a - b)) as f64));
        }
    }
    let deviation = (gaps.iter().map(|gap| gap * gap).sum::<f64>() / gaps.len() as f64).sqrt();
    assert!((60.0..68.0).contains(&deviation), "the deviation is {deviation}");
}
