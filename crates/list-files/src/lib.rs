//! Reads blocklists, hosts files, CSV columns and JSON lines into canonical items.
//!
//! Two people who list the same thing get the same bytes, however they spelt it.
//!
//! ```
//! use list_files::{ItemType, List, Options};
//!
//! let hosts = "127.0.0.1 localhost\r\n0.0.0.0 Ads.Example.COM. bücher.example # two\r\nads.example.com\r\n";
//! let list = List::read("hosts", hosts.as_bytes(), &Options::new(ItemType::Domain))?;
//! let names: Vec<String> = list.iter().filter_map(|item| ItemType::Domain.text(item)).collect();
//! assert_eq!(names, ["ads.example.com", "xn--bcher-kva.example"]);
//!
//! // Bytes from elsewhere become text only if they are canonical.
//! assert_eq!(ItemType::Domain.text(b"ads.example\n\x1b[2J"), None);
//! # Ok::<(), list_files::Error>(())
//! ```
//!
//! | Need | Item |
//! |---|---|
//! | A file's distinct items | [`List`] |
//! | Each item as it is read, with its line | [`Reader`] |
//! | One value to bytes, and back | [`ItemType::canonical`], [`ItemType::text`] |
//! | A file of one item a line, from bytes that anyone may have chosen | [`ItemType::line`] |

#![forbid(unsafe_code)]

mod error;
mod form;
mod item;
mod list;
mod options;
mod reader;
mod reading;
mod rule;
mod summary;
mod text;

pub use error::{Error, ErrorKind, Remedy};
pub use item::{Addresses, HostBits, ItemType};
pub use list::List;
pub use options::{Column, Filter, Options};
pub use reader::{Item, Reader};
pub use summary::{Note, NoteKind, Summary};
pub use text_files::{Encoding, MAX_LINE_LEN};

/// The most distinct items in a [`List`].
pub const MAX_ITEMS: usize = 10 << 20;
/// The most distinct names that a file may allow, or give a real address.
pub const MAX_EXCEPTIONS: usize = 1 << 18;
/// The most lines in a row without a new item. Each further name on a line counts as one more.
pub const MAX_IDLE_LINES: u64 = 10_000_000;
/// The most bytes in a row without a new item.
pub const MAX_IDLE_BYTES: u64 = 1 << 30;
