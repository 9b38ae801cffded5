//! The `lattice` command.

fn main() -> std::process::ExitCode {
    lattice_cli::main(std::env::args_os())
}
