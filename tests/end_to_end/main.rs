//! Tests that run the `kerf` command, or the library, from source text to results.

mod axi;
mod cases;
mod cells;
mod command;
mod data;
mod dataflow;
mod directives;
mod documents;
mod examples;
mod externs;
mod floats;
mod flows;
mod maths;
mod mistakes;
mod pipelines;
mod simplifier;
mod simulation;
mod support;
mod throughput;
mod vectors;
