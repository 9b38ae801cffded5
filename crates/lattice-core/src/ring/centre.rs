//! From residues back to integers.

use zeroize::Zeroizing;

use super::{Coeff, Poly, Ring};
use crate::kernel::aligned::AlignedWords;
use crate::kernel::rns::Targets;

const TWO_64: f64 = (1_u128 << 64) as f64;

impl Poly<Coeff> {
    /// The coefficients as integers in `(-Q/2, Q/2)`, or `None` if one does not fit in an `i128`.
    ///
    /// All fit when `Q < 2^128`. Otherwise the time shows whether they did, and nothing more.
    pub fn centred(&self) -> Option<Zeroizing<Vec<i128>>> {
        let (ring, degree) = (self.ring(), self.ring().degree());
        let mut digits = AlignedWords::zeroed(self.residues().len());
        ring.radix().digits(self.residues(), &mut digits, degree);

        let top = ring.moduli().len() - 1;
        let mut all_fit = true;
        let integer = |place: usize| {
            let digit = |prime: usize| digits[prime * degree + place] as i64;
            let (mut wrapped, mut rough) = (i128::from(digit(top)), digit(top) as f64);
            for (prime, q) in ring.moduli()[..top].iter().enumerate().rev() {
                wrapped = wrapped.wrapping_mul(q.value().into()).wrapping_add(digit(prime).into());
                rough = rough * q.value() as i64 as f64 + digit(prime) as f64;
            }
            // An integer that wrapped is off by 2^128 or more, which doubles are enough to see.
            all_fit &= (rough - (wrapped >> 64) as i64 as f64 * TWO_64).abs() < i128::MAX as f64;
            wrapped
        };
        let integers = Zeroizing::new((0..degree).map(integer).collect());
        if ring.moduli().iter().map(|q| q.bits()).sum::<u32>() <= 128 {
            return Some(integers);
        }
        all_fit.then_some(integers)
    }

    /// Takes the coefficients as integers in `(-Q/2, Q/2)`, and reduces them into another ring.
    ///
    /// # Panics
    /// If the degrees differ.
    #[must_use]
    pub fn lift(&self, to: &Ring) -> Self {
        assert_eq!(self.ring().degree(), to.degree(), "the rings have different degrees");
        let (targets, mut lifted) =
            (Targets::new(self.ring().moduli(), to.moduli()), Self::zero(to));
        self.ring().radix().lift(self.residues(), &targets, lifted.residues_mut(), to.degree());
        lifted
    }
}
