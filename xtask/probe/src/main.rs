//! Runs the code that handles secrets, all of which derive from one seed.
//!
//! Valgrind is told that the seed is undefined memory, so it reports any branch or address that
//! depends on a secret.

mod protocols;
mod union;

use std::hint::black_box;
use std::path::PathBuf;

use lattice_core::Message;
use lattice_core::arith::{Modulus, ntt_primes};
use lattice_core::encryption::{lwe1024, mlwe, regev};
use lattice_core::rand_core::{CryptoRng, Rng};
use lattice_core::ring::{Coeff, Poly, Ring, Window};
use lattice_core::sample::{self, AesPrg, Blake3Prg, Gaussian, ShakePrg};
use lattice_core::subtle::ConstantTimeEq;
use lattice_core::threshold::{
    Ciphertext, Decryption, ExternalProduct, Flooding, Noise, Points, PublicKey, Rgsw, Scheme,
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let mut seed = [7; 32];
    let seed = black_box(&mut seed);
    mark("undefined", seed)?;

    samplers(&mut AesPrg::new(seed));
    samplers(&mut ShakePrg::new(seed));
    samplers(&mut Blake3Prg::new(seed));
    let rng = &mut AesPrg::new(seed);
    gaussians(rng)?;
    for bits in [28, 50, 62] {
        let ring = Ring::new(1024, ntt_primes(bits, 1024).take(2))?;
        residues(black_box(&ring.moduli()[0]), rng);
        polynomials(&ring, rng);
        rotation(&ring, rng)?;
        joint_decryption(&ring, rng)?;
    }
    encryption(rng)?;
    key_exchange(rng)?;
    proof(rng)?;
    union::run(rng)?;
    protocols::run(rng)?;
    planted_leak(seed);
    Ok(())
}

/// Asks the parent to change what Valgrind thinks of some memory, which from here would need
/// `unsafe` code. The parent answers by making the file that the argument names.
fn mark<T>(state: &str, values: &[T]) -> Outcome {
    let done = PathBuf::from(std::env::args_os().nth(1).ok_or("expected a file to wait for")?);
    println!("{state} {:p} {}", values.as_ptr(), size_of_val(values));
    while std::fs::remove_file(&done).is_err() {
        std::hint::spin_loop();
    }
    Ok(())
}

fn samplers(rng: &mut impl CryptoRng) {
    sample::uniform(rng, black_box(12289), black_box(&mut [0; 100]));
    sample::ternary(rng, black_box(&mut [0; 100]));
    sample::boxed(rng, black_box(72), black_box(&mut [0; 100]));
    sample::boxed_i64(rng, black_box(23), black_box(&mut [0; 100]));
    for eta in [2, 6, 21] {
        sample::centred_binomial(rng, black_box(eta), black_box(&mut [0; 100]));
    }
}

fn gaussians(rng: &mut AesPrg) -> Outcome {
    for sigma in [13, 7_555_337_660] {
        Gaussian::new(black_box(sigma))?.fill_i64(rng, black_box(&mut [0; 200]));
    }
    for sigma in [62, 1 << 100] {
        Gaussian::new(black_box(sigma))?.fill(rng, black_box(&mut [0; 200]));
    }
    Ok(())
}

fn residues(q: &Modulus, rng: &mut AesPrg) {
    for _ in 0..100 {
        let wide = i128::from(rng.next_u64()) << 64 | i128::from(rng.next_u64());
        let (a, b) = (q.reduce(wide as u128), q.reduce_signed(!wide));
        black_box([q.add(a, b), q.sub(a, b), q.neg(a), q.mul(a, b), q.inverse(a)]);
        black_box((q.centre(a), q.decompress(q.compress(b, black_box(10)), black_box(10))));
    }
}

fn polynomials(ring: &Ring, rng: &mut AesPrg) {
    let (a, b) = (Poly::<Coeff>::uniform(ring, rng), Poly::ternary(ring, rng));
    black_box((a.ct_eq(&b), a.centred(), a.lift(ring), a.to_secret_bytes()));
    let (mut a, b) = ((-a.mul_monomial_vartime(5) + &b).into_ntt(), b.into_ntt());
    a.scale(rng.next_u64().into());
    a.add_product(&b, &b);
    black_box((a * &b - &b).into_coeff());
}

fn joint_decryption(ring: &Ring, rng: &mut AesPrg) -> Outcome {
    let scheme = Scheme::new(Poly::uniform(ring, rng), Noise::Ternary, 257)?;
    let piece = scheme.key_piece(rng);
    let secret = Poly::from_small(ring, piece.secret()).into_ntt();
    let key = PublicKey::new(scheme, piece.public().clone());
    let mask = key.encrypt_zero(&key.randomness(rng)).mask;
    let flooding = Flooding::Uniform { bits: 72 };
    let decryption = Decryption::new(Window::interleaved(ring, 256, 2)?, 257, flooding)?;
    for points in [Points::consecutive(ring, 3)?, Points::roots_of_unity(ring, 3)?] {
        let key_shares = points.deal(&secret, 2, rng)?;
        let (lagrange, flood) = (points.lagrange(0, &[0, 2])?, decryption.flood(rng));
        let pads = [decryption.pad(0, 2, rng)];
        black_box(decryption.share(&mask, &key_shares[0], &lagrange, &flood, pads));
    }
    Ok(())
}

fn rotation(extended: &Ring, rng: &mut AesPrg) -> Outcome {
    let ring = Ring::new(extended.degree(), [extended.moduli()[0]])?;
    let scheme = Scheme::new(Poly::uniform(extended, rng), Noise::CentredBinomial(21), 1)?;
    let key = PublicKey::new(scheme, Poly::uniform(extended, rng));
    let rotation = Rgsw::encrypt_monomial(&key, &ring, rng.next_u32() as usize, rng);
    let mut ciphertext =
        Ciphertext { body: Poly::uniform(&ring, rng), mask: Poly::uniform(&ring, rng) };
    ExternalProduct::new(&ring, extended).apply(black_box(&mut ciphertext), &rotation);
    Ok(())
}

fn encryption(rng: &mut AesPrg) -> Outcome {
    let mut message = [0; 32];
    rng.fill_bytes(&mut message);

    // Module-LWE expands its public matrix by rejection, so its key stays out of the tracking.
    let parameters =
        mlwe::Parameters::new(Modulus::new(7681)?, 256, 3, 4)?.with_compression(11, 4)?;
    let secret = mlwe::SecretKey::from_seed(&parameters, &[0; 32]);
    black_box(secret.decrypt(&secret.public_key().encrypt(&message, rng)?)?);

    let secret = regev::SecretKey::generate(regev::Parameters::LWE1024, rng);
    black_box(secret.decrypt(&secret.public_key().encrypt(&message, rng)?)?);

    let secret = lwe1024::SecretKey::generate(rng);
    let (ciphertext, _) = secret.public_key().encapsulate(rng);
    black_box(secret.decapsulate_batch(&[ciphertext.as_raw(); 9]));
    Ok(())
}

fn key_exchange(rng: &mut AesPrg) -> Outcome {
    for set in swoosh::ParameterSet::ALL {
        let secret = swoosh::SecretKey::generate_in(set, rng);
        // The public fingerprints decide who takes which role.
        mark("defined", secret.public_key().fingerprint())?;
        let peer = swoosh::SecretKey::from_seed_in(set, &[0; 32]).public_key().clone();
        black_box(secret.derive(b"a", &swoosh::PeerKey::assume_honest(peer), b"b")?);
        black_box(secret.prove(rng));
    }
    Ok(())
}

/// Swoosh's witness is ternary, so this adds wide integers and narrow sums.
fn proof(rng: &mut AesPrg) -> Outcome {
    let (ring, mut witness) = (Ring::new(64, ntt_primes(50, 64).take(2))?, [0; 64]);
    sample::boxed(rng, 90, &mut witness);
    let target = Poly::from_signed(&ring, &witness).into_ntt();
    mark("defined", target.residues())?;
    let mut relation = lattice_proof::Relation::new("probe", b"");
    let unknown = relation.unknown(64, 1 << 90);
    let relation = relation.require(&ring, unknown, &target)?;
    black_box(lattice_proof::prove(&relation, &[&witness], rng)?);
    Ok(())
}

/// A branch and a division that the checks must find, or they are not looking.
#[inline(never)]
fn planted_leak(seed: &[u8; 32]) {
    if u128::from(seed[0]) % black_box(5) == 1 {
        black_box(());
    }
}
