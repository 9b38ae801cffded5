use idna::uts46::{AsciiDenyList, DnsLength, Hyphens, Uts46, verify_dns_length};

use super::Parsed;

/// All punctuation but the dot, the hyphen and the underscore, which real host names have.
const DENIED: AsciiDenyList = AsciiDenyList::new(true, "!\"#$%&'()*+,/:;<=>?@[\\]^`{|}~");
/// Longer than any spelling of a valid name. Normalising costs more than linear time.
const MAX_SPELLING_BYTES: usize = 4096;
const BAD_LENGTH: &str = "a label must have 1 to 63 bytes, and the name at most 253";

pub(super) fn parse(value: &str, bytes: &mut Vec<u8>) -> Parsed {
    if value.len() > MAX_SPELLING_BYTES {
        return Err(BAD_LENGTH);
    }
    let ascii = Uts46::new().to_ascii(value.as_bytes(), DENIED, Hyphens::Allow, DnsLength::Ignore);
    let ascii = ascii.map_err(|_| match value {
        _ if value.contains("://") => "it is a URL",
        _ if value.contains(['*', '|', '^']) => "it is a wildcard or a filter rule",
        _ => "it has a character that no name may have there",
    })?;
    let name = ascii.strip_suffix('.').unwrap_or(&ascii);
    match name.rsplit_once('.') {
        None => return Err("it has no dot"),
        _ if !verify_dns_length(name, false) => return Err(BAD_LENGTH),
        Some((_, last)) if last.bytes().all(|byte| byte.is_ascii_digit()) => {
            return Err("it ends in a number, as an IP address does");
        }
        Some(_) => bytes.extend_from_slice(name.as_bytes()),
    }
    Ok(())
}
