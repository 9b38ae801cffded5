use std::fmt;
use std::sync::Arc;

type Listener = dyn Fn(&str, u64, u64) + Send + Sync;

/// Hears how far long work has come. The default hears nothing.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Listener>>);

impl Progress {
    /// Calls `listener(task, done, total)` as each task starts, with `done` = 0, and as it goes on.
    pub fn new(listener: impl Fn(&str, u64, u64) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    /// Puts a party's name before each task.
    pub(crate) fn of(&self, party: impl fmt::Display) -> Self {
        let Some(listener) = self.0.clone() else { return Self(None) };
        let party = party.to_string();
        Self::new(move |task, done, total| listener(&format!("{party}: {task}"), done, total))
    }

    pub(crate) fn report(&self, task: &str, done: u64, total: u64) {
        if let Some(listener) = &self.0 {
            listener(task, done, total);
        }
    }

    pub(crate) fn task<'a>(&'a self, name: &'a str) -> ProgressTask<'a> {
        Box::new(move |done, total| self.report(name, done, total))
    }
}

terse_debug!(Progress);

/// Hears how many items one named pass has done, and of how many.
pub(crate) type ProgressTask<'a> = Box<dyn Fn(u64, u64) + 'a>;
