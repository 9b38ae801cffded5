//! `lattice union run` and `lattice union prepare`: one party, in a process of its own.

use std::path::PathBuf;

use indicatif::DecimalBytes;
use lattice_net::Network;
use lattice_store::Access;
use mpsu::{Batch, Error, Plan, Recipients};

use super::output::{Destination, Finished, describe_cost, summary};
use super::{drive, input, terms};
use crate::console::Console;
use crate::failure::Failure;
use crate::files;
use crate::party::{self, Party};

/// Take part in a union with your list; the roster's first party prints it, one item a line
#[derive(clap::Args)]
#[command(after_help = "\
All parties run this at about the same time, in any order. Lists are padded to --max-items, which
hides their sizes; without it, each party shows its size to within a factor of two.

Examples:
  lattice union run hosts --type domain --max-items 20000 --roster roster.toml --id alice.id
  lattice union run hosts --prepared monday --roster roster.toml --id alice.id")]
pub(super) struct Run {
    /// Your list (- for standard input)
    #[arg(value_name = "FILE")]
    list: PathBuf,
    #[command(flatten)]
    party: party::Arguments,
    /// Spend the batch that `lattice union prepare` left in DIR; its terms become the defaults
    #[arg(long, value_name = "DIR")]
    prepared: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    terms: terms::Flags,
    #[command(flatten)]
    reading: input::Flags,
}

/// Do most of one union's work ahead, before the lists are known
#[derive(clap::Args)]
#[command(after_help = "\
All parties run this at about the same time, with --max-items or --pad-to. The batch serves one
`lattice union run --prepared DIR`, even if that fails. Keep it secret, and never copy or restore it.

Example:
  lattice union prepare --out monday --type domain --max-items 20000 --roster roster.toml --id alice.id")]
pub(super) struct Prepare {
    /// Where to leave your batch: a new or empty directory
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    party: party::Arguments,
    #[command(flatten)]
    terms: terms::Flags,
}

pub(super) fn run(arguments: Run, console: &Console) -> Result<(), Failure> {
    let Run { list, party, prepared, destination, terms, reading } = arguments;
    files::check_inputs(party.inputs().chain([list.as_path()]))?;
    let party = party.load()?;
    let batch = prepared
        .map(Batch::open)
        .transpose()
        .map_err(|error| Failure::from(error).about("--prepared"))?;
    batch.iter().try_for_each(|batch| terms.check_against(batch))?;
    let prepared = batch.as_ref().map(Batch::settings);
    let terms = &terms.resolve(party.parties.len(), prepared)?;
    let position = position(&party);
    if destination.file().is_some()
        && position > 0
        && terms.settings.recipients == Recipients::Leader
    {
        let leader = &party.member(party.parties[0]).name;
        let reason = format!("only {leader} learns the union, unless all parties give --everyone");
        return Err(Failure::input(reason).about("--out"));
    }
    destination.check()?;
    let (set, input) = reading.read(&list, terms, position, console)?;
    if terms.bound(position).is_none() {
        let bound = set.len().next_power_of_two();
        console.note(format_args!(
            "warning: the others will learn that your list has from {} to {bound} items; \
             --max-items or --pad-to hides that",
            if bound == 1 { 0 } else { bound / 2 + 1 }
        ));
    }

    let outcome = drive(console, terms.player(), async |player| {
        let network = connect(&party, console).await?;
        match batch {
            Some(batch) => player.run_prepared(network, &set, batch).await,
            None => player.run(network, &set).await,
        }
    })?;
    let (union, report) = (outcome.union.as_ref(), &outcome.report);
    destination.deliver(&Finished { terms, inputs: &[input], union, report }, console)
}

pub(super) fn prepare(arguments: Prepare, console: &Console) -> Result<(), Failure> {
    let (out, party) = (arguments.out, arguments.party.load()?);
    let terms = &arguments.terms.resolve(party.parties.len(), None)?;
    if terms.bound(position(&party)).is_none() {
        return Err(Failure::input("there is no list yet, so give --max-items or --pad-to"));
    }
    lattice_store::create_dir(&out, Access::Owner)?;

    let report = drive(console, terms.player(), async |player| {
        player.prepare(connect(&party, console).await?, &out).await
    })?;
    let stored = Plan::new(&terms.settings, &report.bounds)?.stored_bytes(position(&party));
    console.note(describe_cost(&report));
    let mut json = summary(terms, &report);
    (json["out"], json["stored_bytes"]) = (out.to_string_lossy().into(), stored.into());
    console.result(
        format_args!("{} holds {} for one union", out.display(), DecimalBytes(stored)),
        &json,
    )
}

/// Our place among those who take part. The first leads.
fn position(party: &Party) -> usize {
    party.parties.iter().take_while(|&&other| other != party.me.party).count()
}

async fn connect(party: &Party, console: &Console) -> Result<Network, Error> {
    let Party { me, listen, timeout, .. } = party;
    let peers = party.parties.iter().filter(|&&peer| peer != me.party);
    let peers: Vec<&str> = peers.map(|&peer| &*party.member(peer).name).collect();
    let (peers, seconds) = (peers.join(", "), timeout.as_secs_f64());
    console.note(format_args!(
        "{} ({}) waits on {listen} up to {seconds} s for {peers}",
        me.party, me.name
    ));
    let network =
        Network::connect(&party.identity, &party.roster, &party.apply(mpsu::options())).await?;
    console.note(format_args!("linked to {peers}"));
    Ok(network)
}
