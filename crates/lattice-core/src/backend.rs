//! The run-time choice among the portable, AVX2 and AVX-512 kernels.

use std::env;
use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

const VARIABLE: &str = "LATTICE_BACKEND";

/// An instruction set that kernels are written for, from the slowest to the fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Isa {
    Portable,
    /// `avx2,fma,bmi2,popcnt`
    Avx2,
    /// The above, and `avx512f,avx512bw,avx512dq,avx512vl,avx512ifma,avx512vbmi,avx512vnni,
    /// avx512bitalg`: Ice Lake, Zen 4 and later.
    Avx512,
}

impl Isa {
    const ALL: [Self; 3] = [Self::Portable, Self::Avx2, Self::Avx512];

    fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn is_present(self) -> bool {
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        match self {
            Self::Portable => true,
            Self::Avx2 => has!("avx2", "fma", "bmi2", "popcnt"),
            Self::Avx512 => {
                Self::Avx2.is_present()
                    && has!("avx512f", "avx512bw", "avx512dq", "avx512vl")
                    && has!("avx512ifma", "avx512vbmi", "avx512vnni", "avx512bitalg")
            }
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn is_present(self) -> bool {
        self == Self::Portable
    }
}

/// A set of kernels that this CPU can run. All back ends give the same bytes.
///
/// Only CPU detection makes one, so holding a `Backend` proves that its instructions exist.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Backend(Isa);

impl Backend {
    /// Plain Rust, for every CPU.
    pub const PORTABLE: Self = Self(Isa::Portable);

    /// Every back end that this CPU can run, slowest first, whatever `LATTICE_BACKEND` says.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        Isa::ALL.into_iter().filter(|isa| isa.is_present()).map(Self)
    }

    /// The back end that calls use unless they are given another. It is chosen once.
    ///
    /// This is the fastest one, capped by `LATTICE_BACKEND`. A value that the CPU cannot honour
    /// is ignored here; a program that would rather stop calls [`from_env`](Self::from_env) first.
    pub fn active() -> Self {
        static ACTIVE: OnceLock<Backend> = OnceLock::new();
        *ACTIVE.get_or_init(|| Self::from_env().unwrap_or_else(|_| Self::fastest()))
    }

    /// The back end that `LATTICE_BACKEND` names, or the fastest if it is unset or empty.
    pub fn from_env() -> Result<Self, BackendError> {
        match env::var_os(VARIABLE) {
            Some(name) if !name.is_empty() => name.to_string_lossy().parse(),
            _ => Ok(Self::fastest()),
        }
    }

    /// `portable`, `avx2` or `avx512`.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    #[cfg(target_arch = "x86_64")]
    pub(crate) fn isa(self) -> Isa {
        self.0
    }

    fn fastest() -> Self {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }
}

impl FromStr for Backend {
    type Err = BackendError;

    fn from_str(name: &str) -> Result<Self, BackendError> {
        let isa = Isa::ALL
            .into_iter()
            .find(|isa| isa.name().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| BackendError::Unknown(name.to_owned()))?;
        if isa.is_present() { Ok(Self(isa)) } else { Err(BackendError::Unsupported(isa.name())) }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A back end was asked for by name and cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BackendError {
    /// No back end has this name.
    #[error("{0:?} is not a back end; choose portable, avx2 or avx512")]
    Unknown(String),
    /// The CPU lacks instructions that this back end needs.
    #[error("this CPU cannot run the {0} back end")]
    Unsupported(&'static str),
}
