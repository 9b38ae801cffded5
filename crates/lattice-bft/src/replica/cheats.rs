//! Ways for a simulated replica to break the rules.

use lattice_net::Bytes;

use super::Replica;
use crate::application::Application;
use crate::message::Packet;
use crate::transaction::{SignedTransaction, Transaction};

type Predicate = Box<dyn Fn(&Transaction) -> bool + Send>;

#[derive(Default)]
pub(super) struct Cheats {
    omit: Option<Predicate>,
    add: Option<Bytes>,
}

impl<A: Application> Replica<A> {
    /// Leaves these transactions out of the blocks that it proposes.
    pub fn censor(&mut self, omit: impl Fn(&Transaction) -> bool + Send + 'static) {
        self.cheats.omit = Some(Box::new(omit));
    }

    /// Adds a transaction to each block that it proposes, whether it is valid or not.
    pub fn propose_invalid(&mut self, body: Bytes) {
        self.cheats.add = Some(body);
    }

    /// Sends a transaction to all, whether it is valid or not.
    pub fn submit_unchecked(&mut self, body: Bytes) {
        self.tell_all(&Packet::Transaction(self.height(), self.sign_unchecked(body).envelope()));
        self.wake_now();
    }

    fn sign_unchecked(&self, body: Bytes) -> SignedTransaction {
        let chain = self.tip.domain;
        SignedTransaction::sign(Transaction::new(chain, self.keys().id(), body), self.keys(), chain)
    }

    pub(super) fn tamper(&self, mut chosen: Vec<SignedTransaction>) -> Vec<SignedTransaction> {
        if let Some(omit) = &self.cheats.omit {
            chosen.retain(|signed| !omit(&signed.transaction));
        }
        let added = self.cheats.add.clone().filter(|_| self.height() > 0);
        chosen.extend(added.map(|body| self.sign_unchecked(body)));
        chosen
    }
}
