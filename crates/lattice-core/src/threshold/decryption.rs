//! Threshold decryption with noise flooding (smudging), in which nobody shows its key share.

use std::borrow::Borrow;

use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::rlwe::check_noise_scale;
use crate::ParameterError;
use crate::ring::{Coeff, Ntt, Poly, Scalar, Vector, Window};
use crate::sample::{self, Gaussian};

/// The noise that each share adds to drown the ciphertext's own, which depends on the secret key.
///
/// It must be wider than that noise by the protocol's statistical margin.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias("smudging", "noise flooding"))]
pub enum Flooding {
    /// Uniform on `[-2^bits, 2^bits)`.
    Uniform {
        /// At most 127.
        bits: u32,
    },
    /// A discrete Gaussian, which can be narrower where a Rényi divergence is enough.
    Gaussian(Gaussian),
}

/// How a set of key holders reveals one [`Window`] of a ciphertext's phase.
///
/// A share is `cut(λ·mask·key_share) + scale·flood + Σ ±pad`. The Lagrange coefficient `λ` comes
/// before the flooding, which it would otherwise blow up. The pads cancel over the whole set, so
/// that only the sum of all shares means anything: without them, a few shares of one holder give
/// away its key share.
#[derive(Clone, Debug)]
#[doc(alias = "partial decryption")]
pub struct Decryption {
    window: Window,
    noise_scale: Scalar,
    flooding: Flooding,
}

impl Decryption {
    /// `noise_scale` is that of the [`Scheme`](super::Scheme).
    pub fn new(
        window: Window,
        noise_scale: u64,
        flooding: Flooding,
    ) -> Result<Self, ParameterError> {
        check_noise_scale(window.ring(), noise_scale)?;
        if let Flooding::Uniform { bits } = flooding {
            ParameterError::check_range("the flooding's bits", bits as usize, 1, 127)?;
        }
        Ok(Self { noise_scale: Scalar::new(window.ring(), noise_scale.into()), window, flooding })
    }

    /// The coefficients that it reveals.
    pub fn window(&self) -> &Window {
        &self.window
    }

    /// Fresh flooding for one share, part after part. It is as secret as the key share.
    pub fn flood(&self, rng: &mut (impl CryptoRng + ?Sized)) -> Zeroizing<Vec<i128>> {
        let mut flood = Zeroizing::new(vec![0; self.flood_len()]);
        match &self.flooding {
            Flooding::Uniform { bits } => sample::boxed(rng, *bits, &mut flood),
            Flooding::Gaussian(gaussian) => gaussian.fill(rng, &mut flood),
        }
        flood
    }

    /// The pad that `holder` shares with `peer`, drawn part by part with [`Poly::uniform`].
    ///
    /// Both seed the generator alike, from a key of theirs alone, the ciphertext and the whole set.
    pub fn pad(&self, holder: usize, peer: usize, rng: &mut (impl CryptoRng + ?Sized)) -> Pad {
        assert_ne!(holder, peer, "nothing would cancel a holder's pad with itself");
        let value = Vector::from_fn(self.window.parts, |_| Poly::uniform(self.window.ring(), rng));
        Pad { value, is_added: holder < peer }
    }

    /// One holder's share. It needs a pad for every other member of the set.
    ///
    /// # Panics
    /// Unless `flood` is as long as what [`flood`](Self::flood) gives.
    pub fn share(
        &self,
        mask: &Poly<Ntt>,
        key_share: &Poly<Ntt>,
        lagrange: &Scalar,
        flood: &[i128],
        pads: impl IntoIterator<Item = impl Borrow<Pad>>,
    ) -> Vector<Coeff> {
        assert_eq!(flood.len(), self.flood_len(), "the flooding does not fit the window");
        let (ring, mut rest) = (self.window.ring(), flood);
        let mut share = self.window.cut(&(mask * key_share).into_coeff()).map(|mut part| {
            let flood = rest.split_off(..ring.degree()).expect("the length was checked");
            part.scale_by(lagrange);
            part.add_scaled(&Poly::from_signed(ring, flood), &self.noise_scale);
            part
        });
        for pad in pads {
            match pad.borrow() {
                Pad { value, is_added: true } => share += value,
                Pad { value, is_added: false } => share -= value,
            }
        }
        share
    }

    /// The flooded phase, from the window of the body and the shares of the whole set.
    pub fn combine(
        &self,
        body: &Vector<Coeff>,
        shares: impl IntoIterator<Item = impl Borrow<Vector<Coeff>>>,
    ) -> Vector<Coeff> {
        assert_eq!(body.ring(), self.window.ring(), "the body is not cut to the window");
        shares.into_iter().fold(body.clone(), |phase, share| phase - share.borrow())
    }

    fn flood_len(&self) -> usize {
        self.window.parts * self.window.ring().degree()
    }
}

/// A uniform value that one holder of a pair adds to its share, and the other subtracts.
#[derive(Debug)]
pub struct Pad {
    value: Vector<Coeff>,
    is_added: bool,
}

impl Pad {
    /// The value, which is the same for both holders.
    pub fn value(&self) -> &Vector<Coeff> {
        &self.value
    }
}
