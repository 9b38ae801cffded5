//! What a running validator prints: JSON on standard output, and sentences on standard error.

use std::collections::BTreeSet;
use std::io::{self, Write};

use lattice_net::{Member, PartyId, PeerFault};
use qelect::Fault;
use qelect::net::{Ending, Event, SlotResult};
use serde_json::{Value, json};

use super::certificates::Folder;
use crate::console::Console;
use crate::failure::{Failure, Status};

const RETIRED: &str = "too few validators are unblamed, or they have no stake: start again with \
                       --next-roster or --next-stakes";

/// A party that the audits blamed, under the roster of that time.
#[derive(PartialEq)]
struct Charge {
    party: PartyId,
    name: String,
    fault: Fault,
}

pub(super) struct Printer<'a, W> {
    console: &'a Console,
    out: W,
    shows_events: bool,
    certificates: Option<Folder>,
    charges: Vec<Charge>,
    /// The slots that we have won, until they end.
    leads: BTreeSet<u64>,
    failure: Option<Failure>,
}

/// What every validator and every light client says of a slot.
pub(super) fn slot_line(result: &SlotResult) -> Value {
    json!({
        "slot": result.slot,
        "epoch": result.epoch,
        "election": hex::encode(result.election),
        "leader": result.leader.map(|leader| leader.party().number()),
        "name": result.name,
        "claimed": result.leader.is_some_and(|leader| leader.claimed()),
        "payload": result.payload.map(hex::encode),
    })
}

impl<'a, W: Write> Printer<'a, W> {
    pub(super) fn new(
        console: &'a Console,
        out: W,
        shows_events: bool,
        certificates: Option<Folder>,
    ) -> Self {
        let (charges, leads) = (Vec::new(), BTreeSet::new());
        Self { console, out, shows_events, certificates, charges, leads, failure: None }
    }

    /// Why a line or a certificate could not be written, which an `io::Error` cannot carry whole.
    pub(super) fn take_failure(&mut self) -> Option<Failure> {
        self.failure.take()
    }

    fn line(&mut self, value: &Value) -> io::Result<()> {
        let written =
            self.out.write_all(format!("{value}\n").as_bytes()).and_then(|()| self.out.flush());
        // Even a closed pipe is a fault here, since the other validators are left waiting.
        written.inspect_err(|error| {
            self.failure = Some(Failure::system(error).about("standard output"))
        })
    }

    fn event(&mut self, value: &Value) -> io::Result<()> {
        if self.shows_events { self.line(value) } else { Ok(()) }
    }

    fn save(&mut self, write: impl FnOnce(&Folder) -> Result<(), Failure>) -> io::Result<()> {
        self.failure = self.certificates.as_ref().and_then(|folder| write(folder).err());
        self.failure.as_ref().map_or(Ok(()), |failure| Err(io::Error::other(failure.to_string())))
    }

    pub(super) fn tell(
        &mut self,
        event: Event,
        absent: impl Fn() -> Vec<PeerFault>,
    ) -> io::Result<()> {
        let note = match event {
            Event::Slot(result) => {
                let mut line = slot_line(&result);
                line["audited_here"] = result.audited_here.into();
                self.line(&line)?;
                let (slot, is_missed) =
                    (result.slot, result.leader.is_some_and(|it| !it.claimed()));
                if !(self.leads.remove(&slot) && is_missed) {
                    return Ok(());
                }
                format!(
                    "warning: we missed slot {slot}: our claim or its payload came after --step-timeout"
                )
            }
            Event::Lead { slot, .. } => {
                self.leads.insert(slot);
                return self.event(&json!({ "event": "lead", "slot": slot }));
            }
            Event::Claimed { claim, name, payload, .. } => {
                return self.event(&json!({
                    "event": "claimed",
                    "slot": claim.slot(),
                    "leader": claim.claimant().number(),
                    "name": name,
                    "payload": payload.map(hex::encode),
                }));
            }
            Event::Key { epoch, reason, key, has_share, .. } => {
                let holders = Vec::from_iter(key.holders().map(|party| party.number()));
                let (id, count, reason) =
                    (hex::encode(&key.id()[..8]), holders.len(), reason.name());
                self.event(&json!({ "event": "key", "epoch": epoch, "reason": reason, "holders": holders }))?;
                let ours = if has_share { "" } else { "; we have none" };
                format!("epoch {epoch} ({reason}): the key is {id}, with {count} shares{ours}")
            }
            Event::Blamed(blame) => {
                return self.blame(Charge {
                    party: blame.party,
                    name: blame.name,
                    fault: blame.fault,
                });
            }
            Event::Certificate { slot, certificate, .. } => {
                return self.save(|folder| folder.save_certificate(slot, &certificate));
            }
            Event::Handover(handover) => {
                return self.save(|folder| folder.save_handover(&handover));
            }
            Event::Skipped(slots) => {
                format!(
                    "slots {} to {} ended too long ago to be listed",
                    slots.start,
                    slots.end - 1
                )
            }
            Event::Waiting { step, silent, .. } => {
                let absent = absent();
                let reason = |member: &Member| match absent.iter().find(|it| it.name == member.name)
                {
                    Some(absent) => format!("; {member} {}", absent.fault),
                    None => format!("; nothing came from {member}"),
                };
                format!(
                    "warning: still waiting for {step}{}",
                    String::from_iter(silent.iter().map(reason))
                )
            }
            Event::Absent(member) => format!("{member} has lost its link"),
            Event::Mismatch(difference) if difference.name == "chain" => format!(
                "warning: {} keeps the log {}, and we keep {}; whoever differs from the rest has a \
                 state directory from another run, and must start with an empty one",
                difference.member, difference.theirs, difference.ours
            ),
            Event::Mismatch(difference) => format!("warning: {difference}"),
            Event::Equivocated(member) => format!(
                "warning: {member} signed two messages for one step, as after a restored backup"
            ),
            Event::ChangeLapsed => {
                "warning: too few of the next roster took part in its key, so the change has lapsed"
                    .into()
            }
            Event::AuditAbandoned { epoch, .. } => {
                format!(
                    "warning: the key audit of epoch {epoch} was given up, so a cheater goes unnamed"
                )
            }
            _ => return Ok(()),
        };
        self.console.note(note);
        Ok(())
    }

    fn blame(&mut self, charge: Charge) -> io::Result<()> {
        if !self.charges.contains(&charge) {
            self.console.note(format_args!("warning: {}", charge.sentence()));
            self.line(&json!({ "retired": false, "blamed": [charge.entry()] }))?;
            self.charges.push(charge);
        }
        Ok(())
    }

    pub(super) fn end(&mut self, ending: Ending) -> Result<Status, Failure> {
        if ending == Ending::Left {
            self.console.note("the roster no longer has this validator");
        }
        let is_retired = matches!(ending, Ending::Retired(_));
        if self.charges.is_empty() && !is_retired {
            return Ok(Status::Success);
        }
        let blamed = Value::from_iter(self.charges.iter().map(Charge::entry));
        // Under `--json` the failure's own object is this last line.
        if is_retired && !self.console.wants_json() {
            self.line(&json!({ "retired": true, "blamed": blamed }))
                .map_err(|error| Failure::system(error).about("standard output"))?;
        }
        let sentences = self.charges.iter().map(Charge::sentence);
        let sentences = Vec::from_iter(sentences.chain(is_retired.then(|| RETIRED.to_owned())));
        let failure =
            Failure::check(sentences.join("; ")).cheaters(self.charges.iter().map(|it| it.party));
        Err(failure.with("retired", is_retired).with("blamed", blamed))
    }
}

impl Charge {
    fn sentence(&self) -> String {
        format!("{} ({}) {}", self.party, self.name, self.fault)
    }

    fn entry(&self) -> Value {
        json!({ "party": self.party.number(), "name": self.name, "fault": self.fault })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blame_is_printed_once_by_name_and_gives_status_1_at_the_end() {
        let (console, bob) = (&Console::new(false), PartyId::from_number(2).unwrap());
        let mut printer = Printer::new(console, Vec::new(), false, None);
        assert_eq!(printer.end(Ending::Finished).unwrap(), Status::Success);

        for _ in 0..2 {
            printer
                .blame(Charge { party: bob, name: "bob".into(), fault: Fault::WrongShare })
                .unwrap();
        }
        let blamed = json!([{ "party": 2, "name": "bob", "fault": "wrong_share" }]);
        let failure = printer.end(Ending::Finished).unwrap_err();
        assert_eq!(failure.status(), Status::CheckFailed);
        assert_eq!(failure.to_string(), "party 2 (bob) sent a wrong decryption share");
        assert_eq!(failure.to_json()["blamed"], blamed);

        let failure = printer.end(Ending::Retired(vec![(bob, Fault::WrongShare)])).unwrap_err();
        assert!(failure.to_string().ends_with(RETIRED));
        let lines = serde_json::Deserializer::from_slice(&printer.out).into_iter::<Value>();
        let expected = [false, true].map(|retired| json!({ "retired": retired, "blamed": blamed }));
        assert_eq!(Vec::from_iter(lines.map(Result::unwrap)), expected);
    }
}
