//! What a caller can tell the reader.

use crate::{Encoding, Format};

/// Overrides for reading. By default, everything is worked out from the file.
///
/// ```
/// let mut options = ballot_files::Options::default();
/// options.format = Some("blt".parse()?);
/// options.encoding = Some("iso-8859-2".parse()?);
/// # Ok::<(), ballot_files::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The format, whatever the extension and the content suggest.
    pub format: Option<Format>,
    /// The encoding of a file that has no byte-order mark.
    pub encoding: Option<Encoding>,
    /// Keep the best rank of a candidate whom a ballot ranks twice, instead of refusing the file.
    pub keep_first_of_repeats: bool,
}
