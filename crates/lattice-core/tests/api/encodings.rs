use std::fmt::Debug;

use lattice_core::arith::{Modulus, ntt_primes};
use lattice_core::encryption::regev::Parameters;
use lattice_core::encryption::{lwe1024, mlwe, regev};
use lattice_core::ring::{Coeff, Matrix, Ntt, Poly, Ring, Vector};
use lattice_core::sample::AesPrg;
use lattice_core::{Backend, DecodeError, Message};
use sha2::{Digest, Sha256};

fn kem_values() -> (lwe1024::SecretKey, lwe1024::Ciphertext) {
    let secret = lwe1024::SecretKey::from_seed(&[0; 32]);
    let (ciphertext, _) = secret.public_key().encapsulate(&mut AesPrg::new(&[1; 32]));
    (secret, ciphertext)
}

fn regev_values(parameters: Parameters) -> (regev::SecretKey, regev::Ciphertext) {
    let secret = regev::SecretKey::from_seed(parameters, &[0; 32]);
    let message: Vec<u8> = (0..parameters.message_len()).map(|i| i as u8).collect();
    let ciphertext = secret.public_key().encrypt(&message, &mut AesPrg::new(&[1; 32])).unwrap();
    (secret, ciphertext)
}

fn mlwe_values(parameters: &mlwe::Parameters) -> (mlwe::SecretKey, mlwe::Ciphertext) {
    let secret = mlwe::SecretKey::from_seed(parameters, &[0; 32]);
    let message = vec![0xA5; parameters.message_len()];
    let ciphertext = secret.public_key().encrypt(&message, &mut AesPrg::new(&[1; 32])).unwrap();
    (secret, ciphertext)
}

fn small_mlwe() -> mlwe::Parameters {
    let plain = mlwe::Parameters::new(Modulus::new(7681).unwrap(), 256, 3, 4).unwrap();
    plain.with_compression(11, 4).unwrap()
}

fn ring_values() -> (Matrix, Vector<Coeff>) {
    let ring = Ring::new(64, ntt_primes(50, 64).take(1).chain(ntt_primes(29, 64).take(1))).unwrap();
    let mut rng = AesPrg::new(&[2; 32]);
    (Matrix::expand(&ring, 2, 3, b"seed"), Vector::from_fn(2, |_| Poly::ternary(&ring, &mut rng)))
}

/// Checks that a value has exactly one encoding, and gives its line of the golden file.
fn describe<M: Message + Debug>(value: &M) -> String {
    let bytes = value.to_bytes();
    assert!(M::from_bytes(&bytes).unwrap().to_bytes() == bytes);
    for length in (0..48.min(bytes.len())).chain([bytes.len() - 1]) {
        let error = M::from_bytes(&bytes[..length]).unwrap_err();
        assert!(matches!(error, DecodeError::Truncated { .. }), "{error}");
    }
    assert_eq!(
        M::from_bytes(&[&bytes[..], &[0]].concat()).unwrap_err(),
        DecodeError::TrailingBytes(1)
    );
    format!(
        "{}, {}, {}, {}\n",
        M::KIND,
        M::VERSION,
        bytes.len(),
        hex::encode(Sha256::digest(&bytes))
    )
}

#[test]
fn encodings_match_the_golden_file() {
    let kem = kem_values();
    let plain = regev_values(Parameters::new(128, 48, 5, 2).unwrap().with_key_eta(13).unwrap());
    let (module, (matrix, vector)) = (mlwe_values(&small_mlwe()), ring_values());
    let lines = [
        describe(&kem.0),
        describe(kem.0.public_key()),
        describe(&kem.1),
        describe(&plain.0),
        describe(plain.0.public_key()),
        describe(&plain.1),
        describe(&small_mlwe()),
        describe(&module.0),
        describe(module.0.public_key()),
        describe(&module.1),
        describe(matrix.ring()),
        describe(&vector[0]),
        describe(&vector[0].clone().into_ntt()),
        describe(&vector),
        describe(&matrix),
    ];
    let golden = include_str!("golden.txt").split_inclusive('\n');
    assert_eq!(lines[..], golden.filter(|line| !line.starts_with('#')).collect::<Vec<_>>());
}

#[test]
fn a_key_of_the_wrong_kind_is_named() {
    let error = lwe1024::PublicKey::from_bytes(&kem_values().0.to_bytes()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "wrong kind: expected lwe1024 public key, found lwe1024 secret key"
    );
}

#[test]
fn secrets_are_not_printed() {
    let secret = lwe1024::SecretKey::from_seed(&[0; 32]);
    let (_, key) = secret.public_key().encapsulate(&mut AesPrg::new(&[1; 32]));
    assert_eq!(format!("{key:?}"), "SharedKey { .. }");
    assert_eq!(
        format!("{secret:?}"),
        format!("SecretKey {{ public: {:?}, .. }}", secret.public_key())
    );
}

#[test]
fn short_input_that_claims_large_sizes_allocates_nothing_large() {
    fn refuse<M: Message + Debug>(body: &[u8]) {
        let kind = M::KIND.name().as_bytes();
        let bytes = [b"LTWK", &[kind.len() as u8][..], kind, &[1, 0], body].concat();
        let usage = allocation_counter::measure(|| drop(M::from_bytes(&bytes).unwrap_err()));
        assert!(usage.bytes_total < 1024, "{}: {usage:?}", M::KIND);
    }
    let largest_valid = [0, 8, 0, 1, 8, 32, 32, 0, 0];
    for body in [&largest_valid[..], &[0xFF; 16]] {
        refuse::<regev::PublicKey>(body);
        refuse::<regev::SecretKey>(body);
        refuse::<regev::Ciphertext>(body);
        refuse::<lwe1024::PublicKey>(body);
        refuse::<lwe1024::SecretKey>(body);
    }
    refuse::<regev::SecretKey>(&[0xFF; 39]);

    let prime = ntt_primes(62, 32768).next().unwrap().value().to_le_bytes();
    let largest_mlwe = [&prime[..], &[0, 0x80, 8, 0, 32, 1, 62, 62], &[0; 32]].concat();
    refuse::<mlwe::PublicKey>(&largest_mlwe);
    refuse::<mlwe::Ciphertext>(&largest_mlwe);
    refuse::<mlwe::SecretKey>(
        &[&prime[..], &[0, 0x80, 0xFF, 0xFF, 32, 1, 62, 62], &[0; 32]].concat(),
    );
    refuse::<Ring>(&[0xFF; 16]);
    for counts in [[0xFF; 8], [0, 0, 1, 0, 0, 0, 1, 0]] {
        let body = [&[0, 0x80, 0, 0, 1, 0, 0, 0], &prime[..], &counts].concat();
        refuse::<Poly<Coeff>>(&body);
        refuse::<Vector<Coeff>>(&body);
        refuse::<Matrix>(&body);
    }
}

#[test]
fn the_largest_keys_work_on_a_small_stack() {
    fn copy<M: Message + Clone + Send + Sync>(value: &M) -> M {
        M::from_bytes(&value.clone().to_secret_bytes()).unwrap()
    }
    let work = || {
        for backend in Backend::available() {
            let secret = lwe1024::SecretKey::from_seed_on(backend, &[0; 32]);
            let public = copy(secret.public_key()).with_backend(backend);
            let (ciphertext, key) = public.encapsulate(&mut lattice_core::system_rng());
            assert_eq!(secret.decapsulate_batch(&[ciphertext.as_raw(); 7]), vec![Some(key); 7]);
        }
        let (secret, ciphertext) = kem_values();
        assert!(copy(&secret).decapsulate(&copy(&ciphertext)).is_some());

        let (secret, ciphertext) = regev_values(Parameters::new(2048, 256, 1, 32).unwrap());
        assert_eq!(&copy(secret.public_key()), secret.public_key());
        assert!(copy(&secret).decrypt(&copy(&ciphertext)).unwrap().iter().copied().eq(0..32));

        let ring = Ring::new(32768, ntt_primes(50, 32768).take(2)).unwrap();
        let poly = copy(&Poly::<Ntt>::uniform(&ring, &mut AesPrg::new(&[3; 32])));
        assert_eq!(poly.clone().into_coeff().lift(&ring).into_ntt(), poly);
        let (secret, ciphertext) =
            mlwe_values(&mlwe::Parameters::new(ring.moduli()[0], 32768, 2, 2).unwrap());
        assert_eq!(&copy(secret.public_key()), secret.public_key());
        assert_eq!(*copy(&secret).decrypt(&copy(&ciphertext)).unwrap(), [0xA5; 4096]);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[cfg(feature = "serde")]
#[test]
fn serde_carries_the_canonical_encoding() {
    fn check<M: Message + serde::Serialize + serde::de::DeserializeOwned>(value: &M) {
        let (bytes, json) = (value.to_bytes(), serde_json::to_string(value).unwrap());
        assert!(json == format!("\"{}\"", hex::encode(&bytes)));
        assert!(serde_json::from_str::<M>(&json).unwrap().to_bytes() == bytes);
        let binary = postcard::to_allocvec(value).unwrap();
        assert!(postcard::from_bytes::<M>(&binary).unwrap().to_bytes() == bytes);
    }
    let (secret, ciphertext) = kem_values();
    check(&secret);
    check(secret.public_key());
    check(&ciphertext);
    let (secret, ciphertext) = mlwe_values(&small_mlwe());
    check(&small_mlwe());
    check(&secret);
    check(secret.public_key());
    check(&ciphertext);
    let (matrix, vector) = ring_values();
    check(matrix.ring());
    check(&matrix);
    check(&vector);
    check(&vector[0]);
    let (secret, ciphertext) = regev_values(Parameters::LWE1024);
    check(&secret);
    check(secret.public_key());
    check(&ciphertext);
}

#[test]
fn a_vector_keeps_its_domain_and_nothing_is_empty() {
    let (matrix, vector) = ring_values();
    assert!(Vector::<Ntt>::from_bytes(&vector.to_bytes()).is_err());
    let (entry_len, empty) = (vector.ring().poly_len(), [0; 4]);
    let bytes = vector.to_bytes();
    let start = &bytes[..bytes.len() - 2 * entry_len - 4];
    assert!(Vector::<Coeff>::from_bytes(&[start, &empty].concat()).is_err());
    let bytes = matrix.to_bytes();
    let start = &bytes[..bytes.len() - 6 * entry_len - 8];
    assert!(Matrix::from_bytes(&[start, &empty, &empty].concat()).is_err());
}
