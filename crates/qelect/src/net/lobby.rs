//! Getting a seat: from validators that are at work, or by founding an epoch when none is.
//!
//! The visitor with the newest checkpoint founds. The others accept only a checkpoint that is no
//! older than their own. An epoch's first round needs a majority, and whatever was acted on had
//! been stored by a majority, so it is never lost.
//!
//! Nobody helps to found an epoch below one that it has sat in. Otherwise a checkpoint that one
//! validator kept from an epoch that failed, and whose founder's clock was ahead, would later pass
//! for newer than all that was done since.

use std::cmp::Reverse;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use super::checkpoint::{Checkpoint, Position, Seat, Standing};
use super::notes::{Seating, Signal, Welcome};
use super::peers::{Peers, TICK, Visitor};
use super::{Error, Node};

/// How long links may be too few before we start the network anew, and how long a quorum of
/// visitors waits for linked validators that are not in the lobby.
pub(super) const GRACE: Duration = Duration::from_secs(2);
/// An epoch further ahead of our clock is refused, or one liar could use up all numbers.
const MOST_SKEW_MICROS: u64 = 3600 * 1_000_000;

/// The time in microseconds, or just above `earlier` if the clock has been set back.
fn stamp_after(earlier: u64) -> u64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64);
    now.max(earlier + 1)
}

/// The latest epoch that may be founded on a checkpoint.
fn latest_epoch(after: Position) -> u64 {
    stamp_after(after.epoch.min(u64::MAX / 2)) + MOST_SKEW_MICROS
}

/// The checkpoint to go on from, in which we have a seat. `None` if too few links are left.
pub(super) async fn take_seat(
    node: &mut Node,
    peers: &mut Peers<'_>,
) -> Result<Option<Checkpoint>, Error> {
    let (settings, position) = (&node.settings, node.directory.position());
    let seating = Seating::Lobby { position, promised: node.directory.stored.promised };
    let deadline = Instant::now() + settings.timeout + settings.longest_round();
    let (mut news, mut next_call) = (peers.news(), Instant::now());
    let (mut last_quorate, mut last_short) = (Instant::now(), Instant::now());
    peers.visit = stamp_after(peers.visit);
    loop {
        let now = Instant::now();
        if now >= next_call {
            peers.tell(peers.all(), &Signal::Presence { visit: peers.visit, seating });
            next_call = now + TICK;
        }
        let (visitors, linked) =
            (peers.visitors(), peers.all().filter(|&p| peers.is_linked(p)).count());
        if linked + 1 >= settings.quorum() {
            last_quorate = now;
        }
        if visitors.len() + 1 < settings.quorum() {
            last_short = now;
        }
        // Whoever misses key generation never gets a share, so it is worth a longer wait.
        let (awaited, patience) = match node.directory.stored.certified.checkpoint.state.is_empty()
        {
            true => (peers.all().count(), settings.timeout / 2),
            false => (linked, GRACE),
        };
        let is_time = visitors.len() + 1 >= settings.quorum()
            && (visitors.len() >= awaited || now >= last_short + patience);

        let mut offers =
            peers.all().filter_map(|peer| peers.take(peer, |heard| heard.welcome.take()));
        let offer = offers.find_map(|welcome| seat_in(*welcome, peers.visit, node));
        drop(offers);
        let taken = match offer {
            None if is_time => found(node, peers, &visitors).map(Some),
            offer => offer,
        };
        match taken {
            Some(Some(checkpoint)) => {
                node.directory.promise(checkpoint.position.epoch)?;
                let seating = Seating::Seated(checkpoint.position.epoch);
                peers.tell(peers.all(), &Signal::Presence { visit: peers.visit, seating });
                return Ok(Some(checkpoint));
            }
            // A new visit tells those who count on us that we are not coming.
            Some(None) => (peers.visit, next_call) = (stamp_after(peers.visit), now),
            None if now >= last_quorate + GRACE => return Ok(None),
            None if now >= deadline => {
                let is_here =
                    |party| party == node.signer.me() || visitors.iter().any(|v| v.party == party);
                return Err(node.stalled("we were offered no seat", is_here));
            }
            None => news.wait().await,
        }
    }
}

/// `None` if the offer is not for this visit, and `Some(None)` if we refuse it.
pub(super) fn seat_in(welcome: Welcome, visit: u64, node: &Node) -> Option<Option<Checkpoint>> {
    let (Welcome { certified, founding }, ours) = (welcome, node.directory.position());
    let mut checkpoint = certified.checkpoint.clone();
    let theirs = checkpoint.position;
    let mut is_sound = theirs >= ours;
    if let Some((epoch, seats)) = founding {
        let taken = theirs.epoch.max(node.directory.stored.promised);
        let is_new = |(party, seat): &(_, Seat)| {
            node.settings.committee.has(*party) && seat.standing == Standing::New
        };
        is_sound &= taken < epoch && epoch <= latest_epoch(theirs) && seats.iter().all(is_new);
        (checkpoint.position, checkpoint.seats) = (Position { epoch, round: 0 }, seats);
    }
    checkpoint.seat(node.signer.me()).filter(|seat| seat.visit == visit)?;
    Some(
        (is_sound && certified.is_valid(&node.signer, node.settings.faults()))
            .then_some(checkpoint),
    )
}

/// Offers all visitors a seat in a new epoch, if that falls to us.
fn found(node: &Node, peers: &Peers<'_>, visitors: &[Visitor]) -> Option<Checkpoint> {
    let (me, position) = (node.signer.me(), node.directory.position());
    if visitors.iter().any(|other| (other.position, Reverse(other.party)) > (position, Reverse(me)))
    {
        return None;
    }
    let visits = visitors.iter().map(|other| (other.party, other.visit)).chain([(me, peers.visit)]);
    let mut seats = Vec::from_iter(
        visits.map(|(party, visit)| (party, Seat { visit, standing: Standing::New })),
    );
    seats.sort_by_key(|(party, _)| *party);
    let certified = node.directory.stored.certified.clone();
    let promises = visitors.iter().map(|other| other.promised);
    let credible = promises.filter(|&promised| promised < latest_epoch(position));
    let taken = credible.fold(position.epoch.max(node.directory.stored.promised), u64::max);
    let welcome = Welcome { certified, founding: Some((stamp_after(taken), seats)) };
    let checkpoint = seat_in(welcome.clone(), peers.visit, node).flatten()?;
    peers.tell(visitors.iter().map(|other| other.party), &Signal::Welcome(Box::new(welcome)));
    Some(checkpoint)
}
