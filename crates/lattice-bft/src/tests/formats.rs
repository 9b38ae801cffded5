//! Files of version 1, with real signatures, still open.

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use super::light::certificates;
use super::members::change;
use super::support::*;
use super::tally::Writer;
use crate::simulation::{identity, members};
use crate::store::Fork;
use crate::{Certificate, Config, Handover, Keys, LightClient, Memory, Message, Storage};

fn golden(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/golden/v1").join(name)
}

fn read<M: Message>(name: &str) -> M {
    let bytes = fs::read(golden(name)).unwrap();
    let value = M::from_bytes(&bytes).unwrap();
    assert_eq!(value.to_bytes(), bytes);
    value
}

fn add(net: &mut Net, index: usize, storage: Memory) {
    net.add_with(
        storage,
        program(index, first(2), move |config| config.keys = Keys::new(identity(index))),
    );
}

/// Set `LATTICE_WRITE_GOLDEN` to make the files of a new version.
fn write_files() {
    let mut net = Net::new(1);
    (0..2).for_each(|index| add(&mut net, index, Memory::new()));
    change(&mut net, 0, &members([1, 0]));
    advance(&mut net, 0..2, 2);
    // It has voted at a height that is not yet decided.
    net.kill(1);
    net.run_for(5 * SECOND);
    fs::create_dir_all(golden("log")).unwrap();
    for name in net.storage(0).list("log").unwrap().iter().map(|name| format!("log/{name}")) {
        fs::write(golden(&name), net.storage(0).read(&name).unwrap().unwrap()).unwrap();
    }
    let handovers = replica(&net, 0).handovers();
    let [ours, theirs] = [0, 1].map(|index| handovers[index].certified.clone());
    fs::write(golden("fork"), Fork { ours, theirs }.to_bytes()).unwrap();
    fs::write(golden("handover"), handovers[1].to_bytes()).unwrap();
    fs::write(golden("certificate"), certificates(&net, 0).pop().unwrap().to_bytes()).unwrap();
}

#[test]
fn the_golden_files_open_and_their_log_goes_on() {
    if env::var_os("LATTICE_WRITE_GOLDEN").is_some() {
        write_files();
    }
    let (handover, certificate) =
        (read::<Handover>("handover"), read::<Certificate>("certificate"));
    let mut client = LightClient::new(first(2));
    client.follow(&handover).unwrap();
    assert_eq!(*client.verify(&certificate).unwrap(), members([1, 0]));
    assert_eq!(read::<Fork>("fork").theirs, handover.certified);

    let storage = Memory::new();
    for file in fs::read_dir(golden("log")).unwrap().map(Result::unwrap) {
        let name = format!("log/{}", file.file_name().display());
        storage.write(&name, &fs::read(file.path()).unwrap()).unwrap();
    }
    let config = Config::new(Keys::new(identity(0)), first(2), [0; 32]);
    let mut alone = Writer::open(config, Arc::new(storage.copy())).unwrap().replica;
    while alone.poll(SECOND).unwrap().is_some() {}
    assert!(alone.height() >= certificate.height() && alone.chain() == Some(certificate.chain()));

    let mut net = Net::new(2);
    add(&mut net, 0, storage);
    add(&mut net, 1, Memory::new());
    advance(&mut net, 0..2, 2);
    assert!(client.verify(&certificates(&net, 1).pop().unwrap()).is_ok());
}
