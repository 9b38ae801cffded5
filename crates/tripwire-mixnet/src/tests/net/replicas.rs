//! A replica reads nothing twice, and what is damaged in it is fetched again.

use super::poll::{Poll, poll_terms};
use super::wiretap::Wiretap;
use super::*;
use crate::audit::Fault;
use crate::roles::Step;

fn flip(path: &Path, from_end: usize) {
    let mut bytes = fs::read(path).unwrap();
    let at = bytes.len() - from_end;
    bytes[at] = b'A' + u8::from(bytes[at] == b'A');
    fs::write(path, bytes).unwrap();
}

fn turnout(poll: &Poll, board: &Location) -> Result<u64, Error> {
    let copy = poll.copy(AUDITOR_1, board)?;
    copy.mending(|| Audit::new().short().status(&copy)).map(|status| status.turnout)
}

#[test]
fn an_update_reads_no_old_record_and_their_reader_has_them_mended() {
    let mut poll = Poll::open(poll_terms());
    let (tap, log) = (Wiretap::on(&poll.served), poll.directory(AUDITOR_1).join("log"));
    poll.all_vote(0..2);
    assert_eq!(turnout(&poll, &poll.served.location()).unwrap(), 2);
    flip(&log, 9);
    poll.all_vote(2..3);
    let (copy, size) = (poll.copy(AUDITOR_1, &tap.location()).unwrap(), poll.served.size());
    assert_eq!(tap.take_paths("records/"), [format!("{}/{size}", size - 1)]);
    assert_fails!(Audit::new().short().status(&copy), Damaged(_));
    assert_eq!(turnout(&poll, &tap.location()).unwrap(), 3);
}

#[test]
fn each_damaged_file_is_fetched_again() {
    let mut poll = Poll::open(poll_terms());
    poll.all_vote(0..3);
    poll.messages();
    let (board, (path, _parent)) = (poll.served.location(), scratch());
    let verify = || {
        let (_, verdict) =
            board.verify(&Audit::new(), None, Some(&path), false, &Progress::default()).unwrap();
        assert_eq!(verdict.report().unwrap_or_else(|| panic!("{verdict:?}")).valid, 3);
    };
    verify();
    let digests = ".fetched/list-server-1.digests";
    for name in [digests, "roll", "list-server-2", "checkpoint", "checkpoint-close", "log"] {
        let (file, sound) = (path.join(name), fs::read(path.join(name)).unwrap());
        for damaged in
            [None, Some(&sound[..sound.len() / 2]), Some(&[&sound[..], b"more"].concat())]
        {
            damaged.map_or_else(|| flip(&file, 20), |bytes| fs::write(&file, bytes).unwrap());
            verify();
            assert!(fs::read(&file).unwrap() == sound, "{name}");
        }
    }
}

#[test]
fn a_board_that_has_lost_records_overwrites_none_of_a_damaged_copy() {
    let [mut poll, mut fork] = [(); 2].map(|()| Poll::open(poll_terms()));
    poll.all_vote(0..2);
    fork.all_vote(0..3);
    turnout(&poll, &poll.served.location()).unwrap();
    let [log, head] = ["log", "checkpoint"].map(|name| poll.directory(AUDITOR_1).join(name));
    flip(&log, 9);
    let (kept, copy) = (fs::read(&log).unwrap(), poll.directory(AUDITOR_1));
    let answer = fork.served.remote.mirror(&copy);
    assert!(
        matches!(&answer, Err(Error::Conflict(it)) if it.blame.fault == Fault::Fork),
        "{answer:?}"
    );
    let liar = Wiretap::changing(&poll.served, |path, body| {
        if path.starts_with("records/0/") && path != "records/0/1" {
            *body.last_mut().unwrap() ^= 1;
        }
    });
    assert_fails!(liar.remote().mirror(&copy), Network(_));
    flip(&head, 20);
    assert_fails!(fork.served.remote.mirror(&copy), Damaged(_));
    assert!(fs::read(&log).unwrap() == kept);
}

#[test]
fn a_false_proof_of_the_old_tree_is_refused() {
    let mut poll = Poll::open(poll_terms());
    turnout(&poll, &poll.served.location()).unwrap();
    poll.all_vote(0..2);
    let reversed = |text: &str| text.split_inclusive('\n').rev().collect();
    let error = turnout(&poll, &Wiretap::editing(&poll.served, "inclusion", reversed).location());
    assert!(error.unwrap_err().to_string().contains("does not fit the log that this copy holds"));
    assert_eq!(turnout(&poll, &poll.served.location()).unwrap(), 2);
}

#[test]
fn an_export_and_a_servers_directory_each_go_on_as_a_replica() {
    let mut poll = Poll::open(poll_terms());
    poll.all_vote(0..3);
    fs::remove_dir_all(poll.directory(AUDITOR_1)).unwrap();
    poll.served.remote.mirror(poll.directory(AUDITOR_1)).unwrap();
    let (mut poll, progress) = (poll.until(RecordType::List), &Progress::default());
    let tap = Wiretap::on(&poll.served);
    poll.take_at(AUDITOR_1, Step::Mix, &tap.location()).unwrap();
    assert_eq!(tap.take_paths("files/"), [""; 0]);
    poll.messages();
    let copy = tap.location().replica(&poll.manifest, &poll.directory(SERVER_1), progress).unwrap();
    assert!(matches!(Audit::new().verify(&copy).unwrap(), Verdict::Accept(_)));
}

#[test]
fn blame_comes_from_the_full_audit() {
    let mut scene = Scene::before(RecordType::List, SERVER_1);
    let mut items = scene.honest_list(SERVER_1);
    items.pop();
    scene.cheat_list(SERVER_1, items, 0);
    let served = Served::like(&scene);
    let tap = Wiretap::on(&served);
    let (_, verdict) =
        tap.location().verify(&Audit::new(), None, None, false, &Progress::default()).unwrap();
    assert_blames(verdict, SERVER_1, 2, Fault::Balance);
    assert_eq!(tap.take_paths("files/list-"), ["auditor-1", "auditor-2", "server-1"]);
}
