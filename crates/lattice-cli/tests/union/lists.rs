//! The files that people bring to a union.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::desk::Desk;

const MIXED_EXPORT: &str = "\
type,value
domain,bad.example.org
filename,invoice.pdf
domain|ip,c2.example.org|192.0.2.1
ip-dst,192.0.2.2
";

fn desk(list: impl AsRef<[u8]>) -> Desk {
    let desk = Desk::new();
    desk.write("list", list);
    desk
}

#[track_caller]
fn union(list: impl AsRef<[u8]>, flags: &str) -> String {
    desk(list).output(&format!("union local list list --type {flags}"))
}

#[track_caller]
fn assert_refused(list: impl AsRef<[u8]>, flags: &str, message: &str) {
    desk(list).assert_refused(&format!("union local list list --type {flags}"), message);
}

#[track_caller]
fn assert_blocks_only_ads(list: &str) {
    for flags in ["domain", "domain --skip-invalid"] {
        assert_eq!(union(list, flags), "ads.example.org\n", "{list}");
    }
}

#[test]
fn a_name_that_a_zone_allows_is_not_pooled() {
    assert_blocks_only_ads(
        "ads.example.org CNAME .\nbank.example.org CNAME rpz-passthru.\n32.1.2.0.192.rpz-ip CNAME .\n",
    );
}

#[test]
fn a_site_in_a_page_element_rule_is_not_pooled() {
    assert_blocks_only_ads("ads.example.org\nshop.example.org,blog.example.org##.promo\n");
}

#[test]
fn a_host_with_a_real_address_is_not_pooled() {
    let hosts = "127.0.1.1 me.example.org\n0.0.0.0 ads.example.org\n192.168.1.10 nas.example.org\n";
    assert_blocks_only_ads(hosts);
    let said = desk(hosts).start("union local list list --type domain").ends_with(0).notes;
    assert!(said.contains("list: left out 2 lines, the first line 1"), "{said}");
}

#[test]
fn a_name_that_is_blocked_and_allowed_is_not_pooled() {
    assert_blocks_only_ads("ads.example.org\nbank.example.org\n@@||bank.example.org^\n");
}

#[test]
fn zones_adblock_lists_and_dnsmasq_files_are_read() {
    assert_blocks_only_ads(
        "$TTL 300\n@ SOA localhost. root.localhost. 1 2 3 4 5\n  NS localhost.\n\
         ads.example.org CNAME .\n*.ads.example.org CNAME .\n",
    );
    assert_blocks_only_ads("address=/ads.example.org/#\naddress=/nas.example.org/10.0.0.2\n");
    let adblock = "[Adblock Plus]\n! Title: sample\n||ads.example.org^\n||track.example.net^\n";
    assert_eq!(union(adblock, "domain"), "ads.example.org\ntrack.example.net\n");
}

#[test]
fn json_lines_are_read() {
    let drop = r#"{"cidr":"192.0.2.0/24","sblid":"SBL1","rir":"example"}
{"type":"metadata","records":1}
"#;
    assert_eq!(union(drop, "ip"), "192.0.2.0/24\n");
    assert_eq!(union(drop, "text --column sblid"), "SBL1\n");
}

#[test]
fn a_list_whose_every_line_was_skipped_is_refused() {
    assert_refused("a.example\nb.example\n", "ip --skip-invalid", "every entry was skipped");
    assert_refused("192.0.2.1:443\n", "ip --skip-invalid", "--drop-ports");
}

#[test]
fn rows_of_several_types_must_be_chosen() {
    for flags in ["--column value --skip-invalid", "--column value", ""] {
        assert_refused(MIXED_EXPORT, &format!("domain {flags}"), "--where");
    }
    assert_eq!(
        union(MIXED_EXPORT, "domain --column value --where type=domain"),
        "bad.example.org\n"
    );
    assert_eq!(union(MIXED_EXPORT, "ip --column value --all-rows --skip-invalid"), "192.0.2.2\n");
}

#[test]
fn ports_and_padded_addresses_are_read_with_the_flag_that_is_named() {
    let ports =
        "# \"seen\",\"ioc_value\",\"ioc_type\"\n\"2027-01-02\", \"192.0.2.1:443\", \"ip:port\"\n";
    for (list, flags, flag, expected) in [
        (ports, "ip --column ioc_value", "--drop-ports", "192.0.2.1\n"),
        ("192.000.002.010\thost.example.org\n", "ip", "--zero-padded", "192.0.2.10\n"),
    ] {
        assert_refused(list, flags, flag);
        assert_eq!(union(list, &format!("{flags} {flag}")), expected);
    }
}

#[test]
fn a_block_with_host_bits_is_not_widened_unasked() {
    let list = "192.0.2.9/24\n";
    assert_refused(list, "ip", "--host-bits");
    assert_eq!(union(list, "ip --host-bits block"), "192.0.2.0/24\n");
    assert_eq!(union(list, "ip --host-bits address"), "192.0.2.9\n");
}

#[test]
fn no_item_rests_on_a_guessed_encoding() {
    assert_refused(b"\xb3\xf3d\xbc\n", "text", "--encoding");
    assert_eq!(union(b"\xb3\xf3d\xbc\n", "text --encoding iso-8859-2"), "łódź\n");
    assert_eq!(union(b"# \xa9 2027\nads.example.org\n", "domain"), "ads.example.org\n");
}

#[test]
fn bytes_come_back_exactly_in_a_pipe_and_a_file_and_as_text_in_json() {
    let passwords = b"\x1b[2J\n pass \n# 1\ne\xcc\x81\npass\r\n\xe9\0\n";
    let desk = desk(passwords);
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_lattice"));
    command.current_dir(desk.path("")).args("union local list list --type bytes".split(' '));
    command.assert().success().stdout(&passwords[..]);
    desk.output("union local list list --type bytes --out all");
    assert_eq!(desk.read("all"), passwords);
    let texts = ["$HEX[1b5b324a]", " pass ", "# 1", "e\u{301}", "$HEX[706173730d]", "$HEX[e900]"];
    assert_eq!(desk.json("union local list list --type bytes")["union"], json!(texts));
}

#[test]
fn endless_repeats_are_refused() {
    let desk = desk("a\n");
    let mut command = Command::new(env!("CARGO_BIN_EXE_lattice"));
    command.current_dir(desk.path("")).args("union local - list --type text".split(' '));
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // Twice the limit, so that a command without one ends too.
    let (mut input, lines) = (child.stdin.take().unwrap(), "y\n".repeat(10_000));
    let was_cut_off = (0..2000).any(|_| input.write_all(lines.as_bytes()).is_err());
    drop(input);
    let ended = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&ended.stderr);
    assert!(was_cut_off && said.contains("more than 10000000 lines in a row"), "{said}");
    assert_eq!(ended.status.code(), Some(2));
}
