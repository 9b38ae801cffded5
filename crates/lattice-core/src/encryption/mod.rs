//! Public-key encryption from LWE and its structured variants.

mod error;
#[doc(alias("KEM", "Fujisaki-Okamoto"))]
pub mod lwe1024;
#[doc(alias = "Module-LWE")]
pub mod mlwe;
pub mod regev;
mod seeds;

pub use error::Error;
