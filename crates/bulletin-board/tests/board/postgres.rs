//! What only a log in PostgreSQL does. `cargo xtask test-services` starts the servers.

use std::thread;

use bulletin_board::*;
use lattice_store::rand_core::Rng;
use postgres::NoTls;

use crate::mirrors::{post, post_file};
use crate::notices::{all_records, cause, head, key};
use crate::sites::*;

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

/// An empty schema, by its URL.
struct Schema {
    name: String,
    url: String,
}

impl Schema {
    fn new() -> Self {
        let name = format!("test_{:x}", lattice_store::system_rng().next_u64());
        let server = variable("LATTICE_TEST_DATABASE");
        let joint = if server.contains('?') { '&' } else { '?' };
        let url = format!("{server}{joint}options=-csearch_path%3D{name}&application_name={name}");
        let schema = Self { name, url };
        schema.run(&format!("CREATE SCHEMA {}", schema.name));
        schema
    }

    fn run(&self, sql: &str) {
        postgres::Client::connect(&self.url, NoTls).unwrap().batch_execute(sql).unwrap();
    }

    /// Ends the connections that this test's boards have made.
    fn cut(&self) {
        self.run(&format!(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
             WHERE application_name = '{}' AND pid <> pg_backend_pid()",
            self.name
        ));
    }

    fn storage(&self) -> Storage {
        let mut storage = Storage::default();
        storage.database = Some(Database::new(&self.url).unwrap());
        storage.files = Some(self.files());
        storage
    }

    fn files(&self) -> FileStore {
        let url = format!("{}/{}", variable("LATTICE_TEST_FILES"), self.name);
        FileStore::new(S3Files::open(&url).unwrap())
    }

    fn site(&self) -> Site {
        Site { storage: self.storage(), ..Site::new(Storage::default) }
    }
}

pub(crate) fn storage() -> Storage {
    Schema::new().storage()
}

#[test]
#[ignore = "needs `cargo xtask test-services`"]
fn services_take_one_writer_and_fence_a_stale_one() {
    let (schema, none) = (Schema::new(), Mirrors(Vec::new()));
    let sites = [schema.site(), schema.site()];
    let opened = thread::scope(|scope| {
        let threads = sites.each_ref().map(|site| scope.spawn(|| none.try_open(site, &[])));
        threads.map(|thread| thread.join().unwrap())
    });
    let loser = &sites[usize::from(opened[0].is_ok())];
    let ([Ok(stale), Err(error)] | [Err(error), Ok(stale)]) = opened else { panic!() };
    assert!(error.to_string().contains("in use by another process"), "{error}");
    post(&stale, "a");
    schema.cut();
    post(&stale, "after a lost connection");

    schema.cut();
    let board = none.open(loser);
    let receipt = post(&board, "b");
    let refusal = || stale.append("c".into()).unwrap_err().to_string();
    assert!(refusal().contains("in use by another process"));
    drop(board);
    assert!(refusal().contains("another process has changed the log"));
    assert_eq!(head(&stale).statement.size, 2);
    drop(stale);
    let board = none.open(loser);
    none.assert_honoured(&board, &receipt);
    assert_eq!(all_records(&board).len(), 3);
}

#[test]
#[ignore = "needs `cargo xtask test-services`"]
fn services_let_a_reader_follow_what_is_held() {
    for count in [0, 1] {
        let (schema, mut mirrors) = (Schema::new(), Mirrors::new(count, Storage::default));
        let (database, site) = (Database::new(&schema.url).unwrap(), schema.site());
        let follow = || Board::follow(&database, schema.files(), |_| Mirrored(count));
        assert!(follow().unwrap_err().to_string().ends_with("it holds no log"));
        let (board, reader) = (mirrors.open(&site), follow().unwrap());
        post_file(&board, "roll");
        schema.cut();
        let receipt = post(&board, "mark noon");
        let line = receipt.checkpoint.statement.sign("witness", &key(1), 0);
        board.cosign("noon", &line).unwrap();
        eventually(|| reader.marked("noon").unwrap().filter(|it| it.cosignatures.contains(&line)));
        assert_eq!(reader.read_file("roll", 0..4).unwrap(), b"roll");
        assert_eq!(reader.ask("echo").unwrap().unwrap(), "echo");
        assert_eq!(cause(reader.append("a".into())), Cause::ReadOnly);
        if let Some(mirror) = mirrors.0.first_mut() {
            mirror.stop();
            assert_eq!(cause(board.append("unheld".into())), Cause::Unmirrored);
        }
        for reader in [reader, follow().unwrap(), site.read(count)] {
            assert_eq!((head(&reader), all_records(&reader).len()), (head(&board), 2));
        }
    }
}

#[test]
#[ignore = "needs `cargo xtask test-services`"]
fn services_restart_without_the_bytes_that_the_rules_do_not_need_and_refuse_damage() {
    let none = Mirrors(Vec::new());
    let reopened = |sql: &str| {
        let schema = Schema::new();
        let site = schema.site();
        let board = none.open(&site);
        ["long", "text"].iter().for_each(|word| _ = post(&board, &word.repeat(100)));
        drop(board);
        schema.run(sql);
        none.try_open(&site, &[]).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(reopened("UPDATE records SET bytes = '' WHERE position = 0"), Ok(()));
    for (sql, expected) in [
        ("UPDATE records SET bytes = '' WHERE position = 1", "record 2 is damaged"),
        ("UPDATE records SET leaf = id || '\\x00'", "a row is damaged"),
        ("UPDATE records SET leaf = sha256('') WHERE position = 0", "do not match its root"),
        ("DELETE FROM records WHERE position = 1", "record 2 is damaged or lost"),
        ("UPDATE board SET version = 2", "it has version 2"),
        ("UPDATE board SET key = ''", "another key"),
        ("DROP TABLE board, records, notes, cosignatures", "the log is lost"),
    ] {
        let error = reopened(sql).unwrap_err();
        assert!(error.starts_with("postgres://") && error.contains(expected), "{sql}: {error}");
        assert!(!error.contains('@'), "{error}");
    }
}

#[test]
#[ignore = "needs `cargo xtask test-services`"]
fn services_refuse_a_wrong_password_and_a_server_without_the_tls_that_is_asked_for() {
    let (schema, none) = (Schema::new(), Mirrors(Vec::new()));
    let mut wrong = Database::new(&schema.url).unwrap();
    wrong.set_password(b"hush");
    let tls = Database::new(&format!("{}&sslmode=require", schema.url)).unwrap();
    for (database, expected) in [(wrong, "password authentication failed"), (tls, "TLS")] {
        let mut site = schema.site();
        site.storage.database = Some(database);
        let error = none.try_open(&site, &[]).unwrap_err().to_string();
        assert!(error.contains(expected) && !error.contains("hush"), "{error}");
    }
}

#[test]
#[ignore = "needs `cargo xtask test-services`"]
fn services_open_version_1_of_the_tables() {
    let schema = Schema::new();
    schema.run(include_str!("golden/postgres-v1.sql"));
    let site = schema.site();
    let board = site.read(1);
    assert!(Mirrors::new(1, Storage::default).hold(&board.marked("noon").unwrap().unwrap()));
    assert_eq!(all_records(&board)[2], b"a");
}

#[test]
#[ignore = "needs `cargo xtask test-services`"]
fn services_show_all_that_a_restore_adds_to_an_old_database() {
    let (schema, none) = (Schema::new(), Mirrors(Vec::new()));
    let (old, source) = (schema.site(), Site::new(Storage::default));
    post(&none.open(&old), "a");
    let board = none.open(&source);
    let receipts = ["a", "mark noon", "b"].map(|text| post(&board, text));
    drop(old.restore(0, &[&*board.into_replica()]).unwrap());
    let database = Database::new(&schema.url).unwrap();
    for reader in [old.read(0), Board::follow(&database, schema.files(), |_| Mirrored(0)).unwrap()]
    {
        none.assert_honoured(&reader, &receipts[2]);
        assert!(reader.marked("noon").unwrap().is_some());
    }
}
