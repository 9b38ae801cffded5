//! `lattice-samples write|open DIRECTORY`: stores one of each object that a library can encode, or
//! opens those, and in both cases puts them to use.
//!
//! `cargo xtask test-slow released` builds this file against the release to write, and against
//! today's crates to open. It therefore keeps to the names that the release documents.

use std::path::PathBuf;
use std::{env, fs};

use lattice_core::arith::{Modulus, ntt_primes};
use lattice_core::encryption::{lwe1024, mlwe, regev};
use lattice_core::ring::{Matrix, Poly, Ring, Vector};
use lattice_core::{Message, system_rng};
use lattice_store::{FileLedger, Ledger, Slot};
use oblivious_transfer::passive::{Receiver, Sender};
use oblivious_transfer::{Config, Mode, PartyId, RunId};
use swoosh::reference::{self, Left, PeerKey, Right};

type Outcome = Result<(), Box<dyn std::error::Error>>;

struct Samples {
    directory: PathBuf,
    writes: bool,
}

impl Samples {
    /// Stores `fresh`, or gives the object that was stored in its place.
    fn keep<M: Message>(&self, name: &str, fresh: M) -> M {
        let path = self.directory.join(format!("{}, {name}", M::KIND.name()));
        if self.writes {
            fs::write(&path, fresh.to_bytes()).expect("the directory is writable");
        }
        let bytes = fs::read(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let kept = M::from_bytes(&bytes).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        // The version follows the magic, the kind's length and the kind.
        let is_current = bytes[5 + M::KIND.name().len()] == M::VERSION;
        assert!(!is_current || kept.to_bytes() == bytes, "{path:?} lost something");
        kept
    }

    /// For an object that both sides make alike.
    fn same<M: Message>(&self, name: &str, fresh: M) {
        let bytes = fresh.to_bytes();
        assert!(self.keep(name, fresh).to_bytes() == bytes, "{} has changed", M::KIND.name());
    }
}

fn main() -> Outcome {
    let [_, mode, directory] = <[String; 3]>::try_from(Vec::from_iter(env::args()))
        .map_err(|_| "usage: lattice-samples write|open DIRECTORY")?;
    let samples = Samples { directory: directory.into(), writes: mode == "write" };
    let parts = [rings, encryption, exchange, transfers, signatures, elections, evidence, ledger];
    parts.iter().try_for_each(|part| part(&samples))
}

fn rings(samples: &Samples) -> Outcome {
    let ring = Ring::new(256, ntt_primes(50, 256).take(2))?;
    let poly = || Poly::from_signed(&ring, &[1, -2, 3]);
    samples.same("two primes", ring.clone());
    samples.same("coefficients", poly());
    samples.same("transformed", poly().into_ntt());
    samples.same("of two", Vector::new(vec![poly(), poly()]));
    samples.same("expanded", Matrix::expand(&ring, 2, 3, b"seed"));
    Ok(())
}

fn encryption(samples: &Samples) -> Outcome {
    let rng = &mut system_rng();
    let parameters = mlwe::Parameters::new(Modulus::new(7681)?, 256, 3, 4)?;
    let parameters = samples.keep("ours", parameters.with_compression(11, 4)?);
    let secret = samples.keep("ours", mlwe::SecretKey::generate(&parameters, rng));
    samples.same("ours", secret.public_key().clone());
    let ciphertext = samples.keep("ours", secret.public_key().encrypt(&[42; 32], rng)?);
    assert_eq!(*secret.decrypt(&ciphertext)?, [42; 32]);

    let parameters = regev::Parameters::new(1024, 128, 2, 6)?;
    let secret = samples.keep("ours", regev::SecretKey::generate(parameters, rng));
    samples.same("ours", secret.public_key().clone());
    let ciphertext = samples.keep("ours", secret.public_key().encrypt(&[42; 32], rng)?);
    assert_eq!(*secret.decrypt(&ciphertext)?, [42; 32]);

    let secret = samples.keep("ours", lwe1024::SecretKey::generate(rng));
    samples.same("ours", secret.public_key().clone());
    let ciphertext = samples.keep("ours", secret.public_key().encapsulate(rng).0);
    assert!(secret.decapsulate(&ciphertext).is_some());

    let secret = samples.keep("ours", tripwire_mixnet::Secret::generate(rng));
    let suite = tripwire_mixnet::Suite::Lwe1024;
    samples
        .same("ours", tripwire_mixnet::onion::SecretKey::from_secret(suite, &secret).public_key());
    Ok(())
}

fn exchange(samples: &Samples) -> Outcome {
    let (matrix, rng) = (reference::Matrix::from_seed(&[0; 32]), &mut system_rng());
    let identity = samples.keep("ours", lattice_net::Identity::generate(rng));
    samples.same("ours", identity.public().clone());

    let left = samples.keep("ours", reference::SecretKey::<Left>::generate(&matrix, rng));
    let right = samples.keep("ours", reference::SecretKey::<Right>::generate(&matrix, rng));
    assert_eq!(
        left.derive(&PeerKey::assume_honest(samples.keep("ours", right.public_key().clone()))),
        right.derive(&PeerKey::assume_honest(samples.keep("ours", left.public_key().clone()))),
    );
    Ok(())
}

fn transfers(samples: &Samples) -> Outcome {
    let [first, second] = [0, 1].map(|index| PartyId::from_index(index).expect("it is small"));
    let config = Config::new(RunId::from_bytes([1; 32]), first, second, Mode::SoftSpoken);
    let (offered, offer) = Sender::offer(config, &mut system_rng());
    let (mut receiver, answer) = Receiver::answer(config, &offer, &mut system_rng())?;
    let mut sender = offered.finish(&answer)?;
    let (received, message) = receiver.cots(4096, &[])?;
    let (sent, _) = sender.cots(4096, &message)?;

    let sent = samples.keep("ours", sent.into_voles(128));
    let received = samples.keep("ours", received.into_voles(128));
    let mut hashes = vec![0; 32];
    sent.hash_at(&Vec::from_iter(0..32), received.scalars(), &mut hashes);
    assert_eq!(hashes, *received.hashes());

    samples.same("two", mpsu::Set::new(["ads.example", "tracker.example"])?);
    Ok(())
}

fn signatures(samples: &Samples) -> Outcome {
    use gks23::{Budget, MemoryLedger, Parameters, Setup, local};

    let parameters = Parameters::new(2, 3, Budget::Year)?;
    samples.same("ours", parameters);
    let ledgers = |_| Ok(MemoryLedger::new());
    let parties =
        local::keygen(parameters, Setup::CommonString, ledgers, &mut system_rng(), &mut ())?;
    let group = samples.keep("ours", parties[0].share.group().clone());
    let key = samples.keep("ours", parties[0].share.public_key().clone());
    assert!(group.public_key().to_bytes() == key.to_bytes());
    Ok(())
}

fn elections(samples: &Samples) -> Outcome {
    let mut group = qelect::local::Group::generate(qelect::Committee::new(3)?, &mut system_rng())?;
    let before = group.validators().next().ok_or("no validator")?;
    let key = qelect::SecretKey::from_bytes(&before.secret_key().to_bytes())?;
    let (key, state) = (samples.keep("ours", key), samples.keep("ours", before.state().clone()));
    samples.same("ours", state.key().clone());
    let record = samples.keep("ours", group.elect(&[0, 1, 0])?.outcome.record);

    let outcome = qelect::Validator::new(key, state)?.catch_up(&record)?;
    let leader = outcome.and_then(|outcome| outcome.leader()).ok_or("no leader")?;
    assert_eq!(leader.party().number(), 2);
    Ok(())
}

/// Only a cheater gives cause for these, so they start from bytes.
fn evidence(samples: &Samples) -> Outcome {
    let signed_twice = fs::read("crates/lattice-net/tests/net/rounds/equivocation.v1.bin")?;
    samples.same("party 3", lattice_net::Equivocation::from_bytes(&signed_twice)?);
    let complaint = [&b"LTWK\x0dmix complaint\x01\x00\x02\x00"[..], &[7; 32], b"\x04\0\0\0item"];
    samples.same("layer 2", tripwire_mixnet::audit::Complaint::from_bytes(&complaint.concat())?);
    Ok(())
}

fn ledger(samples: &Samples) -> Outcome {
    let path = samples.directory.join("ledger");
    let [once, bound, budget] = ["once", "bound", "budget"].map(|name| Slot::new(name, &[b"key"]));
    if samples.writes {
        let mut ledger = FileLedger::create(&path)?;
        ledger.use_once(&once)?;
        ledger.bind(&bound, b"list A")?;
        ledger.grant(&budget, 3)?;
        ledger.spend(&budget)?;
    }
    let mut ledger = FileLedger::open(&path)?;
    assert!(ledger.use_once(&once).is_err() && ledger.bind(&bound, b"list B").is_err());
    ledger.bind(&bound, b"list A")?;
    assert_eq!(ledger.remaining(&budget)?, 2);
    Ok(())
}
