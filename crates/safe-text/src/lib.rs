//! Keeps a stranger's text from steering the terminal or spreadsheet that shows it.
//!
//! ```
//! assert_eq!(safe_text::printable("Seán\x1b[2J"), r"Seán\u{1b}[2J");
//! ```

#![forbid(unsafe_code)]

mod terminal;

pub use terminal::{is_unseen, printable};
