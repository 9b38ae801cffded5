use super::{ItemType, Parsed, domain, text};

const MAX_LOCAL_BYTES: usize = 64;

/// The part before the `@` is a dot-atom of RFC 5322, with the letters of RFC 6532.
pub(super) fn parse(value: &str, bytes: &mut Vec<u8>) -> Parsed {
    let address = match value.strip_suffix('>').and_then(|rest| rest.split_once('<')) {
        Some((name, address))
            if !name.contains('@') || name.trim_matches([' ', '"']) == address =>
        {
            address
        }
        _ => value.strip_prefix("mailto:").unwrap_or(value),
    };
    let (local, name) = address.split_once('@').ok_or("it has no @")?;
    text::parse(local, bytes)?;
    // Composing can give punctuation: U+037E becomes a semicolon.
    let composed = String::from_utf8_lossy(bytes);
    if !composed.split('.').all(|atom| !atom.is_empty() && atom.chars().all(is_atom_text)) {
        return Err("the part before the @ is empty, or has a space or a mark out of place");
    } else if bytes.len() > MAX_LOCAL_BYTES {
        return Err("the part before the @ is longer than 64 bytes");
    }
    bytes.push(b'@');
    domain::parse(name, bytes).map_err(|_| "the part after the @ is not a domain name")?;
    if bytes.len() > ItemType::Email.max_length() {
        Err("it is longer than 254 bytes")
    } else {
        Ok(())
    }
}

fn is_atom_text(c: char) -> bool {
    !c.is_whitespace() && !"()<>[]:;@\\,\"\u{feff}\u{200b}".contains(c)
}
