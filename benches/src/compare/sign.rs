//! `cargo xtask compare sign`

use gks23::{Budget, Message, Parameters, PublicKey, Setup};

use super::Row;
use crate::sign::frost::Frost;
use crate::sign::{MlDsa, Signers};
use crate::timing::{mean_ns_in_turns, on_one_core};

pub(super) const METHOD: &str = "\
One party's work at 3 of 5 with the default budget, with encoding, decoding and hashing. The network,
the identity signatures on messages and the budget's write are left out. FROST does the same jobs,
and a plain Ed25519 verifier checks its signature. Both verifiers hold a parsed key, except in
`verify-new-key`. Times are means of CPU time, since our proofs and ML-DSA retry at random.";

const ML_DSA: &str = "ml-dsa-65";
const ED25519: &str = "aws-lc-rs";
const FROST: &str = "frost-ed25519";

const THRESHOLD: u16 = 3;
const PARTIES: u16 = 5;

pub(super) fn run(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    on_one_core(measure)?.into_iter().for_each(report);
    Ok(())
}

fn measure() -> anyhow::Result<Vec<Row>> {
    let parameters = Parameters::new(THRESHOLD, PARTIES, Budget::default())?;
    let generate = || Signers::generate(parameters, Setup::default(), &mut ());
    let (mut ours, mut frost) = (generate()?, Frost::generate(THRESHOLD, PARTIES)?);
    let mut ml_dsa = MlDsa::new()?;

    // Each measurement goes on with the results of the one before, and so checks them.
    let keygen = mean_ns_in_turns(
        6,
        [&mut || generate().map(|new| ours = new), &mut || ml_dsa.sign(), &mut || {
            Ok(Frost::generate(THRESHOLD, PARTIES).map(|new| frost = new)?)
        }],
    )?;

    let (mut signed, mut frost_signed) = (Vec::new(), frost.sign()?);
    let sign = mean_ns_in_turns(
        64,
        [
            &mut || ours.sign(&mut ()).map(|new| signed.push(new)),
            &mut || ml_dsa.sign(),
            &mut || Ok(frost.sign().map(|new| frost_signed = new)?),
        ],
    )?;

    let (key, encoded_key) = (ours.public_key(), ours.public_key().to_bytes());
    let verify_all = || signed.iter().try_for_each(|signed| signed.verify(key));
    let with_new_key = || signed[0].verify(&PublicKey::from_bytes(&encoded_key)?);
    let ed25519 = frost.verifier()?;
    let [verify, unit, frost_verify, verify_new] = mean_ns_in_turns(
        32,
        [&mut { verify_all }, &mut || ml_dsa.sign(), &mut || ed25519(&frost_signed), &mut {
            with_new_key
        }],
    )?;
    ml_dsa.verify_last()?;

    let per_party = |[ours, unit, frost]: [f64; 3], parties: u16| {
        [ours / f64::from(parties), unit, frost / f64::from(parties)]
    };
    let cases = [
        ("keygen", per_party(keygen, PARTIES), 8000.0),
        ("sign", per_party(sign, THRESHOLD), 240.0),
        ("verify", [verify / signed.len() as f64, unit, frost_verify], 1.6),
    ];
    let targets = cases
        .map(|(case, [ours, unit, _], most)| Row::new(case, ML_DSA, (ours, unit)).at_most(most));
    let classical = cases.map(|(case, [ours, _, frost], _)| {
        let peer = if case == "verify" { ED25519 } else { FROST };
        Row::new(format!("{case}-frost"), peer, (ours, frost))
    });
    let new_key = Row::new("verify-new-key", ML_DSA, (verify_new, unit));
    Ok(targets.into_iter().chain([new_key]).chain(classical).collect())
}
