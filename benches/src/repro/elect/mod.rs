//! `cargo xtask repro elect`: the experiments of Qelect's artifact appendix.

mod local;
mod rounds;
mod signer;
mod validators;

use clap::builder::PossibleValuesParser;
use clap::value_parser;
use qelect::Committee;

pub(super) use self::signer::{Options as SignerOptions, play};
pub(super) use self::validators::{Options as ValidatorOptions, play as play_validator};
use super::Report;
use super::net::PUBLISHED_PARTIES;
use crate::net::PRESETS;

const VARIANT: &str = "**Our circuit is a variant of Qelect's, so these tables compare two designs.** \
    The paper (Wang and Zhang, USENIX Security 2025) selects with an equality test on encrypted \
    slots, at degree 32768 and a 720-bit modulus. We add the index in the exponent of a monomial, at \
    degree 8192 and 200 bits. We do not build its circuit, so its noise budgets have no counterpart \
    here, and we do not repeat its comparison with Boneh, Partap and Rotem's protocol.";

/// The sizes that are measured. Larger ones are extrapolated, unless `--full` is given, which needs
/// 3 GB of memory, 270 MB more for each thread, and 1.5 GB of disk.
#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// The largest committee that elects [default: 512, or 2048 with --full]
    #[arg(long, value_name = "G", value_parser = value_parser!(u16).range(2..=2048))]
    committee: Option<u16>,
    /// The parties that broadcast [default: 32, or 128 with --full]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(2..=128))]
    parties: Option<u16>,
    /// The links that stand for the appendix's four regions
    #[arg(long, default_value = "wan-400m", value_parser = PossibleValuesParser::new(PRESETS.map(|(name, _)| name)))]
    network: String,
    /// Instead, run whole validators as processes, as in 4,8 [default: 4,8,32, and then --long-run]
    #[arg(long, value_name = "LIST", num_args = 0.., value_delimiter = ',', value_parser = value_parser!(u16).range(2..=64))]
    validators: Option<Vec<u16>>,
    /// Instead, compare four validators' memory and disk after 300 slots and after 3,000
    #[arg(long)]
    long_run: bool,
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    match options.validators.as_deref() {
        Some([]) => {
            return validators::costs(&[4, 8, 32], report)
                .and_then(|()| validators::growth(report));
        }
        Some(counts) => validators::costs(counts, report)?,
        None => {}
    }
    if options.long_run {
        return validators::growth(report);
    } else if options.validators.is_some() {
        return Ok(());
    }
    let (committee, parties) =
        if report.full() { (Committee::MAX_PARTIES, PUBLISHED_PARTIES) } else { (512, 32) };
    println!("\n{VARIANT}");
    local::run(options.committee.unwrap_or(committee), report)?;
    rounds::run(options.parties.unwrap_or(parties), &options.network, report)
}
