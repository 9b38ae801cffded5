//! Prepared material is private, checked, and spent exactly once.

use std::fs;
use std::path::{Path, PathBuf};

use mpsu::lattice_net::tokio::net::TcpListener;
use mpsu::lattice_net::{Identity, Roster};
use mpsu::{Batch, BatchMismatch, Plan, UnionOutcome};
use tempfile::TempDir;

use super::*;

/// The seeds of the parties' identities.
const PAIR: [u8; 2] = [1, 2];

fn settings() -> Settings {
    Settings::new("test", 8).bounds(Bounds::Same(1))
}

async fn connect(seeds: [u8; 2]) -> [Network; 2] {
    let (mut roster, mut parties) = (Roster::new(), Vec::new());
    for seed in seeds {
        let (listener, identity) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), Identity::from_seed(&[seed; 32]));
        let address = listener.local_addr().unwrap().into();
        roster.add(&format!("p{seed}"), address, identity.public().clone()).unwrap();
        parties.push((listener, identity));
    }
    let connect = async |(listener, identity)| {
        Network::connect_on(listener, &identity, &roster, &mpsu::options()).await.unwrap()
    };
    join_all(parties.into_iter().map(connect)).await.try_into().unwrap()
}

struct Prepared(TempDir);

impl Prepared {
    fn new() -> Self {
        let (prepared, party) = (Self(TempDir::new().unwrap()), Party::new(settings()));
        block_on(async {
            let networks = connect(PAIR).await.into_iter().enumerate();
            for report in
                join_all(networks.map(|(at, network)| party.prepare(network, prepared.of(at))))
                    .await
            {
                assert_eq!(report.unwrap().online.sent, 0);
            }
        });
        prepared
    }

    fn of(&self, position: usize) -> PathBuf {
        self.0.path().join(position.to_string())
    }

    fn material(&self, position: usize) -> PathBuf {
        self.of(position).join("material")
    }

    fn open(&self) -> [Batch; 2] {
        [0, 1].map(|position| self.try_open(position).unwrap())
    }

    fn try_open(&self, position: usize) -> Result<Batch, Error> {
        Batch::open_with_record(self.of(position), self.0.path().join("record"))
    }

    /// Writes the golden batches of version 1, in the order in which they were first written.
    fn restore_golden(&self) {
        let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/union/golden");
        for position in 0..2 {
            fs::create_dir_all(self.of(position)).unwrap();
            for name in ["material", "ledger"] {
                let from = golden.join(format!("batch-v1-party-{}.{name}", position + 1));
                fs::write(self.of(position).join(name), fs::read(from).unwrap()).unwrap();
            }
        }
    }
}

fn run_among(
    seeds: [u8; 2],
    settings: Settings,
    batches: [Batch; 2],
) -> Vec<Result<UnionOutcome, Error>> {
    let run = async |((network, batch), item): ((Network, Batch), u64)| {
        Party::new(settings.clone()).run_prepared(network, &numbers(item..item + 1), batch).await
    };
    block_on(async {
        join_all(connect(seeds).await.into_iter().zip(batches).zip(0..).map(run)).await
    })
}

fn run(batches: [Batch; 2]) -> Result<UnionOutcome, Error> {
    run_among(PAIR, settings(), batches).remove(0)
}

#[test]
fn a_batch_serves_one_union_and_is_then_gone() {
    let prepared = Prepared::new();
    let (batches, opened_early) = (prepared.open(), prepared.open());
    assert_eq!((batches[0].id(), batches[0].max_items()), (batches[1].id(), 1));
    let material = fs::read(prepared.material(0)).unwrap();
    let planned = Plan::new(&settings(), &[1, 1]).unwrap().stored_bytes(0);
    assert!((material.len() as u64).abs_diff(planned) < 512);

    // The batch brings its bounds, and no material depends on the item type.
    let outcome = run_among(PAIR, Settings::new("other", 8), batches).remove(0).unwrap();
    assert_eq!((outcome.union, outcome.report.offline.sent), (Some(numbers(0..2)), 0));

    assert!(!prepared.material(0).exists());
    assert!(matches!(prepared.try_open(0), Err(Error::Spent)));
    assert!(matches!(
        run(opened_early),
        Err(Error::Spent | Error::Peer { fault: Fault::Stopped(_), .. })
    ));
    fs::write(prepared.material(0), material).unwrap();
    assert!(matches!(prepared.try_open(0), Err(Error::Spent)));
}

#[test]
fn of_two_runs_at_once_at_most_one_gets_the_batch() {
    for _ in 0..4 {
        let prepared = Prepared::new();
        let racers =
            [prepared.open(), prepared.open()].map(|batches| std::thread::spawn(|| run(batches)));
        assert!(racers.map(|racer| racer.join().unwrap()).iter().any(Result::is_err));
    }
}

#[test]
fn a_run_that_crashes_before_its_first_shard_has_spent_the_batch() {
    let prepared = Prepared::new();
    let crash = Party::new(settings()).on_progress(|_| panic!("a crash"));
    let survivor = block_on(async {
        let ([first, second], [own, other]) = (connect(PAIR).await, prepared.open());
        let crashed =
            tokio::spawn(async move { crash.run_prepared(second, &numbers(0..1), other).await });
        let survivor = Party::new(settings()).run_prepared(first, &numbers(0..1), own).await;
        assert!(crashed.await.is_err());
        survivor
    });
    assert!(matches!(survivor, Err(Error::Peer { fault: Fault::Closed, .. })));
    assert!(matches!(prepared.try_open(1), Err(Error::Spent)));
}

#[test]
fn a_batch_for_anything_else_is_refused_and_stays_unspent() {
    let (prepared, foreign) = (Prepared::new(), Prepared::new());
    let ([own, _], [_, other]) = (prepared.open(), foreign.open());
    for result in run_among(PAIR, settings(), [own, other]) {
        assert_eq!(disagreement(&result.unwrap_err()), Some("prepared batch"));
    }
    let [first, second] = prepared.open();
    assert!(matches!(run([second, first]), Err(Error::BatchMismatch(BatchMismatch::Owner))));
    for (seeds, settings, why) in [
        ([2, 1], settings(), BatchMismatch::Parties),
        ([1, 3], settings(), BatchMismatch::Parties),
        (PAIR, settings().variant(Variant::SkPaper), BatchMismatch::Variant),
        (PAIR, Settings::new("test", 9), BatchMismatch::MaxLength),
        (PAIR, settings().bounds(Bounds::Own(2)), BatchMismatch::Bounds),
        (PAIR, settings().bounds(Bounds::Each(vec![1, 2])), BatchMismatch::Bounds),
        (PAIR, settings().silent_ot(false), BatchMismatch::SilentOt),
    ] {
        for result in run_among(seeds, settings, prepared.open()) {
            assert!(
                matches!(&result, Err(Error::BatchMismatch(what)) if *what == why),
                "{result:?}"
            );
        }
    }
    assert!(run(prepared.open()).is_ok());
}

#[test]
fn missing_cut_or_changed_material_is_refused_by_name() {
    let (prepared, foreign) = (Prepared::new(), Prepared::new());
    let (path, good) = (prepared.material(0), fs::read(prepared.material(0)).unwrap());
    let assert_refused = || match prepared.try_open(0) {
        Err(Error::Storage(error)) => assert!(error.path().unwrap().starts_with(prepared.of(0))),
        other => panic!("{other:?}"),
    };
    let mut versions = vec![[&good[..], &[0]].concat()];
    for at in (0..220).chain([good.len() / 2, good.len() - 1]) {
        let mut changed = good.clone();
        changed[at] ^= 0x41;
        versions.extend([changed, good[..at].to_vec()]);
    }
    for version in versions {
        fs::write(&path, version).unwrap();
        assert_refused();
    }
    fs::copy(foreign.material(0), &path).unwrap();
    assert!(matches!(prepared.try_open(0), Err(Error::Copied)));
    fs::remove_file(&path).unwrap();
    assert_refused();
    fs::write(&path, &good).unwrap();
    fs::remove_file(prepared.of(0).join("ledger")).unwrap();
    assert_refused();
}

#[test]
fn material_that_changes_after_it_was_opened_is_refused() {
    let prepared = Prepared::new();
    let (batches, mut material) = (prepared.open(), fs::read(prepared.material(0)).unwrap());
    material[1000] ^= 1;
    fs::write(prepared.material(0), material).unwrap();
    assert!(matches!(run(batches), Err(Error::Storage(_))));
}

#[test]
fn preparing_needs_a_bound_and_an_empty_directory() {
    let (prepared, scratch) = (Prepared::new(), TempDir::new().unwrap());
    let attempt = |settings: Settings, directory: &Path| {
        block_on(async {
            let ([first, second], party) = (connect(PAIR).await, Party::new(settings));
            tokio::join!(party.prepare(first, directory), party.prepare(second, scratch.path()))
        })
    };
    let unbounded = attempt(Settings::new("test", 8), scratch.path()).0;
    assert!(matches!(unbounded, Err(Error::Settings(SettingsError::NoBound))));
    let results = attempt(settings(), &prepared.of(0));
    assert!(matches!(results, (Err(Error::Storage(_)), Err(Error::Peer { .. }))), "{results:?}");
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    assert!(run(prepared.open()).is_ok());
}

#[test]
fn a_party_that_finishes_preparing_alone_keeps_nothing() {
    let (scratch, party) = (TempDir::new().unwrap(), Party::new(settings()));
    let crash = party.clone().on_progress(|at| assert!(at.done < at.total, "a crash"));
    let (own, other) = (scratch.path().join("own"), scratch.path().join("other"));
    block_on(async {
        let [first, second] = connect(PAIR).await;
        let crashed = tokio::spawn(async move { crash.prepare(second, other).await });
        assert!(party.prepare(first, own).await.is_err() && crashed.await.is_err());
    });
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
}

#[test]
fn a_batch_that_is_spent_and_restored_after_it_was_opened_is_refused() {
    let prepared = Prepared::new();
    let open = |at| Batch::open_with_record(prepared.of(at), prepared.0.path().join("other"));
    let opened_early = [0, 1].map(|at| open(at).unwrap());
    let paths = [0, 1].map(|at| ["material", "ledger"].map(|name| prepared.of(at).join(name)));
    let saved = Vec::from_iter(paths.as_flattened().iter().map(|at| (at, fs::read(at).unwrap())));
    // All this may fit into one tick of the clock, so the markers' inode numbers are kept taken.
    let _markers = [0, 1].map(|at| fs::File::open(prepared.of(at).join("unspent")));
    run(prepared.open()).unwrap();
    saved.into_iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    (0..2).for_each(|at| fs::create_dir(prepared.of(at).join("unspent")).unwrap());
    let error = run(opened_early).unwrap_err().to_string();
    assert!(error.contains("a copy, or was restored"), "{error}");
}

#[test]
fn a_batch_that_the_record_knows_is_refused_though_its_marker_is_right() {
    let prepared = Prepared::new();
    let opened_early = prepared.open();
    // This is what a volume that was rolled back leaves.
    fs::write(prepared.0.path().join(format!("record/{}-1", opened_early[0].id())), "").unwrap();
    assert!(matches!(prepared.try_open(0), Err(Error::Copied)));
    assert!(matches!(run(opened_early), Err(Error::Copied)));
}

#[test]
fn a_batch_that_expires_after_it_was_opened_is_refused() {
    let prepared = Prepared::new();
    let (batches, material) = (prepared.open(), fs::File::open(prepared.material(0)).unwrap());
    material.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(matches!(run(batches), Err(Error::Expired { days: 7 })));
    assert!(prepared.try_open(1).is_ok());
}

#[test]
#[cfg(unix)]
fn only_the_owner_can_read_a_batch() {
    use std::os::unix::fs::PermissionsExt;

    let prepared = Prepared::new();
    for path in [prepared.of(0), prepared.material(0), prepared.of(0).join("ledger")] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn the_golden_batches_of_version_1_give_one_union() {
    let copy = Prepared(TempDir::new().unwrap());
    copy.restore_golden();
    assert_eq!(run(copy.open()).unwrap().union, Some(numbers(0..2)));
    fs::remove_dir_all(copy.of(0)).unwrap();
    copy.restore_golden();
    assert!(matches!(copy.try_open(0), Err(Error::Copied)));
}

#[test]
fn material_of_a_later_version_or_for_no_party_is_named() {
    let prepared = Prepared::new();
    let good = fs::read(prepared.material(0)).unwrap();
    let version = 5 + usize::from(good[4]);
    for (at, reason) in [(version, "version 3"), (version + 66, "its owner is not among")] {
        let mut changed = good.clone();
        changed[at] = 3;
        fs::write(prepared.material(0), changed).unwrap();
        let error = prepared.try_open(0).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn bounds_for_too_few_parties_are_refused() {
    let (scratch, short) = (TempDir::new().unwrap(), settings().bounds(Bounds::Each(vec![1])));
    assert!(matches!(Plan::new(&settings(), &[1]), Err(Error::Settings(_))));
    block_on(async {
        let ([first, second], party) = (connect(PAIR).await, Party::new(short));
        let set = numbers(0..1);
        let results = tokio::join!(party.run(first, &set), party.prepare(second, scratch.path()));
        for error in [results.0.unwrap_err(), results.1.unwrap_err()] {
            assert!(matches!(error, Error::Settings(SettingsError::BoundCount { bounds: 1, .. })));
        }
    });
}
