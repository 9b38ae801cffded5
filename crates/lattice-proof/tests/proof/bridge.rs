//! Hands the crate's statements to the plain prover and verifier.

use lattice_core::rand_core::Rng;
use lattice_core::sample::{AesPrg, Blake3Prg};
use lattice_proof::{Check, Error, Proof, Statement, Sum, U256};
use num_bigint::{BigInt, Sign};

use super::plain::prover::{Cheat, attempt};
use super::plain::{Claim, verifier};

pub(crate) fn big(x: &U256) -> BigInt {
    BigInt::from_bytes_le(Sign::Plus, &x.to_le_bytes())
}

pub(crate) fn claim(statement: &impl Statement) -> Claim<'_> {
    let convert = |sum| match sum {
        Sum::Narrow { coefficients, target } => {
            (coefficients.into_iter().map(BigInt::from).collect(), target.into())
        }
        Sum::Wide { coefficients, target } => {
            (coefficients.iter().map(big).collect(), big(&target))
        }
    };
    Claim {
        name: statement.name().into(),
        digest: statement.digest(),
        blocks: statement.blocks().iter().map(|block| (block.len, block.bound)).collect(),
        moduli: statement.moduli().iter().map(big).collect(),
        fold: Box::new(move |d1| {
            statement.fold(&mut Blake3Prg::new(d1)).into_iter().map(convert).collect()
        }),
    }
}

/// The check that fails, on which both verifiers must agree.
pub(crate) fn verdict(statement: &impl Statement, proof: &[u8]) -> Result<(), Check> {
    let checks = [Check::Encoding, Check::Sums, Check::Linear, Check::Columns];
    let plain = verifier::verify(&claim(statement), proof).map_err(|n| checks[usize::from(n) - 1]);
    let ours = lattice_proof::verify(statement, &Proof::from_raw(proof.into()));
    assert_eq!(ours, plain.map_err(Error::Rejected));
    plain
}

/// A proof from a prover that checks nothing, and takes any digits.
pub(crate) fn forge(statement: &impl Statement, digits: &[i8], cheat: Cheat) -> Vec<u8> {
    let (claim, mut coins) = (claim(statement), AesPrg::new(&[7; 32]));
    let attempt = attempt(&claim, digits, cheat, &mut |bytes| coins.fill_bytes(bytes));
    assert_eq!(attempt.is_safe, !matches!(cheat, Cheat::Wrap(..)), "these coins need a restart");
    attempt.messages.encode(&claim).concat()
}
