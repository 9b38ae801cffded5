//! FROST over Ed25519, the classical peer. It does the same jobs as we do: the key has no dealer,
//! every party decodes what it is sent, and every signer combines the shares and verifies.

use std::collections::BTreeMap;
use std::hint::black_box;

use aws_lc_rs::signature::{ED25519, ParsedPublicKey};
use frost_ed25519::keys::{KeyPackage, PublicKeyPackage, dkg};
use frost_ed25519::round1::{self, SigningCommitments};
use frost_ed25519::round2::{self, SignatureShare};
use frost_ed25519::{Error, Identifier, SigningPackage, aggregate, rand_core};
use lattice_core::rand_core::Rng;
use lattice_core::system_rng;

use super::Signed;

type ByParty<T> = BTreeMap<Identifier, T>;

pub(crate) struct Frost {
    parties: Vec<(KeyPackage, PublicKeyPackage)>,
    threshold: u16,
    signed: u64,
}

impl Frost {
    pub(crate) fn generate(threshold: u16, parties: u16) -> Result<Self, Error> {
        let (mut dealers, mut broadcasts) = (Vec::new(), ByParty::new());
        for number in 1..=parties {
            let me = Identifier::try_from(number)?;
            let (secret, package) = dkg::part1(me, parties, threshold, SystemRng)?;
            broadcasts.insert(me, package.serialize()?);
            dealers.push((me, secret));
        }
        let (mut holders, mut inboxes) = (Vec::new(), ByParty::<ByParty<_>>::new());
        for (me, secret) in dealers {
            let heard = decode_others(&broadcasts, me, dkg::round1::Package::deserialize)?;
            let (secret, shares) = dkg::part2(secret, &heard)?;
            for (holder, share) in shares {
                inboxes.entry(holder).or_default().insert(me, share.serialize()?);
            }
            holders.push((me, secret, heard));
        }
        let finish = holders.iter().map(|(me, secret, heard)| {
            let shares = decode_others(&inboxes[me], *me, dkg::round2::Package::deserialize)?;
            dkg::part3(secret, heard, &shares)
        });
        Ok(Self { parties: finish.collect::<Result<_, _>>()?, threshold, signed: 0 })
    }

    pub(crate) fn sign(&mut self) -> Result<Signed, Error> {
        self.signed += 1;
        let (message, signers) =
            (self.signed.to_le_bytes(), &self.parties[..self.threshold.into()]);

        let (mut committed, mut first) = (Vec::new(), ByParty::new());
        for (key, _) in signers {
            let (nonces, commitments) = round1::commit(key.signing_share(), &mut SystemRng);
            first.insert(*key.identifier(), commitments.serialize()?);
            committed.push((nonces, commitments));
        }
        let (mut answered, mut second) = (Vec::new(), ByParty::new());
        for ((key, _), (nonces, own)) in signers.iter().zip(committed) {
            let me = *key.identifier();
            let mut commitments = decode_others(&first, me, SigningCommitments::deserialize)?;
            commitments.insert(me, own);
            let package = SigningPackage::new(commitments, &message);
            let share = round2::sign(&package, &nonces, key)?;
            second.insert(me, share.serialize());
            answered.push((package, share));
        }
        let mut signatures = Vec::new();
        for ((key, public), (package, own)) in signers.iter().zip(answered) {
            let me = *key.identifier();
            let mut shares = decode_others(&second, me, SignatureShare::deserialize)?;
            shares.insert(me, own);
            signatures.push(aggregate(&package, &shares, public)?);
        }
        Ok(Signed { message, signature: signatures[0].serialize()? })
    }

    /// A FROST signature is a plain Ed25519 signature, so its readers use a plain verifier.
    pub(crate) fn verifier(&self) -> anyhow::Result<impl Fn(&Signed) -> anyhow::Result<()>> {
        let key = ParsedPublicKey::new(&ED25519, self.parties[0].1.verifying_key().serialize()?)?;
        Ok(move |signed: &Signed| {
            let Signed { message, signature } = black_box(signed);
            Ok(key.verify_sig(message, signature)?)
        })
    }
}

fn decode_others<T>(
    messages: &ByParty<Vec<u8>>,
    me: Identifier,
    decode: fn(&[u8]) -> Result<T, Error>,
) -> Result<ByParty<T>, Error> {
    let others = messages.iter().filter(|(sender, _)| **sender != me);
    others.map(|(sender, bytes)| Ok((*sender, decode(bytes)?))).collect()
}

/// The system's generator, under the older `rand_core` that FROST takes.
struct SystemRng;

impl rand_core::RngCore for SystemRng {
    fn next_u32(&mut self) -> u32 {
        system_rng().next_u32()
    }

    fn next_u64(&mut self) -> u64 {
        system_rng().next_u64()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        system_rng().fill_bytes(bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

impl rand_core::CryptoRng for SystemRng {}
