//! Keeps a stranger's text from steering the terminal or spreadsheet that shows it.
//!
//! ```
//! assert_eq!(safe_text::printable("Seán\x1b[2J"), r"Seán\u{1b}[2J");
//! assert_eq!(safe_text::csv_cell("=1+1"), "'=1+1");
//! assert_eq!(safe_text::csv_cell(" =1"), "' =1");
//! ```

#![forbid(unsafe_code)]

mod spreadsheet;
mod terminal;

pub use spreadsheet::{csv_cell, guard_formulas, in_quotes, unguard_formulas};
pub use terminal::{is_unseen, printable, revealing};
