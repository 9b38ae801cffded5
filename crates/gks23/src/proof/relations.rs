//! The seven statements, each as a linear map and its targets.

use lattice_core::ring::{Coeff, Ntt, Poly, Vector};

use super::{Image, Prover, Relation};
use crate::ProofKind;
use crate::params::BGV_DEGREE;
use crate::primitives::{Ciphertext, Commitment, Integer, OPENING_LEN};

/// The joint encryption key `b`, in the form that is hashed and the form that multiplies.
#[derive(Clone, Copy)]
pub(crate) struct EncryptionKey<'a> {
    pub(crate) coefficients: &'a Poly<Coeff>,
    pub(crate) values: &'a Poly<Ntt>,
}

/// `(G1(p′), cut(G2(p′)) + pad)`, a commitment to a pad, or a signed sum of such commitments.
pub(crate) type PadCommitment = Ciphertext;

impl<'a> Prover<'a> {
    /// `b = A·k + q·e` and `commitment = Com(k; p)`, for the witness `(k, e, p)`.
    pub(crate) fn key(self, b: &Poly<Coeff>, commitment: &Commitment) -> Relation<'a, i64> {
        let target = [b].into_iter().chain(commitment.iter()).cloned().collect();
        self.claims(ProofKind::Key, Vec::new(), vec![target], move |witness| {
            let (k, rest) = witness.split_at(BGV_DEGREE);
            let (e, p) = rest.split_at(BGV_DEGREE);
            let k = self.crs.lift(k).into_ntt();
            let (first, second) = self.crs.rows(p);
            let second = (second + &k).into_coeff();
            vec![self.crs.rlwe_sample(k, e), first, second]
        })
    }

    /// The `t`-th differences of the commitments hold zero, which is so exactly when their values
    /// lie on a polynomial of degree below `t`. The witnesses are the same differences of the
    /// commitments' randomness.
    pub(crate) fn degree(self, commitments: Vec<Commitment>) -> Relation<'a, i64> {
        let order = self.crs.parameters.threshold();
        let targets = differences(commitments, order, |value, next| value - next);
        let targets = targets.into_iter().map(Vector::into_entries).collect();
        self.claims(ProofKind::Degree, Vec::new(), targets, move |p| {
            let (first, second) = self.crs.rows(p);
            vec![first, second.into_coeff()]
        })
    }

    /// The commitment's first half is `G1(p)`.
    pub(crate) fn opening(self, commitment: &Commitment) -> Relation<'a, i64> {
        let targets = vec![vec![commitment[0].clone()]];
        self.claims(ProofKind::Opening, Vec::new(), targets, move |p| vec![self.crs.first_row(p)])
    }

    /// `ciphertext = Enc(m; x, f)` and `public_half = F(m)`, for the witness `(x1, x2, f, m)`.
    /// The statement says whether `m` is a piece of the key or a nonce.
    pub(crate) fn plaintext(
        self,
        statement: ProofKind,
        key: EncryptionKey<'a>,
        ciphertext: &Ciphertext,
        public_half: &Poly<Coeff>,
    ) -> Relation<'a, i64> {
        let crs = self.crs;
        let target = ciphertext.polys().chain([public_half]).cloned().collect();
        self.claims(statement, vec![key.coefficients], vec![target], move |witness| {
            let (x1, rest) = witness.split_at(BGV_DEGREE);
            let (x2, rest) = rest.split_at(BGV_DEGREE);
            let (f, m) = rest.split_at(crs.pair_len());
            let x1 = crs.lift(x1).into_ntt();
            let body = crs.rings.window.cut(&(&x1 * key.values).into_coeff());
            let mut image = vec![crs.rlwe_sample(x1, x2)];
            let half = crs.rings.signature.degree();
            for ((mut part, f), m) in
                body.into_entries().into_iter().zip(f.chunks(half)).zip(m.chunks(half))
            {
                part.add_scaled_small(f, &crs.rings.noise_scale);
                image.push(i64::add_to(part, m));
            }
            image.push(crs.public_half(m));
            image
        })
    }

    /// The mask is `A·x1 + q·x2`. The proof is bound to the rest of the signer's first message.
    pub(crate) fn encryption(
        self,
        ciphertext: &'a Ciphertext,
        commitment: &'a Poly<Coeff>,
    ) -> Relation<'a, i64> {
        let bound_to = ciphertext.body.iter().chain([commitment]).collect();
        self.claims(
            ProofKind::Encryption,
            bound_to,
            vec![vec![ciphertext.mask.clone()]],
            move |x| {
                let (x1, x2) = x.split_at(BGV_DEGREE);
                vec![self.crs.rlwe_sample(self.crs.lift(x1).into_ntt(), x2)]
            },
        )
    }

    /// `share = cut(mask · key share) + q·E + pad`, where the key share and the pad are what the
    /// two commitments hold and `mask` includes the Lagrange coefficient. The witness is
    /// `(p, p′, -E)`.
    pub(crate) fn decryption(
        self,
        mask: &'a Poly<Coeff>,
        commitment: &Commitment,
        pads: &PadCommitment,
        share: &Vector<Coeff>,
    ) -> Relation<'a, i128> {
        let (crs, window) = (self.crs, &self.crs.rings.window);
        let multiplier = mask.clone().into_ntt();
        let masked = (commitment[1].clone().into_ntt() * &multiplier).into_coeff();
        let mut target: Image = vec![commitment[0].clone(), pads.mask.clone()];
        target.extend((window.cut(&masked) + &pads.body - share).into_entries());

        self.claims(ProofKind::Decryption, vec![mask], vec![target], move |witness: &[i128]| {
            let (p, rest) = witness.split_at(OPENING_LEN);
            let (pad_p, flood) = rest.split_at(OPENING_LEN);
            let ((first, second), (pad_first, mut pad_second)) = (crs.rows(p), crs.rows(pad_p));
            pad_second.add_product(&multiplier, &second);
            let mut image = vec![first, pad_first];
            image.extend(window.cut(&pad_second.into_coeff()).into_entries());
            for (part, noise) in image[2..].iter_mut().zip(crs.lift_pair(flood).iter()) {
                part.add_scaled(noise, &crs.rings.noise_scale);
            }
            image
        })
    }
}

/// Replaces each value by its difference from the next, `order` times over.
pub(crate) fn differences<T>(mut values: Vec<T>, order: u16, minus: impl Fn(T, &T) -> T) -> Vec<T> {
    for _ in 0..order {
        let mut rest = values.into_iter().peekable();
        values = std::iter::from_fn(|| Some(minus(rest.next()?, rest.peek()?))).collect();
    }
    values
}
