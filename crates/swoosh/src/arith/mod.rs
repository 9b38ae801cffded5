//! The module arithmetic of the default profile, on one back end.

pub(crate) mod limbs;

use std::array::from_fn;
use std::sync::OnceLock;

use lattice_core::arith::dot::{DotMatrix, DotPlan, DotVector};
use lattice_core::arith::{Modulus, NttPlan};
use lattice_core::{Backend, SecretVec};

use self::limbs::{LIMBS, Limbs, P};
use crate::expand::{self, Noise};
use crate::params::{DEGREE, POLY_BYTES, PolyBytes, PolyWords, RANK};

const VALID: &str = "the parameters are within the limits of lattice-core";

pub(crate) struct Engine {
    pub(crate) backend: Backend,
    ntt: NttPlan,
    dot: DotPlan,
    /// Each limb of the public matrix, transformed: 12.6 MB that only key generation needs.
    matrix: OnceLock<[DotMatrix; LIMBS]>,
}

impl Engine {
    pub(crate) fn new(backend: Backend) -> Self {
        let p = Modulus::new(P).expect(VALID);
        Self {
            backend,
            ntt: NttPlan::with_backend(p, DEGREE, backend).expect(VALID),
            dot: DotPlan::new(p, DEGREE, backend).expect(VALID),
            matrix: OnceLock::new(),
        }
    }

    pub(crate) fn active() -> &'static Self {
        static ACTIVE: OnceLock<Engine> = OnceLock::new();
        ACTIVE.get_or_init(|| Self::new(Backend::active()))
    }

    pub(crate) fn transform_secret(&self, secret: &Noise) -> DotVector {
        let mut vector = self.dot.vector(RANK).expect(VALID);
        let Limbs([row, ..]) = &mut Limbs::zero();
        for index in 0..RANK {
            self.backend.vectorise(
                #[inline(always)]
                || expand::noise_poly(secret, index, P - 1, row),
            );
            self.ntt.forward(row);
            vector.set(index, row);
        }
        vector
    }

    /// Half a public key, as a matrix with one row for each limb.
    pub(crate) fn transform_public(&self, half: &[PolyBytes]) -> DotMatrix {
        let mut matrix = self.dot.matrix(LIMBS, RANK).expect(VALID);
        self.transform_limbs(half, |limb, column, values| matrix.set(limb, column, values));
        matrix
    }

    /// `left × A + left error`, and then `A × right + right error`.
    pub(crate) fn public_key(&self, secrets: &[DotVector; 2], errors: [&Noise; 2]) -> Box<[u8]> {
        // Every limb of both products, which would reveal the secrets.
        let mut words = SecretVec::zeroed(LIMBS * 2 * RANK * DEGREE + SLACK);
        let products = by_limb(&mut words);
        for (matrix, rows) in self.matrix().iter().zip(&mut *products) {
            let (left, right) = rows.as_flattened_mut().split_at_mut(RANK * DEGREE);
            matrix.mul_both_sides(&secrets[0], &secrets[1], left, right);
        }

        let (mut key, mut sum) = (vec![[0; POLY_BYTES]; 2 * RANK], Limbs::zero());
        for (half, (polys, error)) in key.chunks_mut(RANK).zip(errors).enumerate() {
            for (index, poly) in polys.iter_mut().enumerate() {
                self.backend.vectorise(
                    #[inline(always)]
                    || expand::noise_poly(error, index, u64::MAX, &mut sum.0[0]),
                );
                sum.0[1..].fill([0; DEGREE]);
                let product = products.each_mut().map(|rows| &mut rows[half * RANK + index]);
                self.add_product(&mut sum, product);
                sum.pack(poly);
            }
        }
        key.into_flattened().into()
    }

    /// `public · secret + offset`, reduced.
    pub(crate) fn inner_product(
        &self,
        public: &DotMatrix,
        secret: &DotVector,
        offset: &PolyBytes,
        sum: &mut Limbs,
    ) {
        let mut product = Limbs::zero();
        public.mul(secret, product.0.as_flattened_mut());
        sum.unpack(offset);
        self.add_product(sum, product.0.each_mut());
    }

    fn matrix(&self) -> &[DotMatrix; LIMBS] {
        self.matrix.get_or_init(|| {
            let mut limbs = from_fn(|_| self.dot.matrix(RANK, RANK).expect(VALID));
            let mut entries = vec![[0; POLY_BYTES]; RANK];
            for row in 0..RANK {
                expand::matrix_row(self.backend, row as u8, &mut entries);
                self.transform_limbs(&entries, |limb, column, values| {
                    DotMatrix::set(&mut limbs[limb], row, column, values);
                });
            }
            limbs
        })
    }

    /// Hands `store` each limb's number, each polynomial's index and that limb's transform.
    fn transform_limbs(
        &self,
        polys: &[PolyBytes],
        mut store: impl FnMut(usize, usize, &PolyWords),
    ) {
        let mut limbs = Limbs::zero();
        for (index, poly) in polys.iter().enumerate() {
            limbs.unpack(poly);
            for (limb, row) in limbs.0.iter_mut().enumerate() {
                self.ntt.forward(row);
                store(limb, index, row);
            }
        }
    }

    fn add_product(&self, sum: &mut Limbs, mut transformed: [&mut PolyWords; LIMBS]) {
        transformed.iter_mut().for_each(|row| self.ntt.inverse(*row));
        let (p, product) = (*self.ntt.modulus(), transformed.map(|row| &*row));
        self.backend.vectorise(
            #[inline(always)]
            move || sum.add_product(p, product),
        );
    }
}

/// Spare words, so that the rows of the products can start on a cache line.
const SLACK: usize = 7;

fn by_limb(products: &mut [u64]) -> &mut [[PolyWords; 2 * RANK]; LIMBS] {
    let start = products.as_ptr().align_offset(64).min(SLACK);
    let limbs = products[start..].as_chunks_mut().0.as_chunks_mut().0;
    limbs.try_into().expect("the slack is less than a row")
}
