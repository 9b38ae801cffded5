/// Why there is no proof, or why one does not hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The proof is not one of this statement. Only this error speaks against the prover.
    #[error("the proof does not hold: {0}")]
    Rejected(#[from] Check),
    /// The statement cannot be proved or checked as it is written.
    #[error("the statement is malformed: {0}")]
    Statement(#[from] StatementError),
    /// The witness lacks this block, has it with the wrong length, or goes on past the last one.
    #[error("the witness does not fit the statement at block {0}, counting from 0")]
    WitnessShape(usize),
    /// An integer of the witness is beyond its block's bound.
    #[error("the witness is beyond its bounds")]
    WitnessOutOfBounds,
    /// The witness is within its bounds, but false.
    #[error("the witness does not satisfy the equations")]
    WitnessUnsatisfying,
}

/// The verifier's checks, in the order in which it makes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Check {
    /// The length is right, every value is reduced, and there are no stray bits.
    #[error("it has the wrong length or a value out of range")]
    Encoding,
    /// The masked inner products are in range, and add up to the statement's targets.
    #[error("its sums do not meet the statement's targets")]
    Sums,
    /// The linear test's polynomial agrees with those inner products.
    #[error("its sums do not match its linear test")]
    Linear,
    /// The opened columns fit all tests, and the commitment.
    #[error("its opened columns do not match its commitment")]
    Columns,
}

/// What is wrong with a statement. Blocks and sums count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum StatementError {
    #[error("it needs at least one unknown and one equation")]
    Empty,
    #[error("block {0} must have at least one integer, and a bound from 1 to 2^120 - 1")]
    Block(usize),
    #[error("its witness has more than 2^20 ternary digits")]
    TooManyDigits,
    #[error("the modulus of sum {0} is below 2")]
    Modulus(usize),
    #[error(
        "the moduli of its sums multiply to less than 2^139, so a cheat could guess their errors"
    )]
    TooFewSums,
    #[error("the moduli of its sums have more than 512 limbs in all")]
    TooManyLimbs,
    #[error(
        "its fold does not give sum {0} one reduced coefficient for each integer and a reduced \
         target, or gives a narrow sum for a modulus that is no odd prime below 2^62"
    )]
    Fold(usize),
    #[error("an equation has an unknown from another relation, or of another degree than its ring")]
    Unknown,
    #[error("an equation mixes rings, or names a part that its window does not have")]
    Ring,
}
