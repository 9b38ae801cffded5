//! Validators that come and go.

use std::sync::Barrier;
use std::time::SystemTime;

use lattice_net::{Tag, Transport};

use super::*;
use crate::net::notes::Seating;

fn in_lobby(visit: u64, promised: u64) -> Signal {
    Signal::Presence { visit, seating: Seating::Lobby { position: Position::default(), promised } }
}

fn is_void(event: &Event) -> bool {
    matches!(event, Event::Slot(SlotResult { leader: None, .. }))
}

/// Signs wrongly, and from then on asks for a new seat as soon as it is given one.
fn cheat_and_keep_visiting(mut node: Node, has_left: &Barrier) {
    node.tamper = |step, message| {
        let in_share = message.len() - 5;
        message[in_share] ^= u8::from(step.slot > 0 && step.phase == Phase::Decrypt);
    };
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let (roster, _inside) = (node.signer.roster(), runtime.enter());
    let options = node.settings.options(roster);
    let network = runtime.block_on(Network::connect(&node.identity, roster, &options)).unwrap();
    let mut peers = Peers::new(&network, &node.settings, node.directory.messages()).unwrap();
    let checkpoint = runtime.block_on(lobby::take_seat(&mut node, &mut peers)).unwrap().unwrap();
    let mut host = |event| if is_void(&event) { Err(io::Error::other("gone")) } else { Ok(()) };
    let left = SeatedNode::new(&mut node, &runtime, &peers, checkpoint).unwrap().run(&mut host);
    assert!(matches!(left, Err(Setback::Fatal(Error::Host(_)))));

    let (mut visit, mut news) = (peers.visit + 1, peers.news());
    peers.tell(peers.all(), &in_lobby(visit, 0));
    has_left.wait();
    while peers.is_linked(party(1)) {
        let offer = peers.take(party(1), |heard| heard.welcome.take());
        match offer.map(|welcome| welcome.certified.checkpoint) {
            Some(offer) if offer.is_closed => break,
            Some(offer) if offer.seat(party(3)).unwrap().visit == visit => {
                // By then both have vouched for this visit again, so it wins a seat again.
                std::thread::sleep(peers::TICK / 2);
                visit += 1;
                peers.tell(peers.all(), &in_lobby(visit, 0));
            }
            _ => runtime.block_on(news.wait()),
        }
    }
    runtime.block_on(network.abort("it has been found out"));
}

#[test]
fn a_cheater_cannot_put_off_the_key_audit_by_coming_and_going() {
    let ports = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let site = Site::new(ports.iter().map(|port| port.local_addr().unwrap().into()));
    let [first, second, cheater] = [1, 2, 3].map(|number| {
        let node = site.open(number);
        // The cheater signs in two slots of three.
        Node { settings: node.settings.last_slot(30), ..node }
    });
    drop(ports);
    let has_left = &Barrier::new(3);
    let host = move |event| {
        if is_void(&event) {
            // The pause only helps the cheater's note to arrive before the audit's first round.
            has_left.wait();
            std::thread::sleep(peers::TICK);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        scope.spawn(|| cheat_and_keep_visiting(cheater, has_left));
        for honest in [first, second].map(|node| scope.spawn(move || node.run(host))) {
            let ending = honest.join().unwrap().unwrap();
            assert_eq!(ending, Ending::Retired(vec![(party(3), Fault::WrongShare)]));
        }
    });
}

/// Gives `test` the notes of three linked parties, who serve the files of `folder`.
fn with_peers(site: &Site, test: impl AsyncFnOnce([Peers<'_>; 3])) {
    let settings = site.open(1).settings;
    Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let networks = Network::in_memory(3, &Options::new("test", 1)).unwrap();
        let peers = |i: usize| Peers::new(&networks[i], &settings, site.folder.path().to_owned());
        test([0, 1, 2].map(|index| peers(index).unwrap())).await;
    });
}

#[test]
fn epochs_rise_even_if_a_founders_clock_was_ahead() {
    let site = Site::offline();
    let ahead = (SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 1800) * 1_000_000;
    with_peers(&site, async |[mut ours, second, liar]| {
        second.tell([party(1)], &in_lobby(9, ahead));
        liar.tell([party(1)], &in_lobby(9, u64::MAX));
        let founded = lobby::take_seat(&mut site.open(1), &mut ours).await.unwrap().unwrap();
        assert_eq!(founded.position.epoch, ahead + 1);
    });

    // That epoch came to nothing, and party 1 has restarted.
    let nodes = [1, 2, 3].map(|number| site.open(number));
    let accepts = |welcome| lobby::seat_in(welcome, 9, &nodes[0]).flatten().is_some();
    let founding = |epoch| Welcome {
        certified: Certified::default(),
        founding: Some((epoch, vec![(party(1), Seat { visit: 9, standing: Standing::New })])),
    };
    let epochs = [ahead, ahead + 1, ahead + 2, ahead + 7200 * 1_000_000];
    assert_eq!(epochs.map(founding).map(accepts), [false, false, true, false]);

    // An earlier epoch that is still at work can be joined.
    let checkpoint = checkpoint(5);
    let vote =
        |node: &Node| (node.signer.me(), Word::Vote.sign(&node.signer, &checkpoint.digest()));
    let certified = Certified { votes: nodes[1..].iter().map(vote).collect(), checkpoint };
    assert!(accepts(Welcome { certified, founding: None }));
}

#[test]
fn a_kept_broadcast_is_sent_once_over_a_link_whatever_else_comes() {
    let (site, digest) = (Site::offline(), spool::digest_of(b"a broadcast"));
    std::fs::write(spool::file_of(site.folder.path(), &digest), b"a broadcast").unwrap();
    with_peers(&site, async |[_server, asker, _]| {
        let until = Instant::now() + PATIENT;
        assert_eq!(asker.ask(party(1), digest, until).await.unwrap(), b"a broadcast"[..]);
        let notes = asker.network.topic("qelect notes").unwrap();
        notes.post(party(1), Tag::default(), vec![0xff].into(), until);
        assert_eq!(asker.ask(party(1), digest, until).await, None);
    });
}
