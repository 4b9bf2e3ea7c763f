//! The resource types, and the life cycle that the stored tokens share.

mod account_token;
mod project;
mod project_token;
mod renewal;
mod run_token;

pub use account_token::AccountToken;
pub use project::Project;
pub use project_token::ProjectToken;
pub use run_token::RunToken;
