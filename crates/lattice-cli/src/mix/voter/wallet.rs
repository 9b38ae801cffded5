//! A voter's state directory: each ballot as it was sealed, and its receipt.

use std::path::{Path, PathBuf};

use lattice_store::{Access, create_file, replace_file};
use lattice_wire::{Blake3, DecodeError, Kind, Message, Reader, Transcript, Writer};
use tripwire_mixnet::audit::Receipt;
use tripwire_mixnet::roles::{Contribution, Credential};
use tripwire_mixnet::{Fingerprint, MAX_MESSAGE_LEN, Manifest, Record, Secret};
use zeroize::Zeroizing;

use crate::failure::Failure;
use crate::files::{self, KEY_LIMIT};
use crate::mix::bundle::{Bundle, Draft};
use crate::mix::input::armor;
use crate::mix::state::StateDir;

const OWNER: &str = "voter";
/// A keyed hash of the latest choice. It is kept only until the ballot is settled, to tell a
/// repeated command from a change of mind.
const UNCONFIRMED: &str = "unconfirmed";

pub(super) struct Wallet<'a> {
    dir: StateDir,
    credential: &'a Credential,
    /// How many ballots have been sealed. They are numbered from 1.
    pub(super) sealed: u32,
}

impl<'a> Wallet<'a> {
    /// Makes the directory if need be, and refuses that of another credential.
    pub(super) fn open(path: &Path, credential: &'a Credential) -> Result<Self, Failure> {
        let owner = path.join(OWNER);
        let dir = if owner.exists() { StateDir::lock(path) } else { StateDir::create(path, &[]) }?;
        let mut wallet = Self { dir, credential, sealed: 0 };
        if !owner.exists() {
            create_file(&owner, &wallet.tag(OWNER, &[]), Access::PreferOwner)?;
        } else if *files::read(&owner, KEY_LIMIT)? != wallet.tag(OWNER, &[]) {
            let reason = "it belongs to another credential; give each its own directory";
            return Err(Failure::input(reason).about(path.display()));
        }
        while wallet.ballot_path(wallet.sealed + 1).exists() {
            wallet.sealed += 1;
        }
        Ok(wallet)
    }

    /// Stores the next ballot. Until its bundle appears, a later run takes the rest for nothing.
    pub(super) fn add(
        &mut self,
        manifest: &Manifest,
        ballot: Record,
        message: &[u8],
        trace_file: Option<&[u8]>,
    ) -> Result<(), Failure> {
        let number = self.sealed + 1;
        match trace_file {
            Some(bytes) => replace_file(self.dir.join(trace_name(number)), bytes, Access::Owner)?,
            None => self.dir.remove(&trace_name(number))?,
        }
        replace_file(
            self.dir.join(UNCONFIRMED),
            &self.choice_tag(number, message),
            Access::PreferOwner,
        )?;
        let made = Contribution { record: Some(ballot), ..Contribution::default() };
        Draft::start(&self.ballot_path(number))?.finish(manifest, &made)?;
        self.sealed = number;
        Ok(())
    }

    pub(super) fn latest(&self) -> Result<Bundle, Failure> {
        Bundle::open(&self.ballot_path(self.sealed))
    }

    /// Whether the latest ballot awaits the board's answer, and holds this message.
    pub(super) fn is_unconfirmed(&self, message: &[u8]) -> Result<bool, Failure> {
        let path = self.dir.join(UNCONFIRMED);
        Ok(path.exists()
            && *files::read(&path, KEY_LIMIT)? == self.choice_tag(self.sealed, message))
    }

    pub(super) fn forget_choice(&self) -> Result<(), Failure> {
        self.dir.remove(UNCONFIRMED)
    }

    /// The first receipt of a ballot is the one that is kept.
    pub(super) fn keep_receipt(&self, receipt: &Receipt) -> Result<(), Failure> {
        let path = self.receipt_path(self.sealed);
        if !path.exists() {
            create_file(path, armor::encode(receipt).as_bytes(), Access::PreferOwner)?;
        }
        Ok(())
    }

    pub(super) fn last_receipt(&self) -> Result<Option<Receipt>, Failure> {
        let mut paths = (1..=self.sealed).rev().map(|number| self.receipt_path(number));
        paths.find(|path| path.exists()).map(|path| armor::read(&path)).transpose()
    }

    pub(super) fn receipt_path(&self, number: u32) -> PathBuf {
        self.dir.join(format!("receipt-{number}.txt"))
    }

    /// The file with which to trace the latest ballot, if one was kept.
    pub(super) fn trace_path(&self) -> Option<PathBuf> {
        Some(self.dir.join(trace_name(self.sealed))).filter(|path| path.exists())
    }

    pub(super) fn evidence_stem(&self) -> PathBuf {
        self.dir.join("evidence")
    }

    fn ballot_path(&self, number: u32) -> PathBuf {
        self.dir.join(format!("ballot-{number}.bundle"))
    }

    fn choice_tag(&self, number: u32, message: &[u8]) -> [u8; 32] {
        self.tag(UNCONFIRMED, &[&number.to_le_bytes(), message])
    }

    fn tag(&self, purpose: &str, fields: &[&[u8]]) -> [u8; 32] {
        let mut transcript = Transcript::<Blake3>::new("lattice mix voter state v1");
        transcript.field(&*self.credential.to_secret_text()).field(purpose);
        fields.iter().fold(&mut transcript, |transcript, field| transcript.field(field)).digest()
    }
}

fn trace_name(number: u32) -> String {
    format!("trace-{number}.secret")
}

/// What makes a ballot's onion again. It proves the vote to whoever gets it.
pub(super) struct TraceSecret {
    pub(super) election: Fingerprint,
    pub(super) secret: Secret,
    pub(super) message: Zeroizing<Vec<u8>>,
}

impl Message for TraceSecret {
    const KIND: Kind = Kind::new("mix trace secret");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        32 + self.secret.body_len() + 4 + self.message.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        self.secret.write_body(writer.bytes(self.election.as_bytes()));
        writer.prefixed(&self.message);
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let election = Fingerprint::from_bytes(*reader.array()?);
        let secret = Secret::read_body(0, reader)?;
        Ok(Self { election, secret, message: reader.prefixed(MAX_MESSAGE_LEN)?.to_vec().into() })
    }
}
