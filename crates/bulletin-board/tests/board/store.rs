//! What a board keeps, and what it refuses to open.

use std::collections::HashSet;
use std::{fs, thread};

use bulletin_board::merkle::{leaf_hash, verify_inclusion};
use bulletin_board::*;
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use tempfile::TempDir;

use crate::notices::*;

fn database(directory: &TempDir) -> Connection {
    Connection::open(directory.path().join("board.sqlite")).unwrap()
}

#[test]
fn concurrent_posts_each_get_one_place_and_a_receipt() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    // Every record is posted by two threads.
    let author = |thread: usize| -> Vec<_> {
        let texts = (0..20).map(|at| format!("{} {at}", thread / 2));
        texts.map(|text| (post(&board, &text), text)).collect()
    };
    let receipts: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..16).map(|at| scope.spawn(move || author(at))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    drop(board);

    let board = open(&directory, 1);
    let records = all_records(&board);
    assert_eq!((records.len(), HashSet::<_>::from_iter(&records).len()), (160, 160));
    assert_eq!(receipts.iter().filter(|(posted, _)| posted.repeated).count(), 160);
    for (Posted { position, proof, checkpoint, .. }, text) in receipts {
        assert_eq!(records[position as usize], text.as_bytes());
        let Statement { size, root, .. } = checkpoint.statement;
        assert!(verify_inclusion(&leaf_hash(text.as_bytes()), position, size, &proof, &root));
        board.checkpoint_after(&checkpoint, &key(0).verifying_key()).unwrap();
    }
}

#[test]
fn the_rules_see_past_roots() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    let root = hex::encode(post(&board, "a").checkpoint.statement.root);
    post(&board, "b");
    assert_eq!(cause(board.append(format!("after 2 {root}").into())), rule("root"));
    assert_eq!(cause(board.append(format!("after 9 {root}").into())), rule("root"));
    assert_eq!(post(&board, &format!("after 1 {root}")).position, 2);
}

#[test]
fn checkpoints_never_go_back_in_time_but_the_rules_clock_may() {
    let directory = TempDir::new().unwrap();
    assert_eq!(cause(open(&directory, 100).append("from 200".into())), rule("early"));
    post(&open(&directory, 100), "a");
    // This checkpoint is signed without a post, and its time must last all the same.
    assert_eq!(head(&open(&directory, 200)).board.time, 200);
    assert_eq!(cause(open(&directory, 50).append("from 200".into())), rule("early"));
    assert_eq!(post(&open(&directory, 50), "from 50").checkpoint.board.time, 200);
}

#[test]
fn marks_and_their_cosignatures_last() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 100);
    let statement = post(&board, "mark noon").checkpoint.statement;
    post(&board, "later");
    assert_eq!(cause(board.append("mark noon again".into())), rule("name"));
    let line = |witness| statement.sign("witness", &key(witness), 0);
    let (first, second) = (line(1), line(2));
    for line in [&second, &first, &line(2)] {
        board.cosign("noon", line).unwrap();
    }
    assert_eq!(cause(board.cosign("noon", &line(3))), rule("stranger"));
    assert_eq!(cause(board.cosign("dusk", &first)), Cause::NotFound);
    drop(board);

    let marked = open(&directory, 200).marked("noon").unwrap().unwrap();
    assert!(marked.is_from(&key(0).verifying_key()));
    // With the time of the restart, it would say that the log has since been cut short.
    assert_eq!((marked.statement, marked.board.time), (statement, 100));
    assert_eq!(marked.cosignatures, [first, second]);
}

#[test]
fn a_directory_serves_one_board_with_one_key() {
    let directory = TempDir::new().unwrap();
    let board = open(&directory, 1);
    assert!(try_open(&directory, 1).unwrap_err().to_string().contains("in use"));
    drop(board);
    let error = Board::open(&directory, key(1), Notices, || 1).unwrap_err();
    assert!(error.to_string().contains("another key"), "{error}");
}

#[test]
fn a_damaged_or_lost_log_is_never_signed_again() {
    let damaged = |damage: &dyn Fn(&TempDir)| {
        let directory = TempDir::new().unwrap();
        let board = open(&directory, 1);
        let empty = format!("file empty 0 1 {}", hex::encode(merkle::root(&[])));
        for text in ["a", "b", &empty] {
            post(&board, text);
        }
        drop(board);
        damage(&directory);
        try_open(&directory, 2).unwrap_err().to_string()
    };
    for (sql, expected) in [
        ("UPDATE records SET bytes = x'00' WHERE position = 1", "record 2 is damaged"),
        ("DELETE FROM records WHERE position = 0", "record 1 is damaged or lost"),
        ("DELETE FROM records WHERE position = 2", "do not match its root"),
        ("UPDATE records SET file = '../board.sqlite'", "record 1 is damaged"),
        ("UPDATE records SET file = 'other'", "record 1 names another file"),
        ("UPDATE records SET id = x'00'", "the database is damaged"),
        ("PRAGMA user_version = 3", "it has version 3"),
        ("PRAGMA application_id = 7", "not a board's database"),
    ] {
        let error = damaged(&|directory| database(directory).execute_batch(sql).unwrap());
        assert!(error.contains("board.sqlite: ") && error.contains(expected), "{sql}: {error}");
    }
    for (bytes, expected) in [(&[][..], "the log is lost"), (&[7; 9000], "is damaged")] {
        let error = damaged(&|it| fs::write(it.path().join("board.sqlite"), bytes).unwrap());
        assert!(error.contains(expected), "{error}");
    }
    let error = damaged(&|it| fs::remove_file(it.path().join("board.sqlite")).unwrap());
    assert!(error.ends_with("board.sqlite: no such file or directory"), "{error}");
}

#[test]
fn after_a_panic_in_the_rules_the_board_refuses_everything() {
    let directory = TempDir::new().unwrap();
    let (_server, client) = serve(open(&directory, 1), Limits::default());
    assert_eq!(cause(client.append(b"panic")), Cause::Broken);
    assert_eq!(cause(client.append(b"a")), Cause::Broken);
}

/// The database as SQL.
fn dump(database: &Connection) -> String {
    let column = |sql: &str| -> Vec<String> {
        let mut query = database.prepare(sql).unwrap();
        let width = query.column_count();
        let literal = |value: ValueRef<'_>| match value {
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Text(text) if width == 1 => String::from_utf8_lossy(text).into(),
            ValueRef::Text(text) => format!("'{}'", String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => format!("x'{}'", hex::encode(bytes)),
            _ => "NULL".to_owned(),
        };
        let rows = query.query_map([], |row| {
            Ok(Vec::from_iter((0..width).map(|at| literal(row.get_ref_unwrap(at)))).join(", "))
        });
        rows.unwrap().map(Result::unwrap).collect()
    };
    let pragma = |name| format!("PRAGMA {name} = {}", column(&format!("PRAGMA {name}"))[0]);
    let mut statements = vec![pragma("application_id"), pragma("user_version")];
    statements.extend(column("SELECT sql FROM sqlite_schema WHERE type = 'table'"));
    for table in ["board", "records"] {
        let rows = column(&format!("SELECT * FROM {table}"));
        statements.extend(rows.iter().map(|row| format!("INSERT INTO {table} VALUES ({row})")));
    }
    statements.join(";\n") + ";\n"
}

#[test]
fn version_1_of_the_database_stays_as_it_is() {
    let golden = include_str!("golden/board-v1.sql");
    let (written, restored) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let board = open(&written, 100);
    post(&board, "a");
    let expected = post(&board, "mark noon").checkpoint.statement;
    let found = dump(&database(&written));
    assert!(found == golden, "the format has changed to\n{found}");

    database(&restored).execute_batch(golden).unwrap();
    assert_eq!(open(&restored, 200).marked("noon").unwrap().unwrap().statement, expected);
}
