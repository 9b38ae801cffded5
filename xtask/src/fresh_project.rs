//! Inside the workspace, an example can lean on crates and features that a user would not have.

use std::fs;

use anyhow::{Context, ensure};

use crate::shell::{cargo, read, run, target_directory, workspace};

pub(crate) fn check() -> anyhow::Result<()> {
    run_alone("swoosh", &fs::read_to_string(workspace().join("README.md"))?, "```rust")?;
    for entry in fs::read_dir(workspace().join("crates"))? {
        let entry = entry?;
        if entry.path().join("src/main.rs").exists() {
            continue;
        }
        let source = fs::read_to_string(entry.path().join("src/lib.rs"))?;
        let docs: Vec<&str> = source.lines().filter_map(|line| line.strip_prefix("//!")).collect();
        run_alone(&entry.file_name().to_string_lossy(), &docs.join("\n"), "```")?;
    }
    Ok(())
}

/// Runs the first block of `markdown` that opens with `fence`.
fn run_alone(library: &str, markdown: &str, fence: &str) -> anyhow::Result<()> {
    let lines = markdown.lines().map(str::trim).skip_while(|&line| line != fence).skip(1);
    let code: Vec<&str> =
        lines.take_while(|&line| line != "```").map(|line| line.trim_start_matches("# ")).collect();
    let code = code.join("\n");
    ensure!(!code.is_empty(), "{library} has no example");

    let project = tempfile::tempdir()?;
    let path = workspace().join("crates").join(library);
    let scratch = if code.contains("tempfile::") { "tempfile = \"3\"" } else { "" };
    let manifest = project.path().join("Cargo.toml");
    fs::write(
        &manifest,
        format!(
            "package = {{ name = \"fresh\", edition = \"2024\" }}\n\
             bin = [{{ name = \"fresh\", path = \"main.rs\" }}]\n\
             [dependencies]\n{library} = {{ path = {path:?} }}\n{scratch}\n"
        ),
    )?;
    let main = format!("fn main() -> impl std::process::Termination {{\n{code}\n}}\n");
    fs::write(project.path().join("main.rs"), main)?;

    let target = target_directory().join("fresh-project");
    run(cargo(["run", "--quiet", "--manifest-path"])
        .arg(&manifest)
        .arg("--target-dir")
        .arg(target))
    .with_context(|| format!("the example of {library}"))?;
    let tree = read(cargo(["tree", "--manifest-path"]).arg(&manifest))?;
    let networked = tree.contains("tokio") || tree.contains("rustls");
    let needs_it = ["lattice-net", "lattice-bft", "mpsu"].contains(&library);
    ensure!(networked == needs_it, "only lattice-net, lattice-bft and mpsu may pull in networking");
    eprintln!("{library} works alone");
    Ok(())
}
