//! Zero knowledge. A missing mask never fails verification, so these tests look for the masks.

use std::collections::HashSet;

use lattice_proof::U256;
use num_bigint::BigInt;

use crate::bridge::{claim, verdict};
use crate::plain::field::P;
use crate::plain::verifier::{verify_with, whole_columns};
use crate::plain::{Messages, Stream, column_leaf, modulo, prover};
use crate::{Equals, PRIME, WIDE, plain_attempts};

#[test]
fn a_simulator_with_programmed_digests_passes_without_a_witness() {
    let mut statement = Equals::small();
    statement.values[0][0] = 1000;
    let (claim, mut random) = (claim(&statement), Stream::new(&[9; 32]));
    let digests = [1, 2, 3, 4].map(|byte| [byte; 32]);
    let (vectors, targets) = claim.limb_vectors(&digests[0]);

    let width = BigInt::from(P - 2 * claim.margin());
    let mut in_range = || claim.margin() + u64::try_from(random.below(&width)).unwrap();
    let z = Vec::from_iter(vectors.iter().map(|_| in_range()));
    let masks = claim.join(&z).into_iter().zip(targets).zip(&claim.moduli);
    let mut proof = Messages {
        masks: masks.map(|((joined, target), q)| modulo(joined - target, q)).collect(),
        g: random.residues(3, 1092),
        h: random.residues(3, 1226),
        v: random.residues(4, 580),
        entries: random.residues(68, claim.digit_rows() + 10),
        z,
        ..Messages::default()
    };
    for (g, lambda) in proof.g.iter_mut().zip(Stream::new(&digests[1]).residues(3, vectors.len())) {
        prover::fit_linear_test(g, &lambda, &proof.z);
    }

    let salts: Vec<[u8; 32]> = random.bytes(32 * 8192).as_chunks().0.into();
    let (mut leaves, opened) = (salts.clone(), Stream::new(&digests[3]).columns());
    for (entries, &x) in whole_columns(&claim, &proof, &vectors, &digests).iter().zip(&opened) {
        leaves[x] = column_leaf(&salts[x], entries);
    }
    let levels = prover::tree(leaves);
    proof.paths = opened.iter().map(|&x| prover::path(&levels, x, salts[x])).collect();
    proof.cap = levels[7].clone();
    assert_eq!(verify_with(&claim, &proof, &digests), Ok(()));
    assert!(verdict(&statement, &proof.encode(&claim).concat()).is_err());
}

fn zero_witness(len: usize, moduli: &[U256]) -> Equals {
    let mut statement = Equals::new(&[(len, 1)], moduli);
    statement.values[0].fill(0);
    statement
}

/// Every residue that a proof shows or implies, and every salt.
fn shown(statement: &Equals, proof: &[u8]) -> (Vec<u64>, Vec<[u8; 32]>) {
    let claim = claim(statement);
    let proof = Messages::decode(&claim, proof).unwrap();
    let digests = proof.digests(&claim);
    let columns = whole_columns(&claim, &proof, &claim.limb_vectors(&digests[0]).0, &digests);
    let salts = proof.paths.iter().map(|path| path[0]).collect();
    ([columns, proof.g, proof.h, proof.v, vec![proof.z]].concat().concat(), salts)
}

#[test]
fn proofs_of_zero_show_no_zero_and_nothing_twice() {
    let statement = zero_witness(600, &[PRIME, WIDE]);
    let (mut residues, mut salts) = (HashSet::from([0]), HashSet::from([[0; 32]]));
    // With a generator that repeats, another statement still has other coins.
    let renamed = Equals { name: "other", ..statement.clone() };
    for (statement, seed) in [(&statement, 1), (&statement, 2), (&renamed, 1)] {
        let shown = shown(statement, statement.prove(seed).unwrap().as_raw());
        assert!(shown.0.into_iter().all(|residue| residues.insert(residue)));
        assert!(shown.1.into_iter().all(|salt| salts.insert(salt)));
    }
}

#[test]
fn a_restart_draws_everything_anew() {
    // With 512 limbs of 2,048 digits, one attempt in 16 fails.
    let statement = zero_witness(2048, &[[U256::MAX; 46].as_slice(), &[PRIME; 3]].concat());
    let seed = 1;
    let proof = statement.prove(seed).unwrap();
    assert_eq!(statement.folds.get(), 2, "this seed no longer forces a restart");

    let [dropped, kept] = &plain_attempts(&statement, seed)[..] else { panic!("two attempts") };
    assert!(kept.messages.encode(&claim(&statement)).concat() == proof.as_raw());
    let (residues, salts) = shown(&statement, proof.as_raw());
    let old: HashSet<&u64> = dropped.code_words.iter().flatten().chain(&dropped.masks).collect();
    assert!(residues.iter().all(|residue| *residue != 0 && !old.contains(residue)));
    assert!(salts.iter().all(|salt| !dropped.salts.contains(salt)));
}
