use std::collections::HashSet;

use lattice_wire::{Blake3, Sha3, Transcript, TranscriptHash};
use sha3::{Digest, Sha3_256};

fn digest<H: TranscriptHash>(label: &'static str, fields: &[&str]) -> [u8; 32] {
    let mut transcript = Transcript::<H>::new(label);
    fields.iter().fold(&mut transcript, |transcript, field| transcript.field(field)).digest()
}

#[test]
fn fields_and_labels_never_run_together() {
    let lists: [&[&str]; 6] = [&["ab", "c"], &["a", "bc"], &["abc"], &["abc", ""], &[""], &[]];
    let mut digests = HashSet::new();
    for label in ["", "a", "abc"] {
        for fields in lists {
            digests.extend([digest::<Sha3>(label, fields), digest::<Blake3>(label, fields)]);
        }
    }
    assert_eq!(digests.len(), 36);
}

#[test]
fn the_framing_is_pinned() {
    let fields = b"\x02\0\0\0\0\0\0\0ab\x08\0\0\0\0\0\0\0\x07\0\0\0\0\0\0\0";
    let with_sha3 = Sha3_256::digest([&b"\x01\0\0\0\0\0\0\0L"[..], fields].concat());
    assert_eq!(Transcript::<Sha3>::new("L").field("ab").number(7).digest(), with_sha3[..]);
    let with_blake3 = blake3::derive_key("L", fields);
    assert_eq!(Transcript::<Blake3>::new("L").field("ab").number(7).digest(), with_blake3);
}

#[test]
fn long_fields_hash_as_their_bytes_end_to_end() {
    let bytes: Vec<u8> = (0..70_000_u32).map(|at| (at ^ at >> 8) as u8).collect();
    for first in [0, 1, 16_375, 16_376, 16_377, 32_760, 70_000] {
        let (mut transcript, mut framed) = (Transcript::<Blake3>::new("L"), Vec::new());
        for len in [first, 5, 16_384, 0, 40_000] {
            transcript = transcript.field(&bytes[..len]).clone();
            framed.extend((len as u64).to_le_bytes().iter().chain(&bytes[..len]));
            assert_eq!(transcript.digest(), blake3::derive_key("L", &framed), "{first}, {len}");
        }
    }
}
