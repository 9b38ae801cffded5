//! Asking the operator about a missing mixer, and publishing shares of its key.

use serde_json::json;
use tripwire_mixnet::audit::Evidence;
use tripwire_mixnet::net::OfficialDir;
use tripwire_mixnet::roles::Step;
use tripwire_mixnet::{Error, Misuse, Party, RecordType};

use super::Attendant;
use super::round::Next;
use super::stop::{Stop, passing};
use crate::mix::official::recovery;
use crate::mix::status::shell_word;

fn key_digest(official: &OfficialDir, dealer: Party) -> Result<[u8; 32], Error> {
    let found = official.manifest()?.officials().iter().find(|&(party, _)| party == dealer);
    Ok(found.ok_or(Misuse::NotADealer(dealer))?.1.digest())
}

impl Attendant<'_> {
    /// It is read anew each time, and no step that takes it goes ahead while a file is unreadable.
    pub(super) fn evidence(&self, official: &OfficialDir) -> Result<Evidence, Stop> {
        let shown = self.orders.evidence.read().map_err(passing)?;
        shown.warn_of_ignored(official.manifest()?, self.console);
        Ok(shown.evidence)
    }

    /// The operator has confirmed it, now or for an earlier share.
    pub(super) fn share(
        &mut self,
        official: &mut OfficialDir,
        dealer: Party,
    ) -> Result<Next, Stop> {
        let (shown, confirmation) = (&self.evidence(official)?, key_digest(official, dealer)?);
        self.take(official, Step::Share { dealer, confirmation, shown })
    }

    pub(super) fn confirm(
        &mut self,
        official: &mut OfficialDir,
        dealer: Party,
        due: Option<RecordType>,
    ) -> Result<Next, Stop> {
        if let Some(typed) = self.confirmation.take() {
            if typed == key_digest(official, dealer)? {
                self.asked = None;
                return self.share(official, dealer);
            }
            let question = recovery::question(dealer);
            self.console.note(format_args!("{}\n{question}", Misuse::NotConfirmed(dealer)));
            return Ok(Next::Wait(None));
        } else if self.asked.replace((dealer, due)).is_some() {
            return Ok(Next::Wait(None));
        }
        let command = self.share_command(dealer);
        // The record's name also keeps a second question from passing for a repeat of the first.
        let (record, caution) = (due.map_or("record", RecordType::name), recovery::caution(dealer));
        let text = format!(
            "The `{record}` is missing. {caution}\nIf they will not return, run: {command}"
        );
        self.voice.say("confirm", text, json!({ "dealer": dealer, "command": command }))?;
        if recovery::has_terminal() {
            self.console.note(recovery::question(dealer));
        }
        Ok(Next::Wait(None))
    }

    fn share_command(&self, dealer: Party) -> String {
        let word = |path: &std::path::Path| shell_word(&path.to_string_lossy());
        let (url, dir) = (shell_word(&self.board.to_string()), word(&self.orders.dir.state));
        let mut command =
            format!("lattice mix share {url} {} --state {dir}", recovery::word(dealer));
        command.extend(self.orders.evidence.paths().map(|it| format!(" --evidence {}", word(it))));
        command
    }
}
