//! Each refusal reaches the client with its reason, and the next honest post goes through.

use super::*;
use crate::audit::Fault;
use crate::board::record::{Body, SigningKey};
use crate::submission::sign_ballot;

#[track_caller]
fn assert_refused(served: &Served, record: &Record, fault: Fault) {
    let size = served.size();
    match served.remote.post(record) {
        Err(Error::Refused(found)) => assert_eq!((found, served.size()), (fault, size)),
        other => panic!("expected {fault:?}, found {other:?}"),
    }
}

#[test]
fn voting_goes_on_between_refusals() {
    let (opens_at, closes_at) = (Some(2000), Some(3000));
    let terms = Terms { opens_at, closes_at, min_ballots: 2, ..revoting_terms() };
    let mut scene = Scene::new(terms, PARTIES, 1).until(RecordType::Close, ADMINISTRATOR);
    let (mut served, election) = (Served::like(&scene), scene.election());
    let close = scene.forge(ADMINISTRATOR, &Body::Close, |_| ());
    let stranger = SigningKey::from_secret(&scene.secret());
    let ballot = |voter, sequence| scene.ballot(&election, voter, sequence, b"aye");
    let vote = |served: &Served, voter, sequence| {
        assert!(!served.remote.post(&ballot(voter, sequence)).unwrap().repeated);
    };

    assert_refused(&served, &ballot(0, 5), Fault::EarlyBallot);
    served.set_clock(2000);
    vote(&served, 0, 5);
    assert_refused(&served, &close, Fault::TooFewBallots);

    let onion = vec![0; election.route.onion_len()];
    let strangers = |at, onion: &[u8]| {
        sign_ballot(1, election.fingerprint(), &stranger, at, (9, [0; 32]), onion)
    };
    for index in [0, 5, u32::MAX] {
        assert_refused(&served, &strangers(index, &onion), Fault::NotOnRoll);
    }
    let mut forged = Vec::from(ballot(1, 0));
    *forged.last_mut().unwrap() ^= 1;
    assert_refused(&served, &forged.try_into().unwrap(), Fault::Signature);
    vote(&served, 1, 0);

    // What the board knows of each voter must outlast it.
    served.restart();
    assert_refused(&served, &ballot(0, 4), Fault::Sequence);
    assert_refused(&served, &scene.ballot(&election, 0, 5, b"nay"), Fault::Sequence);
    vote(&served, 0, 6);
    assert_refused(&served, &ballot(0, 7), Fault::Cap);
    let replayed = served.remote.post(&ballot(0, 5)).unwrap();
    assert_eq!((replayed.repeated, replayed.position, served.size()), (true, 9, 12));

    let oversized = served.remote.post(&strangers(0, &vec![0; 1 << 20]));
    let reason = oversized.unwrap_err().to_string();
    assert!(reason.starts_with("the board refuses it as too large: the limit is"), "{reason}");
    served.set_clock(2999);
    assert_refused(&served, &close, Fault::EarlyClose);
    vote(&served, 2, 0);

    served.set_clock(3000);
    assert_refused(&served, &ballot(3, 0), Fault::LateBallot);
    // A clock that was ahead ends nothing once it is set right.
    served.restart();
    served.set_clock(2500);
    vote(&served, 3, 0);
    served.set_clock(3000);
    served.remote.post(&close).unwrap();
    served.set_clock(2500);
    assert_refused(&served, &ballot(4, 0), Fault::LateBallot);
}

#[test]
fn a_file_must_be_its_record_s_and_a_cosignature_an_auditor_s() {
    let mut scene = Scene::before(RecordType::Wires, AUDITOR_1);
    let served = Served::like(&scene);
    let (record, mut file) = scene.act(RecordType::Wires, AUDITOR_1, None).unwrap();
    let without = served.remote.post(&record).unwrap_err();
    assert!(without.to_string().contains("the record has a file"), "{without}");
    file[0] ^= 1;
    let wrong = served.remote.post_file(&record, Cursor::new(&file)).unwrap_err();
    assert_eq!(wrong.to_string(), "the file wires-auditor-1 does not match the record");
    file[0] ^= 1;
    served.remote.post_file(&record, Cursor::new(&file)).unwrap();

    let thrice = file.repeat(3);
    let listing = storage::Listing::of(&thrice, scene.board.log.shape().item_len(0));
    let huge = scene.forge(AUDITOR_2, &Body::Wires(listing), |_| ());
    let refusal = served.remote.post_file(&huge, Cursor::new(thrice));
    assert!(matches!(refusal, Err(Error::Refused(Fault::Malformed))));

    let start = served.remote.client.marked("start").unwrap().unwrap();
    let misplaced = served.remote.add_cosignature(Milestone::Close, &start.cosignatures[0]);
    assert!(matches!(misplaced, Err(Error::Refused(Fault::Phase))));
    let foreign = served.remote.add_cosignature(Milestone::Start, &start.board);
    assert!(matches!(foreign, Err(Error::Refused(Fault::Signature))));
}

#[test]
fn the_first_manifest_must_name_this_board_and_its_administrator() {
    let manifest_of = |seed| {
        let mut scene = Scene::new(terms(), PARTIES, seed);
        let administrator = scene.manifest.officials().administrator.digest();
        (scene.act(RecordType::Manifest, ADMINISTRATOR, None).unwrap().0, administrator)
    };
    let ((ours, administrator), (theirs, stranger)) = (manifest_of(1), manifest_of(2));
    let mut served = Served::new();
    let refusal = served.remote.post(&theirs).unwrap_err().to_string();
    assert!(refusal.ends_with("the manifest names another board's key"), "{refusal}");
    served.server = None;

    let post_to = |only| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = Host::open(&served.directory, Some(only))?;
        let server = host.serve(listener, Limits::default(), |_| ())?;
        Remote::new(&server.url())?.post(&ours)
    };
    assert!(post_to(stranger).unwrap_err().to_string().ends_with("for another administrator"));
    post_to(administrator).unwrap();
    assert_misuse!(post_to(stranger), OtherAdministrator);
}
