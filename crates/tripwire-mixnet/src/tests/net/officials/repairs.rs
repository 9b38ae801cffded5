//! Stale boards, wrong clocks and damaged files, once they are put right.

use super::*;
use crate::audit::Fault;

fn kept_list(panel: &Panel, name: &str) -> PathBuf {
    let mut kept = files_under(&panel.path(name).join("kept")).into_iter();
    kept.find(|path| path.to_string_lossy().ends_with("-list.bundle")).unwrap()
}

/// Flips a byte of the first server's list, which the next step then cannot read.
fn damage_list(panel: &mut Panel) {
    panel.served.server = None;
    let files = files_under(&panel.served.directory.path().join("files"));
    let pieces = files.iter().filter(|path| {
        path.to_string_lossy().contains("list-server-1") && path.ends_with("items-0")
    });
    assert!(pieces.map(|path| flip(path, 40)).count() > 0);
    panel.served.restart();
    assert!(panel.take("auditor-1", Step::Open).is_err());
}

#[test]
fn a_stale_directory_suspends_until_the_right_one_is_served() {
    let mut panel = Panel::new(1).voting();
    panel.vote("ada").unwrap();
    panel.save_board("stale");
    panel.vote("bo").and(panel.vote("cy")).unwrap();
    panel.served.set_clock(CLOSES);
    panel.take("auditor-1", Step::Close).and(panel.agenda("server-1").map(drop)).unwrap();
    panel.save_board("whole");
    panel.serve_saved("stale");
    let size = panel.served.size();
    for name in &panel.mixers {
        assert_eq!(saved_evidence(panel.take(name, Step::Mix)).len(), 2, "{name}");
        assert!(!panel.open(name).is_erased());
    }
    // Its kept `close` would shut out the lost ballots for good.
    assert!(panel.take("auditor-1", Step::Close).is_err() && panel.served.size() == size);
    panel.serve_saved("whole");
    panel.assert_accepted();
}

#[test]
fn a_receipt_that_the_log_lacks_suspends_and_keeps_the_wires_shut() {
    let mut panel = Panel::new(1).voting();
    panel.vote("ada").and(panel.vote("bo")).unwrap();
    panel.save_board("stale");
    let lost = panel.vote("cy").unwrap();
    panel.serve_saved("stale");
    panel.served.set_clock(CLOSES);
    panel.work("", Some(("auditor-1", RecordType::Open)));
    let shown = Evidence { receipts: vec![lost], ..Evidence::default() };
    assert_fails!(panel.open("auditor-1").weigh(&shown, &panel.served.location()), Conflict(_));
    assert_fails!(panel.take("auditor-1", Step::Open), Suspended(_));
    assert!(!panel.open("auditor-1").is_erased());
    panel.take("auditor-1", Step::Abort("a lost ballot")).unwrap();
    assert!(matches!(panel.take("auditor-1", Step::Open), Ok(Delivery::Posted(Some(_)))));
}

#[test]
fn a_clock_a_year_ahead_only_pauses_the_vote() {
    let panel = Panel::new(1).voting();
    panel.vote("ada").unwrap();
    panel.served.set_clock(CLOSES + 365 * 24 * 3600);
    assert_fails!(panel.vote("bo"), Refused(Fault::LateBallot));
    fs::remove_dir_all(panel.path("bo")).unwrap();
    panel.served.set_clock(CLOSES - 1);
    // The auditor's own clock is far ahead too.
    assert_fails!(panel.take("auditor-1", Step::Close), Refused(Fault::EarlyClose));
    panel.vote("bo").and(panel.vote("cy")).unwrap();
    panel.served.set_clock(CLOSES);
    panel.assert_accepted();
}

#[test]
fn authors_put_their_records_back_on_a_restored_board() {
    let mut panel = Panel::new(1).voted();
    panel.save_board("voted");
    panel.work("", Some(("auditor-1", RecordType::Release)));
    let head = panel.served.remote.checkpoint().unwrap().unwrap();
    panel.serve_saved("voted");
    let again = |name| panel.open(name).post_again(&panel.served.location()).unwrap();
    assert_eq!(again("server-1"), []);
    assert_eq!(again("auditor-1"), [RecordType::Close, RecordType::Gate, RecordType::List]);
    assert!(panel.open("server-1").is_erased() && panel.take("server-1", Step::Mix).is_err());
    assert_eq!(again("auditor-1"), [RecordType::Open]);
    assert_eq!(panel.served.remote.checkpoint().unwrap().unwrap().root(), head.root());
    panel.assert_accepted();
}

#[test]
fn a_record_that_was_signed_twice_goes_back_only_as_it_was_logged() {
    let mut panel = Panel::new(1);
    panel.save_board("empty");
    panel.propose(&panel.terms).and_then(|_| panel.propose(&panel.terms)).unwrap();
    let (logged, kept) =
        (panel.served.remote.record(0).unwrap(), panel.path("admin/kept/1-manifest.bundle"));
    panel.serve_saved("empty");
    let again = |panel: &Panel| panel.open("admin").post_again(&panel.served.location()).unwrap();
    assert_eq!(again(&panel), [RecordType::Manifest]);
    assert!(panel.served.remote.record(0).unwrap() == logged);
    panel.serve_saved("empty");
    panel.open("admin").take_offline(Step::Manifest, &panel.served.location(), &kept).unwrap();
    assert_eq!(again(&panel), []);
}

#[test]
fn a_server_mends_its_list_after_it_has_erased_its_key() {
    let mut panel = Panel::new(1).voted();
    panel.work("", Some(("server-1", RecordType::List)));
    fs::hard_link(panel.path("server-1/keyring"), panel.path("old-blocks")).unwrap();
    panel.take("server-1", Step::Mix).unwrap();
    assert_fails!(panel.check("server-1"), Erased);
    assert!(fs::read(panel.path("old-blocks")).unwrap().iter().all(|&byte| byte == 0));
    damage_list(&mut panel);
    assert!(matches!(panel.take("server-1", Step::Mix), Ok(Delivery::AlreadyLogged)));
    panel.assert_accepted();
}

#[test]
fn a_server_keeps_its_key_until_its_own_copy_is_sound() {
    let mut panel = Panel::new(1).voted();
    panel.work("", Some(("server-1", RecordType::List)));
    let out = panel.path("out");
    panel.open("server-1").take_offline(Step::Mix, &panel.served.location(), &out).unwrap();
    Bundle::open(&out).unwrap().post(&panel.served.remote).unwrap();
    assert_eq!(panel.agenda("server-1").unwrap().duty, Duty::Take(RecordType::List));
    flip(&kept_list(&panel, "server-1"), 100);
    assert!(!panel.open("server-1").is_erased());
    panel.take("server-1", Step::Mix).unwrap();
    assert!(panel.open("server-1").is_erased());
    damage_list(&mut panel);
    panel.open("server-1").repair_files(&panel.served.location()).unwrap();
    panel.assert_accepted();
}

#[test]
fn an_unsent_list_is_sent_as_it_is_unless_it_is_damaged() {
    let panel = Panel::new(1).voted();
    panel.work("", Some(("server-1", RecordType::List)));
    let (board, out) = (panel.served.location(), panel.path("out"));
    let mix = || {
        panel
            .open("server-1")
            .take_offline(Step::Mix, &board, &out)
            .map(|_| fs::read(&out).unwrap())
    };
    // Each signature is randomised, so equal bytes were not made twice.
    let first = mix().unwrap();
    assert!(mix().unwrap() == first);
    flip(&panel.path("server-1/outbox.bundle"), 100);
    let made_again = mix().unwrap();
    assert!(made_again != first && made_again[..200] == first[..200]);
    panel.assert_accepted();
}

#[test]
fn an_auditor_rebuilds_a_damaged_view_and_a_damaged_copy() {
    let panel = Panel::new(1).voted();
    panel.agenda("auditor-1").unwrap();
    let (view, log) = (panel.path("auditor-1/view"), panel.path("auditor-1/board/log"));
    let (saved, copied) = (fs::read(&view).unwrap(), fs::read(&log).unwrap());
    flip(&view, saved.len() / 2);
    panel.agenda("auditor-1").unwrap();
    assert!(fs::read(&view).unwrap() == saved);
    flip(&log, copied.len() - 3000);
    panel.assert_accepted();
    assert!(fs::read(&log).unwrap().starts_with(&copied));
}
