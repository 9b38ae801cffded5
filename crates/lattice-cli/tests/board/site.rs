//! A board in a process of its own, with an election that is open for voting.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tripwire_mixnet::archive::Memory;
use tripwire_mixnet::net::Remote;
use tripwire_mixnet::roles::{Election, Keyring, Office, Step, Vote};
use tripwire_mixnet::*;

const LATTICE: &str = env!("CARGO_BIN_EXE_lattice");
const SERVE: &str = "board serve --dir board --listen 127.0.0.1:0 --json";

/// The directory that commands run in.
pub(crate) struct Site(TempDir);

/// Dropping it kills the process, which gets no chance to tidy up.
pub(crate) struct Running {
    pub(crate) child: Child,
    pub(crate) greeting: Value,
    pub(crate) remote: Remote,
}

impl Running {
    /// Gives what it wrote to standard error.
    pub(crate) fn kill(mut self) -> String {
        self.child.kill().unwrap();
        let mut said = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut said).unwrap();
        said
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Site {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a command to its end, and gives all that it printed.
    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> String {
        let mut command = assert_cmd::Command::new(LATTICE);
        command.args(line.split(' ')).current_dir(&self.0);
        let ended = command.timeout(std::time::Duration::from_secs(120)).assert().code(status);
        String::from_utf8([&ended.get_output().stdout[..], &ended.get_output().stderr].concat())
            .unwrap()
    }

    pub(crate) fn serve(&self) -> Running {
        self.start(&mut Command::new(LATTICE))
    }

    /// A board under this option of `ulimit`.
    #[cfg(unix)]
    pub(crate) fn serve_within(&self, limit: &str) -> Running {
        let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" \"$@\"");
        self.start(Command::new("sh").args(["-c", &script, LATTICE]))
    }

    fn start(&self, command: &mut Command) -> Running {
        command.args(SERVE.split(' ')).current_dir(&self.0);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let Ok(greeting) = serde_json::from_str::<Value>(&line) else {
            panic!("{}", String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr));
        };
        let remote = Remote::new(greeting["url"].as_str().unwrap()).unwrap();
        Running { child, greeting, remote }
    }

    /// Posts the five records up to `start`, and gives the election with each voter's ballot.
    pub(crate) fn open_vote(&self, board: &Remote, voters: usize) -> (Election, Vec<Record>) {
        let roles = [Role::Administrator, Role::Authority, Role::Auditor, Role::Server];
        let keyrings = roles.map(|role| Keyring::generate(role, &mut system_rng()).unwrap());
        let [administrator, authority, auditor, server] =
            keyrings.each_ref().map(Keyring::verifying_key);
        let (auditors, servers) = (vec![auditor], vec![server]);
        let officials = Officials {
            board: board.board_key().unwrap(),
            administrator,
            authority,
            auditors,
            servers,
        };
        let mut terms = Terms::opaque(3, 1);
        terms.suite = Suite::MlKem768;
        let manifest = Manifest::new([1; 32], terms, officials).unwrap();
        let mut offices =
            keyrings.map(|one| Office::new(&one, &manifest, MemoryLedger::new()).unwrap());

        let mirror = || board.mirror(self.path("mirror")).unwrap();
        let names: Vec<_> = (0..voters).map(|number| number.to_string()).collect();
        let first = offices[0].act(Step::Manifest, &Memory::new(), 0, &mut Vec::new()).unwrap();
        board.post(&first.record.unwrap()).unwrap();
        for (at, step) in
            [(1, Step::Roll(&names)), (2, Step::Keys), (3, Step::Keys), (0, Step::Start)]
        {
            let mut file = Vec::new();
            let record = offices[at].act(step, &mirror(), 0, &mut file).unwrap().record.unwrap();
            match step {
                Step::Roll(_) => board.post_file(&record, Cursor::new(file)).unwrap(),
                _ => board.post(&record).unwrap(),
            };
        }
        let credentials = offices[1].credentials(&names, &mirror()).unwrap();
        let election = Election::read(&board.setup().unwrap(), credentials[0].election).unwrap();
        let ballots = credentials.iter().map(|credential| {
            let (credential, onion_secret) =
                (&credential.secret, &Secret::generate(&mut system_rng()));
            election
                .ballot(Vote { credential, sequence: 0, message: b"aye", onion_secret })
                .unwrap()
        });
        let ballots = ballots.collect();
        (election, ballots)
    }
}
