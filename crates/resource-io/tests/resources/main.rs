//! The public API, against servers and proxies on the loopback interface.

mod caching;
mod deadlines;
mod proxies;
mod redaction;
mod server;
mod tiles;
