//! The ring products and sums of one party, worked out from the protocol's steps.
//!
//! A product with an integer or a monomial is not counted, and a difference counts as a sum.

use gks23::{Parameters, RingSize};

/// Products, and sums.
pub(super) type Operations = [u64; 2];

/// One party's operations in key generation or in signing.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub(super) outside_proofs: Operations,
    /// With the checks of the others' proofs, and one attempt at each of its own.
    pub(super) total: Operations,
}

/// `a·x + y`, as in `F(m)`, a Ring-LWE sample or a nonce's blinding.
const AFFINE: Operations = [1, 1];
const FIRST_ROW: Operations = [2, 2];
const BOTH_ROWS: Operations = [3, 3];
const ENCRYPTION: Operations = [2, 4];
const VERIFICATION: Operations = [3, 3];
const PRODUCT: Operations = [1, 0];
const SUM: Operations = [0, 1];

const EXACT_REPETITIONS: u64 = 132;

fn sum(terms: &[(u64, Operations)]) -> Operations {
    [0, 1].map(|kind| terms.iter().map(|(times, operations)| times * operations[kind]).sum())
}

/// `maps` are the linear maps of all repetitions of one party's proofs. Each verifier computes
/// them too, and subtracts `targets` ring elements.
fn with_proofs(outside_proofs: Operations, maps: Operations, targets: u64, parties: u64) -> Counts {
    let total = sum(&[(1, outside_proofs), (parties, maps), ((parties - 1) * targets, SUM)]);
    Counts { outside_proofs, total }
}

/// Key generation, and signing.
pub(super) fn of_one_party(parameters: Parameters) -> [Counts; 2] {
    let (t, n) = (u64::from(parameters.threshold()), u64::from(parameters.parties()));
    let relaxed = if parameters.ring() == RingSize::Small { 12 } else { 11 };

    let keygen = sum(&[
        // The two public pieces, and commitments to the secret and to each share.
        (2, AFFINE),
        (n + 1, sum(&[(1, BOTH_ROWS), (1, SUM)])),
        // Each dealing is added up, and has the `t`-th differences of its commitments taken.
        (n * (1 + 2 * n + t * (2 * n - t + 1)), SUM),
        (n - 1, FIRST_ROW),
        // The pieces of the signing key and their public halves, and then our own share.
        (1, ENCRYPTION),
        (4 * (n - 1) + 1, SUM),
        (1, BOTH_ROWS),
    ]);
    // The proofs key, deg and open are relaxed, and piece is exact.
    let relaxed_maps = sum(&[(2, BOTH_ROWS), (1, SUM), (1, AFFINE), (1, FIRST_ROW)]);
    let exact_map = sum(&[(1, PRODUCT), (2, AFFINE), (4, SUM)]);
    let maps = sum(&[(relaxed, relaxed_maps), (EXACT_REPETITIONS, exact_map)]);
    let targets = relaxed * (3 + 2 * (n - t + 1) + 1) + EXACT_REPETITIONS / 2 * 4;

    let signing = sum(&[
        // Round 1.
        (2, AFFINE),
        (1, SUM),
        (1, ENCRYPTION),
        // `c·Enc(s)` and our decryption share.
        (4, PRODUCT),
        // For each signer: its commitment, ciphertext, pad or flooding, share and blinding.
        (t * (1 + 3 + 2 + 2 + 2), SUM),
        (1, VERIFICATION),
    ]);
    let enc = sum(&[(relaxed, AFFINE)]);
    [with_proofs(keygen, maps, targets, n), with_proofs(signing, enc, relaxed, t)]
}
