//! Every hash of the default profile. Each input but a leaf opens with `swoosh/v1/` and a letter.

use lattice_core::Backend;
use lattice_core::hash::{shake128_each, shake256_each};
use shake::{ExtendableOutput, Shake256, Update, XofReader};
use zeroize::Zeroizing;

use crate::params::{NOISE_BYTES, POLY_BYTES, PolyBytes, PolyWords, RANK};

const DOMAIN: &[u8; 10] = b"swoosh/v1/";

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

/// The left secret, the left error, the right secret and the right error.
pub(crate) fn noise(backend: Backend, seed: &[u8; 32]) -> Zeroizing<[Noise; 4]> {
    let mut noise = Zeroizing::new([[0; NOISE_BYTES]; 4]);
    shake256_each(backend, &*Zeroizing::new(numbered::<44, 4>(b'N', seed)), &mut *noise);
    noise
}

/// One row of the public matrix, before the top two bits of each coefficient are cleared.
pub(crate) fn matrix_row(backend: Backend, row: u8, entries: &mut [PolyBytes]) {
    shake128_each(backend, &numbered::<13, RANK>(b'A', &[row]), entries);
}

/// The offset that both users add before rounding, likewise with its top bits still set.
pub(crate) fn offset(backend: Backend, context: &[u8; 32]) -> PolyBytes {
    let mut bytes = [0; POLY_BYTES];
    let parts = bytes.as_chunks_mut::<{ POLY_BYTES >> 3 }>().0;
    shake256_each(backend, &numbered::<44, 8>(b'R', context), parts);
    bytes
}

/// The root of a two-level tree, whose 64 leaves are hashed side by side.
pub(crate) fn key_digest(backend: Backend, coefficients: &[u8]) -> [u8; 32] {
    let mut leaves = [[0; 32]; 2 * RANK];
    shake256_each(backend, coefficients.as_chunks::<POLY_BYTES>().0, &mut leaves);
    hash(b'D', &[leaves.as_flattened()])
}

pub(crate) fn context(left: User<'_>, right: User<'_>) -> [u8; 32] {
    let lengths = [left.length(), right.length()];
    hash(
        b'C',
        &[left.digest, &lengths[0], left.identity, right.digest, &lengths[1], right.identity],
    )
}

pub(crate) fn shared_key(context: &[u8; 32], rounded: &[u8; 32]) -> [u8; 32] {
    hash(b'K', &[context, rounded])
}

fn hash(letter: u8, parts: &[&[u8]]) -> [u8; 32] {
    let mut sponge = Shake256::default().chain(DOMAIN).chain([letter]);
    parts.iter().for_each(|part| sponge.update(part));
    let mut digest = [0; 32];
    sponge.finalize_xof().read(&mut digest);
    digest
}

/// The messages `DOMAIN || letter || body || n`, for `n` below `COUNT`.
fn numbered<const LEN: usize, const COUNT: usize>(letter: u8, body: &[u8]) -> [[u8; LEN]; COUNT] {
    let mut messages = [[0; LEN]; COUNT];
    for (number, message) in (0..).zip(&mut messages) {
        message[..DOMAIN.len()].copy_from_slice(DOMAIN);
        message[DOMAIN.len()] = letter;
        message[DOMAIN.len() + 1..LEN - 1].copy_from_slice(body);
        message[LEN - 1] = number;
    }
    messages
}
