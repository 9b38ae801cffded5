//! What a `SecretVec` leaves in memory, as Linux shows it.

use std::fs::File;
use std::os::unix::fs::FileExt;

use lattice_core::SecretVec;

const SECRET: u8 = 0xa5;

#[test]
fn values_that_a_vector_had_shed_are_wiped() {
    let mut values = vec![SECRET; 256];
    values.truncate(8);
    let (secret, mut seen) = (SecretVec::from(values), [0; 256]);
    let memory = File::open("/proc/self/mem").unwrap();
    memory.read_exact_at(&mut seen, secret.as_ptr().addr() as u64).unwrap();
    assert_eq!((&seen[..8], &seen[8..]), (&[SECRET; 8][..], &[0; 248][..]));
}

#[test]
fn collecting_takes_every_value_and_no_allocation_that_holds_others() {
    let source = Vec::from_iter(0..=255_u8);
    let allocation = source.as_ptr();
    let evens = SecretVec::from_iter(source.into_iter().filter(|value| value % 2 == 0));
    assert!(evens.iter().copied().eq((0..=255).step_by(2)));
    assert_ne!(evens.as_ptr(), allocation);
}
