//! `--payloads`: the digests that a leader's claims bind, from standard input.

use std::io::{self, BufRead, Read};
use std::thread;

use qelect::net::Handle;
use serde::Deserialize;
use serde_json::Value;

use crate::console::Console;

const MAX_LINE_LEN: u64 = 4096;
const FORM: &str = r#"write {"slot":7,"payload":"64 hex digits"}"#;

#[derive(Deserialize)]
struct Line {
    slot: Value,
    payload: String,
}

/// A bad line costs at most one slot, so it is reported and the validator goes on.
pub(super) fn read_in_background(handle: Handle) {
    thread::spawn(move || {
        let warn =
            |text: String| Console::new(false).note(format!("warning: standard input{text}"));
        let outcome = read(io::stdin().lock(), |number, line| match line {
            Ok((slot, digest)) => handle.payload(slot, digest),
            Err(reason) => warn(format!(", line {number}: {reason}; {FORM}")),
        });
        let end = outcome.map_or_else(|error| format!(": {error}"), |()| " has ended".to_owned());
        warn(format!("{end}, so this validator can claim only the slots whose payloads it has"));
    });
}

fn read(
    mut input: impl BufRead,
    mut take: impl FnMut(u64, Result<(u64, [u8; 32]), String>),
) -> io::Result<()> {
    for number in 1.. {
        let mut line = Vec::new();
        match input.by_ref().take(MAX_LINE_LEN).read_until(b'\n', &mut line)? as u64 {
            0 => break,
            MAX_LINE_LEN if !line.ends_with(b"\n") => {
                take(number, Err(format!("it has over {MAX_LINE_LEN} bytes")));
                input.skip_until(b'\n')?;
            }
            _ => match line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii() {
                [] => {}
                text => take(number, parse(text)),
            },
        }
    }
    Ok(())
}

fn parse(text: &[u8]) -> Result<(u64, [u8; 32]), String> {
    let Line { slot, payload } = serde_json::from_slice(text).map_err(|error| {
        // Its own position would say "line 1" of every line.
        let reason = error.to_string();
        let reason = reason.rsplit_once(" at line ").map_or(reason.as_str(), |(reason, _)| reason);
        if error.is_data() { reason } else { "it is not one JSON object" }.to_owned()
    })?;
    // Programs quote 64-bit numbers to keep them whole, or write every number with a point.
    let digits = slot.as_str().map_or_else(|| slot.to_string(), str::to_owned);
    let slot = digits.strip_suffix(".0").unwrap_or(&digits).parse();
    let (slot, mut digest) = (slot.map_err(|_| "the slot is not a whole number")?, [0; 32]);
    hex::decode_to_slice(payload.strip_prefix("0x").unwrap_or(&payload), &mut digest)
        .map_err(|_| "the payload is not a 32-byte digest in hex")?;
    Ok((slot, digest))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The slot, and the last byte of its payload.
    type Parsed = Result<(u64, u8), String>;

    fn lines(text: &str) -> Vec<(u64, Parsed)> {
        let mut found = Vec::new();
        read(text.as_bytes(), |number, line| {
            found.push((number, line.map(|(slot, it)| (slot, it[31]))))
        })
        .unwrap();
        found
    }

    #[test]
    fn a_slot_may_be_quoted_or_have_a_point() {
        let slot = |text: &str| {
            let line = format!(r#"{{"slot":{text},"payload":"{}"}}"#, "00".repeat(32));
            parse(line.as_bytes()).ok().map(|(slot, _)| slot)
        };
        assert_eq!(["7", "7.0", "\"7\""].map(slot), [Some(7); 3]);
        assert_eq!(["7.5", "-7", "null", "\"0x7\""].map(slot), [None; 4]);
    }

    #[test]
    fn a_bad_line_is_named_and_the_next_is_read() {
        let good = |slot: u8, digits: &str| format!(r#"{{"slot":{slot},"payload":"{digits}"}}"#);
        let (lower, upper) = ("ab".repeat(32), format!("0x{}", "CD".repeat(32)));
        let text = [
            format!("\u{feff}{}\r", good(1, &lower)),
            String::new(),
            good(2, "ab"),
            "x".repeat(10_000),
            r#"{"slot":1}"#.to_owned(),
            good(3, &upper),
        ];
        let found = lines(&text.join("\n"));
        assert_eq!([&found[0], &found[4]], [&(1, Ok((1, 0xab))), &(6, Ok((3, 0xcd)))]);
        let refusals =
            found[1..4].iter().map(|(number, line)| (*number, line.clone().unwrap_err()));
        let expected = [
            (3, "the payload is not a 32-byte digest in hex"),
            (4, "it has over 4096 bytes"),
            (5, "missing field `payload`"),
        ];
        assert_eq!(
            Vec::from_iter(refusals),
            expected.map(|(number, text)| (number, text.to_owned()))
        );
    }
}
