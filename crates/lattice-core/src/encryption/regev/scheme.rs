//! The arithmetic of key generation, encryption and decryption, on batches.

use std::sync::Arc;

use rand_core::Rng;
use subtle::{Choice, ConstantTimeEq};

use super::Parameters;
use crate::Backend;
use crate::kernel::lwe::{Matrix, Pieces, Residues, multiply_rows_add, noise};
use crate::sample::{AesPrg, centred_binomial_on};

/// A public key with its matrix expanded. Clones share the matrix.
#[derive(Clone)]
pub(crate) struct Encryptor {
    pub(super) parameters: Parameters,
    /// `ρ ‖ B`
    pub(crate) raw: Arc<[u8]>,
    /// `A` above `B`, so that one product gives both `u` and `v`.
    stacked: Arc<Matrix>,
}

/// The secret matrix `S`. Clones share it, and the last one wipes it.
#[derive(Clone)]
pub(crate) struct Decryptor {
    parameters: Parameters,
    secret: Arc<Matrix>,
}

/// Expands `A` from `rho`, and `S` and then `E` from `sigma`, and computes `B = S·A + E`.
pub(crate) fn generate(
    parameters: Parameters,
    backend: Backend,
    rho: &[u8; 32],
    sigma: &[u8; 32],
) -> (Encryptor, Decryptor) {
    let Parameters { dimension, components, key_eta, .. } = parameters;
    let (padded, used) = (parameters.padded_components(), components * dimension);
    let mut stacked = expand_a(&parameters, rho);
    let (a, b) = stacked.split_at_mut(dimension * dimension);
    let (mut s, b) = (Residues::zeroed(padded * dimension), &mut b[..used]);

    let mut stream = AesPrg::new(sigma);
    centred_binomial_on(backend, &mut stream, key_eta, &mut s[..used]);
    centred_binomial_on(backend, &mut stream, key_eta, b);
    multiply_rows_add(backend, dimension, &s[..used], a, b);

    let mut raw = vec![0; parameters.public_key_len()];
    raw[..rho.len()].copy_from_slice(rho);
    write_residues(b, &mut raw[rho.len()..]);
    let secret = Arc::new(Matrix::new(backend, padded, dimension, s));
    (Encryptor::pack(parameters, backend, &raw, stacked), Decryptor { parameters, secret })
}

/// `A`, above zeroed rows for `B`.
fn expand_a(parameters: &Parameters, rho: &[u8; 32]) -> Residues {
    let dimension = parameters.dimension;
    let mut stacked = Residues::zeroed(parameters.stacked_rows() * dimension);
    let a = &mut stacked[..dimension * dimension];
    AesPrg::new(rho).fill_bytes(bytemuck::cast_slice_mut(a));
    from_little_endian(a);
    stacked
}

impl Encryptor {
    /// `raw` has the length that the parameters give. `A` always comes from its seed.
    pub(crate) fn expand(parameters: Parameters, backend: Backend, raw: &[u8]) -> Self {
        let Parameters { dimension, components, .. } = parameters;
        let (rho, b) = raw.split_first_chunk().expect("a key is longer than its seed");
        let mut stacked = expand_a(&parameters, rho);
        read_residues(b, &mut stacked[dimension * dimension..][..components * dimension]);
        Self::pack(parameters, backend, raw, stacked)
    }

    fn pack(parameters: Parameters, backend: Backend, raw: &[u8], stacked: Residues) -> Self {
        let stacked =
            Matrix::new(backend, parameters.stacked_rows(), parameters.dimension, stacked);
        Self { parameters, raw: raw.into(), stacked: Arc::new(stacked) }
    }

    /// Encrypts each message with the noise that its coins expand to, and hands `sink` the index
    /// and the ciphertext. A re-encryption is secret until it matches, so it is only lent.
    pub(crate) fn encrypt(
        &self,
        messages: &[u8],
        coins: &[[u8; 32]],
        mut sink: impl FnMut(usize, Encryption<'_>),
    ) {
        let (parameters, backend) = (self.parameters, self.stacked.backend);
        let Parameters { dimension, components, coin_eta, .. } = parameters;
        assert_eq!(messages.len(), coins.len() * parameters.message_len());
        let rows = parameters.stacked_rows();
        let mut vectors = Residues::zeroed(coins.len() * dimension);
        let mut sums = Residues::zeroed(coins.len() * rows);
        // One buffer for the batch: the sampler would clear and wipe its own for each vector.
        let width = noise::bytes_per_value(coin_eta);
        let mut random = Residues::zeroed((width * (dimension + rows) + noise::SLACK).div_ceil(2));
        let random: &mut [u8] = bytemuck::cast_slice_mut(&mut random);

        let inputs = messages.pieces(parameters.message_len()).zip(coins);
        let slots = vectors.pieces_mut(dimension).zip(sums.pieces_mut(rows));
        for ((message, coins), (r, errors)) in inputs.zip(slots) {
            AesPrg::new(coins).fill_bytes(&mut random[..width * (2 * dimension + components)]);
            noise::count_ones_centred(backend, random, coin_eta, r);
            let errors = &mut errors[..dimension + components];
            noise::count_ones_centred(backend, &random[width * dimension..], coin_eta, errors);
            add_message(&parameters, message, &mut errors[dimension..]);
        }
        self.stacked.multiply_add(coins.len(), &vectors, &mut sums);
        for (index, sum) in sums.pieces(rows).enumerate() {
            sink(index, Encryption { residues: &sum[..dimension + components], backend });
        }
    }
}

/// `u ‖ v`, before it is encoded.
pub(crate) struct Encryption<'a> {
    residues: &'a [i16],
    backend: Backend,
}

impl Encryption<'_> {
    pub(crate) fn write(&self, ciphertext: &mut [u8]) {
        write_residues(self.residues, ciphertext);
    }

    /// Compares every residue, whatever it finds.
    pub(crate) fn equals(&self, ciphertext: &[u8]) -> Choice {
        assert_eq!(ciphertext.len(), 2 * self.residues.len());
        let difference = self.backend.vectorise(
            #[inline(always)]
            || {
                let mut difference = 0;
                for (ours, theirs) in self.residues.iter().zip(ciphertext.as_chunks().0) {
                    difference |= ours ^ i16::from_le_bytes(*theirs);
                }
                difference
            },
        );
        difference.ct_eq(&0)
    }
}

impl Decryptor {
    /// Rounds `v - S·u` for each ciphertext. The messages lie end to end.
    pub(crate) fn decrypt(&self, ciphertexts: &[impl AsRef<[u8]>], messages: &mut [u8]) {
        let parameters = &self.parameters;
        assert_eq!(messages.len(), ciphertexts.len() * parameters.message_len());
        let (dimension, rows) = (parameters.dimension, parameters.padded_components());
        let mut vectors = Residues::zeroed(ciphertexts.len() * dimension);
        let mut products = Residues::zeroed(ciphertexts.len() * rows);
        for (ciphertext, u) in ciphertexts.iter().zip(vectors.pieces_mut(dimension)) {
            read_residues(&ciphertext.as_ref()[..2 * dimension], u);
        }
        self.secret.multiply_add(ciphertexts.len(), &vectors, &mut products);

        let messages = messages.pieces_mut(parameters.message_len());
        let products = products.pieces(rows);
        for ((ciphertext, product), message) in ciphertexts.iter().zip(products).zip(messages) {
            let v = ciphertext.as_ref()[2 * dimension..].as_chunks().0;
            let noisy =
                v.iter().zip(product).map(|(v, su)| i16::from_le_bytes(*v).wrapping_sub(*su));
            round_message(parameters, noisy, message);
        }
    }
}

/// Adds each symbol to the top bits of its component. Symbols run from the low bit of byte 0.
fn add_message(parameters: &Parameters, message: &[u8], components: &mut [i16]) {
    let (mut bytes, mut pending, mut held) = (message.iter(), 0_u16, 0);
    for component in components {
        if held < parameters.bits {
            pending |= u16::from(*bytes.next().expect("the symbols fill the message")) << held;
            held += 8;
        }
        *component = component.wrapping_add((pending << parameters.shift()) as i16);
        pending >>= parameters.bits;
        held -= parameters.bits;
    }
}

fn round_message(parameters: &Parameters, noisy: impl Iterator<Item = i16>, message: &mut [u8]) {
    let shift = parameters.shift();
    let (mut bytes, mut pending, mut held) = (message.iter_mut(), 0_u16, 0);
    for component in noisy {
        pending |= ((component as u16).wrapping_add(1 << (shift - 1)) >> shift) << held;
        held += parameters.bits;
        if held >= 8 {
            *bytes.next().expect("the symbols fill the message") = pending as u8;
            pending >>= 8;
            held -= 8;
        }
    }
}

fn from_little_endian(residues: &mut [i16]) {
    if cfg!(target_endian = "big") {
        residues.iter_mut().for_each(|residue| *residue = residue.swap_bytes());
    }
}

fn read_residues(bytes: &[u8], residues: &mut [i16]) {
    bytemuck::cast_slice_mut(residues).copy_from_slice(bytes);
    from_little_endian(residues);
}

fn write_residues(residues: &[i16], bytes: &mut [u8]) {
    assert_eq!(bytes.len(), 2 * residues.len());
    for (pair, residue) in bytes.as_chunks_mut().0.iter_mut().zip(residues) {
        *pair = residue.to_le_bytes();
    }
}
