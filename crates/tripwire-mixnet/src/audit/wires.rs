//! Rules 4 and 6: the opened trip wires are the posted ones, and every main step kept them.

use lattice_wire::merkle::Hash;

use super::{Blame, Fault, View};
use crate::board::record::Body;
use crate::storage::{Archive, scan_digests};
use crate::submission::make_wires;
use crate::{Error, Party, RecordType};

/// The digests that the opened wires have in the lists around the main steps.
pub(crate) struct OpenedWires {
    auditors: Vec<Party>,
    /// For the last explicit list and each main list, one digest a wire, auditor by auditor.
    digests: Vec<Vec<Hash>>,
}

impl OpenedWires {
    /// Their digests in the last list, sorted.
    pub(crate) fn into_last(mut self) -> Vec<Hash> {
        let mut last = self.digests.pop().unwrap_or_default();
        last.sort_unstable();
        last
    }
}

impl View {
    /// Rule 4: the wires of each auditor who has opened are the posted ones.
    pub(super) fn check_wires(&self) -> Result<OpenedWires, Error> {
        let (log, shape) = (&self.log, self.log.shape());
        let mut opened =
            OpenedWires { auditors: Vec::new(), digests: vec![Vec::new(); shape.servers + 1] };
        for auditor in shape.auditors() {
            let posts = [RecordType::Wires, RecordType::Open].map(|kind| log.post(kind, auditor));
            let [Some(posted), Some(open)] = posts else { continue };
            let Body::Open(opening) = &open.body else { continue };
            let made = make_wires(log, &self.progress, auditor, &opening.wires, true, |batch| {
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
