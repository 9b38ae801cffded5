//! Three parties make a 2-of-3 key over channels of their own, and two of them sign a release.
//!
//! Each party is a thread, and only bytes pass between them. A channel stands for a link that is
//! authenticated and private, such as TLS with both keys pinned. `docs/gks23.md` explains each step.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::signature::{
    KeyPair, ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey,
};
use gks23::blame::{Progress, Testimonies};
use gks23::keygen::{Dkg, Start};
use gks23::net::ShareFile;
use gks23::rand_core::Rng;
use gks23::sign::{Counts, Notary, Request, Round1, Round2, SignerNotary};
use gks23::signature::{self, SignatureEncoding, Signer, Verifier};
use gks23::{
    Budget, KeyShare, Ledger, Message, MessageDigest, Parameters, PartyId, Round, RunId, Setup,
    Signature, system_rng,
};
use lattice_store::Zeroizing;

type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

const RELEASE: &[u8] = b"release 1.0";
const TIMEOUT: Duration = Duration::from_secs(600);

fn main() -> Result<()> {
    let keys = [(); 3].map(|()| PqdsaKeyPair::generate(&ML_DSA_65_SIGNING).map(IdentityKey));
    let keys = keys.into_iter().collect::<Result<Vec<_>, _>>()?;
    // The parties exchange these beforehand, in a way that they trust.
    let identities = Vec::from_iter(keys.iter().map(|key| key.0.public_key().as_ref().to_vec()));
    thread::scope(|scope| {
        let start = |(links, key)| scope.spawn(|| party(links, key, &identities));
        let parties = Vec::from_iter(Links::between(3).into_iter().zip(keys).map(start));
        parties.into_iter().try_for_each(|party| party.join().expect("no party panics"))
    })
}

fn party(mut links: Links, key: IdentityKey, identities: &[Vec<u8>]) -> Result<()> {
    // A real party keeps this on a disk that lasts, and that no snapshot of its machine rolls back.
    let home = tempfile::tempdir()?;
    let path = home.path().join("share.key");
    make_key(&links, identities, &path)?;

    let signers = Vec::from_iter(PartyId::all(2));
    if !signers.contains(&links.me) {
        return Ok(());
    }
    links.peers.retain(|peer, _| signers.contains(peer));
    let file = ShareFile::open(&path, None)?;
    let mut ledger = file.ledger_to_sign(home.path())?;
    let notary = Arc::new(SignerNotary::new(key, identities.iter().cloned().map(Identity)));
    let digest = MessageDigest::of(RELEASE);
    let request = Request::new(file.share().group(), links.fresh_run()?, signers, digest)?;
    let signature = sign(&links, file.share(), &request, notary, &mut ledger.file)?;

    file.public_key()?.verify(RELEASE, &signature)?;
    let (len, left) = (Message::to_bytes(&signature).len(), file.remaining()?);
    println!("{} holds a valid signature of {len} bytes, and may sign {left} more", links.me);
    Ok(())
}

/// Distributed key generation, which leaves a confirmed share and its ledger on disk.
fn make_key(links: &Links, identities: &[Vec<u8>], path: &Path) -> Result<()> {
    let parameters = Parameters::new(2, 3, Budget::Year)?;
    let dkg = Dkg::new(parameters, Setup::CommonString, identities, links.fresh_run()?)?;
    let (Start::CommonString(commitments), message) = dkg.start(links.me, &mut system_rng())?
    else {
        unreachable!("this set-up tosses no coins");
    };
    let mut dealings = links.broadcast(links.broadcast((commitments, message))?.finish()?)?;

    // The only messages that must stay private.
    for (peer, opening) in links.swap(|peer| Ok(dealings.opening_for(peer)?.to_vec()))? {
        dealings.absorb_opening(peer, &opening)?;
    }
    let complaints = links.broadcast(dealings.finish()?)?;
    let answers = links.broadcast(complaints.finish()?)?;
    let unconfirmed = links.broadcast(answers.finish()?)?.finish()?;

    // The others will rely on our share, so it is on disk before we confirm.
    let (mut file, mut ledger) = ShareFile::create(path, &unconfirmed, None)?;
    let share = links.broadcast(unconfirmed.confirm(&mut ledger)?)?.finish(&mut ledger)?;
    Ok(file.confirm(Some(share.public_key()))?)
}

fn sign(
    links: &Links,
    share: &KeyShare,
    request: &Request,
    notary: Arc<dyn Notary>,
    ledger: &mut impl Ledger,
) -> Result<Signature> {
    swap_counts(links, share, ledger)?;
    let round1 = links.exchange(Round1::new(share, request, notary, ledger, &mut system_rng())?);
    let round2 = links.exchange(round1.finish(ledger)?);
    // A unit of the budget is spent, so from here on no failure may cost a signature that we hold.
    let _ = swap_counts(links, share, ledger);
    conclude(links, round2)
}

/// Brings a ledger that came from a backup up to date. The budget `max` has no counts.
fn swap_counts(links: &Links, share: &KeyShare, ledger: &mut impl Ledger) -> Result<()> {
    let Some(mut counts) = Counts::new(share, ledger)? else { return Ok(()) };
    for (peer, message) in links.swap(|peer| Ok(counts.message_for(peer)?))? {
        // A false message changes nothing, and must not make us forget the true ones.
        let _ = counts.absorb(peer, &message);
    }
    Ok(counts.finish(ledger)?)
}

/// `round2.combine()` alone would give our signature. But a cheater may have spoiled another
/// signer's, so all testify, and go on to the proofs if nobody has one.
fn conclude(links: &Links, round2: Round2) -> Result<Signature> {
    let testimonies = links.exchange(Testimonies::new(round2)?);
    // A valid signature speaks for itself, even if a cheater would stop the broadcast.
    if testimonies.signature().is_none() {
        links.compare_echoes(&testimonies)?;
    }
    let defence = match testimonies.finish()? {
        Progress::Signed { signature, culprits } => {
            culprits.iter().for_each(|(party, fault)| eprintln!("{party} {fault}"));
            return Ok(signature);
        }
        Progress::Continue(defence) => defence,
    };
    match links.broadcast(defence)?.finish()? {
        Progress::Signed { signature, .. } => Ok(signature),
        Progress::Continue(disclosure) => Err(links.exchange(disclosure).finish().into()),
    }
}

/// A message on its way. It is wiped afterwards, since an opening is a secret.
type Bytes = Zeroizing<Vec<u8>>;

/// Both directions of the channel to one peer.
type Duplex = (Sender<Bytes>, Receiver<Bytes>);

/// One party's transport.
struct Links {
    me: PartyId,
    peers: BTreeMap<PartyId, Duplex>,
}

impl Links {
    fn between(count: u16) -> Vec<Self> {
        let mut all = Vec::from_iter(PartyId::all(count).map(|me| Self { me, peers: [].into() }));
        for high in PartyId::all(count) {
            for low in PartyId::all(high.number() - 1) {
                let (up, down) = (channel(), channel());
                all[low.index()].peers.insert(high, (up.0, down.1));
                all[high.index()].peers.insert(low, (down.0, up.1));
            }
        }
        all
    }

    /// A peer that has left shows when we wait for its own message.
    fn send(&self, peer: PartyId, message: Vec<u8>) {
        let _ = self.peers[&peer].0.send(message.into());
    }

    /// A link that carries a stream would also refuse more than `Round::max_len` bytes.
    fn receive(&self, peer: PartyId) -> Option<Bytes> {
        self.peers[&peer].1.recv_timeout(TIMEOUT).ok()
    }

    /// Sends each peer a message of its own, and takes one from each that answers.
    fn swap(&self, to: impl Fn(PartyId) -> Result<Vec<u8>>) -> Result<BTreeMap<PartyId, Bytes>> {
        for &peer in self.peers.keys() {
            self.send(peer, to(peer)?);
        }
        Ok(self.peers.keys().filter_map(|&peer| Some((peer, self.receive(peer)?))).collect())
    }

    /// An identifier with fresh randomness from every party, so that nobody can replay an old run.
    fn fresh_run(&self) -> Result<RunId> {
        let mut ours = [0; 32];
        system_rng().fill_bytes(&mut ours);
        let mut all = self.swap(|_| Ok(ours.to_vec()))?;
        all.insert(self.me, ours.to_vec().into());
        let parts = all.values().flat_map(|part| digest(&SHA256, part).as_ref().to_vec());
        Ok(RunId::from_bytes(digest(&SHA256, &Vec::from_iter(parts)).as_ref().try_into()?))
    }

    /// One step: sends our message, if we have one, and absorbs those of the other senders. The
    /// state remembers who cheated and who is missing, and its `finish` names them.
    fn exchange<R: Round>(&self, (mut state, message): (R, impl Into<Option<Vec<u8>>>)) -> R {
        if let Some(message) = message.into() {
            self.peers.keys().for_each(|&peer| self.send(peer, message.clone()));
        }
        for sender in state.missing() {
            if let Some(Err(error)) = self.receive(sender).map(|bytes| state.absorb(sender, &bytes))
            {
                eprintln!("{error}");
            }
        }
        state
    }

    /// Makes sure that every party got what we got. Silence is no agreement.
    fn compare_echoes(&self, state: &impl Round) -> Result<()> {
        let ours = state.echo()?;
        let echoes = self.swap(|_| Ok(ours.to_vec()))?;
        if echoes.values().filter(|theirs| theirs[..] == ours).count() < self.peers.len() {
            return Err(format!("{}: not all parties hold the same messages", state.step()).into());
        }
        Ok(())
    }

    fn broadcast<R: Round>(&self, started: (R, impl Into<Option<Vec<u8>>>)) -> Result<R> {
        let state = self.exchange(started);
        self.compare_echoes(&state).map(|()| state)
    }
}

// ML-DSA-65 from `aws-lc-rs`, under the `signature` traits. A crate that implements those itself
// needs no wrapper.

struct IdentityKey(PqdsaKeyPair);

struct Identity(Vec<u8>);

#[derive(Clone)]
struct MlDsaSignature(Vec<u8>);

impl Signer<MlDsaSignature> for IdentityKey {
    fn try_sign(&self, message: &[u8]) -> Result<MlDsaSignature, signature::Error> {
        let mut bytes = vec![0; ML_DSA_65_SIGNING.signature_len()];
        self.0.sign(message, &mut bytes).map_err(|_| signature::Error::new())?;
        Ok(MlDsaSignature(bytes))
    }
}

impl Verifier<MlDsaSignature> for Identity {
    fn verify(&self, message: &[u8], signature: &MlDsaSignature) -> Result<(), signature::Error> {
        let key = UnparsedPublicKey::new(&ML_DSA_65, &self.0);
        key.verify(message, &signature.0).map_err(|_| signature::Error::new())
    }
}

impl SignatureEncoding for MlDsaSignature {
    type Repr = Vec<u8>;
}

impl From<&[u8]> for MlDsaSignature {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl From<MlDsaSignature> for Vec<u8> {
    fn from(signature: MlDsaSignature) -> Self {
        signature.0
    }
}

#[cfg(test)]
mod tests {
    use gks23::{MemoryLedger, local};

    use super::*;

    #[test]
    fn the_parties_make_a_key_and_sign() -> Result<()> {
        main()
    }

    #[test]
    fn a_signer_that_leaves_after_round_2_does_not_cost_the_signature() -> Result<()> {
        let (parameters, rng) = (Parameters::new(2, 2, Budget::One)?, &mut system_rng());
        let ledgers = |_| Ok(MemoryLedger::new());
        let mut parties = local::keygen(parameters, Setup::CommonString, ledgers, rng, &mut ())?;
        let (mut bob, mut alice) = (parties.remove(1), parties.remove(0));
        let (run, digest) = (RunId::from_bytes([1; 32]), MessageDigest::of(RELEASE));
        let request = &Request::new(alice.share.group(), run, PartyId::all(2), digest)?;
        let (mut links, notaries) = (Links::between(2), &local::notaries(parameters, rng));
        let his = links.remove(1);
        let leave_early = move || -> Result<()> {
            let (ledger, notary) = (&mut bob.ledger, notaries[1].clone());
            swap_counts(&his, &bob.share, ledger)?;
            let started = Round1::new(&bob.share, request, notary, ledger, &mut system_rng())?;
            his.exchange(his.exchange(started).finish(ledger)?);
            Ok(())
        };
        let signature = thread::scope(|scope| {
            scope.spawn(leave_early);
            sign(&links[0], &alice.share, request, notaries[0].clone(), &mut alice.ledger)
        });
        Ok(alice.share.public_key().verify(RELEASE, &signature?)?)
    }

    #[test]
    fn a_missing_or_different_echo_stops_a_broadcast() -> Result<()> {
        let (parameters, run) = (Parameters::new(2, 2, Budget::One)?, RunId::from_bytes([1; 32]));
        let dkg = Dkg::new(parameters, Setup::CommonString, &["alice", "bob"], run)?;
        for echo in [None, Some(vec![0; 32])] {
            let mut links = Links::between(2);
            let (his, hers) = (links.remove(1), links.remove(0));
            his.send(hers.me, dkg.start(his.me, &mut system_rng())?.1);
            echo.into_iter().for_each(|echo| his.send(hers.me, echo));
            drop(his);
            let (Start::CommonString(state), message) = dkg.start(hers.me, &mut system_rng())?
            else {
                unreachable!("this set-up tosses no coins");
            };
            assert!(hers.broadcast((state, message)).unwrap_err().to_string().contains("not all"));
        }
        Ok(())
    }
}
