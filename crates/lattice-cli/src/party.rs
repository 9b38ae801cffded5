//! What the commands that run one party of many share: their arguments, and their failures.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lattice_net::{Address, Error, Fault, Identity, Member, Options, PartyId, Roster};
use tokio::runtime::{Builder, Runtime};

use crate::failure::{Failure, Status};
use crate::{files, id, roster};

#[derive(clap::Args)]
#[group(id = "party")]
pub(crate) struct Arguments {
    /// The roster, which all parties share (- for standard input)
    #[arg(long, value_name = "FILE")]
    roster: PathBuf,
    /// Your identity, from `lattice id new` (- for standard input)
    #[arg(long, value_name = "FILE")]
    id: PathBuf,
    /// Read an encrypted identity's passphrase from FILE, instead of asking (- for standard input)
    #[arg(id = "id_passphrase_file", long = "passphrase-file", value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
    /// Listen here, as a host behind NAT must: 0.0.0.0:7000 [default: your address in the roster]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<Address>,
    /// The longest wait for the other parties to start, or for a sign of life from one
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Only these parties take part, you among them: alice,bob or 1,2 [default: the whole roster]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    parties: Vec<String>,
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

/// Ourselves as one party of a run, with our files read and checked.
pub(crate) struct Party {
    pub(crate) identity: Identity,
    pub(crate) roster: Roster,
    pub(crate) me: Member,
    /// Those who take part, in the roster's order and with us.
    pub(crate) parties: Vec<PartyId>,
    pub(crate) listen: Address,
    pub(crate) timeout: Duration,
}

impl Arguments {
    /// The files that [`load`](Self::load) reads.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        [self.roster.as_path(), &self.id].into_iter().chain(self.passphrase_file.as_deref())
    }

    pub(crate) fn load(&self) -> Result<Party, Failure> {
        self.load_or_join(None)
    }

    /// As [`load`](Self::load), for a party that may be only in the roster to come.
    pub(crate) fn load_or_join(&self, next: Option<&Roster>) -> Result<Party, Failure> {
        let passphrase_file = self.passphrase_file.as_deref();
        files::check_inputs(self.inputs())?;
        let roster = roster::read(&self.roster)?;
        let parties = self.chosen(&roster).map_err(|failure| failure.about("--parties"))?;
        let identity = id::read_identity(&self.id, passphrase_file)?;
        let member = roster.holder_of(identity.public());
        let me =
            member.or_else(|| next?.holder_of(identity.public())).cloned().ok_or_else(|| {
                let (key, roster) = (identity.public().fingerprint(), files::name(&self.roster));
                Failure::input(format_args!("its key, {key}, is not in {}", roster.display()))
                    .about(files::name(&self.id).display())
            })?;
        if member.is_some() && !parties.contains(&me.party) {
            let reason = format!("the list must include you, {me}");
            return Err(Failure::input(reason).about("--parties"));
        }
        let listen = self.listen.clone().unwrap_or_else(|| me.address.clone());
        Ok(Party { identity, roster, me, parties, listen, timeout: self.timeout })
    }

    fn chosen(&self, roster: &Roster) -> Result<Vec<PartyId>, Failure> {
        if self.parties.is_empty() {
            return Ok(roster.members().iter().map(|member| member.party).collect());
        }
        let mut chosen = Vec::new();
        for wanted in &self.parties {
            let unknown = || Failure::input(format_args!("the roster has no party {wanted:?}"));
            let member = roster.find(wanted).ok_or_else(unknown)?;
            if chosen.contains(&member.party) {
                return Err(Failure::input(format_args!("{member} is listed twice")));
            }
            chosen.push(member.party);
        }
        chosen.sort();
        Ok(chosen)
    }
}

impl Party {
    /// Adds our parties, address and timeout to a protocol's own options.
    pub(crate) fn apply(&self, options: Options) -> Options {
        options
            .parties(self.parties.iter().copied())
            .listen(self.listen.clone())
            .timeout(self.timeout)
    }

    /// A party of this run.
    pub(crate) fn member(&self, party: PartyId) -> &Member {
        &self.roster.members()[party.index()]
    }
}

/// A runtime with as many workers as `--threads` allows.
pub(crate) fn runtime() -> Result<Runtime, Failure> {
    let workers = rayon::current_num_threads();
    let runtime = Builder::new_multi_thread().worker_threads(workers).enable_all().build();
    runtime.map_err(|error| Failure::system(error).about("starting the network's threads"))
}

/// The status of the fault that trying again is least likely to cure.
pub(crate) fn status_of<'a>(faults: impl IntoIterator<Item = &'a Fault>) -> Status {
    let status = |fault: &Fault| match fault {
        // A key that one side does not know shows an old roster, and proves nothing worse.
        Fault::WrongKey { .. } | Fault::RefusedUs | Fault::Mismatch { .. } => Status::BadInput,
        fault if fault.is_cheating() => Status::CheckFailed,
        _ => Status::SystemFault,
    };
    faults.into_iter().map(status).min_by_key(|&status| status as u8).unwrap_or(Status::SystemFault)
}

/// A failure that these parties caused, with those who cheated and those who are missing.
pub(crate) fn failure<'a>(
    message: impl Display,
    faults: impl IntoIterator<Item = (PartyId, &'a Fault)>,
) -> Failure {
    let faults: Vec<(PartyId, &Fault)> = faults.into_iter().collect();
    let with = |status: Status| {
        let alike = faults.iter().filter(move |&&(_, fault)| status_of([fault]) == status);
        alike.map(|&(party, _)| party)
    };
    Failure::new(status_of(faults.iter().map(|&(_, fault)| fault)), message)
        .cheaters(with(Status::CheckFailed))
        .missing(with(Status::SystemFault))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Usage(_) => Self::input(error),
            Error::Listen { cause, .. } => match cause.kind() {
                ErrorKind::AddrNotAvailable => Self::input(format_args!(
                    "{error}; behind NAT, give an address of this machine with --listen"
                )),
                ErrorKind::PermissionDenied => Self::input(error),
                _ => Self::system(error),
            },
            _ => failure(&error, error.faults().iter().map(|named| (named.party, &named.fault))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blame_outranks_a_mismatch_which_outranks_a_network_fault() {
        let [field, ours, theirs] = ["roster", "A", "B"].map(str::to_owned);
        let faults = [
            Fault::Silent,
            Fault::Mismatch { field, ours, theirs },
            Fault::TooLarge { len: 2, limit: 1 },
        ];
        let statuses = [1, 2, 3].map(|count| status_of(&faults[..count]));
        assert_eq!(statuses, [Status::SystemFault, Status::BadInput, Status::CheckFailed]);
    }

    #[test]
    fn an_address_of_another_machine_points_to_the_listen_flag() {
        let cause = ErrorKind::AddrNotAvailable.into();
        let failure = Failure::from(Error::Listen { address: "192.0.2.1:7000".to_owned(), cause });
        assert_eq!(failure.status(), Status::BadInput);
        assert!(failure.to_string().contains("--listen"));
    }
}
