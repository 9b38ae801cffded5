//! The only way onto the page for text that someone else chose.

use std::fmt::{self, Display, Formatter, Write};

use safe_text::is_unseen;

/// Text that can neither be markup nor change the direction of what is around it. Characters that
/// steer or hide are shown by their code points.
pub(super) struct Text<T>(pub(super) T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("<bdi>")?;
        for character in self.0.to_string().chars() {
            match character {
                '&' => f.write_str("&amp;"),
                '<' => f.write_str("&lt;"),
                '>' => f.write_str("&gt;"),
                '"' => f.write_str("&quot;"),
                _ if is_unseen(character) => {
                    write!(f, "<span class='unseen'>U+{:04X}</span>", u32::from(character))
                }
                _ => f.write_char(character),
            }?;
        }
        f.write_str("</bdi>")
    }
}

/// Our own words at the start of a sentence.
pub(super) fn capitalised(words: impl Display) -> String {
    let mut words = words.to_string();
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    words
}
