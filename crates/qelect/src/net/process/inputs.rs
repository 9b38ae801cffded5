//! What a validator does with each event of the log, and with each note of a peer.

use std::time::Duration;

use lattice_bft::NodeId;

use super::{Note, Process, lock};
use crate::net::error::Error;
use crate::net::event::{Difference, Event};
use crate::net::machine::Output;
use crate::net::machine::step::Subject;

impl Process {
    pub(super) fn hear(
        &mut self,
        event: lattice_bft::Event<Output>,
        now: Duration,
    ) -> Result<(), Error> {
        use lattice_bft::Event as Log;
        match event {
            Log::Executed { output, .. } => {
                output.shares.iter().try_for_each(|share| self.speaker.secrets.keep(share))?;
                output
                    .abandoned_audits
                    .iter()
                    .for_each(|&epoch| self.reporter.tell_abandoned(epoch));
                if output.has_change_lapsed && self.replica.is_caught_up() {
                    tracing::warn!("a change has lapsed, since its roster made no key");
                    self.reporter.events.push(Event::ChangeLapsed);
                    self.speaker.proposal.not_before = now + self.settings.timeout;
                }
                self.follow()?;
            }
            Log::Certified(certificates) => self.reporter.certify(certificates, &self.settings),
            Log::Message { from, bytes } => {
                Note::parse(&bytes).map_or(Ok(()), |note| self.hear_note(from, note, now))?
            }
            Log::Linked(peer) => {
                self.speaker.delivery.relink(peer);
                for &subject in self.passes.get(&self.replica.keys().id()).into_iter().flatten() {
                    self.replica.send(peer, Note::Pass(subject).to_bytes());
                }
            }
            Log::Unlinked(peer) => {
                self.passes.remove(&peer);
                self.reporter.events.extend(self.member(peer).map(Event::Absent));
            }
            Log::SignedTwice { author } => {
                self.reporter.metrics.equivocations += 1;
                self.reporter.events.extend(self.member(author).map(Event::Equivocated));
            }
            Log::Mismatch { peer, name, ours, theirs } => {
                let difference =
                    self.member(peer).map(|member| Difference { member, name, ours, theirs });
                self.reporter.events.extend(difference.clone().map(Event::Mismatch));
                self.watch.difference = difference;
            }
            _ => {}
        }
        Ok(())
    }

    /// Tells the host what the state now holds.
    pub(super) fn follow(&mut self) -> Result<(), Error> {
        lock(&self.shared.state).follow_import(self.replica.state())?;
        self.reporter.follow(&self.replica, &mut self.speaker.secrets, &self.settings)
    }

    fn hear_note(&mut self, from: NodeId, note: Note, now: Duration) -> Result<(), Error> {
        match note {
            Note::Mix(id, message) => {
                self.speaker.delivery.queue(from, id, message, self.settings.committee.lanes());
                self.act(now, |speaker, turn| speaker.delivery.receive(turn))?;
            }
            Note::Pass(subject) => self.note_pass(from, subject),
            Note::Want(id) => _ = self.act(now, |speaker, turn| speaker.serve(turn, from, id))?,
            Note::Receipt(id, receipt) => {
                self.act(now, |speaker, turn| {
                    speaker.delivery.hear_receipt(turn, from, id, receipt);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn note_pass(&mut self, from: NodeId, subject: Subject) {
        let passes = self.passes.entry(from).or_default();
        passes.push_front(subject);
        // A step in each lane, a key audit and a new key, for us and for a peer that is ahead.
        passes.truncate(2 * (usize::from(self.settings.committee.lanes()) + 2));
    }
}
