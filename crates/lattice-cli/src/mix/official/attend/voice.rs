//! What `attend` says: one line for each thing that it does, and for each change in what it awaits.

use std::fmt::Display;

use lattice_wire::now;
use serde_json::{Value, json};
use tripwire_mixnet::audit::Waiting;

use crate::console::Console;
use crate::failure::Failure;
use crate::mix::show::time;

pub(super) struct Voice<'a> {
    console: &'a Console,
    last: String,
}

impl<'a> Voice<'a> {
    pub(super) fn new(console: &'a Console) -> Self {
        Self { console, last: String::new() }
    }

    /// Prints an event with these further members, unless it has just said the same.
    pub(super) fn say(
        &mut self,
        event: &str,
        text: impl Display,
        more: Value,
    ) -> Result<(), Failure> {
        let (text, now) = (text.to_string(), now());
        if text == self.last {
            return Ok(());
        }
        let mut object = json!({ "event": event, "time": now, "text": text });
        for (name, value) in more.as_object().into_iter().flatten() {
            object[name] = value.clone();
        }
        self.console.event(format_args!("{}  {text}", time(now)), &object)?;
        self.last = text;
        Ok(())
    }

    pub(super) fn waiting(&mut self, text: impl Display, on: &Waiting) -> Result<(), Failure> {
        self.say("waiting", text, json!({ "awaited": on.awaited }))
    }

    pub(super) fn trouble(&mut self, reason: &str) -> Result<(), Failure> {
        let text = format!("Will try again: {reason}");
        // Whoever waits for a quiet attendant must still learn why it is stuck.
        if self.console.is_quiet() && text != self.last {
            Console::new(false).note(&text);
        }
        self.say("trouble", text, Value::Null)
    }
}
