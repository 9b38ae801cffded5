//! Multi-key rerandomisable ElGamal on ristretto255, under the sum of several parties' keys.
//!
//! A ciphertext is `r·G`, and then one point for each 30 bytes of a row, each under a key of its
//! own. The zero row is the identity, so adding a fresh encryption of it rerandomises.

use curve25519_dalek::constants::RISTRETTO_BASEPOINT_TABLE;
use curve25519_dalek::ristretto::{CompressedRistretto, RistrettoBasepointTable};
use curve25519_dalek::{RistrettoPoint, Scalar};
use lattice_core::rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::plan::BYTES_PER_POINT;

pub(super) const POINT_LEN: usize = 32;

pub(super) struct SecretKey(Zeroizing<Vec<Scalar>>);

/// Our key, and for each party the sum of the public keys up to its own.
pub(super) struct KeyRing {
    pub(super) secret: SecretKey,
    pub(super) joint: Vec<JointKey>,
}

pub(super) struct JointKey(Vec<RistrettoBasepointTable>);

/// A public key or a ciphertext as points. With no key on it, a ciphertext shows its row.
pub(super) struct Points(Zeroizing<Vec<RistrettoPoint>>);

fn random_scalar(rng: &mut dyn CryptoRng) -> Scalar {
    let mut wide = Zeroizing::new([0; 64]);
    rng.fill_bytes(&mut *wide);
    Scalar::from_bytes_mod_order_wide(&wide)
}

impl SecretKey {
    pub(super) fn generate(points: usize, rng: &mut dyn CryptoRng) -> Self {
        Self(Zeroizing::new((0..points).map(|_| random_scalar(rng)).collect()))
    }

    pub(super) fn public(&self) -> Points {
        Points(Zeroizing::new(self.0.iter().map(RistrettoPoint::mul_base).collect()))
    }

    /// Takes our key out of the sum that a ciphertext is under.
    pub(super) fn strip(&self, Points(ciphertext): &mut Points) {
        let ephemeral = ciphertext[0];
        for (point, key) in ciphertext[1..].iter_mut().zip(self.0.iter()) {
            *point -= ephemeral * key;
        }
    }
}

impl JointKey {
    pub(super) fn new(Points(sum): &Points) -> Self {
        Self(sum.iter().map(RistrettoBasepointTable::create).collect())
    }

    pub(super) fn encrypt_nothing(&self, rng: &mut dyn CryptoRng) -> Points {
        let scalar = Zeroizing::new(random_scalar(rng));
        let tables = std::iter::once(RISTRETTO_BASEPOINT_TABLE).chain(&self.0);
        Points(Zeroizing::new(tables.map(|table| table * &*scalar).collect()))
    }
}

impl Points {
    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let mut points = Zeroizing::new(Vec::with_capacity(bytes.len() / POINT_LEN));
        for &point in bytes.as_chunks().0 {
            points.push(CompressedRistretto(point).decompress()?);
        }
        Some(Self(points))
    }

    pub(super) fn encode(&self, bytes: &mut [u8]) {
        for (encoded, point) in bytes.as_chunks_mut().0.iter_mut().zip(self.0.iter()) {
            *encoded = point.compress().0;
        }
    }

    pub(super) fn add(&mut self, Self(other): &Self) {
        self.0.iter_mut().zip(other.iter()).for_each(|(point, other)| *point += other);
    }

    /// The row of a ciphertext from which all keys have been stripped.
    pub(super) fn extract(&self, row: &mut [u8]) {
        for (part, point) in row.chunks_mut(BYTES_PER_POINT).zip(&self.0[1..]) {
            part.copy_from_slice(&point.compress().0[1..=part.len()]);
        }
    }
}

/// Writes a row as a ciphertext with no randomness, over zeros.
///
/// Each part goes into the middle of an encoding, and a counter in the spare bits rises until it is
/// a point's. From a random start, a party could recognise its own copy of an item.
pub(super) fn embed(row: &[u8], ciphertext: &mut [u8]) {
    for (part, encoding) in row.chunks(BYTES_PER_POINT).zip(&mut ciphertext.as_chunks_mut().0[1..])
    {
        let encoding: &mut [u8; POINT_LEN] = encoding;
        encoding[1..=part.len()].copy_from_slice(part);
        // One try in four succeeds, so all fail with a chance below 2^-6000.
        for counter in 0..1u16 << 14 {
            (encoding[0], encoding[31]) = ((counter << 1) as u8, (counter >> 7) as u8);
            if CompressedRistretto(*encoding).decompress().is_some() {
                break;
            }
        }
    }
}
