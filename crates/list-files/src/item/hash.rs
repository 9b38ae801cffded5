use super::Parsed;

pub(super) fn parse(value: &str, bytes: &mut Vec<u8>) -> Parsed {
    let digits = value.strip_prefix("0x").or(value.strip_prefix("0X")).unwrap_or(value);
    if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err("it has more than hex digits");
    } else if !(8..=128).contains(&digits.len()) {
        return Err("it must have from 8 to 128 hex digits");
    }
    let start = bytes.len();
    bytes.resize(start + digits.len() / 2, 0);
    hex::decode_to_slice(digits, &mut bytes[start..]).map_err(|_| "it has an odd number of digits")
}
