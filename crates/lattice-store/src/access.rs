//! Who may read what is written, and whether the file system keeps to that.

use std::fs::{self, File, OpenOptions};

use crate::{ErrorKind, Sealed};

/// Who may read a new file or directory. Outside Unix, all inherit the parent's permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// For secrets: the owner alone, from the first byte on. That is mode 0600, or 0700 for a
    /// directory. Where modes are ignored, as on FAT, a file is refused unless it is [`Sealed`].
    Owner,
    /// For what is private but no secret: the same modes, where the file system keeps them.
    PreferOwner,
    /// Whoever the umask allows.
    Public,
}

impl Access {
    /// A sealed secret has its passphrase to guard it.
    pub(crate) fn for_contents(self, bytes: &[u8]) -> Self {
        if self == Self::Owner && Sealed::is_sealed(bytes) { Self::PreferOwner } else { self }
    }

    #[cfg_attr(not(unix), allow(unused_mut, reason = "only Unix has modes"))]
    pub(crate) fn write_options(self) -> OpenOptions {
        let mut options = File::options();
        #[cfg(unix)]
        if self != Self::Public {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        options.write(true).clone()
    }

    #[cfg_attr(not(unix), allow(unused_mut, reason = "only Unix has modes"))]
    pub(crate) fn dir_builder(self) -> fs::DirBuilder {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        if self != Self::Public {
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        }
        builder
    }
}

/// Leaves a new, empty file with mode 0600, or finds that the file system cannot.
#[cfg(unix)]
pub(crate) fn check_modes(file: &File) -> Result<(), ErrorKind> {
    use std::os::unix::fs::PermissionsExt;

    // A FAT volume shows one mode for all its files, which may be 0600 on this machine alone.
    let keeps = |mode: u32| {
        file.set_permissions(fs::Permissions::from_mode(mode)).is_ok()
            && file.metadata().is_ok_and(|found| found.permissions().mode() & 0o777 == mode)
    };
    if keeps(0o700) && keeps(0o600) { Ok(()) } else { Err(ErrorKind::ModesIgnored) }
}

#[cfg(not(unix))]
pub(crate) fn check_modes(_: &File) -> Result<(), ErrorKind> {
    Ok(())
}
