//! A key and a signature with a process for each party, which gives each one's peak of memory.
//!
//! A message is a file. A party works when it is given a line, and prints one when it has written
//! its next message, so only as many work at once as there are threads. Its last line is its result.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, ensure};
use gks23::keygen::{Dkg, Start};
use gks23::sign::{Request, Round1};
use gks23::{
    Budget, KeyShare, MemoryLedger, Message, MessageDigest, Parameters, PartyId, PublicKey, Round,
    RunId, Setup, local, system_rng,
};
use lattice_core::rand_core::{Rng, SeedableRng};
use rand_chacha::ChaCha20Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::repro::Report;
use crate::repro::process::{self, peak_memory};
use crate::sign::Signed;
use crate::timing::process_seconds;

/// More than one party of 32 writes.
const DISK_FOR_EACH: u64 = 32_000_000;
/// Holds the identifier of both runs, which also seeds the notaries.
const RUN_FILE: &str = "run";
const MESSAGE: [u8; 8] = *b"release1";

/// One party of `repro sign`.
#[derive(Debug, clap::Args)]
pub(in crate::repro) struct Options {
    scratch: PathBuf,
    threshold: u16,
    parties: u16,
    me: u16,
}

/// What one party's process spent. Times are CPU time.
#[derive(Serialize, Deserialize)]
pub(super) struct Spent {
    pub(super) keygen_seconds: f64,
    pub(super) keygen_sent: usize,
    pub(super) sign_seconds: f64,
    pub(super) peak: Option<usize>,
    public_key: Vec<u8>,
    /// Only a signer has one.
    pub(super) signature: Option<Vec<u8>>,
}

/// A running party, which is ended if it is dropped early.
struct Process {
    child: Child,
    lines: BufReader<ChildStdout>,
    result: Option<Spent>,
}

impl Process {
    fn start(scratch: &Path, parameters: Parameters, me: PartyId) -> anyhow::Result<Self> {
        let numbers = [parameters.threshold(), parameters.parties(), me.number()];
        let mut command = process::party("sign-party", scratch)?;
        command.args(numbers.map(|number| number.to_string()));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, lines, result: None })
    }

    fn take_turn(&mut self) -> anyhow::Result<()> {
        writeln!(self.child.stdin.as_mut().expect("it is piped"))?;
        let mut line = String::new();
        ensure!(self.lines.read_line(&mut line)? > 0, "a party's process has failed");
        self.result = serde_json::from_str(&line)?;
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Makes a key with the default budget and set-up, and has the first `t` parties sign.
pub(super) fn run(threshold: u16, parties: u16, report: &Report) -> anyhow::Result<Vec<Spent>> {
    eprintln!("Running {parties} parties as processes.");
    let parameters = Parameters::new(threshold, parties, Budget::default())?;
    let scratch = process::scratch(report, DISK_FOR_EACH * u64::from(parties))?;
    let mut run = [0; 32];
    system_rng().fill_bytes(&mut run);
    fs::write(scratch.path().join(RUN_FILE), run)?;

    let start = |party| Process::start(scratch.path(), parameters, party);
    let mut running = PartyId::all(parties).map(start).collect::<anyhow::Result<Vec<_>>>()?;
    let mut results = Vec::new();
    while !running.is_empty() {
        running.par_iter_mut().try_for_each(Process::take_turn)?;
        running.retain_mut(|party| party.result.take().map(|spent| results.push(spent)).is_none());
    }

    let key = &results[0].public_key;
    ensure!(
        results.iter().all(|spent| spent.public_key == *key),
        "the parties have different keys"
    );
    let key = PublicKey::from_bytes(key)?;
    let signatures = Vec::from_iter(results.iter().filter_map(|spent| spent.signature.clone()));
    ensure!(signatures.len() == usize::from(threshold), "a signer has no signature");
    for signature in signatures {
        Signed { message: MESSAGE, signature }.verify(&key)?;
    }
    Ok(results)
}

/// The other side of [`run`].
pub(in crate::repro) fn play(options: &Options) -> anyhow::Result<()> {
    let parameters = Parameters::new(options.threshold, options.parties, Budget::default())?;
    let me = PartyId::from_number(options.me).context("parties are numbered from 1")?;
    let run = fs::read(options.scratch.join(RUN_FILE))?;
    let run = <[u8; 32]>::try_from(run).ok().context("the run's identifier is not 32 bytes")?;
    let mut party = Party { scratch: &options.scratch, me, ledger: MemoryLedger::new(), sent: 0 };
    wait_for_turn()?;

    let share = party.keygen(parameters, run)?;
    let (keygen_seconds, keygen_sent) = (process_seconds(), party.sent);
    let signature =
        (options.me <= options.threshold).then(|| party.sign(&share, run)).transpose()?;
    end_turn(Some(Spent {
        keygen_seconds,
        keygen_sent,
        sign_seconds: process_seconds() - keygen_seconds,
        peak: peak_memory(),
        public_key: share.public_key().to_bytes(),
        signature,
    }))
}

fn wait_for_turn() -> anyhow::Result<()> {
    ensure!(io::stdin().read_line(&mut String::new())? > 0, "the run has been given up");
    Ok(())
}

fn end_turn(result: Option<Spent>) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&result)?)?)
}

struct Party<'a> {
    scratch: &'a Path,
    me: PartyId,
    ledger: MemoryLedger,
    sent: usize,
}

impl Party<'_> {
    fn keygen(&mut self, parameters: Parameters, run: [u8; 32]) -> anyhow::Result<KeyShare> {
        let (me, everyone) = (self.me, PartyId::all(parameters.parties()));
        let peers = everyone.clone().filter(|&party| party != me);
        let names = Vec::from_iter(everyone.map(|party| party.to_string()));
        let dkg = Dkg::new(parameters, Setup::default(), &names, RunId::from_bytes(run))?;
        let (Start::CommonString(state), message) = dkg.start(me, &mut system_rng())? else {
            anyhow::bail!("the default set-up is no longer the common string");
        };

        let (dealings, message) = self.exchange((state, message))?.finish()?;
        let scratch = self.scratch;
        let opening = |from: PartyId, to: PartyId| scratch.join(format!("{from} opens to {to}"));
        for peer in peers.clone() {
            self.send(&opening(me, peer), &dealings.opening_for(peer)?)?;
        }
        let mut dealings = self.exchange((dealings, message))?;
        for peer in peers {
            dealings.absorb_opening(peer, &fs::read(opening(peer, me))?)?;
        }

        let complaints = self.exchange(dealings.finish()?)?;
        let answers = self.exchange(complaints.finish()?)?;
        let pieces = self.exchange(answers.finish()?)?;
        let confirming = pieces.finish()?.confirm(&mut self.ledger)?;
        Ok(self.exchange(confirming)?.finish(&mut self.ledger)?)
    }

    fn sign(&mut self, share: &KeyShare, run: [u8; 32]) -> anyhow::Result<Vec<u8>> {
        let (parameters, digest) = (share.parameters(), MessageDigest::of(&MESSAGE));
        let signers = PartyId::all(parameters.threshold());
        let request = Request::new(share.group(), RunId::from_bytes(run), signers, digest)?;
        let mut notaries = local::notaries(parameters, &mut ChaCha20Rng::from_seed(run));
        let notary = notaries.swap_remove(self.me.index());
        let first = Round1::new(share, &request, notary, &mut self.ledger, &mut system_rng())?;
        let second = self.exchange(first)?.finish(&mut self.ledger)?;
        Ok(self.exchange(second)?.combine()?.to_bytes())
    }

    fn send(&mut self, path: &Path, message: &[u8]) -> io::Result<()> {
        self.sent += message.len();
        fs::write(path, message)
    }

    /// Sends our message, and reads the others' one at a time.
    fn exchange<R: Round>(
        &mut self,
        (mut state, message): (R, impl Into<Option<Vec<u8>>>),
    ) -> anyhow::Result<R> {
        let (scratch, step) = (self.scratch, state.step());
        let path = |sender: PartyId| scratch.join(format!("{step} of {sender}"));
        if let Some(message) = message.into() {
            self.send(&path(self.me), &message)?;
        }
        end_turn(None)?;
        wait_for_turn()?;
        for sender in state.missing() {
            state.absorb(sender, &fs::read(path(sender))?)?;
        }
        Ok(state)
    }
}
