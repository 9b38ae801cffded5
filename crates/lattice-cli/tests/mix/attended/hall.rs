//! A binding election with a mirror and recovery, under clocks that the test moves.

use std::fs;
use std::ops::Deref;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

pub(super) const DAY: u64 = 24 * 60 * 60;
/// When voting ends, from the start of the test.
pub(super) const VOTING: u64 = 7 * DAY;
pub(super) const VOTES: [(&str, &str); 4] =
    [("ada", "alder"), ("bo", "birch"), ("cy", "alder"), ("di", "cedar")];
pub(super) const TALLY: [&str; 3] = ["2 1 0", "1 2 0", "1 3 0"];

/// Two seats have no known lead, so a few ballots are not `narrow`.
const SMALL: &str = "voters = 4\nmin-ballots = 3\nmargin = 4\nsuite = 'mlkem768'\n\
    [[contest]]\ntitle = 'Tree'\nseats = 2\ncandidates = ['Alder', 'Birch', 'Cedar']\n";

pub(super) struct Hall {
    dir: Scratch,
    board: Option<BoardProcess>,
    mirror: Option<BoardProcess>,
    /// The auditors, and then as many servers.
    pub(super) mixers: Vec<String>,
}

impl Deref for Hall {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.dir
    }
}

impl Hall {
    /// Two auditors, two servers and four voters, before the manifest.
    pub(super) fn small() -> Self {
        let hall = Self::new(2, SMALL);
        hall.write("voters.csv", format!("name\n{}\n", VOTES.map(|(voter, _)| voter).join("\n")));
        VOTES.iter().for_each(|(_, tree)| hall.write(tree, tree));
        hall
    }

    pub(super) fn new(each: usize, terms: &str) -> Self {
        let mut dir = Scratch::with_template("mix {}").with("clock.c", include_str!("clock.c"));
        dir.run_shell("cc -shared -fPIC clock.c -o clock.so", 0);
        dir.ports = vec![Port::on_loopback(), Port::on_loopback()];
        dir.board_url = format!("http://{}", dir.ports[0].address);
        let names = |role| (1..=each).map(move |number| format!("{role}-{number}"));
        let mixers = names("auditor").chain(names("server")).collect();
        let mut hall = Self { dir, board: None, mirror: None, mixers };
        hall.set_clocks(0);
        hall.write("phrase", "correct horse\n");
        drop(hall.serve("board"));
        hall.start_servers();
        for name in ["board", "mirror"] {
            let line =
                format!("board backup-key --dir {name} --out {name}.key --passphrase-file phrase");
            Process::spawn(&mut hall.lattice(&line)).ends_with(0);
        }
        for state in hall.officials() {
            hall.run(&format!("init {} --state {state}", state.split('-').next().unwrap()), 0);
        }
        let keys: Vec<_> = hall.mixers.iter().map(|state| format!("{state}/key.pub")).collect();
        let closes = jiff::Timestamp::from_second((lattice_wire::now() + VOTING) as i64).unwrap();
        let (auditors, servers) = (json!(keys[..each]), json!(keys[each..]));
        hall.write(
            "election.toml",
            format!(
                "version = 2\ncloses = {closes}\nmirrors = ['mirror/mirror.pub']\n{terms}\
                 [officials]\nboard = 'board/board.pub'\nadministrator = 'admin/key.pub'\n\
                 authority = 'authority/key.pub'\nauditors = {auditors}\nservers = {servers}\n"
            ),
        );
        hall
    }

    pub(super) fn officials(&self) -> Vec<String> {
        ["admin".to_owned(), "authority".to_owned()]
            .into_iter()
            .chain(self.mixers.clone())
            .collect()
    }

    pub(super) fn auditors(&self) -> &[String] {
        &self.mixers[..self.mixers.len() / 2]
    }

    pub(super) fn set_clock(&self, whose: &str, ahead: u64) {
        self.write("clock.new", ahead.to_string());
        fs::rename(self.path("clock.new"), self.path(&format!("{whose}.clock"))).unwrap();
    }

    pub(super) fn set_clocks(&self, ahead: u64) {
        ["board", "people"].iter().for_each(|whose| self.set_clock(whose, ahead));
    }

    /// What a process needs in its environment to go by one of the clocks.
    pub(super) fn clock(&self, whose: &str) -> [(&'static str, std::path::PathBuf); 2] {
        [("LD_PRELOAD", self.path("clock.so")), ("CLOCK", self.path(&format!("{whose}.clock")))]
    }

    fn spawn(&self, mut command: Command, whose: &str) -> Process {
        Process::spawn(command.envs(self.clock(whose)))
    }

    pub(super) fn start(&self, line: &str) -> Process {
        self.spawn(self.command(line), "people")
    }

    #[track_caller]
    pub(super) fn run(&self, line: &str, status: i32) -> Output {
        self.start(line).ends_with(status)
    }

    pub(super) fn start_servers(&mut self) {
        let [board, mirror] = [0, 1].map(|at| self.ports[at].address);
        let serve =
            |line: String| BoardProcess::spawn(self.dir.lattice(&line).envs(self.clock("board")));
        let follows = "--dir mirror --board board/board.pub";
        let copy = self
            .mirror
            .is_none()
            .then(|| serve(format!("board mirror --json --listen {mirror} {follows}")));
        let line =
            format!("board serve --json --listen {board} --dir board --mirror http://{mirror}");
        self.board = Some(serve(line));
        self.mirror = self.mirror.take().or(copy);
    }

    pub(super) fn stop_servers(&mut self) {
        (self.board, self.mirror) = (None, None);
    }

    /// Destroys the board's disk, and makes it anew from its key's backup and the mirror. Gives
    /// the warnings.
    pub(super) fn wipe_board(&mut self) -> String {
        self.board = None;
        fs::remove_dir_all(self.path("board")).unwrap();
        let mirror = self.ports[1].address;
        let line = format!(
            "board restore http://{mirror} --dir board --key board.key --passphrase-file phrase"
        );
        let restored = self.spawn(self.lattice(&line), "board").ends_with(0);
        self.start_servers();
        restored.stderr
    }

    /// Copies these directories to `folder`, while nothing is served.
    pub(super) fn save(&mut self, folder: &str, names: &[String]) {
        self.stop_servers();
        names.iter().for_each(|name| self.copy(name, format!("{folder}/{name}")));
        self.start_servers();
    }

    pub(super) fn go_back_to(&mut self, folder: &str) {
        self.stop_servers();
        for name in self.entries(folder) {
            fs::remove_dir_all(self.path(&name)).unwrap();
            self.copy(format!("{folder}/{name}"), name);
        }
        self.start_servers();
    }

    pub(super) fn attend(&self, state: &str, more: &str) -> Process {
        let own = if state == "authority" {
            "--voters voters.csv --credentials credentials.csv"
        } else {
            ""
        };
        self.start(&format!("attend $BOARD election.toml --state {state} --json {own} {more}"))
    }

    /// Opens the vote with `attend`, and gives the mixers' processes.
    pub(super) fn open_vote(&self) -> Vec<Process> {
        let mut running: Vec<_> = self.officials().iter().map(|it| self.attend(it, "")).collect();
        running.drain(..2).for_each(|done| drop(done.ends_with(0)));
        self.hand_out_credentials();
        running
    }

    pub(super) fn hand_out_credentials(&self) {
        for row in self.text("credentials.csv").lines().skip(1) {
            self.write(&format!("{}.txt", row.split(',').next().unwrap()), row);
        }
    }

    #[track_caller]
    pub(super) fn vote(&self, voter: &str, ballot: &str) {
        self.run(&format!("vote $BOARD {voter}.txt {ballot} --state {voter}"), 0);
    }

    pub(super) fn vote_all(&self) {
        VOTES.iter().for_each(|(voter, tree)| self.vote(voter, tree));
    }

    /// The fingerprint of an official's public key.
    pub(super) fn fingerprint(&self, state: &str) -> String {
        self.json(&format!("show {state}/key.pub"), 0)["fingerprint"].as_str().unwrap().to_owned()
    }

    /// The ballots of an election that has this verdict, as a BLT file.
    #[track_caller]
    pub(super) fn ballots(&self, verdict: &str) -> String {
        let status = if verdict == "accept" { 0 } else { 5 };
        assert_eq!(self.json("verify $BOARD", status)["verdict"], verdict);
        self.start("export $BOARD").finish().stdout
    }

    #[track_caller]
    pub(super) fn assert_counted(&self, voter: &str) {
        let standing = self.json(&format!("check-receipt $BOARD {voter}/receipt-1.txt"), 0);
        assert_eq!(standing["ballot"], "counted", "{voter}");
    }
}

pub(super) fn tally(blt: &str) -> Vec<&str> {
    blt.lines().skip(1).take_while(|&line| line != "0").collect()
}

/// Waits for an event of this kind with these words in its text.
#[track_caller]
pub(super) fn await_event(attendant: &mut Process, event: &str, words: &str) -> Value {
    attendant.await_json(|it| it["event"] == event && it["text"].as_str().unwrap().contains(words))
}
