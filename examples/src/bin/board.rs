//! A public log of software releases: its rules, a post with a receipt, and a reader who checks
//! that the log only grows.

use std::collections::HashSet;
use std::net::TcpListener;

use bulletin_board::merkle::{leaf_hash, verify_inclusion};
use bulletin_board::{
    Board, Client, Error, Inspection, Limits, Logged, Past, Published, Refusal, Rules, Server,
    SigningKey, system_time,
};
use lattice_store::rand_core::Rng;

/// A record is `VERSION DIGEST`, and no version is released twice.
#[derive(Default)]
struct Releases(HashSet<Vec<u8>>);

fn version_of(record: &[u8]) -> Vec<u8> {
    record.iter().copied().take_while(|&byte| byte != b' ').collect()
}

impl Rules for Releases {
    type Facts = Vec<u8>;

    fn inspect(record: &[u8]) -> Result<Inspection<Vec<u8>>, Refusal> {
        // Real rules check the author's signature here.
        Ok(Inspection::new(leaf_hash(record), version_of(record)))
    }

    fn admit(&self, version: &Vec<u8>, _: &Past<'_>) -> Result<(), Refusal> {
        if self.0.contains(version) {
            return Err(Refusal::rule("taken", "this version has been released"));
        }
        Ok(())
    }

    fn apply(&mut self, record: &Logged<'_>) -> Result<(), Error> {
        self.0.insert(version_of(record.bytes));
        Ok(())
    }

    fn origin(&self) -> String {
        "example.org/releases".to_owned()
    }

    fn max_record_len(&self) -> usize {
        200
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (directory, mut seed) = (tempfile::tempdir()?, [0; 32]);
    lattice_store::system_rng().fill_bytes(&mut seed);
    let key = SigningKey::from_seed(&seed);
    let public = key.verifying_key();
    let board = Board::open(&directory, key, Releases::default(), system_time)?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let server = Server::start(board, listener, Limits::default(), |fault| eprintln!("{fault}"))?;

    let client = Client::new(&server.url())?;
    let receipt = client.append(b"1.0 9f86d081")?;
    let log = &receipt.checkpoint.statement;
    let leaf = leaf_hash(b"1.0 9f86d081");
    assert!(receipt.checkpoint.is_from(&public));
    assert!(verify_inclusion(&leaf, receipt.position, log.size, &receipt.proof, &log.root));
    println!("1.0 is record {} of {}", receipt.position + 1, log.origin);

    if let Err(refusal) = client.append(b"1.0 60303ae2") {
        println!("another 1.0: {refusal}");
    }
    client.append(b"1.1 fd61a03a")?;
    let head = client.checkpoint_after(&receipt.checkpoint, &public)?;
    println!("the log of {} records extends the receipt's", head.statement.size);
    Ok(())
}
