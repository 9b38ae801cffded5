use std::collections::HashSet;

use lattice_net::Fault;

use super::{Testbed, at_last, fault_of, joined, options, outcome, settle, talk, until};
use crate::support::{assert_usage, identity, party};

#[tokio::test]
async fn parties_start_in_any_order_and_each_run_is_fresh() {
    let (testbed, mut runs) = (Testbed::new(3).await, HashSet::new());
    for order in [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]] {
        let mut parties = Vec::new();
        for number in order {
            parties.push(testbed.start(number, &options()));
            settle().await;
        }
        let [a, b, c] = joined(parties.try_into().unwrap()).await;
        tokio::join!(talk(&a, &b), talk(&b, &c), talk(&c, &a));
        assert!(runs.insert(a.group().run()) && !a.joined_late());
    }
}

#[tokio::test]
async fn a_subset_runs_and_keeps_its_numbers() {
    let (testbed, options) = (Testbed::new(4).await, options().parties([party(4), party(2)]));
    let [two, four] = testbed.run([2, 4], &options).await;
    assert_eq!(four.group().parties(), [party(2), party(4)]);
    talk(&two, &four).await;
    assert_usage!(two.channel(party(1), "x"), NotAPeer(_));
    assert_usage!(outcome(testbed.start(1, &options)).await, NotInRun { .. });
}

#[tokio::test]
async fn settings_that_cannot_work_are_refused() {
    let testbed = Testbed::new(4).await;
    let start = |options| outcome(testbed.start(1, &options));
    assert_usage!(start(options().quorum(2)).await, Quorum { quorum: 2, least: 3, most: 4 });
    assert_usage!(start(options().quorum(5)).await, Quorum { .. });
    assert_usage!(start(options().parties([party(1), party(5)])).await, NotInRoster(_));
    assert_usage!(
        start(options().parameter("long", "x".repeat(64 << 10))).await,
        ParametersTooLong
    );
}

#[tokio::test]
async fn a_mismatch_names_its_field_on_both_sides() {
    let pair = |options: lattice_net::Options| {
        options.timeout(super::HOUR).parties([party(1), party(2)]).parameter("degree", 512)
    };
    let base = pair(options());
    for (field, changed) in [
        ("roster", base.clone()),
        ("protocol", pair(lattice_net::Options::new("other", 1))),
        ("protocol's version", pair(lattice_net::Options::new("test", 2))),
        ("parties", base.clone().parties([1, 2, 3].map(party))),
        ("quorum", base.clone().quorum(2)),
        ("parameter degree", base.clone().parameter("degree", 1024)),
        ("parameter extra", base.clone().parameter("extra", "")),
    ] {
        let testbed = Testbed::new(3).await;
        let roster =
            testbed.roster_with(3, if field == "roster" { "other" } else { "p3" }, &identity(3));
        let (one, two) =
            (testbed.start(1, &base), testbed.start_as(2, identity(2), roster, &changed));
        let at_one = fault_of(2, outcome(one).await);
        // A long-lived run waits on, as the peer may come back with the right settings.
        let at_two = if field == "quorum" { at_last(two).await } else { outcome(two).await };
        let Fault::Mismatch { field: named, ours, theirs } = at_one else { panic!("{at_one}") };
        assert!(named == field && ours != theirs, "{named}");
        assert_eq!(
            fault_of(1, at_two),
            Fault::Mismatch { field: named, ours: theirs, theirs: ours }
        );
    }
}

#[tokio::test]
async fn a_third_party_hears_of_a_mismatch() {
    let testbed = Testbed::new(3).await;
    let honest = [1, 2].map(|number| testbed.start(number, &options()));
    until(|| testbed.proxy(1).greeted() == 1).await;
    testbed.proxy(2).limit(Some(0));
    let _three = testbed.start(3, &options().parameter("degree", 1));
    for party in honest {
        let error = outcome(party).await.unwrap_err().to_string();
        assert!(error.contains("(p3) disagrees on the parameter degree"), "{error}");
    }
}

#[tokio::test]
async fn a_callee_with_a_wrong_key_is_refused() {
    let (testbed, key) = (Testbed::new(2).await, identity(9));
    let one = testbed.start_as(1, key.clone(), testbed.roster_with(1, "p1", &key), &options());
    let (address, found) = (testbed.proxy(1).address.to_string(), key.public().fingerprint());
    let two = outcome(testbed.start(2, &options())).await;
    assert_eq!(fault_of(1, two), Fault::WrongKey { address, found });
    let fault = fault_of(2, at_last(one).await);
    assert!(fault.to_string().contains("refused our key"), "{fault}");
}

#[tokio::test]
async fn a_caller_with_a_wrong_key_is_refused() {
    let (testbed, key) = (Testbed::new(2).await, identity(9));
    let one = testbed.start(1, &options());
    let two = testbed.start_as(2, key.clone(), testbed.roster_with(2, "p2", &key), &options());
    assert_eq!(fault_of(1, outcome(two).await), Fault::RefusedUs);
    let fault = fault_of(2, at_last(one).await);
    let Fault::NotConnected { hint: Some(hint) } = fault else { panic!("{fault}") };
    assert!(hint.contains(&key.public().fingerprint().to_string()), "{hint}");
}
