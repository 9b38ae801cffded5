//! A board in a process of its own, with an election that is open for voting.

use std::io::Cursor;

use tripwire_mixnet::archive::Memory;
use tripwire_mixnet::net::Remote;
use tripwire_mixnet::roles::{Election, Keyring, Office, Step, Vote};
use tripwire_mixnet::*;

use crate::harness::Scratch;
#[cfg(unix)]
use crate::harness::{BoardProcess, SERVE};

/// A board under this option of `ulimit`. It has these further words, from its directory on.
#[cfg(unix)]
pub(crate) fn serve_within(dir: &Scratch, limit: &str, words: &str) -> BoardProcess {
    BoardProcess::spawn(
        &mut dir.shell(&format!("trap '' XFSZ; ulimit {limit}; exec lattice {SERVE} {words}")),
    )
}

/// Posts the six records that open the vote, and gives the election with each voter's ballot.
pub(crate) fn open_vote(dir: &Scratch, board: &Remote, voters: usize) -> (Election, Vec<Record>) {
    open_vote_with(dir, board, voters, Vec::new())
}

/// The same with these mirrors.
pub(crate) fn open_vote_with(
    dir: &Scratch,
    board: &Remote,
    voters: usize,
    mirrors: Vec<VerifyingKey>,
) -> (Election, Vec<Record>) {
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
    (terms.suite, terms.mirrors) = (Suite::MlKem768, mirrors);
    let manifest = Manifest::new([1; 32], terms, officials).unwrap();
    let mut offices =
        keyrings.map(|one| Office::new(&one, &manifest, MemoryLedger::new()).unwrap());

    let mirror = || board.mirror(dir.path("mirror")).unwrap();
    let names: Vec<_> = (0..voters).map(|number| number.to_string()).collect();
    let first = offices[0].act(Step::Manifest, &Memory::new(), 0, &mut Vec::new()).unwrap();
    board.post(&first.record.unwrap()).unwrap();
    let keys = [(1, Step::Roll(&names)), (2, Step::Keys), (3, Step::Keys)];
    for (at, step) in keys.into_iter().chain([(0, Step::Start), (2, Step::Wires)]) {
        let mut file = Vec::new();
        let record = offices[at].act(step, &mirror(), 0, &mut file).unwrap().record.unwrap();
        match step {
            Step::Roll(_) | Step::Wires => board.post_file(&record, Cursor::new(file)).unwrap(),
            _ => board.post(&record).unwrap(),
        };
    }
    let credentials = offices[1].credentials(&names, &mirror()).unwrap();
    let election = Election::read(&board.setup().unwrap(), credentials[0].election).unwrap();
    let ballots = credentials.iter().map(|credential| {
        let (credential, onion_secret) = (&credential.secret, &Secret::generate(&mut system_rng()));
        election.ballot(Vote { credential, sequence: 0, message: b"aye", onion_secret }).unwrap()
    });
    let ballots = ballots.collect();
    (election, ballots)
}
