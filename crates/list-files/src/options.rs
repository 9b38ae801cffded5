//! What a caller tells the reader.

use std::num::NonZeroUsize;
use std::str::FromStr;

use crate::{Encoding, Error, ErrorKind, ItemType, MAX_ITEMS};

/// How to read a list.
///
/// ```
/// let mut options = list_files::Options::new("email".parse()?);
/// options.column = Some("Address".parse()?);
/// options.skip_invalid = true;
/// # Ok::<(), list_files::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What the items are.
    pub item_type: ItemType,
    /// Read the file as CSV, and take this column.
    pub column: Option<Column>,
    /// The encoding of a file that has no byte-order mark.
    pub encoding: Option<Encoding>,
    /// Count the lines that are not of the type, instead of refusing the file.
    pub skip_invalid: bool,
    /// For [`ItemType::Text`], read lines that start with `# ` as items.
    pub keep_comments: bool,
    /// The most bytes in a canonical item. [`ItemType::max_length`] is the default and the cap.
    pub max_length: usize,
    /// The most distinct items in a [`List`](crate::List). [`MAX_ITEMS`] is the default and the cap.
    pub max_items: usize,
}

impl Options {
    /// For a file of lines, in which every line must be right.
    pub fn new(item_type: ItemType) -> Self {
        Self {
            item_type,
            column: None,
            encoding: None,
            skip_invalid: false,
            keep_comments: false,
            max_length: item_type.max_length(),
            max_items: MAX_ITEMS,
        }
    }
}

/// A column of a CSV file. Digits parse as a number, and anything else as a name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Column {
    /// The one with this heading, in any letter case.
    Name(String),
    /// The one at this place, counted from 1.
    Number(NonZeroUsize),
}

impl FromStr for Column {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        if !text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(Self::Name(text.to_owned()));
        }
        let cause = "a column is a heading, or a number from 1";
        text.parse().map(Self::Number).map_err(|_| Error::new(ErrorKind::Options, cause))
    }
}
