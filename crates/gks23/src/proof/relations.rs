//! The seven statements, each as a linear map and its targets.

use lattice_core::ring::{Coeff, Ntt, Poly, Vector};

use super::{Image, Prover, Relation};
use crate::Statement;
use crate::context::{Commitment, OPENING_LEN};
use crate::encryption::Ciphertext;
use crate::meter::{Multiples, Products, Sums};
use crate::params::BGV_DEGREE;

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
        self.claims(Statement::Key, Vec::new(), vec![target], move |witness| {
            let (k, rest) = witness.split_at(BGV_DEGREE);
            let (e, p) = rest.split_at(BGV_DEGREE);
            let k = self.context.lift(k).into_ntt();
            let (first, second) = self.context.rows(p);
            let second = second.plus(&k).into_coeff();
            vec![self.context.rlwe_sample(k, e), first, second]
        })
    }

    /// The `t`-th differences of the commitments hold zero, which is so exactly when their values
    /// lie on a polynomial of degree below `t`. The witnesses are the same differences of the
    /// commitments' randomness.
    pub(crate) fn degree(self, commitments: Vec<Commitment>) -> Relation<'a, i64> {
        let order = self.context.parameters.threshold();
        let targets = differences(commitments, order, Sums::minus);
        let targets = targets.into_iter().map(Vector::into_entries).collect();
        self.claims(Statement::Degree, Vec::new(), targets, move |p| {
            let (first, second) = self.context.rows(p);
            vec![first, second.into_coeff()]
        })
    }

    /// The commitment's first half is `G1(p)`.
    pub(crate) fn opening(self, commitment: &Commitment) -> Relation<'a, i64> {
        let targets = vec![vec![commitment[0].clone()]];
        self.claims(Statement::Opening, Vec::new(), targets, move |p| {
            vec![self.context.first_row(p)]
        })
    }

    /// `ciphertext = Enc(m; x, f)` and `public_half = F(m)`, for the witness `(x1, x2, f, m)`.
    /// The statement says whether `m` is a piece of the key or a nonce.
    pub(crate) fn plaintext(
        self,
        statement: Statement,
        key: EncryptionKey<'a>,
        ciphertext: &Ciphertext,
        public_half: &Poly<Coeff>,
    ) -> Relation<'a, i64> {
        let context = self.context;
        let target = ciphertext.polys().chain([public_half]).cloned().collect();
        self.claims(statement, vec![key.coefficients], vec![target], move |witness| {
            let (x1, rest) = witness.split_at(BGV_DEGREE);
            let (x2, rest) = rest.split_at(BGV_DEGREE);
            let (f, m) = rest.split_at(context.pair_len());
            let x1 = context.lift(x1).into_ntt();
            let body = context.rings.window.cut(&x1.clone().times(key.values).into_coeff());
            let mut image = vec![context.rlwe_sample(x1, x2)];
            let half = context.rings.signature.degree();
            for ((part, f), m) in
                body.into_entries().into_iter().zip(f.chunks(half)).zip(m.chunks(half))
            {
                image.push(part.plus_scaled_short(f, &context.rings.noise_scale).plus_short(m));
            }
            image.push(context.public_half(m));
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
            Statement::Encryption,
            bound_to,
            vec![vec![ciphertext.mask.clone()]],
            move |x| {
                let (x1, x2) = x.split_at(BGV_DEGREE);
                vec![self.context.rlwe_sample(self.context.lift(x1).into_ntt(), x2)]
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
        let (context, window) = (self.context, &self.context.rings.window);
        let multiplier = mask.clone().into_ntt();
        let masked = commitment[1].clone().into_ntt().times(&multiplier).into_coeff();
        let mut target: Image = vec![commitment[0].clone(), pads.mask.clone()];
        target.extend(window.cut(&masked).plus(&pads.body).minus(share).into_entries());

        self.claims(Statement::Decryption, vec![mask], vec![target], move |witness: &[i128]| {
            let (p, rest) = witness.split_at(OPENING_LEN);
            let (pad_p, flood) = rest.split_at(OPENING_LEN);
            let ((first, second), (pad_first, pad_second)) = (context.rows(p), context.rows(pad_p));
            let sum = window.cut(&pad_second.plus_product(&multiplier, &second).into_coeff());
            let mut image = vec![first, pad_first];
            image.extend(self.plus_noise(sum, &context.lift_pair(flood)).into_entries());
            image
        })
    }

    /// `pair + q·noise`
    fn plus_noise(self, pair: Vector<Coeff>, noise: &Vector<Coeff>) -> Vector<Coeff> {
        let scale = &self.context.rings.noise_scale;
        let parts = pair.into_entries().into_iter().zip(noise.iter());
        Vector::new(parts.map(|(part, noise)| part.plus_scaled(noise, scale)).collect())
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
