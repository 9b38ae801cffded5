//! A log on disk, and how it is opened.

mod append;
mod database;
mod reads;
mod state;
mod uploads;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::{fmt, fs};

use database::Database;
use lattice_store::DirLock;
use state::LogState;
use uploads::Uploads;

use crate::attachment::is_name;
use crate::merkle::leaf_hash;
use crate::{Cause, Checkpoint, DecodeError, Error, FileStore, MAX_RECORD_LEN, Rules, SigningKey};

const DATABASE: &str = "board.sqlite";
const FILES: &str = "files";

/// A log in a directory, which it locks. Its calls block, and many threads may make them at once.
///
/// A record is on disk before any checkpoint covers it or any caller hears of it. Records that
/// arrive during one commit share the next. It keeps about 150 bytes of memory for each record.
#[doc(alias = "transparency log")]
pub struct Board<R> {
    key: SigningKey,
    clock: Box<dyn Fn() -> u64 + Send + Sync>,
    files: FileStore,
    state: Mutex<LogState<R>>,
    commit_ended: Condvar,
    writer: Mutex<Database>,
    reader: Mutex<Database>,
    uploads: Uploads,
    max_record_len: AtomicUsize,
    // Last, so that the database is closed before another process may open it.
    _lock: DirLock,
}

impl<R: Rules> Board<R> {
    /// Opens the log in an existing directory, or starts one there. `rules` must be fresh, and
    /// `clock` gives the POSIX time, as [`lattice_wire::now`] does.
    ///
    /// Every stored record is read and checked against the stored root.
    pub fn open(
        directory: impl AsRef<Path>,
        key: SigningKey,
        rules: R,
        clock: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let directory = directory.as_ref();
        let lock = DirLock::acquire(directory)?;
        let (path, files) = (directory.join(DATABASE), directory.join(FILES));
        // `files` is made last, so it shows that there was a log, which must not start afresh.
        if files.exists() && fs::metadata(&path).map_err(at(&path))?.len() == 0 {
            return Err(at(&path)(DecodeError::invalid("it is empty, so the log is lost")));
        }
        let writer = Database::open(&path, &key.verifying_key())?;
        let files = FileStore::local(files)?;
        let mut state = restore(&writer, &key, rules, &files)?;

        // A fresh signature makes a board that was restored from an old copy convict itself. Its
        // time must be durable first, and a full disk must not keep readers out.
        let now = clock().min(i64::MAX as u64);
        if now > state.clock && writer.commit(&[], &state.tree.root(), now).is_ok() {
            state.clock = now;
        }
        state.head = (!state.tree.is_empty())
            .then(|| Checkpoint::sign(state.statement(state.tree.len()), &key, state.clock));
        tracing::info!(records = state.tree.len(), "board opened");
        Ok(Self {
            reader: Database::open(&path, &key.verifying_key())?.into(),
            key,
            clock: Box::new(clock),
            files,
            max_record_len: state.rules.max_record_len().into(),
            state: state.into(),
            commit_ended: Condvar::new(),
            writer: writer.into(),
            uploads: Uploads::default(),
            _lock: lock,
        })
    }

    /// The longest record that the board reads now.
    pub fn max_record_len(&self) -> usize {
        self.max_record_len.load(Ordering::Relaxed).min(MAX_RECORD_LEN)
    }
}

/// Passes the stored log through the rules, and signs its marked checkpoints again.
fn restore<R: Rules>(
    database: &Database,
    key: &SigningKey,
    rules: R,
    files: &FileStore,
) -> Result<LogState<R>, Error> {
    let (stored_key, root, clock) = database.last_commit()?;
    if stored_key != key.verifying_key().as_raw() {
        return Err(database.damaged("it is the log of a board with another key"));
    }
    let mut state = LogState::new(rules, clock);
    database.replay(|row| {
        let position = state.tree.len();
        let mut names = row.file.iter().chain(&row.mark);
        if row.position != position
            || row.leaf != leaf_hash(&row.bytes)
            || !names.all(|name| is_name(name))
        {
            return Err(database.damaged(format!("record {} is damaged or lost", position + 1)));
        }
        let inspected = row.file.as_ref().and_then(|_| R::inspect(&row.bytes).ok());
        let file = inspected.and_then(|record| record.file);
        if file.as_ref().map(|file| &file.name) != row.file.as_ref() {
            return Err(database.damaged(format!("record {} names another file", position + 1)));
        }
        state.push(&row, file, files)?;
        if let Some(mark) = row.mark {
            let checkpoint = Checkpoint::sign(state.statement(position + 1), key, row.time);
            state.marked.insert(mark, checkpoint);
        }
        Ok(())
    })?;
    if state.tree.root() != root {
        return Err(database.damaged("its records do not match its root"));
    }
    Ok(state)
}

fn at<E: Into<lattice_store::Error>>(path: &Path) -> impl Fn(E) -> Error {
    move |error| error.into().at(path).into()
}

/// A panic in the rules leaves their state unknown, so the board then refuses everything.
fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>, Error> {
    mutex.lock().map_err(|_| poisoned())
}

fn poisoned() -> Error {
    Cause::Broken.because("the board has failed, and must be restarted").into()
}

impl<R> fmt::Debug for Board<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board").field("files", &self.files).finish_non_exhaustive()
    }
}
