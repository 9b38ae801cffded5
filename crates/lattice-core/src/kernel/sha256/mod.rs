//! Merkle leaf hashes of several items at once. The portable twin is the `sha2` crate.
//!
//! One SHA-256 is a chain of dependent rounds, which leaves most of a core idle.

#[cfg(target_arch = "x86_64")]
mod lanes;
#[cfg(target_arch = "x86_64")]
mod paired;
#[cfg(target_arch = "x86_64")]
mod streams;

use lattice_wire::merkle::{Hash, leaf_hash};

use crate::Backend;

#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "only one back end"))]
pub(crate) fn leaf_hashes(backend: Backend, items: &[&[u8]]) -> Vec<Hash> {
    let mut hashes = Vec::with_capacity(items.len());
    #[cfg(target_arch = "x86_64")]
    {
        use streams::Streams;
        if let Some(simd) = super::simd::Avx512::new(backend) {
            simd.hash_most(items, &mut hashes);
        }
        if let Some(extension) = paired::ShaNi::new(backend) {
            extension.hash_most(&items[hashes.len()..], &mut hashes);
        }
    }
    hashes.extend(items[hashes.len()..].iter().map(|item| leaf_hash(item)));
    hashes
}

#[cfg(test)]
mod tests {
    use rand_core::Rng;

    use super::*;
    use crate::sample::AesPrg;

    fn check(items: &[&[u8]]) {
        let expected: Vec<Hash> = items.iter().map(|item| leaf_hash(item)).collect();
        for backend in Backend::available() {
            assert_eq!(leaf_hashes(backend, items), expected, "{backend}, {} items", items.len());
        }
    }

    #[test]
    fn every_length_and_count_matches_one_hash_at_a_time() {
        let mut bytes = vec![0; 9000];
        AesPrg::new(&[1; 32]).fill_bytes(&mut bytes);
        let items = |count, len| (0..count).map(|at| &bytes[3 * at..][..len]).collect::<Vec<_>>();
        (0..260).chain([8800]).for_each(|len| check(&items(19, len)));
        (0..42).for_each(|count| check(&items(count, 200)));
    }

    #[test]
    fn items_may_differ_in_length() {
        let bytes = [7; 300];
        for odd_one in 0..20 {
            check(&Vec::from_iter((0..20).map(|at| &bytes[usize::from(at == odd_one)..])));
        }
    }
}
