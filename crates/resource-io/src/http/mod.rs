//! HTTP, behind the feature of that name. Start at `client`, which calls `attempt` for each try.

mod attempt;
mod client;
mod disk_cache;
mod error_report;
mod monitor;
mod rate_limiter;
mod remote_file;
mod response;
mod transport;

pub(crate) use client::{HttpClient, Request};
pub(crate) use remote_file::RemoteFile;
