//! `--certificates`, and `lattice elect verify`.

use std::fs;

use lattice_net::Signature;

use super::committee::{Committee, PATIENT};
use crate::harness::assert_says;

fn three_slots(committee: &mut Committee, folder: &str) {
    committee.start(1..=2, &format!("{PATIENT} --slots 3 --certificates {folder}-%"));
    committee.finish();
}

#[test]
fn verify_accepts_what_was_printed_and_nothing_else() {
    let mut committee = Committee::new(2);
    three_slots(&mut committee, "a");
    let (dir, slot) = (&committee.dir, "a-1/slot-0000000002.cert");
    let verified = dir.json("elect verify a-1 a-2 --roster r.toml", 0);
    assert_eq!(*verified["slots"].as_array().unwrap(), committee.agreed());
    let chain = verified["chain"].as_str().unwrap();
    let text = dir.prints(&format!("elect verify {slot} --roster r.toml --chain {chain}"), 0);
    assert_says(
        &text,
        &format!("2     1      {}      claimed", committee.agreed()[1]["name"].as_str().unwrap()),
    );
    dir.run_with_input("elect verify - --roster r.toml", &dir.read(slot), 0);

    let line = "elect verify a-1/slot-0000000001.cert a-1/slot-0000000003.cert --roster r.toml";
    assert_says(&dir.run(line, 0).stderr, "no certificate was given for the slots between 1 and 3");

    let whole = dir.read(slot);
    let refusal = |bytes: &[u8]| {
        dir.write("bad.cert", bytes);
        let output = dir.start("elect verify bad.cert --roster r.toml").finish();
        assert!(matches!(output.status, Some(1 | 2)) && output.stdout.is_empty());
        assert_says(&output.stderr, "bad.cert: ");
        output.stderr
    };
    // The result, the path and the header come before the count and the two signers.
    let (signer, signers) = (2 + Signature::LEN, whole.len() - 2 * (2 + Signature::LEN));
    for index in (0..signers).step_by(4).chain([signers, signers + 9, whole.len() - 1]) {
        let mut changed = whole.clone();
        changed[index] ^= 1;
        refusal(&changed);
    }
    let first = &whole[signers..signers + signer];
    assert_says(&refusal(&[&whole[..signers], first, first].concat()), "signs twice");
    let dropped = [&whole[..signers - 4], &1u32.to_le_bytes(), first].concat();
    assert_says(&refusal(&dropped), "it has 1 signatures, but a quorum is 2");
    assert_says(&refusal(&dir.read("v1.id")), "wrong kind");

    dir.write("other.toml", dir.text("r.toml").replace("\"v2\"", "\"other\""));
    dir.refuses(&format!("elect verify {slot} --roster other.toml"), 1, "the roster is wrong");
    dir.refuses("elect verify 1.state --roster r.toml", 2, "there is no certificate");

    // The same roster, in a new run.
    (1..=2).for_each(|party| fs::remove_dir_all(dir.path(&format!("{party}.state"))).unwrap());
    three_slots(&mut committee, "b");
    committee.dir.refuses("elect verify a-1 b-1 --roster r.toml", 1, "it is from the log");
    committee.dir.refuses(
        &format!("elect verify b-1 --roster r.toml --chain {chain}"),
        1,
        "it is from the log",
    );
    committee.start([1], &format!("{PATIENT} --slots 4 --certificates a-1"));
    committee.start([2], &format!("{PATIENT} --slots 4"));
    assert_says(&committee.ends_with(1, 2), "give --certificates a new folder");
    assert_eq!(committee.dir.read(slot), whole);
}
