//! One party's run over the network: its flags, its links, and who is named when it fails.

use std::fmt::Display;

use gks23::net::{Driver, Error};
use gks23::{Abort, PartyId, Step};
use lattice_net::{Fault, Network, Options, Topic};

use crate::console::Console;
use crate::failure::Failure;
use crate::party::{self, Party};

/// Makes the flags of a party optional as a whole, and frees `--passphrase-file` for the share.
pub(super) fn adapt(flag: clap::Arg) -> clap::Arg {
    let flag = match flag.get_id().as_str() {
        "roster" => return flag.required(false).requires("id").help_heading(HEADING),
        "id" => flag.required(false),
        "id_passphrase_file" => flag.long("id-passphrase-file"),
        "timeout" => flag
            .help("The longest wait for the others to start, and the time added for each exchange"),
        "listen" | "parties" => flag,
        _ => return flag,
    };
    flag.requires("roster").help_heading(HEADING)
}

const HEADING: &str = "As one party";

pub(super) fn load(arguments: party::Arguments) -> Result<Party, Failure> {
    arguments.load().map_err(|failure| {
        let message = failure.to_string().replace("--passphrase-file", "--id-passphrase-file");
        Failure::new(failure.status(), message)
    })
}

pub(super) struct NetworkRun<'a> {
    pub(super) party: &'a Party,
    pub(super) console: &'a Console,
}

impl NetworkRun<'_> {
    /// Connects, does the work, and leaves. The peers are told why if it failed.
    pub(super) fn connected<V>(
        &self,
        options: Options,
        work: impl AsyncFnOnce(Driver<Topic>) -> Result<V, Failure>,
    ) -> Result<V, Failure> {
        let Party { identity, roster, me, parties, listen, timeout } = self.party;
        let peers = parties.iter().copied().filter(|&peer| peer != me.party);
        self.console.note(format_args!(
            "{me} waits on {listen}, for up to {} s, for {}",
            timeout.as_secs_f64(),
            self.names(peers),
        ));
        let options = options.listen(listen.clone()).timeout(*timeout);
        let runtime = party::runtime()?;
        let outcome = runtime.block_on(async {
            let network = Network::connect(identity, roster, &options).await;
            let network = network.map_err(|error| self.failure(error.into()))?;
            let bar = self.console.progress("connected", 0).with_style(
                indicatif::ProgressStyle::with_template("{msg}").expect("the template is valid"),
            );
            let report = move |step: Step| bar.set_message(format!("exchanging: {step}"));
            let driver = Driver::new(network.topic("gks23")?).timeout(*timeout).on_step(report);
            let outcome = work(driver).await;
            match &outcome {
                // Our result stands, whatever has become of the peers since.
                Ok(_) => drop(network.close().await),
                Err(failure) => network.abort(failure).await,
            }
            outcome
        });
        // A name server that does not answer would otherwise hold up the exit.
        runtime.shutdown_background();
        outcome
    }

    fn names(&self, parties: impl Iterator<Item = PartyId>) -> String {
        parties.map(|party| &*self.party.member(party).name).collect::<Vec<_>>().join(", ")
    }

    /// A sentence about each party, under its name in the roster.
    pub(super) fn charges(&self, faults: &[(PartyId, impl Display)]) -> String {
        let charge =
            |(party, fault): &(PartyId, _)| format!("{} {fault}", self.party.member(*party));
        faults.iter().map(charge).collect::<Vec<_>>().join("; ")
    }

    /// With those who cheated and those who are missing.
    pub(super) fn failure(&self, error: Error) -> Failure {
        let (mut cheaters, missing) = (error.culprits(), error.missing());
        let failure = match error {
            Error::Protocol(gks23::Error::Aborted(Abort::Cheated { step, culprits })) => {
                Failure::check(self.charges(&culprits)).about(step)
            }
            // The link is authentic and the terms were compared, so no honest party sends this.
            Error::Protocol(gks23::Error::Stray { step, sender, reason, .. }) => {
                cheaters.push(sender);
                let name = self.party.member(sender);
                Failure::check(format_args!("{step}: {name} sent a false message: {reason}"))
            }
            Error::Protocol(error) => error.into(),
            Error::Peers { step, faults, accused, .. } => {
                if !accused.is_empty() {
                    self.console.note(format_args!(
                        "a peer's word cannot be checked, so the fault may lie with any of {}",
                        self.names(missing.iter().copied())
                    ));
                }
                let status = party::status_of(faults.iter().map(|(_, fault)| fault));
                Failure::new(status, self.charges(&faults)).about(step)
            }
            Error::Network(error) => {
                let has = |is: fn(&Fault) -> bool| error.faults().iter().any(|of| is(&of.fault));
                let (other_file, other_roster) = (has(is_other_file), has(is_other_roster));
                if other_roster {
                    self.console.note(
                        "the rosters differ, which is no sign of cheating. Compare `lattice roster \
                         show` with the others, and run again once all have the same roster",
                    );
                }
                let failure = Failure::from(error);
                let reason = "the signers' files differ, so nothing was signed";
                return if other_file { failure.about(reason) } else { failure };
            }
            error => Failure::system(error),
        };
        failure.cheaters(cheaters).missing(missing)
    }
}

fn is_other_roster(fault: &Fault) -> bool {
    matches!(fault, Fault::WrongKey { .. } | Fault::RefusedUs)
        || matches!(fault, Fault::Mismatch { field, .. } if field == "roster")
}

fn is_other_file(fault: &Fault) -> bool {
    matches!(fault, Fault::Mismatch { field, .. } if field == "parameter digest")
}
