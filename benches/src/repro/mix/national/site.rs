//! A board, its mirror and the parties of one election, each a process behind its own relay.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tripwire_mixnet::Terms;
use tripwire_mixnet::net::Host;
use tripwire_mixnet::ranked::{BallotStyle, Contest};

use super::relay::{Relay, Traffic};
use super::usage::{Server, Usage, measure};
use crate::mix::MIXERS;

pub(super) const AUDITORS: [&str; MIXERS] = ["auditor-1", "auditor-2", "auditor-3"];
pub(super) const SERVERS: [&str; MIXERS] = ["server-1", "server-2", "server-3"];
/// Twelve, as in Dublin North, make a message of 25 bytes.
pub(super) const CANDIDATES: [&str; 12] =
    ["A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L"];
/// Enough for a margin of 200 votes.
const WIRES_A_MILLION: u64 = 47_127;

/// What one party has cost so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) traffic: Traffic,
    pub(super) usage: Usage,
}

pub(super) type Costs = BTreeMap<&'static str, Cost>;

/// The terms that fix every size.
pub(super) fn terms(voters: u32) -> Terms {
    let wires = (u64::from(voters) * WIRES_A_MILLION).div_ceil(1_000_000);
    Terms::ranked(BallotStyle::new(vec![Contest::new("Chair", CANDIDATES)]), wires as u32)
}

pub(super) struct Site {
    lattice: PathBuf,
    board: Server,
    mirror: Server,
    to_mirror: Relay,
    costs: Costs,
    /// Last, so that the servers have stopped when it is removed.
    scratch: TempDir,
}

impl Site {
    /// Starts the mirror, and the board with these options for its storage.
    pub(super) fn start(
        lattice: &Path,
        scratch: TempDir,
        storage: &[String],
    ) -> anyhow::Result<Self> {
        let command = |line: &str| command(lattice, scratch.path(), line);
        Host::prepare(scratch.path().join("board"))?;
        let mirror = "board mirror --dir mirror --board board/board.pub --listen 127.0.0.1:0";
        let mirror = Server::start(&mut command(mirror))?;
        let to_mirror = Relay::to(mirror.address)?;
        let board =
            format!("board serve --dir board --listen 127.0.0.1:0 --mirror {}", to_mirror.url());
        let board = Server::start(command(&board).args(storage))?;
        for host in ["board", "mirror"] {
            measure(&command(&format!("board backup-key --dir {host} --out {host}.key")))?;
        }
        Ok(Self {
            lattice: lattice.to_owned(),
            board,
            mirror,
            to_mirror,
            costs: Costs::new(),
            scratch,
        })
    }

    pub(super) fn path(&self) -> &Path {
        self.scratch.path()
    }

    /// Runs `lattice mix` with these words, of which `URL` stands for the board.
    pub(super) fn run(&mut self, party: &'static str, line: &str) -> anyhow::Result<String> {
        let (lattice, directory) = (self.lattice.clone(), self.path().to_owned());
        self.charge(party, |url| {
            command(&lattice, &directory, &format!("mix {line}").replace("URL", url))
        })
    }

    /// The same for each of these officials in turn, with its state directory.
    pub(super) fn each(&mut self, officials: &[&'static str], line: &str) -> anyhow::Result<()> {
        officials.iter().try_for_each(|it| self.run(it, &format!("{line} --state {it}")).map(drop))
    }

    /// Runs a command that is given the board's URL, and adds its cost to a party's.
    pub(super) fn charge(
        &mut self,
        party: &'static str,
        command: impl FnOnce(&str) -> Command,
    ) -> anyhow::Result<String> {
        let relay = Relay::to(self.board.address)?;
        let (output, usage) = measure(&command(&relay.url()))?;
        let cost = self.costs.entry(party).or_default();
        cost.traffic.add(relay.traffic());
        cost.usage.add(usage);
        Ok(output)
    }

    /// Takes every step up to the first ballot, and leaves the voters' `credentials.csv`.
    pub(super) fn open_vote(&mut self, voters: u32) -> anyhow::Result<()> {
        let mixers = [AUDITORS, SERVERS].concat();
        self.each(&["administrator"], "init administrator")?;
        self.each(&["authority"], "init authority")?;
        self.each(&AUDITORS, "init auditor")?;
        self.each(&SERVERS, "init server")?;
        fs::write(self.path().join("election.toml"), description(voters))?;
        let mut file = BufWriter::new(File::create(self.path().join("voters.csv"))?);
        (0..voters).try_for_each(|voter| writeln!(file, "voter{voter}@example.org"))?;
        file.flush()?;
        self.each(&["administrator"], "manifest URL election.toml")?;
        self.each(&["authority"], "roll URL election.toml voters.csv")?;
        self.each(&mixers, "keys URL election.toml")?;
        self.each(&["administrator"], "start URL")?;
        self.each(&AUDITORS, "wires URL")?;
        self.each(&SERVERS, "deal URL")?;
        self.each(&["authority"], "credentials URL voters.csv --out credentials.csv")
    }

    /// Stops the servers, and gives every party's cost.
    pub(super) fn finish(mut self) -> anyhow::Result<Costs> {
        let pushed = self.to_mirror.traffic();
        let mut served = Traffic::default();
        self.costs.values().for_each(|cost| served.add(cost.traffic));
        let mut traffic = served.reversed();
        traffic.add(pushed);
        self.costs.insert("board", Cost { traffic, usage: self.board.usage()? });
        self.costs
            .insert("mirror", Cost { traffic: pushed.reversed(), usage: self.mirror.usage()? });
        Ok(self.costs)
    }
}

fn command(lattice: &Path, directory: &Path, line: &str) -> Command {
    let mut command = Command::new(lattice);
    command.current_dir(directory).args(line.split(' '));
    command
}

/// A rehearsal, since it closes when the last ballot is in. That changes no cost.
fn description(voters: u32) -> String {
    let keys = |names: [&str; MIXERS]| names.map(|name| format!("{name}/key.pub"));
    let (auditors, servers, wires) = (keys(AUDITORS), keys(SERVERS), terms(voters).tripwires);
    format!(
        "version = 2\nrehearsal = true\nvoters = {voters}\ntripwires = {wires}\n\
         mirrors = [\"mirror/mirror.pub\"]\n\
         [officials]\nboard = \"board/board.pub\"\nadministrator = \"administrator/key.pub\"\n\
         authority = \"authority/key.pub\"\nauditors = {auditors:?}\nservers = {servers:?}\n\
         [[contest]]\ntitle = \"Chair\"\nseats = 1\ncandidates = {CANDIDATES:?}\n"
    )
}
