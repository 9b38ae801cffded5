//! The public API, on files as people and programs write them.

mod blt;
mod choices;
mod csv;
mod encodings;
mod json;
mod limits;
mod passes;
mod preflib;
mod properties;
mod real;
mod support;
mod values;
mod writing;
