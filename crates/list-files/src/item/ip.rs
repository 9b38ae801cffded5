use std::net::{IpAddr, Ipv4Addr};
use std::str::FromStr;

use super::Fault;
use crate::{Error, ErrorKind, Remedy};

/// The spellings of an IP address that are refused by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Addresses {
    /// Read `192.0.2.1:443` and `[2001:db8::1]:443` as their addresses.
    pub drop_ports: bool,
    /// Read `192.000.002.010` as decimal, although some programs read it as octal.
    pub zero_padded: bool,
    /// What `192.0.2.9/24` means.
    pub host_bits: Option<HostBits>,
}

/// What a block with host bits set, such as `192.0.2.9/24`, stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostBits {
    /// The whole block, `192.0.2.0/24`.
    Block,
    /// The one address, `192.0.2.9`.
    Address,
}

impl FromStr for HostBits {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "block" => Ok(Self::Block),
            "address" => Ok(Self::Address),
            _ => Err(Error::new(ErrorKind::Options, "expected block or address")),
        }
    }
}

/// A block of one address is that address, or its spelling would tell two holders apart.
pub(super) fn parse(value: &str, addresses: Addresses, bytes: &mut Vec<u8>) -> Result<(), Fault> {
    let (address, prefix) =
        value.split_once('/').map_or((value, None), |(left, right)| (left, Some(right)));
    let start = bytes.len();
    match address.parse().or_else(|_| doubtful(address, prefix.is_some(), addresses))? {
        IpAddr::V4(address) => bytes.extend(address.octets()),
        IpAddr::V6(address) => bytes.extend(address.octets()),
    }
    let bits = 8 * (bytes.len() - start) as u32;
    let length = prefix.map_or(Some(bits), |prefix| prefix_length(prefix, bits));
    let length = length.ok_or("after the / comes a length up to 32 or 128, or a netmask")?;
    if length == bits {
        return Ok(());
    }
    let masks = (0..).step_by(8).map(|bit| (0xff00_u16 >> length.saturating_sub(bit).min(8)) as u8);
    if bytes[start..].iter().zip(masks.clone()).any(|(byte, mask)| byte & !mask != 0) {
        let reason = "has host bits set, so it may mean one address or the whole block";
        match addresses.host_bits.ok_or(Fault(reason, Some(Remedy::HostBits)))? {
            HostBits::Address => return Ok(()),
            HostBits::Block => bytes[start..].iter_mut().zip(masks).for_each(|(b, m)| *b &= m),
        }
    }
    bytes.push(length as u8);
    Ok(())
}

fn prefix_length(prefix: &str, bits: u32) -> Option<u32> {
    if prefix.bytes().all(|byte| byte.is_ascii_digit()) {
        return prefix.parse().ok().filter(|&length| length <= bits);
    }
    let mask = prefix.parse::<Ipv4Addr>().ok()?.to_bits();
    (bits == 32 && mask.leading_ones() == mask.count_ones()).then_some(mask.count_ones())
}

/// Reads an address with a port or leading zeros, if the user has said to.
fn doubtful(text: &str, has_prefix: bool, addresses: Addresses) -> Result<IpAddr, Fault> {
    let host = without_port(text).filter(|_| !has_prefix);
    let bare = host.unwrap_or(text);
    let plain = bare.parse().ok();
    let address = plain.or_else(|| zero_padded(bare)).ok_or_else(|| fault_of(text))?;
    if host.is_some() && !addresses.drop_ports {
        Err(Fault("it has a port", Some(Remedy::DropPorts)))
    } else if plain.is_none() && !addresses.zero_padded {
        let reason = "a leading zero is octal to some programs, and decimal to others";
        Err(Fault(reason, Some(Remedy::ZeroPadded)))
    } else {
        Ok(address)
    }
}

fn without_port(text: &str) -> Option<&str> {
    let (host, port) = text.rsplit_once(':')?;
    decimal::<u16>(port)?;
    match host.strip_prefix('[') {
        Some(inside) => inside.strip_suffix(']'),
        None => Some(host).filter(|host| !host.contains(':')),
    }
}

fn zero_padded(text: &str) -> Option<IpAddr> {
    let (mut parts, mut octets) = (text.split('.'), [0; 4]);
    for octet in &mut octets {
        *octet = decimal(parts.next().filter(|part| part.len() <= 3)?)?;
    }
    parts.next().is_none().then_some(octets.into())
}

/// `parse` alone would take a plus sign.
fn decimal<T: FromStr>(digits: &str) -> Option<T> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

fn fault_of(text: &str) -> &'static str {
    if text.split_once('-').is_some_and(|(start, _)| start.parse::<IpAddr>().is_ok()) {
        "it is a range; write it as CIDR blocks"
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
