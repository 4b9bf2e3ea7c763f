//! Patterns for faults, gates and the journal. They match under every prefix.

/// Signs in, in any of the three ways.
pub const SIGN_IN: &str = "POST /**/tokens/**";
/// Asks for the caller's customer and site.
pub const ME: &str = "GET /**/me";
/// Wakes a dormant site.
pub const ACTIVATE: &str = "POST /resourceprovider/*/site/activation";
/// Reads a connection.
pub const GET_HYPERVISOR: &str = "GET /**/hypervisors/*";
/// Lists the children of a resource.
pub const LOOKUP: &str = "GET /**/hypervisors/*/allResources";
/// Lists a connection's pools.
pub const LIST_POOLS: &str = "GET /**/resourcePools";
/// Creates a pool.
pub const CREATE_POOL: &str = "POST /**/resourcePools";
/// Reads a pool by name or id.
pub const GET_POOL: &str = "GET /**/resourcePools/*";
/// Changes a pool.
pub const UPDATE_POOL: &str = "PATCH /**/resourcePools/*";
/// Deletes a pool.
pub const DELETE_POOL: &str = "DELETE /**/resourcePools/*";
/// Asks what keeps a pool from being deleted.
pub const DELETE_PREVIEW: &str = "GET /**/resourcePools/*/deletePreview";
/// Polls a job.
pub const GET_JOB: &str = "GET /**/Jobs/*";
/// Fetches a job's results.
pub const JOB_RESULTS: &str = "GET /**/Jobs/*/Results";
/// Cancels a job.
pub const CANCEL_JOB: &str = "POST /**/Jobs/*/*";
/// Reads a zone.
pub const GET_ZONE: &str = "GET /**/Zones/*";
