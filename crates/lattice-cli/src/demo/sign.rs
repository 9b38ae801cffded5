//! `lattice demo sign`

use gks23::{
    Budget, Error, MemoryLedger, Message, MessageDigest, Parameters, Setup, Signature, local,
    system_rng,
};

use super::Demo;
use crate::failure::Failure;

pub(super) fn run(demo: &mut Demo<'_>) -> Result<(), Failure> {
    demo.say("GKS23: any three of five parties sign, and nobody ever holds the key")?;
    let (parameters, rng) = (Parameters::new(3, 5, Budget::Max)?, &mut system_rng());
    let mut parties = demo.step("Five parties make a key, and each checks every proof", || {
        let ledgers = |_| Ok(MemoryLedger::new());
        Ok(local::keygen(parameters, Setup::CommonString, ledgers, rng, &mut ())?)
    })?;
    let (key, digest) = (parties[0].share.public_key().clone(), MessageDigest::of(b"release 1.0"));

    let first = demo.step("Parties 1, 2 and 3 sign in two rounds", || {
        Ok(local::sign(&mut parties[..3], digest, rng, &mut ())?.to_bytes())
    })?;
    let second = demo.step("Parties 3, 4 and 5 sign", || {
        Ok(local::sign(&mut parties[2..], digest, rng, &mut ())?.to_bytes())
    })?;
    let verifies = |bytes: &[u8], digest: MessageDigest| {
        Signature::from_bytes(bytes).is_ok_and(|found| key.verify_digest(&digest, &found).is_ok())
    };
    let name = format!("Anyone verifies the {} bytes of a signature", first.len());
    let is_valid = demo.step(&name, || Ok(verifies(&first, digest)))?;

    demo.check("both signatures are valid under one key", is_valid && verifies(&second, digest))?;
    demo.check("another message fails", !verifies(&first, MessageDigest::of(b"release 1.1")))?;
    let mut changed = first;
    let middle = changed.len() / 2;
    changed[middle] ^= 1;
    demo.check("a signature with one bit changed fails", !verifies(&changed, digest))?;
    let pair = local::sign(&mut parties[..2], digest, rng, &mut ());
    demo.check("two parties are refused", matches!(pair, Err(Error::Misuse(_))))?;
    let local::Shareholder { share, ledger } = &mut parties[2];
    let spent = parameters.budget().signatures() - share.remaining(ledger)?;
    demo.check("party 3 has spent two units of its budget", spent == 2)
}
