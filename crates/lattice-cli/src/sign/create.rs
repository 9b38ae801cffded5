//! `lattice sign create`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gks23::net::signing_options;
use gks23::{Budget, Message, MessageDigest, PartyId, PublicKey, Signature, local, system_rng};
use lattice_store::{Access, AtomicFile, parent_of};
use serde_json::json;

use super::network::{self, NetworkRun};
use super::shares::GivenShare;
use super::{check_output, digest_of, fingerprint, publish};
use crate::console::Console;
use crate::failure::Failure;
use crate::files;
use crate::party::{self, Party};

const HELP: &str = "\
Over a network, exactly T parties run this, each on its own copy of FILE and all with the same
--signers. The others stay offline. If the files differ, nothing is signed and no budget is spent.

Examples:
  lattice sign create app.tar --share keys/share-1.key --out app.sig \\
      --roster roster.toml --id alice.id --signers alice,bob,erin
  lattice sign create app.tar --share keys/share-1.key --share keys/share-2.key --out app.sig

Exit status:
  0 signed, 1 a signer cheated and is named, 2 bad input, too few signers, no budget left, or the
  signers disagree on the file, key or roster, 3 a signer is missing, or the disk failed";

const SIGNERS_HELP: &str =
    "The T signers, you among them: alice,bob,erin or 1,2,5 [default: the whole roster]";

#[derive(clap::Args)]
#[command(after_help = HELP, mut_args = network::adapt)]
#[command(mut_arg("parties", |flag| flag.visible_alias("signers").help(SIGNERS_HELP)))]
pub(super) struct Arguments {
    /// The file to sign, of any size (- for standard input)
    file: PathBuf,
    /// A share. Give your own with --roster, and T of them without
    #[arg(long = "share", value_name = "FILE", required = true)]
    shares: Vec<PathBuf>,
    /// The signature's file; it must not exist
    #[arg(long, value_name = "SIG")]
    out: PathBuf,
    /// Read the encrypted shares' passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
    #[command(flatten)]
    party: Option<party::Arguments>,
}

pub(super) fn run(arguments: Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { file, shares, out, passphrase_file, party } = arguments;
    let inputs = party.iter().flat_map(party::Arguments::inputs);
    files::check_inputs(inputs.chain([file.as_path()]).chain(passphrase_file.as_deref()))?;
    check_output("--out", &out)?;
    // A trial, so that a bad path costs no budget.
    drop(AtomicFile::create(&out, Access::Public)?);
    if party.is_some() && shares.len() > 1 {
        return Err(Failure::input("with --roster, give only your own share").about("--share"));
    }
    let party = party.map(network::load).transpose()?;
    let passphrase = passphrase_file.as_deref().map(files::read_passphrase).transpose()?;
    let shares = shares.iter().map(|path| GivenShare::read(path, passphrase.as_ref()));
    let shares: Vec<GivenShare> = shares.collect::<Result<_, _>>()?;

    let job = Job { file: &file, out: &out, key: shares[0].share().public_key(), console };
    match &party {
        Some(party) => job.as_one_signer(party, &shares[0]),
        None => job.as_all_signers(&shares),
    }
}

struct Job<'a> {
    file: &'a Path,
    out: &'a Path,
    key: &'a PublicKey,
    console: &'a Console,
}

impl Job<'_> {
    fn as_one_signer(&self, party: &Party, ours: &GivenShare) -> Result<(), Failure> {
        self.check_signers(party, ours)?;
        // The signature's folder is the one that we know can take a temporary ledger.
        let (ledger, left) = ours.prepare(parent_of(self.out), self.console)?;
        let ledger = Arc::new(Mutex::new(ledger.file));
        let (digest, network) = (self.announce()?, NetworkRun { party, console: self.console });
        ours.advise(left, self.console);
        let options = signing_options(ours.share().group(), party.parties.clone(), digest);
        let culprits = network.connected(options, async |driver| {
            let signed = driver.sign(ours.share(), digest, &ledger, system_rng()).await;
            let signed = signed.map_err(|error| network.failure(error))?;
            self.save(&signed.signature).map(|()| signed.culprits)
        })?;
        self.note_catching_up(ours, left);
        let failure = (!culprits.is_empty()).then(|| {
            let charges = network.charges(&culprits);
            Failure::check(format_args!("the signature is valid, but {charges}"))
                .cheaters(culprits.iter().map(|(party, _)| *party))
        });
        self.report(digest, &party.parties, failure)
    }

    fn check_signers(&self, party: &Party, ours: &GivenShare) -> Result<(), Failure> {
        let (parameters, me) = (self.key.parameters(), &party.me);
        if ours.share().party() != me.party {
            return Err(ours.refuse(format_args!(
                "this is the share of {}, but you are {} ({}) in the roster, which must list the \
                 parties in the order that it had when the key was made",
                ours.share().party(),
                me.party,
                me.name
            )));
        }
        let (needed, named) = (usize::from(parameters.threshold()), party.parties.len());
        if named != needed {
            let too = if named < needed { "few" } else { "many" };
            return Err(Failure::input(format_args!(
                "too {too} signers: this key needs exactly {needed}, not {named}; name them with \
                 --signers"
            )));
        }
        match party.parties.iter().find(|signer| signer.number() > parameters.parties()) {
            None => Ok(()),
            Some(&signer) => Err(Failure::input(format_args!(
                "{signer} ({}) has no share: the key was made by {} parties",
                party.member(signer).name,
                parameters.parties()
            ))),
        }
    }

    fn as_all_signers(&self, shares: &[GivenShare]) -> Result<(), Failure> {
        let (mut signers, mut budgets) = (Vec::new(), Vec::new());
        for file in self.choose(shares)? {
            let (ledger, left) = file.prepare(parent_of(self.out), self.console)?;
            signers.push(local::Shareholder { share: file.share().clone(), ledger: ledger.file });
            budgets.push((file, left, ledger.temporary));
        }
        let digest = self.announce()?;
        budgets.iter().for_each(|(file, left, _)| file.advise(*left, self.console));
        self.save(&local::sign(&mut signers, digest, &mut system_rng(), &mut ())?)?;
        budgets.iter().for_each(|(file, left, _)| self.note_catching_up(file, *left));
        let mut parties: Vec<PartyId> = signers.iter().map(|signer| signer.share.party()).collect();
        parties.sort();
        self.report(digest, &parties, None)
    }

    /// The first `t` of the shares, once all are known to be different shares of one key.
    fn choose<'a>(&self, shares: &'a [GivenShare]) -> Result<&'a [GivenShare], Failure> {
        for (position, file) in shares.iter().enumerate() {
            let (party, first) = (file.share().party(), shares[0].path().display());
            if file.share().group() != shares[0].share().group() {
                return Err(file.refuse(format_args!("it is a share of another key than {first}")));
            }
            if let Some(twin) = shares[..position].iter().find(|twin| twin.share().party() == party)
            {
                let twin = twin.path().display();
                return Err(file
                    .refuse(format_args!("the share of {party} was given twice, also as {twin}")));
            }
        }
        let (needed, given) = (usize::from(self.key.parameters().threshold()), shares.len());
        if given > needed {
            self.console
                .note(format_args!("only the first {needed} shares sign, and spend budget"));
        }
        shares.get(..needed).ok_or_else(|| {
            Failure::input(format_args!(
                "too few signers: this key needs {needed} shares, not {given}; give more with \
                 --share, or sign with the other parties through --roster"
            ))
        })
    }

    fn note_catching_up(&self, file: &GivenShare, before: u64) {
        if self.key.parameters().budget() != Budget::Max
            && let Ok(left) = file.remaining()
            && left + 1 < before
        {
            self.console.note(format_args!(
                "warning: the budget of {} fell from {before} to {left}. Unless it signed something \
                 else meanwhile, its ledger was an older copy, which the others brought up to date",
                file.path().display()
            ));
        }
    }

    /// Shows the operator what is about to be signed.
    fn announce(&self) -> Result<MessageDigest, Failure> {
        let (digest, name) = (digest_of(self.file)?, files::name(self.file).display());
        self.console.note(format_args!("signing {name}, whose digest is {digest}"));
        Ok(digest)
    }

    /// The budget is spent by now, so a signature that cannot go to its path is kept elsewhere.
    fn save(&self, signature: &Signature) -> Result<(), Failure> {
        let bytes = signature.to_bytes();
        publish(self.out, &bytes).inspect_err(|_| {
            let spare = tempfile::Builder::new().prefix("lattice-").suffix(".sig").tempfile();
            if let Ok(mut spare) = spare
                && spare.write_all(&bytes).is_ok()
                && let Ok((_, path)) = spare.keep()
            {
                self.console.note(format_args!("the signature is kept in {}", path.display()));
            }
        })
    }

    /// A signature can come with a failure, if a signer was seen to cheat all the same.
    fn report(
        &self,
        digest: MessageDigest,
        signers: &[PartyId],
        failure: Option<Failure>,
    ) -> Result<(), Failure> {
        let (out, fingerprint) = (self.out.to_string_lossy(), fingerprint(self.key));
        let mut object = json!({
            "ok": true,
            "signature": out,
            "digest": digest.to_string(),
            "fingerprint": fingerprint,
            "signers": Vec::from_iter(signers.iter().map(|signer| signer.number())),
            "cheaters": [],
        });
        for (member, value) in failure.iter().flat_map(Failure::to_json) {
            object[member] = value;
        }
        self.console.result(
            format_args!("signature:   {out}\ndigest:      {digest}\nfingerprint: {fingerprint}"),
            &object,
        )?;
        failure.map_or(Ok(()), Err)
    }
}
