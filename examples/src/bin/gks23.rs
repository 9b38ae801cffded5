//! Three parties make a 2-of-3 key over loopback sockets, and two of them sign a release.

use std::sync::{Arc, Mutex};

use gks23::net::{Driver, ShareFile, keygen_options, signing_options};
use gks23::signature::Verifier;
use gks23::{Budget, Message, MessageDigest, Parameters, Setup, system_rng};
use lattice_net::{Identity, Network, PartyId, Roster};
use tokio::{net::TcpListener, task::JoinSet};

type Failure = Box<dyn std::error::Error + Send + Sync>;

const RELEASE: &[u8] = b"release 1.0";

async fn party(listener: TcpListener, identity: Identity, roster: Roster) -> Result<(), Failure> {
    let (parameters, setup) = (Parameters::new(2, 3, Budget::Max)?, Setup::CommonString);
    let options = keygen_options(parameters, setup);
    let network = Network::connect_on(listener, &identity, &roster, &options).await?;
    let mut driver = Driver::new(network.topic("keygen")?);
    let unconfirmed = driver.keygen(parameters, setup, system_rng()).await?;

    // The others will rely on our share, so it is on disk before we confirm. A real party
    // keeps it on a disk that lasts, and that no snapshot of its machine rolls back.
    let home = tempfile::tempdir()?;
    let (mut file, ledger) = ShareFile::create(&home.path().join("share"), &unconfirmed, None)?;
    let ledger = Arc::new(Mutex::new(ledger));
    let share = driver.confirm(unconfirmed, &ledger).await?;
    // The confirmed share signs even if its ledger is lost, so this is the file to back up.
    file.confirm(Some(share.public_key()))?;
    network.close().await?;

    let signers: Vec<PartyId> = PartyId::all(2).collect();
    if !signers.contains(&share.party()) {
        return Ok(());
    }
    let digest = MessageDigest::of(RELEASE);
    let options = signing_options(share.group(), signers, digest);
    let network = Network::connect(&identity, &roster, &options).await?;
    let driver = Driver::new(network.topic("sign")?);
    let signature = driver.sign(&share, digest, &ledger, system_rng()).await?.signature;
    network.close().await?;

    share.public_key().verify(RELEASE, &signature)?;
    println!("{} holds a valid signature of {} bytes", share.party(), signature.to_bytes().len());
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let (mut roster, mut ends) = (Roster::new(), Vec::new());
    for name in ["build", "release", "vault"] {
        let identity = Identity::generate(&mut system_rng());
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        roster.add(name, listener.local_addr()?.into(), identity.public().clone())?;
        ends.push((listener, identity));
    }
    let run = |(listener, identity)| party(listener, identity, roster.clone());
    JoinSet::from_iter(ends.into_iter().map(run)).join_all().await.into_iter().collect()
}
