//! Keys without noise would also agree, so these tests look for the noise itself.

use super::support::{centred, integers, packed, schoolbook, ternary};
use crate::arith::Engine;
use crate::arith::limbs::Limbs;
use crate::params::{POLY_BYTES, RANK};
use crate::{SecretKey, expand};

/// Checks `u - A s = e` at the given indices of both halves.
fn check_errors(indices: impl IntoIterator<Item = usize>) {
    let (backend, seed) = (Engine::active().backend, [7; 32]);
    let (key, noise) = (SecretKey::from_seed(&seed), expand::noise(backend, &seed));
    let mut matrix = vec![vec![[0; POLY_BYTES]; RANK]; RANK];
    (0..).zip(&mut matrix).for_each(|(row, entries)| expand::matrix_row(backend, row, entries));
    for index in indices {
        let column: Vec<_> = matrix.iter().map(|row| row[index]).collect();
        for (half, line) in [&column, &matrix[index]].into_iter().enumerate() {
            let public = integers(&key.public_key().half(half)[index]);
            let product = schoolbook(line, &noise[2 * half]);
            let found = public.iter().zip(product).map(|(u, product)| centred(&(u - product)));
            let error = &ternary(&noise[2 * half + 1])[256 * index..][..256];
            assert!(found.eq(error.iter().map(|&e| i64::from(e))), "half {half}, index {index}");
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
    let vectors = expand::noise(Engine::active().backend, &[9; 32]).each_ref().map(ternary);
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
    let engine = Engine::active();
    let keys = [1, 2, 3, 4].map(|byte| SecretKey::from_seed(&[byte; 32]));
    let side = |ours: &SecretKey, half: usize, theirs: &SecretKey| {
        let public = engine.transform_public(theirs.public_key().half(1 - half));
        let mut sum = Limbs::zero();
        engine.inner_product(&public, &ours.halves[half], &[0; POLY_BYTES], &mut sum);
        integers(&packed(&sum))
    };
    let mut gaps = Vec::new();
    for left in &keys {
        for right in &keys {
            let sides = side(left, 0, right).into_iter().zip(side(right, 1, left));
            gaps.extend(sides.map(|(a, b)| centred(&(a - b)) as f64));
        }
    }
    let deviation = (gaps.iter().map(|gap| gap * gap).sum::<f64>() / gaps.len() as f64).sqrt();
    assert!((60.0..68.0).contains(&deviation), "the deviation is {deviation}");
}
