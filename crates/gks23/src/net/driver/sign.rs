use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use lattice_net::tokio::time::Instant;
use lattice_net::{Group, Options, Transport};
use lattice_store::{ErrorKind, Ledger};
use lattice_wire::{Message, PartyId, Reader};
use rand_core::CryptoRng;

use super::rounds::{offload, with_ledger};
use super::{Driver, Error, VERSION};
use crate::blame::{Progress, Testimonies};
use crate::sign::{Counts, Notary, Request, Round1, Round2};
use crate::{Budget, Fault, GroupRecord, KeyShare, MessageDigest, Misuse, Signature, Step};

/// The terms of a signature, to which the caller may add a timeout and an address. Only the
/// signers connect, and a party's number in the roster must be that of its share.
pub fn signing_options(
    group: &GroupRecord,
    signers: impl IntoIterator<Item = PartyId>,
    digest: MessageDigest,
) -> Options {
    let hex = |bytes: &[u8; 32]| blake3::Hash::from_bytes(*bytes).to_hex();
    let options = Options::new("gks23 signing", VERSION)
        .parties(signers)
        .parameter("key", hex(group.public_key().fingerprint()))
        .parameter("record", hex(group.id()))
        .parameter("digest", digest);
    let has_counts = group.parameters().budget() != Budget::Max;
    if has_counts { options.parameter("counts", "exchanged") } else { options }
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
pub(super) struct RosterNotary(pub(super) Group);

const NOTARY_LABEL: &str = "gks23 notary";

impl Notary for RosterNotary {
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
    /// no signature. Their [`Counts`] go round before round 1, and again with the results.
    ///
    /// It refuses a [long-lived](Options::quorum) run that began without this process.
    pub async fn sign<L: Ledger + Send + 'static>(
        mut self,
        share: &KeyShare,
        digest: MessageDigest,
        ledger: &Arc<Mutex<L>>,
        rng: impl CryptoRng + Send + 'static,
    ) -> Result<Signed, Error> {
        let rounds = async {
            let (request, state) = self.first_round(share, digest, ledger, rng).await?;
            let share = share.clone();
            let answer = move |ledger: &mut L| {
                Ok::<_, crate::Error>((state.finish(ledger)?, Counts::new(&share, ledger)?))
            };
            let (started, mut counts) = with_ledger(ledger, answer).await?;
            tracing::info!("one unit of the budget is spent");
            let outcome = self.second_round(&request, started, counts.as_mut()).await;
            if let Some(counts) = counts {
                // The unit is spent, so a ledger that fails now must not cost the signature too.
                let _ = with_ledger(ledger, |ledger| counts.finish(ledger)).await;
            }
            outcome
        };
        let outcome = rounds.await;
        let signature = self.conclude(outcome).await?;
        tracing::info!("the signature is valid");
        Ok(Signed { signature, culprits: self.findings.culprits() })
    }

    pub(super) async fn first_round<L: Ledger + Send + 'static>(
        &mut self,
        share: &KeyShare,
        digest: MessageDigest,
        ledger: &Arc<Mutex<L>>,
        mut rng: impl CryptoRng + Send + 'static,
    ) -> Result<(Request, Round1), Error> {
        let (group, owner) = (self.transport.group(), share.party());
        if owner != group.me() {
            return Err(Error::Protocol(Misuse::OtherParty { owner, me: group.me() }.into()));
        }
        self.check_fresh()?;
        let request = Request::new(share.group(), self.run(), group.parties().to_vec(), digest)?;
        let notary = RosterNotary(group.clone());
        self.begin_signing(share, ledger).await?;
        let (share, asked) = (share.clone(), request.clone());
        let start =
            move |ledger: &mut L| Round1::new(&share, &asked, Arc::new(notary), ledger, &mut rng);
        let started = with_ledger(ledger, start).await.map_err(|error| match error {
            crate::Error::Ledger(cause) if matches!(cause.kind(), ErrorKind::AlreadyUsed) => {
                self.used_topic()
            }
            error => error,
        })?;
        let state = self.exchange(started).await?;
        self.findings.check().map(|()| (request, state))
    }

    /// Claims the topic. Counts travel in that round, so that a signer who learns that its budget
    /// is spent stops before the others spend theirs.
    pub(super) async fn begin_signing<L: Ledger + Send + 'static>(
        &mut self,
        share: &KeyShare,
        ledger: &Arc<Mutex<L>>,
    ) -> Result<(), Error> {
        let share = share.clone();
        let counts = with_ledger(ledger, move |ledger| Counts::new(&share, ledger)).await?;
        let Some(mut counts) = counts else { return self.begin() };
        let (round, messages) =
            (self.round(0, Counts::MESSAGE_LEN), self.for_peers(Some(&counts))?);
        let inbox = round.exchange(&self.transport, |peer| messages[&peer].clone());
        let mut inbox = inbox.map_err(|_| self.used_topic())?;
        self.due = Some(Instant::now() + self.timeout);
        while let Some((sender, delivery)) = inbox.next_or_fault().await {
            match delivery {
                // A false message does no more than a peer that remembers nothing.
                Ok(message) => drop(counts.absorb(sender, &message)),
                Err(fault) => self.findings.miss(Step::Round1, sender, fault),
            }
        }
        Ok(with_ledger(ledger, |ledger| counts.finish(ledger)).await?)
    }

    /// Each peer's message of counts, which is empty if there are none.
    fn for_peers(&self, counts: Option<&Counts>) -> Result<BTreeMap<PartyId, Vec<u8>>, Error> {
        let message = |peer| counts.map_or(Ok(Vec::new()), |counts| counts.message_for(peer));
        self.transport.group().peers().map(|peer| Ok((peer, message(peer)?))).collect()
    }

    pub(super) async fn second_round(
        &mut self,
        request: &Request,
        started: (Round2, Vec<u8>),
        counts: Option<&mut Counts>,
    ) -> Result<Signature, Error> {
        let state = self.exchange(started).await?;
        let (mut signature, state) = offload(|| (state.combine().ok(), state)).await;
        let all_signed = self.compare_outcomes(request, &mut signature, counts).await?;
        let blamed = if all_signed { Ok(()) } else { self.blame(state, &mut signature).await };
        signature.ok_or_else(|| blamed.err().unwrap_or(crate::Error::Spoiled.into()))
    }

    /// Each signer sends its counts, and its signature if it has one. Without this, one that had
    /// succeeded would leave, and strand another to which a cheater had sent a different share.
    ///
    /// It says whether all who are present had a signature of their own.
    async fn compare_outcomes(
        &mut self,
        request: &Request,
        signature: &mut Option<Signature>,
        mut counts: Option<&mut Counts>,
    ) -> Result<bool, Error> {
        let ours = signature.as_ref().map(Message::to_bytes).unwrap_or_default();
        let prefixes = self.for_peers(counts.as_deref())?;
        let prefix_len = if counts.is_some() { Counts::MESSAGE_LEN } else { 0 };
        let round = self.next_round(prefix_len + Signature::MAX_LEN, 1);
        let round = round.senders(request.signers().iter().copied().filter(|p| self.is_present(p)));
        let message_for = |peer| [&prefixes[&peer][..], &ours].concat();
        let mut inbox = round.exchange(&self.transport, message_for)?;
        let (key, mut all_signed) = (request.group().public_key(), signature.is_some());
        while let Some((sender, delivery)) = inbox.next_or_fault().await {
            let message = match delivery {
                Ok(message) => message,
                Err(fault) => {
                    self.findings.miss(Step::Testimony, sender, fault);
                    continue;
                }
            };
            let (prefix, theirs) = message.split_at_checked(prefix_len).unwrap_or((&[], &message));
            drop(counts.as_mut().map(|counts| counts.absorb(sender, prefix)));
            if theirs.is_empty() {
                all_signed = false;
            } else if theirs != ours {
                match Signature::from_bytes(theirs) {
                    Ok(shown) if key.verify_digest(&request.digest(), &shown).is_ok() => {
                        signature.get_or_insert(shown);
                    }
                    _ => self.findings.convict(Step::Testimony, sender, Fault::FalseEvidence),
                }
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
        let (state, is_agreed) = if self.findings.undelivered.is_empty() {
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
