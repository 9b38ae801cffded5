//! `lattice sign keygen`

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gks23::local::{self, Observer};
use gks23::net::{ShareFile, keygen_options};
use gks23::{Budget, KeyShare, Message, Parameters, PartyId, RingSize, Setup, Step, system_rng};
use indicatif::ProgressBar;
use lattice_store::{Access, AtomicDir, FileLedger, create_dir, require_modes};

use super::network::{self, NetworkRun};
use super::shares::{self, RECOVERY, text_of};
use super::{check_output, describe, publish};
use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, Passphrase, Protection};
use crate::party::{self, Party};

const PUBLIC: &str = "public.key";

const HELP: &str = "\
It writes DIR/public.key, and DIR/share-N.key for each party that it plays. Under the default budget,
a share's file alone signs: back it up. Under one and year, it signs only with the .ledger beside it.

Examples:
  lattice sign keygen -t 3 --roster roster.toml --id alice.id --out keys    # every party runs this
  lattice sign keygen --local -t 3 -n 5 --out keys";

#[derive(clap::Args)]
#[command(after_help = HELP, mut_args = network::adapt)]
#[command(mut_arg("parties", |flag| flag.hide(true)))]
#[command(group = clap::ArgGroup::new("form").args(["local", "roster"]).required(true))]
pub(super) struct Arguments {
    /// Play every party on this machine, which then holds all shares and could sign alone
    #[arg(long, requires = "count")]
    local: bool,
    /// How many parties sign together, from 2 to N
    #[arg(short, long, value_name = "T")]
    threshold: u16,
    /// How many parties hold a share, up to 32 [default: all in the roster]
    #[arg(short = 'n', long = "shares", value_name = "N")]
    count: Option<u16>,
    /// A new or empty directory, which only you can read
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many signatures each share may contribute to: 1, 365 or 2^48
    #[arg(long, default_value = "max", ignore_case = true)]
    #[arg(value_parser = one_of(Budget::ALL, Budget::name))]
    budget: Budget,
    /// Where the common ring elements come from; neither way needs trust
    #[arg(long, default_value = "common-string", ignore_case = true)]
    #[arg(value_parser = one_of(Setup::ALL, Setup::name))]
    setup: Setup,
    /// The signature's ring [default: the smallest that is secure for the budget]
    #[arg(long, ignore_case = true, value_parser = one_of(RingSize::ALL, RingSize::name))]
    ring: Option<RingSize>,
    #[command(flatten)]
    protection: Protection,
    #[command(flatten)]
    party: Option<party::Arguments>,
}

fn one_of<V>(all: &'static [V], name: fn(V) -> &'static str) -> impl TypedValueParser<Value = V>
where
    V: Copy + std::str::FromStr<Err = gks23::Error> + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().map(|&value| name(value))).try_map(|text| text.parse())
}

pub(super) fn run(mut arguments: Arguments, console: &Console) -> Result<(), Failure> {
    let inputs = arguments.party.iter().flat_map(party::Arguments::inputs);
    files::check_inputs(inputs.chain(arguments.protection.input()))?;
    check_output("--out", &arguments.out)?;
    let party = arguments.party.take().map(network::load).transpose()?;
    let parameters = arguments.parameters(party.as_ref())?;
    let Arguments { out, setup, protection, .. } = arguments;
    let job = Job { parameters, setup, out: &out, protection };

    let shares = match &party {
        Some(party) => vec![job.as_one_party(&NetworkRun { party, console })?],
        None => job.as_all_parties(console)?,
    };
    console.note(shares::backup_advice(parameters.budget()));

    let (key, public) = (shares[0].public_key(), out.join(PUBLIC));
    let paths = shares.iter().map(|share| shares::path_in(&out, share.party()));
    let paths: Vec<String> = paths.map(|path| path.display().to_string()).collect();
    let lines: String = paths.iter().map(|path| format!("share:       {path}\n")).collect();
    let (text, mut object) = describe(key);
    object["ok"] = true.into();
    object["setup"] = setup.name().into();
    object["public"] = public.to_string_lossy().into();
    object["shares"] = paths.into();
    console.result(format_args!("public key:  {}\n{lines}{text}", public.display()), &object)
}

impl Arguments {
    fn parameters(&self, party: Option<&Party>) -> Result<Parameters, Failure> {
        let mut count = self.count.unwrap_or_default();
        if let Some(party) = party {
            let listed = party.roster.members().len();
            if party.parties.len() != listed {
                let reason = "every party of the roster takes part in key generation";
                return Err(Failure::input(reason).about("--parties"));
            }
            if self.count.is_some() && usize::from(count) != listed {
                let reason = format!("{count} was given, but the roster has {listed} parties");
                return Err(Failure::input(reason).about("-n"));
            }
            count = listed.try_into().unwrap_or(u16::MAX);
        }
        Ok(match self.ring {
            Some(ring) => Parameters::with_ring(self.threshold, count, self.budget, ring),
            None => Parameters::new(self.threshold, count, self.budget),
        }?)
    }
}

struct Job<'a> {
    parameters: Parameters,
    setup: Setup,
    out: &'a Path,
    protection: Protection,
}

impl Job<'_> {
    /// Gets the passphrase, and refuses a directory that could not take so many shares.
    fn prepare(&self, directory: &Path, copies: u16) -> Result<Option<Passphrase>, Failure> {
        let passphrase = self.protection.passphrase()?;
        if passphrase.is_none() {
            require_modes(self.out)?;
        }
        ShareFile::check_room(directory, self.parameters, copies).map_err(|error| {
            Failure::from(error).about(format_args!("{} cannot hold the key", self.out.display()))
        })?;
        Ok(passphrase)
    }

    fn as_one_party(&self, network: &NetworkRun<'_>) -> Result<KeyShare, Failure> {
        // Parties on one machine may share the directory, so they try it in turn.
        let _ = create_dir(self.out, Access::Owner);
        let turn = File::open(self.out.join(".")).inspect(|directory| drop(directory.lock()));
        create_dir(self.out, Access::Owner)?;
        let passphrase = self.prepare(self.out, 2)?;
        drop(turn);
        let (path, start) = (shares::path_in(self.out, network.party.me.party), Instant::now());
        let options = keygen_options(self.parameters, self.setup);
        let (share, mut file) = network.connected(options, async |mut driver| {
            let unconfirmed = driver.keygen(self.parameters, self.setup, system_rng()).await;
            let unconfirmed = unconfirmed.map_err(|error| network.failure(error))?;
            // This thread is none of the runtime's workers, so the links stay served.
            let (file, ledger) = ShareFile::create(&path, &unconfirmed, text_of(&passphrase))?;
            let confirmed = driver.confirm(unconfirmed, &Arc::new(Mutex::new(ledger))).await;
            confirmed.map(|share| (share, file)).map_err(|error| {
                network.console.note(format_args!(
                    "{} is stored, but the key is not confirmed, so it does not sign. {RECOVERY}.",
                    path.display(),
                ));
                network.failure(error)
            })
        })?;
        file.confirm(Some(share.public_key())).map_err(|error| {
            Failure::from(error)
                .about("the key is made, but `lattice sign confirm` must finish the share")
        })?;
        publish(&self.out.join(PUBLIC), &share.public_key().to_bytes())?;
        network.console.note(format_args!("made the key in {:.1?}", start.elapsed()));
        Ok(share)
    }

    /// The files appear together, so that an interruption leaves the directory free for a retry.
    fn as_all_parties(&self, console: &Console) -> Result<Vec<KeyShare>, Failure> {
        let directory = AtomicDir::create(self.out, Access::Owner)?;
        let passphrase = self.prepare(directory.staging(), self.parameters.parties())?;
        let (path, start) = (|party| shares::path_in(directory.staging(), party), Instant::now());
        let mut bar = Bar(console.progress("checking dealings and pieces", 0));
        bar.0.set_length(2 * u64::from(self.parameters.parties()));
        let ledgers = |party| FileLedger::create(ShareFile::ledger_of(&path(party)));
        let parties =
            local::keygen(self.parameters, self.setup, ledgers, &mut system_rng(), &mut bar)?;
        let shares: Vec<KeyShare> = parties.into_iter().map(|party| party.share).collect();
        for share in &shares {
            ShareFile::store(&path(share.party()), share, text_of(&passphrase))?;
        }
        publish(&directory.staging().join(PUBLIC), &shares[0].public_key().to_bytes())?;
        directory.commit()?;
        drop(bar);
        console.note(format_args!("made the key in {:.1?}", start.elapsed()));
        Ok(shares)
    }
}

/// Counts the messages that take nearly all the time.
struct Bar(ProgressBar);

impl Observer for Bar {
    fn sent(&mut self, _: PartyId, step: Step, _: usize, _: usize) {
        self.0.inc(matches!(step, Step::Dealing | Step::Piece).into());
    }
}
