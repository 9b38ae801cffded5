//! `lattice demo swoosh`

use swoosh::{Message, PeerKey, PublicKey, SecretKey, system_rng};

use super::Demo;
use crate::failure::Failure;

pub(super) fn run(demo: &mut Demo<'_>) -> Result<(), Failure> {
    demo.say("Swoosh: a shared key without a message (passively secure)")?;
    let generate = || Ok(SecretKey::generate(&mut system_rng()));
    let alice = demo.step("Alice expands the public matrix and makes a key pair", generate)?;
    let bob = demo.step("Bob makes a key pair", generate)?;
    let carol = demo.step("Carol makes a key pair", generate)?;

    let [from_alice, from_bob] = [&alice, &bob].map(|key| key.public_key().to_bytes());
    let meet = |ours: &SecretKey, name: &[u8], published: &[u8], peer_name: &[u8]| {
        let peer =
            PeerKey::assume_honest(PublicKey::from_bytes(published).map_err(Failure::check)?);
        Ok((ours.derive(name, &peer, peer_name), peer))
    };
    let (at_alice, bobs_key) = demo.step(
        &format!("Alice derives from the {} bytes of Bob's public key", from_bob.len()),
        || meet(&alice, b"alice", &from_bob, b"bob"),
    )?;
    let (at_bob, _) =
        demo.step("Bob derives from Alice's", || meet(&bob, b"bob", &from_alice, b"alice"))?;
    let renamed = demo.step("Alice derives again under another name", || {
        Ok(alice.derive(b"alice at work", &bobs_key, b"bob"))
    })?;

    demo.check("Alice and Bob hold the same key", at_alice == at_bob)?;
    demo.check("another name gives another key", renamed != at_alice)?;
    let at_carol = carol.derive(b"alice", &bobs_key, b"bob");
    demo.check("Carol gets another key, even under Alice's name", at_carol != at_alice)
}
