//! What a node that produces blocks sees: events, payloads, new stakes and metrics.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::json;

use super::committee::{Committee, PATIENT};
use crate::harness::assert_says;

#[test]
fn only_the_leader_is_told_and_its_claim_binds_its_block() {
    let (mut committee, slots) = (Committee::new(3), 6);
    let flags = format!("{PATIENT} --events --payloads --lanes 2 --slots {slots}");
    committee.start_with(1..=3, &flags, |_, command| _ = command.stdin(Stdio::piped()));
    let mut inputs = [1, 2, 3].map(|party| committee.child(party).stdin.take().unwrap());
    writeln!(inputs[0], "not JSON").unwrap();

    let mut blocks = BTreeMap::new();
    committee.poll(|committee| {
        for (party, input) in (1..).zip(&mut inputs) {
            for slot in
                committee.events(party, "lead").iter().map(|it| it["slot"].as_u64().unwrap())
            {
                let (leader, payload) = (party, format!("{party:032x}{slot:032x}"));
                let earlier = blocks.insert(slot, (leader, payload.clone()));
                if earlier.is_none() {
                    writeln!(input, "{}", json!({ "slot": slot, "payload": payload })).unwrap();
                }
                assert!(earlier.is_none_or(|(other, _)| other == leader), "two lead slot {slot}");
            }
        }
        (blocks.len() >= slots).then_some(())
    });
    committee.finish();

    let agreed = committee.agreed();
    assert_eq!((agreed.len(), blocks.len()), (slots, slots));
    for (line, (slot, (leader, payload))) in agreed.iter().zip(&blocks) {
        let name = format!("v{leader}");
        assert!(line["leader"] == *leader && line["name"] == name && line["payload"] == *payload);
        let claimed = json!({ "event": "claimed", "slot": slot, "leader": leader, "name": name, "payload": payload });
        for lines in (1..=3).map(|party| committee.all_lines(party)) {
            let ended = lines.iter().position(|it| it["election"] == line["election"]).unwrap();
            assert!(lines[..ended].contains(&claimed), "{claimed} is not in {lines:?}");
        }
    }
    let key = json!({ "event": "key", "epoch": 1, "reason": "first", "holders": [1, 2, 3] });
    assert_eq!(committee.all_lines(2)[0], key);
    assert_says(
        &committee.log("1.err"),
        "warning: standard input, line 1: it is not one JSON object",
    );
    assert!(!committee.log("1.err").contains("lead"));
}

#[test]
fn a_leader_without_a_payload_is_told_that_it_missed_its_slot() {
    let mut committee = Committee::new(2);
    committee.dir.write("stakes.csv", "v1,1\nv2,0\n");
    committee.start(1..=2, "--payloads --stakes stakes.csv --step-timeout 3 --slots 1");
    committee.finish();
    assert_eq!(committee.agreed()[0]["claimed"], false);
    assert_says(&committee.log("1.err"), "warning: we missed slot 1");
    assert!(!committee.log("2.err").contains("missed"));
}

#[test]
fn new_stakes_take_a_quorum_and_a_new_key() {
    let (mut committee, flags) =
        (Committee::new(2), format!("{PATIENT} --events --stakes old.csv"));
    committee.dir.write("old.csv", "v1,1\nv2,0\n");
    committee.dir.write("new.csv", "v1,0\nv2,1\n");
    committee.start([1], &format!("{flags} --next-stakes new.csv"));
    committee.start([2], &flags);
    committee.wait_for_all(3);
    assert!(committee.agreed().iter().all(|line| line["leader"] == 1));

    committee.kill([2]);
    committee.start([2], &format!("{flags} --next-stakes new.csv"));
    committee.wait_until(|all| all.lines(1).iter().any(|line| line["epoch"] == 2));
    assert_eq!(committee.events(1, "key").pop().unwrap()["reason"], "change");
    // The old flags and the new ones both still start a validator.
    committee.kill(1..=2);
    committee.start([1], &flags);
    committee.start([2], &format!("{PATIENT} --stakes new.csv"));
    committee.wait_for_all(committee.furthest() + 2);
    assert!(committee.agreed().iter().all(|line| line["leader"] == line["epoch"]));
}

#[test]
fn metrics_count_what_is_printed() {
    let mut committee = Committee::new(2);
    committee.start(1..=2, &format!("{PATIENT} --metrics 127.0.0.1:0"));
    committee.wait_for_all(2);
    let log = committee.log("1.err");
    let address = log.split_once("http://").unwrap().1.split_once('/').unwrap().0;
    let get = |path: &str| {
        let (mut socket, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
        write!(socket, "GET {path} HTTP/1.1\r\nhost: {address}\r\n\r\n").unwrap();
        socket.read_to_string(&mut answer).unwrap();
        answer
    };
    let _silent_client = TcpStream::connect(address).unwrap();
    let answer = get("/metrics");
    assert_says(&answer, "content-type: application/openmetrics-text");
    assert_says(&answer, "# TYPE lattice_elect_slots_claimed counter\n");
    assert!(answer.starts_with("HTTP/1.1 200") && answer.ends_with("# EOF\n"));
    let value = |name: &str| -> u64 {
        let prefix = format!("lattice_elect_{name} ");
        answer.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap().parse().unwrap()
    };
    let gauges = ["epoch", "validators", "linked", "holders", "blamed", "has_share", "caught_up"];
    assert_eq!(gauges.map(value), [1, 2, 1, 2, 0, 1, 1]);
    assert!(value("last_slot") >= 2 && value("slots_claimed_total") >= 2 && value("height") > 8);
    assert!(value("received_bytes_total") > 2_000_000 && value("slots_void_total") == 0);
    assert!(get("/").starts_with("HTTP/1.1 404"));

    let taken =
        committee.dir.run(&Committee::run_line(1, &format!("--metrics {address}")), 3).stderr;
    assert_says(&taken, &format!("--metrics {address}: "));
    assert_says(
        &committee.dir.run(&Committee::run_line(1, "--metrics 9100"), 2).stderr,
        "give host:port",
    );
}
