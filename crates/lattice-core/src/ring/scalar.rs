use super::Ring;
use crate::arith::Modulus;

/// A public integer modulo the `Q` of a [`Ring`], which may be too large for an `i128`.
///
/// It scales the polynomials of every ring with the same primes, whatever the degree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar {
    moduli: Vec<Modulus>,
    residues: Vec<u64>,
}

impl Scalar {
    /// The residue of an integer.
    pub fn new(ring: &Ring, value: i128) -> Self {
        Self::from_fn(ring.moduli(), |_, q| q.reduce_signed(value))
    }

    /// One residue for each prime.
    pub fn residues(&self) -> &[u64] {
        &self.residues
    }

    /// `residue` gets each prime's number and the prime, and must give a reduced value.
    pub(crate) fn from_fn(
        moduli: &[Modulus],
        mut residue: impl FnMut(usize, &Modulus) -> u64,
    ) -> Self {
        let residues = moduli.iter().enumerate().map(|(prime, q)| residue(prime, q)).collect();
        Self { moduli: moduli.to_vec(), residues }
    }

    pub(super) fn residues_for(&self, ring: &Ring) -> &[u64] {
        assert_eq!(self.moduli, ring.moduli(), "the scalar is for other primes");
        &self.residues
    }
}
