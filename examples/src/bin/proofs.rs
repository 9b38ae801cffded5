//! A voter proves that a Ring-LWE ciphertext is well formed and holds only small scores.

use std::error::Error;

use lattice_core::arith::ntt_primes;
use lattice_core::rand_core::CryptoRng;
use lattice_core::ring::{Ntt, Poly, Ring};
use lattice_core::{SecretVec, sample, system_rng};
use lattice_proof::{Message, Proof, Relation, StatementError, prove, verify};

const DEGREE: usize = 2048;
/// The noise is a multiple of this, and the scores lie below it.
const PLAINTEXT_MODULUS: i128 = 65537;
const NOISE: u32 = 21;
const LARGEST_SCORE: u128 = 5;

/// A public key, or a ciphertext.
type Pair = [Poly<Ntt>; 2];

/// What the voter and the verifier both build, from public values alone.
fn well_formed<'a>(
    [a, b]: &'a Pair,
    [mask, body]: &Pair,
    voter: &str,
) -> Result<Relation<'a>, StatementError> {
    let mut relation = Relation::new("example ballot", voter.as_bytes());
    let [r, e1, e2, scores] =
        [1, NOISE.into(), NOISE.into(), LARGEST_SCORE].map(|bound| relation.unknown(DEGREE, bound));
    relation.require(a.ring(), a * r + e1 * PLAINTEXT_MODULUS, mask)?.require(
        a.ring(),
        b * r + e2 * PLAINTEXT_MODULUS + scores,
        body,
    )
}

fn vote(
    key: &Pair,
    voter: &str,
    choices: &[i8],
    rng: &mut impl CryptoRng,
) -> Result<(Pair, Vec<u8>), Box<dyn Error>> {
    let [mut r, mut e1, mut e2, mut scores] = [(); 4].map(|()| SecretVec::<i8>::zeroed(DEGREE));
    sample::ternary(rng, &mut r);
    sample::centred_binomial(rng, NOISE, &mut e1);
    sample::centred_binomial(rng, NOISE, &mut e2);
    scores[..choices.len()].copy_from_slice(choices);

    let lift = |small: &[i8], factor| {
        let mut poly = Poly::from_small(key[0].ring(), small).into_ntt();
        poly.scale(factor);
        poly
    };
    let ciphertext = [
        lift(&r, 1) * &key[0] + &lift(&e1, PLAINTEXT_MODULUS),
        lift(&r, 1) * &key[1] + &lift(&e2, PLAINTEXT_MODULUS) + &lift(&scores, 1),
    ];
    let proof = prove(&well_formed(key, &ciphertext, voter)?, &[&r, &e1, &e2, &scores], rng)?;
    Ok((ciphertext, proof.to_bytes()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (ring, mut rng) = (Ring::new(DEGREE, ntt_primes(50, DEGREE).take(1))?, system_rng());
    // Nothing is decrypted here, so any pair serves as the key.
    let key = [(); 2].map(|()| Poly::uniform_vartime(&ring, &mut rng));

    let (ciphertext, sent) = vote(&key, "alice", &[5, -2, 0, 3], &mut rng)?;
    let proof = Proof::from_bytes(&sent)?;
    verify(&well_formed(&key, &ciphertext, "alice")?, &proof)?;
    println!("Alice's proof of {} bytes holds.", sent.len());

    let copied = verify(&well_formed(&key, &ciphertext, "mallory")?, &proof);
    println!("Mallory copies her ballot, but {}.", copied.expect_err("it names Alice"));
    let excessive = vote(&key, "mallory", &[6], &mut rng);
    println!("Mallory gives a score of 6, but {}.", excessive.expect_err("5 is the most"));
    Ok(())
}
