use std::sync::{Arc, Mutex};

use lattice_net::{Bytes, Group, Options, Transport};
use lattice_store::{ErrorKind, Ledger};
use lattice_wire::{Message, PartyId, Reader};
use rand_core::CryptoRng;

use super::rounds::{offload, with_ledger};
use super::{Driver, Error, VERSION};
use crate::blame::{Progress, Testimonies};
use crate::sign::{Notary, Request, Round1, Round2};
use crate::{Fault, GroupRecord, KeyShare, MessageDigest, Signature, Step};

/// The terms of a signature, to which the caller may add a timeout and an address. Only the
/// signers connect, and a party's number in the roster must be that of its share.
pub fn signing_options(
    group: &GroupRecord,
    signers: impl IntoIterator<Item = PartyId>,
    digest: MessageDigest,
) -> Options {
    let hex = |bytes: &[u8; 32]| blake3::Hash::from_bytes(*bytes).to_hex();
    Options::new("gks23 signing", VERSION)
        .parties(signers)
        .parameter("key", hex(group.public_key().fingerprint()))
        .parameter("record", hex(group.id()))
        .parameter("digest", digest)
}

/// The end of a run that gave a signature.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signed {
    /// The signature, which has been verified.
    pub signature: Signature,
    /// Those who were nonetheless seen to cheat, as by sending one signer a wrong share.
    pub culprits: Vec<(PartyId, Fault)>,
}

/// Signs with the identity that the roster pins.
pub(super) struct Identities(pub(super) Group);

const NOTARY_LABEL: &str = "gks23 notary";

impl Notary for Identities {
    fn sign(&self, statement: &[u8; 32]) -> Vec<u8> {
        self.0.sign(NOTARY_LABEL, statement).as_bytes().to_vec()
    }

    fn verifies(&self, signer: PartyId, statement: &[u8; 32], signature: &[u8]) -> bool {
        signature.len() == lattice_net::Signature::LEN
            && lattice_net::Signature::read(&mut Reader::new(signature))
                .is_ok_and(|signature| self.0.verifies(signer, NOTARY_LABEL, statement, &signature))
    }
}

impl<T: Transport> Driver<T> {
    /// Signs with the other parties of the run, who must be as many as the threshold with us.
    ///
    /// One unit of budget is spent once every first message has passed its check. After the two
    /// rounds, the signers show each other their results, and run [blame](crate::blame) if any has
    /// no signature.
    pub async fn sign<L: Ledger + Send + 'static>(
        mut self,
        share: &KeyShare,
        digest: MessageDigest,
        ledger: &Arc<Mutex<L>>,
        rng: impl CryptoRng + Send + 'static,
    ) -> Result<Signed, Error> {
        let rounds = async {
            let (request, state) = self.first_round(share, digest, ledger, rng).await?;
            let started = with_ledger(ledger, |ledger| state.finish(ledger)).await?;
            self.second_round(&request, started).await
        };
        let outcome = rounds.await;
        let signature = self.conclude(outcome).await?;
        Ok(Signed { signature, culprits: self.trouble.culprits() })
    }

    pub(super) async fn first_round<L: Ledger + Send + 'static>(
        &mut self,
        share: &KeyShare,
        digest: MessageDigest,
        ledger: &Arc<Mutex<L>>,
        mut rng: impl CryptoRng + Send + 'static,
    ) -> Result<(Request, Round1), Error> {
        let group = self.transport.group();
        if share.party() != group.me() {
            let (holder, me) = (share.party(), group.me());
            let reason = format!("the share is that of {holder}, but we are {me} in the roster");
            return Err(crate::Error::Invalid(reason).into());
        }
        let request = Request::new(share.group(), self.run(), group.parties().to_vec(), digest)?;
        let (share, asked, notary) = (share.clone(), request.clone(), Identities(group.clone()));
        let start =
            move |ledger: &mut L| Round1::new(&share, &asked, Arc::new(notary), ledger, &mut rng);
        self.begin()?;
        let started = with_ledger(ledger, start).await.map_err(|error| match error {
            crate::Error::Ledger(cause) if matches!(cause.kind(), ErrorKind::AlreadyUsed) => {
                self.used_topic()
            }
            error => error,
        })?;
        let state = self.exchange(started).await?;
        self.trouble.check().map(|()| (request, state))
    }

    pub(super) async fn second_round(
        &mut self,
        request: &Request,
        started: (Round2, Vec<u8>),
    ) -> Result<Signature, Error> {
        let state = self.exchange(started).await?;
        let (mut signature, state) = offload(|| (state.combine().ok(), state)).await;
        let all_signed = self.compare_outcomes(request, &mut signature).await?;
        let blamed = if all_signed { Ok(()) } else { self.blame(state, &mut signature).await };
        signature.ok_or_else(|| blamed.err().unwrap_or(crate::Error::Spoiled.into()))
    }

    /// Each signer sends its signature, or nothing. Without this, one that had succeeded would
    /// leave, and strand another to which a cheater had sent a different share.
    ///
    /// It says whether all who are present had a signature of their own.
    async fn compare_outcomes(
        &mut self,
        request: &Request,
        signature: &mut Option<Signature>,
    ) -> Result<bool, Error> {
        let ours = Bytes::from(signature.as_ref().map(Message::to_bytes).unwrap_or_default());
        let round = self.next_round(Signature::MAX_LEN, 1);
        let round = round.senders(request.signers().iter().copied().filter(|p| self.is_present(p)));
        let mut inbox = round.exchange(&self.transport, |_| ours.clone())?;
        let (key, mut all_signed) = (request.group().public_key(), signature.is_some());
        while let Some((sender, delivery)) = inbox.next_or_fault().await {
            match delivery {
                Ok(theirs) if theirs.is_empty() => all_signed = false,
                Ok(theirs) if theirs == ours => {}
                Ok(theirs) => match Signature::from_bytes(&theirs) {
                    Ok(shown) if key.verify_digest(&request.digest(), &shown).is_ok() => {
                        signature.get_or_insert(shown);
                    }
                    _ => self.trouble.convict(Step::Testimony, sender, Fault::FalseEvidence),
                },
                Err(fault) => self.trouble.miss(Step::Testimony, sender, fault),
            }
        }
        Ok(all_signed)
    }

    /// Goes as far as the others let it, and takes the signature if one turns up on the way.
    async fn blame(
        &mut self,
        state: Round2,
        signature: &mut Option<Signature>,
    ) -> Result<(), Error> {
        let held = signature.clone();
        let (state, testimony) = offload(|| match held {
            Some(signature) => Testimonies::with_signature(state, signature),
            None => Testimonies::new(state),
        })
        .await?;
        // Any one signer can stop a broadcast, so the evidence goes round by itself first.
        let state = self.exchange((state, testimony.clone())).await?;
        let (state, is_agreed) = if self.trouble.undelivered.is_empty() {
            self.try_broadcast((state, testimony)).await?
        } else {
            (state, false)
        };
        *signature = state.signature().cloned();
        if !is_agreed {
            return Ok(());
        }
        let Progress::Continue(started) = offload(|| state.finish()).await? else { return Ok(()) };

        let (state, is_agreed) = self.try_broadcast(started).await?;
        match offload(|| state.finish()).await? {
            Progress::Signed { signature: found, .. } => *signature = Some(found),
            // Seeds are shown only once all are known to hold the same commitments.
            Progress::Continue(started) if is_agreed => drop(self.exchange(started).await?),
            Progress::Continue(_) => {}
        }
        Ok(())
    }
}
