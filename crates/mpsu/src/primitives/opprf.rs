//! A batch of oblivious programmable PRFs (OPPRF), one for each bin, from VOLEs and an OKVS.
//!
//! A VOLE is an oblivious PRF, which the receiver learns at the digest in its bin only. The sender
//! stores the bin's label under that PRF at each of its digests that could be in the bin. So the
//! receiver recovers the label if its item is among them, and random bits if not.

use lattice_core::SecretVec;
use lattice_core::rand_core::CryptoRng;
use oblivious_transfer::{ReceiverVoles, SenderVoles};

use super::bits::{field, low_bits, pack_fields, warm};
use super::okvs::Okvs;
use crate::params::DIGEST_BITS;

fn key(digest: u128, bin: usize) -> u128 {
    digest | (bin as u128) << DIGEST_BITS
}

/// Each bin's key, and the offsets that move the VOLEs' random points to the receiver's digests.
pub(crate) fn request(
    voles: &ReceiverVoles,
    digests: impl Iterator<Item = Option<u128>>,
    rng: &mut dyn CryptoRng,
) -> (SecretVec<u128>, Vec<u8>) {
    let mut keys = SecretVec::<u128>::random(voles.len(), rng);
    for (bin, (slot, digest)) in keys.iter_mut().zip(digests).enumerate() {
        *slot = key(digest.unwrap_or(*slot & low_bits(DIGEST_BITS)), bin);
    }
    let offset = |(key, scalar): (&u128, &u128)| key & low_bits(DIGEST_BITS) ^ scalar;
    let offsets = pack_fields(keys.iter().zip(voles.scalars()).map(offset), voles.scalar_bits());
    (keys, offsets)
}

/// The keys and values for the sender's OKVS, from each of its digests and that digest's bins.
pub(crate) fn program(
    voles: &SenderVoles,
    offsets: &[u8],
    items: impl ExactSizeIterator<Item = (u128, [u16; 3])>,
    (labels, label_bits): (&[u8], usize),
) -> [SecretVec<u128>; 2] {
    let count = 3 * items.len();
    let [mut keys, mut points, mut values] = [(); 3].map(|()| SecretVec::<u128>::zeroed(count));
    let mut bins = SecretVec::<u32>::zeroed(count);
    warm(offsets);
    for (index, (digest, choices)) in items.enumerate() {
        for (at, bin) in (3 * index..).zip(choices) {
            bins[at] = bin.into();
            keys[at] = key(digest, bin.into());
            points[at] = digest ^ field(offsets, voles.scalar_bits(), bin.into());
        }
    }
    warm(voles.keys());
    voles.hash_at(&bins, &points, &mut values);
    warm(labels);
    for (value, &bin) in values.iter_mut().zip(bins.iter()) {
        *value ^= field(labels, label_bits, bin as usize);
    }
    [keys, values]
}

/// The receiver's guess at each label, from the OKVS that the sender sent as its hint.
pub(crate) fn evaluate(
    voles: &ReceiverVoles,
    okvs: &Okvs,
    hint: &[u8],
    keys: &[u128],
) -> SecretVec<u128> {
    let mut guesses = okvs.decode(hint, keys);
    guesses.iter_mut().zip(voles.hashes().iter()).for_each(|(guess, hash)| *guess ^= hash);
    guesses
}
