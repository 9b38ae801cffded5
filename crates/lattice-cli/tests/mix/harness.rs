//! An election whose board and parties are processes, in one temporary directory.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const LATTICE: &str = env!("CARGO_BIN_EXE_lattice");
pub(crate) const VOTERS: [&str; 3] = ["ada", "bo", "cy"];
pub(crate) const REVOTING: &str = "revoting = \"last\"\nballots-per-voter = 2";

/// One auditor and one server, in the suite with the cheapest keys.
const DESCRIPTION: &str = r#"
tripwires = 2
min-ballots = 1
suite = "mlkem768"

[officials]
board = "board/board.pub"
administrator = "admin/key.pub"
authority = "authority/key.pub"
auditors = ["auditor-1/key.pub"]
servers = ["server-1/key.pub"]

[[contest]]
title = "Tree"
seats = 1
candidates = ["Alder", "Birch", "Cedar"]
"#;

pub(crate) const INIT: [&str; 4] = [
    "init administrator --state admin",
    "init authority --state authority",
    "init auditor --state auditor-1",
    "init server --state server-1",
];
pub(crate) const SETUP: [&str; 7] = [
    "manifest $BOARD election.toml --state admin",
    "roll $BOARD election.toml voters.csv --state authority",
    "keys $BOARD election.toml --state auditor-1",
    "keys $BOARD election.toml --state server-1",
    "start $BOARD --state admin",
    "credentials $BOARD voters.csv --state authority --out credentials.csv",
    "wires $BOARD --state auditor-1",
];
/// Without re-voting.
pub(crate) const COUNT: [&str; 7] = [
    "close $BOARD --state admin",
    "shuffle $BOARD --state auditor-1",
    "shuffle $BOARD --state server-1",
    "open $BOARD --state auditor-1",
    "release $BOARD --state auditor-1",
    "result $BOARD --state admin",
    "cosign $BOARD --state auditor-1",
];

/// A board that is killed when it is dropped.
pub(crate) struct BoardProcess {
    process: Child,
    pub(crate) url: String,
}

impl BoardProcess {
    pub(crate) fn serve(directory: &Path) -> Self {
        let mut serve = Command::new(LATTICE);
        serve.args(["board", "serve", "--listen", "127.0.0.1:0", "--json", "--dir"]).arg(directory);
        let process = serve.stdout(Stdio::piped()).spawn().unwrap();
        let (mut board, mut line) = (Self { process, url: String::new() }, String::new());
        BufReader::new(board.process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        board.url = serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().into();
        board
    }

    pub(crate) fn kill(&mut self) {
        // It may be dead already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Drop for BoardProcess {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(crate) struct TestElection {
    pub(crate) board: BoardProcess,
    directory: TempDir,
}

impl TestElection {
    /// An empty board, a list of voters, and a description with these further terms.
    pub(crate) fn new(terms: &str) -> Self {
        let directory = TempDir::new().unwrap();
        let test = Self { board: BoardProcess::serve(&directory.path().join("board")), directory };
        test.write("election.toml", &format!("version = 1\n{terms}{DESCRIPTION}"));
        test.write("voters.csv", &format!("name\n{}\n", VOTERS.join("\n")));
        for tree in ["alder", "birch", "cedar"] {
            test.write(tree, tree);
        }
        test
    }

    /// The same, with the vote open and each voter's credential in `NAME.txt`.
    pub(crate) fn voting(terms: &str) -> Self {
        let test = Self::new(terms);
        test.all(&INIT);
        test.all(&SETUP);
        test.hand_out_credentials();
        test
    }

    pub(crate) fn hand_out_credentials(&self) {
        for row in self.read("credentials.csv").lines().skip(1) {
            self.write(&format!("{}.txt", row.split(',').next().unwrap()), row);
        }
    }

    /// Kills the board, and serves this directory instead.
    pub(crate) fn switch_board(&mut self, directory: &str) {
        self.board.kill();
        self.board = BoardProcess::serve(&self.path(directory));
    }

    /// Copies the board's directory as it is now, and goes on with the original.
    pub(crate) fn clone_board(&mut self, copy: &str) {
        self.board.kill();
        self.copy("board", copy);
        self.switch_board("board");
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn copy(&self, from: &str, to: &str) {
        copy_tree(&self.path(from), &self.path(to));
    }

    pub(crate) fn words(&self, line: &str) -> Vec<String> {
        format!("mix {line}")
            .split(' ')
            .map(|word| word.replace("$BOARD", &self.board.url))
            .collect()
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(LATTICE);
        command.args(self.words(line)).current_dir(&self.directory).stdin(Stdio::null());
        command.env("TMPDIR", self.directory.path());
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> Output {
        let output = self.command(line).output().unwrap();
        let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert_eq!(output.status.code(), Some(status), "{line}\n{}", said.concat());
        output
    }

    #[track_caller]
    pub(crate) fn all(&self, lines: &[&str]) {
        for line in lines {
            self.run(line, 0);
        }
    }

    #[track_caller]
    pub(crate) fn prints(&self, line: &str, status: i32) -> String {
        String::from_utf8(self.run(line, status).stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.prints(&format!("{line} --json"), status)).unwrap()
    }

    /// The command must print no result, and give this reason. Returns all that it said.
    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, status: i32, reason: &str) -> String {
        let output = self.run(line, status);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.stdout.is_empty() && said.contains(reason), "{line}\n{said}");
        said
    }

    #[track_caller]
    pub(crate) fn vote(&self, voter: &str, tree: &str) {
        self.run(&vote(voter, tree), 0);
    }

    /// The ballots of the accepted election, as lines of a BLT file.
    #[track_caller]
    pub(crate) fn tally(&self) -> Vec<String> {
        let blt = self.prints("export $BOARD", 0);
        blt.lines().skip(1).take_while(|&line| line != "0").map(str::to_owned).collect()
    }
}

pub(crate) fn vote(voter: &str, tree: &str) -> String {
    format!("vote $BOARD {voter}.txt {tree} --state {voter}")
}

pub(crate) fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
