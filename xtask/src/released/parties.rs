//! Identities, rosters, Swoosh keys, signing shares, a validator's state and the union's batches.

use std::fs;
use std::net::TcpListener;

use anyhow::ensure;

use super::site::Code::{Released, Today};
use super::site::Site;

const NAMES: [&str; 3] = ["alice", "bob", "carol"];
const SEALED: &str = "--passphrase-file passphrase";

pub(super) fn check(site: &Site) -> anyhow::Result<()> {
    store(site)?;
    site.note_kinds()?;
    site.alike("roster show roster.toml")?;
    site.alike("id show alice.id --public")?;
    site.alike(&format!("id show sealed.id {SEALED}"))?;
    key_exchange(site)?;
    signatures(site)?;
    leaders(site)?;
    union(site)
}

/// Released keys give the same shared key as they are, and once they are proven.
fn key_exchange(site: &Site) -> anyhow::Result<()> {
    let secrets = ["alice.key".to_owned(), format!("bob.key {SEALED}")];
    for (own, peer, name) in [(0, 1, "bob"), (1, 0, "alice")] {
        site.run(
            Today,
            &format!("swoosh prove --public {name}.proven --secret {}", secrets[peer]),
        )?;
        let derive = format!("swoosh derive --secret {} --peer {name}", secrets[own]);
        let then = site.run(Released, &format!("{derive}.pub"))?;
        for ending in ["pub --assume-honest", "proven"] {
            let now = site.run(Today, &format!("{derive}.{ending}"))?;
            ensure!(now == then, "`lattice {derive}.{ending}` gives another key");
        }
    }
    Ok(())
}

/// A line for each party, in which `NAME` and `NUMBER` are its own.
fn each(names: &[&str], line: &str) -> Vec<String> {
    let line = format!("{line} --roster roster.toml --id NAME.id");
    let own = |(number, name): (u8, &&str)| {
        line.replace("NAME", name).replace("NUMBER", &number.to_string())
    };
    (1..).zip(names).map(own).collect()
}

fn store(site: &Site) -> anyhow::Result<()> {
    let run = |line: &str| site.run(Released, line).map(drop);
    site.write("passphrase", "plum orchard\n")?;
    let ports = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0"));
    for (name, port) in NAMES.into_iter().zip(ports) {
        let address = port?.local_addr()?;
        run(&format!("id new --out {name}.id"))?;
        run(&format!(
            "roster add roster.toml --name {name} --address {address} --public {name}.id.pub"
        ))?;
        site.write(&format!("{name}.txt"), &format!("{name}.example\nall.example\n"))?;
    }
    run(&format!("id new --out sealed.id {SEALED}"))?;
    run("swoosh keygen --secret alice.key --public alice.pub")?;
    run(&format!("swoosh keygen --secret bob.key --public bob.pub {SEALED}"))?;

    for budget in ["one", "year", "max"] {
        run(&format!("sign keygen --local -t 2 -n 3 --budget {budget} --out {budget}"))?;
        run(&format!("{} --out {budget}.sig", sign(budget, [1, 2])))?;
    }
    run(&format!("sign keygen --local -t 2 -n 3 --out sealed {SEALED}"))?;
    site.together(Released, &each(&NAMES, "sign keygen -t 2 --budget year --out NAME.keys"), 0)?;
    site.together(Released, &each(&NAMES, "elect run --state NAME.state --slots 2"), 0)?;
    for batch in ["fresh", "spent"] {
        let prepare = format!("union prepare --out NAME.{batch} --type domain --max-items 8");
        site.together(Released, &each(&NAMES, &prepare), 0)?;
    }
    site.together(Released, &each(&NAMES, "union run NAME.txt --prepared NAME.spent"), 0).map(drop)
}

fn sign(keys: &str, shares: [u8; 2]) -> String {
    let shares = shares.map(|number| format!("--share {keys}/share-{number}.key"));
    format!("sign create roster.toml {}", shares.join(" "))
}

fn signatures(site: &Site) -> anyhow::Result<()> {
    let verify = |keys: &str, signature: &str| {
        site.alike(&format!(
            "sign verify roster.toml --public {keys}/public.key --signature {signature}"
        ))
    };
    for keys in ["one", "year", "max"] {
        verify(keys, &format!("{keys}.sig"))?;
    }
    site.together(Today, &[format!("{} --out again.sig", sign("one", [1, 3]))], 2)?;
    for (keys, flags) in [("year", ""), ("max", ""), ("sealed", SEALED)] {
        site.run(Today, &format!("{} --out {keys}-2.sig {flags}", sign(keys, [1, 3])))?;
        verify(keys, &format!("{keys}-2.sig"))?;
    }
    let shown = site.run(Today, "sign show year/share-1.key")?;
    ensure!(shown.contains("363"), "two signatures should leave 363 of 365:\n{shown}");

    // A share that was backed up without its ledger.
    fs::create_dir(site.path("restored"))?;
    for share in ["share-2.key", "share-3.key"] {
        fs::copy(site.path("max").join(share), site.path("restored").join(share))?;
        site.run(Today, &format!("sign confirm restored/{share} --public max/public.key"))?;
    }
    site.run(Today, &format!("{} --out restored.sig", sign("restored", [2, 3])))?;
    verify("max", "restored.sig")?;

    let create = "sign create roster.toml --share NAME.keys/share-NUMBER.key --out NAME.sig";
    site.together(Today, &each(&NAMES[..2], &format!("{create} --signers alice,bob")), 0)?;
    verify("carol.keys", "alice.sig").map(drop)
}

fn leaders(site: &Site) -> anyhow::Result<()> {
    let slots = site.together(Today, &each(&NAMES, "elect run --state NAME.state --slots 4"), 0)?;
    for printed in &slots {
        let is_new = |slot: u8| printed.contains(&format!("\"slot\":{slot}"));
        ensure!(!is_new(1) && is_new(3) && is_new(4), "it should go on from slot 3:\n{printed}");
    }
    Ok(())
}

fn union(site: &Site) -> anyhow::Result<()> {
    let run = |batch: &str| each(&NAMES, &format!("union run NAME.txt --prepared NAME.{batch}"));
    let union = site.together(Today, &run("fresh"), 0)?.remove(0);
    ensure!(union == "alice.example\nall.example\nbob.example\ncarol.example\n", "{union}");
    site.together(Today, &run("fresh"), 2)?;
    site.together(Today, &run("spent"), 2).map(drop)
}
