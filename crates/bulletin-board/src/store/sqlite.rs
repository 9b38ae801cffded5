//! The SQLite file that holds a log.

use std::io::{self, ErrorKind::StorageFull};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lattice_wire::DecodeError;
use rusqlite::{Connection, ErrorCode, params};

use super::{Commit, Notes, Row, Saved, Store, Visit};
use crate::store::{at, lock};
use crate::{Error, Hash, PIECE_LEN, VerifyingKey, merkle};

/// "LWBB", in the file's header.
const APPLICATION_ID: u32 = 0x4c57_4242;
const NEWEST_VERSION: i64 = 2;
const SCHEMA: &str = include_str!("sqlite.sql");
/// The first note makes a file version 2. So a log without mirrors stays version 1.
const VERSION_2: &str = "CREATE TABLE notes (
    name TEXT PRIMARY KEY,  -- a mark, or a word in capitals
    note TEXT NOT NULL      -- mostly a checkpoint with its mirrors' lines
) STRICT;
PRAGMA user_version = 2;";

pub(crate) struct Sqlite {
    writer: Arc<Mutex<Connection>>,
    reader: Mutex<Connection>,
    path: PathBuf,
}

impl Sqlite {
    /// Opens the file, and sets it up for the holder of this key if it is new.
    pub(crate) fn open(path: &Path, key: &VerifyingKey) -> Result<Self, Error> {
        let (writer, reader) = (Arc::new(connect(path, key)?.into()), connect(path, key)?.into());
        Ok(Self { writer, reader, path: path.to_owned() })
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        work(&*lock(&self.reader)?).map_err(|error| storage(&self.path, &error))
    }

    fn write(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<(), Error> {
        let mut writer = lock(&self.writer)?;
        let written = writer.transaction().and_then(|it| work(&it).and_then(|()| it.commit()));
        written.map_err(|error| storage(&self.path, &error))
    }

    /// Sets the most pages that the file may have.
    #[cfg(test)]
    pub(crate) fn limiter(&self) -> impl Fn(u32) + use<> {
        let writer = self.writer.clone();
        move |pages| writer.lock().unwrap().pragma_update(None, "max_page_count", pages).unwrap()
    }
}

impl Store for Sqlite {
    fn saved(&self) -> Result<Saved, Error> {
        self.read(|connection| {
            let sql =
                "SELECT key, (SELECT coalesce(max(position) + 1, 0) FROM records), root, clock
                       FROM board";
            let (key, size, root, clock) = connection.query_row(sql, [], |row| row.try_into())?;
            let mut notes = Notes::new();
            if has_notes(connection)? {
                let mut query = connection.prepare("SELECT name, note FROM notes")?;
                let rows = query.query_map([], |row| <(String, String)>::try_from(row))?;
                notes = rows.collect::<Result<_, _>>()?;
            }
            let mut query = connection.prepare("SELECT mark, signer, line FROM cosignatures")?;
            let cosignatures = query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>();
            Ok(Saved { key, size, root, clock, notes, cosignatures: cosignatures? })
        })
    }

    fn replay(
        &self,
        positions: Range<u64>,
        _: fn(&[u8]) -> usize,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let (reader, failed) = (lock(&self.reader)?, |error| storage(&self.path, &error));
        let sql = "SELECT position, id, leaf, time, file, mark, length(bytes), bytes FROM records
                   WHERE position >= ? AND position < ? ORDER BY 1";
        let mut query = reader.prepare(sql).map_err(failed)?;
        let rows = query.query_map([positions.start, positions.end], |row| {
            let (position, id, leaf, time, file, mark, length, bytes) = row.try_into()?;
            Ok(Row { position, id, leaf, time, file, mark, length, bytes })
        });
        rows.map_err(failed)?.try_for_each(|row| visit(row.map_err(failed)?))
    }

    fn commit(&self, Commit { rows, size, root, clock, notes }: &Commit<'_>) -> Result<(), Error> {
        self.write(|connection| {
            let sql = "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)";
            let mut insert = connection.prepare(sql)?;
            for row in *rows {
                let Row { position, id, leaf, time, file, mark, bytes, .. } = &**row;
                insert.execute(params![position, id, leaf, time, file, mark, bytes])?;
            }
            // They can only be of a longer commit that reported an error.
            connection.execute("DELETE FROM records WHERE position >= ?", [size])?;
            if !notes.is_empty() && !has_notes(connection)? {
                connection.execute_batch(VERSION_2)?;
            }
            for note in *notes {
                connection.execute("REPLACE INTO notes VALUES (?, ?)", note)?;
            }
            connection.execute("UPDATE board SET root = ?, clock = ?", params![root, clock])?;
            Ok(())
        })
    }

    fn truncate(&self, size: u64, root: &Hash) -> Result<(), Error> {
        self.write(|connection| {
            connection.execute("DELETE FROM records WHERE position >= ?", [size])?;
            connection.execute("UPDATE board SET root = ?", [root]).map(drop)
        })
    }

    fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        self.read(|connection| {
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

    fn add_cosignature(&self, mark: &str, signer: u32, line: &str) -> Result<(), Error> {
        let sql = "INSERT OR IGNORE INTO cosignatures VALUES (?, ?, ?)";
        self.write(|connection| connection.execute(sql, params![mark, signer, line]).map(drop))
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn damaged(&self, reason: &str) -> Error {
        at(&self.path)(DecodeError::invalid(reason.to_owned()))
    }
}

fn has_notes(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("SELECT user_version > 1 FROM pragma_user_version", [], |row| row.get(0))
}

fn connect(path: &Path, key: &VerifyingKey) -> Result<Connection, Error> {
    let failed = |error| storage(path, &error);
    // SQLite would read a relative path that starts with `file:` as a URI.
    let connection = Connection::open(Path::new(".").join(path)).map_err(failed)?;
    connection.busy_timeout(Duration::from_secs(10)).map_err(failed)?;
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let found = connection.query_row(sql, [], |row| <(i64, i64, i64)>::try_from(row));
    let found = found.map_err(failed)?;
    let is_new = found == (0, 0, 0);
    if !is_new && found.0 != i64::from(APPLICATION_ID) {
        return Err(at(path)(DecodeError::invalid("it is not a board's database")));
    } else if !is_new && !(1..=NEWEST_VERSION).contains(&found.1) {
        let reason =
            format!("it has version {}, but this release reads 1 to {NEWEST_VERSION}", found.1);
        return Err(at(path)(DecodeError::invalid(reason)));
    }
    let settings = "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                    PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 16777216;";
    connection.execute_batch(settings).map_err(failed)?;
    if is_new {
        create(&connection, key).map_err(failed)?;
    }
    Ok(connection)
}

fn create(connection: &Connection, key: &VerifyingKey) -> rusqlite::Result<()> {
    let transaction = connection.unchecked_transaction()?;
    connection.execute_batch(SCHEMA)?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", 1)?;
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
