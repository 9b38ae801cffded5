//! A prover that does not refuse a long witness, for the tests of the verifier.

use std::cell::Cell;

use super::*;

thread_local! {
    static RECKLESS: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn is_on() -> bool {
    RECKLESS.get()
}

/// Runs `cheat` with provers that go ahead whatever their witness.
pub(crate) fn recklessly<T>(cheat: impl FnOnce() -> T) -> T {
    RECKLESS.set(true);
    let result = cheat();
    RECKLESS.set(false);
    result
}

impl<I: Integer> Relation<'_, I> {
    /// One attempt with no rejection. A response that does not fit its field loses its top bits.
    pub(super) fn prove_recklessly(&self, witnesses: &[&[I]], rng: &mut AesPrg, out: &mut Writer) {
        let (masks, seed) = (Masks::new(&self.shape), random_seed(rng));
        let mut z = vec![I::default(); self.shape.witness_len()];
        let digest = self.commit(&self.head(), &masks, &seed, &mut z);
        out.bytes(&digest);
        let mut rng = AesPrg::new(&seed);
        for monomials in self.challenges(&digest) {
            masks.draw(&self.shape, &mut rng, &mut z);
            self.add_witnesses(&mut z, witnesses, &monomials);
            for (block, z) in self.shape.split(&z) {
                let spare = 127 - block.bits;
                let cut: Vec<i128> = z.iter().map(|&z| z.into() << spare >> spare).collect();
                block.packing().pack(&cut, out.zeroed(block.packing().len(z.len()))).unwrap();
            }
        }
    }
}
