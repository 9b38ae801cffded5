use lattice_core::arith::{Modulus, ntt_primes};
use lattice_core::rand_core::Rng;
use lattice_core::ring::{Ntt, Poly, Ring};
use lattice_core::sample::AesPrg;
use lattice_core::threshold::{Ciphertext, ExternalProduct, Noise, PublicKey, Rgsw, Scheme};
use lattice_core::{Backend, DecodeError, Reader, Writer};
use num_bigint::BigInt;
use sha2::{Digest, Sha256};

use crate::ring::{coefficient, from_integers, product_of_primes};

/// The rings of `Q` and `QP`, from the widths of their primes.
fn rings(backend: Backend, degree: usize, q: &[u32], p: &[u32]) -> (Ring, Ring) {
    let mut primes: Vec<Modulus> = Vec::new();
    for &bits in q.iter().chain(p) {
        primes.push(ntt_primes(bits, degree).find(|prime| !primes.contains(prime)).unwrap());
    }
    let ring = |primes: &[Modulus]| Ring::with_backend(degree, primes.to_vec(), backend).unwrap();
    (ring(&primes[..q.len()]), ring(&primes))
}

/// A key of some parties, and its secret in `ring`.
fn key(ring: &Ring, extended: &Ring, parties: usize, rng: &mut AesPrg) -> (PublicKey, Poly<Ntt>) {
    let scheme = Scheme::new(Poly::uniform(extended, rng), Noise::CentredBinomial(21), 1).unwrap();
    let (mut b, mut secret) = (Poly::zero(extended), Poly::zero(ring));
    for _ in 0..parties {
        let piece = scheme.key_piece(rng);
        b += piece.public();
        secret += &Poly::from_small(ring, piece.secret());
    }
    (PublicKey::new(scheme, b), secret.into_ntt())
}

fn to_bytes(rgsw: &Rgsw) -> Vec<u8> {
    let mut writer = Writer::new();
    rgsw.write(&mut writer);
    writer.finish()
}

fn centre(x: &BigInt, modulus: &BigInt) -> BigInt {
    let half = modulus / 2;
    ((x + &half) % modulus + modulus) % modulus - half
}

/// Integers in `(-modulus/2, modulus/2)`, half of them at its ends.
fn draw(degree: usize, modulus: &BigInt, rng: &mut AesPrg) -> Vec<BigInt> {
    let integer = |_| match rng.next_u32() % 4 {
        0 => modulus / 2,
        1 => modulus / -2,
        _ => centre(&(0..6).fold(BigInt::ZERO, |x, _| (x << 64) + rng.next_u64()), modulus),
    };
    (0..degree).map(integer).collect()
}

#[test]
fn the_product_matches_big_integers_on_every_back_end() {
    let rng = &mut AesPrg::new(&[1; 32]);
    let shapes: [(usize, &[u32], &[u32]); 5] = [
        (64, &[50, 50], &[50, 50]),
        (512, &[50], &[28]),
        (32, &[28, 50, 40], &[49]),
        (64, &[62, 20], &[55, 62]),
        (2, &[13], &[50, 11]),
    ];
    for (degree, q, p) in shapes {
        let (ring, extended) = rings(Backend::PORTABLE, degree, q, p);
        let (small, large) = (product_of_primes(&ring), product_of_primes(&extended));
        let special = &large / &small;
        let [body, mask] = [(); 2].map(|()| draw(degree, &small, rng));
        let matrix = [(); 4].map(|()| draw(degree, &large, rng));
        let expected = [0, 1].map(|half| {
            let coefficient = |k| {
                let y =
                    coefficient(&body, &matrix[half], k) + coefficient(&mask, &matrix[2 + half], k);
                (&y - centre(&y, &special)) / &special
            };
            from_integers(&ring, &(0..degree).map(coefficient).collect::<Vec<_>>())
        });
        let mut writer = Writer::new();
        matrix
            .iter()
            .for_each(|entry| from_integers(&extended, entry).into_ntt().write(&mut writer));
        let bytes = writer.finish();

        for backend in Backend::available() {
            let (ring, extended) = rings(backend, degree, q, p);
            let mut product = ExternalProduct::new(&ring, &extended);
            let mut plain =
                Ciphertext { body: from_integers(&ring, &body), mask: from_integers(&ring, &mask) };
            let mut packed = plain.clone();
            product.apply(&mut plain, &Rgsw::read(&extended, &mut Reader::new(&bytes)).unwrap());
            product.apply_packed(&mut packed, &mut Reader::new(&bytes)).unwrap();
            assert!(plain == packed, "{backend}, {extended:?}");
            assert!([plain.body, plain.mask] == expected, "{backend}, {extended:?}");
        }
    }
}

#[test]
fn a_monomial_is_encrypted_like_any_message() {
    let (ring, extended) = rings(Backend::active(), 32, &[50, 28], &[50]);
    let (key, _) = key(&ring, &extended, 1, &mut AesPrg::new(&[2; 32]));
    for exponent in (0..66).chain([usize::MAX]) {
        let mut coefficients = [0_i8; 32];
        coefficients[exponent % 32] = if exponent % 64 < 32 { 1 } else { -1 };
        let message = Poly::from_signed(&ring, &coefficients).into_ntt();
        assert_eq!(
            Rgsw::encrypt_monomial(&key, &ring, exponent, &mut AesPrg::new(&[3; 32])),
            Rgsw::encrypt(&key, &message, &mut AesPrg::new(&[3; 32])),
        );
    }
}

#[test]
fn a_product_multiplies_the_phase_by_the_message() {
    let rng = &mut AesPrg::new(&[4; 32]);
    let (ring, extended) = rings(Backend::active(), 256, &[50, 50], &[50, 50]);
    let (key, secret) = key(&ring, &extended, 1, rng);
    let mut ciphertext =
        Ciphertext { body: Poly::uniform(&ring, rng), mask: Poly::uniform(&ring, rng) };
    let message = Poly::ternary(&ring, rng).into_ntt();
    let expected = (ciphertext.phase(&secret).into_ntt() * &message).into_coeff();
    ExternalProduct::new(&ring, &extended)
        .apply(&mut ciphertext, &Rgsw::encrypt(&key, &message, rng));
    let noise = (ciphertext.phase(&secret) - &expected).centred().unwrap();
    assert!(noise.iter().all(|e| e.abs() < 1 << 12));
}

#[test]
fn a_chain_of_rotations_has_the_predicted_noise_and_the_same_bits_everywhere() {
    const GOLDEN: &str = "d7d3c77b1bafa5f178e84e84697ef98b2a734849ffd7a6d3bf988a0ae082b00e";
    let (degree, parties, rotations) = (8192, 5, 17);
    for backend in Backend::available() {
        let rng = &mut AesPrg::new(&[5; 32]);
        let (ring, extended) = rings(backend, degree, &[50, 50], &[50, 50]);
        let (key, secret) = key(&ring, &extended, parties, rng);
        let mut expected = Poly::uniform(&ring, rng);
        let mut ciphertext = key.restrict(&ring).encrypt_zero(&key.randomness(rng));
        ciphertext.body += &expected;
        let (mut product, mut digest) = (ExternalProduct::new(&ring, &extended), Sha256::new());
        for _ in 0..rotations {
            let exponent = rng.next_u32() as usize;
            let bytes = to_bytes(&Rgsw::encrypt_monomial(&key, &ring, exponent, rng));
            product.apply_packed(&mut ciphertext, &mut Reader::new(&bytes)).unwrap();
            expected = expected.mul_monomial_vartime(exponent);
            digest.update(&bytes);
        }
        let noise = (ciphertext.phase(&secret) - &expected).centred().unwrap();
        let variance = noise.iter().map(|&e| (e as f64).powi(2)).sum::<f64>() / degree as f64;
        let predicted = degree as f64 * (7.0 * (rotations * parties) as f64 / 3.0).sqrt();
        assert!((variance.sqrt() / predicted).log2().abs() < 0.1, "{variance}, {predicted}");

        let mut writer = Writer::new();
        ciphertext.body.write(&mut writer);
        ciphertext.mask.write(&mut writer);
        digest.update(writer.finish());
        assert_eq!(hex::encode(digest.finalize()), GOLDEN, "{backend}");
    }
}

#[test]
fn products_and_checks_allocate_nothing() {
    let rng = &mut AesPrg::new(&[6; 32]);
    let (ring, extended) = rings(Backend::active(), 1024, &[50, 50], &[50, 50]);
    let rgsw = Rgsw::encrypt_monomial(&key(&ring, &extended, 1, rng).0, &ring, 1, rng);
    let (bytes, mut ciphertext) = (to_bytes(&rgsw), Ciphertext::zero(&ring));
    let mut product = ExternalProduct::new(&ring, &extended);
    // The first builds the rings' tables.
    product.apply(&mut ciphertext, &rgsw);
    let usage = allocation_counter::measure(|| {
        product.apply(&mut ciphertext, &rgsw);
        Rgsw::check(&extended, &mut Reader::new(&bytes)).unwrap();
        product.apply_packed(&mut ciphertext, &mut Reader::new(&bytes)).unwrap();
    });
    assert_eq!(usage.count_total, 0);
}

#[test]
fn all_three_readers_refuse_the_same_bytes() {
    for (degree, places) in [(2048, &[0, 255, 256, 1029, 2047][..]), (2, &[0, 1, 2])] {
        let (ring, extended) = rings(Backend::active(), degree, &[50], &[50]);
        let mut product = ExternalProduct::new(&ring, &extended);
        let mut verdict = |bytes: &[u8]| {
            let verdict = Rgsw::read(&extended, &mut Reader::new(bytes)).map(drop);
            assert_eq!(Rgsw::check(&extended, &mut Reader::new(bytes)).map(drop), verdict);
            let mut ciphertext = Ciphertext::zero(&ring);
            assert_eq!(product.apply_packed(&mut ciphertext, &mut Reader::new(bytes)), verdict);
            verdict
        };
        let len = Rgsw::encoded_len(&extended);
        assert!(matches!(verdict(&vec![0; len - 1]), Err(DecodeError::Truncated { .. })));
        for (row, &place) in (0..8).flat_map(|row| places.iter().map(move |place| (row, place))) {
            // Past a row's last value lie stray bits.
            let q = extended.moduli()[row % 2].value();
            let cases =
                if place < degree { [(q - 1, true), (q, false)] } else { [(0, true), (1, false)] };
            for (value, valid) in cases {
                let mut bytes = vec![0; len];
                for bit in (0..50).filter(|bit| value >> bit & 1 == 1) {
                    let at = row * len + 50 * place + bit;
                    bytes[at / 8] |= 1 << (at % 8);
                }
                assert_eq!(verdict(&bytes).is_ok(), valid, "row {row}, place {place}");
            }
        }
    }
}

#[test]
#[should_panic(expected = "further primes")]
fn the_extended_ring_must_start_with_the_ring() {
    let (_, extended) = rings(Backend::active(), 8, &[50], &[50]);
    ExternalProduct::new(&Ring::new(8, [extended.moduli()[1]]).unwrap(), &extended);
}

#[test]
fn products_work_on_a_small_stack() {
    let work = || {
        for backend in Backend::available() {
            let rng = &mut AesPrg::new(&[7; 32]);
            let (ring, extended) = rings(backend, 1024, &[50, 50], &[50, 50]);
            let (key, secret) = key(&ring, &extended, 1, rng);
            let bytes = to_bytes(&Rgsw::encrypt_monomial(&key, &ring, 1024, rng));
            let mut ciphertext = Ciphertext::zero(&ring);
            ciphertext.body = Poly::from_signed(&ring, &[1_i64 << 40]);
            let mut product = ExternalProduct::new(&ring, &extended);
            product.apply_packed(&mut ciphertext, &mut Reader::new(&bytes)).unwrap();
            assert_eq!((ciphertext.phase(&secret).centred().unwrap()[0] + (1 << 39)) >> 40, -1);
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}
