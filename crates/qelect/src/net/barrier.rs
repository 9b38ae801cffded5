//! The end of a round: its checkpoint is signed and stored, and all start the next one together.
//!
//! A broadcast's deadlines count from a moment that all share. A timetable would give one, and make
//! every round as slow as the worst. Instead:
//!
//! 1. Each validator *votes* for the checkpoint when it is ready for the next round.
//! 2. It stores the checkpoint with `f + 1` votes. It says *go* when all have voted or left, or
//!    when the round has taken as long as it can.
//! 3. It starts on a majority's *go*, and passes those signatures on.
//!
//! One of that majority is honest, so all honest validators are ready, and they start within one
//! delivery of each other.

use std::collections::{BTreeMap, BTreeSet};

use lattice_net::Signature;
use lattice_wire::PartyId;
use tokio::time::Instant;

use super::checkpoint::{Certified, Checkpoint, Signatures, Standing, Word};
use super::notes::Signal;
use super::peers::{Peers, TICK};
use super::{Node, Setback};
use crate::wire::Digest;

/// One word, as it comes in from the validators that closed the round.
struct SignatureCount {
    word: Word,
    agreeing: BTreeMap<PartyId, Signature>,
    /// Those who have neither spoken nor left.
    awaited: BTreeSet<PartyId>,
    next_call: Instant,
}

struct Barrier<'a> {
    peers: &'a Peers<'a>,
    checkpoint: &'a Checkpoint,
    digest: Digest,
    voters: Vec<PartyId>,
    release: Option<Signatures>,
}

/// Returns when the checkpoint may be acted on. `due` is when every honest validator has voted.
pub(super) async fn commit(
    node: &mut Node,
    peers: &Peers<'_>,
    checkpoint: &Checkpoint,
    due: Instant,
) -> Result<(), Setback> {
    let voters = checkpoint.seats.iter().filter(|(_, seat)| seat.standing != Standing::New);
    let voters = voters.map(|(party, _)| *party).collect();
    let mut barrier =
        Barrier { peers, checkpoint, digest: checkpoint.digest(), voters, release: None };
    let (faults, quorum, mut news) = (node.settings.faults(), node.settings.quorum(), peers.news());

    let mut votes = barrier.say(node, Word::Vote);
    loop {
        barrier.listen(node, &mut votes);
        let is_over = votes.awaited.is_empty() || Instant::now() >= due;
        if votes.agreeing.len() > faults && (is_over || barrier.release.is_some()) {
            break;
        } else if is_over {
            return Err(too_few(node, &votes));
        }
        news.wait().await;
    }
    let votes = votes.agreeing.into_iter().take(faults + 1).collect();
    node.directory.stored.certified = Certified { checkpoint: checkpoint.clone(), votes };
    node.directory.save()?;

    let mut goes = barrier.say(node, Word::Go);
    let release = loop {
        barrier.listen(node, &mut goes);
        if let Some(release) = barrier.release.take() {
            break release;
        } else if goes.agreeing.len() >= quorum {
            break goes.agreeing.into_iter().take(quorum).collect();
        } else if goes.awaited.is_empty() || Instant::now() >= due + 2 * node.settings.step_timeout
        {
            return Err(too_few(node, &goes));
        }
        news.wait().await;
    };
    peers.tell(barrier.voters, &Signal::Release(checkpoint.position, release));
    Ok(())
}

fn too_few(node: &Node, tally: &SignatureCount) -> Setback {
    let agrees = |party| tally.agreeing.contains_key(&party);
    Setback::Unseated(node.stalled("too few validators confirmed a round", agrees))
}

impl Barrier<'_> {
    fn say(&self, node: &Node, word: Word) -> SignatureCount {
        let me = node.signer.me();
        let agreeing = BTreeMap::from([(me, word.sign(&node.signer, &self.digest))]);
        let awaited = self.voters.iter().copied().filter(|&voter| voter != me).collect();
        SignatureCount { word, agreeing, awaited, next_call: Instant::now() }
    }

    fn listen(&mut self, node: &Node, tally: &mut SignatureCount) {
        let (Self { peers, checkpoint, digest, .. }, word) = (&*self, tally.word);
        let (group, position) = (&node.signer, checkpoint.position);
        if Instant::now() >= tally.next_call {
            let ours = tally.agreeing[&group.me()].clone();
            peers.tell(self.voters.iter().copied(), &Signal::Signed(word, position, ours));
            tally.next_call = Instant::now() + 5 * TICK;
        }
        tally.awaited.retain(|&peer| {
            // What a peer said before it left still counts.
            let has_left = peers.has_left(peer, checkpoint);
            let said =
                peers.take(peer, |h| h.signed[word as usize].take_if(|(at, _)| *at >= position));
            let Some((_, signature)) = said else { return !has_left };
            let signed = (peer, signature);
            tally.agreeing.extend(word.is_signed(group, digest, &signed).then_some(signed));
            false
        });
        if self.release.is_none() {
            let release_from = |&peer: &PartyId| {
                let (_, all) =
                    peers.take(peer, |h| h.release.take_if(|(at, _)| *at == position))?;
                let is_signed = |go| Word::Go.is_signed(group, digest, go);
                (all.len() >= node.settings.quorum() && all.iter().all(is_signed)).then_some(all)
            };
            self.release = self.voters.iter().find_map(release_from);
        }
    }
}
