//! The calls of a run, in which each party calls those with lower numbers.

use std::sync::Arc;
use std::time::Duration;

use lattice_wire::PartyId;
use tokio::time::sleep;

use super::greet::{Caller, Failure, Greeter, HANDSHAKE_TIMEOUT, Host, longer};
use super::{Event, MeshContext};
use crate::PublicIdentity;

/// Calls a peer until it has greeted us, and reports each failure on the way.
pub(super) async fn call(context: Arc<MeshContext>, peer: PartyId, mut pause: Duration) {
    let (member, mut limit) = (&context.group.roster().members()[peer.index()], HANDSHAKE_TIMEOUT);
    loop {
        sleep(pause).await;
        pause = longer(pause);
        match context.greeter.call(member, &mut limit).await {
            Ok((connection, nonce)) => {
                return context.report(Event::Greeted(peer, connection, nonce)).await;
            }
            Err(Failure { fault, decisive }) => {
                context.report(Event::Failed { peer, fault, decisive }).await;
            }
        }
    }
}

/// Greets a peer that should call us, and hangs up.
pub(super) async fn knock(context: Arc<MeshContext>, peer: PartyId) {
    let (member, mut limit) = (&context.group.roster().members()[peer.index()], HANDSHAKE_TIMEOUT);
    let _ = context.greeter.call(member, &mut limit).await;
}

impl Host for MeshContext {
    fn greeter(&self) -> &Greeter {
        &self.greeter
    }

    fn callers(&self) -> Vec<PublicIdentity> {
        self.group.roster().members().iter().map(|member| member.public.clone()).collect()
    }

    async fn turned_away(&self, hint: String) {
        self.report(Event::TurnedAway(hint)).await;
    }

    async fn welcome(self: Arc<Self>, Caller { key, from, connection }: Caller) {
        let Some(peer) = self.group.roster().holder_of(&key).map(|member| member.party) else {
            return;
        };
        let event = match self.greeter.answer(connection).await {
            _ if self.group.check_peer(peer).is_err() => Event::TurnedAway(format!(
                "{peer} called from {from}, and is not our peer in this run"
            )),
            Ok((_, nonce)) if peer < self.group.me() => Event::Knocked(peer, nonce),
            Ok((connection, nonce)) => Event::Greeted(peer, connection, nonce),
            Err(Failure { fault, decisive }) => Event::Failed { peer, fault, decisive },
        };
        self.report(event).await;
    }
}
