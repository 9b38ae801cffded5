use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use lattice_net::{Bytes, Options, Transport};
use lattice_store::Ledger;
use lattice_wire::Message;
use rand_core::CryptoRng;

use super::rounds::{Trouble, offload, with_ledger};
use super::{Driver, Error, VERSION};
use crate::keygen::{Commitments, Dealings, Plan, Start, Unconfirmed};
use crate::{KeyShare, Parameters, Setup, Step};

/// The terms of a key generation, to which the caller may add a timeout and an address.
pub fn keygen_options(parameters: Parameters, setup: Setup) -> Options {
    Options::new("gks23 key generation", VERSION)
        .parameter("set", parameters)
        .parameter("set-up", setup)
}

impl<T: Transport> Driver<T> {
    /// Makes a key among all parties of the roster. Store the share, and then
    /// [`confirm`](Self::confirm).
    ///
    /// Dealings are checked one at a time, and at most 64 MiB of them wait in memory.
    pub async fn keygen(
        &mut self,
        parameters: Parameters,
        setup: Setup,
        mut rng: impl CryptoRng + Send + 'static,
    ) -> Result<Unconfirmed, Error> {
        let (me, plan) = (self.transport.group().me(), self.plan(parameters, setup)?);
        let state = self.commit(offload(move || plan.start(me, &mut rng)).await?).await?;
        let (mut state, dealing) = offload(|| state.finish()).await?;
        self.swap_openings(&mut state).await?;
        let state = self.broadcast((state, dealing)).await?;
        let state = self.broadcast(offload(|| state.finish()).await?).await?;
        let state = self.broadcast(offload(|| state.finish()).await?).await?;
        let state = self.broadcast(offload(|| state.finish()).await?).await?;
        Ok(offload(|| state.finish()).await?)
    }

    /// Opens the share's budget in the ledger, and waits until all have stored the same key.
    ///
    /// Keep the stored share even after an error: the others may have finished, and rely on it.
    pub async fn confirm<L: Ledger + Send + 'static>(
        mut self,
        unconfirmed: Unconfirmed,
        ledger: &Arc<Mutex<L>>,
    ) -> Result<KeyShare, Error> {
        let started = with_ledger(ledger, |ledger| unconfirmed.confirm(ledger)).await?;
        Ok(self.broadcast(started).await?.finish()?)
    }

    pub(super) fn plan(&self, parameters: Parameters, setup: Setup) -> Result<Plan, crate::Error> {
        let group = self.transport.group();
        let members = group.roster().members();
        if group.parties().len() != members.len() {
            let reason = "key generation needs every party of the roster";
            return Err(crate::Error::Invalid(reason.to_owned()));
        }
        let identities: Vec<_> = members.iter().map(|member| member.public.to_bytes()).collect();
        Plan::new(parameters, setup, &identities, self.run())
    }

    /// Runs the steps up to the key commitments, with or without the coin toss.
    async fn commit(&mut self, (start, message): (Start, Vec<u8>)) -> Result<Commitments, Error> {
        let started = match start {
            Start::CommonString(state) => (state, message),
            Start::CoinToss(state) => {
                let state = self.broadcast((state, message)).await?;
                let state = self.broadcast(state.finish()?).await?;
                offload(|| state.finish()).await?
            }
        };
        self.broadcast(started).await
    }

    async fn swap_openings(&mut self, state: &mut Dealings) -> Result<(), Error> {
        (self.on_step)(Step::Opening);
        let round = self.next_round(Dealings::MAX_OPENING_LEN);
        let mut openings = BTreeMap::new();
        for peer in self.transport.group().peers() {
            openings.insert(peer, Bytes::from_owner(state.opening_for(peer)?));
        }
        let mut inbox = round.exchange(&self.transport, |peer| openings[&peer].clone())?;
        let mut trouble = Trouble::none(Step::Opening);
        while let Some((dealer, delivery)) = inbox.next_or_fault().await {
            match delivery {
                Ok(opening) => trouble.note(state.absorb_opening(dealer, &opening)),
                Err(fault) => _ = trouble.undelivered.insert(dealer, fault),
            }
        }
        trouble.check()
    }
}
