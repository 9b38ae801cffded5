//! Secrets under a passphrase.

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use lattice_store::{Cost, Sealed, system_rng};
use lattice_wire::Message;
use proptest::collection::vec;
use proptest::prelude::{any, prop_assert, prop_assert_eq, proptest};
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;

use crate::support::{assert_fails, digest, from_hex, seeded};

const SECRET: &[u8] = b"a secret key";
const PASSPHRASE: &[u8] = b"plum orchard";

// Where each field starts.
const COST: usize = 31;
const SALT: usize = COST + 12;
const NONCE: usize = SALT + 16;
const LENGTH: usize = NONCE + 24;
const CIPHERTEXT: usize = LENGTH + 4;
const TAG: usize = CIPHERTEXT + SECRET.len();
const CHECKSUM: usize = TAG + 16;

fn cheap() -> Cost {
    Cost::new(32, 3, 2).unwrap()
}

fn golden() -> Vec<u8> {
    from_hex(include_str!("golden/sealed-v1.hex"))
}

/// What someone who edits the file on purpose would do next.
fn repair_checksum(bytes: &mut [u8]) {
    let fields = [&bytes[..CIPHERTEXT], &bytes[CIPHERTEXT..TAG], &bytes[TAG..CHECKSUM]];
    let checksum = digest("lattice-store sealed secret checksum", &fields);
    bytes[CHECKSUM..].copy_from_slice(&checksum);
}

#[test]
fn the_encoding_is_pinned() {
    let mut rng = ChaCha20Rng::from_seed([0; 32]);
    let sealed = Sealed::seal(SECRET, PASSPHRASE, cheap(), &mut rng).unwrap();
    assert_eq!(hex::encode(sealed.to_bytes()), hex::encode(golden()));
    assert_eq!(Sealed::from_bytes(&golden()).unwrap().cost(), cheap());
}

#[test]
fn the_primitives_alone_open_the_documented_layout() {
    let bytes = golden();
    assert_eq!(bytes[..COST], *b"LTWK\x18passphrase-sealed secret\x01\x00");
    assert_eq!(bytes[COST..SALT], [32, 0, 0, 0, 3, 0, 0, 0, 2, 0, 0, 0]);
    let mut key = [0; 32];
    Argon2::new(Algorithm::Argon2id, Version::V0x13, Params::new(32, 3, 2, None).unwrap())
        .hash_password_into(PASSPHRASE, &bytes[SALT..NONCE], &mut key)
        .unwrap();
    let nonce: [u8; 24] = bytes[NONCE..LENGTH].try_into().unwrap();
    let payload = Payload { msg: &bytes[CIPHERTEXT..CHECKSUM], aad: &bytes[..CIPHERTEXT] };
    assert_eq!(
        XChaCha20Poly1305::new(&key.into()).decrypt(&nonce.into(), payload).unwrap(),
        SECRET
    );
}

#[test]
fn damage_is_never_taken_for_a_wrong_passphrase() {
    let bytes = golden();
    for bit in 0..8 * bytes.len() {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(Sealed::from_bytes(&damaged).is_err(), "bit {bit}");
        assert!(Sealed::from_bytes(&bytes[..bit / 8]).is_err());
    }
    assert!(Sealed::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
}

#[test]
fn a_repaired_checksum_does_not_get_an_edit_past_the_tag() {
    for index in
        [COST, COST + 4, COST + 8].into_iter().chain(SALT..LENGTH).chain(CIPHERTEXT..CHECKSUM)
    {
        let mut edited = golden();
        edited[index] ^= 1;
        repair_checksum(&mut edited);
        assert_fails!(Sealed::from_bytes(&edited).unwrap().open(PASSPHRASE), WrongPassphrase);
    }
}

#[test]
fn costs_are_bounded_for_callers_and_for_files() {
    for (cost, is_allowed) in [
        ([8, 1, 1], true),
        ([1 << 21, 16, 16], true),
        ([15, 1, 2], false),
        ([(1 << 21) + 1, 1, 1], false),
        ([256, 0, 1], false),
        ([256, 17, 1], false),
        ([256, 1, 0], false),
        ([256, 1, 17], false),
        ([u32::MAX; 3], false),
    ] {
        assert_eq!(Cost::new(cost[0], cost[1], cost[2]).is_some(), is_allowed, "{cost:?}");
        let mut edited = golden();
        edited[COST..SALT].copy_from_slice(cost.map(u32::to_le_bytes).as_flattened());
        repair_checksum(&mut edited);
        assert_eq!(Sealed::from_bytes(&edited).is_ok(), is_allowed, "{cost:?}");
    }
    assert_eq!(Cost::new(64 << 10, 3, 4), Some(Cost::default()));
}

#[test]
fn a_claimed_length_reserves_no_memory() {
    for length in [u32::MAX, Sealed::MAX_SECRET_LEN as u32] {
        let bytes = [&golden()[..LENGTH], &length.to_le_bytes()].concat();
        let used = allocation_counter::measure(|| assert!(Sealed::from_bytes(&bytes).is_err()));
        assert!(used.bytes_total < 64 << 10, "{used:?}");
    }
}

#[test]
fn each_seal_is_fresh_and_needs_a_passphrase() {
    let seal = |passphrase| Sealed::seal(SECRET, passphrase, cheap(), &mut system_rng());
    let [first, second] = [(); 2].map(|()| seal(PASSPHRASE).unwrap().to_bytes());
    assert!(
        first[SALT..NONCE] != second[SALT..NONCE] && first[NONCE..LENGTH] != second[NONCE..LENGTH]
    );
    assert_fails!(seal(b""), Io(_));
}

#[test]
fn small_stack_seals_a_large_secret() {
    let round_trip = || {
        let secret = vec![7; 1 << 19];
        let sealed = Sealed::seal(&secret, PASSPHRASE, cheap(), &mut system_rng()).unwrap();
        *Sealed::from_bytes(&sealed.to_bytes()).unwrap().open(PASSPHRASE).unwrap() == secret
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(round_trip);
    assert!(thread.unwrap().join().unwrap());
}

#[cfg(feature = "serde")]
#[test]
fn serde_keeps_the_checks() {
    let sealed = Sealed::from_bytes(&golden()).unwrap();
    let json = serde_json::to_string(&sealed).unwrap();
    assert_eq!(serde_json::from_str::<Sealed>(&json).unwrap(), sealed);
    assert!(serde_json::from_str::<Sealed>(&json.replacen("20000000", "21000000", 1)).is_err());
    let json = serde_json::to_string(&cheap()).unwrap();
    assert_eq!(json, r#"{"memory_kib":32,"passes":3,"lanes":2}"#);
    assert_eq!(serde_json::from_str::<Cost>(&json).unwrap(), cheap());
    assert!(serde_json::from_str::<Cost>(&json.replace("32", "1")).is_err());
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn only_its_passphrase_opens_a_secret(
        secret in vec(any::<u8>(), 0..300),
        passphrase in vec(any::<u8>(), 1..40),
        seed: u64,
    ) {
        let mut rng = ChaCha20Rng::seed_from_u64(seed);
        let bytes = Sealed::seal(&secret, &passphrase, cheap(), &mut rng)?.to_bytes();
        prop_assert_eq!(bytes.len(), secret.len() + Sealed::OVERHEAD);
        let sealed = Sealed::from_bytes(&bytes)?;
        prop_assert_eq!(&*sealed.open(&passphrase)?, &secret);
        prop_assert!(sealed.open(&passphrase[1..]).is_err());
        prop_assert!(sealed.open(&[&passphrase[..], &[0]].concat()).is_err());
    }
}

#[test]
fn nothing_is_sealed_that_could_not_be_read_again() {
    let secret = vec![0; Sealed::MAX_SECRET_LEN + 1];
    assert_fails!(Sealed::seal(&secret, PASSPHRASE, cheap(), &mut system_rng()), TooLarge { .. });
}
