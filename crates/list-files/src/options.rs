//! What a caller tells the reader.

use std::num::NonZeroUsize;
use std::str::FromStr;

use crate::text::trim;
use crate::{Addresses, Encoding, Error, ErrorKind, HostBits, ItemType, MAX_ITEMS, Remedy};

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
    /// Take this column of a CSV file, or this member of JSON lines.
    pub column: Option<Column>,
    /// Take only the rows that pass all of these. They need a `column`.
    pub filters: Vec<Filter>,
    /// Take every row, even if its other cells, or AdBlock rules around it, put it in doubt.
    pub all_rows: bool,
    /// For [`ItemType::Ip`], what the doubtful spellings mean.
    pub addresses: Addresses,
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
            filters: Vec::new(),
            all_rows: false,
            addresses: Addresses::default(),
            encoding: None,
            skip_invalid: false,
            keep_comments: false,
            max_length: item_type.max_length(),
            max_items: MAX_ITEMS,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let decodes = self.column.is_some() || self.encoding.is_some();
        if self.item_type == ItemType::Bytes && (decodes || !self.filters.is_empty()) {
            let cause = "the type bytes keeps whole lines, so it takes no column and no encoding";
            Err(Error::new(ErrorKind::Options, cause))
        } else if self.column.is_none() && !self.filters.is_empty() {
            let cause = "rows can be chosen only once the items' column is";
            Err(Error::new(ErrorKind::Options, cause).settled_by([Remedy::Column]))
        } else {
            Ok(())
        }
    }

    /// Whether a value is of the type, even if its host bits are still in doubt.
    pub(crate) fn accepts(&self, value: &str) -> bool {
        let addresses = Addresses { host_bits: Some(HostBits::Block), ..self.addresses };
        self.item_type.accepts_with(value, addresses)
    }
}

/// Passes the rows whose cell in a column is one of some values, in any letter case.
///
/// It is parsed from the likes of `type=domain,hostname`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub(crate) column: Column,
    values: Vec<String>,
}

impl Filter {
    pub(crate) fn passes(&self, cell: &str) -> bool {
        let cell = trim(cell).chars().flat_map(char::to_lowercase);
        self.values.iter().any(|value| value.chars().flat_map(char::to_lowercase).eq(cell.clone()))
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let cause = "expected a column and its values, as in type=domain,hostname";
        let (column, values) =
            text.split_once('=').ok_or_else(|| Error::new(ErrorKind::Options, cause))?;
        let values = values.split(',').map(|value| trim(value).to_owned()).collect();
        Ok(Self { column: column.parse()?, values })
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
