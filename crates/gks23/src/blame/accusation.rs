//! A combiner takes no part in blame, so it hands its evidence to the signers.

use lattice_wire::{DecodeError, Header, Kind, Reader, Writer};

use crate::round::VERSION;
use crate::sign::Round2;
use crate::sign::receipts::{MessageId, Receipt};
use crate::{Error, Fault, Misuse};

const KIND: Kind = Kind::new("gks23 accusation");

impl Round2 {
    /// The signed hash of every message that has come, for the signers to
    /// [absorb](Self::absorb_accusation). Without it, one that sent a
    /// [`Combiner`](crate::sign::Combiner) a wrong share could show the right one in blame.
    pub fn accusation(&self) -> Vec<u8> {
        let (request, mut writer) = (&self.log.request, Writer::new());
        Header::new(KIND, VERSION, request.group.parameters().ring().number()).write(&mut writer);
        self.log.write_receipts(writer.bytes(&request.hash));
        writer.finish()
    }

    /// No accusation in this run is longer.
    pub fn max_accusation_len(&self) -> usize {
        Header::encoded_len(KIND) + 32 + self.log.request.receipts_len()
    }

    /// Adds an accuser's evidence to what we will show in blame. The accuser needs no trust: if any
    /// of it is not signed by the signer that it concerns, all is refused.
    pub fn absorb_accusation(&mut self, accusation: &[u8]) -> Result<(), Error> {
        for (id, receipt) in self.read_accusation(accusation).map_err(Misuse::FalseAccusation)? {
            self.log.keep(id, receipt);
        }
        Ok(())
    }

    fn read_accusation(&self, accusation: &[u8]) -> Result<Vec<(MessageId, Receipt)>, Fault> {
        let (request, mut reader) = (&self.log.request, Reader::new(accusation));
        let ring = Header::expect(&mut reader, KIND, VERSION)?.parameter_set;
        if ring != request.group.parameters().ring().number() || *reader.array()? != request.hash {
            return Err(DecodeError::invalid("it is for another key, message or run").into());
        }
        let receipts = self.log.read_receipts(&mut reader)?;
        reader.finish()?;
        Ok(receipts)
    }
}
