//! Reading a list of each type, and turning its items back into text.

use std::hint::black_box;
use std::net::Ipv4Addr;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use list_files::{ItemType, List, Options};

const ITEMS: u32 = 1 << 16;

fn line(item_type: ItemType, number: u32) -> String {
    match item_type {
        ItemType::Domain => format!("0.0.0.0 ads{number}.Tracker.example\n"),
        ItemType::Ip => format!("{}/24 ; SBL{number}\n", Ipv4Addr::from_bits(number << 8)),
        ItemType::Email => format!("user.{number}@Mail.example\n"),
        ItemType::Hash => format!("{number:040X}:17\n"),
        _ => format!("item number {number}\n"),
    }
}

fn types(criterion: &mut Criterion) {
    for &item_type in ItemType::ALL {
        let file: String = (0..ITEMS).map(|number| line(item_type, number)).collect();
        let read = || List::read("list", file.as_bytes(), &Options::new(item_type)).unwrap();
        let list = read();
        assert_eq!(list.len(), ITEMS as usize);

        let mut group = criterion.benchmark_group(format!("lists/{item_type}"));
        group.sample_size(20).throughput(Throughput::Elements(ITEMS.into()));
        group.bench_function("read", |bencher| bencher.iter(read));
        group.bench_function("to-text", |bencher| {
            bencher.iter(|| list.iter().for_each(|item| drop(black_box(item_type.line(item)))));
        });
    }
}

fn blocklists(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("lists/blocklist");
    group.sample_size(20).throughput(Throughput::Elements(ITEMS.into()));
    for (form, before, after) in [
        ("names", "", ""),
        ("adblock", "||", "^"),
        ("dnsmasq", "address=/", "/#"),
        ("rpz", "", " CNAME ."),
        ("json", "{\"host\":\"", "\"}"),
    ] {
        let line = |number| format!("{before}ads{number}.tracker.example{after}\n");
        let file: String = (0..ITEMS).map(line).collect();
        let read = || List::read("list", file.as_bytes(), &Options::new(ItemType::Domain)).unwrap();
        assert_eq!(read().len(), ITEMS as usize);
        group.bench_function(form, |bencher| bencher.iter(read));
    }
}

criterion_group!(benches, types, blocklists);
criterion_main!(benches);
