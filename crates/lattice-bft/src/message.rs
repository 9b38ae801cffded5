//! What replicas say to each other.

use lattice_net::{Bytes, TrafficClass};

use crate::block::{DecidedBlock, Snapshot};
use crate::codec::{Digest, enum_codec, struct_codec};
use crate::consensus::Gossip;
use crate::header::{BlockHash, CertifiedHeader};
use crate::keys::ChainId;
use crate::light::Handover;
use crate::transaction::Envelope;

/// Where a replica stands. It is a hint: nothing is believed without a certificate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Progress {
    pub(crate) chain: Option<ChainId>,
    /// Of its last block.
    pub(crate) height: u64,
    pub(crate) hash: Option<BlockHash>,
    /// It would propose in its turn.
    pub(crate) voting: bool,
    /// It has begun the next height.
    pub(crate) started: bool,
}

struct_codec!(Progress { chain, height, hash, voting, started });

/// The names and values of what founders must share.
pub(crate) type Settings = Vec<(String, String)>;

/// One message on a link.
#[derive(Debug)]
pub(crate) enum Packet {
    /// Asks for `History`. It has the digest of the members that the sender trusts.
    Hello(Digest, Settings),
    /// With a header that those members certified, if there is one.
    History(Progress, Option<CertifiedHeader>),
    Progress(Progress),
    Consensus(Gossip),

    /// With the sender's height, after which it is valid.
    Transaction(u64, Envelope),
    /// The sender's height, and pending transactions that it wants all to have.
    Offer(u64, Vec<Digest>),
    /// The answer is those that the peer has, and then `Served`.
    GetTransactions(Vec<Digest>),
    Served,

    /// The sender's height, if it has any history, and the number of handovers that it holds. The
    /// answer is the next thing that it needs, as one of the four below.
    Fetch(Option<u64>, u32),
    Blocks(Vec<DecidedBlock>),
    Handover(Handover),
    Snapshot(Snapshot),
    Nothing,

    /// Asks for the certificate of a block that seems to contradict ours.
    GetHeader(u64),
    Header(CertifiedHeader),
}

enum_codec!(Packet {
    0 => Hello(members, settings),
    1 => History(progress, proof),
    2 => Progress(progress),
    3 => Consensus(gossip),
    4 => Transaction(height, envelope),
    5 => Offer(height, digests),
    6 => GetTransactions(digests),
    7 => Fetch(height, handovers),
    8 => Blocks(blocks),
    9 => Handover(handover),
    10 => Snapshot(snapshot),
    11 => Nothing,
    12 => GetHeader(height),
    13 => Header(header),
    14 => Served,
});

impl Packet {
    /// Votes never wait behind what may take megabytes, nor does that get out of order.
    pub(crate) fn class(&self) -> TrafficClass {
        use Packet::*;
        match self {
            Transaction(..) | Offer(..) | Served | Blocks(_) | Handover(_) | Snapshot(_) => {
                TrafficClass::Data
            }
            _ => TrafficClass::Control,
        }
    }
}

/// What a driver is to send. The application has a link's bulk class to itself.
pub(crate) struct Transmission {
    pub(crate) to: crate::members::NodeId,
    pub(crate) class: TrafficClass,
    pub(crate) bytes: Bytes,
}
