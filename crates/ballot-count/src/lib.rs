//! Counts ballots by totals or by Meek STV, and says how far the winners lead.
//!
//! A [`Counter`] takes one contest's ballots in any order, and gives the same [`Count`] on every
//! machine. It never returns an error: a count that passes a [`Limit`] has no winners.
//!
//! ```
//! use ballot_count::{Counter, Lead, Method};
//!
//! // A ballot has a rank for each candidate: 1 for the favourite, 0 for none.
//! let mut counter = Counter::new(Method::Ranked, 3, 1, &[]);
//! counter.add_many(&[1, 0, 0], 40);
//! counter.add_many(&[0, 1, 0], 35);
//! counter.add_many(&[0, 2, 1], 25);
//! let count = counter.finish();
//! assert_eq!(count.totals, [40, 35, 25]);
//! assert_eq!((count.winners, count.lead), (vec![1], Lead::AtLeast(10)));
//! ```
//!
//! Candidates are numbered from 0.

#![forbid(unsafe_code)]

mod count;
mod counter;
mod lead;
mod limits;
mod meek;
mod rankings;
mod totals;

pub use count::{Count, Lead, Outcome, Round, Votes};
pub use counter::{Counter, Method};
pub use limits::{Limit, MAX_BALLOTS, MAX_CANDIDATES, MAX_RANKED_CANDIDATES};
