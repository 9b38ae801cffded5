//! The operating system's random generator.

use rand_core::{CryptoRng, TryCryptoRng, TryRng, UnwrapErr};

/// From this length on, a working generator never gives only zeros.
const SEED_LEN: usize = 16;

/// Why the system's generator cannot be used.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EntropyError {
    /// The system refused.
    #[error("the system's random generator failed: {0}")]
    Unavailable(getrandom::Error),
    /// It reported success and gave zeros, as a broken sandbox or emulator may.
    #[error("the system's random generator returns only zeros, so no key made here is secret")]
    Zeros,
}

/// The operating system's generator, once it has passed a trial draw.
///
/// Should the system fail later, or give a seed of zeros, drawing panics.
pub fn try_system_rng() -> Result<impl CryptoRng + Send, EntropyError> {
    System.try_fill_bytes(&mut [0; SEED_LEN])?;
    Ok(UnwrapErr(System))
}

/// The operating system's generator. It panics if the system has none, or gives a seed of zeros.
pub fn system_rng() -> impl CryptoRng + Send {
    try_system_rng().unwrap_or_else(|error| panic!("{error}"))
}

struct System;

impl TryRng for System {
    type Error = EntropyError;

    fn try_next_u32(&mut self) -> Result<u32, EntropyError> {
        getrandom::u32().map_err(EntropyError::Unavailable)
    }

    fn try_next_u64(&mut self) -> Result<u64, EntropyError> {
        getrandom::u64().map_err(EntropyError::Unavailable)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), EntropyError> {
        // A system that writes nothing must not pass with what the buffer held.
        bytes.fill(0);
        getrandom::fill(bytes).map_err(EntropyError::Unavailable)?;
        let is_zero = bytes.iter().fold(0, |any, byte| any | byte) == 0;
        if bytes.len() >= SEED_LEN && is_zero { Err(EntropyError::Zeros) } else { Ok(()) }
    }
}

impl TryCryptoRng for System {}
