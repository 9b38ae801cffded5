//! AES-256-GCM with a nonce of zeros. A key seals one plaintext only, since the coins behind it are
//! a hash of that plaintext.

#[cfg(not(target_family = "wasm"))]
pub(super) use aws_lc::Cipher;
#[cfg(target_family = "wasm")]
pub(super) use portable::Cipher;

const SHORT: &str = "an item is far below the length limit of GCM";

/// Five times as fast as its portable twin.
#[cfg(not(target_family = "wasm"))]
mod aws_lc {
    use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

    use crate::params::TAG_LEN;

    pub(crate) struct Cipher(LessSafeKey);

    impl Cipher {
        pub(crate) fn new(key: &[u8; 32]) -> Self {
            Self(LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key).expect("it has 32 bytes")))
        }

        pub(crate) fn seal(&self, associated: &[u8], text: &mut [u8]) -> [u8; TAG_LEN] {
            let tag = self.0.seal_in_place_separate_tag(nonce(), Aad::from(associated), text);
            tag.expect(super::SHORT).as_ref().try_into().expect("a tag has 16 bytes")
        }

        pub(crate) fn open<'a>(&self, associated: &[u8], sealed: &'a mut [u8]) -> Option<&'a [u8]> {
            self.0.open_in_place(nonce(), Aad::from(associated), sealed).ok().map(|text| &*text)
        }
    }

    fn nonce() -> Nonce {
        Nonce::assume_unique_for_key([0; NONCE_LEN])
    }
}

#[cfg(any(target_family = "wasm", test))]
mod portable {
    use aes_gcm::{AeadInOut, Aes256Gcm, KeyInit, Nonce};

    use crate::params::TAG_LEN;

    pub(crate) struct Cipher(Aes256Gcm);

    impl Cipher {
        pub(crate) fn new(key: &[u8; 32]) -> Self {
            Self(Aes256Gcm::new(key.into()))
        }

        pub(crate) fn seal(&self, associated: &[u8], text: &mut [u8]) -> [u8; TAG_LEN] {
            let tag = self.0.encrypt_inout_detached(&Nonce::default(), associated, text.into());
            tag.expect(super::SHORT).into()
        }

        pub(crate) fn open<'a>(&self, associated: &[u8], sealed: &'a mut [u8]) -> Option<&'a [u8]> {
            let (text, tag) = sealed.split_last_chunk_mut::<TAG_LEN>()?;
            let (nonce, tag) = (&Nonce::default(), (&*tag).into());
            self.0.decrypt_inout_detached(nonce, associated, (&mut *text).into(), tag).ok()?;
            Some(text)
        }
    }
}

#[cfg(test)]
#[test]
fn both_engines_seal_and_open_alike() {
    let (native, twin) = (aws_lc::Cipher::new(&[3; 32]), portable::Cipher::new(&[3; 32]));
    for length in [0, 1, 16, 33, 5000] {
        let text = Vec::from_iter((0..length).map(|at| at as u8));
        let (mut sealed, mut again) = (text.clone(), text.clone());
        let tag = native.seal(b"head", &mut sealed);
        assert_eq!((twin.seal(b"head", &mut again), &again), (tag, &sealed));
        sealed.extend(tag);
        assert_eq!(twin.open(b"head", &mut sealed.clone()), Some(&text[..]));
        assert_eq!(twin.open(b"heat", &mut sealed), None);
    }
}
