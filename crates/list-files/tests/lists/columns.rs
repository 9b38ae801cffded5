//! One column of a CSV file.

use list_files::ItemType::{self, Domain, Hash, Ip, Text};
use list_files::{Column, ErrorKind, Options, Remedy};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{assert_refused, notes, remedy, texts};

fn column(item_type: ItemType, column: &str) -> Options {
    let mut options = Options::new(item_type);
    options.column = Some(column.parse().unwrap());
    options
}

#[test]
fn a_column_is_found_by_name_or_number() {
    let table = "id,Host Name,note\n1,A.example,\"x,\ny\"\n,,\n2,,\n#3, \"b.example\" ,\n";
    for file in [
        table.to_owned(),
        table.replace(',', ";"),
        table.replace(',', "\t"),
        format!("sep=|\n{}", table.replace(',', "|")),
        format!("# A 5\" disk, \"odd\n# {table}# 2 entries\n"),
        table.repeat(2),
    ] {
        for choice in ["host_name", "2"] {
            assert_eq!(texts(&file, &column(Domain, choice)), ["a.example", "b.example"], "{file}");
        }
    }
    let titled = format!("Export of May\n\n{table}");
    assert_eq!(texts(titled, &column(Domain, "HOST NAME")), ["a.example", "b.example"]);
    let said = notes(table, &column(Domain, "2"));
    assert_eq!(said[..2], ["line 1: took `Host Name` for a heading", "line 5: the cell is empty"]);
}

#[test]
fn a_first_row_is_a_heading_only_if_it_looks_like_one() {
    assert_eq!(texts("1,a.example\n", &column(Domain, "2")), ["a.example"]);
    assert_eq!(texts("SHA-256\ndeadbeef\n", &column(Hash, "1")), ["deadbeef"]);
    assert_refused("192.0.2.300\n", &column(Ip, "1"), (ErrorKind::Invalid, 1, "not an IP"));
    assert_refused("deadbee\n", &column(Hash, "1"), (ErrorKind::Invalid, 1, "not a hash"));
    assert_eq!(texts("password\npassword\n", &column(Text, "password")), ["password"]);
    assert_eq!(texts("name\nJo\n", &column(Text, "1")), ["name", "Jo"]);
    assert!(notes("name\nJo\n", &column(Text, "1"))[0].contains("choose the column by name"));
}

#[test]
fn a_table_that_could_be_misread_is_refused() {
    for (file, refusal) in [
        ("Title\nid,host\n", (ErrorKind::Options, 2, "this row has `id`, `host`")),
        ("", (ErrorKind::Options, 1, "no rows")),
        ("name,Name\n", (ErrorKind::Options, 1, "two columns")),
        ("id,name\n1,Lee, Jo\n", (ErrorKind::Invalid, 2, "3 cells")),
        ("id,name\n1\n", (ErrorKind::Invalid, 2, "no column 2")),
        ("id,name\n1,\"two\nlines\"\n", (ErrorKind::Invalid, 2, "line break")),
        ("id,name\n1,\"Jo\n2,Al\n", (ErrorKind::Malformed, 2, "never closed")),
    ] {
        assert_refused(file, &column(Text, "name"), refusal);
    }
    assert!(["0", "", "99999999999999999999"].iter().all(|text| text.parse::<Column>().is_err()));
}

fn filtered(mut options: Options, filters: &[&str]) -> Options {
    options.filters = filters.iter().map(|filter| filter.parse().unwrap()).collect();
    options
}

const MIXED: &str = "type,value,live\ndomain,a.example,1\nfilename,b.pdf,1\nHostname,c.example,0\n";

#[test]
fn rows_are_chosen_by_their_cells() {
    for (choice, filters, expected) in [
        ("value", &["Type=DOMAIN, hostname"][..], &["a.example", "c.example"][..]),
        ("value", &["type=domain,hostname", "live=1"], &["a.example"]),
        ("2", &["type=hostname"], &["c.example"]),
        ("2", &["1=hostname"], &["c.example"]),
    ] {
        assert_eq!(texts(MIXED, &filtered(column(Domain, choice), filters)), expected);
    }
    let by = |filter| filtered(column(Domain, "value"), &[filter]);
    let said = notes(MIXED, &by("type=domain"));
    assert_eq!(said, ["left out 2 lines, the first line 3: column 1 has `filename`"]);
    assert_refused(MIXED, &by("kind=domain"), (ErrorKind::Options, 1, "no column is named `kind`"));
    assert_refused(MIXED, &by("type=url"), (ErrorKind::AllSkipped, 2, "no item is left"));
    assert_eq!(remedy(MIXED, &filtered(Options::new(Domain), &["1=a"])), Some(Remedy::Column));
}

#[test]
fn rows_of_several_types_are_refused_unless_the_heading_says_what_they_hold() {
    for choice in ["value", "2"] {
        let mut options = filtered(column(Domain, choice), &["live=1"]);
        options.skip_invalid = true;
        assert_refused(MIXED, &options, (ErrorKind::Ambiguous, 3, "`type` is `filename` here"));
        options.all_rows = true;
        assert_eq!(texts(MIXED, &options), ["a.example", "b.pdf"]);
    }
    let mut options = Options::new(Domain);
    options.skip_invalid = true;
    assert_eq!(remedy("value,type\nb.pdf,filename\n", &options), Some(Remedy::Filters));
    let threats = "domain,type\na.example,spam\nb.example,phishing\n";
    assert_eq!(texts(threats, &column(Domain, "domain")), ["a.example", "b.example"]);
    assert_eq!(texts(threats, &options), ["a.example", "b.example"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_the_csv_crate_writes_reads_back(
        rows in prop::collection::btree_map("[a-z\"é][a-z,;\" ]{0,5}[a-z\"]", "[a-z,;\"\n ]{0,6}", 0..20),
        delimiter in prop::sample::select(b",;\t".to_vec()),
    ) {
        let style = csv::QuoteStyle::Always;
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).quote_style(style).from_writer(Vec::new());
        writer.write_record(["Note", "Item 1"]).unwrap();
        rows.iter().for_each(|(item, note)| writer.write_record([note, item]).unwrap());
        let items = texts(writer.into_inner().unwrap(), &column(Text, "item 1"));
        prop_assert!(items.iter().eq(rows.keys()), "{items:?}");
    }
}
