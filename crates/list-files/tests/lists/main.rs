//! Lists as people have them.

mod bytes;
mod columns;
mod items;
mod json;
mod limits;
mod lines;
mod real;
mod rules;
mod support;
