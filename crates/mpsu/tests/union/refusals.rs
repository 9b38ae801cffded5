//! Settings and sets that do not fit stop every party, with the reason.

use mpsu::{Quantity, Recipients, UnionOutcome};

use super::*;

fn run_each(parties: [(Settings, Set); 3]) -> Vec<Result<UnionOutcome, Error>> {
    block_on(async {
        let networks = Network::in_memory(3, &mpsu::options()).unwrap();
        let run = async |(network, (settings, set))| Party::new(settings).run(network, &set).await;
        join_all(networks.into_iter().zip(parties).map(run)).await
    })
}

#[test]
fn every_party_names_the_setting_on_which_one_differs() {
    let common = Settings::new("domain", 8).bounds(Bounds::Same(4));
    for (odd, name) in [
        (common.clone().variant(Variant::SkPaper), "variant"),
        (Settings::new("ip", 8).bounds(Bounds::Same(4)), "item type"),
        (Settings::new("domain", 9).bounds(Bounds::Same(4)), "maximum length"),
        (common.clone().bounds(Bounds::Same(8)), "maximum number of items"),
        (common.clone().bounds(Bounds::Each(vec![4, 4, 5])), "maximum number of items"),
        (common.clone().bounds(Bounds::Own(4)), "maximum number of items"),
        (common.clone().recipients(Recipients::Everyone), "recipients of the union"),
        (common.clone().silent_ot(false), "use of silent OT"),
    ] {
        for position in 0..3 {
            let settings = |at| if at == position { odd.clone() } else { common.clone() };
            for result in run_each([0, 1, 2].map(|at| (settings(at), numbers(0..2)))) {
                assert_eq!(disagreement(&result.unwrap_err()), Some(name));
            }
        }
    }
}

#[test]
fn a_peers_item_type_cannot_steer_a_terminal() {
    let parties = ["text", "text", "\x1b[2J\n"]
        .map(|label| (Settings::new(label, 8).bounds(Bounds::Same(1)), Set::default()));
    let message = run_each(parties).remove(0).unwrap_err().to_string();
    assert!(message.contains("[2J") && !message.contains(char::is_control), "{message}");
}

#[test]
fn no_size_is_announced_unless_the_settings_say_so() {
    let sets = [0..5, 3..6, 0..0].map(numbers);
    for result in run_each(sets.clone().map(|set| (Settings::new("test", 8), set))) {
        assert!(matches!(result, Err(Error::Settings(SettingsError::NoBound))));
    }
    assert_eq!(unite(Settings::new("test", 8), &sets, &Local::in_memory()).total().bounds, [8; 3]);
}

#[test]
fn announced_bounds_may_differ() {
    let settings = Settings::new("test", 8).bounds(Bounds::NextPowerOfTwo);
    let own = settings.clone().bounds(Bounds::Own(50));
    let results = run_each([
        (settings.clone(), numbers(0..5)),
        (own, numbers(3..6)),
        (settings, numbers(0..0)),
    ]);
    assert!(results.iter().all(|result| result.as_ref().unwrap().report.bounds == [8, 50, 1]));
    assert_eq!(results[0].as_ref().unwrap().union, Some(numbers(0..6)));
}

#[test]
fn a_set_past_its_limits_stops_all_and_its_size_stays_secret() {
    let settings = Settings::new("test", 8).bounds(Bounds::Same(4));
    for (bad, secret) in [(numbers(0..777), "777"), (Set::new([[1; 199]]).unwrap(), "199")] {
        let mut results =
            run_each([numbers(0..4), bad, numbers(0..4)].map(|set| (settings.clone(), set)));
        let own = results.remove(1).unwrap_err();
        assert!(matches!(
            own,
            Error::TooManyItems { count: 777, bound: 4 }
                | Error::ItemLength { len: 199, max_length: 8 }
        ));
        for result in results {
            let message = result.unwrap_err().to_string();
            assert!(
                message.contains("party 2 (p2) stopped") && !message.contains(secret),
                "{message}"
            );
        }
    }
}

#[test]
fn a_local_run_gives_the_cause_and_not_its_echo() {
    let party = Party::new(Settings::new("test", 8).bounds(Bounds::Same(4)));
    let result =
        block_on(mpsu::local(&party, &[numbers(0..4), numbers(0..5)], &Local::in_memory()));
    assert!(matches!(result, Err(Error::TooManyItems { count: 5, bound: 4 })));
}

#[test]
fn settings_out_of_range_are_refused() {
    let good = Settings::new("test", 255).bounds(Bounds::Same(1 << 20));
    assert!(good.check(2).is_ok() && good.check(10).is_ok());
    for (settings, parties, expected) in [
        (good.clone(), 1, Some(Quantity::Parties)),
        (good.clone(), 11, Some(Quantity::Parties)),
        (Settings::new("test", 0), 2, Some(Quantity::MaxLength)),
        (Settings::new("test", 256), 2, Some(Quantity::MaxLength)),
        (Settings::new(&"x".repeat(65), 8), 2, Some(Quantity::ItemType)),
        (good.clone().bounds(Bounds::Own(0)), 2, Some(Quantity::Bound)),
        (good.clone().bounds(Bounds::Same((1 << 20) + 1)), 2, Some(Quantity::Bound)),
        (good.clone().bounds(Bounds::Each(vec![1, 1])), 3, None),
        (good.clone().bounds(Bounds::Each(vec![1, 0])), 2, Some(Quantity::Bound)),
    ] {
        let sets = vec![Set::default(); parties];
        match block_on(mpsu::local(&Party::new(settings), &sets, &Local::in_memory())) {
            Err(Error::Settings(SettingsError::OutOfRange { quantity, .. })) => {
                assert_eq!(Some(quantity), expected)
            }
            other => assert!(matches!(other, Err(Error::Settings(_))) && expected.is_none()),
        }
    }
    assert_eq!(good.variant(Variant::Pk).check(2).is_ok(), cfg!(feature = "pk"));
}

#[test]
fn a_party_that_dies_between_shards_is_named_by_all() {
    let settings = Settings::new("test", 8).bounds(Bounds::Each(vec![1 << 16, 1, 1]));
    let death = std::sync::Arc::new(tokio::sync::Notify::new());
    let signal = death.clone();
    let party = Party::new(settings).budget(0);
    let doomed = party.clone().on_progress(move |progress| {
        if progress.done == 1 {
            signal.notify_one();
        }
    });
    let (first, last, ()) = block_on(async {
        let [first, second, last] =
            Network::in_memory(3, &mpsu::options()).unwrap().try_into().unwrap();
        let set = numbers(0..1);
        let dying = async {
            tokio::select! {
                result = doomed.run(second, &set) => panic!("{result:?}"),
                () = death.notified() => {}
            }
        };
        tokio::join!(party.run(first, &set), party.run(last, &set), dying)
    });
    for result in [first, last] {
        assert!(result.unwrap_err().to_string().contains("party 2 (p2) closed the connection"));
    }
}
