//! Keys and messages run to a megabyte, so the fuzzer's input is a list of edits to a valid one.

/// A byte that picks the sample, then edits: `u8 how ‖ u24 offset ‖ u8 length ‖ bytes`.
#[derive(Clone, Copy)]
pub(crate) struct Damage<'a> {
    choice: usize,
    edits: &'a [u8],
}

impl<'a> Damage<'a> {
    pub(crate) fn new(input: &'a [u8]) -> Self {
        let (&choice, edits) = input.split_first().unwrap_or((&0, &[]));
        Self { choice: choice.into(), edits }
    }

    pub(crate) fn of_edits(edits: &'a [u8]) -> Self {
        Self { choice: 0, edits }
    }

    pub(crate) fn edits(self) -> &'a [u8] {
        self.edits
    }

    pub(crate) fn choice(self, count: usize) -> usize {
        self.choice % count
    }

    pub(crate) fn apply(self, sample: &[u8]) -> Vec<u8> {
        let (mut bytes, mut edits) = (sample.to_vec(), self.edits);
        while let Some((&[how, low, middle, high, len], rest)) = edits.split_first_chunk() {
            let text;
            (text, edits) = rest.split_at(rest.len().min(len.into()));
            // The shift favours the two ends, where the short fields are.
            let offset = u32::from_le_bytes([low, middle, high, 0]) >> (how & 15);
            let offset = offset as usize % (bytes.len() + 1);
            let at = if how & 16 == 0 { offset } else { bytes.len() - offset };
            let run = at..bytes.len().min(at + text.len());
            match how >> 5 {
                0..4 => drop(bytes.splice(run, text.iter().copied())),
                4 => drop(bytes.splice(at..at, text.iter().copied())),
                5 => drop(bytes.drain(run)),
                6 => bytes.extend_from_within(run),
                _ => bytes.truncate(at),
            }
        }
        bytes
    }
}
