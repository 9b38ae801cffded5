//! `lattice elect local`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use qelect::local::{Costs, Group, Report};
use qelect::{Leader, PartyId, system_rng};
use serde_json::json;

use super::{Sizes, stakes};
use crate::console::{Console, table};
use crate::failure::{Failure, Status};

/// Each validator does all of its own work, so memory grows with the square of their number.
const MOST_PARTIES: u16 = 256;
const GIGABYTE_OF_PAIRS: u32 = 128 * 128 / 2;

/// Make a key and hold elections among separate validators in this process
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lattice elect local --parties 32 --elections 10
  lattice elect local --parties 5 --elections 100 --stakes stakes.csv --offline 2 --json")]
pub(super) struct Arguments {
    /// The number of validators, from 2 to 256
    #[arg(long, value_name = "G", default_value_t = 8)]
    parties: u16,
    /// The number of elections
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    elections: u32,
    /// A CSV file with each validator's number and stake (- for standard input) [default: equal stakes]
    #[arg(long, value_name = "FILE")]
    stakes: Option<PathBuf>,
    /// These validators go offline after key generation, and can still win: 2,5
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    offline: Vec<u16>,
    #[command(flatten)]
    sizes: Sizes,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let &Arguments { parties, elections, .. } = arguments;
    if !(2..=MOST_PARTIES).contains(&parties) {
        let reason =
            format!("one process holds from 2 to {MOST_PARTIES} validators, not {parties}");
        return Err(Failure::input(reason).about("--parties"));
    }
    let committee = arguments.sizes.committee(parties)?;
    let stakes = match &arguments.stakes {
        Some(path) => stakes::read(path, &stakes::Validators::Numbered(parties))?,
        None => vec![1; parties.into()],
    };
    let member = |&number: &u16| {
        let party = PartyId::from_number(number).filter(|_| number <= parties);
        party
            .ok_or_else(|| Failure::input(format!("there is no party {number}")).about("--offline"))
    };
    let offline = arguments.offline.iter().map(member).collect::<Result<Vec<_>, _>>()?;
    if let gigabytes @ 2.. = u32::from(parties).pow(2) / GIGABYTE_OF_PAIRS {
        console.note(format_args!("key generation needs about {gigabytes} GB of memory"));
    }

    let start = Instant::now();
    let mut group = Group::generate(committee, &mut system_rng())?;
    let key_generation = start.elapsed();
    offline.iter().try_for_each(|&party| group.set_online(party, false))?;
    let (mut leaders, mut online, mut audit) = (Vec::new(), Duration::ZERO, Duration::ZERO);
    let progress = console.progress("elections", elections.into());
    for _ in 0..elections {
        let report = group.elect(&stakes)?;
        leaders.push(verified_leader(&report)?);
        online += slowest(&report.costs, |costs| costs.online().time) / elections;
        audit += slowest(&report.costs, |costs| costs.audit().time) / elections;
        progress.inc(1);
    }
    drop(progress);

    console.note(format_args!(
        "key generation took {key_generation:.1?} for all; an election took its busiest validator \
         {online:.1?}, and the audit {audit:.1?}"
    ));
    let row = |(slot, leader): (u32, &Leader)| {
        let claim = if leader.claimed() { "verified" } else { "missed" };
        vec![slot.to_string(), leader.party().number().to_string(), claim.to_owned()]
    };
    console.result(
        table(&["slot", "leader", "claim"], (1..).zip(&leaders).map(row)),
        &json!({
            "parties": parties,
            "threshold": committee.threshold(),
            "invited": committee.invited(),
            "mixers": committee.mixers(),
            "lanes": committee.lanes(),
            "stakes": stakes,
            "leaders": Vec::from_iter(leaders.iter().map(|leader| leader.party().number())),
            "claimed": Vec::from_iter(leaders.iter().map(Leader::claimed)),
            "seconds": {
                "key_generation": key_generation.as_secs_f64(),
                "online": online.as_secs_f64(),
                "audit": audit.as_secs_f64(),
            },
        }),
    )?;
    Ok(Status::Success)
}

/// The audit's leader, if it alone recognised the result and claimed it, or nobody did.
pub(crate) fn verified_leader(report: &Report) -> Result<Leader, Failure> {
    let fail =
        |reason| Failure::check(reason).about(format_args!("slot {}", report.outcome.slot()));
    let leader = report.outcome.leader().ok_or_else(|| fail("the election failed its audit"))?;
    let expected = leader.claimed().then(|| leader.party());
    let claimants = report.claims.iter().map(|claim| claim.claimant());
    if report.recognised_by != expected.as_slice() || !claimants.eq(expected) {
        return Err(fail("the audit's leader is not the one that recognised the result"));
    }
    Ok(leader)
}

pub(crate) fn slowest(costs: &[Costs], time: impl Fn(&Costs) -> Duration) -> Duration {
    costs.iter().map(time).max().unwrap_or_default()
}
