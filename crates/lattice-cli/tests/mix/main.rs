//! `lattice mix`, run as its users run it.

mod ballots;
mod cheats;
#[cfg(unix)]
mod crashes;
mod golden;
mod harness;
#[cfg(target_os = "linux")]
mod limits;
mod local;
#[cfg(target_os = "linux")]
mod mishaps;
mod officials;
mod proxies;
mod real;
mod revoting;
#[cfg(unix)]
mod tutorial;
mod voter_lists;
mod voters;

fn real_ballots(name: &str) -> std::path::PathBuf {
    let folder = std::env::var_os("LATTICE_BALLOT_DATA");
    std::path::Path::new(&folder.expect("LATTICE_BALLOT_DATA must name the real ballots"))
        .join(name)
}
