use std::ops::{Deref, Mul};

use lattice_wire::{Message, Sha3, Transcript};

use super::{Coeff, Domain, Ntt, Poly, Ring};
use crate::sample::AesPrg;

/// One or more polynomials of the same ring. It dereferences to their slice.
#[derive(Clone, Debug)]
pub struct Vector<D: Domain>(pub(super) Vec<Poly<D>>);

impl<D: Domain> Vector<D> {
    /// The most entries that a vector, and the most rows that a matrix, may have.
    pub const MAX_LEN: usize = 1 << 16;

    /// Gathers polynomials.
    ///
    /// # Panics
    /// If there are none or more than [`MAX_LEN`](Self::MAX_LEN), or their rings differ.
    pub fn new(entries: Vec<Poly<D>>) -> Self {
        assert!((1..=Self::MAX_LEN).contains(&entries.len()), "a vector has 1 to 65536 entries");
        entries.iter().for_each(|entry| entry.assert_same_ring(&entries[0]));
        Self(entries)
    }

    /// Makes each entry from its index, in order. It panics when [`new`](Self::new) does.
    pub fn from_fn(len: usize, entry: impl FnMut(usize) -> Poly<D>) -> Self {
        Self::new((0..len).map(entry).collect())
    }

    /// The ring.
    pub fn ring(&self) -> &Ring {
        self.0[0].ring()
    }

    /// Changes each entry, in order.
    pub fn map<To: Domain>(self, change: impl FnMut(Poly<D>) -> Poly<To>) -> Vector<To> {
        Vector::new(self.0.into_iter().map(change).collect())
    }

    /// The entries.
    pub fn into_entries(self) -> Vec<Poly<D>> {
        self.0
    }

    pub(super) fn assert_same_len(&self, other: &Self) {
        assert_eq!(self.len(), other.len(), "the vectors have different lengths");
    }
}

impl Vector<Coeff> {
    /// Transforms in place.
    pub fn into_ntt(self) -> Vector<Ntt> {
        self.map(Poly::into_ntt)
    }
}

impl Vector<Ntt> {
    /// Transforms back in place.
    pub fn into_coeff(self) -> Vector<Coeff> {
        self.map(Poly::into_coeff)
    }

    /// The inner product.
    pub fn dot(&self, other: &Self) -> Poly<Ntt> {
        self.assert_same_len(other);
        sum_of_products(self.ring(), self.iter().zip(other.iter()))
    }
}

impl<D: Domain> Deref for Vector<D> {
    type Target = [Poly<D>];

    fn deref(&self) -> &[Poly<D>] {
        &self.0
    }
}

/// A matrix of transformed polynomials. `&matrix * &vector` takes the vector as a column, and
/// `&vector * &matrix` takes it as a row.
#[derive(Clone, Debug)]
pub struct Matrix(Vec<Vector<Ntt>>);

impl Matrix {
    /// Gathers rows.
    ///
    /// # Panics
    /// If there are none or more than [`Vector::MAX_LEN`], or their rings or lengths differ.
    pub fn new(rows: Vec<Vector<Ntt>>) -> Self {
        assert!((1..=Vector::<Ntt>::MAX_LEN).contains(&rows.len()), "a matrix has 1 to 65536 rows");
        for row in &rows {
            row.assert_same_len(&rows[0]);
            row[0].assert_same_ring(&rows[0][0]);
        }
        Self(rows)
    }

    /// The uniform matrix of a public seed. Whoever derives it knows that it hides no trapdoor.
    ///
    /// Entries are drawn row by row, with [`Poly::uniform_vartime`], from an [`AesPrg`] whose key
    /// hashes the ring, the shape and the seed. It panics when [`new`](Self::new) does.
    pub fn expand(ring: &Ring, rows: usize, columns: usize, seed: &[u8]) -> Self {
        let mut transcript = Transcript::<Sha3>::new("lattice-core matrix");
        transcript.field(ring.to_bytes()).number(rows as u64).number(columns as u64).field(seed);
        let mut rng = AesPrg::new(&transcript.digest());
        let row = |_| Vector::from_fn(columns, |_| Poly::uniform_vartime(ring, &mut rng));
        Self::new((0..rows).map(row).collect())
    }

    /// The rows.
    pub fn rows(&self) -> &[Vector<Ntt>] {
        &self.0
    }

    /// The ring.
    pub fn ring(&self) -> &Ring {
        self.0[0].ring()
    }
}

impl Mul<&Vector<Ntt>> for &Matrix {
    type Output = Vector<Ntt>;

    fn mul(self, column: &Vector<Ntt>) -> Vector<Ntt> {
        Vector::new(self.0.iter().map(|row| row.dot(column)).collect())
    }
}

impl Mul<&Matrix> for &Vector<Ntt> {
    type Output = Vector<Ntt>;

    fn mul(self, matrix: &Matrix) -> Vector<Ntt> {
        assert_eq!(self.len(), matrix.0.len(), "the vector does not have one entry for each row");
        Vector::from_fn(matrix.0[0].len(), |column| {
            sum_of_products(self.ring(), self.iter().zip(matrix.0.iter().map(|row| &row[column])))
        })
    }
}

// Derived equality would stop at the first entry that differs, and so show which one that is.
crate::secret::constant_time_equality!(Vector<D: Domain>, |a, b| a.0.ct_eq(&b.0));
crate::secret::constant_time_equality!(Matrix, |a, b| a.0.ct_eq(&b.0));

fn sum_of_products<'a>(
    ring: &Ring,
    pairs: impl Iterator<Item = (&'a Poly<Ntt>, &'a Poly<Ntt>)>,
) -> Poly<Ntt> {
    let mut sum = Poly::zero(ring);
    pairs.for_each(|(a, b)| sum.add_product(a, b));
    sum
}
