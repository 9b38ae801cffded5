//! Three parties pool their blocklists, each as it keeps it. Only the first learns the union.

use std::error::Error;

use list_files::{ItemType, List, Options};
use mpsu::lattice_net::Network;
use mpsu::{Bounds, Party, Set, Settings};
use tokio::runtime::Runtime;

const FILES: [&str; 3] = [
    "127.0.0.1 localhost\n0.0.0.0 ads.example tracker.example\n",
    "# Ours\r\nADS.example.\r\nbücher.example\r\n",
    "malware.example,2024-05-01\n",
];
// Both are agreed beforehand, so that neither tells anything about a list.
const MAX_LENGTH: usize = 64;
const MAX_ITEMS: usize = 100;

fn main() -> Result<(), Box<dyn Error>> {
    let mut options = Options::new(ItemType::Domain);
    (options.max_length, options.max_items) = (MAX_LENGTH, MAX_ITEMS);
    let settings = Settings::new(ItemType::Domain.name(), MAX_LENGTH);
    let party = Party::new(settings.bounds(Bounds::Same(MAX_ITEMS)));

    Runtime::new()?.block_on(async {
        // Separate hosts would each call `Network::connect` with these options.
        let networks = Network::in_memory(FILES.len() as u16, &mpsu::options())?;
        let mut runs = Vec::new();
        for (network, file) in networks.into_iter().zip(FILES) {
            let set = Set::new(List::read("blocklist", file.as_bytes(), &options)?.iter())?;
            let party = party.clone();
            runs.push(tokio::spawn(async move { party.run(network, &set).await }));
        }
        for run in runs {
            if let Some(union) = run.await??.union {
                // Other parties chose these bytes, so they are never printed as they are.
                union.iter().for_each(|item| println!("{}", ItemType::Domain.line(item)));
            }
        }
        Ok(())
    })
}
