//! A key's common random string (CRS), expanded into ring elements, and the linear maps that they
//! define: the public half `F` of a signing key or nonce, and BDLOP commitments (thesis, section 3.2).

use lattice_core::ring::{Coeff, Ntt, Poly, Vector};
use lattice_core::threshold::{Noise, Points, Scheme};
use lattice_wire::PartyId;

use super::{Digest, Fields, Integer, Rings, SecretVec, Seed, hash, ternary};
use crate::params::{BGV_DEGREE, Parameters};

/// The coefficients in the randomness `p` of a commitment.
pub(crate) const OPENING_LEN: usize = 3 * BGV_DEGREE;

/// `(G1(p), G2(p) + x)`, a commitment to an element `x` of `S` (thesis, equation 3.3).
pub(crate) type Commitment = Vector<Coeff>;

pub(crate) struct Crs {
    pub(crate) parameters: Parameters,
    pub(crate) digest: Digest,
    pub(crate) rings: &'static Rings,
    /// Holds `A`.
    pub(crate) scheme: Scheme,
    pub(crate) points: Points,
    a: Poly<Ntt>,
    g: [Poly<Ntt>; 3],
}

impl Crs {
    pub(crate) fn expand(parameters: Parameters, digest: Digest) -> Self {
        let rings = parameters.ring().rings();
        let mut stream = hash("gks23 common elements").field(digest).expand();
        let mut next = || Poly::<Coeff>::uniform_vartime(&rings.bgv, &mut stream).into_ntt();
        let scheme = Scheme::new(next(), Noise::Ternary, parameters.constants().modulus)
            .expect("q does not divide Q");
        let g = [next(), next(), next()];
        let points = Points::consecutive(&rings.bgv, parameters.parties().into())
            .expect("32 points fit any prime");
        Self { parameters, digest, rings, scheme, points, a: expand_a(parameters, &digest), g }
    }

    /// The coefficients in an element of `R²`.
    pub(crate) fn pair_len(&self) -> usize {
        2 * self.rings.signature.degree()
    }

    /// `F(m) = a·m1 + m2` modulo `q`.
    pub(crate) fn public_half(&self, m: &[i64]) -> Poly<Coeff> {
        let (m1, m2) = m.split_at(self.rings.signature.degree());
        short_combination(&self.a, m1, m2)
    }

    /// An element of `R²` modulo `Q`.
    pub(crate) fn lift_pair<I: Integer>(&self, pair: &[I]) -> Vector<Coeff> {
        let ring = self.rings.window.ring();
        Vector::new(pair.chunks(ring.degree()).map(|part| I::lift(ring, part)).collect())
    }

    pub(crate) fn lift<I: Integer>(&self, coefficients: &[I]) -> Poly<Coeff> {
        I::lift(&self.rings.bgv, coefficients)
    }

    /// `A·x + q·error`, from the transform of `x`.
    pub(crate) fn rlwe_sample(&self, x: Poly<Ntt>, error: &[i64]) -> Poly<Coeff> {
        let mut sample = (x * self.scheme.a()).into_coeff();
        sample.add_scaled_small(error, &self.rings.noise_scale);
        sample
    }

    /// `G1(p) = p0 + g1·p1 + g2·p2`.
    pub(crate) fn first_row<I: Integer>(&self, p: &[I]) -> Poly<Coeff> {
        let [p1, p2] = self.transform_tail(p);
        self.first_row_from(p, p1, &p2)
    }

    /// `G1(p)`, and the transform of `G2(p) = p1 + g3·p2`.
    pub(crate) fn rows<I: Integer>(&self, p: &[I]) -> (Poly<Coeff>, Poly<Ntt>) {
        let [mut p1, p2] = self.transform_tail(p);
        let first = self.first_row_from(p, p1.clone(), &p2);
        p1.add_product(&self.g[2], &p2);
        (first, p1)
    }

    /// The commitment to `value` with the randomness `p`.
    pub(crate) fn commit(&self, value: &Poly<Coeff>, p: &[i64]) -> Commitment {
        let (first, second) = self.rows(p);
        Vector::new(vec![first, second.into_coeff() + value])
    }

    fn transform_tail<I: Integer>(&self, p: &[I]) -> [Poly<Ntt>; 2] {
        [1, 2].map(|part| self.lift(&p[part * BGV_DEGREE..][..BGV_DEGREE]).into_ntt())
    }

    fn first_row_from<I: Integer>(&self, p: &[I], p1: Poly<Ntt>, p2: &Poly<Ntt>) -> Poly<Coeff> {
        let mut products = p1 * &self.g[0];
        products.add_product(&self.g[1], p2);
        I::add_to(products.into_coeff(), &p[..BGV_DEGREE])
    }

    /// The randomness with which `dealer` commits to the share of `receiver`.
    pub(crate) fn expand_opening(
        &self,
        dealer: PartyId,
        receiver: PartyId,
        seed: &Seed,
    ) -> SecretVec<i64> {
        let mut transcript = hash("gks23 opening randomness");
        transcript.field(self.digest).party(dealer).party(receiver).field(seed);
        ternary(OPENING_LEN, &mut transcript.expand())
    }

    /// What `dealer` publishes about that seed.
    pub(crate) fn opening_hash(&self, dealer: PartyId, receiver: PartyId, seed: &Seed) -> Digest {
        let mut transcript = hash("gks23 opening hash");
        transcript.field(self.digest).party(dealer).party(receiver).field(seed).digest()
    }
}

/// `multiplier·x + y`, in the multiplier's ring.
pub(crate) fn short_combination(multiplier: &Poly<Ntt>, x: &[i64], y: &[i64]) -> Poly<Coeff> {
    let ring = multiplier.ring();
    i64::add_to((Poly::from_small(ring, x).into_ntt() * multiplier).into_coeff(), y)
}

/// The uniform element `a` of `R_q`, which is all of the CRS that a verifier needs.
pub(crate) fn expand_a(parameters: Parameters, seed: &Digest) -> Poly<Ntt> {
    let mut stream = hash("gks23 signature multiplier").field(seed).expand();
    Poly::<Coeff>::uniform_vartime(&parameters.ring().rings().signature, &mut stream).into_ntt()
}
