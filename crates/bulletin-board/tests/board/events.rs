//! What an operator is told.

use crate::notices::{open, serve};

#[test]
fn posts_and_refusals_are_reported_and_records_are_not() {
    // The subscriber is global, so it hears the other tests too.
    let log = tempfile::NamedTempFile::new().unwrap();
    let file = std::sync::Mutex::new(log.reopen().unwrap());
    tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_writer(file).init();
    tracing::callsite::rebuild_interest_cache();
    let directory = tempfile::tempdir().unwrap();
    let (server, client) = serve(open(&directory, 1), Default::default());
    client.append(b"hush").unwrap();
    client.append(b"hush\xff").unwrap_err();

    let lines = String::from_utf8_lossy(&std::fs::read(&log).unwrap()).into_owned();
    for expected in [
        "board opened records=0",
        &format!("serving address={}", server.address()),
        "checkpoint signed size=1",
        "record appended position=0",
        r#"record refused cause=Rule("binary")"#,
        "request refused status=422",
    ] {
        assert!(lines.contains(expected), "{expected}");
    }
    assert!(!lines.contains("hush"));
}
