use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use crate::Backend;
use crate::arith::dot::DotPlan;
use crate::arith::{Modulus, Pointwise};

const DEGREE: usize = 16;
/// The least prime, a small one, a 49-bit one, and the two that matter just below 2^50.
const PRIMES: [u64; 5] = [3, 12289, (1 << 49) - 81, (1 << 50) - 16383, (1 << 50) - 27];

/// Compares both products with 128-bit sums. Each closure gives the residue for a slot.
fn check(
    q: u64,
    (rows, columns): (usize, usize),
    mut in_matrix: impl FnMut(usize) -> u64,
    mut in_vector: impl FnMut(usize) -> u64,
) {
    fn draw(count: usize, mut residue: impl FnMut(usize) -> u64) -> Vec<[u64; DEGREE]> {
        (0..count).map(|_| std::array::from_fn(&mut residue)).collect()
    }
    let entries = draw(rows * columns, &mut in_matrix);
    let (left, right) = (draw(rows, &mut in_vector), draw(columns, &mut in_vector));
    let expected = |sums: usize, vector: &[[u64; DEGREE]], strides: [usize; 2]| -> Vec<u64> {
        let sum = |line: usize, slot: usize| {
            let products = vector.iter().enumerate().map(|(term, factor)| {
                let entry = entries[line * strides[0] + term * strides[1]];
                u128::from(entry[slot]) * u128::from(factor[slot])
            });
            (products.sum::<u128>() % u128::from(q)) as u64
        };
        (0..sums * DEGREE).map(|i| sum(i / DEGREE, i % DEGREE)).collect()
    };
    let expected = [expected(columns, &left, [1, columns]), expected(rows, &right, [columns, 1])];

    for backend in Backend::available() {
        let plan = DotPlan::new(Modulus::new(q).unwrap(), DEGREE, backend).unwrap();
        let mut matrix = plan.matrix(rows, columns).unwrap();
        for (i, entry) in entries.iter().enumerate() {
            matrix.set(i / columns, i % columns, entry);
        }
        let [left, right] = [&left, &right].map(|entries| {
            let mut vector = plan.vector(entries.len()).unwrap();
            entries.iter().enumerate().for_each(|(i, entry)| vector.set(i, entry));
            vector
        });
        let mut products = [vec![!0; columns * DEGREE], vec![!0; rows * DEGREE]];
        let [left_product, right_product] = &mut products;
        matrix.mul(&right, right_product);
        assert_eq!(*right_product, expected[1], "{backend}: {rows} × {columns} modulo {q}");
        right_product.fill(!0);
        matrix.mul_both_sides(&left, &right, left_product, right_product);
        assert_eq!(products, expected, "{backend}: {rows} × {columns} modulo {q}");
    }
}

#[test]
fn random_products_match_wide_sums() {
    let [mut a, mut b] = [1, 2].map(ChaCha8Rng::seed_from_u64);
    for q in PRIMES {
        for shape in [(1, 1), (6, 32), (7, 5), (32, 1), (32, 32)] {
            check(q, shape, |_| a.next_u64() % q, |_| b.next_u64() % q);
        }
    }
}

/// Some back ends store a vector times their radix, so the extremes are also divided by it.
#[test]
fn the_largest_sums_of_either_sign_are_exact() {
    for q in PRIMES {
        let modulus = Modulus::new(q).unwrap();
        let extremes = [0, q / 2, q / 2 + 1, q - 1];
        for radix_bits in [0, 52, 64] {
            let unscale = modulus.inverse(modulus.pow(2, radix_bits));
            let in_vector = |slot: usize| modulus.mul(extremes[slot % 4], unscale);
            check(q, (32, 32), |slot| extremes[slot / 4], in_vector);
        }
    }
}

fn check_combinations(q: u64, [count, terms, width]: [usize; 3], mut draw: impl FnMut() -> u64) {
    let [sums, weights, rows] = [count * width, count * terms, terms * width]
        .map(|len| Vec::from_iter((0..len).map(|_| draw())));
    let expected = sums.iter().enumerate().map(|(i, &sum)| {
        let weights = weights[i / width * terms..][..terms].iter();
        let column = rows.iter().skip(i % width).step_by(width);
        let products = weights.zip(column).map(|(&a, &b)| a as u128 * b as u128 % q as u128);
        ((products.sum::<u128>() + sum as u128) % q as u128) as u64
    });
    let expected: Vec<u64> = expected.collect();
    for backend in Backend::available() {
        let (math, mut sums) = (Pointwise::new(Modulus::new(q).unwrap(), backend), sums.clone());
        math.add_combinations(&mut sums, &weights, &rows, width);
        assert_eq!(sums, expected, "{backend}: {count} × {terms} × {width} modulo {q}");
    }
}

#[test]
fn combinations_of_rows_match_wide_sums() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for q in PRIMES.into_iter().chain([(1 << 61) - 1]) {
        for shape in [[1, 1, 8], [2, 0, 8], [3, 31, 24], [4, 32, 8], [6, 70, 16], [5, 33, 13]] {
            check_combinations(q, shape, || rng.next_u64() % q);
        }
        let modulus = Modulus::new(q).unwrap();
        for extreme in [q / 2, q / 2 + 1, q - 1] {
            for radix_bits in [0, 52, 64] {
                // The sums and rows are extreme, and so are the weights once they are stored.
                let weight = modulus.mul(extreme, modulus.inverse(modulus.pow(2, radix_bits)));
                let mut entries =
                    [[extreme; 8], [weight; 8], [weight; 8], [weight; 8], [weight; 8]]
                        .into_iter()
                        .flatten()
                        .chain(std::iter::repeat(extreme));
                check_combinations(q, [1, 32, 8], || entries.next().unwrap());
            }
        }
    }
}

#[test]
fn sizes_that_would_overflow_are_declined() {
    let plan = |q, degree| DotPlan::new(Modulus::new(q).unwrap(), degree, Backend::active());
    assert!(plan((1 << 50) + 55, 8).is_err());
    assert!(plan(17, 4).is_err() && plan(17, 24).is_err());
    let plan = plan(17, 8).unwrap();
    assert!(plan.matrix(33, 1).is_err() && plan.matrix(1, 33).is_err() && plan.vector(0).is_err());
}

/// The back ends would give different sums.
#[test]
#[cfg(debug_assertions)]
#[should_panic = "unreduced input"]
fn an_unreduced_entry_is_caught_in_debug_builds() {
    let plan = DotPlan::new(Modulus::new(17).unwrap(), 8, Backend::active()).unwrap();
    plan.vector(1).unwrap().set(0, &[17; 8]);
}
