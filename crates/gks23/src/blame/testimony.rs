//! Signing has no broadcast, so blame first makes sure that all saw the same messages.

use std::collections::BTreeMap;

use lattice_wire::{DecodeError, Message, PartyId, Reader, Writer};

use super::{Defences, Progress};
use crate::hash::Digest;
use crate::round::{Inbox, impl_round};
use crate::sign::notary::{Docket, Receipt};
use crate::sign::session::{Response, Session};
use crate::sign::{Request, Round2, Signer};
use crate::{Error, Fault, Signature, Step};

/// The hash that some signer has shown for each message of the two rounds.
pub(super) type Record = BTreeMap<(Step, PartyId), Digest>;

/// Waits for every signer's account of the run.
pub struct Testimonies {
    inbox: Inbox,
    docket: Docket,
    session: Box<Session>,
    signer: Box<Signer>,
    response: Response,
    record: Record,
    signature: Option<Signature>,
}

fn inbox(request: &Request) -> Inbox {
    let signers = request.signers();
    let limit = 1 + Signature::MAX_LEN + 2 * signers.len() * (1 + Receipt::MAX_LEN);
    Inbox::new(request.envelope(Step::Testimony), signers.iter().copied(), limit)
}

/// The messages of a run, in the order in which a testimony lists their receipts.
fn messages(request: &Request) -> impl Iterator<Item = (Step, PartyId)> {
    let of_round = |step| request.signers().iter().map(move |&signer| (step, signer));
    of_round(Step::Round1).chain(of_round(Step::Round2))
}

fn write(
    request: &Request,
    signature: Option<&Signature>,
    receipts: &BTreeMap<(Step, PartyId), Receipt>,
    writer: &mut Writer,
) {
    writer.bool(signature.is_some());
    signature.inspect(|signature| signature.write_body(writer));
    for receipt in messages(request).map(|message| receipts.get(&message)) {
        writer.bool(receipt.is_some());
        receipt.inspect(|receipt| receipt.write(writer));
    }
}

/// The broadcast of a signer that got its signature and has dropped its [`Round2`]. It ends blame.
pub fn testimony_after_closing(
    request: &Request,
    me: PartyId,
    signature: &Signature,
) -> Result<Vec<u8>, Error> {
    request.check_signer(me)?;
    request.group().public_key().verify_digest(&request.digest(), signature)?;
    Ok(inbox(request).send(me, |writer| write(request, Some(signature), &BTreeMap::new(), writer)))
}

impl Testimonies {
    /// Takes over a signer's run, whatever its outcome, and gives its broadcast.
    pub fn new(round2: Round2) -> Result<(Self, Vec<u8>), Error> {
        let signature = round2.combine().ok();
        let Round2 { docket, session, mut responses, signer: Some(signer), .. } = round2 else {
            return Err(Error::Invalid("only a signer takes part in blame".to_owned()));
        };
        let (me, request, mut inbox) =
            (signer.share.party(), &docket.request, inbox(&docket.request));
        let message =
            inbox.send(me, |writer| write(request, signature.as_ref(), &docket.receipts, writer));
        let record = docket.receipts.iter().map(|(&key, receipt)| (key, receipt.hash)).collect();
        let response = responses.remove(&me).expect("a signer has its own response");
        Ok((Self { inbox, docket, session, signer, response, record, signature }, message))
    }

    pub(super) fn read(&mut self, _: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let request = &self.docket.request;
        let (key, has_signature) = (request.group().public_key(), body.bool()?);
        if has_signature {
            let signature = Signature::read_body(key.parameter_set(), body)?;
            key.verify_digest(&request.digest(), &signature).map_err(|_| Fault::FalseEvidence)?;
            self.signature.get_or_insert(signature);
        }
        for (step, author) in messages(request) {
            if !body.bool()? {
                if step == Step::Round1 && !has_signature {
                    return Err(DecodeError::invalid("it leaves out a first message").into());
                }
                continue;
            }
            let receipt = Receipt::read(body)?;
            if !self.docket.is_genuine(step, author, &receipt) {
                return Err(Fault::FalseEvidence);
            }
            if *self.record.entry((step, author)).or_insert(receipt.hash) != receipt.hash {
                self.inbox.convict(author, Fault::TwoMessages);
            }
        }
        Ok(())
    }

    /// Gives a signature if anyone has shown one, even while others are missing. Otherwise all
    /// signers have the same view, and it gives the next state and its broadcast.
    pub fn finish(mut self) -> Result<Progress<(Defences, Vec<u8>)>, Error> {
        if let Some(signature) = self.signature {
            return Ok(Progress::Signed { signature, culprits: self.inbox.culprits() });
        }
        Defences::new(&self.inbox, self.session, &mut self.signer, self.response, self.record)
            .map(Progress::Continue)
    }
}

impl_round!(Testimonies);
