//! Reads text as people save it, in bounded memory. `ballot-files` and `list-files` stand on it.
//!
//! ```
//! use text_files::{Lines, Rows};
//!
//! let saved = &b"name;town\r\n\r\n\"Lee; Jo\";Orl\xe9ans\r\n"[..];
//! let mut rows = Rows::detect(&mut Lines::new(saved, None)?);
//! let mut lines = Lines::new(saved, None)?;
//! assert_eq!(rows.advance_to_data(&mut lines)?, Some(1));
//! assert_eq!(rows.advance_to_data(&mut lines)?, Some(3));
//! assert_eq!((rows.cell(0), rows.cell(1)), ("Lee; Jo", "Orléans"));
//! # Ok::<(), text_files::Error>(())
//! ```

#![forbid(unsafe_code)]

mod encoding;
mod error;
mod lines;
mod quoting;
mod rows;
mod words;

pub use encoding::Encoding;
pub use error::{Error, ErrorKind, FormatErrorKind};
pub use lines::Lines;
pub use quoting::{excerpt, excerpts, take_quoted};
pub use rows::{DELIMITERS, Rows};
pub use words::{heading_key, is_one_of};

/// The longest line or CSV row, in bytes of UTF-8.
pub const MAX_LINE_LEN: usize = 4 << 20;
