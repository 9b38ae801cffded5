//! Which transactions are valid, and what each leaves in the state.

use lattice_bft::{NodeId, Transaction, Verifier};
use lattice_wire::PartyId;

use super::epoch::Epoch;
use super::import::Import;
use super::step::{Kind, Subject, Tries};
use super::{Machine, Output};
use crate::dkg::sealed::Complaint;
use crate::keys::dealing::Setting;
use crate::keys::ticket::Ticket;
use crate::net::codec::Field;
use crate::net::terms::Terms;
use crate::wire::Digest;
use crate::{Fault, Step};

impl Machine {
    /// The subject under which a member may ask for a new key now.
    pub(in crate::net) fn rekey_subject(&self, author: NodeId) -> Option<Subject> {
        self.terms.members.party(author)?;
        let subject =
            Subject { kind: Kind::Rekey, epoch: self.live.as_ref()?.number, slot: 0, height: 0 };
        (!self.is_blamed(author) && !self.rekeys_due.contains_key(&author)).then_some(subject)
    }

    /// The subject under which a member may vote for a change now.
    pub(in crate::net) fn change_subject(&self, author: NodeId) -> Option<Subject> {
        self.terms.members.party(author)?;
        let height = self.votes.get(&author).map_or(self.votes_since, |(height, _)| *height);
        self.next.is_none().then_some(Subject { kind: Kind::Change, epoch: 0, slot: 0, height })
    }

    /// The digest of the terms that a member wants. A vote for the present ones takes back another.
    pub(in crate::net) fn vote_of(&self, member: NodeId) -> Digest {
        self.votes.get(&member).map_or_else(|| self.terms.digest(), |(_, digest)| *digest)
    }

    /// The subject under which a party may replace its ticket in a lane.
    pub(in crate::net) fn ticket_subject(&self, author: NodeId, lane: u64) -> Option<Subject> {
        let (live, party) = (self.live.as_ref()?, self.terms.members.party(author)?);
        let state =
            live.lanes.get(usize::try_from(lane).ok()?).filter(|it| it.may_replace(party))?;
        // The flag comes with the audit, which is too late for the lane's next election. Until then
        // nobody knows whose claim was late, so anybody may.
        let unclaimed = live.unclaimed().filter(|election| lane == election.progress.lane().into());
        let height = state.flagged_at(party).or_else(|| Some(unclaimed?.tries.as_ref()?.opened))?;
        Some(Subject { kind: Kind::Ticket, epoch: live.number, slot: lane, height })
    }

    /// The key and the dealer that a complaint names, unless that dealer is blamed already.
    fn accused(&self, subject: Subject) -> Option<(&Epoch, PartyId)> {
        let epoch = self.epoch(subject.epoch).filter(|_| subject.height == 0)?;
        let dealer = epoch.key.holders().find(|dealer| subject.slot == dealer.number().into())?;
        (!self.is_blamed(epoch.terms.id(dealer))).then_some((epoch, dealer))
    }

    /// Whether this author's transaction on this subject is called for, whatever it holds.
    pub(in crate::net) fn awaits(&self, author: NodeId, subject: Subject) -> bool {
        match subject.kind {
            Kind::Rekey => self.rekey_subject(author) == Some(subject),
            Kind::Change => self.change_subject(author) == Some(subject),
            Kind::Ticket => self.ticket_subject(author, subject.slot) == Some(subject),
            Kind::Complaint => self.accused(subject).is_some(),
            Kind::Timeout => {
                let steps = self.steps();
                let step = steps.iter().find(|step| step.timeout() == subject);
                self.terms.members.party(author).is_some()
                    && step.is_some_and(|step| !step.tries.has_timed_out(author))
            }
            _ => self.steps().iter().any(|step| step.subject == subject && step.awaits(author)),
        }
    }

    /// An author's number in the roster that a subject's epoch has.
    fn party(&self, author: NodeId, subject: Subject) -> Option<PartyId> {
        let terms = match (self.epoch(subject.epoch), &self.dkg) {
            (Some(epoch), _) => &epoch.terms,
            (_, Some(dkg)) if dkg.number == subject.epoch => &dkg.terms,
            _ => &self.terms,
        };
        terms.members.party(author)
    }

    /// Checks the contents of a transaction that is called for.
    pub(super) fn is_sound(&self, transaction: &Transaction, verifier: &Verifier) -> Option<bool> {
        let (subject, contents) = Subject::split(transaction.body())?;
        if matches!(subject.kind, Kind::Timeout | Kind::Rekey) {
            return Some(contents.is_empty());
        }
        let (author, epoch) =
            (self.party(transaction.author(), subject)?, self.epoch(subject.epoch));
        Some(match subject.kind {
            Kind::Import => Import::read(&self.terms, contents).is_some(),
            Kind::Enrol | Kind::Deal => self.dkg.as_ref()?.verify(author, contents),
            Kind::Disclose | Kind::Verdict => {
                epoch?.audit.as_ref()?.verify(&epoch?.key, author, contents)
            }
            Kind::Ticket => Ticket::decode(contents).is_ok(),
            Kind::Change => {
                let next = Terms::decode(contents).ok()?;
                next.digest() != self.vote_of(transaction.author())
                    && next.committee.lanes() == self.terms.committee.lanes()
            }
            Kind::Complaint => {
                let (epoch, dealer) = self.accused(subject)?;
                let (setting, commitment) =
                    (Setting::of(&epoch.key), epoch.key.commitment(dealer)?);
                let complaint = Complaint::parse(&setting, contents).ok()?;
                let posted = epoch.sealed.get(&dealer)?.get(&author)?;
                complaint.dealer == dealer
                    && complaint.is_founded(&setting, author, commitment, posted)
            }
            _ => {
                let context = (&epoch?.terms, self.chain?, verifier);
                epoch?.election(subject.slot)?.verify(author, contents, context)
            }
        })
    }

    /// Takes in a transaction that was valid before its block, unless an earlier one made it moot.
    pub(super) fn hear(&mut self, transaction: &Transaction, output: &mut Output) -> Option<()> {
        let (id, body) = (transaction.author(), transaction.body());
        let (subject, contents) =
            Subject::split(body).filter(|(subject, _)| self.awaits(id, *subject))?;
        if subject.kind == Kind::Timeout {
            self.tries_mut(subject)?.timeouts.insert(id);
            return Some(());
        }
        let author = self.party(id, subject)?;
        match subject.kind {
            Kind::Import => {
                let post = Import::read(&self.terms, contents)?;
                self.import.as_mut()?.posts.insert(author, post);
            }
            Kind::Enrol | Kind::Deal => {
                self.dkg.as_mut()?.hear(author, body.slice_ref(contents), &mut output.shares);
            }
            Kind::Disclose | Kind::Verdict => {
                self.epoch_mut(subject.epoch)?.audit.as_mut()?.hear(author, contents);
            }
            Kind::Ticket => {
                let lane = &mut self.live.as_mut()?.lanes[subject.slot as usize];
                lane.replace(author, Ticket::decode(contents).ok()?);
            }
            Kind::Complaint => {
                let (epoch, dealer) = self.accused(subject)?;
                self.blamed.insert((epoch.terms.id(dealer), Fault::WrongDealing));
            }
            // The state cannot check the want of a share, so each request waits twice as long.
            Kind::Rekey => {
                let count = self.rekeys.entry(id).or_default();
                *count = count.saturating_add(1);
                self.rekeys_due.insert(id, self.height + (1 << (*count).min(32)));
            }
            Kind::Change => self.vote(id, Terms::decode(contents).ok()?),
            _ => {
                self.epoch_mut(subject.epoch)?.election_mut(subject.slot)?.hear(author, contents)?
            }
        }
        Some(())
    }

    fn vote(&mut self, author: NodeId, next: Terms) {
        let digest = next.digest();
        self.votes.insert(author, (self.height, digest));
        let equal = self.votes.values().filter(|(_, other)| *other == digest);
        if equal.count() >= self.terms.members.quorum() && digest != self.terms.digest() {
            (self.next, self.failures) = (Some(next), 0);
        }
    }

    fn tries_mut(&mut self, subject: Subject) -> Option<&mut Tries> {
        if self.epoch(subject.epoch).is_none() {
            let import = self.import.as_mut().map(|import| &mut import.tries);
            return import.or(self.dkg.as_mut().and_then(|dkg| dkg.tries.as_mut()));
        }
        let epoch = self.epoch_mut(subject.epoch)?;
        match subject.slot {
            Step::KEY_AUDIT => Some(&mut epoch.audit.as_mut()?.tries),
            slot => epoch.election_mut(slot)?.tries.as_mut(),
        }
    }
}
