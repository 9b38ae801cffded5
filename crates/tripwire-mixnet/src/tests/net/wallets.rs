//! A vote succeeds only if its choice is the one that counts, from whichever directory.

use super::poll::AGAIN;
use super::*;
use crate::audit::Fault;
use crate::net::{Cast, Choice, Wallet};
use crate::roles::Credential;

/// One voter with any number of devices.
struct Voter {
    scene: Scene,
    served: Served,
    credential: Credential,
    election: Election,
    home: TempDir,
}

impl Voter {
    fn new(revoting: Revoting) -> Self {
        let scene = Scene::new(Terms { revoting, ..terms() }, PARTIES, 1);
        let scene = scene.until(RecordType::Close, ADMINISTRATOR);
        let (election, secret) = (scene.election(), scene.credentials[0].clone());
        let credential = Credential { election: election.fingerprint(), secret };
        Self {
            served: Served::like(&scene),
            scene,
            credential,
            election,
            home: TempDir::new().unwrap(),
        }
    }

    /// The phone's clock is after the laptop's.
    fn wallet(&self, device: &str) -> Wallet<'_> {
        let mut wallet =
            Wallet::open(self.home.path().join(device), &self.credential, &self.election).unwrap();
        wallet.clock = if device == "phone" { || 2000 } else { || 1000 };
        wallet
    }

    fn vote(&self, device: &str, choice: Choice<'_>) -> Result<Cast, Error> {
        self.wallet(device).vote(choice, &self.served.remote)
    }

    /// Seals a ballot, and gives what posts it unknown to the device.
    fn seal(&self, device: &str, choice: Choice<'_>) -> impl Fn() -> Result<Cast, Error> {
        let bundle =
            self.wallet(device).vote_offline(choice, &self.home.path().join("out")).unwrap();
        move || bundle.cast(&self.served.remote)
    }

    #[track_caller]
    fn assert_counts(&self, ballots: u64, message: &[u8]) {
        let scene = Scene::new(self.scene.manifest.terms().clone(), PARTIES, 1);
        let mut scene = scene.until(RecordType::Close, ADMINISTRATOR);
        for position in scene.board.log.leaves.len() as u64..self.served.size() {
            scene.board.post(&self.served.remote.record(position).unwrap(), 0).unwrap();
        }
        let (report, messages) = scene.accepted();
        assert_eq!((report.posted, messages), (ballots, vec![message.to_vec()]));
    }
}

#[test]
fn a_saved_ballot_is_sent_unchanged_and_no_second_is_sealed() {
    let ada = Voter::new(Revoting::None);
    assert_misuse!(ada.vote("laptop", Choice::default()), NoBallot);
    let post = ada.seal("laptop", Choice::new(b"aye"));
    assert_misuse!(ada.vote("laptop", Choice::new(b"nay")), HasSealed);
    let cast = ada.vote("laptop", Choice::new(b"aye")).unwrap();
    assert!(!ada.home.path().join("laptop/unconfirmed").exists());
    assert_eq!(
        [post().unwrap(), ada.vote("laptop", Choice::default()).unwrap()],
        [cast.clone(), cast]
    );
    assert_misuse!(ada.vote("laptop", Choice { message: Some(b"nay"), ..AGAIN }), HasReceipt(_));
    assert_fails!(ada.vote("phone", Choice { message: Some(b"nay"), ..AGAIN }), Superseded);
    ada.assert_counts(1, b"aye");

    let open = |other: Credential| {
        Wallet::open(ada.home.path().join("laptop"), &other, &ada.election).map(drop)
    };
    let (election, secret) = (Fingerprint::from_bytes([1; 32]), ada.scene.credentials[1].clone());
    assert_misuse!(open(Credential { secret, ..ada.credential }), OtherCredential(_));
    assert_misuse!(open(Credential { election, ..ada.credential.clone() }), OtherFingerprint);
}

#[test]
fn a_superseded_ballot_is_never_passed_off_as_the_one_that_counts() {
    for retry in [Some(Choice::new(b"aye")), Some(Choice::default()), None] {
        let ada = Voter::new(Revoting::LAST);
        let post = ada.seal("laptop", Choice::new(b"aye"));
        post().unwrap();
        assert_misuse!(ada.vote("phone", Choice::new(b"nay")), HasVoted { .. });
        assert!(ada.vote("phone", Choice { message: Some(b"nay"), ..AGAIN }).unwrap().replaces);
        assert_fails!(retry.map_or_else(post, |choice| ada.vote("laptop", choice)), Superseded);
        ada.vote("laptop", Choice { message: Some(b"aye"), ..AGAIN }).unwrap();
        ada.assert_counts(3, b"aye");
    }
}

#[test]
fn a_withheld_ballot_replaces_no_later_one_and_an_earlier_one_only_on_request() {
    let ada = Voter::new(Revoting::LAST);
    let older = ada.seal("laptop", Choice::new(b"aye"));
    let _newer = ada.seal("phone", Choice::new(b"nay"));
    ada.seal("tablet", Choice::new(b"eh?"))().unwrap();
    assert_misuse!(ada.vote("phone", Choice::new(b"nay")), HasVoted { .. });
    assert_misuse!(ada.vote("phone", Choice::default()), HasVoted { .. });
    assert!(ada.vote("phone", AGAIN).unwrap().replaces);
    assert_fails!(older(), Refused(Fault::Sequence));
    ada.assert_counts(2, b"nay");
}

#[test]
fn a_log_that_lacks_the_receipt_gets_no_ballot_and_the_proof_is_saved() {
    let ada = Voter::new(Revoting::LAST);
    ada.vote("laptop", Choice::new(b"aye")).unwrap();
    assert_misuse!(ada.wallet("laptop").vote(AGAIN, &Served::new().remote), NoElection { .. });
    let fork = Served::like(&ada.scene);
    fork.remote.post(&ada.scene.ballot(&ada.election, 1, 0, b"nay")).unwrap();
    let (size, refusal) = (fork.size(), ada.wallet("laptop").vote(AGAIN, &fork.remote));
    assert_eq!((saved_evidence(refusal).len(), fork.size()), (2, size));
}

#[test]
fn a_courier_who_posts_a_replaced_ballot_is_told_so() {
    let ada = Voter::new(Revoting::LAST);
    let out = ada.home.path().join("out");
    let bundle = ada.wallet("laptop").vote_offline(Choice::new(b"aye"), &out).unwrap();
    assert!(bundle.post(&ada.served.remote).unwrap().is_some());
    ada.vote("phone", Choice { message: Some(b"nay"), ..AGAIN }).unwrap();
    assert_fails!(bundle.post(&ada.served.remote), Superseded);
}

#[test]
fn a_passphrase_is_asked_for_only_to_seal_a_ballot() {
    let ada = Voter::new(Revoting::None);
    let kept = |message| Choice { keep_secret: true, passphrase: Some(&|| None), ..message };
    assert_misuse!(ada.vote("laptop", kept(Choice::new(b"aye"))), NoPassphrase(_));
    ada.vote("laptop", Choice::new(b"nay")).unwrap();
    assert_misuse!(ada.vote("laptop", kept(Choice::new(b"aye"))), HasReceipt(_));
}
