//! The labelled hashes `H` and `G`. Every field but the last has a length that its label fixes.

use sha3::{Digest, Sha3_256, Sha3_512};
use zeroize::Zeroizing;

fn absorb<D: Digest>(label: &str, fields: &[&[u8]]) -> D {
    let start = D::new().chain_update([label.len() as u8]).chain_update(label);
    fields.iter().fold(start, |state, field| state.chain_update(field))
}

/// `SHA3-256(u8 len(label) || label || fields)`
pub(crate) fn h(label: &str, fields: &[&[u8]]) -> [u8; 32] {
    absorb::<Sha3_256>(label, fields).finalize().into()
}

/// `SHA3-512(u8 len(label) || label || fields)`
pub(crate) fn g(label: &str, fields: &[&[u8]]) -> Zeroizing<[u8; 64]> {
    Zeroizing::new(absorb::<Sha3_512>(label, fields).finalize().into())
}
