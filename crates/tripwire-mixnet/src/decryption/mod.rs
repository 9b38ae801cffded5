//! The final decryption phase (Section 4.2): anyone removes the repetition layer.

use lattice_wire::merkle::{Frontier, Hash, leaf_hash};

use crate::board::log::Log;
use crate::board::record::Decrypted;
use crate::params::OnionShape;
use crate::storage::{Archive, ItemBatch, Items, Listing, scan};
use crate::{Error, Progress, RecordType};

/// Removes the sorted `wires` from the last list, opens the rest, and hands the messages to
/// `collect` in order, some at a time. Rules 1 to 7 must hold, with every secret released.
pub(crate) fn open_last_list(
    log: &Log,
    wires: &[Hash],
    archive: &dyn Archive,
    progress: &Progress,
    mut collect: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<Decrypted, Error> {
    let shape = log.shape();
    let key = log.joint_key(RecordType::Release, OnionShape::layer_of(shape.steps()))?;
    let last = log.list(shape.steps() - 1).ok_or_else(|| log.not_ready())?.0.items(archive)?;
    let open_batch = |batch: ItemBatch<'_>| {
        // A wire is known by its ciphertext, because a voter may send zeros too.
        let items = batch.bytes.chunks_mut(last.listing().item_len).zip(batch.digests);
        let ballots = items.filter(|(_, digest)| wires.binary_search(digest).is_err());
        let mut ballots: Vec<_> = ballots.map(|(item, _)| item).collect();
        let mut messages = Vec::new();
        key.open(&mut ballots, |_| [], |_, _, message| messages.extend_from_slice(message));
        (ballots.len() as u64, messages)
    };
    let (mut ballots, mut tree) = (0, Frontier::new());
    let task = progress.task("opening the ballots");
    scan(task, &last, open_batch, |_, (count, messages)| {
        ballots += count;
        messages.chunks(shape.message_len).for_each(|message| tree.push(leaf_hash(message)));
        collect(&messages)
    })?;
    let messages = Listing::over(&tree, shape.message_len);
    Ok(Decrypted { messages, rejected: ballots - messages.count })
}
