//! Signing has no broadcast, so blame first makes sure that all saw the same messages.

use std::collections::BTreeMap;

use lattice_wire::{DecodeError, Message, PartyId, Reader, Writer};

use super::{Defences, Progress};
use crate::hash::Digest;
use crate::round::{Inbox, impl_round};
use crate::sign::notary::{Docket, Place};
use crate::sign::session::{Response, Session};
use crate::sign::{Request, Round2, Signer};
use crate::{Error, Fault, Signature, Step};

/// The hash that some signer has shown for each message of the two rounds.
pub(super) type Record = BTreeMap<Place, Digest>;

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
    let limit = 1 + Signature::MAX_LEN + request.receipts_len();
    Inbox::new(request.envelope(Step::Testimony), request.signers().iter().copied(), limit)
}

fn write_signature(signature: Option<&Signature>, writer: &mut Writer) {
    writer.bool(signature.is_some());
    signature.inspect(|signature| signature.write_body(writer));
}

/// The broadcast of a signer that got its signature and has dropped its [`Round2`]. It ends blame.
pub fn testimony_after_closing(
    request: &Request,
    me: PartyId,
    signature: &Signature,
) -> Result<Vec<u8>, Error> {
    request.check_signer(me)?;
    request.group().public_key().verify_digest(&request.digest(), signature)?;
    Ok(inbox(request).send(me, |writer| {
        write_signature(Some(signature), writer);
        writer.zeroed(request.places().count());
    }))
}

impl Testimonies {
    /// Takes over a signer's run, whatever its outcome, and gives its broadcast.
    pub fn new(round2: Round2) -> Result<(Self, Vec<u8>), Error> {
        let signature = round2.combine().ok();
        Self::showing(round2, signature)
    }

    /// As [`new`](Self::new), for a signer that has been given the signature by someone else. Its
    /// broadcast passes that on.
    pub fn with_signature(round2: Round2, signature: Signature) -> Result<(Self, Vec<u8>), Error> {
        let request = &round2.docket.request;
        request.group().public_key().verify_digest(&request.digest(), &signature)?;
        Self::showing(round2, Some(signature))
    }

    fn showing(round2: Round2, signature: Option<Signature>) -> Result<(Self, Vec<u8>), Error> {
        let Round2 { docket, session, mut responses, signer: Some(signer), .. } = round2 else {
            let reason = "only a signer takes part in blame; a combiner sends it an accusation";
            return Err(Error::Invalid(reason.to_owned()));
        };
        let (me, mut inbox) = (signer.share.party(), inbox(&docket.request));
        let message = inbox.send(me, |writer| {
            write_signature(signature.as_ref(), writer);
            docket.write_receipts(writer);
        });
        docket.rivals.keys().for_each(|&(_, author)| inbox.convict(author, Fault::TwoMessages));
        let record = docket.receipts.iter().map(|(&key, receipt)| (key, receipt.hash)).collect();
        let response = responses.remove(&me).expect("a signer has its own response");
        Ok((Self { inbox, docket, session, signer, response, record, signature }, message))
    }

    /// The valid signature, if we or any witness so far had one.
    pub fn signature(&self) -> Option<&Signature> {
        self.signature.as_ref()
    }

    pub(super) fn read(&mut self, _: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let request = &self.docket.request;
        let (key, has_signature) = (request.group().public_key(), body.bool()?);
        if has_signature {
            let signature = Signature::read_body(key.parameter_set(), body)?;
            key.verify_digest(&request.digest(), &signature).map_err(|_| Fault::FalseEvidence)?;
            self.signature.get_or_insert(signature);
        }
        let receipts = self.docket.read_receipts(body)?;
        for &(place @ (_, author), ref receipt) in &receipts {
            if *self.record.entry(place).or_insert(receipt.hash) != receipt.hash {
                self.inbox.convict(author, Fault::TwoMessages);
            }
        }
        let is_shown = |&signer| receipts.iter().any(|(place, _)| *place == (Step::Round1, signer));
        if !has_signature && !request.signers().iter().all(is_shown) {
            return Err(DecodeError::invalid("it leaves out a first message").into());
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
