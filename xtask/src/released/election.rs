//! An election that the release began is finished, and one that it finished is verified.

use std::io::{BufRead, BufReader};
use std::process::Child;

use anyhow::{Context, ensure};

use super::site::Code::{self, Released, Today};
use super::site::Site;

const DESCRIPTION: &str = r#"version = 1
tripwires = 20
min-ballots = 3
revoting = "last"

[officials]
board = "board/board.pub"
administrator = "admin/key.pub"
authority = "authority/key.pub"
auditors = ["auditor/key.pub"]
servers = ["north/key.pub", "south/key.pub"]

[[contest]]
title = "Trees"
seats = 1
candidates = ["Alder", "Birch", "Cedar"]
"#;

const VOTERS: [(&str, &str); 3] = [("ada", "Alder"), ("bo", "Birch > Alder"), ("cy", "Cedar")];
const RESULT: &str = "3 1\n2 2 1 0\n1 3 0\n0\n";

/// The steps, in stages. Each stage's end is tried as the moment of the upgrade.
const STAGES: [&str; 5] = [
    "init administrator --state admin
     init authority --state authority
     init auditor --state auditor
     init server --state north --passphrase-file passphrase
     init server --state south
     manifest BOARD election.toml --state admin
     roll BOARD election.toml voters.csv --state authority
     keys BOARD election.toml --state north --passphrase-file passphrase",
    "check-key BOARD --state north --passphrase-file passphrase
     keys BOARD election.toml --state south
     keys BOARD election.toml --state auditor
     start BOARD --state admin
     wires BOARD --state auditor
     credentials BOARD voters.csv --state authority --out credentials.csv
     vote BOARD ada.txt ada.ballot --state ada
     vote BOARD bo.txt bo.ballot --state bo --keep-secret
     fetch BOARD export
     vote export cy.txt cy.ballot --state cy --out cy.bundle",
    "post BOARD cy.bundle
     vote BOARD cy.txt --state cy --resend
     vote BOARD ada.txt bo.ballot --state ada --again
     close BOARD --state admin
     gate BOARD --state auditor
     shuffle BOARD --state auditor
     shuffle BOARD --state north --passphrase-file passphrase
     fetch BOARD export
     shuffle export --state south --out list.bundle",
    "post BOARD list.bundle
     shuffle BOARD --state south
     open BOARD --state auditor
     release BOARD --state auditor --evidence bo/receipt-1.txt
     result BOARD --state admin
     cosign BOARD --state auditor
     verify BOARD --mirror mirror
     fetch BOARD export",
    "verify BOARD --mirror mirror
     check-receipt BOARD bo/receipt-1.txt
     trace BOARD bo/trace-1.secret
     fetch BOARD export
     verify export",
];

pub(super) fn check(site: &Site) -> anyhow::Result<()> {
    for upgrade in 1..STAGES.len() {
        let site = site.folder(&format!("election, upgraded after stage {upgrade}"))?;
        site.write("election.toml", DESCRIPTION)?;
        site.write("passphrase", "plum orchard\n")?;
        site.write("voters.csv", "Ada@example.org\nbo@example.org\ncy@example.org\n")?;
        perform(&site, Released, &STAGES[..upgrade])?;
        site.note_kinds()?;
        perform(&site, Today, &STAGES[upgrade..])?;
        let ballots = site.run(Today, "mix export export")?;
        ensure!(ballots.starts_with(RESULT), "the ballots came out as\n{ballots}");
    }
    ballot_files(&site.folder("ballot files")?)
}

fn perform(site: &Site, code: Code, stages: &[&str]) -> anyhow::Result<()> {
    let (_board, url) = Board::serve(site, code)?;
    for step in stages.iter().flat_map(|stage| stage.lines()) {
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
