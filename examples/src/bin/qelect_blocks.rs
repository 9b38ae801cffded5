//! Four nodes build a chain of ten blocks. Each block is made by its slot's secret leader, and the
//! leader's claim binds it.

use std::collections::HashMap;
use std::net::TcpListener;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use lattice_net::{Identity, Roster};
use lattice_wire::{Blake3, Transcript};
use qelect::net::{Error, Event, Node, Settings};
use qelect::{Committee, system_rng};

const SLOTS: u64 = 10;

#[derive(Clone, Debug, PartialEq)]
struct Block {
    slot: u64,
    parent: [u8; 32],
    text: String,
}

impl Block {
    fn digest(&self) -> [u8; 32] {
        let mut transcript = Transcript::<Blake3>::new("example block");
        transcript.number(self.slot).field(self.parent).field(&self.text).digest()
    }
}

/// Stands for the chain's own gossip, which carries the blocks. The election carries only digests.
type Gossip = Mutex<HashMap<[u8; 32], Block>>;

fn run_node(
    state: &Path,
    identity: &Identity,
    roster: &Roster,
    gossip: &Gossip,
) -> Result<Vec<Block>, Error> {
    let settings = Settings::new(Committee::new(4)?, vec![40, 30, 20, 10])?;
    let node = Node::open(state, identity, roster, settings.payloads(true).last_slot(SLOTS), None)?;
    let (handle, name) = (node.handle(), &roster.holder_of(identity.public()).unwrap().name);
    let (mut chain, mut ended, mut to_lead) = (Vec::<Block>::new(), 0, Vec::new());
    node.run(|event| {
        match event {
            // Nobody else knows this yet, and nobody must learn it before our turn.
            Event::Lead { slot, .. } => to_lead.push(slot),
            // Only now has the claim passed its audit. A missed or void slot has no block.
            Event::Slot(result) => {
                ended = result.slot;
                chain.extend(result.payload.map(|digest| gossip.lock().unwrap()[&digest].clone()));
            }
            _ => {}
        }
        for slot in to_lead.extract_if(.., |slot| *slot == ended + 1) {
            let parent = chain.last().map_or([0; 32], Block::digest);
            let block = Block { slot, parent, text: format!("made by {name}") };
            let digest = block.digest();
            gossip.lock().unwrap().insert(digest, block);
            handle.payload(slot, digest);
        }
        Ok(())
    })?;
    Ok(chain)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (scratch, mut roster, mut parties) = (tempfile::tempdir()?, Roster::new(), Vec::new());
    for name in ["north", "east", "south", "west"] {
        let (free_port, identity) =
            (TcpListener::bind("127.0.0.1:0")?, Identity::generate(&mut system_rng()));
        roster.add(name, free_port.local_addr()?.into(), identity.public().clone())?;
        parties.push((free_port, scratch.path().join(name), identity));
    }
    let (roster, gossip) = (&roster, &Gossip::default());
    let chains = thread::scope(|scope| {
        let nodes = parties.into_iter().map(|(free_port, state, identity)| {
            drop(free_port);
            scope.spawn(move || run_node(&state, &identity, roster, gossip))
        });
        Vec::from_iter(nodes)
            .into_iter()
            .map(|node| node.join().unwrap())
            .collect::<Result<Vec<_>, _>>()
    })?;

    assert!(chains.iter().all(|chain| *chain == chains[0]));
    assert!(chains[0].windows(2).all(|pair| pair[1].parent == pair[0].digest()));
    for block in &chains[0] {
        println!("slot {}: a block {}", block.slot, block.text);
    }
    Ok(())
}
