//! The rules of an official's state directory.

mod backups;
mod panel;
mod repairs;

use self::panel::*;
use super::wiretap::Wiretap;
use super::*;
use crate::audit::{Evidence, Receipt};
use crate::net::{Agenda, Bundle, Choice, Delivery, OfficialDir, Wallet};
use crate::roles::{Change, Duty, Keyring, Step};

#[test]
fn an_official_joins_only_the_agreed_manifest_and_follows_a_correction_until_the_start() {
    let panel = Panel::new(1);
    let (right, typo) = (panel.terms.clone(), Terms { tripwires: 30, ..panel.terms.clone() });
    assert_misuse!(panel.propose(&right.clone().into_version_1()), OldTerms);
    // What the board has never had needs no correction.
    panel.open("admin").propose(None, &right, &panel.agreed).unwrap();
    panel.propose(&typo).unwrap();
    assert_eq!(panel.open("admin").manifest().unwrap().replaces(), None);
    let puppet = Officials { servers: panel.agreed.auditors.clone(), ..panel.agreed.clone() };
    let joined = panel.open("server-1").join(&panel.served.location(), &typo, &puppet);
    assert_fails!(joined, Differs(Difference::Key(SERVER_1)));
    assert_fails!(panel.join("server-1", &right), Differs(Difference::Term("the trip wires")));
    assert_misuse!(panel.take("server-1", Step::Keys), NotJoined(_));
    panel.join("server-1", &typo).and_then(|()| panel.take("server-1", Step::Keys)).unwrap();

    panel.propose(&right).unwrap();
    assert_misuse!(panel.take("server-1", Step::Keys), Corrected);
    assert_fails!(panel.join("server-1", &typo), Differs(Difference::Term("the trip wires")));
    let panel = panel.voted();
    assert_fails!(panel.propose(&typo), Differs(Difference::Term("the trip wires")));
    assert_misuse!(panel.open("admin").propose_again(None, &right, &panel.agreed), Started);
    panel.assert_accepted();
}

#[test]
fn a_correction_on_a_board_that_hides_the_start_is_not_followed() {
    let mut panel = Panel::new(1);
    panel.propose(&panel.terms).unwrap();
    panel.save_board("early");
    copy_all(&panel.path("admin"), &panel.path("twin"));
    let mut panel = panel.voting();
    panel.agenda("server-1").unwrap();
    panel.serve_saved("early");
    let (mut twin, board) = (panel.open("twin"), panel.served.location());
    twin.propose_again(Some(&panel.served.remote), &panel.terms, &panel.agreed).unwrap();
    twin.take(Step::Manifest, &board).unwrap();
    let joined = panel.open("server-1").manifest().unwrap().clone();
    panel.join("server-1", &panel.terms).unwrap();
    assert!(panel.take("server-1", Step::Keys).is_err());
    assert_eq!(panel.open("server-1").manifest().unwrap(), &joined);
}

#[test]
fn an_election_of_version_1_finishes_by_its_agendas() {
    let mut panel = Panel::new(1);
    panel.terms = panel.terms.into_version_1();
    let manifest = Manifest::new([1; 32], panel.terms.clone(), panel.agreed.clone()).unwrap();
    fs::write(panel.path("admin/manifest"), manifest.to_bytes()).unwrap();
    let panel = panel.voted();
    assert_eq!(panel.agenda("admin").unwrap().duty, Duty::Take(RecordType::Close));
    panel.assert_accepted();
}

#[test]
fn a_fork_suspends_for_good_and_only_an_abort_erases() {
    let mut panel = Panel::new(1).voting();
    panel.save_board("early");
    copy_all(&panel.path("authority"), &panel.path("unaware"));
    panel.vote("ada").unwrap();
    panel.mixers.iter().for_each(|name| drop(panel.agenda(name).unwrap()));
    panel.save_board("true");
    panel.serve_saved("early");
    copy_all(&panel.path("unaware"), &panel.path("authority"));
    panel.vote("bo").unwrap();
    for name in &panel.mixers {
        assert_eq!(saved_evidence(panel.take(name, Step::Mix)).len(), 2, "{name}");
        assert!(!panel.open(name).is_erased());
    }
    panel.save_board("fork");
    panel.serve_saved("true");
    panel.mixers.iter().for_each(|name| assert_fails!(panel.agenda(name), Suspended(_)));
    assert_fails!(panel.open("server-1").finish(&panel.served.location()), Suspended(_));

    panel.serve_saved("fork");
    assert!(matches!(panel.take("server-1", Step::Abort("a fork")), Ok(Delivery::Posted(_))));
    assert_fails!(panel.agenda("auditor-1"), Conflict(_));
    panel.mixers.iter().for_each(|name| assert!(panel.open(name).is_finished(), "{name}"));
}

#[test]
fn an_abort_erases_without_the_board_and_halts_whoever_sees_it() {
    let panel = Panel::new(1).voting();
    let (abort, empty) = (Step::Abort("a flood"), Served::new());
    assert_misuse!(panel.open("auditor-1").take(abort, &empty.location()), NoElection { .. });
    assert_fails!(panel.check("auditor-1"), Erased);
    assert_fails!(panel.take("auditor-1", Step::Close), Halted(HaltCause::Aborted));
    panel.take("auditor-1", abort).unwrap();
    panel.take("server-1", Step::Keys).and(panel.take("admin", Step::Start)).unwrap();
    assert_fails!(panel.check("server-1"), Erased);
    assert_fails!(panel.check("admin"), Halted(HaltCause::SawAbort(AUDITOR_1)));
}

#[test]
fn the_ballots_come_out_the_same_with_a_mixer_gone_and_finish_leaves_no_secret() {
    for gone in ["auditor-1", "server-2"] {
        let panel = Panel::new(2).voted();
        let (board, present) = (panel.served.location(), ["auditor-2", "server-1"]);
        let keyring = |name: &str| fs::read(panel.path(name).join("keyring")).unwrap();
        let before = present.map(|name| Keyring::from_bytes(&keyring(name)).unwrap());
        assert_fails!(panel.open("server-1").finish(&board), NotReady(_));
        assert!(matches!(panel.conclude(gone), Verdict::Qualified(_)));
        for (name, keys) in present.into_iter().zip(before) {
            let holds = |secret: &Secret| {
                let has =
                    |file| fs::read(file).unwrap().windows(32).any(|it| it == secret.expose());
                files_under(&panel.path(name)).into_iter().any(has)
            };
            assert!(holds(keys.escrow.as_ref().unwrap()));
            assert!(panel.open(name).finish(&board).unwrap());
            assert!(!holds(keys.escrow.as_ref().unwrap()));
            assert!(name != "server-1" || !holds(&keys.secrets[1]));
            assert_eq!(panel.agenda(name).unwrap().duty, Duty::Done);
        }
    }
}

#[test]
fn whoever_loses_the_race_for_a_slot_has_no_error() {
    let panel = Panel::new(2).voted();
    let (export, out) = (Location::Export(panel.path("export")), panel.path("out"));
    panel.served.remote.mirror(panel.path("export")).unwrap();
    panel.open("auditor-2").take_offline(Step::Close, &export, &out).unwrap();
    panel.take("auditor-1", Step::Close).unwrap();
    assert_fails!(Bundle::open(&out).unwrap().post(&panel.served.remote), Refused(_));
    assert!(matches!(panel.take("auditor-2", Step::Close), Ok(Delivery::Posted(None))));
    panel.assert_accepted();
    assert!(matches!(panel.take("auditor-2", Step::Result), Ok(Delivery::AlreadyLogged)));
}

#[test]
fn an_old_keyring_gains_its_escrow_secret_and_an_offline_step_comes_in_parts() {
    let panel = Panel::new(2);
    let mut keys =
        Keyring::from_bytes(&fs::read(panel.path("auditor-1/keyring")).unwrap()).unwrap();
    keys.escrow = None;
    assert_eq!(keys.version(), 1);
    fs::write(panel.path("auditor-1/keyring"), keys.to_bytes()).unwrap();
    let offline = |panel: &Panel, step| {
        let (export, out) = (Location::Export(panel.path("export")), panel.path("out"));
        panel.served.remote.mirror(panel.path("export")).unwrap();
        panel.open("auditor-1").take_offline(step, &export, &out).unwrap();
        let bundle = Bundle::open(&out).unwrap();
        bundle.post(&panel.served.remote).unwrap();
        bundle.contribution.record.unwrap().record_type().name()
    };
    panel.propose(&panel.terms).and_then(|_| panel.join("auditor-1", &panel.terms)).unwrap();
    assert_eq!([(); 2].map(|()| offline(&panel, Step::Keys)), ["escrow", "keys"]);
    let panel = panel.voted();
    panel.take("auditor-2", Step::Close).unwrap();
    assert_fails!(panel.take("auditor-2", Step::Mix), NotReady(_));
    assert_eq!([(); 2].map(|()| offline(&panel, Step::Mix)), ["gate", "list"]);
    panel.assert_accepted();
    assert!(
        files_under(&panel.path("auditor-1/kept"))
            .iter()
            .any(|it| it.to_string_lossy().contains("-list"))
    );
}

#[test]
fn a_board_that_hides_an_amendment_does_not_get_the_old_credential_sent_again() {
    let mut panel = Panel::new(1);
    (panel.terms.amendments, panel.terms.closes_at) = (1, Some(lattice_wire::now() + 3600));
    let (panel, ada) = (panel.voting(), ["ada".to_owned()]);
    let (mut authority, board) = (panel.open("authority"), panel.served.location());
    let old = authority.credentials(&ada, &board).unwrap().credentials.remove(0);
    let amendment = authority.plan_amendment(Change::Replace, &ada, false, &board).unwrap();
    assert!(authority.amend(&amendment, &board, None).unwrap());

    let liar = Wiretap::editing(&panel.served, "index", |it| it.replace("amends 1", "amends 0"));
    let error = authority.new_credentials(&amendment, &ada, &liar.location()).unwrap_err();
    assert!(error.to_string().contains("leaves out the latest `amend`"), "{error}");
    let new = authority.new_credentials(&amendment, &ada, &board).unwrap().credentials.remove(0);
    assert_ne!(new.secret.expose(), old.secret.expose());
}
