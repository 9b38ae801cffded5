//! Lists as people have them.

mod columns;
mod items;
mod limits;
mod lines;
mod real;
mod support;
