//! Ring-LWE keys that add up, and encryption under their sum.

use std::ops::AddAssign;

use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::ring::{Coeff, Domain, Ntt, Poly, Ring, Scalar};
use crate::{ParameterError, sample};

/// The distribution of errors. Secrets are always ternary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Noise {
    /// From [`sample::ternary`].
    Ternary,
    /// From [`sample::centred_binomial`], with this `η`.
    CentredBinomial(u32),
}

impl Noise {
    fn draw(self, ring: &Ring, rng: &mut (impl CryptoRng + ?Sized)) -> Zeroizing<Vec<i8>> {
        let mut values = Zeroizing::new(vec![0; ring.degree()]);
        match self {
            Self::Ternary => sample::ternary(rng, &mut values),
            Self::CentredBinomial(eta) => sample::centred_binomial(rng, eta, &mut values),
        }
        values
    }
}

/// What all parties share before they make a key: a uniform `a`, and the errors' shape.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias("RLWE", "BGV", "BFV"))]
pub struct Scheme {
    a: Poly<Ntt>,
    noise: Noise,
    noise_scale: u64,
}

impl Scheme {
    /// Errors are multiplied by `noise_scale`: the plaintext modulus for BGV, where the plaintext
    /// sits below the noise, or 1 where it sits above.
    ///
    /// Expand `a` from a public seed. Nothing checks that the ring and the noise are secure.
    pub fn new(a: Poly<Ntt>, noise: Noise, noise_scale: u64) -> Result<Self, ParameterError> {
        if let Noise::CentredBinomial(eta) = noise {
            ParameterError::check_range("eta", eta as usize, 1, 32)?;
        }
        check_noise_scale(a.ring(), noise_scale)?;
        Ok(Self { a, noise, noise_scale })
    }

    /// The ring.
    pub fn ring(&self) -> &Ring {
        self.a.ring()
    }

    /// The uniform element.
    pub fn a(&self) -> &Poly<Ntt> {
        &self.a
    }

    /// Draws one party's secret, and then its error.
    pub fn key_piece(&self, rng: &mut (impl CryptoRng + ?Sized)) -> KeyPiece {
        let secret = Noise::Ternary.draw(self.ring(), rng);
        let error = self.noise.draw(self.ring(), rng);
        let transformed = Poly::from_small(self.ring(), &secret).into_ntt();
        KeyPiece { public: self.sample(&self.a, &transformed, &error), secret, error }
    }

    /// `public·secret + scale·error`. The error is added in the domain of the result.
    fn sample<D: Domain>(&self, public: &Poly<Ntt>, secret: &Poly<Ntt>, error: &[i8]) -> Poly<D> {
        let add_error = |mut sum: Poly<Coeff>| {
            match self.noise_scale {
                1 => sum.add_small(error),
                scale => sum.add_scaled_small(error, &Scalar::new(self.ring(), scale.into())),
            }
            sum
        };
        if Poly::<D>::IS_TRANSFORMED {
            let mut sum = add_error(Poly::zero(self.ring())).into_ntt();
            sum.add_product(public, secret);
            sum.into_domain()
        } else {
            add_error((public * secret).into_coeff()).into_domain()
        }
    }
}

/// A scale that vanished modulo a prime would leave that prime's residues without noise.
pub(super) fn check_noise_scale(ring: &Ring, scale: u64) -> Result<(), ParameterError> {
    match ring.moduli().iter().find(|q| q.reduce(scale.into()) == 0) {
        Some(q) => Err(ParameterError::NoiseScale { scale, prime: q.value() }),
        None => Ok(()),
    }
}

/// One party's term of the joint key: `b = a·s + scale·e`. It is wiped on drop.
pub struct KeyPiece {
    secret: Zeroizing<Vec<i8>>,
    error: Zeroizing<Vec<i8>>,
    public: Poly<Ntt>,
}

impl KeyPiece {
    /// The coefficients of `s`.
    pub fn secret(&self) -> &[i8] {
        &self.secret
    }

    /// The coefficients of `e`, which are as secret as `s`.
    pub fn error(&self) -> &[i8] {
        &self.error
    }

    /// `b`. Parties commit to it before they show it, or the last could cancel the others.
    pub fn public(&self) -> &Poly<Ntt> {
        &self.public
    }
}

crate::redacted_debug!(KeyPiece);

/// The joint public key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey {
    scheme: Scheme,
    b: Poly<Ntt>,
}

impl PublicKey {
    /// `b` is the sum of the [public pieces](KeyPiece::public).
    ///
    /// # Panics
    /// If it is not from the scheme's ring.
    pub fn new(scheme: Scheme, b: Poly<Ntt>) -> Self {
        assert_eq!(scheme.ring(), b.ring(), "the key is not from the scheme's ring");
        Self { scheme, b }
    }

    /// The scheme.
    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// The sum of the public pieces.
    pub fn b(&self) -> &Poly<Ntt> {
        &self.b
    }

    /// The same key modulo some of its primes. It panics when [`Poly::restrict`] does.
    #[must_use]
    pub fn restrict(&self, to: &Ring) -> Self {
        let scheme = Scheme { a: self.scheme.a.restrict(to), ..self.scheme };
        Self { scheme, b: self.b.restrict(to) }
    }

    /// Draws the ephemeral secret, the mask's error and the body's error, in that order.
    pub fn randomness(&self, rng: &mut (impl CryptoRng + ?Sized)) -> Randomness {
        let (ring, noise) = (self.scheme.ring(), self.scheme.noise);
        let [ephemeral, mask_error, body_error] =
            [Noise::Ternary, noise, noise].map(|noise| noise.draw(ring, rng));
        Randomness { ephemeral, mask_error, body_error }
    }

    /// Encrypts zero, in either domain. Add the plaintext to the body.
    ///
    /// Two ciphertexts from the same randomness give away the difference of their plaintexts.
    pub fn encrypt_zero<D: Domain>(&self, randomness: &Randomness) -> Ciphertext<D> {
        let ephemeral = Poly::from_small(self.scheme.ring(), &randomness.ephemeral).into_ntt();
        Ciphertext {
            body: self.scheme.sample(&self.b, &ephemeral, &randomness.body_error),
            mask: self.scheme.sample(&self.scheme.a, &ephemeral, &randomness.mask_error),
        }
    }
}

/// The small polynomials behind one ciphertext, which a proof about it needs. Wiped on drop.
pub struct Randomness {
    ephemeral: Zeroizing<Vec<i8>>,
    mask_error: Zeroizing<Vec<i8>>,
    body_error: Zeroizing<Vec<i8>>,
}

impl Randomness {
    /// `u`, in `mask = a·u + scale·e1` and `body = b·u + scale·e0`.
    pub fn ephemeral(&self) -> &[i8] {
        &self.ephemeral
    }

    /// `e1`
    pub fn mask_error(&self) -> &[i8] {
        &self.mask_error
    }

    /// `e0`
    pub fn body_error(&self) -> &[i8] {
        &self.body_error
    }
}

crate::redacted_debug!(Randomness);

/// A Ring-LWE ciphertext. Its *phase*, `body - mask·s`, is the plaintext plus noise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ciphertext<D: Domain> {
    /// The half that carries the plaintext.
    pub body: Poly<D>,
    /// The half that the secret key multiplies.
    pub mask: Poly<D>,
}

impl<D: Domain> Ciphertext<D> {
    /// Zero without noise, to start a sum.
    pub fn zero(ring: &Ring) -> Self {
        Self { body: Poly::zero(ring), mask: Poly::zero(ring) }
    }
}

impl Ciphertext<Coeff> {
    /// The phase, for whoever has rebuilt the whole secret key.
    pub fn phase(&self, secret: &Poly<Ntt>) -> Poly<Coeff> {
        &self.body - &(self.mask.clone().into_ntt() * secret).into_coeff()
    }
}

impl<D: Domain> AddAssign<&Self> for Ciphertext<D> {
    fn add_assign(&mut self, other: &Self) {
        self.body += &other.body;
        self.mask += &other.mask;
    }
}
