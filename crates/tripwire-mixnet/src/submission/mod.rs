//! The submission phase (Section 4.2): the senders' ballots, and the auditors' trip wires, which
//! are ballots of zeros.

use std::ops::Range;

use lattice_wire::merkle::{Frontier, Hash, leaf_hash};

use crate::board::log::Log;
use crate::board::record::{BallotBody, RecordHeader, SigningKey};
use crate::onion::Filling;
use crate::params::OnionShape;
use crate::storage::{Listing, digests, in_batches};
use crate::{Error, Fingerprint, Party, Progress, Record, RecordType, Role, Secret};

/// The ballot of the voter at this index of the roll.
pub(crate) fn sign_ballot(
    version: u8,
    election: Fingerprint,
    key: &SigningKey,
    voter: u32,
    (sequence, parent): (u32, Hash),
    onion: &[u8],
) -> Record {
    let (context, author) = (*election.as_bytes(), Party { role: Role::Voter, index: voter });
    let header = RecordHeader { version, kind: RecordType::Ballot, context, author, parent };
    Record::sign(header, &BallotBody { sequence, key: key.verifying_key(), onion }.encode(), key)
}

/// Some consecutive wires of one auditor.
pub(crate) struct WireBatch {
    pub(crate) onions: Vec<u8>,
    /// Their digests in each step's list, if they are opened.
    pub(crate) inner: Vec<Vec<Hash>>,
}

fn onion_secret(wires: &Secret, auditor: Party, wire: u64) -> Secret {
    let owner = (auditor.index as u16).to_le_bytes();
    Secret::derive("wire", &[wires.expose(), &owner, &wire.to_le_bytes()])
}

/// The digest of the first wire that this secret gives.
pub(crate) fn first_wire(log: &Log, auditor: Party, secret: &Secret) -> Result<Hash, Error> {
    let zeros = vec![0; log.shape().message_len];
    Ok(leaf_hash(&log.route(false)?.seal(&onion_secret(secret, auditor, 0), &zeros)?))
}

/// Seals an auditor's wires, and hands them to `collect` in order. Their inner digests would
/// give them away, and so are computed only once they are `opened`.
pub(crate) fn make_wires(
    log: &Log,
    progress: &Progress,
    auditor: Party,
    secret: &Secret,
    opened: bool,
    mut collect: impl FnMut(WireBatch) -> Result<(), Error>,
) -> Result<Listing, Error> {
    let route = log.route(false)?;
    let (shape, length) = (log.shape(), route.onion_len());
    let zeros = vec![0; shape.message_len];
    let seal = |span: Range<u64>| {
        let secrets: Vec<Secret> = span.map(|wire| onion_secret(secret, auditor, wire)).collect();
        let fill = |secret| Filling { secret, message: &zeros, voter: 0 };
        let fillings: Vec<_> = secrets.iter().map(fill).collect();
        let mut onions = vec![0; secrets.len() * length];
        let mut inner = vec![Vec::new(); shape.steps()];
        route.seal_batch(&fillings, &mut onions, |layer, items| {
            if opened && let Some(list) = layer.checked_sub(OnionShape::layer_of(1)) {
                inner[usize::from(list)] = digests(items.iter().map(|item| &**item));
            }
        });
        Ok((digests(onions.chunks(length)), WireBatch { onions, inner }))
    };
    let name = format!("sealing the wires of {auditor}");
    let count = log.manifest().terms().tripwires.into();
    let mut tree = Frontier::new();
    in_batches(progress.task(&name), count, length, seal, |(digests, batch)| {
        digests.into_iter().for_each(|digest| tree.push(digest));
        collect(batch)
    })?;
    Ok(Listing::over(&tree, length))
}
