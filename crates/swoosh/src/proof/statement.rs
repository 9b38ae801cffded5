//! The statement `uL = sL·A + eL` and `uR = A·sR + eR` for ternary vectors, folded into one sum.
//!
//! Short random vectors `ρL` and `ρR` first turn each half into one polynomial equation. Their
//! products with the matrix and the key are exact in the kernels of key generation and derivation.
//! Both equations are then evaluated at a random `γ`, which is the only full-width arithmetic.

use std::array::from_fn;

use crypto_bigint::modular::{ConstMontyForm, ConstMontyParams};
use crypto_bigint::{U192, U256, Uint};
use lattice_core::arith::dot::DotVector;
use lattice_core::rand_core::Rng;
use lattice_core::sample::Blake3Prg;
use lattice_proof::{Block, Statement, Sum};

use crate::PublicKey;
use crate::arith::Engine;
use crate::arith::limbs::{Limbs, P};
use crate::expand::PolyBytes;
use crate::params::{DEGREE, NOISE_BYTES, ParameterSet, RANK};

pub(crate) const BLOCK_LEN: usize = RANK * DEGREE;
/// `sL`, `eL`, `sR` and `eR`.
pub(crate) const BLOCKS: [Block; 4] = [Block { len: BLOCK_LEN, bound: 1 }; 4];

#[allow(unreachable_pub, reason = "the macro makes its types public")]
mod moduli {
    use crypto_bigint::{U192, U256, const_monty_params};

    const_monty_params!(
        Q0,
        U256,
        "00000000003fffffffffffffffffffffffffffffffffffffffffffffffffff01"
    );
    const_monty_params!(Q1, U192, "000000fffffffffffffffffffffffffffffffffffffffa45");
}

pub(crate) struct KeyStatement<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) key: &'a PublicKey,
}

impl Statement for KeyStatement<'_> {
    fn name(&self) -> &str {
        match self.engine.set {
            ParameterSet::Set0 => "swoosh key 0",
            ParameterSet::Set1 => "swoosh key 1",
        }
    }

    /// The matrix follows from the name. No identity is bound, since every shared key hashes both.
    fn digest(&self) -> [u8; 32] {
        *self.key.fingerprint()
    }

    fn blocks(&self) -> Vec<Block> {
        BLOCKS.to_vec()
    }

    fn moduli(&self) -> Vec<U256> {
        vec![self.engine.set.q()]
    }

    fn fold(&self, challenge: &mut Blake3Prg) -> Vec<Sum> {
        vec![match self.engine.set {
            ParameterSet::Set0 => self.fold_modulo::<moduli::Q0, { U256::LIMBS }>(challenge),
            ParameterSet::Set1 => self.fold_modulo::<moduli::Q1, { U192::LIMBS }>(challenge),
        }]
    }
}

impl KeyStatement<'_> {
    fn fold_modulo<Q: ConstMontyParams<N>, const N: usize>(
        &self,
        challenge: &mut Blake3Prg,
    ) -> Sum {
        let (engine, set) = (self.engine, self.engine.set);
        let mut rho = [[[0; 64]; RANK]; 2];
        challenge.fill_bytes(rho.as_flattened_mut().as_flattened_mut());
        let gamma = ConstMontyForm::<Q, N>::new(&uniform(set, challenge).resize());

        let transformed = rho.each_ref().map(|rho| transform(engine, rho));
        // `ρR·A`, and then `A·ρL`.
        let [left, right] = transformed.each_ref();
        let products = engine.both_products([right, left], [&[0; NOISE_BYTES]; 2]);

        let mut coefficients = vec![U256::ZERO; BLOCKS.len() * BLOCK_LEN];
        let (mut target, mut first_power) = (ConstMontyForm::ZERO, gamma);
        let small: [_; 8] = from_fn(|offset| residue(offset as u8) - residue(4));
        for (half, blocks) in
            coefficients.as_chunks_mut::<{ 2 * BLOCK_LEN }>().0.iter_mut().enumerate()
        {
            let form = PowerForm::new(gamma, &mut first_power);
            let (of_secret, of_error) = blocks.split_at_mut(BLOCK_LEN);
            for (index, bytes) in rho[half].iter().enumerate() {
                let product =
                    decode(set, &products[((1 - half) * RANK + index) * set.poly_bytes()..]);
                let rho = from_fn(|k| small[offset_coefficient(bytes, k) as usize]);
                let places = [&mut of_secret[index * DEGREE..], &mut of_error[index * DEGREE..]];
                form.rotations([&product, &rho], places);
            }
            target += form.apply(&decode(set, &self.times_half(&transformed[half], half)));
        }
        Sum::Wide { coefficients, target: target.as_montgomery().resize() }
    }

    fn times_half(&self, rho: &DotVector, half: usize) -> PolyBytes {
        let (public, mut sum) = (self.engine.transform_public(self.key.half(half)), Limbs::zero());
        self.engine.add_inner_product(&public, rho, &mut sum);
        let mut bytes = [0; size_of::<PolyBytes>()];
        sum.pack(self.engine.set, &mut bytes);
        bytes
    }
}

/// A coefficient of one polynomial of `ρ`, plus 4.
///
/// Only those at 0 and 1 modulo 8 are drawn, from -4 to 3. Two such polynomials differ by an
/// invertible element in either set, and each one's coefficients add up to at most 256 in size.
fn offset_coefficient(bytes: &[u8; 64], k: usize) -> u64 {
    if k & 7 < 2 { (bytes[2 * (k >> 3) + (k & 7)] & 7).into() } else { 4 }
}

fn transform(engine: &Engine, rho: &[[u8; 64]; RANK]) -> DotVector {
    engine.transform_short(|index, row| {
        for (k, place) in row.iter_mut().enumerate() {
            let offset = offset_coefficient(&rho[index], k);
            *place = offset.checked_sub(4).unwrap_or(P - 4 + offset);
        }
    })
}

/// A public residue, by rejection.
fn uniform(set: ParameterSet, challenge: &mut Blake3Prg) -> U256 {
    loop {
        let mut bytes = [0; U256::BYTES];
        challenge.fill_bytes(&mut bytes[..set.coefficient_bytes()]);
        let candidate = U256::from_le_slice(&bytes).rem2k_vartime(set.q_bits());
        if candidate < set.q() {
            return candidate;
        }
    }
}

/// Coefficients skip the conversion into Montgomery's form. A product of such a bare residue with
/// a converted one is again bare.
fn residue<Q: ConstMontyParams<N>, const N: usize>(small: u8) -> ConstMontyForm<Q, N> {
    ConstMontyForm::from_montgomery(Uint::from_u8(small))
}

/// The bare residues of an encoded polynomial.
fn decode<Q: ConstMontyParams<N>, const N: usize>(
    set: ParameterSet,
    bytes: &[u8],
) -> [ConstMontyForm<Q, N>; DEGREE] {
    set.specialise(
        #[inline(always)]
        |set| {
            from_fn(|k| {
                let (mut padded, len) = ([0; U256::BYTES], set.coefficient_bytes());
                padded[..len].copy_from_slice(&bytes[k * len..][..len]);
                ConstMontyForm::from_montgomery(U256::from_le_slice(&padded).resize())
            })
        },
    )
}

/// The linear form that weighs a polynomial's coefficients by consecutive powers of `γ`.
struct PowerForm<Q: ConstMontyParams<N>, const N: usize> {
    gamma: ConstMontyForm<Q, N>,
    powers: [ConstMontyForm<Q, N>; DEGREE],
    /// What the top coefficient adds when a product with `X` takes it round to the bottom.
    wrap: ConstMontyForm<Q, N>,
}

impl<Q: ConstMontyParams<N>, const N: usize> PowerForm<Q, N> {
    /// Starts at `power`, and leaves it at the first one that is not used.
    fn new(gamma: ConstMontyForm<Q, N>, power: &mut ConstMontyForm<Q, N>) -> Self {
        let powers = from_fn(|_| std::mem::replace(power, *power * gamma));
        Self { gamma, powers, wrap: -(powers[0] + *power) }
    }

    fn apply(&self, poly: &[ConstMontyForm<Q, N>; DEGREE]) -> ConstMontyForm<Q, N> {
        ConstMontyForm::lincomb(&from_fn::<_, DEGREE, _>(|k| (self.powers[k], poly[k])))
    }

    /// Writes the form's value on `poly·X^k` for each `k`. Those are the coefficients that it gives
    /// to whatever `poly` multiplies. Each waits for the last, so two polynomials go in step.
    fn rotations(&self, polys: [&[ConstMontyForm<Q, N>; DEGREE]; 2], mut out: [&mut [U256]; 2]) {
        let mut terms = polys.map(|poly| [(self.gamma, self.apply(poly)), (self.wrap, self.wrap)]);
        for k in 0..DEGREE {
            for ((terms, poly), out) in terms.iter_mut().zip(polys).zip(&mut out) {
                out[k] = terms[0].1.as_montgomery().resize();
                terms[1].1 = poly[DEGREE - 1 - k];
                terms[0].1 = ConstMontyForm::lincomb(terms);
            }
        }
    }
}
