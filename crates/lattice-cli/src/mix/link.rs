//! The links that open the booth: a voter's, and the public page's.

use std::fmt::Display;

use tripwire_mixnet::Fingerprint;
use tripwire_mixnet::net::Location;
use url::{Host, Url};

use crate::failure::Failure;

#[derive(clap::Args)]
pub(super) struct Flags {
    /// Where the booth's page is served. Each voter then gets a link to it
    #[arg(long, value_name = "URL")]
    pub(super) booth: Option<String>,
    /// The board's URL in those links, if voters reach it elsewhere than you do
    #[arg(long, value_name = "URL", requires = "booth")]
    public_board: Option<String>,
}

impl Flags {
    pub(super) fn links(&self, board: &Location) -> Result<Option<Links>, Failure> {
        let Some(booth) = &self.booth else { return Ok(None) };
        match (&self.public_board, board) {
            (Some(board), _) | (None, Location::Url(board)) => Links::new(booth, board).map(Some),
            (None, Location::Export(_)) => {
                Err(Failure::input("a link needs the board's URL, so give --public-board"))
            }
        }
    }
}

/// A booth and a board that a voter's browser can use together, and safely.
pub(crate) struct Links {
    /// `BOOTH#board=URL`
    start: String,
}

impl Links {
    pub(crate) fn new(booth: &str, board: &str) -> Result<Self, Failure> {
        let (booth, board) = (address("booth", booth)?, address("board", board)?);
        // A trial on one machine has only ports to tell them apart.
        let is_one_host = if is_local(&booth) && is_local(&board) {
            booth.port_or_known_default() == board.port_or_known_default()
        } else {
            booth.host() == board.host()
        };
        let fault = if board.query().is_some() {
            "the board's URL cannot have a `?`"
        } else if is_local(&board) && !is_local(&booth) {
            "voters cannot reach a board on loopback, so give its public URL with --public-board"
        } else if is_one_host {
            "the booth needs another host than the board, since whoever serves it can read votes"
        } else {
            // `URLSearchParams` gives these three a meaning, and a parsed URL has no space or `#`.
            let board = board.as_str().trim_end_matches('/');
            let board = board.replace('%', "%25").replace('&', "%26").replace('+', "%2B");
            return Ok(Self { start: format!("{booth}#board={board}") });
        };
        Err(Failure::input(fault))
    }

    /// A voter's link is this and then the credential, which the caller keeps from unwiped memory.
    pub(crate) fn before_credential(&self) -> String {
        format!("{}&credential=", self.start)
    }

    pub(crate) fn public_page(&self, election: Fingerprint) -> String {
        format!("{}&fingerprint={election}", self.start)
    }
}

/// Read as a browser will read it. No message repeats it, since it may hold a password or a credential.
fn address(what: &str, text: &str) -> Result<Url, Failure> {
    let refuse = |reason: &dyn Display| Failure::input(format_args!("the {what}'s URL {reason}"));
    let url = match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => url,
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            return Err(refuse(&"must begin with https://"));
        }
        Err(error) => return Err(refuse(&format_args!("cannot be read: {error}"))),
    };
    if url.fragment().is_some() {
        Err(refuse(&"cannot have a `#`"))
    } else if !url.username().is_empty() || url.password().is_some() {
        Err(refuse(&"cannot have a user name or password, which every voter would get"))
    } else if url.scheme() == "http" && !is_local(&url) {
        let hint = if what == "board" { "; --public-board gives voters another" } else { "" };
        Err(refuse(&format_args!("must begin with https://, unless it is on loopback{hint}")))
    } else {
        Ok(url)
    }
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_browser_reads_the_board_back() {
        for (board, read) in [
            ("https://b.example/", "https://b.example"),
            ("https://b.example:8443/a&b+c=d/%20é", "https://b.example:8443/a&b+c=d/%20%C3%A9"),
            ("http://[::1]:81", "http://[::1]:81"),
        ] {
            let link =
                Links::new("http://localhost/x?y=1", board).unwrap().before_credential() + "c";
            let link = Url::parse(&link).unwrap();
            let pairs = url::form_urlencoded::parse(link.fragment().unwrap().as_bytes());
            let expected = [("board".into(), read.into()), ("credential".into(), "c".into())];
            assert_eq!(pairs.collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn no_link_fails_or_leaks() {
        for (booth, board, reason) in [
            ("http://a.example", "https://b.example", "booth's URL must begin with https"),
            ("http://localhost.a.example", "https://b.example", "booth's URL must begin"),
            ("a.example/booth", "https://b.example", "booth's URL must begin"),
            ("file:///booth.html", "https://b.example", "booth's URL must begin"),
            ("https://a.example", "http://b.example", "board's URL must begin with https"),
            ("https://a.example/#", "https://b.example", "cannot have a `#`"),
            ("https://a.example", "https://b.example/?a", "cannot have a `?`"),
            ("https://a.example", "https://me:pw@b.example", "user name or password"),
            ("https://a.example", "http://127.0.0.1:81", "--public-board"),
            ("https://A.example:443/booth", "https://a.example/board", "can read votes"),
            ("https://a.example", "https://a.example:8443", "can read votes"),
            ("http://localhost:81/booth", "http://127.0.0.1:81", "can read votes"),
        ] {
            let said = Links::new(booth, board).err().unwrap().to_string();
            assert!(said.contains(reason), "{booth} {board}: {said}");
        }
    }
}
