//! The commands on PostgreSQL and S3. `cargo xtask test-services` starts the servers.

use tripwire_mixnet::net::Remote;

use super::crashes::assert_honoured;
use super::election::open_vote;
use crate::harness::*;

/// The flags for empty storage. The password is in the file `password`, and not in the URL.
fn storage(dir: &Scratch) -> String {
    let variable = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let (server, files) = (variable("LATTICE_TEST_DATABASE"), variable("LATTICE_TEST_FILES"));
    let name = format!("command_{}", dir.entries("").len() + 1000 * std::process::id() as usize);
    let mut client = postgres::Client::connect(&server, postgres::NoTls).unwrap();
    client.batch_execute(&format!("CREATE SCHEMA {name}")).unwrap();
    let (login, host) = server.split_once('@').unwrap();
    let (user, password) = login.rsplit_once(':').unwrap();
    dir.write("password", password);
    format!(
        "--database {user}@{host}?options=-csearch_path%3D{name} --files {files}/{name} \
         --database-password-file password"
    )
}

fn size(board: &Remote) -> u64 {
    board.checkpoint().unwrap().map_or(0, |head| head.size())
}

#[test]
#[ignore = "needs `cargo xtask test-services`"]
fn services_hold_a_board_that_is_served_read_exported_and_restored() {
    let dir = Scratch::new();
    let flags = storage(&dir);
    let mut board = dir.serve(&format!("board {flags}"));
    let read_only = format!("board serve --json --listen 127.0.0.1:0 --read-only {flags}");
    let reader = BoardProcess::spawn(&mut dir.lattice(&read_only));
    let (election, ballots) = open_vote(&dir, &board.remote, 2);
    let receipts = [(&ballots[0], board.remote.post(&ballots[0]).unwrap())];
    assert!((0..100_000).any(|_| size(&reader.remote) == 7));
    assert_honoured(&dir, &reader.remote, &election, &receipts);
    assert_says(&reader.remote.post(&ballots[1]).unwrap_err().to_string(), "only serves reads");
    assert_eq!(dir.json(&format!("board export --dir board --out out {flags}"), 0)["records"], 7);
    dir.run("board backup-key --dir board --out board.key", 0);
    board.kill();
    assert!(!dir.exists("board/board.sqlite") && dir.entries("board/files").is_empty());
    assert_says(&dir.run(&format!("{SERVE} board"), 2).stderr, "board.sqlite: no such file");
    assert_honoured(&dir, &dir.serve(&format!("board {flags}")).remote, &election, &receipts);

    let flags = storage(&dir);
    dir.run(&format!("board restore --dir new --key board.key out {flags}"), 0);
    let (flags, _) = flags.split_once(" --database-password-file").unwrap();
    let mut serve = dir.lattice(&format!("{SERVE} new {flags}"));
    let password = String::from_utf8(dir.read("password")).unwrap();
    let board = BoardProcess::spawn(serve.env("PGPASSWORD", password));
    assert_honoured(&dir, &board.remote, &election, &receipts);
}
