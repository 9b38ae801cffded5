//! Receipts: the signed hashes of the messages of signing, which blame uses as evidence.

use std::collections::BTreeMap;
use std::sync::Arc;

use lattice_wire::{DecodeError, PartyId, Reader, Writer};

use super::{Notary, Request};
use crate::primitives::{Digest, hash};
use crate::round::{Inbox, message_hash};
use crate::{Error, Fault, Misuse, Step, StrayReason};

const MAX_SIGNATURE_LEN: usize = 8192;

/// What follows a message: its signature, and that signature's length as a `u16`.
pub(crate) const MAX_TRAILER_LEN: usize = MAX_SIGNATURE_LEN + 2;

/// Shows that a party sent the message with this hash.
#[derive(Clone, PartialEq)]
pub(crate) struct Receipt {
    pub(crate) hash: Digest,
    signature: Vec<u8>,
}

impl Receipt {
    const MAX_LEN: usize = 32 + 4 + MAX_SIGNATURE_LEN;

    fn write(&self, writer: &mut Writer) {
        writer.bytes(&self.hash).prefixed(&self.signature);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { hash: *reader.array()?, signature: reader.prefixed(MAX_SIGNATURE_LEN)?.to_vec() })
    }
}

/// Names one message of a run: the round, and the signer who sends in it.
pub(crate) type MessageId = (Step, PartyId);

/// Signs and checks the messages of one run, and keeps a receipt for each.
pub(crate) struct ReceiptLog {
    pub(crate) request: Request,
    notary: Arc<dyn Notary>,
    pub(crate) receipts: BTreeMap<MessageId, Receipt>,
    /// For another message under the same name, which convicts its sender.
    pub(crate) rivals: BTreeMap<MessageId, Receipt>,
}

impl ReceiptLog {
    pub(crate) fn new(request: &Request, notary: Arc<dyn Notary>) -> Self {
        let (receipts, rivals) = Default::default();
        Self { request: request.clone(), notary, receipts, rivals }
    }

    pub(crate) fn inbox(&self, step: Step, body_len: usize) -> Inbox {
        let signers = self.request.signers.iter().copied();
        Inbox::new(self.request.envelope(step), signers, body_len + MAX_TRAILER_LEN)
    }

    fn statement(&self, step: Step, sender: PartyId, message: &Digest) -> Digest {
        let mut statement = hash("gks23 receipt");
        statement.field(self.request.hash).field(step.name()).party(sender).field(message).digest()
    }

    /// Our own receipts come back in blame, and a notary need not hold our own public key.
    fn is_genuine(&self, step: Step, sender: PartyId, receipt: &Receipt) -> bool {
        let statement = self.statement(step, sender, &receipt.hash);
        self.receipts.get(&(step, sender)) == Some(receipt)
            || self.notary.verifies(sender, &statement, &receipt.signature)
    }

    /// Writes and signs our own message.
    pub(crate) fn send(
        &mut self,
        inbox: &mut Inbox,
        me: PartyId,
        body: impl FnOnce(&mut Writer),
    ) -> Result<Vec<u8>, Error> {
        let (step, mut message) = (inbox.envelope.step, inbox.send(me, body));
        let hash = inbox.hash_of(me).expect("just sent");
        let signature = self.notary.try_sign(me, &self.statement(step, me, &hash))?;
        let (len, limit) = (signature.len(), MAX_SIGNATURE_LEN);
        if len > limit {
            return Err(Misuse::LongSignature { len, limit }.into());
        }
        message.extend(&signature);
        message.extend((len as u16).to_le_bytes());
        self.receipts.insert((step, me), Receipt { hash, signature });
        Ok(message)
    }

    /// The body of a message that is signed and new, or `None` for one seen before.
    pub(crate) fn admit<'a>(
        &mut self,
        inbox: &mut Inbox,
        sender: PartyId,
        message: &'a [u8],
    ) -> Result<Option<Reader<'a>>, Error> {
        let envelope = inbox.envelope;
        let unsigned = || envelope.stray(sender, StrayReason::Unsigned);
        let (message, signature) = split_trailer(message).ok_or_else(unsigned)?;
        let body = envelope.open(sender, message)?;
        let receipt = Receipt { hash: message_hash(message), signature: signature.to_vec() };
        if !self.is_genuine(envelope.step, sender, &receipt) {
            return Err(unsigned());
        }
        let hash = receipt.hash;
        if self.request.signers.contains(&sender) {
            self.keep((envelope.step, sender), receipt);
        }
        Ok(inbox.is_new(sender, hash)?.then_some(body))
    }

    /// Takes a receipt that is genuine.
    pub(crate) fn keep(&mut self, id: MessageId, receipt: Receipt) {
        if self.receipts.entry(id).or_insert_with(|| receipt.clone()).hash != receipt.hash {
            self.rivals.entry(id).or_insert(receipt);
        }
    }

    /// For each message, a count of at most two and that many receipts.
    pub(crate) fn write_receipts(&self, writer: &mut Writer) {
        for id in self.request.message_ids() {
            let held = [&self.receipts, &self.rivals].into_iter().filter_map(|of| of.get(&id));
            writer.u8(held.clone().count() as u8);
            held.for_each(|receipt| receipt.write(writer));
        }
    }

    /// Reads what another log has written, and checks every receipt.
    pub(crate) fn read_receipts(
        &self,
        reader: &mut Reader<'_>,
    ) -> Result<Vec<(MessageId, Receipt)>, Fault> {
        let mut receipts = Vec::new();
        for (step, author) in self.request.message_ids() {
            let count = reader.u8()?;
            if count > 2 {
                return Err(DecodeError::invalid("it has over two receipts for one message").into());
            }
            for _ in 0..count {
                let receipt = Receipt::read(reader)?;
                if !self.is_genuine(step, author, &receipt) {
                    return Err(Fault::FalseEvidence);
                }
                receipts.push(((step, author), receipt));
            }
        }
        Ok(receipts)
    }
}

impl Request {
    /// In the order in which receipts are listed.
    pub(crate) fn message_ids(&self) -> impl Iterator<Item = MessageId> {
        let of_round = |step| self.signers.iter().map(move |&signer| (step, signer));
        of_round(Step::Round1).chain(of_round(Step::Round2))
    }

    /// No list of receipts is longer.
    pub(crate) fn receipts_len(&self) -> usize {
        self.message_ids().count() * (1 + 2 * Receipt::MAX_LEN)
    }
}

pub(crate) fn split_trailer(message: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, &len) = message.split_last_chunk()?;
    let len = Some(usize::from(u16::from_le_bytes(len))).filter(|&len| len <= MAX_SIGNATURE_LEN)?;
    Some(rest.split_at(rest.len().checked_sub(len)?))
}
