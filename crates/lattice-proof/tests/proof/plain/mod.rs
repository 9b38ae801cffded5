//! A second prover and verifier, written from the manual with schoolbook arithmetic.
//!
//! They use no Latticework crate. The prover skips its own checks, and cheats when it is told to.

pub(crate) mod field;
pub(crate) mod prover;
pub(crate) mod verifier;

use num_bigint::{BigInt, Sign};
use sha2::{Digest, Sha256};

use self::field::P;

pub(crate) type Hash = [u8; 32];
/// For each sum, a coefficient for each integer, and a target.
pub(crate) type Folded = Vec<(Vec<BigInt>, BigInt)>;

pub(crate) struct Claim<'a> {
    pub(crate) name: String,
    pub(crate) digest: Hash,
    pub(crate) blocks: Vec<(usize, u128)>,
    pub(crate) moduli: Vec<BigInt>,
    pub(crate) fold: Box<dyn Fn(&Hash) -> Folded + 'a>,
}

pub(crate) fn hash(label: &str, fields: &[&[u8]]) -> Hash {
    let mut hasher = blake3::Hasher::new_derive_key(&format!("lattice-proof {label}"));
    for field in fields {
        hasher.update(&(field.len() as u64).to_le_bytes()).update(field);
    }
    hasher.finalize().into()
}

pub(crate) fn leaf(bytes: &[u8]) -> Hash {
    Sha256::digest([&[0], bytes].concat()).into()
}

pub(crate) fn column_leaf(salt: &[u8], entries: &[u64]) -> Hash {
    leaf(&[salt, &Vec::from_iter(entries.iter().flat_map(|entry| entry.to_le_bytes()))].concat())
}

pub(crate) fn modulo(x: BigInt, q: &BigInt) -> BigInt {
    (x % q + q) % q
}

pub(crate) fn padded(x: &BigInt, len: usize) -> Vec<u8> {
    let mut bytes = x.to_bytes_le().1;
    bytes.resize(len, 0);
    bytes
}

pub(crate) struct Stream(blake3::OutputReader);

impl Stream {
    pub(crate) fn new(digest: &Hash) -> Self {
        Self(blake3::Hasher::new_keyed(digest).finalize_xof())
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.0.fill(&mut bytes);
        bytes
    }

    pub(crate) fn below(&mut self, bound: &BigInt) -> BigInt {
        let bits = (bound - 1_u8).bits();
        loop {
            let bytes = self.bytes(bits.div_ceil(8) as usize);
            let candidate = BigInt::from_bytes_le(Sign::Plus, &bytes) % (BigInt::from(1) << bits);
            if candidate < *bound {
                return candidate;
            }
        }
    }

    pub(crate) fn residues(&mut self, rows: usize, len: usize) -> Vec<Vec<u64>> {
        let mut row = |_| (0..len).map(|_| self.below(&P.into()).try_into().unwrap()).collect();
        (0..rows).map(&mut row).collect()
    }

    pub(crate) fn columns(&mut self) -> Vec<usize> {
        let mut columns = Vec::new();
        while columns.len() < 68 {
            let column = self.below(&8192.into()).try_into().unwrap();
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        columns
    }
}

pub(crate) fn weights(bound: u128) -> Vec<u128> {
    let mut weights = vec![1];
    while weights.iter().sum::<u128>() < bound {
        weights.push(3_u128.pow(weights.len() as u32).min(bound - weights.iter().sum::<u128>()));
    }
    weights
}

impl Claim<'_> {
    pub(crate) fn digit_count(&self) -> usize {
        self.blocks.iter().map(|&(len, bound)| len * weights(bound).len()).sum()
    }

    /// `m`
    pub(crate) fn digit_rows(&self) -> usize {
        self.digit_count().div_ceil(512)
    }

    /// `b`
    pub(crate) fn limb_bits(&self) -> usize {
        if self.digit_count() <= 65536 { 25 } else { 17 }
    }

    /// `Y`
    pub(crate) fn margin(&self) -> u64 {
        (self.digit_count() << self.limb_bits()) as u64
    }

    /// For each limb, its sum and its place in that.
    pub(crate) fn limbs(&self) -> Vec<(usize, usize)> {
        let count = |q: &BigInt| (q.bits() as usize).div_ceil(self.limb_bits());
        let places = |(sum, q)| (0..count(q)).map(move |place| (sum, place));
        self.moduli.iter().enumerate().flat_map(places).collect()
    }

    pub(crate) fn limb(&self, x: &BigInt, place: usize) -> u64 {
        let rest: BigInt = x >> (self.limb_bits() * place);
        rest.iter_u64_digits().next().unwrap_or(0) % (1 << self.limb_bits())
    }

    pub(crate) fn join<T: Copy + Into<BigInt>>(&self, values: &[T]) -> Vec<BigInt> {
        let mut sums = vec![BigInt::ZERO; self.moduli.len()];
        for (&value, (sum, place)) in values.iter().zip(self.limbs()) {
            sums[sum] += value.into() << (self.limb_bits() * place);
        }
        sums.into_iter().zip(&self.moduli).map(|(sum, q)| modulo(sum, q)).collect()
    }

    /// `d0`
    pub(crate) fn first_digest(&self) -> Hash {
        let count = (self.blocks.len() as u64).to_le_bytes();
        let mut fields = vec![self.name.clone().into_bytes(), self.digest.into(), count.into()];
        for (len, bound) in &self.blocks {
            fields.extend([(*len as u64).to_le_bytes().into(), bound.to_le_bytes().into()]);
        }
        fields.extend(self.moduli.iter().map(|q| padded(q, 32)));
        hash("statement", &Vec::from_iter(fields.iter().map(Vec::as_slice)))
    }

    /// The vectors `c_j`, and the targets.
    pub(crate) fn limb_vectors(&self, d1: &Hash) -> (Vec<Vec<u64>>, Vec<BigInt>) {
        let (mut of_digits, mut targets) = (Vec::new(), Vec::new());
        for ((coefficients, target), q) in (self.fold)(d1).into_iter().zip(&self.moduli) {
            let (mut rest, mut weighed) = (&coefficients[..], Vec::new());
            for &(len, bound) in &self.blocks {
                let block = rest.split_off(..len).unwrap();
                for weight in weights(bound) {
                    weighed.extend(block.iter().map(|c| c * weight % q));
                }
            }
            of_digits.push(weighed);
            targets.push(target);
        }
        let vector = |(sum, place): (usize, usize)| {
            of_digits[sum].iter().map(|c| self.limb(c, place)).collect()
        };
        (self.limbs().into_iter().map(vector).collect(), targets)
    }

    /// The cells of `C_0` to `C_m`, for one `λ`.
    pub(crate) fn test_cells(&self, vectors: &[Vec<u64>], lambda: &[u64]) -> Vec<Vec<u64>> {
        let at = |digit: usize| field::dot(lambda, vectors.iter().map(|c| c[digit]));
        let mut cells: Vec<u64> = (0..self.digit_count()).map(at).collect();
        cells.resize(512 * self.digit_rows(), 0);
        cells.extend(lambda);
        cells.resize(512 * (self.digit_rows() + 1), 0);
        cells.chunks(512).map(Vec::from).collect()
    }
}

/// A proof's six messages, decoded.
#[derive(Clone, Default)]
pub(crate) struct Messages {
    pub(crate) cap: Vec<Hash>,
    pub(crate) masks: Vec<BigInt>,
    pub(crate) z: Vec<u64>,
    pub(crate) g: Vec<Vec<u64>>,
    pub(crate) h: Vec<Vec<u64>>,
    pub(crate) v: Vec<Vec<u64>>,
    pub(crate) entries: Vec<Vec<u64>>,
    /// For each column, its salt and then its siblings.
    pub(crate) paths: Vec<Vec<Hash>>,
}

impl Messages {
    pub(crate) fn encode(&self, claim: &Claim<'_>) -> [Vec<u8>; 6] {
        let masks = self.masks.iter().zip(&claim.moduli);
        let masks = masks.flat_map(|(mask, q)| padded(mask, q.bits().div_ceil(8) as usize));
        [
            self.cap.iter().flatten().copied().chain(masks).collect(),
            pack(&self.z),
            pack(&[self.g.concat(), self.h.concat()].concat()),
            pack(&self.v.concat()),
            pack(&self.entries.concat()),
            self.paths.concat().concat(),
        ]
    }

    /// `d1` to `d4`. Each depends only on the messages before it.
    pub(crate) fn digests(&self, claim: &Claim<'_>) -> [Hash; 4] {
        let (mut digest, mut messages) = (claim.first_digest(), self.encode(claim).into_iter());
        ["fold", "sums", "tests", "columns"].map(|label| {
            digest = hash(label, &[&digest, &messages.next().unwrap()]);
            digest
        })
    }

    pub(crate) fn decode(claim: &Claim<'_>, proof: &[u8]) -> Option<Self> {
        let (mut rest, sent) = (proof, claim.digit_rows() + 10);
        let mut take = |len: usize| rest.split_off(..len);
        let cap = take(64 * 32)?.as_chunks().0.to_vec();
        let mut masks = Vec::new();
        for q in &claim.moduli {
            masks.push(BigInt::from_bytes_le(Sign::Plus, take(q.bits().div_ceil(8) as usize)?) % q);
        }
        let mut residues = |count: usize| take((50 * count).div_ceil(8)).map(|m| unpack(m, count));
        let (z, tests) = (residues(claim.limbs().len())?, residues(3 * (1092 + 1226))?);
        let (v, entries) = (residues(4 * 580)?, residues(68 * sent)?);
        let paths = take(68 * 8 * 32)?.as_chunks().0.chunks(8).map(Vec::from).collect();
        let split = |values: &[u64], len| values.chunks(len).map(Vec::from).collect();
        let (g, h) = (split(&tests[..3 * 1092], 1092), split(&tests[3 * 1092..], 1226));
        let (v, entries) = (split(&v, 580), split(&entries, sent));
        let messages = Self { cap, masks, z, g, h, v, entries, paths };
        // Everything has been reduced, so this refuses all that is not canonical.
        (messages.encode(claim).concat() == proof).then_some(messages)
    }
}

fn pack(values: &[u64]) -> Vec<u8> {
    let mut bytes = vec![0; (50 * values.len()).div_ceil(8)];
    for bit in 0..50 * values.len() {
        bytes[bit / 8] |= ((values[bit / 50] >> (bit % 50) & 1) as u8) << (bit % 8);
    }
    bytes
}

fn unpack(bytes: &[u8], count: usize) -> Vec<u64> {
    let bit = |n: usize| u64::from(bytes[n / 8] >> (n % 8) & 1);
    (0..count).map(|i| (0..50).map(|k| bit(50 * i + k) << k).sum::<u64>() % P).collect()
}
