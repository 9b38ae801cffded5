//! A proven Swoosh key decodes and verifies exactly if it is undamaged.

use std::sync::LazyLock;

use swoosh::{Error, Message, ParameterSet, PeerKey, ProvenKey, SecretKey};

use crate::damage::Damage;
use crate::samples::rng;

/// For each set, the header with the key, and the proof.
static KEYS: LazyLock<[[Vec<u8>; 2]; 2]> = LazyLock::new(|| {
    ParameterSet::ALL.map(|set| {
        let secret = SecretKey::from_seed_in(set, &[3; 32]);
        let mut key = secret.prove(&mut rng(3)).to_bytes();
        let proof = key.split_off(secret.public_key().to_bytes().len());
        [key, proof]
    })
});

pub(crate) fn run(damage: Damage<'_>) {
    let choice = damage.choice(4);
    let (valid, part) = (&KEYS[choice / 2], choice % 2);
    let mut parts = valid.clone();
    parts[part] = damage.apply(&valid[part]);
    let verified =
        ProvenKey::from_bytes(&parts.concat()).map_err(Error::from).and_then(PeerKey::verify);
    assert_eq!(verified.is_ok(), parts == *valid);
}
