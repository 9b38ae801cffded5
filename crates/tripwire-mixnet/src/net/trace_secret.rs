//! The secret with which a voter can follow a ballot through the lists.

use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};
use zeroize::Zeroizing;

use crate::{Fingerprint, MAX_MESSAGE_LEN, Secret};

/// What [`Audit::trace`](crate::Audit::trace) needs. It proves the vote to whoever gets it.
pub struct TraceSecret {
    /// The ballot's election.
    pub election: Fingerprint,
    /// Behind its onion.
    pub secret: Secret,
    /// The vote.
    pub message: Zeroizing<Vec<u8>>,
}

terse_debug!(TraceSecret, election);

impl Message for TraceSecret {
    const KIND: Kind = Kind::new("mix trace secret");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        32 + self.secret.body_len() + 4 + self.message.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        self.secret.write_body(writer.bytes(self.election.as_bytes()));
        writer.prefixed(&self.message);
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let election = Fingerprint::from_bytes(*reader.array()?);
        let secret = Secret::read_body(0, reader)?;
        Ok(Self { election, secret, message: reader.prefixed(MAX_MESSAGE_LEN)?.to_vec().into() })
    }
}
