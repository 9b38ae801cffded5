//! Three colleagues publish a key each. Every pair then shares a key without exchanging a message.

use std::collections::BTreeMap;

use swoosh::{Error, Message, PeerKey, ProvenKey, SecretKey, SharedKey};

/// Names and published keys.
type Directory = BTreeMap<&'static str, Vec<u8>>;

struct User {
    name: &'static str,
    secret: SecretKey,
}

impl User {
    fn join(name: &'static str, directory: &mut Directory) -> Self {
        let mut rng = swoosh::system_rng();
        let secret = SecretKey::generate(&mut rng);
        directory.insert(name, secret.prove(&mut rng).to_bytes());
        Self { name, secret }
    }

    fn key_for(&self, peer: &str, directory: &Directory) -> Result<SharedKey, Error> {
        // The proof protects our secret from any entry. That an entry is really the peer's is the
        // directory's promise, or else must be checked by its fingerprint.
        let key = PeerKey::verify(ProvenKey::from_bytes(&directory[peer])?)?;
        self.secret.derive(self.name.as_bytes(), &key, peer.as_bytes())
    }
}

fn main() -> Result<(), Error> {
    let mut directory = Directory::new();
    let [alice, bob, carol] =
        ["alice", "bob", "carol"].map(|name| User::join(name, &mut directory));
    println!("Each proven key has {} bytes.", directory["alice"].len());

    for (a, b) in [(&alice, &bob), (&alice, &carol), (&bob, &carol)] {
        assert_eq!(a.key_for(b.name, &directory)?, b.key_for(a.name, &directory)?);
        println!("{} and {} hold the same key.", a.name, b.name);
    }
    assert_ne!(alice.key_for("bob", &directory)?, alice.key_for("carol", &directory)?);

    let mut crafted = directory["bob"].clone();
    crafted[1000..100_000].fill(0);
    directory.insert("mallory", crafted);
    let refusal = alice.key_for("mallory", &directory).expect_err("the proof cannot hold");
    println!("Mallory's key is refused: {refusal}.");
    Ok(())
}
