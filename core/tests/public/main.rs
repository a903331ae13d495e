//! The parts of the core, as plugins use them. These tests are kept out of `src`, which the program
//! embeds and gives to the authors of plugins.

mod expression;
mod files;
mod formula;
mod parameters;
mod random;
mod source;
mod suggest;
mod tasks;
mod yaml;
