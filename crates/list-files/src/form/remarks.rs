//! The cells beside an item, which may say that it is not what it seems.

use text_files::{excerpt, is_one_of};

use crate::ItemType;
use crate::error::{Remedy, Result, ambiguous};
use crate::reading::Reading;
use crate::text::trim;

const ALLOW_WORDS: [&str; 8] = [
    "allow",
    "allowed",
    "allowlist",
    "allowlisted",
    "passthru",
    "permit",
    "whitelist",
    "whitelisted",
];
const FILE_WORDS: [&str; 6] =
    ["file", "file name", "file-name", "file_name", "filename", "filepath"];

/// Refuses a row whose other cells allow its item, call it a file, or give it a prefix length.
pub(crate) fn check(
    value: &str,
    others: impl Iterator<Item = impl AsRef<str>>,
    reading: &mut Reading,
) -> Result<()> {
    let item_type = reading.options.item_type;
    if reading.options.all_rows || item_type == ItemType::Text {
        return Ok(());
    }
    for cell in others {
        let cell = cell.as_ref().trim_ascii();
        let doubt = match cell.as_bytes().first() {
            Some(b'0'..=b'9' | b'/') if item_type == ItemType::Ip => {
                is_length(trim(value), cell, reading)
                    .then_some("it may be a block, which needs a `/`")
            }
            Some(b'A'..) if is_one_of(cell, &ALLOW_WORDS) => Some("the row may allow it"),
            Some(b'A'..) if item_type == ItemType::Domain => {
                is_one_of(cell, &FILE_WORDS).then_some("it may be the name of a file")
            }
            _ => None,
        };
        if let Some(doubt) = doubt.filter(|_| reading.options.accepts(trim(value))) {
            let cause = format!("{} stands beside {}, so {doubt}", excerpt(value), excerpt(cell));
            return Err(ambiguous(cause, Remedy::Filters));
        }
    }
    Ok(())
}

/// Whether the cell starts with a length or a netmask at which the address starts a block.
fn is_length(address: &str, cell: &str, reading: &mut Reading) -> bool {
    // A count fits by chance, so among counts only an address that looks like a network is doubted.
    if reading.has_counts && !address.ends_with(".0") && !address.ends_with("::") {
        return false;
    }
    let length = cell.trim_start_matches('/').split(' ').next().unwrap_or(cell);
    if length.parse::<u8>().is_err() && !length.starts_with("255.") {
        return false;
    }
    let item = ItemType::Ip.canonical(&format!("{address}/{length}"));
    reading.has_counts |= item.is_err();
    // A block has one byte more than its address.
    item.is_ok_and(|item| matches!(item.len(), 5 | 17))
}
