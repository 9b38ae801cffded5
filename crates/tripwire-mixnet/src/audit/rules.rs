//! Rules 2, 3 and 7, and the order of rules 2 to 6. Each applies to whatever has been posted.

use super::{Blame, Fault, View};
use crate::board::log::{KeyUse, Post};
use crate::board::record::Body;
use crate::onion::StepOutcome;
use crate::setup::posted_key;
use crate::storage::Archive;
use crate::{Error, RecordType};

/// Blames a record's author, unless the claim holds.
pub(super) fn hold(
    post: &Post,
    holds: bool,
    fault: Fault,
    detail: impl Fn() -> String,
) -> Result<(), Error> {
    if holds {
        return Ok(());
    }
    let evidence = format!("its `{}` {}", post.header.kind, detail());
    Err(Blame::new(post.header.author, fault, [post.id], evidence).into())
}

impl View {
    /// Rules 2 and 3 as far as the records show them, which every official checks before it acts.
    pub(crate) fn check_form(&self) -> Result<(), Error> {
        self.log.posts.iter().try_for_each(|post| self.check_record(post))?;
        self.check_balance()?;
        self.check_keys(RecordType::Gate)?;
        self.check_keys(RecordType::Open)
    }

    /// The rest of rule 2, and rules 4 to 6, after [`View::check_form`].
    pub(crate) fn check_mixing(&self, archive: &dyn Archive) -> Result<(), Error> {
        let shape = self.log.shape();
        let lists = self.lists().count();
        let seeds = (0..shape.steps()).filter_map(|step| self.public_seed(step));
        let seeds = seeds.chain(shape.auditors().filter_map(|auditor| self.wire_seed(auditor)));
        let stage = (lists + seeds.count()) as u32;
        if self.passed.borrow().mixing == stage {
            return Ok(());
        }
        // Rule 2 decides first, but it runs last, since these passes show nearly all that it needs.
        let later = self.check_wires().and_then(|wires| {
            self.check_public_steps(&wires, archive)?;
            self.check_main_steps(&wires, archive)
        });
        if matches!(later, Ok(()) | Err(Error::Blame(_))) {
            self.check_order(archive)?;
            self.open_gate(archive)?;
            self.check_balance()?;
        }
        later.map(|()| self.passed.borrow_mut().mixing = stage)
    }

    /// The part of rule 2 that needs the lists' digests.
    pub(super) fn check_order(&self, archive: &dyn Archive) -> Result<(), Error> {
        self.lists().try_for_each(|(list, _)| {
            hold(list, self.is_ascending(list, archive)?, Fault::Order, || "by digest".into())
        })
    }

    fn lists(&self) -> impl Iterator<Item = (&Post, &StepOutcome)> {
        (0..).map_while(|step| self.log.list(step))
    }

    fn check_record(&self, post: &Post) -> Result<(), Error> {
        let (author, shape) = (post.header.author, self.log.shape());
        let parent = self.log.right_parent(post);
        hold(post, post.header.parent == parent, Fault::WrongParent, || {
            format!("should name {}", hex::encode(parent))
        })?;
        let (listing, step) = match &post.body {
            Body::Wires(listing) => {
                let count = self.log.manifest().terms().tripwires;
                hold(post, listing.count == u64::from(count), Fault::WireCount, || {
                    format!("holds {}, not {count}", listing.count)
                })?;
                (listing, 0)
            }
            Body::List(outcome) => (&outcome.output, shape.step_of(author) + 1),
            Body::Roll(_) => return hold(post, post.ascending, Fault::Order, || "by key".into()),
            _ => return Ok(()),
        };
        hold(post, listing.item_len == shape.item_len(step), Fault::ItemSize, || {
            format!("has items of {} bytes, not {}", listing.item_len, shape.item_len(step))
        })
    }

    /// Until the gate has been opened, any number of ballots may have failed at it.
    fn check_balance(&self) -> Result<(), Error> {
        let all = self.log.turnout + self.log.wires();
        let (mut least, mut most) = match &self.passed.borrow().gate_drops {
            Some(drops) => (all - drops.len() as u64, all - drops.len() as u64),
            None if self.log.shape().gated => (self.log.wires(), all),
            None => (all, all),
        };
        for (post, outcome) in self.lists() {
            let counts = [outcome.output.count, outcome.rejected, outcome.duplicates];
            let claimed: u128 = counts.into_iter().map(u128::from).sum();
            hold(post, (least.into()..=most.into()).contains(&claimed), Fault::Balance, || {
                let from = if least < most { format!("{least} to ") } else { String::new() };
                format!("accounts for {claimed} items, but {from}{most} went in")
            })?;
            (least, most) = (outcome.output.count, outcome.output.count);
        }
        Ok(())
    }

    /// Rule 3 for `gate` and `open` records, and rule 7 for `release` records.
    pub(crate) fn check_keys(&self, kind: RecordType) -> Result<(), Error> {
        for post in self.log.posts_of(kind) {
            let (secret, key_use, fault) = match &post.body {
                Body::Gate { secret, .. } => (secret, KeyUse::Gate, Fault::OpenedKey),
                Body::Open(opening) => (&opening.explicit, KeyUse::Mixing, Fault::OpenedKey),
                Body::Release(secret) => (secret, KeyUse::Repetition, Fault::ReleasedKey),
                _ => continue,
            };
            let auditor = post.header.author;
            if posted_key(&self.log, auditor, key_use, secret).is_none() {
                let keys = self.log.post(RecordType::Keys, auditor).map(|keys| keys.id);
                let evidence = format!("the secret in its `{kind}` gives another key");
                let records = keys.into_iter().chain([post.id]);
                return Err(Blame::new(auditor, fault, records, evidence).into());
            }
        }
        Ok(())
    }
}
