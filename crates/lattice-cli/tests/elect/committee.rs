//! Validators in processes of their own, on loopback.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use lattice_net::{Identity, Message, Roster};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpSocket;

/// No load makes a validator late with these, so only a lost link can end a wait.
pub(crate) const PATIENT: &str = "--timeout 600 --step-timeout 600";
/// Turns a hang into a failure that shows what each validator said.
const WATCHDOG: Duration = Duration::from_secs(300);

/// Party `N` is called `vN`, and has the files `N.id`, `N.state`, `N.out` and `N.err`.
pub(crate) struct Committee {
    folder: TempDir,
    pub(crate) size: usize,
    running: BTreeMap<usize, Child>,
    /// No other test can be given these. On Linux a party can listen on a port while it is held.
    _ports: Vec<TcpSocket>,
}

impl Committee {
    pub(crate) fn new(size: usize) -> Self {
        let (folder, mut roster, mut ports) = (TempDir::new().unwrap(), Roster::new(), Vec::new());
        for party in 1..=size {
            let (identity, port) =
                (Identity::from_seed(&[party as u8; 32]), TcpSocket::new_v4().unwrap());
            port.set_reuseaddr(true).unwrap();
            port.bind(([127, 0, 0, 1], 0).into()).unwrap();
            let address = port.local_addr().unwrap().into();
            roster.add(&format!("v{party}"), address, identity.public().clone()).unwrap();
            fs::write(folder.path().join(format!("{party}.id")), identity.to_bytes()).unwrap();
            ports.extend(cfg!(target_os = "linux").then_some(port));
        }
        fs::write(folder.path().join("roster.toml"), roster.to_string()).unwrap();
        Self { folder, size, running: BTreeMap::new(), _ports: ports }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lattice"));
        command.current_dir(&self.folder).args(line.split_whitespace()).stdin(Stdio::null());
        command
    }

    /// Runs a command to its end, and gives its output, or its error if it is meant to fail.
    #[track_caller]
    pub(crate) fn expect(&self, status: i32, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let [result, notes] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert_eq!(output.status.code(), Some(status), "`{line}` said: {result}{notes}");
        if status == 0 { result } else { notes }
    }

    pub(crate) fn run_line(party: usize, flags: &str) -> String {
        format!("elect run --roster roster.toml --id {party}.id --state {party}.state {flags}")
    }

    /// What a restarted party prints is added to what it printed before.
    pub(crate) fn start(&mut self, parties: impl IntoIterator<Item = usize>, flags: &str) {
        for party in parties {
            let log = |end| {
                File::options().create(true).append(true).open(self.path(&format!("{party}.{end}")))
            };
            let mut command = self.command(&Self::run_line(party, flags));
            command.stdout(log("out").unwrap()).stderr(log("err").unwrap());
            assert!(self.running.insert(party, command.spawn().unwrap()).is_none());
        }
    }

    /// With SIGKILL, on Unix.
    pub(crate) fn kill(&mut self, parties: impl IntoIterator<Item = usize>) {
        let mut children =
            Vec::from_iter(parties.into_iter().filter_map(|p| self.running.remove(&p)));
        children.iter_mut().for_each(|child| _ = child.kill());
        children.iter_mut().for_each(|child| _ = child.wait());
    }

    pub(crate) fn lines(&self, party: usize) -> Vec<Value> {
        let text = self.text(&format!("{party}.out"));
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| line.parse().unwrap()).collect()
    }

    pub(crate) fn reached(&self, party: usize) -> u64 {
        self.lines(party).last().map_or(0, |line| line["slot"].as_u64().unwrap())
    }

    pub(crate) fn furthest(&self) -> u64 {
        (1..=self.size).map(|party| self.reached(party)).max().unwrap()
    }

    fn logs(&self) -> String {
        let log =
            |p| format!("{p}, at slot {}:\n{}", self.reached(p), self.text(&format!("{p}.err")));
        (1..=self.size).map(log).collect()
    }

    #[track_caller]
    fn poll<T>(&mut self, mut found: impl FnMut(&mut Self) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            if let Some(value) = found(self) {
                return value;
            }
            assert!(start.elapsed() < WATCHDOG, "they hang\n{}", self.logs());
            sleep(Duration::from_millis(10));
        }
    }

    /// Fails if a validator ends in the meantime.
    #[track_caller]
    pub(crate) fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) {
        self.poll(|committee| {
            let has_ended = committee.running.values_mut().any(|c| c.try_wait().unwrap().is_some());
            assert!(!has_ended, "a validator has ended\n{}", committee.logs());
            holds(committee).then_some(())
        });
    }

    /// Until all who run have audited a slot that nobody has reached yet, and `slot` too.
    #[track_caller]
    pub(crate) fn wait_for_all(&mut self, slot: u64) {
        let slot = slot.max(self.furthest() + 1);
        let counts =
            |line: &Value| line["slot"].as_u64() >= Some(slot) && line["audited_here"] == true;
        self.wait_until(|all| all.running.keys().all(|&party| all.lines(party).iter().any(counts)));
    }

    /// Gives the party's last word on standard error.
    #[track_caller]
    pub(crate) fn ends_with(&mut self, party: usize, status: i32) -> String {
        let ended = self.poll(|all| all.running.get_mut(&party).unwrap().try_wait().unwrap());
        self.running.remove(&party);
        assert_eq!(ended.code(), Some(status), "party {party}\n{}", self.logs());
        self.text(&format!("{party}.err")).lines().last().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub(crate) fn finish(&mut self) {
        Vec::from_iter(self.running.keys().copied())
            .into_iter()
            .for_each(|p| _ = self.ends_with(p, 0));
    }

    /// Checks that each party has listed every slot up to its last, and that no two lines about a
    /// slot differ. Gives those lines.
    #[track_caller]
    pub(crate) fn agreed(&self) -> Vec<Value> {
        let mut agreed = Vec::new();
        for party in 1..=self.size {
            let mut reached = 0;
            for mut line in self.lines(party) {
                line.as_object_mut().unwrap().remove("audited_here").unwrap();
                let slot = line["slot"].as_u64().unwrap() as usize;
                assert!(slot <= reached + 1, "party {party} skipped slot {}", reached + 1);
                assert_eq!(line["name"], format!("v{}", line["leader"].as_u64().unwrap()));
                reached = reached.max(slot);
                if slot > agreed.len() {
                    agreed.push(line.clone());
                }
                assert_eq!(line, agreed[slot - 1], "party {party}\n{}", self.logs());
            }
        }
        agreed
    }
}

impl Drop for Committee {
    fn drop(&mut self) {
        self.kill(1..=self.size);
    }
}
