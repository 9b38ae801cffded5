//! Rule 5: each step whose seed is public is repeated, and a wrong list blames whoever posted it.

use std::ops::Range;

use super::wires::OpenedWires;
use super::{Blame, Fault, View};
use crate::mixing::{Run, layer_key};
use crate::onion::{SecretKey, StepOutcome};
use crate::params::Seed;
use crate::storage::{Archive, Items};
use crate::{Error, RecordId, RecordType, Secret};

impl View {
    /// The seed of a step that has its list, and the record that made it public.
    pub(super) fn public_seed(&self, step: usize) -> Option<(&Secret, RecordId)> {
        self.log.list(step)?;
        self.log.seed(self.log.shape().mixer(step), Seed::Mixing)
    }

    /// Repeats each longest run of such steps in one pass.
    pub(super) fn check_public_steps(
        &self,
        wires: &OpenedWires,
        archive: &dyn Archive,
    ) -> Result<(), Error> {
        let mut first = 0;
        while first < self.log.shape().steps() {
            let end = first + (first..).map_while(|step| self.public_seed(step)).count();
            if first < end {
                let right = self.repeat(first..end, wires, archive)?;
                (first..).zip(right).try_for_each(|(step, right)| self.compare(step, &right))?;
            }
            first = end + 1;
        }
        Ok(())
    }

    /// Finds which ballots the gate drops, unless a pass has shown that.
    pub(super) fn open_gate(&self, archive: &dyn Archive) -> Result<(), Error> {
        if self.log.shape().gated && self.passed.borrow().gate_drops.is_none() {
            self.add_ballots(&mut self.run(0..0, 0)?, "opening the gate", archive)?;
        }
        Ok(())
    }

    fn run(&self, steps: Range<usize>, most: u64) -> Result<Run, Error> {
        let (shape, first) = (self.log.shape(), steps.start);
        let key = |step| {
            let (seed, _) = self.public_seed(step).ok_or_else(|| self.log.not_ready())?;
            layer_key(&self.log, step, SecretKey::from_secret(shape.suite, seed))
        };
        Run::new(steps.map(key).collect::<Result<_, _>>()?, shape.item_len(first), most)
    }

    fn add_ballots(&self, run: &mut Run, task: &str, archive: &dyn Archive) -> Result<(), Error> {
        let dropped = run.add_ballots(self.progress.task(task), &self.log, archive)?;
        self.passed.borrow_mut().gate_drops = Some(dropped);
        Ok(())
    }

    fn repeat(
        &self,
        steps: Range<usize>,
        wires: &OpenedWires,
        archive: &dyn Archive,
    ) -> Result<Vec<StepOutcome>, Error> {
        let (log, shape) = (&self.log, self.log.shape());
        let task = format!("repeating the steps from that of {}", shape.mixer(steps.start));
        if let Some(before) = steps.start.checked_sub(1) {
            let input = self.list(before)?.items(archive)?;
            let mut run = self.run(steps, input.listing().count)?;
            run.add_items(self.progress.task(&task), &input)?;
            return Ok(run.outcomes());
        }
        let mut run = self.run(steps, log.turnout + log.wires())?;
        self.add_ballots(&mut run, &task, archive)?;
        for posted in log.posts_of(RecordType::Wires) {
            match wires.of(posted.header.author) {
                Some(digests) => run.add_sealed(digests),
                None => run.add_items(self.progress.task(&task), &posted.items(archive)?)?,
            }
        }
        Ok(run.outcomes())
    }

    fn compare(&self, step: usize, right: &StepOutcome) -> Result<(), Error> {
        let (list, posted) = self.log.list(step).ok_or_else(|| self.log.not_ready())?;
        if posted == right {
            self.passed.borrow_mut().ascending.insert(list.id);
            return Ok(());
        }
        let evidence = format!(
            "it gives {} items with the root {}, {} rejected and {} duplicates",
            right.output.count,
            hex::encode(right.output.root),
            right.rejected,
            right.duplicates
        );
        let records = [list.id].into_iter().chain(self.public_seed(step).map(|(_, id)| id));
        Err(Blame::new(list.header.author, Fault::ExplicitStep, records, evidence).into())
    }
}
