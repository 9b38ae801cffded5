//! `lattice demo mix`

use ballot_files::{BallotFile, Options, Profile};
use tripwire_mixnet::archive::{FileName, Memory};
use tripwire_mixnet::{
    Audit, LocalElection, Parties, Party, Progress, RecordType, Terms, Verdict, sizing, system_rng,
};

use super::Demo;
use crate::failure::Failure;
use crate::mix::figures::AtMost;
use crate::mix::style::{cast_file, profile_of, style_of};

const BALLOTS: &str = "\
4 1
131 1 3 0
118 2 4 1 0
96 3 1 2 4 0
77 4 2 0
52 1 2=3 0
23 3 0
3 0
0
Alder
Birch
Cedar
Damson
A tree for the village green
";
const TRIPWIRES: u32 = 100;

pub(super) fn run(demo: &mut Demo<'_>) -> Result<(), Failure> {
    let file = BallotFile::from_bytes("trees.blt", BALLOTS.as_bytes(), &Options::default())?;
    let (style, ballots) = (style_of(file.header()), file.header().ballots);
    let parties = Parties { auditors: 3, servers: 3, voters: ballots as u32 };
    let terms = Terms::ranked(style.clone(), TRIPWIRES);
    demo.say(&format!(
        "Trip-wire mix net: {ballots} ranked ballots, {} auditors and {} mix servers, in {}",
        parties.auditors, parties.servers, terms.suite
    ))?;

    let mut election = demo.step("officials post keys, the roll and trip wires", || {
        let progress = Progress::default();
        Ok(LocalElection::start(Memory::new(), terms, parties, &progress, &mut system_rng())?)
    })?;
    demo.step("voters seal, sign and post their ballots", || cast_file(&mut election, &file))?;
    let audit = Audit::new().fingerprint(election.fingerprint());
    let mut board =
        demo.step("all mix, and the auditors check and release", || Ok(election.finish()?))?;
    let verdict = demo.step("an observer audits the board", || Ok(audit.verify(&board)?))?;

    let Verdict::Accept(report) = verdict else {
        return demo.check("the audit accepts", false);
    };
    let read = |visit: &mut dyn FnMut(&[u8])| Ok(report.read_messages(&board, visit)?);
    let (mixed, _) = profile_of(read, &style, 0, file.header().contest.seats)?;
    demo.check("the audit accepts, and the same ballots come out", mixed == Profile::read(&file)?)?;
    let list = board.get_mut(FileName::Items(RecordType::List, Party::server(1)));
    list.expect("an accepted board has every list")[0] ^= 1;
    let damaged = matches!(audit.verify(&board)?, Verdict::Damaged(_));
    demo.check("with one bit of a list flipped, the audit refuses", damaged)?;
    demo.say(&format!(
        "  With {TRIPWIRES} wires an auditor, changing 20 ballots passes with a chance of at most {}.",
        AtMost(sizing::delta(ballots, TRIPWIRES.into(), 20))
    ))
}
