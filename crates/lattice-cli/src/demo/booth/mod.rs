//! `lattice demo booth`

mod site;

use std::io::{self, BufRead};
use std::thread::{self, ScopedJoinHandle};

use serde_json::json;
use tripwire_mixnet::Progress;
use tripwire_mixnet::net::Location;
use tripwire_mixnet::roles::Credential;

use self::site::{MIXERS, ORGANISERS, Site};
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files;
use crate::mix::link::Links;

const NO_BALLOTS: &str = "\
Nobody has voted, so there is nothing to count. To try it, run this again, and vote through one of \
the links before you press Enter.";

pub(super) fn run(console: &Console) -> Result<Status, Failure> {
    console.note("Starting a board, its mirror, the officials and the booth on this machine...");
    let site = &Site::start()?;
    let is_counted = thread::scope(|scope| {
        let start = |state: &'static str| scope.spawn(move || site.attend(state));
        let (organisers, mixers) = (ORGANISERS.map(start), MIXERS.map(start));
        let is_closed = join(organisers).and_then(|()| take_votes(site, console));
        if !matches!(is_closed, Ok(true)) {
            site.dismiss();
        }
        join(mixers).and(is_closed)
    })?;
    if !is_counted {
        console.result(NO_BALLOTS, &json!({ "ballots": 0, "contests": [] }))?;
        return Ok(Status::Success);
    }
    let status = site.mix("count BOARD", console)?;
    console.note("\nThe links now check receipts, and the public page has the result.");
    await_line("Press Enter to stop, and to delete this election.", console);
    Ok(status)
}

fn join<const N: usize>(
    officials: [ScopedJoinHandle<'_, Result<(), Failure>>; N],
) -> Result<(), Failure> {
    let ended = officials.map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
    ended.into_iter().collect()
}

/// Prints the links, waits, and closes the vote. Says whether it did, which takes a ballot.
fn take_votes(site: &Site, console: &Console) -> Result<bool, Failure> {
    if site.is_dismissed() {
        return Ok(false);
    }
    let table = files::read(&site.path("credentials.csv"), 1 << 20)?;
    let table = String::from_utf8_lossy(&table);
    // Each row ends with a number of one digit and a link. The booth greets a voter by that number.
    let mut rows = Vec::from_iter(table.lines().skip(1).filter_map(|row| row.rsplit_once(',')));
    rows.sort_by_key(|(start, _)| start.chars().last());
    let links = Vec::from_iter(rows.into_iter().map(|(_, link)| link));
    let (board, Credential { election, .. }) = (site.board.url(), links[0].parse()?);
    let public = Links::new(&site.booth, &board)?.public_page(election);
    let numbered = (1..).zip(&links).map(|(number, link)| format!("Voter {number}:\n{link}\n\n"));
    console.event(
        format_args!(
            "Voting is open. Open a voter's link in a browser on this machine.\n\n{}The public \
             page:\n{public}\n",
            String::from_iter(numbered)
        ),
        &json!({
            "board": board, "mirror": site.mirror.url(), "booth": site.booth, "public": public,
            "fingerprint": election, "links": links,
        }),
    )?;
    await_line("Press Enter to close the vote and count it.", console);
    if Location::Url(board).status(Some(election), None, &Progress::default())?.turnout == 0 {
        return Ok(false);
    }
    console.note("Closing the vote. The officials mix and audit the ballots...");
    site.mix("close BOARD --state ./auditor-1", &Console::quiet()).map(|_| true)
}

/// Input that has ended, or cannot be read, is as good as a line.
fn await_line(prompt: &str, console: &Console) {
    console.note(prompt);
    let _ = io::stdin().lock().skip_until(b'\n');
}
