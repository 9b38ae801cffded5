//! A log that is kept, served and mirrored.

mod append;
mod commit;
mod copier;
mod fetch;
#[cfg(feature = "large")]
mod follow;
mod load;
mod mirror;
mod open;
mod options;
mod positions;
mod pusher;
mod reads;
mod replica;
mod round;
mod state;
mod uploads;

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use lattice_store::DirLock;
pub(crate) use load::each_row;
use mirror::Cosigner;
pub use mirror::Mirror;
pub(crate) use options::Opened;
pub use options::{Options, Storage};
pub use replica::{Replica, replica_at};
pub(crate) use state::LogState;
use uploads::Uploads;

use crate::store::{Store, at, lock, poisoned};
use crate::{Cause, Error, FileStore, MAX_RECORD_LEN, Rules, SigningKey};

/// A log in a directory, which it locks. Its calls block, and many threads may make them at once.
///
/// A record is on disk, and on those of a majority of the [mirrors](Rules::mirrors), before any
/// caller hears of it. Records that arrive during one commit share the next. It keeps about 100
/// bytes of memory for each record.
#[doc(alias = "transparency log")]
pub struct Board<R> {
    pub(crate) log: Arc<Log<R>>,
    pub(crate) role: Role,
    clock: Box<dyn Fn() -> u64 + Send + Sync>,
    pub(crate) directory: PathBuf,
    uploads: Uploads,
    max_record_len: AtomicUsize,
    threads: Vec<JoinHandle<()>>,
    // Last, so that the database is closed before another process may open it.
    _lock: Option<DirLock>,
}

pub(crate) enum Role {
    Writer,
    Reader,
    Mirror(Box<Cosigner>),
}

/// What a board shares with its threads.
pub(crate) struct Log<R> {
    /// The board's own, which only it has.
    key: Option<SigningKey>,
    pub(crate) state: Mutex<LogState<R>>,
    pub(crate) store: Box<dyn Store>,
    pub(crate) files: FileStore,
    /// Wakes those who wait for records to be shown.
    progressed: Condvar,
    /// Wakes the board's threads.
    has_news: Condvar,
}

impl<R: Rules> Board<R> {
    pub(crate) fn new(
        opened: Opened,
        state: LogState<R>,
        key: Option<SigningKey>,
        role: Role,
    ) -> Self {
        let Opened { directory, store, files, lock } = opened;
        let (progressed, has_news) = (Condvar::new(), Condvar::new());
        Self {
            max_record_len: state.rules.max_record_len().into(),
            log: Arc::new(Log { key, state: state.into(), store, files, progressed, has_news }),
            role,
            clock: Box::new(|| 0),
            directory,
            uploads: Uploads::default(),
            threads: Vec::new(),
            _lock: lock,
        }
    }

    /// The longest record that the board reads now.
    pub fn max_record_len(&self) -> usize {
        self.max_record_len.load(Ordering::Relaxed).min(MAX_RECORD_LEN)
    }

    fn spawn(
        &mut self,
        name: &str,
        work: impl FnOnce(&Log<R>) + Send + 'static,
    ) -> Result<(), Error> {
        let log = self.log.clone();
        let thread = thread::Builder::new().name(name.to_owned()).spawn(move || work(&log));
        self.threads.push(thread.map_err(lattice_store::Error::from)?);
        Ok(())
    }

    fn require_writer(&self) -> Result<(), Error> {
        let reason = match self.role {
            Role::Writer => return Ok(()),
            Role::Reader => "this copy of the board only serves reads",
            Role::Mirror(_) => "this is a mirror; post to the board itself",
        };
        Err(Cause::ReadOnly.because(reason).into())
    }
}

impl<R> Log<R> {
    /// Waits for so long, or until `is_due`. Gives `None` once the board is closed or has failed.
    fn rest(
        &self,
        time: Duration,
        is_due: impl Fn(&LogState<R>) -> bool,
    ) -> Option<MutexGuard<'_, LogState<R>>> {
        let rests = |state: &mut LogState<R>| !state.is_closed && !is_due(state);
        let (state, _) =
            self.has_news.wait_timeout_while(self.state.lock().ok()?, time, rests).ok()?;
        (!state.is_closed).then_some(state)
    }
}

impl<R> Drop for Board<R> {
    fn drop(&mut self) {
        if let Ok(mut state) = self.log.state.lock() {
            state.is_closed = true;
        }
        self.log.has_news.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl<R> fmt::Debug for Board<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board").field("directory", &self.directory).finish_non_exhaustive()
    }
}
