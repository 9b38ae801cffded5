//! `cargo xtask compare mix`

use std::hint::black_box;

use frodo_kem::Algorithm;
use lattice_core::encryption::lwe1024::{BATCH, CIPHERTEXT_LEN, Ciphertext, SecretKey};
use lattice_core::rand_core::Rng;
use ml_kem::MlKem768;
use ml_kem::kem::{Decapsulate, Kem};

use super::Row;
use crate::timing::least_ns_in_turns;

pub(super) const METHOD: &str = "\
The default suite, for each ciphertext, on one core. Our batches share each pass over the key, as in
a mix step; the peers have no batches, so `decaps-single` is the row with equal work. Our key and
ML-KEM's are expanded beforehand, and `frodo-kem` has no expanded form. Every decapsulation includes
its re-encryption. Times are the least seen.";

const ML_KEM: &str = "ml-kem";
const FRODO: &str = "frodo-kem";

pub(super) fn run(report: &mut dyn FnMut(Row)) {
    let rng = &mut lattice_core::system_rng();
    let per_item = |(ours, peer): (f64, f64)| (ours / BATCH as f64, peer);

    let secret = SecretKey::generate(rng);
    let mut messages = vec![[0; 32]; BATCH];
    rng.fill_bytes(messages.as_flattened_mut());
    let (mut made, mut keys) = (vec![[0; CIPHERTEXT_LEN]; BATCH], vec![[0; 32]; BATCH]);
    secret.public_key().encapsulate_batch(&messages, &mut made, &mut keys);
    let ciphertexts = made.clone();
    let batch: Vec<_> = ciphertexts.iter().collect();
    let decapsulate = || secret.decapsulate_batch(black_box(&batch));
    assert!(decapsulate().iter().zip(&keys).all(|(a, b)| a.as_ref().unwrap().as_bytes() == b));

    let (ml_secret, ml_public) = MlKem768::generate_keypair_from_rng(rng);
    let ml_encapsulate = || ml_public.encapsulate_deterministic(black_box(&messages[0].into()));
    let (ml_ciphertext, ml_key) = ml_encapsulate();
    let ml_decapsulate = || ml_secret.decapsulate(black_box(&ml_ciphertext));
    assert_eq!(ml_decapsulate(), ml_key);

    let frodo = Algorithm::FrodoKem976Aes;
    let (frodo_public, frodo_secret) = frodo.generate_keypair(rng);
    let (frodo_ciphertext, frodo_key) = frodo.encapsulate_with_rng(&frodo_public, rng).unwrap();
    let frodo_decapsulate = || frodo.decapsulate(&frodo_secret, black_box(&frodo_ciphertext));
    assert_eq!(frodo_decapsulate().unwrap().0, frodo_key);

    let times = per_item(least_ns_in_turns(decapsulate, ml_decapsulate));
    report(Row::new("decaps-batch", ML_KEM, times).target(1.2, 2.5));
    let times = per_item(least_ns_in_turns(decapsulate, frodo_decapsulate));
    report(Row::new("decaps-batch-frodo", FRODO, times));

    let encapsulate = || secret.public_key().encapsulate_batch(&messages, &mut made, &mut keys);
    let times = per_item(least_ns_in_turns(encapsulate, ml_encapsulate));
    report(Row::new("encaps-batch", ML_KEM, times));

    let single = Ciphertext::from(ciphertexts[0]);
    let times = least_ns_in_turns(|| secret.decapsulate(black_box(&single)), ml_decapsulate);
    report(Row::new("decaps-single", ML_KEM, times));
}
