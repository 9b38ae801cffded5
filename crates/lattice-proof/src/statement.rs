//! What a proof is about.

use crypto_bigint::U256;
use lattice_core::sample::Blake3Prg;

/// The claim that the prover knows bounded integers, the *witness*, which satisfy linear equations.
///
/// [`Relation`](crate::Relation) implements this for equations over a `lattice-core` ring, and is
/// hard to get wrong. In an implementation of your own, **soundness and secrecy both rest on
/// [`digest`](Self::digest) and [`fold`](Self::fold)**.
///
/// The equations reach the proof only through the fold, which combines them at random into a few
/// *sums*. For `Φ(x) = u` modulo a prime, one sum draws a uniform `ρ`, and has the coefficients
/// `Φᵀ(ρ)` and the target `⟨ρ, u⟩`. It takes as many such sums as make the prime's power reach
/// 2^139. For a composite modulus, only its least prime factor counts.
pub trait Statement {
    /// Sets this kind of statement apart from all others.
    fn name(&self) -> &str;

    /// A collision-resistant hash of **every** public value that the fold reads.
    ///
    /// Anyone can repeat a proof, so include the prover and the run wherever those matter.
    fn digest(&self) -> [u8; 32];

    /// The parts of the witness, in order.
    fn blocks(&self) -> Vec<Block>;

    /// The modulus of each sum. Moduli that multiply to less than 2^139 are refused.
    fn moduli(&self) -> Vec<U256>;

    /// One sum for each modulus, as a function of the public values and `challenge` alone.
    ///
    /// A true witness meets every target. For a false one within the bounds, the list of the sums'
    /// errors must take any fixed value, **not only zero**, with probability at most 2^-139,
    /// because a cheating prover chooses that value beforehand. The fold may take variable time.
    fn fold(&self, challenge: &mut Blake3Prg) -> Vec<Sum>;
}

/// A run of the witness's integers that share a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// How many integers there are.
    pub len: usize,
    /// Each lies in `[-bound, bound]`. The bound is from 1 to 2^120 - 1.
    pub bound: u128,
}

/// The claim that an inner product with the witness equals a target, modulo the sum's modulus.
///
/// There is one coefficient for each integer, block after block. All values are reduced.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum Sum {
    /// For an odd prime below 2^62.
    Narrow { coefficients: Vec<u64>, target: u64 },
    /// For a modulus of any width. It is slower, above all for blocks with a bound over 1.
    Wide { coefficients: Vec<U256>, target: U256 },
}
