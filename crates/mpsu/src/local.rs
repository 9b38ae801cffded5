//! All parties in one process, each with its own state and links.

use std::fmt::Debug;
use std::net::Ipv4Addr;
use std::panic::resume_unwind;
use std::sync::Arc;

use futures_util::future::try_join_all;
use lattice_net::tokio::net::TcpListener;
use lattice_net::tokio::task::JoinSet;
use lattice_net::{Fault, Identity, Network, Options, Roster, Shape};

use crate::endpoint::{Endpoint, Work};
use crate::params::rounded_size;
use crate::party::Prepared;
use crate::{Bounds, Error, Party, Report, Set, UnionOutcome};

pub(crate) type Preparation = (Box<dyn Prepared>, Report);

/// Runs a party's offline phase by itself, and keeps the material.
pub(crate) trait Scratch: Debug + Send + Sync {
    fn prepare<'a>(&'a self, party: &'a Party, endpoint: &'a Endpoint) -> Work<'a, Preparation>;
}

/// How [`local`] links its parties, and whether they prepare first.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Local {
    tls: bool,
    shape: Option<Shape>,
    pub(crate) scratch: Option<Arc<dyn Scratch>>,
}

impl Local {
    /// Over pipes in memory.
    pub fn in_memory() -> Self {
        Self::default()
    }

    /// Over TLS on the loopback interface, with fresh identities and free ports.
    pub fn over_tls() -> Self {
        Self { tls: true, ..Self::default() }
    }

    /// Slows the links down.
    pub fn shape(self, shape: Shape) -> Self {
        Self { shape: Some(shape), ..self }
    }

    async fn networks(&self, count: usize) -> Result<Vec<Network>, Error> {
        let options = self.shape.iter().cloned().fold(crate::options(), Options::shape);
        if self.tls {
            loopback(count, &options).await
        } else {
            Ok(Network::in_memory(count as u16, &options)?)
        }
    }
}

/// The result of [`local`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LocalOutcome {
    /// The leader's union.
    pub union: Set,
    /// Each party's report, over both phases.
    pub reports: Vec<Report>,
}

impl LocalOutcome {
    /// The whole run: the longest times by the clock, and the sums of the work and the bytes.
    pub fn total(&self) -> Report {
        let mut total = Report { bounds: self.reports[0].bounds.clone(), ..Report::default() };
        for report in &self.reports {
            total.elapsed = total.elapsed.max(report.elapsed);
            for (total, phase) in
                [(&mut total.offline, report.offline), (&mut total.online, report.online)]
            {
                total.elapsed = total.elapsed.max(phase.elapsed);
                total.work += phase.work;
                total.sent += phase.sent;
                total.received += phase.received;
            }
        }
        total
    }
}

/// Runs the protocol among copies of `party`, one for each set. Only the leader reports progress.
///
/// If the settings have no bounds, all get the largest set's size, rounded up to a power of two.
pub async fn local(party: &Party, sets: &[Set], how: &Local) -> Result<LocalOutcome, Error> {
    let mut party = party.clone();
    party.settings.check(sets.len())?;
    if party.settings.bounds == Bounds::Unstated {
        let largest = sets.iter().map(Set::len).fold(1, usize::max);
        party.settings.bounds = Bounds::Same(rounded_size(largest));
    }
    let prepare = |(network, set): (Network, &Set)| {
        let (endpoint, scratch) = (party.endpoint(network), how.scratch.clone());
        let (mut party, set) = (party.clone(), set.clone());
        party.on_progress = party.on_progress.filter(|_| endpoint.me == 0);
        if party.settings.bounds == Bounds::NextPowerOfTwo {
            party.settings.bounds = Bounds::Own(rounded_size(set.len()));
        }
        async move {
            let Some(scratch) = scratch else { return Ok(run(party, endpoint, set, None)) };
            match scratch.prepare(&party, &endpoint).await {
                Ok(preparation) => Ok(run(party, endpoint, set, Some(preparation))),
                Err(error) => endpoint.leave(Err(error)).await,
            }
        }
    };
    // No run starts until all have prepared, so that the phases' times do not overlap.
    let runs = all(how.networks(sets.len()).await?.into_iter().zip(sets).map(prepare)).await?;
    let mut outcomes = all(runs.into_iter()).await?;
    let union = outcomes[0].union.take().expect("the leader learns the union");
    Ok(LocalOutcome { union, reports: outcomes.into_iter().map(|party| party.report).collect() })
}

async fn run(
    party: Party,
    endpoint: Endpoint,
    set: Set,
    preparation: Option<Preparation>,
) -> Result<UnionOutcome, Error> {
    let (batch, preparation) = preparation.unzip();
    let mut outcome = party.run_on(endpoint, &set, batch).await?;
    if let Some(preparation) = preparation {
        outcome.report.elapsed += preparation.elapsed;
        outcome.report.offline = preparation.offline;
    }
    Ok(outcome)
}

/// Runs each party as a task. Of several errors, it gives one that caused the others.
async fn all<T: Send + 'static>(
    parties: impl Iterator<Item = impl Future<Output = Result<T, Error>> + Send + 'static>,
) -> Result<Vec<T>, Error> {
    // An unoptimised build copies a future at each call on its way to a task, and these are large.
    let boxed = parties.map(Box::pin);
    let numbered = boxed.enumerate().map(|(index, party)| async move { (index, party.await) });
    let (mut tasks, mut results) = (numbered.collect::<JoinSet<_>>(), Vec::new());
    while let Some(result) = tasks.join_next().await {
        results.push(result.unwrap_or_else(|error| resume_unwind(error.into_panic())));
    }
    let is_echo = |error: &Error| {
        matches!(error, Error::Peer { fault: Fault::Stopped(_) | Fault::Closed, .. })
    };
    results.sort_by_key(|(index, result)| (result.as_ref().is_err_and(is_echo), *index));
    results.into_iter().map(|(_, result)| result).collect()
}

async fn loopback(count: usize, options: &Options) -> Result<Vec<Network>, Error> {
    let (mut roster, mut parties) = (Roster::new(), Vec::new());
    for number in 1..=count {
        let refusal = |cause| lattice_net::Error::Listen { address: "127.0.0.1".into(), cause };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(refusal)?;
        let address = listener.local_addr().map_err(refusal)?;
        let identity = Identity::generate(&mut lattice_net::system_rng());
        let added = roster.add(&format!("p{number}"), address.into(), identity.public().clone());
        added.expect("the names, ports and keys are distinct");
        parties.push((listener, identity));
    }
    let connect = async |(listener, identity)| {
        Network::connect_on(listener, &identity, &roster, options).await
    };
    Ok(try_join_all(parties.into_iter().map(connect)).await?)
}
