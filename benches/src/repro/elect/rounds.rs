//! The appendix's other experiments: two broadcast rounds, in one region and across four.

use anyhow::Context;
use lattice_net::Bytes;
use qelect::{Phase, Store};

use crate::elect::Held;
use crate::repro::net::{self, Load, PUBLISHED, PUBLISHED_BYTES, PUBLISHED_PARTIES};
use crate::repro::units::{basis, size, time};
use crate::repro::{Plot, Report};

const LOADS: [&str; 2] = ["the appendix's", "our messages"];

/// Round 1 from every party, and round 2 from the signers.
fn real_loads(parties: u16) -> anyhow::Result<[Load; 2]> {
    let mut election = Held::new(parties)?;
    let steps = election.replay()?.steps;
    let step = steps.into_iter().find(|step| step.phase == Phase::Decrypt).context("no round 2")?;
    let (mut first, mut second) = (Vec::new(), Vec::new());
    for party in election.committee().members() {
        first.push(Some(election.mixing_message(party)?.into()));
        second.push(election.messages.message(step, party)?.map(|share| share.to_vec().into()));
    }
    Ok([first.into(), second.into()])
}

/// Runs so many parties, with the preset called `wan` for the four regions.
pub(super) fn run(parties: u16, wan: &str, report: &Report) -> anyhow::Result<()> {
    let runtime = net::runtime(parties)?;
    let theirs = [(); 2].map(|()| net::random_load(parties, PUBLISHED_BYTES));
    let loads = [theirs, real_loads(parties)?].concat();
    let peers = f64::from(PUBLISHED_PARTIES - 1);
    let (by_peers, by_parties) =
        (peers / f64::from(parties - 1), f64::from(PUBLISHED_PARTIES) / f64::from(parties));

    let (mut rows, mut series) = (Vec::new(), Vec::new());
    for ((setting, claimed, ..), preset) in PUBLISHED.into_iter().zip(["lan", wan]) {
        eprintln!("Broadcasting among {parties} parties over {preset}.");
        let shape = net::preset(preset);
        let run = runtime.block_on(net::measure(&loads, Some(shape.clone()), None))?;
        let full_size = f64::from(PUBLISHED_PARTIES);
        series.push((format!("{setting}, claimed"), vec![(full_size, claimed)]));
        for (index, name) in LOADS.into_iter().enumerate() {
            let rounds = 2 * index..2 * index + 2;
            let longest = |load: &Load| load.iter().flatten().map(Bytes::len).max().unwrap_or(0);
            let sent = peers * loads[rounds.clone()].iter().map(longest).sum::<usize>() as f64;
            let elapsed: f64 = run.rounds[rounds.clone()].iter().sum();
            let work = run.work[rounds].iter().sum::<f64>() / f64::from(parties) * by_peers;
            let at_full_size = elapsed * by_peers * by_parties;
            let label = format!("{setting}, {name}: run at {parties}, scaled to {full_size}");
            series.push((label, vec![(parties.into(), elapsed), (full_size, at_full_size)]));
            rows.push(vec![
                format!("{setting}, {preset}"),
                name.to_owned(),
                if index == 0 { time(claimed) } else { String::new() },
                time(at_full_size),
                time(work),
                size(sent as u64),
                time(8.0 * sent / shape.bits_per_second() as f64),
                basis(
                    parties.into(),
                    PUBLISHED_PARTIES.into(),
                    &format!("parties in {}", time(elapsed)),
                ),
            ]);
        }
    }
    net::print_published(report);
    report.table(
        "Both rounds among 128 parties (experiments E2 and E3)",
        &["Network", "Load", "Claimed", "All in one process", "CPU of each", "Payload of each", "Through one link", "Basis"],
        &rows,
        &format!(
            "All parties share one process and {} threads, so its time by the wall clock is that of \
             all their work; on separate machines each would spend the CPU time shown. Links are \
             TLS on loopback, each with the preset's bandwidth and delay to itself, as the appendix \
             states neither. The payload is the longest messages times 127, without signatures or \
             echoes; the appendix rounds its own 983 kB a round up to 1 MiB. The last time is computed, for a party that has only one such link for \
             all its peers. Broadcast is signed and echoed, and every party checks every byte. In \
             our round 1 all parties mix, and in round 2 the signers send their shares. An \
             extrapolation scales with the number of links, and so overstates the delay.",
            rayon::current_num_threads()
        ),
    );
    let title = "Both rounds: our one process, and their machine for each party";
    report.plot("elect-rounds", Plot { title, x_label: "parties", y_label: "seconds", series })
}
