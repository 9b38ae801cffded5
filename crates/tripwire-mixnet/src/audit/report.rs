//! The balance of an accepted election.

use ballot_count::Count;

use super::{Assurance, ContestReport, Evidence, Subject, Verdict, View};
use crate::board::record::{Decrypted, Tally};
use crate::count::Counts;
use crate::ranked::Contest;
use crate::sizing::{Escape, changes, escapes};
use crate::storage::{Archive, FileName, FlatItems, ItemBatch, Listing, scan};
use crate::{Error, Fingerprint, Manifest, Party, Progress, RecordType, Role, Suite};

/// Where every ballot went: `posted` equals `superseded`, plus the drops of all `layers`, plus
/// `spoilt`, `blank` and `valid`.
///
/// It does not say that no ballot was changed. `delta` bounds the chance that some were.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Report {
    /// The election. Unless it was pinned, compare it with the one that was announced.
    pub fingerprint: Fingerprint,
    /// The KEM.
    pub suite: Suite,
    /// Whether the election was only a rehearsal, which need not have terms that make it safe.
    pub rehearsal: bool,
    /// The number of auditors.
    pub auditors: usize,
    /// The number of mix servers.
    pub servers: usize,
    /// The wires of each auditor: the `T` of δ.
    pub tripwires: u32,
    /// The voters on the roll.
    pub roll: u64,
    /// The ballots in the log.
    pub posted: u64,
    /// Those that their voter replaced.
    pub superseded: u64,
    /// Those that entered the mix: the `N` of δ.
    pub mixed: u64,
    /// What each layer dropped, outermost first.
    pub layers: Vec<LayerReport>,
    /// The messages that are no ranked ballot of this election.
    pub spoilt: u64,
    /// The ranked ballots that rank nobody.
    pub blank: u64,
    /// All other messages.
    pub valid: u64,
    /// The drops that rest on a mix server's word.
    pub unproven_drops: u64,
    /// δ for some numbers of changes, `unproven_drops` among them.
    pub delta: Vec<Escape>,
    /// The chance with which overturning a confirmed contest may have passed the audit.
    pub risk: f64,
    /// The fewest changed ballots that would pass with at most that chance, if there are so many.
    pub covered: Option<u64>,
    /// The mixed ballots under keys that an amendment gave.
    pub amended: u64,
    /// Each contest's count. An election of version 1 has none.
    pub contests: Vec<ContestReport>,
    /// The mixers of whose seeds any share is public, in the log or in the evidence.
    pub shared: Vec<Party>,
    /// The indices of the checkpoints shown that the board did not sign for this election.
    pub ignored_checkpoints: Vec<usize>,
    /// The auditors who have not cosigned the result, which only version 1 waits for.
    pub missing_cosigners: Vec<Party>,
    /// Whether the audit was [short](super::Audit::short), and so did not hash every file.
    pub short: bool,
    #[cfg_attr(feature = "serde", serde(skip))]
    manifest: Manifest,
    #[cfg_attr(feature = "serde", serde(skip))]
    messages: Listing,
}

/// The part that a layer plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum LayerKind {
    /// The auditors' joint layer that binds a ballot to its voter.
    Gate,
    /// An auditor's step or a recovered server's, which the audit repeats.
    Explicit,
    /// A mix server's step, whose counts are only claims.
    Main,
    /// The auditors' joint layer around the message.
    Repetition,
}

/// The drops at one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LayerReport {
    /// The part that it plays.
    pub kind: LayerKind,
    /// Who removed it, unless it is joint.
    pub party: Option<Party>,
    /// The items that reached it. Wires are among them except at a joint layer.
    pub inputs: u64,
    /// Those that did not open.
    pub rejected: u64,
    /// Those that opened to a copy of another.
    pub duplicates: u64,
}

impl Report {
    pub(super) fn new(
        view: &View,
        decrypted: Decrypted,
        counts: &Counts,
        evidence: &Evidence,
    ) -> Result<Self, Error> {
        let (log, shape) = (&view.log, view.log.shape());
        let mixed = log.mixed();
        let joint = |kind, inputs, rejected| LayerReport {
            kind,
            party: None,
            inputs,
            rejected,
            duplicates: 0,
        };
        let lists = (0..).map_while(|step| log.list(step)).zip(shape.mixers());
        let steps = lists.map(|((post, outcome), party)| {
            // A proxy's step is repeated, as an auditor's is.
            let is_main = post.header.author.role == Role::Server;
            LayerReport {
                kind: if is_main { LayerKind::Main } else { LayerKind::Explicit },
                party: Some(party),
                inputs: outcome.output.count + outcome.rejected + outcome.duplicates,
                rejected: outcome.rejected,
                duplicates: outcome.duplicates,
            }
        });
        let gate = shape.gated.then(|| joint(LayerKind::Gate, log.turnout, log.turnout - mixed));
        let last = joint(
            LayerKind::Repetition,
            decrypted.messages.count + decrypted.rejected,
            decrypted.rejected,
        );
        let layers: Vec<_> = gate.into_iter().chain(steps).chain([last]).collect();

        let main = layers.iter().filter(|layer| layer.kind == LayerKind::Main);
        let unproven_drops = main.map(|layer| layer.rejected + layer.duplicates).sum();
        let (terms, amended) = (log.manifest().terms(), log.amended_ballots());
        let tripwires = terms.tripwires;
        Ok(Self {
            fingerprint: log.fingerprint()?,
            suite: shape.suite,
            rehearsal: terms.rehearsal,
            auditors: shape.auditors,
            servers: shape.servers,
            tripwires,
            roll: log.voters.len() as u64,
            posted: log.ballots,
            superseded: log.ballots - log.turnout,
            mixed,
            layers,
            spoilt: counts.spoilt,
            blank: counts.blank,
            valid: decrypted.messages.count - counts.spoilt - counts.blank,
            unproven_drops,
            delta: escapes(mixed, tripwires.into(), unproven_drops),
            risk: terms.risk(),
            covered: changes(mixed, tripwires.into(), terms.risk()),
            amended,
            contests: ContestReport::all(terms, &counts.tallies, mixed, amended),
            shared: evidence.shared_dealers(log),
            ignored_checkpoints: evidence.ignored_checkpoints(log.manifest()),
            missing_cosigners: shape
                .auditors()
                .filter(|&it| view.lacks(it, RecordType::Result))
                .collect(),
            short: false,
            manifest: log.manifest().clone(),
            messages: decrypted.messages,
        })
    }

    /// What an audit in which every rule holds comes to.
    pub(super) fn into_verdict(self) -> Verdict {
        let is_narrow = self.contests.iter().any(|it| it.assurance == Assurance::Narrow);
        if (is_narrow && !self.rehearsal) || !self.shared.is_empty() {
            Verdict::Qualified(self.into())
        } else {
            Verdict::Accept(self.into())
        }
    }

    /// How sure a count of this election's ballots is. That serves one that `contests` lacks, as in
    /// an election of version 1.
    pub fn assess(&self, contest: &Contest, count: &Count) -> ContestReport {
        let terms = self.manifest.terms();
        ContestReport::new(contest, &Tally::of(count), terms, self.mixed, self.amended)
    }

    /// The terms and officials.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The election that was accepted.
    pub fn subject(&self) -> Subject {
        Subject { manifest: self.manifest.clone(), fingerprint: Some(self.fingerprint) }
    }

    /// Shows `visit` every message of the result, the spoilt too. If `archive` has changed since
    /// the audit this fails, but only at the end, so use nothing before it returns.
    pub fn read_messages(
        &self,
        archive: &dyn Archive,
        mut visit: impl FnMut(&[u8]),
    ) -> Result<(), Error> {
        let entry = FileName::Items(RecordType::Result, Party::ADMINISTRATOR);
        let items = FlatItems::open(archive, entry, self.messages)?;
        let copy = |batch: ItemBatch<'_>| batch.bytes.to_vec();
        scan(Progress::default().task(""), &items, copy, |_, messages| {
            messages.chunks(self.messages.item_len).for_each(&mut visit);
            Ok(())
        })
    }
}
