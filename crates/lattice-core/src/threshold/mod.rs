//! Threshold Ring-LWE (RLWE): encryption under a key that no party holds.
//!
//! Each party draws a [`KeyPiece`] and deals its secret at the common [`Points`]. The public pieces
//! add up to the [`PublicKey`], and the shares that a party received add up to its key share. Any
//! `t` parties then run a [`Decryption`].
//!
//! This is the arithmetic alone, and it resists **passive** parties only. Commitments, proofs and
//! the refusal to share one ciphertext twice are the job of the protocol above it.
//!
//! ```
//! use lattice_core::arith::ntt_primes;
//! use lattice_core::ring::{Coeff, Poly, Ring, Window};
//! use lattice_core::sample::AesPrg;
//! use lattice_core::threshold::{Decryption, Flooding, Noise, Points, PublicKey, Scheme};
//!
//! let mut rng = lattice_core::system_rng();
//! let ring = Ring::new(4096, ntt_primes(50, 4096).take(2))?;
//! let scheme = Scheme::new(Poly::uniform_vartime(&ring, &mut rng), Noise::CentredBinomial(21), 1)?;
//! let points = Points::consecutive(&ring, 3)?;
//!
//! // Three parties make a 2-of-3 key.
//! let (mut b, mut key_shares) = (Poly::zero(&ring), vec![Poly::zero(&ring); 3]);
//! for _dealer in 0..3 {
//!     let piece = scheme.key_piece(&mut rng);
//!     b += piece.public();
//!     let dealt = points.deal(&Poly::from_small(&ring, piece.secret()).into_ntt(), 2, &mut rng)?;
//!     key_shares.iter_mut().zip(&dealt).for_each(|(sum, share)| *sum += share);
//! }
//! let key = PublicKey::new(scheme, b);
//!
//! // The plaintext 5 sits above the flooding.
//! let mut ciphertext = key.encrypt_zero::<Coeff>(&key.randomness(&mut rng));
//! ciphertext.body += &Poly::from_signed(&ring, &[5_i128 << 80]);
//!
//! // The first and the last decrypt. Their pair key is known to those two alone, and used once.
//! let decryption = Decryption::new(Window::head(&ring, 2)?, 1, Flooding::Uniform { bits: 70 })?;
//! let (mask, pair_key) = (ciphertext.mask.into_ntt(), [7; 32]);
//! let mut shares = Vec::new();
//! for (me, peer) in [(0, 2), (2, 0)] {
//!     let (lagrange, flood) = (points.lagrange(me, &[0, 2])?, decryption.flood(&mut rng));
//!     let pad = decryption.pad(me, peer, &mut AesPrg::new(&pair_key));
//!     shares.push(decryption.share(&mask, &key_shares[me], &lagrange, &flood, [pad]));
//! }
//! let phase = decryption.combine(&decryption.window().cut(&ciphertext.body), &shares);
//! assert_eq!((phase[0].centred().unwrap()[0] + (1 << 79)) >> 80, 5);
//! # Ok::<(), lattice_core::ParameterError>(())
//! ```

mod decryption;
mod rgsw;
mod rlwe;
mod shamir;

pub use decryption::{Decryption, Flooding, Pad};
pub use rgsw::{ExternalProduct, Rgsw};
pub use rlwe::{Ciphertext, KeyPiece, Noise, PublicKey, Randomness, Scheme};
pub use shamir::Points;
