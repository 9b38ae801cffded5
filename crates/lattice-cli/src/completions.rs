//! `lattice completions`

use clap::Command;
use clap_complete::Shell;

use crate::console::Console;
use crate::failure::{Failure, Status};

/// Print a script that completes commands and flags in your shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice completions bash > ~/.local/share/bash-completion/completions/lattice
  lattice completions zsh > ~/.zfunc/_lattice
  lattice completions fish > ~/.config/fish/completions/lattice.fish")]
pub(crate) struct Arguments {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(crate) fn run(
    arguments: &Arguments,
    mut command: Command,
    console: &Console,
) -> Result<Status, Failure> {
    // The generator panics when a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "lattice", &mut script);
    console.stream(|out| out.write_all(&script))?;
    Ok(Status::Success)
}
