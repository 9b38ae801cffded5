//! Three validators make a key and elect five leaders over loopback sockets, each in a thread and
//! with a state directory of its own.

use std::net::TcpListener;
use std::path::Path;
use std::thread;

use lattice_net::{Identity, Roster};
use qelect::net::{Error, Event, Node, Settings};
use qelect::{Committee, Leader, system_rng};

fn validate(state: &Path, identity: &Identity, roster: &Roster) -> Result<Vec<Leader>, Error> {
    let settings = Settings::new(Committee::new(3)?, vec![50, 30, 20])?.last_slot(5);
    let mut leaders = Vec::new();
    Node::open(state, identity, roster, settings, None)?.run(|event| {
        // A claim can still be overturned. Only a slot's result has passed the audit.
        if let Event::Slot(result) = event {
            leaders.extend(result.leader);
        }
        Ok(())
    })?;
    Ok(leaders)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (scratch, mut roster, mut parties) = (tempfile::tempdir()?, Roster::new(), Vec::new());
    for name in ["north", "east", "south"] {
        let (free_port, identity) =
            (TcpListener::bind("127.0.0.1:0")?, Identity::generate(&mut system_rng()));
        roster.add(name, free_port.local_addr()?.into(), identity.public().clone())?;
        parties.push((free_port, scratch.path().join(name), identity));
    }
    let validators = parties.into_iter().map(|(free_port, state, identity)| {
        drop(free_port);
        let roster = roster.clone();
        thread::spawn(move || validate(&state, &identity, &roster))
    });
    let views = Vec::from_iter(validators).into_iter().map(|thread| thread.join().unwrap());
    let views = views.collect::<Result<Vec<_>, _>>()?;

    assert!(views.iter().all(|view| *view == views[0]));
    for (slot, leader) in (1..).zip(&views[0]) {
        println!("slot {slot}: {}", roster.members()[leader.party().index()].name);
    }
    Ok(())
}
