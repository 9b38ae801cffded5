//! The steps of the officials, and what each leaves to be posted.

use crate::audit::Evidence;
use crate::{Cosignature, Milestone, Party, Record, RecordType};

/// What an official can be asked to do.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    /// The administrator signs the manifest. This reads no log.
    Manifest,
    /// The authority signs the roll of the voters with these distinct names.
    Roll(&'a [String]),
    /// An auditor or a server signs its encapsulation keys.
    Keys,
    /// The administrator opens the vote.
    Start,
    /// An auditor seals its trip wires.
    Wires,
    /// An auditor ends the vote. In version 1 the administrator does, who also may in a rehearsal.
    Close,
    /// An auditor publishes its gate secret.
    Gate,
    /// An auditor or a server removes its layer. The order of its reads is the secret permutation,
    /// so the archive must be a local copy. **A server then [erases](super::Keyring::erase) its key.**
    Mix,
    /// An auditor publishes its explicit and wire secrets.
    Open,
    /// An auditor audits the mix, also against this evidence, and publishes its last secret.
    Release(&'a Evidence),
    /// Whoever may close the vote opens and counts the last list.
    Result,
    /// An auditor cosigns the milestones that it has not yet cosigned, and does nothing else.
    Cosign,
    /// Any official halts the election, for this reason.
    Abort(&'a str),
    /// A mixer signs the key to which its shares are sealed, where the terms have recovery.
    Escrow,
    /// A mixer deals its seeds to the others, likewise.
    Deal,
    /// A mixer calls for this one, whose record is due and missing.
    Summons(Party),
    /// A mixer publishes its share of one seed that a summoned mixer's missing record needs. For
    /// an `open` there are two, so repeat it until it gives no record.
    Share {
        /// The absent mixer.
        dealer: Party,
        /// The [digest](crate::VerifyingKey::digest) of that mixer's key, as typed by a person who
        /// has sought it outside the board. Only that tells an absence from censorship.
        confirmation: [u8; 32],
        /// What the holder knows apart from the log.
        shown: &'a Evidence,
    },
    /// An auditor runs the step of this mixer, whose seed has been recovered.
    Proxy(Party),
    /// The authority gives new keys to these voters, and adds those who are not on the roll. It
    /// heeds no slip, so take these steps from an [`Amendment`](super::Amendment).
    Amend {
        /// The number of earlier `amend` records.
        serial: u32,
        /// Up to 1,000 distinct names.
        voters: &'a [String],
    },
}

impl Step<'_> {
    /// The type of the record that it signs.
    pub fn record_type(self) -> Option<RecordType> {
        Some(match self {
            Self::Manifest => RecordType::Manifest,
            Self::Roll(_) => RecordType::Roll,
            Self::Keys => RecordType::Keys,
            Self::Start => RecordType::Start,
            Self::Wires => RecordType::Wires,
            Self::Close => RecordType::Close,
            Self::Gate => RecordType::Gate,
            Self::Mix => RecordType::List,
            Self::Open => RecordType::Open,
            Self::Release(_) => RecordType::Release,
            Self::Result => RecordType::Result,
            Self::Abort(_) => RecordType::Abort,
            Self::Escrow => RecordType::Escrow,
            Self::Deal => RecordType::Deal,
            Self::Summons(_) => RecordType::Summons,
            Self::Share { .. } => RecordType::Share,
            Self::Proxy(_) => RecordType::Proxy,
            Self::Amend { .. } => RecordType::Amend,
            Self::Cosign => return None,
        })
    }
}

/// What a step leaves to be posted.
#[derive(Clone, Debug, Default)]
pub struct Contribution {
    /// An auditor's signatures on the milestones that the log has reached.
    pub cosignatures: Vec<(Milestone, Cosignature)>,
    /// The step's record, unless the log holds it already.
    pub record: Option<Record>,
}
