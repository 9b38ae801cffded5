/// Why a modulus, ring or encryption scheme cannot be set up as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum ParameterError {
    /// Moduli are odd primes below 2^62.
    #[error("{0} is not an odd prime below 2^62")]
    Modulus(u64),
    /// Degrees are powers of two from 2 to 32768.
    #[error("degree {0} is not a power of two from 2 to 32768")]
    Degree(usize),
    /// The prime has no root of unity of order twice the degree.
    #[error("{modulus} is not 1 modulo twice the degree {degree}, so it has no such transform")]
    NoRoot { modulus: u64, degree: usize },
    /// The primes of an RNS ring must differ.
    #[error("the prime {0} appears twice")]
    RepeatedPrime(u64),
    /// Gaussian widths are from 4 to 2^120.
    #[error("the Gaussian width is {0}, but must be from 4 to 2^120")]
    GaussianWidth(u128),
    /// A share at 0 would be the secret itself.
    #[error("the point at index {index} is 0 modulo {prime}")]
    ZeroPoint { index: usize, prime: u64 },
    /// Shares at equal points cannot be interpolated.
    #[error("the points at indices {first} and {second} are equal modulo {prime}")]
    RepeatedPoint { first: usize, second: usize, prime: u64 },
    /// Only a member of a set has a Lagrange coefficient in it.
    #[error("the set must hold index {0} exactly once")]
    NotOnceInSet(usize),
    /// Errors are multiplied by a scale, which must not wipe them out.
    #[error("the noise scale {scale} is 0 modulo {prime}")]
    NoiseScale { scale: u64, prime: u64 },
    /// A count or width lies outside its range.
    #[error("{name} is {value}, but must be from {least} to {most}")]
    OutOfRange { name: &'static str, value: usize, least: usize, most: usize },
    /// A count must be a multiple of a block size.
    #[error("{name} is {value}, but must be a multiple of {factor}")]
    NotMultiple { name: &'static str, value: usize, factor: usize },
}

impl ParameterError {
    pub(crate) fn check_range(
        name: &'static str,
        value: usize,
        least: usize,
        most: usize,
    ) -> Result<(), Self> {
        let error = Self::OutOfRange { name, value, least, most };
        if (least..=most).contains(&value) { Ok(()) } else { Err(error) }
    }
}

impl From<ParameterError> for lattice_wire::DecodeError {
    fn from(error: ParameterError) -> Self {
        Self::invalid(error.to_string())
    }
}
