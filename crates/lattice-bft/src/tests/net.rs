//! Real signatures, sockets and directories.

use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lattice_net::Options;

use super::tally::{Command, Writer};
use crate::net::{Running, start};
use crate::simulation::identity;
use crate::{Config, Digest, Directory, Event, Keys, LightClient, Members, Roster, Storage};

async fn launch(index: usize, members: &Members, root: &Path) -> Running<Writer> {
    let mut config = Config::new(Keys::new(identity(index)), members.clone(), [index as u8; 32]);
    (config.snapshot_interval, config.patience) = (4, Duration::from_secs(1));
    let storage = Arc::new(Directory::open(root.join(index.to_string())).unwrap());
    let node = Writer::open(config, storage).unwrap();
    let running = start(node, &identity(index), &Options::new("tally", 1)).await.unwrap();
    running.handle().command(Command::Pace(Some(Duration::from_millis(20))));
    running
}

/// Reads everyone's events, until `watched` has one that is wanted.
async fn until<T>(
    nodes: &mut [Running<Writer>],
    watched: usize,
    wanted: impl Fn(Event<Digest>) -> Option<T>,
) -> T {
    for _ in 0..60_000 {
        for (index, node) in nodes.iter_mut().enumerate() {
            while let Ok(event) = tokio::time::timeout(Duration::from_millis(1), node.next()).await
            {
                if let Some(found) = wanted(event.unwrap().unwrap()).filter(|_| index == watched) {
                    return found;
                }
            }
        }
    }
    panic!("node {watched} never had the event");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn four_nodes_go_on_through_a_restart_and_a_lost_directory() {
    let (root, mut roster) = (tempfile::tempdir().unwrap(), Roster::new());
    let listeners = [(); 4].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    for (index, listener) in listeners.into_iter().enumerate() {
        let address = listener.local_addr().unwrap().into();
        roster.add(&format!("n{index}"), address, identity(index).public().clone()).unwrap();
    }
    let (members, mut nodes) = (Members::new(&roster).unwrap(), Vec::new());
    for index in 0..4 {
        nodes.push(launch(index, &members, root.path()).await);
    }
    let certified_after = |height| {
        move |event| match event {
            Event::Certified(mut all) => all.pop().filter(|it| it.height() > height),
            _ => None,
        }
    };
    let mut client = LightClient::new(members.clone());
    for is_wiped in [false, true] {
        let reached = nodes[0].handle().status().height;
        client.verify(&until(&mut nodes, 3, certified_after(reached + 10)).await).unwrap();
        nodes.pop().unwrap().close().await.unwrap();
        if is_wiped {
            std::fs::remove_dir_all(root.path().join("3")).unwrap();
        }
        nodes.push(launch(3, &members, root.path()).await);
    }
    let reached = nodes[0].handle().status().height;
    client.verify(&until(&mut nodes, 3, certified_after(reached + 3)).await).unwrap();
    assert!(nodes[3].handle().traffic().received > 0);
    for node in nodes {
        node.close().await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_snapshot_passes_an_event_that_was_not_read() {
    let (root, mut roster) = (tempfile::tempdir().unwrap(), Roster::new());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    roster.add("alone", address.into(), identity(0).public().clone()).unwrap();
    let members = Members::new(&roster).unwrap();
    let unread = launch(0, &members, root.path()).await;
    while unread.handle().status().height < 4 {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    tokio::time::sleep(Duration::from_millis(300)).await;
    unread.close().await.unwrap();

    let mut nodes = [launch(0, &members, root.path()).await];
    for expected in 1..10 {
        let height =
            |event| if let Event::Executed { height, .. } = event { Some(height) } else { None };
        assert_eq!(until(&mut nodes, 0, height).await, expected);
    }
}

#[test]
fn a_directory_and_memory_behave_alike() {
    let root = tempfile::tempdir().unwrap();
    let directory = Directory::open(root.path().join("state")).unwrap();
    assert!(Directory::open(directory.path()).is_err());
    for storage in [&directory as &dyn Storage, &crate::Memory::new()] {
        assert!(
            storage.read("log/a").unwrap().is_none() && storage.list("log").unwrap().is_empty()
        );
        assert!(storage.append("log/a", b"x").is_err());
        for name in ["top", "log/b", "log/a"] {
            storage.write(name, b"one").unwrap();
        }
        storage.append("log/a", b" two three").unwrap();
        storage.truncate("log/a", 7).unwrap();
        assert_eq!(**storage.read("log/a").unwrap().unwrap(), *b"one two");
        assert_eq!(storage.read_range("log/a", 4, 100).unwrap(), b"two");
        assert_eq!(storage.read_range("log/a", 100, 1).unwrap(), b"");
        assert_eq!(
            (storage.list("").unwrap(), storage.list("log").unwrap().concat()),
            (vec!["top".into()], "ab".into())
        );
        (0..2).for_each(|_| storage.remove("log/a").unwrap());
        assert_eq!(storage.list("log").unwrap(), ["b"]);
    }
}
