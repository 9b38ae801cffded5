//! A signature, and its one encoding in Rice codes.

use std::fmt;

use lattice_core::arith::Packing;
use lattice_wire::{DecodeError, Header, Kind, Message, Reader, Writer};

use crate::RingSize;
use crate::primitives::Digest;

/// A signature. It does not show which parties made it.
#[derive(Clone, PartialEq, Eq)]
pub struct Signature {
    pub(crate) ring: RingSize,
    pub(crate) challenge: Digest,
    /// `e1`, `e2` and `e3`, with no coefficient above `q / 2` in size.
    pub(crate) response: [Vec<i64>; 3],
}

impl Signature {
    /// No encoding is longer: a coefficient takes under 53 bits on average.
    pub const MAX_LEN: usize = Header::encoded_len(Self::KIND) + 32 + 3 * (1 + 2048 * 53 / 8);
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let challenge = blake3::Hash::from_bytes(self.challenge).to_hex();
        f.debug_struct("Signature")
            .field("ring", &self.ring)
            .field("challenge", &challenge)
            .finish_non_exhaustive()
    }
}

impl Message for Signature {
    const KIND: Kind = Kind::new("gks23 signature");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.ring.number()
    }

    fn body_len(&self) -> usize {
        32 + self.response.iter().map(|poly| Rice::new(poly).len()).sum::<usize>()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.challenge);
        self.response.iter().for_each(|poly| Rice::new(poly).write(writer));
    }

    fn read_body(ring: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let ring = RingSize::from_number(ring)?;
        let challenge = *reader.array()?;
        let mut poly = || Rice::read(ring, reader).map(Rice::into_coefficients);
        Ok(Self { ring, challenge, response: [poly()?, poly()?, poly()?] })
    }
}

impl TryFrom<&[u8]> for Signature {
    type Error = signature::Error;

    fn try_from(bytes: &[u8]) -> Result<Self, signature::Error> {
        Self::from_bytes(bytes).map_err(signature::Error::from_source)
    }
}

impl From<Signature> for Vec<u8> {
    fn from(signature: Signature) -> Self {
        Message::to_bytes(&signature)
    }
}

impl signature::SignatureEncoding for Signature {
    type Repr = Vec<u8>;
}

/// A polynomial in Rice's code: a byte `k`, the low `k` bits of every value, and then the rest of
/// every value as that many zeros and a one. Keeping the two parts apart lets each be read in bulk.
struct Rice {
    /// The coefficients 0, -1, 1, -2 and so on, as 0, 1, 2, 3.
    values: Vec<u64>,
    low_bits: u32,
}

impl Rice {
    fn new(coefficients: &[i64]) -> Self {
        let values: Vec<u64> = coefficients.iter().map(|&x| (x << 1 ^ x >> 63) as u64).collect();
        Self { low_bits: Self::best_split(&values), values }
    }

    /// `⌊log2(0.75 · mean)⌋`, or 0. The high parts then sum to under 8/3 for each value.
    fn best_split(values: &[u64]) -> u32 {
        (3 * values.iter().sum::<u64>() / (4 * values.len() as u64)).max(1).ilog2()
    }

    fn into_coefficients(self) -> Vec<i64> {
        self.values.into_iter().map(|x| (x >> 1) as i64 ^ -((x & 1) as i64)).collect()
    }

    fn low_len(&self) -> usize {
        self.values.len() * self.low_bits as usize / 8
    }

    fn high_len(&self) -> usize {
        self.values.iter().map(|x| (x >> self.low_bits) as usize + 1).sum::<usize>().div_ceil(8)
    }

    fn len(&self) -> usize {
        1 + self.low_len() + self.high_len()
    }

    fn write(&self, writer: &mut Writer) {
        writer.u8(self.low_bits as u8);
        if self.low_bits > 0 {
            let low: Vec<u64> = self.values.iter().map(|x| x % (1 << self.low_bits)).collect();
            let bytes = writer.zeroed(self.low_len());
            Packing::of_width(self.low_bits).pack(&low, bytes).expect("cut to that width");
        }
        let (bytes, mut bit) = (writer.zeroed(self.high_len()), 0);
        for value in &self.values {
            bit += (value >> self.low_bits) as usize;
            bytes[bit / 8] |= 1 << (bit % 8);
            bit += 1;
        }
    }

    fn read(ring: RingSize, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (degree, modulus) = (ring.constants().degree, ring.constants().modulus);
        let wrong_split = || DecodeError::invalid("a Rice parameter does not suit its values");
        let low_bits = u32::from(reader.u8()?);
        if low_bits > modulus.ilog2() {
            return Err(wrong_split());
        }
        let mut values = vec![0; degree];
        if low_bits > 0 {
            Packing::of_width(low_bits).unpack(reader, &mut values)?;
        }

        let ahead = reader.clone().bytes(reader.remaining().min(degree / 2))?;
        let mut ones = positions_of_ones(ahead);
        let mut end = 0;
        for value in &mut values {
            let Some(one) = ones.next() else {
                reader.bytes(degree / 2)?;
                return Err(wrong_split());
            };
            *value |= ((one - end) as u64) << low_bits;
            end = one + 1;
        }
        if ones.next().is_some_and(|one| one < end.next_multiple_of(8)) {
            return Err(DecodeError::invalid("the bits after the last coefficient are not zero"));
        }
        reader.bytes(end.div_ceil(8))?;

        if values.iter().any(|&value| value >= modulus) {
            return Err(DecodeError::invalid("a coefficient is above half of the modulus"));
        }
        if Self::best_split(&values) != low_bits {
            return Err(wrong_split());
        }
        Ok(Self { values, low_bits })
    }
}

fn positions_of_ones(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let (mut chunks, mut word, mut past) = (bytes.chunks(8), 0_u64, 0);
    std::iter::from_fn(move || {
        while word == 0 {
            word = chunks.next()?.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            past += 64;
        }
        let position = past - 64 + word.trailing_zeros() as usize;
        word &= word - 1;
        Some(position)
    })
}
