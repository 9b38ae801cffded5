//! The SQLite file that holds the log.

use std::io::{self, ErrorKind::StorageFull};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lattice_wire::DecodeError;
use rusqlite::{Connection, ErrorCode, params};

use super::at;
use crate::{Cosignature, Error, Hash, PIECE_LEN, VerifyingKey, merkle};

/// "LWBB", in the file's header.
const APPLICATION_ID: u32 = 0x4c57_4242;
const VERSION: u32 = 1;
const SCHEMA: &str = include_str!("schema.sql");

/// A record, and what the board knew when it took it.
pub(super) struct StoredRecord {
    pub(super) position: u64,
    pub(super) id: Hash,
    pub(super) leaf: Hash,
    pub(super) time: u64,
    pub(super) file: Option<String>,
    pub(super) mark: Option<String>,
    pub(super) bytes: Vec<u8>,
}

pub(super) struct Database {
    pub(super) connection: Connection,
    path: PathBuf,
}

impl Database {
    /// Opens the file, and sets it up for the board with this key if it is new.
    pub(super) fn open(path: &Path, key: &VerifyingKey) -> Result<Self, Error> {
        // SQLite would read a relative path that starts with `file:` as a URI.
        let connection = Connection::open(Path::new(".").join(path));
        let connection = connection.map_err(|error| storage(path, &error))?;
        let database = Self { connection, path: path.to_owned() };
        let found = database.run(|connection| {
            connection.busy_timeout(Duration::from_secs(10))?;
            connection.query_row(
                "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version",
                [],
                |row| <(i64, i64, i64)>::try_from(row),
            )
        })?;
        let is_new = found == (0, 0, 0);
        if !is_new && found.0 != i64::from(APPLICATION_ID) {
            return Err(database.damaged("it is not a board's database"));
        } else if !is_new && found.1 != i64::from(VERSION) {
            let reason = format!("it has version {}, but this release reads {VERSION}", found.1);
            return Err(database.damaged(reason));
        }
        database.run(|connection| {
            connection.execute_batch(
                "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                 PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 16777216;",
            )?;
            if is_new { create(connection, key) } else { Ok(()) }
        })?;
        Ok(database)
    }

    /// The key, the root and the clock that the last commit left.
    pub(super) fn last_commit(&self) -> Result<(Vec<u8>, Hash, u64), Error> {
        let sql = "SELECT key, root, clock FROM board";
        self.run(|connection| connection.query_row(sql, [], |row| row.try_into()))
    }

    /// Shows every record in order, one at a time.
    pub(super) fn replay(
        &self,
        mut visit: impl FnMut(StoredRecord) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let failed = |error| storage(&self.path, &error);
        let sql = "SELECT position, id, leaf, time, file, mark, bytes FROM records ORDER BY 1";
        let mut query = self.connection.prepare(sql).map_err(failed)?;
        let rows = query.query_map([], |row| {
            let (position, id, leaf, time, file, mark, bytes) = row.try_into()?;
            Ok(StoredRecord { position, id, leaf, time, file, mark, bytes })
        });
        rows.map_err(failed)?.try_for_each(|row| visit(row.map_err(failed)?))
    }

    /// Makes these records, the root after them and the clock durable, all or none.
    pub(super) fn commit(
        &self,
        rows: &[StoredRecord],
        root: &Hash,
        clock: u64,
    ) -> Result<(), Error> {
        self.run(|connection| {
            let transaction = connection.unchecked_transaction()?;
            // A commit that reported an error may have gone through, and is then repeated.
            let sql = "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)";
            let mut insert = connection.prepare(sql)?;
            for StoredRecord { position, id, leaf, time, file, mark, bytes } in rows {
                insert.execute(params![position, id, leaf, time, file, mark, bytes])?;
            }
            connection.execute("UPDATE board SET root = ?, clock = ?", params![root, clock])?;
            transaction.commit()
        })
    }

    pub(super) fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        self.run(|connection| {
            let sql = "SELECT bytes FROM records
                       WHERE position >= ? AND position < ? ORDER BY position";
            let mut query = connection.prepare(sql)?;
            let mut rows = query.query([positions.start, positions.end])?;
            let (mut records, mut total) = (Vec::new(), 0);
            while total < PIECE_LEN
                && let Some(row) = rows.next()?
            {
                let record: Vec<u8> = row.get(0)?;
                total += size_of::<u32>() + record.len();
                records.push(record);
            }
            Ok(records)
        })
    }

    pub(super) fn add_cosignature(
        &self,
        mark: &str,
        signer: u32,
        line: &Cosignature,
    ) -> Result<(), Error> {
        let sql = "INSERT OR IGNORE INTO cosignatures VALUES (?, ?, ?)";
        self.run(|connection| connection.execute(sql, params![mark, signer, line.to_string()]))?;
        Ok(())
    }

    pub(super) fn cosignatures(&self, mark: &str) -> Result<Vec<Cosignature>, Error> {
        let lines: Vec<String> = self.run(|connection| {
            let sql = "SELECT line FROM cosignatures WHERE mark = ? ORDER BY signer";
            connection.prepare(sql)?.query_map([mark], |row| row.get(0))?.collect()
        })?;
        let parse = |line: &String| line.parse().map_err(|_| self.damaged("a line is malformed"));
        lines.iter().map(parse).collect()
    }

    pub(super) fn damaged(&self, reason: impl Into<String>) -> Error {
        at(&self.path)(DecodeError::invalid(reason.into()))
    }

    fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        work(&self.connection).map_err(|error| storage(&self.path, &error))
    }
}

fn create(connection: &Connection, key: &VerifyingKey) -> rusqlite::Result<()> {
    let transaction = connection.unchecked_transaction()?;
    connection.execute_batch(SCHEMA)?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", VERSION)?;
    let empty = params![key.as_raw(), merkle::root(&[])];
    connection.execute("INSERT INTO board VALUES (?, ?, 0)", empty)?;
    transaction.commit()
}

fn storage(path: &Path, error: &rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => at(path)(io::Error::new(StorageFull, "the disk is full")),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
            at(path)(DecodeError::invalid(format!("the database is damaged: {error}")))
        }
        Some(_) => at(path)(io::Error::other(error.to_string())),
    }
}
