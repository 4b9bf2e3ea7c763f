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
/// Creates a zone.
pub const CREATE_ZONE: &str = "POST /**/Zones";
/// Changes a zone.
pub const UPDATE_ZONE: &str = "PATCH /**/Zones/*";
/// Deletes a zone.
pub const DELETE_ZONE: &str = "DELETE /**/Zones/*";
/// Creates a connection.
pub const CREATE_HYPERVISOR: &str = "POST /**/hypervisors";
/// Changes a connection.
pub const UPDATE_HYPERVISOR: &str = "PATCH /**/hypervisors/*";
/// Deletes a connection.
pub const DELETE_HYPERVISOR: &str = "DELETE /**/hypervisors/*";
/// Reads the site's versions.
pub const GET_SITE: &str = "GET /**/Sites/*";
/// Lists the resource locations.
pub const LIST_LOCATIONS: &str = "GET /**/resourcelocations";
/// Creates a resource location.
pub const CREATE_LOCATION: &str = "POST /**/resourcelocations";
/// Reads a resource location.
pub const GET_LOCATION: &str = "GET /**/resourcelocations/*";
/// Changes a resource location.
pub const UPDATE_LOCATION: &str = "PUT /**/resourcelocations/*";
/// Deletes a resource location.
pub const DELETE_LOCATION: &str = "DELETE /**/resourcelocations/*";
