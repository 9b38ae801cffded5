//! Every width and bound, recomputed another way for every allowed threshold and group.

use num_bigint::BigUint;

use crate::params::BGV_DEGREE;
use crate::proof::{Bound, Shape};
use crate::{Budget, Parameters, ProofKind, RingSize};

fn all() -> impl Iterator<Item = (u16, u16, Budget)> {
    let groups = (2..=32).flat_map(|n| (2..=n).map(move |t| (t, n)));
    groups.flat_map(|(t, n)| Budget::ALL.iter().map(move |&budget| (t, n, budget)))
}

fn allowed() -> impl Iterator<Item = Parameters> {
    let in_ring = |(t, n, budget), ring| Parameters::with_ring(t, n, budget, ring).ok();
    all().flat_map(move |set| RingSize::ALL.iter().filter_map(move |&ring| in_ring(set, ring)))
}

/// The least `x` with `denominator · x² ≥ square`, by bisection.
fn least_root(square: BigUint, denominator: u32) -> u64 {
    let is_short = |x: u64| BigUint::from(x).pow(2) * denominator < square;
    (0..60).rev().fold(0, |x, bit| if is_short(x | 1 << bit) { x | 1 << bit } else { x }) + 1
}

fn gamma_bits(statement: ProofKind, parameters: Parameters, block: usize) -> u32 {
    Shape::of(statement, parameters).blocks[block].bits
}

#[test]
fn widths_and_bounds_match_big_integers() {
    for (t, n, budget) in all() {
        let derive = |degree: u64, kappa: u64, rho: u64| {
            let runs = BigUint::from(budget.signatures()) * (n - t + 1);
            let nonce = 13 * kappa * least_root(runs, 1);
            let norm = |percent: u64, width: u64| {
                least_root((BigUint::from(width) * percent).pow(2) * 2_u8 * degree, 10_000)
            };
            let per_signer = 2 * norm(550, nonce) + norm(115, rho);
            (nonce, u64::from(t) * per_signer + 2 * u64::from(n) * kappa * norm(550, 13))
        };
        let (small, large) = (derive(1024, 23, 26_215), derive(2048, 20, 53_687_092));
        let fits = small.1 <= 56_500_000;
        assert!(large.1 <= 250_000_000_000_000);
        match budget {
            Budget::One => assert!(fits),
            Budget::Year => assert!(fits || n > 10),
            Budget::Max => assert!(!fits),
        }
        let ours = Parameters::new(t, n, budget).unwrap();
        assert_eq!(ours.ring() == RingSize::Small, fits);
        assert_eq!((ours.nonce_width(), ours.signature_bound()), if fits { small } else { large });
        assert_eq!(Parameters::with_ring(t, n, budget, RingSize::Small).is_ok(), fits);
    }
    let three_of_five = Budget::ALL.iter().map(|&budget| Parameters::new(3, 5, budget).unwrap());
    assert_eq!(
        three_of_five.map(|p| (p.nonce_width(), p.signature_bound())).collect::<Vec<_>>(),
        [(598, 5_730_271), (10_166, 20_019_211), (7_555_337_660, 15_968_728_163_036)]
    );
}

#[test]
fn every_mask_is_the_least_that_passes_three_attempts_in_five() {
    use ProofKind::*;
    for parameters in allowed() {
        let (t, n) = (u128::from(parameters.threshold()), u128::from(parameters.parties()));
        let ring = parameters.constants();
        let (m, pair, l) = (BGV_DEGREE as u128, 2 * ring.degree as u128, ring.repetitions as u128);
        for (statement, witnesses, count, betas) in [
            (Key, 1, l * 5 * m, vec![1]),
            (Degree, n - t + 1, l * 3 * m, vec![1 << t]),
            (Opening, 1, l * 3 * m, vec![n]),
            (Piece, 1, 132 * (2 * m + pair), vec![1, 1]),
            (Encryption, 1, l * 2 * m, vec![1]),
            (Nonce, 1, 132 * (2 * m + pair), vec![1, 1]),
            (Decryption, 1, l * (6 * m + pair), vec![n, t, 16 * ring.flooding_width]),
        ] {
            let shape = Shape::of(statement, parameters);
            for (block, beta) in shape.blocks.iter().zip(betas) {
                assert!(matches!(block.bound, Bound::Boxed { beta: ours } if ours == beta));
                let (gamma, least) = (1_u128 << block.bits, 2 * witnesses * beta * count);
                assert!(least <= gamma && gamma < 2 * least, "{statement:?}, {parameters}");
                assert!(block.bits < if statement == Decryption { 127 } else { 62 });
            }
        }
        assert_eq!([Key, Piece, Encryption].map(|s| gamma_bits(s, parameters, 0)), [20, 23, 19]);
    }
}

#[test]
fn challenge_spaces_have_128_bits() {
    let choose =
        |n: usize, k: usize| (0..k).fold(BigUint::from(1_u8), |c, i| c * (n - i) / (i + 1));
    assert!(choose(132, 66).bits() > 128);
    for ring in RingSize::ALL.iter().map(|ring| ring.constants()) {
        assert!(BigUint::from(2 * ring.degree).pow(ring.repetitions as u32).bits() > 128);
        assert!((choose(ring.degree, ring.challenge_weight) << ring.challenge_weight).bits() > 170);
    }
}

/// The largest coefficient of `2x` that a relaxed proof allows.
fn slack(statement: ProofKind, parameters: Parameters, block: usize) -> f64 {
    2.0 * parameters.constants().degree as f64
        * f64::from(gamma_bits(statement, parameters, block)).exp2()
}

/// A bound on the norm of the decryption noise that involves honest secrets, with `t - 1` cheaters
/// at the limit of their proofs. An honest sum of ternary polynomials stretches no vector by more
/// than ten times its usual factor, except with probability 2^-128.
fn noise_bound(parameters: Parameters) -> f64 {
    let (t, n) = (f64::from(parameters.threshold()), f64::from(parameters.parties()));
    let kappa = parameters.constants().challenge_weight as f64;
    let product = |terms: f64, other: f64| 10.0 * BGV_DEGREE as f64 * (terms / 1.5).sqrt() * other;
    let exact = 2.0 * f64::from(gamma_bits(ProofKind::Piece, parameters, 0)).exp2();
    let their_x = slack(ProofKind::Encryption, parameters, 0) + 2.0 * kappa * exact;
    let (their_key, honest) = (slack(ProofKind::Key, parameters, 0), n - t + 1.0);
    let key_times_x = product(honest, t * their_x);
    let x_times_key = kappa * product(honest, t * their_key) + product(1.0, t * their_key);
    2.0 * (key_times_x + x_times_key)
}

#[test]
fn flooding_hides_the_noise_and_q_has_room_for_it() {
    for parameters in allowed() {
        let (t, n) = (f64::from(parameters.threshold()), f64::from(parameters.parties()));
        let ring = parameters.constants();
        // Rényi's divergence of order 256 between Gaussians a distance apart, over all runs.
        let runs = (n - t + 1.0) * parameters.budget().signatures() as f64;
        let divergence =
            runs * 128.0 * (noise_bound(parameters) / ring.flooding_width as f64).powi(2);
        assert!(divergence.log2() < -16.0, "{parameters}: 2^{}", divergence.log2());

        // Every party at the limit of every proof, with all signs aligned.
        let x = 2.0 * (ring.challenge_weight as f64 * n + t) * 24_f64.exp2();
        let noise = 4.0 * BGV_DEGREE as f64 * n * slack(ProofKind::Key, parameters, 0) * x;
        let largest =
            ring.modulus as f64 * (t * slack(ProofKind::Decryption, parameters, 2) + noise);
        let q: f64 = ring.bgv_primes.iter().map(|&prime| prime as f64).product();
        assert!(4.0 * largest < q && 4 * parameters.signature_bound() < ring.modulus);
    }
}
