//! Tests that need the inner values, or a chosen back end.

use lattice_core::Backend;
use lattice_core::arith::{Modulus, ntt_primes};
use lattice_core::ring::{Poly, Ring};
use lattice_core::sample::{self, AesPrg};

use crate::challenges::Challenges;
use crate::code::Code;
use crate::params::*;
use crate::prover::prove_on;
use crate::shape::Shape;
use crate::verifier::verify_on;
use crate::{Block, Error, Relation, U256, digits};

#[test]
fn digits_reach_exactly_the_integers_within_the_bound() {
    for bound in 1..=129_i16 {
        let (weights, integers) = (digits::weights(bound as u128), Vec::from_iter(-bound..=bound));
        assert_eq!(weights.iter().sum::<u128>(), bound as u128);
        let decompose = |integers: &[i16]| {
            let block = Block { len: integers.len(), bound: bound as u128 };
            digits::decompose(&[block], &[integers], weights.len() * integers.len())
        };
        let digits = decompose(&integers).unwrap_or_else(|error| panic!("{bound}: {error}"));
        assert!(digits.iter().all(|digit| digit.abs() <= 1));
        for (index, &integer) in integers.iter().enumerate() {
            let terms = digits[index..].iter().step_by(integers.len()).zip(&weights);
            assert_eq!(terms.map(|(&digit, &w)| digit as i16 * w as i16).sum::<i16>(), integer);
        }
        for beyond in [bound + 1, -bound - 1] {
            for integers in [[0, beyond], [beyond, 0]] {
                assert_eq!(decompose(&integers).err(), Some(Error::WitnessOutOfBounds));
            }
        }
    }
}

#[test]
fn every_back_end_gives_the_same_bytes() {
    let (mut rng, mut secret) = (AesPrg::new(&[1; 32]), [0; 2048]);
    sample::centred_binomial(&mut rng, 21, &mut secret);
    let proofs = Vec::from_iter(Backend::available().map(|backend| {
        let ring = Ring::with_backend(2048, ntt_primes(50, 2048).take(4), backend).unwrap();
        let (mut relation, code) = (Relation::new("test", b""), Code::new(backend));
        let unknown = relation.unknown(2048, 21);
        let relation =
            relation.require(&ring, unknown, &Poly::from_small(&ring, &secret).into_ntt()).unwrap();
        let proof = prove_on(&code, &relation, &[&secret], &[2; 32]).unwrap();
        assert_eq!(verify_on(&code, &relation, &proof), Ok(()), "{backend}");
        proof
    }));
    assert!(proofs.iter().all(|proof| *proof == proofs[0]));
}

#[test]
fn each_challenge_depends_on_the_statement_and_every_message_before_it() {
    let shape = Shape::new(vec![Block { len: 1, bound: 1 }], &[U256::MAX]).unwrap();
    let challenges = |changed: usize| {
        let input = |index| [u8::from(index == changed); 32];
        let (mut challenges, mut fold) = (Challenges::new(&shape, input(0)), vec![0; 4]);
        sample::uniform(&mut challenges.after_commitment(&input(1)), P, &mut fold);
        let weights = challenges.after_sums(&input(2));
        let combinations = challenges.after_tests(&input(3));
        let columns = challenges.after_combinations(&input(4)).map(|column| column as u64);
        [fold, [weights.linear, weights.cubic].concat(), combinations, columns.into()]
    };
    for changed in 0..5 {
        for (index, (before, after)) in challenges(5).iter().zip(challenges(changed)).enumerate() {
            assert_eq!(*before != after, index + 1 >= changed);
        }
    }
}

fn rank(p: &Modulus, mut rows: Vec<Vec<u64>>) -> usize {
    let mut rank = 0;
    while let Some(row) = rows.pop() {
        let entries = Vec::from_iter(row.into_iter().enumerate().filter(|&(_, x)| x != 0));
        let Some(&(column, pivot)) = entries.first() else { continue };
        let inverse = p.inverse(pivot);
        for other in rows.iter_mut().filter(|other| other[column] != 0) {
            let factor = p.mul(other[column], inverse);
            entries.iter().for_each(|&(k, x)| other[k] = p.sub(other[k], p.mul(factor, x)));
        }
        rank += 1;
    }
    rank
}

/// A mask's coefficients and its pieces' sent entries are linear forms in the pieces. If these are
/// independent, they are jointly uniform.
#[test]
fn the_masks_have_full_rank_given_the_opened_entries() {
    let (code, shape) =
        (Code::active(), Shape::new(vec![Block { len: 1, bound: 1 }], &[U256::MAX]));
    let columns = Challenges::new(&shape.unwrap(), [0; 32]).after_combinations(b"");
    let powers = code.powers(&columns, ROW_LEN);
    for (len, higher) in [(LINEAR_LEN, &Mask::LINEAR[..]), (CUBIC_LEN, &Mask::CUBIC)] {
        let mut forms = vec![vec![0; ROW_LEN * (1 + higher.len())]; QUERIES * higher.len() + len];
        let (entries, coefficients) = forms.split_at_mut(QUERIES * higher.len());
        for k in 0..ROW_LEN {
            coefficients[k][k] = 1;
            for (piece, (_, shift)) in higher.iter().enumerate() {
                let place = (piece + 1) * ROW_LEN + k;
                coefficients[shift + k][place] = 1;
                for (form, &power) in
                    entries[piece * QUERIES..][..QUERIES].iter_mut().zip(powers.of(k))
                {
                    form[place] = power;
                }
            }
        }
        assert_eq!(forms.len(), rank(code.math.modulus(), forms));
    }
}

#[test]
fn no_row_is_evaluated_outside_the_opened_columns() {
    let powers = Code::active().powers(&std::array::from_fn(|query| 100 * query), 2);
    let (opened, padding) = powers.of(1).split_at(QUERIES);
    assert!(!padding.is_empty() && padding.iter().all(|point| opened.contains(point)));
}

/// The manual's table, from the parameters in use.
#[test]
fn each_challenge_has_its_stated_soundness() {
    let (n, k, log_p) = (COLUMNS as f64, ROW_LEN as f64, (P as f64).log2());
    let agreement = ((k * n).sqrt() * 65.0 / 64.0).ceil();
    assert!(agreement == 2214.0 && agreement > (3 * (ROW_LEN - 1)) as f64);
    let list = (n * (agreement - (k - 1.0)) / (agreement * agreement - n * (k - 1.0))).floor();
    assert_eq!(list, 84.0);

    let slack = (k / n).sqrt() / 64.0;
    let distinct = (0..QUERIES).map(|i| ((agreement - 1.0 - i as f64) / (n - i as f64)).log2());
    for (computed, stated) in [
        (list.log2() - f64::from(FOLD_BITS), -132.6),
        (list.log2() - REPEATS as f64 * log_p, -143.6),
        ((k * k / (2.0 * slack).powi(7)).log2() - COMBINATIONS as f64 * log_p, -133.3),
        (distinct.sum(), -129.5),
    ] {
        assert!((computed - stated).abs() < 0.1, "{computed} is not {stated}");
    }
}

#[test]
fn the_columns_are_distinct_points_outside_the_cells() {
    let (code, mut points) = (Code::active(), std::collections::HashSet::new());
    let p = code.math.modulus();
    for coset in 0..COSETS {
        let mut x = std::array::from_fn(|k| u64::from(k == 1));
        code.encode(coset, &mut x);
        assert!(x[..CELLS].iter().all(|&x| p.pow(x, COLUMNS as u64) == P - 1 && points.insert(x)));
    }
}
