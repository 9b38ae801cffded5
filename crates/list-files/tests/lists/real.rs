//! Three published blocklists, from the folder that `LATTICE_BLOCKLIST_DATA` names.

use std::collections::BTreeSet;
use std::{env, fs, path::Path};

use list_files::{ItemType, List, Options};

/// These files are plain enough for the last word before any `#` to be a line's one name.
fn naive_names(text: &str) -> BTreeSet<Vec<u8>> {
    let names = text.lines().filter_map(|line| line.split('#').next()?.split_whitespace().last());
    names.filter(|&name| name != "localhost").map(|name| name.to_lowercase().into()).collect()
}

#[test]
#[ignore = "needs LATTICE_BLOCKLIST_DATA"]
fn real_data_blocklists_read_as_they_are() {
    let folder = env::var_os("LATTICE_BLOCKLIST_DATA")
        .expect("LATTICE_BLOCKLIST_DATA must name the data's folder");
    let mut union = BTreeSet::new();
    for name in ["adaway-hosts.txt", "hostsvn-hosts-group.txt", "tiuxo-ads.txt"] {
        let path = Path::new(&folder).join(name);
        let list = List::open(&path, &Options::new(ItemType::Domain)).unwrap();
        let expected = naive_names(&fs::read_to_string(&path).unwrap());
        assert_eq!((list.len(), list.summary().notes()), (expected.len(), &[][..]), "{name}");
        assert!(expected == list.iter().map(<[u8]>::to_vec).collect(), "{name}");
        union.extend(expected);
    }
    assert_eq!(union.len(), 16_481);
}
