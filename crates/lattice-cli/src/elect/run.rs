//! `lattice elect run`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use lattice_net::{Fault, PeerFault, Roster};
use qelect::net::{Error, Node, Settings};

use super::certificates::Folder;
use super::printer::Printer;
use super::{Sizes, metrics, payloads, stakes};
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::party::Party;
use crate::{files, party, roster};

/// Run one validator, and print a line of JSON for each slot
///
/// The first start makes the key with the others. After a crash, start it again with the same
/// command. Slots go on while over two thirds of the validators are up and honest, and
/// at least the threshold.
#[derive(clap::Args)]
#[command(after_help = "\
All validators give the same roster, stakes, --threshold, --lanes, --slots, --slot-time,
--step-timeout and --payloads.

Examples:
  lattice elect run --roster roster.toml --id alice.id --state alice.state --slots 20
  lattice elect run --roster roster.toml --id alice.id --state alice.state --events --payloads
  lattice elect run --roster roster.toml --id erin.id --state erin.state --next-roster five.toml")]
#[command(mut_arg("parties", |flag| flag.hide(true)), mut_arg("invited", |flag| flag.hide(true)))]
#[command(mut_arg("timeout", |flag| flag.help(TIMEOUT_HELP)))]
pub(super) struct Arguments {
    #[command(flatten)]
    party: party::Arguments,
    /// Where this validator keeps its keys and its copy of the log
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Encrypt the keys in the state directory under a passphrase, typed at the terminal
    #[arg(long, conflicts_with = "state_passphrase_file")]
    state_passphrase: bool,
    /// Encrypt the keys in the state directory under the one line of FILE (- for standard input)
    #[arg(long, value_name = "FILE")]
    state_passphrase_file: Option<PathBuf>,
    /// A CSV file of names and stakes (- for standard input) [default: the roster's, or equal ones]
    #[arg(long, value_name = "FILE")]
    stakes: Option<PathBuf>,
    #[command(flatten)]
    sizes: Sizes,
    /// Stop after slot N; slots count from 1, across restarts [default: never stop]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    slots: Option<u64>,
    /// How long a leader has between its claim and the audit [default: no time]
    #[arg(long, value_name = "SECONDS", value_parser = party::seconds)]
    slot_time: Option<Duration>,
    /// The time for one step's work and delivery; nobody waits it out once all have spoken
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = party::seconds)]
    step_timeout: Duration,
    /// Received messages beyond this many mebibytes wait on disk
    #[arg(long, value_name = "MIB", default_value_t = 64)]
    memory: u32,
    /// Also print when we are to lead, which is secret until we claim, and each claim and key
    #[arg(long)]
    events: bool,
    /// Claim a slot only with a digest from standard input: {"slot":7,"payload":"64 hex digits"}
    #[arg(long)]
    payloads: bool,
    /// Write each slot's certificate and each handover there, for `lattice elect verify`
    #[arg(long, value_name = "DIR")]
    certificates: Option<PathBuf>,
    /// Serve Prometheus metrics at http://ADDRESS/metrics, as in 127.0.0.1:9100
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<String>,
    #[command(flatten)]
    change: Change,
}

const TIMEOUT_HELP: &str = "The longest wait for the others when the directory is empty; after that, the wait before a warning";

const JOINING: &str = "; to join, first restart the others with --next-roster, and then give both their \
                       --roster and that --next-roster";

/// What this validator votes to change. It takes effect once a quorum votes for the same.
#[derive(clap::Args)]
struct Change {
    /// Vote to go on with this roster; one who joins gives it beside the present --roster
    #[arg(long, value_name = "FILE")]
    next_roster: Option<PathBuf>,
    /// Vote to go on with the stakes in this CSV file
    #[arg(long, value_name = "FILE")]
    next_stakes: Option<PathBuf>,
    /// Vote to go on with this threshold [default: --threshold if that is given, or a majority]
    #[arg(long, value_name = "T")]
    next_threshold: Option<u16>,
}

impl Arguments {
    fn check_inputs(&self) -> Result<(), Failure> {
        let Change { next_roster, next_stakes, .. } = &self.change;
        let own = [&self.stakes, &self.state_passphrase_file, next_roster, next_stakes];
        let own = own.into_iter().flatten().map(PathBuf::as_path);
        let inputs = Vec::from_iter(self.party.inputs().chain(own));
        if self.payloads && inputs.iter().any(|path| files::is_standard_input(path)) {
            return Err(Failure::input(
                "--payloads reads standard input, so no file can be given as -",
            ));
        }
        files::check_inputs(inputs)
    }

    fn settings(&self, party: &Party, next_roster: Option<Roster>) -> Result<Settings, Failure> {
        let roster = &party.roster;
        if party.parties.len() != roster.members().len() {
            let reason =
                "the committee is the whole roster; those who are away need not be left out";
            return Err(Failure::input(reason).about("--parties"));
        }
        let committee =
            Sizes { invited: None, ..self.sizes }.committee(roster.members().len() as u16)?;
        let stakes = stakes::of_roster(roster, self.stakes.as_deref())?;
        let settings = Settings::new(committee, stakes.clone())?
            .last_slot(self.slots.unwrap_or(u64::MAX))
            .slot_time(self.slot_time.unwrap_or_default())
            .step_timeout(self.step_timeout)
            .timeout(party.timeout)
            .listen(party.listen.clone())
            .memory((self.memory as usize).saturating_mul(1 << 20))
            .payloads(self.payloads);
        let Change { next_stakes, next_threshold, .. } = &self.change;
        if next_roster.is_none() && next_stakes.is_none() && next_threshold.is_none() {
            return Ok(settings);
        }
        let next_stakes =
            stakes::next(stakes, next_roster.as_ref(), roster, next_stakes.as_deref())?;
        let threshold = next_threshold.or(self.sizes.threshold);
        let changed =
            settings.change(next_roster.unwrap_or(roster.clone()), threshold, next_stakes);
        changed.map_err(|error| Failure::from(error).about("the next roster, stakes and threshold"))
    }

    fn passphrase(&self) -> Result<Option<files::Passphrase>, Failure> {
        let is_new = lattice_store::list_dir(&self.state).unwrap_or_default().is_empty();
        match &self.state_passphrase_file {
            Some(path) => files::read_passphrase(path).map(Some),
            None if !self.state_passphrase => Ok(None),
            None if !io::stderr().is_terminal() => {
                Err(Failure::input("there is no terminal to ask at; use --state-passphrase-file"))
            }
            None if is_new => files::ask_twice().map(Some),
            None => files::ask("Passphrase of the state directory: ").map(Some),
        }
    }
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    arguments.check_inputs()?;
    let next_roster = arguments.change.next_roster.as_deref().map(roster::read).transpose()?;
    let party = arguments.party.load_or_join(next_roster.as_ref())?;
    let settings = arguments.settings(&party, next_roster)?;
    let listener = arguments.metrics.as_deref().map(metrics::listen).transpose()?;
    let certificates = arguments.certificates.as_deref().map(Folder::open).transpose()?;
    let passphrase = arguments.passphrase()?;
    let secret = passphrase.as_ref().map(|passphrase| passphrase.as_bytes());
    let node = Node::open(&arguments.state, &party.identity, &party.roster, settings, secret)
        .map_err(|error| in_directory(error, &arguments.state))?;
    drop(passphrase);

    let handle = node.handle();
    let mut printer = Printer::new(console, io::stdout(), arguments.events, certificates);
    console.note(format_args!("{} starts, to listen on {}", party.me, party.listen));
    if let count @ ..4 = party.roster.members().len() {
        console.note(format_args!("all {count} validators must be up; with four, one may be down"));
    }
    if let Some(listener) = listener {
        let address = metrics::serve(listener, handle.clone())?;
        console.note(format_args!("metrics are at http://{address}/metrics"));
    }
    if arguments.payloads {
        payloads::read_in_background(handle.clone());
    }
    let ending = node.run(|event| printer.tell(event, || handle.absent()));
    match (ending, printer.take_failure()) {
        (_, Some(failure)) => Err(failure),
        (Err(Error::Stalled { silent, .. }), _) if !silent.is_empty() => {
            Err(stalled(&handle.absent()))
        }
        (ending, _) => printer.end(ending.map_err(|error| in_directory(error, &arguments.state))?),
    }
}

/// A wrong key or an address that does not answer says more than silence.
fn stalled(absent: &[PeerFault]) -> Failure {
    let reasons = String::from_iter(absent.iter().map(|fault| format!("; {fault}")));
    let faults = absent.iter().map(|absent| (absent.party, &absent.fault));
    let hint =
        if absent.iter().any(|absent| absent.fault == Fault::RefusedUs) { JOINING } else { "" };
    party::failure(
        format_args!("too few validators are up to start the log{reasons}{hint}"),
        faults,
    )
}

/// The log knows its files only by their names within the state directory.
fn in_directory(error: Error, state: &Path) -> Failure {
    let is_the_logs = matches!(error, Error::Log(_));
    let failure = Failure::from(error);
    if is_the_logs { failure.about(state.display()) } else { failure }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Protocol(error) => error.into(),
            Error::Network(error) => {
                let is_taken = matches!(&error, lattice_net::Error::Listen { cause, .. } if cause.kind() == io::ErrorKind::AddrInUse);
                let failure = Self::from(error);
                let hinted = format!("{failure}; stop the process that has it, or give --listen");
                if is_taken { failure.saying(hinted) } else { failure }
            }
            Error::Storage(error) => error.into(),
            Error::Log(error) => error.into(),
            Error::Directory { .. } | Error::Differs(_) => Self::input(error),
            _ => Self::system(error),
        }
    }
}

impl From<lattice_bft::Error> for Failure {
    fn from(error: lattice_bft::Error) -> Self {
        use lattice_bft::Error::{Damaged, Diverged, Fork, Net, Store, TooManyMembers};
        match error {
            Store(error) => error.into(),
            Net(error) => error.into(),
            Fork { .. } | Diverged { .. } => Self::check(error),
            Damaged { .. } | TooManyMembers { .. } => Self::input(error),
            _ => Self::system(error),
        }
    }
}
