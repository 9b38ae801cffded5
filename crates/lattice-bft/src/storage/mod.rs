//! Where a replica keeps its files: a directory, or memory that can crash.

mod directory;
mod memory;

pub use directory::Directory;
use lattice_store::{Error, Zeroizing};
pub use memory::Memory;

/// Named files. Each change is on stable storage when its call returns.
///
/// A name is `file` or `folder/file`. The log owns the folder `log`, and an application may keep
/// its own files beside it, so that a simulated crash meets its writes too.
pub trait Storage: Send + Sync {
    /// The whole file, if it exists.
    fn read(&self, name: &str) -> Result<Option<Zeroizing<Vec<u8>>>, Error>;

    /// Up to `len` bytes from `offset`: fewer only where the file ends.
    fn read_range(&self, name: &str, offset: u64, len: usize) -> Result<Vec<u8>, Error>;

    /// Makes or replaces a file. A crash leaves the old or the new.
    fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error>;

    /// As [`write`](Self::write), but fails if anyone but its owner could read the secret.
    fn write_secret(&self, name: &str, bytes: &[u8]) -> Result<(), Error>;

    /// Adds to a file that exists. A crash may leave a part of the bytes.
    fn append(&self, name: &str, bytes: &[u8]) -> Result<(), Error>;

    /// Cuts a file that exists to this length.
    fn truncate(&self, name: &str, len: u64) -> Result<(), Error>;

    /// Removes a file, if it exists.
    fn remove(&self, name: &str) -> Result<(), Error>;

    /// The files in a folder, without the folder's name, in order. The top is `""`.
    fn list(&self, folder: &str) -> Result<Vec<String>, Error>;
}
