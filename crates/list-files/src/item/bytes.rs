use super::text::steers;
use super::{ItemType, Parsed};

/// How password crackers spell what is not text.
const HEX_MARK: &str = "$HEX[";

pub(super) fn parse(value: &str, bytes: &mut Vec<u8>) -> Parsed {
    bytes.extend_from_slice(value.as_bytes());
    if value.contains('\n') { Err("it holds a line feed") } else { Ok(()) }
}

pub(super) fn is_item(item: &[u8]) -> bool {
    (1..=ItemType::Bytes.max_length()).contains(&item.len()) && !item.contains(&b'\n')
}

/// No two items share a text, since one that starts with the mark is spelt in hex too.
pub(super) fn text(item: &[u8]) -> Option<String> {
    is_item(item).then(|| match str::from_utf8(item) {
        Ok(text) if !text.contains(steers) && !text.starts_with(HEX_MARK) => text.to_owned(),
        _ => format!("{HEX_MARK}{}]", hex::encode(item)),
    })
}
