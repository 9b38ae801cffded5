//! Rules 2 to 8, each applied to whatever has been posted.

use super::wires::OpenedWires;
use super::{Blame, Fault, View};
use crate::board::log::{KeyUse, Post};
use crate::board::record::{Body, Decrypted};
use crate::mixing::open_layer;
use crate::onion::SecretKey;
use crate::setup::posted_key;
use crate::storage::{Archive, Listing};
use crate::{Error, RecordType};

/// Blames a record's author, unless the claim holds.
fn hold(post: &Post, holds: bool, fault: Fault, detail: impl Fn() -> String) -> Result<(), Error> {
    if holds {
        return Ok(());
    }
    let evidence = format!("its `{}` {}", post.header.kind, detail());
    Err(Blame::new(post.header.author, fault, [post.id], evidence).into())
}

impl View {
    /// Rules 2 and 3, which every official checks before it acts.
    pub(crate) fn check_form(&self, archive: &dyn Archive) -> Result<(), Error> {
        self.log.posts.iter().try_for_each(|post| self.check_record(post))?;
        // A gate's drops are known only from sound secrets, so without them the first list's
        // balance cannot be judged, and rule 3 fails.
        let gates = self.check_keys(RecordType::Gate);
        let first_input = match (self.log.list(0), self.log.shape().gated) {
            (Some(_), true) if gates.is_ok() => Some(self.input_index(archive)?.listing.count),
            (Some(_), false) => Some(self.log.turnout + self.log.wires()),
            _ => None,
        };
        self.check_balance(first_input)?;
        gates?;
        self.check_keys(RecordType::Open)
    }

    /// Rules 4 to 6, after [`View::check_form`].
    pub(crate) fn check_mixing(&self, archive: &dyn Archive) -> Result<OpenedWires, Error> {
        let wires = self.check_wires()?;
        self.check_explicit_steps(archive)?;
        self.check_main_steps(&wires, archive)?;
        Ok(wires)
    }

    fn check_record(&self, post: &Post) -> Result<(), Error> {
        let (kind, author, shape) = (post.header.kind, post.header.author, self.log.shape());
        let parent = self.log.parent(kind, author);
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
        })?;
        hold(post, post.ascending || kind == RecordType::Wires, Fault::Order, || "by digest".into())
    }

    fn check_balance(&self, mut inputs: Option<u64>) -> Result<(), Error> {
        for (post, outcome) in (0..).map_while(|step| self.log.list(step)) {
            let counts = [outcome.output.count, outcome.rejected, outcome.duplicates];
            let claimed: u128 = counts.into_iter().map(u128::from).sum();
            if let Some(inputs) = inputs.replace(outcome.output.count) {
                hold(post, claimed == inputs.into(), Fault::Balance, || {
                    format!("accounts for {claimed} items, but {inputs} went in")
                })?;
            }
        }
        Ok(())
    }

    /// Rule 3 for `gate` and `open` records, and rule 7 for `release` records.
    pub(crate) fn check_keys(&self, kind: RecordType) -> Result<(), Error> {
        for post in self.log.posts_of(kind) {
            let (secret, key_use, fault) = match &post.body {
                Body::Gate(secret) => (secret, KeyUse::Gate, Fault::OpenedKey),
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

    /// Rule 5.
    fn check_explicit_steps(&self, archive: &dyn Archive) -> Result<(), Error> {
        let shape = self.log.shape();
        for (step, auditor) in shape.auditors().enumerate() {
            let open = self.log.post(RecordType::Open, auditor);
            let Some(&Post { id, body: Body::Open(ref opening), .. }) = open else { continue };
            let key = SecretKey::from_secret(shape.suite, &opening.explicit);
            let name = format!("repeating the step of {auditor}");
            let input = self.input_of(step, archive)?;
            let right =
                open_layer(&self.log, step, key, &*input, self.progress.task(&name))?.outcome;
            let (list, posted) = self.log.list(step).ok_or_else(|| self.log.not_ready())?;
            if *posted != right {
                let evidence = format!(
                    "it gives {} items with the root {}, {} rejected and {} duplicates",
                    right.output.count,
                    hex::encode(right.output.root),
                    right.rejected,
                    right.duplicates
                );
                return Err(
                    Blame::new(auditor, Fault::ExplicitStep, [list.id, id], evidence).into()
                );
            }
        }
        Ok(())
    }

    /// Rule 8.
    pub(super) fn check_result(&self, post: &Post, right: &Decrypted) -> Result<(), Error> {
        let holds = matches!(&post.body, Body::Result(posted) if posted == right);
        hold(post, holds, Fault::Result, || {
            let (Listing { count, root, .. }, rejected) = (right.messages, right.rejected);
            let root = hex::encode(root);
            format!("should hold {count} messages with the root {root}, and {rejected} rejected")
        })
    }
}
