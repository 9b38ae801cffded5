//! What a verifier accepts.

use std::io::{self, Read};

use gks23::signature::{MultipartVerifier, SignatureEncoding, Verifier};
use gks23::{Message, MessageDigest, MessageHasher, PublicKey, Signature};

use crate::{MESSAGE, model, signed};

fn verifies(key: &[u8], message: &[u8], signature: &[u8]) -> bool {
    let (Ok(key), Ok(signature)) = (PublicKey::from_bytes(key), Signature::try_from(signature))
    else {
        return false;
    };
    key.verify(message, &signature).is_ok()
}

#[test]
fn a_big_integer_verifier_agrees() {
    for (share, signature) in signed() {
        let (key, signature) = (share.public_key().to_bytes(), signature.to_vec());
        assert!(verifies(&key, MESSAGE, &signature) && model::verifies(&key, MESSAGE, &signature));
    }
    let (key, mut signature) = (signed()[0].0.public_key().to_bytes(), signed()[0].1.to_vec());
    signature[100] ^= 1;
    assert!(Signature::from_bytes(&signature).is_ok());
    assert!(!verifies(&key, MESSAGE, &signature) && !model::verifies(&key, MESSAGE, &signature));
}

#[test]
fn a_changed_message_key_or_signature_is_refused() {
    // Every byte of the headers and seeds, and a bit of every 31st after them.
    let changes = |bytes: Vec<u8>| {
        (0..100).chain((100..bytes.len()).rev().step_by(31)).map(move |index| {
            let mut changed = bytes.clone();
            changed[index] ^= 1 << (index % 8);
            changed
        })
    };
    for (share, signature) in signed() {
        let (key, signature) = (share.public_key().to_bytes(), signature.to_vec());
        assert!(!verifies(&key, b"release 1.1", &signature) && !verifies(&key, b"", &signature));
        assert!(changes(key.clone()).all(|key| !verifies(&key, MESSAGE, &signature)));
        assert!(changes(signature).all(|signature| !verifies(&key, MESSAGE, &signature)));
    }
    let [(small, by_small), (large, by_large)] = signed();
    assert!(small.public_key().verify(MESSAGE, by_large).is_err());
    assert!(large.public_key().verify(MESSAGE, by_small).is_err());
}

#[test]
fn a_message_may_come_in_pieces() {
    let (share, signature) = &signed()[0];
    assert!(share.public_key().multipart_verify(&[b"release", b"", b" 1.0"], signature).is_ok());

    let stream = || io::repeat(7).take(300_001);
    let mut hasher = MessageHasher::new();
    io::copy(&mut stream(), &mut hasher).unwrap();
    let whole = MessageDigest::of(&vec![7; 300_001]);
    assert_eq!([hasher.finish(), MessageDigest::of_reader(stream()).unwrap()], [whole; 2]);
}
