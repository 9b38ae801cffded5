use std::net::{IpAddr, Ipv4Addr};

use super::Parsed;

/// A block of one address is that address, or its spelling would tell two holders apart.
pub(super) fn parse(value: &str, bytes: &mut Vec<u8>) -> Parsed {
    let (address, prefix) =
        value.split_once('/').map_or((value, None), |(left, right)| (left, Some(right)));
    let start = bytes.len();
    match address.parse().map_err(|_| fault_of(address))? {
        IpAddr::V4(address) => bytes.extend(address.octets()),
        IpAddr::V6(address) => bytes.extend(address.octets()),
    }
    let bits = 8 * (bytes.len() - start) as u32;
    let length = prefix.map_or(Some(bits), |prefix| prefix_length(prefix, bits));
    let length = length.ok_or("after the / comes a length up to 32 or 128, or a netmask")?;
    if length < bits {
        for (byte, first_bit) in bytes[start..].iter_mut().zip((0..).step_by(8)) {
            *byte &= (0xff00_u16 >> length.saturating_sub(first_bit).min(8)) as u8;
        }
        bytes.push(length as u8);
    }
    Ok(())
}

fn prefix_length(prefix: &str, bits: u32) -> Option<u32> {
    if prefix.bytes().all(|byte| byte.is_ascii_digit()) {
        return prefix.parse().ok().filter(|&length| length <= bits);
    }
    let mask = prefix.parse::<Ipv4Addr>().ok()?.to_bits();
    (bits == 32 && mask.leading_ones() == mask.count_ones()).then_some(mask.count_ones())
}

fn fault_of(address: &str) -> &'static str {
    let starts_as_address =
        |mark| address.split_once(mark).is_some_and(|(start, _)| start.parse::<IpAddr>().is_ok());
    if starts_as_address('-') {
        "it is a range; write it as CIDR blocks"
    } else if starts_as_address(':') || address.starts_with('[') {
        "it has a port or brackets"
    } else if address.split('.').any(|part| part.len() > 1 && part.starts_with('0'))
        && !address.contains(':')
    {
        "a leading zero is octal to some programs, and decimal to others"
    } else {
        "expected the likes of 192.0.2.1, 192.0.2.0/24 or 2001:db8::/32"
    }
}

pub(super) fn text(item: &[u8]) -> Option<String> {
    let (address, prefix) = match item.first_chunk::<16>() {
        Some(&octets) => (IpAddr::from(octets), &item[16..]),
        None => (IpAddr::from(*item.first_chunk::<4>()?), &item[4..]),
    };
    match prefix {
        [] => Some(address.to_string()),
        [length] => Some(format!("{address}/{length}")),
        _ => None,
    }
}
