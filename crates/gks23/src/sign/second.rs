//! Round 2: the signers decrypt `z = c·s + Σ r` together.

use std::collections::BTreeMap;

use lattice_wire::{PartyId, Reader};

use super::Signer;
use super::notary::Docket;
use super::session::{Response, Session};
use crate::round::{Inbox, impl_round};
use crate::{Error, Fault, Signature, Step};

/// Waits for every signer's decryption share.
///
/// A signer's state still holds its nonce, which it would need to clear itself in
/// [`blame`](crate::blame). Dropping the state wipes that, and closes the run.
pub struct Round2 {
    pub(crate) inbox: Inbox,
    pub(crate) docket: Docket,
    pub(crate) session: Box<Session>,
    pub(crate) responses: BTreeMap<PartyId, Response>,
    /// `None` for a combiner.
    pub(crate) signer: Option<Box<Signer>>,
}

impl Round2 {
    pub(crate) fn new(session: Session, docket: Docket) -> Self {
        let inbox = docket.inbox(Step::Round2, Response::len(session.context()));
        Self { inbox, docket, session: Box::new(session), responses: BTreeMap::new(), signer: None }
    }

    /// Sends our own response.
    pub(crate) fn join(
        mut self,
        signer: Box<Signer>,
        response: Response,
    ) -> Result<(Self, Vec<u8>), Error> {
        let (me, context) = (signer.share.party(), self.session.context());
        let message =
            self.docket.send(&mut self.inbox, me, |writer| response.write(context, writer))?;
        self.responses.insert(me, response);
        Ok((Self { signer: Some(signer), ..self }, message))
    }

    fn take(&mut self, sender: PartyId, message: &[u8]) -> Result<(), Error> {
        let Some(body) = self.docket.admit(&mut self.inbox, sender, message)? else {
            return Ok(());
        };
        let verdict = self.read(sender, body);
        self.inbox.judge(sender, verdict)
    }

    // Another view is no fault yet: the sender may have been shown other first messages.
    fn read(&mut self, sender: PartyId, mut body: Reader<'_>) -> Result<(), Fault> {
        self.responses.insert(sender, Response::read(self.session.context(), &mut body)?);
        Ok(body.finish()?)
    }

    /// The signature, which has been verified, or [`Error::Spoiled`] if a signer has cheated in a
    /// way that only [`blame`](crate::blame) can trace.
    pub fn combine(&self) -> Result<Signature, Error> {
        self.inbox.close()?;
        self.session.combine(&self.responses).ok_or(Error::Spoiled)
    }
}

impl_round!(Round2, inbox, Round2::take);
