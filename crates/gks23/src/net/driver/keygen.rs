use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use lattice_net::{Bytes, Options, Transport};
use lattice_store::Ledger;
use lattice_wire::Message;
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::rounds::{offload, with_ledger};
use super::{Driver, Error, VERSION};
use crate::keygen::{Dealings, Dkg, Start, Unconfirmed};
use crate::{KeyShare, Misuse, Parameters, Setup, Step};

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
    /// Dealings are checked one at a time, and at most 64 MiB of them wait in memory. It refuses a
    /// [long-lived](Options::quorum) run that began without this process.
    pub async fn keygen(
        &mut self,
        parameters: Parameters,
        setup: Setup,
        mut rng: impl CryptoRng + Send + 'static,
    ) -> Result<Unconfirmed, Error> {
        let steps = async {
            let (me, dkg) = (self.transport.group().me(), self.dkg(parameters, setup)?);
            self.begin()?;
            let started = match offload(move || dkg.start(me, &mut rng)).await? {
                (Start::CommonString(state), message) => (state, message),
                (Start::CoinToss(state), message) => {
                    let state = self.broadcast((state, message)).await?;
                    let state = self.broadcast(state.finish()?).await?;
                    offload(|| state.finish()).await?
                }
            };
            let state = self.broadcast(started).await?;
            let (mut state, dealing) = offload(|| state.finish()).await?;
            self.swap_openings(&mut state).await?;
            let state = self.broadcast((state, dealing)).await?;
            let state = self.broadcast(offload(|| state.finish()).await?).await?;
            let state = self.broadcast(offload(|| state.finish()).await?).await?;
            let state = self.broadcast(offload(|| state.finish()).await?).await?;
            Ok(offload(|| state.finish()).await?)
        };
        let outcome = steps.await;
        self.conclude(outcome).await
    }

    /// Waits until all have stored the same key, and then opens the share's budget in the ledger.
    /// Store the confirmed share that it gives in place of the first.
    ///
    /// Keep the stored share and the ledger even after an error: the others may have finished, and
    /// [`KeyShare::confirm`] then makes the share usable.
    pub async fn confirm<L: Ledger + Send + 'static>(
        mut self,
        unconfirmed: Unconfirmed,
        ledger: &Arc<Mutex<L>>,
    ) -> Result<KeyShare, Error> {
        let started = with_ledger(ledger, |ledger| unconfirmed.confirm(ledger)).await?;
        let outcome = self.broadcast(started).await;
        let state = self.conclude(outcome).await?;
        let share = with_ledger(ledger, |ledger| state.finish(ledger)).await?;
        tracing::info!(parameters = %share.parameters(), "all parties confirmed the key");
        Ok(share)
    }

    pub(super) fn dkg(&self, parameters: Parameters, setup: Setup) -> Result<Dkg, crate::Error> {
        let group = self.transport.group();
        let members = group.roster().members();
        if group.parties().len() != members.len() {
            return Err(Misuse::PartialRoster.into());
        }
        self.check_fresh()?;
        let identities: Vec<_> = members.iter().map(|member| member.public.to_bytes()).collect();
        Dkg::new(parameters, setup, &identities, self.run())
    }

    async fn swap_openings(&mut self, state: &mut Dealings) -> Result<(), Error> {
        self.announce(Step::Opening);
        let round = self.next_round(Dealings::MAX_OPENING_LEN, 1);
        let mut openings = BTreeMap::new();
        for peer in self.transport.group().peers() {
            openings.insert(peer, Bytes::from_owner(state.opening_for(peer)?));
        }
        let mut inbox = round.exchange(&self.transport, |peer| openings[&peer].clone())?;
        while let Some((dealer, delivery)) = inbox.next_or_fault().await {
            match delivery.map(wiped_on_drop) {
                Ok(opening) => {
                    self.findings.note_stray(&state.absorb_opening(dealer, &opening), false)
                }
                Err(fault) => self.findings.miss(Step::Opening, dealer, fault),
            }
        }
        self.findings.check()
    }
}

/// Takes over the transport's own buffer, unless the transport still shares it.
pub(super) fn wiped_on_drop(message: Bytes) -> Zeroizing<Vec<u8>> {
    Zeroizing::new(message.into())
}
