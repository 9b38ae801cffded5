//! The files that go with a view's records. None is touched until a step or a rule needs it.

use std::collections::HashSet;
use std::io::Write;

use lattice_store::is_litter;
use lattice_wire::merkle::Hash;

use super::View;
use crate::board::log::Post;
use crate::mixing::{InputIndex, layer_key};
use crate::onion::{SecretKey, Sorted, StepOutcome};
use crate::storage::{Archive, FileName, Items, fold_digests, scan_digests};
use crate::{Error, Milestone, RecordType};

/// Whether the digests so far ascend strictly.
#[derive(Default)]
struct Order {
    previous: Option<Hash>,
    broken: bool,
}

impl Order {
    fn push(&mut self, digest: &Hash) {
        self.broken |= self.previous.replace(*digest) >= Some(*digest);
    }
}

impl View {
    /// The full audit's test for damage: every byte of every file.
    pub(super) fn check_files(&self, archive: &dyn Archive) -> Result<(), Error> {
        // The log has read each roll.
        let is_unread =
            |post: &&Post| post.body.file().is_some() && post.header.kind != RecordType::Roll;
        self.log.posts.iter().filter(is_unread).try_for_each(|post| self.check_whole(post, archive))
    }

    /// Demands that the archive holds the whole last list.
    pub(crate) fn check_last_list(&self, archive: &dyn Archive) -> Result<(), Error> {
        self.check_whole(self.list(self.log.shape().steps() - 1)?, archive)
    }

    fn check_whole(&self, post: &Post, archive: &dyn Archive) -> Result<(), Error> {
        if self.passed.borrow().whole.contains(&post.id) {
            return Ok(());
        }
        let (items, mut order) = (post.items(archive)?, Order::default());
        let name = format!("checking {}", items.name());
        scan_digests(self.progress.task(&name), &items, |digest| order.push(digest))?;
        self.note_order(post, &order);
        self.passed.borrow_mut().whole.insert(post.id);
        Ok(())
    }

    /// Shows `visit` the digests of a record's file, as [`fold_digests`] does, and notes their order.
    pub(super) fn fold_digests<S>(
        &self,
        task: &str,
        post: &Post,
        archive: &dyn Archive,
        start: impl Fn() -> S,
        visit: impl Fn(&mut S, &Hash),
    ) -> Result<S, Error> {
        let listing = post.body.file().expect("only records with a file have digests");
        let file = (archive, post.file_name().expect("it has a listing"), listing);
        let start = || (Order::default(), start());
        let (order, state) = fold_digests(&self.progress, task, file, start, |both, digest| {
            both.0.push(digest);
            visit(&mut both.1, digest);
        })?;
        self.note_order(post, &order);
        Ok(state)
    }

    fn note_order(&self, post: &Post, order: &Order) {
        if !order.broken {
            self.passed.borrow_mut().ascending.insert(post.id);
        }
    }

    /// Whether a list's digests ascend strictly.
    pub(super) fn is_ascending(&self, list: &Post, archive: &dyn Archive) -> Result<bool, Error> {
        let is_noted = || self.passed.borrow().ascending.contains(&list.id);
        if !is_noted() {
            let task = format!("checking the order after {}", list.header.author);
            self.fold_digests(&task, list, archive, || (), |(), _| ())?;
        }
        Ok(is_noted())
    }

    /// The record of a step's list.
    pub(super) fn list(&self, step: usize) -> Result<&Post, Error> {
        Ok(self.log.list(step).ok_or_else(|| self.log.not_ready())?.0)
    }

    /// The items that enter the first step.
    pub(super) fn first_input<'a>(
        &'a self,
        archive: &'a dyn Archive,
    ) -> Result<Box<dyn Items + 'a>, Error> {
        let index = match self.input.get() {
            Some(index) => index,
            None => {
                self.log.require_whole()?;
                let (index, dropped) = InputIndex::derive(&self.log, archive, &self.progress)?;
                let mut passed = self.passed.borrow_mut();
                passed.gate_drops = Some(dropped);
                passed.whole.extend(self.log.posts_of(RecordType::Wires).map(|post| post.id));
                self.input.get_or_init(|| index)
            }
        };
        index.items(&self.log, archive)
    }

    /// Takes a step with this key, and writes its list. It reads the step's input and no other file.
    pub(crate) fn mix(
        &self,
        step: usize,
        key: SecretKey,
        archive: &dyn Archive,
        list: &mut dyn Write,
    ) -> Result<StepOutcome, Error> {
        let before = step.checked_sub(1).map(|before| self.list(before)).transpose()?;
        let input = match before {
            Some(before) => Box::new(before.items(archive)?),
            None => self.first_input(archive)?,
        };
        let key = layer_key(&self.log, step, key)?;
        let sorted = Sorted::open(self.progress.task("opening its layer"), &key, &*input)?;
        sorted.write(self.progress.task("writing its list"), list)?;
        self.passed.borrow_mut().whole.extend(before.map(|before| before.id));
        Ok(sorted.outcome)
    }

    /// Refuses any file that no signature covers, but for what systems add, which is never read.
    pub(super) fn check_names(&self, archive: &dyn Archive) -> Result<(), Error> {
        let known: HashSet<String> = (self.log.retired.iter().chain(&self.log.posts))
            .filter_map(Post::file_name)
            .chain([FileName::Log, FileName::Head])
            .chain(Milestone::ALL.map(FileName::Checkpoint))
            .map(|entry| entry.to_string())
            .collect();
        let is_extra = |name: &String| !known.contains(name) && !is_litter(name.as_ref());
        match archive.names()?.into_iter().filter(is_extra).min() {
            Some(name) => Err(Error::damaged(name, "it is no part of the election")),
            None => Ok(()),
        }
    }
}
