//! The transactions that belong to no step: complaints, tickets, and calls for a new key.

use std::time::Duration;

use super::speaker::{Speaker, Speech};
use super::turn::Turn;
use crate::dkg::sealed::Complaint;
use crate::election::speak::Speaker as Elector;
use crate::keys::dealing::Setting;
use crate::keys::ticket::Ticket;
use crate::net::codec::Field;
use crate::net::error::Error;
use crate::net::machine::step::{Kind, Subject};
use crate::net::terms::Terms;

/// The terms that our operator wants. If they are the present ones, we take back any earlier vote.
pub(super) struct Proposal {
    /// It is proposed only while these hold, or it would undo a later change.
    pub(super) from: Terms,
    pub(super) to: Terms,
    /// After a lapse, other causes of a new key get their turn.
    pub(super) not_before: Duration,
}

impl Speaker {
    pub(super) fn request(&mut self, turn: &mut Turn<'_>) -> Result<(), Error> {
        let (machine, me, mut requests) = (turn.machine, turn.me, Vec::new());
        let is_new = |subject: &Subject| !self.said.contains(subject);
        for epoch in machine.keys() {
            let Some(message) = &self.secrets.part(epoch)?.complaint else { continue };
            let Ok(Complaint { dealer, .. }) = Complaint::parse(&Setting::of(&epoch.key), message)
            else {
                continue;
            };
            let subject = Subject {
                kind: Kind::Complaint,
                epoch: epoch.number,
                slot: dealer.number().into(),
                height: 0,
            };
            if is_new(&subject) && machine.awaits(me, subject) {
                tracing::warn!(dealer = %epoch.terms.member(dealer), "complaining of a wrong share");
                requests.push((subject, message.clone()));
            }
        }
        if let Some(live) = &machine.live {
            if let Some(subject) = machine.rekey_subject(me).filter(is_new)
                && !machine.is_making_key()
                && !self.secrets.has_share(live)?
            {
                tracing::info!(epoch = live.number, "asking for a new key, since we have no share");
                requests.push((subject, Vec::new()));
            }
            for (lane, state) in (0..).zip(&live.lanes) {
                if let Some(subject) = machine.ticket_subject(me, lane.into()).filter(is_new)
                    && let Some(key) = &self.secrets.part(live)?.key
                    && let Some(old) = &state.tickets[key.party().index()]
                    && (state.flagged_at(key.party()).is_some()
                        || live
                            .unclaimed()
                            .is_some_and(|it| Elector { key, election: &it.progress }.is_leader()))
                {
                    let coin = key.ticket_coin(lane, old.ticket.digest());
                    requests
                        .push((subject, Ticket::from_coin(key.party(), lane, &coin).0.encode()));
                }
            }
        }
        let Proposal { from, to, not_before } = &self.proposal;
        // Most of the time nobody wants a change, and no digest need be worked out.
        if (from != to || machine.votes.contains_key(&me))
            && let Some(subject) = machine.change_subject(me).filter(is_new)
            && machine.terms == *from
            && machine.vote_of(me) != to.digest()
            && turn.has_come(*not_before)
        {
            requests.push((subject, to.encode()));
        }
        for (subject, contents) in requests {
            self.say(turn, subject, Speech::Post(contents));
        }
        Ok(())
    }
}
