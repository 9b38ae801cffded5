//! Rules 2, 3 and 7, and the order of rules 2 to 6. Each applies to whatever has been posted.

use super::{Blame, Fault, View};
use crate::board::log::{KeyUse, Post};
use crate::board::record::Body;
use crate::onion::StepOutcome;
use crate::params::Seed;
use crate::setup::posted_key;
use crate::storage::Archive;
use crate::{Error, RecordId, RecordType};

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
        self.check_gate_roots()?;
        self.check_keys(Seed::Gate)?;
        self.check_keys(Seed::Mixing)
    }

    /// The rest of rule 2, and rules 4 to 6, after [`View::check_form`].
    pub(crate) fn check_mixing(&self, archive: &dyn Archive) -> Result<(), Error> {
        self.log.require_whole()?;
        if self.log.list(0).is_none() {
            return Ok(());
        }
        let stage = self.stage();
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

    /// A number that grows with every record that rules 4 to 6 depend on.
    fn stage(&self) -> u32 {
        let opens = self.log.posts_of(RecordType::Open);
        let seeds = self.log.shape().mixers().flat_map(|mixer| {
            [Seed::Mixing, Seed::Wires].map(|seed| self.log.recovered_seed(mixer, seed))
        });
        (self.lists().count() + opens.count() + seeds.flatten().count()) as u32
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
            Body::Proxy(step, outcome) => (&outcome.output, usize::from(*step) + 1),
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
            // Its turnout is only the board's word.
            None if self.log.excerpt.is_some() => (self.log.wires(), u64::MAX),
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

    /// A reader of an excerpt lacks the ballots, and leaves this to the auditors.
    fn check_gate_roots(&self) -> Result<(), Error> {
        let stated = self.log.posts.iter().filter_map(|post| match &post.body {
            Body::Gate { ballots: Some(root), .. } => Some((post, root)),
            _ => None,
        });
        for (post, root) in stated.filter(|_| self.is_whole()) {
            let known = &mut self.passed.borrow_mut().ballots_root;
            *known = known.or_else(|| self.log.last_ballots_root());
            hold(post, *known == Some(*root), Fault::GateRoot, || {
                format!("should state {}", hex::encode(known.unwrap_or_default()))
            })?;
        }
        Ok(())
    }

    /// Rule 3 for gate and mixing seeds, and rule 7 for repetition seeds. Each share matches its
    /// dealer's commitment, so a dealer answers for a recovered seed as for one that it posts.
    pub(super) fn check_keys(&self, seed: Seed) -> Result<(), Error> {
        let (key_use, fault) = match seed {
            _ if self.log.is_unread(RecordType::Keys) => return Ok(()),
            Seed::Gate => (KeyUse::Gate, Fault::OpenedKey),
            Seed::Mixing => (KeyUse::Mixing, Fault::OpenedKey),
            Seed::Repetition => (KeyUse::Repetition, Fault::ReleasedKey),
            Seed::Wires => return Ok(()),
        };
        for mixer in self.log.shape().mixers() {
            let recovered = self.log.recovered_seed(mixer, seed);
            let is_posted = |&(_, id): &(_, RecordId)| recovered.is_none_or(|it| it.1 != id);
            let posted = self.log.seed(mixer, seed).filter(is_posted);
            // Without the deals, a board could slip in a false share.
            let recovered = recovered.filter(|_| !self.log.is_unread(RecordType::Deal));
            for (found, source) in [(posted, "it posted"), (recovered, "its shares give")] {
                let Some((secret, id)) = found else { continue };
                if posted_key(&self.log, mixer, key_use, secret).is_none() {
                    let keys = self.log.post(RecordType::Keys, mixer).map(|keys| keys.id);
                    let evidence = format!("the secret that {source} is that of another key");
                    let records = keys.into_iter().chain([id]);
                    return Err(Blame::new(mixer, fault, records, evidence).into());
                }
            }
        }
        Ok(())
    }
}
