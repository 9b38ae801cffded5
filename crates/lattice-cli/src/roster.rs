//! `lattice roster`

use std::fs::{self, File};
use std::io::ErrorKind::NotFound;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use lattice_net::{Address, Member, Roster};
use lattice_store::{Access, ErrorKind, create_file, read_bounded, replace_file};
use serde_json::{Value, json};

use crate::console::{Console, table};
use crate::failure::{Failure, Status};
use crate::{files, id, text};

/// Build and show the list of parties, with their addresses and keys
///
/// All parties need the same roster. Compare its fingerprint over a channel that you trust, such as
/// a phone call: whoever can change a roster can stand in for any party.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice roster show roster.toml")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add a party to the end of a roster, which is created if needed
    #[command(after_help = ADD_HELP)]
    Add(Add),
    /// Print a roster's parties and its fingerprint
    #[command(after_help = "Example:\n  lattice roster show roster.toml")]
    Show {
        /// The roster (- for standard input)
        roster: PathBuf,
    },
}

const ADD_HELP: &str = "\
Parties are numbered in the order of adding, and the fingerprint covers that order.

Example:
  lattice roster add roster.toml --name alice --address alice.example:7000 --public alice.id.pub";

#[derive(clap::Args)]
struct Add {
    /// The roster, a TOML file; its comments and layout are kept
    roster: PathBuf,
    /// What to call the party: up to 64 letters, digits, spaces and -_.@'
    #[arg(long)]
    name: String,
    /// Where the others reach it: a host name, an IPv4 address or an IPv6 address in brackets
    #[arg(long, value_name = "HOST:PORT", value_parser = callable_address)]
    address: Address,
    /// Its .pub file, from `lattice id new` (- for standard input)
    #[arg(long, value_name = "FILE")]
    public: PathBuf,
}

fn callable_address(text: &str) -> Result<Address, String> {
    let address = text.parse::<Address>().map_err(|error| error.to_string())?;
    if address.as_str().parse::<SocketAddr>().is_ok_and(|found| found.ip().is_unspecified()) {
        return Err("others cannot call this address; it is only good for --listen".to_owned());
    }
    Ok(address)
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::Add(arguments) => add(&arguments, console)?,
        Command::Show { roster } => show(&read(&roster)?, console)?,
    }
    Ok(Status::Success)
}

pub(crate) fn read(path: &Path) -> Result<Roster, Failure> {
    parse(path, &files::read(path, Roster::MAX_TEXT_LEN)?)
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Roster, Failure> {
    let roster = match files::kind_of(bytes) {
        Some(kind) => Err(Failure::input(format_args!("expected a roster, found {kind}"))),
        None => text::decode(path, bytes)?.parse().map_err(Failure::input),
    };
    roster.map_err(|failure| failure.about(files::name(path).display()))
}

fn show(roster: &Roster, console: &Console) -> Result<(), Failure> {
    let row = |Member { party, name, address, public, .. }: &Member| {
        let (number, key) = (party.number().to_string(), public.fingerprint().to_string());
        vec![number, name.clone(), address.to_string(), key]
    };
    let rows = table(&["party", "name", "address", "key"], roster.members().iter().map(row));
    let fingerprint = roster.fingerprint().to_string();
    let parties: Vec<Value> = roster.members().iter().map(describe).collect();
    console.result(
        format_args!("{rows}\n\nroster fingerprint: {fingerprint}"),
        &json!({ "fingerprint": fingerprint, "parties": parties }),
    )
}

/// A party in JSON.
pub(crate) fn describe(member: &Member) -> Value {
    json!({
        "party": member.party.number(),
        "name": member.name,
        "address": member.address.as_str(),
        "fingerprint": member.public.fingerprint().to_string(),
    })
}

fn add(
    Add { roster: path, name, address, public }: &Add,
    console: &Console,
) -> Result<(), Failure> {
    if files::is_standard_input(path) {
        return Err(Failure::input("- means standard input; adding a party needs a file name"));
    }
    let public = id::read_public(public)?;
    let refuse = |reason: &dyn std::fmt::Display| Failure::input(reason).about(path.display());
    let (roster, member) = lengthen(path, |old| {
        let is_new = files::kind_of(old).is_none() && has_only_comments(&text::decode(path, old)?);
        let mut roster = if is_new { Roster::new() } else { parse(path, old)? };
        let party = roster.add(name.trim(), address.clone(), public.clone());
        let member = roster.members()[party.map_err(|error| refuse(&error))?.index()].clone();
        let lines = if is_new { roster.to_string() } else { format!("\n{}", member.to_toml()) };
        let new = text::append(old, &lines);
        if new.len() > Roster::MAX_TEXT_LEN {
            return Err(refuse(&"it would grow past the size limit of a roster"));
        }
        if parse(path, &new).ok().as_ref() != Some(&roster) {
            return Err(refuse(&"to add to it, write its parties as [[party]] tables"));
        }
        Ok((new, (roster, member)))
    })?;
    let (key, fingerprint) = (public.fingerprint(), roster.fingerprint().to_string());
    console.result(
        format_args!("added {member} with the key {key}\nroster fingerprint: {fingerprint}"),
        &json!({ "fingerprint": fingerprint, "added": describe(&member) }),
    )
}

fn has_only_comments(text: &str) -> bool {
    text.split(['\r', '\n']).map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
}

/// Replaces a file, or creates it, with the longer bytes that `edit` makes of it. Processes that do
/// so at once take turns, and a reader sees the old file or the new.
fn lengthen<T>(
    path: &Path,
    edit: impl Fn(&[u8]) -> Result<(Vec<u8>, T), Failure>,
) -> Result<T, Failure> {
    let io = |error| Failure::io(path, &error);
    loop {
        match fs::metadata(path) {
            Ok(found) if found.is_file() => {}
            Ok(_) => return Err(Failure::input("not a regular file").about(path.display())),
            Err(error) if error.kind() == NotFound => {
                let (bytes, outcome) = edit(&[])?;
                match create_file(path, &bytes, Access::Public) {
                    Err(error) if matches!(error.kind(), ErrorKind::Exists) && path.exists() => {
                        continue;
                    }
                    created => return Ok(created.map(|()| outcome)?),
                }
            }
            Err(error) => return Err(io(error)),
        }
        let file = File::options().read(true).write(true).open(path).map_err(io)?;
        file.lock().map_err(io)?;
        // If the lock's last holder has put a longer file in its place, this lock guards nothing.
        let locked = file.metadata().map_err(io)?;
        if locked.len() == fs::metadata(path).map_err(io)?.len() {
            let old = read_bounded(&file, Roster::MAX_TEXT_LEN).map_err(|error| error.at(path))?;
            let (bytes, outcome) = edit(&old)?;
            replace_file(path, &bytes, Access::Public)?;
            // The party is added by now, even on a file system that has no permissions.
            let _ = fs::set_permissions(path, locked.permissions());
            return Ok(outcome);
        }
    }
}
