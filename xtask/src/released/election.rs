//! An election that the release left at any step is finished, and one that it finished is verified.

use std::io::{BufRead, BufReader};
use std::process::Child;

use anyhow::{Context, ensure};

use super::site::Code::{self, Released, Today};
use super::site::Site;

const OFFICIALS: &str = r#"
[officials]
board = "board/board.pub"
administrator = "admin/key.pub"
authority = "authority/key.pub"
auditors = ["press/key.pub", "school/key.pub"]
servers = ["north/key.pub", "south/key.pub"]

[[contest]]
title = "Trees"
seats = 1
candidates = ["Alder", "Birch", "Cedar"]
"#;
const TERMS: &str = "tripwires = 20\nmin-ballots = 3\n";

const VOTERS: [(&str, &str); 3] =
    [("ada", "Birch > Alder"), ("bo", "Birch > Alder"), ("cy", "Cedar")];
const RESULT: &str = "3 1\n2 2 1 0\n1 3 0\n0\n";

const INIT: &str = "init administrator --state admin
    init authority --state authority
    init auditor --state press
    init auditor --state school
    init server --state north --passphrase-file passphrase
    init server --state south";

/// A step with a mark is taken only with re-voting (`again:`), only in an election that today's
/// code began (`new:`), or in both of those (`gated:`).
const STEPS: &str = "manifest BOARD election.toml --state admin
    roll BOARD election.toml voters.csv --state authority
    keys BOARD election.toml --state north --passphrase-file passphrase
    check-key BOARD --state north --passphrase-file passphrase
    keys BOARD election.toml --state south
    keys BOARD election.toml --state press
    keys BOARD election.toml --state school
    start BOARD --state admin
    wires BOARD --state press
    wires BOARD --state school
    new: deal BOARD --state press
    new: deal BOARD --state school
    new: deal BOARD --state north --passphrase-file passphrase
    new: deal BOARD --state south
    credentials BOARD voters.csv --state authority --out credentials.csv
    again: vote BOARD ada.txt cy.ballot --state ada
    vote BOARD bo.txt bo.ballot --state bo --keep-secret
    fetch BOARD export
    vote export cy.txt cy.ballot --state cy --out cy.bundle
    post BOARD cy.bundle
    vote BOARD cy.txt --state cy --resend
    vote BOARD ada.txt ada.ballot --state ada --again
    close BOARD --state admin
    gated: gate BOARD --state press
    gated: gate BOARD --state school
    shuffle BOARD --state press
    shuffle BOARD --state school
    shuffle BOARD --state north --passphrase-file passphrase
    fetch BOARD export
    shuffle export --state south --out list.bundle
    post BOARD list.bundle
    shuffle BOARD --state south
    open BOARD --state press
    open BOARD --state school
    release BOARD --state press --evidence bo/receipt-1.txt
    release BOARD --state school
    result BOARD --state admin
    cosign BOARD --state press
    cosign BOARD --state school
    verify BOARD --mirror mirror
    fetch BOARD export";

const CHECKS: &str = "verify BOARD --mirror mirror
    check-receipt BOARD bo/receipt-1.txt
    trace BOARD bo/trace-1.secret
    fetch BOARD export
    verify export";

fn steps(script: &'static str, revoting: bool, is_new: bool) -> Vec<&'static str> {
    let chosen = |line: &'static str| match line.trim().split_once(": ") {
        Some(("again", step)) => revoting.then_some(step),
        Some(("new", step)) => is_new.then_some(step),
        Some((_, step)) => (revoting || is_new).then_some(step),
        None => Some(line.trim()),
    };
    script.lines().filter_map(chosen).collect()
}

pub(super) fn check(site: &Site) -> anyhow::Result<()> {
    upgrade_at_each_step(&site.folder("an election with re-voting")?, true)?;
    upgrade_at_each_step(&site.folder("an election without re-voting")?, false)?;
    ballot_files(&site.folder("ballot files")?)
}

/// The release plays the election once. After each of its steps, today's code finishes a copy.
fn upgrade_at_each_step(parent: &Site, revoting: bool) -> anyhow::Result<()> {
    let site = parent.folder("released")?;
    let terms = if revoting { "revoting = \"last\"" } else { "suite = \"mlkem768\"" };
    site.write("election.toml", &format!("version = 1\n{TERMS}{terms}{OFFICIALS}"))?;
    site.write("passphrase", "plum orchard\n")?;
    site.write("voters.csv", "Ada@example.org\nbo@example.org\ncy@example.org\n")?;
    perform(&site, Released, &steps(INIT, revoting, false))?;

    // Without a manifest there is no election yet, so the old keys and board hold a new one.
    let copy = site.copy_to(parent, "upgraded before the manifest")?;
    copy.write(
        "election.toml",
        &format!("version = 2\nrehearsal = true\n{TERMS}{terms}{OFFICIALS}"),
    )?;
    finish(&copy, &steps(STEPS, revoting, true))?;

    let steps = steps(STEPS, revoting, false);
    for (step, number) in steps.iter().zip(1..) {
        perform(&site, Released, &[step])?;
        site.note_kinds()?;
        let copy = site.copy_to(parent, &format!("upgraded after step {number}"))?;
        // Whoever was interrupted by the upgrade runs the last command again.
        let is_repeatable = !step.starts_with("vote");
        finish(&copy, &steps[number - usize::from(is_repeatable)..])
            .with_context(|| format!("after the release's `{step}`"))?;
    }
    Ok(())
}

fn finish(site: &Site, rest: &[&str]) -> anyhow::Result<()> {
    perform(site, Today, &[rest, &steps(CHECKS, false, false)].concat())?;
    let ballots = site.run(Today, "mix export export")?;
    ensure!(ballots.starts_with(RESULT), "the ballots came out as\n{ballots}");
    Ok(std::fs::remove_dir_all(site.path(""))?)
}

fn perform(site: &Site, code: Code, steps: &[&str]) -> anyhow::Result<()> {
    let (_board, url) = Board::serve(site, code)?;
    for step in steps {
        site.run(code, &format!("mix {}", step.replace("BOARD", &url)))?;
        if step.contains("--out credentials.csv") {
            hand_out_credentials(site)?;
        }
    }
    Ok(())
}

fn hand_out_credentials(site: &Site) -> anyhow::Result<()> {
    let credentials = site.read("credentials.csv")?;
    for (voter, ballot) in VOTERS {
        let is_theirs = |row: &&str| row.to_lowercase().contains(&format!("{voter}@"));
        let row = credentials.lines().find(is_theirs).context("a voter has no credential")?;
        site.write(&format!("{voter}.txt"), row)?;
        site.write(&format!("{voter}.ballot"), ballot)?;
    }
    Ok(())
}

/// The ballots that the release exported, in each format, are read as the same ballots.
fn ballot_files(site: &Site) -> anyhow::Result<()> {
    site.write("in.blt", &format!("{RESULT}\"Alder\"\n\"Birch \"\"B\"\"\"\n\"Cedar\"\n\"\"\n"))?;
    site.run(Released, "mix local in.blt --out first --suite mlkem768")?;
    let export = |election: &str| site.run(Today, &format!("mix export {election} --format csv"));
    let ballots = export("first")?;
    for format in ["blt", "preflib", "csv", "json"] {
        let file = format!("out.{format}");
        site.write(&file, &site.run(Released, &format!("mix export first --format {format}"))?)?;
        site.run(Today, &format!("mix local {file} --out {format} --suite mlkem768"))?;
        ensure!(export(format)? == ballots, "the ballots changed on their way through {file}");
    }
    Ok(())
}

/// Killed when dropped, which a board must survive.
struct Board(Child);

impl Board {
    fn serve(site: &Site, code: Code) -> anyhow::Result<(Self, String)> {
        let mut board =
            Self(site.command(code, "board serve --dir board --listen 127.0.0.1:0").spawn()?);
        let first = BufReader::new(board.0.stdout.as_mut().context("it is piped")?).lines().next();
        let first = first.with_context(|| format!("{code:?}: the board did not start"))??;
        let url = first.split(' ').find(|word| word.starts_with("http://"));
        Ok((board, url.with_context(|| format!("no URL in {first:?}"))?.to_owned()))
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
