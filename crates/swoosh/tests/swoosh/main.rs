//! The public interface, as a dependent crate meets it.

mod encoding;
mod exchange;
mod proven;
#[cfg(feature = "reference")]
mod reference;

use std::thread;

use num_bigint::BigInt;
use swoosh::{ParameterSet, PeerKey, SecretKey};

const HEADER_LEN: usize = 24;

fn key(seed: u8) -> SecretKey {
    SecretKey::from_seed_in(ParameterSet::default(), &[seed; 32])
}

fn peer(key: &SecretKey) -> PeerKey {
    PeerKey::assume_honest(key.public_key().clone())
}

fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

/// `q + excess` as an encoded coefficient.
fn q_plus(set: ParameterSet, excess: impl Into<BigInt>) -> Vec<u8> {
    let (bits, gap) = [(214_u8, 255), (168, 1467)][usize::from(set.number())];
    let value: BigInt = (BigInt::from(1) << bits) - gap + excess.into();
    value.to_bytes_le().1
}
