//! Keyrings, credentials, and the steps of any role behind one call.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::scene::terms;
use crate::archive::Memory;
use crate::roles::{Credential, Election, Keyring, Office, Step, Vote};
use crate::*;

const ADMINISTRATOR: usize = 0;
const AUTHORITY: usize = 1;
const AUDITOR: usize = 2;
const SERVER: usize = 3;

struct Fixture {
    board: Board<Memory>,
    manifest: Manifest,
    keyrings: [Keyring; 4],
    offices: Vec<Office>,
    voters: Vec<String>,
    rng: ChaCha8Rng,
}

impl Fixture {
    /// An election that closes at time 100, played until the wires are in.
    fn voting() -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let roles = [Role::Administrator, Role::Authority, Role::Auditor, Role::Server];
        let keyrings = roles.map(|role| Keyring::generate(role, &mut rng).unwrap());
        let [administrator, authority, auditor, server] =
            keyrings.each_ref().map(Keyring::verifying_key);
        let secret = Secret::generate(&mut rng);
        let (board, auditors, servers) =
            (VerifyingKey::from_secret(&secret), vec![auditor], vec![server]);
        let officials = Officials { board, administrator, authority, auditors, servers };
        let terms = Terms { closes_at: Some(100), ..terms() };
        let manifest = Manifest::new([7; 32], terms, officials).unwrap();
        let seat = |keyring| Office::new(keyring, &manifest, MemoryLedger::new()).unwrap();
        let offices = keyrings.iter().map(seat).collect();
        let board = Board::new(Memory::new(), &secret, manifest.id()).unwrap();
        let voters = vec!["ada".to_owned(), "bo".to_owned()];
        let mut test = Self { board, manifest, keyrings, offices, voters: voters.clone(), rng };
        for (who, step) in [
            (ADMINISTRATOR, Step::Manifest),
            (AUTHORITY, Step::Roll(&voters)),
            (AUDITOR, Step::Keys),
            (SERVER, Step::Keys),
            (ADMINISTRATOR, Step::Start),
            (AUDITOR, Step::Wires),
        ] {
            assert!(test.take(who, step, 0).unwrap());
        }
        test
    }

    /// Says whether there was a record to post.
    fn take(&mut self, who: usize, step: Step<'_>, now: u64) -> Result<bool, Error> {
        let posted = local::act_and_post(step, &mut self.offices[who], &mut self.board, now);
        posted.map(|position| position.is_some())
    }

    fn vote(&mut self) {
        let log = self.board.store();
        let issued = self.offices[AUTHORITY].credentials(&self.voters[1..], log).unwrap();
        let (credential, onion_secret) = (&issued[0].secret, &Secret::generate(&mut self.rng));
        let vote = Vote { credential, sequence: 0, message: b"aye", onion_secret };
        let ballot = Election::read(log, issued[0].election).unwrap().ballot(vote).unwrap();
        self.board.post(&ballot, 0).unwrap();
    }
}

#[test]
fn a_step_that_is_in_the_log_is_not_taken_again() {
    let mut test = Fixture::voting();
    let reversed: Vec<_> = test.voters.iter().rev().cloned().collect();
    for (who, step) in [(AUDITOR, Step::Wires), (AUTHORITY, Step::Roll(&reversed))] {
        assert!(!test.take(who, step, 0).unwrap());
    }
    assert_fails!(test.take(AUTHORITY, Step::Roll(&reversed[..1]), 0), Pinned(_));
    let stranger = test.offices[AUTHORITY].credentials(&["cy".to_owned()], test.board.store());
    assert!(matches!(stranger, Err(Error::Invalid(Misuse::UnknownVoters(at))) if at == [0]));
}

#[test]
fn the_authority_issues_no_credential_in_an_election_of_other_officials() {
    let test = Fixture::voting();
    let mut officials = test.manifest.officials().clone();
    officials.servers[0] = VerifyingKey::from_secret(&Secret::from_array([1; 32]));
    let agreed = Manifest::new([7; 32], test.manifest.terms().clone(), officials).unwrap();
    let mut misled = Office::new(&test.keyrings[AUTHORITY], &agreed, MemoryLedger::new()).unwrap();
    assert_fails!(misled.credentials(&test.voters, test.board.store()), Damaged(_));
}

#[test]
fn nobody_takes_anothers_step_or_closes_early() {
    let mut test = Fixture::voting();
    assert_misuse!(test.take(SERVER, Step::Close, 100), NotItsStep { record: Some(_), .. });
    assert_misuse!(test.take(SERVER, Step::Cosign, 100), NotItsStep { record: None, .. });
    assert_misuse!(test.take(AUDITOR, Step::Gate, 100), NoGate);
    assert_misuse!(test.take(ADMINISTRATOR, Step::Close, 100), LowTurnout { voters: 0, .. });
    test.vote();
    assert_misuse!(test.take(ADMINISTRATOR, Step::Close, 99), StillOpen { seconds: 1 });
    test.take(ADMINISTRATOR, Step::Close, 100).unwrap();
    assert_misuse!(test.take(AUDITOR, Step::Mix, 99), ClosedEarly { closes: 100, .. });
    test.take(AUDITOR, Step::Mix, 100).unwrap();
    let awaited = Audit::new().status(test.board.store()).unwrap().waiting;
    assert_eq!(awaited.to_string(), "waiting for mix server 1 to post `list`");
}

#[test]
fn an_erased_keyring_still_signs_but_opens_nothing() {
    let mut test = Fixture::voting();
    test.vote();
    test.take(ADMINISTRATOR, Step::Close, 100).unwrap();
    test.take(AUDITOR, Step::Mix, 100).unwrap();
    for who in [AUDITOR, SERVER] {
        let mut keyring = Keyring::from_bytes(&test.keyrings[who].to_secret_bytes()).unwrap();
        let (id, log) = (test.manifest.id(), test.board.store());
        let check = |keys: &Keyring| keys.check_backup(id, MemoryLedger::new(), log);
        // Only the auditor has mixed, so only its empty ledger lacks anything.
        assert_eq!(
            matches!(check(&keyring), Err(Error::Damaged(it)) if it.file == "the ledger"),
            who == AUDITOR
        );
        assert!(keyring.erase(&mut test.rng) && !keyring.erase(&mut test.rng));
        assert_fails!(check(&keyring), Damaged(it) if it.file == "the secrets");
        test.offices[who] = Office::new(&keyring, &test.manifest, MemoryLedger::new()).unwrap();
    }
    assert_misuse!(test.take(SERVER, Step::Mix, 100), WrongKey(_));
    assert!(test.take(SERVER, Step::Abort("a fire"), 100).unwrap());
    assert!(test.offices[SERVER].official().is_halted().unwrap());
}

#[test]
fn a_keyring_with_any_secret_bit_changed_is_refused() {
    let keyring = Keyring::generate(Role::Auditor, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
    let bytes = keyring.to_bytes();
    for at in bytes.len() - 7 * 32..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        assert!(Keyring::from_bytes(&changed).is_err(), "{at}");
    }
    assert!(Keyring::generate(Role::Voter, &mut system_rng()).is_err());
}

#[test]
fn a_credential_is_found_in_a_message_and_every_slip_is_noticed() {
    let bytes = std::array::from_fn(|at| (at * 37) as u8);
    let (election, secret) = (Fingerprint::from_bytes([0xab; 32]), Secret::from_array(bytes));
    let text = Credential { election, secret }.to_secret_text().to_string();
    assert!(text.starts_with(&format!("mixvote1-{election}-{}-", hex::encode(bytes))));

    let (start, rest) = text.split_at(60);
    let quoted = format!("Dear Ada,\r\n> {start}\r\n> {rest}.\r\nbe sure to vote").to_uppercase();
    assert_eq!(*quoted.parse::<Credential>().unwrap().to_secret_text(), text);
    for at in (9..text.len()).filter(|&at| &text[at..=at] != "-") {
        let other = if &text[at..=at] == "7" { "8" } else { "7" };
        assert!([&text[..at], other, &text[at + 1..]].concat().parse::<Credential>().is_err());
    }
    assert_misuse!(start.parse::<Credential>(), ShortCredential);
    assert_misuse!("Ada".parse::<Credential>(), NoCredential);
    let link = format!("https://a.example/#board=https://b.example&credential={text}");
    let row = format!("ada,{text},{link},Ada");
    for message in [&link, &row, &format!("{row}\n{quoted}")] {
        assert_eq!(*message.parse::<Credential>().unwrap().to_secret_text(), text);
    }
    for (election, secret) in [([0xab; 32], [1; 32]), ([0xac; 32], bytes)] {
        let (election, secret) = (Fingerprint::from_bytes(election), Secret::from_array(secret));
        let other = Credential { election, secret }.to_secret_text();
        assert_misuse!(format!("{row}\n{}", *other).parse::<Credential>(), TwoCredentials);
    }
}
