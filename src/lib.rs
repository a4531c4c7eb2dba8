//! Kerf as a library.
