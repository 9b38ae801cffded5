mod seats;

use std::net::TcpListener;
use std::time::Duration;

use lattice_net::Options;
use tempfile::TempDir;
use tokio::time::Instant;

use super::checkpoint::{Certified, Checkpoint, Kept, Position, Seat, Standing, Word};
use super::directory::Stored;
use super::notes::{Signal, Welcome};
use super::*;
use crate::{Committee, Mismatch, Outgoing, Phase, Step};

const PATIENT: Duration = Duration::from_secs(300);

pub(super) fn tampered(node: &Node, step: Step, mut outgoing: Outgoing) -> Outgoing {
    if let Outgoing::Broadcast(message) = &mut outgoing {
        (node.tamper)(step, message);
    }
    outgoing
}

fn party(number: u16) -> PartyId {
    PartyId::from_number(number).unwrap()
}

struct Site {
    folder: TempDir,
    roster: Roster,
}

impl Site {
    fn new(addresses: impl IntoIterator<Item = lattice_net::Address>) -> Self {
        let mut roster = Roster::new();
        for (seed, address) in (1..).zip(addresses) {
            let public = Identity::from_seed(&[seed; 32]).public().clone();
            roster.add(&format!("v{seed}"), address, public).unwrap();
        }
        Self { folder: TempDir::new().unwrap(), roster }
    }

    /// Three parties that never open a socket.
    fn offline() -> Self {
        Self::new([1, 2, 3].map(|port| format!("127.0.0.1:{port}").parse().unwrap()))
    }

    fn open(&self, number: u8) -> Node {
        let size = self.roster.members().len();
        let settings = Settings::new(Committee::new(size as u16).unwrap(), vec![1; size]).unwrap();
        let settings = settings.last_slot(3).timeout(PATIENT).step_timeout(PATIENT);
        let path = self.folder.path().join(number.to_string());
        Node::open(path, &Identity::from_seed(&[number; 32]), &self.roster, settings, None).unwrap()
    }
}

/// Party 2 of two cheats in slot 2.
fn assert_blamed(tamper: fn(Step, &mut Vec<u8>), fault: Fault) {
    let ports = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let site = Site::new(ports.iter().map(|port| port.local_addr().unwrap().into()));
    let (honest, mut cheater) = (site.open(1), site.open(2));
    cheater.tamper = tamper;
    drop(ports);
    let cheater = std::thread::spawn(|| cheater.run(|_| Ok(())));
    let mut slots = Vec::new();
    let ending = honest.run(|event| {
        if let Event::Slot(result) = event {
            slots.push((result.slot, result.leader.is_some()));
        }
        Ok(())
    });
    let retired = Ending::Retired(vec![(party(2), fault)]);
    assert_eq!((ending.unwrap(), slots), (retired.clone(), vec![(1, true), (2, false)]));
    assert_eq!(cheater.join().unwrap().unwrap(), retired);
    assert_eq!(site.open(1).run(|event| panic!("{event:?}")).unwrap(), retired);
}

#[test]
fn a_wrong_coin_is_blamed_and_retires_the_key() {
    assert_blamed(
        |step, message| {
            let in_coin = message.len() - 8;
            message[in_coin] ^= u8::from((step.slot, step.phase) == (2, Phase::Open));
        },
        Fault::WrongCoin,
    );
}

#[test]
fn a_wrong_share_is_blamed_by_the_key_audit() {
    assert_blamed(
        |step, message| {
            let in_share = message.len() - 5;
            message[in_share] ^= u8::from((step.slot, step.phase) == (2, Phase::Decrypt));
        },
        Fault::WrongShare,
    );
}

#[test]
fn a_round_is_not_signed_again_after_a_restart() {
    let (site, round) = (Site::offline(), |round| Position { epoch: 7, round });
    assert!(site.open(1).directory.claim_round(round(1)).unwrap());
    assert!(!site.open(1).directory.claim_round(round(1)).unwrap());
    assert!(site.open(1).directory.claim_round(round(2)).unwrap());
}

fn checkpoint(round: u64) -> Checkpoint {
    let seat = Seat { visit: 9, standing: Standing::Holder };
    let seats = PartyId::all(3).map(|party| (party, seat)).collect();
    Checkpoint { position: Position { epoch: 7, round }, seats, ..Checkpoint::default() }
}

#[test]
fn a_seat_needs_a_checkpoint_that_is_vouched_for_and_not_older() {
    let site = Site::offline();
    let mut nodes = [1, 2, 3].map(|number| site.open(number));
    nodes[0].directory.stored.certified.checkpoint = checkpoint(5);
    let accepts = |round, voters: &[Node], word: Word, visit| {
        let checkpoint = checkpoint(round);
        let vote = |node: &Node| (node.signer.me(), word.sign(&node.signer, &checkpoint.digest()));
        let certified = Certified { votes: voters.iter().map(vote).collect(), checkpoint };
        lobby::seat_in(Welcome { certified, founding: None }, visit, &nodes[0]).flatten().is_some()
    };
    assert!(accepts(5, &nodes[1..], Word::Vote, 9));
    assert!(!accepts(4, &nodes[1..], Word::Vote, 9));
    assert!(!accepts(5, &nodes[2..], Word::Vote, 9));
    assert!(!accepts(5, &nodes[1..], Word::Go, 9));
    assert!(!accepts(5, &nodes[1..], Word::Vote, 8));
}

#[test]
fn a_round_ends_only_on_a_majoritys_signatures() {
    let (site, next) = (Site::offline(), checkpoint(1));
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let _inside = runtime.enter();
    // Party 2 signs with these words, and passes on so many; party 3 says that it has left.
    let commits = |vote: Word, go: Word, released: usize| {
        let (mut node, other) = (site.open(1), site.open(2));
        let networks = Network::in_memory(3, &Options::new("test", 1)).unwrap();
        let peers = |network| Peers::new(network, &other.settings, PathBuf::new()).unwrap();
        let [ours, second, third] = [0, 1, 2].map(|index| peers(&networks[index]));
        let sign = |word: Word| word.sign(&other.signer, &next.digest());
        let release = Vec::from_iter([2, 3].map(|number| (party(number), sign(Word::Go))));
        third.tell([party(1)], &Signal::Presence { visit: 10, seating: notes::Seating::Seated(8) });
        for note in [
            Signal::Release(next.position, release[..released].to_vec()),
            Signal::Signed(Word::Vote, next.position, sign(vote)),
            Signal::Signed(Word::Go, next.position, sign(go)),
        ] {
            second.tell([party(1)], &note);
        }
        runtime.block_on(barrier::commit(&mut node, &ours, &next, Instant::now() + PATIENT)).is_ok()
    };
    assert!(!commits(Word::Go, Word::Go, 0));
    assert!(!commits(Word::Vote, Word::Vote, 1));
    assert!(!commits(Word::Vote, Word::Vote, 2));
    assert!(commits(Word::Vote, Word::Go, 0));
}

#[test]
fn broadcasts_beyond_the_budget_wait_on_disk() {
    let folder = TempDir::new().unwrap();
    let mut spool = Spool::open(folder.path().to_owned(), 200 << 10).unwrap();
    let files = || folder.path().read_dir().unwrap().count();
    let digests = [1, 2, 3].map(|byte| {
        let digest = lattice_net::Digest::of(&vec![byte; 100 << 10]);
        lattice_net::Store::put(&mut spool, digest, vec![byte; 100 << 10].into()).unwrap();
        *digest.as_bytes()
    });
    assert_eq!(files(), 1);
    assert_eq!(spool.read(&digests[2]).unwrap(), vec![3; 100 << 10]);

    let kept = [Kept { slot: 1, step: 0, digests: vec![(party(3), digests[2])] }];
    spool.resume(&kept);
    assert!(spool.lacking(&kept).is_empty());
    std::fs::write(spool::file_of(folder.path(), &digests[2]), b"damaged").unwrap();
    spool.resume(&kept);
    assert_eq!(spool.lacking(&kept), [digests[2]]);
}

#[test]
fn the_state_file_is_as_it_was() {
    let node = Site::offline().open(2);
    let leader = Some(Leader { party: party(3), claimed: true });
    let checkpoint = Checkpoint {
        state: b"a state"[..].into(),
        kept: vec![Kept { slot: 2, step: 1, digests: vec![(party(1), [4; 32])] }],
        results: [SlotResult { slot: 1, election: [5; 32], leader, audited_here: false }].into(),
        blamed: vec![(party(1), Fault::WrongEscrow)],
        ..checkpoint(6)
    };
    let certified = Certified { checkpoint, votes: Vec::new() };
    let stored = Stored { certified, promised: 3, reported: 1, ..node.directory.stored.clone() };
    let golden = include_str!("../../../tests/golden/validator-v1.hex").trim();
    assert_eq!(hex::encode(stored.to_bytes()), golden);
    assert_eq!(Stored::from_bytes(&hex::decode(golden).unwrap()).unwrap(), stored);
}

#[test]
fn a_damaged_or_later_state_file_is_refused() {
    let bytes = hex::decode(include_str!("../../../tests/golden/validator-v1.hex").trim()).unwrap();
    let flipped = |at: usize| {
        let mut bytes = bytes.clone();
        bytes[at] ^= 2;
        Stored::from_bytes(&bytes)
    };
    assert!((0..bytes.len()).all(|at| flipped(at).is_err()));
    let version = "LTWK.qelect validator".len();
    assert!(matches!(flipped(version), Err(crate::DecodeError::UnknownVersion { found: 3, .. })));
}

#[test]
fn stakes_and_roster_must_fit_the_committee() {
    let (site, pair) = (Site::offline(), Committee::new(2).unwrap());
    assert!(matches!(Settings::new(pair, vec![1; 3]), Err(crate::Error::StakeCount { .. })));
    assert!(matches!(Settings::new(pair, vec![0; 2]), Err(crate::Error::NoStake)));
    let (identity, settings) = (Identity::from_seed(&[1; 32]), Settings::new(pair, vec![1; 2]));
    let opened = Node::open(site.folder.path(), &identity, &site.roster, settings.unwrap(), None);
    assert!(matches!(opened, Err(Error::Protocol(crate::Error::Mismatch(Mismatch::RosterSize)))));
}

#[test]
fn the_key_file_of_another_party_is_refused() {
    let (site, committee) = (Site::offline(), Committee::new(3).unwrap());
    let group = crate::local::Group::generate(committee, &mut crate::system_rng()).unwrap();
    let second = group.validators().nth(1).unwrap();
    let key = second.state().key();
    site.open(1).directory.create_key(key, second.secret_key()).unwrap();
    let error = site.open(1).directory.key_for(key).unwrap_err();
    assert!(error.to_string().contains("it belongs to party 2"), "{error}");
}
