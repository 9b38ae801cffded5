//! Module-LWE (MLWE) encryption with your own parameters, and optional ciphertext compression.
//!
//! ```text
//! key         t = A·s + e, with A uniform from the seed ρ
//! encryption  u = r·A + e1,  v = r·t + e2 + round(q / 2^bits · symbols), both compressed
//! decryption  round v - u·s to the nearest symbols
//! ```
//!
//! Rank 1 is Ring-LWE. **This resists passive attackers only.** Ciphertexts are malleable, and
//! whoever can learn how chosen ciphertexts decrypt can recover the key.
//!
//! ```
//! use lattice_core::arith::Modulus;
//! use lattice_core::encryption::mlwe::{Parameters, SecretKey};
//!
//! let parameters = Parameters::new(Modulus::new(7681)?, 256, 3, 4)?.with_compression(11, 4)?;
//! assert!(parameters.failure_log2() < -128.0);
//!
//! let mut rng = lattice_core::system_rng();
//! let secret = SecretKey::generate(&parameters, &mut rng);
//! let ciphertext = secret.public_key().encrypt(&[42; 32], &mut rng)?;
//! assert_eq!(*secret.decrypt(&ciphertext)?, [42; 32]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod encoding;
mod failure;
mod parameters;

use std::sync::{Arc, OnceLock};

use lattice_wire::Message;
pub use parameters::Parameters;
use rand_core::CryptoRng;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::Error;
use super::seeds::{self, Seed};
use crate::arith::Packing;
use crate::ring::{Coeff, Matrix, Ntt, Poly, Vector};
use crate::sample::AesPrg;

/// A key that encrypts. Clones share its expanded matrix.
#[derive(Clone)]
pub struct PublicKey {
    parameters: Parameters,
    rho: [u8; 32],
    t: Vector<Ntt>,
    /// Expanded on first use, since it is `rank` times the size of the key.
    matrix: Arc<OnceLock<Matrix>>,
}

impl PublicKey {
    /// The parameters that the key was made with.
    ///
    /// A decoded key brings its own, however weak, so compare them with those that you expect.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// Encrypts a message of exactly [`Parameters::message_len`] bytes. It draws 32 bytes.
    pub fn encrypt(
        &self,
        message: &[u8],
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Ciphertext, Error> {
        let parameters = &self.parameters;
        Error::check_message(message, parameters.message_len())?;
        let matrix = self.matrix.get_or_init(|| parameters.matrix(&self.rho));
        let noise = &mut AesPrg::new(&crate::random_seed(rng));
        let r = parameters.noise_vector(noise).into_ntt();
        let u = (&r * matrix).into_coeff() + &parameters.noise_vector(noise);
        let symbols = decompress(parameters, message, parameters.message_bits);
        let v = r.dot(&self.t).into_coeff() + &parameters.noise(noise) + &symbols;

        let mut raw = vec![0; parameters.ciphertext_len()];
        let mut rest = &mut raw[..];
        for (poly, bits) in u.iter().chain([&v]).zip(parameters.widths()) {
            let field = rest.split_off_mut(..parameters.packed_len(bits));
            compress(poly, bits, field.expect("the widths add up to the length"));
        }
        Ok(Ciphertext { parameters: parameters.clone(), raw })
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        (&self.parameters, self.rho, &self.t) == (&other.parameters, other.rho, &other.t)
    }
}

impl Eq for PublicKey {}

/// A key that decrypts. It is stored as its parameters and seed, and wiped on drop.
#[derive(Clone)]
pub struct SecretKey {
    seed: Box<Seed>,
    s: Vector<Ntt>,
    public: PublicKey,
}

impl SecretKey {
    /// A fresh key.
    pub fn generate(parameters: &Parameters, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::from_seed(parameters, &crate::random_seed(rng))
    }

    /// The key of a secret, uniform seed. Under other parameters the seed gives an unrelated key.
    pub fn from_seed(parameters: &Parameters, seed: &[u8; 32]) -> Self {
        let [rho, sigma] = &*seeds::split("mlwe keygen", &[&parameters.to_bytes(), seed]);
        let (matrix, noise) = (parameters.matrix(rho), &mut AesPrg::new(sigma));
        let s = parameters.noise_vector(noise).into_ntt();
        let t = &matrix * &s + &parameters.noise_vector(noise).into_ntt();
        let matrix = Arc::new(matrix.into());
        let public = PublicKey { parameters: parameters.clone(), rho: *rho, t, matrix };
        Self { seed: Box::new(Seed::new(*seed)), s, public }
    }

    /// The matching public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Decrypts. A changed ciphertext, or one for another key, gives a wrong message and no error.
    pub fn decrypt(&self, ciphertext: &Ciphertext) -> Result<Zeroizing<Vec<u8>>, Error> {
        let parameters = &self.public.parameters;
        if ciphertext.parameters != *parameters {
            return Err(Error::OtherParameters);
        }
        let mut message = Zeroizing::new(vec![0; parameters.message_len()]);
        compress(&self.phase(ciphertext), parameters.message_bits, &mut message);
        Ok(message)
    }

    /// `v - u·s`: the symbols, and the noise on them.
    fn phase(&self, ciphertext: &Ciphertext) -> Poly<Coeff> {
        let parameters = &self.public.parameters;
        let unpack = |(field, bits)| decompress(parameters, field, bits);
        let mut u: Vec<Poly<Coeff>> = ciphertext.fields().map(unpack).collect();
        let v = u.pop().expect("`v` follows `u`");
        v - &Vector::new(u).into_ntt().dot(&self.s).into_coeff()
    }
}

impl ZeroizeOnDrop for SecretKey {}

/// An encrypted message.
#[derive(Clone, PartialEq, Eq)]
pub struct Ciphertext {
    parameters: Parameters,
    /// `u ‖ v`, compressed and packed.
    raw: Vec<u8>,
}

impl Ciphertext {
    /// The bytes and the width of each polynomial.
    fn fields(&self) -> impl Iterator<Item = (&[u8], u32)> {
        let mut rest = &self.raw[..];
        let field = move |bits| Some((rest.split_off(..self.parameters.packed_len(bits))?, bits));
        self.parameters.widths().map_while(field)
    }
}

/// Rounds each coefficient to `bits` bits and packs it. The width of the prime loses nothing.
fn compress(poly: &Poly<Coeff>, bits: u32, bytes: &mut [u8]) {
    let q = &poly.ring().moduli()[0];
    let round = |&x: &u64| if bits < q.bits() { q.compress(x, bits) } else { x };
    let rounded = Zeroizing::new(poly.residues().iter().map(round).collect::<Vec<u64>>());
    Packing::of_width(bits).pack_reduced(&rounded, bytes);
}

fn decompress(parameters: &Parameters, bytes: &[u8], bits: u32) -> Poly<Coeff> {
    Poly::from_rows(&parameters.ring, |q, row| {
        Packing::of_width(bits).unpack_unchecked(bytes, row);
        if bits < q.bits() {
            row.iter_mut().for_each(|x| *x = q.decompress(*x, bits));
        }
    })
}

crate::redacted_debug!(PublicKey, |key| { parameters: key.parameters });
crate::redacted_debug!(SecretKey, |key| { parameters: key.public.parameters });
crate::redacted_debug!(Ciphertext, |ciphertext| { parameters: ciphertext.parameters });
