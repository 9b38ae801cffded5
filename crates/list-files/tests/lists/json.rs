//! Files of one JSON object a line.

use list_files::ItemType::{Domain, Email, Ip, Text};
use list_files::{ErrorKind, Options, Remedy};

use crate::support::{assert_refused, notes, remedy, texts};

#[test]
fn the_one_member_of_the_type_is_taken_and_named() {
    let file =
        "{\"cidr\":\"192.0.2.0\\/24\",\"id\":\"SBL1\"}\n{ \"cidr\": \"::1\" }\n{\"records\":2}\n";
    assert_eq!(texts(file, &Options::new(Ip)), ["192.0.2.0/24", "::1"]);
    let said = ["line 1: took the member `cidr`", "line 3: `{\"records\":2}` has no item"];
    assert_eq!(notes(file, &Options::new(Ip)), said);
    assert_eq!(texts("{\"a\":1}", &Options::new(Text)), ["{\"a\":1}"]);
    assert_eq!(texts("{a}@example.org", &Options::new(Email)), ["{a}@example.org"]);
}

#[test]
fn a_member_is_chosen_as_a_column_is() {
    let file = r#"# A feed
{"type":"domain","IOC value":"a.example","by":"lab.example","live":true}
{"type":"filename","IOC value":"b.pdf","by":"lab.example","live":true}
{"type":"domain","IOC value":"c.example","by":"lab.example","live":false}"#;
    let mut options = Options::new(Domain);
    assert_eq!(remedy(file, &options), Some(Remedy::Column));
    options.column = "ioc_value".parse().ok();
    assert_eq!(remedy(file, &options), Some(Remedy::Filters));
    options.filters = vec!["type=domain".parse().unwrap(), "live=true".parse().unwrap()];
    assert_eq!(texts(file, &options), ["a.example"]);
    options.column = "1".parse().ok();
    assert_refused(file, &options, (ErrorKind::Options, 2, "not by a number"));
}

#[test]
fn an_object_that_could_be_misread_is_refused() {
    let first = r#"{"ip":"192.0.2.1"}"#;
    for (line, kind, cause) in [
        (r#"{"seen_by":"192.0.2.2:80"}"#, ErrorKind::Ambiguous, "`ip`, `seen_by`"),
        (r#"{"ip":"192.0.2.300"}"#, ErrorKind::Invalid, "not an IP address"),
        (r#"{"ip":["192.0.2.2"]}"#, ErrorKind::Invalid, "not a string"),
        (r#"{"ip":"192.0.2.2"#, ErrorKind::Invalid, "not a JSON object"),
        ("{", ErrorKind::Malformed, "one whole object"),
        (r#"[{"ip":"192.0.2.2"}]"#, ErrorKind::Malformed, "one whole object"),
        (r#"{"ip":"192.0.2.2"},"#, ErrorKind::Malformed, "one whole object"),
    ] {
        assert_refused(format!("{first}\n{line}\n"), &Options::new(Ip), (kind, 2, cause));
    }
    assert_refused(first, &Options::new(Domain), (ErrorKind::Invalid, 1, "the object has `ip`"));
}
