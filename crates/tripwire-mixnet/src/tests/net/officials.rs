//! The rules of an official's state directory.

use super::*;
use crate::net::{Choice, Delivery, OfficialDir, Wallet};
use crate::roles::Step;

const NAMES: [&str; 4] = ["admin", "authority", "auditor", "server"];

/// The officials of an election whose vote has started.
struct Started {
    served: Served,
    home: TempDir,
}

impl Started {
    fn new() -> Self {
        let this = Self { served: Served::new(), home: TempDir::new().unwrap() };
        let mut roles =
            [Role::Administrator, Role::Authority, Role::Auditor, Role::Server].into_iter();
        let create =
            |name| OfficialDir::create(this.path(name), roles.next().unwrap(), None).unwrap();
        let [administrator, authority, auditor, server] =
            NAMES.map(create).map(|it| it.verifying_key());
        let (board, auditors, servers) =
            (this.served.remote.board_key().unwrap(), vec![auditor], vec![server]);
        let agreed = Officials { board, administrator, authority, auditors, servers };
        this.open("admin").propose(Some(&this.served.remote), &terms(), &agreed).unwrap();
        this.take("admin", Step::Manifest).unwrap();
        for (name, step) in
            NAMES[1..].iter().zip([Step::Roll(&["ada".into()]), Step::Keys, Step::Keys])
        {
            let join =
                |terms, agreed| this.open(name).join(&this.served.location(), &terms, agreed);
            let puppet = Officials { servers: agreed.auditors.clone(), ..agreed.clone() };
            assert_fails!(join(terms(), &puppet), Differs(Difference::Key(SERVER_1)));
            assert_fails!(join(revoting_terms(), &agreed), Differs(Difference::Term("re-voting")));
            assert_misuse!(this.take(name, step), NotJoined(_));
            join(terms(), &agreed).and_then(|()| this.take(name, step)).unwrap();
        }
        this.take("admin", Step::Start).map(|_| this).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn open(&self, name: &str) -> OfficialDir {
        OfficialDir::open(self.path(name), None).unwrap()
    }

    fn take(&self, name: &str, step: Step<'_>) -> Result<Delivery, Error> {
        self.open(name).take(step, &self.served.location())
    }

    fn vote(&self, board: &Remote) {
        let issued = self.open("authority").credentials(&["ada".into()], &self.served.location());
        let (ada, (path, _parent)) = (issued.unwrap().remove(0), scratch());
        let election = Election::read(&board.setup().unwrap(), ada.election).unwrap();
        Wallet::open(path, &ada, &election).unwrap().vote(Choice::new(b"aye"), board).unwrap();
    }

    fn back_up(&self, name: &str) {
        fs::create_dir_all(self.path("backup")).unwrap();
        for file in ["keyring", "ledger", "manifest"] {
            fs::copy(self.path(name).join(file), self.path("backup").join(file)).unwrap();
        }
    }

    fn check(&self, name: &str) -> Result<Party, Error> {
        OfficialDir::check_backup(
            &self.path(name),
            None,
            &self.served.location(),
            &Progress::default(),
        )
    }

    #[track_caller]
    fn assert_backup_lacks(&self, step: &str) {
        let refusal = self.check("backup");
        assert!(
            matches!(&refusal, Err(Error::Damaged(it)) if it.reason.contains(step)),
            "{refusal:?}"
        );
    }
}

#[test]
fn a_log_that_forks_from_a_receipt_a_mirror_or_a_ledger_halts_and_erases() {
    let (election, fork) = (Started::new(), Served::new());
    for position in 0..election.served.size() {
        let record = election.served.remote.record(position).unwrap();
        let roll = Cursor::new(fs::read(election.path("admin/board/roll")).unwrap());
        let posted = if position == 1 {
            fork.remote.post_file(&record, roll)
        } else {
            fork.remote.post(&record)
        };
        posted.unwrap();
    }
    // The auditor knows of the wires only by its receipt, and the others from having read them.
    election.vote(&fork.remote);
    election.take("auditor", Step::Wires).unwrap();
    election.take("server", Step::Keys).and(election.take("admin", Step::Start)).unwrap();
    fs::remove_dir_all(election.path("admin/board")).unwrap();
    for (name, step) in [("auditor", Step::Wires), ("server", Step::Mix), ("admin", Step::Close)] {
        let mut official = election.open(name);
        let saved = saved_evidence(official.take(step, &fork.location()));
        assert_eq!(saved.len(), if name == "auditor" { 1 } else { 2 }, "{name}");
        assert_eq!(official.is_erased(), name != "admin");
    }
    assert_fails!(election.check("server"), Erased);
    assert_fails!(election.check("admin"), Halted(HaltCause::SawCheat(_)));
}

#[test]
fn a_server_erases_its_key_after_its_list_and_a_stale_backup_fails() {
    let election = Started::new();
    election.back_up("auditor");
    election.take("auditor", Step::Wires).unwrap();
    election.vote(&election.served.remote);
    election.take("admin", Step::Close).unwrap();
    assert_eq!(election.check("backup").unwrap(), AUDITOR_1);
    election.take("auditor", Step::Cosign).unwrap();
    election.assert_backup_lacks("the close");
    election.take("auditor", Step::Mix).unwrap();
    election.assert_backup_lacks("the `list`");
    assert_eq!(election.check("auditor").unwrap(), AUDITOR_1);

    fs::hard_link(election.path("server/keyring"), election.path("old-blocks")).unwrap();
    let board = election.served.location();
    election.open("server").take_offline(Step::Mix, &board, &election.path("out")).unwrap();
    election.check("server").and(election.take("server", Step::Mix)).unwrap();
    assert_fails!(election.check("server"), Erased);
    assert!(fs::read(election.path("old-blocks")).unwrap().iter().all(|&byte| byte == 0));
    fs::remove_file(election.path("auditor/ledger")).unwrap();
    assert_misuse!(election.take("auditor", Step::Open), NoLedger(_));
}

#[test]
fn an_abort_erases_without_the_board_and_halts_whoever_sees_it() {
    let election = Started::new();
    election.back_up("auditor");
    let (abort, empty) = (Step::Abort("a flood"), Served::new());
    assert_misuse!(election.open("auditor").take(abort, &empty.location()), NoElection { .. });
    assert_fails!(election.check("auditor"), Erased);
    assert_fails!(election.take("auditor", Step::Wires), Halted(HaltCause::Aborted));
    election.take("auditor", abort).unwrap();
    election.assert_backup_lacks("the `abort`");
    election.take("server", Step::Keys).and(election.take("admin", Step::Start)).unwrap();
    assert_fails!(election.check("server"), Erased);
    assert_fails!(election.check("admin"), Halted(HaltCause::SawAbort(AUDITOR_1)));
}
