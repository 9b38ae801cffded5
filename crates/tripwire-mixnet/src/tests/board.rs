//! Rule 1: what an honest board refuses, a corrupt board is blamed for.

use super::scene::*;
use crate::RecordType::{Close, Gate, Keys, List, Open, Release, Roll, Start, Wires};
use crate::archive::{ArchiveMut, FileName};
use crate::audit::Fault;
use crate::board::log::KeyUse;
use crate::board::record::{Body, Count, Decrypted, RecordHeader, SigningKey, TreeHead};
use crate::onion::Listing;
use crate::submission::sign_ballot;
use crate::*;

#[track_caller]
fn assert_inadmissible(scene: &mut Scene, bundle: Bundle, culprit: Party, fault: Fault) {
    let refusal = scene.post(&bundle);
    assert!(matches!(refusal, Err(Error::Refused(found)) if found == fault), "{refusal:?}");
    assert_blames(verdict_of(Audit::new(), &scene.forced(&[bundle])), culprit, 1, fault);
}

#[track_caller]
fn assert_board_blamed(scene: &mut Scene, record: Record, fault: Fault) {
    assert_inadmissible(scene, (record, Vec::new()), Party::BOARD, fault);
}

#[test]
fn an_officials_record_needs_its_signature_context_author_and_turn() {
    let scene = &mut Scene::before(Close, ADMINISTRATOR);
    scene.all_vote();
    let header = scene.forge(ADMINISTRATOR, &Body::Close, |_| ()).header;
    let stranger = Record::sign(header, &[], &SigningKey::from_secret(&scene.secret()));
    assert_board_blamed(scene, stranger, Fault::Signature);
    let padded = Record::sign(header, &[0], &scene.official(ADMINISTRATOR).key);
    assert_board_blamed(scene, padded, Fault::Malformed);

    let alterations: [(fn(&mut RecordHeader), _); 3] = [
        (|header| header.context[0] ^= 1, Fault::Context),
        (|header| header.author.index = 1, Fault::Author),
        (|header| header.parent = [9; 32], Fault::ForeignParent),
    ];
    for (alter, fault) in alterations {
        let record = scene.forge(ADMINISTRATOR, &Body::Close, alter);
        assert_board_blamed(scene, record, fault);
    }
    let usurped = scene.forge(AUDITOR_1, &Body::Close, |_| ());
    assert_board_blamed(scene, usurped, Fault::Author);
    let secret = scene.secret();
    let early = scene.forge(AUDITOR_1, &Body::Release(secret), |_| ());
    assert_board_blamed(scene, early, Fault::Phase);
    // The administrator may well have signed the manifest of another election.
    let other = Manifest::new([8; 32], terms(), scene.manifest.officials().clone()).unwrap();
    let second = scene.forge(ADMINISTRATOR, &Body::Manifest(other.into()), |_| ());
    assert_board_blamed(scene, second, Fault::Phase);
}

#[test]
fn no_step_may_jump_the_queue() {
    let mut scene = Scene::new(revoting_terms(), PARTIES, 1).until(Wires, AUDITOR_2);
    scene.all_vote();
    let close = scene.forge(ADMINISTRATOR, &Body::Close, |_| ());
    assert_board_blamed(&mut scene, close, Fault::Phase);
    for (due, by, jumper) in [(Gate, AUDITOR_2, AUDITOR_1), (List, AUDITOR_2, SERVER_1)] {
        scene = scene.until(due, by);
        assert!(matches!(scene.act(List, jumper, None), Err(Error::NotReady(_))));
        let (body, file) = list_of(&[vec![0; 8]], 0);
        let list = scene.forge(jumper, &body, |_| ());
        assert_inadmissible(&mut scene, (list, file), Party::BOARD, Fault::Phase);
    }
    scene = scene.until(List, SERVER_2);
    assert!(matches!(scene.act(Open, AUDITOR_1, None), Err(Error::NotReady(_))));
    scene = scene.until(Open, AUDITOR_2);
    assert!(matches!(scene.act(Release, AUDITOR_1, None), Err(Error::NotReady(_))));
}

#[test]
fn two_records_in_one_slot_blame_their_author_and_a_repeat_the_board() {
    let scene = &mut Scene::before(List, SERVER_1);
    let honest = scene.act(List, SERVER_1, None).unwrap();
    let position = scene.post(&honest).unwrap();
    let signed_again = scene.act(List, SERVER_1, None).unwrap();
    assert_eq!(scene.post(&signed_again).unwrap(), position);
    let repeated = verdict_of(Audit::new(), &scene.forced(&[signed_again]));
    assert_blames(repeated, Party::BOARD, 1, Fault::Repeated);

    let (body, file) = list_of(&[vec![0; 8]], 0);
    let other = scene.forge(SERVER_1, &body, |_| ());
    assert_inadmissible(scene, (other, file), SERVER_1, Fault::TwoRecords);
}

#[test]
fn ballots_keep_to_the_roll_their_sequence_and_the_cap() {
    let scene = &mut Scene::new(revoting_terms(), PARTIES, 1).until(Close, ADMINISTRATOR);
    let election = scene.election();
    let first = scene.ballot(&election, 0, 5, b"one");
    let key = SigningKey::from_secret(&scene.credentials[0]);
    let stranger = SigningKey::from_secret(&scene.secret());
    let (header, voter) = (first.header, first.author().index);
    let onion = vec![0; election.route.onion_len()];
    for (ballot, fault) in [
        (Record::sign(header, first.body(), &stranger), Fault::Signature),
        (
            sign_ballot(1, election.fingerprint(), &stranger, voter, (0, [0; 32]), &onion),
            Fault::NotOnRoll,
        ),
        (
            sign_ballot(1, election.fingerprint(), &key, (voter + 1) % 5, (0, [0; 32]), &onion),
            Fault::NotOnRoll,
        ),
        (
            sign_ballot(1, election.fingerprint(), &key, u32::MAX, (0, [0; 32]), &onion),
            Fault::NotOnRoll,
        ),
        (
            sign_ballot(1, election.fingerprint(), &key, voter, (0, [0; 32]), &onion[1..]),
            Fault::Malformed,
        ),
        (Record::sign(header, &[0; 10], &key), Fault::Malformed),
        (
            Record::sign(RecordHeader { context: [1; 32], ..header }, first.body(), &key),
            Fault::Context,
        ),
        (
            Record::sign(RecordHeader { parent: [1; 32], ..header }, first.body(), &key),
            Fault::ForeignParent,
        ),
    ] {
        assert_board_blamed(scene, ballot, fault);
    }

    let position = scene.board.post(&first, scene.now).unwrap();
    for sequence in [4, 5] {
        assert_board_blamed(scene, scene.ballot(&election, 0, sequence, b"old"), Fault::Sequence);
    }
    scene.board.post(&scene.ballot(&election, 0, 6, b"two"), scene.now).unwrap();
    assert_board_blamed(scene, scene.ballot(&election, 0, 7, b"cap"), Fault::Cap);
    // A replay keeps its old place, and so does not supersede the later ballot.
    assert_eq!(scene.board.post(&first, scene.now).unwrap(), position);
    let replayed = verdict_of(Audit::new(), &scene.forced(&[(first, Vec::new())]));
    assert_blames(replayed, Party::BOARD, 1, Fault::Sequence);

    scene.advance().unwrap();
    assert_board_blamed(scene, scene.ballot(&election, 1, 0, b"end"), Fault::LateBallot);
    assert_eq!(scene.accepted().1, [b"two"]);
}

#[test]
fn without_revoting_only_the_first_ballot_is_taken() {
    let scene = &mut Scene::before(Close, ADMINISTRATOR);
    scene.all_vote();
    assert_board_blamed(scene, scene.ballot(&scene.election(), 0, 1, b"two"), Fault::Cap);
}

#[test]
fn voting_keeps_to_its_times_and_its_minimum() {
    let terms = Terms { opens_at: Some(2000), closes_at: Some(3000), min_ballots: 2, ..terms() };
    let scene = &mut Scene::new(terms, PARTIES, 1).until(Close, ADMINISTRATOR);
    let election = scene.election();
    let vote = |scene: &mut Scene, voter, now| {
        scene.now = now;
        scene.board.post(&scene.ballot(&election, voter, 0, b"aye"), now)
    };
    let close = scene.act(Close, ADMINISTRATOR, None).unwrap().0;
    assert!(matches!(vote(scene, 0, 1999), Err(Error::Refused(Fault::EarlyBallot))));
    vote(scene, 0, 2000).unwrap();
    assert_board_blamed(scene, close.clone(), Fault::TooFewBallots);
    vote(scene, 1, 2999).unwrap();
    assert_board_blamed(scene, close, Fault::EarlyClose);
    assert!(matches!(vote(scene, 2, 3000), Err(Error::Refused(Fault::LateBallot))));
    assert_eq!(scene.accepted().0.valid, 2);

    // A restore that cannot learn when the board closed signs with no time.
    let mut export = scene.board.store().clone();
    let timeless =
        Checkpoint::sign(scene.board.log.sole(Close).unwrap().after, &scene.board.key, 0);
    put(&mut export, FileName::Checkpoint(Milestone::Close), timeless.to_string().as_bytes());
    assert!(matches!(verdict_of(Audit::new(), &export), Verdict::Incomplete(_)));
}

#[test]
fn keys_must_be_well_formed_and_new() {
    let scene = &mut Scene::before(Keys, SERVER_2);
    let copied = scene.board.log.raw_key(SERVER_1, KeyUse::Mixing).unwrap().to_vec();
    let own = scene.act(Keys, SERVER_2, None).unwrap().0.body().to_vec();
    for (keys, fault) in [
        (copied, Fault::DuplicateKey),
        (vec![0xff; own.len()], Fault::Malformed),
        (own.repeat(2), Fault::Malformed),
        (Vec::new(), Fault::Malformed),
    ] {
        let record = scene.forge(SERVER_2, &Body::Keys(keys), |_| ());
        assert_board_blamed(scene, record, fault);
    }
}

#[test]
fn a_key_cannot_bring_a_matrix_of_its_own() {
    let terms = Terms { suite: Suite::Lwe1024, ..terms() };
    let scene = &mut Scene::new(terms, PARTIES, 1).until(Keys, SERVER_1);
    let own = scene.act(Keys, SERVER_1, None).unwrap().0.body().to_vec();
    let with_matrix = [&vec![1; 2 << 20], &own[32..]].concat();
    let record = scene.forge(SERVER_1, &Body::Keys(with_matrix), |_| ());
    assert_board_blamed(scene, record, Fault::Malformed);
}

#[test]
fn a_roll_holds_hashes_and_a_start_lists_this_log() {
    let mut scene = Scene::before(Roll, Party::AUTHORITY);
    let roll = scene.forge(Party::AUTHORITY, &Body::Roll(Listing::of(&[1; 33], 33)), |_| ());
    assert_inadmissible(&mut scene, (roll, vec![1; 33]), Party::BOARD, Fault::Malformed);

    scene = scene.until(Start, ADMINISTRATOR);
    let mut ids = scene.board.log.setup_ids();
    ids[3] = RecordId::from_bytes([3; 32]);
    let start = scene.forge(ADMINISTRATOR, &Body::Start(ids), |_| ());
    assert_board_blamed(&mut scene, start, Fault::ForeignParent);
}

#[test]
fn a_board_takes_no_file_that_differs_from_its_record_and_no_foreign_manifest() {
    let mut scene = Scene::before(Wires, AUDITOR_1);
    let (record, mut file) = scene.act(Wires, AUDITOR_1, None).unwrap();
    assert!(matches!(scene.board.post(&record, 0), Err(Error::Refused(Fault::Malformed))));
    file[0] ^= 1;
    assert!(matches!(scene.post(&(record, file)), Err(Error::Damaged(_))));
    assert!(matches!(scene.verdict(), Verdict::Incomplete(_)));
    scene.accepted();

    let foreign = Scene::new(terms(), PARTIES, 2).act(RecordType::Manifest, ADMINISTRATOR, None);
    let refusal = Scene::new(terms(), PARTIES, 1).post(&foreign.unwrap());
    assert!(matches!(refusal, Err(Error::Refused(Fault::Context))));
}

#[test]
fn a_board_that_shows_an_official_other_ballots_is_blamed() {
    let [mut shown, mut logged] = [(); 2].map(|()| Scene::before(Close, ADMINISTRATOR));
    shown.board.post(&shown.ballot(&shown.election(), 0, 0, b"one"), 0).unwrap();
    logged.advance().unwrap();
    let honest = shown.until(List, AUDITOR_1).act(List, AUDITOR_1, None).unwrap();
    assert_inadmissible(&mut logged, honest, Party::BOARD, Fault::ForeignParent);
}

#[test]
fn a_board_that_shows_an_official_another_list_is_blamed() {
    let mut scene = Scene::before(List, SERVER_1);
    let mut items = scene.honest_list(SERVER_1);
    items.pop();
    let (body, file) = list_of(&items, 1);
    let other = scene.forge(SERVER_1, &body, |_| ());
    let shown = scene.forced(&[(other, file)]);
    let honest = scene.act(List, SERVER_2, Some(&shown)).unwrap();
    scene.advance().unwrap();
    assert_inadmissible(&mut scene, honest, Party::BOARD, Fault::ForeignParent);
}

#[test]
fn a_fork_is_blamed() {
    let mut scene = Scene::before(Close, ADMINISTRATOR);
    let hidden = scene.ballot(&scene.election(), 0, 0, b"out");
    let fork = scene.forced(&[(hidden, Vec::new())]);
    let receipt = Checkpoint::from_bytes(bytes_of(&fork, FileName::Head)).unwrap();
    scene.all_vote();
    let true_receipt = scene.board.checkpoint().unwrap().clone();

    scene = scene.until(Release, AUDITOR_1);
    scene.auditors[0].release(scene.board.store(), &shown([true_receipt.clone()])).unwrap();
    scene.play_on().unwrap();
    let verdict = |shown| Audit::new().checkpoint(shown).verify(scene.board.store()).unwrap();
    assert_blames(verdict(receipt.clone()), Party::BOARD, 1, Fault::Fork);
    assert!(matches!(verdict(true_receipt), Verdict::Accept(_)));

    // Only the board's own signature is evidence against it.
    let stranger = SigningKey::from_secret(&Secret::from_array([1; 32]));
    let framed = Checkpoint::sign(receipt.statement, &stranger, 0);
    assert!(
        matches!(verdict(framed), Verdict::Accept(report) if report.ignored_checkpoints == [0])
    );

    let mut export = scene.board.store().clone();
    put(&mut export, FileName::Checkpoint(Milestone::Close), receipt.to_string().as_bytes());
    assert_blames(verdict_of(Audit::new(), &export), Party::BOARD, 1, Fault::Fork);
}

#[test]
fn a_truncated_log_is_blamed_and_an_old_copy_is_not() {
    let mut scene = Scene::before(Close, ADMINISTRATOR);
    let (mut export, short): (_, TreeHead) =
        (scene.board.store().clone(), scene.board.log.head().unwrap());
    scene.all_vote();
    let audit = Audit::new().checkpoint(scene.board.checkpoint().unwrap().clone());
    assert!(matches!(audit.verify(&export).unwrap(), Verdict::Damaged(_)));

    let later = Checkpoint::sign(short, &scene.board.key, scene.now + 1);
    put(&mut export, FileName::Head, later.to_string().as_bytes());
    assert_blames(audit.verify(&export).unwrap(), Party::BOARD, 1, Fault::Truncation);

    let timeless = Checkpoint::sign(scene.board.log.head().unwrap(), &scene.board.key, 0);
    let verdict = Audit::new().checkpoint(timeless).verify(&export).unwrap();
    assert!(matches!(verdict, Verdict::Damaged(_)));
}

#[test]
fn an_abort_halts_everything_until_the_last_release() {
    let mut scene = Scene::before(Close, ADMINISTRATOR);
    scene.all_vote();
    let export = scene.board.store().clone();
    let abort = scene.official(SERVER_2).abort(&export, "a lost key").unwrap();
    scene.board.post(&abort, 0).unwrap();
    let Verdict::Incomplete(waiting) = scene.verdict() else { panic!() };
    assert_eq!(waiting.to_string(), "aborted by mix server 2 (\"a lost key\")");
    assert!(matches!(scene.play_on(), Err(Error::NotReady(_))));
    let close = scene.forge(ADMINISTRATOR, &Body::Close, |_| ());
    assert_board_blamed(&mut scene, close, Fault::Phase);
    let ballot = scene.ballot(&scene.election(), 0, 1, b"aye");
    assert_board_blamed(&mut scene, ballot, Fault::Phase);

    let mut scene = Scene::before(Release, AUDITOR_2);
    let abort = scene.abort(AUDITOR_2);
    let aborted = scene.forced(&[(abort.clone(), Vec::new())]);
    assert!(matches!(verdict_of(Audit::new(), &aborted), Verdict::Incomplete(_)));
    scene.advance().unwrap();
    assert_board_blamed(&mut scene, abort, Fault::Phase);
}

#[test]
fn every_unfinished_board_names_who_is_awaited() {
    let mut scene = Scene::new(revoting_terms(), PARTIES, 1);
    scene.advance().unwrap();
    let mut seen = Vec::new();
    while let Verdict::Incomplete(waiting) = scene.verdict() {
        seen.push(format!("{} {}", waiting.awaited[0].record, waiting.awaited.len()));
        scene.advance().unwrap();
    }
    let expected = "roll 5, keys 4, keys 3, keys 2, keys 1, start 1, wires 2, wires 1, close 1, \
                    gate 2, gate 1, list 1, list 1, list 1, list 1, open 2, open 1, release 2, \
                    release 1, result 1";
    assert_eq!(seen.join(", "), expected);

    let mut export = scene.board.store().clone();
    let entry = FileName::Checkpoint(Milestone::Close);
    let mut checkpoint = Checkpoint::from_bytes(bytes_of(&export, entry)).unwrap();
    let line = checkpoint.cosignatures.remove(0);
    let misplaced = scene.board.add_cosignature(Milestone::Start, line);
    assert!(matches!(misplaced, Err(Error::Refused(Fault::Signature))));
    put(&mut export, entry, checkpoint.to_string().as_bytes());
    let Verdict::Incomplete(waiting) = verdict_of(Audit::new(), &export) else { panic!() };
    assert_eq!(waiting.to_string(), "waiting for auditor 1 to cosign `close`");
}

#[test]
fn a_board_starts_on_no_used_log_and_takes_no_file_with_a_plain_record() {
    let mut scene = Scene::before(Start, ADMINISTRATOR);
    assert!(Board::new(scene.board.store().clone(), &scene.secret(), scene.manifest.id()).is_err());
    let (start, _) = scene.act(Start, ADMINISTRATOR, None).unwrap();
    let file = scene.board.store().draft(FileName::Items(Start, ADMINISTRATOR)).unwrap();
    assert!(matches!(
        scene.board.post_file(&start, file, 0),
        Err(Error::Refused(Fault::Malformed))
    ));
}

#[test]
fn a_breach_before_the_pinned_start_is_still_blamed() {
    let mut scene = Scene::before(Start, ADMINISTRATOR);
    let (hidden, _) = scene.act(Start, ADMINISTRATOR, None).unwrap();
    let other = scene.forge(ADMINISTRATOR, &Body::Start(Vec::new()), |_| ());
    let audit = Audit::new().fingerprint(hidden.id());
    let export = scene.forced(&[(other, Vec::new()), (hidden, Vec::new())]);
    assert_blames(audit.verify(&export).unwrap(), Party::BOARD, 1, Fault::ForeignParent);
}

#[test]
fn a_checkpoint_of_the_boards_other_election_is_no_fork() {
    let scene = Scene::before(Close, ADMINISTRATOR);
    let elsewhere = TreeHead { manifest: RecordId::from_bytes([1; 32]), size: 1, root: [2; 32] };
    let audit = Audit::new().checkpoint(Checkpoint::sign(elsewhere, &scene.board.key, 0));
    assert!(matches!(audit.verify(scene.board.store()).unwrap(), Verdict::Incomplete(_)));
}

#[test]
fn a_roll_above_the_limit_is_refused_before_its_file_is_read() {
    let mut scene = Scene::before(Roll, Party::AUTHORITY);
    let listing = Listing { count: u64::from(MAX_VOTERS) + 1, item_len: 32, root: [0; 32] };
    let roll = scene.forge(Party::AUTHORITY, &Body::Roll(listing), |_| ());
    assert_board_blamed(&mut scene, roll, Fault::Malformed);

    let (store, parties) = (archive::Memory::new(), Parties { voters: u32::MAX, ..PARTIES });
    let local = LocalElection::start(store, terms(), parties, &Progress::default(), &mut scene.rng);
    assert_misuse!(local, Params(ParamsError::TooManyVoters(_)));
}

#[test]
fn a_board_stores_no_file_far_above_the_honest_size() {
    let mut scene = Scene::new(terms(), PARTIES, 1);
    for (kind, author) in
        [(Wires, AUDITOR_1), (List, SERVER_1), (RecordType::Result, ADMINISTRATOR)]
    {
        scene = scene.until(kind, author);
        let file = scene.act(kind, author, None).unwrap().1.repeat(5);
        let listing = Listing::of(&file, file.len() / 5);
        let body = match kind {
            Wires => Body::Wires(listing),
            List => list_of(std::slice::from_ref(&file), 0).0,
            _ => {
                let count = Count { amended: 0, tallies: Vec::new() };
                Body::Result(Decrypted { messages: listing, rejected: 0 }, Some(count))
            }
        };
        let record = scene.forge(author, &body, |_| ());
        assert!(matches!(scene.post(&(record, file)), Err(Error::Refused(Fault::Malformed))));
    }
}

#[test]
fn no_ballot_comes_before_the_start() {
    let started = Scene::before(Wires, AUDITOR_1);
    let ballot = started.ballot(&started.election(), 0, 0, b"aye");
    let mut scene = Scene::before(Start, ADMINISTRATOR);
    let header =
        RecordHeader { context: scene.board.log.context(RecordType::Ballot), ..ballot.header };
    let key = SigningKey::from_secret(&scene.credentials[0]);
    assert_board_blamed(&mut scene, Record::sign(header, ballot.body(), &key), Fault::Phase);
}

#[test]
fn the_short_readings_of_a_log_blame_a_fork_and_a_wrong_form_too() {
    let mut scene = Scene::before(Wires, AUDITOR_1);
    let (secret, fingerprint) = (scene.onion_secret(0, 0), scene.election().fingerprint());
    let assert_both = |audit: Audit, export: &dyn archive::Archive, fault| {
        for error in [audit.status(export).err(), audit.trace(export, &secret, b"aye").err()] {
            assert!(matches!(error, Some(Error::Blame(blame)) if blame.fault == fault));
        }
    };
    let forked = TreeHead { root: [1; 32], ..scene.board.log.head().unwrap() };
    let forked = Checkpoint::sign(forked, &scene.board.key, scene.now);
    assert_both(Audit::new().checkpoint(forked), scene.board.store(), Fault::Fork);

    let file = vec![0; scene.board.log.shape().item_len(0)];
    scene.cheat(AUDITOR_1, &Body::Wires(Listing::of(&file, file.len())), file);
    assert_both(Audit::new(), scene.board.store(), Fault::WireCount);
    let election = roles::Election::read(scene.board.store(), fingerprint);
    assert!(matches!(election, Err(Error::Blame(_))));
}
