//! The files that people bring to a union.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::harness::*;

const MIXED_EXPORT: &str = "\
type,value
domain,bad.example.org
filename,invoice.pdf
domain|ip,c2.example.org|192.0.2.1
ip-dst,192.0.2.2
";

fn with_list(list: impl AsRef<[u8]>) -> Scratch {
    Scratch::new().with("list", list)
}

#[track_caller]
fn union(list: impl AsRef<[u8]>, flags: &str) -> String {
    with_list(list).prints(&format!("union local list list --type {flags}"), 0)
}

#[track_caller]
fn assert_refused(list: impl AsRef<[u8]>, flags: &str, message: &str) {
    with_list(list).refuses(&format!("union local list list --type {flags}"), 2, message);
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
    let said = with_list(hosts).run("union local list list --type domain", 0).stderr;
    assert!(said.contains("list: left out 2 lines, the first line 1"), "{said}");
}

#[test]
fn a_name_that_is_blocked_and_allowed_is_not_pooled() {
    assert_blocks_only_ads("||ads.example.org^\n||bank.example.org^\n@@||bank.example.org^\n");
}

#[test]
fn a_bare_name_among_adblock_rules_is_not_pooled_unasked() {
    for bare in ["banner.gif", "ad.mp4"] {
        for list in [format!("||a.example^\n{bare}\n"), format!("{bare}\n||a.example^\n")] {
            assert_refused(&list, "domain", "`[Adblock]`");
            assert_refused(&list, "domain --skip-invalid", "--all-rows");
            assert_eq!(union(&list, "domain --all-rows"), format!("a.example\n{bare}\n"));
            assert_eq!(union(format!("[Adblock]\n{list}"), "domain --skip-invalid"), "a.example\n");
        }
    }
    assert_refused("! Title\nbanner.gif\n", "domain", "line 2: line 1 is in AdBlock's syntax");
    let no_bare_name = "! Title\n0.0.0.0 a.example\n||b.example^\n/ads/*\n";
    assert_eq!(union(no_bare_name, "domain --skip-invalid"), "a.example\nb.example\n");
}

#[test]
fn a_json_member_is_not_guessed() {
    for list in [
        r#"{"url":"http://a.example/x","source":"abuse.ch"}"#,
        r#"{"url":"http://a.example/x","source_domain":"abuse.ch"}"#,
        r#"{"name":"invoice.pdf","sha256":"aabbccdd"}"#,
    ] {
        assert_refused(list, "domain --skip-invalid --all-rows", "--column");
    }
    assert_eq!(union(r#"{"name":"a.example"}"#, "domain --column name"), "a.example\n");
    assert_eq!(union(r#"{"name":"invoice.pdf","SHA-256":"aabbccdd"}"#, "hash"), "aabbccdd\n");
}

#[test]
fn a_row_whose_other_cells_put_it_in_doubt_is_refused() {
    let actions = "a.example,block\nbank.example, \"Allow\"\n";
    let objects = r#"{"domain":"a.example","action":"block"}
{"domain":"bank.example","action":"allow"}"#;
    let kinds = "category,value\ndomain,a.example\nfilename,invoice.pdf\n";
    for (list, flags, doubt) in [
        (actions, "domain", "may allow it"),
        (objects, "domain", "may allow it"),
        ("invoice.pdf,filename\n", "domain", "name of a file"),
        (kinds, "domain --column value", "name of a file"),
        ("192.0.2.0\t24\n", "ip", "may be a block"),
        ("192.0.2.1 32\n192.0.2.128 25 office\n", "ip", "may be a block"),
        ("id,ip,mask\n1,192.0.2.0,255.255.255.0\n", "ip --column ip", "may be a block"),
        (r#"{"ip":"2001:db8::","length":32}"#, "ip", "may be a block"),
    ] {
        assert_refused(list, &format!("{flags} --skip-invalid"), doubt);
    }
    for (list, flags, expected) in [
        (actions, "domain --all-rows", "a.example\nbank.example\n"),
        (actions, "domain --column 1 --where 2=block", "a.example\n"),
        (actions, "domain --column 1 --where 2=allow", "bank.example\n"),
        (objects, "domain --column domain --where action=allow", "bank.example\n"),
        (kinds, "domain --column value --where category=domain", "a.example\n"),
        ("a.example,2027-01-02,file sharing,do not allow\n", "domain", "a.example\n"),
        ("deadbeef,file\n", "hash", "deadbeef\n"),
        ("192.0.2.0,2027-01-02,3\n192.0.2.4,2027-01-02,30\n", "ip", "192.0.2.0\n192.0.2.4\n"),
    ] {
        assert_eq!(union(list, flags), expected, "{list}");
    }
}

#[test]
fn a_name_servers_settings_get_no_advice_that_fails() {
    for list in ["server:\nlocal-zone: \"a.example\" refuse\n", "zone \"a.example\" { };\n"] {
        let said = with_list(list).run("union local list list --type domain", 2).stderr;
        assert!(said.contains("list one name a line") && !said.contains("--"), "{said}");
    }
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
    assert_refused(b"\xb3\xf3d\xbc\n", "text", "such as windows-1252 (--encoding");
    assert_refused(b"b\0\xfc\0", "text", "such as utf-16le");
    assert_eq!(union(b"b\0\xfc\0", "text --encoding utf-16le"), "bü\n");
    assert_eq!(union(b"\xb3\xf3d\xbc\n", "text --encoding iso-8859-2"), "łódź\n");
    assert_eq!(union(b"# \xa9 2027\nads.example.org\n", "domain"), "ads.example.org\n");
}

#[test]
fn bytes_come_back_exactly_in_a_pipe_and_a_file_and_as_text_in_json() {
    let passwords = b"\x1b[2J\n pass \n# 1\ne\xcc\x81\npass\r\n\xe9\0\n";
    let dir = with_list(passwords);
    let piped = dir.command("union local list list --type bytes").output().unwrap();
    assert!(piped.status.success() && piped.stdout == passwords, "{piped:?}");
    dir.run("union local list list --type bytes --out all", 0);
    assert_eq!(dir.read("all"), passwords);
    let texts = ["$HEX[1b5b324a]", " pass ", "# 1", "e\u{301}", "$HEX[706173730d]", "$HEX[e900]"];
    assert_eq!(dir.json("union local list list --type bytes", 0)["union"], json!(texts));
}

#[test]
fn endless_repeats_are_refused() {
    let dir = with_list("a\n");
    let mut union =
        Process::spawn(dir.command("union local - list --type text").stdin(Stdio::piped()));
    // Twice the limit, so that a command without one ends too.
    let (mut input, lines) = (union.child.stdin.take().unwrap(), "y\n".repeat(10_000));
    let was_cut_off = (0..2000).any(|_| input.write_all(lines.as_bytes()).is_err());
    drop(input);
    let said = union.ends_with(2).stderr;
    assert!(was_cut_off && said.contains("more than 10000000 lines in a row"), "{said}");
}
