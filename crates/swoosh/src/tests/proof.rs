//! The statement of a key, against its definition, a second verifier and cheating provers.

use lattice_core::sample::{AesPrg, Blake3Prg};
use lattice_proof::{Check, Statement};
use num_bigint::BigInt;

use super::bridge::{claim, forge};
use super::plain::prover::Cheat;
use super::plain::{Claim, Folded, Hash, Stream, verifier};
use super::support::{ENGINES, Model, integer, matrix_lines, ternary};
use crate::arith::Engine;
use crate::proof::statement::KeyStatement;
use crate::{Error, Message, ParameterSet, PeerKey, ProvenKey, PublicKey, SecretKey};

const SEED: [u8; 32] = [1; 32];

fn key_and_witness(set: ParameterSet) -> (PublicKey, Vec<i8>) {
    let witness = Engine::active(set).oracles().noise(&SEED).iter().flat_map(ternary).collect();
    (SecretKey::from_seed_in(set, &SEED).public_key().clone(), witness)
}

fn statement(key: &PublicKey) -> KeyStatement<'_> {
    KeyStatement { engine: Engine::active(key.set()), key }
}

/// The key with `amount` added to one of its 16,384 coefficients.
fn shifted(key: &PublicKey, index: usize, amount: i8) -> PublicKey {
    let (model, mut bytes) = (Model::of(key.set()), [key.half(0), key.half(1)].concat());
    let place = &mut bytes[index * model.len..][..model.len];
    place.copy_from_slice(&model.coefficient(&(integer(place) + amount)));
    PublicKey::decode(key.set(), &bytes).unwrap()
}

/// What a peer makes of this key with this proof.
fn verdict(key: &PublicKey, proof: &[u8]) -> Result<(), Error> {
    let header = [&b"LTWK\x11swoosh proven key\x01"[..], &[key.set().number()]].concat();
    let proven = ProvenKey::from_bytes(&[&header, key.half(0), key.half(1), proof].concat())?;
    PeerKey::verify(proven).map(drop)
}

/// The fold as the manual defines it, with no recurrence.
fn plain_fold(key: &PublicKey, digest: &Hash) -> Folded {
    let (model, mut stream) = (Model::of(key.set()), Stream::new(digest));
    let mut rho = vec![0; 2 * 8192];
    for (i, byte) in stream.bytes(4096).into_iter().enumerate() {
        rho[8 * (i / 2) + i % 2] = (byte % 8) as i8 - 4;
    }
    let gamma = stream.below(&model.q);
    let lines = matrix_lines(Engine::active(key.set()));

    let (mut coefficients, mut target) = (Vec::new(), BigInt::ZERO);
    for (half, rho) in rho.chunks(8192).enumerate() {
        let power = |k: usize| gamma.modpow(&(256 * half + k + 1).into(), &model.q);
        let mut weights = Vec::from_iter((0..256).map(power));
        weights.extend(weights.clone().into_iter().map(|weight| -weight));
        let phi = |poly: &[BigInt], k: usize| {
            model.reduce(&poly.iter().zip(&weights[k..]).map(|(a, weight)| a * weight).sum())
        };
        let products = (0..32).map(|i| model.schoolbook(&lines(i)[1 - half], rho));
        let short = rho.chunks(256).map(|poly| poly.iter().map(|&x| x.into()).collect());
        for poly in products.chain(short) {
            coefficients.extend((0..256).map(|k| phi(&poly, k)));
        }
        target += phi(&model.schoolbook(key.half(half), rho), 0);
    }
    vec![(coefficients, target % &model.q)]
}

fn second_verifier_accepts_a_proven_key(set: ParameterSet) {
    let secret = SecretKey::from_seed_in(set, &SEED);
    let (key, published) = (secret.public_key(), secret.prove(&mut AesPrg::new(&SEED)).to_bytes());
    let claim = Claim {
        name: format!("swoosh key {set}"),
        digest: *key.fingerprint(),
        blocks: vec![(8192, 1); 4],
        moduli: vec![Model::of(set).q],
        fold: Box::new(|digest| plain_fold(key, digest)),
    };
    assert_eq!(verifier::verify(&claim, &published[key.to_bytes().len()..]), Ok(()));
}

#[test]
fn a_second_verifier_accepts_a_proven_key_of_set_0() {
    second_verifier_accepts_a_proven_key(ParameterSet::Set0);
}

#[test]
fn a_second_verifier_accepts_a_proven_key_of_set_1() {
    second_verifier_accepts_a_proven_key(ParameterSet::Set1);
}

#[test]
fn every_back_end_gives_the_same_fold() {
    for engine in &*ENGINES {
        let key = &key_and_witness(engine.set).0;
        let [ours, expected] = [KeyStatement { engine, key }, statement(key)]
            .map(|statement| statement.fold(&mut Blake3Prg::new(&SEED)));
        assert!(ours == expected, "set {}, {}", engine.set, engine.backend);
    }
}

#[test]
fn the_fold_misses_after_a_change_to_any_block_or_half() {
    for set in ParameterSet::ALL {
        let (key, witness) = key_and_witness(set);
        let is_met = |key: &PublicKey, witness: &[i8]| {
            let (coefficients, target) = (claim(&statement(key)).fold)(&SEED).remove(0);
            Model::of(set).reduce(&coefficients.iter().zip(witness).map(|(c, &w)| c * w).sum())
                == target
        };
        assert!(is_met(&key, &witness));
        for index in [0, 8191 + 8192, 2 * 8192 + 1000, 3 * 8192] {
            let mut changed = witness.clone();
            changed[index] ^= 1;
            assert!(!is_met(&key, &changed), "integer {index}");
        }
        for index in [0, 16383] {
            let changed = shifted(&key, index, 1);
            assert!(!is_met(&changed, &witness), "coefficient {index}");
            assert_ne!(statement(&changed).digest(), statement(&key).digest());
        }
    }
}

fn cheating_provers_fail_at_their_checks(set: ParameterSet) {
    let (key, mut witness) = key_and_witness(set);
    let caught = |key: &PublicKey, witness: &[i8], cheat, check| {
        let proof = forge(&statement(key), witness, cheat);
        assert_eq!(verdict(key, &proof), Err(Error::BadProof(check)), "{cheat:?}");
    };
    assert_eq!(verdict(&key, &forge(&statement(&key), &witness, Cheat::None)), Ok(()));
    caught(&key, &witness, Cheat::Carry, Check::Linear);
    caught(&key, &witness, Cheat::Scramble(40), Check::Columns);

    // This error is 1, so the key needs an error of 2.
    let index = witness[8192..].iter().position(|&e| e == 1).unwrap();
    let key = shifted(&key, index, 1);
    caught(&key, &witness, Cheat::None, Check::Sums);
    caught(&key, &witness, Cheat::FitSums, Check::Linear);
    caught(&key, &witness, Cheat::FitSumsAndLinearTest, Check::Columns);
    witness[8192 + index] = 2;
    caught(&key, &witness, Cheat::None, Check::Columns);
}

#[test]
fn cheating_provers_fail_at_their_checks_in_set_1() {
    cheating_provers_fail_at_their_checks(ParameterSet::Set1);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn cheating_provers_fail_at_their_checks_in_set_0() {
    cheating_provers_fail_at_their_checks(ParameterSet::Set0);
}

/// A large constant in one polynomial makes the rounded bits show one polynomial of the secret.
#[test]
fn none_of_the_64_crafted_keys_becomes_a_peer() {
    for set in ParameterSet::ALL {
        let (model, zeros) = (Model::of(set), vec![0; 2 * set.vector_bytes()]);
        // The nearest honest key is zero, whose witness is known.
        let zero = PublicKey::decode(set, &zeros).unwrap();
        let witness = [&[0_i8; 8192][..]; 4];
        let of_zero =
            lattice_proof::prove(&statement(&zero), &witness, &mut AesPrg::new(&SEED)).unwrap();
        assert_eq!(verdict(&zero, of_zero.as_raw()), Err(Error::Zeroed { polynomial: 0 }));
        for polynomial in 0..64 {
            let mut bytes = zeros.clone();
            let place = &mut bytes[polynomial * set.poly_bytes()..][..model.len];
            place.copy_from_slice(&model.coefficient(&(&model.q / 3)));
            let key = PublicKey::decode(set, &bytes).unwrap();
            assert_eq!(verdict(&key, of_zero.as_raw()), Err(Error::BadProof(Check::Sums)));
            let own = lattice_proof::prove(&statement(&key), &witness, &mut AesPrg::new(&SEED));
            assert_eq!(own, Err(lattice_proof::Error::WitnessUnsatisfying));
            if polynomial == 63 {
                let forged =
                    forge(&statement(&key), &witness.concat(), Cheat::FitSumsAndLinearTest);
                assert_eq!(verdict(&key, &forged), Err(Error::BadProof(Check::Columns)));
            }
        }
    }
}
