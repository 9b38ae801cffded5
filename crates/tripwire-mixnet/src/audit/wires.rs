//! Rules 4 and 6: the opened trip wires are the posted ones, and every main step kept them.

use lattice_wire::merkle::Hash;
use rayon::prelude::*;

use super::{Blame, Fault, View};
use crate::board::log::Post;
use crate::params::Seed;
use crate::storage::{Archive, reserve};
use crate::submission::{first_wire, make_wires};
use crate::{Error, Party, RecordId, RecordType, Secret};

/// The wires of one auditor whose wire seed is public.
struct AuditorsWires {
    auditor: Party,
    /// The record that made the seed public.
    opened_by: RecordId,
    /// For each step's list, one digest a wire.
    digests: Vec<Vec<Hash>>,
}

/// The digests that the opened wires have in every list.
pub(super) struct OpenedWires(Vec<AuditorsWires>);

impl OpenedWires {
    /// For each step's list, the digests of this auditor's wires.
    pub(super) fn of(&self, auditor: Party) -> Option<&[Vec<Hash>]> {
        self.0.iter().find(|wires| wires.auditor == auditor).map(|wires| &*wires.digests)
    }

    /// Their digests in a step's list, auditor by auditor.
    fn after(&self, step: usize) -> impl Iterator<Item = &Hash> {
        self.0.iter().flat_map(move |wires| &wires.digests[step])
    }
}

impl View {
    /// Whether an auditor's posted wires are from this secret. The first wire is enough to tell.
    pub(crate) fn is_wire_secret(
        &self,
        auditor: Party,
        secret: &Secret,
        archive: &dyn Archive,
    ) -> Result<bool, Error> {
        let post = self.log.post(RecordType::Wires, auditor).ok_or_else(|| self.log.not_ready())?;
        let keep_first = |first: &mut Option<Hash>, digest: &Hash| _ = first.get_or_insert(*digest);
        let posted = self.fold_digests("checking its wires", post, archive, || None, keep_first)?;
        Ok(posted == Some(first_wire(&self.log, auditor, secret)?))
    }

    /// Rule 4: the wires of each public seed are the posted ones. It reads no file.
    pub(super) fn check_wires(&self) -> Result<OpenedWires, Error> {
        let (log, shape) = (&self.log, self.log.shape());
        let mut opened = OpenedWires(Vec::new());
        for auditor in shape.auditors() {
            let Some(posted) = log.post(RecordType::Wires, auditor) else { continue };
            let Some((seed, opened_by)) = log.seed(auditor, Seed::Wires) else { continue };
            let room = |_| reserve(log.manifest().terms().tripwires.into());
            let mut digests = (0..shape.steps()).map(room).collect::<Result<Vec<_>, _>>()?;
            let made = make_wires(log, &self.progress, auditor, seed, true, |batch| {
                digests.iter_mut().zip(batch.inner).for_each(|(all, more)| all.extend(more));
                Ok(())
            })?;
            let blame = |record, evidence: &str| {
                Err(Blame::new(auditor, Fault::Wires, [posted.id, record], evidence).into())
            };
            if posted.body.file() != Some(&made) {
                return blame(
                    opened_by,
                    &format!("the secret gives the root {}", hex::encode(made.root)),
                );
            }
            let dealt = log.recovered_seed(auditor, Seed::Wires);
            if let Some((_, share)) = dealt.filter(|(dealt, _)| dealt.expose() != seed.expose()) {
                return blame(share, "it dealt another secret than the one behind its wires");
            }
            opened.0.push(AuditorsWires { auditor, opened_by, digests });
        }
        if opened.0.len() == shape.auditors {
            let mut last: Vec<Hash> = opened.after(shape.steps() - 1).copied().collect();
            last.par_sort_unstable();
            self.passed.borrow_mut().last_wires = Some(last);
        }
        Ok(opened)
    }

    /// The digests of all wires in the last list, sorted.
    pub(super) fn last_wires(&self) -> Result<Vec<Hash>, Error> {
        if self.passed.borrow().last_wires.is_none() {
            self.check_wires()?;
        }
        self.passed.borrow().last_wires.clone().ok_or_else(|| self.log.not_ready())
    }

    /// Rule 6: each opened wire that enters a main step leaves it. It holds only of sorted lists.
    pub(super) fn check_main_steps(
        &self,
        wires: &OpenedWires,
        archive: &dyn Archive,
    ) -> Result<(), Error> {
        if wires.0.is_empty() {
            return Ok(());
        }
        let shape = self.log.shape();
        let per_auditor = self.log.manifest().terms().tripwires as usize;
        let mut before: Option<(_, Vec<bool>)> = None;
        for step in shape.auditors - 1..shape.steps() {
            let Some((list, _)) = self.log.list(step) else { break };
            let present = self.find(list, wires.after(step), archive)?;
            if let Some((input, entered)) = before {
                let mut lost = (0..present.len()).filter(|&wire| entered[wire] && !present[wire]);
                if let Some(wire) = lost.next() {
                    let (owner, wire) = (&wires.0[wire / per_auditor], wire % per_auditor);
                    let evidence = format!(
                        "{} wire(s) lost; wire {} of {} should have the digest {}",
                        lost.count() + 1,
                        wire + 1,
                        owner.auditor,
                        hex::encode(owner.digests[step][wire])
                    );
                    let (server, records) = (list.header.author, [input, list.id, owner.opened_by]);
                    return Err(Blame::new(server, Fault::WireLost, records, evidence).into());
                }
            }
            before = Some((list.id, present));
        }
        Ok(())
    }

    /// Whether each of these digests is in a sorted list.
    fn find<'a>(
        &self,
        list: &Post,
        digests: impl Iterator<Item = &'a Hash>,
        archive: &dyn Archive,
    ) -> Result<Vec<bool>, Error> {
        let mut wanted: Vec<(&Hash, usize)> = digests.zip(0..).collect();
        wanted.par_sort_unstable();
        let task = format!("finding the wires after {}", list.header.author);
        let start = || (wanted.iter().peekable(), vec![false; wanted.len()]);
        let found =
            self.fold_digests(&task, list, archive, start, |(wanted, present), digest| {
                while let Some(&(next, wire)) = wanted.next_if(|(next, _)| *next <= digest) {
                    present[wire] = next == digest;
                }
            })?;
        Ok(found.1)
    }
}
