//! The `address`, `server` and `local` lines of dnsmasq's configuration.

use super::hosts::is_sink;
use super::{REAL_ADDRESS, Reach, Rule};

/// Reads the likes of `address=/a.example/b.example/0.0.0.0`.
pub(super) fn read(line: &str) -> Option<Rule<'_>> {
    let (option, value) = line.split_once('=')?;
    let (names, target) = value.trim_start().strip_prefix('/')?.rsplit_once('/')?;
    let (blocks, reason) = match option.trim_end() {
        _ if names.is_empty() || names.contains(char::is_whitespace) => return None,
        // `#` is the null address here, but the usual servers below.
        "address" => (matches!(target, "" | "#"), REAL_ADDRESS),
        "server" | "local" => {
            (target.is_empty(), "sends a name to a server, and does not block it")
        }
        _ => return None,
    };
    let names: Vec<&str> =
        names.split('/').map(|name| name.strip_prefix('.').unwrap_or(name)).collect();
    let names = names.join(" ").into();
    // A server on loopback is a real one, such as a local resolver.
    Some(if blocks || (option.starts_with("address") && target.parse().is_ok_and(is_sink)) {
        Rule::Blocks(names)
    } else {
        // The most specific line wins, so names under these may still be blocked.
        Rule::Allows(names, Reach::Name, reason)
    })
}
