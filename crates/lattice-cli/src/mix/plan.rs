//! `lattice mix plan`

use std::fmt::{self, Display, Formatter};

use clap::value_parser;
use indicatif::HumanCount;
use serde::Serialize;
use tripwire_mixnet::ranked::{BallotStyle, Contest};
use tripwire_mixnet::sizing::{self, Disk, Escape, Traffic};
use tripwire_mixnet::{
    MAX_MESSAGE_LEN, MAX_PER_ROLE, MAX_VOTERS, Revoting, Secret, Suite, Terms, VerifyingKey,
};

use super::figures::{AtMost, Counted, Needed, chance};
use crate::console::{Console, table};
use crate::failure::Failure;

const MOST_DEFAULT_CHANGES: u64 = 100;
/// The bytes allowed for each candidate's name in the manifest.
const NAME_LEN: usize = 64;

/// Work out how many trip wires an election needs, and how much disk and traffic
///
/// Changing some ballots passes the audit with a chance of at most δ. This finds the fewest trip
/// wires for the δ that you want, or gives δ for --tripwires. It assumes that everyone votes, which
/// is the worst case for both δ and the disk.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice mix plan --voters 50000 --margin 40 --delta 1% --candidates 12
  lattice mix plan --voters 50000 --tripwires 5000")]
pub(super) struct Arguments {
    /// The size of the roll
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_VOTERS)))]
    voters: u32,
    /// The least lead, in votes, that must be safe. Half as many changed ballots would undo it.
    #[arg(long, value_name = "VOTES", conflicts_with = "changes", value_parser = value_parser!(u32).range(1..))]
    margin: Option<u32>,
    /// How many changed ballots must be caught [default: 1% of the voters, from 1 to 100]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    changes: Option<u64>,
    /// The most that their chance of passing may be, such as 0.01, 1% or 1e-6
    #[arg(long, visible_alias = "risk", value_name = "CHANCE", default_value = "1%", value_parser = chance)]
    delta: f64,
    /// Take this many trip wires from each auditor, and give δ for them
    #[arg(long, value_name = "N", conflicts_with = "delta", value_parser = value_parser!(u32).range(1..))]
    tripwires: Option<u32>,
    /// The number of auditors
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=MAX_PER_ROLE as i64))]
    auditors: u8,
    /// The number of mix servers
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=MAX_PER_ROLE as i64))]
    servers: u8,
    /// The encryption of every layer: lwe1024, mlkem768 or mlkem1024
    #[arg(long, default_value_t)]
    suite: Suite,
    /// The candidates on a ranked ballot, over all its contests
    #[arg(long, value_name = "N", conflicts_with = "message_len", value_parser = value_parser!(u16).range(1..))]
    candidates: Option<u16>,
    /// The length of a message, in place of --candidates
    #[arg(long, value_name = "BYTES", default_value_t = 64, value_parser = value_parser!(u32).range(1..=MAX_MESSAGE_LEN as i64))]
    message_len: u32,
    /// Let each voter post up to CAP ballots, of which the last counts [default CAP: 10]
    #[arg(long, value_name = "CAP", num_args = 0..=1, default_missing_value = "10", value_parser = value_parser!(u32).range(1..))]
    revoting: Option<u32>,
}

#[derive(Serialize)]
struct Forecast {
    voters: u64,
    auditors: u8,
    servers: u8,
    suite: Suite,
    message_len: usize,
    revoting_cap: Option<u32>,
    tripwires: u32,
    changes: u64,
    /// δ for `changes`.
    delta: f64,
    escapes: Vec<Escape>,
    disk: Disk,
    disk_bytes: u64,
    /// If every voter posts as many ballots as the cap allows.
    most_disk_bytes: u64,
    traffic: Traffic,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let &Arguments { auditors, servers, suite, revoting, .. } = arguments;
    let voters = u64::from(arguments.voters);
    if let Some(margin) = arguments.margin.filter(|&margin| margin > arguments.voters) {
        let reason = format!("{margin} is more than the {}", Counted(voters, "voter"));
        return Err(Failure::input(reason).about("--margin"));
    }
    let asked = arguments.changes.or(arguments.margin.map(|margin| margin.div_ceil(2).into()));
    let changes = asked.unwrap_or((voters / 100).clamp(1, MOST_DEFAULT_CHANGES));
    if changes > voters {
        let reason = format!("{changes} is more than the {}", Counted(voters, "voter"));
        return Err(Failure::input(reason).about("--changes"));
    }
    let enough = || sizing::tripwires(voters, changes, arguments.delta);
    let flag = if arguments.margin.is_some() { "--margin" } else { "--changes" };
    let tripwires = arguments.tripwires.or_else(enough).ok_or_else(|| {
        Failure::input(format_args!(
            "even {} trip wires, the most allowed, are too few; raise {flag} or --delta",
            HumanCount(u32::MAX.into())
        ))
    })?;

    let mut terms = match arguments.candidates {
        Some(count) => {
            let names = vec![" ".repeat(NAME_LEN); count.into()];
            Terms::ranked(BallotStyle::new(vec![Contest::new("", names)]), tripwires)
        }
        None => Terms::opaque(arguments.message_len as usize, tripwires),
    };
    terms.suite = suite;
    terms.revoting = revoting.map_or(Revoting::None, |cap| Revoting::Last { cap });
    terms.recovery = Terms::default_recovery(auditors.into(), servers.into());
    terms.mirrors = vec![VerifyingKey::from_secret(&Secret::from_array([0; 32]))];
    let disk = Disk::new(&terms, auditors.into(), servers.into(), voters);
    let spare_ballots = revoting.map_or(0, |cap| u64::from(cap) - 1);
    let spare_bytes = disk.ballots.saturating_mul(spare_ballots);

    let forecast = Forecast {
        voters,
        auditors,
        servers,
        suite,
        message_len: terms.message_len,
        revoting_cap: revoting,
        tripwires,
        changes,
        delta: sizing::delta(voters, tripwires.into(), changes),
        escapes: sizing::escapes(voters, tripwires.into(), changes),
        disk,
        disk_bytes: disk.total(),
        most_disk_bytes: spare_bytes.saturating_add(disk.total()),
        traffic: Traffic::new(&terms, auditors.into(), servers.into(), voters),
    };
    console.result(&forecast, &forecast)
}

impl Display for Forecast {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Trip wires from each auditor: {}\nWith one honest auditor, changing {} of {} passes \
             with a chance of at most {}.\n",
            self.tripwires,
            HumanCount(self.changes),
            Counted(self.voters, "ballot"),
            AtMost(self.delta),
        )?;
        let escapes = self.escapes.iter().map(|escape| {
            vec![HumanCount(escape.changed).to_string(), AtMost(escape.probability).to_string()]
        });
        writeln!(f, "{}\n", table(&["Ballots changed", "Chance of passing, at most"], escapes))?;

        writeln!(
            f,
            "Disk for the board, and for each mirror: {}\nThat is with {}, {}, {} and messages of {}.\n",
            Needed(self.disk_bytes),
            Counted(self.auditors.into(), "auditor"),
            Counted(self.servers.into(), "mix server"),
            self.suite,
            Counted(self.message_len as u64, "byte"),
        )?;
        let Disk { ballots, wires, lists, other, .. } = self.disk;
        let parts =
            [("Ballots", ballots), ("Trip wires", wires), ("Mixed lists", lists), ("Other", other)];
        let parts = parts.map(|(name, bytes)| vec![name.into(), Needed(bytes).to_string()]);
        write!(f, "{}", table(&["Part", "Size"], parts.into_iter()))?;
        let Traffic { auditor, server, verifier, voter, .. } = self.traffic;
        let roles = [
            ("An auditor", auditor),
            ("A mix server", server),
            ("A verifier", verifier),
            ("A voter", voter),
        ];
        let rows = roles.into_iter().map(|(name, bytes)| {
            vec![name.into(), Needed(bytes.down).to_string(), Needed(bytes.up).to_string()]
        });
        write!(f, "\n\n{}", table(&["Role", "Downloads", "Uploads"], rows))?;
        match self.revoting_cap {
            Some(cap @ 2..) => write!(
                f,
                "\n\nIf every voter posts {}, a copy takes {}.",
                Counted(cap.into(), "ballot"),
                Needed(self.most_disk_bytes)
            ),
            _ => Ok(()),
        }
    }
}
