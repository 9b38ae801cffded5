//! A shop holds two prices for each of a million articles. A buyer learns one price of each, and
//! the shop does not learn which.

use oblivious_transfer::passive::{Receiver, Sender};
use oblivious_transfer::{Config, Error, Mode, PartyId, RunId, system_rng};

const ARTICLES: usize = 1_000_000;

fn main() -> Result<(), Error> {
    let prices = |article: usize| [article as u32, 3 * article as u32 + 1];
    let wanted = |article: usize| usize::from(article.is_multiple_of(3));

    // Between machines, each message would go over an authenticated channel.
    let [first, second] = [0, 1].map(|index| PartyId::from_index(index).unwrap());
    let config = Config::new(RunId::from_bytes([1; 32]), first, second, Mode::Silent);
    let (offered, offer) = Sender::offer(config, &mut system_rng());
    let (mut buyer, answer) = Receiver::answer(config, &offer, &mut system_rng())?;
    let mut shop = offered.finish(&answer)?;

    let (mut shop_cots, trees) = shop.cots(ARTICLES, &[])?;
    let (mut buyer_cots, _) = buyer.cots(ARTICLES, &trees)?;
    println!("Setup took {} bytes, and the OTs {}.", offer.len() + answer.len(), trees.len());

    // The buyer says where its random choice is not the one it wants.
    let choices = buyer_cots.choices();
    let flips: Vec<_> =
        (0..ARTICLES).map(|i| usize::from(choices[i / 8] >> (i % 8) & 1) ^ wanted(i)).collect();

    // The shop sends both prices, each under one message of a random OT.
    let [mut m0, mut m1] = [(); 2].map(|()| vec![[0; 4]; ARTICLES]);
    shop_cots.random_ots(4, m0.as_flattened_mut(), m1.as_flattened_mut());
    let mask = |i: usize, side: usize| u32::from_le_bytes([m0[i], m1[i]][side ^ flips[i]]);
    let masked: Vec<_> =
        (0..ARTICLES).map(|i| [0, 1].map(|side| prices(i)[side] ^ mask(i, side))).collect();

    let mut pads = vec![[0; 4]; ARTICLES];
    buyer_cots.random_ots(4, pads.as_flattened_mut());
    for (i, pad) in pads.into_iter().enumerate() {
        assert_eq!(masked[i][wanted(i)] ^ u32::from_le_bytes(pad), prices(i)[wanted(i)]);
    }
    println!("The buyer has the price it wanted for all {ARTICLES} articles.");
    Ok(())
}
