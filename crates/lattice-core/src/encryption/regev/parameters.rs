use lattice_wire::{DecodeError, Reader};

use super::failure;
use crate::ParameterError;
use crate::kernel::lwe::BLOCK;

/// The sizes and noise widths of a Regev scheme modulo 2^16.
///
/// The constructors check that the scheme can run, not that it is secure or decrypts reliably.
/// Estimate the first with a lattice estimator, and read the second from
/// [`failure_log2`](Self::failure_log2).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameters {
    pub(super) dimension: usize,
    pub(super) components: usize,
    pub(super) bits: usize,
    pub(super) key_eta: u32,
    pub(super) coin_eta: u32,
}

impl Parameters {
    /// The set under the [`lwe1024`](crate::encryption::lwe1024) KEM: dimension 1024, 64 components
    /// of 4 bits, and η = 6.
    pub const LWE1024: Self =
        Self { dimension: 1024, components: 64, bits: 4, key_eta: 6, coin_eta: 6 };

    pub(super) const ENCODED_LEN: usize = 7;

    /// A scheme whose message is `components` symbols of `bits` bits, and whose secrets and errors
    /// are centred binomial with parameter `eta`.
    ///
    /// `dimension` is a multiple of 64 up to 2048, `components` at most 256, `bits` at most 8 and
    /// `eta` at most 32. None is 0, and the message is a whole number of bytes.
    pub fn new(
        dimension: usize,
        components: usize,
        bits: usize,
        eta: u32,
    ) -> Result<Self, ParameterError> {
        ParameterError::check_range("the dimension", dimension, BLOCK, 2048)?;
        check_multiple("the dimension", dimension, BLOCK)?;
        ParameterError::check_range("the number of components", components, 1, 256)?;
        ParameterError::check_range("the number of bits in a component", bits, 1, 8)?;
        check_multiple("the number of message bits", components * bits, 8)?;
        Self { dimension, components, bits, key_eta: eta, coin_eta: eta }.with_key_eta(eta)
    }

    /// Gives the key's secret and error a width of their own. The sum of `k` keys of width `η` is
    /// distributed as one key of width `k · η`.
    pub fn with_key_eta(self, eta: u32) -> Result<Self, ParameterError> {
        ParameterError::check_range("eta", eta as usize, 1, 32)?;
        Ok(Self { key_eta: eta, ..self })
    }

    /// Bytes in a message.
    pub const fn message_len(&self) -> usize {
        (self.components * self.bits) >> 3
    }

    /// Bytes in `u ‖ v`.
    pub const fn ciphertext_len(&self) -> usize {
        2 * (self.dimension + self.components)
    }

    /// Bytes in `ρ ‖ B`.
    pub const fn public_key_len(&self) -> usize {
        32 + 2 * self.components * self.dimension
    }

    /// The standard deviation of the noise in one decrypted component.
    pub fn noise_deviation(&self) -> f64 {
        let (key, coin) = (f64::from(self.key_eta) * 0.5, f64::from(self.coin_eta) * 0.5);
        (2.0 * self.dimension as f64 * key * coin + coin).sqrt()
    }

    /// The base-2 logarithm of a bound on the chance that an honest ciphertext decrypts wrongly,
    /// over the choice of key and coins.
    ///
    /// It convolves the noise distributions, with no normal approximation, and takes a union bound
    /// over the components. Chances below 2^-450 are reported as -450.
    pub fn failure_log2(&self) -> f64 {
        failure::log2_bound(self)
    }

    /// Symbols stand this many bits up in a residue.
    pub(super) fn shift(&self) -> usize {
        16 - self.bits
    }

    /// The rows of `B`, and of `S`, with the zero rows that the kernels need.
    pub(super) fn padded_components(&self) -> usize {
        self.components.next_multiple_of(BLOCK)
    }

    /// The rows of `A` above the padded `B`.
    pub(super) fn stacked_rows(&self) -> usize {
        self.dimension + self.padded_components()
    }

    pub(super) fn encode(&self) -> [u8; Self::ENCODED_LEN] {
        let [n0, n1] = (self.dimension as u16).to_le_bytes();
        let [l0, l1] = (self.components as u16).to_le_bytes();
        [n0, n1, l0, l1, self.bits as u8, self.key_eta as u8, self.coin_eta as u8]
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (dimension, components) = (reader.u16()?.into(), reader.u16()?.into());
        let &[bits, key_eta, coin_eta] = reader.array()?;
        let parameters = Self::new(dimension, components, bits.into(), coin_eta.into())?;
        Ok(parameters.with_key_eta(key_eta.into())?)
    }
}

fn check_multiple(name: &'static str, value: usize, factor: usize) -> Result<(), ParameterError> {
    if value.is_multiple_of(factor) {
        Ok(())
    } else {
        Err(ParameterError::NotMultiple { name, value, factor })
    }
}
