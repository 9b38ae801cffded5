//! One visit to the booth. A command changes nothing until the board has answered all that it asks.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use qrcodegen::{QrCode, QrCodeEcc};
use serde::Deserialize;
use serde_json::{Value, json};
use tripwire_mixnet::audit::{Fault, Receipt, Standing, Subject};
use tripwire_mixnet::light::{Followed, LightClient, PartialLog, Wanted, armor};
use tripwire_mixnet::ranked::BallotStyle;
use tripwire_mixnet::roles::{Credential, Disclosure, Election, SealedBallot};
use tripwire_mixnet::{Audit, Error, Fingerprint, Manifest, Message, Misuse, Record, Revoting};
use zeroize::Zeroizing;

use crate::overview::overview;
use crate::problem::{Kind, Problem};
use crate::replay::{Replay, Request};

/// `Commands` in `page/types.d.ts` has what each gives.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Command {
    Credential(Zeroizing<String>),
    Fingerprint(String),
    Disclosure(String),
    Status,
    Voter,
    Prepare,
    Seal(Zeroizing<Vec<u16>>),
    Disclose,
    Reseal,
    Sign,
    Send(String),
    Check(String),
    Qr(String),
}

#[derive(Default)]
pub(crate) struct Session {
    replay: Replay,
    fingerprint: Option<Fingerprint>,
    credential: Option<Credential>,
    disclosure: Option<Disclosure>,
    /// Both have been checked against the fingerprint.
    status: Option<(PartialLog, Manifest)>,
    voter: Option<u32>,
    election: Option<Election>,
    sealed: Option<SealedBallot>,
}

impl Session {
    /// Runs a command in JSON. It gives `value`, `problem`, or the requests that are `wanted` before
    /// it is run again.
    pub(crate) fn run(&mut self, command: &[u8], is_repeated: bool) -> Value {
        if !is_repeated {
            self.replay.forget();
        }
        let command = serde_json::from_slice(command).map_err(|_| out_of_turn());
        let result = command.and_then(|command| self.obey(command));
        match (self.replay.take_wanted(), result) {
            (wanted, _) if !wanted.is_empty() => json!({ "wanted": wanted }),
            (_, Ok(value)) => json!({ "value": value }),
            (_, Err(problem)) => json!({ "problem": problem }),
        }
    }

    pub(crate) fn answer(&self, request: &[u8], status: u16, body: Vec<u8>) {
        let request: Request = serde_json::from_slice(request).expect("the script echoes ours");
        self.replay.answer(request, status, body);
    }

    fn obey(&mut self, command: Command) -> Result<Value, Problem> {
        let broken = |error: &dyn std::fmt::Display| Kind::BrokenLink.because(error);
        match command {
            Command::Credential(text) => {
                let credential: Credential = text.parse().map_err(|it| broken(&it))?;
                let election = self.credential.insert(credential).election;
                Ok(self.pin(election))
            }
            Command::Fingerprint(text) => Ok(self.pin(text.parse().map_err(|it| broken(&it))?)),
            Command::Disclosure(text) => {
                let disclosure: Disclosure = text.parse().map_err(|it| broken(&it))?;
                let election = self.disclosure.insert(disclosure).election;
                Ok(self.pin(election))
            }
            Command::Status => self.status(),
            Command::Voter => self.voter(),
            Command::Prepare => self.prepare().map(|_| Value::Null),
            Command::Seal(ranks) => self.seal(&ranks),
            Command::Disclose => {
                Ok(self.sealed.take().ok_or_else(out_of_turn)?.disclose().to_text().into())
            }
            Command::Reseal => self.reseal(),
            Command::Sign => self.sign(),
            Command::Send(ballot) => self.send(&ballot),
            Command::Check(receipt) => self.check(&receipt),
            Command::Qr(text) => Ok(qr_code(&text).into()),
        }
    }

    fn pin(&mut self, election: Fingerprint) -> Value {
        json!(self.fingerprint.insert(election))
    }

    fn board(&self) -> LightClient {
        LightClient::over("the board", self.replay.clone())
    }

    fn excerpt(&self, wanted: Wanted) -> Result<(PartialLog, Fingerprint), Problem> {
        let fingerprint = self.fingerprint.ok_or_else(out_of_turn)?;
        let other = |detail| Kind::OtherElection.because(detail);
        let log = self.board().excerpt(wanted)?.ok_or_else(|| other("this is a mirror"))?;
        if Subject::read(&log)?.fingerprint != Some(fingerprint) {
            return Err(other("the board holds no election with this fingerprint"));
        }
        Ok((log, fingerprint))
    }

    fn status(&mut self) -> Result<Value, Problem> {
        let (log, fingerprint) = self.excerpt(Wanted::Status)?;
        let status = Audit::new().fingerprint(fingerprint).status(&log)?;
        let terms = status.manifest.terms();
        if terms.version() == 1 || terms.style.is_none() {
            return Err(Error::from(Misuse::NoBooth).into());
        }
        let overview = overview(&status);
        self.status = Some((log, status.manifest));
        Ok(overview)
    }

    fn checked(&self) -> Result<&(PartialLog, Manifest), Problem> {
        self.status.as_ref().ok_or_else(out_of_turn)
    }

    fn style(&self) -> Result<&BallotStyle, Problem> {
        self.checked()?.1.terms().style.as_ref().ok_or_else(out_of_turn)
    }

    fn voter(&mut self) -> Result<Value, Problem> {
        let (log, manifest) = self.checked()?;
        let place = log.place_of(&self.credential.as_ref().ok_or_else(out_of_turn)?.secret)?;
        let last = place.last.map(|last| {
            let receipt = self.board().receipt(last.position, manifest)?;
            Ok::<_, Error>(json!({ "isOwn": last.is_own, "receipt": armor::encode(&receipt) }))
        });
        let answer = json!({ "number": u64::from(place.voter) + 1, "last": last.transpose()? });
        self.voter = Some(place.voter);
        Ok(answer)
    }

    fn prepare(&mut self) -> Result<&Election, Problem> {
        if self.election.is_none() {
            let (log, fingerprint) = self.excerpt(Wanted::Voter)?;
            self.election = Some(Election::read(&log, fingerprint)?);
        }
        self.election.as_ref().ok_or_else(out_of_turn)
    }

    fn seal(&mut self, ranks: &[u16]) -> Result<Value, Problem> {
        let message = self.style()?.encode(ranks, self.checked()?.1.terms().message_len);
        let message = Zeroizing::new(message.map_err(|error| Kind::Bug.because(error))?);
        let voter = self.voter.ok_or_else(out_of_turn)?;
        let sealed = self.prepare()?.seal(voter, &message, &mut lattice_core::system_rng())?;
        Ok(json!(self.sealed.insert(sealed).tracker()))
    }

    fn reseal(&mut self) -> Result<Value, Problem> {
        self.prepare()?;
        let (election, disclosure) =
            self.election.as_ref().zip(self.disclosure.as_ref()).ok_or_else(out_of_turn)?;
        let tracker = election.reseal(disclosure).map_err(|it| Kind::BrokenLink.because(it))?;
        let (ranks, number) =
            (self.style()?.decode(&disclosure.message), u64::from(disclosure.voter) + 1);
        Ok(json!({ "tracker": tracker, "number": number, "ranks": ranks }))
    }

    /// It asks for the last ballot anew, since another device may have cast one meanwhile.
    fn sign(&mut self) -> Result<Value, Problem> {
        let (log, manifest) = self.checked()?;
        let last = log.place_of(&self.credential.as_ref().ok_or_else(out_of_turn)?.secret)?.last;
        if manifest.terms().revoting == Revoting::None && last.is_some_and(|last| last.is_own) {
            return Err(Error::Superseded.into());
        }
        let (sealed, credential) =
            self.sealed.take().zip(self.credential.take()).ok_or_else(out_of_turn)?;
        Ok(BASE64.encode(sealed.sign(&credential.secret, last.as_ref()).as_bytes()).into())
    }

    fn send(&self, ballot: &str) -> Result<Value, Problem> {
        let ballot = BASE64.decode(ballot).ok().and_then(|bytes| Record::try_from(bytes).ok());
        let ballot = ballot.ok_or_else(|| Kind::Bug.because("the saved ballot is damaged"))?;
        let manifest = &self.checked()?.1;
        let posted = self.board().post(&ballot).map_err(|error| self.refusal(error, &ballot))?;
        let (was_known, replaces) = (posted.repeated, ballot.sequence() > Some(0));
        let receipt = armor::encode(&posted.into_receipt(&ballot, manifest)?);
        Ok(json!({ "receipt": receipt, "replaces": replaces, "wasKnown": was_known }))
    }

    /// A voter who hears that another ballot counts is at rest, so the board must prove it.
    fn refusal(&self, error: Error, ballot: &Record) -> Problem {
        let Error::Refused(fault @ (Fault::Cap | Fault::Sequence)) = &error else {
            return error.into();
        };
        let proven = || {
            let manifest = &self.checked()?.1;
            let last = self.board().last_of_voter(ballot, manifest)?.filter(|it| !it.is(ballot));
            Ok(match (last, manifest.terms().revoting) {
                (Some(last), _) if last.excludes(ballot) => Kind::Overtaken,
                (Some(last), Revoting::Last { cap })
                    if *fault == Fault::Cap && last.count >= cap.into() =>
                {
                    Kind::Cap
                }
                _ => Kind::Faulty,
            })
        };
        proven().map_or_else(|problem: Problem| problem, |kind| kind.because(&error))
    }

    fn check(&self, text: &str) -> Result<Value, Problem> {
        let (manifest, bad) = (&self.checked()?.1, |error| Kind::BadReceipt.because(error));
        let bytes = armor::decode(text).map_err(bad)?;
        let receipt = Receipt::from_bytes(&bytes.unwrap_or_default()).map_err(bad)?;
        receipt.verify(manifest).map_err(|error| Kind::BadReceipt.because(error))?;
        let found = self.board().check_receipt(&receipt, manifest)?;
        let found = found.ok_or_else(|| Kind::Faulty.because("its proofs settle nothing"))?;
        let (standing, vouched) = match &found.standing {
            Standing::Counted { cosigners, .. } => ("recorded", cosigners.len()),
            Standing::Superseded => ("superseded", 0),
            _ => ("missing", 0),
        };
        let Followed { tracker, later, .. } = found;
        Ok(json!({ "standing": standing, "vouched": vouched, "tracker": tracker, "later": later }))
    }
}

fn out_of_turn() -> Problem {
    Kind::Bug.because("the page asked for a step out of turn")
}

/// Rows of `0` and `1`, unless the text is too long for a QR code.
fn qr_code(text: &str) -> Option<Vec<String>> {
    let code = QrCode::encode_text(text, QrCodeEcc::Low).ok()?;
    let row = |y| (0..code.size()).map(|x| if code.get_module(x, y) { '1' } else { '0' }).collect();
    Some((0..code.size()).map(row).collect())
}
