//! BGV encryption of an element of `R²` (thesis, section 3.3), cut to the coefficients that carry it.

use lattice_core::ring::{Coeff, Poly, Vector};
use lattice_core::sample::AesPrg;
use lattice_core::threshold;
use lattice_wire::{DecodeError, Reader, Writer};

use super::{Crs, Rings, SecretVec, join};
use crate::params::BGV_DEGREE;

/// `(u, v) = (A·x1 + q·x2, cut(b·x1) + q·f + m)`.
#[derive(Clone)]
pub(crate) struct Ciphertext {
    pub(crate) mask: Poly<Coeff>,
    pub(crate) body: Vector<Coeff>,
}

impl Ciphertext {
    pub(crate) fn zero(rings: &Rings) -> Self {
        let body = Vector::from_fn(2, |_| Poly::zero(rings.window.ring()));
        Self { mask: Poly::zero(&rings.bgv), body }
    }

    /// Also gives the witness `(x1, x2, f, m)` of the proofs about the ciphertext.
    pub(crate) fn encrypt(
        crs: &Crs,
        key: &threshold::PublicKey,
        plaintext: &[i64],
        rng: &mut AesPrg,
    ) -> (Self, SecretVec<i64>) {
        let randomness = key.randomness(rng);
        let zero = key.encrypt_zero::<Coeff>(&randomness);
        let body = crs.rings.window.cut(&zero.body) + &crs.lift_pair(plaintext);

        let (degree, error) = (plaintext.len() / 2, randomness.body_error());
        let cut = |index| error[index / degree + index % degree * (BGV_DEGREE / degree)];
        let f = SecretVec::<i8>::from_iter((0..plaintext.len()).map(cut));
        let short: SecretVec<i64> = join(&[randomness.ephemeral(), randomness.mask_error(), &f]);
        (Self { mask: zero.mask, body }, join(&[&short, plaintext]))
    }

    pub(crate) fn increase(&mut self, other: &Self) {
        self.mask += &other.mask;
        self.body += &other.body;
    }

    pub(crate) fn polys(&self) -> impl Iterator<Item = &Poly<Coeff>> {
        [&self.mask].into_iter().chain(self.body.iter())
    }

    pub(crate) fn len(rings: &Rings) -> usize {
        rings.bgv.poly_len() + 2 * rings.window.ring().poly_len()
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        self.polys().for_each(|poly| poly.write(writer));
    }

    pub(crate) fn read(rings: &Rings, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mask = Poly::read(&rings.bgv, reader)?;
        Ok(Self { mask, body: Vector::read(rings.window.ring(), 2, reader)? })
    }
}
