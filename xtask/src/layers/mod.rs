//! `cargo xtask layers`: crates, and the top-level modules of each, import one way only.

mod imports;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;

use anyhow::{bail, ensure};

use self::imports::Imports;
use crate::shell::workspace;

const PROTOCOLS: [&str; 5] = ["swoosh", "tripwire-mixnet", "gks23", "qelect", "mpsu"];

/// From the bottom up. A crate imports only crates of earlier rows.
const CRATES: [&[&str]; 6] = [
    &["lattice-wire", "safe-text", "ballot-count"],
    &["lattice-core", "lattice-store", "lattice-net", "text-files"],
    &[
        "lattice-proof",
        "oblivious-transfer",
        "bulletin-board",
        "ballot-files",
        "list-files",
        "lattice-bft",
    ],
    &PROTOCOLS,
    &["tripwire-booth"],
    &["lattice-cli"],
];

/// What a protocol's phases leave to `local` and `net`.
const IO: [&str; 8] = [
    "std::fs",
    "std::net",
    "std::env",
    "rustix::",
    "tokio::",
    "lattice_net::",
    "lattice_bft::net",
    "lattice_wire::now",
];

pub(crate) fn check() -> anyhow::Result<()> {
    let mut faults = Vec::new();
    for entry in fs::read_dir(workspace().join("crates"))? {
        let folder = entry?.path();
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let imports = imports::read(&folder.join("src"))?;
        match stack(&imports) {
            Ok(layers) => println!("{name}: {}", layers.join(" < ")),
            Err(circle) => faults.push(format!("{name}: {circle}")),
        }
        faults.extend(misplaced(&name, &imports).iter().map(|fault| format!("{name}: {fault}")));
    }
    ensure!(faults.is_empty(), "the layers are broken\n{}", faults.join("\n"));
    Ok(())
}

/// The modules from the bottom up, each layer importing only those before it.
fn stack(imports: &Imports) -> anyhow::Result<Vec<String>> {
    let mut left: BTreeSet<&String> = imports.keys().collect();
    let mut layers = Vec::new();
    while let Some(&first) = left.first() {
        let above = |module: &String| imports[module].keys().find(|to| left.contains(to));
        let layer: Vec<&str> =
            left.iter().filter(|module| above(module).is_none()).map(|m| m.as_str()).collect();
        if layer.is_empty() {
            // Every module that is left imports another, so a walk comes round.
            let mut walk = vec![first];
            while let Some(next) = above(walk[walk.len() - 1]) {
                let seen = walk.iter().position(|&module| module == next);
                walk.push(next);
                if let Some(start) = seen {
                    let steps =
                        walk[start..].windows(2).map(|step| edge(imports, step[0], step[1]));
                    bail!("a circle: {}", steps.collect::<Vec<_>>().join(", and "));
                }
            }
        }
        left.retain(|module| !layer.contains(&module.as_str()));
        layers.push(layer.join(", "));
    }
    Ok(layers)
}

/// Imports that point up among the crates, or up a protocol's skeleton.
fn misplaced(name: &str, imports: &Imports) -> Vec<String> {
    let row = |name: &str| CRATES.iter().position(|row| row.contains(&&*name.replace('_', "-")));
    let Some(own_row) = row(name) else { return vec!["it is in no row of crates".to_owned()] };
    let is_protocol = PROTOCOLS.contains(&name);
    // Swoosh has no rounds to drive, and the union streams through the network's channels.
    let skeleton: &[&str] =
        if name == "swoosh" { &["params", "error"] } else { &["params", "error", "local", "net"] };
    let absent = skeleton.iter().filter(|&&module| is_protocol && !imports.contains_key(module));
    let mut faults: Vec<String> = absent.map(|module| format!("it has no `{module}`")).collect();
    for (from, targets) in imports {
        for to in targets.keys() {
            let outside = to.split_once("::").map(|(other, _)| other);
            let is_io = IO.iter().any(|io| to.starts_with(io))
                && !(name == "mpsu" && outside == Some("lattice_net"));
            let is_wrong = match outside {
                Some(other) if row(other) >= Some(own_row) => !imports.contains_key(other),
                Some(_) => is_protocol && is_io && rank(from) < rank("local"),
                None => is_protocol && rank(to) > rank(from),
            };
            if is_wrong {
                faults.push(edge(imports, from, to));
            }
        }
    }
    faults
}

/// A module's place in a protocol's skeleton.
fn rank(module: &str) -> u8 {
    match module {
        "params" | "error" => 0,
        "local" => 2,
        "net" => 3,
        "fuzzing" | "probe" => 4,
        _ => 1,
    }
}

fn edge(imports: &Imports, from: &str, to: &str) -> String {
    let file = &imports[from][to];
    format!(
        "`{from}` imports `{to}` in {}",
        file.strip_prefix(workspace()).unwrap_or(file).display()
    )
}
