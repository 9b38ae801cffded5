//! Passes over a file's digests, which its signed root fixes as firmly as its items.

use lattice_wire::merkle::{Frontier, Hash};

use super::{Archive, FileName, FlatItems, Listing, ProgressTask, ReadAt, scan_digests};
use crate::{Error, Progress};

const DIGEST_LEN: u64 = size_of::<Hash>() as u64;
const DIGESTS_PER_READ: u64 = 1 << 15;

/// Shows `visit` the digest of each item of a file, in order, and gives the state that it built.
///
/// They come from the archive's digest file. Nobody signed that file, so if it is missing or wrong
/// the items decide, from a new state.
pub(crate) fn fold_digests<S>(
    progress: &Progress,
    task: &str,
    (archive, entry, listing): (&dyn Archive, FileName, &Listing),
    start: impl Fn() -> S,
    visit: impl Fn(&mut S, &Hash),
) -> Result<S, Error> {
    if let Some(source) = archive.digests(entry, listing)? {
        let mut state = start();
        if stream(progress.task(task), &*source, listing, |digest| visit(&mut state, digest))? {
            return Ok(state);
        }
    }
    let (items, mut state) = (FlatItems::open(archive, entry, *listing)?, start());
    scan_digests(progress.task(task), &items, |digest| visit(&mut state, digest))?;
    Ok(state)
}

/// Whether the digests were those of the listing.
fn stream(
    task: ProgressTask<'_>,
    source: &dyn ReadAt,
    &Listing { count, root, .. }: &Listing,
    mut visit: impl FnMut(&Hash),
) -> Result<bool, Error> {
    if count.checked_mul(DIGEST_LEN) != Some(source.size()) {
        return Ok(false);
    }
    let (mut tree, mut buffer) = (Frontier::new(), Vec::new());
    while tree.len() < count {
        task(tree.len(), count);
        buffer.resize((count - tree.len()).min(DIGESTS_PER_READ) as usize, Hash::default());
        source.read_at(tree.len() * DIGEST_LEN, buffer.as_flattened_mut())?;
        for digest in &buffer {
            tree.push(*digest);
            visit(digest);
        }
    }
    task(count, count);
    Ok(tree.root() == root)
}
