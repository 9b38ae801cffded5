//! One party in a process of its own.
//!
//! [`ShareFile`] keeps its share and ledger on disk, whatever carries its messages. With the `net`
//! feature, `Driver` carries them over `lattice-net`.

#[cfg(feature = "net")]
mod driver;
mod share_file;

#[cfg(feature = "net")]
pub use driver::*;
pub use share_file::{ShareFile, SigningLedger};
