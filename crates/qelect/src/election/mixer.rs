//! A mixer's message, which is a fixed function of its coin and the election.
//!
//! The *front* is the header, the rotor's digest, a sample, the table and the escrow. The rotor
//! follows it. The front's digest thus stands for the whole, and each of a signer's two passes
//! hashes only what it uses.

use lattice_core::rand_core::Rng;
use lattice_core::ring::{Coeff, Poly};
use lattice_core::sample;
use lattice_core::threshold::{Ciphertext, Rgsw};
use lattice_wire::{DecodeError, PartyId, Reader, Writer};
use zeroize::Zeroizing;

use super::layout::SlotLayout;
use crate::PublicKey;
use crate::keys::ticket::{Ternary, Ticket};
use crate::params::{
    CELL_WIDTH, CELLS, Cell, DEGREE, ETA, Q0, Q1, RINGS, add_cells, centred, encode, packed_len, q0,
};
use crate::wire::{Digest, Envelope, Expand, hash};

const MIX: Envelope = Envelope::new("qelect mix");
/// Four polynomials modulo four primes.
const ROTOR_LEN: usize = packed_len(16 * DEGREE);
const BODY_LEN: usize =
    32 + Ticket::ENCODED_LEN + packed_len(4 * DEGREE) + Escrow::ENCODED_LEN + ROTOR_LEN;

/// The length of every mixer's message.
pub(crate) const MESSAGE_LEN: usize = MIX.len(BODY_LEN);
const FRONT_LEN: usize = MESSAGE_LEN - ROTOR_LEN;

/// The secrets with which a mixer changes the result.
pub(crate) struct Blinding {
    /// How many cells its rotor turns the table by, in `[0, 2·CELLS)`.
    pub(crate) turn: Zeroizing<u16>,
    factor: Ternary,
    error: Zeroizing<Cell>,
}

impl Blinding {
    /// The mixer's term of a ticket's re-randomised cell.
    pub(crate) fn cell(&self, ticket: &Ticket) -> Cell {
        add_cells(self.factor.head_of_product(ticket), *self.error)
    }
}

/// All of a message that depends on neither tickets nor stakes.
pub(crate) struct Prepared {
    pub(crate) blinding: Blinding,
    pub(crate) sample: Poly<Coeff>,
    pub(crate) blank: Ciphertext<Coeff>,
    pub(crate) escrow: Escrow,
    pub(crate) rotor: Vec<u8>,
    pub(crate) rotor_digest: Digest,
}

impl Prepared {
    pub(crate) fn new(key: &PublicKey, mixer: PartyId, coin: &[u8; 32]) -> Self {
        let mut rng = hash("qelect v1 mix").field(key.id()).party(mixer).field(coin).expand();
        let turn = Zeroizing::new(rng.next_u32() as u16 & (2 * CELLS as u16 - 1));
        let exponent = (2 * DEGREE).wrapping_sub(CELL_WIDTH.wrapping_mul((*turn).into()));
        let rotor =
            rotor_bytes(&Rgsw::encrypt_monomial(key.wide(), &RINGS.narrow, exponent, &mut rng));

        let (sample, factor) = Ternary::draw_with_sample(&mut rng);
        let mut error = Zeroizing::new([0; CELL_WIDTH]);
        sample::centred_binomial(&mut rng, ETA, &mut *error);
        let error = Zeroizing::new(error.map(|e| q0().reduce_signed(e.into())));

        let mut encrypt_zero = || key.narrow().encrypt_zero(&key.narrow().randomness(&mut rng));
        Self {
            blinding: Blinding { turn, factor, error },
            sample,
            blank: encrypt_zero(),
            escrow: Escrow::new(encrypt_zero(), coin),
            rotor_digest: rotor_digest(&rotor),
            rotor,
        }
    }

    /// Two messages for different layouts would cancel each other's encryption.
    pub(crate) fn message(&self, layout: &SlotLayout) -> Vec<u8> {
        MIX.seal(&layout.id, BODY_LEN, |writer| {
            self.write_front(layout, writer);
            writer.bytes(&self.rotor);
        })
    }

    /// The digest that the message has.
    pub(crate) fn digest(&self, layout: &SlotLayout) -> Digest {
        let body_len = BODY_LEN - ROTOR_LEN;
        digest_of(&MIX.seal(&layout.id, body_len, |writer| self.write_front(layout, writer)))
    }

    fn write_front(&self, layout: &SlotLayout, writer: &mut Writer) {
        let table = encode(&RINGS.narrow, layout.fill(|_, ticket| self.blinding.cell(ticket)));
        self.sample.write(writer.bytes(&self.rotor_digest));
        (table + &self.blank.body).write(writer);
        self.blank.mask.write(writer);
        self.escrow.body.write(writer);
        self.escrow.mask.write(writer);
    }
}

pub(crate) fn rotor_bytes(rotor: &Rgsw) -> Vec<u8> {
    let mut writer = Writer::with_capacity(ROTOR_LEN);
    rotor.write(&mut writer);
    writer.finish()
}

/// The digest of a message, which needs only its front.
pub(crate) fn digest_of(message: &[u8]) -> Digest {
    hash("qelect v1 mix digest").field(&message[..FRONT_LEN]).digest()
}

pub(crate) fn rotor_digest(rotor: &[u8]) -> Digest {
    hash("qelect v1 rotor digest").field(rotor).digest()
}

/// A parsed message, whose rotor has not been looked at.
pub(crate) struct Front {
    pub(crate) digest: Digest,
    pub(crate) rotor_digest: Digest,
    pub(crate) sample: Poly<Coeff>,
    pub(crate) table: Ciphertext<Coeff>,
    pub(crate) escrow: Escrow,
}

impl Front {
    pub(crate) fn parse(id: &Digest, message: &[u8]) -> Result<Self, DecodeError> {
        let poly = |reader: &mut Reader<'_>| Poly::read(&RINGS.narrow, reader);
        MIX.open(id, message, |reader| {
            let (rotor_digest, sample) = (*reader.array()?, Poly::read(&RINGS.ticket, reader)?);
            let table = Ciphertext { body: poly(reader)?, mask: poly(reader)? };
            let body = Poly::read(RINGS.escrow.window().ring(), reader)?;
            let escrow = Escrow { body, mask: poly(reader)? };
            reader.bytes(ROTOR_LEN)?;
            let digest = digest_of(message);
            Ok(Self { digest, rotor_digest, sample, table, escrow })
        })
    }
}

/// The packed rotor of a message, if it is the one that was announced.
pub(crate) fn announced_rotor<'a>(message: &'a [u8], digest: &Digest) -> Option<Reader<'a>> {
    message.get(FRONT_LEN..).filter(|bytes| rotor_digest(bytes) == *digest).map(Reader::new)
}

/// Whether a message has the rotor that it announces, and that rotor parses.
pub(crate) fn has_valid_rotor(message: &[u8], front: &Front) -> bool {
    announced_rotor(message, &front.rotor_digest)
        .is_some_and(|mut rotor| Rgsw::check(&RINGS.wide, &mut rotor).is_ok())
}

/// A mixer's coin under the joint key, so that the audit can do without the mixer.
pub(crate) struct Escrow {
    /// Only the 32 coefficients that hold the coin.
    pub(crate) body: Poly<Coeff>,
    pub(crate) mask: Poly<Coeff>,
}

impl Escrow {
    const ENCODED_LEN: usize = packed_len(2 * 32 + 2 * DEGREE);
    /// The distance between two values of a byte.
    const STEP: i128 = Q1 as i128 * (Q0 / 256) as i128;

    fn new(zero: Ciphertext<Coeff>, coin: &[u8; 32]) -> Self {
        let window = RINGS.escrow.window();
        let mut plaintext = Poly::from_signed(window.ring(), coin);
        plaintext.scale(Self::STEP);
        Self { body: plaintext + &window.cut(&zero.body)[0], mask: zero.mask }
    }

    /// Rounds a decrypted escrow to its coin, which is public by then.
    pub(crate) fn decode(phase: &Poly<Coeff>) -> [u8; 32] {
        let (modulus, phase) = (i128::from(Q0) * i128::from(Q1), centred(phase));
        std::array::from_fn(|k| (256 * phase[k] + modulus / 2).div_euclid(modulus) as u8)
    }
}
