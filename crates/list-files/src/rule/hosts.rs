//! Entries of a hosts file.

use std::net::{IpAddr, Ipv4Addr};

use text_files::is_one_of;

use super::{REAL_ADDRESS, Reach, Rule};
use crate::ItemType;
use crate::text::trim;

/// What systems put in every hosts file, and published lists copy.
const BOILERPLATE: [&str; 17] = [
    "0.0.0.0",
    "broadcasthost",
    "ip6-allhosts",
    "ip6-allnodes",
    "ip6-allrouters",
    "ip6-localhost",
    "ip6-localnet",
    "ip6-loopback",
    "ip6-mcastprefix",
    "local",
    "localhost",
    "localhost.localdomain",
    "localhost4",
    "localhost4.localdomain4",
    "localhost6",
    "localhost6.localdomain6",
    "loopback",
];
/// Where Debian and its kin put the machine's own name.
const OWN_NAME: Ipv4Addr = Ipv4Addr::new(127, 0, 1, 1);

pub(super) fn read(line: &str) -> Option<Rule<'_>> {
    let (address, names) = entry(line)?;
    Some(if is_sink(address) {
        Rule::Blocks(names.into())
    } else if names.split_whitespace().all(is_boilerplate) {
        Rule::Nothing
    } else {
        Rule::Allows(names.into(), Reach::Name, REAL_ADDRESS)
    })
}

/// Whether a line is surely a blocklist's entry, and not an address with a remark.
pub(crate) fn blocks_names(line: &str) -> bool {
    let is_name = |text| is_boilerplate(text) || ItemType::Domain.accepts(text);
    (line.starts_with(['0', ':']) || line.starts_with("127."))
        && entry(line)
            .is_some_and(|(to, names)| is_sink(to) && names.split_whitespace().all(is_name))
}

pub(crate) fn is_boilerplate(name: &str) -> bool {
    is_one_of(name.strip_suffix('.').unwrap_or(name), &BOILERPLATE)
}

/// Whether giving a name this address blocks it.
pub(super) fn is_sink(address: IpAddr) -> bool {
    address.is_unspecified() || (address.is_loopback() && address != OWN_NAME)
}

/// The address and the names, if the line starts with an address and has more.
fn entry(line: &str) -> Option<(IpAddr, &str)> {
    let (first, rest) = line.split_once(char::is_whitespace)?;
    let address = first.split('%').next()?.parse().ok()?;
    let names = trim(rest.split(['#', ';']).next()?);
    (!names.is_empty()).then_some((address, names))
}
