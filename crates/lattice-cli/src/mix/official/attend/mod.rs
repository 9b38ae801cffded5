//! `lattice mix attend`

mod pace;
mod rest;
mod roll;
mod round;
mod setup;
mod sharing;
mod stop;
mod voice;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jiff::{Span, SpanRelativeTo};
use tripwire_mixnet::net::{Location, OfficialDir, Remote};
use tripwire_mixnet::{Party, RecordType, Role};

use self::pace::{Backoff, Keyboard};
use self::roll::Stamp;
use self::round::Next;
use self::stop::Stop;
use self::voice::Voice;
use super::keys::StateArgs;
use super::recovery;
use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, Passphrase};
use crate::mix::input::voters::{ListFlags, Purpose};
use crate::mix::input::{description, evidence};
use crate::mix::link::{self, Links};

/// Any official: take each of your steps as it falls due, until the election is over
///
/// It joins the election that your description names, and waits out a board that is absent or
/// stale. It may be stopped and started again at any time, and other commands can use the state
/// directory meanwhile. Only you can abort, or confirm a share for a missing mixer.
///
/// The exit status is 0 once your work is done, 4 after an abort, and 1 if it has found a cheat.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice mix attend $BOARD election.toml --state admin
  lattice mix attend $BOARD election.toml --state authority --voters voters.csv \\
    --credentials credentials.csv --booth https://vote.example.org
  lattice mix attend $BOARD election.toml --state server-1
  lattice mix attend $BOARD election.toml --state auditor-1 --evidence inbox --release-after 2h")]
pub(crate) struct Arguments {
    /// The board's URL
    url: String,
    /// Your own copy of the election's description, which is needed until you have joined
    description: Option<PathBuf>,
    #[command(flatten)]
    dir: StateArgs,
    /// Credential authority: the CSV file of the voters, or their e-mail addresses one a line
    #[arg(long, value_name = "FILE", requires = "credentials")]
    voters: Option<PathBuf>,
    #[command(flatten)]
    list: ListFlags,
    /// Credential authority: the new CSV file for the credentials, written once voting can begin
    #[arg(long, value_name = "FILE", requires = "voters")]
    credentials: Option<PathBuf>,
    #[command(flatten)]
    links: link::Flags,
    #[command(flatten)]
    evidence: evidence::Files,
    /// Auditor: leave voters this long to send evidence, once your `release` is due
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = duration)]
    release_after: Duration,
    /// Summon a mixer once its record has been missing for this long
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = duration)]
    summon_after: Duration,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let span = text.parse::<Span>().ok();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    (length.and_then(|length| length.try_into().ok()))
        .ok_or("write a length of time with its unit, such as 90s, 10m or 2h")
}

/// What lasts between rounds. The state directory is open, and locked, only during one.
struct Attendant<'a> {
    orders: &'a Arguments,
    console: &'a Console,
    voice: Voice<'a>,
    board: Location,
    passphrase: Option<Passphrase>,
    links: Option<Links>,
    /// The list of voters when it was last seen to be on the roll.
    fitting_list: Stamp,
    /// Whether the board has once shown this election, so that its URL is no typo.
    has_met: bool,
    /// Whether it has told of a bad deal.
    has_warned: bool,
    /// Since when each mixer that can be summoned, and its own `release`, has been awaited.
    awaited: Vec<((Party, Option<RecordType>), Instant)>,
    /// The dealer about whom the operator has been asked, and the answer.
    asked: Option<(Party, Option<RecordType>)>,
    confirmation: Option<[u8; 32]>,
}

pub(super) fn run(orders: &Arguments, console: &Console) -> Result<(), Failure> {
    run_until(orders, None, console)
}

/// With `stop`, the board is in this process. It is then asked often, until that is set.
pub(crate) fn run_until(
    orders: &Arguments,
    stop: Option<&AtomicBool>,
    console: &Console,
) -> Result<(), Failure> {
    let (remote, mut passphrase) = (Remote::new(&orders.url)?, orders.dir.given()?);
    let board = Location::Url(orders.url.clone());
    let links = orders.links.links(&board)?;
    orders.check(&orders.dir.open_with(&mut passphrase, console)?, console)?;
    let mut attendant = Attendant {
        orders,
        console,
        voice: Voice::new(console),
        board,
        links,
        fitting_list: None,
        passphrase,
        has_met: false,
        has_warned: false,
        awaited: Vec::new(),
        asked: None,
        confirmation: None,
    };
    let (mut keyboard, mut rounds, mut seen) = (Keyboard::default(), Backoff::rounds(), None);
    let is_stopped = || stop.is_some_and(|stop| stop.load(Ordering::Relaxed));
    while !is_stopped() {
        // Asked first, so that nothing which is posted during the round goes unnoticed.
        let (news, list) = (remote.news().ok(), orders.list_stamp());
        if news != seen {
            rounds = Backoff::rounds();
        }
        seen = news;
        let patience = match attendant.round() {
            Ok(Next::Done) => return Ok(()),
            Ok(Next::Again) => continue,
            Ok(Next::Wait(most)) => most,
            Err(Stop::Passing(reason)) => {
                attendant.voice.trouble(&reason)?;
                Some(pace::MOST_AT_A_STANDSTILL)
            }
            Err(Stop::Early(waiting)) => {
                attendant.voice.waiting(format_args!("Now {waiting}."), &waiting)?;
                Some(pace::MOST_AT_A_STANDSTILL)
            }
            Err(Stop::Final(failure)) => return Err(failure),
        };
        let until = Instant::now() + rounds.next_pause().min(patience.unwrap_or(Duration::MAX));
        let mut polls = if stop.is_some() { Backoff::near_polls() } else { Backoff::polls() };
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            let pause = polls.next_pause().min(left);
            match attendant.asked.filter(|_| recovery::has_terminal()) {
                None => std::thread::sleep(pause),
                Some((dealer, _)) => {
                    match keyboard.read(pause).map(|it| recovery::fingerprint(&it)) {
                        Some(Ok(typed)) => {
                            attendant.confirmation = Some(typed);
                            break;
                        }
                        Some(Err(reason)) => {
                            console.note(format_args!("{reason}\n{}", recovery::question(dealer)));
                        }
                        None => {}
                    }
                }
            }
            if remote.news().ok() != seen || orders.has_new_list(list) || is_stopped() {
                break;
            }
        }
    }
    Ok(())
}

impl Arguments {
    /// Refuses now, while somebody is looking, what would otherwise fail days later.
    fn check(&self, official: &OfficialDir, console: &Console) -> Result<(), Failure> {
        let inputs = self.description.iter().chain(&self.voters).map(PathBuf::as_path);
        if inputs.chain(self.evidence.paths()).any(files::is_standard_input) {
            return Err(Failure::input("these files are read again later, so none can be -"));
        }
        match (&self.description, official.manifest()) {
            (Some(path), _) => description::warn(&description::read(path)?, console),
            (None, Ok(_)) => {}
            (None, Err(error)) => {
                return Err(Failure::input(format_args!("{error}; give its description")));
            }
        }
        match (official.role() == Role::Authority, &self.credentials) {
            (true, Some(out)) => {
                super::mailing::require_room(out)?;
                self.read_voters(Purpose::Roll)?.describe(console);
            }
            (true, None) => {
                return Err(Failure::input(
                    "the credential authority needs --voters and --credentials",
                ));
            }
            (false, Some(_)) => {
                return Err(Failure::input("--voters is for the credential authority"));
            }
            (false, None) if self.links.booth.is_some() => {
                return Err(Failure::input("--booth is for the credential authority"));
            }
            (false, None) => {}
        }
        if !self.release_after.is_zero() && official.role() != Role::Auditor {
            return Err(Failure::input("--release-after is for an auditor"));
        }
        self.evidence.read().map(drop)
    }
}
