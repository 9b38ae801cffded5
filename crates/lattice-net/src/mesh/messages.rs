//! What two parties say before a link carries any protocol byte. Each message follows its length.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use lattice_wire::{
    Blake3, DecodeError, Kind, Message, PartyId, Reader, RunId, Transcript, Writer,
};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::limits::{MAX_REASON_LEN, clipped, quoted};
use crate::{Error, Fault, Group, Options, Roster, UsageError};

const MAX_LEN: usize = 128 << 10;
const MAX_PARAMETERS_LEN: usize = 64 << 10;

pub(super) type Nonce = [u8; 32];

pub(super) async fn write(
    writer: &mut (impl AsyncWrite + Unpin),
    message: &impl Message,
) -> io::Result<()> {
    let mut framed = Writer::new();
    framed.prefixed(&message.to_bytes());
    writer.write_all(&framed.finish()).await?;
    writer.flush().await
}

pub(super) async fn read<M: Message>(
    reader: &mut (impl AsyncRead + Unpin),
) -> io::Result<Result<M, Fault>> {
    let len = reader.read_u32_le().await? as usize;
    if let Err(fault) = Fault::check_len(len, MAX_LEN) {
        return Ok(Err(fault));
    }
    let mut bytes = vec![0; len];
    reader.read_exact(&mut bytes).await?;
    Ok(M::from_bytes(&bytes).map_err(|error| match error {
        DecodeError::UnknownVersion { found, newest, .. } => {
            mismatch("version of lattice-net", &newest.to_string(), &found.to_string())
        }
        error => error.into(),
    }))
}

pub(super) fn mismatch(field: &str, ours: &str, theirs: &str) -> Fault {
    Fault::Mismatch { field: quoted(field), ours: quoted(ours), theirs: quoted(theirs) }
}

/// The settings that all parties must share, and this process's part of the run's identifier.
#[derive(Clone)]
pub(crate) struct Hello {
    settings: Vec<(String, String)>,
    pub(super) nonce: Nonce,
}

impl Hello {
    pub(super) fn new(group: &Group, options: &Options, nonce: Nonce) -> Result<Self, Error> {
        let numbers: Vec<String> =
            group.parties().iter().map(|party| party.number().to_string()).collect();
        let common = [
            ("roster", group.roster().fingerprint().to_string()),
            ("protocol", options.protocol.clone()),
            ("protocol's version", options.version.to_string()),
            ("parties", numbers.join(",")),
            ("quorum", options.quorum.map_or("none".to_owned(), |quorum| quorum.to_string())),
        ];
        let room = MAX_PARAMETERS_LEN + common[3].1.len();
        Self::with_parameters(&common, options, nonce, room)
    }

    /// The peers of a standing mesh need not have the same roster.
    pub(super) fn standing(options: &Options, nonce: Nonce) -> Result<Self, Error> {
        let common = [
            ("protocol", options.protocol.clone()),
            ("protocol's version", options.version.to_string()),
            ("kind of mesh", "standing".to_owned()),
        ];
        Self::with_parameters(&common, options, nonce, MAX_PARAMETERS_LEN)
    }

    fn with_parameters(
        common: &[(&str, String)],
        options: &Options,
        nonce: Nonce,
        room: usize,
    ) -> Result<Self, Error> {
        let mut settings: Vec<_> =
            common.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect();
        for (name, value) in &options.parameters {
            settings.push((format!("parameter {name}"), value.clone()));
        }
        let hello = Self { settings, nonce };
        if hello.body_len() > room {
            return Err(UsageError::ParametersTooLong.into());
        }
        Ok(hello)
    }

    /// Names the first field that differs.
    pub(super) fn compare(&self, theirs: &Self) -> Result<(), Fault> {
        let [our_values, their_values] =
            [self, theirs].map(|hello| BTreeMap::from_iter(hello.settings.iter().cloned()));
        self.settings.iter().chain(&theirs.settings).try_for_each(|(name, _)| {
            let both = [our_values.get(name), their_values.get(name)];
            let [ours, theirs] = both.map(|value| value.map_or("nothing", String::as_str));
            if both[0] == both[1] { Ok(()) } else { Err(mismatch(name, ours, theirs)) }
        })
    }

    pub(super) fn run_id(&self, roster: &Roster, founders: &Founders) -> RunId {
        let mut transcript = Transcript::<Blake3>::new("lattice-net run");
        transcript.field(roster.transcript().digest()).number(self.settings.len() as u64);
        for (name, value) in &self.settings {
            transcript.field(name).field(value);
        }
        RunId::from_bytes(transcript.field(founders.digest).digest())
    }
}

impl Message for Hello {
    const KIND: Kind = Kind::new("link hello");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        36 + self.settings.iter().map(|(name, value)| 8 + name.len() + value.len()).sum::<usize>()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.nonce).count(self.settings.len());
        for (name, value) in &self.settings {
            writer.prefixed(name.as_bytes()).prefixed(value.as_bytes());
        }
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (nonce, count) = (*reader.array()?, reader.count(MAX_LEN, 8)?);
        let setting = |_| Ok((reader.text(MAX_LEN)?.to_owned(), reader.text(MAX_LEN)?.to_owned()));
        Ok(Self { nonce, settings: (0..count).map(setting).collect::<Result<_, DecodeError>>()? })
    }
}

/// The parties whose nonces went into a run's identifier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Founders {
    pub(super) nonces: Arc<[(PartyId, Nonce)]>,
    pub(super) digest: [u8; 32],
}

impl Founders {
    pub(super) fn has(&self, party: PartyId, nonce: Nonce) -> bool {
        self.nonces.binary_search(&(party, nonce)).is_ok()
    }
}

impl FromIterator<(PartyId, Nonce)> for Founders {
    fn from_iter<I: IntoIterator<Item = (PartyId, Nonce)>>(nonces: I) -> Self {
        let sorted: BTreeMap<PartyId, Nonce> = nonces.into_iter().collect();
        let mut transcript = Transcript::<Blake3>::new("lattice-net founders");
        for (party, nonce) in &sorted {
            transcript.party(*party).field(nonce);
        }
        Self { nonces: sorted.into_iter().collect(), digest: transcript.digest() }
    }
}

/// How far a party has come towards starting the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum StartStatus {
    Waiting,
    /// The digest of the founders that it would start with.
    Proposing([u8; 32]),
    Started(Founders),
    /// With its reason.
    Quitting(String),
}

impl StartStatus {
    pub(super) fn founders(&self) -> Option<&Founders> {
        match self {
            Self::Started(founders) => Some(founders),
            Self::Waiting | Self::Proposing(_) | Self::Quitting(_) => None,
        }
    }
}

impl Message for StartStatus {
    const KIND: Kind = Kind::new("link status");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        1 + match self {
            Self::Waiting => 0,
            Self::Proposing(digest) => digest.len(),
            Self::Started(founders) => 4 + 34 * founders.nonces.len(),
            Self::Quitting(reason) => 4 + clipped(reason).len(),
        }
    }

    fn write_body(&self, writer: &mut Writer) {
        match self {
            Self::Waiting => writer.u8(0),
            Self::Proposing(digest) => writer.u8(1).bytes(digest),
            Self::Started(Founders { nonces, .. }) => {
                nonces.iter().fold(writer.u8(2).count(nonces.len()), |writer, (party, nonce)| {
                    writer.u16(party.number()).bytes(nonce)
                })
            }
            Self::Quitting(reason) => writer.u8(3).prefixed(clipped(reason).as_bytes()),
        };
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(match reader.u8()? {
            0 => Self::Waiting,
            1 => Self::Proposing(*reader.array()?),
            2 => {
                let count = reader.count(Roster::MAX_PARTIES, 34)?;
                let founder =
                    |_| Ok((PartyId::read(reader, Roster::MAX_PARTIES as u16)?, *reader.array()?));
                Self::Started((0..count).map(founder).collect::<Result<_, DecodeError>>()?)
            }
            3 => Self::Quitting(reader.text(MAX_REASON_LEN)?.to_owned()),
            _ => return Err(DecodeError::invalid("an unknown status")),
        })
    }
}
