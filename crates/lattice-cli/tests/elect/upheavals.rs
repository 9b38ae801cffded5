//! One run through a cut link, a kill, a lost disk, a join and an exit.

use std::fs;

use lattice_net::Roster;
use serde_json::{Value, json};

use super::committee::{BRISK, Committee};
use super::relay::Relay;

struct Run {
    committee: Committee,
    relay: Relay,
    /// The slots that must pass in each stage.
    stage: u64,
}

impl Run {
    /// `r.toml` has parties 1 to 4, `five.toml` all five, and `last.toml` parties 2 to 5.
    fn new(stage: u64) -> Self {
        let (committee, relay, mut all) = (Committee::new(5), Relay::default(), Roster::new());
        for (member, port) in committee.dir.roster().members().iter().zip(&committee.dir.ports) {
            let front = relay.front(member.party.number().into(), port.address);
            all.add(&member.name, front.into(), member.public.clone()).unwrap();
        }
        for (name, parties) in [("r.toml", 1..=4), ("five.toml", 1..=5), ("last.toml", 2..=5)] {
            committee.write_roster(name, &all, parties);
        }
        Self { committee, relay, stage }
    }

    fn start(&mut self, party: usize, flags: &str) {
        let listen = self.committee.dir.ports[party - 1].address;
        let flags = format!("{BRISK} --events --certificates %.certs --listen {listen} {flags}");
        self.committee.start([party], &flags);
        self.relay.register(party, self.committee.child(party).id());
    }

    /// One at a time, as operators would.
    fn restart(&mut self, party: usize, flags: &str) {
        self.committee.kill([party]);
        self.start(party, flags);
        self.committee.wait_for_all(0);
    }

    fn pass_stage(&mut self) {
        self.committee.wait_for_all(self.committee.furthest() + self.stage);
    }

    /// Until this party has seen a key with so many holders, in an epoch after `since`.
    fn await_key(&mut self, party: usize, since: u64, holders: usize) -> Value {
        let is_wanted = |key: &Value| {
            key["epoch"].as_u64() > Some(since)
                && key["holders"].as_array().unwrap().len() == holders
        };
        self.committee.wait_until(|all| all.events(party, "key").iter().any(is_wanted));
        self.committee.events(party, "key").into_iter().find(is_wanted).unwrap()
    }

    fn epoch(&self) -> u64 {
        self.committee.events(2, "key").pop().unwrap()["epoch"].as_u64().unwrap()
    }
}

fn all_agree_through_upheavals(slots: u64) {
    let mut run = Run::new(slots.div_ceil(7));
    (1..=4).for_each(|party| run.start(party, ""));
    run.pass_stage();

    run.relay.cut(Some([1, 2]));
    run.pass_stage();
    let relay = run.relay.clone();
    run.committee.wait_until(|_| relay.refused() > 0);
    run.relay.cut(None);

    run.committee.kill([3]);
    run.pass_stage();
    run.start(3, "");
    run.pass_stage();

    let epoch = run.epoch();
    run.committee.kill([4]);
    fs::remove_dir_all(run.committee.dir.path("4.state")).unwrap();
    run.start(4, "");
    assert_eq!(run.await_key(4, epoch, 4)["reason"], "rekey");
    run.pass_stage();

    let epoch = run.epoch();
    (1..=2).for_each(|party| run.restart(party, "--next-roster five.toml"));
    run.start(5, "--next-roster five.toml");
    // Three are a quorum, so party 4 never votes for either change.
    run.restart(3, "--next-roster five.toml");
    assert_eq!(run.await_key(5, epoch, 5)["holders"], json!([1, 2, 3, 4, 5]));
    run.pass_stage();

    let epoch = run.epoch();
    for party in [1, 2, 3] {
        run.restart(party, "--roster five.toml --next-roster last.toml");
    }
    run.committee.kill([5]);
    run.start(5, "--roster five.toml --next-roster last.toml");
    assert!(run.committee.ends_with(1, 0).contains("no longer has this validator"));
    run.await_key(5, epoch, 4);
    run.pass_stage();

    let Run { mut committee, .. } = run;
    committee.kill(2..=5);
    let agreed = committee.agreed();
    assert!(agreed.len() as u64 >= slots && (2..=5).all(|party| committee.reached(party) >= slots));
    assert!(
        (1..=5).all(|party| committee.all_lines(party).iter().all(|it| it["blamed"].is_null()))
    );
    assert_ne!(agreed.last().unwrap()["name"], "v1");

    // A light client that knows only the first roster reaches the same results.
    let verified = committee.dir.json("elect verify 1.certs 2.certs 5.certs --roster r.toml", 0);
    let certified = verified["slots"].as_array().unwrap();
    assert_eq!(verified["handovers"], 3);
    let common = certified.len().min(agreed.len());
    assert!(common + 2 >= agreed.len() && certified[..common] == agreed[..common]);

    committee.dir.refuses("elect verify 2.certs --roster last.toml", 1, "older than the roster");
    let names = committee.dir.entries("2.certs");
    let (handovers, last) = (&names[..3], format!("2.certs/{}", names.last().unwrap()));
    committee.dir.run(&format!("elect verify {last} --roster last.toml"), 0);
    for (given, roster, status) in
        [(vec![1, 2], "r", 0), (vec![0, 1, 2], "five", 0), (vec![0, 2], "r", 1), (vec![1], "r", 1)]
    {
        let given = String::from_iter(
            given.into_iter().map(|index| format!("2.certs/{} ", handovers[index])),
        );
        let said = committee
            .dir
            .run(&format!("elect verify {given} {last} --roster {roster}.toml"), status)
            .stderr;
        assert_eq!(said.contains("a handover is missing"), status == 1, "{said}");
    }
}

#[test]
fn four_validators_agree_through_a_cut_a_kill_a_wipe_a_join_and_an_exit() {
    all_agree_through_upheavals(14);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn four_validators_agree_on_200_slots_through_a_cut_a_kill_a_wipe_a_join_and_an_exit() {
    all_agree_through_upheavals(200);
}
