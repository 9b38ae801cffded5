//! Key files and their passphrases, for every command that has them.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use lattice_store::{Cost, ErrorKind, Sealed, create_pair, read_bounded, read_file, system_rng};
use lattice_wire::{Header, Message, Reader};
use zeroize::Zeroizing;

use crate::failure::Failure;
use safe_text::printable;

/// Well above any key's size, so that a key of another kind is named rather than called too large.
pub(crate) const KEY_LIMIT: usize = 16 << 20;
const PASSPHRASE_LIMIT: usize = 4096;

pub(crate) type Passphrase = Zeroizing<String>;

/// Whether a new secret file gets a passphrase.
#[derive(clap::Args)]
pub(crate) struct Protection {
    /// Encrypt the secret file under a passphrase, typed at the terminal
    #[arg(long, conflicts_with = "passphrase_file")]
    passphrase: bool,
    /// Encrypt the secret file under the one line of FILE (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl Protection {
    pub(crate) fn input(&self) -> Option<&Path> {
        self.passphrase_file.as_deref()
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.passphrase || self.passphrase_file.is_some()
    }

    /// Reads the new passphrase, or asks for it, if one is wanted.
    pub(crate) fn passphrase(&self) -> Result<Option<Passphrase>, Failure> {
        match &self.passphrase_file {
            Some(path) => read_passphrase(path).map(Some),
            None => self.passphrase.then(ask_twice).transpose(),
        }
    }
}

/// What a secret file holds: the secret, encrypted if there is a passphrase.
pub(crate) fn seal(
    secret: Zeroizing<Vec<u8>>,
    passphrase: Option<&Passphrase>,
) -> Result<Zeroizing<Vec<u8>>, Failure> {
    let Some(passphrase) = passphrase else { return Ok(secret) };
    let sealed = Sealed::seal(&secret, passphrase.as_bytes(), Cost::default(), &mut system_rng());
    Ok(sealed?.to_secret_bytes())
}

/// Writes a new owner-only secret file and a new public one, or neither.
pub(crate) fn create_key_pair(
    (secret_path, secret): (&Path, &impl Message),
    (public_path, public): (&Path, &[u8]),
    protection: &Protection,
) -> Result<(), Failure> {
    check_new(secret_path)?;
    check_new(public_path)?;
    let secret = seal(secret.to_secret_bytes(), protection.passphrase()?.as_ref())?;
    Ok(create_pair(secret_path, &secret, public_path, public)?)
}

/// Creating the file has the last word, but nobody should type a passphrase only to be refused.
pub(crate) fn check_new(path: &Path) -> Result<(), Failure> {
    if is_standard_input(path) {
        Err(Failure::input("- means standard input; a new key needs a file name"))
    } else if path.symlink_metadata().is_ok() {
        Err(lattice_store::Error::from(ErrorKind::Exists).at(path).into())
    } else {
        Ok(())
    }
}

pub(crate) fn read_public<M: Message>(path: &Path) -> Result<M, Failure> {
    decode(path, &read(path, KEY_LIMIT)?)
}

/// If the file is encrypted and no passphrase file is named, this asks at the terminal.
pub(crate) fn read_secret<M: Message>(
    path: &Path,
    passphrase_file: Option<&Path>,
) -> Result<M, Failure> {
    open_secret(path, read(path, KEY_LIMIT)?, passphrase_file)
}

/// As [`read_secret`], for a file that has been read.
pub(crate) fn open_secret<M: Message>(
    path: &Path,
    bytes: Zeroizing<Vec<u8>>,
    passphrase_file: Option<&Path>,
) -> Result<M, Failure> {
    open_secret_with(path, bytes, passphrase_file.map(|file| || read_passphrase(file)))
}

/// As [`open_secret`], for a passphrase that opens several files but can be read only once.
pub(crate) fn open_secret_with<M: Message>(
    path: &Path,
    mut bytes: Zeroizing<Vec<u8>>,
    given: Option<impl FnOnce() -> Result<Passphrase, Failure>>,
) -> Result<M, Failure> {
    if kind_of(&bytes) == Some(Sealed::KIND.name()) {
        let sealed: Sealed = decode(path, &bytes)?;
        let passphrase = match given {
            Some(read) => read()?,
            None => ask(&printable(&format!("Passphrase of {}: ", name(path).display())))
                .map_err(|failure| failure.about(name(path).display()))?,
        };
        bytes = sealed.open(passphrase.as_bytes()).map_err(|error| {
            let error = error.at(name(path));
            if matches!(error.kind(), ErrorKind::WrongPassphrase)
                && passphrase.trim() != *passphrase
            {
                Failure::input(format_args!(
                    "{error} (it starts or ends with a space, which counts)"
                ))
            } else {
                error.into()
            }
        })?;
    } else if given.is_some() {
        // A file of the wrong kind is named as that.
        decode::<M>(path, &bytes)?;
        let reason = "it is not encrypted, but --passphrase-file was given";
        return Err(refuse(path, reason));
    }
    decode(path, &bytes)
}

/// Refuses `-` for more than one of a command's inputs.
pub(crate) fn check_inputs<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    if paths.into_iter().filter(|path| is_standard_input(path)).count() > 1 {
        return Err(Failure::input("only one file can be - (standard input)"));
    }
    Ok(())
}

/// What the header calls these bytes, if they have one.
pub(crate) fn kind_of(bytes: &[u8]) -> Option<&str> {
    Header::read(&mut Reader::new(bytes)).ok().map(|header| header.kind)
}

pub(crate) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the path.
pub(crate) fn name(path: &Path) -> &Path {
    if is_standard_input(path) { Path::new("standard input") } else { path }
}

/// The file is bad input.
pub(crate) fn refuse(path: &Path, reason: impl std::fmt::Display) -> Failure {
    Failure::input(reason).about(name(path).display())
}

pub(crate) fn read(path: &Path, limit: usize) -> Result<Zeroizing<Vec<u8>>, Failure> {
    let bytes = if is_standard_input(path) {
        read_bounded(io::stdin().lock(), limit)
    } else {
        read_file(path, limit)
    };
    Ok(bytes.map_err(|error| error.at(name(path)))?)
}

pub(crate) fn decode<M: Message>(path: &Path, bytes: &[u8]) -> Result<M, Failure> {
    M::from_bytes(bytes).map_err(|error| refuse(path, error))
}

/// The file's one line, without what editors add: a byte-order mark, line ends and empty lines.
pub(crate) fn read_passphrase(path: &Path) -> Result<Zeroizing<String>, Failure> {
    let bytes = read(path, PASSPHRASE_LIMIT)?;
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| refuse(path, "a passphrase file must be UTF-8 text"))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    match (lines.next(), lines.next()) {
        (Some(line), None) => Ok(Zeroizing::new(line.to_owned())),
        (None, _) => Err(refuse(path, "the passphrase is empty")),
        _ => Err(refuse(path, "a passphrase file must have one line, and this has more")),
    }
}

pub(crate) fn ask(prompt: &str) -> Result<Zeroizing<String>, Failure> {
    if !io::stderr().is_terminal() {
        return Err(Failure::input(
            "a passphrase is needed, and there is no terminal to ask at; use --passphrase-file",
        ));
    }
    let typed = rpassword::prompt_password(prompt).map(Zeroizing::new);
    typed.map_err(|error| Failure::input(error).about("reading the passphrase"))
}

pub(crate) fn ask_twice() -> Result<Zeroizing<String>, Failure> {
    let passphrase = ask("New passphrase: ")?;
    if passphrase.trim().is_empty() {
        return Err(Failure::input("the passphrase is empty"));
    } else if passphrase != ask("The same again: ")? {
        return Err(Failure::input("the two passphrases differ"));
    }
    Ok(passphrase)
}
