use super::Modulus;
use crate::Backend;
use crate::kernel::dot::{self, DotCall};
use crate::kernel::pointwise::{self, Operation};

/// Entry-by-entry arithmetic on bare slices of residues in `[0, q)`, in constant time.
///
/// Each call panics unless its slices are of one length. Lengths that are multiples of 8 are the
/// fastest, and so are primes below 2^50.
///
/// ```
/// use lattice_core::Backend;
/// use lattice_core::arith::{Modulus, Pointwise};
///
/// let modulo_17 = Pointwise::new(Modulus::new(17)?, Backend::active());
/// let mut values = [1, 2, 3];
/// modulo_17.add_product(&mut values, &[4, 5, 6], &[2, 3, 4]);
/// assert_eq!(values, [9, 0, 10]);
/// # Ok::<(), lattice_core::ParameterError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Pointwise {
    modulus: Modulus,
    backend: Backend,
    long_sums: Option<dot::Kernel>,
}

impl Pointwise {
    /// For one prime, on one back end.
    pub fn new(modulus: Modulus, backend: Backend) -> Self {
        let long_sums = (modulus.bits() <= 50).then(|| dot::Kernel::new(modulus, backend));
        Self { modulus, backend, long_sums }
    }

    /// The prime.
    pub fn modulus(&self) -> &Modulus {
        &self.modulus
    }

    /// `x += a`
    pub fn add(&self, x: &mut [u64], a: &[u64]) {
        self.apply(x, [a], |[a]| Operation::Add(a));
    }

    /// `x -= a`
    pub fn sub(&self, x: &mut [u64], a: &[u64]) {
        self.apply(x, [a], |[a]| Operation::Sub(a));
    }

    /// `x *= a`
    pub fn mul(&self, x: &mut [u64], a: &[u64]) {
        self.apply(x, [a], |[a]| Operation::Mul(a));
    }

    /// `x += a * b`
    pub fn add_product(&self, x: &mut [u64], a: &[u64], b: &[u64]) {
        self.apply(x, [a, b], |[a, b]| Operation::AddProduct(a, b));
    }

    /// `x *= factor`
    pub fn scale(&self, x: &mut [u64], factor: u64) {
        self.apply(x, [], |[]| Operation::Scale(factor));
    }

    /// `x += a * factor`
    pub fn add_scaled(&self, x: &mut [u64], a: &[u64], factor: u64) {
        self.apply(x, [a], |[a]| Operation::AddScaled(a, factor));
    }

    /// `sums += weights × rows`, for matrices that are laid out row by row.
    ///
    /// `sums` and `rows` have rows of `width` entries. Each row of `sums` gains a linear
    /// combination of `rows`, which costs several times less than a call of
    /// [`add_scaled`](Self::add_scaled) for each term.
    ///
    /// # Panics
    /// Unless there is one weight for each row of `sums` and each row of `rows`.
    pub fn add_combinations(&self, sums: &mut [u64], weights: &[u64], rows: &[u64], width: usize) {
        let [count, terms] = [sums.len(), rows.len()].map(|len| public_row_count(len, width));
        assert_eq!(weights.len(), count * terms, "the weights do not fit the matrices");
        if let Some(kernel) = self.long_sums.filter(|_| width & 7 == 0) {
            let combination = dot::Combination { sums, weights, rows, count, terms, width };
            return kernel.run(DotCall::Combine(combination));
        }
        for (sum, term) in (0..count).flat_map(|sum| (0..terms).map(move |term| (sum, term))) {
            let row = &rows[term * width..][..width];
            self.add_scaled(&mut sums[sum * width..][..width], row, weights[sum * terms + term]);
        }
    }

    /// The vector kernels take whole vectors only, so the last few entries go by themselves.
    #[inline]
    fn apply<'a, const N: usize>(
        &self,
        target: &mut [u64],
        operands: [&'a [u64]; N],
        operation: impl Fn([&'a [u64]; N]) -> Operation<'a>,
    ) {
        let whole = target.len() & !7;
        let (front, back) = target.split_at_mut(whole);
        let run = |part, operands| {
            pointwise::apply(self.backend, &self.modulus, part, operation(operands));
        };
        run(front, operands.map(|operand| &operand[..whole]));
        if !back.is_empty() || operands.iter().any(|operand| operand.len() != whole) {
            run(back, operands.map(|operand| &operand[whole..]));
        }
    }
}

/// Kept out of line, so that the search for divisions in compiled code can excuse it by name.
#[inline(never)]
#[allow(clippy::integer_division_remainder_used, reason = "lengths are public")]
fn public_row_count(len: usize, width: usize) -> usize {
    assert!(width > 0 && len.is_multiple_of(width), "a matrix does not consist of whole rows");
    len / width
}
