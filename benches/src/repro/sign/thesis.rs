//! The figures of the thesis that first implemented GKS23. Times are seconds for all parties.

use gks23::Setup;

pub(super) const HARDWARE: &str = "The thesis ran Python on one core of an Intel Core i7-10700K, \
    with smaller rings and no proofs of shortness.";

/// Table 4.4, at 3 of 5: the least, mean and greatest time of 100 runs, and the variance.
pub(super) const KEYGEN_SPREAD: [f64; 4] = [18.857, 19.272, 20.016, 0.0366];
pub(super) const SIGN_SPREAD: [f64; 4] = [2.485, 2.586, 2.710, 0.00123];

/// One row of table 4.5 or 4.6.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub(super) seconds: f64,
    pub(super) products: u32,
    pub(super) sums: u32,
}

const fn counted(seconds: f64, products: u32, sums: u32) -> Counted {
    Counted { seconds, products, sums }
}

/// `(t, n)`, with key generation and signing.
pub(super) const GRID: [((u16, u16), [Counted; 2]); 4] = [
    ((2, 4), [counted(17.5, 3008, 820), counted(3.0, 647, 182)]),
    ((2, 5), [counted(31.0, 4895, 1355), counted(3.0, 647, 182)]),
    ((3, 4), [counted(19.5, 3008, 820), counted(5.3, 1182, 355)]),
    ((3, 5), [counted(44.0, 4895, 1355), counted(5.4, 1182, 355)]),
];

/// The key generations that section 4.4.2 times, by `n`, at `t = 3`.
pub(super) const KEYGEN_BY_PARTIES: [(f64, f64); 2] = [(5.0, 19.27), (9.0, 300.5)];

/// Section 4.4.2.
pub(super) const STEPS: &str = "Of its 19.3 s for a key, 14 s check the dealings, 1.3 s deal, 1 s \
    encrypts the key pieces, 0.8 s checks their proofs and 1.8 s adds them. Of its 2.6 s for a \
    signature, 0.6 s encrypts the nonces, 0.25 s checks their proofs, 0.7 s adds the ciphertexts \
    and 0.6 s combines the shares.";

const KIBIBIT: u64 = 128;

/// The bytes that a party sends to each other party, and the exchanges, for a key and for a signature.
///
/// The bytes are the sums of tables 4.1 and 4.2. By section 5.1, the common string saves four
/// exchanges: those of two hashes, and of one polynomial in each ring.
pub(super) fn traffic(parties: u16, setup: Setup) -> [(u64, usize); 2] {
    let n = u64::from(parties);
    let key = 2 + 24 * (4 + n) + 16 + 72 * (2 + 2 * n) + 1 + 264 + 252 * (n + 1) + 936;
    let (key, exchanges) = if setup == Setup::CoinToss { (key, 8) } else { (key - 1 - 24 - 36, 4) };
    [(key * KIBIBIT, exchanges), ((24 + 396 + 1 + 48 + 264 + 936) * KIBIBIT, 4)]
}

/// The source, and the bytes of a public key and of a signature (section 4.3.1 and table 4.3,
/// which has KiB for all but the 8.5 KB).
pub(super) const SIZES: [(&str, u64, u64); 3] = [
    ("Thesis, 365 signatures", 48 * KIBIBIT, 99 * KIBIBIT / 2),
    ("Paper's estimate, one signature", 2_662, 8_500),
    ("Paper's estimate, 365 signatures", 3_174, 10_650),
];
