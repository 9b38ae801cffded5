//! `cargo xtask repro board`: how many real ballots a second the bulletin board makes durable.

use std::fs::File;
use std::io::{Cursor, Write};
use std::net::TcpListener;
use std::path::Path;
use std::thread;
use std::time::Instant;

use anyhow::{Context, ensure};
use clap::value_parser;
use tripwire_mixnet::archive::Memory;
use tripwire_mixnet::net::{
    Host, HostOptions, Limits, MirrorHost, Remote, Server, Storage, back_up_key,
};
use tripwire_mixnet::roles::{Election, Keyring, Office, Step, Vote};
use tripwire_mixnet::{
    Audit, Manifest, MemoryLedger, Officials, Progress, Record, Role, Secret, Suite, Terms,
    Verdict, VerifyingKey, system_rng,
};

use super::process::scratch;
use super::units::{size, time};
use super::{Report, board_link};
use crate::mix::MESSAGE_LEN;
use crate::timing::{cpu_seconds, process_seconds};

const TARGET_RATE: f64 = 1500.0;
const LOOPBACK: &str = "127.0.0.1:0";
/// Of auditors, and of mix servers.
const MIXERS: usize = 3;
/// Once on the board, once on each mirror and once in the export.
const DISK_PER_COPY: u64 = 40 << 10;

#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// The KEM of every layer: lwe1024, mlkem768 or mlkem1024
    #[arg(long, default_value_t = Suite::Lwe1024)]
    suite: Suite,
    /// The ballots of each of the two runs; each takes up to 30 kB of memory
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    ballots: u32,
    /// The clients that post at once
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u16).range(1..=400))]
    clients: u16,
    #[command(flatten)]
    link: board_link::Options,
    /// The mirrors that hold the log: 0, 1, 3 or 5
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(0..=5))]
    mirrors: u8,
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    board_link::run(&options.link, report)?;
    if options.link.only_link {
        return Ok(());
    }
    let count = 2 * options.ballots as usize;
    let scratch = scratch(report, count as u64 * DISK_PER_COPY * (2 + u64::from(options.mirrors)))?;
    let directory = scratch.path().join("board");
    let board = Host::prepare(&directory)?;
    let mirror = |number| serve_mirror(&scratch.path().join(format!("mirror-{number}")), &board);
    let (keys, mirrors) =
        (0..options.mirrors).map(mirror).collect::<anyhow::Result<(_, Vec<_>)>>()?;
    let mut setup = HostOptions::default();
    setup.mirrors = mirrors.iter().map(Server::url).collect();
    let (open, listener) =
        (|| Host::open_with(&directory, None, &setup), TcpListener::bind(LOOPBACK)?);
    let server = open()?.serve(listener, Limits::default(), |_| ())?;
    let remote = Remote::new(&server.url())?;
    let (election, credentials) = open_vote(&remote, options.suite, keys, count, scratch.path())?;
    let first = remote.checkpoint()?.context("the log is empty")?.size();

    let (mut rows, mut length) = (Vec::new(), 0);
    for (credentials, reconnects) in credentials.chunks(count / 2).zip([false, true]) {
        let ballots = seal(&election, credentials)?;
        length = ballots[0].as_bytes().len() as u64;
        rows.push(post_all(&server.url(), &ballots, options.clients.into(), reconnects)?);
    }
    drop(server);

    let start = Instant::now();
    let kept = open()?.checkpoint()?.map_or(0, |head| head.size());
    let restart = start.elapsed().as_secs_f64();
    ensure!(kept == first + count as u64, "the board kept {kept} records");
    let (export, _) =
        Host::export(&directory, scratch.path().join("export"), &Progress::default())?;
    let verdict = Audit::new().fingerprint(election.fingerprint()).verify(&export)?;
    ensure!(matches!(verdict, Verdict::Incomplete(_)), "the audit gave {verdict:?}");

    let note = format!(
        "Each run posts {} {} ballots of {} over loopback HTTP, and each client waits for a receipt \
         before it posts again. The board, its {} mirror(s) and the clients share {} cores and \
         one disk. A plain write of one ballot and its sync take {} here. Reopening the board \
         with {kept} records took {}, and the audit then found every signature valid.",
        options.ballots,
        options.suite,
        size(length),
        options.mirrors,
        thread::available_parallelism()?,
        time(sync_time(scratch.path(), length as usize)?),
        time(restart),
    );
    report.table(
        &format!("Durable ballots from {} clients", options.clients),
        &["Connections", "Ballots a second", "Median wait", "99%", "Servers' CPU", "Client's CPU"],
        &rows,
        &note,
    );
    Ok(())
}

fn serve_mirror(directory: &Path, board: &VerifyingKey) -> anyhow::Result<(VerifyingKey, Server)> {
    let host = MirrorHost::open(directory, board.digest(), &Storage::default())?;
    // The key ends with this run, so it needs no real backup.
    let key = back_up_key(directory, |_| anyhow::Ok(()))?;
    Ok((key, host.serve(TcpListener::bind(LOOPBACK)?, Limits::default(), |_| ())?))
}

/// Plays the officials until the vote is open, and gives each voter's credential.
fn open_vote(
    board: &Remote,
    suite: Suite,
    mirrors: Vec<VerifyingKey>,
    voters: usize,
    scratch: &Path,
) -> anyhow::Result<(Election, Vec<Secret>)> {
    let mixers = [Role::Auditor, Role::Server].map(|role| [role; MIXERS]);
    let roles = [Role::Administrator, Role::Authority].into_iter().chain(mixers.concat());
    let keyrings = roles.map(|role| Keyring::generate(role, &mut system_rng()));
    let keyrings = keyrings.collect::<Result<Vec<_>, _>>()?;
    let keys: Vec<_> = keyrings.iter().map(Keyring::verifying_key).collect();
    let officials = Officials {
        board: board.board_key()?,
        administrator: keys[0].clone(),
        authority: keys[1].clone(),
        auditors: keys[2..][..MIXERS].to_vec(),
        servers: keys[2 + MIXERS..].to_vec(),
    };
    let mut terms = Terms::opaque(MESSAGE_LEN, 1);
    (terms.suite, terms.mirrors) = (suite, mirrors);
    let manifest = Manifest::new([0; 32], terms, officials)?;
    let offices = keyrings.iter().map(|one| Office::new(one, &manifest, MemoryLedger::new()));
    let mut offices = offices.collect::<Result<Vec<_>, _>>()?;

    let mirror = || board.mirror(scratch.join("setup"));
    let names: Vec<_> = (0..voters).map(|number| number.to_string()).collect();
    let first = offices[0].act(Step::Manifest, &Memory::new(), 0, &mut Vec::new())?;
    board.post(&first.record.context("no manifest")?)?;
    let keys = (2..offices.len()).map(|at| (at, Step::Keys));
    let wires = (2..2 + MIXERS).map(|at| (at, Step::Wires));
    for (at, step) in keys.chain([(1, Step::Roll(&names)), (0, Step::Start)]).chain(wires) {
        let mut file = Vec::new();
        let record =
            offices[at].act(step, &mirror()?, 0, &mut file)?.record.context("no record")?;
        match step {
            Step::Roll(_) | Step::Wires => board.post_file(&record, Cursor::new(file))?,
            _ => board.post(&record)?,
        };
    }
    let credentials = offices[1].credentials(&names, &mirror()?)?;
    let election = Election::read(&mirror()?, credentials[0].election)?;
    Ok((election, credentials.into_iter().map(|credential| credential.secret).collect()))
}

fn seal(election: &Election, credentials: &[Secret]) -> anyhow::Result<Vec<Record>> {
    let secrets: Vec<_> = credentials.iter().map(|_| Secret::generate(&mut system_rng())).collect();
    let message = &[1; MESSAGE_LEN];
    let vote = |(credential, onion_secret)| Vote { credential, sequence: 0, message, onion_secret };
    Ok(election.ballots(&credentials.iter().zip(&secrets).map(vote).collect::<Vec<_>>())?)
}

/// One row of the table.
fn post_all(
    url: &str,
    ballots: &[Record],
    clients: usize,
    reconnects: bool,
) -> anyhow::Result<Vec<String>> {
    let client = |number: usize| -> anyhow::Result<Vec<f64>> {
        let kept = Remote::new(url)?;
        let post = |ballot| {
            let start = Instant::now();
            let posted =
                if reconnects { Remote::new(url)?.post(ballot) } else { kept.post(ballot) };
            ensure!(!posted?.repeated, "a ballot was posted twice");
            Ok(start.elapsed().as_secs_f64())
        };
        ballots.iter().skip(number).step_by(clients).map(post).collect()
    };
    let (start, cpu_before) = (Instant::now(), process_seconds());
    let outcomes: Vec<_> = thread::scope(|scope| {
        let spawn = |number| scope.spawn(move || cpu_seconds(|| client(number)));
        let threads: Vec<_> = (0..clients).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().expect("no client panics")).collect()
    });
    let (elapsed, all_cpu) = (start.elapsed().as_secs_f64(), process_seconds() - cpu_before);

    let (mut waits, mut client_cpu) = (Vec::new(), 0.0);
    for (own_waits, cpu) in outcomes {
        waits.extend(own_waits?);
        client_cpu += cpu;
    }
    waits.sort_by(f64::total_cmp);
    let count = ballots.len() as f64;
    let verdict = if count / elapsed >= TARGET_RATE { "meets" } else { "MISSES" };
    Ok(vec![
        if reconnects { "One for each ballot" } else { "Kept open" }.to_owned(),
        format!("{:.0} ({verdict} {TARGET_RATE})", count / elapsed),
        time(waits[waits.len() / 2]),
        time(waits[waits.len() * 99 / 100]),
        format!("{} a ballot", time((all_cpu - client_cpu) / count)),
        format!("{} a ballot", time(client_cpu / count)),
    ])
}

/// The mean time to append so many bytes durably, which shows what kind of disk this is.
fn sync_time(directory: &Path, length: usize) -> anyhow::Result<f64> {
    const ROUNDS: u32 = 50;
    let (mut file, bytes) = (File::create(directory.join("yardstick"))?, vec![1; length]);
    let start = Instant::now();
    (0..ROUNDS).try_for_each(|_| file.write_all(&bytes).and_then(|()| file.sync_all()))?;
    Ok((start.elapsed() / ROUNDS).as_secs_f64())
}
