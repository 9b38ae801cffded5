//! Validators in processes of their own, on loopback.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use lattice_net::Roster;
use serde_json::Value;

use crate::harness::{Process, Scratch, WATCHDOG};

/// No load makes a validator late with these, so only a lost link can end a wait.
pub(crate) const PATIENT: &str = "--timeout 600 --step-timeout 600";
/// For faults that only a timeout mends. A late validator may then miss a claim or a key.
pub(crate) const BRISK: &str = "--timeout 600 --step-timeout 4";

/// Party `N` is called `vN`, and has the files `vN.id`, `N.state`, `N.out` and `N.err`.
pub(crate) struct Committee {
    running: BTreeMap<usize, Process>,
    pub(crate) dir: Scratch,
    size: usize,
}

impl Committee {
    pub(crate) fn new(size: usize) -> Self {
        let names = ["v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8"];
        Self { running: BTreeMap::new(), dir: Scratch::new().with_roster(&names[..size]), size }
    }

    /// Empty until the party starts.
    pub(crate) fn log(&self, name: &str) -> String {
        fs::read_to_string(self.dir.path(name)).unwrap_or_default()
    }

    /// A `%` in the flags stands for the party's number.
    pub(crate) fn run_line(party: usize, flags: &str) -> String {
        let roster = if flags.contains("--roster") { "" } else { "--roster r.toml" };
        let flags = flags.replace('%', &party.to_string());
        format!("elect run {roster} --id v{party}.id --state {party}.state {flags}")
    }

    /// What a restarted party prints is added to what it printed before.
    pub(crate) fn start(&mut self, parties: impl IntoIterator<Item = usize>, flags: &str) {
        self.start_with(parties, flags, |_, _| {});
    }

    pub(crate) fn start_with(
        &mut self,
        parties: impl IntoIterator<Item = usize>,
        flags: &str,
        adjust: impl Fn(usize, &mut Command),
    ) {
        for party in parties {
            let log = |end| {
                File::options()
                    .create(true)
                    .append(true)
                    .open(self.dir.path(&format!("{party}.{end}")))
            };
            let mut command = self.dir.command(&Self::run_line(party, flags));
            adjust(party, &mut command);
            command.stdout(log("out").unwrap()).stderr(log("err").unwrap());
            assert!(self.running.insert(party, Process::spawn(&mut command)).is_none());
        }
    }

    /// All are killed before any is waited for.
    pub(crate) fn kill(&mut self, parties: impl IntoIterator<Item = usize>) {
        let mut victims =
            Vec::from_iter(parties.into_iter().filter_map(|p| self.running.remove(&p)));
        victims.iter_mut().for_each(|victim| _ = victim.child.kill());
    }

    pub(crate) fn child(&mut self, party: usize) -> &mut Child {
        &mut self.running.get_mut(&party).unwrap().child
    }

    /// Writes a roster of some of the parties.
    pub(crate) fn write_roster(
        &self,
        name: &str,
        all: &Roster,
        parties: impl IntoIterator<Item = usize>,
    ) {
        let tables = parties.into_iter().map(|party| all.members()[party - 1].to_toml());
        self.dir.write(name, format!("version = 1\n{}", String::from_iter(tables)));
    }

    /// The lines about slots that have ended.
    pub(crate) fn lines(&self, party: usize) -> Vec<Value> {
        self.all_lines(party).into_iter().filter(|line| line["election"].is_string()).collect()
    }

    pub(crate) fn events(&self, party: usize, kind: &str) -> Vec<Value> {
        self.all_lines(party).into_iter().filter(|line| line["event"] == kind).collect()
    }

    pub(crate) fn all_lines(&self, party: usize) -> Vec<Value> {
        let text = self.log(&format!("{party}.out"));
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
            |p| format!("{p}, at slot {}:\n{}", self.reached(p), self.log(&format!("{p}.err")));
        (1..=self.size).map(log).collect()
    }

    #[track_caller]
    pub(crate) fn poll<T>(&mut self, mut found: impl FnMut(&mut Self) -> Option<T>) -> T {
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
            let has_ended =
                committee.running.values_mut().any(|p| p.child.try_wait().unwrap().is_some());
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
        let ended = self.poll(|all| all.running.get_mut(&party).unwrap().child.try_wait().unwrap());
        self.running.remove(&party);
        assert_eq!(ended.code(), Some(status), "party {party}\n{}", self.logs());
        self.log(&format!("{party}.err")).lines().last().unwrap_or_default().to_owned()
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
