use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use super::{RosterError, RosterErrorKind, redacted};

/// A host name or IP address, and a port: `node.example.org:7000`, `192.0.2.1:7000` or
/// `[2001:db8::1]:7000`. Each address has one spelling, so that rosters compare by their meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address(String);

impl Address {
    /// As text, which is what resolvers take.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self(address.to_string())
    }
}

impl FromStr for Address {
    type Err = RosterError;

    fn from_str(text: &str) -> Result<Self, RosterError> {
        let text = text.trim();
        let refuse =
            |why| RosterError::from(RosterErrorKind::Address { address: redacted(text), why });
        if text.contains("//") {
            return Err(refuse("is a URL; give only host:port"));
        }
        let (host, port) = text
            .rsplit_once(':')
            .filter(|_| !text.ends_with(']'))
            .ok_or_else(|| refuse("needs a port, as in host:7000"))?;
        let port = port.parse::<u16>().ok().filter(|&port| port > 0);
        if let (Ok(address), Some(_)) = (text.parse::<SocketAddr>(), port) {
            return Ok(address.into());
        }
        if host.contains(':') && !host.starts_with('[') {
            return Err(refuse("needs brackets and a port, as in [::1]:7000"));
        }
        let port = port.ok_or_else(|| refuse("needs a port from 1 to 65535"))?;
        if !is_host_name(host) && host.parse::<Ipv4Addr>().is_err() {
            return Err(refuse("has neither an IP address nor a host name in ASCII"));
        }
        Ok(Self(format!("{}:{port}", host.to_ascii_lowercase())))
    }
}

/// Resolvers read `10.1` and `010.0.0.1` as addresses that their writer may not have meant, so the
/// last label may not be a number.
fn is_host_name(host: &str) -> bool {
    let labels = || host.strip_suffix('.').unwrap_or(host).split('.');
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let numeric = |label: &str| {
        label.bytes().all(|byte| byte.is_ascii_digit())
            || label.to_ascii_lowercase().starts_with("0x")
    };
    host.len() <= 254
        && labels().all(|label| (1..=63).contains(&label.len()) && label.bytes().all(allowed))
        && !labels().next_back().is_some_and(numeric)
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
