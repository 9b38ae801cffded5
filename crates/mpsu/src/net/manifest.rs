//! What a batch is bound to.

use std::sync::Arc;

use lattice_net::{Network, RunId};
use lattice_wire::{Blake3, DecodeError, Header, Kind, Message, Reader, Transcript, Writer};

use crate::endpoint::Endpoint;
use crate::params::MAX_LABEL_LEN;
use crate::{Error, MAX_PARTIES, Plan, Recipients, Settings, Variant};

const KIND: Kind = Kind::new("prepared union batch");
const VERSION: u8 = 2;

/// The first record of the material. One for each shard follows.
#[derive(Debug)]
pub(crate) struct Manifest {
    /// The run that prepared it, which all parties' batches share.
    pub(super) id: RunId,
    /// A digest of the parties' keys, in order.
    pub(super) parties: [u8; 32],
    pub(super) me: usize,
    pub(super) plan: Arc<Plan>,
    /// When it was prepared, in Unix seconds. Version 1 does not say.
    pub(super) prepared: Option<u64>,
}

/// Each record's checksum covers the one before it, so none can be moved or swapped.
pub(super) fn checksum(previous: &[u8; 32], record: &[u8]) -> [u8; 32] {
    Transcript::<Blake3>::new("mpsu batch checksum").field(previous).field(record).digest()
}

pub(super) fn parties_digest(network: &Network) -> [u8; 32] {
    let (mut transcript, group) =
        (Transcript::<Blake3>::new("mpsu batch parties"), network.group());
    for member in group.parties().iter().filter_map(|&party| group.roster().member(party)) {
        transcript.field(member.public.to_bytes());
    }
    transcript.digest()
}

impl Manifest {
    pub(super) fn new(Endpoint { network, me, .. }: &Endpoint, plan: Arc<Plan>) -> Self {
        let (id, prepared) = (network.group().run(), Some(lattice_wire::now()));
        Self { id, parties: parties_digest(network), me: *me, plan, prepared }
    }

    /// In the version that it was read in, since the ledger knows a batch by these bytes.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let (mut writer, settings) = (Writer::new(), &self.plan.settings);
        Header::new(KIND, self.prepared.map_or(1, |_| VERSION), 0).write(&mut writer);
        writer.bytes(self.id.as_bytes()).bytes(&self.parties);
        writer.u8(self.me as u8).u8(settings.max_length as u8);
        writer.bool(settings.recipients == Recipients::Everyone).bool(settings.silent_ot);
        writer.prefixed(settings.variant.name().as_bytes()).prefixed(settings.item_type.as_bytes());
        writer.count(self.plan.parties());
        for &bound in self.plan.bounds() {
            writer.u32(bound as u32);
        }
        if let Some(prepared) = self.prepared {
            writer.u64(prepared);
        }
        writer.finish()
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::read_body(Header::expect_plain(reader, KIND, VERSION)?.version, reader)
    }

    pub(crate) fn read_body(version: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let invalid = |error: Error| DecodeError::invalid(error.to_string());
        let (id, parties) = (RunId::from_bytes(*reader.array()?), *reader.array()?);
        let (me, max_length) = (usize::from(reader.u8()?), usize::from(reader.u8()?));
        let recipients = if reader.bool()? { Recipients::Everyone } else { Recipients::Leader };
        let silent_ot = reader.bool()?;
        let variant: Variant = reader.text(MAX_LABEL_LEN)?.parse().map_err(invalid)?;
        let settings = Settings::new(reader.text(MAX_LABEL_LEN)?, max_length);
        let settings = settings.variant(variant).recipients(recipients).silent_ot(silent_ot);
        let bounds = (0..reader.count(MAX_PARTIES, 4)?).map(|_| Ok(reader.u32()? as usize));
        let bounds = bounds.collect::<Result<Vec<_>, DecodeError>>()?;
        if me >= bounds.len() {
            return Err(DecodeError::invalid("its owner is not among its parties"));
        }
        let plan = Arc::new(Plan::new(&settings, &bounds).map_err(invalid)?);
        let prepared = (version > 1).then(|| reader.u64()).transpose()?;
        Ok(Self { id, parties, me, plan, prepared })
    }
}
