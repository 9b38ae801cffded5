//! Polynomials, vectors and matrices, against schoolbook arithmetic on big integers.

use lattice_core::arith::{Modulus, ntt_primes};
use lattice_core::ring::{Coeff, Matrix, Ntt, Poly, Ring, Vector};
use lattice_core::sample::{self, AesPrg};
use lattice_core::subtle::ConstantTimeEq;
use lattice_core::{Backend, Message, ParameterError};
use num_bigint::BigInt;
use proptest::prelude::*;

pub(crate) fn product_of_primes(ring: &Ring) -> BigInt {
    ring.moduli().iter().map(|q| BigInt::from(q.value())).product()
}

pub(crate) fn from_integers(ring: &Ring, integers: &[BigInt]) -> Poly<Coeff> {
    let row = |q: u64| integers.iter().map(move |x| u64::try_from((x % q + q) % q).unwrap());
    let residues: Vec<u64> = ring.moduli().iter().flat_map(|q| row(q.value())).collect();
    Poly::from_residues(ring, &residues).unwrap()
}

/// Integers in `(-Q/2, Q/2)`, the first two at its ends.
fn centred_integers(ring: &Ring, rng: &mut AesPrg) -> Vec<BigInt> {
    let (modulus, mut limbs) = (product_of_primes(ring), vec![0; 4 * ring.degree()]);
    sample::uniform(rng, u64::MAX, &mut limbs);
    let random =
        limbs.chunks(4).map(|limbs| limbs.iter().fold(BigInt::ZERO, |x, &limb| (x << 64) + limb));
    let residues = [BigInt::ZERO, &modulus - 1].into_iter().chain(random.map(|x| x % &modulus));
    residues.map(|x| x - &modulus / 2).take(ring.degree()).collect()
}

/// Coefficient `k` of a negacyclic product.
pub(crate) fn coefficient(a: &[BigInt], b: &[BigInt], k: usize) -> BigInt {
    let term = |i: usize| if i <= k { &a[i] * &b[k - i] } else { -&a[i] * &b[a.len() + k - i] };
    (0..a.len()).map(term).sum()
}

fn schoolbook(a: &[BigInt], b: &[BigInt]) -> Vec<BigInt> {
    (0..a.len()).map(|k| coefficient(a, b, k)).collect()
}

fn rings() -> impl Strategy<Value = Ring> {
    let widths = prop::sample::subsequence(vec![12, 28, 49, 50, 51, 62], 1..=4).prop_shuffle();
    let backend = prop::sample::select(Backend::available().collect::<Vec<_>>());
    (1..=7_u32, widths, backend).prop_map(|(log, widths, backend)| {
        let moduli = widths.into_iter().map(|bits| ntt_primes(bits, 1 << log).next().unwrap());
        Ring::with_backend(1 << log, moduli, backend).unwrap()
    })
}

proptest! {
    #![proptest_config(crate::seeded(96))]

    #[test]
    fn arithmetic_matches_the_schoolbook(ring in rings(), seed: [u8; 32], factor: i128, exponent in 0..1000_usize) {
        let rng = &mut AesPrg::new(&seed);
        let (a, b) = (centred_integers(&ring, rng), centred_integers(&ring, rng));
        let (x, y) = (from_integers(&ring, &a), from_integers(&ring, &b));
        let each = |f: &dyn Fn(&BigInt, &BigInt) -> BigInt| {
            from_integers(&ring, &a.iter().zip(&b).map(|(a, b)| f(a, b)).collect::<Vec<_>>())
        };
        prop_assert_eq!(&x + &y, each(&|a, b| a + b));
        prop_assert_eq!(&x - &y, each(&|a, b| a - b));
        prop_assert_eq!(-x.clone(), each(&|a, _| -a));
        let mut scaled = x.clone();
        scaled.scale(factor);
        prop_assert_eq!(scaled, each(&|a, _| a * factor));

        let mut monomial = vec![BigInt::ZERO; a.len()];
        monomial[exponent % a.len()] = BigInt::from(-1).pow((exponent / a.len()) as u32);
        prop_assert_eq!(x.mul_monomial_vartime(exponent), from_integers(&ring, &schoolbook(&a, &monomial)));

        let product = from_integers(&ring, &schoolbook(&a, &b));
        let (mut sum, y) = (x.clone().into_ntt(), y.into_ntt());
        prop_assert_eq!((&sum * &y).into_coeff(), product.clone());
        sum.add_product(&sum.clone(), &y);
        prop_assert_eq!(sum.into_coeff(), product + &x);
    }

    #[test]
    fn centring_and_lifting_recover_the_integers(ring in rings(), seed: [u8; 32], small: (i128, i8)) {
        let integers = centred_integers(&ring, &mut AesPrg::new(&seed));
        let poly = from_integers(&ring, &integers);
        let fitting: Option<Vec<i128>> = integers.iter().map(|x| x.try_into().ok()).collect();
        prop_assert_eq!(poly.centred().map(|x| x.to_vec()), fitting);

        let other = Ring::new(ring.degree(), [ring.moduli()[0], ntt_primes(40, 128).next().unwrap()]).unwrap();
        prop_assert_eq!(poly.lift(&other), from_integers(&other, &integers));

        let wide = Ring::new(4, ntt_primes(62, 4).take(3)).unwrap();
        let signed = [small.0, small.1.into(), i128::MIN, i128::MAX];
        prop_assert_eq!(Poly::from_signed(&wide, &signed), from_integers(&wide, &signed.map(BigInt::from)));
        prop_assert_eq!(&*Poly::from_signed(&wide, &signed).centred().unwrap(), &signed);
    }

    #[test]
    fn a_changed_encoding_is_refused_or_canonical(ring in rings(), at: prop::sample::Index, flip in 1..=255_u8) {
        let mut bytes = Matrix::expand(&ring, 2, 1, b"").to_bytes();
        *at.get_mut(&mut bytes) ^= flip;
        if let Ok(matrix) = Matrix::from_bytes(&bytes) {
            prop_assert_eq!(matrix.to_bytes(), bytes);
        }
    }
}

#[test]
fn centring_declines_exactly_the_integers_outside_i128() {
    for (bits, primes) in [(50, 3), (50, 32), (62, 32)] {
        let ring = Ring::new(32, ntt_primes(bits, 32).take(primes)).unwrap();
        let half = ring.moduli().iter().map(|q| BigInt::from(q.value())).product::<BigInt>() / 2;
        let edges = [BigInt::from(1) << 127, BigInt::from(1) << 128, half - 1];
        for integer in edges.iter().flat_map(|x: &BigInt| [x - 1, x + 0, x + 1, 1 - x, -x, -1 - x])
        {
            let mut integers = vec![BigInt::ZERO; 32];
            integers[17] = integer;
            let centred = from_integers(&ring, &integers).centred().map(|all| all[17]);
            assert_eq!(centred, i128::try_from(&integers[17]).ok());
        }
    }
}

#[test]
fn small_polynomials_are_the_samplers_values_modulo_every_prime() {
    for primes in [[17, 97], [257, 12289]] {
        let ring = Ring::new(8, primes.map(|q| Modulus::new(q).unwrap())).unwrap();
        let (rng, mut values) = (|| AesPrg::new(&[5; 32]), [0; 8]);
        sample::ternary(&mut rng(), &mut values);
        assert_eq!(
            Poly::ternary(&ring, &mut rng()),
            from_integers(&ring, &values.map(BigInt::from))
        );
        sample::centred_binomial(&mut rng(), 32, &mut values);
        let expected = from_integers(&ring, &values.map(BigInt::from));
        assert_eq!(Poly::centred_binomial(&ring, 32, &mut rng()), expected);
    }
}

#[test]
fn matrices_multiply_from_either_side() {
    let ring = Ring::new(16, ntt_primes(50, 16).take(2)).unwrap();
    let constants = |values: &[i32]| {
        Vector::from_fn(values.len(), |i| Poly::from_signed(&ring, &values[i..=i])).into_ntt()
    };
    let matrix = Matrix::new(vec![constants(&[1, 2, 3]), constants(&[4, 5, -6])]);
    assert_eq!(&matrix * &constants(&[7, 8, 9]), constants(&[50, 14]));
    assert_eq!(&constants(&[10, -1]) * &matrix, constants(&[6, 15, 36]));
    assert_eq!(
        constants(&[1, 2]) - &constants(&[5, 1]) + &-constants(&[1, 1]),
        constants(&[-5, 0])
    );
}

#[test]
fn a_matrix_depends_on_its_seed_shape_and_ring() {
    let primes: Vec<_> = ntt_primes(50, 16).take(2).collect();
    let corner = |primes: &[Modulus], rows, columns, seed: &[u8]| {
        let ring = Ring::new(16, primes.iter().copied()).unwrap();
        Matrix::expand(&ring, rows, columns, seed).rows()[0][0].residues()[0]
    };
    let reference = corner(&primes, 2, 2, b"a");
    assert_eq!(corner(&primes, 2, 2, b"a"), reference);
    assert_ne!(corner(&primes, 2, 2, b"b"), reference);
    assert_ne!(corner(&primes, 3, 2, b"a"), reference);
    assert_ne!(corner(&primes, 2, 3, b"a"), reference);
    assert_ne!(corner(&primes[..1], 2, 2, b"a"), reference);
}

#[test]
fn the_encoding_is_as_documented_and_strict() {
    let ring = Ring::new(2, [Modulus::new(13).unwrap(), Modulus::new(5).unwrap()]).unwrap();
    let mut bytes = Poly::from_signed(&ring, &[-1, 2]).to_bytes();
    let body = "02000000 02000000 0d00000000000000 0500000000000000 2c 14".replace(' ', "");
    assert_eq!(bytes, [b"LTWK\x0apolynomial\x01\x00", &hex::decode(body).unwrap()[..]].concat());

    let refusal = Poly::<Ntt>::from_bytes(&bytes).unwrap_err().to_string();
    assert_eq!(refusal, "wrong domain: expected NTT values");
    *bytes.last_mut().unwrap() = 0x15;
    assert!(Poly::<Coeff>::from_bytes(&bytes).unwrap_err().to_string().contains("not reduced"));
    assert_eq!(Poly::<Coeff>::from_residues(&ring, &[12, 12, 4, 5]).unwrap_err().index, 3);
}

#[test]
fn bad_rings_are_declined() {
    let q = Modulus::new(17).unwrap();
    assert_eq!(Ring::new(4, [q, q]), Err(ParameterError::RepeatedPrime(17)));
    assert_eq!(Ring::new(16, [q]), Err(ParameterError::NoRoot { modulus: 17, degree: 16 }));
    assert!(Ring::new(4, []).is_err() && Ring::new(4, ntt_primes(50, 4)).is_err());
}

#[test]
#[should_panic = "different rings"]
fn rings_do_not_mix() {
    let zero = |q| Poly::<Coeff>::zero(&Ring::new(4, [Modulus::new(q).unwrap()]).unwrap());
    let _ = zero(17) + &zero(41);
}

#[test]
fn coefficients_are_not_printed() {
    let ring = Ring::new(2, ntt_primes(50, 2).take(1)).unwrap();
    let vector = Vector::new(vec![Poly::from_signed(&ring, &[123_456])]);
    assert!(!format!("{vector:?}").contains("123456"));
}

#[test]
fn constant_time_equality_sees_every_entry_and_the_shape() {
    let ring = Ring::new(2, ntt_primes(50, 2).take(1)).unwrap();
    let matrix = |rows: &[&[i8]]| {
        let row = |row: &&[i8]| Vector::from_fn(row.len(), |i| Poly::from_signed(&ring, &[row[i]]));
        Matrix::new(rows.iter().map(row).map(Vector::into_ntt).collect())
    };
    let ours = matrix(&[&[1, 2], &[3, 4]]);
    assert!(bool::from(ours.ct_eq(&ours.clone())));
    let others: [&[&[i8]]; 4] =
        [&[&[0, 2], &[3, 4]], &[&[1, 2], &[3, 0]], &[&[1, 2]], &[&[1], &[3]]];
    for other in others.map(matrix) {
        assert!(!bool::from(ours.ct_eq(&other)) && ours != other);
    }
}
