use num_bigint::BigInt;
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use super::*;
use crate::arith::ntt_primes;

const LEN: usize = 96;

fn residue(x: &BigInt, q: &Modulus) -> u64 {
    ((x % q.value() + q.value()) % q.value()).try_into().unwrap()
}

fn rows(integers: &[BigInt], moduli: &[Modulus]) -> Vec<u64> {
    moduli.iter().flat_map(|q| integers.iter().map(|x| residue(x, q))).collect()
}

/// Centred digits, most of them extreme. The first two integers are the ends of the range.
fn digits(rng: &mut ChaCha8Rng, moduli: &[Modulus]) -> Vec<i64> {
    let mut digit = |half: i64, place: usize| match (place, rng.next_u32() % 8) {
        (0, _) | (2.., 0 | 1) => half,
        (1, _) | (_, 2 | 3) => -half,
        (_, 4) => 0,
        _ => (rng.next_u64() % (2 * half as u64 + 1)) as i64 - half,
    };
    let places = moduli.iter().flat_map(|q| (0..LEN).map(|place| (q.value() as i64 / 2, place)));
    places.map(|(half, place)| digit(half, place)).collect()
}

#[test]
fn every_back_end_matches_big_integers() {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    let cases: [(&[u32], &[u32]); 7] = [
        (&[50, 50], &[50, 50]),
        (&[50, 50, 50, 50], &[28, 50, 3]),
        (&[50], &[4, 49]),
        (&[3, 50, 14], &[50]),
        (&[50, 50], &[51]),
        (&[62, 5, 62], &[62, 3, 50]),
        (&[50; 32], &[50]),
    ];
    for (from, to) in cases {
        let mut primes: Vec<Modulus> = Vec::new();
        for &bits in from.iter().chain(to) {
            primes.push(ntt_primes(bits, 2).find(|q| !primes.contains(q)).unwrap());
        }
        let (from, to) = primes.split_at(from.len());
        let digits = digits(&mut rng, from);
        let horner = |place: usize| {
            let terms = from.iter().zip(digits.chunks(LEN)).rev();
            terms.fold(BigInt::ZERO, |sum, (q, digits)| sum * q.value() + digits[place])
        };
        let integers: Vec<BigInt> = (0..LEN).map(horner).collect();
        let product: BigInt = from.iter().map(|q| BigInt::from(q.value())).product();
        assert_eq!(integers[0], &product / 2);
        let quotients: Vec<BigInt> =
            (0..LEN).map(|i| (rng.next_u64() as i64 >> (i % 64)).into()).collect();
        let dividends: Vec<BigInt> =
            quotients.iter().zip(&integers).map(|(k, rest)| k * &product + rest).collect();

        let residues = rows(&integers, from);
        for backend in Backend::available() {
            let radix = Radix::new(backend, from);
            let mut ours = vec![0; residues.len()];
            radix.digits(&residues, &mut ours, LEN);
            assert!(
                ours.iter().map(|&d| d as i64).eq(digits.iter().copied()),
                "{backend}, {from:?}"
            );

            radix.lift(&residues, &Targets::new(from, from), &mut ours, LEN);
            assert!(ours == residues, "{backend}, {from:?}");
            let mut ours = vec![0; to.len() * LEN];
            radix.lift(&residues, &Targets::new(from, to), &mut ours, LEN);
            assert!(ours == rows(&integers, to), "{backend}, {from:?} to {to:?}");

            let mut ours = rows(&dividends, to);
            radix.divide(&residues, &Divisor::new(from, to), &mut ours, LEN);
            assert!(ours == rows(&quotients, to), "{backend}, {to:?} by {from:?}");
        }
    }
}
