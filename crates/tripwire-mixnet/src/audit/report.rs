//! The balance of an accepted election.

use super::{Evidence, Subject, View};
use crate::board::record::Decrypted;
use crate::sizing::{Escape, escapes};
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
    /// The indices of the checkpoints shown that the board did not sign for this election.
    pub ignored_checkpoints: Vec<usize>,
    /// The auditors who have not cosigned the result, if the audit excuses that.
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
    /// An auditor's step, which the audit repeats.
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

/// Counts the spoilt and the blank among a result's messages.
#[derive(Clone, Default)]
pub(super) struct Invalid {
    spoilt: u64,
    blank: u64,
}

impl Invalid {
    pub(super) fn count(&mut self, manifest: &Manifest, messages: &[u8]) {
        let Some(style) = &manifest.terms().style else { return };
        for message in messages.chunks(manifest.terms().message_len) {
            match style.decode(message) {
                None => self.spoilt += 1,
                Some(ranks) => self.blank += u64::from(ranks.iter().all(|&rank| rank == 0)),
            }
        }
    }
}

impl Report {
    pub(super) fn new(
        view: &View,
        decrypted: Decrypted,
        invalid: &Invalid,
        evidence: &Evidence,
    ) -> Result<Self, Error> {
        let (log, shape) = (&view.log, view.log.shape());
        let mixed = log.turnout - view.gate_drops().len() as u64;
        let joint = |kind, inputs, rejected| LayerReport {
            kind,
            party: None,
            inputs,
            rejected,
            duplicates: 0,
        };
        let steps = (0..).map_while(|step| log.list(step)).map(|(post, outcome)| {
            let party = post.header.author;
            let is_main = party.role == Role::Server;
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
        let tripwires = log.manifest().terms().tripwires;
        Ok(Self {
            fingerprint: log.fingerprint()?,
            suite: shape.suite,
            auditors: shape.auditors,
            servers: shape.servers,
            tripwires,
            roll: log.roll.len() as u64,
            posted: log.ballots,
            superseded: log.ballots - log.turnout,
            mixed,
            layers,
            spoilt: invalid.spoilt,
            blank: invalid.blank,
            valid: decrypted.messages.count - invalid.spoilt - invalid.blank,
            unproven_drops,
            delta: escapes(mixed, tripwires.into(), unproven_drops),
            ignored_checkpoints: evidence.ignored_checkpoints(log.manifest()),
            missing_cosigners: view.missing_cosignatures.iter().map(|one| one.party).collect(),
            short: false,
            manifest: log.manifest().clone(),
            messages: decrypted.messages,
        })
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
