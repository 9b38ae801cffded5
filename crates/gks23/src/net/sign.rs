use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use lattice_net::{Bytes, Group, Options, Transport};
use lattice_store::Ledger;
use lattice_wire::{Abort, Message, PartyId, Reader};
use rand_core::CryptoRng;

use super::rounds::{Trouble, offload, with_ledger};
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

/// What the signers have told each other after round 2.
struct Outcomes {
    signature: Option<Signature>,
    all_signed: bool,
    absences: Trouble,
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
        let (request, state) = self.first_round(share, digest, ledger, rng).await?;
        let started = with_ledger(ledger, |ledger| state.finish(ledger)).await?;
        self.second_round(&request, started).await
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
        let (state, trouble) = self.exchange(with_ledger(ledger, start).await?).await?;
        trouble.check().map(|()| (request, state))
    }

    pub(super) async fn second_round(
        &mut self,
        request: &Request,
        started: (Round2, Vec<u8>),
    ) -> Result<Signed, Error> {
        let (state, mut trouble) = self.exchange(started).await?;
        let (ours, state) = offload(|| (state.combine().ok(), state)).await;
        let Outcomes { signature, all_signed, absences } =
            self.compare_outcomes(request, ours, &trouble).await?;

        // Blame is a broadcast among all signers, so it cannot finish without one of them.
        let all_present = trouble.undelivered.is_empty() && absences.undelivered.is_empty();
        let blame = if all_present && !all_signed {
            self.blame(state).await
        } else {
            absences.check().and(Err(crate::Error::Spoiled.into()))
        };
        let (signature, culprits) = match (blame, signature) {
            (Ok(Signed { signature, culprits }), _) => (signature, culprits),
            (
                Err(Error::Protocol(crate::Error::Aborted(Abort::Cheated { culprits, .. }))),
                Some(signature),
            ) => (signature, culprits),
            (Err(_), Some(signature)) => (signature, Vec::new()),
            (Err(error), None) if error.culprits().is_empty() => {
                return trouble.check().and(Err(error));
            }
            (Err(error), None) => return Err(error),
        };
        trouble.culprits.extend(culprits);
        Ok(Signed { signature, culprits: trouble.culprits.into_iter().collect() })
    }

    /// Each signer sends its signature, or nothing. Without this, one that had succeeded would
    /// leave, and strand another to which a cheater had sent a different share.
    async fn compare_outcomes(
        &mut self,
        request: &Request,
        mut signature: Option<Signature>,
        round2: &Trouble,
    ) -> Result<Outcomes, Error> {
        let ours = Bytes::from(signature.as_ref().map(Message::to_bytes).unwrap_or_default());
        // An honest signer may spend a whole timeout on a message that we got at once.
        let round = self.next_round(Signature::MAX_LEN).timeout(self.timeout.saturating_mul(2));
        let mut inbox = round.exchange(&self.transport, |_| ours.clone())?;
        let peers = self.transport.group().peers();
        let mut awaited: BTreeSet<_> =
            peers.filter(|peer| !round2.undelivered.contains_key(peer)).collect();

        let (mut all_signed, mut absences) = (signature.is_some(), Trouble::none(Step::Testimony));
        while !awaited.is_empty()
            && let Some((sender, delivery)) = inbox.next_or_fault().await
        {
            awaited.remove(&sender);
            match delivery {
                Ok(theirs) if theirs.is_empty() => all_signed = false,
                Ok(theirs) if signature.is_none() => {
                    let (key, digest) = (request.group().public_key(), request.digest());
                    let shown = Signature::from_bytes(&theirs).ok();
                    signature = shown.filter(|shown| key.verify_digest(&digest, shown).is_ok());
                }
                Ok(_) => {}
                Err(fault) => _ = absences.undelivered.insert(sender, fault),
            }
        }
        Ok(Outcomes { signature, all_signed, absences })
    }

    async fn blame(&mut self, state: Round2) -> Result<Signed, Error> {
        let state = self.broadcast(offload(|| Testimonies::new(state)).await?).await?;
        let state = match offload(|| state.finish()).await? {
            Progress::Signed { signature, culprits } => return Ok(Signed { signature, culprits }),
            Progress::Continue(started) => self.broadcast(started).await?,
        };
        match offload(|| state.finish()).await? {
            Progress::Signed { signature, culprits } => Ok(Signed { signature, culprits }),
            Progress::Continue(started) => Err(self.broadcast(started).await?.finish().into()),
        }
    }
}
