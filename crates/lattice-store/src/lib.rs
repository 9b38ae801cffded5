//! What every Latticework protocol keeps on disk, and how.
//!
//! | Need | Item |
//! |---|---|
//! | Write a file wholly or not at all | [`create_file`], [`replace_file`], [`AtomicFile`] |
//! | Write a key pair, or neither half | [`create_pair`] |
//! | Fill a directory wholly or not at all | [`AtomicDir`] |
//! | Leave nothing behind after an interrupt | [`ScratchDir`], [`discard_unfinished`] |
//! | Read a secret of bounded size | [`read_file`], [`read_message`], [`read_bounded`] |
//! | Make, lock or measure a directory | [`create_dir`], [`DirLock`], [`available_space`] |
//! | Keep a secret under a passphrase | [`Sealed`], [`read_secret`] |
//! | Do something once, or a counted number of times | [`Ledger`], [`FileLedger`], [`MemoryLedger`] |
//!
//! ```
//! use lattice_store::{Access, ErrorKind, FileLedger, Ledger, Slot, create_file};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let state = scratch.path();
//! create_file(state.join("mix.key"), b"a secret key", Access::Owner)?;
//! assert!(create_file(state.join("mix.key"), b"another", Access::Owner).is_err());
//!
//! // This key may only ever see one input, whatever crashes in between.
//! let input = Slot::new("example mixer input", &[b"election 7"]);
//! FileLedger::create(state.join("ledger"))?.bind(&input, b"list A")?;
//!
//! let mut after_restart = FileLedger::open(state.join("ledger"))?;
//! after_restart.bind(&input, b"list A")?;
//! let refusal = after_restart.bind(&input, b"list B").unwrap_err();
//! assert!(matches!(refusal.kind(), ErrorKind::BoundToAnother));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod directory;
mod error;
mod ledger;
mod read;
mod sealed;
mod space;
mod staged;
mod temporary;
mod write;

pub use access::Access;
pub use directory::{
    DirLock, available_space, create_dir, is_litter, list_dir, parent_of, require_modes, sync_dir,
};
pub use error::{Error, ErrorKind};
pub use lattice_wire::system_rng;
pub use ledger::{
    FileLedger, Ledger, MAX_VALUE_LEN, MemoryLedger, Reservation, Slot, budget_units,
};
pub use rand_core;
pub use read::{read_bounded, read_file, read_message, read_secret};
pub use sealed::{Cost, Sealed};
pub use staged::{AtomicDir, ScratchDir};
pub use temporary::discard_unfinished;
pub use write::{AtomicFile, create_file, create_pair, replace_file};
pub use zeroize::Zeroizing;
