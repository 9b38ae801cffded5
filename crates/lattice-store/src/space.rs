//! Room on a disk, on the systems that have one.

use std::fs::File;
use std::io;
use std::path::Path;

pub(crate) fn available(path: &Path) -> io::Result<u64> {
    cfg_select! {
        any(unix, windows) => { fs4::available_space(path) }
        _ => { unsupported(path) }
    }
}

pub(crate) fn allocate(file: &File, len: u64) -> io::Result<()> {
    cfg_select! {
        any(unix, windows) => { fs4::FileExt::allocate(file, len) }
        _ => { unsupported((file, len)) }
    }
}

#[cfg(not(any(unix, windows)))]
fn unsupported<A, T>(_arguments: A) -> io::Result<T> {
    Err(io::ErrorKind::Unsupported.into())
}
