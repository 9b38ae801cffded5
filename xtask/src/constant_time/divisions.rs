//! A division's time depends on its operands, so the disassembly must show none on a secret.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;

use super::{build_probe, is_ours, judge};
use crate::shell::read;

/// Functions that divide public values only.
const MAY_DIVIDE: [&str; 2] = [
    "lattice_core::modulus::public_reciprocal",
    "lattice_core::arith::pointwise::public_row_count",
];

/// Built for size, a slice's length is divided by its block size with an instruction. Each entry is
/// the end of a function's name, and the block size that it may divide by.
const BLOCK_SIZES: [(&str, u64); 18] = [
    ("sample::distributions::uniform", 24),
    ("Avx512 as lattice_core::kernel::simd::Simd>::enable::enabled", 24),
    ("Avx2 as lattice_core::kernel::simd::Simd>::enable::enabled", 12),
    ("lattice_core::kernel::simd::Simd>::enable::enabled", 6),
    ("noise::count_ones_centred", 6),
    ("InPlaceDrop<lattice_core::ring::poly::Poly<lattice_core::ring::poly::Coeff>>>", 40),
    ("dot::Kernel::run", 3),
    ("keccak::shake128", 168),
    ("Code::powers", 72),
    ("Commitment::new", 584),
    ("Commitment::rows", 584),
    ("Oracles::hash", 136),
    ("Oracles::key_digest", 5376),
    ("Oracles::key_digest", 6912),
    ("Oracles::matrix_row", 5376),
    ("Oracles::matrix_row", 6912),
    ("Oracles::offset", 672),
    ("Oracles::offset", 864),
];

/// This code divides by public lengths that are chosen at run time, and a disassembly cannot tell
/// those divisions from a secret's. Its arithmetic on secrets is the core's, or is on bits.
const UNCHECKED: [&str; 7] = [
    "gks23::",
    "qelect::",
    "tripwire_mixnet::",
    "ct_probe::protocols::",
    "oblivious_transfer::",
    "mpsu::",
    "ct_probe::union::",
];

pub(crate) fn check() -> anyhow::Result<()> {
    for profile in ["release", "small"] {
        let probe = build_probe(profile)?;
        judge(
            &format!("divisions in the {profile} build"),
            dividing_functions(&probe)?,
            &MAY_DIVIDE,
        )?;
    }
    Ok(())
}

fn dividing_functions(program: &Path) -> anyhow::Result<BTreeSet<String>> {
    // Calls to the compiler's 128-bit routines go through slots that the loader fills.
    let symbols = read(Command::new("objdump").arg("--syms").arg(program))?;
    let routines: Vec<&str> = symbols
        .lines()
        .filter(|line| ["divti3", "modti3", "divmodti4"].iter().any(|name| line.ends_with(name)))
        .filter_map(|line| line.split(' ').next())
        .collect();
    let relocations = read(Command::new("objdump").arg("--dynamic-reloc").arg(program))?;
    let slots: Vec<String> = relocations
        .lines()
        .filter(|line| routines.iter().any(|address| line.ends_with(address)))
        .filter_map(|line| Some(format!("# {} ", line.split(' ').next()?.trim_start_matches('0'))))
        .collect();

    let flags = ["--disassemble", "--demangle", "--no-show-raw-insn"];
    let listing = read(Command::new("objdump").args(flags).arg(program))?;
    let (mut found, mut function) = (BTreeSet::new(), "");
    // The last constant loaded into each register, by way of the stack or not.
    let (mut constants, mut pushed) = (HashMap::new(), None);
    for line in listing.lines() {
        if let Some((_, name)) = line.strip_suffix(">:").and_then(|line| line.split_once('<')) {
            function = name;
            constants.clear();
        } else if let Some((_, instruction)) = line.split_once('\t') {
            let (mnemonic, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
            let (source, target) =
                operands.trim().rsplit_once(',').unwrap_or(("", operands.trim()));
            let register = target.replace("%e", "%r").trim_end_matches('d').to_owned();
            let immediate = |text: &str| u64::from_str_radix(text.strip_prefix("$0x")?, 16).ok();
            let divides = match mnemonic.trim_start_matches('i') {
                "div" | "divb" | "divw" | "divl" | "divq" => {
                    let divisor = constants.get(&register).copied().flatten();
                    !BLOCK_SIZES
                        .iter()
                        .any(|&(name, size)| function.ends_with(name) && divisor == Some(size))
                }
                _ => {
                    match mnemonic {
                        "push" => pushed = immediate(target),
                        "pop" => drop(constants.insert(register, pushed.take())),
                        _ => drop(
                            constants
                                .insert(register, immediate(source).filter(|_| mnemonic == "mov")),
                        ),
                    }
                    ["divti3>", "modti3>"].iter().any(|name| instruction.ends_with(name))
                        || slots.iter().any(|slot| instruction.contains(slot))
                }
            };
            let is_checked = !UNCHECKED.iter().any(|module| function.contains(module));
            if divides && is_ours(function) && is_checked {
                found.insert(function.to_owned());
            }
        }
    }
    Ok(found)
}
