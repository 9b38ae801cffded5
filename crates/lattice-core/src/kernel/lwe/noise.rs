//! Random bits to centred binomial noise.

use crate::Backend;

/// Bytes that must follow the last value's, because wide values are read as whole words.
pub(crate) const SLACK: usize = 8;

pub(crate) fn bytes_per_value(eta: u32) -> usize {
    eta.div_ceil(4) as usize
}

/// Sets each value to the ones among the low `2 · eta` bits of its `⌈eta / 4⌉` bytes, less `eta`.
///
/// The narrow cases compile to `vpopcntb` and `vpopcntw` with AVX-512, and to `vpshufb` with AVX2.
pub(crate) fn count_ones_centred<T: From<i8>>(
    backend: Backend,
    bytes: &[u8],
    eta: u32,
    out: &mut [T],
) {
    let width = bytes_per_value(eta);
    assert!(bytes.len() >= width * out.len() + SLACK);
    let mask = u64::MAX >> (u64::BITS - 2 * eta);
    let centre = move |ones: u32| T::from(ones.wrapping_sub(eta) as i8);
    backend.vectorise(
        #[inline(always)]
        move || match width {
            1 => {
                for (value, byte) in out.iter_mut().zip(bytes) {
                    *value = centre((byte & mask as u8).count_ones());
                }
            }
            2 => {
                for (value, pair) in out.iter_mut().zip(bytes.as_chunks().0) {
                    *value = centre((u16::from_le_bytes(*pair) & mask as u16).count_ones());
                }
            }
            6 => count_wide::<6, T>(bytes, mask, centre, out),
            _ => {
                for (value, word) in out.iter_mut().zip(bytes.array_windows().step_by(width)) {
                    *value = centre((u64::from_le_bytes(*word) & mask).count_ones());
                }
            }
        },
    );
}

/// A constant width lets the compiler vectorise the loads. Ring-LWE's usual `eta`, 21, has width 6.
#[inline(always)]
fn count_wide<const WIDTH: usize, T>(
    bytes: &[u8],
    mask: u64,
    centre: impl Fn(u32) -> T,
    out: &mut [T],
) {
    for (value, field) in out.iter_mut().zip(bytes.as_chunks::<WIDTH>().0) {
        let mut word = [0; 8];
        word[..WIDTH].copy_from_slice(field);
        *value = centre((u64::from_le_bytes(word) & mask).count_ones());
    }
}
