//! `lattice mix summon`, `share` and `proxy`, which stand in for a mixer who is gone.

use std::io::{self, IsTerminal};

use tripwire_mixnet::roles::Step;
use tripwire_mixnet::{Fingerprint, MAX_PER_ROLE, Party, Role};

use super::Turn;
use super::step::take_step;
use crate::console::Console;
use crate::failure::Failure;
use crate::mix::input::evidence;

/// A step that is about another mixer.
#[derive(clap::Args)]
pub(in crate::mix) struct About {
    #[command(flatten)]
    pub(super) turn: Turn,
    /// The missing mixer, such as auditor-1 or server-2
    #[arg(value_parser = mixer)]
    pub(super) mixer: Party,
}

/// Auditor or mix server: publish your share of the key of a mixer who is gone
///
/// It is refused until that mixer has let the grace pass after a summons. A board can feign an
/// absence, and a share cannot be taken back, so first seek the mixer outside the board. Then type
/// the fingerprint of its public key, which `lattice mix show` prints from your own copy.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix share $BOARD server-2 --state auditor-1")]
pub(in crate::mix) struct Share {
    #[command(flatten)]
    about: About,
    /// That fingerprint, instead of typing it: you have sought the mixer, and it will not return
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    confirm: Option<[u8; 32]>,
    #[command(flatten)]
    evidence: evidence::Files,
}

fn mixer(text: &str) -> Result<Party, &'static str> {
    let parse = || {
        let (role, number) = text.split_once('-')?;
        let index = number.parse::<u32>().ok()?.checked_sub(1)?;
        let index = Some(index).filter(|&index| (index as usize) < MAX_PER_ROLE)?;
        match role {
            "auditor" => Some(Party::auditor(index)),
            "server" => Some(Party::server(index)),
            _ => None,
        }
    };
    parse().ok_or("write a role and a number, such as auditor-1 or server-2")
}

/// What [`mixer`] reads.
pub(super) fn word(mixer: Party) -> String {
    let role = if mixer.role == Role::Auditor { "auditor" } else { "server" };
    format!("{role}-{}", mixer.number())
}

pub(super) fn fingerprint(text: &str) -> Result<[u8; 32], &'static str> {
    let digits: String = text.split_whitespace().collect();
    let parsed = digits.parse::<Fingerprint>().map(|digest| *digest.as_bytes());
    parsed.map_err(|_| "a fingerprint has 64 hex digits")
}

/// What an operator is told before confirming.
pub(super) fn caution(dealer: Party) -> String {
    format!(
        "The board shows no answer from {dealer}, but a board can feign that. Seek {dealer} outside \
         the board, by telephone or in person.\nA share helps to publish their key, and cannot be \
         taken back. Give none if they can still act, or say that they have. You are asked anew for an auditor's \
         gate, its shuffle and its release."
    )
}

pub(super) fn question(dealer: Party) -> String {
    format!("If {dealer} will not return, type the fingerprint of their public key:")
}

/// The prompt is on standard error, and the answer on standard input.
pub(super) fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub(super) fn share(arguments: &Share, console: &Console) -> Result<(), Failure> {
    let Share { about: About { turn, mixer: dealer }, confirm, evidence } = arguments;
    let (dealer, shown, dir) = (*dealer, evidence.read()?, turn.outlet()?);
    let confirmation = match confirm {
        Some(given) => *given,
        None => ask(dealer, console)?,
    };
    let official = dir.resume(console)?;
    shown.warn_of_ignored(official.manifest()?, console);
    let step = Step::Share { dealer, confirmation, shown: &shown.evidence };
    take_step(official, step, &turn.board, turn.out.as_deref(), console)
}

fn ask(dealer: Party, console: &Console) -> Result<[u8; 32], Failure> {
    console.note(caution(dealer));
    if !has_terminal() {
        return Err(Failure::input(format_args!(
            "if {dealer} will not return, give the fingerprint of their public key with --confirm"
        )));
    }
    console.note(question(dealer));
    let mut typed = String::new();
    io::stdin().read_line(&mut typed).map_err(|it| Failure::input(it).about("standard input"))?;
    fingerprint(&typed)
        .map_err(|reason| Failure::input(format_args!("nothing is shared: {reason}")))
}
