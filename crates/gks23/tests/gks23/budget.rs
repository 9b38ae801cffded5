//! A share never answers more often than its budget allows, nor starts a run twice.

use std::path::PathBuf;
use std::sync::{Barrier, OnceLock};
use std::{fs, io, thread};

use gks23::net::ShareFile;
use gks23::sign::{Request, Round1};
use gks23::{Budget, Error, KeyShare, Parameters, Round, RunId, Setup, local};
use gks23::{FileLedger, Ledger, LedgerError, LedgerErrorKind as ErrorKind, MemoryLedger, Slot};
use tempfile::TempDir;

use crate::{digest, party, rng};

/// The shares of a 2-of-3 key for one signature, each with the bytes of its new ledger.
fn key() -> &'static [(KeyShare, Vec<u8>)] {
    static KEY: OnceLock<Vec<(KeyShare, Vec<u8>)>> = OnceLock::new();
    KEY.get_or_init(|| {
        let (folder, parameters) = (TempDir::new().unwrap(), Parameters::new(2, 3, Budget::One));
        let path = |party: gks23::PartyId| folder.path().join(party.to_string());
        let create = |party| FileLedger::create(path(party));
        let parties =
            local::keygen(parameters.unwrap(), Setup::default(), create, &mut rng(1), &mut ());
        let shares = parties.unwrap().into_iter().map(|party| party.share);
        shares.map(|share| (share.clone(), fs::read(path(share.party())).unwrap())).collect()
    })
}

/// One party's disk.
struct Disk(TempDir);

impl Disk {
    fn of(number: u16) -> Self {
        let disk = Self(TempDir::new().unwrap());
        fs::write(disk.path(), &key()[party(number).index()].1).unwrap();
        disk
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("ledger")
    }

    fn open(&self) -> FileLedger {
        FileLedger::open(self.path()).unwrap()
    }
}

/// Party 1, ready to answer a run with `peer`.
fn prepare(run: u8, peer: u16, ledger: &mut dyn Ledger) -> Result<Round1, Error> {
    let (group, run) = (key()[0].0.group(), RunId::from_bytes([run; 32]));
    let request = Request::new(group, run, [party(1), party(peer)], digest())?;
    let notaries = local::notaries(group.parameters(), &mut rng(1));
    let start = |me: usize, ledger: &mut dyn Ledger| {
        Round1::new(&key()[me].0, &request, notaries[me].clone(), ledger, &mut rng(2))
    };
    let (mut state, _) = start(0, ledger)?;
    state.absorb(party(peer), &start(party(peer).index(), &mut Disk::of(peer).open())?.1)?;
    Ok(state)
}

fn answer(run: u8, ledger: &mut dyn Ledger) -> Result<Vec<u8>, Error> {
    Ok(prepare(run, 2, ledger)?.finish(ledger)?.1)
}

#[track_caller]
fn refusal<T>(result: Result<T, Error>) -> LedgerError {
    match result.err() {
        Some(Error::Ledger(error)) => error,
        other => panic!("the ledger did not refuse: {other:?}"),
    }
}

#[test]
fn a_spent_budget_refuses_before_the_first_message_even_if_the_run_failed() {
    let disk = Disk::of(1);
    answer(1, &mut disk.open()).unwrap();
    assert_eq!(key()[0].0.remaining(&mut disk.open()).unwrap(), 0);
    let error = refusal(prepare(2, 2, &mut disk.open()));
    assert!(matches!(error.kind(), ErrorKind::Exhausted) && error.path() == Some(&disk.path()));
}

#[test]
fn a_run_is_never_started_twice_with_any_signers_even_after_a_restart() {
    let disk = Disk::of(1);
    drop(prepare(1, 2, &mut disk.open()).unwrap());
    for peer in [2, 3] {
        let error = refusal(prepare(1, peer, &mut disk.open()));
        assert!(matches!(error.kind(), ErrorKind::AlreadyUsed));
    }
    answer(2, &mut disk.open()).unwrap();
}

#[test]
fn a_lost_ledger_or_anothers_counts_as_spent() {
    let disk = Disk::of(1);
    fs::remove_file(disk.path()).unwrap();
    let other = Disk::of(2);
    for mut ledger in [FileLedger::create(disk.path()).unwrap(), other.open()] {
        assert!(matches!(refusal(answer(1, &mut ledger)).kind(), ErrorKind::NoBudget));
    }
}

#[test]
fn a_share_file_opens_under_its_passphrase_and_never_makes_a_small_budgets_ledger_again() {
    let (folder, phrase) = (TempDir::new().unwrap(), Some("correct horse"));
    let path = &folder.path().join("share");
    ShareFile::store(path, &key()[0].0, phrase).unwrap();
    assert!(matches!(refusal(ShareFile::open(path, None)).kind(), ErrorKind::WrongPassphrase));
    let file = ShareFile::open(path, phrase).unwrap();
    assert!(matches!(refusal(file.ledger_to_sign(folder.path())).kind(), ErrorKind::Missing));
    fs::write(ShareFile::ledger_of(path), &key()[0].1).unwrap();
    answer(1, &mut file.ledger_to_sign(folder.path()).unwrap().file).unwrap();
    assert_eq!(file.remaining().unwrap(), 0);
}

#[test]
fn confirming_neither_refills_a_budget_nor_opens_one_in_another_ledger() {
    let (disk, share) = (Disk::of(1), &key()[0].0);
    answer(1, &mut disk.open()).unwrap();
    share.confirm(&mut disk.open()).unwrap();
    assert_eq!(share.remaining(&mut disk.open()).unwrap(), 0);
    assert!(matches!(refusal(share.confirm(&mut Disk::of(2).open())).kind(), ErrorKind::NoBudget));
}

#[test]
fn a_ledger_from_before_the_confirmation_does_not_open_the_budget_again() {
    let (share, mut older) = (&key()[0].0, MemoryLedger::new());
    let number = share.party().number().to_le_bytes();
    let budget = Slot::new("gks23 budget", &[share.group().id(), &number]);
    older.bind(&Slot::new("gks23 stored share", &[budget.as_bytes()]), &[]).unwrap();
    assert!(matches!(refusal(share.confirm(&mut older)).kind(), ErrorKind::NoBudget));
}

/// Dies before a read, before a write, or after a write. It needs no crate but `gks23`.
struct Mortal {
    ledger: FileLedger,
    steps_left: usize,
}

impl Mortal {
    fn step(&mut self) -> Result<(), LedgerError> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(io::Error::other("killed"))?;
        Ok(())
    }
}

impl Ledger for Mortal {
    fn load(&mut self, slot: &Slot) -> Result<Option<Vec<u8>>, LedgerError> {
        self.step()?;
        self.ledger.load(slot)
    }

    fn compare_and_swap(
        &mut self,
        slot: &Slot,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, LedgerError> {
        self.step()?;
        let swapped = self.ledger.compare_and_swap(slot, old, new)?;
        self.step().map(|()| swapped)
    }
}

#[test]
fn a_signer_killed_at_any_step_answers_at_most_once() {
    let answers = (0..=6).map(|steps_left| {
        let disk = Disk::of(1);
        let before = answer(1, &mut Mortal { ledger: disk.open(), steps_left });
        [before, answer(2, &mut disk.open()), answer(3, &mut disk.open())].map(|a| a.is_ok())
    });
    let (survived, restarted, forfeited) = ([true, false, false], [false, true, false], [false; 3]);
    assert!(answers.eq([restarted; 5].into_iter().chain([forfeited, survived])));
}

#[test]
fn racing_signers_get_one_answer_between_them() {
    let (disk, barrier) = (&Disk::of(1), &Barrier::new(4));
    let states = [1, 2, 3, 4].map(|run| prepare(run, 2, &mut disk.open()).unwrap());
    let answers = thread::scope(|scope| {
        let race = |state: Round1| {
            scope.spawn(move || {
                let mut ledger = disk.open();
                barrier.wait();
                state.finish(&mut ledger).is_ok()
            })
        };
        states.map(race).map(|racer| racer.join().unwrap())
    });
    assert_eq!(answers.iter().filter(|&&answered| answered).count(), 1);
}
