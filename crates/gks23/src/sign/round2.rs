//! Round 2: the signers decrypt `z = c·s + Σ r` together (thesis, `Sign` steps 2 and 3).

use std::collections::BTreeMap;

use lattice_wire::{PartyId, Reader};

use super::SignerSecrets;
use super::package::{Response, SigningPackage};
use super::receipts::ReceiptLog;
use crate::round::{Inbox, impl_round};
use crate::{Error, Fault, Signature, Step};

/// Waits for every signer's decryption share.
///
/// A signer's state still holds its nonce, which it would need to clear itself in
/// [`blame`](crate::blame). Dropping the state wipes that, and closes the run.
pub struct Round2 {
    pub(crate) inbox: Inbox,
    pub(crate) log: ReceiptLog,
    pub(crate) package: Box<SigningPackage>,
    pub(crate) responses: BTreeMap<PartyId, Response>,
    /// `None` for a combiner.
    pub(crate) signer: Option<Box<SignerSecrets>>,
}

impl Round2 {
    pub(crate) fn new(package: SigningPackage, log: ReceiptLog) -> Self {
        let inbox = log.inbox(Step::Round2, Response::len(package.crs()));
        Self { inbox, log, package: Box::new(package), responses: BTreeMap::new(), signer: None }
    }

    /// Sends our own response.
    pub(crate) fn join(
        mut self,
        signer: Box<SignerSecrets>,
        response: Response,
    ) -> Result<(Self, Vec<u8>), Error> {
        let (me, crs) = (signer.share.party(), self.package.crs());
        let message = self.log.send(&mut self.inbox, me, |writer| response.write(crs, writer))?;
        self.responses.insert(me, response);
        Ok((Self { signer: Some(signer), ..self }, message))
    }

    // Another view is no fault yet: the sender may have been shown other first messages.
    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        self.responses.insert(sender, Response::read(self.package.crs(), body)?);
        Ok(())
    }

    /// The signature, which has been verified, or [`Error::Spoiled`] if a signer has cheated in a
    /// way that only [`blame`](crate::blame) can trace.
    pub fn combine(&self) -> Result<Signature, Error> {
        self.inbox.close()?;
        self.package.combine(&self.responses).ok_or(Error::Spoiled)
    }
}

impl_round!(Round2, [], |s: &mut Round2, from, bytes| s.log.admit(&mut s.inbox, from, bytes));
