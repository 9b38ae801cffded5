//! The proxy of the environment.
//!
//! `Proxy::try_from_env` passes over a value that it cannot parse, and looks the board's name up
//! on this machine for `socks4` and `socks5`. Either would unmask a voter.

use std::env;

use ureq::Proxy;
use ureq::http::Uri;

use crate::UsageError;
use crate::protocol::is_loopback;

/// The first that is set serves for both HTTP and HTTPS.
const VARIABLES: [&str; 6] =
    ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
const EXCEPTIONS: [&str; 2] = ["NO_PROXY", "no_proxy"];

/// The proxy through which to reach this board, with the variable that names it.
pub(super) fn for_board(board: &Uri) -> Result<Option<(&'static str, Proxy)>, UsageError> {
    let is_far = !board.host().is_some_and(is_loopback);
    let Some((variable, value)) = first_set(&VARIABLES).filter(|_| is_far) else { return Ok(None) };
    let exceptions = first_set(&EXCEPTIONS).unwrap_or_default().1;
    let proxy = parse(&value, &exceptions).ok_or(UsageError::Proxy { variable })?;
    Ok((!proxy.is_no_proxy(board)).then_some((variable, proxy)))
}

fn first_set(variables: &[&'static str]) -> Option<(&'static str, String)> {
    variables.iter().find_map(|&variable| {
        let value = env::var_os(variable)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some((variable, value))
    })
}

fn parse(url: &str, exceptions: &str) -> Option<Proxy> {
    let given = Proxy::new(url).ok().filter(|given| has_host_and_sound_port(given.uri()))?;
    let mut proxy = Proxy::builder(given.protocol()).host(given.host()).port(given.port());
    if let Some(username) = given.username() {
        proxy = proxy.username(username).password(given.password().unwrap_or_default());
    }
    let proxy = exceptions.split(',').fold(proxy, |proxy, host| proxy.no_proxy(host.trim()));
    proxy.resolve_target(false).build().ok()
}

/// A [`Uri`] takes a port that is no number for none at all.
pub(super) fn has_host_and_sound_port(uri: &Uri) -> bool {
    uri.authority().is_some_and(|authority| {
        let host = authority.host();
        !host.is_empty() && (authority.as_str().ends_with(host) || authority.port_u16().is_some())
    })
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_mistyped_port_does_not_become_the_default() {
        assert_eq!(parse("socks5://[::1]:9050", "").unwrap().port(), 9050);
        for url in ["socks5://localhost:90500", "socks5://localhost:9o50", "socks5://:9050"] {
            assert!(parse(url, "").is_none(), "{url}");
        }
    }
}
