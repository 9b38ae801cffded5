//! Every hash of the default profile. Each input but a leaf opens with its set's domain and a letter.

use lattice_core::Backend;
use lattice_core::hash::{shake128_each, shake256_each};
use shake::{ExtendableOutput, Shake256, Update, XofReader};
use zeroize::Zeroizing;

use crate::params::ParameterSet::{Set0, Set1};
use crate::params::{DEGREE, NOISE_BYTES, ParameterSet, PolyWords, RANK};

const POLY_BYTES_0: usize = Set0.poly_bytes();
const POLY_BYTES_1: usize = Set1.poly_bytes();

/// Room for an encoded polynomial of either set, which takes its first bytes.
pub(crate) type PolyBytes = [u8; POLY_BYTES_0];

/// A user as an exchange names them: a key's digest, and an identity.
#[derive(Clone, Copy)]
pub(crate) struct User<'a> {
    pub(crate) digest: &'a [u8; 32],
    pub(crate) identity: &'a [u8],
}

impl User<'_> {
    /// Whether our encoding sorts first as a byte string. Equal users are both left.
    pub(crate) fn is_left_of(&self, other: &Self) -> bool {
        (self.digest, self.length(), self.identity)
            <= (other.digest, other.length(), other.identity)
    }

    fn length(&self) -> [u8; 8] {
        (self.identity.len() as u64).to_le_bytes()
    }
}

/// A ternary vector, as two random bits `x` and `y` for each coefficient `x - y`.
pub(crate) type Noise = [u8; NOISE_BYTES];

/// Writes polynomial `index` of a noise vector, with `minus_one` standing for -1.
#[inline(always)]
pub(crate) fn noise_poly(noise: &Noise, index: usize, minus_one: u64, row: &mut PolyWords) {
    let words = noise.as_chunks::<64>().0[index].as_chunks().0;
    for (word, coefficients) in words.iter().zip(row.as_chunks_mut::<32>().0) {
        let word = u64::from_le_bytes(*word);
        let (positive, negative) = (word & !(word >> 1), !word & word >> 1);
        // Hidden, so that the optimiser cannot turn the mask below into a branch.
        let one = std::hint::black_box(1);
        for (k, coefficient) in coefficients.iter_mut().enumerate() {
            let is_negative = (negative >> (2 * k) & one).wrapping_neg();
            *coefficient = positive >> (2 * k) & 1 | is_negative & minus_one;
        }
    }
}

/// Writes all the coefficients of a noise vector.
pub(crate) fn noise_vector(noise: &Noise, coefficients: &mut [i8; RANK * DEGREE]) {
    for (&byte, four) in noise.iter().zip(coefficients.as_chunks_mut::<4>().0) {
        for (k, coefficient) in four.iter_mut().enumerate() {
            *coefficient = (byte >> (2 * k) & 1).wrapping_sub(byte >> (2 * k + 1) & 1) as i8;
        }
    }
}

/// The random oracles of one set, on one back end.
#[derive(Clone, Copy)]
pub(crate) struct Oracles {
    pub(crate) set: ParameterSet,
    pub(crate) backend: Backend,
}

impl Oracles {
    /// The left secret, the left error, the right secret and the right error.
    pub(crate) fn noise(self, seed: &[u8; 32]) -> Zeroizing<[Noise; 4]> {
        let mut noise = Zeroizing::new([[0; NOISE_BYTES]; 4]);
        let messages = Zeroizing::new(self.numbered::<44, 4>(b'N', seed));
        shake256_each(self.backend, &*messages, &mut *noise);
        noise
    }

    /// One row of the public matrix, before any bits above the modulus are cleared.
    pub(crate) fn matrix_row(self, row: u8, entries: &mut [u8]) {
        let (backend, messages) = (self.backend, &self.numbered::<13, RANK>(b'A', &[row]));
        match self.set {
            Set0 => shake128_each(backend, messages, entries.as_chunks_mut::<POLY_BYTES_0>().0),
            Set1 => shake128_each(backend, messages, entries.as_chunks_mut::<POLY_BYTES_1>().0),
        }
    }

    /// The offset that both users add before rounding, likewise with its top bits still set.
    pub(crate) fn offset(self, context: &[u8; 32]) -> PolyBytes {
        let (backend, messages) = (self.backend, &self.numbered::<44, 8>(b'R', context));
        let mut bytes = [0; POLY_BYTES_0];
        let used = &mut bytes[..self.set.poly_bytes()];
        match self.set {
            Set0 => {
                shake256_each(backend, messages, used.as_chunks_mut::<{ POLY_BYTES_0 >> 3 }>().0)
            }
            Set1 => {
                shake256_each(backend, messages, used.as_chunks_mut::<{ POLY_BYTES_1 >> 3 }>().0)
            }
        }
        bytes
    }

    /// The root of a two-level tree, whose 64 leaves are hashed side by side.
    pub(crate) fn key_digest(self, key: &[u8]) -> [u8; 32] {
        let mut leaves = [[0; 32]; 2 * RANK];
        match self.set {
            Set0 => shake256_each(self.backend, key.as_chunks::<POLY_BYTES_0>().0, &mut leaves),
            Set1 => shake256_each(self.backend, key.as_chunks::<POLY_BYTES_1>().0, &mut leaves),
        }
        self.hash(b'D', &[leaves.as_flattened()])
    }

    pub(crate) fn context(self, left: User<'_>, right: User<'_>) -> [u8; 32] {
        let lengths = [left.length(), right.length()];
        self.hash(
            b'C',
            &[left.digest, &lengths[0], left.identity, right.digest, &lengths[1], right.identity],
        )
    }

    pub(crate) fn shared_key(self, context: &[u8; 32], rounded: &[u8; 32]) -> [u8; 32] {
        self.hash(b'K', &[context, rounded])
    }

    fn domain(self) -> &'static [u8; 10] {
        match self.set {
            Set0 => b"swoosh/v1/",
            Set1 => b"swoosh/v2/",
        }
    }

    fn hash(self, letter: u8, parts: &[&[u8]]) -> [u8; 32] {
        let mut sponge = Shake256::default().chain(self.domain()).chain([letter]);
        parts.iter().for_each(|part| sponge.update(part));
        let mut digest = [0; 32];
        sponge.finalize_xof().read(&mut digest);
        digest
    }

    /// The messages `domain || letter || body || n`, for `n` below `COUNT`.
    fn numbered<const LEN: usize, const COUNT: usize>(
        self,
        letter: u8,
        body: &[u8],
    ) -> [[u8; LEN]; COUNT] {
        let (domain, mut messages) = (self.domain(), [[0; LEN]; COUNT]);
        for (number, message) in (0..).zip(&mut messages) {
            message[..domain.len()].copy_from_slice(domain);
            message[domain.len()] = letter;
            message[domain.len() + 1..LEN - 1].copy_from_slice(body);
            message[LEN - 1] = number;
        }
        messages
    }
}
