//! RGSW ciphertexts with a special modulus, and their product with Ring-LWE ciphertexts.

use std::convert::Infallible;

use lattice_wire::{DecodeError, Reader, Writer};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::{Ciphertext, PublicKey};
use crate::arith::{Modulus, Packing};
use crate::kernel::aligned::AlignedWords;
use crate::kernel::rns::{self, Divisor, Radix, Targets};
use crate::kernel::{pair, pointwise};
use crate::ring::{Coeff, Ntt, Poly, Ring};

/// Packed residues are read this many at a time, so that they stay in the first cache.
const BLOCK: usize = 256;

/// An encryption of a small polynomial `m` that can multiply the phase of a [`Ciphertext`].
///
/// Ciphertexts are modulo `Q`. This is two encryptions of zero modulo `QP`, with `P·m` added to
/// the body of the first and to the mask of the second. The ring of `QP` lists the primes of `Q`
/// first. The key's noise scale should be 1, as a product rounds the lowest bits of the phase.
///
/// ```
/// use lattice_core::arith::ntt_primes;
/// use lattice_core::ring::{Poly, Ring};
/// use lattice_core::threshold::{ExternalProduct, Noise, PublicKey, Rgsw, Scheme};
///
/// let mut rng = lattice_core::system_rng();
/// let ring = Ring::new(4096, ntt_primes(50, 4096).take(1))?;
/// let extended = Ring::new(4096, ntt_primes(50, 4096).take(2))?;
/// let a = Poly::uniform_vartime(&extended, &mut rng);
/// let scheme = Scheme::new(a, Noise::CentredBinomial(21), 1)?;
/// let piece = scheme.key_piece(&mut rng);
/// let key = PublicKey::new(scheme, piece.public().clone());
///
/// let mut ciphertext = key.restrict(&ring).encrypt_zero(&key.randomness(&mut rng));
/// ciphertext.body += &Poly::from_signed(&ring, &[5_i64 << 40]);
/// let rotation = Rgsw::encrypt_monomial(&key, &ring, 3, &mut rng);
/// ExternalProduct::new(&ring, &extended).apply(&mut ciphertext, &rotation);
///
/// let phase = ciphertext.phase(&Poly::from_small(&ring, piece.secret()).into_ntt());
/// assert_eq!((phase.centred().unwrap()[3] + (1 << 39)) >> 40, 5);
/// # Ok::<(), lattice_core::ParameterError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rgsw {
    /// The body and mask of the first encryption, then those of the second.
    matrix: [Poly<Ntt>; 4],
}

impl Rgsw {
    /// Encrypts a message modulo `Q` under a key modulo `QP`.
    ///
    /// It draws [`PublicKey::randomness`] for the first encryption, and then for the second.
    ///
    /// # Panics
    /// Unless the key's ring is the message's with further primes.
    pub fn encrypt(
        key: &PublicKey,
        message: &Poly<Ntt>,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Self {
        let (ring, backend) = (message.ring(), message.ring().backend());
        let special = special_primes(ring, key.scheme().ring());
        let mut first = key.encrypt_zero(&key.randomness(rng));
        let mut second = key.encrypt_zero(&key.randomness(rng));
        // Modulo the other primes, `P·m` is zero.
        for (prime, (q, row)) in message.rows().enumerate() {
            let add = pointwise::Operation::AddScaled(row, rns::product_modulo(q, special));
            pointwise::apply(backend, q, first.body.row_mut(prime), add);
            pointwise::apply(backend, q, second.mask.row_mut(prime), add);
        }
        Self { matrix: [first.body, first.mask, second.body, second.mask] }
    }

    /// [Encrypts](Self::encrypt) `X^exponent` of `ring`, the ring of `Q`.
    ///
    /// The exponent counts modulo twice the degree. No branch or address depends on it.
    pub fn encrypt_monomial(
        key: &PublicKey,
        ring: &Ring,
        exponent: usize,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Self {
        let (degree, q) = (ring.degree(), &ring.moduli()[0]);
        let all_ones_if_zero = |x: usize| q.sign_mask((x as u64).wrapping_sub(1)) as i8;
        let sign = !all_ones_if_zero(exponent & degree) | 1;
        let coefficient = |place: usize| sign & all_ones_if_zero((place ^ exponent) & (degree - 1));
        let monomial = Zeroizing::new((0..degree).map(coefficient).collect::<Vec<i8>>());
        Self::encrypt(key, &Poly::from_small(ring, &monomial).into_ntt(), rng)
    }

    /// The ring of `QP`.
    pub fn ring(&self) -> &Ring {
        self.matrix[0].ring()
    }

    /// The bytes that [`write`](Self::write) takes, given the ring of `QP`.
    pub fn encoded_len(extended: &Ring) -> usize {
        4 * extended.poly_len()
    }

    /// Appends the NTT values of the first body and mask, then of the second body and mask.
    pub fn write(&self, writer: &mut Writer) {
        self.matrix.iter().for_each(|entry| entry.write(writer));
    }

    /// Reads what [`write`](Self::write) wrote, and refuses unreduced residues.
    pub fn read(extended: &Ring, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(reader.bytes(Self::encoded_len(extended))?);
        let mut entry = || Poly::read(extended, &mut reader);
        Ok(Self { matrix: [entry()?, entry()?, entry()?, entry()?] })
    }

    /// Gives the verdict of [`read`](Self::read) without allocating, and the bytes that it takes.
    pub fn check<'a>(extended: &Ring, reader: &mut Reader<'a>) -> Result<&'a [u8], DecodeError> {
        let bytes = reader.bytes(Self::encoded_len(extended))?;
        let (mut reader, mut block) = (Reader::new(bytes), Blocks::ZERO);
        let block = block.0.as_flattened_mut();
        let (degree, width) = (extended.degree(), extended.degree().min(block.len()));
        for q in [extended.moduli(); 4].into_iter().flatten() {
            let mut fields = Packing::below(q.value()).fields(&mut reader, degree)?;
            for _ in 0..degree >> width.ilog2() {
                fields.unpack(extended.backend(), &mut block[..width])?;
            }
        }
        Ok(bytes)
    }
}

/// Multiplies ciphertexts by [`Rgsw`] messages in place. It keeps the constants and the scratch
/// space, so a product allocates nothing.
///
/// Both halves are lifted to integers in `(-Q/2, Q/2)`. The body times the first encryption plus
/// the mask times the second is then divided by `P` and rounded to the nearest integer. Every step
/// is exact, so all back ends give the same bits.
///
/// The old noise is multiplied by the message. Each product adds the variance of the encryptions'
/// noise times `n (Q/P)² / 6`, and `(1 + |s|²) / 12` from rounding.
#[derive(Clone)]
pub struct ExternalProduct {
    ring: Ring,
    extended: Ring,
    to_special: Targets,
    special: Radix,
    by_special: Divisor,
    /// The body and the mask modulo `P`.
    scratch: [AlignedWords; 2],
}

impl ExternalProduct {
    /// For ciphertexts in `ring`, modulo `Q`, and RGSW ciphertexts in `extended`, modulo `QP`.
    ///
    /// # Panics
    /// Unless `extended` is `ring` with further primes.
    pub fn new(ring: &Ring, extended: &Ring) -> Self {
        let special = special_primes(ring, extended);
        Self {
            ring: ring.clone(),
            extended: extended.clone(),
            to_special: Targets::new(ring.moduli(), special),
            special: Radix::new(extended.backend(), special),
            by_special: Divisor::new(special, ring.moduli()),
            scratch: [(); 2].map(|()| AlignedWords::zeroed(special.len() * ring.degree())),
        }
    }

    /// Multiplies the ciphertext's phase by the message of `factor`.
    ///
    /// # Panics
    /// If either is from another ring.
    pub fn apply(&mut self, ciphertext: &mut Ciphertext<Coeff>, factor: &Rgsw) {
        assert_eq!(*factor.ring(), self.extended, "the RGSW ciphertext is from another ring");
        let backend = self.extended.backend();
        let Ok(()) = self.run(ciphertext, |prime, q, pair| {
            let matrix = factor.matrix.each_ref().map(|entry| entry.row(prime));
            pair::mul_matrix(backend, q, pair, matrix);
            Ok::<(), Infallible>(())
        });
    }

    /// [`apply`](Self::apply), straight from what [`Rgsw::write`] wrote.
    ///
    /// It refuses what [`Rgsw::read`] refuses, but only half-way: **an error spoils the
    /// ciphertext**. To go on after one, call [`Rgsw::check`] first.
    pub fn apply_packed(
        &mut self,
        ciphertext: &mut Ciphertext<Coeff>,
        reader: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        let (backend, degree) = (self.extended.backend(), self.extended.degree());
        let (bytes, len) =
            (reader.bytes(Rgsw::encoded_len(&self.extended))?, self.extended.poly_len());
        let mut readers = [0, 1, 2, 3].map(|entry| Reader::new(&bytes[entry * len..][..len]));
        let mut blocks = Blocks::ZERO;
        self.run(ciphertext, |_, q, [body, mask]| {
            let packing = Packing::below(q.value());
            let [a, b, c, d] = readers.each_mut().map(|reader| packing.fields(reader, degree));
            let (mut entries, width) = ([a?, b?, c?, d?], degree.min(BLOCK));
            for at in (0..degree >> width.ilog2()).map(|block| block * width) {
                for (fields, block) in entries.iter_mut().zip(&mut blocks.0) {
                    fields.unpack(backend, &mut block[..width])?;
                }
                let pair = [&mut body[at..][..width], &mut mask[at..][..width]];
                let matrix = blocks.0.each_ref().map(|block| &block[..width]);
                pair::mul_matrix(backend, q, pair, matrix);
            }
            Ok(())
        })
    }

    /// Goes prime by prime, so that two rows stay in the cache from one transform to the next.
    fn run<E>(
        &mut self,
        ciphertext: &mut Ciphertext<Coeff>,
        mut multiply: impl FnMut(usize, &Modulus, [&mut [u64]; 2]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (degree, primes) = (self.ring.degree(), self.ring.moduli().len());
        let mut halves = [&mut ciphertext.body, &mut ciphertext.mask];
        for (half, scratch) in halves.iter().zip(&mut self.scratch) {
            assert_eq!(*half.ring(), self.ring, "the ciphertext is from another ring");
            self.ring.radix().lift(half.residues(), &self.to_special, scratch, degree);
        }
        for (prime, plan) in self.extended.plans().iter().enumerate() {
            let [body, mask] = match prime.checked_sub(primes) {
                None => halves.each_mut().map(|half| half.row_mut(prime)),
                Some(row) => {
                    self.scratch.each_mut().map(|rows| &mut rows[row * degree..][..degree])
                }
            };
            plan.forward(body);
            plan.forward(mask);
            multiply(prime, plan.modulus(), [body, mask])?;
            plan.inverse(mask);
            plan.inverse(body);
        }
        for (half, scratch) in halves.into_iter().zip(&self.scratch) {
            self.special.divide(scratch, &self.by_special, half.residues_mut(), degree);
        }
        Ok(())
    }
}

crate::redacted_debug!(ExternalProduct, |product| {
    ring: product.ring,
    extended: product.extended,
});

/// Room for a block of each entry of the matrix, on whole cache lines.
#[repr(align(64))]
struct Blocks([[u64; BLOCK]; 4]);

impl Blocks {
    const ZERO: Self = Self([[0; BLOCK]; 4]);
}

/// The primes of `P`.
fn special_primes<'a>(ring: &Ring, extended: &'a Ring) -> &'a [Modulus] {
    let special = extended.moduli().strip_prefix(ring.moduli());
    special
        .filter(|special| !special.is_empty() && ring.degree() == extended.degree())
        .expect("the extended ring has the ring's degree and primes, and further primes")
}
