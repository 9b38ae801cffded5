//! What an operator is told.

use crate::support::{mesh, options};

#[tokio::test]
async fn links_and_rounds_are_reported_and_messages_are_not() {
    // The subscriber is global, so it hears the other tests too.
    let log = tempfile::NamedTempFile::new().unwrap();
    let file = std::sync::Mutex::new(log.reopen().unwrap());
    tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_writer(file).init();
    tracing::callsite::rebuild_interest_cache();
    let [one, two] = mesh(2, &options()).await.try_into().unwrap();
    let (run, topics) = (one.group().run(), [&one, &two].map(|it| it.topic("traced").unwrap()));
    let exchange = |number, topic| lattice_net::Round::new(number, 9).exchange(topic, |_| "hush");
    let [mut inbox, _] = topics.each_ref().map(|topic| exchange(1, topic).unwrap());
    inbox.next().await.unwrap();
    two.abort("no more tea").await;
    exchange(2, &topics[0]).unwrap().next().await.unwrap_err();

    let lines = String::from_utf8_lossy(&std::fs::read(&log).unwrap()).into_owned();
    for expected in [
        "listening me=2 address=127.0.0.1:",
        "link up peer=2",
        &format!("run started run={run} joined_late=false"),
        r#"round begun topic="traced" round=1"#,
        r#"round ended topic="traced" round=1"#,
        r#"aborting the run reason="no more tea""#,
        "link down peer=2 cause=stopped, saying: no more tea",
        r#"round failed error=round 2 of "traced": party 2 (p2) stopped"#,
    ] {
        assert!(lines.contains(expected), "{expected}");
    }
    assert!(!lines.contains("hush"));
}
