//! How many trip wires an election needs, and how much disk and traffic.
//!
//! ```
//! use tripwire_mixnet::sizing::{changes, delta, tripwires};
//!
//! // Among a million ballots, 50,000 wires catch 100 changes nearly always, but one change seldom.
//! assert!(delta(1_000_000, 50_000, 100) < 0.008);
//! assert!(delta(1_000_000, 50_000, 1) > 0.95);
//! assert_eq!(tripwires(1_000_000, 100, 0.01), Some(47_127));
//! assert_eq!(changes(1_000_000, 50_000, 0.01), Some(95));
//! ```

use crate::board::record::{BallotBody, SIGNATURE_LEN, VERIFYING_KEY_LEN, record_len};
use crate::params::OnionShape;
pub use crate::params::delta::{Escape, changes, delta, escapes, tripwires};
use crate::recovery::Dealing;
use crate::{Fingerprint, Milestone, Terms};

/// A signature in Base64, with room for its signer's name and the checkpoint's own text.
const CHECKPOINT_LINE_LEN: usize = SIGNATURE_LEN.div_ceil(3) * 4 + 400;
/// Above the body of a record that holds no keys, ballot or manifest, with its ID in `start`.
const SMALL_BODY_LEN: usize = 128;
const HASH_LEN: usize = 32;

fn times(count: u64, bytes: usize) -> u64 {
    count.saturating_mul(bytes as u64)
}

fn sum<const N: usize>(parts: [u64; N]) -> u64 {
    parts.into_iter().fold(0, u64::saturating_add)
}

/// A close upper bound on the officials' records and the checkpoints.
struct Records {
    /// The manifest, the keys to the ballots, and what else a voter reads.
    setup: usize,
    all: usize,
}

impl Records {
    fn new(terms: &Terms, shape: OnionShape) -> Self {
        let OnionShape { auditors, servers, .. } = shape;
        let (mirrors, small) = (terms.mirrors.len(), record_len(SMALL_BODY_LEN));
        let contests = terms.style.iter().flat_map(|style| &style.contests);
        let texts =
            contests.flat_map(|it| it.candidates.iter().chain([&it.title, &it.description]));
        let own = terms.style.iter().flat_map(|it| [&it.source_format, &it.title, &it.description]);
        let texts = texts.chain(own);
        let keys: usize = shape.mixers().map(|mixer| shape.keys_of(mixer.role)).sum();
        // Beside its name, a candidate has a total and may be a winner.
        let setup = keys * terms.suite.public_key_len()
            + texts.map(|text| text.len() + 24).sum::<usize>()
            + (3 + shape.steps() + mirrors) * VERIFYING_KEY_LEN
            + (3 + 2 * auditors + servers) * small
            + (2 * (1 + mirrors) + auditors) * CHECKPOINT_LINE_LEN;

        // The close, the result, each list, and an auditor's gate, opening and release.
        let count = (2 + 4 * auditors + servers) * small
            + (Milestone::ALL.len() - 1) * (1 + mirrors + auditors) * CHECKPOINT_LINE_LEN;
        let election = Fingerprint::from_bytes([0; 32]);
        let escrow_and_deal = |dealer| {
            let deal = Dealing { election, shape, dealer }.len();
            record_len(terms.suite.public_key_len()) + HASH_LEN + record_len(deal)
        };
        let dealers = shape.mixers().filter(|_| terms.recovery > 0);
        Self { setup, all: setup + count + dealers.map(escrow_and_deal).sum::<usize>() }
    }
}

/// The bytes of a finished export in which each voter posts one ballot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Disk {
    /// The signed ballots in the log.
    pub ballots: u64,
    /// All auditors' wire files.
    pub wires: u64,
    /// The outputs of all steps.
    pub lists: u64,
    /// A close upper bound on the roll, the result, the officials' records and the checkpoints.
    pub other: u64,
}

impl Disk {
    /// The sizes for an election with these terms and parties.
    pub fn new(terms: &Terms, auditors: usize, servers: usize, voters: u64) -> Self {
        let shape = terms.shape(auditors, servers);
        let wires = times(terms.tripwires.into(), auditors);
        let through_all_steps = (1..=shape.steps()).map(|step| shape.item_len(step)).sum();
        let roll_and_result = times(voters, HASH_LEN + terms.message_len);
        Self {
            ballots: times(voters, record_len(BallotBody::ONION_START + shape.ballot_len())),
            wires: times(wires, shape.item_len(0)),
            lists: times(voters.saturating_add(wires), through_all_steps),
            other: roll_and_result.saturating_add(Records::new(terms, shape).all as u64),
        }
    }

    /// A close upper bound on the whole export.
    pub fn total(&self) -> u64 {
        sum([self.ballots, self.wires, self.lists, self.other])
    }
}

/// The [total](Disk::total) bytes of a finished export in which each voter posts one ballot.
pub fn disk_bytes(terms: &Terms, auditors: usize, servers: usize, voters: u64) -> u64 {
    Disk::new(terms, auditors, servers, voters).total()
}

/// What one party receives from the board, and what it sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Transfer {
    /// The bytes that it downloads.
    pub down: u64,
    /// The bytes that it uploads.
    pub up: u64,
}

/// The bytes of ballots and lists that each role moves, with the officials' records once, if each
/// voter posts one ballot and nobody is recovered. Proofs and the framing of HTTP are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Traffic {
    /// The most of any auditor.
    pub auditor: Transfer,
    /// The most of any mix server, which is the first's.
    pub server: Transfer,
    /// The short audit.
    pub verifier: Transfer,
    /// One ballot.
    pub voter: Transfer,
}

impl Traffic {
    /// The sizes for an election with these terms and parties.
    pub fn new(terms: &Terms, auditors: usize, servers: usize, voters: u64) -> Self {
        let (shape, disk) =
            (terms.shape(auditors, servers), Disk::new(terms, auditors, servers, voters));
        let (records, wires) =
            (Records::new(terms, shape), times(terms.tripwires.into(), auditors));
        let items = voters.saturating_add(wires);
        let list_into = |step| times(items, shape.item_len(step));
        let digests = times(sum([times(items, shape.steps()), wires]), HASH_LEN);
        let audit = sum([disk.ballots, disk.other, digests, list_into(shape.steps())]);
        // The first auditor mixes the log's ballots with the wires, and the second the longest list.
        let input = if auditors > 1 { list_into(1).max(disk.wires) } else { disk.wires };
        let own_wires = times(terms.tripwires.into(), shape.item_len(0));
        let written = |step: usize| sum([list_into(step + 1), times(items, HASH_LEN)]);
        Self {
            auditor: Transfer {
                down: sum([audit, input]),
                up: sum([own_wires, written(0), times(voters, terms.message_len)]),
            },
            server: Transfer {
                down: sum([records.all as u64, list_into(auditors), times(items, HASH_LEN)]),
                up: written(auditors),
            },
            verifier: Transfer { down: audit, up: 0 },
            voter: Transfer {
                down: records.setup as u64,
                up: record_len(BallotBody::ONION_START + shape.ballot_len()) as u64,
            },
        }
    }
}
