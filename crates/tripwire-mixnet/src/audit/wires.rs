//! Trip wires: how they are made, and rules 4 and 6.

use std::ops::Range;

use lattice_wire::merkle::{Frontier, Hash};

use super::{Blame, Fault, View};
use crate::archive::Archive;
use crate::items::{Items, Listing, digests, in_batches, scan_digests};
use crate::manifest::Shape;
use crate::onion::{Filling, Route};
use crate::record::Body;
use crate::{Error, Party, RecordType, Secret};

/// The digests that the opened wires have in the lists around the main steps.
pub(crate) struct OpenedWires {
    auditors: Vec<Party>,
    /// For the last explicit list and each main list, one digest a wire, auditor by auditor.
    digests: Vec<Vec<Hash>>,
}

impl OpenedWires {
    /// Their digests in the last list, sorted.
    pub(super) fn into_last(mut self) -> Vec<Hash> {
        let mut last = self.digests.pop().unwrap_or_default();
        last.sort_unstable();
        last
    }
}

/// Some consecutive wires of one auditor.
pub(crate) struct WireBatch {
    pub(crate) onions: Vec<u8>,
    /// Their digests in the last explicit list and in each main list, if they are opened.
    pub(crate) inner: Vec<Vec<Hash>>,
}

fn onion_secret(wires: &Secret, auditor: Party, wire: u64) -> Secret {
    let owner = (auditor.index as u16).to_le_bytes();
    Secret::derive("wire", &[wires.expose(), &owner, &wire.to_le_bytes()])
}

impl View {
    /// Whether an auditor's posted wires are from this secret. The first wire is enough to tell.
    pub(crate) fn is_wire_secret(
        &self,
        auditor: Party,
        secret: &Secret,
        archive: &dyn Archive,
    ) -> Result<bool, Error> {
        let log = &self.log;
        let post = log.post(RecordType::Wires, auditor).ok_or_else(|| log.not_ready())?;
        let zeros = vec![0; log.shape().message_len];
        let made = log.route(false)?.seal(&onion_secret(secret, auditor, 0), &zeros)?;
        let mut posted = vec![0; made.len()];
        post.items(archive)?.read(0, &mut posted)?;
        Ok(made == posted)
    }

    /// Seals an auditor's wires, and hands them to `collect` in order. Their inner digests would
    /// give them away, and so are computed only once they are `opened`.
    pub(crate) fn make_wires(
        &self,
        route: &Route,
        auditor: Party,
        secret: &Secret,
        opened: bool,
        mut collect: impl FnMut(WireBatch) -> Result<(), Error>,
    ) -> Result<Listing, Error> {
        let (shape, length) = (self.log.shape(), route.onion_len());
        let zeros = vec![0; shape.message_len];
        let seal = |span: Range<u64>| {
            let secrets: Vec<Secret> =
                span.map(|wire| onion_secret(secret, auditor, wire)).collect();
            let fill = |secret| Filling { secret, message: &zeros, voter: 0 };
            let fillings: Vec<_> = secrets.iter().map(fill).collect();
            let mut onions = vec![0; secrets.len() * length];
            let mut inner = vec![Vec::new(); shape.servers + 1];
            route.seal_batch(&fillings, &mut onions, |layer, items| {
                if opened && let Some(list) = layer.checked_sub(Shape::layer_of(shape.auditors)) {
                    inner[usize::from(list)] = digests(items.iter().map(|item| &**item));
                }
            });
            Ok((digests(onions.chunks(length)), WireBatch { onions, inner }))
        };
        let name = format!("sealing the wires of {auditor}");
        let count = self.log.manifest().terms().tripwires.into();
        let mut tree = Frontier::new();
        in_batches(self.progress.task(&name), count, length, seal, |(digests, batch)| {
            digests.into_iter().for_each(|digest| tree.push(digest));
            collect(batch)
        })?;
        Ok(Listing::over(&tree, length))
    }

    /// Rule 4: the wires of each auditor who has opened are the posted ones.
    pub(super) fn check_wires(&self) -> Result<OpenedWires, Error> {
        let (log, shape) = (&self.log, self.log.shape());
        let mut opened =
            OpenedWires { auditors: Vec::new(), digests: vec![Vec::new(); shape.servers + 1] };
        if log.sole(RecordType::Open).is_none() {
            return Ok(opened);
        }
        let route = log.route(false)?;
        for auditor in shape.auditors() {
            let posts = [RecordType::Wires, RecordType::Open].map(|kind| log.post(kind, auditor));
            let [Some(posted), Some(open)] = posts else { continue };
            let Body::Open(opening) = &open.body else { continue };
            let made = self.make_wires(&route, auditor, &opening.wires, true, |batch| {
                opened.digests.iter_mut().zip(batch.inner).for_each(|(all, more)| all.extend(more));
                Ok(())
            })?;
            if posted.body.file() != Some(&made) {
                let evidence = format!("the secret gives the root {}", hex::encode(made.root));
                return Err(
                    Blame::new(auditor, Fault::Wires, [posted.id, open.id], evidence).into()
                );
            }
            opened.auditors.push(auditor);
        }
        Ok(opened)
    }

    /// Rule 6: each opened wire that enters a main step leaves it.
    pub(super) fn check_main_steps(
        &self,
        wires: &OpenedWires,
        archive: &dyn Archive,
    ) -> Result<(), Error> {
        if wires.auditors.is_empty() {
            return Ok(());
        }
        let (log, shape) = (&self.log, self.log.shape());
        let per_auditor = log.manifest().terms().tripwires as usize;
        let lists = log.posts_of(RecordType::List).skip(shape.auditors - 1);
        let mut before: Option<(_, Vec<bool>)> = None;
        for (list, digests) in lists.zip(&wires.digests) {
            let mut wanted: Vec<(&Hash, usize)> = digests.iter().zip(0..).collect();
            wanted.sort_unstable();
            let mut wanted = wanted.into_iter().peekable();
            let mut present = vec![false; digests.len()];
            let name = format!("finding the wires after {}", list.header.author);
            scan_digests(self.progress.task(&name), &list.items(archive)?, |digest| {
                while let Some((next, wire)) = wanted.next_if(|&(next, _)| next <= digest) {
                    present[wire] = next == digest;
                }
            })?;
            if let Some((input, entered)) = before {
                let mut lost = (0..present.len()).filter(|&wire| entered[wire] && !present[wire]);
                if let Some(wire) = lost.next() {
                    let owner = wires.auditors[wire / per_auditor];
                    let evidence = format!(
                        "{} wire(s) lost; wire {} of {owner} should have the digest {}",
                        lost.count() + 1,
                        wire % per_auditor + 1,
                        hex::encode(digests[wire])
                    );
                    let open = log.post(RecordType::Open, owner).map(|open| open.id);
                    let records = [input, list.id].into_iter().chain(open);
                    let server = list.header.author;
                    return Err(Blame::new(server, Fault::WireLost, records, evidence).into());
                }
            }
            before = Some((list.id, present));
        }
        Ok(())
    }
}
