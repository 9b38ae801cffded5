//! One signer in a process of its own, with the election's messages in files.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, io};

use anyhow::ensure;
use qelect::{Message, PartyId, SecretKey, State, Step, Store, Validator};

use crate::elect::{Held, Replayed, Times, replay};
use crate::repro::process::{self, peak_memory};
use crate::timing::on_one_core;

const KEY_FILE: &str = "key";
const STATE_FILE: &str = "state";

/// The signer of `repro elect`.
#[derive(Debug, clap::Args)]
pub(in crate::repro) struct Options {
    scratch: PathBuf,
}

/// More than the signer's files take: a message from each mixer, and a little for each party.
pub(super) fn disk_needed(parties: u16) -> u64 {
    u64::from(parties + 2) * 700_000
}

/// Gives the signer's times, and its peak of memory.
pub(super) fn run(
    election: &mut Held,
    steps: &[Step],
    scratch: &Path,
) -> anyhow::Result<(Times, Option<usize>)> {
    let validator = election.validator(election.signer)?;
    fs::write(scratch.join(KEY_FILE), validator.secret_key().to_secret_bytes())?;
    fs::write(scratch.join(STATE_FILE), validator.state().to_bytes())?;
    let files = Files(scratch);
    for &step in steps {
        fs::create_dir(files.directory(step))?;
        for sender in election.messages.senders(step)? {
            let message = election.messages.message(step, sender)?.unwrap_or_default();
            fs::write(files.path(step, sender), message)?;
        }
    }

    let output = process::party("elect-signer", scratch)?.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the signer's process has failed");
    let (replayed, peak): (Replayed, _) = serde_json::from_slice(&output.stdout)?;
    election.check(&replayed).map(|()| (replayed.times, peak))
}

/// The other side of [`run`].
pub(in crate::repro) fn play(Options { scratch }: &Options) -> anyhow::Result<()> {
    let key = SecretKey::from_bytes(&fs::read(scratch.join(KEY_FILE))?)?;
    let validator = Validator::new(key, State::from_bytes(&fs::read(scratch.join(STATE_FILE))?)?)?;
    let replayed = on_one_core(|| replay(validator, &mut Files(scratch)))?;
    Ok(serde_json::to_writer(io::stdout(), &(replayed, peak_memory()))?)
}

/// A directory for each step, and in it a file for each sender.
struct Files<'a>(&'a Path);

impl Files<'_> {
    fn directory(&self, step: Step) -> PathBuf {
        self.0.join(step.number.to_string())
    }

    fn path(&self, step: Step, sender: PartyId) -> PathBuf {
        self.directory(step).join(sender.number().to_string())
    }
}

impl Store for Files<'_> {
    fn senders(&mut self, step: Step) -> io::Result<Vec<PartyId>> {
        let sender = |entry: io::Result<fs::DirEntry>| {
            let number = entry?.file_name().to_str().and_then(|name| name.parse().ok());
            number.and_then(PartyId::from_number).ok_or(io::ErrorKind::InvalidFilename.into())
        };
        fs::read_dir(self.directory(step))?.map(sender).collect()
    }

    fn message(&mut self, step: Step, sender: PartyId) -> io::Result<Option<Cow<'_, [u8]>>> {
        match fs::read(self.path(step, sender)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            message => Ok(Some(message?.into())),
        }
    }
}
