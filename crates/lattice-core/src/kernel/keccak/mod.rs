//! SHAKE with one sponge in each lane of a vector. The portable twin is the `shake` crate.

#[cfg(target_arch = "x86_64")]
mod lanes;
#[cfg(target_arch = "x86_64")]
mod sponge;

use shake::{ExtendableOutput, Shake, Update, XofReader};

use crate::Backend;

/// Messages of one length laid end to end, and their outputs likewise.
pub(crate) struct Messages<'a> {
    count: usize,
    messages: &'a [u8],
    message_len: usize,
    outputs: &'a mut [u8],
    output_len: usize,
}

impl<'a> Messages<'a> {
    pub(crate) fn new<const IN: usize, const OUT: usize>(
        messages: &'a [[u8; IN]],
        outputs: &'a mut [[u8; OUT]],
    ) -> Self {
        assert_eq!(messages.len(), outputs.len(), "each message needs one output");
        Self {
            count: messages.len(),
            messages: messages.as_flattened(),
            message_len: IN,
            outputs: outputs.as_flattened_mut(),
            output_len: OUT,
        }
    }

    #[inline(always)]
    fn message(&self, index: usize) -> &'a [u8] {
        &self.messages[index * self.message_len..][..self.message_len]
    }

    #[inline(always)]
    fn output(&mut self, index: usize) -> &mut [u8] {
        &mut self.outputs[index * self.output_len..][..self.output_len]
    }
}

pub(crate) fn shake128(backend: Backend, batch: Messages<'_>) {
    shake::<168>(backend, batch);
}

pub(crate) fn shake256(backend: Backend, batch: Messages<'_>) {
    shake::<136>(backend, batch);
}

#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "only one back end"))]
fn shake<const RATE: usize>(backend: Backend, mut batch: Messages<'_>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = super::simd::Avx512::new(backend) {
        return sponge::shake::<_, 8, RATE>(simd, batch);
    } else if let Some(simd) = super::simd::Avx2::new(backend) {
        return sponge::shake::<_, 4, RATE>(simd, batch);
    }
    for index in 0..batch.count {
        let sponge = Shake::<RATE>::default().chain(batch.message(index));
        sponge.finalize_xof().read(batch.output(index));
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    fn compare_with_portable<const IN: usize, const OUT: usize>() {
        let messages: [[u8; IN]; 11] = from_fn(|m| from_fn(|i| (37 * m + i * i + i / 7) as u8));
        for hash in [shake128, shake256] {
            let mut expected = [[0; OUT]; 11];
            hash(Backend::PORTABLE, Messages::new(&messages, &mut expected));
            for backend in Backend::available() {
                for count in [0, 1, 8, 11] {
                    let mut outputs = vec![[0xaa; OUT]; count];
                    hash(backend, Messages::new(&messages[..count], &mut outputs));
                    assert_eq!(outputs, expected[..count], "{backend}: {count} × {IN} bytes");
                }
            }
        }
    }

    #[test]
    fn lanes_match_one_sponge_on_both_sides_of_each_block_boundary() {
        compare_with_portable::<0, 32>();
        compare_with_portable::<1, 0>();
        compare_with_portable::<135, 137>();
        compare_with_portable::<136, 136>();
        compare_with_portable::<137, 135>();
        compare_with_portable::<167, 169>();
        compare_with_portable::<168, 168>();
        compare_with_portable::<505, 701>();
    }

    #[test]
    fn the_empty_message_has_its_published_hashes() {
        for backend in Backend::available() {
            let mut output = [[0; 8]];
            shake128(backend, Messages::new(&[[]], &mut output));
            assert_eq!(hex::encode(output[0]), "7f9c2ba4e88f827d");
            shake256(backend, Messages::new(&[[]], &mut output));
            assert_eq!(hex::encode(output[0]), "46b9dd2b0ba88d13");
        }
    }
}
