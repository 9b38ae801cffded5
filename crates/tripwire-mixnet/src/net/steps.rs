//! One step of one official: mend the board, read it, act, post, and keep what was posted.

use std::path::Path;

use lattice_wire::merkle::leaf_hash;
use lattice_wire::now;

use super::bundle::Draft;
use super::following::Reach;
use super::kept::{OUTBOX, has_file};
use super::{Bundle, Delivery, Location, OfficialDir, Remote};
use crate::archive::{Archive, Memory};
use crate::board::log::Post;
use crate::roles::{Contribution, Duty, Office, Step};
use crate::{Error, RecordType, Role};

/// Where a step's bundle goes.
enum Outlet<'a> {
    Board(Remote),
    File(&'a Path),
}

impl OfficialDir {
    pub(super) fn deliver(
        &self,
        office: &mut Office,
        step: Step<'_>,
        board: &Location,
        out: Option<&Path>,
    ) -> Result<Delivery, Error> {
        let outlet = match out {
            Some(path) => Outlet::File(path),
            None => Outlet::Board(self.remote(board)?),
        };
        if let Step::Abort(_) = step {
            // A conflict with what it has seen before is a reason to abort.
            return self.send(office, step, &self.glimpse(board)?, &outlet);
        } else if let Outlet::Board(remote) = &outlet {
            self.put_back(remote)?;
            self.upload_again(remote, |kind| Some(kind) == step.record_type())?;
        }
        if let Step::Manifest = step {
            return self.send(office, step, &Memory::new(), &outlet);
        }
        let reach = Reach::of(step, self.role());
        let attempt = |office: &mut Office| {
            self.on_log(office, board, reach, |office, log| {
                let part = next_part(office, step);
                let is_last = part.record_type() == step.record_type();
                self.send(office, part, log, &outlet).map(|delivery| (delivery, is_last))
            })
        };
        let (mut delivery, is_last) = match attempt(office) {
            // Another official may just have filled the slot, which a second look shows.
            Err(Error::Refused(_)) if is_contested(step) => attempt(office),
            first => first,
        }?;
        if !is_last && !matches!(delivery, Delivery::Bundled(_)) {
            return attempt(office).map(|(delivery, _)| delivery);
        }
        // An auditor's `open` has two seeds behind it.
        if let (Step::Share { dealer, .. }, Delivery::Posted(_)) = (step, &delivery) {
            let duty = self.on_log(office, board, reach, |office, log| office.duty(log, now()))?;
            if matches!(duty, Duty::Share(next) if next == dealer) {
                delivery = attempt(office)?.0;
            }
        }
        Ok(delivery)
    }

    pub(super) fn remote(&self, board: &Location) -> Result<Remote, Error> {
        let mut remote = board.remote()?;
        remote.set_progress(&self.progress);
        Ok(remote)
    }

    /// Makes one bundle, and posts it or leaves it for a courier.
    fn send(
        &self,
        office: &mut Office,
        step: Step<'_>,
        log: &dyn Archive,
        outlet: &Outlet<'_>,
    ) -> Result<Delivery, Error> {
        let outbox = self.dir.join(OUTBOX);
        self.keep_anew(office, step, log, outlet)?;
        let made = match self.unsent(office, step, log)? {
            Some(bundle) => {
                if let Outlet::File(out) = outlet {
                    bundle.copy_to(out)?;
                }
                bundle.contribution
            }
            None => self.write_bundle(office, step, log, outlet)?,
        };
        if made.record.is_none() && made.cosignatures.is_empty() {
            return Ok(Delivery::AlreadyLogged);
        }
        let Outlet::Board(remote) = outlet else { return Ok(Delivery::Bundled(made.record)) };
        let receipt = Bundle::open(&outbox)?.post(remote)?;
        match made.record.zip(receipt.as_ref()) {
            Some((record, receipt)) => {
                self.dir.keep_receipt(record.record_type(), receipt)?;
                // The manifest is signed anew each time, and the copy to keep is the logged one.
                if receipt.leaf == leaf_hash(record.as_bytes()) || has_file(record.record_type()) {
                    self.dir.keep(receipt.position(), record.record_type())?;
                }
                self.dir.remove(OUTBOX)?;
                if record.record_type() == RecordType::Start {
                    self.note_start(record.id())?;
                }
            }
            None => self.dir.remove(OUTBOX)?,
        }
        Ok(Delivery::Posted(receipt))
    }

    /// Acts, and writes the bundle unless there is nothing to post.
    fn write_bundle(
        &self,
        office: &mut Office,
        step: Step<'_>,
        log: &dyn Archive,
        outlet: &Outlet<'_>,
    ) -> Result<Contribution, Error> {
        let outbox = self.dir.join(OUTBOX);
        let path = match outlet {
            Outlet::File(out) => out,
            Outlet::Board(_) => self.dir.remove(OUTBOX).map(|()| &*outbox)?,
        };
        let mut draft = Draft::start(path)?;
        draft.reserve(office.file_len(step, log)?)?;
        let made = office.act(step, log, now(), &mut draft)?;
        if made.record.is_some() || !made.cosignatures.is_empty() {
            draft.finish(self.manifest()?, &made)?;
        }
        // The courier takes the bundle away, and its author must still be able to upload the file.
        if path != outbox && made.record.as_ref().is_some_and(|it| has_file(it.record_type())) {
            self.dir.remove(OUTBOX)?;
            Bundle::open(path)?.copy_to(&outbox)?;
        }
        Ok(made)
    }

    /// This step's bundle from an attempt that failed to post it, which spares the work. Every
    /// check that the step would make must still pass.
    fn unsent(
        &self,
        office: &mut Office,
        step: Step<'_>,
        log: &dyn Archive,
    ) -> Result<Option<Bundle>, Error> {
        let (Step::Wires | Step::Mix, Some(kind)) = (step, step.record_type()) else {
            return Ok(None);
        };
        let (party, outbox) = (office.party(), self.dir.join(OUTBOX));
        let record = Bundle::open(&outbox).ok().and_then(|it| it.contribution.record);
        let seen = &office.official().view.log;
        if !seen.is_in_turn(kind, party) {
            return Ok(None);
        }
        let due = (kind, seen.context(kind), seen.parent(kind, party));
        if record.is_none_or(|it| (it.header.kind, it.header.context, it.header.parent) != due) {
            return Ok(None);
        }
        office.official().begin(kind, log)?;
        Ok(self.sound_bundle(&outbox))
    }

    /// Makes its logged file again if its own copy is lost or damaged, and offers it to the board.
    fn keep_anew(
        &self,
        office: &mut Office,
        step: Step<'_>,
        log: &dyn Archive,
        outlet: &Outlet<'_>,
    ) -> Result<(), Error> {
        let (Step::Wires | Step::Mix, Some(kind)) = (step, step.record_type()) else {
            return Ok(());
        };
        let Some(position) = own_position(office, kind) else { return Ok(()) };
        if self.is_erased() || self.kept_bundle(position, kind).is_some() {
            return Ok(());
        }
        self.dir.remove(OUTBOX)?;
        let mut draft = Draft::start(&self.dir.join(OUTBOX))?;
        let record = Some(office.sign(step, log, now(), &mut draft)?);
        draft.finish(self.manifest()?, &Contribution { record, cosignatures: Vec::new() })?;
        self.dir.keep(position, kind)?;
        match outlet {
            Outlet::Board(remote) => self.upload_again(remote, |kept| kept == kind),
            Outlet::File(_) => Ok(()),
        }
    }

    /// Whether this is a server that no longer needs its key: a held log has its list, and its own
    /// copy reads back whole. A proxy in its place means that the key is public.
    pub(super) fn has_secured_list(
        &self,
        office: &mut Office,
        delivery: &Delivery,
    ) -> Result<bool, Error> {
        let (party, kind) = (office.party(), RecordType::List);
        let position = match delivery {
            _ if party.role != Role::Server || self.is_erased() => return Ok(false),
            Delivery::Bundled(_) => return Ok(false),
            Delivery::Posted(receipt) => receipt.as_ref().map(|receipt| receipt.position()),
            Delivery::AlreadyLogged => own_position(office, kind),
        };
        let Some(position) = position else {
            return Ok(office.official().view.log.is_recovered(party));
        };
        let reason = "its copy of the list does not read back, so the key is kept; try again";
        let unsound = || Error::damaged(self.dir.path.display(), reason);
        self.kept_bundle(position, kind).map(|_| true).ok_or_else(unsound)
    }
}

fn own_position(office: &mut Office, kind: RecordType) -> Option<u64> {
    let party = office.party();
    office.official().view.log.post(kind, party).map(|post: &Post| post.after.size - 1)
}

/// The record that goes before this step's own, if that is still missing, and else the step.
fn next_part<'a>(office: &mut Office, step: Step<'a>) -> Step<'a> {
    let (first, kind) = match step {
        Step::Keys => (Step::Escrow, RecordType::Escrow),
        Step::Wires => (Step::Deal, RecordType::Deal),
        Step::Mix => (Step::Gate, RecordType::Gate),
        _ => return step,
    };
    let party = office.party();
    let is_due = office.official().view.log.due().contains(&(kind, party));
    if is_due && step.record_type().is_some_and(|it| it.may_come_from(party.role)) {
        first
    } else {
        step
    }
}

/// Whether another official may fill its slot, or make it needless.
fn is_contested(step: Step<'_>) -> bool {
    use Step::{Close, Gate, Mix, Open, Proxy, Release, Result, Share, Summons};
    matches!(
        step,
        Close | Result | Summons(_) | Share { .. } | Proxy(_) | Gate | Mix | Open | Release(_)
    )
}
