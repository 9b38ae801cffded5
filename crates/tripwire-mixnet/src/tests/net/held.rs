//! With a mirror, only what it has signed too is kept, believed, or held against the board.

use bulletin_board::note_key_copied;

use super::poll::{Poll, poll_terms};
use super::wiretap::Wiretap;
use super::*;
use crate::audit::{Fault, Standing};
use crate::net::{Choice, HostOptions, MirrorHost, Storage};

/// A mirror of the board of a [`Served`].
struct Mirrored {
    server: Option<Server>,
    key: VerifyingKey,
    directory: TempDir,
}

impl Mirrored {
    /// Starts a mirror in `directory`, and the board anew with it.
    fn start(served: &mut Served, directory: TempDir) -> Self {
        served.server = None;
        let board = Host::prepare(&served.directory).unwrap().digest();
        let mirror = MirrorHost::open(&directory, board, &Storage::default()).unwrap();
        note_key_copied(&directory).unwrap();
        let listener = || TcpListener::bind("127.0.0.1:0").unwrap();
        let key = mirror.verifying_key().clone();
        let server = mirror.serve(listener(), Limits::default(), |_| ()).unwrap();
        let mut options = HostOptions::default();
        options.mirrors = vec![server.url()];
        let host = Host::open_with(&served.directory, None, &options).unwrap();
        let board = host.serve(listener(), Limits::default(), |_| ()).unwrap();
        (served.remote, served.server) = (Remote::new(&board.url()).unwrap(), Some(board));
        Self { server: Some(server), key, directory }
    }

    /// Stops both, and gives copies of their directories.
    fn back_up(&mut self, served: &mut Served) -> [TempDir; 2] {
        (served.server, self.server) = (None, None);
        [&served.directory, &self.directory].map(|from| {
            let to = TempDir::new().unwrap();
            copy_tree(from.path(), to.path());
            to
        })
    }
}

fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for found in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (found.path(), to.join(found.file_name()));
        if from.is_dir() { copy_tree(&from, &to) } else { fs::copy(from, to).map(drop).unwrap() }
    }
}

fn mirrored() -> (Poll, Mirrored) {
    let mut served = Served::new();
    let mirror = Mirrored::start(&mut served, TempDir::new().unwrap());
    let terms = Terms { mirrors: vec![mirror.key.clone()], ..poll_terms() };
    (Poll::on(served, terms, 1, 3).until(RecordType::Close), mirror)
}

/// Takes the mirror's line off each checkpoint in the answers to such a path.
fn unheld(served: &Served, path: &'static str) -> Wiretap {
    Wiretap::changing(served, move |asked, body| {
        if asked == path {
            let lines = str::from_utf8(body).unwrap().split_inclusive('\n');
            *body = String::from_iter(lines.filter(|line| !line.contains("/mirror "))).into();
        }
    })
}

#[test]
fn a_checkpoint_that_the_mirror_has_not_signed_is_refused() {
    let (mut poll, _mirror) = mirrored();
    let (ada, progress) = (poll.credential("0"), &Progress::default());
    let answer = poll.vote_at(
        &ada,
        "phone",
        Choice::new(b"aye"),
        &unheld(&poll.served, "records").location(),
    );
    assert!(answer.unwrap_err().to_string().contains("too few of the board's mirrors"));
    assert!(!poll.home.path().join("phone/receipt-1.txt").exists());
    let receipt = poll.vote(&ada, "phone", Choice::default()).unwrap().receipt;

    let kept = fs::read(poll.directory(AUDITOR_1).join("checkpoint")).unwrap();
    for path in ["checkpoint", "checkpoint/start"] {
        let liar = unheld(&poll.served, path);
        assert_fails!(liar.location().status(None, None, progress), Network(_));
        assert_fails!(liar.location().copy(None, None, progress), Network(_));
        assert_fails!(poll.copy(AUDITOR_1, &liar.location()), Network(_));
        assert_eq!(receipt.check_briefly(&liar.remote(), &poll.manifest).unwrap(), None);
    }
    assert!(fs::read(poll.directory(AUDITOR_1).join("checkpoint")).unwrap() == kept);
}

#[test]
fn after_board_and_mirror_are_rolled_back_an_old_receipt_is_missing() {
    let (mut poll, mut mirror) = mirrored();
    let [old_board, old_mirror] = mirror.back_up(&mut poll.served);
    let mirror = Mirrored::start(&mut poll.served, mirror.directory);
    let ada = poll.credential("0");
    let receipt = poll.vote(&ada, "phone", Choice::new(b"aye")).unwrap().receipt;
    poll.copy(AUDITOR_1, &poll.served.location()).unwrap();

    poll.served.server = None;
    drop(mirror);
    poll.served.directory = old_board;
    let _mirror = Mirrored::start(&mut poll.served, old_mirror);
    poll.all_vote(1..2);
    let standing =
        receipt.check_briefly(&poll.served.remote, &poll.manifest).unwrap().map(|it| it.standing);
    assert!(matches!(standing, Some(Standing::Missing(it)) if it.fault == Fault::Fork));
    assert_fails!(poll.copy(AUDITOR_1, &poll.served.location()), Conflict(_));

    // What the board alone has signed may never have been taken, so it is no evidence.
    let alone = unheld(&poll.served, "checkpoint");
    assert_eq!(receipt.check_briefly(&alone.remote(), &poll.manifest).unwrap(), None);
    assert_fails!(poll.copy(AUDITOR_1, &alone.location()), Network(_));
    assert_fails!(
        alone.remote().checkpoint_after(receipt.checkpoint(), &poll.manifest),
        Network(_)
    );
}

#[test]
fn a_mirror_can_be_read_in_the_boards_place() {
    let (mut poll, mirror) = mirrored();
    poll.all_vote(0..3);
    poll.messages();
    let (at_mirror, progress) =
        (Location::Url(mirror.server.as_ref().unwrap().url()), &Progress::default());
    let verify = || at_mirror.verify(&Audit::new(), None, None, false, progress);
    // It copies files and cosignatures in the background.
    let accepted = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        matches!(verify(), Ok((_, Verdict::Accept(_))))
    });
    assert!(accepted, "{:?}", verify());
    assert_eq!(at_mirror.status(None, None, progress).unwrap().turnout, 3);
    at_mirror.remote().unwrap().news().unwrap();
}

#[test]
fn a_board_is_restored_from_an_auditors_replica() {
    let mut poll = Poll::open(poll_terms());
    let ada = poll.credential("0");
    let receipt = poll.vote(&ada, "phone", Choice::new(b"aye")).unwrap().receipt;
    poll.copy(AUDITOR_1, &poll.served.location()).unwrap();
    let backup =
        Secret::from_bytes(&fs::read(poll.served.directory.path().join("board.key")).unwrap());
    (poll.served.server, poll.served.directory) = (None, TempDir::new().unwrap());
    let sources = [poll.directory(AUDITOR_1)];
    let restored =
        Host::restore(&poll.served.directory, &backup.unwrap(), &sources, &Storage::default());
    assert_eq!(restored.unwrap().missing_files, ["wires-auditor-1", "wires-auditor-2"]);
    poll.served.restart();
    let standing =
        receipt.check_briefly(&poll.served.remote, &poll.manifest).unwrap().map(|it| it.standing);
    assert!(matches!(standing, Some(Standing::Counted { .. })), "{standing:?}");
}

#[test]
fn an_old_copy_without_its_roll_is_served_only_once_a_restore_has_ended() {
    let mut poll = Poll::open(poll_terms());
    poll.copy(AUDITOR_1, &poll.served.location()).unwrap();
    let (directory, source) = (poll.served.directory.path().to_owned(), poll.directory(AUDITOR_1));
    let backup = Secret::from_bytes(&fs::read(directory.join("board.key")).unwrap()).unwrap();
    let restore = || Host::restore(&directory, &backup, &[&source], &Storage::default());
    let refusal = || Host::open(&directory, None).unwrap_err().to_string();
    assert!(restore().is_err() && !directory.join("restoring").exists(), "it is running");
    poll.served.server = None;
    fs::remove_dir_all(directory.join("files")).unwrap();
    assert!(refusal().contains("run `lattice board restore`"));

    fs::rename(source.join("roll"), source.join("aside")).unwrap();
    assert!(restore().is_err() && refusal().contains("its restore has not ended"));
    fs::rename(source.join("aside"), source.join("roll")).unwrap();
    restore().unwrap();
    Host::open(&directory, None).unwrap();
}

#[test]
fn a_manifest_must_name_the_boards_mirrors_and_a_binding_one_needs_a_backup_of_its_key() {
    let mut served = Served::new();
    let mirror = Mirrored::start(&mut served, TempDir::new().unwrap());
    let (own, other) =
        (mirror.key.clone(), VerifyingKey::from_secret(&Secret::from_array([1; 32])));
    let stakes =
        |mirrors| Stakes { closes_at: 5000, voters: 100, min_ballots: 3, margin: 50, mirrors };
    let mut poll = Poll::unposted(served, poll_terms(), 1, 3);
    let mut post = |mirrors| {
        poll.propose(Terms { amendments: 0, ..poll_terms() }.binding(stakes(mirrors)))
            .map_err(|it| it.to_string())
    };
    for mirrors in [vec![], vec![other]] {
        assert!(post(mirrors).unwrap_err().contains("one --mirror URL for each"));
    }
    assert!(post(vec![own.clone()]).unwrap_err().contains("`lattice board backup-key`"));

    // A rehearsal needs none, but cannot be corrected into a binding election without one.
    poll.propose(Terms { mirrors: vec![own.clone()], ..poll_terms() }).unwrap();
    let binding = poll_terms().binding(stakes(vec![own]));
    assert!(poll.propose(binding.clone()).unwrap_err().to_string().contains("backup-key"));
    note_key_copied(&poll.served.directory).unwrap();
    poll.propose(binding).unwrap();
}
