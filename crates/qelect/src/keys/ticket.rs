//! Tickets: re-randomisable Ring-LWE commitments, which only their owners recognise.

use std::sync::{Arc, LazyLock};

use lattice_core::Backend;
use lattice_core::rand_core::CryptoRng;
use lattice_core::ring::{Coeff, Ntt, Poly};
use lattice_core::sample;
use lattice_wire::{DecodeError, PartyId, Reader, Writer};
use zeroize::Zeroizing;

use crate::params::{CELL_WIDTH, Cell, ETA, RINGS, TICKET_DEGREE, packed_len, q0};
use crate::wire::{Digest, Expand, hash};

const LIMBS: usize = 4;
const LIMB_BITS: usize = 13;

/// The `A` of all tickets, which outlives every key.
static BASE: LazyLock<Poly<Ntt>> = LazyLock::new(|| {
    Poly::uniform_vartime(&RINGS.ticket, &mut hash("qelect v1 ticket base").expand())
});

/// A public element of the ticket ring: a ticket `B`, or the sum `U` of the mixers' samples.
///
/// Its coefficients are cut into limbs, because every CPU has a vector instruction for 16-bit dot
/// products. Clones share them.
#[derive(Clone)]
pub(crate) struct Ticket {
    limbs: Arc<[[i16; TICKET_DEGREE]]>,
    digest: Digest,
}

impl Ticket {
    pub(crate) const ENCODED_LEN: usize = packed_len(TICKET_DEGREE);

    /// The ticket that a coin opens for this party and lane, and its secret.
    pub(crate) fn from_coin(party: PartyId, lane: u16, coin: &[u8; 32]) -> (Self, Ternary) {
        let mut rng =
            hash("qelect v1 ticket").party(party).number(lane.into()).field(coin).expand();
        let (sample, secret) = Ternary::draw_with_sample(&mut rng);
        (Self::new(&sample), secret)
    }

    pub(crate) fn new(poly: &Poly<Coeff>) -> Self {
        let mut writer = Writer::with_capacity(Self::ENCODED_LEN);
        poly.write(&mut writer);
        let mut limbs = vec![[0; TICKET_DEGREE]; LIMBS];
        for (index, row) in limbs.iter_mut().enumerate() {
            for (limb, residue) in row.iter_mut().zip(poly.residues()) {
                *limb = (residue >> (LIMB_BITS * index)) as i16 & ((1 << LIMB_BITS) - 1);
            }
        }
        let digest = hash("qelect v1 ticket digest").field(writer.finish()).digest();
        Self { limbs: limbs.into(), digest }
    }

    pub(crate) fn digest(&self) -> &Digest {
        &self.digest
    }

    pub(crate) fn to_poly(&self) -> Poly<Coeff> {
        let residue = |i| self.limbs.iter().rfold(0, |high, row| high << LIMB_BITS | row[i] as u64);
        let residues = Vec::from_iter((0..TICKET_DEGREE).map(residue));
        Poly::from_residues(&RINGS.ticket, &residues).expect("the limbs are those of residues")
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        self.to_poly().write(writer);
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self::new(&Poly::read(&RINGS.ticket, reader)?))
    }
}

impl PartialEq for Ticket {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Ticket {}

/// A ticket's secret `z`, or a mixer's `u`.
pub(crate) struct Ternary {
    /// Entry `m` is the coefficient of `X^(3 - m)`, with the sign that `X^n = -1` gives it.
    reversed: Zeroizing<Vec<i16>>,
}

impl Ternary {
    /// Draws a secret and then an error, and gives `A·secret + error` too.
    pub(crate) fn draw_with_sample(rng: &mut impl CryptoRng) -> (Poly<Coeff>, Self) {
        let mut secret = Zeroizing::new(vec![0; TICKET_DEGREE]);
        sample::ternary(rng, &mut secret);
        let product = Poly::from_small(&RINGS.ticket, &secret).into_ntt() * &*BASE;
        let sample = product.into_coeff() + &Poly::centred_binomial(&RINGS.ticket, ETA, rng);
        (sample, Self::new(&secret))
    }

    pub(crate) fn new(coefficients: &[i8]) -> Self {
        let low = coefficients[..CELL_WIDTH].iter().rev().map(|&c| i16::from(c));
        let wrapped = coefficients[1..].iter().rev().map(|&c| i16::from(c).wrapping_neg());
        Self { reversed: Zeroizing::new(low.chain(wrapped).collect()) }
    }

    /// The first four coefficients of the product with a ticket, in constant time.
    pub(crate) fn head_of_product(&self, ticket: &Ticket) -> Cell {
        let head = Backend::active().vectorise(
            #[inline(always)]
            || {
                let mut head = [0_i64; CELL_WIDTH];
                for (index, row) in ticket.limbs.iter().enumerate() {
                    for (k, sum) in head.iter_mut().enumerate() {
                        let shifted = &self.reversed[CELL_WIDTH - 1 - k..][..TICKET_DEGREE];
                        *sum =
                            sum.wrapping_add(i64::from(dot(row, shifted)) << (LIMB_BITS * index));
                    }
                }
                head
            },
        );
        let q = q0();
        head.map(|sum| q.reduce_signed(sum.into()))
    }
}

/// The sum is below 2^24 in size. Wrapping keeps overflow checks from undoing the vectorisation.
#[inline(always)]
fn dot(limbs: &[i16], signs: &[i16]) -> i32 {
    let products = limbs.iter().zip(signs).map(|(&x, &y)| i32::from(x).wrapping_mul(y.into()));
    products.fold(0, i32::wrapping_add)
}

/// A ticket in a lane's table.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Registered {
    pub(crate) ticket: Ticket,
    /// The key or election in which it was registered. Its owner derives the coin from this.
    pub(crate) origin: Digest,
}

impl Registered {
    pub(crate) const ENCODED_LEN: usize = 32 + Ticket::ENCODED_LEN;

    pub(crate) fn write(&self, writer: &mut Writer) {
        self.ticket.write(writer.bytes(&self.origin));
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { origin: *reader.array()?, ticket: Ticket::read(reader)? })
    }
}

/// One lane's tickets, by party.
pub(crate) type Tickets = Vec<Option<Registered>>;
