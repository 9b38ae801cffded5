//! A board that logs a correction after the start, and whose index hides the true election.

use bulletin_board::{Inspection, Logged, Past, Refusal, Rules};

use super::*;
use crate::board::record::Body;
use crate::tests::committee::{Committee, recoverable};

struct Lawless {
    origin: String,
    index: String,
}

impl Rules for Lawless {
    type Facts = ();

    fn inspect(bytes: &[u8]) -> Result<Inspection<()>, Refusal> {
        let record = Record::try_from(bytes.to_vec()).unwrap();
        let mut inspection = Inspection::new(*record.id().as_bytes(), ());
        // Only the second `start` lists escrow keys.
        let is_second = matches!(record.decode_body(), Ok(Body::Start(ids)) if ids.len() > 6);
        inspection.mark = is_second.then(|| "start".to_owned());
        Ok(inspection)
    }

    fn admit(&self, (): &(), _: &Past<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    fn apply(&mut self, _: &Logged<'_>) -> Result<(), bulletin_board::Error> {
        Ok(())
    }

    fn origin(&self) -> String {
        self.origin.clone()
    }

    fn max_record_len(&self) -> usize {
        Record::MAX_LEN
    }

    fn answer(&self, _: &[&str]) -> Option<String> {
        Some(self.index.clone())
    }
}

#[test]
fn a_receipt_does_not_count_in_an_election_that_its_ballot_is_not_of() {
    let first = Committee::voted(recoverable(0), 2);
    let mut second = Committee::new(recoverable(0), 2);
    let officials = first.manifest.officials().clone();
    second.manifest = first.manifest.replacing([8; 32], recoverable(3), officials).unwrap();
    second.seat();
    second.take(ADMINISTRATOR, roles::Step::Manifest).unwrap();
    second.attend();

    let (true_log, false_log) = (first.records(), second.records());
    let positions = [0].into_iter().chain(true_log.len()..);
    let line = |(position, record): (usize, &Record)| {
        let (kind, author) = (record.record_type(), record.author());
        let role = format!("{:?}", author.role).to_lowercase();
        format!("{position} {kind} {role} {} {}\n", author.number(), record.id())
    };
    let index = "voters 5\nturnout 5\nballots 5\namends 0\n".to_owned()
        + &String::from_iter(positions.zip(&false_log).map(line));
    let rules = Lawless { origin: first.board.log.head().unwrap().to_note().origin, index };
    let directory = TempDir::new().unwrap();
    let board = bulletin_board::Board::open(&directory, second.board.key.0, rules, || 1000);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server::start(board.unwrap(), listener, Limits::default(), |_| ()).unwrap();
    let remote = Remote::new(&server.url()).unwrap();
    let receipt = |it| remote.post(it).unwrap().into_receipt(it, &first.manifest).unwrap();
    let receipts = Vec::from_iter(true_log.iter().chain(&false_log[1..]).map(receipt));

    let shown = Location::Url(server.url()).status(None, None, &Progress::default()).unwrap();
    assert_eq!(shown.manifest, second.manifest);
    let ballot = &receipts[true_log.len() - 1];
    assert_eq!(ballot.check_briefly(&remote, &first.manifest).unwrap(), None);
}
