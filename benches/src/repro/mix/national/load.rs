//! Every voter of a national election, in one process.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use anyhow::Context;
use lattice_core::rand_core::Rng;
use lattice_core::system_rng;
use rayon::prelude::*;
use tripwire_mixnet::net::{Location, Wanted};
use tripwire_mixnet::roles::{Credential, Election, Vote};
use tripwire_mixnet::{Progress, Secret};

use super::site::CANDIDATES;

const BALLOTS_AT_ONCE: usize = 1920;
/// The board commits all that are waiting together.
const CLIENTS: usize = 64;

/// The voters of `repro mix --national`.
#[derive(Debug, clap::Args)]
pub(in crate::repro) struct Options {
    scratch: PathBuf,
    board: Location,
}

pub(in crate::repro) fn play(Options { scratch, board }: &Options) -> anyhow::Result<()> {
    let rows = BufReader::new(File::open(scratch.join("credentials.csv"))?).lines().skip(1);
    let mut credentials = rows.map(|row| -> anyhow::Result<Credential> {
        Ok(row?.rsplit(',').next().unwrap_or_default().parse()?)
    });
    let mut next_batch =
        || credentials.by_ref().take(BALLOTS_AT_ONCE).collect::<Result<Vec<_>, _>>();
    let mut batch = next_batch()?;
    let fingerprint = batch.first().context("there are no credentials")?.election;
    let setup = board.excerpt(None, None, Wanted::Roll, &Progress::default())?;
    let election = Election::read(&setup, fingerprint)?;
    let terms = election.manifest().terms();
    let style = terms.style.as_ref().context("the election has no contest")?;
    let (remote, mut rng) = (board.remote()?, system_rng());
    let clients = rayon::ThreadPoolBuilder::new().num_threads(CLIENTS).build()?;

    while !batch.is_empty() {
        let choose = |_| -> anyhow::Result<_> {
            Ok((style.encode(&ranking(&mut rng), terms.message_len)?, Secret::generate(&mut rng)))
        };
        let choices = batch.iter().map(choose).collect::<Result<Vec<_>, _>>()?;
        let votes = batch.iter().zip(&choices).map(|(credential, (message, onion_secret))| Vote {
            credential: &credential.secret,
            sequence: 0,
            message,
            onion_secret,
        });
        let ballots = election.ballots(&votes.collect::<Vec<_>>())?;
        clients.install(|| ballots.par_iter().try_for_each(|it| remote.post(it).map(drop)))?;
        batch = next_batch()?;
    }
    Ok(())
}

/// From one to six candidates in any order.
fn ranking(rng: &mut impl Rng) -> [u16; CANDIDATES.len()] {
    let mut ranks = [0; CANDIDATES.len()];
    let mut left: Vec<_> = (0..ranks.len()).collect();
    for rank in 1..=1 + (rng.next_u32() % 6) as u16 {
        ranks[left.swap_remove(rng.next_u32() as usize % left.len())] = rank;
    }
    ranks
}
