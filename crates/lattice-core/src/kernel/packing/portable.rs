//! Fields of up to 64 bits, one at a time.

/// Appends fields to a buffer that has exactly their bytes.
pub(crate) struct BitWriter<'a> {
    bytes: &'a mut [u8],
    at: usize,
    pending: u64,
    filled: u32,
}

impl<'a> BitWriter<'a> {
    pub(crate) fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, at: 0, pending: 0, filled: 0 }
    }

    /// The field must fit in `bits` bits.
    #[inline]
    pub(crate) fn push(&mut self, field: u64, bits: u32) {
        self.pending |= field << self.filled;
        if self.filled + bits >= 64 {
            self.bytes[self.at..][..8].copy_from_slice(&self.pending.to_le_bytes());
            self.at += 8;
            self.pending = field >> 1 >> (63 - self.filled);
        }
        self.filled = (self.filled + bits) & 63;
    }

    pub(crate) fn finish(self) {
        let rest = &mut self.bytes[self.at..];
        rest.copy_from_slice(&self.pending.to_le_bytes()[..rest.len()]);
    }
}

/// Takes fields from bytes.
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    pending: u64,
    filled: u32,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, pending: 0, filled: 0 }
    }

    #[inline]
    pub(crate) fn take(&mut self, bits: u32) -> u64 {
        let mut field = self.pending;
        if self.filled < bits {
            let word = self.next_word();
            field |= word << self.filled;
            self.pending = word >> 1 >> (bits - self.filled - 1);
        } else {
            self.pending >>= bits;
        }
        self.filled = self.filled.wrapping_sub(bits) & 63;
        field & u64::MAX >> (64 - bits)
    }

    #[inline]
    fn next_word(&mut self) -> u64 {
        if let Some((word, rest)) = self.bytes.split_first_chunk() {
            self.bytes = rest;
            return u64::from_le_bytes(*word);
        }
        self.bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}

pub(super) fn pack(bits: u32, values: &[u64], bytes: &mut [u8]) {
    let mut writer = BitWriter::new(bytes);
    values.iter().for_each(|&value| writer.push(value, bits));
    writer.finish();
}

pub(super) fn unpack(bits: u32, bytes: &[u8], values: &mut [u64]) {
    let mut reader = BitReader::new(bytes);
    values.iter_mut().for_each(|value| *value = reader.take(bits));
}

/// The top bit is set if a value is above `largest`.
#[inline(always)]
pub(super) fn excess(largest: u64, values: &[u64]) -> u64 {
    // The borrow of `largest - value`.
    let borrow =
        |value: u64| (!largest & value) | (!(largest ^ value) & largest.wrapping_sub(value));
    values.iter().fold(0, |any, &value| any | borrow(value))
}
