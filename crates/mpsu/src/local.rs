//! All parties in one process, each with its own state and links.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use futures_util::future::try_join_all;
use lattice_net::tokio::net::TcpListener;
use lattice_net::tokio::task::JoinSet;
use lattice_net::{Fault, Identity, Network, Options, Roster, Shape};

use crate::batch::Record;
use crate::session::{Session, joined, on_disk};
use crate::settings::rounded_size;
use crate::{Batch, Bounds, Error, Outcome, Party, Report, Set};

/// How [`local`] links its parties, and whether they prepare first.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Local {
    tls: bool,
    shape: Option<Shape>,
    scratch: Option<PathBuf>,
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

    /// Runs the whole offline phase first, so that each phase has a time of its own.
    ///
    /// The batches go into `party-1` and so on, inside this existing directory. A spent batch
    /// leaves only its small ledger there.
    pub fn prepared_in(self, directory: impl Into<PathBuf>) -> Self {
        Self { scratch: Some(directory.into()), ..self }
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
        party.settings.bounds = Bounds::Same(sets.iter().map(rounded_size).fold(1, usize::max));
    }
    let sessions = how.networks(sets.len()).await?.into_iter().map(Session::new);
    let mut members: Vec<Member> =
        sessions.zip(sets).map(|(session, set)| Member::new(&party, session, set)).collect();
    if let Some(scratch) = &how.scratch {
        let directory = |member: &Member| scratch.join(format!("party-{}", member.session.me + 1));
        members = all(members
            .into_iter()
            .map(|member| (directory(&member), member))
            .map(|(directory, member)| member.prepare(directory)))
        .await?;
    }
    let (unions, reports): (Vec<_>, _) = all(members.into_iter().map(Member::run))
        .await?
        .into_iter()
        .map(|outcome| (outcome.union, outcome.report))
        .unzip();
    let union = unions.into_iter().next().flatten().expect("the leader learns the union");
    Ok(LocalOutcome { union, reports })
}

struct Member {
    party: Party,
    session: Session,
    set: Set,
    prepared: Option<(Batch, Report)>,
}

impl Member {
    fn new(party: &Party, session: Session, set: &Set) -> Self {
        let mut party = party.clone();
        party.on_progress = party.on_progress.filter(|_| session.me == 0);
        if party.settings.bounds == Bounds::NextPowerOfTwo {
            party.settings.bounds = Bounds::Own(rounded_size(set));
        }
        Self { party, session, set: set.clone(), prepared: None }
    }

    async fn prepare(mut self, directory: PathBuf) -> Result<Self, Error> {
        let prepared = async {
            let report = self.party.prepare_in(&self.session, &directory).await?;
            Ok((on_disk(move || Batch::load(&directory, Record(None))).await?, report))
        };
        match prepared.await {
            Ok(prepared) => self.prepared = Some(prepared),
            Err(error) => return self.session.leave(Err(error)).await,
        }
        Ok(self)
    }

    async fn run(self) -> Result<Outcome, Error> {
        let (batch, preparation) = self.prepared.unzip();
        let result = self.party.union(&self.session, &self.set, batch).await;
        let mut outcome = self.session.leave(result).await?;
        if let Some(preparation) = preparation {
            outcome.report.elapsed += preparation.elapsed;
            outcome.report.offline = preparation.offline;
        }
        Ok(outcome)
    }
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
        results.push(joined(result));
    }
    results.sort_by_key(|(index, result)| {
        (
            matches!(result, Err(Error::Peer { fault: Fault::Stopped(_) | Fault::Closed, .. })),
            *index,
        )
    });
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
        added.map_err(|error| Error::Invalid(error.to_string()))?;
        parties.push((listener, identity));
    }
    let connect = async |(listener, identity)| {
        Network::connect_on(listener, &identity, &roster, options).await
    };
    Ok(try_join_all(parties.into_iter().map(connect)).await?)
}
