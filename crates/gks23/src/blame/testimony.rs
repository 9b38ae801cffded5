//! Signing has no broadcast, so blame first makes sure that all saw the same messages.

use std::collections::BTreeMap;

use lattice_wire::{DecodeError, Message, PartyId, Reader, Writer};

use super::{Defences, Progress};
use crate::primitives::Digest;
use crate::round::{Inbox, impl_round};
use crate::sign::package::{Response, SigningPackage};
use crate::sign::receipts::{MessageId, ReceiptLog};
use crate::sign::{Request, Round2, SignerSecrets};
use crate::{Error, Fault, Misuse, Signature, Step};

/// The hash that some signer has shown for each message of the two rounds.
pub(super) type ShownHashes = BTreeMap<MessageId, Digest>;

/// Waits for every signer's account of the run.
#[doc(alias = "identifiable abort")]
pub struct Testimonies {
    inbox: Inbox,
    log: ReceiptLog,
    package: Box<SigningPackage>,
    signer: Box<SignerSecrets>,
    response: Response,
    shown: ShownHashes,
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
        writer.zeroed(request.message_ids().count());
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
        let request = &round2.log.request;
        request.group().public_key().verify_digest(&request.digest(), &signature)?;
        Self::showing(round2, Some(signature))
    }

    fn showing(round2: Round2, signature: Option<Signature>) -> Result<(Self, Vec<u8>), Error> {
        let Round2 { log, package, mut responses, signer: Some(signer), .. } = round2 else {
            return Err(Misuse::CombinerInBlame.into());
        };
        let (me, mut inbox) = (signer.share.party(), inbox(&log.request));
        let message = inbox.send(me, |writer| {
            write_signature(signature.as_ref(), writer);
            log.write_receipts(writer);
        });
        log.rivals.keys().for_each(|&(_, author)| inbox.convict(author, Fault::TwoMessages));
        let shown = log.receipts.iter().map(|(&key, receipt)| (key, receipt.hash)).collect();
        let response = responses.remove(&me).expect("a signer has its own response");
        Ok((Self { inbox, log, package, signer, response, shown, signature }, message))
    }

    /// The valid signature, if we or any witness so far had one.
    pub fn signature(&self) -> Option<&Signature> {
        self.signature.as_ref()
    }

    pub(super) fn read(&mut self, _: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let request = &self.log.request;
        let (key, has_signature) = (request.group().public_key(), body.bool()?);
        if has_signature {
            let signature = Signature::read_body(key.parameter_set(), body)?;
            key.verify_digest(&request.digest(), &signature).map_err(|_| Fault::FalseEvidence)?;
            self.signature.get_or_insert(signature);
        }
        let receipts = self.log.read_receipts(body)?;
        for &(id @ (_, author), ref receipt) in &receipts {
            if *self.shown.entry(id).or_insert(receipt.hash) != receipt.hash {
                self.inbox.convict(author, Fault::TwoMessages);
            }
        }
        let is_shown = |&signer| receipts.iter().any(|(id, _)| *id == (Step::Round1, signer));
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
        Defences::new(&self.inbox, self.package, &mut self.signer, self.response, self.shown)
            .map(Progress::Continue)
    }
}

impl_round!(Testimonies);
