//! One process for each party.

use std::collections::BTreeSet;
use std::{env, fs, path::Path};

use lattice_net::Network;
use mpsu::{Bounds, Party, Set, Settings};
use serde_json::json;

use super::VARIANTS;
use super::parties::{all, all_fail, assert_fails, sites};
use crate::harness::*;

const LISTS: [&str; 3] = ["b\nd\n", "", "a\nb\nc\n"];
const RUN: &str = "run list --type text --max-items 4";
const UNION: &str = "a\nb\nc\nd\n";

#[test]
fn only_the_leader_prints_the_union_in_every_variant() {
    let sites = sites(LISTS);
    for variant in VARIANTS {
        let ended = all(
            &sites,
            &format!("run list --type text --variant {variant} --max-length 8 --max-items 10"),
        );
        assert!(ended.iter().all(|party| !party.stderr.contains("warning")));
        assert_eq!(ended.map(|party| party.stdout), [UNION, "", ""]);
    }
}

#[test]
fn everyone_gets_the_union_on_request() {
    let sites = sites(LISTS);
    sites[1].refuses(&format!("{RUN} --out all"), 2, "only alice learns");
    all(&sites, &format!("{RUN} --everyone --out all --no-silent-ot --memory 1"));
    assert_eq!(sites.map(|site| site.text("all")), [UNION; 3]);
}

#[test]
fn events_follow_a_run_and_hold_no_item() {
    let items = ["secret.example", "private.example"];
    for ended in all(&sites(items), "run list --type domain --max-items 4 --everyone --json -vv") {
        let events = ["agreed on the settings", "shards finished", "every party has finished"];
        ended.assert_events(&events, &items.map(str::as_bytes));
        assert_eq!(ended.json()["union"], json!([items[1], items[0]]));
    }
}

#[test]
fn the_first_of_a_subset_leads() {
    let sites = sites(LISTS);
    let command = "run list --parties bob,carol --type text --announce-sizes --max-items 1,3";
    let parties = [1, 2].map(|at| sites[at].start(command));
    assert_eq!(parties.map(|party| party.ends_with(0).stdout), ["a\nb\nc\n", ""]);
}

#[test]
fn a_run_needs_a_type_and_one_bound_for_all() {
    let sites = sites(LISTS);
    all_fail(&sites, "run list --max-items 4", "give --type");
    for bounds in ["", "--pad-to 4", "--max-items 2,1,4"] {
        for command in ["run list", "prepare --out batch"] {
            all_fail(&sites, &format!("{command} --type text {bounds}"), "one N for all parties");
        }
    }
    all_fail(&sites, "prepare --out batch --announce-sizes", "no list yet");
}

#[test]
fn sizes_are_announced_on_request() {
    let (sites, command) = (sites(LISTS), "run list --type text --announce-sizes --json");
    let carol = sites[2].start(command);
    let others = [0, 1].map(|at| sites[at].start(&format!("{command} --pad-to 7")));
    let ([alice, _], carol) =
        (others.map(|party| party.ends_with(0).json()), carol.ends_with(0).json());
    assert_eq!((&alice["max_items"], &alice["max_length"]), (&json!([7, 7, 4]), &json!(255)));
    assert_eq!(
        (&alice["count"], &carol["count"], &carol["union"]),
        (&json!(4), &json!(null), &json!(null))
    );
}

#[test]
fn traffic_under_agreed_bounds_does_not_depend_on_the_lists() {
    let traffic = |lists| {
        all(&sites(lists), "run list --type text --max-items 8 --max-length 20 --json").map(
            |party| {
                ["offline", "online"]
                    .map(|phase| party.json()[phase]["sent_bytes"].as_u64().unwrap())
            },
        )
    };
    assert_eq!(
        traffic(["", "", ""]),
        traffic(["a\n", "a\nb\nc\nd\ne\n", "a rather longer item\n"])
    );
}

#[test]
fn terms_that_differ_stop_everyone_by_name() {
    let sites = sites(["", "", ""]);
    for (theirs, term) in [
        ("--type text --max-items 5", "maximum number of items"),
        ("--type text --announce-sizes", "maximum number of items"),
        ("--type text --max-items 4 --max-length 9", "maximum length"),
        ("--type hash --max-items 4", "item type"),
        ("--type text --max-items 4 --variant pk", "variant"),
        ("--type text --max-items 4 --everyone", "recipients"),
    ] {
        let [alice, bob] = [0, 1].map(|at| sites[at].start(RUN));
        let carol = sites[2].start(&format!("run list {theirs}"));
        assert_fails(carol, 2, &format!("disagrees on the {term}"));
        for party in [alice, bob] {
            assert_fails(party, 2, &format!("(carol) disagrees on the {term}"));
        }
    }
}

#[test]
fn a_killed_party_ends_the_others_with_its_name_and_no_union() {
    let sites = sites(LISTS);
    for (victim, name) in [(0, "(alice)"), (2, "(carol)")] {
        // A run of this size is still far from its end when the party dies.
        let command =
            "run list --type text --everyone --out all --max-items 1048576 --max-length 8 --json";
        let mut parties = Vec::from(sites.each_ref().map(|site| site.start(command)));
        parties.iter_mut().for_each(|party| _ = party.await_note("linked to"));
        drop(parties.remove(victim));
        for answer in parties.into_iter().map(|party| party.ends_with(3).json()) {
            let error = answer["error"].as_str().unwrap();
            assert!(error.contains(name) && answer["union"].is_null(), "{answer}");
            // The other survivor's word of the death may come before the death itself is seen.
            let is_hearsay = error.contains("stopped, saying");
            let missing = if is_hearsay { json!([]) } else { json!([victim + 1]) };
            assert_eq!(answer["missing"], missing, "{answer}");
        }
        assert!(sites.iter().all(|site| !site.exists("all")));
    }
}

#[test]
fn an_absent_party_is_named() {
    let [alice, _bob] = sites(["a\n", "b\n"]);
    for command in [RUN, "prepare --out batch --max-items 4"] {
        let line = format!("union {command} --roster r.toml --id me.id --timeout 1 --json");
        let ended = Process::spawn(&mut alice.lattice(&line)).ends_with(3);
        assert_says(&ended.stderr, "(bob)");
        assert_eq!(ended.json()["missing"], json!([2]));
    }
}

#[test]
fn a_party_that_stops_with_a_reason_is_not_missing() {
    let [alice, _bob] = sites(["a\n", ""]);
    let roster = alice.roster();
    let leader = alice.start(&format!("{RUN} --json -vv"));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let network = Network::connect(&identity("bob"), &roster, &mpsu::options()).await.unwrap();
        network.abort(format!("{}\x1b[2J\u{202e}\nforged", mpsu::Error::BadRow)).await;
    });
    let ended = leader.ends_with(3);
    ended.assert_events(&["link up peer=2"], &[]);
    assert!(!ended.stderr.contains(['\x1b', '\u{202e}']) && !ended.stderr.contains("\nforged"));
    let answer = ended.json();
    assert!(answer["error"].as_str().unwrap().contains("(bob) stopped, saying"), "{answer}");
    assert_eq!(answer["missing"], json!([]));
}

#[test]
fn bytes_from_another_program_are_printed_as_text() {
    let [alice, _bob] = sites(["a.example\n", ""]);
    let roster = alice.roster();
    let set = Set::new(["b.example", "c.example\n\x1b[2J"]).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let run = |flags: &str| {
        let leader = alice.start(&format!("run list --type domain --max-items 2 {flags}"));
        runtime.block_on(async {
            let network =
                Network::connect(&identity("bob"), &roster, &mpsu::options()).await.unwrap();
            let settings = Settings::new("domain", 253).bounds(Bounds::Same(2));
            Party::new(settings).run(network, &set).await.unwrap();
        });
        leader.ends_with(0)
    };
    let ended = run("");
    assert_eq!(
        ended.stdout,
        "a.example\nb.example\n# not canonical domain: c.example\\n\\x1b[2J\n"
    );
    assert_says(&ended.stderr, "warning: left out 1 item");
    let answer = run("--json").json();
    assert_eq!(answer["union"], json!(["a.example", "b.example"]));
    assert_eq!(answer["not_canonical"], json!([hex::encode("c.example\n\x1b[2J")]));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_blocklists_give_their_union_in_every_variant() {
    let folder = env::var_os("LATTICE_BLOCKLIST_DATA")
        .expect("LATTICE_BLOCKLIST_DATA must name the blocklists' folder");
    let files = ["adaway-hosts.txt", "hostsvn-hosts-group.txt", "tiuxo-ads.txt"]
        .map(|name| fs::read_to_string(Path::new(&folder).join(name)).unwrap());
    let plain = files.join("\n").to_lowercase();
    let entries = plain.lines().map(|line| line.split('#').next().unwrap());
    let mut expected: BTreeSet<&str> =
        entries.filter_map(|entry| entry.split_whitespace().last()).collect();
    expected.remove("localhost");
    assert_eq!(expected.len(), 16_481);

    let sites = sites(files);
    for variant in VARIANTS {
        let command = format!("run list --type domain --max-items 20000 --variant {variant}");
        let [alice, ..] = all(&sites, &command);
        assert!(alice.stdout.lines().eq(expected.iter().copied()), "{variant}");
    }
}
