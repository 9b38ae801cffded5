//! Reads of bounded size, into buffers that are wiped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use lattice_wire::Message;
use zeroize::Zeroizing;

use crate::Sealed;
use crate::error::{At, Error, ErrorKind};

/// The least room that a read starts with. It exceeds the buffer of standard input, which would
/// otherwise keep an unwiped copy of what passes through it.
const FIRST_CAPACITY: usize = 16 * 1024;

/// Reads a whole file, pipe or device of at most `limit` bytes.
pub fn read_file(path: impl AsRef<Path>, limit: usize) -> Result<Zeroizing<Vec<u8>>, Error> {
    let path = path.as_ref();
    let file = File::open(path).at(path)?;
    let metadata = file.metadata().at(path)?;
    let expected = if metadata.is_file() { metadata.len() } else { 0 };
    match usize::try_from(expected) {
        Ok(expected) if expected <= limit => read_expecting(file, expected, limit).at(path),
        _ => Err(ErrorKind::TooLarge { limit }).at(path),
    }
}

/// Reads a source to its end, and refuses more than `limit` bytes.
pub fn read_bounded(source: impl Read, limit: usize) -> Result<Zeroizing<Vec<u8>>, Error> {
    read_expecting(source, 0, limit)
}

fn read_expecting(
    mut source: impl Read,
    expected: usize,
    limit: usize,
) -> Result<Zeroizing<Vec<u8>>, Error> {
    // One spare byte tells the end of the source from a source that goes on.
    let mut buffer = Zeroizing::new(vec![0; expected.saturating_add(1).max(FIRST_CAPACITY)]);
    let mut filled = 0;
    loop {
        match source.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
        if filled > limit {
            return Err(ErrorKind::TooLarge { limit }.into());
        }
        if filled == buffer.len() {
            // `Vec` would free the old block without wiping it.
            let mut larger = vec![0; filled.saturating_mul(2).min(limit.saturating_add(1))];
            larger[..filled].copy_from_slice(&buffer);
            buffer = Zeroizing::new(larger);
        }
    }
    buffer.truncate(filled);
    Ok(buffer)
}

/// Reads a key or message from a file of at most `limit` bytes.
pub fn read_message<M: Message>(path: impl AsRef<Path>, limit: usize) -> Result<M, Error> {
    let path = path.as_ref();
    M::from_bytes(&read_file(path, limit)?).at(path)
}

/// Reads a secret of at most `limit` bytes that may be [`Sealed`]. Only then is `passphrase` called.
pub fn read_secret<M: Message, P: AsRef<[u8]>, E: From<Error>>(
    path: impl AsRef<Path>,
    limit: usize,
    passphrase: impl FnOnce() -> Result<P, E>,
) -> Result<M, E> {
    let path = path.as_ref();
    let mut bytes = read_file(path, limit.saturating_add(Sealed::OVERHEAD))?;
    if Sealed::is_sealed(&bytes) {
        let sealed = Sealed::from_bytes(&bytes).at(path)?;
        bytes = sealed.open(passphrase()?.as_ref()).at(path)?;
    }
    if bytes.len() > limit {
        return Err(Error::from(ErrorKind::TooLarge { limit }).at(path).into());
    }
    Ok(M::from_bytes(&bytes).at(path)?)
}
