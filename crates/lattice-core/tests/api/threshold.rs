use lattice_core::arith::ntt_primes;
use lattice_core::ring::{Coeff, Ntt, Poly, Ring, Scalar, Window};
use lattice_core::sample::{self, AesPrg};
use lattice_core::threshold::{Decryption, Flooding, Noise, Points, PublicKey, Scheme};
use lattice_core::{Backend, ParameterError};
use proptest::prelude::*;

fn ring(degree: usize, primes: usize) -> Ring {
    Ring::new(degree, ntt_primes(50, 8192).take(primes)).unwrap()
}

fn integers(poly: &Poly<Coeff>) -> Vec<i128> {
    poly.centred().unwrap().to_vec()
}

fn schoolbook(a: &[i128], b: &[i8]) -> Vec<i128> {
    let mut product = vec![0; a.len()];
    for (i, a_i) in a.iter().enumerate() {
        for (j, &b_j) in b.iter().enumerate() {
            let sign = if i + j < a.len() { 1 } else { -1 };
            product[(i + j) % a.len()] += sign * a_i * i128::from(b_j);
        }
    }
    product
}

#[test]
fn points_that_vanish_or_meet_modulo_any_prime_are_refused() {
    let ring = ring(2, 3);
    let first_prime = ring.moduli()[0].value();
    for prime in ring.moduli().iter().map(|q| q.value()) {
        let refusal = |points: [u64; 2]| Points::new(&ring, &points).unwrap_err();
        assert_eq!(refusal([0, 1]), ParameterError::ZeroPoint { index: 0, prime: first_prime });
        assert_eq!(refusal([prime, 1]), ParameterError::ZeroPoint { index: 0, prime });
        let repeated = |prime| ParameterError::RepeatedPoint { first: 0, second: 1, prime };
        assert_eq!(refusal([1, 1]), repeated(first_prime));
        assert_eq!(refusal([1, prime + 1]), repeated(prime));
    }
}

#[test]
fn bad_sets_and_thresholds_are_refused() {
    let ring = ring(2, 1);
    let points = Points::consecutive(&ring, 3).unwrap();
    assert_eq!(points.lagrange(0, &[1, 2]), Err(ParameterError::NotOnceInSet(0)));
    assert_eq!(points.lagrange(0, &[0, 1, 1]), Err(ParameterError::NotOnceInSet(1)));
    assert!(points.lagrange(0, &[0, 3]).is_err() && points.lagrange(9, &[0]).is_err());
    assert!(points.interpolate::<Coeff>(&[]).is_err());
    for threshold in [0, 4] {
        let secret = Poly::<Coeff>::zero(&ring);
        assert!(points.deal(&secret, threshold, &mut AesPrg::new(&[0; 32])).is_err());
    }
    assert!(Points::new(&ring, &[]).is_err());
    assert!([0, usize::MAX].iter().all(|&count| Points::consecutive(&ring, count).is_err()));
    assert!(Points::roots_of_unity(&ring, usize::MAX).is_err());
    let vanishing = ring.moduli()[0].value();
    assert!(Scheme::new(Poly::zero(&ring), Noise::Ternary, vanishing).is_err());
    assert!(Scheme::new(Poly::zero(&ring), Noise::CentredBinomial(33), 1).is_err());
    for (scale, bits, is_taken) in [(1, 127, true), (vanishing, 1, false), (1, 128, false)] {
        let (window, flooding) = (Window::head(&ring, 2).unwrap(), Flooding::Uniform { bits });
        assert_eq!(Decryption::new(window, scale, flooding).is_ok(), is_taken);
    }
}

/// Replays the documented order of draws, and sums powers in plain integers.
#[test]
fn shares_are_the_documented_polynomial_at_each_point() {
    for (backend, count) in Backend::available().flat_map(|b| [1, 2, 5, 100].map(|n| (b, n))) {
        let ring = Ring::with_backend(32, ntt_primes(50, 8192).take(2), backend).unwrap();
        let (threshold, length) = (count / 2 + 1, usize::max(count, 2).next_power_of_two());
        let x = Poly::from_signed(&ring.with_degree(length).unwrap(), &[0, 1]).into_ntt();
        let chosen: Vec<u64> = (0..count as u64).map(|i| u64::MAX - 7 * i).collect();
        let cases = [
            (Points::new(&ring, &chosen).unwrap(), vec![&chosen[..]; 2]),
            (Points::roots_of_unity(&ring, count).unwrap(), x.residues().chunks(length).collect()),
        ];
        for (points, xs) in cases {
            let secret = Poly::<Coeff>::uniform(&ring, &mut AesPrg::new(&[1; 32]));
            let shares = points.deal(&secret, threshold, &mut AesPrg::new(&[2; 32])).unwrap();
            assert_eq!(shares.len(), count);
            let mut replay = AesPrg::new(&[2; 32]);
            for (entry, &constant) in secret.residues().iter().enumerate() {
                let q = ring.moduli()[entry / 32].value();
                let mut coefficients = vec![constant; threshold];
                sample::uniform(&mut replay, q, &mut coefficients[1..]);
                for (share, &x) in shares.iter().zip(xs[entry / 32]) {
                    let (q, mut power, mut sum) = (u128::from(q), 1, 0);
                    for &coefficient in &coefficients {
                        sum = (sum + power * u128::from(coefficient)) % q;
                        power = power * u128::from(x) % q;
                    }
                    assert_eq!(u128::from(share.residues()[entry]), sum);
                }
            }
        }
    }
}

#[test]
fn keys_and_ciphertexts_match_the_schoolbook_equations() {
    let (ring, scale, mut rng) = (ring(64, 2), 12289, AesPrg::new(&[3; 32]));
    let a = Poly::<Coeff>::uniform(&ring, &mut rng);
    let sample = |factor: &Poly<Coeff>, secret: &[i8], error: &[i8]| {
        let product = schoolbook(&integers(factor), secret);
        let sum = product.iter().zip(error).map(|(x, &e)| x + i128::from(scale) * i128::from(e));
        Poly::from_signed(&ring, &sum.collect::<Vec<_>>())
    };
    for (noise, bound) in [(Noise::Ternary, 1..=1), (Noise::CentredBinomial(21), 5..=21)] {
        let scheme = Scheme::new(a.clone().into_ntt(), noise, scale).unwrap();
        let piece = scheme.key_piece(&mut rng);
        let b = sample(&a, piece.secret(), piece.error());
        assert_eq!(piece.public().clone().into_coeff(), b);

        let key = PublicKey::new(scheme, piece.public().clone());
        let coins = key.randomness(&mut rng);
        let largest = |values: &[i8]| values.iter().map(|x| x.abs()).max().unwrap();
        assert_eq!([piece.secret(), coins.ephemeral()].map(largest), [1, 1]);
        for error in [piece.error(), coins.mask_error(), coins.body_error()] {
            assert!(bound.contains(&largest(error)));
        }
        let ciphertext = key.encrypt_zero::<Coeff>(&coins);
        assert_eq!(ciphertext.mask, sample(&a, coins.ephemeral(), coins.mask_error()));
        assert_eq!(ciphertext.body, sample(&b, coins.ephemeral(), coins.body_error()));
        assert_eq!(key.encrypt_zero::<Ntt>(&coins).body.into_coeff(), ciphertext.body);

        let last = Ring::new(64, [ring.moduli()[1]]).unwrap();
        let narrow = key.restrict(&last).encrypt_zero::<Coeff>(&coins);
        assert_eq!(narrow.body.residues(), &ciphertext.body.residues()[64..]);
    }
}

#[test]
fn shares_add_up_to_the_flooded_phase_and_hide_their_terms() {
    let (ring, scale, mut rng) = (ring(256, 2), 257, AesPrg::new(&[4; 32]));
    let scheme = Scheme::new(Poly::uniform(&ring, &mut rng), Noise::Ternary, scale).unwrap();
    let piece = scheme.key_piece(&mut rng);
    let secret = Poly::from_small(&ring, piece.secret()).into_ntt();
    let points = Points::roots_of_unity(&ring, 6).unwrap();
    let key_shares = points.deal(&secret, 3, &mut rng).unwrap();
    let key = PublicKey::new(scheme, piece.public().clone());
    let ciphertext = key.encrypt_zero::<Coeff>(&key.randomness(&mut rng));
    let mask = ciphertext.mask.clone().into_ntt();
    let window = Window::interleaved(&ring, 64, 2).unwrap();
    let decryption =
        Decryption::new(window.clone(), scale, Flooding::Uniform { bits: 60 }).unwrap();
    let flat = |parts: &[Poly<Coeff>]| parts.iter().flat_map(integers).collect::<Vec<_>>();

    let set = [5, 0, 3];
    let mut expected = flat(&window.cut(&ciphertext.phase(&secret)));
    assert!(expected.iter().all(|x| x % 257 == 0 && x.abs() < 257 * 513));
    let shares = set.map(|me| {
        let flood = decryption.flood(&mut rng);
        assert!(flood.iter().all(|x| (-1 << 60..1 << 60).contains(x)));
        assert!(flood.iter().any(|&x| x < -7 << 57) && flood.iter().any(|&x| x > 7 << 57));
        expected.iter_mut().zip(flood.iter()).for_each(|(x, flood)| *x -= 257 * flood);
        let pad =
            |&peer: &usize| decryption.pad(me, peer, &mut AesPrg::new(&[(me + peer) as u8; 32]));
        let pads = set.iter().filter(|&&peer| peer != me).map(pad);
        let lagrange = points.lagrange(me, &set).unwrap();
        let share = decryption.share(&mask, &key_shares[me], &lagrange, &flood, pads);

        let mut term = (&mask * &key_shares[me]).into_coeff();
        term.scale_by(&lagrange);
        assert!(flat(&(&share - &window.cut(&term))).iter().all(|x| x.abs() > 1 << 80));
        share
    });
    assert_eq!(flat(&decryption.combine(&window.cut(&ciphertext.body), &shares)), expected);
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn a_threshold_of_shares_gives_the_secret_and_fewer_do_not(
        order in Just(Vec::from_iter(0..12_usize)).prop_shuffle(),
        threshold in 2..=12_usize,
        roots: bool,
        seed: [u8; 32],
    ) {
        let (ring, mut rng) = (ring(4, 3), AesPrg::new(&seed));
        let points = if roots { Points::roots_of_unity } else { Points::consecutive }(&ring, 12)?;
        let secret = Poly::<Ntt>::uniform(&ring, &mut rng);
        let dealt = points.deal(&secret, threshold, &mut rng)?;
        let shares: Vec<_> = order.iter().map(|&index| (index, &dealt[index])).collect();
        prop_assert_eq!(&points.interpolate(&shares[..threshold])?, &secret);
        prop_assert_eq!(&points.interpolate(&shares)?, &secret);
        prop_assert_ne!(&points.interpolate(&shares[..threshold - 1])?, &secret);
    }

    #[test]
    fn small_integers_reduce_like_any_others(values: [i64; 16], shift in 0..64_u32, bits in 8..63_u32) {
        let ring = Ring::new(16, ntt_primes(bits, 16).take(1))?;
        let edge = 1_i64 << (bits - 1);
        for values in [values.map(|x| x >> shift), [edge - 1; 16], [edge; 16], [-edge; 16], [!edge; 16]] {
            prop_assert_eq!(Poly::from_small(&ring, &values), Poly::from_signed(&ring, &values));
            let bytes = values.map(|x| x as i8);
            prop_assert_eq!(Poly::from_small(&ring, &bytes), Poly::from_signed(&ring, &bytes));
        }
    }

    #[test]
    fn small_integers_add_like_any_others(seed: [u8; 32], len in 0..=2048_usize, shift in 0..64_u32, factor: i128) {
        let (ring, rng) = (ring(2048, 2), &mut AesPrg::new(&seed));
        let values = Vec::from_iter((0..len).map(|_| lattice_core::rand_core::Rng::next_u64(rng) as i64 >> shift));
        let (start, term) = (Poly::uniform(&ring, rng), Poly::from_signed(&ring, &values));
        prop_assert_eq!(&Poly::from_small(&ring, &values), &term);
        let (mut ours, mut expected) = (start.clone(), start + &term);
        ours.add_small(&values);
        prop_assert_eq!(&ours, &expected);
        ours.add_scaled_small(&values, &Scalar::new(&ring, factor));
        expected.add_scaled(&term, &Scalar::new(&ring, factor));
        prop_assert_eq!(ours, expected);
    }

    #[test]
    fn rotations_and_scalars_match_integers(a: [i32; 32], b: [i32; 32], exponent in 0..128_usize, c: i32) {
        let ring = ring(32, 2);
        let mut monomial = [0; 32];
        monomial[exponent % 32] = if exponent % 64 < 32 { 1 } else { -1 };
        let rotated = schoolbook(&b.map(i128::from), &monomial);
        let expected = (0..32).map(|i| i128::from(a[i]) + rotated[i] + i128::from(b[i]) * i128::from(c));

        let (mut sum, other) = (Poly::from_small(&ring, &a), Poly::from_small(&ring, &b));
        sum.add_rotation_vartime(&other, exponent);
        sum.add_scaled(&other, &Scalar::new(&ring, c.into()));
        prop_assert_eq!(integers(&sum), expected.collect::<Vec<_>>());
    }

    #[test]
    fn a_window_keeps_its_coefficients_and_drops_the_rest(values: [i32; 32], parts in 1..=4_usize) {
        let ring = ring(32, 2);
        let poly = Poly::from_small(&ring, &values);
        let through = |window: Window| integers(&window.embed(&window.cut(&poly)));
        let only = |kept: &dyn Fn(usize) -> bool| {
            (0..32).map(|i| if kept(i) { values[i].into() } else { 0 }).collect::<Vec<i128>>()
        };
        prop_assert_eq!(through(Window::interleaved(&ring, 8, parts)?), only(&|i| i % 4 < parts));
        prop_assert_eq!(through(Window::head(&ring, 1 << parts)?), only(&|i| i < 1 << parts));
        prop_assert!(Window::interleaved(&ring, 8, 5).is_err() && Window::head(&ring, 64).is_err());
    }
}
