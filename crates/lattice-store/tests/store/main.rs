//! The public API, on a real file system.

mod compaction;
mod directories;
mod files;
mod ledger;
mod leftovers;
mod reading;
mod sealed;
mod support;
