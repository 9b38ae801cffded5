use lattice_core::ring::Vector;
use lattice_core::threshold;

use super::reckless::recklessly;
use super::relations::{EncryptionKey, PadCommitment, differences};
use super::*;
use crate::params::{BGV_DEGREE, KEY_WIDTH};
use crate::primitives::{Ciphertext, OPENING_LEN, gaussian, join, ternary};
use crate::sign::tests::assert_width;
use crate::tests::{nudged, party, rng};
use crate::{Budget, Parameters};

fn crs(budget: Budget) -> Crs {
    Crs::expand(Parameters::new(2, 3, budget).unwrap(), [1; 32])
}

fn prover(crs: &Crs) -> Prover<'_> {
    Prover { crs, party: party(2), run: &[2; 32] }
}

fn prove<I: Integer>(relation: &Relation<'_, I>, witnesses: &[SecretVec<I>]) -> Vec<u8> {
    let mut writer = Writer::new();
    let witnesses: Vec<&[I]> = witnesses.iter().map(|witness| &witness[..]).collect();
    relation.prove(&witnesses, &mut rng(3), &mut writer);
    writer.finish()
}

fn accepts<I: Integer>(relation: &Relation<'_, I>, proof: &[u8]) -> bool {
    let verdict = relation.verify(&mut Reader::new(proof));
    assert!(verdict.is_ok() || verdict == Err(Fault::BadProof(relation.statement)));
    verdict.is_ok()
}

/// Proves a true statement, and then changes each thing that the proof is bound to.
fn examine<'a, I: Integer>(relation: Relation<'a, I>, witnesses: &[SecretVec<I>]) {
    let proof = prove(&relation, witnesses);
    assert!(accepts(&relation, &proof));
    for index in [0, proof.len() - 1] {
        let mut changed = proof.clone();
        changed[index] ^= 1;
        assert!(!accepts(&relation, &changed));
    }

    // The map stays the same throughout, so only the head can tell.
    let refuses = |change: &dyn Fn(&mut Relation<'_, I>)| {
        let mut changed = Relation {
            shape: Shape::of(relation.statement, relation.prover.crs.parameters),
            bound_to: relation.bound_to.clone(),
            targets: relation.targets.clone(),
            map: Box::new(&relation.map),
            ..relation
        };
        change(&mut changed);
        changed.head().digest() != relation.head().digest() && !accepts(&changed, &proof)
    };
    let parameters = relation.prover.crs.parameters;
    let other_key: &Crs = Box::leak(Box::new(Crs::expand(parameters, [7; 32])));
    assert!(refuses(&|changed| changed.prover.crs = other_key));
    assert!(refuses(&|changed| changed.prover.party = party(3)));
    assert!(refuses(&|changed| changed.prover.run = &[3; 32]));
    let is_key = relation.statement == ProofKind::Key;
    let other_name = if is_key { ProofKind::Opening } else { ProofKind::Key };
    assert!(refuses(&|changed| changed.statement = other_name));
    for (index, poly) in relation.bound_to.iter().enumerate() {
        let other: &Poly<Coeff> = Box::leak(Box::new(nudged(poly)));
        assert!(refuses(&|changed| changed.bound_to[index] = other));
    }
    for (row, target) in relation.targets.iter().enumerate() {
        for (column, poly) in target.iter().enumerate() {
            assert!(refuses(&|changed| changed.targets[row][column] = nudged(poly)));
        }
    }
}

/// Makes each block of the witness far too long in turn, with targets that match it.
fn refuses_long_witnesses<I: Integer + TryFrom<i128>>(
    mut relation: Relation<'_, I>,
    witnesses: &[SecretVec<I>],
) {
    let integer = |value: i128| I::try_from(value).ok().unwrap();
    for long_block in 0..relation.shape.blocks.len() {
        let mut long = witnesses.to_vec();
        let last = long.last_mut().unwrap();
        let (block, x) = relation.shape.split_mut(last).nth(long_block).unwrap();
        match block.bound {
            Bound::Boxed { .. } => x[1] = integer(1 << block.bits | 1 << (block.bits - 1)),
            // These responses fit their fields, so only the norm check stops them.
            Bound::Hinted { .. } => x.iter_mut().for_each(|x| *x = integer(4 * (*x).into())),
        }
        relation.targets = long.iter().map(|witness| (relation.map)(witness)).collect();
        assert!(!accepts(&relation, &recklessly(|| prove(&relation, &long))));
    }
}

fn check<'a, I: Integer + TryFrom<i128>>(
    relation: impl Fn() -> Relation<'a, I>,
    witnesses: &[SecretVec<I>],
) {
    examine(relation(), witnesses);
    refuses_long_witnesses(relation(), witnesses);
}

#[test]
fn proofs_about_the_decryption_key() {
    let (crs, rng) = (crs(Budget::Year), &mut rng(1));
    let (prover, piece) = (prover(&crs), crs.scheme.key_piece(rng));
    let k = Poly::from_small(&crs.rings.bgv, piece.secret());
    let values = [k.clone()].into_iter().chain(crs.points.deal(&k, 2, rng).unwrap());
    let openings: Vec<SecretVec<i64>> = (0..4).map(|_| ternary(OPENING_LEN, rng)).collect();
    let commitments: Vec<_> = values.zip(&openings).map(|(x, p)| crs.commit(&x, p)).collect();

    let short: SecretVec<i64> = join(&[piece.secret(), piece.error()]);
    let b = piece.public().clone().into_coeff();
    check(|| prover.key(&b, &commitments[0]), &[join(&[&short, &openings[0]])]);
    check(|| prover.opening(&commitments[1]), &openings[1..2]);
    let subtract =
        |p: SecretVec<i64>, q: &SecretVec<i64>| p.iter().zip(&**q).map(|(p, q)| p - q).collect();
    check(|| prover.degree(commitments.clone()), &differences(openings, 2, subtract));
}

/// The witness doubles with each party of the threshold.
#[test]
fn the_degree_proof_holds_at_the_highest_thresholds() {
    for t in [29, 32] {
        let crs = Crs::expand(Parameters::new(t, 32, Budget::Max).unwrap(), [1; 32]);
        let (rng, prover) = (&mut rng(1), prover(&crs));
        let k = Poly::<Coeff>::uniform(&crs.rings.bgv, rng);
        let values = [k.clone()].into_iter().chain(crs.points.deal(&k, t.into(), rng).unwrap());
        let openings: Vec<SecretVec<i64>> = (0..33).map(|_| ternary(OPENING_LEN, rng)).collect();
        let commitments = values.zip(&openings).map(|(x, p)| crs.commit(&x, p));
        let relation = prover.degree(commitments.collect());
        let witnesses = differences(openings, t, |mut p, next| {
            i64::accumulate(&mut p, next, true);
            p
        });
        assert!(accepts(&relation, &prove(&relation, &witnesses)));
    }
}

fn encrypted(crs: &Crs, width: u64) -> (threshold::PublicKey, Ciphertext, SecretVec<i64>) {
    let rng = &mut rng(1);
    let b = crs.scheme.key_piece(rng).public().clone();
    let key = threshold::PublicKey::new(crs.scheme.clone(), b);
    let plaintext = gaussian(&sampler(width), crs.pair_len(), rng);
    let (ciphertext, witness) = Ciphertext::encrypt(crs, &key, &plaintext, rng);
    (key, ciphertext, witness)
}

#[test]
fn proofs_about_ciphertexts() {
    let crs = crs(Budget::Year);
    let nonce_width = crs.parameters.nonce_width();
    for (statement, width) in [(ProofKind::Piece, KEY_WIDTH), (ProofKind::Nonce, nonce_width)] {
        let (key, ciphertext, witness) = encrypted(&crs, width);
        let half = crs.public_half(&witness[witness.len() - crs.pair_len()..]);
        let key = EncryptionKey { coefficients: &key.b().clone().into_coeff(), values: key.b() };
        let x = join(&[&witness[..2 * BGV_DEGREE]]);
        check(|| prover(&crs).encryption(&ciphertext, &half), &[x]);
        check(|| prover(&crs).plaintext(statement, key, &ciphertext, &half), &[witness]);
    }
}

#[test]
fn the_proof_about_a_decryption_share() {
    // The large ring has the widest responses, of 126 bits.
    let (crs, rng) = (crs(Budget::Max), &mut rng(1));
    let (rings, ring) = (crs.rings, crs.parameters.constants());
    let [mask, key_share] = [(); 2].map(|()| Poly::<Coeff>::uniform(&rings.bgv, rng));
    let pad = Vector::from_fn(2, |_| Poly::uniform(rings.window.ring(), rng));
    let [p, pad_p] = [(); 2].map(|()| ternary(OPENING_LEN, rng));
    let mut flood = vec![0; crs.pair_len()];
    sampler(ring.flooding_width).fill(rng, &mut flood);

    let product = (mask.clone().into_ntt() * &key_share.clone().into_ntt()).into_coeff();
    let noise = crs.lift_pair(&flood).map(|mut part| {
        part.scale(ring.modulus.into());
        part
    });
    let share = rings.window.cut(&product) + &pad - &noise;
    let whole = crs.commit(&rings.window.embed(&pad), &pad_p);
    let pads = PadCommitment { mask: whole[0].clone(), body: rings.window.cut(&whole[1]) };
    let (commitment, openings) = (crs.commit(&key_share, &p), join::<_, i128>(&[&p, &pad_p]));
    let relation = || prover(&crs).decryption(&mask, &commitment, &pads, &share);
    check(relation, &[join(&[&openings, &flood])]);
}

#[test]
#[should_panic(expected = "a witness is too long")]
fn the_prover_refuses_a_witness_that_it_cannot_hide() {
    let crs = crs(Budget::Year);
    let mut p = ternary(OPENING_LEN, &mut rng(1));
    p[0] = -4;
    prove(&prover(&crs).opening(&crs.commit(&crs.lift::<i64>(&[]), &p)), &[p]);
}

/// The share of attempts at the encryption proof that pass. None has a response in the margin.
fn acceptance(budget: Budget, attempts: usize) -> f64 {
    let crs = crs(budget);
    let ((_, ciphertext, witness), zero) = (encrypted(&crs, 13), crs.public_half(&[0; 2048]));
    let mut relation = prover(&crs).encryption(&ciphertext, &zero);
    // Rejection does not depend on the map, which takes most of the time.
    let first_mask = |y: &[i64]| vec![Poly::from_small(zero.ring(), &y[..8])];
    relation.map = Box::new(first_mask);

    let (head, masks, rng) = (relation.head(), Masks::new(&relation.shape), &mut rng(2));
    let (block, mut proof) = (&relation.shape.blocks[0], vec![0; relation.shape.proof_len()]);
    let mut responses = vec![0_i32; relation.shape.repetitions * block.len];
    let mut passes = || {
        let x = &witness[..block.len];
        let passed = relation.attempt(&head, &masks, &[x], &random_seed(rng), &mut proof);
        block.packing().unpack(&mut Reader::new(&proof[32..]), &mut responses).unwrap();
        let allowed = 1 - (1 << 19)..(1 << 19) - 1;
        assert!(!passed || responses.iter().all(|z| allowed.contains(z)));
        passed
    };
    (0..attempts).filter(|_| passes()).count() as f64 / attempts as f64
}

#[test]
fn rejection_keeps_responses_out_of_the_margin() {
    assert!((acceptance(Budget::Year, 400) - 0.687).abs() < 0.07);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn rejection_passes_as_often_as_predicted() {
    assert!((acceptance(Budget::Year, 8000) - 0.687).abs() < 0.016);
    assert!((acceptance(Budget::Max, 8000) - 0.709).abs() < 0.016);
}

#[test]
fn hinted_masks_are_wide_enough() {
    let parameters = Parameters::new(3, 5, Budget::Max).unwrap();
    for (statement, width) in [(ProofKind::Piece, 13.0), (ProofKind::Nonce, 7_555_337_660.0)] {
        let (shape, rng) = (Shape::of(statement, parameters), &mut rng(1));
        let (masks, mut y) = (Masks::new(&shape), vec![0_i64; shape.witness_len()]);
        let hinted = (0..32).flat_map(|_| {
            masks.draw(&shape, rng, &mut y);
            y[y.len() - 4096..].to_vec()
        });
        assert_width(hinted, 4.7 * width);
    }
}

#[test]
fn exact_challenges_open_half_of_the_repetitions_and_relaxed_ones_use_every_monomial() {
    let crs = crs(Budget::Year);
    let mut relation = prover(&crs).opening(&crs.commit(&crs.lift::<i64>(&[]), &[0; OPENING_LEN]));
    let digests = || (0..3000_u32).map(|number| *blake3::hash(&number.to_le_bytes()).as_bytes());
    let monomials = digests().flat_map(|digest| relation.challenges(&digest)).flatten().flatten();
    assert!(monomials.collect::<std::collections::BTreeSet<_>>().into_iter().eq(0..2048));

    relation.shape = Shape::of(ProofKind::Piece, crs.parameters);
    let mut opened = [0; EXACT_REPETITIONS];
    for challenge in digests().take(1000).map(|digest| relation.challenges(&digest)) {
        assert_eq!(challenge.iter().filter(|monomials| **monomials == [Some(0)]).count(), 66);
        opened
            .iter_mut()
            .zip(challenge)
            .for_each(|(count, c)| *count += c.iter().flatten().count());
    }
    assert!(opened.iter().all(|count| (430..570).contains(count)));
}
