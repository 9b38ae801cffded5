//! The formats, and how to tell them apart.

use std::{fmt, path::Path, str::FromStr};

use text_files::Lines;

use crate::error::{Error, ErrorKind, Result, malformed};
use crate::text::{digits, excerpt, without_padding};

/// A ballot file's format. It parses from its name or any of its extensions, in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Format {
    /// `.blt`, as STV counting programs read it.
    #[doc(alias = "STV")]
    Blt,
    /// `.soi`, `.toi`, `.soc` or `.toc`.
    PrefLib,
    /// `.csv` or `.tsv`, with a column per candidate or a column per rank.
    Csv,
    /// `.json`, in this crate's own layout.
    Json,
}

impl Format {
    /// The format that a path's extension stands for.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        path.as_ref().extension()?.to_str()?.parse().ok()
    }

    /// Judges by the first line that is not a comment.
    pub(crate) fn from_content(mut lines: Lines<'_>) -> Result<Self> {
        while lines.advance_to_text()? {
            let line = lines.current().trim();
            if let Some(comment) = line.strip_prefix('#') {
                if comment.trim().to_ascii_uppercase().starts_with("NUMBER ALTERNATIVES") {
                    return Ok(Self::PrefLib);
                }
                continue;
            }
            let numbers =
                without_padding(line).split_whitespace().take(2).map_while(digits).count();
            return Ok(match numbers {
                2 => Self::Blt,
                _ if line.starts_with("/*") => Self::Blt,
                _ if line.starts_with('{') => Self::Json,
                _ if digits(line).is_some() => Self::PrefLib,
                _ if line.contains([',', ';', '\t']) => Self::Csv,
                _ => {
                    let cause = format!(
                        "{} starts no BLT, PrefLib, CSV or JSON file; name the format",
                        excerpt(line)
                    );
                    return Err(Error::new(ErrorKind::Format, cause).at(lines.number()));
                }
            });
        }
        Err(malformed("the file holds no ballots").at(lines.number()))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "blt" => Ok(Self::Blt),
            "preflib" | "soi" | "toi" | "soc" | "toc" => Ok(Self::PrefLib),
            "csv" | "tsv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            _ => {
                let cause = format!("{} is not one of blt, preflib, csv and json", excerpt(name));
                Err(Error::new(ErrorKind::Format, cause))
            }
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Blt => "BLT",
            Self::PrefLib => "PrefLib",
            Self::Csv => "CSV",
            Self::Json => "JSON",
        })
    }
}
