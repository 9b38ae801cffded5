//! The matrix, keys of one role each, and their exchange.

use std::fmt;
use std::marker::PhantomData;

use lattice_core::rand_core::CryptoRng;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::field::Element;
use super::poly::{self, Poly};
use super::sample;
use super::{POLY_BYTES, SET, VECTOR_BYTES};
use crate::keygen::public_key::check_reduced;
use crate::params::{DEGREE, RANK};
use crate::{Error, SharedKey};

/// The side from which a key multiplies the matrix. An exchange needs one key of each.
pub trait KeyRole: Copy + fmt::Debug + Eq + sealed::Sealed {
    /// The peer's role.
    type Other: KeyRole;
}

/// The role whose public key is `s × M + e`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Left {}

/// The role whose public key is `M × s + e`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {}

impl KeyRole for Left {
    type Other = Right;
}

impl KeyRole for Right {
    type Other = Left;
}

mod sealed {
    pub trait Sealed {
        const IS_LEFT: bool;
    }

    impl Sealed for super::Left {
        const IS_LEFT: bool = true;
    }

    impl Sealed for super::Right {
        const IS_LEFT: bool = false;
    }
}

const fn kind<R: KeyRole>(left: &'static str, right: &'static str) -> Kind {
    Kind::new(if R::IS_LEFT { left } else { right })
}

/// The public matrix, 8.4 MB on the heap. Only key generation needs it.
#[derive(Clone)]
pub struct Matrix(Vec<Poly>);

impl Matrix {
    /// Expands a public seed.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(sample::matrix(seed))
    }

    /// Imports a table such as the authors ship: 27-byte little-endian coefficients, row by row.
    ///
    /// Whoever chose the table may have hidden a trapdoor in it, and can then recover every secret
    /// key. No check can tell, so prefer [`from_seed`](Self::from_seed).
    pub fn assume_honest_table(table: &[u8]) -> Result<Self, Error> {
        read_exactly(table, RANK * VECTOR_BYTES).map(|table| Self(decode(table)))
    }

    /// The table that [`assume_honest_table`](Self::assume_honest_table) reads.
    pub fn to_table(&self) -> Vec<u8> {
        encode(&self.0)
    }
}

lattice_core::redacted_debug!(Matrix);

/// A public key for one role.
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey<R> {
    coefficients: Vec<u8>,
    role: PhantomData<R>,
}

impl<R: KeyRole> PublicKey<R> {
    /// Reads the authors' format, which has no header: 221,184 bytes of reduced coefficients.
    pub fn from_raw(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self { coefficients: read_exactly(bytes, VECTOR_BYTES)?.to_vec(), role: PhantomData })
    }

    /// The key in the authors' format.
    pub fn as_raw(&self) -> &[u8] {
        &self.coefficients
    }
}

impl<R: KeyRole> Message for PublicKey<R> {
    const KIND: Kind =
        kind::<R>("swoosh reference left public key", "swoosh reference right public key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        VECTOR_BYTES
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.coefficients);
    }

    fn read_body(_parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self::from_raw(reader.bytes(VECTOR_BYTES)?)?)
    }
}

lattice_core::redacted_debug!(PublicKey<R: KeyRole>, |_key| { left: R::IS_LEFT });

/// A public key that the caller trusts to have been generated honestly.
#[derive(Clone, Debug)]
pub struct PeerKey<R: KeyRole>(PublicKey<R>);

impl<R: KeyRole> PeerKey<R> {
    /// Accepts a key without proof, at the risk that [`crate::PeerKey::assume_honest`] describes.
    pub fn assume_honest(key: PublicKey<R>) -> Self {
        Self(key)
    }
}

/// A secret key for one role with its public key, on the heap and wiped on drop.
#[derive(Clone)]
pub struct SecretKey<R> {
    secret: Zeroizing<Vec<Poly>>,
    public: PublicKey<R>,
}

impl<R: KeyRole> SecretKey<R> {
    /// Generates a key pair.
    pub fn generate<G: CryptoRng + ?Sized>(matrix: &Matrix, rng: &mut G) -> Self {
        Self::from_seed(matrix, &lattice_core::random_seed(rng))
    }

    /// The key pair of a seed, which must be uniformly random and secret.
    pub fn from_seed(Matrix(matrix): &Matrix, seed: &[u8; 32]) -> Self {
        let [secret, mut public] = [0, 1].map(|nonce| {
            let mut vector = sample::noise(seed, nonce);
            vector.iter_mut().for_each(poly::forward);
            vector
        });
        // The authors' Montgomery products leave this factor in the key.
        let factor = Element::HALF.pow(256);
        for (i, error) in public.iter_mut().enumerate() {
            let entry = |j| &matrix[if R::IS_LEFT { j * RANK + i } else { i * RANK + j }];
            let product = inner_product(&secret, entry);
            error.iter_mut().zip(&*product).for_each(|(e, &x)| *e = *e + factor * x);
        }
        Self { secret, public: PublicKey { coefficients: encode(&public), role: PhantomData } }
    }

    /// Reads a secret key in the authors' format, which does not include its public key.
    ///
    /// It refuses a vector that is not ternary, such as a public key or a damaged secret. It cannot
    /// tell whether `public` belongs to the secret.
    pub fn from_raw(bytes: &[u8], public: PublicKey<R>) -> Result<Self, Error> {
        let secret = Zeroizing::new(decode(read_exactly(bytes, VECTOR_BYTES)?));
        if !is_ternary(&secret) {
            return Err(Error::NotTernary);
        }
        Ok(Self { secret, public })
    }

    /// The secret key in the authors' format.
    pub fn to_raw(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(encode(&self.secret))
    }

    /// The key to publish.
    pub fn public_key(&self) -> &PublicKey<R> {
        &self.public
    }

    /// The rounded bits shared with `peer`. Hash them before use.
    pub fn derive(&self, PeerKey(peer): &PeerKey<R::Other>) -> SharedKey {
        let (ours, theirs) = (self.public.as_raw(), peer.as_raw());
        let offset =
            if R::IS_LEFT { sample::offset(ours, theirs) } else { sample::offset(theirs, ours) };
        let public = decode(theirs);
        let mut product = inner_product(&self.secret, |j| &public[j]);
        poly::inverse(&mut product);
        let mut bits = Zeroizing::new([0; 32]);
        for k in 0..DEGREE {
            bits[k >> 3] |= (product[k] + offset[k]).round() << (k & 7);
        }
        SharedKey(bits)
    }
}

impl<R: KeyRole> Message for SecretKey<R> {
    const KIND: Kind =
        kind::<R>("swoosh reference left secret key", "swoosh reference right secret key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        2 * VECTOR_BYTES
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.to_raw()).bytes(self.public.as_raw());
    }

    fn read_body(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let secret = reader.bytes(VECTOR_BYTES)?;
        Ok(Self::from_raw(secret, PublicKey::read_body(parameter_set, reader)?)?)
    }
}

impl<R> ZeroizeOnDrop for SecretKey<R> {}

lattice_core::redacted_debug!(SecretKey<R: KeyRole>, |key| { public: key.public });

#[cfg(feature = "serde")]
lattice_wire::impl_serde!([R: KeyRole] PublicKey<R>);
#[cfg(feature = "serde")]
lattice_wire::impl_serde!([R: KeyRole] SecretKey<R>);

fn inner_product<'a>(secret: &[Poly], public: impl Fn(usize) -> &'a Poly) -> Zeroizing<Poly> {
    let mut sum = Zeroizing::new([Element::default(); DEGREE]);
    for (j, secret) in secret.iter().enumerate() {
        poly::add_product(&mut sum, public(j), secret);
    }
    sum
}

/// Of a transformed vector, in constant time. The roots of `x³ - x` are -1, 0 and 1.
fn is_ternary(vector: &[Poly]) -> bool {
    let mut stray = 0;
    for transformed in vector {
        let mut coefficients = Zeroizing::new(*transformed);
        poly::inverse(&mut coefficients);
        let limbs = coefficients.iter().flat_map(|&x| (x * x * x - x).0);
        stray = limbs.fold(stray, |bits, limb| bits | limb);
    }
    stray == 0
}

pub(super) fn encode(polys: &[Poly]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(polys.len() * POLY_BYTES);
    bytes.extend(polys.as_flattened().iter().flat_map(|x| x.to_bytes()));
    bytes
}

fn decode(bytes: &[u8]) -> Vec<Poly> {
    let polys = bytes.as_chunks::<POLY_BYTES>().0.iter().map(|poly| poly.as_chunks().0);
    polys.map(|poly| std::array::from_fn(|k| Element::from_bytes(&poly[k]))).collect()
}

/// Checks that `bytes` is `length` bytes of reduced coefficients.
fn read_exactly(bytes: &[u8], length: usize) -> Result<&[u8], Error> {
    let mut reader = Reader::new(bytes);
    reader.bytes(length)?;
    reader.finish()?;
    check_reduced(SET, bytes).map(|()| bytes)
}
