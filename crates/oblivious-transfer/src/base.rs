//! The 128 base OTs: Masny and Rindal's (ePrint 2019/706), over ML-KEM-768.
//!
//! The chooser, with bit c and a fresh key with vector t, sends r_0 and r_1, where r_(1-c) is
//! uniform and r_c = t - J(r_(1-c)). The other end encapsulates to r_0 + J(r_1) and to
//! r_1 + J(r_0). The sums are modulo q: a XOR of encodings would mark the real key.

use lattice_core::SecretVec;
use lattice_core::sample::AesPrg;
use lattice_wire::DecodeError;
use ml_kem::{Decapsulate, DecapsulationKey, Encapsulate, EncapsulationKey, KeyExport, MlKem768};
use rand_core::CryptoRng;
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroizing;

use crate::block::random_block;
use crate::hash::{Domain, digest_blocks};
use crate::wire::Wire;
use crate::{Block, Error};

pub(crate) const COUNT: usize = 128;
pub(crate) const KEYS_LEN: usize = COUNT * (2 * VECTOR_LEN + MATRIX_SEED_LEN);
pub(crate) const CIPHERTEXTS_LEN: usize = COUNT * 2 * CIPHERTEXT_LEN;

const Q: u16 = 3329;
const COEFFICIENTS: usize = 768;
const VECTOR_LEN: usize = COEFFICIENTS * 12 / 8;
const MATRIX_SEED_LEN: usize = 32;
const CIPHERTEXT_LEN: usize = 1088;

type Vector = [u16; COEFFICIENTS];

/// The end that learns one message of each OT.
pub(crate) struct Chooser {
    choices: Zeroizing<Block>,
    key_seeds: SecretVec<[u8; 64]>,
}

impl Chooser {
    pub(crate) fn new(
        domain: &Domain,
        choices: Block,
        rng: &mut impl CryptoRng,
        wire: &mut Wire<'_>,
    ) -> Self {
        let chooser = Self { choices: choices.into(), key_seeds: SecretVec::random(COUNT, rng) };
        for index in 0..COUNT {
            let key = chooser.key(index).encapsulation_key().to_bytes();
            let (vector, matrix_seed) = key.split_first_chunk().expect("a key holds a vector");
            let mut decoy = encode(&uniform(rng));
            let negated = hash_to_vector(domain, index, &decoy).map(|x| Q - x);
            let mut real = encode(&add(&decode(vector), &negated));
            let choice = chooser.choice(index);
            real.iter_mut().zip(&mut decoy).for_each(|(a, b)| u8::conditional_swap(a, b, choice));
            wire.outgoing.extend([&real, &decoy, matrix_seed].concat());
        }
        chooser
    }

    /// The chosen message of each OT.
    pub(crate) fn finish(self, domain: &Domain, wire: &mut Wire<'_>) -> SecretVec<Block> {
        let mut chosen = SecretVec::zeroed(COUNT);
        for (index, chosen) in chosen.iter_mut().enumerate() {
            let [first, second] = [(); 2].map(|()| wire.read_bytes::<CIPHERTEXT_LEN>());
            let choice = self.choice(index);
            let ciphertext: [u8; CIPHERTEXT_LEN] =
                std::array::from_fn(|i| u8::conditional_select(&first[i], &second[i], choice));
            let shared = Zeroizing::new(self.key(index).decapsulate(&ciphertext.into()));
            *chosen = message(domain, index, &shared);
        }
        chosen
    }

    fn choice(&self, index: usize) -> Choice {
        Choice::from((*self.choices >> index) as u8 & 1)
    }

    /// Expands the key's public matrix by rejection, which the constant-time check excuses by name.
    #[inline(never)]
    fn key(&self, index: usize) -> DecapsulationKey<MlKem768> {
        DecapsulationKey::from_seed(self.key_seeds[index].into())
    }
}

/// Answers a chooser's keys, and returns both messages of each OT.
pub(crate) fn respond(
    domain: &Domain,
    rng: &mut impl CryptoRng,
    wire: &mut Wire<'_>,
) -> Result<SecretVec<[Block; 2]>, Error> {
    let mut pairs = SecretVec::<[Block; 2]>::zeroed(COUNT);
    for (index, pair) in pairs.iter_mut().enumerate() {
        let vectors = [(); 2].map(|()| wire.read_bytes::<VECTOR_LEN>());
        let matrix_seed = wire.read_bytes::<MATRIX_SEED_LEN>();
        for side in 0..2 {
            let vector = decode(vectors[side]);
            if vector.iter().any(|&coefficient| coefficient >= Q) {
                let reason = format!("base OT {} has a coefficient of {Q} or more", index + 1);
                return Err(DecodeError::invalid(reason).into());
            }
            let sum = encode(&add(&vector, &hash_to_vector(domain, index, vectors[1 - side])));
            let key = sum.iter().chain(matrix_seed).copied().collect();
            let key = EncapsulationKey::<MlKem768>::new(&key).expect("the sum is reduced");
            let (ciphertext, shared) = key.encapsulate_with_rng(rng);
            wire.outgoing.extend_from_slice(&ciphertext);
            pair[side] = message(domain, index, &Zeroizing::new(shared));
        }
    }
    Ok(pairs)
}

fn message(domain: &Domain, index: usize, shared: &[u8]) -> Block {
    let mut transcript = domain.transcript("latticework ot v1 base message");
    digest_blocks(transcript.number(index as u64).field(shared))[0]
}

/// The hash J.
fn hash_to_vector(domain: &Domain, index: usize, vector: &[u8; VECTOR_LEN]) -> Vector {
    let mut transcript = domain.transcript("latticework ot v1 base vector");
    uniform(&mut AesPrg::new(&transcript.number(index as u64).field(vector).digest()))
}

/// Scales 128 random bits to each coefficient, which leaves a bias below 2^-116.
///
/// Rejection would show in the time which of the two public vectors the chooser hashed.
fn uniform(rng: &mut impl CryptoRng) -> Vector {
    std::array::from_fn(|_| {
        let (fraction, q) = (random_block(rng), Block::from(Q));
        let carry = (Block::from(fraction as u64) * q) >> 64;
        (((fraction >> 64) * q + carry) >> 64) as u16
    })
}

/// The reduced sum of coefficients below q and coefficients up to q.
fn add(a: &Vector, b: &Vector) -> Vector {
    std::array::from_fn(|i| {
        let lowered = (a[i] + b[i]).wrapping_sub(Q);
        let borrow = Choice::from((lowered >> 15) as u8);
        lowered.wrapping_add(u16::conditional_select(&0, &Q, borrow))
    })
}

/// ByteEncode_12 of FIPS 203.
fn encode(vector: &Vector) -> [u8; VECTOR_LEN] {
    let mut bytes = [0; VECTOR_LEN];
    for (bytes, &[a, b]) in bytes.as_chunks_mut().0.iter_mut().zip(vector.as_chunks().0) {
        *bytes = [a as u8, (a >> 8 | b << 4) as u8, (b >> 4) as u8];
    }
    bytes
}

fn decode(bytes: &[u8; VECTOR_LEN]) -> Vector {
    let mut vector = [0; COEFFICIENTS];
    for (pair, bytes) in vector.as_chunks_mut().0.iter_mut().zip(bytes.as_chunks().0) {
        let [low, middle, high] = bytes.map(u16::from);
        *pair = [low | (middle & 15) << 8, middle >> 4 | high << 4];
    }
    vector
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const CHOICES: Block = 0x0123_4567_89ab_cdef_ffff_0000_aaaa_5555;

    fn keys(domain: &Domain) -> (Chooser, Vec<u8>) {
        let mut wire = Wire::new(&[], KEYS_LEN);
        (Chooser::new(domain, CHOICES, &mut AesPrg::new(&[1; 32]), &mut wire), wire.outgoing)
    }

    /// The messages of each OT that the chooser gets, and both that the other end has.
    fn transfer(ours: &Domain, theirs: &Domain) -> (SecretVec<Block>, SecretVec<[Block; 2]>) {
        let (chooser, keys) = keys(ours);
        let mut wire = Wire::new(&keys, CIPHERTEXTS_LEN);
        let pairs = respond(theirs, &mut AesPrg::new(&[2; 32]), &mut wire).unwrap();
        (chooser.finish(ours, &mut Wire::new(&wire.outgoing, 0)), pairs)
    }

    #[test]
    fn the_chooser_gets_the_chosen_one_of_two_different_messages() {
        let (chosen, pairs) = transfer(&Domain::example(), &Domain::example());
        for index in 0..COUNT {
            assert_eq!(chosen[index], pairs[index][(CHOICES >> index & 1) as usize]);
        }
        assert_eq!(pairs.iter().flatten().collect::<HashSet<_>>().len(), 2 * COUNT);
    }

    #[test]
    fn keys_are_useless_in_another_domain() {
        let (chosen, pairs) = transfer(&Domain::example(), &Domain::example().child("other", []));
        assert!(chosen.iter().zip(&*pairs).all(|(chosen, pair)| !pair.contains(chosen)));
    }

    #[test]
    fn real_vectors_and_decoys_are_both_uniform_modulo_q() {
        let (_, keys) = keys(&Domain::example());
        let mut counts = [vec![0.0; Q.into()], vec![0.0; Q.into()]];
        for (index, key) in keys.chunks(KEYS_LEN / COUNT).enumerate() {
            for (side, vector) in key.as_chunks().0.iter().enumerate() {
                let counts = &mut counts[side ^ (CHOICES >> index & 1) as usize];
                decode(vector).into_iter().for_each(|value| counts[usize::from(value)] += 1.0);
            }
        }
        let (q, expected) = (f64::from(Q), (COUNT * COEFFICIENTS) as f64 / f64::from(Q));
        for counts in counts {
            let chi_squared: f64 = counts.iter().map(|n| (n - expected).powi(2) / expected).sum();
            assert!((chi_squared - q).abs() < 5.0 * (2.0 * q).sqrt(), "{chi_squared}");
        }
    }
}
