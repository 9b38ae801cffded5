use std::sync::LazyLock;

use sha3::{Digest, Sha3_256};
use swoosh::reference::{KeyRole, Left, Matrix, PeerKey, PublicKey, Right, SecretKey};
use swoosh::{DecodeError, Error, Message};

use crate::{on_small_stack, q_plus};

static MATRIX: LazyLock<Matrix> = LazyLock::new(|| Matrix::from_seed(&[0; 32]));

fn key<R: KeyRole>(seed: u8) -> SecretKey<R> {
    SecretKey::from_seed(&MATRIX, &[seed; 32])
}

#[test]
fn version_1_files_are_a_header_and_the_authors_bytes() {
    fn check<R: KeyRole>(key: &SecretKey<R>, role: &str, [secret_sha3, public_sha3]: [&str; 2]) {
        let (secret, public) = (key.to_raw(), key.public_key().as_raw());
        assert_eq!(hex::encode(Sha3_256::digest(&*secret)), secret_sha3);
        assert_eq!(hex::encode(Sha3_256::digest(public)), public_sha3);
        let header = |half: &str| {
            let kind = format!("swoosh reference {role} {half} key");
            [b"LTWK", &[kind.len() as u8][..], kind.as_bytes(), &[1, 0]].concat()
        };
        assert!(key.to_bytes() == [&header("secret"), &secret[..], public].concat());
        assert!(key.public_key().to_bytes() == [&header("public"), public].concat());
    }
    check(
        &key::<Left>(1),
        "left",
        [
            "26974e3b0fa880222a7461ab5570620f8dfa9b54507be5953373bd91c7025f96",
            "d6a623951a53ec323aee4ebb0615a117ae6f60eb35a571f4f1414829fb9b5edf",
        ],
    );
    check(
        &key::<Right>(2),
        "right",
        [
            "cb6cb518f561f76c799ddb9ca05cbbc01fb7f561f6302a464f2cebdf95f1816f",
            "a83e9da288246e141a0c7837abd816ad5e241a7c2712a6eb8dccf0a35477a44e",
        ],
    );
}

#[test]
fn a_key_of_another_role_or_profile_is_named() {
    let left = key::<Left>(1).public_key().to_bytes();
    let found = "found swoosh reference left public key";
    assert!(PublicKey::<Right>::from_bytes(&left).unwrap_err().to_string().ends_with(found));
    assert!(swoosh::PublicKey::from_bytes(&left).unwrap_err().to_string().ends_with(found));
}

#[test]
fn raw_keys_and_tables_must_be_whole_and_reduced() {
    fn check<T>(length: usize, read: impl Fn(&[u8]) -> Result<T, Error>) -> bool {
        let ending = |last: Vec<u8>| read(&[vec![0; length - 27], last].concat()).err();
        for unreduced in [
            q_plus(swoosh::ParameterSet::Set0, 0),
            q_plus(swoosh::ParameterSet::Set0, 255),
            vec![0xff; 27],
        ] {
            assert!(matches!(ending(unreduced), Some(Error::Unreduced { coefficient: 255, .. })));
        }
        assert!(matches!(ending(vec![0; 26]), Some(Error::Decode(DecodeError::Truncated { .. }))));
        assert_eq!(ending(vec![0; 28]), Some(DecodeError::TrailingBytes(1).into()));
        ending(q_plus(swoosh::ParameterSet::Set0, -1)).is_none()
    }
    let public = PublicKey::<Left>::from_raw(&vec![0; 221_184]).unwrap();
    assert!(check(221_184, PublicKey::<Left>::from_raw));
    assert!(check(32 * 221_184, Matrix::assume_honest_table));
    // That vector is reduced, but not the transform of a ternary one.
    assert!(!check(221_184, |bytes| SecretKey::from_raw(bytes, public.clone())));
}

/// Both raw keys have one length, and anyone could compute what a public "secret" derives.
#[test]
fn a_public_key_or_a_damaged_secret_is_no_secret_key() {
    let key = key::<Left>(1);
    let read = |bytes: &[u8]| SecretKey::from_raw(bytes, key.public_key().clone());
    assert!(read(&key.to_raw()).is_ok());
    assert_eq!(read(key.public_key().as_raw()).unwrap_err(), Error::NotTernary);
    for position in [0, 221_184 - 27] {
        let mut damaged = key.to_raw();
        damaged[position] ^= 1;
        assert_eq!(read(&damaged).unwrap_err(), Error::NotTernary);
    }
}

#[test]
fn a_key_made_for_another_matrix_does_not_agree() {
    let left = SecretKey::<Left>::from_seed(&Matrix::from_seed(&[1; 32]), &[1; 32]);
    let right = key::<Right>(2);
    assert_ne!(
        left.derive(&PeerKey::assume_honest(right.public_key().clone())),
        right.derive(&PeerKey::assume_honest(left.public_key().clone())),
    );
}

#[cfg(feature = "serde")]
#[test]
fn serde_keeps_the_role() {
    let left = key::<Left>(1);
    let [secret, public] = [postcard::to_allocvec(&left), postcard::to_allocvec(left.public_key())];
    let restored: SecretKey<Left> = postcard::from_bytes(&secret.unwrap()).unwrap();
    assert!(restored.to_bytes() == left.to_bytes());
    let public = public.unwrap();
    assert_eq!(postcard::from_bytes::<PublicKey<Left>>(&public).unwrap(), *left.public_key());
    assert!(postcard::from_bytes::<PublicKey<Right>>(&public).is_err());
}

#[test]
fn keys_are_made_cloned_decoded_and_used_on_a_small_stack() {
    on_small_stack(|| {
        let left = SecretKey::<Left>::generate(&MATRIX.clone(), &mut swoosh::system_rng());
        let restored = SecretKey::<Left>::from_bytes(&left.to_secret_bytes()).unwrap().clone();
        // Any reduced vector will do for a peer, and spares a slow unoptimised key generation.
        let peer = PeerKey::assume_honest(PublicKey::from_raw(left.public_key().as_raw()).unwrap());
        assert_eq!(left.derive(&peer), restored.derive(&peer));
    });
}
