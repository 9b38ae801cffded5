//! `lattice elect run`

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use lattice_net::{PartyId, Roster};
use qelect::net::{Ending, Error, Event, Node, Settings, SlotResult};
use serde_json::{Value, json};

use super::{Sizes, stakes};
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::{files, party};

/// Run one validator, and print a line of JSON for each slot
///
/// The first start makes the key with the others. After a crash, start it again with the same
/// command. Over half of the validators must be up, honest and in time.
#[derive(clap::Args)]
#[command(after_help = "\
All validators give the same roster, stakes, sizes, --slots, --slot-time and --step-timeout.

Example:
  lattice elect run --roster roster.toml --id alice.id --state alice.state --slots 20")]
#[command(mut_arg("parties", |flag| flag.hide(true)))]
pub(super) struct Arguments {
    #[command(flatten)]
    party: party::Arguments,
    /// Where this validator keeps its key and progress; never restore it from a backup
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Encrypt the key in the state directory under a passphrase, typed at the terminal
    #[arg(long, conflicts_with = "state_passphrase_file")]
    state_passphrase: bool,
    /// Encrypt the key in the state directory under the one line of FILE (- for standard input)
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
    /// Received broadcasts beyond this many mebibytes wait on disk
    #[arg(long, value_name = "MIB", default_value_t = 64)]
    memory: u32,
}

pub(super) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    let own_inputs = [&arguments.stakes, &arguments.state_passphrase_file];
    let own_inputs = own_inputs.into_iter().flatten().map(PathBuf::as_path);
    files::check_inputs(arguments.party.inputs().chain(own_inputs))?;
    let party = arguments.party.load()?;
    let roster = &party.roster;
    if party.parties.len() != roster.members().len() {
        let reason = "the committee is the whole roster; those who are away need not be left out";
        return Err(Failure::input(reason).about("--parties"));
    }
    let committee = arguments.sizes.committee(roster.members().len() as u16)?;
    let settings =
        Settings::new(committee, stakes::of_roster(roster, arguments.stakes.as_deref())?)?
            .last_slot(arguments.slots.unwrap_or(u64::MAX))
            .slot_time(arguments.slot_time.unwrap_or_default())
            .step_timeout(arguments.step_timeout)
            .timeout(party.timeout)
            .listen(party.listen.clone())
            .memory((arguments.memory as usize).saturating_mul(1 << 20));
    let is_new = lattice_store::list_dir(&arguments.state).unwrap_or_default().is_empty();
    let passphrase = match &arguments.state_passphrase_file {
        Some(path) => Some(files::read_passphrase(path)?),
        None if !arguments.state_passphrase => None,
        None if is_new => Some(files::ask_twice()?),
        None => Some(files::ask("Passphrase of the state directory: ")?),
    };
    let secret = passphrase.as_ref().map(|passphrase| passphrase.as_bytes());
    let node = Node::open(&arguments.state, &party.identity, roster, settings, secret)?;
    drop(passphrase);

    console.note(format_args!("{} listens on {}", name(roster, party.me.party), party.listen));
    let mut printer = Printer { console, roster, out: io::stdout(), equivocators: Vec::new() };
    let ending = node.run(|event| printer.tell(event));
    match ending {
        // A reader that stops early, as `head` does, is no fault.
        Err(Error::Host(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Status::Success),
        ending => printer.end(ending?),
    }
}

fn name(roster: &Roster, party: PartyId) -> String {
    roster.members()[party.index()].to_string()
}

struct Printer<'a, W> {
    console: &'a Console,
    roster: &'a Roster,
    out: W,
    equivocators: Vec<PartyId>,
}

impl<W: Write> Printer<'_, W> {
    fn line(&mut self, value: &Value) -> io::Result<()> {
        self.out.write_all(format!("{value}\n").as_bytes())?;
        self.out.flush()
    }

    fn tell(&mut self, event: Event) -> io::Result<()> {
        let (roster, members) = (self.roster, self.roster.members());
        let note = match event {
            Event::Slot(SlotResult { slot, election, leader, audited_here, .. }) => {
                return self.line(&json!({
                    "slot": slot,
                    "election": hex::encode(election),
                    "leader": leader.map(|leader| leader.party().number()),
                    "name": leader.map(|leader| &members[leader.party().index()].name),
                    "claimed": leader.is_some_and(|leader| leader.claimed()),
                    "audited_here": audited_here,
                }));
            }
            Event::Seated(seated) => {
                format!("{} of {} validators take part", seated.len(), members.len())
            }
            Event::Absent(party, fault) => format!("{} {fault}", name(roster, party)),
            Event::Unseated(reason) => format!("joining again, after {reason}"),
            Event::Key { key, has_share, .. } => {
                let (id, holders) = (hex::encode(&key.id()[..8]), key.holders().len());
                let ours =
                    if has_share { "" } else { "; we have none, so we can lead but not sign" };
                format!("the key is {id}, with {holders} shares{ours}")
            }
            Event::Skipped(slots) => {
                format!(
                    "slots {} to {} ended too long ago to be listed",
                    slots.start,
                    slots.end - 1
                )
            }
            Event::Equivocated(evidence) if !self.equivocators.contains(&evidence.sender()) => {
                self.equivocators.push(evidence.sender());
                format!("warning: {} {EQUIVOCATED}", name(roster, evidence.sender()))
            }
            _ => return Ok(()),
        };
        self.console.note(note);
        Ok(())
    }

    fn end(&mut self, ending: Ending) -> Result<Status, Failure> {
        let equivocated = |&party| (party, json!("equivocated"), EQUIVOCATED.to_owned());
        let mut charges = Vec::from_iter(self.equivocators.iter().map(equivocated));
        if let Ending::Retired(blamed) = &ending {
            charges.extend(
                blamed.iter().map(|&(party, fault)| (party, json!(fault), fault.to_string())),
            );
        } else if charges.is_empty() {
            return Ok(Status::Success);
        }
        let (roster, is_retired) = (self.roster, ending != Ending::Finished);
        let entry = |(party, fault, _): &(PartyId, Value, _)| json!({ "party": party.number(), "name": roster.members()[party.index()].name, "fault": fault });
        let blamed = Value::from_iter(charges.iter().map(entry));
        // Under `--json` the failure's own object is this last line.
        if !self.console.wants_json() {
            self.line(&json!({ "retired": is_retired, "blamed": blamed }))
                .map_err(|error| Failure::system(error).about("standard output"))?;
        }
        let sentences =
            charges.iter().map(|(party, _, what)| format!("{} {what}", name(roster, *party)));
        let sentences = sentences.chain(is_retired.then(|| RETIRED.to_owned()));
        let cheaters = charges.iter().map(|&(party, ..)| party);
        let failure = Failure::check(Vec::from_iter(sentences).join("; ")).cheaters(cheaters);
        Err(failure.with("retired", is_retired).with("blamed", blamed))
    }
}

const EQUIVOCATED: &str = "signed two different messages for one round";
const RETIRED: &str =
    "the key is retired: take the blamed out of the roster, and start with new state directories";

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Protocol(error) => error.into(),
            Error::Network(error) => error.into(),
            Error::Storage(error) => error.into(),
            Error::Directory { .. } => Self::input(error),
            Error::Stalled { ref silent, .. } => Self::system(&error).missing(silent.clone()),
            _ => Self::system(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use lattice_net::Identity;
    use qelect::Fault;

    use super::*;

    #[test]
    fn blame_is_printed_by_name_and_ends_with_status_1() {
        let mut roster = Roster::new();
        for (seed, name) in [(1, "alice"), (2, "bob")] {
            let (address, identity) = (format!("{name}:1"), Identity::from_seed(&[seed; 32]));
            roster.add(name, address.parse().unwrap(), identity.public().clone()).unwrap();
        }
        let (console, bob) = (&Console::new(false), roster.members()[1].party);
        let mut printer =
            Printer { console, roster: &roster, out: Vec::new(), equivocators: vec![] };
        assert_eq!(printer.end(Ending::Finished).unwrap(), Status::Success);

        let failure = printer.end(Ending::Retired(vec![(bob, Fault::WrongShare)])).unwrap_err();
        assert_eq!(failure.status(), Status::CheckFailed);
        assert!(
            failure.to_string().starts_with("party 2 (bob) sent a wrong decryption share; the key")
        );
        let blamed = json!([{ "party": 2, "name": "bob", "fault": "wrong_share" }]);
        let line: Value = serde_json::from_slice(&printer.out).unwrap();
        assert_eq!(line, json!({ "retired": true, "blamed": blamed }));
        assert_eq!(failure.to_json()["blamed"], blamed);

        printer.equivocators.push(bob);
        assert_eq!(printer.end(Ending::Finished).unwrap_err().status(), Status::CheckFailed);
    }
}
