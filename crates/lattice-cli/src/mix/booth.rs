//! `lattice mix booth`

use std::path::{Path, PathBuf};

use bulletin_board::{Error, NetworkFault, fetch_url};
use lattice_store::{Access, ErrorKind, create_file, read_file};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::console::Console;
use crate::failure::Failure;

/// Far longer than any booth.
const LIMIT: usize = 4 << 20;

/// Write the voting booth, one web page for every election, or check a host's copy of it
///
/// Put it on a static HTTPS host that is not the board's. Whoever serves it could read the votes
/// that are cast with it, so auditors host copies of their own, and repeat --check during the vote.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
#[command(after_help = "\
Examples:
  lattice mix booth --out booth.html
  lattice mix booth --check https://vote.example.org/booth.html")]
pub(super) struct Arguments {
    /// The new file
    #[arg(long, value_name = "FILE.html")]
    out: Option<PathBuf>,
    /// Compare what this URL serves with the booth of this release (exit status 1 if it differs)
    #[arg(long, value_name = "URL")]
    check: Option<String>,
}

pub(super) fn run(Arguments { out, check }: &Arguments, console: &Console) -> Result<(), Failure> {
    let page = tripwire_booth::page();
    let digest = hex::encode(Sha256::digest(&page));
    // A voter's whole link will do, and its credential is neither sent nor printed.
    let url = check.as_deref().and_then(|link| link.trim().split('#').next());
    let text = match (out, url.unwrap_or_default()) {
        (Some(out), _) => {
            write(out, page.as_bytes())?;
            format!("The booth is in {}.", out.display())
        }
        (None, url) => {
            let served = hex::encode(Sha256::digest(fetch(url)?));
            if served != digest {
                return Err(Failure::check(format_args!(
                    "{url}: this is not the booth of this release. Its SHA-256 is {served}, and not \
                     {digest}. Unless it is another release's, do not vote with it."
                )));
            }
            format!("{url} serves the booth of this release.")
        }
    };
    let json = json!({ "sha256": digest, "bytes": page.len() });
    console.result(format_args!("{text}\nIts SHA-256 is {digest}."), &json)
}

fn write(out: &Path, page: &[u8]) -> Result<(), Failure> {
    match create_file(out, page, Access::Public) {
        Err(error)
            if matches!(error.kind(), ErrorKind::Exists)
                && out.is_file()
                && read_file(out, page.len()).is_ok_and(|old| *old == page) =>
        {
            Ok(())
        }
        written => Ok(written?),
    }
}

fn fetch(url: &str) -> Result<Vec<u8>, Failure> {
    match fetch_url(url, LIMIT) {
        Ok((200, page)) => Ok(page),
        Ok((status @ 300..400, _)) => Err(Failure::input(format_args!(
            "{url}: it redirects (HTTP status {status}); give the URL at which a browser ends up"
        ))),
        Ok((status, _)) => Err(Failure::system(format_args!("{url}: HTTP status {status}"))),
        Err(Error::Network { fault: NetworkFault::TooLong, .. }) => {
            Err(Failure::check(format_args!("{url}: this is far too long for a booth")))
        }
        Err(Error::Network { fault: NetworkFault::Unreachable { cause, .. }, .. }) => {
            Err(Failure::system(format_args!("{url}: it cannot be reached: {cause}")))
        }
        Err(Error::Network { .. }) => Err(Failure::system(format_args!("{url}: it is silent"))),
        Err(Error::Usage(bulletin_board::UsageError::Url(_))) => {
            Err(Failure::input("--check needs a URL, such as https://vote.example.org/booth.html"))
        }
        Err(error) => Err(Failure::input(error)),
    }
}
