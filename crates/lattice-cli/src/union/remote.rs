//! `lattice union run` and `lattice union prepare`: one party, in a process of its own.

use std::path::PathBuf;

use indicatif::DecimalBytes;
use lattice_net::Network;
use lattice_store::{Access, AtomicDir, ErrorKind};
use mpsu::{Batch, Error, Plan, Recipients};

use super::output::{Destination, Finished, describe_cost, summary};
use super::rescue::Rescue;
use super::{drive, input, setup};
use crate::console::Console;
use crate::failure::Failure;
use crate::files;
use crate::party::{self, Party};

/// Take part in a union with your list; the roster's first party prints it, one item a line
#[derive(clap::Args)]
#[command(after_help = "\
All parties run this at about the same time, in any order, with the same --type and --max-items.
A prepared batch brings both.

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
    setup: setup::Flags,
    #[command(flatten)]
    reading: input::Flags,
}

/// Do most of one union's work ahead, before the lists are known
#[derive(clap::Args)]
#[command(after_help = "\
All parties run this at about the same time, with the same --max-items. The batch is a secret, and
serves one `lattice union run --prepared DIR` within 7 days, even if that fails. It may be moved
within its file system, but a copy is refused.

Example:
  lattice union prepare --out monday --type domain --max-items 20000 --roster roster.toml --id alice.id")]
pub(super) struct Prepare {
    /// Where to leave your batch: a new or empty directory
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    party: party::Arguments,
    #[command(flatten)]
    setup: setup::Flags,
}

pub(super) fn run(arguments: Run, console: &Console) -> Result<(), Failure> {
    let Run { list, party, prepared, destination, setup, reading } = arguments;
    files::check_inputs(party.inputs().chain([list.as_path()]))?;
    let party = party.load()?;
    let batch = prepared
        .as_ref()
        .map(Batch::open)
        .transpose()
        .map_err(|error| Failure::from(error).about("--prepared"))?;
    let setup = &setup.for_run(party.parties.len(), batch.as_ref())?;
    batch.iter().for_each(|batch| warn_of(batch, console));
    let position = position(&party);
    if destination.file().is_some()
        && position > 0
        && setup.settings.recipients == Recipients::Leader
    {
        let leader = &party.member(party.parties[0]).name;
        let reason = format!("only {leader} learns the union, unless all parties give --everyone");
        return Err(Failure::input(reason).about("--out"));
    }
    let output = destination.open(setup.longest_output(party.parties.len()))?;
    let (set, input) = reading.read(&list, setup, position, console)?;

    let outcome = drive(console, setup.participant(), async |participant| {
        let network = connect(&party, console).await?;
        match batch {
            Some(batch) => participant.run_prepared(network, &set, batch).await,
            None => participant.run(network, &set).await,
        }
    })?;
    let (union, report) = (outcome.union.as_ref(), &outcome.report);
    let finished = Finished { setup, inputs: &[input], union, report };
    output.deliver(&finished, Some(Rescue { batch: prepared }), console)
}

pub(super) fn prepare(arguments: Prepare, console: &Console) -> Result<(), Failure> {
    let (out, party) = (arguments.out, arguments.party.load()?);
    let setup = &arguments.setup.for_prepare(party.parties.len())?;
    // The library has the last word, but the others should not wait only to see us refused.
    lattice_store::require_modes(&out)?;
    drop(AtomicDir::create(&out, Access::Owner).map_err(|error| match error.kind() {
        ErrorKind::NotEmpty => Failure::input(format_args!(
            "{error}; use another name, or remove it if it holds a spent or useless batch"
        )),
        _ => error.into(),
    })?);

    let report = drive(console, setup.participant(), async |participant| {
        participant.prepare(connect(&party, console).await?, &out).await
    })?;
    let stored = Plan::new(&setup.settings, &report.bounds)?.stored_bytes(position(&party));
    console.note(describe_cost(&report));
    let mut json = summary(setup, &report);
    (json["out"], json["stored_bytes"]) = (out.to_string_lossy().into(), stored.into());
    console.result(
        format_args!(
            "{} holds {} for one union within {} days",
            out.display(),
            DecimalBytes(stored),
            Batch::LIFETIME.as_secs() / (24 * 60 * 60)
        ),
        &json,
    )
}

fn warn_of(batch: &Batch, console: &Console) {
    if !batch.settings().bounds.is_common() {
        console.note("warning: the batch's bounds differ, which can show who listed an item");
    }
    if !batch.has_record() {
        console.note(
            "warning: the record of spent batches cannot be written (XDG_STATE_HOME moves it), so \
             a snapshot of this volume could bring the batch back",
        );
    }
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
