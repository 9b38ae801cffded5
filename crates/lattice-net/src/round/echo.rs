//! Echo broadcast with signatures, which is broadcast with abort: it ends in agreement or an error.
//!
//! In step 0 the senders send their signed messages. In step 1 everyone echoes a hash of all digests,
//! or says why it gives up. In step 2, two parties whose echoes differ show each other their claims.

use std::collections::BTreeMap;
use std::fmt;

use bytes::Bytes;
use lattice_wire::{Blake3, PartyId, Reader, Transcript, Writer};
use tokio::time::Instant;

use super::{Inbox, Round, Transport};
use crate::equivocation::Claim;
use crate::limits::{MAX_REASON_LEN, clipped};
use crate::{Error, Fault, Signature, UsageError};

const ECHO: u8 = 0;
const GIVING_UP: u8 = 1;

impl Round {
    /// Broadcasts a signed message, which is `None` unless we are a sender.
    ///
    /// However many parties cheat and however slow the network is, all honest parties that finish
    /// hold the same messages. But any one party can stop the broadcast, even for only some others.
    /// A sender that gives two honest parties different messages is named by both, with
    /// [evidence](crate::Equivocation), if both have had a message from every sender.
    ///
    /// Never send twice in one round, even after a restart: that is equivocating.
    #[doc(alias = "echo broadcast", alias = "broadcast with abort")]
    pub fn broadcast<'a, T: Transport>(
        &self,
        transport: &'a T,
        message: Option<&[u8]>,
    ) -> Result<Broadcast<'a, T>, Error> {
        match (message, self.is_sender(transport.group().me())) {
            (Some(_), false) => return Err(UsageError::NotASender.into()),
            (None, true) => return Err(UsageError::NoMessage.into()),
            _ => {}
        }
        UsageError::check_len(message.map_or(0, <[u8]>::len), self.limit)?;
        let steps = self.begin(transport, self.start.unwrap_or_else(Instant::now))?;
        let own = message.map(|message| steps.announce(message));
        let inbox = Inbox::new(steps, Signature::LEN + self.limit);
        Ok(Broadcast { inbox, own, claims: BTreeMap::new(), progress: EchoProgress::Receiving })
    }
}

/// The messages of a [`Round::broadcast`], ours first and then in the order of their arrival.
///
/// Only their digests are kept, so all of them together may be larger than memory.
#[must_use]
pub struct Broadcast<'a, T> {
    inbox: Inbox<'a, T>,
    own: Option<(Claim, Bytes)>,
    claims: BTreeMap<PartyId, Claim>,
    progress: EchoProgress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum EchoProgress {
    Receiving,
    /// Our echo has gone, or our reason for giving up.
    Echoed,
    Agreed,
}

impl<T: Transport> Broadcast<'_, T> {
    /// The next message, or `None` once all have come and every party has confirmed them.
    ///
    /// **Until then a message is provisional**: another party may hold a different one, so reveal
    /// nothing that depends on it. Cancelling this after the last message ends the broadcast.
    pub async fn next(&mut self) -> Result<Option<(PartyId, Bytes)>, Error> {
        match self.progress {
            EchoProgress::Receiving => {}
            EchoProgress::Agreed => return Ok(None),
            EchoProgress::Echoed if self.inbox.faults.is_empty() => {
                return Err(UsageError::BroadcastAbandoned.into());
            }
            EchoProgress::Echoed => return Err(self.inbox.steps.error(self.inbox.faults.clone())),
        }
        match self.next_signed().await {
            Ok(Some((claim, message))) => {
                let sender = claim.sender;
                self.claims.insert(sender, claim);
                Ok(Some((sender, message)))
            }
            Ok(None) => {
                let _turn = self.inbox.steps.turn.take();
                self.confirm().await.map(|()| None)
            }
            Err(error) => Err(self.give_up(error)),
        }
    }

    async fn next_signed(&mut self) -> Result<Option<(Claim, Bytes)>, Error> {
        if self.own.is_some() {
            return Ok(self.own.take());
        }
        let Some((sender, signed)) = self.inbox.receive().await? else { return Ok(None) };
        self.inbox.steps.open(sender, &signed).map(Some).map_err(|fault| {
            self.inbox.faults.push((sender, fault));
            self.inbox.steps.error(self.inbox.faults.clone())
        })
    }

    fn echo(&mut self, kind: u8, content: &[u8]) {
        let steps = &self.inbox.steps;
        steps.post(steps.transport.group().peers(), 1, [&[kind], content].concat().into());
        self.progress = EchoProgress::Echoed;
    }

    /// Spares the others their wait for our echo.
    fn give_up(&mut self, error: Error) -> Error {
        self.echo(GIVING_UP, clipped(&error.to_string()).as_bytes());
        self.inbox.end();
        error
    }

    async fn confirm(&mut self) -> Result<(), Error> {
        let mut transcript = Transcript::<Blake3>::new("lattice-net echo");
        let steps = &self.inbox.steps;
        transcript
            .field(steps.transport.group().run().as_bytes())
            .field(steps.transport.name())
            .number(steps.round.number);
        for claim in self.claims.values() {
            transcript.party(claim.sender).field(claim.digest.0);
        }
        let ours = transcript.digest();
        self.echo(ECHO, &ours);

        // No fault cuts this short, or an equivocator could hang up to escape the evidence.
        let (steps, mut faults, mut differing) = (&self.inbox.steps, BTreeMap::new(), Vec::new());
        let mut echoes = steps.gather(steps.transport.group().peers(), 1, 1 + MAX_REASON_LEN);
        let mut shown = None;
        while let Some((peer, echo)) = echoes.next().await {
            let fault = match echo.as_deref() {
                Ok([ECHO, theirs @ ..]) if *theirs == ours => continue,
                Ok([ECHO, ..]) => {
                    steps.post([peer], 2, shown.get_or_insert_with(|| self.write_claims()).clone());
                    differing.push(peer);
                    continue;
                }
                Ok([GIVING_UP, reason @ ..]) => Fault::stopped(reason),
                Ok(_) => Fault::malformed("its echo is of no known kind"),
                Err(fault) => fault.clone(),
            };
            faults.insert(peer, fault);
        }

        let mut lists = steps.gather(differing, 2, self.claims.len() * Claim::LEN);
        while let Some((peer, list)) = lists.next().await {
            match list.and_then(|list| self.conflicts(&list)) {
                Ok(conflicts) => faults.extend(conflicts),
                Err(fault) => drop(faults.entry(peer).or_insert(fault)),
            }
        }
        if faults.is_empty() {
            steps.log_end();
            self.progress = EchoProgress::Agreed;
            return Ok(());
        }
        self.inbox.faults = faults.into_iter().collect();
        Err(steps.error(self.inbox.faults.clone()))
    }

    fn write_claims(&self) -> Bytes {
        let mut writer = Writer::new();
        self.claims.values().for_each(|claim| claim.write(&mut writer));
        writer.finish().into()
    }

    /// The senders whose claims in a peer's list differ from ours. There must be one at least.
    fn conflicts(&self, list: &[u8]) -> Result<Vec<(PartyId, Fault)>, Fault> {
        let (steps, mut reader, mut conflicts) = (&self.inbox.steps, Reader::new(list), Vec::new());
        while reader.remaining() > 0 {
            let theirs = Claim::read(&mut reader)?;
            if let Some(ours) =
                self.claims.get(&theirs.sender).filter(|ours| ours.digest != theirs.digest)
            {
                steps.check_claim(&theirs)?;
                let evidence = Box::new(steps.evidence([ours.clone(), theirs]));
                conflicts.push((ours.sender, Fault::Equivocated(evidence)));
            }
        }
        if conflicts.is_empty() {
            Err(Fault::malformed("it echoed messages that nobody signed"))
        } else {
            Ok(conflicts)
        }
    }
}

impl<T> fmt::Debug for Broadcast<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Broadcast")
            .field("inbox", &self.inbox)
            .field("progress", &self.progress)
            .finish_non_exhaustive()
    }
}
