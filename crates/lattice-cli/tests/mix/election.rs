//! An election whose board and parties are processes, in one temporary directory.

use std::ops::Deref;

use crate::harness::*;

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
pub(crate) const COUNT: [&str; 8] = [
    "close $BOARD --state auditor-1",
    "gate $BOARD --state auditor-1",
    "shuffle $BOARD --state auditor-1",
    "shuffle $BOARD --state server-1",
    "open $BOARD --state auditor-1",
    "release $BOARD --state auditor-1",
    "result $BOARD --state auditor-1",
    "cosign $BOARD --state auditor-1",
];

/// A directory whose command lines follow `lattice mix`, and in which `$BOARD` is the board.
pub(crate) struct TestElection {
    pub(crate) board: BoardProcess,
    dir: Scratch,
}

impl Deref for TestElection {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.dir
    }
}

impl TestElection {
    /// An empty board, a list of voters, and a rehearsal's description with these further terms.
    pub(crate) fn new(terms: &str) -> Self {
        let mut dir = Scratch::with_template("mix {}");
        let test = Self { board: serve(&mut dir, "board"), dir };
        test.write("election.toml", format!("version = 2\nrehearsal = true\n{terms}{DESCRIPTION}"));
        test.write("voters.csv", format!("name\n{}\n", VOTERS.join("\n")));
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
        for row in self.text("credentials.csv").lines().skip(1) {
            self.write(&format!("{}.txt", row.split(',').next().unwrap()), row);
        }
    }

    /// Kills the board, and serves this directory instead.
    pub(crate) fn switch_board(&mut self, directory: &str) {
        self.board.kill();
        self.board = serve(&mut self.dir, directory);
    }

    /// Copies the board's directory as it is now, and goes on with the original.
    pub(crate) fn clone_board(&mut self, copy: &str) {
        self.board.kill();
        self.copy("board", copy);
        self.switch_board("board");
    }

    #[track_caller]
    pub(crate) fn all(&self, lines: &[&str]) {
        for line in lines {
            self.run(line, 0);
        }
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

/// The port stays reserved, so that whoever still calls a killed board finds no other test's.
fn serve(dir: &mut Scratch, folder: &str) -> BoardProcess {
    let port = Port::on_loopback();
    let line = format!("board serve --json --listen {} --dir {folder}", port.address);
    let board = BoardProcess::spawn(&mut dir.lattice(&line));
    dir.ports.push(port);
    dir.board_url = board.url().into();
    board
}

pub(crate) fn vote(voter: &str, tree: &str) -> String {
    format!("vote $BOARD {voter}.txt {tree} --state {voter}")
}
