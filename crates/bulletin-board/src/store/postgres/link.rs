//! A connection that is made again when it has been lost.

use std::error::Error as _;
use std::io::{self, ErrorKind::StorageFull};
use std::path::Path;
use std::sync::Mutex;

use lattice_store::ErrorKind;
use postgres::Client;
use postgres::error::SqlState;

use super::Database;
use crate::Error;
use crate::store::{at, lock};

/// The server gives up on a writer that has vanished, since it holds the lock until then. The
/// wait for the lock covers a writer that has only just ended.
const BECOME_WRITER: &str = "
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off';
    SET LOCAL lock_timeout = '1s';
    SELECT pg_advisory_lock(x'4c574242'::integer, hashtext(coalesce(current_schema(), '')))";

pub(super) struct Link {
    database: Database,
    is_writer: bool,
    client: Mutex<Option<Client>>,
}

impl Link {
    pub(super) fn new(database: &Database, is_writer: bool) -> Self {
        Self { database: database.clone(), is_writer, client: Mutex::new(None) }
    }

    /// `work` is done again if the connection turns out to be lost.
    pub(super) fn run<T>(
        &self,
        work: impl Fn(&mut Client) -> Result<T, postgres::Error>,
    ) -> Result<T, Error> {
        let mut kept = lock(&self.client)?;
        if let Some(client) = kept.as_mut() {
            match work(client) {
                Err(_) if client.batch_execute("").is_err() => *kept = None,
                done => return done.map_err(|error| self.failed(&error)),
            }
        }
        let connected = self.database.connect().and_then(|mut client| {
            if self.is_writer {
                client.batch_execute(BECOME_WRITER)?;
            }
            Ok(client)
        });
        connected.and_then(|client| work(kept.insert(client))).map_err(|error| self.failed(&error))
    }

    pub(super) fn error(&self, error: impl Into<lattice_store::Error>) -> Error {
        at(Path::new(&self.database.to_string()))(error)
    }

    fn failed(&self, error: &postgres::Error) -> Error {
        // The server's details could quote a record.
        let reason = match (error.as_db_error(), error.source()) {
            (Some(said), _) => safe_text::printable(said.message()),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        };
        match error.code() {
            Some(&SqlState::LOCK_NOT_AVAILABLE) => self.error(ErrorKind::InUse),
            Some(&SqlState::DISK_FULL) => self.error(io::Error::new(StorageFull, reason)),
            _ => self.error(io::Error::other(reason)),
        }
    }
}
