//! `lattice demo swoosh`

use swoosh::{Error, Message, PeerKey, ProvenKey, SecretKey, system_rng};

use super::Demo;
use crate::failure::Failure;

pub(super) fn run(demo: &mut Demo<'_>) -> Result<(), Failure> {
    demo.say("Swoosh: a shared key without a message")?;
    let generate = || Ok(SecretKey::generate(&mut system_rng()));
    let alice = demo.step("Alice expands the public matrix and makes a key pair", generate)?;
    let bob = demo.step("Bob makes a key pair", generate)?;
    let carol = demo.step("Carol makes a key pair", generate)?;

    let publish = |key: &SecretKey| Ok(key.prove(&mut system_rng()).to_bytes());
    let from_alice = demo.step("Alice proves that her key is well formed", || publish(&alice))?;
    let mut from_bob = demo.step("Bob proves the same of his", || publish(&bob))?;

    let verify = |published: &[u8]| PeerKey::verify(ProvenKey::from_bytes(published)?);
    let bobs_key = demo.step(
        &format!("Alice verifies the {} bytes of Bob's proven key", from_bob.len()),
        || verify(&from_bob).map_err(Failure::check),
    )?;
    let alices_key =
        demo.step("Bob verifies Alice's", || verify(&from_alice).map_err(Failure::check))?;

    let derive = |ours: &SecretKey, name: &str, peer: &PeerKey, peer_name: &str| {
        ours.derive(name.as_bytes(), peer, peer_name.as_bytes()).map_err(Failure::check)
    };
    let at_alice = demo.step("Alice derives", || derive(&alice, "alice", &bobs_key, "bob"))?;
    let at_bob = demo.step("Bob derives", || derive(&bob, "bob", &alices_key, "alice"))?;
    let renamed = demo.step("Alice derives again under another name", || {
        derive(&alice, "alice at work", &bobs_key, "bob")
    })?;

    demo.check("Alice and Bob hold the same key", at_alice == at_bob)?;
    demo.check("another name gives another key", renamed != at_alice)?;
    let at_carol = derive(&carol, "alice", &bobs_key, "bob")?;
    demo.check("Carol gets another key, even under Alice's name", at_carol != at_alice)?;
    from_bob[1000] ^= 1;
    let is_refused = matches!(verify(&from_bob), Err(Error::BadProof(_)));
    demo.check("a key with one bit changed is refused", is_refused)
}
