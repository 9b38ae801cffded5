//! Keyrings, credentials, and the steps of any role behind one call.

use std::io;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::scene::terms;
use crate::archive::{Entry, Memory, Store};
use crate::roles::{Credential, Election, Keyring, Office, Step, Vote};
use crate::*;

const ADMINISTRATOR: usize = 0;
const AUTHORITY: usize = 1;
const AUDITOR: usize = 2;
const SERVER: usize = 3;

struct Hall {
    board: Board<Memory>,
    manifest: Manifest,
    keyrings: [Keyring; 4],
    offices: Vec<Office>,
    voters: Vec<String>,
    rng: ChaCha8Rng,
}

impl Hall {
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
        let mut hall = Self { board, manifest, keyrings, offices, voters: voters.clone(), rng };
        for (who, step) in [
            (ADMINISTRATOR, Step::Manifest),
            (AUTHORITY, Step::Roll(&voters)),
            (AUDITOR, Step::Keys),
            (SERVER, Step::Keys),
            (ADMINISTRATOR, Step::Start),
            (AUDITOR, Step::Wires),
        ] {
            assert!(hall.take(who, step, 0).unwrap());
        }
        hall
    }

    /// Says whether there was a record to post.
    fn take(&mut self, who: usize, step: Step<'_>, now: u64) -> Result<bool, Error> {
        let (office, mut file) = (&mut self.offices[who], Vec::new());
        let made = office.act(step, self.board.store(), now, &mut file)?;
        for (at, line) in made.cosignatures {
            self.board.add_cosignature(at, line)?;
        }
        let Some(record) = made.record else { return Ok(false) };
        let Some(entry) = Entry::file_of(record.record_type(), record.author()) else {
            return self.board.post(&record, now).map(|_| true);
        };
        let mut draft = self.board.store().draft(entry)?;
        io::copy(&mut &file[..], &mut draft)?;
        self.board.post_file(&record, draft, now).map(|_| true)
    }

    fn vote(&mut self) {
        let log = self.board.store();
        let issued = self.offices[AUTHORITY].credentials(&self.voters[1..], log).unwrap();
        let (credential, onion_secret) = (&issued[0].secret, &Secret::generate(&mut self.rng));
        let vote = Vote { credential, sequence: 0, message: b"aye", onion_secret };
        let ballot = Election::read(log, issued[0].election).unwrap().ballot(vote).unwrap();
        self.board.post(&ballot, 0).unwrap();
    }

    #[track_caller]
    fn refuses(&mut self, who: usize, step: Step<'_>, now: u64, reason: &str) {
        let error = self.take(who, step, now).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_step_that_is_in_the_log_is_not_taken_again() {
    let mut hall = Hall::voting();
    let reversed: Vec<_> = hall.voters.iter().rev().cloned().collect();
    for (who, step) in [(AUDITOR, Step::Wires), (AUTHORITY, Step::Roll(&reversed))] {
        assert!(!hall.take(who, step, 0).unwrap());
    }
    hall.refuses(AUTHORITY, Step::Roll(&reversed[..1]), 0, "already acted on a different");
    let stranger = hall.offices[AUTHORITY].credentials(&["cy".to_owned()], hall.board.store());
    assert_eq!(stranger.unwrap_err().to_string(), "\"cy\" is not on the roll");
}

#[test]
fn nobody_takes_anothers_step_or_closes_early() {
    let mut hall = Hall::voting();
    hall.refuses(SERVER, Step::Close, 100, "not for mix server 1 to post `close`");
    hall.refuses(SERVER, Step::Cosign, 100, "not for mix server 1 to cosign");
    hall.refuses(AUDITOR, Step::Gate, 100, "has no gate");
    hall.refuses(ADMINISTRATOR, Step::Close, 100, "0 voter(s) have voted, and the minimum is 1");
    hall.vote();
    hall.refuses(ADMINISTRATOR, Step::Close, 99, "voting ends in 1 second(s)");
    hall.take(ADMINISTRATOR, Step::Close, 100).unwrap();
    hall.refuses(AUDITOR, Step::Mix, 99, "voting ends at 100");
    hall.take(AUDITOR, Step::Mix, 100).unwrap();
    let awaited = Audit::new().status(hall.board.store()).unwrap().waiting;
    assert_eq!(awaited.to_string(), "waiting for mix server 1 to post `list`");
}

#[test]
fn an_erased_keyring_still_signs_but_opens_nothing() {
    let mut hall = Hall::voting();
    hall.vote();
    hall.take(ADMINISTRATOR, Step::Close, 100).unwrap();
    hall.take(AUDITOR, Step::Mix, 100).unwrap();
    for (who, party) in [(AUDITOR, Party::auditor(0)), (SERVER, Party::server(0))] {
        let mut keyring = Keyring::from_bytes(&hall.keyrings[who].to_secret_bytes()).unwrap();
        assert_eq!(keyring.check(hall.board.store()).unwrap(), party);
        assert!(keyring.erase(&mut hall.rng) && !keyring.erase(&mut hall.rng));
        assert!(matches!(keyring.check(hall.board.store()), Err(Error::Damaged(_))));
        hall.offices[who] = Office::new(&keyring, &hall.manifest, MemoryLedger::new()).unwrap();
    }
    hall.refuses(SERVER, Step::Mix, 100, "does not give the key");
    assert!(hall.take(SERVER, Step::Abort("a fire"), 100).unwrap());
    assert!(hall.offices[SERVER].official().is_halted().unwrap());
}

#[test]
fn a_keyring_with_any_secret_bit_changed_is_refused() {
    let keyring = Keyring::generate(Role::Auditor, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
    let bytes = keyring.to_bytes();
    for at in bytes.len() - 6 * 32..bytes.len() {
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
    for (text, reason) in
        [(start, "cut short"), ("Ada", "no credential"), (&text.repeat(2), "more")]
    {
        assert!(text.parse::<Credential>().unwrap_err().to_string().contains(reason));
    }
}
