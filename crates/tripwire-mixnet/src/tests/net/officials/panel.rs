//! Officials with their state directories, around a served board.

use super::*;

pub(super) const VOTERS: [&str; 3] = ["ada", "bo", "cy"];
/// By the board's clock, which starts before it. The officials' own clocks are long past it.
pub(super) const CLOSES: u64 = 2000;

pub(super) struct Panel {
    pub(super) served: Served,
    pub(super) terms: Terms,
    pub(super) agreed: Officials,
    pub(super) mixers: Vec<String>,
    home: TempDir,
}

impl Panel {
    /// With so many auditors and as many servers, who recover one another if they can.
    pub(super) fn new(each: usize) -> Self {
        let (served, home) = (Served::new(), TempDir::new().unwrap());
        let create = |name: &str, role| {
            OfficialDir::create(home.path().join(name), role, None).unwrap().verifying_key()
        };
        let names = |role| Vec::from_iter((1..=each).map(|number| format!("{role}-{number}")));
        let agreed = Officials {
            board: served.remote.board_key().unwrap(),
            administrator: create("admin", Role::Administrator),
            authority: create("authority", Role::Authority),
            auditors: names("auditor").iter().map(|it| create(it, Role::Auditor)).collect(),
            servers: names("server").iter().map(|it| create(it, Role::Server)).collect(),
        };
        let terms = Terms {
            suite: Suite::MlKem768,
            closes_at: Some(CLOSES),
            recovery: Terms::default_recovery(each, each),
            grace: 0,
            ..Terms::opaque(3, 3)
        };
        Self { served, terms, agreed, mixers: [names("auditor"), names("server")].concat(), home }
    }

    pub(super) fn propose(&self, terms: &Terms) -> Result<Delivery, Error> {
        self.open("admin").propose(Some(&self.served.remote), terms, &self.agreed)?;
        self.take("admin", Step::Manifest)
    }

    pub(super) fn join(&self, name: &str, terms: &Terms) -> Result<(), Error> {
        self.open(name).join(&self.served.location(), terms, &self.agreed)
    }

    /// Takes every step until ballots can come.
    pub(super) fn voting(self) -> Self {
        self.propose(&self.terms).unwrap();
        self.join("authority", &self.terms).unwrap();
        self.take("authority", Step::Roll(&VOTERS.map(String::from))).unwrap();
        for name in &self.mixers {
            self.join(name, &self.terms).and_then(|()| self.take(name, Step::Keys)).unwrap();
        }
        self.take("admin", Step::Start).unwrap();
        for name in &self.mixers {
            if name.starts_with("auditor") {
                self.take(name, Step::Wires).unwrap();
            } else if self.terms.recovery > 0 {
                self.take(name, Step::Deal).unwrap();
            }
        }
        self
    }

    /// The same with every ballot cast, and the time up.
    pub(super) fn voted(self) -> Self {
        let this = self.voting();
        VOTERS.iter().for_each(|voter| drop(this.vote(voter).unwrap()));
        this.served.set_clock(CLOSES);
        this
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(super) fn open(&self, name: &str) -> OfficialDir {
        OfficialDir::open(self.path(name), None).unwrap()
    }

    pub(super) fn take(&self, name: &str, step: Step<'_>) -> Result<Delivery, Error> {
        self.open(name).take(step, &self.served.location())
    }

    pub(super) fn agenda(&self, name: &str) -> Result<Agenda, Error> {
        self.open(name).agenda(&self.served.location())
    }

    /// Each votes for the first letter of its name.
    pub(super) fn vote(&self, voter: &str) -> Result<Receipt, Error> {
        let issued = self.open("authority").credentials(&[voter.into()], &self.served.location());
        let (credential, board) = (issued?.credentials.remove(0), &self.served.remote);
        let election = Election::read(&board.setup()?, credential.election)?;
        let mut wallet = Wallet::open(self.path(voter), &credential, &election)?;
        Ok(wallet.vote(Choice::new(&[voter.as_bytes()[0]; 3]), board)?.receipt)
    }

    /// Has all but `gone` do as their agendas say, until none has more to do or `last` is due.
    pub(super) fn work(&self, gone: &str, last: Option<(&str, RecordType)>) {
        let present = self.mixers.iter().map(String::as_str).chain(["admin"]);
        let (present, mut idle) = (Vec::from_iter(present.filter(|&it| it != gone)), 0);
        let is_gone = |party: &Party| {
            self.mixers.contains(&gone.into()) && *party == self.open(gone).party().unwrap()
        };
        for &name in present.iter().cycle() {
            let (Agenda { duty, absent, .. }, shown) =
                (self.agenda(name).unwrap(), &Evidence::default());
            let step = match duty {
                Duty::Take(kind) if last == Some((name, kind)) => return,
                Duty::Take(RecordType::Close) => Some(Step::Close),
                Duty::Take(RecordType::Gate) => Some(Step::Gate),
                Duty::Take(RecordType::List) => Some(Step::Mix),
                Duty::Take(RecordType::Open) => Some(Step::Open),
                Duty::Take(RecordType::Release) => Some(Step::Release(shown)),
                Duty::Take(RecordType::Result) => Some(Step::Result),
                Duty::Cosign => Some(Step::Cosign),
                Duty::Proxy(dealer) => Some(Step::Proxy(dealer)),
                Duty::Confirm(dealer) | Duty::Share(dealer) => {
                    let confirmation = self.agreed.key_of(dealer).unwrap().digest();
                    Some(Step::Share { dealer, confirmation, shown })
                }
                _ => absent.into_iter().find(is_gone).map(Step::Summons),
            };
            idle = step.map(|step| self.take(name, step).unwrap()).map_or(idle + 1, |_| 0);
            if idle == present.len() {
                return;
            }
        }
    }

    /// Finishes the election, in which every voter's ballot must come out.
    #[track_caller]
    pub(super) fn conclude(&self, gone: &str) -> Verdict {
        self.work(gone, None);
        let copy = self.served.location().copy(None, None, &Progress::default()).unwrap();
        let (verdict, mut letters) = (Audit::new().verify(&copy).unwrap(), Vec::new());
        let report = verdict.report().unwrap_or_else(|| panic!("{verdict:?}"));
        report.read_messages(&copy, |message| letters.push(message[0])).unwrap();
        letters.sort_unstable();
        assert_eq!(letters, b"abc");
        verdict
    }

    #[track_caller]
    pub(super) fn assert_accepted(&self) {
        assert!(matches!(self.conclude(""), Verdict::Accept(_)));
    }

    pub(super) fn save_board(&mut self, name: &str) {
        self.served.server = None;
        copy_all(self.served.directory.path(), &self.path(name));
        self.served.restart();
    }

    /// Serves a saved directory, a little later.
    pub(super) fn serve_saved(&mut self, name: &str) {
        self.served.server = None;
        fs::remove_dir_all(self.served.directory.path()).unwrap();
        copy_all(&self.path(name), self.served.directory.path());
        self.served.clock.fetch_add(1, Ordering::Relaxed);
        self.served.restart();
    }

    pub(super) fn check(&self, name: &str) -> Result<Party, Error> {
        let board = self.served.location();
        OfficialDir::check_backup(&self.path(name), None, &board, &Progress::default())
    }
}

pub(super) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|found| found.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub(super) fn copy_all(from: &Path, to: &Path) {
    for file in files_under(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::copy(file, copy)).unwrap();
    }
}

pub(super) fn flip(path: &Path, at: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[at] ^= 1;
    fs::write(path, bytes).unwrap();
}
