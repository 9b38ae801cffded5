//! The PostgreSQL tables that hold a log, for one writer and any number of readers.

mod database;
mod link;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use database::Database;
use lattice_wire::DecodeError;
use link::Link;
use postgres::types::{ToSql, Type};
use postgres::{Client, Transaction};

use super::{Commit, Row, Saved, Store, Visit};
use crate::{Error, Hash, PIECE_LEN, PREFIX_LEN, VerifyingKey, merkle};

const VERSION: i32 = 1;
const SCHEMA: &str = include_str!("schema.sql");
const READERS: usize = 4;
const ROWS_PER_QUERY: u64 = 4096;

type Values<'a> = &'a [(&'a (dyn ToSql + Sync), Type)];
type Queried<T> = Result<T, postgres::Error>;

pub(crate) struct Postgres {
    writer: Link,
    readers: [Link; READERS],
    turn: AtomicUsize,
}

impl Postgres {
    /// With a key it becomes the one writer, and makes the tables if they are missing and `may_begin`.
    pub(crate) fn open(
        database: &Database,
        writer: Option<&VerifyingKey>,
        may_begin: bool,
    ) -> Result<Self, Error> {
        let readers = std::array::from_fn(|_| Link::new(database, false));
        let store = Self { writer: Link::new(database, true), readers, turn: 0.into() };
        let link = if writer.is_some() { &store.writer } else { store.reader() };
        let version = link.run(|client| {
            if client.query_one("SELECT to_regclass('board') IS NULL", &[])?.try_get(0)? {
                let Some(key) = writer.filter(|_| may_begin) else { return Ok(None) };
                create(client, key)?;
            }
            client.query_one("SELECT version FROM board", &[])?.try_get(0)
        })?;
        match version {
            Some(VERSION) => Ok(store),
            Some(other) => {
                Err(store.damaged(&format!("it has version {other}, but this release reads 1")))
            }
            None if writer.is_some() => Err(store.damaged("it is empty, so the log is lost")),
            None => Err(store.damaged("it holds no log")),
        }
    }

    fn reader(&self) -> &Link {
        &self.readers[self.turn.fetch_add(1, Ordering::Relaxed) % READERS]
    }

    /// Rows with only their prefixes.
    fn page(&self, positions: Range<u64>) -> Result<Vec<Row>, Error> {
        let sql = "SELECT position, id, leaf, time, file, mark, length, prefix FROM records
                   WHERE position >= $1 AND position < $2 ORDER BY position";
        let bounds = (positions.start as i64, positions.end as i64);
        let found = self.reader().run(|client| client.query(sql, &[&bounds.0, &bounds.1]))?;
        let read = |row: &postgres::Row| {
            Some(Row {
                position: number(row, 0)?,
                id: hash(row, 1)?,
                leaf: hash(row, 2)?,
                time: number(row, 3)?,
                file: row.try_get(4).ok()?,
                mark: row.try_get(5).ok()?,
                length: number(row, 6)?,
                bytes: row.try_get(7).ok()?,
            })
        };
        found.iter().map(|row| read(row).ok_or_else(|| self.damaged("a row is damaged"))).collect()
    }
}

impl Store for Postgres {
    fn saved(&self) -> Result<Saved, Error> {
        // In this order, each part covers what those before it speak of.
        let (lines, notes, board) = self.reader().run(|client| {
            let lines = client.query_typed("SELECT mark, signer, line FROM cosignatures", &[])?;
            let notes = client.query_typed("SELECT name, note FROM notes", &[])?;
            let board = client.query_typed_one("SELECT key, size, root, clock FROM board", &[])?;
            Ok((lines, notes, board))
        })?;
        let text = |row: &postgres::Row, at| row.try_get::<usize, String>(at).ok();
        let read = || {
            let line = |row| Some((text(row, 0)?, number(row, 1)?, text(row, 2)?));
            Some(Saved {
                key: board.try_get(0).ok()?,
                size: number(&board, 1)?,
                root: hash(&board, 2)?,
                clock: number(&board, 3)?,
                notes: notes
                    .iter()
                    .map(|it| text(it, 0).zip(text(it, 1)))
                    .collect::<Option<_>>()?,
                cosignatures: lines.iter().map(line).collect::<Option<_>>()?,
            })
        };
        read().ok_or_else(|| self.damaged("a row is damaged"))
    }

    fn replay(
        &self,
        positions: Range<u64>,
        needed_len: fn(&[u8]) -> usize,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let needs_more = |row: &Row| {
            row.length > row.bytes.len()
                && (row.file.is_some() || needed_len(&row.bytes) > row.bytes.len())
        };
        for start in positions.clone().step_by(ROWS_PER_QUERY as usize) {
            let mut rows = self.page(start..positions.end.min(start + ROWS_PER_QUERY))?.into_iter();
            while let Some(first) = rows.as_slice().first() {
                let run = rows.as_slice().iter().take_while(|row| needs_more(row)).count() as u64;
                if run == 0 {
                    rows.by_ref().take(1).try_for_each(&mut *visit)?;
                    continue;
                }
                let whole = self.records(first.position..first.position + run)?;
                if whole.is_empty() {
                    return Err(self.damaged("records are lost"));
                }
                for (bytes, row) in whole.into_iter().zip(&mut rows) {
                    visit(Row { length: bytes.len(), bytes, ..row })?;
                }
            }
        }
        Ok(())
    }

    fn commit(&self, commit: &Commit<'_>) -> Result<(), Error> {
        let is_taken = self.writer.run(|client| {
            let mut transaction = client.transaction()?;
            if !write(&mut transaction, commit)? {
                return Ok(false);
            }
            transaction.commit().map(|()| true)
        })?;
        let reason = "another process has changed the log, so this one must be restarted";
        is_taken.then_some(()).ok_or_else(|| self.writer.error(std::io::Error::other(reason)))
    }

    fn truncate(&self, size: u64, root: &Hash) -> Result<(), Error> {
        let sql = "WITH dropped AS (DELETE FROM records WHERE position >= $1)
                   UPDATE board SET size = $1, root = $2";
        self.writer.run(|client| client.execute(sql, &[&(size as i64), &&root[..]]).map(drop))
    }

    fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        // The server reads the bytes only of the rows that it sends.
        let sql = "SELECT bytes FROM (
                       SELECT position, bytes,
                           sum(length + 4) OVER (ORDER BY position) - length - 4 AS before
                       FROM records WHERE position >= $1 AND position < $2
                   ) AS page WHERE before < $3 ORDER BY position";
        let end = positions.end.min(positions.start + ROWS_PER_QUERY / 4);
        let [start, end, limit] = [positions.start, end, PIECE_LEN as u64].map(|it| it as i64);
        self.reader().run(|client| {
            let values: Values<'_> =
                &[(&start, Type::INT8), (&end, Type::INT8), (&limit, Type::INT8)];
            client.query_typed(sql, values)?.iter().map(|row| row.try_get(0)).collect()
        })
    }

    fn add_cosignature(&self, mark: &str, signer: u32, line: &str) -> Result<(), Error> {
        let sql = "INSERT INTO cosignatures VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.writer.run(|client| client.execute(sql, &[&mark, &i64::from(signer), &line]).map(drop))
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn damaged(&self, reason: &str) -> Error {
        self.writer.error(DecodeError::invalid(reason.to_owned()))
    }
}

fn create(client: &mut Client, key: &VerifyingKey) -> Queried<()> {
    let mut transaction = client.transaction()?;
    transaction.batch_execute(SCHEMA)?;
    let sql = "INSERT INTO board VALUES ($1, $2, 0, $3, 0)";
    transaction.execute(sql, &[&VERSION, &key.as_raw(), &&merkle::root(&[])[..]])?;
    transaction.commit()
}

/// False if the tables hold anything but this writer's log. Some of the rows may be there, from a
/// commit whose answer was lost.
fn write(transaction: &mut Transaction<'_>, commit: &Commit<'_>) -> Queried<bool> {
    let Commit { rows, size, root, clock, notes } = commit;
    let (size, clock, root) = (*size as i64, *clock as i64, &root[..]);
    let first = size - rows.len() as i64;
    let sql = "UPDATE board SET size = $2, root = $3, clock = greatest(clock, $4)
               WHERE size >= $1 AND (size < $2 OR (size = $2 AND root = $3))";
    let values: Values<'_> =
        &[(&first, Type::INT8), (&size, Type::INT8), (&root, Type::BYTEA), (&clock, Type::INT8)];
    if transaction.execute_typed(sql, values)? != 1 {
        return Ok(false);
    }
    if !rows.is_empty() {
        let numbers = |of: fn(&Row) -> u64| Vec::from_iter(rows.iter().map(|row| of(row) as i64));
        let bytes = |of: fn(&Row) -> &[u8]| Vec::from_iter(rows.iter().map(|row| of(row)));
        let texts = |of: fn(&Row) -> Option<&str>| Vec::from_iter(rows.iter().map(|row| of(row)));
        let sql = "INSERT INTO records SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)
                   ON CONFLICT (position) DO UPDATE SET time = records.time
                   WHERE records.leaf = excluded.leaf";
        let written = transaction.execute_typed(
            sql,
            &[
                (&numbers(|row| row.position), Type::INT8_ARRAY),
                (&bytes(|row| &row.id), Type::BYTEA_ARRAY),
                (&bytes(|row| &row.leaf), Type::BYTEA_ARRAY),
                (&numbers(|row| row.time), Type::INT8_ARRAY),
                (&texts(|row| row.file.as_deref()), Type::TEXT_ARRAY),
                (&texts(|row| row.mark.as_deref()), Type::TEXT_ARRAY),
                (&numbers(|row| row.length as u64), Type::INT8_ARRAY),
                (&bytes(|row| &row.bytes[..row.length.min(PREFIX_LEN)]), Type::BYTEA_ARRAY),
                (&bytes(|row| &row.bytes), Type::BYTEA_ARRAY),
            ],
        )?;
        if written != rows.len() as u64 {
            return Ok(false);
        }
    }
    if !notes.is_empty() {
        let sql = "INSERT INTO notes SELECT * FROM unnest($1, $2)
                   ON CONFLICT (name) DO UPDATE SET note = excluded.note";
        let (names, texts): (Vec<_>, Vec<_>) = notes.iter().unzip();
        transaction
            .execute_typed(sql, &[(&names, Type::TEXT_ARRAY), (&texts, Type::TEXT_ARRAY)])?;
    }
    Ok(true)
}

fn number<T: TryFrom<i64>>(row: &postgres::Row, at: usize) -> Option<T> {
    row.try_get::<_, i64>(at).ok()?.try_into().ok()
}

fn hash(row: &postgres::Row, at: usize) -> Option<Hash> {
    row.try_get::<_, &[u8]>(at).ok()?.try_into().ok()
}
