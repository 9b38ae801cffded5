//! The module arithmetic of the default profile, for one set on one back end.

pub(crate) mod limbs;

use std::sync::OnceLock;

use lattice_core::Backend;
use lattice_core::arith::dot::{DotMatrix, DotPlan, DotVector};
use lattice_core::arith::{AlignedWords, Modulus, NttPlan};

use self::limbs::{Limbs, MAX_LIMBS, P};
use crate::expand::{self, Noise, Oracles};
use crate::params::{DEGREE, ParameterSet, PolyWords, RANK};

const VALID: &str = "the parameters are within the limits of lattice-core";

pub(crate) struct Engine {
    pub(crate) set: ParameterSet,
    pub(crate) backend: Backend,
    ntt: NttPlan,
    dot: DotPlan,
    /// Each limb of the public matrix, transformed. It takes 2.1 MB a limb, and deriving needs none.
    matrix: OnceLock<Vec<DotMatrix>>,
}

impl Engine {
    pub(crate) fn new(set: ParameterSet, backend: Backend) -> Self {
        let p = Modulus::new(P).expect(VALID);
        Self {
            set,
            backend,
            ntt: NttPlan::with_backend(p, DEGREE, backend).expect(VALID),
            dot: DotPlan::new(p, DEGREE, backend).expect(VALID),
            matrix: OnceLock::new(),
        }
    }

    pub(crate) fn active(set: ParameterSet) -> &'static Self {
        static ACTIVE: [OnceLock<Engine>; 2] = [const { OnceLock::new() }; 2];
        ACTIVE[usize::from(set.number())].get_or_init(|| Self::new(set, Backend::active()))
    }

    pub(crate) fn oracles(&self) -> Oracles {
        Oracles { set: self.set, backend: self.backend }
    }

    pub(crate) fn transform_secret(&self, secret: &Noise) -> DotVector {
        self.transform_short(|index, row| self.noise_poly(secret, index, P - 1, row))
    }

    /// A vector whose polynomials `write` gives modulo `P`. For products with it to be exact, the
    /// coefficients of each must add up to at most 256 in size.
    pub(crate) fn transform_short(&self, write: impl Fn(usize, &mut PolyWords)) -> DotVector {
        let mut vector = self.dot.vector(RANK).expect(VALID);
        let Limbs([row, ..]) = &mut Limbs::zero();
        for index in 0..RANK {
            write(index, row);
            self.ntt.forward(row);
            vector.set(index, row);
        }
        vector
    }

    /// Half a public key, as a matrix with one row for each limb.
    pub(crate) fn transform_public(&self, half: &[u8]) -> DotMatrix {
        let mut matrix = self.dot.matrix(self.set.limbs(), RANK).expect(VALID);
        self.transform_limbs(half, |limb, column, values| matrix.set(limb, column, values));
        matrix
    }

    /// The encodings of `left × A + left error`, and then of `A × right + right error`.
    pub(crate) fn both_products(
        &self,
        [left, right]: [&DotVector; 2],
        errors: [&Noise; 2],
    ) -> Box<[u8]> {
        // Every limb of both products, which would reveal the secrets.
        let mut words = AlignedWords::zeroed(self.set.limbs() * 2 * RANK * DEGREE);
        let products: &mut [[PolyWords; 2 * RANK]] = words.as_chunks_mut().0.as_chunks_mut().0;
        for (matrix, rows) in self.matrix().iter().zip(&mut *products) {
            let (first, second) = rows.as_flattened_mut().split_at_mut(RANK * DEGREE);
            matrix.mul_both_sides(left, right, first, second);
        }

        let (mut encoded, mut sum) = (vec![0; 2 * self.set.vector_bytes()], Limbs::zero());
        for (half, error) in errors.into_iter().enumerate() {
            for index in 0..RANK {
                self.noise_poly(error, index, u64::MAX, &mut sum.0[0]);
                sum.0[1..].fill([0; DEGREE]);
                let place = half * RANK + index;
                self.add_product(&mut sum, products.iter_mut().map(|rows| &mut rows[place]));
                sum.pack(self.set, &mut encoded[place * self.set.poly_bytes()..]);
            }
        }
        encoded.into()
    }

    /// Adds `public · secret` to `sum`, and reduces it.
    pub(crate) fn add_inner_product(
        &self,
        public: &DotMatrix,
        secret: &DotVector,
        sum: &mut Limbs,
    ) {
        let mut product = Limbs::zero();
        let rows = &mut product.0[..self.set.limbs()];
        public.mul(secret, rows.as_flattened_mut());
        self.add_product(sum, rows.iter_mut());
    }

    /// Reconciliation: one bit for each reduced coefficient.
    pub(crate) fn round(&self, sum: &Limbs, bits: &mut [u8; DEGREE >> 3]) {
        self.vectorise(
            #[inline(always)]
            |set| sum.round(set, bits),
        );
    }

    fn matrix(&self) -> &[DotMatrix] {
        self.matrix.get_or_init(|| {
            let zeros = |_| self.dot.matrix(RANK, RANK).expect(VALID);
            let mut limbs: Vec<DotMatrix> = (0..self.set.limbs()).map(zeros).collect();
            let mut entries = vec![0; self.set.vector_bytes()];
            for row in 0..RANK {
                self.oracles().matrix_row(row as u8, &mut entries);
                self.transform_limbs(&entries, |limb, column, values| {
                    limbs[limb].set(row, column, values);
                });
            }
            limbs
        })
    }

    /// Hands `store` each limb's number, each polynomial's index and that limb's transform.
    fn transform_limbs(&self, vector: &[u8], mut store: impl FnMut(usize, usize, &PolyWords)) {
        let mut limbs = Limbs::zero();
        for index in 0..RANK {
            limbs.unpack(self.set, &vector[index * self.set.poly_bytes()..]);
            for (limb, row) in limbs.0[..self.set.limbs()].iter_mut().enumerate() {
                self.ntt.forward(row);
                store(limb, index, row);
            }
        }
    }

    fn noise_poly(&self, noise: &Noise, index: usize, minus_one: u64, row: &mut PolyWords) {
        self.backend.vectorise(
            #[inline(always)]
            || expand::noise_poly(noise, index, minus_one, row),
        );
    }

    fn add_product<'a>(
        &self,
        sum: &mut Limbs,
        transformed: impl Iterator<Item = &'a mut PolyWords>,
    ) {
        let (p, mut product) = (*self.ntt.modulus(), [&[0; DEGREE]; MAX_LIMBS]);
        for (place, row) in product.iter_mut().zip(transformed) {
            self.ntt.inverse(row);
            *place = row;
        }
        self.vectorise(
            #[inline(always)]
            move |set| sum.add_product(set, p, &product),
        );
    }

    /// Runs `work`, which must be `#[inline(always)]`, as compiled for this set and back end.
    #[inline(always)]
    fn vectorise(&self, work: impl FnOnce(ParameterSet)) {
        let set = self.set;
        self.backend.vectorise(
            #[inline(always)]
            move || set.specialise(work),
        );
    }
}
